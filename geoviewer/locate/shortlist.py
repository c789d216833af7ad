"""Step 1: MBF ranks tiles of the mosaic against the photo.

Tiles are squares at half overlap, in sizes a factor of two apart. They are described a chunk at a time, and only
in the sizes and places that a search reaches.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
import torch

from geoviewer.geo.frames import Floats
from geoviewer.geo.results import Tile
from geoviewer.geo.settings import Progress
from geoviewer.locate.ground import LEVELS_PER_OCTAVE, Ground, filled, level_of, m_per_px, rgb
from geoviewer.locate.tiling import Array, Memo, indexing, squares_touching, stored
from geoviewer.locate.view import View
from geoviewer.nets.mbf import DESCRIPTOR_SIZE, SATELLITE_STATUS, SIDE_PX, SIDE_TOKENS, drone_status
from geoviewer.nets.networks import Networks

_CHUNK_TILES = 8  # a side
_STEP_PX, _STEP_TOKENS = SIDE_PX // 2, SIDE_TOKENS // 2
_TILE = np.dtype([("place", np.int32, 2), ("descriptor", np.float16, DESCRIPTOR_SIZE)])


class Chunk(NamedTuple):
    level: int
    column: int
    row: int


def tile_level(side_m: float) -> int:
    """The level whose tiles are nearest to a size."""
    return round(level_of(side_m / SIDE_PX) / LEVELS_PER_OCTAVE) * LEVELS_PER_OCTAVE


def shortlist_level(side_m: float) -> int:
    """Tiles under about 100 m cost more to describe than the sweep that they would save."""
    return tile_level(max(side_m, 96))


def tile_side_m(level: int) -> float:
    return SIDE_PX * m_per_px(level)


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    """Tiles of one size, best first."""

    side_m: float
    centres_es: Floats
    similarities: Array
    query: Array  # the photo's descriptor that matched the best tile

    def rank_of(self, point_es: Floats) -> int | None:
        holding = np.flatnonzero(np.abs(self.centres_es - point_es).max(1) <= self.side_m / 2)
        return int(holding[0]) + 1 if len(holding) else None

    def tiles(self, ground: Ground, count: int | None = None) -> tuple[Tile, ...]:
        pairs = zip(ground.points(self.centres_es[:count]), self.similarities.tolist(), strict=False)
        return tuple(Tile(centre, self.side_m, similarity) for centre, similarity in pairs)


class Gallery:
    def __init__(self, ground: Ground, networks: Networks, cache: Path) -> None:
        self._ground, self._networks, self._cache = ground, networks, cache
        self._chunks = Memo(lambda chunk: stored(self._path(chunk), lambda: self._describe(chunk)), limit_mb=300)

    def queries(self, view: View, heading_deg: float | None, altitude_m: float | None) -> Array:
        """Descriptors [n, size] of the photo's central square, of which a tile has to match one."""
        turns_deg = (0, 90, 180, 270)
        images = [rgb(view.north_up(turn, view.short_side, SIDE_PX)) for turn in turns_deg]
        found = self._networks.descriptors(self._networks.patches(images), drone_status(altitude_m))
        return torch.nn.functional.normalize(found.mean(0, keepdim=True)).numpy()

    def chunks(self, level: int, area_es: shapely.Geometry, about_es: Floats) -> list[Chunk]:
        """The chunks that touch an area, nearest to a point first."""
        side_m = _CHUNK_TILES * tile_side_m(level) / 2
        corners = squares_touching(area_es, side_m)
        order = np.argsort(np.linalg.norm((corners + 0.5) * side_m - about_es, axis=1), kind="stable")
        return [Chunk(level, *place) for place in corners[order].tolist()]

    def prepare(self, chunks: Sequence[Chunk]) -> Iterator[Progress]:
        return indexing(self._chunks, chunks, self._path)

    def rank(
        self, queries: Array, chunks: Sequence[Chunk], area_es: shapely.Geometry
    ) -> Generator[Progress, None, Ranking]:
        yield from self.prepare(chunks)
        side_m = tile_side_m(chunks[0].level)
        tiles = [self._chunks(chunk) for chunk in chunks]
        centres_es = (np.concatenate([part["place"] for part in tiles]) + 0.5) * side_m / 2
        descriptors = (torch.from_numpy(part["descriptor"].copy()).float() for part in tiles)
        scores = torch.cat([part @ torch.from_numpy(queries).T for part in descriptors]).numpy()
        order = np.argsort(-scores.max(1), kind="stable")
        order = order[shapely.dwithin(area_es, shapely.points(centres_es[order]), side_m * 0.36)]
        query = queries[scores[order[0]].argmax() if len(order) else 0]
        return Ranking(side_m, centres_es[order], scores.max(1)[order], query)

    def describe_place(self, centre_es: Floats, level: int) -> Array:
        left, top = np.round(centre_es / m_per_px(level) - SIDE_PX / 2).astype(int)
        patches = self._networks.patches([rgb(self._ground.crop(level, left, top, SIDE_PX, SIDE_PX))])
        return self._networks.descriptors(patches, SATELLITE_STATUS)[0].numpy()

    def _path(self, chunk: Chunk) -> Path:
        return self._cache / f"tiles{chunk.level}" / f"{chunk.column}_{chunk.row}.npy"

    def _describe(self, chunk: Chunk) -> Array:
        """The trunk runs once over the chunk. A tile counts if its middle half has any picture."""
        first = np.array(chunk[1:]) * _CHUNK_TILES
        side_px = (_CHUNK_TILES + 1) * _STEP_PX
        image = self._ground.crop(chunk.level, *(first * _STEP_PX - _STEP_PX // 2), side_px, side_px)
        middles = filled(image, 16)[_STEP_TOKENS // 2 : -_STEP_TOKENS // 2, _STEP_TOKENS // 2 : -_STEP_TOKENS // 2]
        rows, columns = np.nonzero(middles.reshape(_CHUNK_TILES, _STEP_TOKENS, _CHUNK_TILES, -1).any((1, 3)))
        tiles = np.zeros(len(rows), _TILE)
        if len(rows):
            top, left = rows.min(), columns.min()
            part = image[top * _STEP_PX : (rows.max() + 2) * _STEP_PX, left * _STEP_PX : (columns.max() + 2) * _STEP_PX]
            tokens = self._networks.patches([rgb(part)])[0]
            cut = tokens.unfold(0, SIDE_TOKENS, _STEP_TOKENS).unfold(1, SIDE_TOKENS, _STEP_TOKENS).movedim(2, 4)
            tiles["descriptor"] = self._networks.descriptors(cut[rows - top, columns - left], SATELLITE_STATUS).numpy()
            tiles["place"] = first + np.c_[columns, rows]
        return tiles
