"""GeoViewer tells where drone photos were taken by matching them to a satellite mosaic."""

__version__ = "0.1.0"
