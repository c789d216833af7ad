"""Plane geometry for laying out a town."""

import random
from collections.abc import Iterator

import numpy as np
import shapely
from shapely import LineString, Polygon

from geoviewer.demo.scene import Points, Pose

CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 41))


def points_of(shape: shapely.Geometry) -> Points:
    """The points of a line, or of a polygon's outer ring."""
    coordinates = shapely.get_coordinates(shape.exterior if isinstance(shape, Polygon) else shape)
    return np.asarray(coordinates.view(np.complex128).ravel())


def point(at: complex) -> shapely.Point:
    return shapely.Point(at.real, at.imag)


def line(points: Points) -> LineString:
    return shapely.linestrings(points.real, points.imag)


def polygon(points: Points) -> Polygon:
    return shapely.polygons(np.c_[points.real, points.imag])


def parts(shape: shapely.Geometry) -> list[shapely.Geometry]:
    return [part for part in shapely.get_parts(shape) if not part.is_empty]


def holds(shape: Polygon, points: Points) -> bool:
    return bool(shapely.contains_xy(shape, points.real, points.imag).all())


def extent(shape: Polygon) -> tuple[Pose, float, float]:
    """The smallest box round a shape: its pose, its length along the axis, and its width."""
    a, b, c = points_of(shapely.oriented_envelope(shape))[:3].tolist()
    long, short = sorted((b - a, c - b), key=abs, reverse=True)
    return Pose((a + c) / 2, long / abs(long)), abs(long), abs(short)


def fit(shape: Polygon, length_m: float, width_m: float) -> tuple[Pose, float]:
    """A pose for a box in a shape, and the share of its size at which it fits there."""
    axis, centre = extent(shape)[0].axis, complex(points_of(shapely.maximum_inscribed_circle(shape, 1))[0])
    poses = [Pose(at, axis) for at in (complex(points_of(shape.centroid)[0]), centre)]
    for share in np.arange(1, 0.1, -0.05).tolist():
        for pose in poses:
            if shape.contains(polygon(pose.box(length_m * share, width_m * share))):
                return pose, share
    return poses[1], 0.1


def cut(rng: random.Random, shape: Polygon, bend: float) -> LineString:
    """A line across a shape's length, near its middle."""
    pose, length_m, width_m = extent(shape)
    across = np.linspace(-1, 1, 13 if bend else 2)
    drift = rng.uniform(-0.13, 0.13) * length_m + bend * width_m * (rng.gauss() * across + rng.gauss() * across**2)
    return line(pose.at(drift + 1j * (width_m / 2 + 2) * across.astype(complex)))


def walk(points: Points, step_m: float) -> Iterator[Pose]:
    """Poses at even steps along a line, facing the way it runs."""
    along = np.r_[0, np.abs(np.diff(points)).cumsum()]
    stops = np.arange(step_m / 2, along[-1] - 0.1, step_m)
    here, ahead = np.interp(stops, along, points), np.interp(stops + 0.1, along, points)
    return map(Pose, here.tolist(), np.exp(1j * np.angle(ahead - here)).tolist())


def scatter(rng: random.Random, shape: Polygon, m2_each: float) -> list[complex]:
    """Random points in a shape."""
    west, north, east, south = shape.bounds
    count = int((east - west) * (south - north) / m2_each + rng.random())
    points = np.array([complex(rng.uniform(west, east), rng.uniform(north, south)) for _ in range(count)], complex)
    return list(points[shapely.contains_xy(shape, points.real, points.imag)].tolist())
