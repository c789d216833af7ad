"""A log's cells as values in our units, a column at a time."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from typing import TypeVar

from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from geoviewer.flight.columns import ANGLES, DURATIONS, LENGTHS, Column, split_header
from geoviewer.flight.lens import HFOV_RANGE_DEG
from geoviewer.flight.model import ImportOptions, UnknownLayoutError
from geoviewer.flight.values import day_comes_first, decimal_mark, parse_degrees, parse_number, parse_time, position_of
from geoviewer.geo.frames import LonLat, stay_offline

T = TypeVar("T")

# The units that a field may have, and the values.
_ANGLE, _DURATION = (ANGLES, -360, 360), (DURATIONS, 0, 1e10)
NUMBER_FIELDS: dict[str, tuple[dict[str, float], float, float]] = {
    "rel_alt_m": (LENGTHS, -2000, 30_000),
    "abs_alt_m": (LENGTHS, -2000, 30_000),
    "heading_deg": _ANGLE,
    "pitch_deg": _ANGLE,
    "roll_deg": _ANGLE,
    "flight_yaw_deg": _ANGLE,
    "hfov_deg": (ANGLES, *HFOV_RANGE_DEG),
    "focal35_mm": ({"mm": 1}, 0, 5000),
    "zoom": ({"x": 1}, 0, 1000),
    "elapsed_s": _DURATION,
    "video_time_s": _DURATION,
}
# Usual ways to write "unknown", a spreadsheet's errors, and AirData's advertising.
_BLANK = re.compile(r"\W*|n/?a|nan|none|null|undef|unknown|#.*|.*subscription.*")
_SEA_LEVEL = re.compile(r"(.*) (?:above|(below)) sea level")  # as ExifTool prints a height


class Cells:
    """A cell that cannot be read is left out, with a notice. A column that is mostly such cells is an error."""

    def __init__(
        self, columns: dict[str, Column], texts: dict[str, list[str]], lines: list[int], options: ImportOptions
    ) -> None:
        self._columns, self._texts, self._lines, self._options = columns, texts, lines, options
        self._mark = decimal_mark(chain(*(texts.get(field, ()) for field in ("lat", "lon", *NUMBER_FIELDS))))
        self.notices: list[str] = []

    def numbers(self, field: str) -> list[float | None]:
        column, texts = self._columns[field], self._texts[field]
        units, lowest, highest = NUMBER_FIELDS[field]
        stated = column.unit if column.unit in units else self._options.height_unit
        scale = 0.1 if split_header(column.header)[0].endswith("raw") else units.get(stated or "", 1)  # Litchi's tenths
        mark = decimal_mark(texts) or self._mark

        def parse(text: str) -> float:
            if height := _SEA_LEVEL.fullmatch(text):
                text = "-" * bool(height[2]) + height[1]
            number, unit = parse_number(text, mark, highest / scale)
            value = round(number * (units.get(unit, float("nan")) if unit else scale), 6)
            if not lowest <= value <= highest:
                raise ValueError(text)
            return value

        return self._parsed(field, texts, parse, "Correct the column, name its unit, or choose another.")

    def positions(self, crs: str | None) -> list[LonLat | None]:
        system = _system(crs) if crs else None
        if system and system.is_projected:
            pairs = zip(self._lengths("lon"), self._lengths("lat"), strict=True)
        else:
            pairs = zip(self._degrees("lon", "ew", 180), self._degrees("lat", "ns", 90), strict=True)
        if not system:
            return [position_of(lon, lat) for lon, lat in pairs]
        to_wgs84 = Transformer.from_crs(system, "EPSG:4326", always_xy=True).transform
        return [None if x is None or y is None or x == y == 0 else position_of(*to_wgs84(x, y)) for x, y in pairs]

    def times(self) -> list[datetime | None]:
        """With a zone where the cell or its header gives one."""
        fields = [field for field in ("date", "time") if field in self._columns]
        texts = [_with_date(*cells) for cells in zip(*(self._texts[field] for field in fields), strict=True)]
        day_first = self._options.day_first
        if day_first is None and split_header(self._columns[fields[0]].header)[0] != "customdate":  # DJI's is American
            day_first = day_comes_first(texts)
            if day_first is None:
                raise UnknownLayoutError(
                    f'its dates, such as "{next(filter(None, texts))[:40]}", can be read two ways. '
                    "Give --day-first or --month-first."
                )
        is_utc = any(self._columns[field].unit in ("utc", "gmt") for field in fields)

        def parse(text: str) -> datetime:
            time = parse_time(text, day_first=bool(day_first))
            return time.replace(tzinfo=UTC) if is_utc and not time.tzinfo else time

        return self._parsed(fields[-1], texts, parse, "Write whole times, such as 2024-01-31 14:05:09.")

    def _degrees(self, field: str, hemispheres: str, limit: float) -> list[float | None]:
        column = self._columns[field]

        def parse(text: str) -> float:
            text = text.replace(",", ".")
            try:
                degrees = float(text) * ANGLES.get(column.unit or "", 1)
            except ValueError:
                degrees = parse_degrees(text, hemispheres)
            if not abs(degrees) <= limit:
                raise ValueError(text)
            return degrees

        remedy = "Check that latitude and longitude are not swapped, or give their system with --log-crs."
        values = self._parsed(field, self._texts[field], parse, remedy)
        in_header = re.findall("[a-z]+", column.header.lower())[-1:]  # as in "Longitude (W)"
        for index, letter in enumerate(self._texts.get(f"{field}_ref", in_header * len(values))):
            if letter in (hemispheres[1], "south", "west") and (value := values[index]):
                values[index] = -abs(value)
        return values

    def _lengths(self, field: str) -> list[float | None]:
        remedy = "Write plain numbers, in the units of the log's coordinate system."
        return self._parsed(field, self._texts[field], lambda text: parse_number(text, self._mark)[0], remedy)

    def _parsed(self, field: str, texts: list[str], parse: Callable[[str], T], remedy: str) -> list[T | None]:
        values: dict[str, T] = {}  # logs repeat themselves
        unread = set()
        for text in set(texts):
            if not _BLANK.fullmatch(text):
                try:
                    values[text] = parse(text)
                except ValueError:
                    unread.add(text)
        if unread:
            rows = [index for index, text in enumerate(texts) if text in unread]
            header = self._columns[field].header
            fault = f'"{texts[rows[0]][:40]}" under "{header}" on line {self._lines[rows[0]]} cannot be read'
            is_footer = rows == [len(texts) - 1] and len(texts) > 1
            if len(rows) > sum(text in values for text in texts) and not is_footer:
                raise UnknownLayoutError(f"{fault}. {remedy}")
            self.notices.append(f"{fault}. Such cells are left out: {len(rows):,} in all.")
        return [values.get(text) for text in texts]


def _with_date(first: str, second: str = "") -> str:
    """A date's cell and a time's as one text, unless the time has a date of its own."""
    return second if re.search(r"\d{4}[-:/.]|[-/.]\d{4} |^\d{10}", second) else f"{first} {second}".strip()


def _system(crs: str) -> CRS:
    stay_offline()
    with suppress(ProjError, UnicodeError):
        system = CRS(crs)
        if system.is_geographic or system.is_projected:
            Transformer.from_crs(system, "EPSG:4326")  # raises for another planet's
            return system
    raise UnknownLayoutError(f'"{crs[:60]}" is not a known coordinate system. Give one such as --log-crs EPSG:32633.')
