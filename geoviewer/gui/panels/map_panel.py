"""The map with what floats over it: the tools, the tool's hint and the card of layers."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QFrame, QGridLayout, QMenu

from geoviewer.gui import words
from geoviewer.gui.actions import Actions
from geoviewer.gui.map.layers import Layer
from geoviewer.gui.map.view import MapView
from geoviewer.gui.widgets import column, frame, label, slider, tool_button
from geoviewer.gui.workbench import Workbench

_TOOLS = "select", "lasso", "ruler", "covering", "likeness", "area"


class MapPanel(MapView):
    def __init__(self, bench: Workbench, actions: Actions) -> None:
        super().__init__(bench)
        self.setMinimumSize(320, 240)
        self._actions = actions
        tools = [tool_button(actions[f"tool.{name}"], "compact") for name in _TOOLS]
        zooms = [
            tool_button(actions[name], "compact") for name in ("zoom_in", "zoom_out", "show_all", "show_selection")
        ]
        self.controls = frame(
            column(*(frame(column(*group, margin=2, spacing=0), "card") for group in (tools, zooms)), spacing=6)
        )
        self.hint = label(role="hint", wrap=True)
        self.boxes: dict[Layer, QCheckBox] = {}
        self.card = self._make_card()
        # Outside any layout, so that they cannot set the map's smallest size.
        for widget in (self.controls, self.hint, self.card):
            widget.setParent(self)
            widget.setCursor(Qt.CursorShape.ArrowCursor)
            widget.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.card.hide()
        self.hint.hide()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        actions.on_choice("tool", self.use_tool)
        actions["layers"].toggled.connect(self.card.setVisible)
        actions["legend"].setChecked(True)
        actions["legend"].toggled.connect(self.show_legend)
        actions.on("zoom_in", lambda: self.zoom(2))
        actions.on("zoom_out", lambda: self.zoom(0.5))
        actions.on("show_all", self.show_all)
        actions.on("show_selection", self.show_selection)
        self.area_drawn.connect(lambda: self.use_tool("select"))
        self.layers.changed.connect(self._tick_layers)
        self._tick_layers()
        self.use_tool("select")

    def use_tool(self, name: str) -> None:
        super().use_tool(name)
        self._actions.choose("tool", name)
        self.hint.setText(self.tool.hint)
        self.hint.setVisible(bool(self.tool.hint))
        self._place_overlays()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_overlays()

    def _place_overlays(self) -> None:
        self.controls.adjustSize()
        self.card.adjustSize()
        self.controls.move(10, 10)
        self.card.move(self.width() - self.card.width() - 10, 38)
        width = min(self.hint.fontMetrics().horizontalAdvance(self.hint.text()) + 24, self.width() - 120)
        self.hint.setGeometry((self.width() - width) // 2, 42, width, self.hint.heightForWidth(width))

    def _make_card(self) -> QFrame:
        grid = QGridLayout()
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(6)
        grid.setContentsMargins(10, 10, 12, 10)
        for place, layer in enumerate(Layer):
            self.boxes[layer] = box = QCheckBox(layer.value)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(self._actions[layer.name].trigger)
            self._actions[layer.name].triggered.connect(lambda shown, layer=layer: self.layers.show(layer, shown))
            opacity = slider(self.layers.opacity(layer), partial(self.layers.set_opacity, layer))
            opacity.setFixedWidth(76)
            opacity.setToolTip("Opacity")
            for column_index, widget in enumerate((label(layer.key, "key"), box, opacity)):
                grid.addWidget(widget, place, column_index)
        return frame(grid, "card")

    def _tick_layers(self) -> None:
        for layer, box in self.boxes.items():
            box.setChecked(layer in self.layers)
            self._actions[layer.name].setChecked(layer in self.layers)

    def _open_menu(self, at: QPoint) -> None:
        en = self.view.to_en((at.x(), at.y()))
        position = words.position(self._session.frame.point(en))
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(f"Copy {position}", lambda: QApplication.clipboard().setText(position))
        menu.addAction("Photos of this spot", lambda: self.list_covering(en))
        menu.addAction("Photos like this place", lambda: self.rank_by_likeness(en))
        menu.popup(self.mapToGlobal(at))
