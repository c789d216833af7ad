import numpy as np
import pytest

from geoviewer.training import metrics


def ranking(*ranks):
    return np.isin(np.arange(1, 11), ranks)


@pytest.mark.parametrize(("ranks", "expected"), [((1,), 1), ((2,), 0.25), ((5,), 0.1), ((1, 3), 0.791667)])
def test_average_precision_is_the_benchmarks(ranks, expected):
    assert metrics.average_precision(ranking(*ranks)) == pytest.approx(expected, abs=1e-6)


def test_recall_needs_one_right_item():
    hits = np.array([ranking(1, 2), ranking(5), ranking(6), ranking(2, 9)])
    assert [metrics.recall_at(hits, count) for count in (1, 5, 10)] == [0.25, 0.75, 1]


@pytest.mark.parametrize(("side_m", "expected"), [(180, 0.822), (463, 0.926)])
def test_rds_of_five_metres(side_m, expected):
    assert metrics.rds([np.array([3, -4]) / side_m]) == pytest.approx(expected, abs=5e-4)


def test_ma_counts_the_limit_itself():
    assert metrics.ma_at([5, 5.01, 1, 30], 5) == 0.5


def test_sdm_weighs_the_first_result_most():
    assert metrics.sdm(np.array([[0, 2e-4]])) == pytest.approx((2 + np.exp(-1)) / 3)


def test_haversine_is_on_the_equatorial_sphere():
    assert metrics.haversine_m((10, 60), (10, 61)) == pytest.approx(111_319.49, abs=0.01)
    assert metrics.haversine_m((10, 60), (10.001, 60)) == pytest.approx(55.66, abs=0.01)


def test_height_error_is_relative_to_the_truth():
    assert metrics.height_error([110, 160], [100, 200]) == pytest.approx(0.15)
