import os
import sys
from pathlib import Path

import msgspec
import pytest
from PIL import Image

from geoviewer.flight import ImportOptions, import_flight, importer, importing, read_pixels
from geoviewer.geo.errors import InputError, PhotoError
from tests.flight.files import gimbal, write_photo, write_text


def names(flight):
    return [photo.name for photo in flight.photos]


def test_folders_are_read_in_natural_order(tmp_path):
    expected = ["a2.jpg", "A10.JPG", "航拍 一/a2.jpg"]
    for name in expected:
        write_photo(tmp_path / name)
    assert names(import_flight([tmp_path])) == expected


def test_repeated_names_gain_their_folders(tmp_path):
    for name in ("a/DCIM/1.jpg", "b/DCIM/1.jpg", "b/DCIM/2.jpg"):
        write_photo(tmp_path / name)
    flight = import_flight([tmp_path / "b/DCIM", tmp_path / "a/DCIM/1.jpg", tmp_path / "b/DCIM/../DCIM/2.jpg"])
    assert names(flight) == ["a/DCIM/1.jpg", "b/DCIM/1.jpg", "2.jpg"]


def test_known_photos_keep_their_names(tmp_path):
    known = import_flight([write_photo(tmp_path / "a/1.jpg")]).photos
    write_photo(tmp_path / "1.jpg")
    assert names(import_flight([tmp_path], known=known)) == [f"{tmp_path.name}/1.jpg", "1.jpg"]


def test_what_is_not_a_photo_is_skipped_with_a_reason(tmp_path):
    write_photo(tmp_path / "a.jpg")
    write_photo(tmp_path / "map.png")
    Image.new("RGB", (8, 8)).save(tmp_path / "mosaic.tif", tiffinfo={33550: (1.0, 1.0, 0.0)})
    Image.new("RGB", (8, 8)).save(tmp_path / "big.tif", tiffinfo={33550: (1.0, 1.0, 0.0)}, big_tiff=True)
    for name in ("._a.jpg", "log.csv", "a.DNG", "map.PGW"):
        (tmp_path / name).write_text("x")
    flight = import_flight([tmp_path])
    assert names(flight) == ["a.jpg"]
    reasons = {each.path.name: each.reason for each in flight.skipped}
    words = {
        "._a.jpg": "hidden",
        "log.csv": "log",
        "a.DNG": "raw",
        "map.png": "mosaic",
        "mosaic.tif": "mosaic",
        "big.tif": "mosaic",
    }
    assert all(word in reasons[name] for name, word in words.items())


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names of any bytes")
def test_loops_pipes_and_odd_names(tmp_path):
    write_photo(tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jpg")
    (photo,) = import_flight([tmp_path]).photos
    assert (photo.name, photo.problem) == ("caf?.jpg", None)
    assert names(import_flight([tmp_path / "loop"], known=[photo])) == ["caf?.jpg"]


def test_bad_files_fail_alone(tmp_path):
    good = write_photo(tmp_path / "good.jpg").read_bytes()
    for name, data in {
        "empty.jpg": b"",
        "cut.jpg": good[:60],
        "text.png": b"hello",
        "empty.mp4": b"",
        "photo.mov": good,
    }.items():
        (tmp_path / name).write_bytes(data)
    photos = import_flight([tmp_path]).photos
    assert len(photos) == 6
    for photo in photos:
        assert photo.problem is None if photo.name == "good.jpg" else photo.name in photo.problem


def test_a_card_removed_in_mid_run(tmp_path):
    path = write_photo(tmp_path / "a.jpg")
    (photo,) = import_flight([tmp_path]).photos
    steps = importing([tmp_path])
    while next(steps).task != "Reading photos":
        pass
    path.unlink()
    with pytest.raises(StopIteration) as done:
        next(steps)
    assert "card" in done.value.value.photos[0].problem
    with pytest.raises(PhotoError, match="card"):
        read_pixels(photo, 64)


def test_inputs_without_photos(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        import_flight([tmp_path / "typo"])
    write_text(tmp_path / "a.dng", "x")
    with pytest.raises(InputError, match=r"No photos.*raw"):
        import_flight([tmp_path])


def test_the_limit_counts_the_photos_already_there(tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "MAX_PHOTOS", 1)
    known = import_flight([write_photo(tmp_path / "a.jpg")]).photos
    assert names(import_flight([tmp_path], known=known)) == ["a.jpg"]
    with pytest.raises(InputError, match="limit"):
        import_flight([write_photo(tmp_path / "b.jpg")], known=known)


def test_the_camera_can_be_set_for_the_flight(tmp_path):
    path = write_photo(tmp_path / "a.jpg", FocalLengthIn35mmFilm=24)
    log = write_text(tmp_path / "log.csv", "photo,hfov_deg\na.jpg,80\n")
    assert import_flight([path], ImportOptions(log=log, hfov_deg=60)).photos[0].recorded.hfov_deg == 60


@pytest.mark.parametrize(
    "options",
    [
        {"hfov_deg": 0},
        {"every_s": 0},
        {"every_m": float("nan")},
        {"clock_offset_s": float("inf")},
        {"pitch_down_deg": 5},
        {"height_unit": "yd"},
    ],
)
def test_impossible_options(tmp_path, options):
    with pytest.raises(InputError, match="must be"):
        import_flight([write_photo(tmp_path / "a.jpg")], ImportOptions(**options))


def test_disagreeing_headings_are_noticed(tmp_path):
    write_photo(tmp_path / "a.jpg", gimbal(179, -90, FlightYawDegree=-179))
    write_photo(tmp_path / "b.jpg", gimbal(153, -90, FlightYawDegree=66))
    (notice,) = import_flight([tmp_path]).notices
    assert "1 of the photos, such as b.jpg" in notice


def test_options_can_be_stored():
    options = ImportOptions(log=Path("log.csv"), columns={"lat": "B"}, day_first=True)
    stored = msgspec.json.encode(options, enc_hook=str)
    assert msgspec.json.decode(stored, type=ImportOptions, dec_hook=lambda kind, text: kind(text)) == options
