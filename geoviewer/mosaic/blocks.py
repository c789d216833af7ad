"""Large RGBA images that are made, and remembered, a block at a time.

Colour is premultiplied by alpha, so averaging never darkens the edge of the imagery.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.homography import scale

BLOCK_PX = 256
_MEMORY_BYTES = 256 << 20


class Memory:
    """The blocks used last. Threads that want the same block wait for the first to make it."""

    def __init__(self) -> None:
        self._blocks: OrderedDict[Hashable, Pixels] = OrderedDict()
        self._making: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()
        self._bytes = 0

    def get(self, key: Hashable, make: Callable[[], Pixels]) -> Pixels:
        with self._lock:
            turn = self._making.setdefault(key, threading.Lock())
        with turn:
            block = self._blocks.get(key)
            if block is None:
                block = make()
            with self._lock:
                self._making.pop(key, None)
                self._bytes += 0 if key in self._blocks else block.nbytes
                self._blocks[key] = block
                self._blocks.move_to_end(key)
                while self._bytes > _MEMORY_BYTES:
                    self._bytes -= self._blocks.popitem(last=False)[1].nbytes
        return block

    def clear(self) -> None:
        with self._lock:
            self._blocks.clear()
            self._bytes = 0


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    """An image at one scale."""

    from_px: Floats  # the 3x3 matrix from the pixels of the full-size image to this one's
    size_px: tuple[int, int]
    block: Callable[[int, int], Pixels]  # by column and row; those at the far edges may be smaller
    block_px: tuple[int, int] = (BLOCK_PX, BLOCK_PX)

    @classmethod
    def whole(cls, rgba: Pixels, full_size_px: tuple[int, int] | None = None) -> "Level":
        size_px = rgba.shape[1], rgba.shape[0]
        return cls(scale(*np.divide(size_px, full_size_px or size_px)), size_px, lambda *_: rgba, size_px)

    def reach(self, low: Floats, high: Floats) -> tuple[int, int, int, int]:
        """The window that sampling a box needs: a pixel more each way, but at most one beyond the image."""
        left, top = np.floor(low - 0.5).clip(-1, self.size_px).astype(int).tolist()
        right, bottom = np.ceil(high + 0.5).clip(0, np.add(self.size_px, 1)).astype(int).tolist()
        return left, top, right, bottom

    def blocks_in(self, left: int, top: int, right: int, bottom: int) -> Iterator[tuple[int, int]]:
        """The row and column of each block that a window touches."""
        spans = zip((top, left), (bottom, right), self.size_px[::-1], self.block_px[::-1], strict=True)
        rows, columns = (range(max(low, 0) // step, -(-min(high, end) // step)) for low, high, end, step in spans)
        return product(rows, columns) if left < self.size_px[0] and top < self.size_px[1] else iter(())

    def window(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        out = np.zeros((bottom - top, right - left, 4), np.uint8)
        for row, column in self.blocks_in(left, top, right, bottom):
            x, y = column * self.block_px[0] - left, row * self.block_px[1] - top
            part = self.block(column, row)[max(-y, 0) : bottom - top - y, max(-x, 0) : right - left - x]
            out[max(y, 0) :, max(x, 0) :][: part.shape[0], : part.shape[1]] = part
        return out


def shrunk(rgba: Pixels, factor: int) -> Pixels:
    """The mean of each square of `factor` pixels a side, with transparency beyond the far edges."""
    if factor == 1:
        return rgba
    below, beside = -rgba.shape[0] % factor, -rgba.shape[1] % factor
    whole = cv2.copyMakeBorder(rgba, 0, below, 0, beside, cv2.BORDER_CONSTANT) if below or beside else rgba
    step = factor if factor % 2 else 2  # OpenCV halves seven times as fast as it quarters
    smaller = cv2.resize(whole, (whole.shape[1] // step, whole.shape[0] // step), interpolation=cv2.INTER_AREA)
    return shrunk(np.asarray(smaller, np.uint8), factor // step)
