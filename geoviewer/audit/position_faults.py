"""An explanation of the offsets, in words and as corrections."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np

from geoviewer.audit.faults import INSEPARABLE, Fault, compass, metres, photos, title, which
from geoviewer.audit.model import Cause, Finding
from geoviewer.audit.poses import Array, Poses, Values, typical
from geoviewer.audit.positions import Explanation, Sized
from geoviewer.audit.terms import from_row
from geoviewer.geo.frames import Floats

_LEAST_STRAY_M, _STRAY_SIGMAS = 15.0, 5.0
_UNRECORDED_SLOPE = 0.2  # how far off vertical a camera that records no pitch may be, unremarked
_KNOWN_PATH_M = 10.0
_REMEDIES = {
    Cause.SHIFT: "Either the mosaic is misplaced, or the log is in another datum. Check one landmark on another map.",
    Cause.LAG: "Join the log again with its clock offset changed by {size:+.1f} s, or correct the camera's delay.",
    Cause.TILT: "The positions are right for the camera. Correct the pitch, and do not take them for the centres.",
    Cause.DRIFT: "Check the receiver's fix over the flight. A mosaic that is stretched or turned can look the same.",
    Cause.JUMP: "Look at these photos on the map. If they are placed rightly, replace their recorded positions.",
    Cause.ROWS: "Look for a missing or extra row or photo where this starts, and pair names and rows again.",
}
_UNTIMED_LAG_REMEDY = "Check how the photos were paired with the log. With their times, the lag is given in seconds."


class _Words(NamedTuple):
    size: float
    unit: str
    name: str  # with the size
    pattern: str  # follows "In all 20 photos, "


def position_faults(poses: Poses, explanation: Explanation) -> list[Fault]:
    sigma_m = np.sqrt(explanation.scatter_m**2 + poses.sigma_m**2 + explanation.slack_m**2)
    unrecorded_m = _UNRECORDED_SLOPE * poses.above_m * np.isnan(poses.recorded.tilt_deg)
    is_stray = np.abs(explanation.strays) > np.maximum(_STRAY_SIGMAS * sigma_m, unrecorded_m).clip(_LEAST_STRAY_M)
    faults = [_fault(poses, explanation, sized) for sized in explanation.causes]
    for sized, fault in zip(explanation.causes, faults, strict=True):
        if sized.term.cause == Cause.JUMP:  # with a lag, a jump's edges fit badly, and are no second jump
            is_edge = is_stray & np.convolve(sized.term.extent, [True] * 3, "same")
            fault.changes["position"][is_edge], is_stray[is_edge] = np.nan, False
    return [*faults, *_stray_faults(poses, explanation, is_stray)]


def _fault(poses: Poses, explanation: Explanation, sized: Sized) -> Fault:
    cause, compared = sized.term.cause, np.isfinite(explanation.misses)
    shown, words = sized.term.extent & compared, _words(poses, sized)
    rivals = tuple(rival.term.cause for rival in sized.rivals)
    misses = explanation.misses[shown]
    evidence = (
        f"In {which(poses, shown, compared)}, {words.pattern}. Allowing for that brings their median distance from "
        f"{metres(typical(np.abs(misses + sized.offsets[shown])))} to {metres(typical(np.abs(misses)))}."
    )
    tilts_deg = (poses.seen.tilt_deg - np.nan_to_num(poses.recorded.tilt_deg))[shown]
    if {cause, *rivals} & {Cause.TILT, Cause.LAG} and np.isfinite(tilts_deg).any():
        seen_deg = round(typical(tilts_deg))
        way = "forward" if seen_deg >= 0 else "backward"
        evidence += f" Their own perspective, good to about 5°, shows {abs(seen_deg)}° of unrecorded tilt {way}."
    remedy = _UNTIMED_LAG_REMEDY if words.unit == "photos" else _REMEDIES[cause].format(size=words.size)
    if rivals:
        evidence += INSEPARABLE
        remedy = f"{_to_separate({cause, *rivals})} If it is the first: {remedy[0].lower()}{remedy[1:]}"
    names = (_words(poses, each).name for each in (sized, *sized.rivals))
    finding = Finding(cause, words.size, words.unit, title(names), evidence, remedy, tuple(poses.names[shown]), rivals)
    # Every cause but tilt moves the recorded position, and by the same amount.
    is_settled = not rivals or Cause.TILT not in (cause, *rivals)
    changes = _changes(poses, sized)
    if not is_settled:
        changes |= dict.fromkeys(("position", "tilt_deg"), 1.0 * sized.term.extent)
    return Fault(finding, changes, is_settled)


def _to_separate(causes: set[Cause]) -> str:
    aids = []
    if causes & {Cause.SHIFT, Cause.JUMP, Cause.DRIFT}:
        aids.append("in another direction")
    if Cause.TILT in causes:
        aids.append("while hovering")
    if causes >= {Cause.LAG, Cause.ROWS}:
        aids.append("at uneven intervals")
    return f"Photos taken {' or '.join(aids)} would settle it."


def _words(poses: Poses, sized: Sized) -> _Words:
    term, value = sized.term, sized.coefficient
    part = f" in {photos(int(np.isfinite(poses.offsets[term.extent]).sum()))}" * term.is_partial
    apart = metres(typical(np.abs(sized.offsets[term.extent & poses.is_seen])))
    match term.cause:
        case Cause.SHIFT:
            pattern = f"the ground shown lies {compass(value)} of where the record puts it"
            return _Words(abs(value), "m", f"a constant shift of {compass(value)}", pattern)
        case Cause.JUMP:
            pattern = f"the recorded position is {compass(-value)} of where the rest of the flight would have it"
            return _Words(abs(value), "m", f"a GNSS jump of {metres(abs(value))}{part}", pattern)
        case Cause.DRIFT:
            pattern = f"the recorded position moves steadily away, and ends {compass(-value)} of the photos"
            return _Words(abs(value), "m", f"a GNSS drift of {metres(abs(value))}", pattern)
        case Cause.LAG:
            unit, side = "s" if poses.is_timed else "photos", "behind" if value.real > 0 else "ahead of"
            pattern = f"the recorded position is about {apart} {side} the camera, along the direction of flight"
            return _Words(value.real, unit, f"a clock lag of {value.real:.1f} {unit}", pattern)
        case Cause.ROWS:
            count, side = abs(term.rows), "after" if term.rows > 0 else "before"
            pattern = f"the position that fits is the one recorded {photos(count)} {side}"
            return _Words(term.rows, "rows", f"log rows off by {count}{part}", pattern)
    forward_deg = typical(_tilt_deg(poses, value.real)[term.extent & poses.is_seen])
    left_deg = float(np.degrees(np.arctan(value.imag * typical(np.hypot(1, poses.slope)))))
    size_deg = float(np.hypot(forward_deg, left_deg))
    ways = {"forward": forward_deg, "backward": -forward_deg, "to the left": left_deg, "to the right": -left_deg}
    way = " and ".join(name for name, part_deg in ways.items() if part_deg > size_deg / 2.5)
    basis = "the recorded pitch" if np.isfinite(poses.recorded.tilt_deg[term.extent]).any() else "a vertical camera"
    pattern = f"the centre is about {apart} {way} of where {basis} would put it"
    return _Words(size_deg, "°", f"a camera tilt of {size_deg:.0f}° {way}{part}", pattern)


def _tilt_deg(poses: Poses, coefficient: Floats | float) -> Floats:
    """The angle beyond the recorded tilt that a tilt term's coefficient stands for."""
    slope = poses.slope
    angle_deg: Floats = np.degrees(np.arctan(slope + coefficient * (1 + slope**2)) - np.arctan(slope))
    return angle_deg


