"""The File menu: asking for inputs, reporting what arrived, saving and exporting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from geoviewer.flight import LOG_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES, ImportOptions, UnknownLayoutError
from geoviewer.geo.plural import counted
from geoviewer.gui import words
from geoviewer.gui.actions import Actions
from geoviewer.gui.dialogs.flight import ask_camera, ask_sampling, show_arrival
from geoviewer.gui.dialogs.forms import Dialog, ask_paths
from geoviewer.gui.dialogs.log import LogDialog
from geoviewer.gui.dialogs.mosaic import ask_fetch, ask_georeference
from geoviewer.gui.preferences import Preferences
from geoviewer.gui.state.arrival import Arrival
from geoviewer.gui.state.session import Message
from geoviewer.gui.workbench import Workbench
from geoviewer.mosaic import MOSAIC_SUFFIXES, MosaicSource
from geoviewer.mosaic.georeference import Corners
from geoviewer.project import SUFFIX

if TYPE_CHECKING:
    from geoviewer.mosaic.fetch import FetchRequest

_Mode = QFileDialog.FileMode
_AROUND_FLIGHT_M = 300


def _kinds(name: str, suffixes: Iterable[str]) -> str:
    return f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"


class Files(QObject):
    def __init__(self, window: QWidget, bench: Workbench, actions: Actions, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._bench, self._preferences = window, bench, preferences
        self._session, self._intake = session, intake = bench.session, bench.intake
        self._warned: object = None
        mosaics, projects = _kinds("Mosaics", MOSAIC_SUFFIXES), _kinds("Projects", [SUFFIX])
        photos, logs = _kinds("Photos and videos", PHOTO_SUFFIXES + VIDEO_SUFFIXES), _kinds("Logs", LOG_SUFFIXES)
        takers: dict[str, tuple[_Mode, str, Callable[[list[Path]], object]]] = {
            "open": (_Mode.ExistingFile, projects, lambda paths: intake.open_project(paths[0])),
            "relink": (_Mode.Directory, "", lambda paths: intake.relink(paths[0])),
            "mosaic": (_Mode.ExistingFiles, mosaics, lambda paths: intake.open_mosaic(MosaicSource(tuple(paths)))),
            "tiles": (_Mode.Directory, "", lambda paths: intake.open_mosaic(MosaicSource(tuple(paths)))),
            "folder": (_Mode.Directory, "", intake.add_photos),
            "photos": (_Mode.ExistingFiles, photos, intake.add_photos),
            "log": (_Mode.ExistingFile, logs, lambda paths: self._map_log(ImportOptions(log=paths[0]))),
        }
        for name, taker in takers.items():
            actions.on(name, partial(self._ask, "inputs", actions[name].text().rstrip("…"), *taker))
        self._relink = actions["relink"].trigger
        actions.on("new", intake.new_project)
        actions.on("save_as", lambda: self.ask_output("Save the project", f"flight{SUFFIX}", self._save_as))
        actions.on("fetch", lambda: ask_fetch(window, self._flight_area(), self._fetch))
        actions.on("camera", lambda: ask_camera(window, session, intake.join))
        actions.on("sampling", self._sample_videos)
        actions.on("remove", self._remove)
        actions.on("demo", lambda: intake.open_sample("synthetic"))
        actions.on("real_demo", lambda: intake.open_sample("real"))
        intake.arrived.connect(self._report)
        intake.found_missing.connect(self._report_missing)
        intake.log_refused.connect(self._report_log)
        intake.needs_georeference.connect(
            lambda source, error: ask_georeference(window, source, error, intake.open_mosaic)
        )
        session.changed.connect(self._warn_if_far)
        session.mosaic_changed.connect(self._report_mosaic)

    def ask_raster(self, title: str, then: Callable[[Path], object]) -> None:
        kinds = _kinds("Rasters", [".tif", ".tiff", ".vrt"])
        self._ask("inputs", title, _Mode.ExistingFile, kinds, lambda paths: then(paths[0]))

    def ask_output(self, title: str, name: str, then: Callable[[Path], object]) -> None:
        """For a file like `name`, or for a folder if that is empty."""
        mode, kinds = (_Mode.AnyFile, f"*{Path(name).suffix}") if name else (_Mode.Directory, "")
        self._ask("outputs", title, mode, kinds, lambda paths: then(paths[0]), name)

    def _ask(
        self, purpose: str, title: str, mode: _Mode, kinds: str, then: Callable[[list[Path]], object], name: str = ""
    ) -> None:
        def take(paths: list[Path]) -> None:
            self._preferences.setValue(f"folders/{purpose}", str(paths[0].parent))
            then(paths)

        ask_paths(self._window, title, self._preferences.folder(purpose), mode, kinds, take, name)

    def _save_as(self, path: Path) -> None:
        def saved(_: None) -> None:
            self._session.tell(f"Saved as {path.name}. Every result and decision goes there as it happens.")

        self._session.edit(lambda store: store.save_as(path), saved)

    def _fetch(self, request: "FetchRequest") -> None:
        from geoviewer.mosaic.fetch import fetching

        def start(path: Path) -> None:
            self._intake.download_mosaic(lambda: fetching(request, path))

        self.ask_output("Save the mosaic", "mosaic.tif", start)

    def _flight_area(self) -> Corners | None:
        en = self._session.catalogue.recorded_en
        if not len(en := en[np.isfinite(en).all(1)]):
            return None
        box = self._session.frame.to_lonlat([en.min(0) - _AROUND_FLIGHT_M, en.max(0) + _AROUND_FLIGHT_M])
        west, south, east, north = box.ravel().tolist()
        return west, south, east, north

    def _map_log(self, options: ImportOptions) -> None:
        self._session.told.emit(Message("log"))
        LogDialog(self._window, self._bench, options, self._intake.join).open()

    def _sample_videos(self) -> None:
        ask_sampling(self._window, self._intake.options, self._intake.sample_videos)

    def _remove(self) -> None:
        names = self._session.selected

        def remove() -> None:
            self._session.edit(lambda store: store.project.remove_photos(names))

        intro = "Their results and decisions go with them, and this cannot be undone. The files are not touched."
        Dialog(self._window, f"Remove {counted(len(names), 'photo')}?", intro, None, "Remove", remove).open()

    def _report(self, arrival: Arrival) -> None:
        options, offers = self._intake.options, list[tuple[str, Callable[[], object]]]()
        if arrival.lone_photo:
            self._session.select([arrival.lone_photo])
        if arrival.groups:
            offers.append(("Details", lambda: show_arrival(self._window, arrival)))
        if options.log:
            offers.append(("Log columns", lambda: self._map_log(options)))
        if self._session.catalogue.has_video:
            offers.append(("Video sampling", self._sample_videos))
        message = Message("arrival", arrival.headline, "warning" if arrival.troubled else "info", tuple(offers))
        self._session.told.emit(replace(message, fleeting=not offers))

    def _report_log(self, options: ImportOptions, error: Exception) -> None:
        if isinstance(error, UnknownLayoutError):
            self._map_log(options)
        else:
            offer = "Log columns", lambda: self._map_log(options)
            self._session.told.emit(Message("log", words.without_options(str(error)), "error", (offer,)))

    def _report_missing(self, paths: Sequence[Path]) -> None:
        lead = f"Not found: {counted(len(paths), 'file')}, such as"
        text = f"{lead} {paths[0]}. Results and decisions are safe." if paths else ""
        self._session.told.emit(Message("missing", text, "warning", (("Relink", self._relink),)))

    def _report_mosaic(self) -> None:
        notices = self._session.mosaic.notices if self._session.mosaic else ()
        self._session.told.emit(Message("mosaic", " ".join(notices[:3]), "warning"))

    def _warn_if_far(self) -> None:
        """Once for each cause, so that it stays away when dismissed."""
        warning = "" if self._session.gps_hidden else self._session.far_warning
        if (cause := (self._session.info.mosaic_key, self._session.path, warning)) != self._warned:
            self._warned = cause
            self._session.told.emit(Message("far", warning, "warning"))
