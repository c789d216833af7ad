"""Recorded angles in one convention."""

import math
from typing import NamedTuple

from geoviewer.geo.frames import wrap_deg

_LEVEL_DEG = 5


class Attitude(NamedTuple):
    heading_deg: float | None  # of the top edge, 0 to 360
    pitch_deg: float | None  # 0 at the horizon, -90 straight down, and beyond when the camera looks backward
    roll_deg: float | None  # how far the right edge dips below level


def camera_attitude(
    yaw_deg: float | None,
    pitch_deg: float | None,
    roll_deg: float | None,
    *,
    down_deg: float = -90,
    turn_deg: float = 0,
) -> Attitude:
    """`down_deg` is the pitch that the source means by straight down: -90, 0 or 90.

    `turn_deg` is the clockwise angle from the sensor's top edge to the upright photo's.
    """
    if down_deg and yaw_deg == pitch_deg == 0 and not roll_deg:
        return Attitude(None, None, None)  # what a gimbal that reports nothing leaves in its tags
    if pitch_deg is None:
        return Attitude(None if yaw_deg is None else (yaw_deg + turn_deg) % 360, None, None)
    pitch_deg = round(wrap_deg(-pitch_deg if down_deg > 0 else pitch_deg - 90 - down_deg), 6)
    # A gimbal rolls about the lens. A camera fixed to look down rolls about the airframe's nose, which only tilts it.
    about_lens = down_deg or abs(wrap_deg(roll_deg or 0)) > 90
    spin_deg = wrap_deg(turn_deg + ((roll_deg or 0) if about_lens else 0))
    if abs(spin_deg) < _LEVEL_DEG:
        return Attitude(None if yaw_deg is None else yaw_deg % 360, pitch_deg, roll_deg)

    pitch, spin = math.radians(pitch_deg), math.radians(spin_deg)
    swing = math.atan2(math.sin(spin) * -math.sin(pitch), math.cos(spin))  # of the right edge, seen from above
    return Attitude(
        None if yaw_deg is None else round(yaw_deg + math.degrees(swing), 6) % 360,
        round(math.degrees(math.atan2(math.sin(pitch), math.cos(pitch) * math.cos(spin))), 6),
        round(math.degrees(math.asin(math.sin(spin) * math.cos(pitch))), 6),
    )
