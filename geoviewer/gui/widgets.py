"""Small widgets that the panels share. Text given to any of them stays plain text, whatever it holds."""

import html
from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSplitter,
    QToolButton,
    QWidget,
)

from geoviewer.gui.theme import set_icon

STRETCH = None


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML whenever it looks like HTML."""
    return f"<div style='white-space: pre-wrap'>{html.escape(text)}</div>" if text else ""


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """One line that gives way in the middle, so a long name cannot widen its panel."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def button(text: str, on_click: Callable[[], object], role: str = "", icon: str = "") -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"), autoDefault=False)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: on_click())
    if icon:
        set_icon(widget, icon, "on_accent" if role == "primary" else "text")
        widget.setText(f" {widget.text()}")
    return widget


def tool_button(action: QAction, role: str = "", *, text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setIconSize(QSize(18, 18))
    widget.setDefaultAction(action)
    widget.setProperty("role", role)
    if text:
        show_text(widget)
    return widget


def show_text(widget: QToolButton) -> None:
    widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    widget.setIconSize(QSize(24, 18))  # Qt leaves no room between icon and text


def slider(share: float, on_change: Callable[[float], object]) -> QSlider:
    """From 0 to 1."""
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setMaximum(100)
    widget.setValue(round(share * 100))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.valueChanged.connect(lambda value: on_change(value / 100))
    return widget


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def _box(
    direction: QBoxLayout.Direction, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def splitter(orientation: Qt.Orientation, sizes_px: Mapping[QWidget, int | None]) -> QSplitter:
    """The part without a size takes the rest."""
    widget = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for place, (part, size_px) in enumerate(sizes_px.items()):
        widget.addWidget(part)
        widget.setStretchFactor(place, size_px is None)
    widget.setSizes([size_px or 10_000 for size_px in sizes_px.values()])
    return widget


class Segments(QFrame):
    """A row of buttons of which one is down."""

    chosen = Signal(str)

    def __init__(self, texts: Mapping[str, str]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        group = QButtonGroup(self)
        self.buttons = {key: QPushButton(text) for key, text in texts.items()}
        for key, widget in self.buttons.items():
            widget.setCheckable(True)
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            widget.clicked.connect(lambda _=False, key=key: self.chosen.emit(key))
            group.addButton(widget)
        self.setLayout(row(*self.buttons.values(), margin=2, spacing=0))
        self.show_choice(next(iter(texts)))

    def show_choice(self, key: str) -> None:
        self.buttons[key].setChecked(True)


class Facts(QWidget):
    """Names beside values that can be selected and copied. With a set width for the names, long values wrap."""

    def __init__(self, names_px: int = 0) -> None:
        super().__init__()
        self._names_px = names_px
        self.shown: dict[str, str] = {}
        self._form = QFormLayout(self, horizontalSpacing=10, verticalSpacing=4)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows: list[tuple[QLabel, QLabel]] = []

    def show_facts(self, facts: Iterable[tuple[str, str]]) -> None:
        self.shown = dict(facts)
        while len(self._rows) < len(self.shown):
            name, value = label(role="muted"), label(wrap=bool(self._names_px))
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            value.setMinimumWidth(1)
            name.setMinimumWidth(self._names_px)
            self._form.addRow(name, value)
            self._rows.append((name, value))
        for place, (labels, texts) in enumerate(zip_longest(self._rows, self.shown.items())):
            self._form.setRowVisible(place, texts is not None)
            for widget, text in zip(labels, texts or ("", ""), strict=True):
                widget.setText(text)
