"""The options that say how photos, video and logs are read, for every command that reads them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoviewer.geo.errors import InputError

if TYPE_CHECKING:
    from geoviewer.flight import ImportOptions

_LOG, CAMERA = "Flight log", "Camera and video"


class Unit(StrEnum):
    METRES = "m"
    FEET = "ft"


Log = Annotated[
    Path | None,
    typer.Option("--log", help="A CSV, SRT, GPX or geo.txt. Its values win over the tags.", rich_help_panel=_LOG),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADER",
        help="The header or number of the column that holds a value, such as lat=Breite. Repeat it for photo, lat, "
        "lon, rel_alt_m, heading_deg, pitch_deg, time and others. With no header, the value is left out.",
        rich_help_panel=_LOG,
    ),
]
HeightUnit = Annotated[
    Unit | None, typer.Option("--height-unit", help="For heights whose header names no unit.", rich_help_panel=_LOG)
]
PitchDown = Annotated[
    float | None,
    typer.Option("--pitch-down", metavar="-90|0|90", help="The log's pitch for straight down.", rich_help_panel=_LOG),
]
LogCrs = Annotated[
    str | None,
    typer.Option("--log-crs", metavar="CRS", help="The log's coordinate system, if not WGS84.", rich_help_panel=_LOG),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.", rich_help_panel=_LOG),
]
ClockOffset = Annotated[
    float | None,
    typer.Option(
        "--clock-offset", metavar="SECONDS", help="Added to the camera's clock to give the log's.", rich_help_panel=_LOG
    ),
]
Hfov = Annotated[
    float | None,
    typer.Option("--hfov", metavar="DEGREES", help="The field of view across every photo.", rich_help_panel=CAMERA),
]
EveryS = Annotated[
    float | None,
    typer.Option(
        "--every-s", metavar="SECONDS", help="Time between a video's frames; 1 if unset.", rich_help_panel=CAMERA
    ),
]
EveryM = Annotated[
    float | None,
    typer.Option("--every-m", metavar="METRES", help="Distance between a video's frames.", rich_help_panel=CAMERA),
]


def import_options(
    *,
    log: Path | None = None,
    columns: list[str] | None = None,
    height_unit: Unit | None = None,
    pitch_down: float | None = None,
    log_crs: str | None = None,
    day_first: bool | None = None,
    clock_offset: float | None = None,
    hfov: float | None = None,
    every_s: float | None = None,
    every_m: float | None = None,
) -> "ImportOptions":
    from geoviewer.flight import ImportOptions

    mapping = {}
    for pair in columns or ():
        field, equals, header = pair.partition("=")
        if not equals:
            raise InputError(f"--column {pair} has no equals sign. Write it as FIELD=HEADER, such as lat=Breite.")
        mapping[field.strip().lower()] = header.strip()
    return ImportOptions(
        log=log,
        columns=mapping,
        height_unit=height_unit and height_unit.value,
        pitch_down_deg=pitch_down,
        log_crs=log_crs,
        day_first=day_first,
        clock_offset_s=clock_offset,
        hfov_deg=hfov,
        every_s=every_s,
        every_m=every_m,
    )
