"""`geoviewer` and `geoviewer open`."""

from pathlib import Path
from typing import Annotated

import typer

from geoviewer.cli import flight_options as flight
from geoviewer.cli import options


def open_window(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="A project, or a mosaic, photos and a log.")
    ] = None,
    log: flight.Log = None,
    crs: options.Crs = None,
    corners: options.Corners = None,
) -> None:
    """Open the window."""
    from geoviewer.gui.app import run

    raise typer.Exit(
        run(paths or (), options=flight.import_options(log=log) if log else None, crs=crs, corners=corners)
    )
