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
        pitch, tall = width / bars, (4 + (height - 12) * confidence[rows]).tolist()
        gap = min(3.0, pitch / 4)
        colours = [
            colour("border") if status == Status.PENDING else QColor(STATUS_COLOURS[status]) for status in STATUSES
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            current = catalogue.rows.get(self._session.current_name or "")
            if current is not None:
                painter.fillRect(QRectF(bar_of[current] * pitch - gap / 2, 0, pitch + gap, height), colour("accent"))
            for bar, status in enumerate(catalogue.status[rows].tolist()):
                painter.fillRect(
                    QRectF(bar * pitch + gap / 2, height - 4 - tall[bar], pitch - gap, tall[bar]), colours[status]
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        catalogue = self._session.catalogue
        if count := len(catalogue):
            row = min(max(int(event.position().x() / self.width() * count), 0), count - 1)
            self._session.select(catalogue.names([row]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
