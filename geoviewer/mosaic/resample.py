"""Drawing an image onto a grid, with each pixel the mean of the ground that it covers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from geoviewer.geo.frames import Floats, Grid, Pixels
from geoviewer.geo.homography import scale, shift, through
from geoviewer.mosaic.blocks import Level, shrunk

_TOLERANCE_PX = 0.03  # how far an affine map may stray from the true one
_MAX_PIECE_PX = 512  # bounds the memory of a read
_MIN_PIECE_PX = 8
_MAX_SAMPLE_GAP_PX = 1.42  # samples further apart than this would skip pixels of the image
_MAX_SAMPLES = 8
_PROBES = np.array([[x, y, 1] for y in (0, 0.5, 1) for x in (0, 0.5, 1)])
_FIT = np.linalg.pinv(_PROBES)


@dataclass(frozen=True, slots=True)
class Image:
    """Imagery that can be drawn."""

    en_to_px: Callable[[Floats], Floats]
    level_for: Callable[[float], Level]  # given how many of its pixels span one of the grid's

    @classmethod
    def on(cls, grid: Grid, level: Level) -> "Image":
        """Imagery that already lies on a grid in the frame."""
        return cls(partial(to_px, grid), only(level))


def only(level: Level) -> Callable[[float], Level]:
    return lambda _: level


def draw(image: Image, grid: Grid, canvas: Pixels) -> None:
    """Fill what is still transparent of the grid's RGBA canvas.

    The grid is halved until one affine map serves each piece, which OpenCV applies far faster than a general warp.
    """
    size_px = np.array([grid.width_px, grid.height_px])
    if size_px.max() <= _MAX_PIECE_PX:
        px = image.en_to_px(through(grid.to_en, _PROBES[:, :2] * size_px))
        finite = np.isfinite(px)
        if not finite.any():
            return
        smallest = size_px.max() <= _MIN_PIECE_PX
        if finite.all():
            fitted = _FIT @ px
            matrix = np.vstack([fitted.T, [0, 0, 1]]) @ scale(*(1 / size_px))
            reduction = float(np.linalg.norm(matrix[:2, :2], axis=0).min())
            # The smallest pieces are drawn roughly, or left out where they lie across a cut in the projection.
            if np.abs(_PROBES @ fitted - px).max() < reduction * (1 if smallest else _TOLERANCE_PX):
                level = image.level_for(reduction)
                _draw_affine(level, level.from_px @ matrix, canvas)
                return
        if smallest:
            return
    width, height = size_px.tolist()
    if width >= height:
        halves = (0, 0, width // 2, height), (width // 2, 0, width, height)
    else:
        halves = (0, 0, width, height // 2), (0, height // 2, width, height)
    for left, top, right, bottom in halves:
        draw(image, cropped(grid, left, top, right, bottom), canvas[top:bottom, left:right])


def to_px(grid: Grid, en: Floats) -> Floats:
    return (en - (grid.west_m, grid.north_m)) / (grid.m_per_px, -grid.m_per_px)


def cropped(grid: Grid, left: int, top: int, right: int, bottom: int) -> Grid:
    step_m = grid.m_per_px
    return Grid(grid.west_m + left * step_m, grid.north_m - top * step_m, step_m, right - left, bottom - top)


def _draw_affine(level: Level, canvas_to_level: Floats, canvas: Pixels) -> None:
    height, width = canvas.shape[:2]
    covered = through(canvas_to_level, _PROBES[:, :2] * (width, height))
    left, top, right, bottom = level.reach(covered.min(0), covered.max(0))
    if right <= max(left, 0) or bottom <= max(top, 0):
        return
    gap_px = np.linalg.norm(canvas_to_level[:2, :2], axis=0).max()
    samples = min(math.ceil(gap_px / _MAX_SAMPLE_GAP_PX), _MAX_SAMPLES)
    # OpenCV counts from the centres of pixels.
    matrix = shift(-left - 0.5, -top - 0.5) @ canvas_to_level @ scale(1 / samples, 1 / samples) @ shift(0.5, 0.5)
    sampled = cv2.warpAffine(
        level.window(left, top, right, bottom),
        matrix[:2],
        (width * samples, height * samples),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    _put_under(canvas, shrunk(np.asarray(sampled, np.uint8), samples))


def _put_under(canvas: Pixels, rgba: Pixels) -> None:
    """Coverage adds up, so tiles that meet inside a pixel leave no seam."""
    if not canvas.view(np.uint32).any():
        canvas[:] = rgba
        return
    room, alpha = 255 - canvas[..., 3], rgba[..., 3]
    share = cv2.divide(np.minimum(room, alpha), alpha, scale=255)
    canvas[:] = cv2.add(canvas, cv2.multiply(rgba, cv2.merge([share] * 4), scale=1 / 255))
