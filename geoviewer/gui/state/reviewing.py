"""A person's decisions, and taking them back."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject
from PySide6.QtGui import QUndoCommand, QUndoStack

from geoviewer.geo.placement import Placement
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Prediction, Record, Review, Status, Verdict
from geoviewer.gui.state.listing import Listing
from geoviewer.gui.state.locating import Locating
from geoviewer.gui.state.session import Session

_VERBS = {Verdict.ACCEPTED: "accept", Verdict.REJECTED: "reject", Verdict.FLAGGED: "flag", None: "unmark"}


class _Change(QUndoCommand):
    def __init__(self, text: str, make: Callable[[], object], take_back: Callable[[], object]) -> None:
        super().__init__(text)
        self._make, self._take_back = make, take_back

    def redo(self) -> None:
        self._make()

    def undo(self) -> None:
        self._take_back()


class Reviewing(QObject):
    def __init__(self, session: Session, listing: Listing, locating: Locating) -> None:
        super().__init__(session)
        self.history = QUndoStack(self)
        self._session, self._listing, self._locating = session, listing, locating
        session.project_changed.connect(self.history.clear)

    def judge(self, verdict: Verdict | None) -> None:
        """Give the selected photos a verdict. After a single one, go on to the next."""
        records = self._session.selected_records
        self._review(_VERBS[verdict], records, lambda old: Review(verdict, old.corrected))
        if verdict and len(records) == 1:
            self._listing.step(1)

    def correct(self, name: str, placement: Placement | None) -> None:
        """A rejection was of the place that the correction replaces, so it goes."""

        def corrected(old: Review) -> Review:
            return Review(None if placement and old.verdict == Verdict.REJECTED else old.verdict, placement)

        if record := self._session.catalogue.get(name):
            self._review("correct" if placement else "restore", [record], corrected)

    def snap(self) -> None:
        session = self._session
        if not (record := session.current) or not (start := record.placement):
            return

        def finish(snapped: Placement | None) -> None:
            now = session.catalogue.get(record.photo.name)
            if not snapped:
                session.tell("The photo matches nothing near where it lies. Move it closer, or leave it as placed.")
            elif now and now.placement == start:
                self.correct(record.photo.name, snapped)
                session.tell("Snapped to the map.")

        self._locating.ask("Snapping to the map", lambda locator: locator.snap(record.photo, start), finish)

    def clear_results(self) -> None:
        """Results that are set aside under other settings stay, so that undoing this loses nothing."""
        session, info = self._session, self._session.info
        results = [record.prediction for record in session.catalogue.records]
        blanks = [Prediction(result.photo, Status.PENDING) for result in results]

        def save(predictions: list[Prediction]) -> None:
            self._locating.stop()
            session.edit(lambda store: store.project.save_predictions(predictions, info))

        self.history.push(_Change("reset", lambda: save(blanks), lambda: save(results)))

    def _review(self, verb: str, records: Sequence[Record], change: Callable[[Review], Review]) -> None:
        session = self._session
        before = {record.photo.name: record.review for record in records}
        after = {name: change(review) for name, review in before.items()}

        def save(reviews: dict[str, Review]) -> None:
            session.save_reviews(reviews)
            session.select(reviews, session.current_name)

        if after != before:
            text = f"{verb} {counted(len(after), 'photo')}"
            self.history.push(_Change(text, lambda: save(after), lambda: save(before)))
