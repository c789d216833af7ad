import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoviewer.geo.camera import Lens, ray_to_ground
from geoviewer.geo.homography import shift, through, turn
from geoviewer.geo.work import result_of
from geoviewer.locate.adjust import Shot, adjust
from geoviewer.locate.links import Link

LENS = Lens(72, 4 / 3)
UV = np.stack(np.meshgrid(*[np.linspace(0.1, 0.9, 5)] * 2), -1).reshape(-1, 2)


def camera(east_m=0.0, south_m=0.0, height_m=80.0, heading_deg=0.0, tilt_deg=0.0, roll_deg=0.0):
    return shift(east_m, south_m) @ turn(heading_deg, height_m) @ ray_to_ground(tilt_deg, roll_deg) @ LENS.uv_to_ray


def tied(uv_to_es, noise_m=0.0):
    return Shot(LENS, uv_to_es, None, UV, through(uv_to_es, UV) + noise_m, np.ones(len(UV)))


@settings(max_examples=20)
@given(st.floats(25, 400), st.floats(0, 360), st.floats(-10, 45), st.floats(-8, 8))
def test_exact_ties_give_the_exact_camera(height_m, heading_deg, tilt_deg, roll_deg):
    [solution] = result_of(adjust([tied(camera(5000, -300, height_m, heading_deg, tilt_deg, roll_deg))]))
    assert solution.camera_es == pytest.approx((5000, -300), abs=0.005 * height_m)
    assert solution.height_m == pytest.approx(height_m, rel=0.005)
    assert (solution.tilt_deg, solution.roll_deg) == pytest.approx((tilt_deg, roll_deg), abs=0.3)


def test_a_flight_tells_its_tilt_better_than_each_photo():
    random = np.random.default_rng(0)
    shots = [tied(camera(40 * i, tilt_deg=10), random.normal(0, 1.0, UV.shape)) for i in range(30)]
    together, alone = result_of(adjust(shots)), [result_of(adjust([shot]))[0] for shot in shots]
    errors_m = [[np.hypot(*(s.camera_es - (40 * i, 0))) for i, s in enumerate(one)] for one in (together, alone)]
    assert np.mean(errors_m[0]) < 0.6 * np.mean(errors_m[1])
    assert all(error < solution.camera_radius_m for error, solution in zip(errors_m[0], together, strict=True))


def test_a_chain_follows_its_links_and_grows_less_sure():
    truths = [camera(30 * i, 5 * i, heading_deg=7 * i) for i in range(5)]
    shots = [tied(truths[0]), *(Shot(LENS, shift(6, -4) @ truth) for truth in truths[1:])]
    links = [(i, i + 1, Link(UV, through(np.linalg.inv(truths[i + 1]) @ truths[i], UV))) for i in range(4)]
    solutions = result_of(adjust(shots, links))
    assert solutions[-1].camera_es == pytest.approx((120, 20), abs=0.1)
    assert np.all(np.diff([solution.centre_radius_m for solution in solutions]) > 0)


def test_a_slope_is_not_taken_for_tilt_when_the_terrain_is_known():
    level = through(camera(), UV)
    heights_m = 0.2 * level[:, 0] / (1 + 0.2 * level[:, 0] / 80)
    ties = UV, level * (1 - heights_m[:, None] / 80), np.ones(len(UV))
    [known] = result_of(adjust([Shot(LENS, camera(), None, *ties, heights_m)]))
    assert known.camera_es == pytest.approx((0, 0), abs=0.1)
