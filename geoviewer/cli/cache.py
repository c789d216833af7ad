"""`geoviewer index` and `geoviewer cache`."""

from typing import Annotated

import typer

from geoviewer.cli import options
from geoviewer.cli.output import follow, say
from geoviewer.geo.settings import Device, Settings


def index(
    mosaic: options.MosaicPath,
    altitude: Annotated[float, typer.Option(metavar="METRES", min=8, max=3000, help="Of the flights to come.")] = 85,
    device: options.DeviceChoice = Device.AUTO,
    model: options.Model = None,
    crs: options.Crs = None,
    corners: options.Corners = None,
) -> None:
    """Index a whole mosaic ahead of time. Stopped, it goes on where it was. `locate` indexes what it needs anyway."""
    from geoviewer.mosaic import open_mosaic

    with open_mosaic(options.mosaic_source(mosaic, crs, corners)) as opened:
        from geoviewer.locate.pipeline import Locator

        follow(Locator(opened, Settings(device=device, model=model)).index(altitude))
        say(f"{opened.name} is indexed in {opened.cache_folder()}")


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete all that can be computed again.")] = False,
) -> None:
    """Show the cache's place and size."""
    from geoviewer.geo.paths import cache_dir
    from geoviewer.mosaic import cache_size_bytes, clear_cache

    if clear:
        clear_cache()
    say(f"{cache_dir()} holds {cache_size_bytes() / 1e6:.0f} MB.")
