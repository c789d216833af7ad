from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pytest import approx

from geoviewer.flight import ImportOptions, import_flight, join_log
from geoviewer.flight.join import join
from geoviewer.geo.errors import LogError
from geoviewer.geo.photo import Photo, Recorded
from tests.flight.files import GPS, gimbal, log_of, write_photo, write_text

TRACK = """datetime(utc),lat,lon,agl,heading
2024-01-04 10:00:00,1.0,179.9,10,350
2024-01-04 10:00:02,1.2,-179.9,20,10
2024-01-04 10:00:04,1.4,-179.7,30,30
2024-01-04 10:01:00,5.0,-170.0,40,90
"""
START = datetime(2024, 1, 4, 10)


def named(*names):
    return [Photo(name, Path("/card") / name) for name in names]


def timed(*seconds):
    return [Photo(f"{s}.jpg", Path(f"{s}.jpg"), recorded=Recorded(time=START + timedelta(seconds=s))) for s in seconds]


def heights(flight):
    return [photo.recorded.rel_alt_m for photo in flight.photos]


@pytest.mark.parametrize(
    "row", ["day/é_1.jpg", "E\u0301_1.JPG", "é_1", "é_1.DNG", r"C:\old\day\é_1.jpg", "./other/é_1.jpg"]
)
def test_ways_to_name_a_photo(tmp_path, row):
    flight = join(named("day/é_1.jpg", "day/é_10.jpg"), log_of(tmp_path, f"photo,agl\n{row},5\ngone.jpg,6"))
    assert heights(flight) == [5, None]
    assert (flight.unmatched_rows, flight.unmatched_photos) == (("line 3: gone.jpg",), ("day/é_10.jpg",))


@pytest.mark.parametrize(
    ("photos", "rows", "expected"),
    [
        (["a/1.jpg", "b/1.jpg"], ["x/b/1.jpg,2", "x/a/1.jpg,1"], [1, 2]),
        (["a/1.jpg", "b/1.jpg"], ["a/1.jpg,1", "c/1.jpg,3"], [1, None]),
        (["a/1.jpg", "b/1.jpg"], ["1.jpg,1"], [None, None]),
        (["1.jpg", "b/1.jpg"], ["1.jpg,1"], [1, None]),
        (["1.jpg", "1.tif"], ["1.jpg,1"], [1, None]),
        (["1.jpg"], ["1.jpg,1", "1.jpg,2"], [None]),
        (["1.jpg"], ["1.jpg,1", "1.JPG,1"], [1]),
    ],
)
def test_a_row_never_goes_to_a_namesake(tmp_path, photos, rows, expected):
    flight = join(named("z.jpg", *photos), log_of(tmp_path, "\n".join(["photo,agl", "z.jpg,9", *rows])))
    assert heights(flight)[1:] == expected
    assert any("share a name" in notice for notice in flight.notices) or any(expected)


def test_another_flights_log_is_refused(tmp_path):
    with pytest.raises(LogError, match="names none of the photos"):
        join(named("a.jpg"), log_of(tmp_path, "photo,agl\nb.jpg,5"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("photo,lat,lon,alt_agl_m,heading_deg\na.jpg,,,60,40", (60, 40)),
        ("photo,FlightYawDegree\na.jpg,40", (50, 30)),
        ("photo,altitude\na.jpg,200.4", (50, 30)),
    ],
    ids=["its values win", "but not the airframe's heading", "nor a bare altitude above the sea"],
)
def test_the_log_against_the_tags(tmp_path, text, expected):
    path = write_photo(tmp_path / "a.jpg", gimbal(30, -90, RelativeAltitude=50, AbsoluteAltitude=200), **GPS)
    recorded = import_flight([path], ImportOptions(log=write_text(tmp_path / "log.csv", text))).photos[0].recorded
    assert (recorded.rel_alt_m, recorded.heading_deg) == expected
    assert (recorded.position, recorded.pitch_deg) == ((-43.5, -20.25), -90)


def test_values_between_rows_go_the_short_way_round(tmp_path):
    recorded = join(timed(1.5), log_of(tmp_path, TRACK)).photos[0].recorded
    assert (*recorded.position, recorded.rel_alt_m, recorded.heading_deg) == approx((-179.95, 1.15, 17.5, 5))


def test_nothing_is_made_up_in_a_gap_or_beyond_the_ends(tmp_path):
    flight = join(timed(-5, -0.5, 4, 30, 60, 65), log_of(tmp_path, TRACK))
    assert heights(flight) == [None, 10, 30, None, 40, None]
    assert flight.unmatched_photos == ("-5.jpg", "30.jpg", "65.jpg")


def test_a_clock_offset_is_suggested_and_used(tmp_path):
    photos, log = timed(7202), log_of(tmp_path, TRACK)
    with pytest.raises(LogError, match="--clock-offset -7200"):
        join(photos, log)
    assert heights(join(photos, log, -7200)) == [20]


def test_a_photo_that_knows_utc_needs_no_offset(tmp_path):
    recorded = Recorded(time=START + timedelta(hours=5), time_utc=START.replace(tzinfo=UTC))
    flight = join([Photo("a.jpg", Path("a.jpg"), recorded=recorded)], log_of(tmp_path, TRACK))
    assert (heights(flight), flight.notices) == ([10], ())


def test_elapsed_time_restores_the_seconds_that_a_spreadsheet_dropped(tmp_path):
    rows = [f"{n * 1000},2024-01-04 {'09:59' if n < 3 else '10:00'},{n}" for n in range(9)]
    log = log_of(tmp_path, "\n".join(["time(millisecond),datetime(utc),agl", *rows]))
    assert heights(join(timed(2.5), log)) == [5.5]


def test_joining_again_undoes_a_wrong_offset(tmp_path):
    for second in (0, 4):
        write_photo(tmp_path / f"{second}.jpg", gimbal(77, -90), DateTimeOriginal=f"2024:01:04 10:00:0{second}")
    log = write_text(tmp_path / "log.csv", TRACK)
    wrong = import_flight([tmp_path], ImportOptions(log=log)).photos
    right = ImportOptions(log=log, clock_offset_s=4)
    assert join_log(wrong, right).photos == import_flight([tmp_path], right).photos
    assert [photo.recorded.heading_deg for photo in join_log(wrong, right).photos] == [30, 77]
