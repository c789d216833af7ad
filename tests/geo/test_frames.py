import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from geoviewer.geo.frames import LocalFrame, LonLat, distance_m, wrap_deg

places = st.builds(LonLat, st.floats(-180, 180), st.floats(-85, 85))
offsets = st.tuples(st.floats(-5e4, 5e4), st.floats(-5e4, 5e4))


@given(places, offsets)
def test_metres_survive_the_round_trip(origin, en):
    frame = LocalFrame(origin)
    assert frame.to_en(frame.to_lonlat(en)) == pytest.approx(en, abs=1e-5)


@given(places, offsets, offsets)
def test_lengths_in_the_frame_are_true(origin, a, b):
    frame = LocalFrame(origin)
    assert distance_m(frame.point(a), frame.point(b)) == pytest.approx(np.hypot(*np.subtract(a, b)), 3e-5, 1e-5)


def test_the_frame_and_its_crs_agree():
    frame = LocalFrame(LonLat(179.9, 60.0))
    projected = Transformer.from_crs(4326, frame.crs, always_xy=True).transform(-179.95, 60.1)
    assert frame.to_en((-179.95, 60.1)) == pytest.approx(projected, abs=1e-3)
    assert projected[0] == pytest.approx(8345, abs=5)


@given(st.floats(-1e4, 1e4))
def test_wrapping_keeps_the_direction(angle):
    assert -180 <= wrap_deg(angle) <= 180
    assert np.exp(1j * np.radians(wrap_deg(angle))) == pytest.approx(np.exp(1j * np.radians(angle)))
