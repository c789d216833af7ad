"""Every command, with its name, icon and keys, and the menus that hold them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from geoviewer.gui.map.layers import Layer
from geoviewer.gui.theme import set_icon
from geoviewer.gui.widgets import tooltip


@dataclass(frozen=True, slots=True)
class _Spec:
    text: str
    icon: str = ""
    keys: str = ""  # separated by spaces
    checkable: bool = False
    short: str = ""  # on a button


# Names with the same part before a dot are one choice. A name without a spec is a separator or a submenu.
_MENUS: dict[str, dict[str, _Spec | None]] = {
    "&File": {
        "new": _Spec("New project", "file-outline", "Ctrl+N"),
        "open": _Spec("Open project…", "folder-open-outline", "Ctrl+O"),
        "Recent projects": None,
        "save_as": _Spec("Save project as…", "content-save-outline", "Ctrl+S"),
        "relink": _Spec("Relink moved files…", "link-variant"),
        "-1": None,
        "mosaic": _Spec("Open mosaic…", "map-outline", "Ctrl+M"),
        "tiles": _Spec("Open a folder of tiles…", "view-grid-outline"),
        "fetch": _Spec("Fetch a mosaic from a tile service…", "cloud-download-outline"),
        "-2": None,
        "folder": _Spec("Add a folder of photos…", "folder-multiple-image", "Ctrl+I", short="Add photos"),
        "photos": _Spec("Add photos or videos…", "image-plus", "Ctrl+Shift+I"),
        "log": _Spec("Add a flight log…", "table-large", "Ctrl+L", short="Add log"),
        "camera": _Spec("Set the camera…", "camera-outline"),
        "sampling": _Spec("Video sampling…", "filmstrip"),
        "-3": None,
        "export": _Spec("Export…", "export-variant", "Ctrl+E"),
        "quit": _Spec("Quit", keys="Ctrl+Q"),
    },
    "&Review": {
        "undo": _Spec("Undo", "undo", "Ctrl+Z"),
        "redo": _Spec("Redo", "redo", "Ctrl+Shift+Z Ctrl+Y"),
        "-1": None,
        "next": _Spec("Next photo", "skip-next", "N Right"),
        "previous": _Spec("Previous photo", "skip-previous", "P Left"),
        "select_all": _Spec("Select all listed", "select-all", "Ctrl+A"),
        "find": _Spec("Find by name", "magnify", "Ctrl+F"),
        "-2": None,
        "accept": _Spec("Accept", "check", "A"),
        "reject": _Spec("Reject", "close", "R"),
        "flag": _Spec("Flag", "flag-outline", "F"),
        "unmark": _Spec("Clear the verdict", "eraser", "U"),
        "-3": None,
        "snap": _Spec("Snap to the map", "magnet", "S", short="Snap"),
        "uncorrect": _Spec("Remove the correction", "backup-restore"),
        "remove": _Spec("Remove from the project", "delete-outline", "Del"),
    },
    "&Locate": {
        "locate": _Spec("Locate", "", "Ctrl+R"),
        "stop": _Spec("Stop", "stop", "Ctrl+."),
        "reset": _Spec("Reset the results and the view", "restart", "Ctrl+Shift+R", short="Reset"),
        "-1": None,
        "hints.none": _Spec("Blind: the pixels alone", checkable=True, short="Blind"),
        "hints.attitude": _Spec("Hints: recorded heading and height", checkable=True, short="Heading hints"),
        "hints.position": _Spec("Hints: recorded heading, height and GPS", checkable=True, short="GPS hints"),
        "-2": None,
        "method.full": _Spec("Method: search and verify", checkable=True),
        "method.paper": _Spec("Method: the papers' steps alone", checkable=True),
        "-3": None,
        "device.auto": _Spec("Device: the fastest", checkable=True),
        "device.cpu": _Spec("Device: the CPU", checkable=True),
        "-4": None,
        "deep": _Spec("Search deeper before giving up", checkable=True),
        "clear_area": _Spec("Remove the search area"),
        "dem": _Spec("Use a terrain model (DEM)…", checkable=True),
        "-5": None,
        "Model": None,
        "adapt": _Spec("Adapt the model to this mosaic…", "school-outline"),
    },
    "&Tools": {
        "tool.select": _Spec("Select and pan", "cursor-default-outline", "V", True),
        "tool.lasso": _Spec("Lasso", "lasso", "L", True),
        "tool.ruler": _Spec("Ruler", "ruler", "M", True),
        "tool.covering": _Spec("Photos of a spot", "map-marker-question-outline", "H", True),
        "tool.likeness": _Spec("Photos like a place", "image-search-outline", "K", True),
        "tool.area": _Spec("Draw a search area", "vector-polygon", "B", True),
        "tool.move": _Spec("Correct by dragging", "cursor-move", "D", True, "Drag"),
        "tool.ties": _Spec("Correct by tie points", "vector-line", "T", True, "Tie"),
        "-1": None,
        "cancel": _Spec("Leave the tool or the presentation", keys="Esc"),
    },
    "&View": {
        "zoom_in": _Spec("Zoom in", "plus", "+ ="),
        "zoom_out": _Spec("Zoom out", "minus", "-"),
        "show_all": _Spec("Whole mosaic", "fit-to-screen-outline", "W"),
        "show_selection": _Spec("Zoom to the selection", "crosshairs-gps", "Z"),
        "-1": None,
        "Layer": None,
        "layers": _Spec("Layers", "layers-outline", "Y", True),
        "legend": _Spec("Legend", "map-legend", "E", True),
        "plots": _Spec("Plots", "chart-scatter-plot", "O", True),
        "audit": _Spec("Audit of the recorded poses", "clipboard-search-outline", "I", True, "Audit"),
        "-2": None,
        "hide_gps": _Spec("Hide GPS", "eye-off-outline", "G", True),
        "replay": _Spec("Replay the flight", "play", "Space", True),
        "present": _Spec("Present", "presentation", "F11 F5", True),
        "-3": None,
        "theme.system": _Spec("Theme: as the system", checkable=True),
        "theme.light": _Spec("Theme: light", checkable=True),
        "theme.dark": _Spec("Theme: dark", checkable=True),
    },
    "&Help": {
        "keys": _Spec("Keys", "help-circle-outline", "F1 ?"),
        "demo": _Spec("Try the synthetic demo", "city-variant-outline"),
        "real_demo": _Spec("Download a real sample flight (12 MB)", "download-outline"),
    },
}


class Actions(dict[str, QAction]):
    """They belong to the window as well as to its menus, so their keys work while the menus are hidden."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self._window = window
        self._groups: dict[str, QActionGroup] = {}
        self.menus: dict[str, QMenu] = {}
        self.submenus: dict[str, QMenu] = {}
        for title, specs in _MENUS.items():
            self.menus[title] = menu = QMenu(title, window)
            for name, spec in specs.items():
                if spec:
                    menu.addAction(self._add(name, spec))
                elif name.startswith("-"):
                    menu.addSeparator()
                else:
                    self.submenus[name] = menu.addMenu(name)
        for layer in Layer:
            self.submenus["Layer"].addAction(self._add(layer.name, _Spec(layer.value, "", layer.key, True)))

    def on(self, name: str, call: Callable[[], object]) -> None:
        self[name].triggered.connect(lambda: call())

    def on_choice(self, group: str, call: Callable[[str], object]) -> None:
        self._groups[group].triggered.connect(lambda action: call(action.objectName().partition(".")[2]))

    def choose(self, group: str, choice: str) -> None:
        """Tick a choice without acting on it."""
        if action := self.get(f"{group}.{choice}"):
            action.setChecked(True)

    def enable(self, possible: Mapping[str, bool]) -> None:
        """Each key is one or more names, separated by spaces."""
        for names, enabled in possible.items():
            for name in names.split():
                self[name].setEnabled(enabled)

    def _add(self, name: str, spec: _Spec) -> QAction:
        self[name] = action = QAction(spec.text, self._window, checkable=spec.checkable)
        action.setObjectName(name)
        action.setIconText(spec.short or spec.text.rstrip("…"))
        action.setShortcuts([QKeySequence(key) for key in spec.keys.split()])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tooltip(spec.text.rstrip("…") + (f"  ({key})" if key else "")))
        if spec.icon:
            set_icon(action, spec.icon)
        if "." in name:
            group = name.partition(".")[0]
            if group not in self._groups:
                self._groups[group] = QActionGroup(self._window)
            self._groups[group].addAction(action)
        self._window.addAction(action)
        return action
