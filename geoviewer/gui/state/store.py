"""The open project and its mosaic. All of this runs on one worker, so changes and their snapshots keep their order."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from geoviewer.export import RunInfo
from geoviewer.flight import import_flight
from geoviewer.geo.errors import InputError, MosaicError, ProjectError
from geoviewer.geo.photo import Photo
from geoviewer.geo.results import Review
from geoviewer.gui.state.arrival import far_warning
from geoviewer.gui.state.catalogue import Catalogue
from geoviewer.mosaic import Mosaic, open_mosaic
from geoviewer.project import SUFFIX, Project


@dataclass(frozen=True, slots=True)
class Snapshot:
    project: Project | None = None
    path: Path | None = None
    info: RunInfo = field(default_factory=RunInfo)
    mosaic: Mosaic | None = None
    catalogue: Catalogue = field(default_factory=Catalogue)
    far_warning: str = ""


class Store:
    def __init__(self, autosaves: Path, on_snapshot: Callable[[Snapshot], object]) -> None:
        self.autosaves = autosaves.resolve()
        self.mosaic: Mosaic | None = None
        self._project: Project | None = None
        self._shown_mosaic: Mosaic | None = None
        self._on_snapshot = on_snapshot

    @property
    def project(self) -> Project:
        """Work starts in a file of its own, so that nothing waits to be saved."""
        if self._project is None:
            self._project = Project.create(
                self.autosaves / f"{datetime.now():%Y-%m-%d %H.%M} {secrets.token_hex(2)}{SUFFIX}"
            )
        return self._project

    def is_autosave(self, path: Path | None) -> bool:
        """Any thread."""
        return path is not None and path.parent == self.autosaves

    def publish(self) -> None:
        if (project := self._project) is None:
            self._on_snapshot(Snapshot())
        else:
            catalogue = Catalogue(project.records(), self.mosaic.frame if self.mosaic else None)
            far = far_warning(catalogue.recorded_en, self.mosaic) if self.mosaic else ""
            self._on_snapshot(Snapshot(project, project.path, project.info, self.mosaic, catalogue, far))
        # Only now, so that the errors of reads still under way reach a window that no longer wants them.
        if self._shown_mosaic and self._shown_mosaic is not self.mosaic:
            self._shown_mosaic.close()
        self._shown_mosaic = self.mosaic

    def open(self, path: Path) -> list[Path]:
        """Returns the files that are missing."""
        project = Project.open(path)
        if self._project and self._project.path == project.path:
            project.close()
        else:
            self.close()
            self._project = project
        return self.reopen_mosaic()

    def reopen_mosaic(self) -> list[Path]:
        """Returns the files that are missing. Results and decisions are shown even without their mosaic."""
        missing, source = self.project.missing_files(), self.project.mosaic_source
        try:
            if source:
                self.set_mosaic(open_mosaic(source))
        except MosaicError:
            if source and set(source.paths).isdisjoint(missing):
                raise
        finally:
            self.publish()
        return missing

    def set_mosaic(self, mosaic: Mosaic, *, synthetic: bool = False, credit: str | None = None) -> int:
        """Returns how many results were set aside."""
        set_aside = self.project.set_mosaic(mosaic, synthetic=synthetic, credit=credit)
        self.mosaic = mosaic
        return set_aside

    def prepare_run(self, model_id: str) -> tuple[int, list[Photo]]:
        """Returns how many results other weights had made, and the photos to locate."""
        project = self.project
        new_weights = project.info.model_id != model_id
        set_aside, pending = project.set_run(project.settings, model_id), project.pending()
        # A file that was unreadable may be whole by now, as when a copy was still under way.
        broken = {photo.name: photo.path for photo in pending if photo.problem and photo.path.is_file()}
        mended = []
        with suppress(InputError):
            again = import_flight(list(broken.values()), known=project.photos()).photos if broken else ()
            mended = [photo for photo in again if photo.name in broken and not photo.problem]
        if mended:
            project.add_photos(mended)
            pending = project.pending()
        if mended or new_weights:
            self.publish()
        return set_aside, pending

    def save_as(self, path: Path) -> None:
        if path.suffix.lower() != SUFFIX:
            raise ProjectError(f"{path.name} would not be known as a project. End its name with {SUFFIX}.")
        self._project = self._project or Project.create(None)  # a way out when the autosaves' disk is full
        old = self.project.path
        self.project.save_as(path)
        if old and self.is_autosave(old) and old != self.project.path:
            old.unlink(missing_ok=True)

    def close(self) -> None:
        project, self._project, self.mosaic = self._project, None, None
        if project:
            try:
                spent = self.is_autosave(project.path) and not _is_worth_keeping(project)
            finally:
                project.close()
            if spent and project.path:
                project.path.unlink(missing_ok=True)


def _is_worth_keeping(project: Project) -> bool:
    """A sample, which alone has a credit, can be opened again at any time, and would crowd out the user's own work."""
    if project.info.credit:
        return any(record.review != Review() for record in project.records())
    return bool(project.photos())
