import re
from datetime import UTC, datetime

import pytest
from pytest import approx

from geoviewer.flight import ImportOptions, UnknownLayoutError, preview_log
from geoviewer.flight.log import read_log
from geoviewer.geo.errors import LogError
from tests.flight.files import log_of, write_text

PER_PHOTO = """photo,lat,lon,alt_agl_m,heading_deg,pitch_deg,hfov_deg
a.jpg,-29.396759,-51.937424,78.4,269.7,-90,86.2
照片.jpg,-29.396726,-51.937691,1.234,0,-60,
"""
AIRDATA = """time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),altitude(feet), \
compass_heading(degrees), pitch(degrees),gimbal_heading(degrees),gimbal_pitch(degrees),message
0,2024-01-24 22:19:40,38.7196,-121.1679,100,573.5,32.2, 1.4,18.6,-89.5,
1100,2024-01-24 22:19:41,38.7197,-121.1678,Available with any HD 360 subscription,573.5,32.2, 1.4,18.5,-89.5,Hello
"""


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


def below_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


SAVED_AGAIN = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": decimal_commas,
    "quoted decimal commas": lambda text: re.sub(r"[^;\n]+", r'"\g<0>"', decimal_commas(text)).replace(";", ","),
    "capitals": str.upper,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Photo latitude and longitude, by hand\nDate,2024-01-24\n\n" + text,
    "separator line": lambda text: "sep=;\n" + decimal_commas(text),
    "empty rows": lambda text: below_header(text, " \n,,,") + ",,,\n\n",
    "header repeated": lambda text: below_header(text, text.partition("\n")[0]),
    "spaces": lambda text: text.replace(",", " , "),
    "separator at the end": lambda text: text.replace("\n", ",\n"),
    "typographic minus": lambda text: text.replace(",-", ",\N{MINUS SIGN}"),
    "footer": lambda text: text + "Total,1,2,3\nExported by hand\n",
}


def values_of(log):
    return {field: each for field, each in log.values.items() if field != "photo"}


@pytest.mark.parametrize("text", [PER_PHOTO, AIRDATA], ids=["per photo", "airdata"])
@pytest.mark.parametrize("change", SAVED_AGAIN)
def test_a_log_saved_again_gives_the_same_values(tmp_path, text, change):
    assert values_of(log_of(tmp_path, SAVED_AGAIN[change](text))) == values_of(log_of(tmp_path, text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_of_photos(tmp_path, encoding):
    log = log_of(tmp_path, PER_PHOTO, encoding)
    first, second = log.recorded(0), log.recorded(1)
    assert log.values["photo"] == ["a.jpg", "照片.jpg"]
    assert (first.position, first.rel_alt_m, first.hfov_deg) == ((-51.937424, -29.396759), 78.4, 86.2)
    assert (second.rel_alt_m, second.heading_deg, second.pitch_deg, second.hfov_deg) == (1.234, 0, -60, None)
    assert first.sources["rel_alt_m"] == "log.csv: alt_agl_m"
    assert not log.notices


@pytest.mark.parametrize("text", ["photo\na b.jpg\n", "photo,lat,lon\na b.jpg,,\n", "photo,lat,lon\na b.jpg\n"])
def test_only_the_name_is_needed(tmp_path, text):
    assert log_of(tmp_path, text).values == {"photo": ["a b.jpg"]}


def test_half_a_position_is_left_out(tmp_path):
    log = log_of(tmp_path, "photo,lat,heading_deg\na.jpg,1,2")
    assert log.recorded(0).sources.keys() == {"heading_deg"}
    assert "longitude" in log.notices[0]


def test_a_hemisphere_in_the_header(tmp_path):
    assert log_of(tmp_path, "photo,Lat (S),Longitude (°W)\na.jpg,1,2").recorded(0).position == (-2, -1)


def test_airdata(tmp_path):
    log = log_of(tmp_path, AIRDATA)
    first = log.recorded(0)
    assert (first.rel_alt_m, first.heading_deg, first.pitch_deg, first.flight_yaw_deg) == (30.48, 18.6, -89.5, 32.2)
    assert first.time_utc == datetime(2024, 1, 24, 22, 19, 40, tzinfo=UTC)
    assert (log.values["elapsed_s"], log.recorded(1).rel_alt_m, log.notices) == ([0, 1.1], None, ())


@pytest.mark.parametrize(("unit", "height_m"), [("m", 100), ("feet", 30.48)])
def test_litchi(tmp_path, unit, height_m):
    first = log_of(
        tmp_path,
        f"latitude,longitude,altitude({unit}),datetime(local),datetime(utc),pitch(deg),roll(deg),yaw(deg),"
        "gimbalPitchRaw,gimbalYawRaw\n1,2,100,2024-01-24 12:00:00.5,2024-01-24 10:00:00.5,-5,30,170,-895,-1755\n",
    ).recorded(0)
    assert (first.rel_alt_m, first.heading_deg, first.pitch_deg, first.flight_yaw_deg) == (height_m, 184.5, -89.5, 170)
    assert (first.time_utc.hour, first.roll_deg) == (10, None)


def test_djis_exported_log(tmp_path):
    first = log_of(
        tmp_path,
        "sep=,\nCUSTOM.date [local],CUSTOM.updateTime [local],HOME.latitude,OSD.latitude,OSD.longitude,OSD.height [ft],"
        "OSD.altitude [ft],OSD.yaw,GIMBAL.pitch,GIMBAL.yaw\n1/4/2024,3:06:07.25 PM,9,1,2,100,900,10,-90,12\n",
    ).recorded(0)
    assert (first.position, first.rel_alt_m, first.heading_deg) == ((2, 1), 30.48, 12)
    assert first.time == datetime(2024, 1, 4, 15, 6, 7, 250_000)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "gbk"])
