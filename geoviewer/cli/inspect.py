"""`geoviewer inspect`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from geoviewer.cli import flight_options as flight
from geoviewer.geo.errors import InputError


def inspect(
    file: Annotated[Path, typer.Argument(help="A photo, a video, a flight log or a mosaic.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with null for what is not known.")] = False,
    crs: Annotated[str | None, typer.Option(help="For a mosaic that names no coordinate system.")] = None,
    log: flight.Log = None,
    columns: flight.Columns = None,
    height_unit: flight.HeightUnit = None,
    pitch_down: flight.PitchDown = None,
    log_crs: flight.LogCrs = None,
    day_first: flight.DayFirst = None,
    clock_offset: flight.ClockOffset = None,
    every_s: flight.EveryS = None,
    every_m: flight.EveryM = None,
) -> None:
    """Show what is read from a file, and from which tags or columns."""
    from geoviewer.flight import LOG_SUFFIXES, describe_log, describe_photo
    from geoviewer.mosaic import describe_raster, is_mosaic

    options = flight.import_options(
        log=log,
        columns=columns,
        height_unit=height_unit,
        pitch_down=pitch_down,
        log_crs=log_crs,
        day_first=day_first,
        clock_offset=clock_offset,
        every_s=every_s,
        every_m=every_m,
    )
    if crs or is_mosaic(file):
        described = describe_raster(file, crs)
    elif file.is_dir():
        raise InputError(f"{file} is a folder, and not one of tiles. Name one file in it.")
    elif file.suffix.lower() in LOG_SUFFIXES:
        described = describe_log(file, options)
    else:
        described = describe_photo(file, options)
    typer.echo(json.dumps(described, indent=1, allow_nan=False) if as_json else "\n".join(_lines(described)))


def _lines(described: dict[str, Any], indent: str = "") -> Iterator[str]:
    from geoviewer.export.text import printable

    for key, value in described.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{key}"
            yield from _lines(value, indent + "  ")
        elif value not in (None, [], {}):
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            yield f"{indent + key:<18} {printable(text)}"
