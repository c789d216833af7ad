import numpy as np
import pytest

from geoviewer.export.style import percent
from geoviewer.export.summary import residuals_en, summarise
from geoviewer.geo.frames import LonLat
from geoviewer.geo.results import Status
from tests.factories import make_record


def test_failures_stay_in_the_denominator():
    located = [make_record(off_en=(metres, 0)) for metres in (0.5, 2, 20)]
    others = [make_record(status=status, off_en=(0.1, 0)) for status in (Status.UNCERTAIN, Status.FAILED)]
    summary = summarise([*located, *others, make_record(off_en=None)])
    assert (summary.total, summary.with_recorded, summary.statuses[Status.LOCATED]) == (6, 5, 4)
    assert summary.share_within == {1: 0.2, 3: 0.4, 5: 0.4, 10: 0.4, 30: 0.6}
    assert (summary.median_m, summary.p90_m) == pytest.approx((2, 16.4))


@pytest.mark.parametrize("records", [[], [make_record(off_en=None)]])
def test_nothing_to_compare_gives_no_figures(records):
    summary = summarise(records)
    assert (summary.median_m, summary.p90_m, summary.share_within) == (None, None, {})


def test_residuals_run_from_the_recorded_to_the_predicted_position():
    records = [make_record(centre=LonLat(180, 60), off_en=(3, -4)), make_record(status=Status.NOT_LOCATED)]
    assert np.allclose(residuals_en(records), [(3, -4), (np.nan, np.nan)], atol=1e-3, equal_nan=True)


def test_nearly_all_is_not_shown_as_all():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "1%", "50%", "99%", "100%"]
