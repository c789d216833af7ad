"""The three networks, ready to run: images go in as arrays, and results come back to the CPU in float32."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from geoviewer.geo.errors import ModelError
from geoviewer.geo.frames import Pixels
from geoviewer.geo.paths import MODELS
from geoviewer.geo.settings import Device
from geoviewer.geo.work import Notice
from geoviewer.nets.aligner import Aligner
from geoviewer.nets.device import Processor, is_out_of_memory
from geoviewer.nets.manifest import Manifest, Net
from geoviewer.nets.mbf import MBF, TOKEN_PX
from geoviewer.nets.mhfpi import MHFPI
from geoviewer.nets.status import UNKNOWN_STATUS
from geoviewer.nets.weights import freeze, load


def _ready(folder: Path, net: Net, processor: Processor) -> Any:
    network, ranges = load(folder, net)
    freeze(network, ranges if processor.eight_bit else {})
    return processor.place(network)


def as_batch(images: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)


class Networks:
    def __init__(self, processor: Processor, folder: Path = MODELS) -> None:
        self.manifest, self._folder = Manifest.read(folder), folder
        self._notices: list[Notice] = []
        try:
            self._load(processor)
        except RuntimeError as error:
            self._leave_gpu(error)

    @property
    def tile_px(self) -> int:
        """The side of the square that MBF describes."""
        return self._mbf.side_px

    @property
    def tile_tokens(self) -> int:
        return self.tile_px // TOKEN_PX

    @property
    def tiles_share_stem(self) -> bool:
        """Whether `patches` takes a large area, to be cut into tiles afterwards. If not, it takes single tiles."""
        return self._mbf.shares_stem

    def take_notices(self) -> list[Notice]:
        notices, self._notices = self._notices, []
        return notices

    def cells(self, images: Sequence[Pixels], *, fine: bool = False) -> list[Tensor]:
        """The aligner's coarse descriptors [B,H/8,W/8,48] and, if `fine`, its fine ones [B,H/4,W/4,32]."""
        return self._run(lambda batch: self._aligner(batch, fine), as_batch(images))

    def patches(self, images: Sequence[Pixels]) -> Tensor:
        """MBF's tokens [B,H/16,W/16,C]."""
        return self._run(lambda batch: [self._mbf.patches(batch)], as_batch(images))[0]

    def descriptors(self, patches: Tensor, status: int) -> Tensor:
        """MBF's unit descriptors [B,2048] of tiles of tokens, each `tile_tokens` a side."""

        def step(batch: Tensor) -> list[Tensor]:
            return [self._mbf.describe(batch, torch.full((len(batch),), status, device=batch.device))]

        return self._run(step, patches, item_px=patches[0].numel() // 4)[0]

    def activation(self, image: Pixels, status: int = UNKNOWN_STATUS) -> NDArray[np.float32]:
        """Where MBF looks: a small square map from 0 to 1, to be stretched over the whole image."""
        square = np.asarray(cv2.resize(image, (self.tile_px, self.tile_px), interpolation=cv2.INTER_AREA), np.uint8)

        def step(batch: Tensor) -> list[Tensor]:
            return [self._mbf.activation(self._mbf.patches(batch), torch.tensor([status], device=batch.device))]

        strength = self._run(step, as_batch([square]))[0][0]
        return (strength / strength.max().clamp(min=1e-12)).numpy()

    def encode_photos(self, photos: Sequence[Pixels]) -> list[Tensor]:
        """MH-FPI's probes and keys of north-up photos."""
        return self._run(lambda batch: self._mhfpi.encode_photo(batch), as_batch(photos))

    def heat(self, windows: Sequence[Pixels], probes: Tensor, keys: Tensor) -> Tensor:
        """Logits [windows, probes, S/4, S/4]. The windows meet the one photo whose `keys` are given."""

        def step(batch: Tensor) -> list[Tensor]:
            ground = self._mhfpi.encode_window(batch, keys[None].to(batch.device))
            return [self._mhfpi.heat(ground, probes[None].to(batch.device))]

        return self._run(step, as_batch(windows), item_px=windows[0][..., 0].size * len(probes))[0]

    def position(self, window: Pixels, photo: Pixels) -> NDArray[np.float32]:
        """Where MH-FPI puts a north-up photo in a square window: (x, y), from -0.5 to 0.5."""
        photos = as_batch([photo])
        return self._run(lambda batch: [self._mhfpi(batch, photos.to(batch.device))], as_batch([window]))[0][0].numpy()

    def _load(self, processor: Processor) -> None:
        self.processor, self._batch_px = processor, processor.batch_px
        self._aligner: Aligner = _ready(self._folder, Net.ALIGNER, processor)
        self._mbf: MBF = _ready(self._folder, Net.MBF, processor)
        self._mhfpi: MHFPI = _ready(self._folder, Net.MHFPI, processor)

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
                    self._notify("Memory ran short, so the networks now take smaller batches.")
                else:
                    self._leave_gpu(error)

    def _leave_gpu(self, error: RuntimeError) -> None:
        if not is_out_of_memory(error):
            raise error
        if self.processor.kind == "cpu":
            raise ModelError("The machine is out of memory. Close other programs and try again.") from error
        self._load(Processor.choose(Device.CPU))
        self._notify("The GPU is out of memory, so the run goes on on the CPU.")

    def _notify(self, text: str) -> None:
        if Notice(text) not in self._notices:
            self._notices.append(Notice(text))
