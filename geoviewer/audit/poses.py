"""A flight as arrays, a row for each record: what was recorded, and what the photos show. Unknown is NaN.

Points are complex numbers, metres east + i north. Tilt is the pitch counted from straight down.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from geoviewer.geo.frames import Floats, LocalFrame, LonLat
from geoviewer.geo.results import Record, Status, Verdict

Array: TypeAlias = NDArray[Any]

MIN_PHOTOS = 4  # fewer show no pattern
_MAX_TILT_DEG = 70  # nearer the horizon, a degree moves the photo's centre too far to compare
_BY_HAND_M = 3.0
_WIDTHS_PER_HEIGHT = 1.45  # of a usual drone camera
_RADIUS_SIGMAS = 2.45  # in a circle that holds 95%


@dataclass(frozen=True, slots=True, eq=False)
class Values:
    position: Array  # of the camera
    heading_deg: Floats
    tilt_deg: Floats
    height_m: Floats
    elevation_m: Floats  # above the sea
    hfov_deg: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Poses:
    names: Array
    frame: LocalFrame
    recorded: Values
    seen: Values  # its position and tilt are rough: the centre and the heading are what a photo tells well
    centre: Array
    sigma_m: Floats  # of the centre, along each axis
    above_m: Floats  # the camera's height over the centre, as well as it is known
    seen_roll_deg: Floats
    airframe_deg: Floats
    clock: Floats  # seconds, or the photos' numbers where `is_timed` is false
    is_timed: bool

    @property
    def is_seen(self) -> Array:
        return np.isfinite(self.centre)

    @property
    def forward(self) -> Array:
        """Along the ground towards the photo's top edge, one metre long."""
        return np.exp(1j * np.radians(90 - self.seen.heading_deg))

    @property
    def slope(self) -> Floats:
        """The tangent of the recorded tilt. A camera that recorded none is taken to look straight down."""
        return _slope(np.nan_to_num(self.recorded.tilt_deg))

    @property
    def track(self) -> Array:
        """Where each photo puts the camera, if the recorded tilt is right."""
        return self.camera_at(np.nan_to_num(self.recorded.tilt_deg))

    @property
    def offsets(self) -> Array:
        offsets: Array = self.track - self.recorded.position
        return offsets

    def camera_at(self, tilt_deg: Floats) -> Array:
        camera: Array = self.centre - self.above_m * _slope(tilt_deg) * self.forward
        return camera


def gather(records: Sequence[Record]) -> Poses:
    tags = [record.photo.recorded for record in records]
    placements = [record.placement if _counts(record) else None for record in records]
    predictions = [
        r.prediction if p and not r.review.corrected else None for r, p in zip(records, placements, strict=True)
    ]
    cameras = [prediction.camera if prediction else None for prediction in predictions]
    centres = [placement.centre if placement else None for placement in placements]
    frame = LocalFrame(next(filter(None, [*centres, *(tag.position for tag in tags)]), LonLat(0, 0)))
    recorded = Values(
        position=_points(frame, (tag.position for tag in tags)),
        heading_deg=_floats(tag.heading_deg for tag in tags),
        tilt_deg=_floats(tag.pitch_deg for tag in tags) + 90,
        height_m=_floats(tag.rel_alt_m for tag in tags),
        elevation_m=_floats(tag.abs_alt_m for tag in tags),
        hfov_deg=_floats(tag.hfov_deg for tag in tags),
    )

    # Without a fitted altitude, the footprint's width tells the distance to its centre.
    altitude_m = _floats(prediction.altitude_m if prediction else None for prediction in predictions)
    width_m = _floats(p.width_m if p and math.isnan(a) else None for p, a in zip(placements, altitude_m, strict=True))
    level_m = width_m * np.cos(np.radians(np.nan_to_num(recorded.tilt_deg)))
    seen = Values(
        position=_points(frame, (camera.position if camera else None for camera in cameras)),
        heading_deg=_floats(placement.heading_deg if placement else None for placement in placements),
        tilt_deg=_floats(camera.pitch_deg if camera else None for camera in cameras) + 90,
        height_m=either(altitude_m, level_m / (2 * np.tan(np.radians(recorded.hfov_deg) / 2))),
        elevation_m=np.full(len(records), np.nan),
        hfov_deg=np.full(len(records), np.nan),
    )
    radius_m = _floats(prediction.uncertainty_m if prediction else None for prediction in predictions)
    clock = _clock(records)
    return Poses(
        names=np.array([record.photo.name for record in records], object),
        frame=frame,
        recorded=recorded,
        seen=seen,
        centre=_points(frame, centres),
        sigma_m=either(radius_m, _BY_HAND_M) / _RADIUS_SIGMAS,
        above_m=either(seen.height_m, either(recorded.height_m, level_m / _WIDTHS_PER_HEIGHT)),
        seen_roll_deg=_floats(camera.roll_deg if camera else None for camera in cameras),
        airframe_deg=_floats(tag.flight_yaw_deg for tag in tags),
        clock=np.arange(len(records), dtype=float) if clock is None else clock,
        is_timed=clock is not None,
    )


def either(first: Array, otherwise: Array | float) -> Array:
    return np.where(np.isfinite(first), first, otherwise)


def plain(table: Floats) -> list[list[Any]]:
    """As lists of floats, with None for what is unknown."""
    return [[value if math.isfinite(value) else None for value in row] for row in table.tolist()]


def to_points(frame: LocalFrame, lonlat: Floats) -> Array:
    points: Array = frame.to_en(lonlat) @ [1, 1j]
    return points


def to_lonlat(frame: LocalFrame, points: Array) -> Floats:
    return frame.to_lonlat(np.stack([points.real, points.imag], -1))


def middle(points: Array) -> Any:
    """The median on each axis."""
    return np.median(points.real, -1) + 1j * np.median(points.imag, -1)


def running_middle(points: Array) -> Array:
    """Over five in a row."""
    smoothed: Array = middle(np.lib.stride_tricks.sliding_window_view(np.pad(points, 2, "reflect"), 5))
    return smoothed


def typical(values: Array) -> float:
    """The median of those that are known, or 0."""
    known = values[np.isfinite(values)]
    return float(np.median(known)) if known.size else 0.0


def _counts(record: Record) -> bool:
    if record.review.verdict in (Verdict.ACCEPTED, Verdict.REJECTED):
        return record.review.verdict == Verdict.ACCEPTED
    return bool(record.review.corrected) or record.prediction.status == Status.LOCATED


def _slope(tilt_deg: Floats) -> Floats:
    return np.where(np.abs(tilt_deg) <= _MAX_TILT_DEG, np.tan(np.radians(tilt_deg)), np.nan)


def _floats(values: Iterable[float | None]) -> Floats:
    return np.array(list(values), float)


def _points(frame: LocalFrame, places: Iterable[LonLat | None]) -> Array:
    return to_points(frame, np.reshape([place or (np.nan, np.nan) for place in places], (-1, 2)))


def _clock(records: Sequence[Record]) -> Floats | None:
    """None unless most photos have a time of their own."""
    times = (record.photo.recorded.time for record in records)
    by_date = _floats(
        (time.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds() if time else None for time in times
    )
    clocks = [by_date]
    if len({record.photo.path for record in records}) == 1:
        clocks.insert(0, _floats(record.photo.video_time_s for record in records))
    return next((each for each in clocks if len(np.unique(each[np.isfinite(each)])) > len(records) / 4 + 1), None)
