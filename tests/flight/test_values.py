from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoviewer.flight.values import day_comes_first, folded, parse_degrees, parse_number, parse_time


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("+12.5", None, 12.5),
        ("12,5", ".", 12.5),
        ("-1,234.5", None, -1234.5),
        ("1.234,5", None, 1234.5),
        ("1 234,5", None, 1234.5),
        ("1,234,567", None, 1234567),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("1.234", None, 1.234),
        ("0,125", None, 0.125),
        ("1,25E+02", None, 125),
        ("\N{MINUS SIGN}.5", None, -0.5),
    ],
)
def test_numbers(text, mark, number):
    assert parse_number(folded(text), mark) == (number, "")


@pytest.mark.parametrize("text", ["1,234", "1.2.3", "12 5", "(12)", "12-", "about 12", "nan", "1_0"])
def test_what_is_not_one_number(text):
    with pytest.raises(ValueError):
        parse_number(text, None)


@pytest.mark.parametrize("mark", [None, ".", ","])
def test_a_thousand_too_large_for_its_field_is_a_decimal(mark):
    assert parse_number("390.734", mark, 30_000) == parse_number("390,734", mark, 30_000) == (390.734, "")


@pytest.mark.parametrize("text", ["8 deg 27' 54\" S", "S 8°27′54″", "-8:27:54", "8º 27.9' South", "8.465 s", "-8.465°"])
def test_degrees(text):
    assert parse_degrees(folded(text), "ns") == pytest.approx(-8.465)


@pytest.mark.parametrize("text", ["8.465 e", "8 75 0 n", "24.262.132", "8.5 30"])
def test_what_is_not_a_latitude(text):
    with pytest.raises(ValueError):
        parse_degrees(text, "ns")


@given(st.floats(-90, 90))
def test_degrees_survive_minutes_and_seconds(degrees):
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    text = f"{minutes // 60:.0f} deg {minutes % 60:.0f}' {seconds:.5f}\" {'s' if degrees < 0 else 'n'}"
    assert parse_degrees(text, "ns") == pytest.approx(degrees, abs=1e-8)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-04T15:06:07",
        "2024:01:04 15:06:07",
        "2024/1/4 15:06:07",
        "04.01.2024 15:06:07",
        "4/1/24 3:06:07 PM",
        "4 Jan 2024 15:06:07",
        "45295.62924768519",
    ],
)
def test_times_without_a_zone(text):
    assert parse_time(folded(text), day_first=True) == datetime(2024, 1, 4, 15, 6, 7)


@pytest.mark.parametrize(
    "text",
    ["2024-01-04T15:06:07Z", "2024-01-04 17:06:07 UTC+2", "2024-01-04 15:06:07 UTC", "1704380767", "1704380767000"],
)
def test_times_with_a_zone(text):
    assert parse_time(folded(text), day_first=True) == datetime(2024, 1, 4, 15, 6, 7, tzinfo=UTC)


@pytest.mark.parametrize("text", ["15:06:07", "06:07.5", "100", "2024", "12.5", "31/02/2024"])
def test_what_is_not_a_whole_date(text):
    with pytest.raises(ValueError):
        parse_time(text, day_first=True)


@pytest.mark.parametrize(
    ("cells", "answer"),
    [(["01/02/2024", "13/02/2024"], True), (["2/13/2024"], False), (["01.02.2024"], True), (["01/02/2024"], None)],
)
def test_the_order_of_day_and_month(cells, answer):
    assert day_comes_first(cells) is answer
