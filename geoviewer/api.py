"""The whole job in a few calls, for scripts and the command line."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self, TypeAlias

from geoviewer.export import check_target, export
from geoviewer.flight import ImportOptions, importing
from geoviewer.geo.errors import InputError
from geoviewer.geo.results import Prediction, Record
from geoviewer.geo.settings import Device, Hints, Method, Settings
from geoviewer.geo.work import Notice, Progress
from geoviewer.mosaic import MosaicSource, open_mosaic
from geoviewer.project import Project

PathLike: TypeAlias = str | os.PathLike[str]
_NO_OPTIONS, _DEFAULTS = ImportOptions(), Settings()
_NAMES_SHOWN = 5


class Job:
    """A mosaic and its photos. Results are kept in memory, or in a project file from which a later job resumes."""

    def __init__(
        self,
        mosaic: PathLike | MosaicSource,
        inputs: PathLike | Sequence[PathLike],
        options: ImportOptions = _NO_OPTIONS,
        settings: Settings = _DEFAULTS,
        project: PathLike | None = None,
    ) -> None:
        self._inputs = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
        self._options, self._settings = options, settings
        self._project_path = None if project is None else Path(project)
        self.to_do = 0  # photos that the run has to locate, once they are imported
        self.device_label: str | None = None
        with ExitStack() as stack:
            self.mosaic = stack.enter_context(open_mosaic(mosaic if isinstance(mosaic, MosaicSource) else Path(mosaic)))
            path = self._project_path
            self.project = stack.enter_context(Project.open(path) if path and path.exists() else Project.create())
            self._open = stack.pop_all()

    def run(self) -> Iterator[Prediction | Progress | Notice]:
        """Import the photos and locate those that have no result yet. A photo's later prediction replaces its first."""
        yield from map(Notice, self.mosaic.notices)
        yield from self._import()
        yield Progress("Loading the networks", 0, 0)
        from geoviewer.locate.pipeline import Locator  # torch takes seconds to import, and bad input need not wait

        locator = Locator(self.mosaic, self._settings)
        self.device_label = locator.device_label
        if set_aside := self.project.set_mosaic(self.mosaic) + self.project.set_run(self._settings, locator.model_id):
            yield Notice(f"{set_aside} stored results are of another mosaic, model or settings, and are set aside.")
        photos = self.project.pending()
        self.to_do = len(photos)
        with closing(locator.run(photos, earlier=self.records)) as events:
            for event in events:
                if isinstance(event, Prediction):
                    self.project.save_prediction(event)
                yield event

    @property
    def records(self) -> list[Record]:
        return self.project.records()

    def check_export(self, path: PathLike) -> None:
        """Refuse a bad place for an export now, rather than after a long run."""
        named = (self._options.log, self._settings.dem, self._project_path)
        check_target(Path(path), [*self.mosaic.files, *self._inputs, *filter(None, named)])

    def export(self, path: PathLike) -> None:
        """GeoJSON, CSV, KML, an HTML report or a PNG picture, by the suffix."""
        export(self.records, Path(path), self.project.info, self.mosaic)

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _import(self) -> Iterator[Progress | Notice]:
        if self.project.missing_files():
            for path in self._inputs:
                self.project.relink(path if path.is_dir() else path.parent)
        flight = yield from importing(self._inputs, self._options, self.project.photos())
        self.project.add_photos(flight.photos)
        if self._options.log:
            self.project.add_log(self._options.log)
        if self._project_path and not self.project.path:
            self.project.save_as(self._project_path)
        yield from map(Notice, flight.notices)
        for what, names in (
            ("Skipped", [f"{skipped.path.name} ({skipped.reason.rstrip('.')})" for skipped in flight.skipped]),
            ("Rows of the log with no photo", flight.unmatched_rows),
            ("Photos that the log lacks", flight.unmatched_photos),
        ):
            if names:
                more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
                yield Notice(f"{what}: {', '.join(names[:_NAMES_SHOWN])}{more}.")


def locate_photos(
    mosaic: PathLike | MosaicSource,
    inputs: PathLike | Sequence[PathLike],
    *,
    log: PathLike | None = None,
    hints: str = "attitude",
    method: str = "full",
    device: str = "auto",
    project: PathLike | None = None,
) -> Job:
    """Run a job to its end. Read its `records`, or `export` it."""
    try:
        settings = Settings(Hints(hints), Method(method), Device(device))
    except ValueError as error:
        raise InputError(f"{error}. See the choices in `geoviewer locate --help`.") from error
    with ExitStack() as stack:
        job = stack.enter_context(Job(mosaic, inputs, ImportOptions(Path(log) if log else None), settings, project))
        for _ in job.run():
            pass
        stack.pop_all()
    return job
