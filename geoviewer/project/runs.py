"""Which stored results answer the question that the project is asking now.

A result belongs to a *run*: the mosaic, terrain model, weights, method and hints. Within a run, the *search* (its
area and depth) only decides where to look, so a verified position holds under any search whose area has it.
"""

import hashlib
from collections.abc import Callable

import msgspec

from geoviewer.export.info import RunInfo
from geoviewer.export.text import encodable
from geoviewer.geo.frames import LonLat, wrap_deg


def run_key(info: RunInfo) -> bytes:
    settings = info.settings
    dem_name = encodable(settings.dem.name) if settings.dem else None
    return _key(info.mosaic_key, dem_name, info.model_id, settings.method, settings.hints)


def search_key(info: RunInfo) -> bytes:
    return _key([(float(lon), float(lat)) for lon, lat in info.settings.search_area or ()], info.settings.deep)


def area_test(area: tuple[LonLat, ...] | None) -> Callable[[LonLat], bool]:
    """Whether a point is in the search area, which may lie across 180°."""
    if not area:
        return lambda _: True
    import shapely

    origin_lon = area[0][0]
    polygon = shapely.Polygon([(wrap_deg(lon - origin_lon), lat) for lon, lat in area])
    return lambda point: bool(shapely.intersects_xy(polygon, wrap_deg(point.lon - origin_lon), point.lat))


def _key(*values: object) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(values)).digest()[:8]
