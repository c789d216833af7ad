"""A flight log of any kind, read into values."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import Any

from geoviewer.flight.attitude import camera_attitude
from geoviewer.flight.cells import NUMBER_FIELDS, Cells
from geoviewer.flight.columns import FIELDS, Column, find_columns, split_header
from geoviewer.flight.gpx import gpx_table
from geoviewer.flight.model import ImportOptions, UnknownLayoutError
from geoviewer.flight.srt import srt_table
from geoviewer.flight.table import Table, check_size, csv_table, odm_table
from geoviewer.flight.values import folded
from geoviewer.geo.errors import LogError
from geoviewer.geo.frames import LonLat
from geoviewer.geo.photo import Recorded

MAX_LOG_BYTES = 256 << 20
_PREVIEW_ROWS = 20
_PREVIEW_POSITIONS = 2000
_CEILING_M = 500  # above take-off, for most drones
_OBLIQUE_DEG = -25  # an airframe seldom pitches further
_FILE_NAME = re.compile(r".\.(jpe?g|png|tiff?|dng|webp|bmp)$|@[\d.]+s$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Log:
    """`values` holds a list for each of FIELDS that was read, with `position` for `lat` and `lon`."""

    name: str
    format: str
    lines: list[int]
    columns: dict[str, Column]
    values: dict[str, list[Any]] = field(repr=False)
    pitch_down_deg: float
    notices: tuple[str, ...]

    def get(self, field: str, row: int) -> Any:
        return self.values[field][row] if field in self.values else None

    def recorded(self, row: int) -> Recorded:
        angles = (self.get(field, row) for field in ("heading_deg", "pitch_deg", "roll_deg"))
        values = camera_attitude(*angles, down_deg=self.pitch_down_deg)._asdict()
        values |= {f: self.get(f, row) for f in ("position", "rel_alt_m", "abs_alt_m", "flight_yaw_deg", "hfov_deg")}
        origins = {"position": "lat", "time": "time" if "time" in self.columns else "date"}
        origins["time_utc"] = origins["time"]
        if values["heading_deg"] is None and values["flight_yaw_deg"] is not None:
            values["heading_deg"], origins["heading_deg"] = values["flight_yaw_deg"] % 360, "flight_yaw_deg"
        time: datetime | None = self.get("time", row)
        if time:
            values |= {"time": time.replace(tzinfo=None), "time_utc": time.astimezone(UTC) if time.tzinfo else None}
        sources = {
            field: f"{self.name}: {self.columns[origins.get(field, field)].header}"
            for field, value in values.items()
            if value is not None
        }
        return Recorded(**values, sources=sources)


@dataclass(frozen=True, slots=True)
class LogPreview:
    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # the first few, as wide as the headers
    columns: dict[str, str]  # key of FIELDS -> header: the options' choices, and guesses for the rest
    positions: tuple[LonLat, ...] = ()  # thinned, for a map
    count: int = 0  # of rows
    problem: str | None = None  # why the log cannot be used as it is mapped now
    notices: tuple[str, ...] = ()


def read_log(path: Path, options: ImportOptions) -> Log:
    try:
        return log_from(path.name, open_table(path, options), options)
    except LogError as error:
        raise type(error)(_about(path.name, error)) from None


def preview_log(path: Path, options: ImportOptions) -> LogPreview:
    """Raises LogError only where there is no table to show."""
    try:
        table = open_table(path, options)
        first = list(islice(table.rows, _PREVIEW_ROWS))
    except LogError as error:
        raise LogError(_about(path.name, error)) from None
    width = len(table.headers)
    rows = tuple(tuple((cells + [""] * width)[:width]) for _, cells in first)
    try:
        log = log_from(path.name, replace(table, rows=chain(first, table.rows)), options)
    except LogError as error:
        guessed = {field: column.header for field, column in find_columns(table.headers, options.columns).items()}
        return LogPreview(tuple(table.headers), rows, guessed, problem=_about(path.name, error))
    places = [place for place in log.values.get("position", ()) if place]
    return LogPreview(
        tuple(table.headers),
        rows,
        {field: column.header for field, column in log.columns.items()},
        tuple(places[:: len(places) // _PREVIEW_POSITIONS + 1]),
        len(log.lines),
        notices=log.notices,
    )


def log_from(name: str, table: Table, options: ImportOptions) -> Log:
    columns = _choose_columns(table, options)
    lines, values, notices = _read_values(table, columns, options)
    if not lines:
        raise LogError("it has no rows with values. Export it again.")
    if not values.keys() & {"photo", "time", "video_time_s"}:
        raise _unknown_layout("no column of photo names or times was found", table)
    if table.format == "DJI SRT" and values.keys() == {"video_time_s"}:
        raise LogError("its subtitles hold no DJI telemetry. Use the SRT that the drone wrote.")

    notices += _settle_height(columns, values)
    down_deg = table.pitch_down_deg if options.pitch_down_deg is None else options.pitch_down_deg
    if down_deg is None:
        down_deg = -90
        notices += _settle_pitch(columns, values)
    if "lat" not in columns and len(table.headers) > len(columns):
        notices.append("no pair of latitude and longitude was found. If it has them, name them with --column.")
    return Log(name, table.format, lines, columns, values, down_deg, tuple(_about(name, each) for each in notices))


def _read_values(
    table: Table, columns: dict[str, Column], options: ImportOptions
) -> tuple[list[int], dict[str, list[Any]], list[str]]:
    """The lines that have values, the values of each field that has any, and notices."""
    lines, texts = _gather(table, columns)
    names = texts.pop("photo", [])
    if any("\N{REPLACEMENT CHARACTER}" in name for name in names):
        raise LogError('its file names are not in Unicode. Save it again as "CSV UTF-8".')
    is_timed = "time" in columns or "date" in columns
    if "photo" in columns and is_timed and not any(map(_FILE_NAME.search if columns["photo"].vague else bool, names)):
        del columns["photo"]  # a track's `name` or `frame` is not a photo's
    cells = Cells(columns, texts, lines, options)
    values: dict[str, list[Any]] = {field: cells.numbers(field) for field in NUMBER_FIELDS if field in columns}
    if "lat" in columns:
        values["position"] = cells.positions(options.log_crs or table.crs)
    if is_timed:
        try:
            values["time"] = cells.times()
        except UnknownLayoutError as error:
            if not {"photo", "video_time_s"} & columns.keys():
                raise
            cells.notices.append(f"its times are left out: {error}")

    values = {field: each for field, each in values.items() if any(value is not None for value in each)}
    kept = [  # without notes and footers
        row
        for row in range(len(lines))
        if any(each[row] is not None for each in values.values())
        or (names and (not values or _FILE_NAME.search(names[row])))
    ]
    if "photo" in columns:
        values["photo"] = names
    return [lines[row] for row in kept], {f: [each[row] for row in kept] for f, each in values.items()}, cells.notices


def _about(name: str, message: object) -> str:
    return " ".join(f"{name}: {message}".split())  # one line, whatever the cells that it quotes


def open_table(path: Path, options: ImportOptions) -> Table:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size or MAX_LOG_BYTES  # a pipe tells none
            data = file.read(min(size, MAX_LOG_BYTES) + 1)
    except OSError as error:
        raise LogError(f"it cannot be read ({error.strerror}). Check the path.") from None
    if len(data) > MAX_LOG_BYTES:
        raise LogError(f"it is over the limit of {MAX_LOG_BYTES >> 20} MB. Split it by flight.")
    text = data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip() or re.search("[\x01-\x08]", text[:4096]):
        raise LogError("it is empty, or not text. Export workbooks and DJI's own flight records as CSV first.")
    return srt_table(text) or gpx_table(text) or odm_table(text) or csv_table(text, options.columns)


def _choose_columns(table: Table, options: ImportOptions) -> dict[str, Column]:
    names = {split_header(header)[0]: header for header in table.headers}
    if "curvesize" in names:
        raise LogError("it is a Litchi mission, which is a plan and not a record. Use the flight log.")
    chosen = dict(options.columns)
    for x, y in (("x", "y"), ("easting", "northing")) if options.log_crs else ():
        if x in names and y in names:
            chosen = {"lon": names[x], "lat": names[y]} | options.columns
    columns = find_columns(table.headers, chosen)
    for name, header in chosen.items():
        if name not in FIELDS:
            raise UnknownLayoutError(f'"{name}" is not a value that a column can hold. Use {", ".join(FIELDS)}.')
        if header and name not in columns:
            raise _unknown_layout(f'it has no column "{header}"', table)
    has_values = columns.keys() - {"photo", "time", "date"}
    if not has_values and not chosen and sum(map(bool, table.headers)) > len(columns):
        raise _unknown_layout("its layout is not known", table)
    if len(lone := columns.keys() & {"lat", "lon"}) == 1:
        if chosen:
            raise _unknown_layout("only one of latitude and longitude was found", table)
        del columns[lone.pop()]
    return columns


def _unknown_layout(cause: str, table: Table) -> UnknownLayoutError:
    headers = ", ".join(header[:30] for header in table.headers[:12]) + (", ..." if len(table.headers) > 12 else "")
    return UnknownLayoutError(f"{cause}. Its columns are: {headers}. Map them, such as --column lat=HEADER.")


def _gather(table: Table, columns: dict[str, Column]) -> tuple[list[int], dict[str, list[str]]]:
    lines: list[int] = []
    texts: dict[str, list[str]] = {field: [] for field in columns}
    wanted = [
        (texts[field], column.index, str.strip if field == "photo" else folded) for field, column in columns.items()
    ]
    for line, cells in table.rows:
        lines.append(line)
        check_size(len(lines))
        for column, index, clean in wanted:
            column.append(clean(cells[index]) if index < len(cells) else "")
    return lines, texts


def _typical(values: list[float | None]) -> float:
    return median(value for value in values if value is not None)


def _settle_height(columns: dict[str, Column], values: dict[str, list[Any]]) -> list[str]:
    """A bare `altitude` is above take-off, unless that is higher than drones fly."""
    if "rel_alt_m" not in values or not columns["rel_alt_m"].vague or "abs_alt_m" in values:
        return []
    header, is_absolute = columns["rel_alt_m"].header, _typical(values["rel_alt_m"]) > _CEILING_M
    if is_absolute:
        columns["abs_alt_m"], values["abs_alt_m"] = columns.pop("rel_alt_m"), values.pop("rel_alt_m")
    datum, other = ("sea level", "rel_alt_m") if is_absolute else ("take-off", "abs_alt_m")
    return [f'"{header}" was taken as height above {datum}. If it is not, give --column "{other}={header}".']


def _settle_pitch(columns: dict[str, Column], values: dict[str, list[Any]]) -> list[str]:
    """A bare `pitch` near 0 may be the horizon, straight down or the airframe's."""
    notices = []
    if "pitch_deg" in values and columns["pitch_deg"].vague and _typical(values["pitch_deg"]) > _OBLIQUE_DEG:
        del values["pitch_deg"]
        header = columns.pop("pitch_deg").header
        notices.append(
            f'"{header}" was left out. If it is the camera\'s, say which value means down with --pitch-down.'
        )
    is_cameras = "pitch_deg" in values and columns["pitch_deg"].vague
    if "roll_deg" in values and columns["roll_deg"].vague and not is_cameras:
        del values["roll_deg"], columns["roll_deg"]  # the airframe's
    return notices
