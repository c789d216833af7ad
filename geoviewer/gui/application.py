"""The one QApplication."""

from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    file_opened = Signal(object)  # a list of one path

    def __init__(self) -> None:
        super().__init__(["geoviewer"])
        self.setApplicationName("GeoViewer")

    def event(self, event: QEvent) -> bool:
        """macOS hands over a double-clicked file this way, and not as an argument."""
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit([Path(event.file())])
            return True
        return super().event(event)
