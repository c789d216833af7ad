"""The three networks, ready to run: images go in as arrays, and results come back to the CPU in float32."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from geoviewer.geo.errors import ModelError
from geoviewer.geo.frames import Pixels
from geoviewer.geo.paths import MODELS
from geoviewer.geo.settings import Device, Notice
from geoviewer.nets import int8
from geoviewer.nets.aligner import Aligner
from geoviewer.nets.device import Processor, is_out_of_memory
from geoviewer.nets.layers import Conv
from geoviewer.nets.manifest import Manifest, Weights
from geoviewer.nets.mbf import MBF, SIDE_PX
from geoviewer.nets.mhfpi import MHFPI

Net = TypeVar("Net", bound=nn.Module)
RANGES = "ranges."  # the prefix of the 8-bit ranges among a file's tensors


def load(build: Callable[[], Net], weights: Weights, folder: Path, processor: Processor) -> Net:
    tensors = {
        k: v.float() if v.is_floating_point() else v for k, v in safetensors.torch.load(weights.read(folder)).items()
    }
    ranges = {key.removeprefix(RANGES): tensors.pop(key) for key in list(tensors) if key.startswith(RANGES)}
    net = build()
    net.load_state_dict(tensors, assign=True)
    for layer in list(net.eval().requires_grad_(False).modules()):
        if isinstance(layer, Conv):
            layer.fold_norm()
    if processor.eight_bit:
        int8.quantise(net, ranges)
    return net.to(processor.kind, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def _as_batch(images: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)


class Networks:
    def __init__(self, processor: Processor, folder: Path = MODELS) -> None:
        self.manifest, self._folder = Manifest.read(folder), folder
        self._notices: list[Notice] = []
        try:
            self._load(processor)
        except RuntimeError as error:
            self._leave_gpu(error)

    def take_notices(self) -> list[Notice]:
        notices, self._notices = self._notices, []
        return notices

    def cells(self, images: Sequence[Pixels], *, fine: bool = False) -> list[Tensor]:
        """The aligner's coarse descriptors [B,H/8,W/8,48] and, if `fine`, its fine ones [B,H/4,W/4,32]."""
        return self._run(lambda batch: self._aligner(batch, fine), _as_batch(images))

    def patches(self, images: Sequence[Pixels]) -> Tensor:
        """MBF's tokens [B,H/16,W/16,C]."""
        return self._run(lambda batch: [self._mbf.patches(batch)], _as_batch(images))[0]

    def descriptors(self, patches: Tensor, status: int) -> Tensor:
        """MBF's descriptors [B,512] of tiles of tokens [B,12,12,C]."""

        def step(batch: Tensor) -> list[Tensor]:
            return [self._mbf.describe(batch, torch.full((len(batch),), status, device=batch.device))]

        return self._run(step, patches, item_px=SIDE_PX**2)[0]

    def encode_photos(self, photos: Sequence[Pixels]) -> list[Tensor]:
        """MH-FPI's probes and keys of north-up photos."""
        return self._run(lambda batch: self._mhfpi.encode_photo(batch), _as_batch(photos))

    def heat(self, windows: Sequence[Pixels], probes: Tensor, keys: Tensor) -> Tensor:
        """Logits [windows, probes, S/4, S/4]. The windows meet the one photo whose `keys` are given."""

        def step(batch: Tensor) -> list[Tensor]:
            ground = self._mhfpi.encode_window(batch, keys[None].to(batch.device))
            return [self._mhfpi.heat(ground, probes[None].to(batch.device))]

        return self._run(step, _as_batch(windows), item_px=windows[0][..., 0].size * len(probes))[0]

    def _load(self, processor: Processor) -> None:
        self.processor, self._batch_px = processor, processor.batch_px
        self._aligner = load(Aligner, self.manifest.aligner, self._folder, processor)
        self._mbf = load(MBF, self.manifest.mbf, self._folder, processor)
        self._mhfpi = load(MHFPI, self.manifest.mhfpi, self._folder, processor)

    def _run(self, step: Callable[[Tensor], Sequence[Tensor]], items: Tensor, item_px: int = 0) -> list[Tensor]:
        """Run `step` in batches. Out of GPU memory, try smaller ones and then the CPU."""
        item_px = item_px or items[0, 0].numel()
        while True:
            count = min(max(self._batch_px // item_px, 1), len(items))
            try:
                with torch.no_grad(), self.processor.autocast():
                    batches = (step(batch.to(self.processor.kind)) for batch in items.split(count))
                    results = [[part.float().cpu() for part in parts] for parts in batches]
                return [torch.cat(parts) if len(parts) > 1 else parts[0] for parts in zip(*results, strict=True)]
            except RuntimeError as error:
                if count > 1 and is_out_of_memory(error):
                    self._batch_px = count // 2 * item_px
                    self._notices.append(Notice("Memory ran short, so the networks now take smaller batches."))
                else:
                    self._leave_gpu(error)

    def _leave_gpu(self, error: RuntimeError) -> None:
        if not is_out_of_memory(error):
            raise error
        if self.processor.kind == "cpu":
            raise ModelError("The machine is out of memory. Close other programs and try again.") from error
        self._load(Processor.choose(Device.CPU))
        self._notices.append(Notice("The GPU is out of memory, so the run goes on on the CPU."))
