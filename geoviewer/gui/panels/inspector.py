"""The right panel: all that is known of the selected photo, or of the flight when none is selected."""

from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QStackedWidget, QWidget

from geoviewer.export.style import STATUS_COLOURS, STATUS_LABELS
from geoviewer.export.text import printable
from geoviewer.export.warp import grid_around
from geoviewer.geo.frames import Floats, distance_m
from geoviewer.geo.results import Record
from geoviewer.gui import words
from geoviewer.gui.actions import Actions
from geoviewer.gui.map.drawing import draw_cropped
from geoviewer.gui.map.focus import tile_outline_en
from geoviewer.gui.map.layers import Layer
from geoviewer.gui.map.view import MapView
from geoviewer.gui.panels.compare import Compare
from geoviewer.gui.panels.summary import SummaryPanel
from geoviewer.gui.theme import colour, icon
from geoviewer.gui.widgets import STRETCH, ElidedLabel, Facts, column, frame, label, row, tool_button
from geoviewer.gui.workbench import Workbench

_PLACES = 5


class Places(QWidget):
    """A row of cuttings from the mosaic. A click shows one on the map."""

    def __init__(self, bench: Workbench, main_map: MapView, layer: Layer) -> None:
        super().__init__()
        self.setMinimumHeight(72)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._cuttings, self._main_map, self._layer = bench.cuttings, main_map, layer
        self.heading = label(layer.value.upper(), "section")
        self.places: Sequence[tuple[Floats, str]] = ()
        bench.cuttings.arrived.connect(self.update)

    def show_places(self, places: Sequence[tuple[Floats, str]]) -> None:
        """Each is an outline and a caption."""
        self.places = places[:_PLACES]
        for widget in (self, self.heading):
            widget.setVisible(bool(places))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        pitch = (self.width() + 4) / _PLACES
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for place, (outline, caption) in enumerate(self.places):
                box = QRectF(place * pitch, 0, pitch - 4, self.height() - 17)
                draw_cropped(painter, box, self._cuttings.get(grid_around(outline, 0.01, 112)), colour("raised"))
                painter.setPen(colour("muted"))
                painter.drawText(
                    QRectF(box.left(), box.bottom(), box.width(), 17), Qt.AlignmentFlag.AlignCenter, caption
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := int(event.position().x() / self.width() * _PLACES)) < len(self.places):
            self._main_map.layers.show(self._layer, True)
            self._main_map.show_points(self.places[place][0])


