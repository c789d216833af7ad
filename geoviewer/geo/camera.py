"""A pinhole camera over flat ground."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geoviewer.geo.frames import Floats
from geoviewer.geo.homography import scale, shift

# The MH-FPI paper gives its 4:3 camera as a footprint of 1.55427 times the height squared.
PAPER_HFOV_DEG = 2 * math.degrees(math.atan(math.sqrt(1.55427 * 4 / 3) / 2))


@dataclass(frozen=True, slots=True)
class Lens:
    hfov_deg: float
    aspect: float  # width over height

    @property
    def uv_to_ray(self) -> Floats:
        """From the image to (right, down, 1) in the camera."""
        width = 2 * math.tan(math.radians(self.hfov_deg) / 2)
        return scale(width, width / self.aspect) @ shift(-0.5, -0.5)


def ray_to_ground(tilt_deg: ArrayLike, roll_deg: ArrayLike = 0.0) -> Floats:
    """Homographies [..., 3, 3] from a camera's rays to the ground, for a camera at height 1 over the origin.

    On the ground x is to the camera's right and y behind it. Tilt raises the view from straight down towards the
    image's top edge, and roll swings it towards the right edge.
    """
    tilt, roll = np.broadcast_arrays(np.radians(tilt_deg), np.radians(roll_deg))
    ct, st, cr, sr = np.cos(tilt), np.sin(tilt), np.cos(roll), np.sin(roll)
    rows = [cr, 0 * cr, sr, st * sr, ct, -st * cr, -ct * sr, st, ct * cr]
    return np.stack(rows, -1).reshape(*tilt.shape, 3, 3)
