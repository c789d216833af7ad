"""`geoviewer` and `geoviewer open`."""

from pathlib import Path
from typing import Annotated

import typer


def open_window(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="A project, or a mosaic, photos and a log.")
    ] = None,
) -> None:
    """Open the window."""
    from geoviewer.gui.app import run

    raise typer.Exit(run(paths or ()))
