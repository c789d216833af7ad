"""`geoviewer export`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from geoviewer.cli.output import follow, print_summary, say
from geoviewer.geo.errors import ExportError


def export(
    project: Annotated[Path, typer.Argument(help="A .geoviewer file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .geojson, .csv, .kml, .html or .png file.")
    ] = None,
    heat_maps: Annotated[Path | None, typer.Option(metavar="DIR", help="Write heat maps as GeoTIFFs.")] = None,
    photos: Annotated[Path | None, typer.Option(metavar="DIR", help="Write warped photos as GeoTIFFs.")] = None,
) -> None:
    """Write a project's results and decisions."""
    from geoviewer import export as exports
    from geoviewer.mosaic import open_mosaic
    from geoviewer.project import Project

    if not (output or heat_maps or photos):
        raise ExportError("Nothing was asked for. Give -o FILE, --heat-maps DIR or --photos DIR.")
    with ExitStack() as stack:
        opened = stack.enter_context(Project.open(project))
        records, info, source = opened.records(), opened.info, opened.mosaic_source
        shows_mosaic = heat_maps or photos or (output and output.suffix.lower() in (".html", ".png"))
        mosaic = stack.enter_context(open_mosaic(source)) if source and shows_mosaic else None
        if output:
            exports.export(records, output, info, mosaic)
        for folder, kind in ((heat_maps, exports.RasterKind.HEAT_MAP), (photos, exports.RasterKind.PHOTO)):
            if folder and not mosaic:
                raise ExportError(f"{project.name} has no mosaic, so nothing is placed. Locate its photos first.")
            if folder and mosaic:
                follow(exports.export_rasters(records, folder, mosaic, kind, inputs=info.inputs))
    print_summary(records)
    for path in filter(None, (output, heat_maps, photos)):
        say(f"Wrote {path}")
