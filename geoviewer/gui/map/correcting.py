"""Tools that place a photo by hand."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from geoviewer.export.style import CORRECTED_COLOUR
from geoviewer.geo.frames import Floats, LocalFrame
from geoviewer.geo.homography import fit_homography, fit_similarity, jacobian, scale, shift, through
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import CENTRE_UV, Placement
from geoviewer.geo.results import Record
from geoviewer.gui.map.canvas import Tool
from geoviewer.gui.map.drawing import WHITE, draw_markers, draw_tag
from geoviewer.gui.map.focus import Focus
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.state.reviewing import Reviewing
from geoviewer.gui.state.session import Session

_HANDLE_PX = 12
_MIN_WIDTH_M = 1.0
_MIN_SPREAD_UV = 0.04  # tie points nearer than this to one line cannot fix a perspective
_MAX_STRETCH = 2.0  # of one way over the other at the centre: a camera 60° off straight down


def aspect(photo: Photo) -> float:
    """Height over width."""
    return photo.size_px[1] / photo.size_px[0] if photo.size_px else 0.75


def placement_from_ties(record: Record, uv: Floats, en: Floats, frame: LocalFrame) -> Placement | None:
    """One pair shifts the photo, two or three also turn and scale it, and four or more well spread tilt it."""
    start = record.placement.matrix_in(frame) if record.placement else None
    if len(uv) == 1:
        return None if start is None else Placement.from_matrix(shift(*(en - through(start, uv))[0]) @ start, frame)
    if min(np.ptp(uv, axis=0).max(), np.ptp(en, axis=0).max()) < 0.01:
        return None
    if len(uv) >= 4 and _spread(uv) > _MIN_SPREAD_UV:
        tilted = fit_homography(uv, en)
        if _is_a_view(tilted, uv, aspect(record.photo)):
            return Placement.from_matrix(tilted, frame)
    flat = scale(1, -aspect(record.photo))
    placement = Placement.from_matrix(fit_similarity(through(flat, uv), en) @ flat, frame)
    return placement if placement.width_m >= _MIN_WIDTH_M else None


def _spread(uv: Floats) -> float:
    """How far the points are from all but one lying on a line."""
    return min(
        float(np.linalg.svd(rest - rest.mean(0))[1][1]) for rest in (np.delete(uv, n, 0) for n in range(len(uv)))
    )


def _is_a_view(uv_to_en: Floats, uv: Floats, height_over_width: float) -> bool:
    """Whether a camera above the ground could give this, as it cannot when two tie points are mixed up."""
    depths = np.vstack([uv, CENTRE_UV]) @ uv_to_en[2, :2] + uv_to_en[2, 2]
    linear = jacobian(uv_to_en, CENTRE_UV) / (1, height_over_width)
    return bool(
        abs(np.sign(depths).sum()) == len(depths)
        and np.linalg.det(linear) < 0
        and np.linalg.cond(linear) < _MAX_STRETCH
    )


class Move(Tool):
    cursor = Qt.CursorShape.SizeAllCursor
    hint = "Drag the photo, or a corner to turn and resize it. Click to put it somewhere else"

    def __init__(self, session: Session, reviewing: Reviewing, focus: Focus) -> None:
        self._session, self._reviewing, self._focus = session, reviewing, focus
        self._held: tuple[Floats, Floats, bool] | None = None  # the photo's matrix, the point, and whether a corner

    def grab(self, en: Floats, view: Viewport) -> bool:
        record, frame = self._session.current, self._session.frame
        if not record or not (placement := record.placement):
            return False
        corner = np.linalg.norm(frame.to_en(placement.footprint) - en, axis=1).min() < _HANDLE_PX * view.m_per_px
        self._held = placement.matrix_in(frame), en, bool(corner)
        return bool(corner) or placement.covers(frame.point(en))

    def drag(self, en: Floats) -> None:
        if not self._held:
            return
        matrix, start, corner = self._held
        centre = through(matrix, CENTRE_UV)
        if corner and min(math.dist(en, centre), math.dist(start, centre)) < _MIN_WIDTH_M:
            return
        change = fit_similarity(np.array([centre, start]), np.array([centre, en])) if corner else shift(*(en - start))
        self._focus.draft = Placement.from_matrix(change @ matrix, self._session.frame)

    def drop(self) -> None:
        if self._focus.draft and self._session.current_name:
            self._reviewing.correct(self._session.current_name, self._focus.draft)

    def click(self, en: Floats, view: Viewport, modifiers: Qt.KeyboardModifier) -> None:
        record, place = self._session.current, self._session.frame.point(en)
        if not record or (record.placement and record.placement.covers(place)):
            return
        recorded, width_m = record.photo.recorded, view.m_per_px * view.width_px / 3
        if recorded.hfov_deg and recorded.rel_alt_m and recorded.rel_alt_m > _MIN_WIDTH_M:
            width_m = 2 * recorded.rel_alt_m * math.tan(math.radians(recorded.hfov_deg / 2))
        guess = Placement.overhead(place, width_m, width_m * aspect(record.photo), recorded.heading_deg or 0)
        self._reviewing.correct(record.photo.name, (record.placement or guess).moved_to(place))

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if (record := self._session.current) and (placement := self._focus.draft or record.placement):
            draw_markers(painter, view.to_px(self._session.frame.to_en(placement.footprint)), WHITE, radius_px=6)

    def reset(self) -> None:
        self._held = self._focus.draft = None


class Ties(Tool):
    """Pairs of clicks, on the photo in the inspector and on the map, in either order."""

    cursor = Qt.CursorShape.CrossCursor
    hint = "Click a spot in the inspector's photo, then the same spot on the map. Two pairs place it"

    def __init__(self, session: Session, reviewing: Reviewing, on_change: Callable[[], object]) -> None:
        self._session, self._reviewing, self._on_change = session, reviewing, on_change
        self.uv: list[Floats] = []
        self._en: list[Floats] = []

    def click_photo(self, uv: Floats) -> None:
        self._add(self.uv, uv)

    def click(self, en: Floats, view: Viewport, modifiers: Qt.KeyboardModifier) -> None:
        self._add(self._en, en)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        draw_ties(painter, view.to_px(np.reshape(self._en, (-1, 2))))

    def reset(self) -> None:
        self.uv, self._en = [], []
        self._on_change()

    def _add(self, side: list[Floats], point: Floats) -> None:
        side[min(len(self.uv), len(self._en)) :] = [point]  # a second click on one side moves its open point
        if len(self.uv) == len(self._en) and (record := self._session.current):
            placement = placement_from_ties(record, np.array(self.uv), np.array(self._en), self._session.frame)
            if placement:
                self._reviewing.correct(record.photo.name, placement)
        self._on_change()


def draw_ties(painter: QPainter, px: Floats) -> None:
    draw_markers(painter, px, CORRECTED_COLOUR, "+", 6)
    for number, at_px in enumerate(px, 1):
        draw_tag(painter, at_px + np.array([7, -7]), str(number), (0, 1))
