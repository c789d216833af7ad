"""Other people's weights, renamed to fit our networks: the MBF authors' checkpoint, and timm's ImageNet backbones."""

import pickle
import re
from pathlib import Path

import torch
from torch import Tensor, nn

from geoviewer.geo.errors import ModelError
from geoviewer.geo.paths import MODELS
from geoviewer.nets.catalogue import save_model
from geoviewer.nets.manifest import Net, Preset
from geoviewer.nets.published import PublishedMBF, PublishedMHFPI
from geoviewer.nets.status import DRONE_POSES, SATELLITE_STATUS, UNIVERSITY_HEIGHTS_M, drone_status
from geoviewer.nets.weights import load, serialise

Renames = tuple[tuple[str, str], ...]  # patterns, applied in turn

_HYBRID_VIT: Renames = (
    (r"^patch_embed\.backbone", "stem"),
    (r"^patch_embed\.proj", "embed"),
    (r"^pos_embed", "position"),
    (r"^(blocks\.11|last_block\.0)", "last"),
    (r"attn\.", ""),
)
_MBF_AUTHORS: Renames = (
    (r"^model_1\.", ""),
    (r"^Vit_block", "extra"),
    (r"^proj\.", "back."),
    (r"^bilinear_proj\.0", "bilinear.conv"),
    (r"^bilinear_proj\.1", "bilinear.norm"),
    *((rf"^classifier{name}\.add_block", f"heads.{index}") for index, name in enumerate(("", "_hbp", "0", "1"))),
    *_HYBRID_VIT,
)
_MBF_UNUSED = re.compile(
    r"model_2\.|model_1\.cls_token|classifier_multi\.|bilinear_proj_lpn\.|\w+\.classifier\.|(gem\.)?p$"
)
_PCPVT: Renames = (
    (r"^patch_embeds\.(\d)\.proj", r"embeds.\1"),
    (r"^patch_embeds\.(\d)\.norm", r"norms.\1"),
    (r"^pos_block\.(\d)\.proj\.0", r"stages.\1.peg"),
    (r"^blocks\.(\d)", r"stages.\1.blocks"),
    (r"attn\.sr", "reduce"),
    (r"attn\.norm", "reduce_norm"),
)
_RESNET: Renames = (
    (r"^conv1", "trunk.entry.conv"),
    (r"^bn1", "trunk.entry.norm"),
    *((rf"^layer{block // 2 + 1}\.{block % 2}", f"trunk.blocks.{block}") for block in range(6)),
    (r"\.conv1", ".first.conv"),
    (r"\.bn1", ".first.norm"),
    (r"\.conv2", ".second.conv"),
    (r"\.bn2", ".second.norm"),
    (r"\.downsample\.0", ".skip.conv"),
    (r"\.downsample\.1", ".skip.norm"),
)


def _renamed(state: dict[str, Tensor], renames: Renames, network: nn.Module) -> dict[str, Tensor]:
    ours, result = network.state_dict(), {}
    for key, value in state.items():
        for pattern, replacement in renames:
            key = re.sub(pattern, replacement, key)
        # Their 1x1 convolutions are our linear layers.
        result[key] = value.flatten(1) if key in ours and value.shape == (*ours[key].shape, 1, 1) else value
    return result


def start_from_imagenet(network: nn.Module) -> None:
    """Fill the backbone with timm's weights, which timm downloads the first time."""
    import timm

    if isinstance(network, PublishedMBF):
        name, renames = "vit_base_r50_s16_384", [_HYBRID_VIT]
    elif isinstance(network, PublishedMHFPI):
        name, renames = "twins_pcpvt_small", [(*_PCPVT, (r"attn", f"rounds.{index}")) for index in range(2)]
    else:
        name, renames = "resnet18.a1_in1k", [_RESNET]
    try:
        state = timm.create_model(name, pretrained=True).state_dict()
    except Exception as error:  # the hub's client raises many kinds
        raise ModelError(
            f"timm cannot fetch {name} ({type(error).__name__}). Go online, or use --start random."
        ) from error
    for each in renames:
        network.load_state_dict(_renamed(state, each, network), strict=False)


def status_table() -> Tensor:
    table: Tensor = load(MODELS, Net.MBF)[0].get_buffer("status_table")
    return table


def import_mbf(checkpoint: Path, folder: Path) -> None:
    """Make a model of the MBF authors' `net_NNN.pth` and the shipped aligner and MH-FPI."""
    theirs = {key.removeprefix("module."): value for key, value in _read_tensors(checkpoint).items()}
    network = PublishedMBF()
    state = _renamed({key: value for key, value in theirs.items() if not _MBF_UNUSED.match(key)}, _MBF_AUTHORS, network)
    is_sues = "gem.p" in theirs
    state["status_table"] = status_table() if is_sues else status_table()[_university_rows()]
    ours = network.state_dict()
    faults = {
        "missing": ours.keys() - state.keys(),
        "unexpected": state.keys() - ours.keys(),
        "of another shape": {key for key in ours.keys() & state.keys() if ours[key].shape != state[key].shape},
    }
    if found := [f"{len(keys)} {fault}, such as {min(keys)!r}" for fault, keys in faults.items() if keys]:
        raise ModelError(f"{checkpoint} is not the MBF authors' checkpoint. Of its tensors: {'; '.join(found)}.")
    network.load_state_dict(state)
    save_model(
        folder, MODELS, {Net.MBF: (serialise(network, {}), Preset.PUBLISHED, f"imported from {checkpoint.name}")}
    )


def _university_rows() -> list[int]:
    """For each status, the nearest that weights trained on University-1652 have seen."""
    heights = UNIVERSITY_HEIGHTS_M
    nearest = (min(heights, key=lambda seen: abs(seen - height)) for height, _ in DRONE_POSES)
    return [drone_status(heights[len(heights) // 2]), SATELLITE_STATUS, *map(drone_status, nearest)]


def _read_tensors(path: Path) -> dict[str, Tensor]:
    problem = f"{path} is not a file of tensors alone, and nothing else is loaded. Save a bare state dict."
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except OSError as error:
        raise ModelError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError) as error:
        raise ModelError(problem) from error
    if not isinstance(state, dict) or not all(isinstance(k, str) and isinstance(v, Tensor) for k, v in state.items()):
        raise ModelError(problem)
    return state
