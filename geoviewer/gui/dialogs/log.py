"""Saying what a log's columns hold, with its first rows and its track on the map as the proof."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QScrollArea, QTableWidget, QTableWidgetItem, QWidget

from geoviewer.export.style import RECORDED
from geoviewer.export.text import printable
from geoviewer.flight import FIELDS, ImportOptions, LogPreview, preview_log
from geoviewer.geo.errors import GeoviewerError
from geoviewer.geo.frames import Floats, LocalFrame
from geoviewer.geo.plural import counted
from geoviewer.gui import words
from geoviewer.gui.dialogs.forms import Dialog, NumberField, choice, form
from geoviewer.gui.jobs import Job, describe
from geoviewer.gui.map.canvas import Canvas
from geoviewer.gui.map.drawing import draw_markers, draw_segments, segments
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.state.arrival import far_warning
from geoviewer.gui.widgets import column, frame, label, row
from geoviewer.gui.workbench import Workbench

_AUTOMATIC = {"Automatic": None}
_MOST_COLUMNS_SHOWN = 60


class LogDialog(Dialog):
    def __init__(
        self, parent: QWidget, bench: Workbench, options: ImportOptions, then: Callable[[ImportOptions], object]
    ) -> None:
        assert options.log
        body = row(spacing=14)
        intro = f"Say what the columns of {options.log.name} hold. Rows are joined to photos by name, or else by time."
        super().__init__(parent, "Flight log", intro, body, "Join", lambda: then(self.options()))
        self._bench, self._given, self._path = bench, options, options.log
        self._chosen = dict(options.columns)
        self._job: Job | None = None
        self.track_en: Floats = np.zeros((0, 2))
        self.columns = {field: choice({}) for field in FIELDS}
        for field, box in self.columns.items():
            box.activated.connect(lambda _, field=field: self._map_column(field))
        self._unit = choice(_AUTOMATIC | {"Metres": "m", "Feet": "ft"}, options.height_unit)
        self._down = choice(_AUTOMATIC | {"−90°": -90, "0°": 0, "+90°": 90}, options.pitch_down_deg)
        self._day_first = choice(_AUTOMATIC | {"Day first": True, "Month first": False}, options.day_first)
        self._crs = QLineEdit(options.log_crs or "", placeholderText="WGS84 degrees")
        self._offset = NumberField(options.clock_offset_s, "Log's clock less camera's")
        conventions = {
            "Unit of height": self._unit,
            "Pitch when looking down": self._down,
            "Dates": self._day_first,
            "Coordinate system": self._crs,
            "Clock offset in seconds": self._offset,
        }
        for box in (self._unit, self._down, self._day_first):
            box.activated.connect(self._preview)
        for line in (self._crs, self._offset):
            line.textEdited.connect(self._preview)
        boxes = {FIELDS[field]: box for field, box in self.columns.items()}
        fields = QScrollArea(widgetResizable=True)
        fields.setMinimumWidth(420)
        fields.setWidget(frame(column(form(boxes), margin=10), "panel"))
        self._rows = QTableWidget()
        self._rows.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self._rows.setMaximumHeight(150)
        self._rows.verticalHeader().hide()
        self._rows.verticalHeader().setDefaultSectionSize(22)
        self._map = Canvas(self._paint_track)
        self._map.setMinimumSize(420, 180)
        self.verdict = label(role="small", wrap=True)
        body.addLayout(column(fields, form(conventions), spacing=10))
        body.addLayout(preview := column(self._rows, self._map, self.verdict), 1)
        preview.setStretchFactor(self._map, 1)
        bench.tiles.arrived.connect(self._map.update)
        self.finished.connect(lambda: bench.session.tasks.stop(self._job))
        self.resize(960, 620)
        self._preview()

    def options(self) -> ImportOptions:
        return replace(
            self._given,
            columns=dict(self._chosen),
            height_unit=self._unit.currentData(),
            pitch_down_deg=self._down.currentData(),
            day_first=self._day_first.currentData(),
            log_crs=self._crs.text().strip() or None,
            clock_offset_s=self._offset.optional(),
        )

    def _map_column(self, field: str) -> None:
        header = self.columns[field].currentData()
        self._chosen = {other: "" if taken == header else taken for other, taken in self._chosen.items()} | {
            field: header
        }
        self._preview()

    def _preview(self) -> None:
        self._bench.session.tasks.stop(self._job)
        self.ok.setEnabled(False)
        try:
            options = self.options()
        except GeoviewerError as error:
            self.show_problem(str(error))
            return
        job = Job(
            lambda: preview_log(self._path, options),
            self._show,
            on_error=lambda error: self.show_problem(describe(error)),
        )
        self._job = self._bench.output_worker.submit(job)

    def _show(self, preview: LogPreview) -> None:
        for field, box in self.columns.items():
            box.clear()
            for text, header in {
                "Not in the log": "",
                **{header: header for header in preview.headers if header},
            }.items():
                box.addItem(printable(text), header)
            box.setCurrentIndex(max(0, box.findData(preview.columns.get(field, ""))))
        headers = preview.headers[:_MOST_COLUMNS_SHOWN]
        self._rows.setColumnCount(len(headers))
        self._rows.setRowCount(len(preview.rows))
        self._rows.setHorizontalHeaderLabels(list(map(printable, headers)))
        for row_index, cells in enumerate(preview.rows):
            for column_index, cell in enumerate(cells[: len(headers)]):
                self._rows.setItem(row_index, column_index, QTableWidgetItem(printable(cell[:80])))
        self._show_track(preview)
        self.show_problem(words.without_options(preview.problem or ""))
        self.ok.setEnabled(preview.problem is None)

    def _show_track(self, preview: LogPreview) -> None:
        mosaic, notes = self._bench.session.mosaic, [] if preview.problem else [f"{counted(preview.count, 'row')}."]
        self.track_en = np.zeros((0, 2))
        if preview.positions:
            self.track_en = (mosaic.frame if mosaic else LocalFrame(preview.positions[0])).to_en(preview.positions)
            notes += [
                f"It starts at {words.position(preview.positions[0])}.",
                far_warning(self.track_en, mosaic) if mosaic else "",
            ]
        self.verdict.setText(printable(" ".join([*notes, *map(words.without_options, preview.notices)])))
        self._map.fit(np.vstack([self.track_en, np.reshape(mosaic.bounds if mosaic else (), (-1, 2))]), 1.1)

    def _paint_track(self, painter: QPainter, view: Viewport) -> None:
        self._bench.tiles.paint(painter, view)
        px = view.to_px(self.track_en)
        draw_segments(painter, segments(px), RECORDED.colour, 0)
        draw_markers(painter, px, RECORDED.colour, RECORDED.marker, 4 if len(px) < 300 else 2)
