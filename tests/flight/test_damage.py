"""Damaged files raise nothing but our own errors. GEOVIEWER_FUZZ sets the examples a test, for a longer run."""

import json
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoviewer.flight import ImportOptions, describe_log, describe_photo, import_flight, preview_log, read_pixels
from geoviewer.flight.tags import read_recorded
from geoviewer.flight.xmp import read_xmp
from geoviewer.geo.errors import GeoviewerError
from tests.flight.files import GPS, gimbal, srt, write_photo, write_video, xmp
from tests.flight.test_log import AIRDATA, PER_PHOTO
from tests.flight.test_srt import DIALECTS
from tests.flight.test_tags import SKYDIO

fuzzed = settings(max_examples=int(os.environ.get("GEOVIEWER_FUZZ", 60)))

LOGS = [
    PER_PHOTO,
    AIRDATA,
    "date;time;lat;lon;yaw;pitch\n13/01/2024;3:06:07 PM UTC+2;8°27'54\"S;13,5;1;-90\n",
    "WGS84 UTM 33N\na.jpg 500000 4982950 198 45 0.1 0\n",
    '<gpx><trkpt lat="1" lon="2"><ele>3</ele><time>2024-01-24T22:19:40Z</time></trkpt></gpx>',
    *(srt(cue, cue) for cue, _ in DIALECTS.values()),
]
PIECES = [
    *(bytes([each]) for each in b'\0\n\r",;.-+:/ <>&e09\xff'),
    b"nan",
    b"inf",
    b"1e308",
    b"9" * 400,
    "²٣".encode(),
]


@st.composite
def damaged(draw, originals):
    data = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(data)))
        piece = draw(st.sampled_from(PIECES) | st.binary(max_size=4))
        data[start : start + draw(st.sampled_from([len(piece), len(piece), 0, 1, 20, len(data)]))] = piece
    return bytes(data)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


@pytest.fixture(scope="module")
def originals(folder):
    tags = GPS | {"DateTimeOriginal": "2024:01:24 22:19:40", "FocalLengthIn35mmFilm": 24, "Orientation": 6}
    paths = [
        write_photo(folder / f"a.{suffix}", gimbal(30, -90), size=(16, 8), **tags) for suffix in ("jpg", "png", "webp")
    ]
    paths += [write_photo(folder / "a.tif", size=(8, 4)), write_video(folder / "a.mp4", 12, cues=["GPS (1.0, 2.0, 9)"])]
    return {path.suffix: path.read_bytes() for path in paths}


@fuzzed
@given(damaged([text.encode() for text in LOGS]))
def test_logs(folder, originals, data):
    path = folder / "log.txt"
    path.write_bytes(data)
    try:
        preview_log(path, ImportOptions())
        json.dumps(describe_log(path, ImportOptions()), allow_nan=False)
        import_flight([folder / "a.jpg"], ImportOptions(log=path))
    except GeoviewerError as error:
        assert str(error).startswith("log.txt")
        assert "\n" not in str(error)


@fuzzed
@given(
    damaged(
        [gimbal(30, -90, 180, GpsLatitude=1, GpsLongitude=2, UTCAtExposure="2024-01-24T22:19:40"), xmp(elements=SKYDIO)]
    )
)
def test_xmp(packet):
    recorded = read_recorded({}, read_xmp(packet), (4, 3), 6)
    assert recorded.heading_deg is None or 0 <= recorded.heading_deg <= 360


@fuzzed
@given(data=st.data())
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".mp4"])
def test_photos_and_video(tmp_path_factory, originals, suffix, data):
    path = tmp_path_factory.mktemp("file") / f"a{suffix}"
    path.write_bytes(data.draw(damaged([originals[suffix]])))
    with suppress(GeoviewerError):
        json.dumps(describe_photo(path, ImportOptions()), allow_nan=False)
        assert read_pixels(import_flight([path]).photos[-1], 16).shape[2] == 3
