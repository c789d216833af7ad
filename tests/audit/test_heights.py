import math
from dataclasses import replace

import pytest

from geoviewer.audit import Cause, audit
from tests.audit.flights import fly, rewritten


def zoomed(records, factor):
    """The lens is longer than recorded, so each photo seems to be taken from lower down."""
    return [
        replace(r, prediction=replace(r.prediction, altitude_m=r.placement and r.prediction.altitude_m / factor))
        for r in records
    ]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("flight", "spoil", "causes", "size"),
    [
        ({}, lambda r: rewritten(r, rel_alt_m=lambda m: m + 40), (Cause.HEIGHT, Cause.FOCAL), 40),
        ({"climb_m": 40}, lambda r: rewritten(r, rel_alt_m=lambda m: m - 40), (Cause.HEIGHT,), -40),
        ({"climb_m": 40}, lambda r: rewritten(r, rel_alt_m=lambda m: m + 400), (Cause.HEIGHT,), 400),
        ({}, lambda r: rewritten(r, rel_alt_m=lambda m: m - 120), (Cause.HEIGHT,), -120),
        ({}, lambda r: rewritten(r, rel_alt_m=lambda m: m / 0.3048), (Cause.HEIGHT,), 228),
        ({"tilt_deg": 35}, lambda r: rewritten(r, rel_alt_m=lambda m: m + 50), (Cause.HEIGHT,), 50),
        ({"climb_m": 40}, lambda r: zoomed(r, 1.5), (Cause.FOCAL, Cause.HEIGHT), 1.5),
        ({"tilt_deg": 35}, lambda r: zoomed(r, 2), (Cause.FOCAL,), 2),
    ],
)
def test_height_and_focal_length_are_separated_where_the_flight_allows(seed, flight, spoil, causes, size):
    (finding,) = audit(spoil(fly(seed, **flight))).findings
    assert (finding.cause, *finding.rivals) == causes
    assert finding.size == pytest.approx(size, rel=0.2)


def test_the_remedy_gives_the_field_of_view_that_fits():
    (finding,) = audit(zoomed(fly(climb_m=40), 2)).findings
    hfov_deg = float(finding.remedy.split("fits is ")[1][:4])
    assert hfov_deg == pytest.approx(math.degrees(2 * math.atan(0.75 / 2)), rel=0.06)
