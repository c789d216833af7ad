"""One raster file of a mosaic."""

import math
from functools import partial
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Pixels
from geoviewer.geo.homography import scale
from geoviewer.mosaic.bands import Bands, Raw, Tone, to_rgba
from geoviewer.mosaic.blocks import BLOCK_PX, Level, Memory, shrunk
from geoviewer.mosaic.files import Handles, opened
from geoviewer.mosaic.georeference import georeference_of, steps_m
from geoviewer.mosaic.source import Corners

_STRIP_BLOCK_PX = 8192  # a file in strips decodes whole rows, so its blocks are wide
_READ_PX = 1 << 22
_SPOT_PX = 32


class Sheet:
    def __init__(self, path: Path, crs: str | None, corners: Corners | None, handles: Handles, memory: Memory) -> None:
        self.path, self._handles, self._memory = path, handles, memory
        with opened(path) as dataset:
            if not dataset.count:
                raise MosaicError(f"{path.name} holds no single image. Save the layer that you want as a GeoTIFF.")
            self.size_px = dataset.width, dataset.height
            self.georeference = georeference_of(dataset, crs, corners)
            self.bands = Bands.of(dataset)
            self.overviews: list[int] = dataset.overviews(1)
            self.files = [Path(name) for name in dataset.files]
            self.tags: dict[str, str] = dataset.tags()
            self._in_strips = dataset.block_shapes[0][1] == dataset.width
        self.m_per_px = math.sqrt(abs(np.linalg.det(steps_m(self.georeference, self.size_px))))

    def level(self, reduction: float, tone: Tone) -> Level:
        """The smallest copy with detail to spare for pixels `reduction` times the size of the file's."""
        usable = [index for index, factor in enumerate(self.overviews) if factor <= reduction / 2]
        overview = usable[-1] if usable else None
        width, height = self.size_px
        if overview is not None:
            with self._handles.borrow(self.path, overview) as dataset:
                width, height = dataset.width, dataset.height
        factor = 2 ** max(0, math.floor(math.log2(reduction * width / self.size_px[0]) - 0.5))
        block_px = max(_STRIP_BLOCK_PX if self._in_strips else BLOCK_PX, 1), BLOCK_PX

        def block(column: int, row: int) -> Pixels:
            left, top = column * block_px[0] * factor, row * block_px[1] * factor
            window = Window(left, top, block_px[0] * factor, block_px[1] * factor).crop(height, width)
            key = self, overview, factor, column, row
            return self._memory.get(key, partial(self._decode, overview, window, factor, tone))

        from_px = scale(width / self.size_px[0] / factor, height / self.size_px[1] / factor)
        return Level(from_px, (-(-width // factor), -(-height // factor)), block, block_px)

    def spots(self, count: int) -> list[Raw]:
        width, height = self.size_px
        with self._handles.borrow(self.path) as dataset:
            return [
                self.bands.read(dataset, Window(int(x * width), int(y * height), _SPOT_PX, _SPOT_PX))
                for y in (np.arange(count) + 0.5) / count
                for x in (np.arange(count) + 0.5) / count
            ]

    def _decode(self, overview: int | None, window: Window, factor: int, tone: Tone) -> Pixels:
        rows = max(1, _READ_PX // window.width // factor) * factor
        parts = []
        with self._handles.borrow(self.path, overview) as dataset:
            for top in range(0, window.height, rows):
                part = Window(window.col_off, window.row_off + top, window.width, min(rows, window.height - top))
                parts.append(shrunk(to_rgba(self.bands.read(dataset, part), tone), factor))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]
