"""The zoomed-out copies that a mosaic lacks: tiles in its local frame, made when first needed and kept on disk."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geoviewer.geo.frames import Bounds, Grid, Pixels
from geoviewer.geo.homography import scale, through
from geoviewer.geo.paths import replacing
from geoviewer.mosaic.blocks import BLOCK_PX, Level, Memory, shrunk
from geoviewer.mosaic.resample import Image, draw, to_px

_EMPTY = np.zeros((BLOCK_PX, BLOCK_PX, 4), np.uint8)


class Tile(NamedTuple):
    level: int  # each is twice as coarse as the last
    column: int
    row: int

    @property
    def children(self) -> list["Tile"]:
        return [Tile(self.level - 1, 2 * self.column + x, 2 * self.row + y) for y, x in product((0, 1), repeat=2)]


class Overviews:
    """`render` draws a grid from the mosaic's own files, and `touches` tells whether there is anything on one."""

    def __init__(
        self,
        bounds: Bounds,
        finest_m_per_px: float,
        render: Callable[[Grid], Pixels],
        touches: Callable[[Grid], bool],
        memory: Memory,
        folder: Callable[[], Path],
    ) -> None:
        self._render, self._touches, self._memory, self._folder = render, touches, memory, folder
        m_per_px = 2.0 ** round(math.log2(finest_m_per_px))
        span_m = max(bounds.east_m - bounds.west_m, bounds.north_m - bounds.south_m)
        self._top = max(0, math.ceil(math.log2(span_m / m_per_px / BLOCK_PX)))
        # Pixel edges lie on multiples of the pixel size at every level, so grids that do the same are plain copies.
        top_m = m_per_px * 2**self._top
        west_m, north_m = math.floor(bounds.west_m / top_m) * top_m, math.ceil(bounds.north_m / top_m) * top_m
        size_px = math.ceil((bounds.east_m - west_m) / m_per_px), math.ceil((north_m - bounds.south_m) / m_per_px)
        self.grid = Grid(west_m, north_m, m_per_px, *size_px)
        self.coarsest = Grid(west_m, north_m, top_m, BLOCK_PX + 1, BLOCK_PX + 1)
        self._made: set[Tile] = set()
        self._begun: set[Tile] = set()  # those with a tile made somewhere below them
        for path in folder().glob("overview-*-*-*.npy"):
            with suppress(ValueError, TypeError):
                self._note(Tile(*map(int, path.stem.split("-")[1:])))

    def serve(self, grid: Grid) -> bool:
        """Whether a grid is too coarse to be read from the files themselves."""
        return self._level_number(grid.m_per_px / self.grid.m_per_px) >= 0

    def draw(self, grid: Grid, canvas: Pixels, *, make: bool) -> None:
        """Without `make`, ground that has no tiles yet is left transparent."""
        number = self._level_number(grid.m_per_px / self.grid.m_per_px)
        level = self._level(number, self.get if make else self._so_far)
        draw(Image.on(self.grid, level), grid, canvas)

    def missing(self, grid: Grid) -> Iterator[Tile]:
        """The tiles that must be made to draw a grid, each after those that it is made from."""
        number = self._level_number(grid.m_per_px / self.grid.m_per_px)
        if number < 0:
            return
        level = self._level(number, self.get)
        low, high = to_px(self.grid, through(grid.to_en, [[0, 0], [grid.width_px, grid.height_px]])) / 2**number
        for row, column in level.blocks_in(*level.reach(low, high)):
            yield from self._missing(Tile(number, column, row))

    def get(self, tile: Tile) -> Pixels:
        return self._memory.get(tile, partial(self._load_or_make, tile)) if self._touches(self._grid(tile)) else _EMPTY

    def _level_number(self, reduction: float) -> int:
        """A grid at a level's own scale takes that level. Any other needs one with detail to spare."""
        octaves = math.log2(reduction)
        return min(math.floor(octaves if octaves.is_integer() else octaves - 0.5), self._top)

    def _level(self, number: int, get: Callable[[Tile], Pixels]) -> Level:
        size_px = math.ceil(self.grid.width_px / 2**number), math.ceil(self.grid.height_px / 2**number)
        return Level(scale(0.5**number, 0.5**number), size_px, lambda column, row: get(Tile(number, column, row)))

    def _grid(self, tile: Tile) -> Grid:
        m_per_px = self.grid.m_per_px * 2**tile.level
        side_m = m_per_px * BLOCK_PX
        west_m, north_m = self.grid.west_m + tile.column * side_m, self.grid.north_m - tile.row * side_m
        return Grid(west_m, north_m, m_per_px, BLOCK_PX, BLOCK_PX)

    def _missing(self, tile: Tile) -> Iterator[Tile]:
        if tile not in self._made and self._touches(self._grid(tile)):
            for child in tile.children if tile.level else ():
                yield from self._missing(child)
            yield tile

    def _so_far(self, tile: Tile) -> Pixels:
        if tile in self._made:
            return self.get(tile)
        return _joined(list(map(self._so_far, tile.children))) if tile in self._begun else _EMPTY

    def _load_or_make(self, tile: Tile) -> Pixels:
        name = "overview-{}-{}-{}.npy".format(*tile)
        if tile in self._made:
            with suppress(OSError, ValueError, EOFError):  # cleared or damaged since
                return np.asarray(np.load(self._folder() / name), np.uint8).reshape(_EMPTY.shape)
        rgba = _joined(list(map(self.get, tile.children))) if tile.level else self._render(self._grid(tile))
        with suppress(OSError), replacing(self._folder() / name) as scratch:  # a full disk only costs time
            np.save(scratch, rgba)
        self._note(tile)
        return rgba

    def _note(self, tile: Tile) -> None:
        self._made.add(tile)
        for up in range(1, self._top - tile.level + 1):
            self._begun.add(Tile(tile.level + up, tile.column >> up, tile.row >> up))


def _joined(children: list[Pixels]) -> Pixels:
    halves = [shrunk(child, 2) for child in children]
    return np.vstack([np.hstack(halves[:2]), np.hstack(halves[2:])])
