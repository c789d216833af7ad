from dataclasses import replace

import numpy as np
import pytest

from geoviewer.audit import Cause, corrected_labels
from geoviewer.geo.frames import LocalFrame, distance_m, wrap_deg
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Review, Verdict
from tests.audit.flights import drifting, fly, moved, out_of_step, rewritten, straight, turned

CLEAN = fly()


def errors_m(labels):
    return np.array([distance_m(a.position, b.photo.recorded.position) for a, b in zip(labels, CLEAN, strict=True)])


def test_a_clean_log_is_left_as_it_is():
    labels = corrected_labels(CLEAN)
    assert errors_m(labels).max() < 1e-3
    assert [label.heading_deg for label in labels] == [record.photo.recorded.heading_deg for record in CLEAN]
    assert {source for label in labels for source in label.sources.values()} == {"recorded"}


@pytest.mark.parametrize(
    ("records", "source"),
    [
        (moved(CLEAN, 50, 0), "recorded, corrected for shift"),
        (drifting(CLEAN, 60, 0), "recorded, corrected for GNSS drift"),
        (out_of_step(CLEAN), "recorded, corrected for rows off"),
        (moved(fly(lag_s=2), 50, 0), "recorded, corrected for shift and clock lag"),
    ],
)
def test_corrections_bring_positions_back_and_reach_photos_that_were_not_located(records, source):
    labels = corrected_labels(records)
    assert errors_m(labels).max() < 10
    assert labels[7].sources["position"] == source


def test_rows_are_moved_whole():
    label, truth = corrected_labels(out_of_step(CLEAN))[17], CLEAN[17].photo.recorded
    assert label.heading_deg == pytest.approx(truth.heading_deg)


def test_a_tilt_changes_the_pitch_and_not_the_position():
    for records in (fly(mount_deg=12), rewritten(fly(mount_deg=12), pitch_deg=lambda _: None)):
        labels = corrected_labels(records)
        assert [label.tilt_deg for label in labels] == pytest.approx([12] * 60, abs=2)
        assert errors_m(labels).max() < 1e-3


def test_what_is_missing_or_wild_comes_from_the_photo():
    records = rewritten(moved(CLEAN, 500, 0, [3]), [4, 7], position=lambda _: None)
    labels = corrected_labels(records)
    assert [labels[n].sources["position"] for n in (2, 3, 4, 7)] == ["recorded", "photo", "photo", ""]
    assert all(distance_m(labels[n].position, CLEAN[n].photo.recorded.position) < 8 for n in (3, 4))
    assert labels[7].position is None


def test_a_flip_is_undone_only_where_it_was_seen():
    labels = corrected_labels(turned(CLEAN, 180, range(5, 10)))
    assert wrap_deg(labels[6].heading_deg - CLEAN[6].photo.recorded.heading_deg) == pytest.approx(0, abs=1e-6)
    assert (labels[7].sources["heading_deg"], labels[7].unresolved) == ("recorded", (Cause.FLIP,))


def test_causes_that_would_change_different_values_change_none():
    label = corrected_labels(rewritten(fly(2, straight, mount_deg=8), rel_alt_m=lambda m: m + 50))[3]
    assert set(label.sources.values()) == {"recorded"}
    assert {Cause.TILT, Cause.LAG, Cause.HEIGHT, Cause.FOCAL} <= set(label.unresolved)


def test_a_person_has_the_last_word():
    records, place = moved(CLEAN, 500, 0, [3]), LocalFrame(CLEAN[5].placement.centre).point((4, 0))
    records[3] = replace(records[3], review=Review(Verdict.REJECTED))
    records[5] = replace(records[5], review=Review(corrected=Placement.overhead(place, 150, 110, 77)))
    rejected, _, corrected = corrected_labels(records)[3:6]
    assert rejected.position == pytest.approx(records[3].photo.recorded.position)
    assert distance_m(corrected.position, place) < 0.01
    assert corrected.heading_deg == pytest.approx(77)
    assert corrected.sources["position"] == corrected.sources["heading_deg"] == "person"
