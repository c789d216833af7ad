"""Photos that cover more or less ground than their recorded height and field of view allow."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geoviewer.audit.faults import INSEPARABLE, Fault, metres, photos, title
from geoviewer.audit.model import Cause, Finding
from geoviewer.audit.poses import MIN_PHOTOS, Poses, either, typical
from geoviewer.audit.positions import Explanation, explain
from geoviewer.geo.frames import Floats

# A photo's height is above roofs and trees, and so from 0 to 10% less than that above the ground.
USUAL_RATIO, ORDINARY_FACTOR = 0.95, 1.22
_LEAST_M = 10.0
_FEET_PER_M, _FEET_TOLERANCE = 3.2808, 0.08
_CLEARER = 1.5  # how much better an offset must fit than a factor, or the reverse
_OBLIQUE_SLOPE = 0.25


class _Reading(NamedTuple):
    """One way to account for the heights."""

    cause: Cause
    size: float
    name: str
    remedy: str
    change: Floats


def height_ratios(poses: Poses) -> Floats:
    """Seen over recorded."""
    return poses.seen.height_m / np.where(poses.recorded.height_m > 0, poses.recorded.height_m, np.nan)


def height_faults(poses: Poses, explanation: Explanation) -> tuple[Explanation, list[Fault]]:
    """A wrong focal length misplaces oblique cameras, so the offsets may get a better explanation too."""
    recorded_m, seen_m = poses.recorded.height_m, poses.seen.height_m / USUAL_RATIO
    compared = np.isfinite(recorded_m + seen_m)
    factor, excess_m = typical(recorded_m / seen_m), typical(recorded_m - seen_m)
    if compared.sum() < MIN_PHOTOS or 1 / ORDINARY_FACTOR < factor < ORDINARY_FACTOR or abs(excess_m) < _LEAST_M:
        return explanation, []

    found, given = metres(typical(poses.seen.height_m[compared])), f"{typical(recorded_m[compared]):,.0f} m"
    evidence = f"In {photos(compared.sum())}, the ground covered puts the camera {found} up, where {given} is recorded."
    as_offset_m = np.abs(recorded_m - excess_m - seen_m)[compared].mean()
    as_factor_m = np.abs(recorded_m / factor - seen_m)[compared].mean() if factor > 0 else np.inf
    noise_m = 0.01 * typical(seen_m)
    by_offset = _Reading(
        Cause.HEIGHT,
        excess_m,
        f"recorded heights {metres(abs(excess_m))} too {'high' if excess_m > 0 else 'low'}",
        "Check what the heights are measured from: the sea, or a take-off point above or below this ground.",
        np.full(len(seen_m), -excess_m),
    )
    if as_factor_m > _CLEARER * as_offset_m + noise_m:
        readings = [by_offset]
        evidence += " No wrong lens would give that at every height."
    elif abs(factor / _FEET_PER_M - 1) < _FEET_TOLERANCE:
        name, remedy = (
            "recorded heights in feet, not metres",
            "Read the log again with its heights in feet (--height-unit ft).",
        )
        readings = [_Reading(Cause.HEIGHT, excess_m, name, remedy, recorded_m / _FEET_PER_M - recorded_m)]
    elif as_offset_m > _CLEARER * as_factor_m + noise_m:
        name, remedy = f"recorded heights {factor:.2f} times the true ones", "Check the log's unit of height."
        readings = [
            _by_lens(poses, factor),
            _Reading(Cause.HEIGHT, excess_m, name, remedy, recorded_m / factor - recorded_m),
        ]
        evidence += " The difference grows with the height."
    else:
        readings = [by_offset, _by_lens(poses, factor)]

    if readings[1:] and typical(np.abs(poses.slope)) > _OBLIQUE_SLOPE:
        by_record = explain(replace(poses, above_m=either(recorded_m, poses.above_m * factor)))
        if gain := len(explanation.causes) - len(by_record.causes):
            cause, explanation = (Cause.FOCAL, by_record) if gain > 0 else (Cause.HEIGHT, explanation)
            readings = [reading for reading in readings if reading.cause == cause]
            evidence += (
                f" How far ahead the tilted camera looks {'fits' if gain > 0 else 'rules out'} the recorded height."
            )

    first, *rivals = readings
    finding = Finding(
        first.cause,
        first.size,
        "m" if first.cause == Cause.HEIGHT else "×",
        title(reading.name for reading in readings),
        evidence + INSEPARABLE * bool(rivals),
        " ".join(reading.remedy for reading in readings),
        tuple(poses.names[compared]),
        tuple(rival.cause for rival in rivals),
    )
    changes = {"height_m" if each.cause == Cause.HEIGHT else "hfov_deg": each.change for each in readings}
    return explanation, [Fault(finding, changes, is_settled=not rivals)]


def _by_lens(poses: Poses, factor: float) -> _Reading:
    hfov_deg = np.degrees(2 * np.arctan(np.tan(np.radians(poses.recorded.hfov_deg) / 2) / factor))
    name = f"a focal length {factor:.2f} times the recorded one"
    remedy = f"Check for zoom or a cropped frame: the field of view (--hfov) that fits is {typical(hfov_deg):.1f}°."
    return _Reading(Cause.FOCAL, factor, name, remedy, hfov_deg - poses.recorded.hfov_deg)
