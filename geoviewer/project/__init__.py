"""The project file: inputs, results and a person's decisions."""

from geoviewer.project.project import SUFFIX, Project

__all__ = ["SUFFIX", "Project"]
