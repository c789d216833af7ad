"""A network's file: its tensors in half precision, and the ranges that its 8-bit layers need."""

from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from geoviewer.geo.errors import ModelError
from geoviewer.nets import int8
from geoviewer.nets.aligner import Aligner
from geoviewer.nets.layers import Conv
from geoviewer.nets.manifest import Manifest, Net, Preset
from geoviewer.nets.mbf import CompactMBF
from geoviewer.nets.mhfpi import CompactMHFPI
from geoviewer.nets.published import PublishedMBF, PublishedMHFPI

Ranges = dict[str, Tensor]
_RANGES = "ranges."
_NETWORKS: dict[tuple[Net, Preset], type[nn.Module]] = {
    (Net.ALIGNER, Preset.COMPACT): Aligner,
    (Net.MBF, Preset.COMPACT): CompactMBF,
    (Net.MBF, Preset.PUBLISHED): PublishedMBF,
    (Net.MHFPI, Preset.COMPACT): CompactMHFPI,
    (Net.MHFPI, Preset.PUBLISHED): PublishedMHFPI,
}


def build(net: Net, preset: Preset) -> nn.Module:
    if (net, preset) not in _NETWORKS:
        raise ModelError(f"The {net} has no {preset} preset. Use {Preset.COMPACT}.")
    return _NETWORKS[net, preset]()


def load(folder: Path, net: Net) -> tuple[nn.Module, Ranges]:
    weights = Manifest.read(folder)[net]
    network = build(net, weights.preset)
    try:
        stored = safetensors.torch.load(weights.read(folder))
        tensors = {key: value.float() if value.is_floating_point() else value for key, value in stored.items()}
        ranges = {key.removeprefix(_RANGES): tensors.pop(key) for key in stored if key.startswith(_RANGES)}
        network.load_state_dict(tensors, assign=True)
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise ModelError(
            f"{folder / weights.file} does not fit this version's {weights.preset} {net}. Train or import it again."
        ) from error
    return network, ranges


def serialise(network: nn.Module, ranges: Ranges) -> bytes:
    # Vectors are few, and a batch norm's variances can lie outside half precision's range.
    tensors = {key: value.half() if value.ndim > 1 else value for key, value in network.state_dict().items()}
    tensors |= {_RANGES + name: extremes for name, extremes in ranges.items()}
    return safetensors.torch.save({key: value.cpu().contiguous() for key, value in tensors.items()})


def freeze(network: nn.Module, ranges: Ranges, parts: tuple[str, ...] = ("",)) -> None:
    """Make `parts` fast and fixed: norms are folded, and the layers that have ranges become 8-bit."""
    for part in parts:
        for layer in list(network.get_submodule(part).eval().requires_grad_(False).modules()):
            if isinstance(layer, Conv):
                layer.fold_norm()
    int8.quantise(network, {name: extremes for name, extremes in ranges.items() if name.startswith(parts)})
