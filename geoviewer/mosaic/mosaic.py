"""A mosaic, whatever its files, as imagery in a local frame."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from geoviewer.geo.frames import Bounds, Grid, LocalFrame, LonLat, Pixels, wrap_deg
from geoviewer.mosaic.bands import Tone
from geoviewer.mosaic.blocks import Memory
from geoviewer.mosaic.files import Handles
from geoviewer.mosaic.georeference import border_px
from geoviewer.mosaic.resample import Image, draw
from geoviewer.mosaic.sheet import Sheet
from geoviewer.mosaic.source import MosaicSource


@dataclass(frozen=True, slots=True, eq=False)
class Patch:
    rgb: Pixels
    valid: NDArray[np.bool_]
    grid: Grid
    rough: bool = False


class Mosaic:
    def __init__(self, source: MosaicSource) -> None:
        self.source, self.name, self.attribution = source, source.paths[0].name, None
        self._handles = Handles()
        self._sheet = sheet = Sheet(source.paths[0], source.crs, source.corners, self._handles, Memory())
        self._tone = Tone() if sheet.bands.plain else Tone.measure(sheet.spots(6))
        stat = sheet.path.stat()
        self.key = hashlib.sha256(repr((source, stat.st_size, stat.st_mtime_ns)).encode()).hexdigest()[:32]
        lon, lat = sheet.georeference.to_lonlat(np.array([sheet.size_px]) / 2)[0].tolist()
        self.frame = LocalFrame(LonLat(round(wrap_deg(lon), 1), round(lat, 1)))
        self.outline = sheet.georeference.to_lonlat(border_px(sheet.size_px, 8))
        en = self.frame.to_en(self.outline)
        self.bounds, self.m_per_px = Bounds(*en.min(0).tolist(), *en.max(0).tolist()), sheet.m_per_px

    def read(self, grid: Grid, rough: bool = False) -> Patch:
        canvas = np.zeros((grid.height_px, grid.width_px, 4), np.uint8)
        sheet = self._sheet
        image = Image(
            lambda en: sheet.georeference.to_px(self.frame.to_lonlat(en)), lambda by: sheet.level(by, self._tone)
        )
        draw(image, grid, canvas)
        valid = canvas[..., 3] >= 128
        rgb = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_mRGBA2RGBA), cv2.COLOR_RGBA2RGB)
        rgb[~valid] = 0
        return Patch(np.asarray(rgb, np.uint8), valid, grid)

    def close(self) -> None:
        self._handles.close()

    def __enter__(self) -> "Mosaic":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_mosaic(source: MosaicSource | Path | str) -> Mosaic:
    return Mosaic(source if isinstance(source, MosaicSource) else MosaicSource((Path(source).absolute(),)))
