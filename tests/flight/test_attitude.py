import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from geoviewer.flight.attitude import camera_attitude


@pytest.mark.parametrize(
    ("angles", "expected"),
    [((30, -90, 180), (210, -90, 0)), ((30, -85, -180), (210, -95, 0)), ((30, -90, 40), (70, -90, 0))],
)
def test_a_roll_near_nadir_turns_the_heading(angles, expected):
    assert camera_attitude(*angles) == pytest.approx(expected)


@pytest.mark.parametrize(("pitch", "down"), [(-70, -90), (20, 0), (70, 90), (290, -90)])
def test_pitch_conventions(pitch, down):
    assert camera_attitude(10, pitch, None, down_deg=down).pitch_deg == -70


@given(st.floats(-180, 180), st.floats(-100, -5), st.floats(6, 354))
def test_the_camera_is_turned_as_recorded(yaw, pitch, roll):
    heading, new_pitch, new_roll = camera_attitude(yaw, pitch, roll)
    recorded = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True)
    ours = Rotation.from_euler("ZXY", [heading, new_roll, new_pitch], degrees=True)
    assert (recorded.inv() * ours).magnitude() < 1e-6
