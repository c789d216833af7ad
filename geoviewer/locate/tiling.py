"""Endless arrays that are computed a tile at a time, and kept in memory and on disk."""

import contextlib
import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

from geoviewer.geo.paths import replacing
from geoviewer.geo.work import Progress

Array = NDArray[Any]
Key = TypeVar("Key", bound=Hashable)


class Memo(Generic[Key]):
    """A function's arrays, the least recently used dropped once they pass a size."""

    def __init__(self, compute: Callable[[Key], Array], limit_mb: int) -> None:
        self._compute, self._room_bytes = compute, limit_mb << 20
        self._arrays: OrderedDict[Key, Array] = OrderedDict()

    def __contains__(self, key: Key) -> bool:
        return key in self._arrays

    def __call__(self, key: Key) -> Array:
        if key not in self._arrays:
            self._arrays[key] = self._compute(key)
            self._room_bytes -= self._arrays[key].nbytes
            while self._room_bytes < 0 and len(self._arrays) > 1:
                self._room_bytes += self._arrays.popitem(last=False)[1].nbytes
        self._arrays.move_to_end(key)
        return self._arrays[key]


def stored(path: Path, compute: Callable[[], Array]) -> Array:
    """The array at `path`, computed if it is missing or damaged. A cache that cannot be written only costs time."""
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file)
    except (OSError, ValueError):
        array = compute()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as scratch:
            np.save(scratch, array)
    return array


def indexing(memo: Memo[Key], keys: Sequence[Key], path_of: Callable[[Key], Path]) -> Iterator[Progress]:
    """Compute, one stoppable step at a time, what neither the memory nor the disk holds."""
    missing = [key for key in keys if key not in memo and not path_of(key).exists()]
    for done, key in enumerate(missing):
        yield Progress("Indexing the mosaic", done, len(missing))
        memo(key)


@lru_cache(16)
def squares_touching(area: shapely.Geometry, side: float) -> Array:
    """The [n, (column, row)] of a lattice's squares that touch an area."""
    left, top, right, bottom = (math.floor(edge / side) for edge in area.bounds)
    places = np.array(list(product(range(left, right + 1), range(top, bottom + 1))))
    return places[shapely.intersects(area, shapely.box(*places.T * side, *(places.T + 1) * side))]


def tiles_under(left: int, top: int, width: int, height: int, side: int) -> Iterator[tuple[int, int]]:
    """The (column, row) of each tile that a rectangle touches."""
    return product(
        range(left // side, (left + width - 1) // side + 1), range(top // side, (top + height - 1) // side + 1)
    )


def assemble(tile_at: Callable[[int, int], Array], left: int, top: int, width: int, height: int, side: int) -> Array:
    """A rectangle [height, width, ...] out of square tiles."""
    tiles = {place: tile_at(*place) for place in tiles_under(left, top, width, height, side)}
    sample = next(iter(tiles.values()))
    result = np.empty((height, width, *sample.shape[2:]), sample.dtype)
    for (column, row), tile in tiles.items():
        x, y = column * side - left, row * side - top
        part = tile[max(-y, 0) : height - y, max(-x, 0) : width - x]
        result[max(y, 0) : y + side, max(x, 0) : x + side] = part
    return result
