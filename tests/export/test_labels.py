import csv
from dataclasses import replace

import pytest

from geoviewer.audit import audit
from geoviewer.export import RunInfo, export_labels
from geoviewer.flight import ImportOptions, join_log
from geoviewer.geo.errors import ExportError
from tests.audit.flights import fly, moved, rewritten, turned
from tests.factories import make_record

RECORDS = rewritten(turned(moved(fly(mount_deg=12), 60, 0), 25), [7], position=lambda _: None)


@pytest.mark.parametrize("name", ["labels.csv", "geo.txt"])
def test_labels_read_back_as_a_log_that_passes_the_audit(tmp_path, name):
    assert len(audit(RECORDS).findings) == 3
    assert "60 of 60" in export_labels(RECORDS, tmp_path / name, RunInfo())
    flight = join_log([record.photo for record in RECORDS], ImportOptions(tmp_path / name))
    assert not flight.notices
    assert not audit([replace(r, photo=photo) for r, photo in zip(RECORDS, flight.photos, strict=True)]).findings


def test_each_row_says_where_its_values_came_from(tmp_path):
    for name in ("labels.csv", "geo.txt"):
        export_labels(RECORDS, tmp_path / name, RunInfo())
    row = next(csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()))
    assert (row["position_source"], row["height_source"]) == ("recorded, corrected for shift", "recorded")
    lines = (tmp_path / "geo.txt").read_text().splitlines()
    assert lines[0] == "EPSG:4326"
    assert lines[2].startswith("# position: recorded, corrected for shift; abs_alt: recorded; heading: ")
    assert lines[3].split()[:3] == ["00000.jpg", f"{float(row['lon']):.7f}", f"{float(row['lat']):.7f}"]
    assert "# 00007.jpg has no position" in lines


@pytest.mark.parametrize("names", [["a b.jpg"], ["#1.jpg"], ["a/1.jpg", "b/1.jpg"], ["a\n1.jpg"]])
def test_names_that_odm_would_misread_are_refused(tmp_path, names):
    with pytest.raises(ExportError, match=r"as \.csv"):
        export_labels([make_record(name) for name in names], tmp_path / "geo.txt", RunInfo())
    assert not list(tmp_path.iterdir())


def test_the_log_is_never_written_over(tmp_path):
    (log := tmp_path / "geo.txt").write_text("mine")
    with pytest.raises(ExportError, match="among the inputs"):
        export_labels(RECORDS, log, RunInfo(inputs=(log,)))
    assert log.read_text() == "mine"
