from dataclasses import replace
from datetime import UTC, datetime

import pytest
from PIL.TiffImagePlugin import IFDRational
from pytest import approx

from tests.flight.files import GPS, dji, gimbal, recorded_of, xmp

SKYDIO = """
<drone-skydio:VehicleOrientationNED drone-skydio:Pitch="5" drone-skydio:Yaw="60" drone-skydio:Roll="1"/>
<drone-skydio:CameraOrientationFLU drone-skydio:Pitch="70" drone-skydio:Yaw="-127" drone-skydio:Roll="0"/>
<drone-skydio:CameraOrientationNED rdf:parseType="Resource">
  <drone-skydio:Roll>0.2</drone-skydio:Roll><drone-skydio:Pitch>-70</drone-skydio:Pitch>
  <drone-skydio:Yaw>127</drone-skydio:Yaw>
</drone-skydio:CameraOrientationNED>"""
PIX4D = {"Camera:Yaw": 127, "Camera:Pitch": 20, "Camera:Roll": 8}


@pytest.mark.parametrize(
    ("packet", "tags"),
    [
        (gimbal("+127.00", -70, FlightYawDegree=60), {}),
        (xmp({"drone:GimbalYawDegree": 127, "drone:GimbalPitchDegree": -70}), {}),
        (xmp(elements="<Camera:Yaw>127</Camera:Yaw><Camera:Pitch>20</Camera:Pitch>"), {"Make": "Autel Robotics"}),
        (xmp({"Camera:Yaw": 127, "Camera:Pitch": -70}), {"Make": "Camera", "Model": "XL715"}),
        (xmp({"drone-parrot:CameraYawDegree": 127, "drone-parrot:CameraPitchDegree": -70, "Camera:Pitch": 1}), {}),
        (xmp(PIX4D), {"Make": "Parrot", "Model": "Sequoia"}),
        (xmp(elements=SKYDIO), {}),
        (xmp({"sensefly:Heading": 127, "sensefly:PitchAngle": 20}), {}),
        (xmp({"exif:CameraYaw": "-2330/10", "exif:CameraPitch": -70, "exif:PlatformYaw": 3}), {}),
    ],
    ids=["dji", "autel", "old autel", "autel xl715", "anafi", "sequoia", "skydio", "sensefly", "teal"],
)
def test_every_maker_gives_the_same_angles(tmp_path, packet, tags):
    recorded = recorded_of(tmp_path, packet, **tags)
    assert (recorded.heading_deg, recorded.pitch_deg) == approx((127, -70))
    assert recorded.sources["heading_deg"].startswith("XMP ")


def test_a_disco_has_a_heading_but_no_pitch_or_height(tmp_path):
    recorded = recorded_of(tmp_path, xmp(PIX4D | {"Camera:AboveGroundAltitude": 1}), Make="PARROT", Model="Disco")
    assert (recorded.heading_deg, recorded.pitch_deg, recorded.rel_alt_m) == (127, None, None)


def test_a_height_may_be_a_fraction(tmp_path):
    assert recorded_of(tmp_path, xmp({"Camera:AboveGroundAltitude": "1235/10"})).rel_alt_m == 123.5


def test_an_all_zero_gimbal_is_not_recorded(tmp_path):
    recorded = recorded_of(tmp_path, gimbal(0, 0, 0, FlightYawDegree=-30))
    assert (recorded.heading_deg, recorded.pitch_deg, recorded.roll_deg) == (330, None, None)
    assert recorded.sources["heading_deg"] == "XMP drone-dji:FlightYawDegree"


def test_a_mini_that_records_its_pitch_alone(tmp_path):
    recorded = recorded_of(tmp_path, gimbal(0, -90, FlightYawDegree=-30), Model="FC3582")
    assert (recorded.heading_deg, recorded.pitch_deg) == (330, -90)


def test_a_pitch_far_behind_nadir_is_djis_kind(tmp_path):
    assert recorded_of(tmp_path, xmp({"Camera:Yaw": 5, "Camera:Pitch": -89})).pitch_deg == -89


@pytest.mark.parametrize(("yaw", "pitch"), [(82, 0), (0, -90)])
def test_a_single_zero_angle_is_true(tmp_path, yaw, pitch):
    recorded = recorded_of(tmp_path, gimbal(yaw, pitch, FlightYawDegree=10))
    assert (recorded.heading_deg, recorded.pitch_deg) == (yaw, pitch)


