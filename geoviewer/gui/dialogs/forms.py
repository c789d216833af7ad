"""What the dialogs are made of."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QWidget,
)

from geoviewer.export.text import printable
from geoviewer.geo.errors import GeoviewerError, InputError
from geoviewer.geo.plural import counted
from geoviewer.gui.widgets import column, label


class Dialog(QDialog):
    """It stays open, and says why, if `on_accept` raises one of our errors."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        intro: str,
        body: QWidget | QLayout | None,
        verb: str = "Close",
        on_accept: Callable[[], object] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setMinimumWidth(460)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._on_accept = on_accept
        self.problem = label(role="problem", wrap=True)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel if on_accept else kinds.Ok)
        self.ok = buttons.button(kinds.Ok)
        self.ok.setText(verb)
        if on_accept:
            buttons.button(kinds.Cancel).setAutoDefault(False)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        heading = column(label(title, "title"), label(printable(intro), "muted", wrap=True), spacing=4)
        layout = column(heading, body, self.problem, buttons, margin=18, spacing=14)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.ok.setDefault(True)
        self.show_problem("")

    def show_problem(self, text: str) -> None:
        self.problem.setText(printable(text))
        self.problem.setVisible(bool(text))

    def accept(self) -> None:
        try:
            if self._on_accept:
                self._on_accept()
        except GeoviewerError as error:
            self.show_problem(str(error))
        else:
            super().accept()


def form(fields: Mapping[str, QWidget]) -> QFormLayout:
    """Each field is named after its label, for screen readers."""
    layout = QFormLayout(horizontalSpacing=12, verticalSpacing=7)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields.items():
        field.setAccessibleName(name)
        layout.addRow(caption := label(name), field)
        caption.setMinimumHeight(28)
    return layout


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not change it."""
        event.ignore()


def choice(options: Mapping[str, object], chosen: object = None) -> QComboBox:
    """Read it with `currentData`."""
    box = _Choice(minimumContentsLength=12)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for text, value in options.items():
        box.addItem(printable(text), value)
        if value == chosen:
            box.setCurrentIndex(box.count() - 1)
    return box


def scope_choice(total: int, selected: int) -> QComboBox:
    """Its data is whether to take only the selected photos."""
    return choice(
        {f"All {counted(total, 'photo')}": False} | ({f"The {selected:,} selected": True} if selected else {})
    )


class NumberField(QLineEdit):
    """It takes a decimal point or a decimal comma, whatever the locale."""

    def __init__(self, value: float | None = None, placeholder: str = "") -> None:
        super().__init__("" if value is None else f"{value:.10g}", placeholderText=placeholder)

    def optional(self, low: float = -math.inf, high: float = math.inf) -> float | None:
        return self.number(low, high) if self.text().strip() else None

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            value = float(self.text().replace(",", ".").replace("−", "-").strip(" °"))
        except ValueError:
            value = math.nan
        if not (low <= value <= high and math.isfinite(value)):
            span = f" from {low:g} to {high:g}" if math.isfinite(low + high) else ""
            raise InputError(f"{self.accessibleName()} must be a number{span}.")
        return value


def ask_paths(
    parent: QWidget,
    title: str,
    folder: Path,
    mode: QFileDialog.FileMode,
    kinds: str,
    then: Callable[[list[Path]], object],
    name: str = "",
) -> None:
    """With a `name`, it asks where to save, and the name's suffix is added to a file that has none."""
    dialog = QFileDialog(parent, title, str(folder), kinds, fileMode=mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    if name:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)
        dialog.selectFile(name)
    dialog.accepted.connect(lambda: then([Path(path) for path in dialog.selectedFiles()]))
    dialog.open()
