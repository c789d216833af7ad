"""A project's records, with the arrays that the table and the map need of all of them at once."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from geoviewer.export.shapes import map_point
from geoviewer.export.style import MARKS, mark_of
from geoviewer.export.summary import distances_m
from geoviewer.geo.frames import Floats, LocalFrame, LonLat
from geoviewer.geo.results import Record, Status, Verdict

STATUSES = tuple(Status)
VERDICTS = (None, *Verdict)
_MARKS = (*MARKS, None)
_OUTLINE_POINTS = 5  # a rectangle, less a corner above the horizon
_NOWHERE = (np.nan, np.nan)


class Catalogue:
    """Rows are in the project's order, which is the flight's. Unknown is NaN.

    It is made on a worker, and belongs to the GUI thread from then on.
    """

    def __init__(self, records: Sequence[Record] = (), frame: LocalFrame | None = None) -> None:
        self.records = list(records)
        self.rows = {record.photo.name: row for row, record in enumerate(records)}
        positions = [record.photo.recorded.position for record in records]
        self.frame = frame or LocalFrame(next(filter(None, positions), LonLat(0, 0)))
        self.recorded_en = self._to_en(positions)
        self.has_video = any(record.photo.video_time_s is not None for record in records)
        size = len(records)
        self.point_en = np.full((size, 2), np.nan)
        self.outline_en = np.full((size, _OUTLINE_POINTS, 2), np.nan)
        self.confidence, self.distance_m = np.full((2, size), np.nan)
        self.status, self.verdict, self.mark = np.zeros((3, size), np.intp)  # indices into STATUSES, VERDICTS and MARKS
        self.corrected = np.zeros(size, np.bool_)
        self._index(range(size), range(size))

    def __len__(self) -> int:
        return len(self.records)

    def get(self, name: str | None) -> Record | None:
        return self.records[self.rows[name]] if name in self.rows else None

    def names(self, rows: Iterable[int]) -> list[str]:
        return [self.records[row].photo.name for row in rows]

    def has_status(self, *statuses: Status) -> NDArray[np.bool_]:
        return np.isin(self.status, [STATUSES.index(status) for status in statuses])

    def covering(self, en: Floats) -> list[str]:
        """The photos that show a spot, those with it nearest their centre first."""
        place = self.frame.point(en)
        near = np.flatnonzero(((self.outline_en.min(1) <= en) & (en <= self.outline_en.max(1))).all(1))
        near = near[np.linalg.norm(self.outline_en[near, :4].mean(1) - en, axis=1).argsort()]
        return self.names(row for row in near if (placed := self.records[row].placement) and placed.covers(place))

    def update(self, records: Iterable[Record]) -> None:
        changed, moved = [], []
        for record in records:
            row = self.rows[record.photo.name]
            old, self.records[row] = self.records[row], record
            changed.append(row)
            if record.prediction is not old.prediction or record.review.corrected is not old.review.corrected:
                moved.append(row)
        self._index(changed, moved)

    def _index(self, changed: Sequence[int], moved: Sequence[int]) -> None:
        records = [self.records[row] for row in changed]
        self.verdict[changed] = [VERDICTS.index(record.review.verdict) for record in records]
        marks = {id(mark): index for index, mark in enumerate(_MARKS)}
        self.mark[changed] = [marks[id(mark_of(record))] for record in records]

        records = [self.records[row] for row in moved]
        self.status[moved] = [STATUSES.index(record.prediction.status) for record in records]
        self.confidence[moved] = np.array([record.prediction.confidence for record in records], float)
        self.corrected[moved] = [record.review.corrected is not None for record in records]
        self.distance_m[moved] = distances_m(records)
        self.point_en[moved] = self._to_en([map_point(record) for record in records])
        outlines = np.full((len(records), _OUTLINE_POINTS, 2), np.nan)
        for outline, record in zip(outlines, records, strict=True):
            if record.placement:
                footprint = record.placement.footprint
                outline[:] = footprint[0]
                outline[: len(footprint)] = footprint
        self.outline_en[moved] = self.frame.to_en(outlines)

    def _to_en(self, points: Sequence[LonLat | None]) -> Floats:
        return self.frame.to_en(np.reshape([point or _NOWHERE for point in points], (-1, 2)))
