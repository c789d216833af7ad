"""All the photos at once: footprints, tracks, points and the lines between them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from geoviewer.export.style import CORRECTED, LOCATED, MARKS, RECORDED, Mark
from geoviewer.geo.frames import Floats
from geoviewer.gui.jobs import Job, Throttle
from geoviewer.gui.map.drawing import WHITE, draw_markers, draw_rings, draw_segments, segments
from geoviewer.gui.map.layers import Layer, Layers
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.state.session import Session

_MOST_PAINTED_LIVE = 120  # photos
_MOST_OUTLINES = 800  # more would hide the map
_CROWD = 500  # points in view
_MARGIN_PX = 160


@dataclass(frozen=True, slots=True)
class Shapes:
    """What to paint, in metres. It shares nothing with the catalogue, so a worker may paint it."""

    outlines: Floats
    lines: list[tuple[Floats, str, float]]  # [n, 2, 2], colour and opacity
    points: list[tuple[Floats, Mark, float]]
    ringed: Floats
    outline_opacity: float
    size: float

    def paint(self, painter: QPainter, view: Viewport) -> None:
        outlines = _crossing(self.outlines, view)
        if len(outlines) <= _MOST_OUTLINES:
            painter.setOpacity(self.outline_opacity * min(1, max(0.35, (30 / max(1, len(outlines))) ** 0.5)))
            draw_segments(painter, view.to_px(segments(outlines, closed=True)), WHITE, 0)
        points = [(view.to_px(en[view.holds(en, 20)]), mark, opacity) for en, mark, opacity in self.points]
        crowded = sum(len(px) for px, _, _ in points) > _CROWD
        radius_px = self.size * (2.5 if crowded else 5)
        for ends, colour, opacity in self.lines:
            px = view.to_px(_crossing(ends, view))
            painter.setOpacity(opacity * (0.5 if crowded else 0.9))
            draw_segments(
                painter, px[np.abs(px[:, 0] - px[:, 1]).sum(1) > radius_px], colour, 0 if crowded else 1.5 * self.size
            )
        for px, mark, opacity in points:
            painter.setOpacity(opacity)
            shown_px = radius_px * (1.25 if mark is RECORDED else 1)  # its corners show behind a match
            draw_markers(painter, _thinned(px, radius_px) if crowded else px, mark.colour, mark.marker, shown_px)
        painter.setOpacity(1)
        ringed = _thinned(view.to_px(self.ringed[view.holds(self.ringed, 20)]), 3 * radius_px if crowded else 1)
        draw_rings(painter, ringed, radius_px + 3)


def gather(session: Session, layers: Layers, listed: NDArray[np.intp], last_row: int, size: float) -> Shapes:
    """Points for the listed photos and tracks for all, up to a row of the catalogue."""
    catalogue, rows = session.catalogue, listed[listed <= last_row]
    recorded, predicted = Layer.RECORDED in layers and not session.gps_hidden, Layer.PREDICTED in layers
    lines, points = [], []
    if recorded:
        flown, opacity = catalogue.recorded_en[: last_row + 1], layers.opacity(Layer.RECORDED)
        lines.append((segments(flown[np.isfinite(flown[:, 0])]), RECORDED.colour, opacity))
        points.append((catalogue.recorded_en[rows], RECORDED, opacity))
    if predicted:
        opacity = layers.opacity(Layer.PREDICTED)
        trusted = np.isin(catalogue.mark[: last_row + 1], [MARKS.index(LOCATED), MARKS.index(CORRECTED)])
        lines.append((segments(catalogue.point_en[: last_row + 1][trusted]), LOCATED.colour, opacity))
        points += [(catalogue.point_en[rows[catalogue.mark[rows] == n]], mark, opacity) for n, mark in enumerate(MARKS)]
        if recorded:
            # A correction is of the photo's centre and the record of the camera, so no line compares them.
            paired = rows[~catalogue.corrected[rows]]
            lines.append((np.stack([catalogue.recorded_en[paired], catalogue.point_en[paired]], 1), WHITE, opacity))
    chosen = [catalogue.rows[name] for name in session.selected if name in catalogue.rows]
    return Shapes(
        catalogue.outline_en[rows if Layer.FOOTPRINTS in layers else rows[:0]],
        lines,
        points,
        marker_en(session, layers)[chosen],
        layers.opacity(Layer.FOOTPRINTS),
        size,
    )


def marker_en(session: Session, layers: Layers) -> Floats:
    """Where each photo is seen: its predicted point, else its recorded one, else NaN."""
    catalogue = session.catalogue
    en = catalogue.point_en.copy() if Layer.PREDICTED in layers else np.full_like(catalogue.point_en, np.nan)
    if Layer.RECORDED in layers and not session.gps_hidden:
        np.copyto(en, catalogue.recorded_en, where=np.isnan(en))
    return en


class FlightLayer(QObject):
    """A large flight is painted into an image by a worker, and the image follows the map until the next is ready."""

    repainted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shapes: Shapes | None = None
        self._session, self._worker = session, session.add_worker()
        self._picture: tuple[Shapes, Viewport, QImage] | None = None
        self._wanted = Viewport(), 1.0
        # Painting waits for the map to rest, so as not to slow its frames, but not for ever.
        self._repaint, self._overdue = Throttle(self, 60, self._start), Throttle(self, 700, self._start)
        session.mosaic_changed.connect(self._forget)
        session.project_changed.connect(self._forget)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if not self.shapes:
            return
        if len(self._session.catalogue) <= _MOST_PAINTED_LIVE:
            self.shapes.paint(painter, view)
            return
        wide = replace(view, width_px=view.width_px + 2 * _MARGIN_PX, height_px=view.height_px + 2 * _MARGIN_PX)
        if not self._picture or self._picture[0] is not self.shapes or self._picture[1] != wide:
            moved, self._wanted = wide != self._wanted[0], (wide, painter.device().devicePixelRatioF())
            self._overdue.request()
            self._repaint.start() if moved else self._repaint.request()
        if self._picture and self._picture[1].m_per_px < 8 * view.m_per_px:
            west, south, east, north = self._picture[1].bounds
            corners = view.to_px([(west, north), (east, south)]).round(3).tolist()
            painter.setOpacity(1)
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            painter.drawImage(QRectF(QPointF(*corners[0]), QPointF(*corners[1])), self._picture[2])
            painter.restore()

    def _start(self) -> None:
        shapes, (view, density) = self.shapes, self._wanted
        self._overdue.stop()
        self._repaint.stop()
        if shapes and not self._worker.jobs:  # else its end asks again
            self._worker.submit(Job(lambda: (shapes, view, _picture_of(shapes, view, density)), self._accept))

    def _accept(self, picture: tuple[Shapes, Viewport, QImage] | None) -> None:
        self._picture = picture
        self.repainted.emit()

    def _forget(self) -> None:
        for job in self._worker.jobs:
            job.cancel()
        self._worker.submit(Job(lambda: None, self._accept))
        self._picture = None


def _picture_of(shapes: Shapes, view: Viewport, density: float) -> QImage:
    size = round(view.width_px * density), round(view.height_px * density)
    image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    image.setDevicePixelRatio(density)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        shapes.paint(painter, view)
    return image


def _crossing(shapes_en: Floats, view: Viewport) -> Floats:
    """Those of [n, points, 2] shapes whose box meets the view."""
    west, south, east, north = view.bounds
    crossing: Floats = shapes_en[((shapes_en.max(1) >= (west, south)) & (shapes_en.min(1) <= (east, north))).all(1)]
    return crossing


def _thinned(px: Floats, cell_px: float) -> Floats:
    """One point for each cell that has any."""
    return px[np.unique(np.floor(px / cell_px) @ (1, 1e6), return_index=True)[1]]
