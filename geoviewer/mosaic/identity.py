"""Telling quickly whether two mosaics are the same."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

_READ_BYTES = 32 << 20
_MIN_CHUNK_BYTES, _MAX_CHUNKS = 4096, 64


def identify(files: Sequence[Path], placing: object) -> tuple[str, str]:
    """A key that survives moving and copying the files, and a stricter one for the cache.

    Large files are sampled, which could miss an edit in place, so their times of change go into the second key.
    """
    digest, times = hashlib.sha256(repr(placing).encode()), []
    allowance = max(_READ_BYTES // len(files), 3 * _MIN_CHUNK_BYTES)
    chunks = min(allowance // _MIN_CHUNK_BYTES, _MAX_CHUNKS)
    for path in files:
        status, chunk_bytes = path.stat(), allowance // chunks
        digest.update(b"%d;" % status.st_size)
        with path.open("rb") as file:
            if status.st_size <= allowance:
                digest.update(file.read())
                continue
            times.append(status.st_mtime_ns)
            for index in range(chunks):
                file.seek((status.st_size - chunk_bytes) * index // (chunks - 1))
                digest.update(file.read(chunk_bytes))
    key = digest.hexdigest()[:32]
    digest.update(repr(times).encode())
    return key, digest.hexdigest()[:32] if times else key
