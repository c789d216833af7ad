"""The mosaic as the steps see it.

They work in `es`, metres east and south of the frame's origin, so that the ground has an image's handedness.
A level is a resolution; level n has 2^(n/3) metres a pixel, and its pixel (0, 0) starts at the origin.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from geoviewer.geo.frames import Floats, Grid, LonLat, Pixels
from geoviewer.geo.homography import jacobian, scale, shift, through
from geoviewer.geo.placement import CORNERS_UV, Placement
from geoviewer.locate.tiling import Memo, assemble
from geoviewer.mosaic import Mosaic

LEVELS_PER_OCTAVE = 3
_FLIP = scale(1, -1)
_TILE_PX = 256


def m_per_px(level: int) -> float:
    return float(2 ** (level / LEVELS_PER_OCTAVE))


def level_of(resolution_m: float) -> float:
    return LEVELS_PER_OCTAVE * math.log2(resolution_m)


def warp(image: Pixels, to_image: Floats, size_px: tuple[int, int], border: int = cv2.BORDER_CONSTANT) -> Pixels:
    """`image` seen through a homography from the result's continuous pixels to its own."""
    matrix = shift(-0.5, -0.5) @ to_image @ shift(0.5, 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpPerspective(image, matrix, size_px, flags=flags, borderMode=border), np.uint8)


class Ground:
    def __init__(self, mosaic: Mosaic) -> None:
        self.mosaic = mosaic
        self.outline_es = self.polygon_es(mosaic.outline)
        self._tiles = Memo(self._read, limit_mb=120)

    def polygon_es(self, lonlat: ArrayLike) -> shapely.Geometry:
        polygon = shapely.make_valid(shapely.Polygon(self.to_es(lonlat)))
        shapely.prepare(polygon)
        return polygon

    def area_es(self, search_area: Sequence[LonLat] | None) -> shapely.Geometry:
        """Where a photo's centre may be."""
        return self.outline_es & self.polygon_es(search_area) if search_area else self.outline_es

    def to_es(self, lonlat: ArrayLike) -> Floats:
        return self.mosaic.frame.to_en(lonlat) * (1, -1)

    def points(self, es: ArrayLike) -> tuple[LonLat, ...]:
        return tuple(map(LonLat.of, self.mosaic.frame.to_lonlat(np.reshape(es, (-1, 2)) * (1, -1))))

    def placement(self, uv_to_es: Floats) -> Placement:
        return Placement.from_matrix(_FLIP @ uv_to_es, self.mosaic.frame)

    def uv_to_es(self, placement: Placement) -> Floats:
        return _FLIP @ placement.matrix_in(self.mosaic.frame)

    def crop(self, level: int, left: int, top: int, width: int, height: int) -> Pixels:
        """RGBA; alpha is 0 where the mosaic has no picture."""
        return assemble(lambda x, y: self._tiles((level, x, y)), left, top, width, height, _TILE_PX)

    def view(self, to_es: Floats, size_px: tuple[int, int]) -> Pixels:
        """RGBA through a homography from continuous pixels to the ground."""
        step_m = math.sqrt(abs(np.linalg.det(jacobian(to_es, np.divide(size_px, 2)))))
        level = math.floor(level_of(step_m) + 0.25)
        to_level = scale(1 / m_per_px(level), 1 / m_per_px(level)) @ to_es
        centre, reach = through(to_level, np.divide(size_px, 2)), 2 * max(size_px)
        corners = np.clip(through(to_level, CORNERS_UV * size_px), centre - reach, centre + reach)
        (left, top), (right, bottom) = np.floor(corners.min(0) - 1).astype(int), np.ceil(corners.max(0) + 1).astype(int)
        return warp(self.crop(level, left, top, right - left, bottom - top), shift(-left, -top) @ to_level, size_px)

    def _read(self, key: tuple[int, int, int]) -> Pixels:
        level, column, row = key
        side_m = _TILE_PX * m_per_px(level)
        patch = self.mosaic.read(Grid(column * side_m, -row * side_m, m_per_px(level), _TILE_PX, _TILE_PX))
        return np.dstack([patch.rgb, patch.valid * np.uint8(255)])


def rgb(rgba: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8)


def filled(rgba: Pixels, stride_px: int) -> NDArray[np.bool_]:
    """For each cell of `stride_px`, whether its middle has a picture."""
    return rgba[stride_px // 2 :: stride_px, stride_px // 2 :: stride_px, 3] > 127
