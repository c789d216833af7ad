"""Matches between photos of one flight. They share light and season, so plain SIFT finds them even on bare fields."""

from dataclasses import dataclass

import cv2
import numpy as np

from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.homography import fit_homography, jacobian
from geoviewer.locate.tiling import Array

_KEYPOINTS, _RATIO = 1500, 0.85
_MIN_INLIERS, _MIN_SPREAD_PX, _MAX_POINTS = 14, 12, 24
_TOLERANCE_PX = 4
_STILL_PX = 1.5


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    size_px: Floats
    xy: Array
    descriptors: Array

    @classmethod
    def of(cls, image: Pixels) -> "Features":
        grey = cv2.createCLAHE(4.0, (4, 4)).apply(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        points, descriptors = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=0.01).detectAndCompute(grey, None)
        size_px = np.array(grey.shape[::-1], float)
        if len(points) < _MIN_INLIERS:
            return cls(size_px, np.zeros((0, 2)), np.zeros((0, 128)))
        roots = np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6))
        return cls(size_px, np.add(cv2.KeyPoint.convert(points), 0.5), roots.astype(np.float16))


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    """The same spots of ground in two photos."""

    first_uv: Floats
    second_uv: Floats

    @property
    def first_to_second(self) -> Floats:
        return fit_homography(self.first_uv, self.second_uv)

    def reversed(self) -> "Link":
        return Link(self.second_uv, self.first_uv)


def link(first: Features, second: Features) -> Link | None:
    if not len(first.xy) or not len(second.xy):
        return None
    distances = 2 - 2 * first.descriptors.astype(np.float32) @ second.descriptors.astype(np.float32).T
    every, best = np.arange(len(distances)), distances.argmin(1)
    nearest, mutual = distances[every, best], distances[every, best] <= distances.min(0)[best]
    distances[every, best] = np.inf
    a, b = first.xy, second.xy[best]
    # What stands still between frames is on the lens or printed over the picture, and would join any two photos.
    kept = mutual & (nearest < _RATIO**2 * distances.min(1)) & (np.abs(a - b).max(1) > _STILL_PX)
    if kept.sum() < _MIN_INLIERS:
        return None
    matrix, agree = cv2.findHomography(a[kept], b[kept], cv2.USAC_DEFAULT, _TOLERANCE_PX, maxIters=3000)
    if matrix is None:
        return None
    a, b = (points[kept][agree.ravel() > 0].astype(np.float64) for points in (a, b))
    if len(np.unique(a.round(), axis=0)) < _MIN_INLIERS or np.linalg.eigvalsh(np.cov(a.T))[0] < _MIN_SPREAD_PX**2:
        return None
    local = jacobian(np.asarray(matrix, np.float64), a.mean(0))
    long, short = np.linalg.svd(local, compute_uv=False)
    if np.linalg.det(local) <= 0 or long > 1.8 * short or not 0.4 < short < 2.5:
        return None
    chosen = _spread_out(a)
    return Link(a[chosen] / first.size_px, b[chosen] / second.size_px)


def _spread_out(points: Floats) -> list[int]:
    """Each next point is the one farthest from those before."""
    chosen, distances = [], np.linalg.norm(points - points.mean(0), axis=1)
    for _ in range(min(_MAX_POINTS, len(points))):
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen
