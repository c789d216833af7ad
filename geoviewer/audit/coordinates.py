"""Coordinates that were written down the wrong way, or in China's shifted datum."""

from dataclasses import replace

import numpy as np

from geoviewer.audit.faults import Fault, compass, metres, which
from geoviewer.audit.model import Cause, Finding
from geoviewer.audit.poses import Array, Poses, middle, to_lonlat, to_points, typical
from geoviewer.geo.frames import Floats

_SIGN_REMEDY = "Check the log's minus signs, or its columns of N/S and E/W."
_SLIPS = (
    (Cause.SWAPPED, [[0, 1], [1, 0]], "Latitude and longitude are swapped", "Swap the log's two columns."),
    (Cause.SIGN, [[-1, 0], [0, 1]], "Longitude has the wrong sign", _SIGN_REMEDY),
    (Cause.SIGN, [[1, 0], [0, -1]], "Latitude has the wrong sign", _SIGN_REMEDY),
    (Cause.SIGN, [[-1, 0], [0, -1]], "Latitude and longitude have the wrong signs", _SIGN_REMEDY),
)
_FAR_M, _NEAR_M, _NEARER = 500, 2000, 20  # a slip takes a record from far to near, and this many times nearer
_CHINA_WEST_SOUTH, _CHINA_EAST_NORTH = (72.0, 0.8), (137.9, 55.9)
_GCJ_TOLERANCE = 0.15  # of the offset's length
_KRASOVSKY_M, _KRASOVSKY_E2 = 6378245.0, 0.00669342162296594


def mend_coordinates(poses: Poses) -> tuple[Poses, list[Fault]]:
    """These faults are exact, so they are taken out before anything is fitted."""
    faults = []
    for check in (_slip, _gcj02):
        poses, found = check(poses)
        faults += found
    return poses, faults


def gcj02_from_wgs84(lonlat: Floats) -> Floats:
    """The widely published approximation of the offset, good to a metre or two."""
    x, y, lat = lonlat[..., 0] - 105, lonlat[..., 1] - 35, np.radians(lonlat[..., 1])

    def waves(degrees: Floats, amplitudes_by_half_period: dict[float, int]) -> Array:
        return np.asarray(sum(2 / 3 * a * np.sin(np.pi * degrees / h) for h, a in amplitudes_by_half_period.items()))

    shared_m = 0.1 * x * y + waves(x, {1 / 6: 20, 1 / 2: 20})
    east_m = 300 + x + 2 * y + 0.1 * (x**2 + np.abs(x) ** 0.5) + waves(x, {1: 20, 3: 40, 12: 150, 30: 300})
    north_m = -100 + 2 * x + 3 * y + 0.2 * (y**2 + np.abs(x) ** 0.5) + waves(y, {1: 20, 3: 40, 12: 160, 30: 320})
    w = np.sqrt(1 - _KRASOVSKY_E2 * np.sin(lat) ** 2)
    radii_m = _KRASOVSKY_M * np.stack([np.cos(lat) / w, (1 - _KRASOVSKY_E2) / w**3], -1)
    moved: Floats = lonlat + np.degrees(np.stack([east_m + shared_m, north_m + shared_m], -1) / radii_m)
    return moved


def _moved(poses: Poses, change: Array) -> Poses:
    return replace(poses, recorded=replace(poses.recorded, position=poses.recorded.position + change))


def _slip(poses: Poses) -> tuple[Poses, list[Fault]]:
    before_m = np.abs(poses.centre - poses.recorded.position)
    compared, faults = np.isfinite(before_m), []
    if not (before_m > _FAR_M).any():
        return poses, []
    lonlat = to_lonlat(poses.frame, poses.recorded.position)
    for cause, matrix, title, remedy in _SLIPS:
        position = to_points(poses.frame, lonlat @ matrix)
        before_m, after_m = np.abs(poses.centre - poses.recorded.position), np.abs(poses.centre - position)
        slipped = (before_m > np.maximum(_FAR_M, _NEARER * after_m)) & (after_m < _NEAR_M)
        if not slipped.any():
            continue
        size_m = typical(before_m[slipped])
        evidence = (
            f"As recorded, {which(poses, slipped, compared)} would be {metres(size_m)} from the ground they show. "
            f"Read the other way, {metres(typical(after_m[slipped]))}."
        )
        finding = Finding(cause, size_m, "m", title, evidence, remedy, tuple(poses.names[slipped]))
        # A photo that was not located has slipped too, if that brings it to the flight at the frame's origin.
        slipped |= ~compared & (np.abs(poses.recorded.position) > _NEARER * np.maximum(np.abs(position), _NEAR_M))
        change = np.where(slipped, position - poses.recorded.position, 0)
        faults.append(Fault(finding, {"position": change}))
        poses = _moved(poses, change)
    return poses, faults


def _gcj02(poses: Poses) -> tuple[Poses, list[Fault]]:
    offsets, origin = poses.offsets, np.array(poses.frame.origin)
    compared = np.isfinite(offsets)
    if not (compared.any() and (origin > _CHINA_WEST_SOUTH).all() and (origin < _CHINA_EAST_NORTH).all()):
        return poses, []

    def to_wgs84(points: Array) -> Array:
        """What to add."""
        lonlat = shifted = to_lonlat(poses.frame, points)
        for _ in range(2):
            lonlat = lonlat + shifted - gcj02_from_wgs84(lonlat)
        change: Array = to_points(poses.frame, lonlat) - points
        return change

    found, expected = middle(offsets[compared]), middle(to_wgs84(poses.centre[compared]))
    if min(abs(found - expected), abs(found + expected)) > _GCJ_TOLERANCE * abs(expected):
        return poses, []
    is_log = abs(found - expected) < abs(found + expected)
    finding = Finding(
        Cause.GCJ02,
        abs(found),
        "m",
        f"The {'recorded positions are' if is_log else 'mosaic is'} in GCJ-02, {metres(abs(found))} from WGS84",
        f"The photos lie {compass(found)} of their records. Here GCJ-02, the datum of China's public maps, moves "
        f"every place {compass(-expected)}.",
        "Convert the log to WGS84."
        if is_log
        else "The records are right, and every position read from this mosaic is shifted. Use a WGS84 mosaic.",
        tuple(poses.names[compared]),
    )
    if is_log:
        change = np.nan_to_num(to_wgs84(poses.recorded.position))
        return _moved(poses, change), [Fault(finding, {"position": change})]
    change = to_wgs84(poses.centre)
    seen = replace(poses.seen, position=poses.seen.position + change)
    return replace(poses, centre=poses.centre + change, seen=seen), [Fault(finding)]
