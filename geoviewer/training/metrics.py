"""The benchmarks' figures, as their authors compute them. Shares are from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geoviewer.geo.frames import Floats

_SPHERE_RADIUS_M = 6_378_137


def recall_at(hits: NDArray[np.bool_], count: int) -> float:
    """`hits` [queries, ranked gallery] says which items are right."""
    return float(hits[:, :count].any(1).mean())


def average_precision(hits: NDArray[np.bool_]) -> float:
    """Of one ranking, by University-1652's trapezoid rule, which is not scikit-learn's."""
    ranks = np.flatnonzero(hits) + 1
    found = np.arange(len(ranks)) + 1
    before = np.where(ranks == 1, 1, (found - 1) / np.maximum(ranks - 1, 1))
    return float(np.mean((found / ranks + before) / 2))


def sdm(distances_deg: Floats) -> float:
    """DenseUAV's spatial distance metric, of the first K results [queries, K]."""
    return float(np.average(np.exp(-5000 * distances_deg), 1, np.arange(distances_deg.shape[1], 0, -1)).mean())


def rds(errors: ArrayLike) -> float:
    """The relative distance score of errors [n,(x,y)], each over its window's width and height."""
    return float(np.exp(-10 * np.sqrt(np.square(errors).mean(-1))).mean())


def ma_at(errors_m: ArrayLike, limit_m: float) -> float:
    return float(np.less_equal(errors_m, limit_m).mean())


def haversine_m(a_lonlat: ArrayLike, b_lonlat: ArrayLike) -> float:
    """On the sphere that UL14's MA@K is defined on."""
    (lon_a, lat_a), (lon_b, lat_b) = np.radians(a_lonlat), np.radians(b_lonlat)
    chord = np.sin((lat_b - lat_a) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
    return float(2 * _SPHERE_RADIUS_M * np.arcsin(np.sqrt(chord)))


def height_error(found_m: ArrayLike, true_m: ArrayLike) -> float:
    return float(np.abs(np.divide(found_m, true_m) - 1).mean())
