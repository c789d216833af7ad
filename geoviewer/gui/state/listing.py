"""Which photos the table and the map show, and in what order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from geoviewer.geo.results import Status, Verdict
from geoviewer.gui.state.catalogue import VERDICTS, Catalogue
from geoviewer.gui.state.session import Session

REVIEW_FILTERS: dict[str, Callable[[Catalogue], NDArray[np.bool_]]] = {
    "Any review": lambda each: np.ones(len(each), np.bool_),
    "Unreviewed": lambda each: (each.verdict == VERDICTS.index(None)) & ~each.corrected,
    "Accepted": lambda each: each.verdict == VERDICTS.index(Verdict.ACCEPTED),
    "Rejected": lambda each: each.verdict == VERDICTS.index(Verdict.REJECTED),
    "Flagged": lambda each: each.verdict == VERDICTS.index(Verdict.FLAGGED),
    "Corrected": lambda each: each.corrected,
}
_SORT_KEYS: dict[str, Callable[[Catalogue], NDArray[Any]]] = {
    "confidence": lambda each: each.confidence,
    "distance": lambda each: each.distance_m,
    "review": lambda each: each.verdict * 2 + each.corrected,
}


@dataclass(frozen=True, slots=True)
class Answer:
    """The photos that answer a question put to the map, best first, each with a note for the table."""

    title: str
    notes: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Query:
    status: Status | None = None
    review: str = "Any review"
    text: str = ""
    answer: Answer | None = None
    sort: str = "photo"  # the flight's order, or the answer's
    descending: bool = False


class Listing(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.query = Query()
        self.rows: NDArray[np.intp] = np.zeros(0, np.intp)  # of the catalogue
        session.reloaded.connect(self._refresh)
        session.changed.connect(self._refresh)
        session.project_changed.connect(self.clear)

    def ask(self, **changes: Any) -> None:
        self.query = replace(self.query, **changes)
        self._refresh()

    def clear(self) -> None:
        self.query = Query()
        self._refresh()

    def show_answer(self, answer: Answer) -> None:
        self.query = Query(answer=answer)
        self._refresh()
        self._session.select(self.names(0, 1))

    def names(self, start: int = 0, stop: int | None = None) -> list[str]:
        return self._session.catalogue.names(self.rows[start:stop].tolist())

    def place_of(self, name: str | None) -> int | None:
        places = np.flatnonzero(self.rows == self._session.catalogue.rows.get(name or "", -1))
        return int(places[0]) if len(places) else None

    def step(self, by: int) -> None:
        """Select the photo so many places on."""
        if len(self.rows):
            place = self.place_of(self._session.current_name)
            place = 0 if place is None else min(max(place + by, 0), len(self.rows) - 1)
            self._session.select(self.names(place, place + 1))

    def _refresh(self) -> None:
        catalogue, query = self._session.catalogue, self.query
        rows = np.arange(len(catalogue))
        if query.answer:
            rows = np.array([catalogue.rows[name] for name in query.answer.notes if name in catalogue.rows], np.intp)
        keep = REVIEW_FILTERS[query.review](catalogue)
        if query.status:
            keep = keep & catalogue.has_status(query.status)
        if text := query.text.strip().casefold():
            keep = keep & np.array([text in name.casefold() for name in catalogue.rows], np.bool_)
        rows = rows[keep[rows]]
        keys = np.arange(len(rows)) if query.sort == "photo" else _SORT_KEYS[query.sort](catalogue)[rows]
        self.rows = rows[np.argsort(-keys if query.descending else keys, kind="stable")]  # NaN goes last either way
        self.changed.emit()
