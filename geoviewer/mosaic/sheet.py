"""One raster file of a mosaic."""

import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rasterio.windows import Window

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.homography import scale, shift
from geoviewer.mosaic.bands import Bands, Raw, Tone, to_rgba
from geoviewer.mosaic.blocks import BLOCK_PX, Level, Memory, shrunk
from geoviewer.mosaic.files import Handles, opened
from geoviewer.mosaic.georeference import georeference_of, steps_m
from geoviewer.mosaic.source import Part

MAX_SIDE_PX = 4_000_000
MAX_STREAM_PX = 500_000_000  # for files that can be decoded only from their first row
_MAX_STORED_BLOCK_PX = 100_000_000
_STRIP_BLOCK_PX = 8192  # a file in strips decodes whole rows, so its blocks are wide
_READ_PX = 1 << 22
_SAMPLE_PX = 64
_SKETCH_PX = 512


class Sheet:
    """Holds no file open itself: it borrows from the mosaic's `handles`, and keeps blocks in its `memory`."""

    def __init__(self, part: Part, crs: str | None, handles: Handles, memory: Memory) -> None:
        self.path, self._handles, self._memory = part.path, handles, memory
        referred: set[Path] = set()
        with opened(self.path, referred) as dataset:
            if not dataset.count:
                raise MosaicError(f"{self.path.name} holds no single image. Save the layer you want as a GeoTIFF.")
            self.size_px: tuple[int, int] = dataset.width, dataset.height
            self._driver, self._stored_block_px = dataset.driver, dataset.block_shapes[0][::-1]
            self._check_size()
            part = part.completed(dataset)
            self.georeference = georeference_of(dataset, crs, part.corners)
            self.bands = Bands.of(dataset)
            if self._driver == "GTiff":  # to notice a cut-off file now; other formats would have to be decoded in full
                dataset.read(1, window=Window(dataset.width - 1, dataset.height - 1, 1, 1))
            self._overviews: list[int] = dataset.overviews(1)
            self.pixel_files = [self.path, *sorted(referred)]
            self.files = [*self.pixel_files, *map(Path, dataset.files), *filter(None, [part.table])]
            self.attribution: str | None = dataset.tags().get("TIFFTAG_COPYRIGHT") or dataset.tags().get("attribution")
        self.m_per_px = math.sqrt(abs(np.linalg.det(steps_m(self.georeference, self.size_px))))
        self._in_strips = self._stored_block_px[0] == self.size_px[0]

    @property
    def coarsest_m_per_px(self) -> float:
        return self.m_per_px * max(self._overviews, default=1)

    def level(self, reduction: float, *, tone: Tone, rough: bool) -> Level:
        """The smallest copy with detail to spare for pixels `reduction` times the size of the file's.

        The file's own overviews are often mere picks of pixels, so but for a rough read they are averaged once more.
        """
        limit = reduction * (1.01 if rough else 0.505)
        usable = [(factor, index) for index, factor in enumerate(self._overviews) if factor <= limit]
        overview = max(usable)[1] if usable else None
        (width, height), from_px = self._geometry(overview)
        factor = 2 ** max(0, math.floor(math.log2(reduction * from_px[0, 0]) - 0.5))
        block_px = (_STRIP_BLOCK_PX if self._in_strips else BLOCK_PX), BLOCK_PX

        def block(column: int, row: int) -> Pixels:
            left, top = column * block_px[0] * factor, row * block_px[1] * factor
            window = Window(left, top, block_px[0] * factor, block_px[1] * factor).crop(height, width)
            key = self, overview, factor, column, row
            return self._memory.get(key, partial(self._decode, overview, window, factor, tone))

        size_px = -(-width // factor), -(-height // factor)
        return Level(scale(1 / factor, 1 / factor) @ from_px, size_px, block, block_px)

    def samples(self, per_side: int) -> Iterator[Raw]:
        """Small windows spread over the raster."""
        width, height = self.size_px
        for top in _spread(height, per_side):
            for left in _spread(width, per_side):
                yield self._read(None, Window(left, top, _SAMPLE_PX, _SAMPLE_PX).crop(height, width))

    def scan(self) -> Iterator[Raw]:
        """Every pixel."""
        for window in _pieces(Window(0, 0, *self.size_px), 1):
            yield self._read(None, window)

    def sketch(self, tone: Tone, seconds: float) -> Level:
        """A blurred likeness, from as many of the stored blocks as can be decoded in about the time given."""
        deadline, per_side = time.monotonic() + seconds, 4
        while True:
            began, image = time.monotonic(), self._glimpse(tone, per_side)
            now = time.monotonic()
            affordable = per_side * math.sqrt(max(deadline - now, 0) / max(now - began, 1e-3))
            wanted = int(min(affordable, 3 * per_side, _SKETCH_PX, 4 * _SKETCH_PX * seconds))
            if wanted < 1.5 * per_side:
                break
            per_side = wanted
        # Enlarged, so that its edges stay sharp.
        side_px = 4 * per_side
        smooth = np.asarray(cv2.resize(image, (side_px, side_px), interpolation=cv2.INTER_LINEAR), np.uint8)
        return Level.whole(smooth, self.size_px)

    def _glimpse(self, tone: Tone, per_side: int) -> Pixels:
        width, height = self.size_px
        if self._in_strips:
            return shrunk(to_rgba(self._read(None, Window(0, 0, width, height), (2 * per_side,) * 2), tone), 2)
        block_width, block_height = self._stored_block_px
        means = np.empty((per_side, per_side, 4), np.uint8)
        with self._handles.borrow(self.path) as dataset:
            for row, top in enumerate(_spread(height, per_side)):
                for column, left in enumerate(_spread(width, per_side)):
                    block = Window(left - left % block_width, top - top % block_height, block_width, block_height)
                    picks = self.bands.read(dataset, block.crop(height, width), (8, 8))
                    means[row, column] = cv2.mean(to_rgba(picks, tone))
        return means

    def _geometry(self, overview: int | None) -> tuple[tuple[int, int], Floats]:
        """An overview's size, and the matrix from the file's pixels to its own."""
        if overview is None:
            return self.size_px, np.eye(3)
        with self._handles.borrow(self.path, overview) as dataset:
            width, height = dataset.width, dataset.height
        if self._driver != "JPEG" and not self._driver.startswith("JP2"):
            return (width, height), scale(width / self.size_px[0], height / self.size_px[1])
        # These shrink by exact powers of two. A wavelet's pixel is centred on the first of those that it spans.
        factor = 2 ** round(math.log2(self._overviews[overview]))
        offset = 0 if self._driver == "JPEG" else (factor - 1) / 2
        return (width, height), scale(1 / factor, 1 / factor) @ shift(offset, offset)

    def _decode(self, overview: int | None, window: Window, factor: int, tone: Tone) -> Pixels:
        parts = [shrunk(to_rgba(self._read(overview, piece), tone), factor) for piece in _pieces(window, factor)]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _read(self, overview: int | None, window: Window, shape: tuple[int, int] | None = None) -> Raw:
        with self._handles.borrow(self.path, overview) as dataset:
            return self.bands.read(dataset, window, shape)

    def _check_size(self) -> None:
        width, height = self.size_px
        if max(width, height) > MAX_SIDE_PX:
            raise MosaicError(
                f"{self.path.name} is over the limit of {MAX_SIDE_PX:,} pixels a side. Cut out the area of the flight."
            )
        is_stream = self._driver in ("JPEG", "PNG", "GIF")
        if math.prod(self._stored_block_px) > _MAX_STORED_BLOCK_PX or (is_stream and width * height > MAX_STREAM_PX):
            raise MosaicError(
                f"{self.path.name} is too large for a file that is not stored in tiles. "
                "Convert it, e.g. with gdal_translate -of COG."
            )


def _spread(length_px: int, count: int) -> list[int]:
    return [int((index + 0.5) * length_px / count) for index in range(count)]


def _pieces(window: Window, multiple: int) -> Iterator[Window]:
    """Bands of rows that are small enough to hold."""
    rows = max(1, _READ_PX // window.width // multiple) * multiple
    for top in range(0, window.height, rows):
        yield Window(window.col_off, window.row_off + top, window.width, min(rows, window.height - top))
