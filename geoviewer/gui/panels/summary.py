"""The flight in figures."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from geoviewer.export.summary import Summary, summarise
from geoviewer.export.text import printable
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Status
from geoviewer.gui import words
from geoviewer.gui.panels.refresher import Refresher
from geoviewer.gui.widgets import STRETCH, ElidedLabel, Facts, column, label
from geoviewer.gui.workbench import Workbench


def distance_facts(summary: Summary) -> Iterator[tuple[str, str]]:
    if summary.median_m is not None:
        yield "Median", words.length(summary.median_m)
        yield "90th percentile", words.length(summary.p90_m)
        for metres, share in summary.share_within.items():
            yield f"Within {metres} m", words.share(share)


class SummaryPanel(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._session = bench.session
        self._mosaic_name, self._mosaic = ElidedLabel(), label(role="small")
        self._next_step = label(role="note", wrap=True)
        self.counts, self.distances = Facts(), Facts()
        self._heading = label("DISTANCE FROM THE RECORDED POSITION", "section")
        self._basis = label(role="small", wrap=True)
        top = (
            label("This flight", "title"),
            self._next_step,
            label("MOSAIC", "section"),
            self._mosaic_name,
            self._mosaic,
        )
        figures = label("PHOTOS", "section"), self.counts, self._heading, self.distances, self._basis
        self.setLayout(column(*top, *figures, STRETCH, margin=10))
        worker = bench.session.add_worker()
        self._refresher = Refresher(self, bench, worker, lambda records: partial(summarise, records), self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresher.request()

    def _show(self, summary: Summary) -> None:
        mosaic = self._session.mosaic
        self._mosaic_name.setText(printable(mosaic.name) if mosaic else "None yet")
        self._mosaic.setVisible(mosaic is not None)
        if mosaic:
            west, south, east, north = mosaic.bounds
            size = f"{words.length(east - west)} × {words.length(north - south)}"
            self._mosaic.setText(f"{size}, {mosaic.m_per_px:.2f} m a pixel")
        self._next_step.setText(_next_step(summary, mosaic is not None))
        counts = {"All": summary.total, "With GPS": summary.with_recorded, "Located": summary.statuses[Status.LOCATED]}
        counts |= {verdict.capitalize(): count for verdict, count in summary.verdicts.items()}
        counts |= {"Corrected": summary.corrected} if summary.corrected else {}
        self.counts.show_facts((name, f"{count:,}") for name, count in counts.items())
        self.distances.show_facts(() if self._session.gps_hidden else distance_facts(summary))
        self._basis.setText(
            f"Shares are of all {counted(summary.with_recorded, 'photo')} with a recorded position, "
            "located or not. The record may itself be the wrong one."
        )
        for widget in (self._heading, self._basis):
            widget.setVisible(bool(self.distances.shown))


def _next_step(summary: Summary, has_mosaic: bool) -> str:
    if not has_mosaic:
        return "Drop a mosaic of the area on the window, or fetch one from the File menu."
    if not summary.total:
        return "Drop photos, folders or videos on the window."
    if summary.statuses[Status.PENDING] == summary.total:
        return "Press Locate to find each photo on the mosaic."
    return "Select a photo in the table or on the map to see its proof."
