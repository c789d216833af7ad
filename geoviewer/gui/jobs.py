"""Slow work, off the GUI thread. Every callback runs on the GUI thread, and none runs after `cancel`."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, QTimer, Signal

from geoviewer.geo.errors import GeoviewerError
from geoviewer.geo.work import Progress

_log = logging.getLogger(__name__)
_MOST_ITEMS_IN_THE_POST = 16  # a job that yields faster than the GUI thread can take waits for it


def describe(error: BaseException) -> str:
    """One line for the user. What was not foreseen also goes to the log, with its traceback."""
    if isinstance(error, GeoviewerError):
        return str(error)
    _log.error("Unexpected error", exc_info=error)
    return f"Something went wrong ({type(error).__name__}: {error}). What was finished is saved."


@dataclass(eq=False)
class Job:
    """`work` is a function. If it returns a generator, that is run too, and can be cancelled at each item."""

    work: Callable[[], Any]
    on_done: Callable[[Any], object] | None = None
    on_item: Callable[[Any], object] | None = None
    on_error: Callable[[Exception], object] | None = None  # by default, the worker's `failed` signal
    urgent: bool = False  # goes ahead of the jobs that are not, even of a running one at its next item
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = True


class Worker(QThread):
    """One thread that runs jobs in order."""

    failed = Signal(str)
    _called = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._queue: deque[tuple[Job, Generator[None, None, None]]] = deque()
        self._wake = threading.Condition()
        self._closing = False
        self._room = threading.Semaphore(_MOST_ITEMS_IN_THE_POST)
        self._open_jobs: set[Job] = set()
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def jobs(self) -> list[Job]:
        """Those that have yet to end, or to have their last callback run."""
        return list(self._open_jobs)

    def submit(self, job: Job) -> Job:
        if self._closing:
            return job
        self._open_jobs.add(job)
        with self._wake:
            place = sum(other.urgent for other, _ in self._queue) if job.urgent else len(self._queue)
            self._queue.insert(place, (job, self._steps(job)))
            self._wake.notify()
        self.start()
        return job

    def close(self) -> None:
        """Take no more jobs, and end the thread after those in hand. Their callbacks are dropped."""
        with self._wake:
            self._closing = True
            self._room.release()
            self._wake.notify()

    def run(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._closing)
                if not self._queue:
                    return
                entry = self._queue[0]
            try:
                next(entry[1])
            except StopIteration:
                with self._wake:
                    self._queue.remove(entry)

    def _steps(self, job: Job) -> Generator[None, None, None]:
        try:
            result = None if job.cancelled else job.work()
            if isinstance(result, Generator):
                result = yield from self._items(job, result)
        except Exception as error:
            self._post(job, job.on_error or self.report, error)
        else:
            self._post(job, job.on_done, result)
        self._called.emit(lambda: self._open_jobs.discard(job))

    def _items(self, job: Job, items: Generator[Any, None, Any]) -> Generator[None, None, Any]:
        while not job.cancelled:
            try:
                self._post(job, job.on_item, next(items))
            except StopIteration as end:
                return end.value
            self._called.emit(self._room.release)
            if not self._closing:
                self._room.acquire()
            yield
        return items.close()

    def _post(self, job: Job, callback: Callable[[Any], object] | None, value: object) -> None:
        if callback:
            self._called.emit(lambda: job.cancelled or self._closing or callback(value))

    def _call(self, function: Callable[[], object]) -> None:
        try:
            function()
        except Exception as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        self.failed.emit(describe(error))


class Tasks(QObject):
    """The jobs that the user sees in the status bar and can stop."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._progress: dict[Job, Progress] = {}

    def __contains__(self, job: Job | None) -> bool:
        return job in self._progress

    @property
    def newest(self) -> Progress | None:
        return next(reversed(self._progress.values()), None)

    def start(self, worker: Worker, title: str, job: Job) -> Job:
        """Progress that the job yields is shown in place of the title, unless the job takes its own items."""
        on_done, on_error = job.on_done, job.on_error or worker.report

        def take(item: object) -> None:
            if isinstance(item, Progress):
                self.report(job, item)

        def end(callback: Callable[[Any], object] | None, value: object) -> None:
            self._forget(job)
            if callback:
                callback(value)

        job.on_item, job.on_done, job.on_error = job.on_item or take, partial(end, on_done), partial(end, on_error)
        self.report(job, Progress(title, 0, 0))
        return worker.submit(job)

    def report(self, job: Job, progress: Progress) -> None:
        self._progress[job] = progress
        self.changed.emit()

    def stop(self, job: Job | None) -> None:
        if job:
            job.cancel()
            self._forget(job)

    def stop_all(self) -> None:
        for job in list(self._progress):
            self.stop(job)

    def _forget(self, job: Job) -> None:
        self._progress.pop(job, None)
        self.changed.emit()


class Throttle(QTimer):
    """Turns a burst of requests into one call, at most `interval_ms` after the first."""

    def __init__(self, parent: QObject, interval_ms: int, call: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=interval_ms)
        self.timeout.connect(call)

    def request(self) -> None:
        if not self.isActive():
            self.start()
