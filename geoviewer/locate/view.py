"""A photo as if taken straight down.

Its `plane` has the photo's centre at the origin, x to the right and y down. The unit is the span: the side of a
square with the photo's area. A pose is a homography from the plane to the ground.
"""

import math

import cv2
import numpy as np

from geoviewer.geo.camera import Lens, ray_to_ground
from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.homography import jacobian, scale, shift, through, turn
from geoviewer.geo.placement import CENTRE_UV, CORNERS_UV
from geoviewer.locate.ground import warp

ORIGIN = np.zeros(2)
_USUAL_HALF_DIAGONAL = 0.9  # in focal lengths, as at 24 mm. It stands in for an unknown lens, and gives no altitude.
_MAX_REACH = 0.8  # spans from the centre: a tilted photo's far ground is too smeared to match


def lens_of(hfov_deg: float | None, aspect: float) -> Lens:
    usual_deg = 2 * math.degrees(math.atan(_USUAL_HALF_DIAGONAL / math.hypot(1, 1 / aspect)))
    return Lens(hfov_deg or usual_deg, aspect)


def pose_at(centre_es: Floats, heading_deg: float, span_m: float) -> Floats:
    return shift(*centre_es) @ turn(heading_deg, span_m)


def centre_of(pose: Floats) -> Floats:
    return through(pose, ORIGIN)


def span_of(pose: Floats) -> float:
    return math.sqrt(abs(np.linalg.det(jacobian(pose, ORIGIN))))


def heading_of(pose: Floats) -> float:
    (a, b), (c, d) = jacobian(pose, ORIGIN)
    return math.degrees(math.atan2(c - b, a + d)) % 360


class View:
    def __init__(self, image: Pixels, hfov_deg: float | None = None, tilt_deg: float = 0.0) -> None:
        """`tilt_deg` is how far the camera was raised from straight down, towards the photo's top edge."""
        self.image, self.hfov_deg, self.tilt_deg = image, hfov_deg, tilt_deg
        self.lens = lens_of(hfov_deg, image.shape[1] / image.shape[0])
        self.short_side = math.sqrt(min(self.lens.aspect, 1 / self.lens.aspect))
        uv_to_ground = shift(0, math.tan(math.radians(tilt_deg))) @ ray_to_ground(tilt_deg) @ self.lens.uv_to_ray
        self.span_per_height = math.sqrt(np.linalg.det(jacobian(uv_to_ground, CENTRE_UV)))
        self.uv_to_plane: Floats = turn(0, 1 / self.span_per_height) @ uv_to_ground
        self._shrunk: dict[int, Pixels] = {}

    def tilted(self, tilt_deg: float) -> "View":
        return View(self.image, self.hfov_deg, tilt_deg)

    def levelled_pose(self, uv_to_es: Floats) -> Floats:
        """The pose with the same centre, heading and scale as a placement, and no perspective of its own."""
        pose = uv_to_es @ np.linalg.inv(self.uv_to_plane)
        return pose_at(centre_of(pose), heading_of(pose), span_of(pose))

    def tilt_of(self, uv_to_es: Floats) -> float:
        """The tilt that a placement's perspective implies."""
        _, down, ahead = (uv_to_es @ np.linalg.inv(self.lens.uv_to_ray))[2]
        return math.degrees(math.atan(down / ahead))

    def altitude_m(self, span_m: float) -> float | None:
        return float(span_m / self.span_per_height) if self.hfov_deg else None

    @property
    def extent(self) -> Floats:
        """The plane's [(left, top), (right, bottom)] that is worth matching."""
        ahead = CORNERS_UV @ self.uv_to_plane[2, :2] + self.uv_to_plane[2, 2] > 0
        corners = np.where(ahead[:, None], through(self.uv_to_plane, CORNERS_UV), (CORNERS_UV - 0.5) * 1e3)
        return np.clip([corners.min(0), corners.max(0)], -_MAX_REACH, _MAX_REACH)

    def render(self, plane_to_px: Floats, size_px: tuple[int, int]) -> Pixels:
        """RGBA. Past the photo's edge, alpha is 0 and the colours are mirrored, so that the edge is no feature."""
        image = self._at_scale(span_of(plane_to_px))
        to_image = scale(*image.shape[1::-1]) @ np.linalg.inv(plane_to_px @ self.uv_to_plane)
        inside = warp(np.full(image.shape[:2], 255, np.uint8), to_image, size_px)
        return np.dstack([warp(image, to_image, size_px, cv2.BORDER_REFLECT), inside])

    def north_up(self, heading_deg: float, side: float, side_px: int, about: Floats = ORIGIN) -> Pixels:
        """RGBA of a square of `side` spans, turned so that north is up if the photo's top faces `heading_deg`."""
        to_px = shift(side_px / 2, side_px / 2) @ turn(heading_deg, side_px / side) @ shift(*-about)
        return self.render(to_px, (side_px, side_px))

    def _at_scale(self, px_per_span: float) -> Pixels:
        height, width = self.image.shape[:2]
        wanted = max(round(px_per_span), 8)
        if wanted not in self._shrunk:
            factor = min(wanted / math.sqrt(width * height), 1)
            size_px = max(round(width * factor), 1), max(round(height * factor), 1)
            self._shrunk[wanted] = np.asarray(cv2.resize(self.image, size_px, interpolation=cv2.INTER_AREA), np.uint8)
        return self._shrunk[wanted]
