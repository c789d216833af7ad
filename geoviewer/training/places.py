"""Which places are held out of training. The choice rests on their names alone, so it never changes with the seed."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
_HELD_OUT_SHARE = 0.1
_DATE = re.compile(r"_[ab]$")
_VERSION = re.compile(r"(_\d{4}-\d{4})?(-copy)?(_[ab])?$")  # what differs between the files of one place

Files = list[tuple[Path, ...]]


def held_out(places: Iterable[str]) -> set[str]:
    """A tenth of the places, rounded up."""
    shuffled = sorted(set(places), key=_shuffled_order)
    return set(shuffled[: math.ceil(len(shuffled) * _HELD_OUT_SHARE)])


def _shuffled_order(place: str) -> bytes:
    return hashlib.sha256(place.encode(errors="replace")).digest()


def images_in(folder: Path, pattern: str = "*") -> list[Path]:
    return sorted(p for p in folder.glob(pattern) if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))


def split_files(folder: Path) -> tuple[Files, Files]:
    """The scenes to train on, and those held out. A scene is one file, or `x_a` and `x_b` for two dates.

    Each subfolder gives up its own tenth. Subfolders of a single place count as one.
    """
    sources: dict[Path | None, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in images_in(folder, "**/*"):
        sources[path.parent][_VERSION.sub("", path.stem)].append(path)
    for parent in [parent for parent, places in sources.items() if parent and len(places) == 1]:
        (sources[None][parent.relative_to(folder).as_posix()],) = sources.pop(parent).values()
    split: tuple[Files, Files] = [], []
    for places in sources.values():
        apart = held_out(places)
        for place in sorted(places, key=_shuffled_order):
            scenes = defaultdict(list)
            for path in places[place]:
                scenes[_DATE.sub("_", path.stem), path.suffix].append(path)
            split[place in apart].extend(map(tuple, scenes.values()))
    return split
