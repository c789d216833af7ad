"""On stage: full screen with large markers, replay, hiding and revealing GPS, and starting over."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from geoviewer.export.summary import Summary, summarise
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Status
from geoviewer.geo.settings import Hints
from geoviewer.gui import words
from geoviewer.gui.actions import Actions
from geoviewer.gui.jobs import Job
from geoviewer.gui.panels.map_panel import MapPanel
from geoviewer.gui.state.session import Message
from geoviewer.gui.theme import set_icon
from geoviewer.gui.workbench import Workbench

_REPLAY_MS = 30_000  # for a whole flight, unless it is short
_STEP_MS = 100, 700


class Presenting(QObject):
    def __init__(
        self, window: QWidget, bench: Workbench, actions: Actions, main_map: MapPanel, backstage: Sequence[QWidget]
    ) -> None:
        """The `backstage` widgets are hidden while presenting."""
        super().__init__(window)
        self._window, self._bench, self._session, self._actions = window, bench, bench.session, actions
        self._map, self._backstage = main_map, backstage
        self._replay = QTimer(self)
        self._replay.timeout.connect(self._advance)
        actions["present"].toggled.connect(self._present)
        actions["replay"].toggled.connect(self._play)
        actions["hide_gps"].toggled.connect(self._hide_gps)
        actions.on("reset", self._reset)
        bench.session.project_changed.connect(lambda: actions["replay"].setChecked(False))

    def _present(self, presenting: bool) -> None:
        for widget in self._backstage:
            widget.setVisible(not presenting)
        self._map.set_large(presenting)
        state, full = self._window.windowState(), Qt.WindowState.WindowFullScreen
        self._window.setWindowState(state | full if presenting else state & ~full)

    def _play(self, playing: bool) -> None:
        session, count = self._session, len(self._session.catalogue)
        set_icon(self._actions["replay"], "pause" if playing else "play")
        self._map.set_replaying(playing)
        if not playing:
            self._replay.stop()
            return
        if session.catalogue.rows.get(session.current_name or "", count) >= count - 1:
            session.select(session.catalogue.names(range(min(count, 1))))
        self._replay.start(min(max(_REPLAY_MS // max(count, 1), _STEP_MS[0]), _STEP_MS[1]))

    def _advance(self) -> None:
        catalogue = self._session.catalogue
        row = catalogue.rows.get(self._session.current_name or "", -1)
        if row >= len(catalogue) - 1:
            self._actions["replay"].setChecked(False)
        else:
            stride = max(1, len(catalogue) * self._replay.interval() // _REPLAY_MS)
            self._session.select(catalogue.names([min(row + stride, len(catalogue) - 1)]))

    def _hide_gps(self, hidden: bool) -> None:
        session = self._session
        session.hide_gps(hidden)
        self._actions["hide_gps"].setIconText("Reveal GPS" if hidden else "Hide GPS")
        session.told.emit(Message("reveal"))
        if not hidden:
            records = list(session.catalogue.records)
            self._bench.output_worker.submit(Job(lambda: summarise(records), self._reveal))
        elif session.info.gps_hint:
            self._bench.locating.change_settings(hints=Hints.ATTITUDE)

    def _reveal(self, summary: Summary) -> None:
        if summary.median_m is not None and not self._session.gps_hidden and not self._session.info.gps_hint:
            text = (
                f"Without GPS, {summary.statuses[Status.LOCATED]:,} of {counted(summary.total, 'photo')} were "
                f"located, a median of {words.length(summary.median_m)} from their recorded positions."
            )
            self._session.told.emit(Message("reveal", text))

    def _reset(self) -> None:
        self._actions["replay"].setChecked(False)
        self._bench.reviewing.clear_results()
        self._bench.listing.clear()
        self._session.select(())
        self._session.told.emit(Message("reveal"))
        self._map.use_tool("select")
        self._map.show_all()
