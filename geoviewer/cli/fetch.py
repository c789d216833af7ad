"""`geoviewer fetch`."""

from pathlib import Path
from typing import Annotated

import typer


def fetch(
    address: Annotated[str, typer.Argument(help="A tile address with {z}, {x} and {y}, or a WMTS service's.")],
    corners: Annotated[
        tuple[float, float, float, float], typer.Option(metavar="WEST SOUTH EAST NORTH", help="The area, in degrees.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The GeoTIFF to write.")],
    attribution: Annotated[str | None, typer.Option(help="The provider's credit, kept in the file.")] = None,
    zoom: Annotated[int | None, typer.Option(help="By default, the first level finer than 0.5 m a pixel.")] = None,
    layer: Annotated[str | None, typer.Option(help="For a WMTS service that has several.")] = None,
    max_tiles: Annotated[int, typer.Option(help="Refuse an area that takes more tiles.")] = 2_500,
    rate: Annotated[float, typer.Option(help="Tiles a second, at most.")] = 4.0,
) -> None:
    """Build a mosaic of an area from a tile service whose terms allow it."""
    from rich.console import Console
    from rich.progress import Progress

    from geoviewer.mosaic.fetch import FetchRequest, fetching

    request = FetchRequest(address, corners, attribution, zoom, layer, max_tiles, rate)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Asking the service", total=None)
        for step in fetching(request, output):
            bar.update(task, description=step.task, completed=step.done, total=step.total)
    typer.echo(f"Wrote {output}")
