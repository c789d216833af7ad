"""Step 5: the paper's image-only altitude. MH-FPI places four corner crops, and SQP fits a square to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.geo.frames import Floats
from geoviewer.geo.results import Square
from geoviewer.locate import sqp
from geoviewer.locate.ground import Ground
from geoviewer.locate.heat import Heat, Probe, Window
from geoviewer.locate.scene import Scene
from geoviewer.locate.view import View, centre_of, heading_of, span_of
from geoviewer.nets.mhfpi import PHOTO_PX

_CROP_SIDE = 0.56  # of the photo's short side
_USUAL_MISS = 0.05  # of the photo's short side, measured for a crop in windows of every size
MIN_AGREEMENT = 0.4  # below it, the square is drawn but tells no altitude
_REACH = (1 - _CROP_SIDE) / 2


@dataclass(frozen=True, slots=True)
class WindowSize:
    side_px: int
    photo_share: float  # of the window's side that the photo's short side takes

    @property
    def weight(self) -> float:
        """As in the paper, the RDS that MH-FPI reaches in windows of this size."""
        return math.exp(-10 * _USUAL_MISS * self.photo_share / math.sqrt(2))


QUICK_WINDOWS = (WindowSize(288, 0.42), WindowSize(192, 0.68), WindowSize(192, 0.85))
PAPER_WINDOWS = tuple(WindowSize(384, share) for share in np.geomspace(0.33, 0.85, 12).tolist())


@dataclass(frozen=True, slots=True, eq=False)
class Survey:
    """What MH-FPI makes of a photo and its corners, about one place."""

    view: View
    heat: Heat  # of the whole photo, in the widest window
    centre_es: Floats
    points: sqp.Points  # [4, windows], from the centre
    corners: sqp.Points | None

    @classmethod
    def take(cls, scene: Scene, view: View, pose: Floats, sizes: Sequence[WindowSize]) -> "Survey":
        """`pose` turns the photo north-up and says where to cut the windows; the peaks are MH-FPI's own."""
        heading_deg, side = heading_of(pose), view.short_side
        spots = _as_xy(sqp.CORNERS * _REACH * side)
        crops = [view.north_up(heading_deg, _CROP_SIDE * side, PHOTO_PX, spot) for spot in spots]
        probe = Probe(scene, [view.north_up(heading_deg, side, PHOTO_PX), *crops])
        side_m = side * span_of(pose)
        heats = [probe.heat(Window(centre_of(pose), side_m / size.photo_share, size.side_px)) for size in sizes]
        peaks_es = np.array([[heat.peak_es for heat in of_window] for of_window in heats])
        centre_es = np.median(peaks_es[:, 0], 0)
        points = ((peaks_es[:, 1:] - centre_es) @ [1, 1j]).T
        corners = sqp.fit_square(points, sqp.inliers(points) * [size.weight for size in sizes])
        return cls(view, heats[0][0], centre_es, points, corners)

    @property
    def plane_to_es(self) -> complex | None:
        """The turn and scale that the square implies."""
        return None if self.corners is None else complex((self.corners / sqp.CORNERS).mean()) / self._reach

    @property
    def agreement(self) -> float:
        """The share of the raw points that lie at their corner of the square."""
        if self.corners is None:
            return 0.0
        return float((np.abs(self.points - self.corners[:, None]) < 0.25 * np.abs(self.corners[0])).mean())

    def to_square(self, ground: Ground) -> Square | None:
        if self.corners is None or self.plane_to_es is None:
            return None
        agreed = self.agreement >= MIN_AGREEMENT
        return Square(
            corners=ground.points(_as_xy(self.corners) + self.centre_es),
            raw_points=tuple(ground.points(_as_xy(points) + self.centre_es) for points in self.points),
            altitude_m=self.view.altitude_m(abs(self.plane_to_es)) if agreed else None,
            direct_altitude_m=self.view.altitude_m(sqp.area(self.points.mean(1)) ** 0.5 / (2 * self._reach))
            if agreed
            else None,
        )

    @property
    def _reach(self) -> float:
        return _REACH * self.view.short_side


def _as_xy(points: sqp.Points) -> Floats:
    return np.stack([points.real, points.imag], -1)
