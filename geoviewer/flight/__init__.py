"""Photos, video and flight logs: what was recorded, and the pixels."""

from geoviewer.flight.columns import FIELDS
from geoviewer.flight.describe import describe_log, describe_photo
from geoviewer.flight.files import LOG_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES
from geoviewer.flight.importer import import_flight, importing, join_log, read_pixels
from geoviewer.flight.log import LogPreview, preview_log
from geoviewer.flight.model import MAX_PHOTOS, Flight, ImportOptions, Skipped, UnknownLayoutError

__all__ = [
    "FIELDS",
    "LOG_SUFFIXES",
    "MAX_PHOTOS",
    "PHOTO_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Flight",
    "ImportOptions",
    "LogPreview",
    "Skipped",
    "UnknownLayoutError",
    "describe_log",
    "describe_photo",
    "import_flight",
    "importing",
    "join_log",
    "preview_log",
    "read_pixels",
]
