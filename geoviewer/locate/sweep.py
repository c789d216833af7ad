"""Step 2: correlate the photo's descriptors with the mosaic's, over heading and scale, a block at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from geoviewer.geo.frames import Floats
from geoviewer.geo.homography import turn
from geoviewer.geo.work import Progress
from geoviewer.locate.ground import Ground, filled, level_of, m_per_px, rgb
from geoviewer.locate.tiling import Array, Memo, assemble, indexing, squares_touching, stored, tiles_under
from geoviewer.locate.view import View, pose_at
from geoviewer.nets.aligner import COARSE_STRIDE
from geoviewer.nets.networks import Networks

SPAN_PX = 224
_POOL = 2  # descriptors are averaged 2x2, which quarters the work
_CELL_PX = COARSE_STRIDE * _POOL
_TEMPLATE, _BLOCK = 20, 64  # in cells
_STEP = _BLOCK - _TEMPLATE
_TILE, _TILE_MARGIN_PX = _STEP // 2, 32
FAN_DEG = 30  # one pass of the network serves this range of headings
_TURNS_DEG = (-10, 0, 10)
_BLOCKS_AT_ONCE = 8


def level_for(span_m: float) -> int:
    return round(level_of(span_m / SPAN_PX))


def span_at(level: int) -> float:
    return SPAN_PX * m_per_px(level)


class Block(NamedTuple):
    """A square of places for the photo's centre, at one level."""

    level: int
    column: int
    row: int

    @property
    def first_cell(self) -> tuple[int, int]:
        return self.column * _STEP - _TEMPLATE // 2, self.row * _STEP - _TEMPLATE // 2


def block_side_m(level: int) -> float:
    return _STEP * _CELL_PX * m_per_px(level)


@dataclass(frozen=True, slots=True, eq=False)
class Fan:
    """Spectra [frequency, heading, channel] of a view's descriptors at a few neighbouring headings."""

    headings_deg: tuple[float, ...]
    spectra: Tensor


@dataclass(frozen=True, slots=True, eq=False)
class Peak:
    score: float
    centre_es: Floats
    heading_deg: float
    level: int

    @property
    def pose(self) -> Floats:
        return pose_at(self.centre_es, self.heading_deg, span_at(self.level))


