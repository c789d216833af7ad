import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoviewer.geo.camera import PAPER_HFOV_DEG, Lens, ray_to_ground
from geoviewer.geo.frames import LocalFrame, LonLat, distance_m, wrap_deg
from geoviewer.geo.homography import fit_homography, fit_similarity, scale, shift, through, turn
from geoviewer.geo.placement import CORNERS_UV, Placement

places = st.builds(LonLat, st.floats(-180, 180), st.floats(-80, 80))
HERE = LonLat(10.0, 50.0)


def seen_from(height_m, tilt_deg):
    matrix = scale(height_m, -height_m) @ ray_to_ground(tilt_deg) @ Lens(70, 4 / 3).uv_to_ray
    return Placement.from_matrix(matrix, LocalFrame(HERE))


@given(places, st.floats(10, 1000), st.floats(0, 360))
def test_an_overhead_placement_keeps_its_size_and_heading_in_another_frame(centre, width_m, heading_deg):
    frame = LocalFrame(LocalFrame(centre).point((4000, -3000)))
    moved = Placement.from_matrix(Placement.overhead(centre, width_m, width_m / 2, heading_deg).matrix_in(frame), frame)
    assert distance_m(moved.centre, centre) < 1e-3
    assert moved.width_m == pytest.approx(width_m, 1e-5)
    assert wrap_deg(moved.heading_deg - heading_deg) == pytest.approx(0, abs=1e-3)


@given(st.floats(0, 45), st.tuples(st.floats(0, 1), st.floats(0, 1)))
def test_image_and_ground_are_inverses(tilt_deg, uv):
    placement = seen_from(100, tilt_deg)
    assert placement.uv_at(placement.lonlat_at(uv)) == pytest.approx(uv, abs=1e-6)


def test_a_photo_facing_east_has_its_top_left_corner_to_the_north_east():
    corner = Placement.overhead(HERE, 100, 60, heading_deg=90).footprint[0]
    assert LocalFrame(HERE).to_en(corner) == pytest.approx((30, 50))


def test_a_tilted_camera_looks_ahead_of_itself():
    assert LocalFrame(HERE).to_en(seen_from(100, 30).centre) == pytest.approx((0, 57.735), abs=1e-3)


def test_the_footprint_stops_short_of_the_horizon():
    placement = seen_from(100, 70)
    north_m = LocalFrame(HERE).to_en(placement.footprint)[:, 1]
    assert north_m.min() > 0
    assert north_m.max() < 1300
    assert not placement.shows_ground((0.5, 0.0))
    assert placement.shows_ground((0.5, 0.9))


@given(st.floats(-180, 180), st.floats(0.1, 1000), st.floats(-0.3, 0.3), st.floats(-1e5, 1e5))
def test_fits_recover_their_mapping(angle_deg, factor, perspective, offset):
    similarity = shift(offset, -offset) @ turn(angle_deg, factor)
    homography = similarity @ np.array([[1, 0, 0], [0, 1, 0], [perspective, 0, 1]])
    for fit, matrix in ((fit_similarity, similarity), (fit_homography, homography)):
        fitted = fit(CORNERS_UV, through(matrix, CORNERS_UV))
        assert through(fitted, (0.3, 0.8)) == pytest.approx(through(matrix, (0.3, 0.8)), abs=1e-6)


def test_the_papers_camera_sees_its_stated_area_from_100_m():
    corners = through(scale(100, 100) @ Lens(PAPER_HFOV_DEG, 4 / 3).uv_to_ray, CORNERS_UV)
    assert np.prod(np.ptp(corners, axis=0)) == pytest.approx(15_542.7)
