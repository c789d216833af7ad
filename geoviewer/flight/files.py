"""Finding the photos and videos among the inputs, and giving each a name of its own."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from geoviewer.flight.model import Skipped
from geoviewer.flight.stills import is_geotiff
from geoviewer.geo.errors import InputError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp")
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v")
LOG_SUFFIXES = (".csv", ".tsv", ".txt", ".srt", ".gpx")
_UNDECODED_SUFFIXES = (".dng", ".arw", ".cr2", ".cr3", ".nef", ".raw", ".heic", ".heif")
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


@dataclass(frozen=True, slots=True)
class Found:
    path: Path  # absolute
    depth: int  # how many of the path's last parts lie below the input that named it


def find_files(inputs: Sequence[Path]) -> Iterator[Found | Skipped]:
    for given in inputs:
        path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its own name)
        if os.path.isdir(path):  # noqa: PTH112 (False, rather than an error, where access is denied)
            yield from _walk(path)
        elif not os.path.lexists(path):
            raise InputError(f"{given} does not exist. Check the path, and that its card or disk is there.")
        elif path.suffix.lower() in LOG_SUFFIXES or not path.is_file():
            yield Skipped(path, _why_skipped(path, set()) or "not a file")
        else:
            yield Found(path, 1)


def _walk(root: Path) -> Iterator[Found | Skipped]:
    folders, seen = [root], set()
    while folders:
        folder = folders.pop()
        try:
            if (real := folder.resolve()) in seen:
                continue
            seen.add(real)
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Skipped(folder, f"cannot be listed ({error.strerror})")
            continue
        siblings = {entry.name.lower() for entry in entries}
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                yield Skipped(path, "hidden, or the system's own")
            elif os.path.isdir(path):  # noqa: PTH112
                folders.insert(0 if entry.is_symlink() else len(folders), path)  # a folder's own name before a link's
            elif os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
                yield Skipped(path, "not a file")
            elif reason := _why_skipped(path, siblings):
                yield Skipped(path, reason)
            else:
                yield Found(path, len(path.parts) - len(root.parts))


def _why_skipped(path: Path, siblings: set[str]) -> str | None:
    stem, suffix = path.stem.lower(), path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return None
    if suffix in LOG_SUFFIXES:
        return "a log or other text, not a photo"
    if suffix in _UNDECODED_SUFFIXES:
        return "a raw or HEIF photo: export it as JPEG"
    if suffix not in PHOTO_SUFFIXES:
        return "not a photo or a video"
    world_files = {f"{stem}.{suffix[1]}{suffix[-1]}w", f"{stem}{suffix}w", f"{stem}.wld"}
    if not siblings.isdisjoint(world_files) or (suffix.startswith(".tif") and is_geotiff(path)):
        return "a georeferenced mosaic, not a photo"
    return None


def name_files(files: Sequence[Found], known: Mapping[Path, str]) -> dict[Path, str]:
    """Names in natural order of path. Files that would share one gain the folders above them until they differ."""
    real_folder = cache(os.path.realpath)

    def identity(path: Path) -> tuple[str, str]:
        return real_folder(path.parent), os.path.normcase(path.name)  # the same by any route to its folder

    depths = {file.path: file.depth for file in {identity(file.path): file for file in reversed(files)}.values()}
    known_names = {identity(path): name for path, name in known.items()}
    names = {path: known_names[identity(path)] for path in depths if identity(path) in known_names}
    taken = set(known.values())
    waiting, extra = [path for path in depths if path not in names], 0
    while waiting:
        wanted = [_tail(path, depths[path] + extra) for path in waiting]
        counts = Counter(wanted)
        for path, name in zip(waiting, wanted, strict=True):
            if counts[name] == 1 and name not in taken:
                names[path] = name
            elif depths[path] + extra > len(path.parts):
                names[path] = f"{name} ({len(taken) + len(names)})"
        taken.update(names[path] for path in waiting if path in names)
        waiting, extra = [path for path in waiting if path not in names], extra + 1
    return {path: names[path] for path in sorted(depths, key=_natural_key)}


def _tail(path: Path, depth: int) -> str:
    # A name that is not valid Unicode could be neither stored nor exported.
    return "/".join(path.parts[1:][-depth:]).encode(errors="replace").decode()


def _natural_key(path: Path) -> tuple[list[str], str]:
    return [re.sub("[0-9]+", lambda digits: digits[0].zfill(24), part.casefold()) for part in path.parts], str(path)