class Sweep:
    def __init__(self, ground: Ground, networks: Networks, cache: Path) -> None:
        self._ground, self._networks, self._cache = ground, networks, cache
        self._tiles = Memo(self._tile, limit_mb=150)
        self._spectra = Memo(self._spectrum, limit_mb=300)

    def fans(self, view: View, headings_deg: Sequence[float]) -> list[Fan]:
        side_px = _TEMPLATE * _CELL_PX
        images = [view.north_up(heading, side_px / SPAN_PX, side_px) for heading in headings_deg]
        cells = self._networks.cells([rgb(image) for image in images])[0]
        cells *= torch.from_numpy(np.stack([filled(image, COARSE_STRIDE) for image in images]))[..., None]
        turns = torch.tensor(np.stack([turn(-angle)[:2] for angle in _TURNS_DEG]), dtype=torch.float32)
        grid = F.affine_grid(turns, [len(turns), 1, *cells.shape[1:3]], align_corners=False)
        fans = []
        for heading, plain in zip(headings_deg, cells.permute(0, 3, 1, 2), strict=True):
            turned = F.grid_sample(plain.expand(len(turns), -1, -1, -1), grid, align_corners=False)
            templates = F.avg_pool2d(turned, _POOL)
            templates = F.normalize(templates.flatten(1)).view(templates.shape)
            spectra = torch.fft.rfft2(templates, (_BLOCK, _BLOCK)).flatten(2).permute(2, 0, 1).conj_physical()
            fans.append(Fan(tuple(heading + angle for angle in _TURNS_DEG), spectra.contiguous()))
        return fans

    def prepare(self, blocks: Sequence[Block]) -> Iterator[Progress]:
        """Run the network over whatever these blocks need and the cache lacks."""
        needed = dict.fromkeys(
            (block.level, *place)
            for block in blocks
            if block not in self._spectra
            for place in tiles_under(*block.first_cell, _BLOCK, _BLOCK, _TILE)
        )
        return indexing(self._tiles, list(needed), self._path)

    def blocks(self, level: int) -> list[Block]:
        return [
            Block(level, *place) for place in squares_touching(self._ground.outline_es, block_side_m(level)).tolist()
        ]

    def peaks(self, fans: Sequence[Fan], blocks: Sequence[Block], count: int) -> list[Peak]:
        """Each block's best few places, in no order."""
        headings_deg = [heading for fan in fans for heading in fan.headings_deg]
        templates = torch.cat([fan.spectra for fan in fans], 1) if len(fans) > 1 else fans[0].spectra
        peaks = []
        for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
            some = blocks[start : start + _BLOCKS_AT_ONCE]
            spectra = torch.stack([torch.from_numpy(self._spectra(block)) for block in some], 1)
            products = (spectra @ templates.mT).permute(1, 2, 0).unflatten(2, (_BLOCK, -1))
            by_heading = torch.fft.irfft2(products)[..., :_STEP, :_STEP]
            scores = by_heading.amax(1)
            best, places = (scores * (scores == F.max_pool2d(scores, 5, 1, 2))).flatten(1).topk(count)
            for block, headings, values, indices in zip(
                some, by_heading.numpy(), best.tolist(), places.tolist(), strict=True
            ):
                for score, index in zip(values, indices, strict=True):
                    y, x = divmod(index, _STEP)
                    centre_es = np.array([block.column + x / _STEP, block.row + y / _STEP]) * block_side_m(block.level)
                    peaks.append(Peak(score, centre_es, headings_deg[headings[:, y, x].argmax()], block.level))
        return peaks

    def _spectrum(self, block: Block) -> Array:
        """[frequency, channel]"""
        tiles = assemble(lambda x, y: self._tiles((block.level, x, y)), *block.first_cell, _BLOCK, _BLOCK, _TILE)
        cells = torch.from_numpy(tiles).float()
        valid = cells.any(2, keepdim=True)
        cells = (cells - cells.sum((0, 1)) / valid.sum().clamp(min=1)) * valid
        return np.ascontiguousarray(torch.fft.rfft2(cells, dim=(0, 1)).flatten(0, 1).numpy())

    def _path(self, key: tuple[int, int, int]) -> Path:
        return self._cache / f"cells{key[0]}" / f"{key[1]}_{key[2]}.npy"

    def _tile(self, key: tuple[int, int, int]) -> Array:
        return stored(self._path(key), lambda: self._describe(*key))

    def _describe(self, level: int, column: int, row: int) -> Array:
        """Only the part with a picture goes through the network; the other cells are zero."""
        side_px, margin = _TILE * _CELL_PX, _TILE_MARGIN_PX // _CELL_PX
        size_px = side_px + 2 * _TILE_MARGIN_PX
        image = self._ground.crop(
            level, column * side_px - _TILE_MARGIN_PX, row * side_px - _TILE_MARGIN_PX, size_px, size_px
        )
        valid = filled(image, _CELL_PX)
        tile = np.zeros((*valid.shape, 48), np.float16)
        if valid[margin:-margin, margin:-margin].any():
            rows, columns = (_occupied(valid.max(axis)) for axis in (1, 0))
            part = image[
                rows.start * _CELL_PX : rows.stop * _CELL_PX, columns.start * _CELL_PX : columns.stop * _CELL_PX
            ]
            cells = self._networks.cells([rgb(part)])[0].permute(0, 3, 1, 2)
            tile[rows, columns] = F.avg_pool2d(cells, _POOL)[0].permute(1, 2, 0).numpy() * valid[rows, columns, None]
        return tile[margin:-margin, margin:-margin].copy()


def _occupied(flags: Array) -> slice:
    """Rounded out to few distinct sizes, since each new size of input costs the network a set-up."""
    where, unit = np.flatnonzero(flags), len(flags) // 4
    return slice(where[0] // unit * unit, min(math.ceil((where[-1] + 1) / unit) * unit, len(flags)))
