"""The networks' worker: the run, and the questions that need the networks."""

import gc
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from PySide6.QtCore import QObject, Signal

from geoviewer.export import RunInfo
from geoviewer.geo.photo import Photo
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Prediction
from geoviewer.geo.settings import Settings
from geoviewer.geo.work import Notice, Progress
from geoviewer.gui import words
from geoviewer.gui.jobs import Job, describe
from geoviewer.gui.state.session import Message, Session
from geoviewer.gui.state.store import Store
from geoviewer.mosaic import Mosaic

if TYPE_CHECKING:
    from geoviewer.locate.pipeline import Locator

MakeLocator: TypeAlias = Callable[[Mosaic, Settings], "Locator"]


def load_locator(mosaic: Mosaic, settings: Settings) -> "Locator":
    from geoviewer.locate.pipeline import Locator

    return Locator(mosaic, settings)


class _Queue:
    """The photos that wait. The worker takes from it while the GUI thread reorders it."""

    def __init__(self, photos: Iterable[Photo] = ()) -> None:
        self._photos = OrderedDict((photo.name, photo) for photo in photos)
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Photo]:
        return iter(self._take, None)

    def put_first(self, name: str | None) -> None:
        with self._lock:
            if name and name in self._photos:
                self._photos.move_to_end(name, last=False)

    def drop(self, names: Iterable[str]) -> None:
        with self._lock:
            for name in names:
                self._photos.pop(name, None)

    def _take(self) -> Photo | None:
        with self._lock:
            return self._photos.popitem(last=False)[1] if self._photos else None


