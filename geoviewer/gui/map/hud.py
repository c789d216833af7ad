"""What is painted on the map's glass, and so appears in a picture of it: badges, legend, scale bar, north, credit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter

from geoviewer.geo.frames import Floats, Pixels
from geoviewer.gui.images import to_image
from geoviewer.gui.map.drawing import (
    SHADE,
    WHITE,
    draw_markers,
    draw_plate,
    draw_rings,
    draw_segments,
    draw_tag,
    segments,
)
from geoviewer.gui.map.viewport import Viewport

ALERT = "#e6a3480a"
_GAP_PX = 10


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A line of the legend: a marker, a ring ("()"), an outline ("[]") or a colour scale between two values."""

    text: str
    colour: str = WHITE
    shape: str = ""
    scale: Pixels | None = None
    ends: tuple[str, str] = ("", "")


class Hud:
    def __init__(self) -> None:
        self._badges: Sequence[tuple[str, str]] = ()
        self._entries: Sequence[Entry] = ()
        self._credit = ""
        self._size = 1.0
        self._legend: QImage | None = None

    def show(self, badges: Sequence[tuple[str, str]], entries: Sequence[Entry], credit: str, size: float) -> None:
        """A badge is its text and its colour."""
        self._badges, self._entries, self._credit, self._size, self._legend = badges, entries, credit, size, None

    def paint(self, painter: QPainter, view: Viewport) -> None:
        painter.setOpacity(1)
        right, bottom = view.width_px - _GAP_PX, view.height_px - _GAP_PX
        edge = float(right)
        for text, colour in self._badges:
            edge = draw_tag(painter, (edge, _GAP_PX), text, (1, 0), colour).left() - 5
        bar = self._paint_scale(painter, view, bottom)
        if self._credit:
            room_px = int(right - bar.right() - 24)
            credit = painter.fontMetrics().elidedText(self._credit, Qt.TextElideMode.ElideRight, room_px)
            bottom = int(draw_tag(painter, (right, bottom), credit, (1, 1)).top()) - 5
        if self._entries:
            density = painter.device().devicePixelRatioF()
            if self._legend is None or self._legend.devicePixelRatio() != density:
                self._legend = self._make_legend(painter.font(), density)
            size = self._legend.deviceIndependentSize()
            painter.drawImage(QPointF(right - size.width(), bottom - size.height()), self._legend)

    def _paint_scale(self, painter: QPainter, view: Viewport, bottom: float) -> QRectF:
        most_m = 100 * self._size * view.m_per_px
        decade = 10.0 ** math.floor(math.log10(most_m))
        length_m = decade * max(step for step in (1, 2, 5) if step * decade <= most_m * 1.000001)
        text = f"{length_m:g} m" if length_m < 1000 else f"{length_m / 1000:g} km"
        metrics, length_px = painter.fontMetrics(), length_m / view.m_per_px
        height, start = metrics.height() + 6, _GAP_PX + 38 * self._size
        box = QRectF(_GAP_PX, bottom - height, start + length_px + metrics.horizontalAdvance(text) + 4, height)
        draw_plate(painter, box)
        middle = round(box.center().y()) + 0.5
        draw_markers(painter, (_GAP_PX + 11 * self._size, middle), WHITE, "^", 4 * self._size)
        bar = np.array([(0, -3), (0, 3), (length_px, 3), (length_px, -3)]) + np.array([start, middle])
        draw_segments(painter, segments(bar), WHITE, 1.5)
        painter.drawText(box.adjusted(18 * self._size, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, "N")
        painter.drawText(box.adjusted(0, 0, -7, 0), Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, text)
        return box

    def _make_legend(self, font: QFont, density: float) -> QImage:
        metrics, size = QFontMetrics(font), self._size
        pitch, indent = metrics.height() + 3, 28 * size
        width = math.ceil(indent + max(metrics.horizontalAdvance(entry.text) for entry in self._entries) + 10)
        height = pitch * sum(1 if entry.scale is None else 2 for entry in self._entries) + 10
        image = QImage(round(width * density), round(height * density), QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        image.setDevicePixelRatio(density)
        with QPainter(image) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setFont(font)
            draw_plate(painter, QRectF(0, 0, width, height), SHADE)
            line = QRectF(8, 5, width - 16, pitch)
            for entry in self._entries:
                painter.setPen(QColor(WHITE))
                if entry.scale is None:
                    painter.drawText(line.adjusted(indent - 8, 0, 8, 0), Qt.AlignmentFlag.AlignVCenter, entry.text)
                    _draw_swatch(painter, entry, np.array([15 * size, line.center().y()]), size)
                else:
                    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, entry.text)
                    line.translate(0, pitch)
                    _draw_scale(painter, entry.scale, entry.ends, line)
                line.translate(0, pitch)
        return image


def _draw_swatch(painter: QPainter, entry: Entry, at_px: Floats, size: float) -> None:
    if entry.shape == "()":
        draw_rings(painter, at_px, 4.5 * size, entry.colour)
    elif entry.shape == "[]":
        corners = at_px + size * np.array([(-5, -4), (5, -4), (5, 4), (-5, 4)])
        draw_segments(painter, segments(corners, closed=True), entry.colour, 1.5)
    else:
        draw_markers(painter, at_px, entry.colour, entry.shape, 4 * size)


def _draw_scale(painter: QPainter, colours: Pixels, ends: tuple[str, str], line: QRectF) -> None:
    low, high = (painter.fontMetrics().horizontalAdvance(text) + 5 for text in ends)
    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, ends[0])
    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, ends[1])
    painter.drawImage(line.adjusted(low, 4, -high, -4), to_image(colours[None, :, :3]))