def test_exiftools_words(tmp_path, encoding):
    first = log_of(
        tmp_path,
        "FileName,GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSAltitude,FlightYawDegree\n"
        'a.jpg,8°30\',South,"13 deg 12\' 0.0"" W",8.5 m Below Sea Level,-90°\n',
        encoding,
    ).recorded(0)
    assert (first.position, first.abs_alt_m, first.rel_alt_m, first.heading_deg) == ((-13.2, -8.5), -8.5, None, 270)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("photo,Height AGL [ft]\na.jpg,100", {}),
        ("photo,RelativeAltitudeFeet\na.jpg,100", {}),
        ("photo,agl\n,ft\na.jpg,100", {}),
        ("photo,agl\na.jpg,100 ft", {}),
        ("photo,agl\na.jpg,100", {"height_unit": "ft"}),
        ("photo,agl_m\na.jpg,30.48", {"height_unit": "ft"}),
    ],
)
def test_a_unit_wherever_it_is_written(tmp_path, text, options):
    assert log_of(tmp_path, text, **options).recorded(0).rel_alt_m == 30.48


@pytest.mark.parametrize(("height", "heights"), [(120, (120, None)), (2300, (None, 2300))])
def test_a_bare_altitude_is_judged_by_its_size(tmp_path, height, heights):
    log = log_of(tmp_path, f"photo,lat,lon,altitude\na.jpg,1,2,{height}")
    assert (log.recorded(0).rel_alt_m, log.recorded(0).abs_alt_m) == heights
    assert "was taken as" in log.notices[0]


@pytest.mark.parametrize(("pitch", "down", "expected"), [(-80, None, -80), (3, None, None), (3, 0, -87), (80, 90, -80)])
def test_a_bare_pitch_is_used_only_where_its_meaning_is_plain(tmp_path, pitch, down, expected):
    log = log_of(tmp_path, f"photo,lat,lon,yaw,pitch\na.jpg,1,2,10,{pitch}", pitch_down_deg=down)
    assert (log.recorded(0).pitch_deg, bool(log.notices)) == (expected, expected is None)


@pytest.mark.parametrize(
    ("first_line", "place"),
    [
        ("EPSG:4326", "15 45"),
        ("WGS84 UTM 33N", "500000 4982950.4"),
        ("# by hand\n+proj=utm +zone=33", "500000 4982950.4"),
    ],
)
def test_odm(tmp_path, first_line, place):
    log = log_of(tmp_path, f"\ufeff{first_line}\na.jpg {place} 198.3 45 0.1 0 5 5\n# b\nb.jpg\t{place} nan 0 0 0\n")
    first, second = log.recorded(0), log.recorded(1)
    assert first.position == approx((15, 45))
    assert (first.abs_alt_m, first.heading_deg, first.pitch_deg) == (198.3, 45, -89.9)
    assert second.sources.keys() == {"position"}


def test_gpx(tmp_path):
    point = '<trkpt lat="1" lon="2"><ele>300</ele><time>2024-01-04T12:00:00+02:00</time></trkpt>'
    log = log_of(
        tmp_path, f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="9" lon="9"/><trk>{point}</trk></gpx>'
    )
    first = log.recorded(0)
    assert (len(log.lines), first.position, first.abs_alt_m, first.time_utc.hour) == (1, (2, 1), 300, 10)


