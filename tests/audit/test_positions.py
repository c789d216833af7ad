import numpy as np
import pytest

from geoviewer.audit import Cause, audit
from tests.audit.flights import drifting, fly, moved, names, out_of_step, rewritten, roaming, straight, survey, turned

SEEDS = range(4)


def sizes(records):
    findings = audit(records).findings
    assert len({finding.cause for finding in findings}) == len(findings)
    return {finding.cause: finding.size for finding in findings}


@pytest.mark.parametrize("path", [roaming, survey, straight])
@pytest.mark.parametrize("flight", [{}, {"count": 8}, {"noise_m": 3}, {"tilt_deg": 40}, {"climb_m": 40, "uneven": 0}])
def test_a_clean_log_has_no_finding(path, flight):
    assert [sizes(fly(seed, path, **flight)) for seed in SEEDS] == [{}] * len(SEEDS)


def test_a_long_flight_does_not_make_ordinary_errors_significant():
    assert sizes(fly(count=3000)) == {}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("make", "cause", "size"),
    [
        (lambda seed: moved(fly(seed), 20, -20), Cause.SHIFT, 28.3),
        (lambda seed: moved(fly(seed), -900, 0), Cause.SHIFT, 900),
        (lambda seed: fly(seed, lag_s=2), Cause.LAG, 2),
        (lambda seed: fly(seed, lag_s=-1), Cause.LAG, -1),
        (lambda seed: fly(seed, survey, lag_s=20), Cause.LAG, 20),
        (lambda seed: fly(seed, mount_deg=10), Cause.TILT, 10),
        (lambda seed: fly(seed, mount_deg=-30), Cause.TILT, 30),
        (lambda seed: fly(seed, tilt_deg=25, mount_deg=15), Cause.TILT, 15),
        (lambda seed: out_of_step(fly(seed)), Cause.ROWS, 1),
        (lambda seed: out_of_step(fly(seed), -2), Cause.ROWS, -2),
        (lambda seed: moved(fly(seed), 0, 40, range(20, 40)), Cause.JUMP, 40),
        (lambda seed: drifting(fly(seed), 30, 30), Cause.DRIFT, 42.4),
        (lambda seed: drifting(fly(seed), 0, -50, start=30), Cause.DRIFT, 50),
    ],
)
def test_a_planted_fault_is_named_alone_with_its_size(seed, make, cause, size):
    (finding,) = audit(make(seed)).findings
    assert (finding.cause, finding.rivals) == (cause, ())
    assert finding.size == pytest.approx(size, rel=0.2)


@pytest.mark.parametrize(
    ("records", "cause", "rows"),
    [
        (fly(mount_deg=10 * (np.arange(60) < 25)), Cause.TILT, range(25)),
        (fly(mount_deg=25 * (np.arange(60) == 12)), Cause.TILT, [12]),
        (out_of_step(fly(), start=35), Cause.ROWS, range(34, 60)),
        (moved(fly(), 30, 0, range(10, 22)), Cause.JUMP, range(10, 22)),
        (moved(fly(), 0, 5000, [5, 30]), Cause.JUMP, [5, 30]),
        (moved(fly(count=1500), 0, 30, range(700, 704)), Cause.JUMP, range(700, 704)),
    ],
)
def test_a_fault_in_part_of_a_flight_names_its_photos(records, cause, rows):
    (finding,) = audit(records).findings
    assert (finding.cause, finding.photos) == (cause, names(records, rows))


@pytest.mark.parametrize("seed", SEEDS)
def test_faults_at_once_are_untangled(seed):
    records = turned(moved(moved(fly(seed, lag_s=2), 30, -30), 0, 60, range(20, 26)), 20)
    expected = {Cause.SHIFT: 42.4, Cause.LAG: 2, Cause.JUMP: 60, Cause.YAW: -20}
    assert sizes(records) == pytest.approx(expected, rel=0.2)
    assert sizes(fly(seed, lag_s=2, mount_deg=15)) == pytest.approx({Cause.TILT: 15, Cause.LAG: 2}, rel=0.2)
    assert sizes(moved(out_of_step(fly(seed)), 0, 50)) == pytest.approx({Cause.SHIFT: 50, Cause.ROWS: 1}, rel=0.2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("make", "causes"),
    [
        (lambda seed: fly(seed, straight, lag_s=3), {Cause.SHIFT, Cause.LAG}),
        (lambda seed: out_of_step(fly(seed, survey, uneven=0)), {Cause.ROWS, Cause.LAG}),
    ],
)
def test_causes_that_look_alike_are_reported_together(seed, make, causes):
    (finding,) = audit(make(seed)).findings
    assert {finding.cause, *finding.rivals} == causes
    assert ", or " in finding.title
    assert "cannot tell" in finding.evidence


def test_the_photos_own_pitch_tells_tilt_from_lag_on_a_straight_leg():
    tilted, late = (audit(fly(1, straight, **fault)).findings[0] for fault in ({"mount_deg": 20}, {"lag_s": 3.6}))
    assert (tilted.cause, tilted.rivals) == (Cause.TILT, ())
    assert Cause.TILT not in (late.cause, *late.rivals)


def test_without_times_a_lag_is_counted_in_photos():
    (finding,) = audit(rewritten(fly(lag_s=1.5, uneven=0), time=lambda _: None)).findings
    assert (finding.cause, finding.unit, finding.size) == (Cause.LAG, "photos", pytest.approx(0.5, rel=0.2))
