"""GeoViewer tells where drone photos were taken by matching them to a satellite mosaic."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from geoviewer.api import Job, locate_photos
    from geoviewer.flight import ImportOptions
    from geoviewer.geo.errors import GeoviewerError
    from geoviewer.geo.results import Prediction, Record, Status
    from geoviewer.geo.settings import Device, Hints, Method, Settings
    from geoviewer.geo.work import Notice, Progress
    from geoviewer.mosaic import MosaicSource

__version__ = "0.1.0"
__all__ = [
    "Device",
    "GeoviewerError",
    "Hints",
    "ImportOptions",
    "Job",
    "Method",
    "MosaicSource",
    "Notice",
    "Prediction",
    "Progress",
    "Record",
    "Settings",
    "Status",
    "locate_photos",
]
_HOMES = ("geo.errors", "geo.results", "geo.settings", "geo.work", "api")


def __getattr__(name: str) -> object:
    """The public names load on first use, so that the window and `--help` start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'geoviewer' has no attribute {name!r}")
    homes = (import_module(f"geoviewer.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