def test_projected_coordinates(tmp_path):
    log = log_of(tmp_path, "photo,Easting,Northing\na.jpg,500000,4982950.4", log_crs="EPSG:32633")
    assert log.recorded(0).position == approx((15, 45))


def test_one_bad_cell_is_left_out_and_noticed(tmp_path):
    log = log_of(tmp_path, "photo,lat,lon\na.jpg,1,2\nb.jpg,ca. 1,2\nc.jpg,n/a,2\nd.jpg,0,0\ne.jpg,0,2")
    assert log.values["position"] == [(2, 1), None, None, None, (2, 0)]
    (notice,) = log.notices
    assert '"ca. 1" under "lat" on line 3' in notice


def test_a_row_that_is_cut_off_gives_no_half_number(tmp_path):
    assert log_of(tmp_path, "photo,lat,lon,agl\na.jpg,1,120.5,9\nb.jpg,1,12").values["position"] == [(120.5, 1), None]


def test_dates_that_can_be_read_two_ways(tmp_path):
    track = "time,lat,lon\n01/02/2024 10:00:00,1,2"
    with pytest.raises(UnknownLayoutError, match="--day-first"):
        log_of(tmp_path, track)
    assert log_of(tmp_path, track, day_first=True).recorded(0).time.month == 2
    assert "times are left out" in log_of(tmp_path, "photo,time,lat,lon\na.jpg,01/02/2024 10:00,1,2").notices[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("PK\x03\x04", "not text"),
        ("photo,lat,lon\n", "no rows"),
        ("photo,lat,lon\na.jpg,24,26,120,72\n", "decimal commas"),
        ("photo,lat,lon,agl,yaw\na.jpg,24,26,120,72,,\n", "decimal commas"),
        ("photo,lat,lon\na.jpg,120.7,24.2\n", "swapped"),
        ("photo,lat,lon\na.jpg,24.262.132,120.720.208\n", "line 2"),
        ('photo,lat,lon\n"a.jpg,1,2\nb.jpg,1,2\n', "never closed"),
        ("lat,lon\n1,2\n", "no column of photo names or times"),
        ("latitude,longitude,curvesize(m),actiontype1\n1,2,0,0\n", "mission"),
        ("EPSG:1\na.jpg 1 2\n", "coordinate system"),
        ("<gpx><trkpt lat=", "damaged"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>', "not plain GPX"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(LogError, match=f"^log.csv: .*{cause}"):
        log_of(tmp_path, text)


def test_names_in_a_legacy_encoding_are_not_guessed_at(tmp_path):
    with pytest.raises(LogError, match="UTF-8"):
        log_of(tmp_path, PER_PHOTO, "gbk")


@pytest.mark.parametrize("limit", ["table.MAX_LOG_ROWS", "log.MAX_LOG_BYTES", "table._MAX_COLUMNS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"geoviewer.flight.{limit}", 1)
    with pytest.raises(LogError, match="limit"):
        log_of(tmp_path, PER_PHOTO)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Flug 7\nBild;Breite;Länge\n", {"photo": "Bild", "lat": "breite", "lon": "Länge"}),
        ("", {"photo": "1", "lat": "2", "lon": "column 3"}),
    ],
)
def test_an_unknown_layout_is_previewed_and_mapped(tmp_path, header, columns):
    path = write_text(tmp_path / "log.csv", f"{header}a.jpg;47,1;8,5\nb.jpg;47,2;8,6\n")
    with pytest.raises(UnknownLayoutError, match="--column"):
        read_log(path, ImportOptions())
    before = preview_log(path, ImportOptions())
    assert (len(before.headers), before.rows[0], bool(before.problem)) == (3, ("a.jpg", "47,1", "8,5"), True)
    after = preview_log(path, ImportOptions(columns=columns))
    assert (after.positions, after.count, after.problem) == (((8.5, 47.1), (8.6, 47.2)), 2, None)
    assert after.columns == dict(zip(columns, before.headers, strict=True))


def test_a_guess_can_be_overruled(tmp_path):
    log = log_of(
        tmp_path,
        "photo,lat,lon,altitude,yaw\na.jpg,1,2,3,4",
        columns={"lat": "lon", "lon": "lat", "abs_alt_m": "altitude", "heading_deg": ""},
    )
    assert (log.recorded(0).position, log.recorded(0).abs_alt_m, log.recorded(0).rel_alt_m) == ((1, 2), 3, None)
    assert "heading_deg" not in log.columns
