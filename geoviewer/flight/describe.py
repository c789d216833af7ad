"""What was read from one file, as plain values for `geoviewer inspect`."""

from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any

from geoviewer.flight.importer import import_flight
from geoviewer.flight.log import read_log
from geoviewer.flight.model import ImportOptions
from geoviewer.flight.stills import still_format, still_pixels
from geoviewer.geo.errors import PhotoError
from geoviewer.geo.photo import Recorded

_NUMBERS = ("rel_alt_m", "abs_alt_m", "heading_deg", "pitch_deg", "roll_deg", "flight_yaw_deg", "hfov_deg")


def describe_photo(path: Path, options: ImportOptions) -> dict[str, Any]:
    """Of a still, or of a video and its first frame."""
    flight = import_flight([path], options)
    photo = flight.photos[0]
    if photo.problem:
        raise PhotoError(photo.problem)
    recorded = photo.recorded
    size = list(photo.size_px or ())
    if photo.video_time_s is not None:
        places = [each.recorded.position for each in flight.photos]
        first = _values(recorded) | {"sources": recorded.sources}
        counts = {"count": len(places), "count_with_fix": sum(map(bool, places))}
        return {"kind": "video", "size": size, **counts, "first": first, "notices": list(flight.notices)}
    still_pixels(path, 64)  # a file that is cut off has a whole header
    return {
        "kind": "photo",
        "make": recorded.make,
        "model": recorded.model,
        "size": size,
        "pillow_format": still_format(path),
        **_values(recorded),
        "time": _photo_time(recorded),
        "hfov_basis": recorded.sources.get("hfov_deg"),
        "sources": recorded.sources,
        "notices": list(flight.notices),
    }


def describe_log(path: Path, options: ImportOptions) -> dict[str, Any]:
    log = read_log(path, options)
    first = _values(log.recorded(0))
    name = log.get("photo", 0)
    return {
        "kind": "log",
        "format": log.format,
        "count": len(log.lines),
        "count_with_fix": sum(map(bool, log.values.get("position", ()))),
        "first": first
        | {
            "time": first["time_utc"] or first["time"],
            "focal35_mm": log.get("focal35_mm", 0),
            "file": name and PureWindowsPath(name).name,  # which splits at either slash
        },
        "columns": {field: column.header for field, column in log.columns.items()},
        "notices": list(log.notices),
    }


def _values(recorded: Recorded) -> dict[str, Any]:
    lon, lat = (round(degrees, 12) for degrees in recorded.position) if recorded.position else (None, None)
    numbers = {field: getattr(recorded, field) for field in _NUMBERS}
    return {
        "lat": lat,
        "lon": lon,
        **{field: value and round(value, 6) for field, value in numbers.items()},
        "time": recorded.time and _iso(recorded.time),
        "time_utc": recorded.time_utc and _iso(recorded.time_utc),
    }


def _iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds" if time.microsecond else "seconds").replace("+00:00", "Z")


def _photo_time(recorded: Recorded) -> str | None:
    """To the second, or the date alone where the tag holds no more."""
    return recorded.time.isoformat(timespec="seconds").removesuffix("T00:00:00") if recorded.time else None
