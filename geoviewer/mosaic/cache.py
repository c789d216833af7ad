"""What is kept on disk about each mosaic: its overviews, and what the networks made of it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from geoviewer.geo.paths import cache_dir

_DEFAULT_CAP_GB = 10.0
_MARK = "geoviewer-last-used"  # only a folder that holds this file is ours to delete


def claim(name: str) -> Path:
    """The folder of one mosaic, marked as just used. Making a new one makes room for it.

    Where the cache cannot be written, the folder does not exist.
    """
    folder = cache_dir() / "mosaics" / name
    with suppress(OSError):
        is_new = not folder.is_dir()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARK).touch()
        if is_new:
            trim(keep=name)
    return folder


def cache_size_bytes() -> int:
    return sum(map(_size_bytes, _folders()))


def clear_cache() -> int:
    """Delete all that is kept about mosaics, and return the bytes freed."""
    before = cache_size_bytes()
    for folder in _folders():
        _delete(folder)
    return before - cache_size_bytes()


def trim(keep: str) -> None:
    """Delete the mosaics that were used longest ago, until the cache is under its cap."""
    sizes = {folder: _size_bytes(folder) for folder in _folders()}
    excess = sum(sizes.values()) - _cap_gb() * 1e9
    for folder, size in sizes.items():
        if excess > 0 and folder.name != keep:
            _delete(folder)
            excess -= size


def _cap_gb() -> float:
    with suppress(KeyError, ValueError):
        return float(os.environ["GEOVIEWER_CACHE_GB"])
    return _DEFAULT_CAP_GB


def _folders() -> list[Path]:
    """The one used longest ago first."""
    used = {}
    for mark in (cache_dir() / "mosaics").glob(f"*/{_MARK}"):
        with suppress(OSError):  # another run may be deleting it
            used[mark.parent] = mark.stat().st_mtime_ns
    return sorted((folder for folder in used if not folder.is_symlink()), key=used.__getitem__)


def _size_bytes(folder: Path) -> int:
    total = 0
    for root, _, names in os.walk(folder):
        with suppress(OSError):
            total += sum(Path(root, name).lstat().st_size for name in names)
    return total


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # what Windows holds open is left, and stays ours
        (folder / _MARK).touch()
