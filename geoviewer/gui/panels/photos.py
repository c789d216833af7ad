"""The left panel: filters above the table of photos."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLineEdit

from geoviewer.export.style import STATUS_COLOURS, STATUS_LABELS
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Status
from geoviewer.gui.actions import Actions
from geoviewer.gui.panels.table import PhotoTable
from geoviewer.gui.state.catalogue import STATUSES
from geoviewer.gui.state.listing import REVIEW_FILTERS
from geoviewer.gui.theme import icon
from geoviewer.gui.widgets import STRETCH, ElidedLabel, button, column, frame, label, row
from geoviewer.gui.workbench import Workbench


class PhotosPanel(QFrame):
    def __init__(self, bench: Workbench, actions: Actions) -> None:
        super().__init__()
        self.setMinimumWidth(310)
        self.setProperty("role", "panel")
        self._session, self._listing = bench.session, bench.listing
        self.table = PhotoTable(bench)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.addActions(
            [actions[name] for name in ("show_selection", "accept", "reject", "flag", "unmark", "export", "remove")]
        )
        self.table.opened.connect(actions["show_selection"].trigger)

        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.textChanged.connect(lambda text: self._listing.ask(text=text))
        self.search.returnPressed.connect(self.table.setFocus)
        self.review = QComboBox()
        self.review.addItems(list(REVIEW_FILTERS))
        self.review.textActivated.connect(lambda text: self._listing.ask(review=text))
        self.review.textActivated.connect(lambda _: self.table.setFocus())
        grid = QGridLayout()
        grid.setSpacing(4)
        self.chips = {status: button("", partial(self._choose, status), "chip") for status in (None, *Status)}
        for place, (status, chip) in enumerate(self.chips.items()):
            chip.setCheckable(True)
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if status:
                chip.setIcon(icon("circle", QColor(STATUS_COLOURS[status])))
                chip.setIconSize(QSize(9, 9))
            grid.addWidget(chip, *divmod(place, 3))

        self._question = ElidedLabel()
        self._answer = frame(
            row(self._question, button("Show all", lambda: self._listing.ask(answer=None), "link")), "info"
        )
        self._answer.setContentsMargins(10, 3, 4, 3)
        self._counts = label(role="small")
        footer = frame(
            row(self._counts, STRETCH, button("Select all", actions["select_all"].trigger, "link")), "footer"
        )
        footer.setContentsMargins(10, 2, 4, 2)
        filters = column(row(self.search, self.review), grid, margin=8)
        self.setLayout(column(filters, self._answer, self.table, footer, spacing=0))
        bench.listing.changed.connect(self._refresh)
        bench.session.selection_changed.connect(self._refresh)
        self._refresh()

    def _choose(self, status: Status | None) -> None:
        self._listing.ask(status=None if status == self._listing.query.status else status)

    def _refresh(self) -> None:
        session, query = self._session, self._listing.query
        total, listed = len(session.catalogue), len(self._listing.rows)
        counts = dict(zip(STATUSES, np.bincount(session.catalogue.status, minlength=len(STATUSES)), strict=True))
        for status, chip in self.chips.items():
            chip.setText(f"{STATUS_LABELS[status]} {counts[status]:,}" if status else f"All {total:,}")
            chip.setChecked(status == query.status)
        if self.search.text() != query.text:
            self.search.setText(query.text)
        self.review.setCurrentText(query.review)
        self._answer.setVisible(query.answer is not None)
        self._question.setText(query.answer.title if query.answer else "")
        shown = counted(total, "photo") if listed == total else f"{listed:,} of {counted(total, 'photo')}"
        self._counts.setText(shown + (f" · {len(session.selected):,} selected" if len(session.selected) > 1 else ""))
