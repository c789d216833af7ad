"""The list of keys, taken from the menus so that it cannot fall behind them."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from geoviewer.gui.actions import Actions
from geoviewer.gui.dialogs.forms import Dialog
from geoviewer.gui.widgets import STRETCH, Facts, column, label, row


def show_keys(parent: QWidget, actions: Actions) -> None:
    menus, columns = actions.menus | actions.submenus, []
    for titles in (("&File", "&Locate"), ("&Review",), ("&Tools", "&View"), ("Layer",)):
        parts: list[QWidget] = []
        for title in titles:
            facts = Facts()
            facts.show_facts(
                (action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), action.text().rstrip("…"))
                for action in menus[title].actions()
                if not action.shortcut().isEmpty()
            )
            parts += [label(title.lstrip("&").upper(), "section"), facts]
        columns.append(column(*parts, STRETCH))
    intro = "Drag the map to pan it, turn the wheel to zoom, and right-click it for a spot's coordinates and photos."
    Dialog(parent, "Keys", intro, row(*columns, spacing=24)).open()
