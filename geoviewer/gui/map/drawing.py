"""Marks that read well on any imagery. Points are [..., 2] arrays in the painter's pixels. Any thread."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QPolygonF, QRegion, QTransform

from geoviewer.geo.frames import Floats
from geoviewer.geo.homography import scale, through, turn
from geoviewer.geo.placement import CORNERS_UV
from geoviewer.gui.map.viewport import Viewport

WHITE = "#ffffff"
SHADE = "#c8101419"  # behind white text, and under lines


def _cross(half_width: float) -> Floats:
    arm = np.array([(-half_width, -half_width), (-half_width, -1), (half_width, -1)])
    return np.vstack([through(turn(angle_deg), arm) for angle_deg in (0, 90, 180, 270)])


_SHAPES = {  # by matplotlib's names, as the exports have them; anything else is a circle
    "s": 0.8 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]),
    "^": np.array([(0, -1.3), (1.2, 0.9), (-1.2, 0.9)]),
    "D": 1.25 * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]),
    "+": 1.5 * _cross(0.2),
    "X": 1.3 * through(turn(45), _cross(0.33)),
}


def polygon(px: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in px.tolist()])


@lru_cache(maxsize=128)
def _sprite(shape: str, colour: str, radius_px: float, density: float) -> QImage:
    side = 2 * round((1.5 * radius_px + 2) * density)
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    image.setDevicePixelRatio(density)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / density / 2, side / density / 2)
        painter.setPen(QPen(QColor(SHADE), min(1.3, radius_px / 4)))
        painter.setBrush(QColor(colour))
        if shape in _SHAPES:
            painter.drawPolygon(polygon(_SHAPES[shape] * radius_px))
        else:
            painter.drawEllipse(QPointF(), radius_px, radius_px)
    return image


def draw_markers(painter: QPainter, px: ArrayLike, colour: str, shape: str = "o", radius_px: float = 5) -> None:
    sprite = _sprite(shape, colour, radius_px, painter.device().devicePixelRatioF())
    corners = np.reshape(px, (-1, 2)) - sprite.deviceIndependentSize().width() / 2
    for x, y in corners[np.abs(corners).max(1, initial=0) < 1e5].tolist():
        painter.drawImage(QPointF(x, y), sprite)


def draw_rings(painter: QPainter, px: ArrayLike, radius_px: float, colour: str = WHITE) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(SHADE), 3.5), QPen(QColor(colour), 2)):
        painter.setPen(pen)
        for x, y in np.reshape(px, (-1, 2)).tolist():
            painter.drawEllipse(QPointF(x, y), radius_px, radius_px)


def draw_segments(painter: QPainter, ends_px: Floats, colour: str, width_px: float = 1) -> None:
    """[n, 2, 2]. Qt draws separate lines far faster than a path, and hairlines (width 0) faster still."""
    painter.setPen(QPen(QColor(colour), width_px))
    lines = ends_px.reshape(-1, 4)
    for start in range(0, len(lines), 200):  # other threads get their turn in between
        painter.drawLines([QLineF(*line) for line in lines[start : start + 200].tolist()])


def segments(points: Floats, *, closed: bool = False) -> Floats:
    """[..., n, 2] points as the [m, 2, 2] lines through them."""
    pairs = np.stack([points, np.roll(points, -1, -2)], -2)
    return (pairs if closed else pairs[..., :-1, :, :]).reshape(-1, 2, 2)


def draw_path(painter: QPainter, px: Floats, colour: str = WHITE, width_px: float = 2, *, closed: bool = True) -> None:
    """A line with a dark edge."""
    lines = segments(px, closed=closed)
    draw_segments(painter, lines, "#80101419", width_px + 1.5)
    draw_segments(painter, lines, colour, width_px)


def draw_placed(
    painter: QPainter, view: Viewport, image: QImage, uv_to_en: Floats, outline_uv: Floats = CORNERS_UV
) -> None:
    """An image on the ground, cut to an outline."""
    uv_to_px = np.linalg.inv(view.grid.to_en) @ uv_to_en
    matrix = uv_to_px @ scale(1 / image.width(), 1 / image.height())
    matrix /= uv_to_px[2] @ (0.5, 0.5, 1)  # Qt draws only what has a positive depth
    painter.save()
    if not np.array_equal(outline_uv, CORNERS_UV):
        painter.setClipRegion(
            QRegion(polygon(through(uv_to_px, outline_uv)).toPolygon()), Qt.ClipOperation.IntersectClip
        )
    painter.setTransform(QTransform(*matrix.T.ravel().tolist()), combine=True)
    painter.drawImage(0, 0, image)
    painter.restore()


def draw_plate(painter: QPainter, box: QRectF, colour: str = SHADE) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, 5, 5)


def draw_tag(
    painter: QPainter, at_px: ArrayLike, text: str, anchor: tuple[float, float] = (0.5, 0.5), colour: str = SHADE
) -> QRectF:
    """A line of white text on a plate. `anchor` is the part of the plate that lies at the point, from 0 to 1."""
    metrics = painter.fontMetrics()
    size = np.array([metrics.horizontalAdvance(text) + 12, metrics.height() + 6])
    box = QRectF(*(np.asarray(at_px) - size * anchor).tolist(), *size.tolist())
    draw_plate(painter, box, colour)
    painter.setPen(QColor(WHITE))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box


def draw_cropped(painter: QPainter, box: QRectF, image: QImage | None, blank: QColor) -> None:
    """A thumbnail: the middle of an image, filling a rounded box."""
    brush = QBrush(blank)
    if image and not image.isNull():
        zoom = max(box.width() / image.width(), box.height() / image.height())
        left, top = box.center().x() - zoom * image.width() / 2, box.center().y() - zoom * image.height() / 2
        brush = QBrush(image)
        brush.setTransform(QTransform(zoom, 0, 0, zoom, left, top))
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush)
    painter.drawRoundedRect(box, 4, 4)
