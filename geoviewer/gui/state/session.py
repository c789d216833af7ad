"""The one state that every panel shows. A result or a decision appears only once it is saved."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from geoviewer.export import RunInfo
from geoviewer.geo.frames import LocalFrame
from geoviewer.geo.results import Prediction, Record, Review, Status
from geoviewer.gui.jobs import Job, Tasks, Throttle, Worker
from geoviewer.gui.state.catalogue import Catalogue
from geoviewer.gui.state.store import Snapshot, Store
from geoviewer.mosaic import Mosaic


@dataclass(frozen=True, slots=True)
class Message:
    """For the banner. It takes the place of the last on its topic; one without text only takes that away."""

    topic: str
    text: str = ""
    level: Literal["info", "warning", "error"] = "info"
    offers: tuple[tuple[str, Callable[[], object]], ...] = ()
    fleeting: bool = False


class Session(QObject):
    """GUI thread only."""

    leaving = Signal()  # another project has been asked for
    project_changed = Signal()
    mosaic_changed = Signal()
    reloaded = Signal()  # the catalogue is a new one
    changed = Signal()  # any record, or whether GPS is hidden
    selection_changed = Signal()
    told = Signal(Message)
    _published = Signal(Snapshot)

    def __init__(self, parent: QObject, autosaves: Path) -> None:
        super().__init__(parent)
        self.tasks = Tasks(self)
        self.store = Store(autosaves, self._published.emit)
        self.workers: list[Worker] = []
        self.store_worker = self.add_worker()
        self.current_name: str | None = None
        self.selected: frozenset[str] = frozenset()
        self.gps_hidden = False
        self._snapshot = Snapshot()
        self._fresh: set[str] = set()  # photos located since the project was opened
        self._announce = Throttle(self, 0, self.changed.emit)  # results may come in their thousands
        self._published.connect(self._load, Qt.ConnectionType.QueuedConnection)

    @property
    def path(self) -> Path | None:
        return self._snapshot.path

    @property
    def info(self) -> RunInfo:
        return self._snapshot.info

    @property
    def mosaic(self) -> Mosaic | None:
        return self._snapshot.mosaic

    @property
    def catalogue(self) -> Catalogue:
        return self._snapshot.catalogue

    @property
    def far_warning(self) -> str:
        return self._snapshot.far_warning

    @property
    def frame(self) -> LocalFrame:
        return self.catalogue.frame

    @property
    def current(self) -> Record | None:
        return self.catalogue.get(self.current_name)

    @property
    def selected_records(self) -> list[Record]:
        return [record for record in self.catalogue.records if record.photo.name in self.selected]

    @property
    def stored_count(self) -> int:
        return int((~self.catalogue.has_status(Status.PENDING)).sum()) - len(self._fresh)

    def is_stored(self, record: Record) -> bool:
        """Whether its result was read from the project file, rather than computed just now."""
        return record.prediction.status != Status.PENDING and record.photo.name not in self._fresh

    def add_worker(self) -> Worker:
        worker = Worker(self)
        worker.failed.connect(self.complain)
        self.workers.append(worker)
        return worker

    def tell(self, text: str) -> None:
        self.told.emit(Message("news", text, fleeting=True))

    def complain(self, text: str) -> None:
        self.told.emit(Message("error", text, "error"))

    def select(self, names: Iterable[str], current: str | None = None) -> None:
        """The inspector shows `current`, which is by default the first."""
        known = [name for name in names if name in self.catalogue.rows]
        selected = frozenset(known)
        current = current if current in selected else next(iter(known), None)
        if (selected, current) != (self.selected, self.current_name):
            self.selected, self.current_name = selected, current
            self.selection_changed.emit()

    def toggle(self, name: str) -> None:
        self.select(self.selected ^ {name}, self.current_name if name in self.selected else name)

    def hide_gps(self, hidden: bool) -> None:
        self.gps_hidden = hidden
        self.changed.emit()

    def editing(self, edit: Callable[[Store], object], then: Callable[[Any], object] | None = None) -> Job:
        """A job for the store's worker that changes the project, and shows it anew before `then` is called."""

        def work() -> object:
            result = edit(self.store)
            self.store.publish()
            return result

        return Job(work, then)

    def edit(self, edit: Callable[[Store], object], then: Callable[[Any], object] | None = None) -> None:
        self.store_worker.submit(self.editing(edit, then))

    def save_prediction(
        self, prediction: Prediction, made_under: RunInfo, on_error: Callable[[Exception], None]
    ) -> None:
        if not (project := self._snapshot.project):
            return

        def show(_: None) -> None:
            record = self.catalogue.get(prediction.photo)
            if record and project is self._snapshot.project and _same_run(made_under, self.info):
                self._fresh.add(prediction.photo)
                self.catalogue.update([replace(record, prediction=prediction)])
                self._announce.request()
                if not self.selected and prediction.placement:
                    self.select([prediction.photo])

        self.store_worker.submit(
            Job(lambda: project.save_prediction(prediction, made_under), show, on_error=on_error, urgent=True)
        )

    def save_reviews(self, reviews: Mapping[str, Review]) -> None:
        if not (project := self._snapshot.project):
            return

        def show(_: None) -> None:
            if project is self._snapshot.project:
                records = filter(None, map(self.catalogue.get, reviews))
                self.catalogue.update(Record(each.photo, each.prediction, reviews[each.photo.name]) for each in records)
                self.changed.emit()

        self.store_worker.submit(Job(lambda: project.save_reviews(reviews), show, urgent=True))

    def close(self) -> None:
        """Stop what can be stopped. What is waiting to be saved still is."""
        self.tasks.stop_all()
        for worker in self.workers:
            worker.close()

    def _load(self, snapshot: Snapshot) -> None:
        old, self._snapshot = self._snapshot, snapshot
        self._announce.setInterval(30 + min(len(self.catalogue) // 25, 1000))  # showing them takes longer, too
        other_project = snapshot.project is not old.project
        with_results = self.catalogue.names(np.flatnonzero(~self.catalogue.has_status(Status.PENDING)))
        self._fresh = set() if other_project else self._fresh.intersection(with_results)
        self.reloaded.emit()
        self.select(() if other_project else self.selected, self.current_name)
        if other_project:
            self.project_changed.emit()
        if snapshot.mosaic is not old.mosaic:
            self.mosaic_changed.emit()
        self.changed.emit()


def _same_run(a: RunInfo, b: RunInfo) -> bool:
    return (a.mosaic_key, a.model_id, a.settings) == (b.mosaic_key, b.model_id, b.settings)
