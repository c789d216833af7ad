"""Exports, and the colours, statistics and plots that they share with the window."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from geoviewer.export import geojson, kml, table
from geoviewer.export.info import RunInfo
from geoviewer.export.labels import LABEL_SUFFIXES, export_labels
from geoviewer.export.rasters import RasterKind, export_rasters
from geoviewer.export.target import SUFFIXES, check_target, input_paths, write
from geoviewer.geo.errors import ExportError
from geoviewer.geo.results import Record

if TYPE_CHECKING:
    from geoviewer.mosaic import Mosaic

__all__ = [
    "LABEL_SUFFIXES",
    "SUFFIXES",
    "RasterKind",
    "RunInfo",
    "check_target",
    "export",
    "export_labels",
    "export_rasters",
]


def export(records: Sequence[Record], path: Path, info: RunInfo, mosaic: "Mosaic | None" = None) -> None:
    """Write the format that the suffix names. The report and the picture show the mosaic if it is given."""
    check_target(path, [*info.inputs, *input_paths(records, mosaic)])
    if mosaic and info.mosaic_key not in (None, mosaic.key) and path.suffix.lower() in (".html", ".png"):
        raise ExportError(f"{mosaic.name} is not the mosaic that these results were made on. Locate the photos again.")
    match path.suffix.lower():
        case ".csv":
            content = table.render(records, info)
        case ".kml":
            content = kml.render(records, info)
        case ".html":
            from geoviewer.export import report

            content = report.render(records, info, mosaic)
        case ".png":
            from geoviewer.export import picture

            content = picture.render(records, info, mosaic)
        case _:
            content = geojson.render(records, info)
    write(path, content)
