"""Telling whether an input file has changed, and finding one that has moved."""

import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_SAMPLE_BYTES = 4096


class Stamp(NamedTuple):
    """A file as it was last seen. Copying changes its time, so only `digest` says that the content has changed."""

    size: int
    modified_ns: int
    digest: int


def stamp_of(path: Path, last: Stamp | None = None) -> Stamp | None:
    """`last` if the file is untouched or out of reach, so that results outlive a removed card."""
    try:
        stat = path.stat()
        if last and (last.size, last.modified_ns) == (stat.st_size, stat.st_mtime_ns):
            return last
        digest = zlib.crc32(str(stat.st_size).encode())
        with path.open("rb", buffering=0) as file:
            for start in (0, stat.st_size // 2, max(stat.st_size - _SAMPLE_BYTES, 0)):
                file.seek(start)
                digest = zlib.crc32(file.read(_SAMPLE_BYTES), digest)
    except OSError:
        return last
    return Stamp(stat.st_size, stat.st_mtime_ns, digest)


def find_moved(missing: Mapping[Path, Stamp | None], folder: Path) -> dict[Path, Path]:
    """Each file's new path: the longest end of its old one that leads, from `folder`, to the same content."""
    found = {}
    for old, last in missing.items():
        candidates = (folder.joinpath(*old.parts[start:]) for start in range(1, len(old.parts)))
        if new := next((path for path in candidates if _is_same(path, last)), None):
            found[old] = new
    claims = Counter(found.values())
    return {old: new for old, new in found.items() if claims[new] == 1}


def _is_same(path: Path, last: Stamp | None) -> bool:
    if not last:
        return path.exists()
    stamp = stamp_of(path)
    return stamp is not None and stamp.digest == last.digest
