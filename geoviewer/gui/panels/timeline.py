"""The flight from its first photo to its last: a bar for each, as tall as its confidence."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from geoviewer.export.style import STATUS_COLOURS
from geoviewer.geo.results import Status
from geoviewer.gui.state.catalogue import STATUSES
from geoviewer.gui.state.session import Session
from geoviewer.gui.theme import colour


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setMinimumHeight(28)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setToolTip("The flight, photo by photo. A bar's height is its confidence.")
        self._session = session
        session.changed.connect(self.update)
        session.selection_changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        catalogue, width, height = self._session.catalogue, self.width(), self.height()
        if not (count := len(catalogue)):
            return
        # Where photos share a bar it shows the least confident, so that no miss is hidden.
        bars = min(count, max(1, width // 4))
        bar_of, confidence = np.arange(count) * bars // count, np.nan_to_num(catalogue.confidence)
        rows = np.argsort(2 * bar_of + confidence, kind="stable")[np.searchsorted(bar_of, np.arange(bars))]
        pitch, tall = width / bars, (3 + (height - 14) * confidence[rows]).tolist()
        wide = min(0.75 * pitch, 9)
        colours = [
            colour("border") if status == Status.PENDING else QColor(STATUS_COLOURS[status]) for status in STATUSES
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            current = catalogue.rows.get(self._session.current_name or "")
            painter.fillRect(QRectF(0, height - 4, width, 1), colour("border"))
            if current is not None:
                middle = (bar_of[current] + 0.5) * pitch
                painter.fillRect(QRectF(0, height - 4.5, middle, 2), colour("accent"))
                painter.setBrush(colour("selected"))
                painter.setPen(colour("accent"))
                painter.drawRoundedRect(QRectF(middle - wide / 2 - 4, 0.5, wide + 8, height - 1), 4, 4)
            for bar, status in enumerate(catalogue.status[rows].tolist()):
                box = QRectF((bar + 0.5) * pitch - wide / 2, height - 6 - tall[bar], wide, tall[bar])
                painter.fillRect(box, colours[status])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        catalogue = self._session.catalogue
        if count := len(catalogue):
            row = min(max(int(event.position().x() / self.width() * count), 0), count - 1)
            self._session.select(catalogue.names([row]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
