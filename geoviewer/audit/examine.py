"""The checks in their order, and the ranking."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.audit.coordinates import mend_coordinates
from geoviewer.audit.faults import Fault, photos
from geoviewer.audit.headings import heading_faults, turn_deg
from geoviewer.audit.heights import ORDINARY_FACTOR, USUAL_RATIO, height_faults, height_ratios
from geoviewer.audit.model import Audit, Cause, Disagreement
from geoviewer.audit.poses import MIN_PHOTOS, Poses, gather, plain
from geoviewer.audit.position_faults import position_faults
from geoviewer.audit.positions import Explanation, explain
from geoviewer.geo.results import Record

_ORDINARY_M, _ORDINARY_DEG = 10.0, 10.0


@dataclass(frozen=True, slots=True, eq=False)
class Examination:
    given: Poses
    mended: Poses  # with records and photos in one datum
    explanation: Explanation
    faults: list[Fault]


@np.errstate(invalid="ignore")  # unknown values pass through as NaN
def examine(records: Sequence[Record]) -> Examination:
    given = gather(records)
    poses, of_coordinates = mend_coordinates(given)
    explanation, of_height = height_faults(poses, explain(poses))
    faults = [*of_coordinates, *position_faults(poses, explanation), *heading_faults(poses, explanation), *of_height]
    return Examination(given, poses, explanation, faults)


def audit(records: Sequence[Record]) -> Audit:
    """Hold a flight's photos against their records. `records` are all of them, in the order of the flight."""
    examination = examine(records)
    findings, ranking = tuple(fault.finding for fault in examination.faults), _ranking(examination)
    if not ranking:
        return Audit("Nothing to audit: no located photo has a recorded position, heading or height.")
    count = len(findings)
    headline = f"{count or 'No'} systematic fault{'s' * (count > 1)} found in the records of {photos(len(ranking))}."
    return Audit(headline, findings, ranking, tuple(_notes(examination.given)))


def _ranking(examination: Examination) -> tuple[Disagreement, ...]:
    poses = examination.given
    distances_m, ratios = np.abs(poses.offsets), height_ratios(poses)
    turns_deg = turn_deg(poses.seen.heading_deg, poses.recorded.heading_deg)
    scores = np.fmax.reduce(
        [
            distances_m / np.hypot(_ORDINARY_M, 3 * poses.sigma_m),
            np.abs(turns_deg) / _ORDINARY_DEG,
            np.abs(np.log(ratios / USUAL_RATIO)) / math.log(ORDINARY_FACTOR),
        ]
    )
    causes: dict[str, dict[Cause, None]] = defaultdict(dict)
    for fault in examination.faults:
        for name in fault.finding.photos:
            causes[name][fault.finding.cause] = None
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    table = np.stack([scores, distances_m, np.abs(examination.explanation.misses), turns_deg, ratios], 1)[order]
    return tuple(
        Disagreement(name, score, distance_m, unexplained_m, heading_deg, ratio, tuple(causes[name]))
        for name, (score, distance_m, unexplained_m, heading_deg, ratio) in zip(
            poses.names[order], plain(table), strict=True
        )
    )


def _notes(poses: Poses) -> Iterator[str]:
    if left_out := int((~poses.is_seen).sum()):
        yield f"Left out: {photos(left_out)} not located, or rejected."
    differences = {
        "position": poses.offsets,
        "heading": poses.seen.heading_deg - poses.recorded.heading_deg,
        "height and field of view": poses.seen.height_m - poses.recorded.height_m,
    }
    for what, values in differences.items():
        if (count := int(np.isfinite(values).sum())) < MIN_PHOTOS:
            yield f"The recorded {what} could be checked in {photos(count)}, and a pattern takes {MIN_PHOTOS}."