class Locating(QObject):
    ready = Signal(str)  # the device's name
    finished = Signal()

    def __init__(self, session: Session, make_locator: MakeLocator) -> None:
        super().__init__(session)
        self.worker = session.add_worker()
        self._session, self._make_locator = session, make_locator
        self._loaded: tuple[object, Locator] | None = None  # the worker's alone
        self._job: Job | None = None
        self._model: str | None = None
        self._queue = _Queue()
        self._left: set[str] = set()
        self._done = 0
        self._times_s: deque[float] = deque(maxlen=30)
        session.selection_changed.connect(lambda: self._queue.put_first(session.current_name))
        session.reloaded.connect(self._drop_removed)
        session.mosaic_changed.connect(self._leave_mosaic)
        session.leaving.connect(self._leave_mosaic)

    @property
    def running(self) -> bool:
        return self._job in self._session.tasks

    def warm(self) -> None:
        """Load the networks before they are asked for, which also shows that the weights are there."""
        if mosaic := self._session.mosaic:
            settings = self._session.info.settings
            self.worker.submit(Job(lambda: self._locator(mosaic, settings)))

    def ask(self, title: str, question: Callable[["Locator"], object], then: Callable[[Any], object]) -> Job | None:
        """Answered between two photos if a run is on, and not at all if the mosaic changes."""
        session = self._session
        if not (mosaic := session.mosaic):
            return None
        settings = session.info.settings
        job = Job(lambda: question(self._locator(mosaic, settings)), then, urgent=True)
        return session.tasks.start(self.worker, title, job)

    def start(self) -> None:
        """Locate every photo that has no result yet."""
        if not self.running:
            self._session.told.emit(Message("error"))
            self._model = self._session.info.settings.model
            self._job = self.ask("Loading the networks", lambda locator: locator.model_id, self._list_pending)

    def stop(self) -> None:
        self._session.tasks.stop(self._job)

    def change_settings(self, **changes: Any) -> None:
        def change(store: Store) -> int:
            return store.project.set_run(replace(store.project.settings, **changes), store.project.info.model_id)

        if replace(settings := self._session.info.settings, **changes) != settings:
            self.stop()
        self._session.edit(change, lambda count: self._tell_set_aside(count, "other settings"))

    def _leave_mosaic(self) -> None:
        self.stop()
        for job in self.worker.jobs:
            self._session.tasks.stop(job)

    def _locator(self, mosaic: Mosaic, settings: Settings) -> "Locator":
        purpose = mosaic, settings.device, settings.model
        if not self._loaded or self._loaded[0] != purpose:
            self._loaded = purpose, self._make_locator(mosaic, settings)
            gc.freeze()  # a full collection of torch's objects would hold every thread for a fifth of a second
            self.ready.emit(self._loaded[1].device_label)
        return self._loaded[1]

    def _list_pending(self, model_id: str) -> None:
        job = Job(lambda: self._session.store.prepare_run(model_id), lambda found: self._run(*found))
        self._job = self._session.tasks.start(self._session.store_worker, "Locating", job)

    def _run(self, set_aside: int, photos: list[Photo]) -> None:
        session, info = self._session, self._session.info
        self._tell_set_aside(set_aside, "other weights")
        if info.settings.model != self._model:  # it was changed a moment ago, and the results must bear its name
            self.start()
            return
        earlier = list(session.catalogue.records)
        # A run that was stopped has yet to solve the flight as a whole.
        unsolved = any(record.prediction.placement and not record.prediction.solved for record in earlier)
        if not (mosaic := session.mosaic) or not (photos or unsolved):
            session.tell("Every photo has a result. Reset clears them for a new run.")
            return
        self._queue = queue = _Queue(photos)
        queue.put_first(session.current_name)
        self._left, self._done = {photo.name for photo in photos}, 0
        self._times_s.clear()
        given: Iterable[Photo] = queue
        if session.gps_hidden:
            given = map(_without_position, queue)
            earlier = [replace(record, photo=_without_position(record.photo)) for record in earlier]
        job = Job(
            lambda: self._locator(mosaic, info.settings).run(given, info.settings, earlier),
            # The store's worker takes this in its turn, which is after the last result is saved and shown.
            on_done=lambda _: session.store_worker.submit(Job(lambda: None, lambda _: self.finished.emit())),
            on_item=lambda item: self._take(item, info),
        )
        self._job = session.tasks.start(self.worker, "Locating", job)

    def _take(self, item: Prediction | Progress | Notice, made_under: RunInfo) -> None:
        if isinstance(item, Notice):
            self._session.told.emit(Message("run", item.text, "warning"))
        elif isinstance(item, Progress):
            # Between the first result and the last, the photos' count says more than a step's.
            self._show(self._progress() if self._done and self._left else item)
        else:
            self._session.save_prediction(item, made_under, self._give_up)
            if item.photo in self._left:  # rather than a second, better answer
                self._left.remove(item.photo)
                self._done += 1
                self._times_s.append(time.monotonic())
                self._show(self._progress())

    def _progress(self) -> Progress:
        times, title = self._times_s, "Locating"
        if len(times) > 2 and self._left:
            title += f", {words.duration((times[-1] - times[0]) / (len(times) - 1) * len(self._left))} left"
        return Progress(title, self._done, self._done + len(self._left))

    def _show(self, progress: Progress) -> None:
        if self._job:
            self._session.tasks.report(self._job, progress)

    def _give_up(self, error: Exception) -> None:
        """Results that cannot be saved are not worth computing."""
        self.stop()
        self._session.complain(describe(error))

    def _drop_removed(self) -> None:
        removed = self._left - self._session.catalogue.rows.keys()
        self._left -= removed
        self._queue.drop(removed)

    def _tell_set_aside(self, count: int, cause: str) -> None:
        self._session.told.emit(set_aside_message(count, cause))


def set_aside_message(count: int, cause: str) -> Message:
    text = f"Set aside: {counted(count, 'result')} from {cause}. Going back restores them; decisions always stay."
    return Message("set aside", text if count else "", fleeting=True)


def _without_position(photo: Photo) -> Photo:
    return replace(photo, recorded=replace(photo.recorded, position=None))
