"""Numbers as the window writes them: with a decimal point in every locale, so that they can be pasted anywhere."""

import math
import re

from geoviewer.export.style import percent
from geoviewer.geo.frames import LonLat

UNKNOWN = "–"


def length(metres: float | None) -> str:
    if metres is None or not math.isfinite(metres):
        return UNKNOWN
    value, unit = (metres, "m") if metres < 999.5 else (metres / 1000, "km")
    return f"{value:,.{1 if value < 99.95 else 0}f} {unit}"


def angle(degrees: float | None) -> str:
    return UNKNOWN if degrees is None else f"{round(degrees)}°"


def share(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else percent(fraction)


def position(point: LonLat | None) -> str:
    """Latitude first, as map sites take it."""
    return f"{point.lat:.6f}, {point.lon:.6f}" if point else UNKNOWN


def without_options(message: str) -> str:
    """Less its sentences about command-line options, for which the window has fields."""
    return " ".join(part for part in re.split(r"(?<=\.) ", message) if not re.search(r"\s--[a-z]", part)) or message


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
