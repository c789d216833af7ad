"""Laying a photo or a heat map on a north-up grid."""

import math

import numpy as np

from geoviewer.geo.frames import Floats, Grid, LocalFrame, Pixels
from geoviewer.geo.homography import scale, shift, through
from geoviewer.geo.placement import Placement


def grid_around(points_en: Floats, m_per_px: float, max_side_px: int) -> Grid:
    """The grid that just holds the points, coarser than `m_per_px` if it would otherwise pass `max_side_px`."""
    (west, south), (east, north) = points_en.min(0).tolist(), points_en.max(0).tolist()
    m_per_px = max(m_per_px, max(east - west, north - south) / max_side_px)
    width, height = (min(max(math.ceil(span / m_per_px), 1), max_side_px) for span in (east - west, north - south))
    return Grid(west, north, m_per_px, width, height)


def warp_photo(pixels: Pixels, placement: Placement, frame: LocalFrame, grid: Grid) -> Pixels:
    """RGB pixels as RGBA on the grid. What is outside the photo, or near or above its horizon, is clear."""
    import cv2

    size = grid.width_px, grid.height_px
    shrink = placement.width_m / grid.m_per_px / pixels.shape[1]
    if shrink < 0.7:  # warping alone would alias
        smaller = [max(round(side * shrink), 1) for side in pixels.shape[1::-1]]
        pixels = np.asarray(cv2.resize(pixels, smaller, interpolation=cv2.INTER_AREA))
    # OpenCV counts from the centre of the first pixel, and we from its corner.
    uv_to_grid = shift(-0.5, -0.5) @ np.linalg.inv(grid.to_en) @ placement.matrix_in(frame)
    matrix = uv_to_grid @ scale(1 / pixels.shape[1], 1 / pixels.shape[0]) @ shift(0.5, 0.5)
    rgb = cv2.warpPerspective(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    alpha = np.zeros(size[::-1], np.uint8)
    outline = through(uv_to_grid, placement.outline_uv)
    cv2.fillConvexPoly(alpha, np.rint(outline * 16).astype(np.int32), (255,), shift=4)
    return np.dstack([rgb, alpha])
