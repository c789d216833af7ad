import csv
import io
import json

import pytest

from geoviewer.export import RunInfo, geojson, table
from tests.factories import make_record


def rows(records):
    return list(csv.DictReader(io.StringIO(table.render(records, RunInfo()).decode("utf-8-sig"))))


def test_a_row_holds_what_the_geojson_does(records):
    predicted = json.loads(geojson.render(records, RunInfo()))["features"][0]["properties"]
    del predicted["kind"]
    expected = {key: "" if v is None else v if isinstance(v, str) else json.dumps(v) for key, v in predicted.items()}
    assert rows(records)[0] == expected
    assert [row["lon"] == "" for row in rows(records)] == [n in (7, 10, 11) for n in range(12)]


def test_no_photos_still_give_a_header():
    assert table.render([], RunInfo()).decode("utf-8-sig").startswith("photo,status,")


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1.jpg", "'=1+1.jpg"),
        (" @SUM(A1).jpg", "' @SUM(A1).jpg"),
        ("-2+3.jpg", "'-2+3.jpg"),
        ("a;=1+1.jpg", "a;'=1+1.jpg"),
        ("\t=1\r\n.jpg", "\\t=1\\r\\n.jpg"),
        ("caf\udce9.jpg", "caf\\udce9.jpg"),
        ('航拍, "a-1".jpg', '航拍, "a-1".jpg'),
    ],
)
def test_a_name_stays_text(name, cell):
    assert [row["photo"] for row in rows([make_record(name)])] == [cell]


def test_a_negative_number_stays_a_number():
    assert rows([make_record()])[0]["pitch_deg"] == "-90.0"
