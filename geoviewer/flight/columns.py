"""What a log's headers mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import msgspec

from geoviewer.flight.values import folded
from geoviewer.geo.paths import RESOURCES

FIELDS = {
    "photo": "Photo's file name",
    "lat": "Latitude or northing",
    "lon": "Longitude or easting",
    "lat_ref": "N or S",
    "lon_ref": "E or W",
    "rel_alt_m": "Height above ground or take-off",
    "abs_alt_m": "Height above sea level",
    "heading_deg": "Camera heading",
    "pitch_deg": "Camera pitch",
    "roll_deg": "Camera roll",
    "flight_yaw_deg": "Airframe heading",
    "hfov_deg": "Horizontal field of view",
    "focal35_mm": "Focal length, 35 mm equivalent",
    "zoom": "Digital zoom",
    "time": "Time",
    "date": "Date, if apart from the time",
    "elapsed_s": "Time since the log began",
    "video_time_s": "Time in the video",
}

# Each unit in metres, degrees or seconds.
LENGTHS = dict.fromkeys(["m", "meter", "meters", "metre", "metres"], 1.0) | {"cm": 0.01, "mm": 0.001, "km": 1000.0}
LENGTHS |= dict.fromkeys(["ft", "feet", "foot"], 0.3048)
ANGLES = dict.fromkeys(["°", "deg", "degree", "degrees", "dd"], 1.0)
ANGLES |= dict.fromkeys(["rad", "radian", "radians"], 57.29577951308232)
DURATIONS = dict.fromkeys(["s", "sec", "second", "seconds"], 1.0)
DURATIONS |= dict.fromkeys(["ms", "millisecond", "milliseconds"], 0.001)
UNITS = {*LENGTHS, *ANGLES, *DURATIONS, "utc", "gmt", "local"}
_FILLERS = {"in", "decimal", "wgs84"}
_JOINED_UNIT = re.compile(r"(?<=[a-z])(?=(?:degrees?|deg|feet|meters|metres|utc)$)")


@dataclass(frozen=True, slots=True)
class Column:
    index: int
    header: str
    unit: str | None = None
    vague: bool = False  # its name does not say what it is measured from


@lru_cache(4096)
def split_header(header: str) -> tuple[str, str | None]:
    """The bare name and the unit."""
    words = re.findall(r"[^\W_]+|°", _JOINED_UNIT.sub(" ", folded(header)))
    if words in (["n", "s"], ["e", "w"]):
        return "".join(words), None
    units = [word for word in words if word in UNITS]
    dropped = UNITS | (set() if "35mm" in words else _FILLERS)
    return "".join(word for word in words if word not in dropped), units[-1] if units else None


def find_columns(headers: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    """By field. `chosen` gives a header or a column's number, and wins; where it names neither, the field has none."""
    by_name: dict[str, list[int]] = {}
    for index, header in enumerate(headers):
        for name in {"=" + folded(header), split_header(header)[0]}:
            by_name.setdefault(name, []).append(index)
    columns: dict[str, Column] = {}

    def use(field: str, index: int, *, vague: bool = False) -> None:
        columns[field] = Column(index, headers[index], split_header(headers[index])[1], vague)

    for field, header in chosen.items():
        if header and (exact := by_name.get("=" + folded(header))):
            use(field, exact[0])
        elif re.fullmatch("[1-9][0-9]{0,3}", header) and int(header) <= len(headers):
            use(field, int(header) - 1)
    for field, names in _known_names().items():
        taken = {column.index for column in columns.values()}
        for name in names if field not in chosen else ():
            found = by_name.get(("=" if "_" in name else "") + name.lstrip("?"), ())
            if free := [index for index in found if index not in taken]:
                # A time in UTC is preferred to the same in local time.
                index = next((each for each in free if split_header(headers[each])[1] == "utc"), free[0])
                use(field, index, vague=name.startswith("?"))
                break
    # AirData and Litchi count `time(millisecond)` from the log's start, beside a clock with whole seconds.
    if "elapsed_s" not in chosen and "time" in columns:
        for index in by_name.get("time", ()):
            if index != columns["time"].index and split_header(headers[index])[1] in DURATIONS:
                use("elapsed_s", index)
    return columns


@cache
def _known_names() -> dict[str, list[str]]:
    return msgspec.toml.decode((RESOURCES / "cameras" / "log_columns.toml").read_bytes(), type=dict[str, list[str]])
