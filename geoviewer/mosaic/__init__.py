"""Georeferenced imagery of any kind and size, read onto north-up grids in true metres."""

from geoviewer.mosaic.cache import cache_size_bytes, clear_cache
from geoviewer.mosaic.describe import describe_raster
from geoviewer.mosaic.mosaic import Mosaic, Patch, open_mosaic
from geoviewer.mosaic.source import MOSAIC_SUFFIXES, MosaicSource, is_mosaic

__all__ = [
    "MOSAIC_SUFFIXES",
    "Mosaic",
    "MosaicSource",
    "Patch",
    "cache_size_bytes",
    "clear_cache",
    "describe_raster",
    "is_mosaic",
    "open_mosaic",
]
