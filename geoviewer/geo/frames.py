"""Positions on the Earth, and flat frames in true metres about them."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyproj.network
from numpy.typing import ArrayLike, NDArray
from pyproj import Geod

Floats: TypeAlias = NDArray[np.floating[Any]]
Pixels: TypeAlias = NDArray[np.uint8]

WGS84 = Geod(ellps="WGS84")


def stay_offline() -> None:
    """PROJ downloads datum grids where the environment allows it, as conda's does. GDAL has a PROJ of its own."""
    os.environ["PROJ_NETWORK"] = "OFF"
    pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]


class LonLat(NamedTuple):
    """WGS84 degrees."""

    lon: float
    lat: float

    @classmethod
    def of(cls, pair: ArrayLike) -> "LonLat":
        """From an array, as plain floats that JSON and SQLite accept."""
        return cls(*np.asarray(pair, np.float64).reshape(2).tolist())


def distance_m(a: LonLat, b: LonLat) -> float:
    return float(WGS84.inv(*a, *b)[2])


def wrap_deg(angle_deg: float) -> float:
    """The same angle from -180 up to 180."""
    return (angle_deg + 180) % 360 - 180


@dataclass(frozen=True, slots=True)
class LocalFrame:
    """Metres east and north (`en`) of an origin. Cheap to make, and safe to share between threads.

    The projection is azimuthal equidistant: lengths are true to 1 in 100,000 within 50 km.
    """

    origin: LonLat

    @property
    def crs(self) -> str:
        return f"+proj=aeqd +lon_0={self.origin.lon!r} +lat_0={self.origin.lat!r} +datum=WGS84 +units=m +no_defs"

    def to_en(self, lonlat: ArrayLike) -> Floats:
        """[..., 2] degrees to [..., 2] metres."""
        points = np.asarray(lonlat, np.float64)
        lon, lat = points.reshape(-1, 2).T.tolist()
        bearing_deg, _, range_m = WGS84.inv(*self._origins(len(lon)), lon, lat)
        bearing = np.radians(bearing_deg)
        return np.stack([np.sin(bearing) * range_m, np.cos(bearing) * range_m], -1).reshape(points.shape)

    def to_lonlat(self, en: ArrayLike) -> Floats:
        """[..., 2] metres to [..., 2] degrees."""
        points = np.asarray(en, np.float64)
        east, north = points.reshape(-1, 2).T
        bearing_deg, range_m = np.degrees(np.arctan2(east, north)).tolist(), np.hypot(east, north).tolist()
        lon, lat, _ = WGS84.fwd(*self._origins(len(east)), bearing_deg, range_m)
        return np.stack([lon, lat], -1).reshape(points.shape)

    def point(self, en: ArrayLike) -> LonLat:
        return LonLat.of(self.to_lonlat(en))

    def _origins(self, count: int) -> tuple[list[float], list[float]]:
        # Lists, because pyproj mistakes an array of one element for a scalar.
        return [self.origin.lon] * count, [self.origin.lat] * count


@dataclass(frozen=True, slots=True)
class Grid:
    """A north-up pixel grid in a local frame. `west_m` and `north_m` are the outer edges of pixel (0, 0)."""

    west_m: float
    north_m: float
    m_per_px: float
    width_px: int
    height_px: int

    @property
    def to_en(self) -> Floats:
        """The 3x3 matrix from continuous (column, row) to the frame."""
        return np.array([[self.m_per_px, 0, self.west_m], [0, -self.m_per_px, self.north_m], [0, 0, 1]])


class Bounds(NamedTuple):
    """A box in a local frame."""

    west_m: float
    south_m: float
    east_m: float
    north_m: float
