"""A photo, and what its tags or its log recorded about it."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from geoviewer.geo.frames import LonLat


@dataclass(frozen=True, slots=True)
class Recorded:
    """Values as recorded, which may be wrong. Missing is None, never 0."""

    position: LonLat | None = None  # of the camera
    rel_alt_m: float | None = None  # above the take-off point or the ground
    abs_alt_m: float | None = None  # above the sea or the ellipsoid
    heading_deg: float | None = None  # of the upright photo's top edge: 0 to 360, clockwise from north
    pitch_deg: float | None = None  # 0 at the horizon, -90 straight down
    roll_deg: float | None = None
    flight_yaw_deg: float | None = None  # of the airframe
    hfov_deg: float | None = None  # across the upright photo's width
    time: datetime | None = None  # by the camera's or the log's clock
    time_utc: datetime | None = None
    make: str | None = None
    model: str | None = None
    sources: dict[str, str] = field(default_factory=dict, hash=False)  # field name -> the tag or column it came from


@dataclass(frozen=True, slots=True)
class Photo:
    """A still or one frame of a video. It holds no pixels."""

    name: str  # the path relative to the input that named it, with forward slashes; unique in a flight
    path: Path
    size_px: tuple[int, int] | None = None  # upright width and height; None when the file is unreadable
    recorded: Recorded = field(default_factory=Recorded)
    video_time_s: float | None = None  # set for a frame of the video at `path`
    problem: str | None = None  # why the file could not be read

    def ground_m_per_px(self, width_m: float) -> float | None:
        return width_m / self.size_px[0] if self.size_px else None
