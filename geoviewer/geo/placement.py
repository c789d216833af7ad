"""Where an image lies on the ground.

Image coordinates `uv` run from (0, 0) at the top left corner to (1, 1) at the bottom right, whatever the size.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geoviewer.geo.frames import Floats, LocalFrame, LonLat
from geoviewer.geo.homography import fit_homography, jacobian, scale, shift, through, turn

CENTRE_UV = np.array([0.5, 0.5])
CORNERS_UV = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
# Ground more than four times as far from the camera as the centre is too near the horizon to outline.
_MIN_NEARNESS = 0.25
_INNER_UV = CENTRE_UV + (CORNERS_UV - CENTRE_UV) / 4


@dataclass(frozen=True, slots=True)
class Placement:
    """A homography from `uv` to metres east and north of the ground point at the image's centre."""

    centre: LonLat
    coefficients: tuple[float, ...]  # nine, row by row

    @classmethod
    def from_matrix(cls, uv_to_en: Floats, frame: LocalFrame) -> "Placement":
        centre = frame.point(through(uv_to_en, CENTRE_UV))
        inner_en = LocalFrame(centre).to_en(frame.to_lonlat(through(uv_to_en, _INNER_UV)))
        return cls(centre, tuple(fit_homography(_INNER_UV, inner_en).ravel().tolist()))

    @classmethod
    def overhead(cls, centre: LonLat, width_m: float, height_m: float, heading_deg: float = 0.0) -> "Placement":
        """An image taken straight down, with its top edge towards `heading_deg`."""
        matrix = turn(-heading_deg) @ scale(width_m, -height_m) @ shift(-0.5, -0.5)
        return cls(centre, tuple(matrix.ravel().tolist()))

    @property
    def uv_to_en(self) -> Floats:
        return np.reshape(self.coefficients, (3, 3))

    def matrix_in(self, frame: LocalFrame) -> Floats:
        """The homography from `uv` to another frame."""
        return fit_homography(_INNER_UV, frame.to_en(self.lonlat_at(_INNER_UV)))

    def lonlat_at(self, uv: ArrayLike) -> Floats:
        return LocalFrame(self.centre).to_lonlat(through(self.uv_to_en, uv))

    def uv_at(self, lonlat: ArrayLike) -> Floats:
        return through(np.linalg.inv(self.uv_to_en), LocalFrame(self.centre).to_en(lonlat))

    def shows_ground(self, uv: ArrayLike) -> bool:
        """Whether a spot is in the image and well below its horizon."""
        point = np.asarray(uv, np.float64)
        return bool(np.abs(point - CENTRE_UV).max() <= 0.5 and self._nearness(point) >= _MIN_NEARNESS)

    def covers(self, point: LonLat) -> bool:
        return self.shows_ground(self.uv_at(point))

    def moved_to(self, centre: LonLat) -> "Placement":
        return Placement(centre, self.coefficients)

    @property
    def outline_uv(self) -> Floats:
        """The image's border, clockwise, less what lies near or above the horizon."""
        room = self._nearness(CORNERS_UV) - _MIN_NEARNESS
        outline = []
        for here, there in ((0, 1), (1, 2), (2, 3), (3, 0)):
            if room[here] >= 0:
                outline.append(CORNERS_UV[here])
            if room[here] * room[there] < 0:
                share = room[here] / (room[here] - room[there])
                outline.append(CORNERS_UV[here] + share * (CORNERS_UV[there] - CORNERS_UV[here]))
        return np.array(outline)

    @property
    def footprint(self) -> Floats:
        """The outline on the ground: [n, (lon, lat)], clockwise, not closed."""
        return self.lonlat_at(self.outline_uv)

    @property
    def heading_deg(self) -> float:
        """The compass direction of the image's top edge, at its centre."""
        east, north = -jacobian(self.uv_to_en, CENTRE_UV)[:, 1]
        return math.degrees(math.atan2(east, north)) % 360

    @property
    def width_m(self) -> float:
        """The ground that the image's width spans, at the scale of its centre."""
        return float(np.linalg.norm(jacobian(self.uv_to_en, CENTRE_UV)[:, 0]))

    def _nearness(self, uv: Floats) -> Floats:
        """The centre's depth from the camera over that of `uv`: 0 on the horizon."""
        row = self.uv_to_en[2]
        nearness: Floats = (uv @ row[:2] + row[2]) / (CENTRE_UV @ row[:2] + row[2])
        return nearness
