"""A widget that pans and zooms over a frame. What it paints and what a click does are given to it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEasingCurve, QEvent, Qt, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from geoviewer.geo.frames import Floats
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.theme import colour


class Tool:
    """What the left button does. Points are in the canvas's frame. A drag that no tool takes pans the map."""

    cursor = Qt.CursorShape.ArrowCursor
    hint = ""

    def grab(self, en: Floats, view: Viewport) -> bool:
        """Whether to take the drag that may start here."""
        return False

    def drag(self, en: Floats) -> None: ...

    def drop(self) -> None: ...

    def click(self, en: Floats, view: Viewport, modifiers: Qt.KeyboardModifier) -> None: ...

    def paint(self, painter: QPainter, view: Viewport) -> None: ...

    def reset(self) -> None:
        """Forget what is half done."""


class Canvas(QWidget):
    hovered = Signal(object)  # the point under the cursor, in the frame

    def __init__(self, paint: Callable[[QPainter, Viewport], None]) -> None:
        super().__init__(mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.view = Viewport()
        self.tool = Tool()
        self._paint = paint
        self._fitted: tuple[Floats, float] | None = None  # kept in view through resizes, until the user moves the map
        self._pressed_px: Floats | None = None
        self._dragging = self._grabbed = False
        self._start = self.goal = self.view  # of a glide
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._glide.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._glide.valueChanged.connect(lambda share: self._show(self._start.towards(self.goal, share)))
        self._moving = QTimer(self, singleShot=True, interval=120)
        self._moving.timeout.connect(self.update)

    def set_tool(self, tool: Tool) -> None:
        self.tool.reset()
        self.tool, self._grabbed = tool, False
        self.setCursor(tool.cursor)
        self.update()

    def go_to(self, view: Viewport, glide_ms: int = 0) -> None:
        self._glide.stop()
        self._fitted, self._start, self.goal = None, self.view, view
        if glide_ms and self.isVisible():
            self._glide.setDuration(glide_ms)
            self._glide.start()
        else:
            self._show(view)

    def fit(self, en: Floats, room: float = 1.08, glide_ms: int = 0) -> None:
        self.go_to(self.view.fitting(en, room), glide_ms)
        self._fitted = en, room

    def zoom(self, factor: float, about_px: Floats | None = None, glide_ms: int = 160) -> None:
        about = np.array([self.width(), self.height()]) / 2 if about_px is None else about_px
        # Notches of the wheel add up, though the view has not caught up with the last.
        self.go_to(self.view.zoomed(factor * self.view.m_per_px / self.goal.m_per_px, about), glide_ms)

    def _show(self, view: Viewport) -> None:
        self.view = view
        self._moving.start()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("map"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # Filtering a dense screen's many pixels would drop frames, and in motion the eye does not miss it.
            hurried = self._moving.isActive() and self.devicePixelRatioF() > 1
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not hurried)
            self._paint(painter, self.view)
            self.tool.paint(painter, self.view)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._glide.stop()
        view = replace(self.goal, width_px=max(1, self.width()), height_px=max(1, self.height()))
        self.view = self.goal = view.fitting(*self._fitted) if self._fitted else view

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), _px(event), glide_ms=0)
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.4 ** (event.angleDelta().y() / 120), _px(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            return
        self._pressed_px, self._dragging = _px(event), False
        left = event.button() == Qt.MouseButton.LeftButton
        self._grabbed = left and self.tool.grab(self.view.to_en(self._pressed_px), self.view)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        px = _px(event)
        if self._pressed_px is not None:
            self._dragging |= bool(np.abs(px - self._pressed_px).sum() >= QApplication.startDragDistance() / 2)
            if self._dragging and self._grabbed:
                self.tool.drag(self.view.to_en(px))
                self.update()
            elif self._dragging:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self.go_to(self.view.panned(px - self._pressed_px))
                self._pressed_px = px
        self.hovered.emit(self.view.to_en(px))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_px is None:
            return
        self._pressed_px = None
        self.setCursor(self.tool.cursor)
        grabbed, self._grabbed = self._grabbed, False
        if self._dragging and grabbed:
            self.tool.drop()
        elif not self._dragging and event.button() == Qt.MouseButton.LeftButton:
            self.tool.click(self.view.to_en(_px(event)), self.view, event.modifiers())
        self.update()


def _px(event: QMouseEvent | QWheelEvent | QNativeGestureEvent) -> Floats:
    return np.array([event.position().x(), event.position().y()])
