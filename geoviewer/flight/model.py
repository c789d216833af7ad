"""What a user can choose about an import, and what it gives."""

from dataclasses import dataclass, field
from pathlib import Path

from geoviewer.geo.errors import LogError
from geoviewer.geo.photo import Photo

MAX_PHOTOS = 100_000


class UnknownLayoutError(LogError):
    """The log is a table, but the user must say what its columns hold, or how to read them."""


@dataclass(frozen=True, slots=True)
class ImportOptions:
    log: Path | None = None
    columns: dict[str, str] = field(default_factory=dict, hash=False)  # key of FIELDS -> the log's header; "" for none
    height_unit: str | None = None  # "m" or "ft", for heights whose header names no unit
    pitch_down_deg: float | None = None  # the log's pitch for straight down: -90, 0 or 90
    log_crs: str | None = None  # of the log's coordinates, when they are not WGS84 degrees
    day_first: bool | None = None  # how to read a date such as 01/02/2024
    clock_offset_s: float | None = None  # added to the camera's clock to give the log's
    hfov_deg: float | None = None  # the camera for the whole flight
    every_s: float | None = None  # between a video's frames
    every_m: float | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True, slots=True)
class Flight:
    photos: tuple[Photo, ...]  # in natural order, with unique names; unreadable ones have a `problem`
    skipped: tuple[Skipped, ...] = ()
    unmatched_rows: tuple[str, ...] = ()  # of the log
    unmatched_photos: tuple[str, ...] = ()  # names that the log says nothing about
    notices: tuple[str, ...] = ()