class Inspector(QStackedWidget):
    def __init__(self, bench: Workbench, actions: Actions, main_map: MapView) -> None:
        super().__init__()
        self.setMinimumWidth(300)
        self._session = bench.session
        self.title, self.status, self._dot = ElidedLabel("title"), ElidedLabel(), label()
        self.reason = label(role="note", wrap=True)
        self.reason.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._dot.setFixedWidth(10)
        self.compare, self.facts, self.details = Compare(bench, main_map), Facts(108), Facts(108)
        self.tiles, self.rivals = Places(bench, main_map, Layer.TOP_TILES), Places(bench, main_map, Layer.RIVALS)
        self._dots = {status: icon("circle", QColor(tint)) for status, tint in STATUS_COLOURS.items()}
        heading = column(self.title, row(self._dot, self.status, spacing=5), spacing=2)
        evidence = self.facts, self.tiles.heading, self.tiles, self.rivals.heading, self.rivals, self.details
        body = column(heading, self.reason, self.compare, *evidence, STRETCH, margin=10)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(frame(body, "panel"))
        self._bulk = label(role="small")
        self.buttons = {
            name: tool_button(actions[name], "raised", text=True)
            for name in ("accept", "reject", "flag", "tool.move", "tool.ties", "snap")
        }
        for widget in self.buttons.values():
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        buttons = list(self.buttons.values())
        self.decisions = frame(column(self._bulk, row(*buttons[:3]), row(*buttons[3:]), margin=8), "footer")
        self.summary = SummaryPanel(bench)
        self.addWidget(self.summary)
        self.addWidget(frame(column(self._scroll, self.decisions, spacing=0), "panel"))
        self._shown: object = None
        bench.session.selection_changed.connect(self._refresh)
        bench.session.changed.connect(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.compare.setFixedHeight(min(round(0.8 * self.width()), self.height() // 3) + 52)

    def _refresh(self) -> None:
        session, record = self._session, self._session.current
        self.setCurrentIndex(record is not None)
        self._bulk.setText(f"A verdict goes to all {len(session.selected):,} selected photos")
        self._bulk.setVisible(len(session.selected) > 1)
        shown, self._shown = self._shown, (record, session.gps_hidden, session.frame)
        if not record or shown == self._shown:
            return
        prediction, local = record.prediction, session.frame
        self.title.setText(printable(record.photo.name))
        self._dot.setPixmap(self._dots[prediction.status].pixmap(10, 10))
        parts = [STATUS_LABELS[prediction.status]]
        if prediction.confidence is not None:
            parts.append(f"{words.share(prediction.confidence)} confidence")
        self.status.setText(" · ".join(parts + ["stored result"] * session.is_stored(record)))
        reason = prediction.reason or record.photo.problem or ""
        self.reason.setText(printable(reason))
        self.reason.setVisible(bool(self.reason.text()))
        for widget, facts in ((self.facts, _facts), (self.details, _details)):
            widget.show_facts(fact for fact in facts(record, session.gps_hidden) if fact[1] != words.UNKNOWN)
        self.tiles.show_places(
            [(tile_outline_en(tile, local), f"{tile.similarity:.2f}") for tile in prediction.shortlist]
        )
        self.rivals.show_places(
            [(local.to_en(r.placement.footprint), words.share(r.confidence)) for r in prediction.rivals]
        )


def _facts(record: Record, gps_hidden: bool) -> Iterator[tuple[str, str]]:
    recorded, prediction, review = record.photo.recorded, record.prediction, record.review
    placement, square = prediction.placement, prediction.square
    yield "Review", (review.verdict or words.UNKNOWN).capitalize()
    if review.corrected:
        yield "Corrected centre", words.position(review.corrected.centre)
    yield "Photo's centre", words.position(placement.centre if placement else None)
    if (gap_m := record.distance_from_recorded_m) is not None and not gps_hidden:
        yield (
            "From recorded",
            f"{words.length(gap_m)}, {'camera to camera' if prediction.camera else 'centre to camera'}",
        )
    yield (
        "Heading",
        _against(words.angle(placement.heading_deg if placement else None), words.angle(recorded.heading_deg)),
    )
    yield "Altitude", _against(words.length(prediction.altitude_m), words.length(recorded.rel_alt_m))
    if square and square.altitude_m is not None:
        yield "Altitude by SQP", f"{words.length(square.altitude_m)}  (direct {words.length(square.direct_altitude_m)})"
    if placement and prediction.altitude_m is None and recorded.hfov_deg is None:
        yield "For an altitude", "File › Set the camera"


def _details(record: Record, gps_hidden: bool) -> Iterator[tuple[str, str]]:
    prediction, corrected, position = record.prediction, record.review.corrected, record.photo.recorded.position
    placement, camera = prediction.placement, prediction.camera
    yield "Camera", words.position(camera.position if camera else None)
    yield "Recorded camera", "Hidden" if position and gps_hidden else words.position(position)
    yield "Corrected heading", words.angle(corrected.heading_deg if corrected else None)
    if camera:
        yield "Pitch, roll", f"{words.angle(camera.pitch_deg)}, {words.angle(camera.roll_deg)}"
        yield "Camera within", _radius(camera.uncertainty_m)
        yield "Elevation", words.length(camera.elevation_m)
    yield "Centre within", _radius(prediction.uncertainty_m)
    if through := prediction.through:
        yield "Placed through", printable(through[0]) + f" and {len(through) - 1} more" * (len(through) > 1)
    if prediction.ground_m_per_px:
        yield "Ground pixel", f"{100 * prediction.ground_m_per_px:.1f} cm"
    if heat := prediction.heat_map:
        apart = f", {words.length(distance_m(heat.peak, placement.centre))} away" if placement else ""
        yield "MH-FPI peak", f"{np.max(heat.values) / 255:.2f}{apart}"
    if prediction.mbf_rank:
        yield "MBF rank", f"{prediction.mbf_rank:,}"


def _radius(metres: float | None) -> str:
    return f"{words.length(metres)}, 19 times in 20" if metres else words.UNKNOWN


def _against(predicted: str, recorded: str) -> str:
    if recorded == words.UNKNOWN:
        return predicted
    return f"recorded {recorded}" if predicted == words.UNKNOWN else f"{predicted}  (recorded {recorded})"
