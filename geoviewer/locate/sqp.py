"""The square that best fits four clouds of points about a known centre, by sequential quadratic programming.

Points are complex numbers, measured from the centre.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from geoviewer.geo.frames import Floats

Points = NDArray[np.complex128]

CORNERS: Points = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])  # each is the one before, turned a quarter
_OUTLIER_MEDIANS = 3
_SMOOTHING = 1e-4  # rounds the objective's kinks, in radii

_RADII = np.eye(4)
_SIDES = _RADII - np.roll(_RADII, 1, 1)
# The paper asks for four equal radii and four equal sides, but the last equation of each group follows from the rest.
_LENGTHS = np.r_[_RADII[:3], _SIDES[:3]]
_NEXT_LENGTHS = np.r_[_RADII[1:], _SIDES[1:]]


def inliers(points: Points) -> NDArray[np.bool_]:
    """Which of [4, windows] points lie within three median distances of their own corner's median."""
    medians = np.median(points.real, 1, keepdims=True) + 1j * np.median(points.imag, 1, keepdims=True)
    distances = np.abs(points - medians)
    kept: NDArray[np.bool_] = distances <= np.maximum(
        _OUTLIER_MEDIANS * np.median(distances), distances.min(1)[:, None]
    )
    return kept


def area(corners: Points) -> float:
    return float(abs((corners.conj() * np.roll(corners, -1)).imag.sum()) / 2)


def fit_square(points: Points, weights: Floats) -> Points | None:
    """The corners with the least weighted distance to [4, windows] points, or None if no proper square results."""
    start = np.average(points / CORNERS[:, None], weights=weights) * CORNERS
    radius = np.average(np.abs(points), weights=weights)
    if abs(start[0]) <= 1e-6 * radius or not radius:
        return None
    targets, shares = points / radius, weights / weights.sum()

    def cost(x: Floats) -> tuple[float, Floats]:
        misses = x.view(complex)[:, None] - targets
        distances = np.hypot(np.abs(misses), _SMOOTHING)
        return (shares * distances).sum(), (shares * misses / distances).sum(1).view(float)

    def imbalance(x: Floats) -> Floats:
        return np.abs(_LENGTHS @ x.view(complex)) ** 2 - np.abs(_NEXT_LENGTHS @ x.view(complex)) ** 2

    def imbalance_slopes(x: Floats) -> Floats:
        first, second = (2 * (rows @ x.view(complex))[:, None] * rows for rows in (_LENGTHS, _NEXT_LENGTHS))
        return (first - second).view(float)

    solution = minimize(
        cost,
        (start / radius).view(float),
        jac=True,
        method="SLSQP",
        constraints={"type": "eq", "fun": imbalance, "jac": imbalance_slopes},
        options={"ftol": 1e-9, "maxiter": 200},
    )
    corners: Points = solution.x.view(complex) * radius
    # The constraints also admit a mirrored or folded shape.
    scales = corners / CORNERS
    return corners if np.abs(scales - scales.mean()).max() < 0.01 * abs(scales.mean()) else None
