"""The main window: the panels, and what each command does to them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QGridLayout, QMainWindow, QStackedWidget

from geoviewer.export.text import printable
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Verdict
from geoviewer.gui.actions import Actions
from geoviewer.gui.dialogs.keys import show_keys
from geoviewer.gui.exporting import LABELS, Exporting
from geoviewer.gui.files import Files
from geoviewer.gui.panels.audit import AuditPanel
from geoviewer.gui.panels.bars import Banners, StatusBar, Toolbar
from geoviewer.gui.panels.inspector import Inspector
from geoviewer.gui.panels.map_panel import MapPanel
from geoviewer.gui.panels.photos import PhotosPanel
from geoviewer.gui.panels.plots import Plots
from geoviewer.gui.panels.timeline import Timeline
from geoviewer.gui.panels.welcome import Welcome
from geoviewer.gui.preferences import Preferences
from geoviewer.gui.presenting import Presenting
from geoviewer.gui.searching import Searching
from geoviewer.gui.state.locating import MakeLocator, load_locator
from geoviewer.gui.theme import app_icon, apply_theme
from geoviewer.gui.widgets import column, frame, row, splitter, tool_button
from geoviewer.gui.workbench import Workbench


class MainWindow(QMainWindow):
    """After closing it, call `bench.close`, which ends its threads."""

    def __init__(self, home: Path, make_locator: MakeLocator = load_locator) -> None:
        """`home` holds the preferences, and the projects that have not been given a file of their own."""
        super().__init__()
        self.setAcceptDrops(True)
        self.preferences = Preferences(home.resolve())
        apply_theme(self.preferences.theme)
        self.setWindowIcon(app_icon())
        self.bench = bench = Workbench(self, home / "projects", make_locator)
        self.session = bench.session
        self.commands = actions = Actions(self)
        self.toolbar, self.banners, self.status = Toolbar(actions), Banners(), StatusBar(bench, actions)
        self.welcome = Welcome(actions, bench.intake.open_project)
        self.photos, self.map = PhotosPanel(bench, actions), MapPanel(bench, actions)
        self.inspector = Inspector(bench, actions, self.map)
        self.timeline, self.plots, self.audit = Timeline(self.session), Plots(bench), AuditPanel(bench)
        self._pages = QStackedWidget()
        self._lay_out()
        self._connect_commands()
        self._connect_state()
        self._show_project()
        self._show_state()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            # Never a move, after which a file manager would delete the user's files.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.bench.intake.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.commands["present"].setChecked(False)
        self.preferences.setValue("geometry", self.saveGeometry())
        self.preferences.sync()

    def _lay_out(self) -> None:
        actions = self.commands
        for menu in actions.menus.values():
            self.menuBar().addMenu(menu)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        panels = splitter(across, {self.photos: 334, self.map: None})
        panels = splitter(down, {panels: None, self.plots: 200, self.audit: 200})
        panels = splitter(across, {panels: None, self.inspector: 312})
        self.plots.hide()
        self.audit.hide()
        strip = row(*(tool_button(actions[name]) for name in ("previous", "replay", "next")), self.timeline, spacing=2)
        strip.setContentsMargins(6, 2, 10, 2)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(frame(work := column(panels, frame(strip, "footer"), spacing=0)))
        work.setStretch(0, 1)
        stage = QGridLayout()
        stage.addWidget(self._pages, 0, 0)
        stage.addWidget(self.banners.toasts, 0, 0, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.setCentralWidget(frame(whole := column(self.toolbar, self.banners, stage, self.status, spacing=0)))
        whole.setStretch(2, 1)
        self.setMinimumSize(1080, 600)
        geometry = self.preferences.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(self.screen().availableSize().boundedTo(QSize(1440, 880)))

    def _connect_commands(self) -> None:
        actions, bench, session = self.commands, self.bench, self.session
        listing, reviewing = bench.listing, bench.reviewing
        files = Files(self, bench, actions, self.preferences)
        exporting = Exporting(self, bench, files, self._picture_of_map)
        Searching(self, bench, actions, files, self.map, self.toolbar.search)
        self.audit.export_asked.connect(lambda: exporting.ask(LABELS))
        backstage = self.menuBar(), self.photos, self.map.controls, self.inspector.decisions
        Presenting(self, bench, actions, self.map, backstage)
        commands: dict[str, Callable[[], object]] = {
            "export": exporting.ask,
            "quit": self.close,
            "undo": reviewing.history.undo,
            "redo": reviewing.history.redo,
            "next": lambda: listing.step(1),
            "previous": lambda: listing.step(-1),
            "select_all": lambda: session.select(listing.names(), session.current_name),
            "find": self.photos.search.setFocus,
            "accept": lambda: reviewing.judge(Verdict.ACCEPTED),
            "reject": lambda: reviewing.judge(Verdict.REJECTED),
            "flag": lambda: reviewing.judge(Verdict.FLAGGED),
            "unmark": lambda: reviewing.judge(None),
            "snap": reviewing.snap,
            "uncorrect": lambda: reviewing.correct(session.current_name or "", None),
            "cancel": self._cancel,
            "keys": lambda: show_keys(self, actions),
        }
        for name, command in commands.items():
            actions.on(name, command)
        actions.on_choice("theme", self._set_theme)
        actions.choose("theme", self.preferences.theme)
        drawers = QActionGroup(self)
        drawers.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for name, drawer in (("plots", self.plots), ("audit", self.audit)):
            drawers.addAction(actions[name]).toggled.connect(drawer.setVisible)
        actions["present"].toggled.connect(self.toolbar.set_presenting)
        actions.submenus["Recent projects"].aboutToShow.connect(self._list_recent)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

    def _connect_state(self) -> None:
        bench, session = self.bench, self.session
        session.told.connect(self.banners.show_message)
        session.project_changed.connect(self.banners.clear)
        session.reloaded.connect(self._show_project)
        for signal in (session.changed, session.selection_changed, bench.reviewing.history.indexChanged):
            signal.connect(self._show_state)
        self.map.hovered.connect(self.status.show_position)

    def _show_project(self) -> None:
        session, path = self.session, self.session.path
        has_inputs = bool(len(session.catalogue) or session.info.mosaic_name)
        title = path.stem if path and not session.store.is_autosave(path) else session.info.mosaic_name or "Photos"
        self.setWindowTitle(f"{printable(title)} – GeoViewer" if has_inputs else "GeoViewer")
        if path and session.store.is_autosave(path):
            title = f"{title}, {counted(len(session.catalogue), 'photo')}, {path.stem.split()[0]}"
        if path and len(session.catalogue):
            self.preferences.remember(title, path)
        if not has_inputs:
            self.commands["present"].setChecked(False)
            self.welcome.show_recent(self.preferences.recent())
        if self._pages.currentIndex() != has_inputs:
            self._pages.setCurrentIndex(has_inputs)
            self.photos.table.setFocus()
        self.toolbar.setVisible(has_inputs)

    def _show_state(self) -> None:
        """Which commands can be given."""
        actions, session, history = self.commands, self.session, self.bench.reviewing.history
        catalogue, record = session.catalogue, session.current
        possible = {
            "relink": session.path is not None,
            "log camera export next previous select_all replay reset": len(catalogue) > 0,
            "present": bool(session.mosaic or len(catalogue)),
            "sampling": catalogue.has_video,
            "undo": history.canUndo(),
            "redo": history.canRedo(),
            "accept reject flag unmark remove": record is not None,
            "tool.move tool.ties": bool(record and session.mosaic),
            "snap": bool(record and record.placement and session.mosaic),
            "uncorrect": bool(record and record.review.corrected),
        }
        actions.enable(possible)
        actions["undo"].setText(f"Undo {history.undoText()}".strip())
        actions["redo"].setText(f"Redo {history.redoText()}".strip())
        if not record and self.map.focus.correcting:
            self.map.use_tool("select")

    def _list_recent(self) -> None:
        menu = self.commands.submenus["Recent projects"]
        menu.clear()
        for title, path in self.preferences.recent():
            menu.addAction(printable(title).replace("&", "&&"), partial(self.bench.intake.open_project, path))

    def _cancel(self) -> None:
        if self.map.tool is not self.map.tools["select"] or self.map.spot:
            self.map.use_tool("select")
        elif self.commands["present"].isChecked():
            self.commands["present"].setChecked(False)
        else:
            self.session.select(())
        self.photos.table.setFocus()

    def _picture_of_map(self) -> QImage:
        """Without the buttons that float over it."""
        density = self.map.devicePixelRatioF()
        image = QImage(self.map.size() * density, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(density)
        self.map.render(image, renderFlags=QMainWindow.RenderFlag.DrawWindowBackground)
        return image

    def _set_theme(self, name: str) -> None:
        self.preferences.setValue("theme", name)
        apply_theme(name, self)

    def _follow_system_theme(self) -> None:
        apply_theme(self.preferences.theme, self)
