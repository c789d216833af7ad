"""Exports, and the colours, statistics and plots that they share with the window."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from geoviewer.export import geojson, table
from geoviewer.export.info import RunInfo
from geoviewer.export.target import SUFFIXES, check_target, write
from geoviewer.geo.results import Record

if TYPE_CHECKING:
    from geoviewer.mosaic import Mosaic

__all__ = ["SUFFIXES", "RunInfo", "check_target", "export"]


def export(records: Sequence[Record], path: Path, info: RunInfo, mosaic: "Mosaic | None" = None) -> None:
    """Write the format that the suffix names. The report and the picture show the mosaic if it is given."""
    mosaic_paths = mosaic.source.paths if mosaic else ()
    check_target(path, [*info.inputs, *mosaic_paths, *(record.photo.path for record in records)])
    match path.suffix.lower():
        case ".csv":
            content = table.render(records, info)
        case _:
            content = geojson.render(records, info)
    write(path, content)
