"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoviewer.geo.settings import Device

if TYPE_CHECKING:
    from geoviewer.mosaic import MosaicSource

_MOSAIC = "Mosaic"

MosaicPath = Annotated[Path, typer.Argument(metavar="MOSAIC", help="A georeferenced raster, or a folder of tiles.")]
Crs = Annotated[
    str | None,
    typer.Option(
        "--crs", metavar="CRS", help="For a mosaic that names none, such as EPSG:32633.", rich_help_panel=_MOSAIC
    ),
]
Corners = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option(metavar="WEST SOUTH EAST NORTH", help="For a plain image, in degrees.", rich_help_panel=_MOSAIC),
]
DeviceChoice = Annotated[Device, typer.Option(help="auto takes CUDA, then MPS, then the CPU.")]
Model = Annotated[str | None, typer.Option(help="A name from `geoviewer models`, or a model's folder.")]


def mosaic_source(path: Path, crs: str | None, corners: tuple[float, float, float, float] | None) -> "MosaicSource":
    from geoviewer.mosaic import MosaicSource

    return MosaicSource((path.absolute(),), crs, corners)
