"""`geoviewer locate`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoviewer.cli import flight_options as flight
from geoviewer.cli import options
from geoviewer.cli.output import follow, print_summary, say
from geoviewer.geo.errors import ExportError
from geoviewer.geo.settings import Device, Hints, Method, Settings

if TYPE_CHECKING:
    from geoviewer.api import Job

_HINTS_HELP = (
    "What the search tries first: nothing recorded; the recorded heading, pitch and height; "
    "or those and the recorded position."
)


def locate(
    mosaic: options.MosaicPath,
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Photos, folders or videos.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .geojson, .csv, .kml, .html or .png file.")],
    hints: Annotated[Hints, typer.Option(help=_HINTS_HELP)] = Hints.ATTITUDE,
    method: Annotated[Method, typer.Option(help="paper runs MBF, MH-FPI and the square alone.")] = Method.FULL,
    device: options.DeviceChoice = Device.AUTO,
    model: options.Model = None,
    deep: Annotated[bool, typer.Option("--deep", help="Search all of a large mosaic before giving up.")] = False,
    dem: Annotated[Path | None, typer.Option(help="A raster of ground heights, for slopes and elevations.")] = None,
    project: Annotated[Path | None, typer.Option(help="Keep results in this .geoviewer file, and resume it.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML report.")] = None,
    crs: options.Crs = None,
    corners: options.Corners = None,
    log: flight.Log = None,
    columns: flight.Columns = None,
    height_unit: flight.HeightUnit = None,
    pitch_down: flight.PitchDown = None,
    log_crs: flight.LogCrs = None,
    day_first: flight.DayFirst = None,
    clock_offset: flight.ClockOffset = None,
    hfov: flight.Hfov = None,
    paper_camera: Annotated[
        bool,
        typer.Option(
            "--paper-camera", help="Take the MH-FPI paper's camera in place of --hfov.", rich_help_panel=flight.CAMERA
        ),
    ] = False,
    every_s: flight.EveryS = None,
    every_m: flight.EveryM = None,
) -> None:
    """Place photos on a mosaic and write the results."""
    from geoviewer.api import Job
    from geoviewer.geo.camera import PAPER_HFOV_DEG

    if report and report.suffix.lower() != ".html":
        raise ExportError(f"The report is a web page, which {report.name} is not. End its name with .html.")
    reading = flight.import_options(
        log=log,
        columns=columns,
        height_unit=height_unit,
        pitch_down=pitch_down,
        log_crs=log_crs,
        day_first=day_first,
        clock_offset=clock_offset,
        hfov=PAPER_HFOV_DEG if paper_camera else hfov,
        every_s=every_s,
        every_m=every_m,
    )
    settings = Settings(hints, method, device, model=model, dem=dem and dem.absolute(), deep=deep)
    with Job(options.mosaic_source(mosaic, crs, corners), inputs, reading, settings, project) as job:
        finish(job, [output, *filter(None, [report])])


def finish(job: "Job", outputs: Sequence[Path]) -> None:
    """Run a job, write its exports and say how it went."""
    for path in outputs:
        job.check_export(path)
    start_s = time.perf_counter()
    follow(job.run(), lambda: job.to_do)
    for path in outputs:
        job.export(path)
    records = job.records
    print_summary(records)
    gps = "were" if job.project.info.gps_hint else "were not"
    stored = f" {len(records) - job.to_do} results were stored already." if job.to_do < len(records) else ""
    say(
        f"{time.perf_counter() - start_s:.1f} s on {job.device_label}. Recorded positions {gps} used as a hint.{stored}"
    )
    for path in outputs:
        say(f"Wrote {path}")
