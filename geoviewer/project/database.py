"""The SQLite file under a project: its format, its transactions and its failures in plain words."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from geoviewer.geo.errors import ProjectError
from geoviewer.geo.paths import replacing

APPLICATION_ID = int.from_bytes(b"GeoV")
FORMAT_VERSION = 1

# Each `value` is a MessagePack map by field name, so a new optional field needs no new format.
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE state (id INTEGER PRIMARY KEY CHECK (id = 1), value BLOB NOT NULL);
CREATE TABLE photos (id INTEGER PRIMARY KEY, name BLOB NOT NULL UNIQUE, value BLOB NOT NULL, stamp BLOB);
CREATE TABLE reviews (name BLOB PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE predictions (
    name BLOB NOT NULL,
    run BLOB NOT NULL,
    search BLOB NOT NULL,
    digest INTEGER,  -- of the photo's file when it was located
    located INTEGER NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (name, run, search)
);
"""

_DAMAGED = "is damaged. Restore a copy, or start a new project"
_FOREIGN = "is not a GeoViewer project. Choose a .geoviewer file"
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot be saved: the disk is full. Free some space, or save the project elsewhere",
    sqlite3.SQLITE_READONLY: "cannot be saved: it is read-only or was moved. Save the project elsewhere",
    sqlite3.SQLITE_IOERR: "cannot be read or saved: the disk is full, failing or gone. Save the project elsewhere",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened or saved. Check that it and its folder exist and may be written",
    sqlite3.SQLITE_BUSY: "is being written by another program. Close that and try again",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _FOREIGN,
}


class Database:
    """One connection, which any thread may use in turn.

    A write-ahead log would commit sooner, but a copy of the one file, taken while it is open or after a crash, would
    silently lack the latest work.
    """

    def __init__(self, path: Path | None) -> None:
        """Open the file at `path`, or make an empty project in memory."""
        self.path = path
        self._lock = threading.RLock()
        with _explaining_failure(path):
            self._connection = _open(path) if path else _connect(":memory:")
            if not path:
                self._connection.executescript(_SCHEMA)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _explaining_failure(self.path):
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, which outlives the process once the block has ended."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def moving_to(self, path: Path) -> Iterator[sqlite3.Connection]:
        """A copy for the block to amend, which then takes the place of `path` and is used from there on."""
        with self._lock, _explaining_failure(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                with closing(_connect(scratch)) as copy:
                    self._connection.backup(copy)
                    copy.execute("BEGIN")
                    yield copy
                    copy.commit()
                Path(f"{path}-journal").unlink(missing_ok=True)  # an earlier file's would be replayed into this one
            connection = _open(path)
            self.close()
            self.path, self._connection = path, connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def _connect(target: str | Path) -> sqlite3.Connection:
    return sqlite3.connect(target, isolation_level=None, check_same_thread=False)


def _open(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise ProjectError(f"{path} is not a file. Check the project's path.")
    connection = _connect(path)
    try:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise ProjectError(f"{path.name} {_FOREIGN}.")
        if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise ProjectError(f"{path.name} was saved by a newer GeoViewer. Update GeoViewer to open it.")
    except Exception:
        connection.close()
        raise
    return connection


@contextmanager
def _explaining_failure(path: Path | None) -> Iterator[None]:
    name = path.name if path else "The project"
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        raise ProjectError(f"{name} {_CAUSES.get(code, f'cannot be used: {error}').rstrip('.')}.") from error
    except msgspec.DecodeError as error:
        raise ProjectError(f"{name} {_DAMAGED}.") from error
    except OSError as error:
        raise ProjectError(f"{name} cannot be opened or saved: {error.strerror}. Choose another place.") from error
