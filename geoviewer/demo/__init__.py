"""Samples to try GeoViewer on: a generated town, and a real flight that is downloaded when asked for."""

from geoviewer.demo.real import downloading_real_sample
from geoviewer.demo.sample import Sample
from geoviewer.demo.synthetic import synthetic_sample

__all__ = ["Sample", "downloading_real_sample", "synthetic_sample"]
