"""A flight laid out in metres east and north, as the picture and the report both draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from geoviewer.export import shapes
from geoviewer.export.style import Mark, heat_colours, mark_of
from geoviewer.export.warp import grid_around
from geoviewer.geo.frames import Floats, Grid, LocalFrame, LonLat, Pixels
from geoviewer.geo.homography import scale, shift, through
from geoviewer.geo.placement import CORNERS_UV
from geoviewer.geo.results import Record
from geoviewer.mosaic import Mosaic, Patch

_MARGIN = 0.06  # of the flight's longer side
_HEAT_SIDE_PX = 1024


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """Lists and [n, 2] arrays have an item for each record: NaN or an empty outline where it has none."""

    marks: list[Mark | None]
    points: Floats
    recorded: Floats
    footprints: list[Floats]
    squares: list[Floats]
    track: Floats
    grid: Grid  # the view
    imagery: Pixels | None  # RGBA over the view
    heat: Pixels | None  # RGBA over the view: at each spot, the hottest heat map of the photos that have a position


def extent(grid: Grid) -> tuple[float, float, float, float]:
    """West, east, south and north."""
    east_m, south_m = through(grid.to_en, (grid.width_px, grid.height_px)).tolist()
    return grid.west_m, east_m, south_m, grid.north_m


def rgba(patch: Patch) -> Pixels:
    return np.dstack([patch.rgb, patch.valid * np.uint8(255)])


def lay_out(records: Sequence[Record], mosaic: Mosaic | None, aspect: float, max_side_px: int) -> Scene:
    """The view holds the placed photos, or else the mosaic, and is `aspect` times as wide as it is high."""
    predicted = [shapes.map_point(record) for record in records]
    recorded = [record.photo.recorded.position for record in records]
    frame = mosaic.frame if mosaic else LocalFrame(next(filter(None, predicted + recorded), LonLat(0, 0)))
    points, recorded_en = _points(frame, predicted), _points(frame, recorded)
    footprints = _outlines(frame, [r.placement.footprint.tolist() if r.placement else () for r in records])
    squares = [r.prediction.square.corners if r.prediction.square and r.placement else () for r in records]

    placed = np.vstack([points, *footprints])
    placed = placed[np.isfinite(placed).all(1)]
    if len(placed):  # the recorded positions too, but for wild ones
        near = np.abs(recorded_en - placed.mean(0)).max(1) < 1.5 * np.ptp(placed, axis=0).max()
        placed = np.vstack([placed, recorded_en[near]])
    fallback = np.reshape(mosaic.bounds, (2, 2)) if mosaic else recorded_en
    views = (view[np.isfinite(view).all(1)] for view in (placed, fallback, np.zeros((1, 2))))
    corners = _framed(next(view for view in views if len(view)), aspect)
    grid = grid_around(corners, mosaic.m_per_px / 2 if mosaic else 0, max_side_px)
    return Scene(
        marks=[mark_of(record) for record in records],
        points=points,
        recorded=recorded_en,
        footprints=footprints,
        squares=_outlines(frame, squares),
        track=_points(frame, shapes.track(records)),
        grid=grid,
        imagery=rgba(mosaic.read(grid)) if mosaic else None,
        heat=_hottest(records, frame, grid),
    )


def _points(frame: LocalFrame, points: Sequence[Sequence[float] | None]) -> Floats:
    return frame.to_en(np.reshape([point or (np.nan, np.nan) for point in points], (-1, 2)))


def _outlines(frame: LocalFrame, outlines: Sequence[Sequence[Sequence[float]]]) -> list[Floats]:
    flat = _points(frame, [point for outline in outlines for point in outline])
    return [flat[start:end] for start, end in pairwise(np.cumsum([0, *map(len, outlines)]).tolist())]


def _framed(points: Floats, aspect: float) -> Floats:
    span = np.ptp(points, axis=0)
    width_m, height_m = span + max(2 * _MARGIN * span.max(), 20)
    half = np.array([aspect, 1]) * max(width_m / aspect, height_m) / 2
    centre = (points.min(0) + points.max(0)) / 2
    return np.array([centre - half, centre + half])


def _hottest(records: Sequence[Record], frame: LocalFrame, view: Grid) -> Pixels | None:
    heat_maps = [r.prediction.heat_map for r in records if r.prediction.heat_map and r.prediction.placement]
    if not heat_maps:
        return None
    shrink = _HEAT_SIDE_PX / max(view.width_px, view.height_px)
    size = np.ceil([view.width_px * shrink, view.height_px * shrink]).astype(int)
    to_px = scale(size[0] / view.width_px, size[1] / view.height_px) @ np.linalg.inv(view.to_en)
    hottest = np.zeros(size[::-1], np.uint8)
    for heat_map, centre in zip(heat_maps, _points(frame, [h.placement.centre for h in heat_maps]), strict=True):
        uv_to_px = to_px @ shift(*centre) @ heat_map.placement.uv_to_en
        corners = through(uv_to_px, CORNERS_UV)
        (left, top), (right, bottom) = np.clip([corners.min(0), corners.max(0)], 0, size).astype(int).tolist()
        if (window := hottest[top:bottom, left:right]).size:
            cell = 1 / heat_map.side_cells
            matrix = shift(-left - 0.5, -top - 0.5) @ uv_to_px @ scale(cell, cell) @ shift(0.5, 0.5)
            np.maximum(
                window, cv2.warpAffine(heat_map.values, matrix[:2] / matrix[2, 2], window.shape[::-1]), out=window
            )
    # Together, many photos' lukewarm cells would veil the whole map, so they fade sooner than in a single heat map.
    coloured: Pixels = heat_colours()[hottest]
    coloured[..., 3] = coloured[..., 3] * (hottest / 255) ** 2
    return coloured
