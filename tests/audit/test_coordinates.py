import numpy as np
import pytest

from geoviewer.audit import Cause, audit, corrected_labels
from geoviewer.audit.coordinates import gcj02_from_wgs84
from geoviewer.geo.frames import LonLat, distance_m
from tests.audit.flights import fly, moved, names, rewritten

BEIJING = LonLat(116.404, 39.915)


def worst_label_m(records, truth):
    pairs = zip(corrected_labels(records), truth, strict=True)
    return max(distance_m(label.position, record.photo.recorded.position) for label, record in pairs)


@pytest.mark.parametrize("rows", [range(60), range(30, 60), [4]])
@pytest.mark.parametrize(
    ("cause", "slip"),
    [
        (Cause.SWAPPED, lambda place: LonLat(place.lat, place.lon)),
        (Cause.SIGN, lambda place: LonLat(-place.lon, place.lat)),
        (Cause.SIGN, lambda place: LonLat(-place.lon, -place.lat)),
    ],
)
def test_a_slip_of_the_pen_is_undone_exactly(cause, slip, rows):
    records = rewritten(clean := fly(), rows, position=slip)
    (finding,) = audit(records).findings
    assert (finding.cause, finding.photos) == (cause, names(records, rows))
    assert worst_label_m(records, clean) < 0.01


def test_the_gcj02_offset_is_the_published_one():
    assert gcj02_from_wgs84(np.array(BEIJING)) == pytest.approx([116.4102445, 39.9164043], abs=1e-6)


def test_a_log_in_gcj02_is_converted():
    records = rewritten(clean := fly(origin=BEIJING), position=lambda p: LonLat.of(gcj02_from_wgs84(np.array(p))))
    (finding,) = audit(records).findings
    assert (finding.cause, finding.size) == (Cause.GCJ02, pytest.approx(556, rel=0.02))
    assert "recorded positions" in finding.title
    assert worst_label_m(records, clean) < 0.1


def test_a_mosaic_in_gcj02_leaves_the_records_alone():
    records = rewritten(
        fly(origin=BEIJING), position=lambda p: LonLat.of(2 * np.array(p) - gcj02_from_wgs84(np.array(p)))
    )
    (finding,) = audit(records).findings
    assert finding.cause == Cause.GCJ02
    assert "mosaic" in finding.title
    assert worst_label_m(records, records) < 0.01


def test_another_shift_in_china_is_not_gcj02():
    assert [finding.cause for finding in audit(moved(fly(origin=BEIJING), 0, 556)).findings] == [Cause.SHIFT]
