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
from torch import Tensor

from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.results import Tile
from geoviewer.geo.work import Progress
from geoviewer.locate.clues import Clues
from geoviewer.locate.ground import LEVELS_PER_OCTAVE, Ground, filled, level_of, m_per_px, rgb
from geoviewer.locate.tiling import Array, Memo, indexing, squares_touching, stored
from geoviewer.locate.view import ORIGIN
from geoviewer.nets.mbf import DESCRIPTOR_SIZE, SIDE_PX, TOKEN_PX
from geoviewer.nets.networks import Networks
from geoviewer.nets.status import SATELLITE_STATUS, drone_status

_CHUNK_TILES = 8  # a side
ANY_HEADING_DEG = tuple(range(0, 360, 30))  # MBF bears a turn of 15 degrees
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


def chunks_in(
    area_es: shapely.Geometry, level: int, about_es: Floats = ORIGIN, part: slice = slice(None)
) -> list[Chunk]:
    """The chunks that touch an area, nearest to a point first."""
    side_m = _CHUNK_TILES * tile_side_m(level) / 2
    places = squares_touching(area_es, side_m)
    order = np.argsort(np.linalg.norm((places + 0.5) * side_m - about_es, axis=1), kind="stable")
    return [Chunk(level, *place) for place in places[order[part]].tolist()]


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    """Tiles of one size, best first."""

    side_m: float
    centres_es: Floats
    similarities: Array
    headings_deg: Floats  # of the photo, at which each tile matched best
    query: Array  # the photo's descriptor that matched the best tile

    def rank_of(self, point_es: Floats) -> int | None:
        holding = np.flatnonzero(np.abs(self.centres_es - point_es).max(1) <= self.side_m / 2)
        return int(holding[0]) + 1 if len(holding) else None

    def tiles(self, ground: Ground, count: int | None = None) -> tuple[Tile, ...]:
        pairs = zip(ground.points(self.centres_es[:count]), self.similarities.tolist(), strict=False)
        return tuple(Tile(centre, self.side_m, similarity) for centre, similarity in pairs)


class Query:
    """MBF's descriptors of the middle of a photo, turned north-up for any heading."""

    def __init__(self, networks: Networks, clues: Clues, span_m: float | None) -> None:
        self._networks, self._view = networks, clues.view
        self._status = drone_status(clues.altitude_m)
        side = clues.view.short_side
        # At the tiles' own scale, where the photo is large enough for that.
        self._side = min(tile_side_m(shortlist_level(span_m * side)) / span_m, 1.15 * side) if span_m else side
        self._found: dict[float, Tensor] = {}

    def at(self, headings_deg: Sequence[float]) -> Tensor:
        if new := [heading for heading in headings_deg if heading not in self._found]:
            images = [rgb(self._view.north_up(heading, self._side, self._networks.tile_px)) for heading in new]
            self._found.update(
                zip(new, self._networks.descriptors(self._networks.patches(images), self._status), strict=True)
            )
        return torch.stack([self._found[heading] for heading in headings_deg])


class Gallery:
    def __init__(self, ground: Ground, networks: Networks, cache: Path) -> None:
        self._ground, self._networks, self._cache = ground, networks, cache
        self._chunks = Memo[Chunk](lambda chunk: stored(self._path(chunk), lambda: self._describe(chunk)), limit_mb=300)

    def prepare(self, chunks: Sequence[Chunk]) -> Iterator[Progress]:
        return indexing(self._chunks, chunks, self._path)

    def rank(
        self, queries: Tensor, headings_deg: Sequence[float], chunks: Sequence[Chunk], area_es: shapely.Geometry
    ) -> Generator[Progress, None, Ranking]:
        """Each tile scores by the query, one for each heading, that suits it best."""
        yield from self.prepare(chunks)
        side_m = tile_side_m(chunks[0].level)
        tiles = [self._chunks(chunk) for chunk in chunks]
        centres_es = (np.concatenate([part["place"] for part in tiles]) + 0.5) * side_m / 2
        scores = torch.cat([torch.from_numpy(part["descriptor"].copy()).float() @ queries.T for part in tiles]).numpy()
        order = np.argsort(-scores.max(1), kind="stable")
        order = order[shapely.dwithin(area_es, shapely.points(centres_es[order]), side_m * 0.36)]
        turns = scores[order].argmax(1)
        query = queries[turns[0] if len(order) else 0].numpy()
        return Ranking(side_m, centres_es[order], scores.max(1)[order], np.take(headings_deg, turns), query)

    def describe_place(self, centre_es: Floats, level: int) -> Array:
        side_px = self._networks.tile_px
        left, top = np.round((centre_es / tile_side_m(level) - 0.5) * side_px).astype(int)
        patches = self._networks.patches([rgb(self._crop(level, left, top, side_px))])
        return self._networks.descriptors(patches, SATELLITE_STATUS)[0].numpy()

    def _crop(self, level: int, left: int, top: int, side_px: int) -> Pixels:
        """At the resolution that this model's MBF wants for a level's tiles."""
        own_level = round(level_of(tile_side_m(level) / self._networks.tile_px))
        return self._ground.crop(own_level, left, top, side_px, side_px)

    def _path(self, chunk: Chunk) -> Path:
        return self._cache / f"tiles{chunk.level}" / f"{chunk.column}_{chunk.row}.npy"

    def _describe(self, chunk: Chunk) -> Array:
        """A tile counts if its middle half has any picture."""
        first, step_px = np.array(chunk[1:]) * _CHUNK_TILES, self._networks.tile_px // 2
        left, top = first * step_px - step_px // 2
        image = self._crop(chunk.level, left, top, (_CHUNK_TILES + 1) * step_px)
        middles = filled(image[step_px // 2 : -step_px // 2, step_px // 2 : -step_px // 2], TOKEN_PX)
        rows, columns = np.nonzero(middles.reshape(_CHUNK_TILES, step_px // TOKEN_PX, _CHUNK_TILES, -1).any((1, 3)))
        tiles = np.zeros(len(rows), _TILE)
        if len(rows):
            patches = self._patches(image, rows, columns, step_px)
            tiles["descriptor"] = self._networks.descriptors(patches, SATELLITE_STATUS).numpy()
            tiles["place"] = first + np.c_[columns, rows]
        return tiles

    def _patches(self, image: Pixels, rows: Array, columns: Array, step_px: int) -> Tensor:
        """The trunk runs once over all the tiles, if the model allows it."""

        def covering(rows: Array, columns: Array) -> Pixels:
            return rgb(
                image[
                    rows.min() * step_px : (rows.max() + 2) * step_px,
                    columns.min() * step_px : (columns.max() + 2) * step_px,
                ]
            )

        if not self._networks.tiles_share_stem:
            return self._networks.patches(list(map(covering, rows, columns)))
        side, step = self._networks.tile_tokens, step_px // TOKEN_PX
        tiles = self._networks.patches([covering(rows, columns)])[0].unfold(0, side, step).unfold(1, side, step)
        return tiles.movedim(2, 4)[rows - rows.min(), columns - columns.min()]