def _changes(poses: Poses, sized: Sized) -> dict[str, Array]:
    term = sized.term
    if term.cause == Cause.TILT:
        return {"tilt_deg": np.where(term.extent, _tilt_deg(poses, sized.coefficient.real), 0)}
    if term.cause != Cause.ROWS or sized.rivals:
        return {"position": np.where(np.greater(term.slack_m, _KNOWN_PATH_M), np.nan, sized.offsets)}
    columns = {field.name: getattr(poses.recorded, field.name) for field in fields(Values)}
    return {
        name: np.where(term.extent & np.isfinite(values), from_row(values, term.rows) - values, 0)
        for name, values in columns.items()
    }


def _stray_faults(poses: Poses, explanation: Explanation, is_stray: Array) -> list[Fault]:
    """Photos far from their records, too few or too unlike each other to be fitted."""
    strays, compared = explanation.strays, np.isfinite(explanation.strays)
    # It is the camera that tilted, if the photo's own perspective puts it near the record.
    tilt_offsets = sum(cause.offsets for cause in explanation.causes if cause.term.cause == Cause.TILT)
    left = strays + tilt_offsets + poses.camera_at(poses.seen.tilt_deg) - poses.track
    is_tilted = is_stray & (np.abs(left) < np.abs(strays) / 2)
    faults = []
    if (jumped := is_stray & ~is_tilted).any():
        size_m, largest_m = typical(np.abs(strays[jumped])), np.abs(strays[jumped]).max()
        finding = Finding(
            Cause.JUMP,
            size_m,
            "m",
            f"A GNSS jump of {metres(size_m)} in {photos(jumped.sum())}",
            f"In {which(poses, jumped, compared)}, the recorded position is up to {metres(largest_m)} off. "
            f"In the others it is about {metres(typical(np.abs(strays[~is_stray])))} off.",
            _REMEDIES[Cause.JUMP],
            tuple(poses.names[jumped]),
        )
        faults.append(Fault(finding, {"position": np.where(jumped, np.nan, 0)}))
    if is_tilted.any():
        slopes = ((strays + tilt_offsets) * poses.forward.conj()).real / poses.above_m / (1 + poses.slope**2)
        size_deg = typical(np.abs(_tilt_deg(poses, slopes)[is_tilted]))
        finding = Finding(
            Cause.TILT,
            size_deg,
            "°",
            f"A camera tilt of {size_deg:.0f}° in {photos(is_tilted.sum())}",
            f"In {which(poses, is_tilted, compared)}, the centre is about {metres(typical(np.abs(strays[is_tilted])))} "
            "from where the record would put it, and the photo's own perspective shows a tilt to match.",
            _REMEDIES[Cause.TILT],
            tuple(poses.names[is_tilted]),
        )
        faults.append(Fault(finding, {"tilt_deg": np.where(is_tilted, np.nan, 0)}))
    return faults
