"""The file that an export goes to: never an input, and replaced only once it is whole."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from geoviewer.geo.errors import ExportError
from geoviewer.geo.paths import replacing
from geoviewer.geo.results import Record

if TYPE_CHECKING:
    from geoviewer.mosaic import Mosaic

SUFFIXES = (".geojson", ".json", ".csv", ".kml", ".html", ".png")
_READ_FROM_FOLDERS = (".csv", ".txt", ".png")  # logs, tables of corners, photos and tiles


class Inputs:
    """Files and folders that must not be written over, known under any spelling or link."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = set(paths)

    def __contains__(self, path: Path) -> bool:
        resolved = Path(os.path.realpath(path))
        if not (identity := _identity(resolved)):
            return path in self._paths  # it may yet be made, as a new project is
        folders = resolved.parents if path.suffix.lower() in _READ_FROM_FOLDERS else ()
        return not self._identities.isdisjoint([identity, *map(_identity, folders)])

    @cached_property
    def _identities(self) -> set[tuple[int, int]]:
        return {identity for path in self._paths if (identity := _identity(path))}


def input_paths(records: Iterable[Record], mosaic: "Mosaic | None") -> list[Path]:
    return [*((*mosaic.source.paths, *mosaic.files) if mosaic else ()), *(record.photo.path for record in records)]


def check_target(path: Path, inputs: Iterable[Path] = (), suffixes: Sequence[str] = SUFFIXES) -> None:
    """Raise ExportError unless an export could be written to `path`. `inputs` may be files or folders."""
    if path.suffix.lower() not in suffixes:
        raise ExportError(f"{path.name} is not a kind of export. End its name with one of {', '.join(suffixes)}.")
    with explaining_failure(path):
        if path.is_dir():
            raise ExportError(f"{path} is a folder. Name a file.")
        if path in Inputs(inputs):
            raise ExportError(f"{path.name} is among the inputs, which are never written over. Choose another name.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise ExportError(f"{path.name} cannot be written: {folder} is not a folder. Choose another place.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise ExportError(f"{path} cannot be written: it or its folder is read-only. Choose another place.")


@contextmanager
def explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise ExportError(f"{path} cannot be written: {cause}. Free some space or choose another place.") from error


def write(path: Path, content: bytes) -> None:
    with explaining_failure(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(content)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino
