"""What an empty window says."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from geoviewer.export.text import printable
from geoviewer.gui.actions import Actions
from geoviewer.gui.theme import app_icon
from geoviewer.gui.widgets import STRETCH, button, column, frame, label, row, tooltip

_MOST_RECENT = 4


class Welcome(QWidget):
    def __init__(self, actions: Actions, open_project: Callable[[Path], object]) -> None:
        super().__init__()
        self._open_project = open_project
        logo = label()
        logo.setPixmap(app_icon().pixmap(64, 64))
        motto = label("Find where drone photos were taken, from what they show. No GPS needed.", "muted")
        texts = (
            label("Drop a mosaic and your photos here", "title"),
            label(
                "A georeferenced image of the area, such as a GeoTIFF, with photos, folders, videos or a flight log.",
                "muted",
            ),
        )
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        openers = (
            button("Open mosaic", actions["mosaic"].trigger, icon="map-outline"),
            button("Add photos", actions["folder"].trigger, icon="folder-multiple-image"),
            button("Open project", actions["open"].trigger, icon="folder-open-outline"),
        )
        drop = column(*texts, row(STRETCH, *openers, STRETCH, spacing=8), margin=36, spacing=8)
        drop.insertSpacing(2, 10)
        self.demo = button("Try the demo", actions["demo"].trigger, "primary", "play")
        samples = column(
            label("NO FILES AT HAND?", "section"),
            row(self.demo, STRETCH),
            label("A generated town and a flight over it. Works offline.", "small"),
            column(
                button("Download a real sample flight (12 MB)", actions["real_demo"].trigger, "link"),
                button("Fetch a mosaic from a tile service", actions["fetch"].trigger, "link"),
                spacing=0,
            ),
            STRETCH,
        )
        self._recent = column(spacing=2)
        self._recent_heading = label("RECENT PROJECTS", "section")
        below = row(samples, column(self._recent_heading, self._recent, STRETCH), spacing=30)
        for half in (0, 1):
            below.setStretch(half, 1)
        heading = row(logo, column(label("GeoViewer", "hero"), motto, spacing=0), STRETCH, spacing=14)
        page = frame(column(heading, frame(drop, "drop"), below, spacing=22))
        page.setFixedWidth(720)
        self.setLayout(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH))

    def show_recent(self, projects: Sequence[tuple[str, Path]]) -> None:
        while item := self._recent.takeAt(0):
            if old := item.widget():
                old.deleteLater()
        for title, path in projects[:_MOST_RECENT]:
            shown = self.fontMetrics().elidedText(printable(title), Qt.TextElideMode.ElideMiddle, 320)
            link = button(shown, partial(self._open_project, path), "link")
            link.setToolTip(tooltip(printable(str(path))))
            self._recent.addWidget(link)
        self._recent_heading.setVisible(bool(projects))
