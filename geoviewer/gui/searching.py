"""The Locate menu: starting and stopping a run, its settings, and the model that it uses."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QToolButton, QWidget

from geoviewer.export.style import STATUS_LABELS
from geoviewer.export.text import printable
from geoviewer.geo.results import Status
from geoviewer.geo.settings import Device, Hints, Method
from geoviewer.gui.actions import Actions
from geoviewer.gui.dialogs.forms import Dialog, NumberField, form
from geoviewer.gui.files import Files
from geoviewer.gui.jobs import Job
from geoviewer.gui.map.view import MapView
from geoviewer.gui.state.session import Message
from geoviewer.gui.workbench import Workbench

if TYPE_CHECKING:
    from geoviewer.training.plan import Outcome


class Searching(QObject):
    def __init__(
        self, window: QWidget, bench: Workbench, actions: Actions, files: Files, main_map: MapView, button: QToolButton
    ) -> None:
        """`button` is labelled with the hints that are in use."""
        super().__init__(window)
        self._window, self._actions, self._files, self._map, self._button = window, actions, files, main_map, button
        self._session, self._locating = session, locating = bench.session, bench.locating
        self._demo_waits = False
        change = locating.change_settings
        actions.on("locate", self._locate)
        actions.on("stop", session.tasks.stop_all)
        actions.on("deep", lambda: change(deep=actions["deep"].isChecked()))
        actions.on("clear_area", lambda: change(search_area=None))
        actions.on("dem", self._choose_dem)
        actions.on("adapt", self._ask_to_adapt)
        actions.on_choice("hints", lambda choice: change(hints=Hints(choice)))
        actions.on_choice("method", lambda choice: change(method=Method(choice)))
        actions.on_choice("device", lambda choice: change(device=Device(choice)))
        actions.submenus["Model"].aboutToShow.connect(self._list_models)
        # Loading torch holds up every other thread, so it waits for the first sight of the map.
        main_map.mosaic_shown.connect(self._warm, Qt.ConnectionType.QueuedConnection)
        bench.intake.sample_opened.connect(self._start_demo)
        session.leaving.connect(self._forget_demo)
        locating.finished.connect(self._report)
        session.changed.connect(self._show_state)
        session.tasks.changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        actions, session, running = self._actions, self._session, self._locating.running
        catalogue, settings = session.catalogue, session.info.settings
        actions.enable(
            {
                "locate": bool(session.mosaic and len(catalogue)) and not running,
                "adapt": session.mosaic is not None and not running,
                "stop": session.tasks.newest is not None,
                "hints.position": not session.gps_hidden,
                "clear_area": settings.search_area is not None,
            }
        )
        part_done = 0 < catalogue.has_status(Status.PENDING).sum() < len(catalogue)
        actions["locate"].setIconText("Locating" if running else "Resume" if part_done else "Locate")
        for group, choice in (("hints", settings.hints), ("method", settings.method), ("device", settings.device)):
            actions.choose(group, choice)
        actions["deep"].setChecked(settings.deep)
        actions["dem"].setChecked(settings.dem is not None)
        self._button.setText(actions[f"hints.{settings.hints}"].iconText())

    def _locate(self) -> None:
        for topic in ("arrival", "news", "model"):
            self._session.told.emit(Message(topic))
        self._locating.start()

    def _start_demo(self) -> None:
        self._demo_waits = True
        if self._map.has_shown_mosaic:
            self._warm()

    def _forget_demo(self) -> None:
        self._demo_waits = False

    def _warm(self) -> None:
        if self._demo_waits:
            self._forget_demo()
            self._locate()
        else:
            self._locating.warm()

    def _report(self) -> None:
        def search_deeper() -> None:
            self._locating.change_settings(deep=True)
            self._locate()

        session = self._session
        counts = {status: int(session.catalogue.has_status(status).sum()) for status in Status}
        text = ", ".join(f"{count:,} {STATUS_LABELS[status].lower()}" for status, count in counts.items() if count)
        offers = (("Search deeper", search_deeper),) * (
            counts[Status.NOT_LOCATED] > 0 and not session.info.settings.deep
        )
        session.told.emit(Message("news", f"Finished: {text}.", offers=offers, fleeting=True))

    def _choose_dem(self) -> None:
        self._show_state()  # the tick follows the project, not the click
        if self._session.info.settings.dem:
            self._locating.change_settings(dem=None)
        else:
            self._files.ask_raster("Terrain model", lambda path: self._locating.change_settings(dem=path))

    def _list_models(self) -> None:
        from geoviewer.nets.catalogue import list_models

        menu = self._actions.submenus["Model"]
        menu.clear()
        for place, model in enumerate(list_models()):
            name = model.name if place else None
            action = menu.addAction(
                printable(model.name).replace("&", "&&"), partial(self._locating.change_settings, model=name)
            )
            action.setCheckable(True)
            action.setChecked(name == self._session.info.settings.model)

    def _ask_to_adapt(self) -> None:
        minutes = NumberField(3)
        intro = "Trains a copy of the model on this mosaic, with no photos or labels. It is kept only if it is better."
        Dialog(
            self._window,
            "Adapt to this mosaic",
            intro,
            form({"Minutes": minutes}),
            "Adapt",
            lambda: self._adapt(minutes.number(0.1, 600)),
        ).open()

    def _adapt(self, minutes: float) -> None:
        session, mosaic, settings = self._session, self._session.mosaic, self._session.info.settings

        def work() -> object:
            from geoviewer.training.adapt import adapting

            return mosaic and adapting(mosaic, settings, minutes=minutes)

        def finish(outcome: "Outcome") -> None:
            if outcome.folder:
                self._locating.change_settings(model=outcome.folder.name)
            session.told.emit(Message("model", outcome.summary))

        session.tasks.start(self._locating.worker, "Adapting the model", Job(work, finish))
