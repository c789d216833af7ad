"""A project: the inputs, each result and each decision, saved as they happen."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from geoviewer.export.info import RunInfo
from geoviewer.export.target import Inputs
from geoviewer.export.text import encodable
from geoviewer.geo.errors import ProjectError
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Prediction, Record, Review, Status
from geoviewer.geo.settings import Settings
from geoviewer.mosaic import Mosaic, MosaicSource
from geoviewer.project.codec import Codec, absolute, pack_text, unpack_text
from geoviewer.project.database import Database
from geoviewer.project.files import Stamp, find_moved, stamp_of
from geoviewer.project.runs import area_test, run_key, search_key

SUFFIX = ".geoviewer"
_SELECT_ENTRIES = "SELECT name, value, stamp FROM photos"


@dataclass(frozen=True, slots=True)
class _State:
    mosaic_source: MosaicSource | None = None
    mosaic_name: str | None = None
    mosaic_key: str | None = None
    synthetic: bool = False
    credit: str | None = None
    settings: Settings = field(default_factory=Settings)
    model_id: str | None = None
    logs: tuple[Path, ...] = ()


@dataclass(slots=True)
class _Entry:
    """A row of the table of photos."""

    photo: Photo
    stamp: Stamp | None


@dataclass(frozen=True, slots=True)
class _Outcome:
    """The part of a stored Prediction that tells whether it holds, which is much quicker to read than the whole."""

    status: Status
    placement: Placement | None = None


_Result = TypeVar("_Result", Prediction, _Outcome)


class Project:
    """Any thread may call any method. A failure is a ProjectError, and leaves what was saved before as it was.

    A result belongs to the mosaic, weights and settings that made it (see `runs`). Under others it is set aside and
    its photo is pending, until they return. A review belongs to the photo alone.
    """

    def __init__(self, path: Path | None) -> None:
        self._database = Database(_file_at(path) if path else None)
        self._codec = Codec(self.path)
        try:
            with self._database.reading() as sql:
                row = sql.execute("SELECT value FROM state").fetchone()
                self._state = self._codec.decode(row[0], _State) if row else _State()
        except ProjectError:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path | None = None) -> Self:
        """A new project at a path that is free, or in memory until `save_as`."""
        if path and os.path.lexists(path):
            raise ProjectError(f"{path.name} exists already. Open it, or choose another name.")
        project = cls(None)
        if path:
            project.save_as(path)
        return project

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(path)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path | None:
        return self._database.path

    @property
    def mosaic_source(self) -> MosaicSource | None:
        return self._state.mosaic_source

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def info(self) -> RunInfo:
        state = self._state
        return RunInfo(
            mosaic_name=state.mosaic_name,
            mosaic_key=state.mosaic_key,
            model_id=state.model_id,
            settings=state.settings,
            synthetic=state.synthetic,
            credit=state.credit,
            inputs=(*self._map_paths, *state.logs, *filter(None, [self.path])),
        )

    def set_mosaic(self, mosaic: Mosaic, *, synthetic: bool = False, credit: str | None = None) -> int:
        """Returns how many results were set aside. The same mosaic, opened again, keeps its label and its credit."""
        before = self._state if mosaic.key == self._state.mosaic_key else _State()
        return self._change(
            mosaic_source=mosaic.source,
            mosaic_name=encodable(mosaic.name),
            mosaic_key=mosaic.key,
            synthetic=synthetic or before.synthetic,
            credit=credit or before.credit,
        )

    def set_run(self, settings: Settings, model_id: str | None) -> int:
        """Returns how many results were set aside."""
        return self._change(settings=settings, model_id=model_id)

    def add_log(self, path: Path) -> None:
        """Remember a log, so that no export writes over it."""
        self._change(logs=tuple(dict.fromkeys((*self._state.logs, absolute(path)))))

    def add_photos(self, photos: Iterable[Photo]) -> None:
        """Add photos, or update those of the same name. Results that the update puts in doubt are dropped."""
        known = self._entries()
        entries, resized, rehinted = [], [], []
        for photo in photos:
            old = known.get(key := pack_text(photo.name))
            entries.append(_Entry(photo, stamp_of(photo.path, old.stamp if old else None)))
            if old and _geometry(old.photo) != _geometry(photo):
                resized.append((key,))
            elif old and old.photo.recorded != photo.recorded:
                rehinted.append((key,))
        with self._database.writing() as sql:
            _store_entries(sql, self._codec, entries)
            sql.executemany("DELETE FROM predictions WHERE name = ?", resized)
            # Hints only order the search: a verified position stands, but a miss deserves another try.
            sql.executemany("DELETE FROM predictions WHERE name = ? AND NOT located", rehinted)

    def remove_photos(self, names: Iterable[str]) -> None:
        keys = [(pack_text(name),) for name in names]
        with self._database.writing() as sql:
            for table in ("photos", "predictions", "reviews"):
                sql.executemany(f"DELETE FROM {table} WHERE name = ?", keys)

    def photos(self) -> list[Photo]:
        """In the order in which they were added."""
        return [entry.photo for entry in self._entries().values()]

    def records(self) -> list[Record]:
        """In the order of `photos`. This looks at every photo's file: one that has changed is pending."""
        entries = self._restamped_entries()
        with self._database.reading() as sql:
            rows = sql.execute("SELECT name, value FROM reviews")
            reviews = {key: self._codec.decode(value, Review) for key, value in rows}
            predictions = self._results(self.info, entries, Prediction)
        records, unreviewed = [], Review()
        for key, entry in entries.items():
            name = entry.photo.name
            prediction = predictions.get(key) or Prediction(name, Status.PENDING)
            if prediction.photo != name:
                prediction = replace(prediction, photo=name)
            records.append(Record(entry.photo, prediction, reviews.get(key, unreviewed)))
        return records

    def pending(self) -> list[Photo]:
        """What a run has yet to do: photos without a current result, and those that failed."""
        entries = self._restamped_entries()
        outcomes = self._results(self.info, entries, _Outcome)
        return [e.photo for key, e in entries.items() if key not in outcomes or outcomes[key].status == Status.FAILED]

    def save_prediction(self, prediction: Prediction, made_under: RunInfo | None = None) -> None:
        self.save_predictions([prediction], made_under)

    def save_predictions(self, predictions: Iterable[Prediction], made_under: RunInfo | None = None) -> None:
        """Give `made_under`, the project's `info` when the run began, if the mosaic or settings may have changed since.

        A result for a photo that has been removed is dropped, and a `pending` one clears the photo's results.
        """
        with self._database.writing() as sql:
            info = made_under or self.info
            for prediction in predictions:
                key, reason = pack_text(prediction.photo), prediction.reason
                row = sql.execute(f"{_SELECT_ENTRIES} WHERE name = ?", (key,)).fetchone()
                if not row or prediction.status == Status.PENDING:
                    sql.execute("DELETE FROM predictions WHERE name = ? AND run = ?", (key, run_key(info)))
                    continue
                entry = self._entry(*row)
                stamp = stamp_of(entry.photo.path, entry.stamp)
                if stamp != entry.stamp:
                    _store_entries(sql, self._codec, [_Entry(entry.photo, stamp)])
                self._drop_superseded(sql, key, info)
                stored = replace(prediction, photo=encodable(prediction.photo), reason=reason and encodable(reason))
                made_from = key, run_key(info), search_key(info), stamp.digest if stamp else None
                values = *made_from, prediction.status == Status.LOCATED, self._codec.encode(stored)
                sql.execute("REPLACE INTO predictions VALUES (?, ?, ?, ?, ?, ?)", values)

    def save_reviews(self, reviews: Mapping[str, Review]) -> None:
        """All of them or none."""
        with self._database.writing() as sql:
            rows = [(self._codec.encode(review), pack_text(name)) for name, review in reviews.items()]
            sql.executemany("REPLACE INTO reviews SELECT name, ? FROM photos WHERE name = ?", rows)

    def clear_predictions(self) -> None:
        """Forget every result, those set aside too. Reviews stay."""
        with self._database.writing() as sql:
            sql.execute("DELETE FROM predictions")

    def missing_files(self) -> list[Path]:
        """The mosaic's files, terrain model and photos that are not where they were."""
        paths = dict.fromkeys((*self._map_paths, *(photo.path for photo in self.photos())))
        return [path for path in paths if not os.path.exists(path)]  # noqa: PTH110 (Path.exists raises if denied)

    def relink(self, folder: Path) -> int:
        """Look for missing files in `folder`, their new folder or one above it. Returns how many were found."""
        entries = self._entries().values()
        stamps = {entry.photo.path: entry.stamp for entry in entries}
        moved = find_moved({path: stamps.get(path) for path in self.missing_files()}, absolute(folder))
        self.add_photos(replace(e.photo, path=moved[e.photo.path]) for e in entries if e.photo.path in moved)
        if source := self.mosaic_source:
            self._change(mosaic_source=replace(source, paths=tuple(moved.get(path, path) for path in source.paths)))
        if self.settings.dem in moved:
            self._change(settings=replace(self.settings, dem=moved[self.settings.dem]))
        return len(moved)

    def save_as(self, path: Path) -> None:
        """Copy the project to `path` and carry on there."""
        path = _file_at(path)
        with self._database.reading():  # no change may slip in between the copy and the switch
            if self.path and path in Inputs([self.path]):
                return
            entries, codec = self._entries().values(), Codec(path)
            if path in Inputs([*self.info.inputs, *(entry.photo.path for entry in entries)]):
                raise ProjectError(f"{path.name} is among the project's inputs. Choose another name.")
            with self._database.moving_to(path) as sql:
                _store_entries(sql, codec, entries)
                _store_state(sql, codec, self._state)
            self._codec = codec

    @property
    def _map_paths(self) -> tuple[Path, ...]:
        source = self._state.mosaic_source
        return (*(source.paths if source else ()), *filter(None, [self.settings.dem]))

    def _change(self, **changes: Any) -> int:
        with self._database.reading():
            state, before = replace(self._state, **changes), self.info
            if state != self._state:  # so that a read-only project can be opened on its own mosaic
                with self._database.writing() as sql:
                    _store_state(sql, self._codec, state)
                self._state = state
            if (run_key(before), search_key(before)) == (run_key(self.info), search_key(self.info)):
                return 0
            entries = self._entries()
            held, holding = (self._results(info, entries, _Outcome) for info in (before, self.info))
            return len(held.keys() - holding.keys())

    def _results(self, info: RunInfo, entries: Mapping[bytes, _Entry], kind: type[_Result]) -> dict[bytes, _Result]:
        """The results that hold under `info`: for each photo a located one if there is any, and then this search's."""
        found: dict[bytes, _Result] = {}
        ranks: dict[bytes, tuple[int, int]] = {}
        in_area = area_test(info.settings.search_area)
        columns = "name, digest, located, search = ? AS own, value"
        query = f"SELECT {columns} FROM predictions WHERE run = ? AND (own OR located)"
        with self._database.reading() as sql:
            for key, digest, located, own, value in sql.execute(query, (search_key(info), run_key(info))):
                entry = entries.get(key)
                if not entry or (entry.stamp and entry.stamp.digest != digest) or (located, own) < ranks.get(key, ()):
                    continue
                result = self._codec.decode(value, kind)
                if own or (result.placement and in_area(result.placement.centre)):
                    found[key], ranks[key] = result, (located, own)
        return found

    def _drop_superseded(self, sql: sqlite3.Connection, key: bytes, info: RunInfo) -> None:
        """A new answer replaces an earlier search's position, unless this search could not have looked there."""
        query = "SELECT rowid, value FROM predictions WHERE name = ? AND run = ? AND located"
        for row, value in sql.execute(query, (key, run_key(info))).fetchall():
            placement = self._codec.decode(value, _Outcome).placement
            if placement and area_test(info.settings.search_area)(placement.centre):
                sql.execute("DELETE FROM predictions WHERE rowid = ?", (row,))

    def _entry(self, key: bytes, value: bytes, stamp: bytes | None) -> _Entry:
        photo, name = self._codec.decode(value, Photo), unpack_text(key)
        photo = photo if photo.name == name else replace(photo, name=name)
        return _Entry(photo, self._codec.decode(stamp, Stamp) if stamp else None)

    def _entries(self) -> dict[bytes, _Entry]:
        with self._database.reading() as sql:
            return {row[0]: self._entry(*row) for row in sql.execute(f"{_SELECT_ENTRIES} ORDER BY id")}

    def _restamped_entries(self) -> dict[bytes, _Entry]:
        """With each file's stamp as it is now. Other threads need not wait while the files are looked at."""
        entries, changed = self._entries(), []
        for key, entry in entries.items():
            if (stamp := stamp_of(entry.photo.path, entry.stamp)) != entry.stamp:
                entry.stamp = stamp
                changed.append((self._codec.encode(stamp), key))
        if changed:
            # Saving only spares reading the files again, so a read-only project does without.
            with suppress(ProjectError), self._database.writing() as sql:
                sql.executemany("UPDATE photos SET stamp = ? WHERE name = ?", changed)
        return entries


