"""The file that an export goes to: never an input, and replaced only once it is whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from geoviewer.geo.errors import ExportError
from geoviewer.geo.paths import replacing

SUFFIXES = (".geojson", ".json", ".csv", ".kml", ".html", ".png")
_READ_FROM_FOLDERS = (".csv", ".png")  # logs, tables of corners, photos and tiles


def check_target(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise ExportError unless an export could be written to `path`. `inputs` may be files or folders."""
    if path.suffix.lower() not in SUFFIXES:
        raise ExportError(f"{path.name} is not a kind of export. End its name with one of {', '.join(SUFFIXES)}.")
    with explaining_failure(path):
        if path.is_dir():
            raise ExportError(f"{path} is a folder. Name a file.")
        if is_input(path, inputs):
            raise ExportError(f"{path.name} is among the inputs, which are never written over. Choose another name.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise ExportError(f"{path.name} cannot be written: {folder} is not a folder. Choose another place.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise ExportError(f"{path} cannot be written: it or its folder is read-only. Choose another place.")


def is_input(path: Path, inputs: Iterable[Path]) -> bool:
    """Whether `path` is one of `inputs` under any spelling or link, or may be read as part of a folder among them."""
    resolved, inputs = Path(os.path.realpath(path)), set(inputs)
    if not resolved.exists():
        return resolved in inputs or path in inputs  # a project that is yet to be made
    places = [resolved, *resolved.parents] if path.suffix.lower() in _READ_FROM_FOLDERS else [resolved]
    stats = [place.stat() for place in places]
    for other in inputs:
        with suppress(OSError):
            stat = other.stat()
            if any(os.path.samestat(stat, own) for own in stats):
                return True
    return False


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
