import json
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from geoviewer.audit import Cause, audit, corrected_labels
from geoviewer.cli import app
from geoviewer.geo.frames import LonLat
from geoviewer.geo.results import Review, Status, Verdict
from geoviewer.project import Project
from tests.audit.flights import fly, moved, rewritten, turned

FLIGHT = fly(count=14)
RECORDED = {
    "position": st.none()
    | st.just(FLIGHT[0].photo.recorded.position)
    | st.builds(LonLat, st.floats(-180, 180), st.floats(-90, 90)),
    "rel_alt_m": st.none() | st.floats(-100, 5000),
    "heading_deg": st.none() | st.floats(0, 360),
    "pitch_deg": st.none() | st.floats(-180, 90),
    "hfov_deg": st.none() | st.floats(1, 170),
    "time": st.none() | st.just(FLIGHT[0].photo.recorded.time),
}


def test_the_worst_photos_come_first():
    ranking = audit(turned(moved(fly(), 300, 0, [3]), 60, [9])).ranking
    assert [each.photo for each in ranking[:2]] == ["00003.jpg", "00009.jpg"]
    assert ranking[0].distance_m == pytest.approx(300, abs=8)
    assert ranking[0].causes == (Cause.JUMP,)
    assert ranking[1].heading_deg == pytest.approx(-60, abs=6)
    assert len(ranking) == 54


def test_what_a_finding_explains_is_taken_off():
    worst = audit(moved(fly(), 100, 0)).ranking[0]
    assert worst.unexplained_m < 10 < 95 < worst.distance_m


def test_only_located_or_accepted_photos_count():
    record = moved(fly(), 300, 0, [3])[3]
    uncertain = replace(record, prediction=replace(record.prediction, status=Status.UNCERTAIN))
    assert audit([record]).ranking
    assert not audit([uncertain]).ranking
    assert not audit([replace(record, review=Review(Verdict.REJECTED))]).ranking
    assert audit([replace(uncertain, review=Review(Verdict.ACCEPTED))]).ranking


def test_a_loosely_placed_photo_may_be_further_from_its_record():
    records = moved(fly(), 25, 0, [3])
    assert audit(records).findings
    records[3] = replace(records[3], prediction=replace(records[3].prediction, uncertainty_m=30))
    assert not audit(records).findings


def test_it_says_what_could_not_be_checked():
    notes = audit(rewritten(fly(), position=lambda _: None)).notes
    assert any("position" in note for note in notes)
    assert "Nothing to audit" in audit([]).headline


@pytest.mark.filterwarnings("error")
@given(
    st.integers(0, 14),
    st.lists(
        st.tuples(st.sets(st.integers(0, 13)) | st.none(), st.fixed_dictionaries({}, optional=RECORDED)), max_size=3
    ),
)
def test_any_records_give_finite_figures(count, edits):
    records = FLIGHT[:count]
    for rows, values in edits:
        records = rewritten(records, rows, **{field: lambda _, value=value: value for field, value in values.items()})
    text = json.dumps([asdict(audit(records)), *map(asdict, corrected_labels(records))], allow_nan=False)
    assert "nan" not in text


def test_the_command_prints_words_or_json_and_writes_labels(tmp_path):
    records, path = turned(fly(), 180, range(20, 26)), tmp_path / "flight.geoviewer"
    with Project.create(path) as project:
        project.add_photos([record.photo for record in records])
        project.save_predictions([record.prediction for record in records])
    words = CliRunner().invoke(app, ["audit", str(path)]).stdout
    assert "1. The heading is flipped by 180° in 6 photos" in words
    assert "00020.jpg: " in words
    result = CliRunner().invoke(app, ["audit", str(path), "--json", "--labels", str(tmp_path / "labels.csv")])
    assert [finding["cause"] for finding in json.loads(result.stdout)["findings"]] == ["yaw_flip"]
    assert (tmp_path / "labels.csv").read_text("utf-8").count("corrected for yaw flip") == 6
