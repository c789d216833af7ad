import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoviewer.locate import sqp


def cost(corners, points, weights):
    return (weights * np.abs(points - corners[:, None])).sum()


def exact_optimum(points, weights):
    """Every proper square is z * CORNERS, so the best is a weighted geometric median, by Weiszfeld's iteration."""
    scales = points / sqp.CORNERS[:, None]
    z = scales.mean()
    for _ in range(3000):
        z = np.average(scales, weights=weights / (np.abs(scales - z) + 1e-10))
    return z * sqp.CORNERS


@given(st.integers(0, 10_000), st.integers(1, 12), st.floats(5, 500), st.floats(0.01, 0.3))
def test_the_square_is_the_exact_optimum(seed, windows, radius, noise):
    random = np.random.default_rng(seed)
    true = radius * np.exp(2j * np.pi * random.random()) * sqp.CORNERS
    points = true[:, None] + radius * noise * (random.normal(size=(4, windows, 2)) @ [1, 1j])
    weights = random.uniform(0.6, 0.9, (4, windows))
    corners, exact = sqp.fit_square(points, weights), exact_optimum(points, weights)
    assert cost(corners, points, weights) == pytest.approx(cost(exact, points, weights), rel=2e-3)
    assert np.abs(corners - exact).max() < 0.01 * radius
    assert np.abs(corners) == pytest.approx(abs(corners[0]), rel=1e-4)
    assert np.abs(corners - np.roll(corners, 1)) == pytest.approx(abs(corners[0]) * 2**0.5, rel=1e-4)


def test_a_stray_peak_is_dropped():
    points = 20 * sqp.CORNERS[:, None] + np.array([0, 1, 1j, -1, -1j])
    points[2, 3] = -90
    assert np.argwhere(~sqp.inliers(points)).tolist() == [[2, 3]]


def test_points_that_all_lie_on_the_centre_give_no_square():
    assert sqp.fit_square(np.zeros((4, 3), complex), np.ones((4, 3))) is None