@pytest.mark.parametrize(("orientation", "heading"), [(1, 30), (3, 210), (6, 300), (8, 120)])
@pytest.mark.parametrize("packet", [gimbal(30, -90), gimbal(0, 0, FlightYawDegree=30)], ids=["gimbal", "airframe"])
def test_the_heading_is_of_the_upright_top_edge(tmp_path, packet, orientation, heading):
    assert recorded_of(tmp_path, packet, Orientation=orientation).heading_deg == approx(heading)


def test_a_gimbal_on_its_side_has_already_turned_its_pixels(tmp_path):
    assert recorded_of(tmp_path, gimbal(30, -90, 90), size=(48, 64)).heading_deg == 30


def test_a_bare_photo_has_nothing_recorded(tmp_path):
    assert recorded_of(tmp_path, Make="\0\0", GPSTrack=63.0).sources == {}


def test_position_height_and_names(tmp_path):
    recorded = recorded_of(tmp_path, **GPS, GPSAltitude=8.5, GPSAltitudeRef=b"\x01", Make="DJI\0\0", Model="FC1\0")
    assert (recorded.position, recorded.abs_alt_m, recorded.rel_alt_m) == ((-43.5, -20.25), -8.5, None)
    assert (recorded.make, recorded.model) == ("DJI", "FC1")


@pytest.mark.parametrize(
    ("tags", "position"),
    [
        ({"GPSLatitude": (0, 0, 0), "GPSLongitude": (0, 0, 0)}, None),
        ({"GPSLatitude": (0, 0, 0)}, (-43.5, 0)),
        ({"GPSLatitude": (IFDRational(0, 0),) * 3}, None),
        ({"GPSLatitude": (95, 0, 0)}, None),
        ({"GPSLatitudeRef": ""}, None),
    ],
)
def test_what_counts_as_a_fix(tmp_path, tags, position):
    assert recorded_of(tmp_path, **GPS | tags).position == position


@pytest.mark.parametrize(
    "packet",
    [
        dji(GpsLatitude="-20.25", GpsLongtitude="+43.5"),
        xmp({"exif:GPSLatitude": "20,15.0S", "exif:GPSLongitude": "43,30,0E"}),
    ],
)
def test_a_position_in_xmp_alone(tmp_path, packet):
    assert recorded_of(tmp_path, packet).position == (43.5, -20.25)


def test_gps_changes_nothing_but_the_position(tmp_path):
    packet = gimbal(30, -90, RelativeAltitude=50, AbsoluteAltitude=200)
    variants = [GPS | {"GPSAltitude": 200.0}, {}, GPS | {"GPSLatitudeRef": "N", "GPSAltitude": 9.0}]
    read = [recorded_of(tmp_path, packet, FocalLengthIn35mmFilm=24, **tags) for tags in variants]
    assert len({each.position for each in read}) == 3
    assert len({replace(each, position=None, sources={}) for each in read}) == 1


@pytest.mark.parametrize(("reference", "heading"), [("T", 40), ("M", None)])
def test_a_magnetic_direction_is_not_a_heading(tmp_path, reference, heading):
    assert recorded_of(tmp_path, GPSImgDirection=40.0, GPSImgDirectionRef=reference).heading_deg == heading


@pytest.mark.parametrize(
    "tags", [{"OffsetTimeOriginal": "+02:00"}, {"GPSDateStamp": "2024:05:06", "GPSTimeStamp": (8, 0, 1.5)}]
)
def test_times(tmp_path, tags):
    recorded = recorded_of(tmp_path, DateTimeOriginal="2024:05:06 10:00:01", SubsecTimeOriginal="50", **tags)
    assert recorded.time == datetime(2024, 5, 6, 10, 0, 1, 500_000)
    assert recorded.time_utc == datetime(2024, 5, 6, 8, 0, 1, 500_000, UTC)


@pytest.mark.parametrize("text", ["1970:01:01 00:03:27", "0000:00:00 00:00:00", "    :  :     :  :  "])
def test_an_unset_clock_gives_no_time(tmp_path, text):
    assert recorded_of(tmp_path, DateTimeOriginal=text).time is None
