"""The state and the caches that the window's parts share, with their threads."""

from pathlib import Path

from PySide6.QtCore import QDeadlineTimer, QObject

from geoviewer.geo.frames import Grid
from geoviewer.gui.images import ImageCache
from geoviewer.gui.map.tiles import Tiles, read_image
from geoviewer.gui.pictures import Pictures
from geoviewer.gui.state.intake import Intake
from geoviewer.gui.state.listing import Listing
from geoviewer.gui.state.locating import Locating, MakeLocator
from geoviewer.gui.state.reviewing import Reviewing
from geoviewer.gui.state.session import Session


class Workbench:
    def __init__(self, parent: QObject, autosaves: Path, make_locator: MakeLocator) -> None:
        self.session = session = Session(parent, autosaves)
        self.intake = Intake(session)
        self.listing = Listing(session)
        self.locating = Locating(session, make_locator)
        self.reviewing = Reviewing(session, self.listing, self.locating)
        self.tiles, self.pictures = Tiles(session), Pictures(session)
        self.cuttings = ImageCache[Grid](
            session, lambda grid: read_image(session.mosaic, grid), budget_mb=16, backlog=10
        )
        session.mosaic_changed.connect(self.cuttings.clear)
        # Plots and exports take turns, as matplotlib is not safe on two threads.
        self.output_worker = session.add_worker()

    @property
    def idle(self) -> bool:
        caches = self.tiles, self.pictures, self.cuttings
        return not any(worker.jobs for worker in self.session.workers) and all(cache.idle for cache in caches)

    def close(self, patience_s: float) -> bool:
        """Wait for all that is being written, and a while for the rest. False if a thread is still running."""
        session = self.session
        session.close()
        deadline = QDeadlineTimer(round(patience_s * 1000))
        for cache in (self.tiles, self.pictures, self.cuttings):
            cache.close()
        self.output_worker.wait()
        session.store_worker.wait()
        session.store.close()
        session.store.publish()
        return all(worker.wait(deadline) for worker in session.workers)
