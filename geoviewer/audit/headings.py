"""Recorded headings that are all turned by one angle, or that point backwards."""

import numpy as np

from geoviewer.audit.faults import Fault, photos, which
from geoviewer.audit.model import Cause, Finding
from geoviewer.audit.poses import MIN_PHOTOS, Array, Poses, typical
from geoviewer.audit.positions import Explanation
from geoviewer.geo.frames import Floats

_LEAST_OFFSET_DEG, _MOST_SCATTER_DEG, _FLIPPED_DEG = 5.0, 20.0, 150.0
_STEADY = 0.1  # about 6°


def turn_deg(to_deg: Floats, from_deg: Floats | float) -> Floats:
    """The shorter way round, clockwise."""
    return np.angle(np.exp(1j * np.radians(to_deg - from_deg)), deg=True)


def heading_faults(poses: Poses, explanation: Explanation) -> list[Fault]:
    turns_deg = turn_deg(poses.seen.heading_deg, poses.recorded.heading_deg)
    turns_deg[_is_of_another_moment(poses, explanation)] = np.nan
    compared = np.isfinite(turns_deg)
    offset_deg, scatter_deg = _offset_deg(turns_deg[compared])
    faults = []
    if offset_deg:
        side = "clockwise" if offset_deg > 0 else "anticlockwise"
        finding = Finding(
            Cause.YAW,
            offset_deg,
            "°",
            f"A yaw offset of {offset_deg:+.0f}°",
            f"In {photos(compared.sum())}, the top edge points {abs(offset_deg):.0f}° {side} of the recorded heading; "
            f"half are within {scatter_deg:.1f}° of that.",
            f"Add {offset_deg:+.0f}° to the headings. Look for a camera mounted askew, a compass that needs "
            "calibrating, or headings from magnetic north.",
            tuple(poses.names[compared]),
        )
        faults.append(Fault(finding, {"heading_deg": np.full(len(compared), offset_deg)}))

    left_deg = np.abs(turn_deg(turns_deg, offset_deg))
    if scatter_deg <= _MOST_SCATTER_DEG and (flipped := left_deg > _FLIPPED_DEG).any():
        evidence = f"In {which(poses, flipped, compared)}, the top edge points opposite to the recorded heading."
        if typical(np.abs(turn_deg(poses.airframe_deg, poses.recorded.heading_deg))[flipped]) > _FLIPPED_DEG:
            evidence += " The airframe's heading agrees with the photos."
        finding = Finding(
            Cause.FLIP,
            180.0,
            "°",
            f"The heading is flipped by 180° in {photos(flipped.sum())}",
            evidence,
            "Turn these headings by 180°. A gimbal that looks straight down can report either.",
            tuple(poses.names[flipped]),
        )
        is_beside = np.interp(np.arange(len(compared)), np.flatnonzero(compared), flipped[compared]) > 0
        faults.append(Fault(finding, {"heading_deg": np.select([flipped, is_beside], [180, np.nan])}))
    return faults


def _offset_deg(turns_deg: Floats) -> tuple[float, float]:
    """The turn that the photos share, or 0, and the scatter about it. Doubled angles are blind to flips."""
    if len(turns_deg) < MIN_PHOTOS:
        return 0.0, 0.0
    doubled_deg = float(np.angle(np.exp(2j * np.radians(turns_deg)).sum(), deg=True))
    doubled_deg += typical(turn_deg(2 * turns_deg, doubled_deg))
    offset_deg, scatter_deg = doubled_deg / 2, typical(np.abs(turn_deg(2 * turns_deg, doubled_deg))) / 2
    if scatter_deg > _MOST_SCATTER_DEG or abs(offset_deg) < _LEAST_OFFSET_DEG + 4 * scatter_deg / len(turns_deg) ** 0.5:
        return 0.0, scatter_deg
    is_opposite = np.mean(np.abs(turn_deg(turns_deg, offset_deg)) > 90) > 1 - abs(offset_deg) / 180
    return offset_deg - float(np.copysign(180, offset_deg)) * bool(is_opposite), scatter_deg


def _is_of_another_moment(poses: Poses, explanation: Explanation) -> Array:
    """In a turn, a record that is late or out of step has another heading for that reason alone."""
    is_other, numbers = np.zeros(len(poses.names), bool), np.arange(len(poses.names), dtype=float)
    for sized in (each for cause in explanation.causes for each in (cause, *cause.rivals)):
        if sized.term.cause in (Cause.LAG, Cause.ROWS):
            clock, lag = (numbers, sized.term.rows) if sized.term.rows else (poses.clock, sized.coefficient.real)
            known = np.flatnonzero(poses.is_seen & np.isfinite(clock))
            known = known[np.argsort(clock[known])]
            then = np.interp(clock - lag, clock[known], poses.forward[known], np.nan, np.nan)
            is_other |= sized.term.extent & ~(np.abs(then - poses.forward) < _STEADY)
    return is_other
