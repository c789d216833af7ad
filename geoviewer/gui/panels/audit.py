"""What the recorded poses' disagreement with the photos points to. A click lists the photos concerned in the table."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from geoviewer.audit import Audit, Finding, audit
from geoviewer.export.text import printable
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Record
from geoviewer.gui.panels.refresher import Refresher
from geoviewer.gui.state.listing import Answer
from geoviewer.gui.widgets import STRETCH, button, column, frame, label, row
from geoviewer.gui.workbench import Workbench


class AuditPanel(QFrame):
    export_asked = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setMinimumHeight(150)
        self._bench, self._session = bench, bench.session
        self.audit = Audit("")
        self.headline = label(wrap=True)
        self._buttons = (
            button("List the worst first", self._list_ranking),
            button("Export corrected labels…", self.export_asked.emit),
        )
        self._findings = QScrollArea(widgetResizable=True)
        self._findings.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(heading := row(self.headline, *self._buttons), self._findings, margin=10))
        heading.setStretch(0, 1)
        self._refresher = Refresher(self, bench, bench.session.add_worker(), self._plan, self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresher.request()

    def _plan(self, records: list[Record]) -> Callable[[], Audit]:
        if self._session.gps_hidden:
            return partial(Audit, "The audit compares with GPS, which is hidden.")
        return partial(Audit, "The audit follows the run.") if self._bench.locating.running else partial(audit, records)

    def _show(self, result: Audit) -> None:
        old, self.audit = self.audit, result
        self.headline.setText(printable(result.headline))
        for widget in self._buttons:
            widget.setEnabled(bool(result.ranking))
        if (old.findings, old.notes) != (result.findings, result.notes):
            notes = (label(printable(note), "small", wrap=True) for note in result.notes)
            self._findings.setWidget(frame(column(*map(self._card, result.findings), *notes, STRETCH), "panel"))

    def _card(self, finding: Finding) -> QFrame:
        title = label(printable(finding.title), "strong", wrap=True)
        show = button(f"List {counted(len(finding.photos), 'photo')}", partial(self._list_finding, finding), "link")
        heading = row(title, show)
        heading.setStretch(0, 1)
        evidence, remedy = (
            label(printable(finding.evidence), wrap=True),
            label(printable(finding.remedy), "muted", wrap=True),
        )
        return frame(column(heading, evidence, remedy, margin=8, spacing=2), "card")

    def _list_finding(self, finding: Finding) -> None:
        self._bench.listing.show_answer(
            Answer(printable(finding.title), dict.fromkeys(finding.photos, finding.cause.label))
        )
        self._session.select(finding.photos)

    def _list_ranking(self) -> None:
        notes = {each.photo: each.description for each in self.audit.ranking}
        self._bench.listing.show_answer(Answer("Worst disagreement first", notes))
