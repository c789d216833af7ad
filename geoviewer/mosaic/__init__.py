"""Georeferenced imagery of any kind and size, read onto north-up grids in true metres."""

from geoviewer.mosaic.mosaic import Mosaic, Patch, open_mosaic
from geoviewer.mosaic.source import MosaicSource, is_mosaic

__all__ = ["Mosaic", "MosaicSource", "Patch", "is_mosaic", "open_mosaic"]
