import re
from datetime import datetime

import pytest

from geoviewer.geo.errors import LogError
from tests.flight.files import log_of, srt

# Each is at longitude 6.5, latitude 36.25, so that both orders are in range.
DIALECTS = {
    "mavic pro": ("HOME(1.0,2.0) 2017.08.05 14:11:51\nGPS(6.5,36.25,16) BAROMETER:80.5\nISO:100", {"rel_alt_m": 80.5}),
    "old mavic pro": ("HOME(1.0,2.0) 2017.8.5 4:11:51\nGPS(6.5,36.25,16) Hb:80.5 Hs:1.2", {"rel_alt_m": 80.5}),
    "matrice 300": ("2022.06.21 16:06:17\nGPS(36.25,6.5,0.0M) BAROMETER:80.5M", {"rel_alt_m": 80.5}),
    "mini": ("F/2.8, SS 30.15, GPS (6.5, 36.25, 17), D 221.21m, H 80.50m, H.S n/a, V.S 1.00m/s", {"rel_alt_m": 80.5}),
    "phantom 4 rtk": (
        "RTK (6.5, 36.25, 15), HOME (1.0, 2.0, -57.98m), H 80.50m, H.S 3.00m/s, "
        "F.PRY (2.7°, -7.0°, 100.1°), G.PRY (-24.4°, 0.0°, 110.4°)",
        {"rel_alt_m": 80.5, "heading_deg": 110.4, "pitch_deg": -24.4, "roll_deg": 0, "flight_yaw_deg": 100.1},
    ),
    "mavic 2": (
        '<font size="36">FrameCnt : 218\n2019-09-27 10:28:08,438,904\n'
        "[focal_len : 240] [dzoom_ratio: 10000, delta:0] "
        "[latitude : 36.25] [longtitude : 6.5] [altitude: 213.5] </font>",
        {"abs_alt_m": 213.5, "focal35_mm": 24, "zoom": 1},
    ),
    "mavic 3": (
        "2026-05-27 13:10:00.015\n[focal_len: 162.00] [dzoom_ratio: 1.00], [latitude: 36.25] [longitude: 6.5] "
        "[rel_alt: 80.500 abs_alt: -124.744] [gb_yaw: -162.8 gb_pitch: -90.0 gb_roll: 0.0]",
        {
            "rel_alt_m": 80.5,
            "abs_alt_m": -124.744,
            "heading_deg": -162.8,
            "pitch_deg": -90,
            "roll_deg": 0,
            "focal35_mm": 162,
            "zoom": 1,
        },
    ),
}
SAVED_AGAIN = {
    "as written": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": str.upper,
    "lower case": str.lower,
    "title and empty rows": lambda text: "Flight 7\n\n" + text.replace("\n", " \n\n"),
    "decimal commas": lambda text: re.sub(r"(?<![\d.])(\d+)\.(\d+)(?![\d.])", r"\1,\2", text),
}


@pytest.mark.parametrize("change", SAVED_AGAIN)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(tmp_path, dialect, change):
    cue, expected = DIALECTS[dialect]
    log = log_of(tmp_path, SAVED_AGAIN[change](srt(cue, cue)))
    values = {field: each[1] for field, each in log.values.items() if field != "time"}
    assert values == {"video_time_s": 1, "position": (6.5, 36.25), **expected}
    assert not log.notices


def test_two_groups_of_sub_second_digits(tmp_path):
    assert log_of(tmp_path, srt(DIALECTS["mavic 2"][0])).recorded(0).time == datetime(2019, 9, 27, 10, 28, 8, 438_000)


def test_no_fix_is_no_position(tmp_path):
    log = log_of(
        tmp_path, srt("[latitude: 0.000] [longitude: 0.000]", "GPS (n/a, n/a, 0), H 1.0m", "GPS (1.0, 0.0, 9)")
    )
    assert log.values["position"] == [None, None, (1, 0)]


def test_a_cue_that_is_cut_off_gives_no_half_number(tmp_path):
    text = srt(*["[latitude: 36.25] [longitude: 120.5]"] * 2)
    assert log_of(tmp_path, text[: text.rindex("0.5]")]).values["position"] == [(120.5, 36.25), None]


def test_ordinary_subtitles_are_refused(tmp_path):
    with pytest.raises(LogError, match="no DJI telemetry"):
        log_of(tmp_path, srt("Hello", "Goodbye"))
