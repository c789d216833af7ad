"""Keeping a panel's figures up to date, on a worker, for as long as the panel can be seen."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from geoviewer.geo.results import Record
from geoviewer.gui.jobs import Job, Throttle, Worker
from geoviewer.gui.workbench import Workbench

Result = TypeVar("Result")
_PROMPT_MS = 80


class Refresher(Throttle):
    """The panel calls `request` when it is shown."""

    def __init__(
        self,
        panel: QWidget,
        bench: Workbench,
        worker: Worker,
        plan: Callable[[list[Record]], Callable[[], Result]],
        show: Callable[[Result], object],
    ) -> None:
        """`plan` runs on the GUI thread, and returns what the worker is to run."""
        super().__init__(panel, _PROMPT_MS, self._start)
        self._panel, self._bench, self._worker, self._plan, self._show = panel, bench, worker, plan, show
        self._job: Job | None = None
        self._running = False
        bench.session.changed.connect(self._records_changed)
        bench.session.tasks.changed.connect(self._follow_run)

    def request(self) -> None:
        if self._panel.isVisible():
            self.start(_PROMPT_MS)

    def _records_changed(self) -> None:
        """During a run the processor has better things to do."""
        if self._panel.isVisible() and not self.isActive():
            self.start(1500 + len(self._bench.session.catalogue) if self._running else _PROMPT_MS)

    def _follow_run(self) -> None:
        if self._running != self._bench.locating.running:
            self._running = not self._running
            self.request()

    def _start(self) -> None:
        if self._job in self._worker.jobs:
            self.request()
        else:
            self._job = self._worker.submit(Job(self._plan(list(self._bench.session.catalogue.records)), self._show))
