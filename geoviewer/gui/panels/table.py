"""The table of photos. The session holds the selection, so a lasso over thousands costs no more than a click."""

from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from geoviewer.export.style import CORRECTED_COLOUR, STATUS_COLOURS, STATUS_LABELS
from geoviewer.export.text import printable
from geoviewer.geo.results import Record, Status, Verdict
from geoviewer.gui import words
from geoviewer.gui.map.drawing import draw_cropped
from geoviewer.gui.theme import colour, icon
from geoviewer.gui.widgets import tooltip
from geoviewer.gui.workbench import Workbench

Index: TypeAlias = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
_COLUMNS = {  # the listing's sort key -> heading, explanation and width
    "photo": ("Photo", "In the order of the flight", 0),
    "confidence": ("Conf.", "Confidence", 50),
    "distance": ("Distance", "Distance from the recorded position, which may itself be the wrong one", 68),
    "review": ("✓", "Review", 30),
}
_REVIEW_ICONS = {
    Verdict.ACCEPTED: ("check-circle", STATUS_COLOURS[Status.LOCATED]),
    Verdict.REJECTED: ("close-circle", STATUS_COLOURS[Status.FAILED]),
    Verdict.FLAGGED: ("flag", STATUS_COLOURS[Status.UNCERTAIN]),
    "corrected": ("pencil", CORRECTED_COLOUR),
}
_ROW_PX = 44
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class PhotoModel(QAbstractTableModel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.session)
        self._session, self._listing = bench.session, bench.listing
        self._count = 0

    def refresh(self) -> None:
        if len(self._listing.rows) != self._count:
            self.beginResetModel()
            self._count = len(self._listing.rows)
            self.endResetModel()

    def record(self, place: int) -> Record:
        return self._session.catalogue.records[int(self._listing.rows[place])]

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (
            Qt.ItemDataRole.DisplayRole,
            Qt.ItemDataRole.ToolTipRole,
        ):
            return list(_COLUMNS.values())[section][role == Qt.ItemDataRole.ToolTipRole]
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        record = self.record(index.row())
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join(map(printable, filter(None, (record.photo.name, record.prediction.reason)))))
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        match list(_COLUMNS)[index.column()]:
            case "photo":
                return printable(record.photo.name)
            case "confidence":
                return words.share(record.prediction.confidence)
            case "distance":
                return words.length(None if self._session.gps_hidden else record.distance_from_recorded_m)
        return record.review.verdict or ("corrected" if record.review.corrected else "")


class _Delegate(QStyledItemDelegate):
    def __init__(self, bench: Workbench, model: PhotoModel) -> None:
        super().__init__(model)
        self._bench, self._model = bench, model
        self._icons = {review: icon(name, QColor(tint)) for review, (name, tint) in _REVIEW_ICONS.items()}

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        session, box, record = self._bench.session, option.rect, self._model.record(index.row())
        text, key = self._model.data(index) or "", list(_COLUMNS)[index.column()]
        painter.save()
        if record.photo.name in session.selected:
            painter.fillRect(box, colour("selected"))
        painter.setPen(colour("text"))
        if key == "photo":
            self._paint_photo(painter, box, record, text)
        elif key != "review":
            painter.drawText(box.adjusted(0, 0, -6, 0), _MIDDLE | Qt.AlignmentFlag.AlignRight, text)
        elif text:
            self._icons[text].paint(painter, QRect(box.left() + 5, box.center().y() - 8, 17, 17))
        painter.restore()

    def _paint_photo(self, painter: QPainter, box: QRect, record: Record, name: str) -> None:
        bench, status = self._bench, record.prediction.status
        if record.photo.name == bench.session.current_name:
            painter.fillRect(box.left(), box.top(), 3, box.height(), colour("accent"))
        thumbnail = QRectF(box.left() + 8, box.top() + 5, 46, box.height() - 10)
        draw_cropped(painter, thumbnail, bench.pictures.sized(record.photo, 128), colour("raised"))
        line = QRect(box.left() + 62, box.top() + 5, box.width() - 62, 18)
        painter.setPen(colour("text"))
        painter.drawText(
            line, _MIDDLE, painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, line.width())
        )
        line.translate(0, 17)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(colour("muted"))
        note = answer.notes.get(record.photo.name) if (answer := bench.listing.query.answer) else ""
        stored = " · stored" * bench.session.is_stored(record)
        words_box, text = line.adjusted(11, 0, 0, 0), note or STATUS_LABELS[status] + stored
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, words_box.width())
        painter.drawText(words_box, _MIDDLE, text)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(STATUS_COLOURS[status]))
        painter.drawEllipse(QRectF(line.left(), line.center().y() - 2.5, 7, 7))


class PhotoTable(QTableView):
    opened = Signal()  # by a double click

    def __init__(self, bench: Workbench) -> None:
        super().__init__(showGrid=False)
        self._session, self._listing = bench.session, bench.listing
        self._model = PhotoModel(bench)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(bench, self._model))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(24)
        header.setSectionsClickable(True)
        for section, (_, _, width) in enumerate(_COLUMNS.values()):
            header.setSectionResizeMode(
                section, QHeaderView.ResizeMode.Fixed if width else QHeaderView.ResizeMode.Stretch
            )
            header.resizeSection(section, width)
        header.sectionClicked.connect(self._sort)
        bench.listing.changed.connect(self._refresh)
        bench.pictures.arrived.connect(self.viewport().update)
        bench.session.selection_changed.connect(self._show_current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self.rowAt(round(event.position().y()))) < 0:
            return
        session, name = self._session, self._model.record(place).photo.name
        anchor = self._listing.place_of(session.current_name)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and anchor is not None:
            session.select(self._listing.names(min(anchor, place), max(anchor, place) + 1), session.current_name)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            session.toggle(name)
        elif event.button() == Qt.MouseButton.LeftButton or name not in session.selected:
            session.select([name])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, everything, keys = self.viewport().height() // _ROW_PX, len(self._listing.rows), Qt.Key
        steps: dict[int, int] = {keys.Key_Down: 1, keys.Key_PageDown: page, keys.Key_End: everything}
        steps |= {keys.Key_Up: -1, keys.Key_PageUp: -page, keys.Key_Home: -everything}
        if event.key() in steps:
            self._listing.step(steps[event.key()])
        else:
            event.ignore()

    def _sort(self, section: int) -> None:
        key, query = list(_COLUMNS)[section], self._listing.query
        self._listing.ask(
            sort=key, descending=not query.descending if key == query.sort else key in ("distance", "review")
        )
        self.scrollToTop()

    def _refresh(self) -> None:
        query, header = self._listing.query, self.horizontalHeader()
        self._model.refresh()
        header.setSortIndicatorShown(query.sort != "photo" or query.descending)
        header.setSortIndicator(list(_COLUMNS).index(query.sort), Qt.SortOrder(int(query.descending)))
        self.viewport().update()

    def _show_current(self) -> None:
        if (place := self._listing.place_of(self._session.current_name)) is not None:
            self.scrollTo(self._model.index(place, 0))
        self.viewport().update()
