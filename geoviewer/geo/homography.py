"""Plane-to-plane mappings as 3x3 matrices."""

import math

import numpy as np
from numpy.typing import ArrayLike

from geoviewer.geo.frames import Floats


def shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def scale(x: float, y: float) -> Floats:
    return np.diag([x, y, 1.0])


def turn(angle_deg: float, factor: float = 1.0) -> Floats:
    """From the x axis towards the y axis: clockwise in an image, anticlockwise in east and north."""
    cos, sin = factor * math.cos(math.radians(angle_deg)), factor * math.sin(math.radians(angle_deg))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1.0]])


def through(matrix: Floats, xy: ArrayLike) -> Floats:
    """Map [..., 2] points."""
    mapped: Floats = np.asarray(xy, np.float64) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def jacobian(matrix: Floats, xy: ArrayLike) -> Floats:
    """The 2x2 linear map that `matrix` amounts to near one point."""
    point = np.asarray(xy, np.float64)
    depth = float(matrix[2, :2] @ point + matrix[2, 2])
    return (matrix[:2, :2] - np.outer(through(matrix, point), matrix[2, :2])) / depth


def fit_similarity(source: Floats, target: Floats) -> Floats:
    """The least-squares turn, scale and shift through two or more pairs of points."""
    a, b = source @ [1, 1j], target @ [1, 1j]
    z = np.vdot(a - a.mean(), b - b.mean()) / np.vdot(a - a.mean(), a - a.mean())
    offset = b.mean() - z * a.mean()
    return np.array([[z.real, -z.imag, offset.real], [z.imag, z.real, offset.imag], [0, 0, 1.0]])


def fit_homography(source: Floats, target: Floats) -> Floats:
    """The least-squares homography through four or more pairs of points, in full float64 precision."""
    from_source, from_target = (np.linalg.inv(shift(*p.mean(0)) @ turn(0, p.std(0).max())) for p in (source, target))
    a, b = np.c_[through(from_source, source), np.ones(len(source))], through(from_target, target)
    rows = np.block([[a, 0 * a, -b[:, :1] * a], [0 * a, a, -b[:, 1:] * a]])
    solution = np.linalg.svd(rows, full_matrices=len(rows) < 9)[2][-1].reshape(3, 3)
    matrix: Floats = np.linalg.inv(from_target) @ (solution / solution[2, 2]) @ from_source
    return matrix
