"""Numbers, coordinates and times as logs and tags spell them."""

import re
from datetime import datetime

from geoviewer.geo.frames import LonLat

_DEGREES = re.compile(
    r"(?P<before>[NSEW])?\s*(?P<sign>[-+])?(?P<d>\d+(?:\.\d+)?)"
    r"(?:[^\w.+-]+(?P<m>\d+(?:\.\d+)?)(?:[^\w.+-]+(?P<s>\d+(?:\.\d+)?))?)?[^\w.+-]*(?P<after>[NSEW])?",
    re.ASCII,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)(?!\d)")
_YEARS = range(1900, 2200)


def position_of(lon: float | None, lat: float | None) -> LonLat | None:
    """None for a place that does not exist, and for 0, 0, which receivers write before they have a fix."""
    if lon is None or lat is None or lon == lat == 0 or abs(lon) > 180 or abs(lat) > 90:
        return None
    return LonLat(lon, lat)


def parse_degrees(text: str) -> float:
    """Decimal degrees, or degrees, minutes and seconds, with a sign or a hemisphere's letter."""
    text = re.sub("DEG(REES)?", " ", text.upper()).strip()
    match = _DEGREES.fullmatch(re.sub("(?<=[NS])O[RU]TH|(?<=[EW])[AE]ST", "", text))
    if not match or max(float(match["m"] or 0), float(match["s"] or 0)) > 60:
        raise ValueError(text)
    degrees = float(match["d"]) + float(match["m"] or 0) / 60 + float(match["s"] or 0) / 3600
    return -degrees if match["sign"] == "-" or (match["before"] or match["after"]) in ("S", "W") else degrees


def parse_iso_time(text: str) -> datetime | None:
    """ISO 8601, and the same order with EXIF's or DJI's separators."""
    if date := _YEAR_FIRST.match(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time if time.year in _YEARS else None
