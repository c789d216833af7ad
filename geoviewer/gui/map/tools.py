"""Tools that select, measure and ask."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from geoviewer.geo.frames import Floats, distance_m
from geoviewer.gui import words
from geoviewer.gui.map.canvas import Tool
from geoviewer.gui.map.drawing import WHITE, draw_markers, draw_path, draw_tag
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.state.session import Session

ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class Pick(Tool):
    """Passes a click on."""

    def __init__(self, on_click: Callable[[Floats, Viewport, bool], object], hint: str = "") -> None:
        """`on_click` is also told whether the key for adding to a selection is down."""
        self._on_click, self.hint = on_click, hint
        self.cursor = Qt.CursorShape.CrossCursor if hint else Qt.CursorShape.ArrowCursor

    def click(self, en: Floats, view: Viewport, modifiers: Qt.KeyboardModifier) -> None:
        self._on_click(en, view, bool(modifiers & ADDING))


class Ruler(Tool):
    cursor = Qt.CursorShape.CrossCursor
    hint = "Click points to measure along them"

    def __init__(self, session: Session) -> None:
        self._session = session
        self._en: list[Floats] = []

    @property
    def length_m(self) -> float:
        """On the ellipsoid."""
        points = [self._session.frame.point(en) for en in self._en]
        return sum(map(distance_m, points, points[1:]))

    def click(self, en: Floats, view: Viewport, modifiers: Qt.KeyboardModifier) -> None:
        self._en.append(en)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self._en:
            px = view.to_px(self._en)
            draw_path(painter, px, closed=False)
            draw_markers(painter, px, WHITE, radius_px=4)
            draw_tag(painter, px[-1] - (0, 10), words.length(self.length_m), (0.5, 1))

    def reset(self) -> None:
        self._en = []


class Loop(Tool):
    """An area drawn freehand. A straight drag gives the rectangle that it is the diagonal of."""

    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, on_area: Callable[[Floats], object], hint: str) -> None:
        self._on_area, self.hint = on_area, hint
        self._en: list[Floats] = []

    def grab(self, en: Floats, view: Viewport) -> bool:
        self._en = [en]
        return True

    def drag(self, en: Floats) -> None:
        self._en.append(en)

    def drop(self) -> None:
        area = self._area()
        self.reset()
        if np.ptp(area, axis=0).min() > 0:
            self._on_area(area)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if len(self._en) > 1:
            draw_path(painter, view.to_px(self._area()), width_px=1.5)

    def reset(self) -> None:
        self._en = []

    def _area(self) -> Floats:
        path = np.array(self._en)
        (x0, y0), (x1, y1) = path[0], path[-1]
        strays = np.abs((path[:, 0] - x0) * (y1 - y0) - (path[:, 1] - y0) * (x1 - x0))
        is_straight = strays.max() < 0.15 * ((x1 - x0) ** 2 + (y1 - y0) ** 2)
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]) if is_straight else path