def _file_at(path: Path) -> Path:
    """Paths are relative to the project's own folder, not to that of a link to it."""
    return Path(os.path.realpath(path)) if os.path.islink(path) else absolute(path)  # noqa: PTH114


def _geometry(photo: Photo) -> object:
    """What a placement and its altitude are computed from, besides the file."""
    return photo.size_px, photo.video_time_s, photo.recorded.hfov_deg


def _store_state(sql: sqlite3.Connection, codec: Codec, state: _State) -> None:
    sql.execute("REPLACE INTO state VALUES (1, ?)", (codec.encode(state),))


def _store_entries(sql: sqlite3.Connection, codec: Codec, entries: Iterable[_Entry]) -> None:
    def row(entry: _Entry) -> tuple[bytes, bytes, bytes | None]:
        photo = entry.photo
        stored = replace(photo, name=encodable(photo.name), problem=photo.problem and encodable(photo.problem))
        return pack_text(photo.name), codec.encode(stored), codec.encode(entry.stamp) if entry.stamp else None

    upsert = "ON CONFLICT (name) DO UPDATE SET value = excluded.value, stamp = excluded.stamp"
    sql.executemany(f"INSERT INTO photos (name, value, stamp) VALUES (?, ?, ?) {upsert}", map(row, entries))
