"""Points, outlines and the track in degrees, by the rules of RFC 7946: outlines run anticlockwise and stop at 180°."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from geoviewer.export.fields import DEGREE_DECIMALS
from geoviewer.export.style import CORRECTED, LOCATED, mark_of
from geoviewer.geo.frames import LonLat, wrap_deg
from geoviewer.geo.results import Record

Position: TypeAlias = tuple[float, float]
Line: TypeAlias = list[Position]


def map_point(record: Record) -> LonLat | None:
    """Where a map of the flight shows the photo: a person's correction, else the camera, else the photo's centre."""
    return record.review.corrected.centre if record.review.corrected else record.compared_point


def track(records: Sequence[Record]) -> list[LonLat]:
    """The flight through the located and corrected photos that nobody rejected."""
    return [point for record in records if mark_of(record) in (LOCATED, CORRECTED) and (point := map_point(record))]


def position(lonlat: Sequence[float]) -> Position:
    return round(float(lonlat[0]), DEGREE_DECIMALS), round(float(lonlat[1]), DEGREE_DECIMALS)


def is_finite(points: Sequence[Sequence[float]]) -> bool:
    return all(math.isfinite(lon + lat) for lon, lat in points)


def rings(outline: Sequence[Sequence[float]]) -> list[Line]:
    """An outline as a closed ring: two if it lies across 180°, and none if it is not a shape."""
    if len(outline) < 3 or not is_finite(outline):
        return []
    longitudes = [lon for lon, _ in outline]
    parts = _halves(outline) if max(longitudes) - min(longitudes) > 180 else [outline]
    closed = [[position(point) for point in (*part, part[0])] for part in parts]
    return [ring if area > 0 else ring[::-1] for ring in closed if (area := _signed_area(ring))]


def lines(points: Sequence[LonLat]) -> list[Line]:
    """A path, cut wherever it crosses 180°."""
    points = [point for point in points if is_finite([point])]
    if len(points) < 2:
        return []
    parts = [[position(points[0])]]
    for here, there in pairwise(points):
        if abs(there.lon - here.lon) > 180:
            edge, step = math.copysign(180, here.lon), wrap_deg(there.lon - here.lon)
            lat = here.lat + (there.lat - here.lat) * (edge - here.lon) / step if step else here.lat
            parts[-1].append(position((edge, lat)))
            parts.append([position((-edge, lat))])
        parts[-1].append(position(there))
    return parts


def _signed_area(ring: Line) -> float:
    x0, y0 = ring[0]
    return sum((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0) for (x1, y1), (x2, y2) in pairwise(ring)) / 2


def _halves(outline: Sequence[Sequence[float]]) -> list[Sequence[Sequence[float]]]:
    import shapely

    whole = shapely.Polygon([(lon % 360, lat) for lon, lat in outline])
    return [
        [(lon - west, lat) for lon, lat in part.exterior.coords[:-1]]
        for west in (0, 360)
        for part in shapely.get_parts(shapely.clip_by_rect(whole, west - 180, -90, west + 180, 90))
    ]
