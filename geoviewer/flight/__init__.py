"""Photos, video and flight logs: what was recorded, and the pixels."""

from geoviewer.flight.importer import import_flight, importing, join_log, read_pixels
from geoviewer.flight.model import Flight, ImportOptions, Skipped

__all__ = ["Flight", "ImportOptions", "Skipped", "import_flight", "importing", "join_log", "read_pixels"]
