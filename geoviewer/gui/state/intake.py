"""Bringing files in. Each step is a job for the store's worker, so they happen in the order they were asked for."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

from PySide6.QtCore import QObject, Signal

from geoviewer.flight import LOG_SUFFIXES, Flight, ImportOptions, importing, join_log
from geoviewer.geo.errors import InputError, LogError, MissingCrsError, MissingGeoreferenceError, MosaicError
from geoviewer.geo.results import Review
from geoviewer.geo.work import Progress
from geoviewer.gui.jobs import Job, describe
from geoviewer.gui.state.arrival import Arrival, describe_arrival
from geoviewer.gui.state.locating import set_aside_message
from geoviewer.gui.state.session import Message, Session
from geoviewer.mosaic import MosaicSource, is_mosaic, open_mosaic
from geoviewer.project import SUFFIX

Demo: TypeAlias = Literal["synthetic", "real"]
_NO_OPTIONS, _NO_SOURCE = ImportOptions(), MosaicSource(())


@dataclass(frozen=True, slots=True)
class _Sorted:
    projects: list[Path]
    mosaics: list[Path]
    logs: list[Path]
    photos: list[Path]


class Intake(QObject):
    arrived = Signal(Arrival)
    found_missing = Signal(object)  # a list of paths, which is empty if all is well
    needs_georeference = Signal(MosaicSource, object)  # and the error that says what is missing
    log_refused = Signal(ImportOptions, object)  # and the error
    sample_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.options = _NO_OPTIONS  # the log, the camera and the video sampling, as last set
        self._session, self._store, self._downloads = session, session.store, session.add_worker()
        session.project_changed.connect(self._forget)

    def open(
        self, paths: Sequence[Path], options: ImportOptions = _NO_OPTIONS, like: MosaicSource = _NO_SOURCE
    ) -> None:
        """Any mix of a project, a mosaic, photos, videos and logs. `like` gives the mosaic's CRS or corners."""

        def take(found: _Sorted) -> None:
            for path in found.projects[:1]:
                self.open_project(path)
            if found.mosaics:
                self.open_mosaic(replace(like, paths=tuple(found.mosaics)))
            logs = [options.log] * bool(options.log) + found.logs
            if found.photos:
                self.add_photos(found.photos, replace(options, log=logs.pop(0) if logs else None))
            for log in logs:
                self.join(replace(options, log=log))

        self._start("Looking at the files", lambda: _sort(paths, first_is_mosaic=bool(like.crs or like.corners)), take)

    def new_project(self) -> None:
        self._leave()
        self._session.edit(lambda store: store.close())

    def open_project(self, path: Path) -> None:
        self._leave()
        self._start(f"Opening {path.name}", lambda: self._store.open(path), self.found_missing.emit)

    def relink(self, folder: Path) -> None:
        def relink() -> list[Path]:
            self._store.project.relink(folder)
            return self._store.reopen_mosaic()

        self._start("Looking for the files", relink, self.found_missing.emit)

    def open_mosaic(self, source: MosaicSource) -> None:
        def opened(set_aside: int) -> None:
            self._session.told.emit(set_aside_message(set_aside, "another mosaic"))

        def failed(error: Exception) -> None:
            if isinstance(error, MissingCrsError | MissingGeoreferenceError):
                self.needs_georeference.emit(source, error)
            else:
                self._session.complain(describe(error))

        def work() -> int:
            set_aside = self._store.set_mosaic(open_mosaic(source))
            self._store.publish()
            return set_aside

        self._start("Opening the mosaic", work, opened, failed)

    def add_photos(self, inputs: Sequence[Path], options: ImportOptions = _NO_OPTIONS) -> None:
        def failed(error: Exception) -> None:
            if isinstance(error, LogError) and options.log:
                self.add_photos(inputs, replace(options, log=None))
            self._refuse(options, error)

        self._start("Reading photos", lambda: self._importing(inputs, options), partial(self._arrive, options), failed)

    def join(self, options: ImportOptions, only: frozenset[str] | None = None) -> None:
        """A log or a camera for the photos that are here, or for some by name."""

        def work() -> Arrival:
            if not (photos := self._store.project.photos()):
                raise InputError("A log describes photos. Add the photos first, or drop both together.")
            return self._save(
                join_log([each for each in photos if only is None or each.name in only], options), options
            )

        arrive = partial(self._arrive, options if only is None else self.options)
        self._start("Updating the photos", work, arrive, partial(self._refuse, options))

    def sample_videos(self, every_s: float | None, every_m: float | None) -> None:
        """Take the frames anew. Those that a person has reviewed stay."""
        options = replace(self.options, every_s=every_s, every_m=every_m)
        frames = [record for record in self._session.catalogue.records if record.photo.video_time_s is not None]
        videos = list(dict.fromkeys(record.photo.path for record in frames))
        spare = frozenset(record.photo.name for record in frames if record.review == Review())
        self._start("Reading videos", lambda: self._importing(videos, options, spare), partial(self._arrive, options))

    def open_sample(self, kind: Demo) -> None:
        from geoviewer.demo import Sample, downloading_real_sample, synthetic_sample

        def load(sample: Sample) -> Generator[Progress, None, None]:
            mosaic = open_mosaic(sample.mosaic)
            self._store.close()
            self._store.set_mosaic(mosaic, synthetic=sample.synthetic, credit=sample.credit)
            self._store.publish()
            yield from self._importing([sample.photos], ImportOptions(log=sample.log))

        def take(sample: Sample) -> None:
            self._start("Opening the sample", lambda: load(sample), lambda _: self.sample_opened.emit())

        self._leave()
        job = Job(synthetic_sample if kind == "synthetic" else downloading_real_sample, take)
        self._session.tasks.start(self._downloads, "Preparing the sample", job)

    def download_mosaic(self, fetch: Callable[[], Generator[Progress, None, Path]]) -> None:
        job = Job(fetch, lambda path: self.open_mosaic(MosaicSource((path,))))
        self._session.tasks.start(self._downloads, "Asking the tile service", job)

    def _leave(self) -> None:
        """Stop all that works for the open project, but for an export."""
        self._session.leaving.emit()
        for job in (*self._session.store_worker.jobs, *self._downloads.jobs):
            if job in self._session.tasks:
                self._session.tasks.stop(job)

    def _start(
        self,
        title: str,
        work: Callable[[], object],
        on_done: Callable[[Any], object],
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        self._session.told.emit(Message("error"))
        self._session.tasks.start(self._session.store_worker, title, Job(work, on_done, on_error=on_error))

    def _importing(
        self, inputs: Sequence[Path], options: ImportOptions, spare: frozenset[str] = frozenset()
    ) -> Generator[Progress, None, Arrival]:
        """The `spare` photos go unless the import brings them again."""
        store = self._store
        known = {photo.name: photo for photo in store.project.photos()}
        flight = yield from importing(inputs, options, list(known.values()))
        if not options.log and options.hfov_deg is None:
            # A photo that is dropped again keeps what a log or the flight's camera gave it.
            same = {p.name: old for p in flight.photos if (old := known.get(p.name)) and old.size_px == p.size_px}
            flight = replace(flight, photos=tuple(same.get(photo.name, photo) for photo in flight.photos))
        if not store.project.mosaic_source:
            beside = [each.path for each in flight.skipped if each.path.is_file() and is_mosaic(each.path)]
            if len(beside) == 1:
                with suppress(MosaicError):  # it stays among the skipped files
                    store.set_mosaic(open_mosaic(beside[0]))
                    flight = replace(flight, skipped=tuple(each for each in flight.skipped if each.path not in beside))
        store.project.remove_photos(spare - {photo.name for photo in flight.photos})
        return self._save(flight, options)

    def _save(self, flight: Flight, options: ImportOptions) -> Arrival:
        if options.log:
            self._store.project.add_log(options.log)
        self._store.project.add_photos(flight.photos)
        self._store.publish()
        return describe_arrival(flight, self._store.mosaic)

    def _arrive(self, options: ImportOptions, arrival: Arrival) -> None:
        kept = options if options.log else self.options
        self.options = replace(
            kept, hfov_deg=options.hfov_deg or self.options.hfov_deg, every_s=options.every_s, every_m=options.every_m
        )
        self.arrived.emit(arrival)

    def _refuse(self, options: ImportOptions, error: Exception) -> None:
        if isinstance(error, LogError) and options.log:
            self.log_refused.emit(options, error)
        else:
            self._session.complain(describe(error))

    def _forget(self) -> None:
        self.options = _NO_OPTIONS


def _sort(paths: Sequence[Path], *, first_is_mosaic: bool) -> _Sorted:
    found = _Sorted([], [], [], [])
    for path in paths:
        if path.suffix.lower() == SUFFIX:
            found.projects.append(path)
        elif is_mosaic(path) or (first_is_mosaic and not found.mosaics):
            found.mosaics.append(path)
        else:
            (found.logs if path.suffix.lower() in LOG_SUFFIXES else found.photos).append(path)
    # The importer reads a video's own subtitles.
    videos = {path.with_suffix("") for path in found.photos}
    return replace(
        found, logs=[log for log in found.logs if log.suffix.lower() != ".srt" or log.with_suffix("") not in videos]
    )
