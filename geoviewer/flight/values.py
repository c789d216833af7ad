"""Numbers, coordinates and times as logs and tags spell them. What cannot be read raises ValueError."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from geoviewer.geo.frames import LonLat

# The one character beside a number that a legacy encoding garbles is the degree sign.
_LOOKALIKES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}º˚\N{REPLACEMENT CHARACTER}", "--°°°", "\0\ufeff\u200b")
_NUMBER = re.compile(r"([-+]?(?:\d[\d., ']{0,40}\d|\d|[.,]\d{1,40})\.?(?:e[-+]?\d{1,2})?) ?([a-z]*|°)°?", re.ASCII)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+(?:[{mark}]\d*)?") for mark, other in (".,", ",.")
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}(?![\d.,e])")  # 1,234 or 1.234
_DECIMALS = re.compile(r"[-+]?\d+([.,])\d+(?![\d.,])")
_DEGREES = re.compile(
    r"(?P<before>[nsew])? ?(?P<sign>[-+])?(?P<d>\d+(?:\.\d+)?)"
    r"(?:[^\w.+-]+(?P<m>\d+(?:\.\d+)?)(?:[^\w.+-]+(?P<s>\d+(?:\.\d+)?))?)?[^\w.+-]*(?P<after>[nsew])?",
    re.ASCII,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_YEARS = range(1900, 2200)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def folded(text: str) -> str:
    """For comparing: without letter case, outer spaces, or typographic forms of plain characters."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text.translate(_LOOKALIKES))
    return text.strip().casefold()


def position_of(lon: float | None, lat: float | None) -> LonLat | None:
    """None for a place that does not exist, and for 0, 0, which receivers write before they have a fix."""
    if lon is None or lat is None or lon == lat == 0 or not (abs(lon) <= 180 and abs(lat) <= 90):
        return None
    return LonLat(lon, lat)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """From the first cell whose point or comma cannot be a thousands separator."""
    return next((match[1] for cell in cells if (match := _DECIMALS.match(cell)) and not _EITHER.match(cell)), None)


def parse_number(text: str, mark: str | None, highest: float = math.inf) -> tuple[float, str]:
    """The number in a folded cell, and any unit after it.

    Only 1,234 and 1.234 can be read two ways: they are settled by `highest`, or else by the file's decimal `mark`.
    """
    match = _NUMBER.fullmatch(text)
    if not match:
        raise ValueError(text)
    digits, unit = match.groups()
    if _EITHER.fullmatch(digits):
        if abs(int(digits[:-4] + digits[-3:])) > highest:
            mark = digits[-4]
        elif mark is None and "," in digits:
            raise ValueError(text)
        mark = mark or "."
    elif digits.count(",") + digits.count(".") > 1 and ("," in digits) != ("." in digits):
        mark = "." if "," in digits else ","
    else:
        mark = "," if digits.rfind(",") > digits.rfind(".") else "."
    if _GROUPED[mark].fullmatch(digits):
        digits = re.sub(rf"[^-\d{mark}]", "", digits)
    return float(digits.replace(mark, ".")), unit


def parse_degrees(text: str, hemispheres: str) -> float:
    """Degrees, or degrees, minutes and seconds, in folded text. `hemispheres` is "ns" or "ew"."""
    match = _DEGREES.fullmatch(re.sub("(?<=[ns])o[ru]th|(?<=[ew])[ae]st", "", re.sub("deg(rees)?", " ", text[:80])))
    if not match:
        raise ValueError(text)
    letter, minutes, seconds = match["before"] or match["after"] or "", float(match["m"] or 0), float(match["s"] or 0)
    if letter not in hemispheres or max(minutes, seconds) > 60 or (match["m"] and "." in match["d"]):
        raise ValueError(text)
    degrees = float(match["d"]) + minutes / 60 + seconds / 3600
    return -degrees if match["sign"] == "-" or letter == hemispheres[1] else degrees


def parse_iso_time(text: str) -> datetime:
    """ISO 8601, and the same order with EXIF's or DJI's separators."""
    if date := _YEAR_FIRST.match(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    return _in_era(datetime.fromisoformat(text.upper()))


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """For dates such as 01/02/2024. None where both readings fit every cell, and differ."""
    answer: bool | None = False
    for match in filter(None, map(_YEAR_LAST.search, (cell for cell in cells if not _YEAR_FIRST.search(cell)))):
        first, second = int(match[1]), int(match[3])
        if max(first, second) > 12 or match[2] == ".":
            return second <= 12
        if first != second:
            answer = None
    return answer


def parse_time(text: str, *, day_first: bool) -> datetime:
    """A whole date in folded text, however it is spelt: also as Unix time, or as a spreadsheet's serial number."""
    if re.fullmatch(r"(\d{5}|\d{10}|\d{13}|\d{16})([.,]\d*)?", text):
        number = float(text.replace(",", "."))
        if number < 1e5:
            return _in_era(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400, 3)), range(1990, 2100))
        while number >= 1e10:  # milliseconds or microseconds
            number /= 1000
        return _in_era(datetime.fromtimestamp(number, UTC))
    if date := _YEAR_LAST.match(text):
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        text = f"{date[4] if len(date[4]) == 4 else '20' + date[4]}-{month}-{day}{text[date.end() :]}"
    try:
        return parse_iso_time(text)
    except ValueError:
        return _parse_worded_time(text)


def _parse_worded_time(text: str) -> datetime:
    from dateutil import parser

    # The parser fills what is missing from a default, reads UTC+2 as POSIX does, and ignores zones that it cannot name.
    text = re.sub(r"(?:utc|gmt)(?=[-+]\d)", "", text[:80]).upper()
    try:
        time = parser.parse(
            text, default=datetime(1, 1, 1), tzinfos=lambda name, offset_s: 0 if name in ("UTC", "GMT") else offset_s
        )
        time.utcoffset()  # raises for a zone that cannot exist
    except ArithmeticError as error:
        raise ValueError(text) from error
    if not (_YEAR_FIRST.match(text) or re.search("[A-Z]{3}", text)):  # neither in figures nor with a month's name
        raise ValueError(text)
    return _in_era(time)


def _in_era(time: datetime, years: range = _YEARS) -> datetime:
    if time.year not in years:
        raise ValueError(time)
    return time
