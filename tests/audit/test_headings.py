import pytest

from geoviewer.audit import Cause, audit
from tests.audit.flights import fly, names, turned


@pytest.mark.parametrize("angle_deg", [12, -45, 90, -90, 135, -165])
def test_an_offset_is_measured(angle_deg):
    (finding,) = audit(turned(fly(), angle_deg)).findings
    assert (finding.cause, finding.size) == (Cause.YAW, pytest.approx(-angle_deg, abs=2.4))


@pytest.mark.parametrize("rows", [[3], range(20, 26), range(10, 60), range(60)])
def test_flipped_photos_are_named(rows):
    records = turned(fly(), 180, rows)
    result = audit(records)
    assert [(finding.cause, finding.photos) for finding in result.findings] == [(Cause.FLIP, names(records, rows))]
    assert {each.photo for each in result.suspects} == set(names(records, rows))


def test_flips_and_an_offset_are_told_apart():
    records = turned(turned(fly(), 180, range(20, 45)), 15)
    offset, flip = audit(records).findings
    assert offset.size == pytest.approx(-15, rel=0.2)
    assert flip.photos == names(records, range(20, 45))


def test_headings_that_mean_nothing_are_no_pattern():
    records = [turned([record], 137.5 * n)[0] for n, record in enumerate(fly())]
    assert not audit(records).findings
