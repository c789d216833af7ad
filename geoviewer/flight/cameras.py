"""The tables in `resources/cameras`: what differs between makers and between models."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

import msgspec

from geoviewer.geo.paths import RESOURCES


@dataclass(frozen=True, slots=True)
class AngleTags:
    yaw: str
    pitch: str
    roll: str
    down_deg: float


@dataclass(frozen=True, slots=True)
class Vendors:
    tags: dict[str, tuple[str, ...]]
    angles: tuple[AngleTags, ...]


@dataclass(frozen=True, slots=True)
class Camera:
    """An entry of `models.toml`, which explains the fields."""

    match: str = ""
    focal_mm: float | None = None
    aspect: float | None = None
    sensor_width_mm: float | None = None
    focal35_mm: float | None = None
    down_deg: float | None = None
    zero_yaw_unset: bool = False
    ignore: tuple[str, ...] = ()


@cache
def vendors() -> Vendors:
    return msgspec.toml.decode((RESOURCES / "cameras" / "vendors.toml").read_bytes(), type=Vendors)


@cache
def _cameras() -> list[Camera]:
    table = (RESOURCES / "cameras" / "models.toml").read_bytes()
    return msgspec.toml.decode(table, type=dict[str, list[Camera]])["cameras"]


@lru_cache(64)
def find_camera(make: str | None, model: str | None, focal_mm: float | None) -> Camera:
    """The entry that fits, or an empty one."""
    for camera in _cameras():
        same_lens = camera.focal_mm is None or abs(camera.focal_mm - (focal_mm or 0)) < 0.1
        if same_lens and re.search(camera.match, f"{make} {model}", re.IGNORECASE):
            return camera
    return Camera()
