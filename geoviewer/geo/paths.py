"""Where GeoViewer's own files are, and the one way in which it writes a file."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the data inside the package; a checkout has it at the top level.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
RESOURCES = _DATA / "resources"
MODELS = _DATA / "models"


def cache_dir() -> Path:
    return Path(os.environ.get("GEOVIEWER_CACHE") or platformdirs.user_cache_dir("geoviewer", appauthor=False))


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once it is whole, so a failure leaves the old file as it was."""
    scratch = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        yield scratch
        if durable:  # a cache need not outlast a power cut
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
