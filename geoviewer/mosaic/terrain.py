"""Ground heights from a digital elevation model."""

from pathlib import Path

import numpy as np
from rasterio.windows import Window

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Floats
from geoviewer.mosaic.files import opened
from geoviewer.mosaic.georeference import georeference_of

_HEIGHTS_M = (-500, 9000)  # anything else is an undeclared no-data value
_METRES_PER_UNIT = {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us survey foot": 1200 / 3937}
_MAX_WINDOW_PX = 512


class Terrain:
    def __init__(self, path: Path) -> None:
        self._path = path
        with opened(path) as dataset:
            if dataset.count > 2:
                raise MosaicError(f"{path.name} is a picture, not a terrain model. Give a raster of heights.")
            self._georeference = georeference_of(dataset)

    def heights_m(self, lonlat: Floats) -> Floats | None:
        """At [n,2] points that lie close together, or None if the model lacks any of them."""
        from scipy.ndimage import map_coordinates

        px = self._georeference.to_px(lonlat)
        with opened(self._path) as dataset:
            size_px = np.array([dataset.width, dataset.height])
            if not ((px >= 0) & (px <= size_px)).all():
                return None
            first, last = np.maximum(px.min(0) - 1, 0).astype(int), np.minimum(px.max(0) + 2, size_px).astype(int)
            shape = np.minimum(last - first, _MAX_WINDOW_PX)
            cells = dataset.read(1, window=Window(*first, *(last - first)), out_shape=tuple(shape[::-1]), masked=True)
            unit_m = _METRES_PER_UNIT.get((dataset.units[0] or "").lower(), 1.0)
            cells = (cells.astype(float).filled(np.nan) * dataset.scales[0] + dataset.offsets[0]) * unit_m
        cells[(cells < _HEIGHTS_M[0]) | (cells > _HEIGHTS_M[1])] = np.nan
        at = (px - first) * shape / (last - first) - 0.5
        heights_m: Floats = map_coordinates(cells, at.T[::-1], order=1, mode="nearest")
        return heights_m if np.isfinite(heights_m).all() else None
