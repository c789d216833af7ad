"""The recorded values with the audit's corrections, and where each came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.audit.examine import examine
from geoviewer.audit.faults import Fault
from geoviewer.audit.headings import turn_deg
from geoviewer.audit.model import Cause
from geoviewer.audit.poses import Array, either, plain, to_lonlat
from geoviewer.geo.frames import LonLat
from geoviewer.geo.results import Record

RECORDED, PHOTO, PERSON = "recorded", "photo", "person"
_WRONG_HEADING_DEG = 30


@dataclass(frozen=True, slots=True)
class Label:
    position: LonLat | None  # of the camera
    height_m: float | None
    elevation_m: float | None
    heading_deg: float | None
    tilt_deg: float | None  # from straight down
    hfov_deg: float | None
    # By field: RECORDED, PHOTO, PERSON, "recorded, corrected for" its causes, or "" where there is no value.
    sources: dict[str, str]
    unresolved: tuple[Cause, ...]  # faults that may still be in these values


@np.errstate(invalid="ignore")
def corrected_labels(records: Sequence[Record]) -> list[Label]:
    """One for each record. A recorded value is kept unless a finding or a person says otherwise."""
    examination = examine(records)
    given, poses, faults = examination.given.recorded, examination.mended, examination.faults
    by_hand = np.array([bool(record.review.corrected) for record in records], bool)
    unresolved: dict[Cause, Array] = {}
    sources: dict[str, Array] = {}

    def settle(field: str, recorded: Array, seen: Array, *, overruled: Array | bool = False) -> Array:
        values, source, doubts = _corrected(field, recorded, faults)
        is_wrong = np.any([rows for fault, rows in doubts if fault.is_settled], 0) | overruled
        if field == "heading_deg":
            is_wrong = is_wrong | (np.abs(turn_deg(values, seen)) > _WRONG_HEADING_DEG)
        is_kept = np.isfinite(values) & ~(is_wrong & np.isfinite(seen))
        for fault, rows in doubts:
            for cause in (fault.finding.cause, *fault.finding.rivals):
                unresolved[cause] = unresolved.get(cause, False) | (rows & is_kept)
        sources[field] = np.select([is_kept, np.isnan(seen), by_hand], [source, "", PERSON], PHOTO)
        return np.where(is_kept, values, seen)

    # Where a finding measured a tilt that was never recorded, it counted from straight down.
    tilts = (fault for fault in faults if fault.is_settled and fault.finding.cause == Cause.TILT)
    is_measured = np.isnan(given.tilt_deg) & np.any([np.abs(fault.changes["tilt_deg"]) > 0 for fault in tilts], 0)
    tilt_deg = settle("tilt_deg", np.where(is_measured, 0, given.tilt_deg), poses.seen.tilt_deg)
    sources["tilt_deg"][is_measured] = PHOTO
    # The photo's centre and a recorded tilt place the camera better than its perspective does.
    solved = np.where(sources["tilt_deg"] == PHOTO, poses.seen.position, np.nan)
    camera = either(solved, poses.camera_at(np.nan_to_num(tilt_deg)))
    columns = [
        to_lonlat(poses.frame, settle("position", given.position, camera, overruled=by_hand)),
        settle("height_m", given.height_m, poses.seen.height_m),
        settle("elevation_m", given.elevation_m, poses.seen.elevation_m),
        settle("heading_deg", given.heading_deg, poses.seen.heading_deg, overruled=by_hand) % 360,
        tilt_deg,
        settle("hfov_deg", given.hfov_deg, poses.seen.hfov_deg),
    ]
    return [
        Label(
            None if lon is None else LonLat(lon, lat),
            height,
            elevation,
            heading,
            tilt,
            hfov,
            {field: str(each[row]) for field, each in sources.items()},
            tuple(cause for cause, rows in unresolved.items() if rows[row]),
        )
        for row, (lon, lat, height, elevation, heading, tilt, hfov) in enumerate(plain(np.column_stack(columns)))
    ]


def _corrected(field: str, recorded: Array, faults: Sequence[Fault]) -> tuple[Array, Array, list[tuple[Fault, Array]]]:
    """The values, their sources, and the rows that each fault could not correct."""
    values, causes, doubts = recorded, np.full(len(recorded), "", object), []
    for fault in faults:
        if (change := fault.changes.get(field)) is None:
            continue
        is_known = np.isfinite(change) & fault.is_settled
        values = values + np.where(is_known, change, 0)
        causes[is_known & (change != 0)] += f" and {fault.finding.cause.label}"
        doubts.append((fault, ~is_known & (change != 0)))
    sources = [each.replace(" and", f"{RECORDED}, corrected for", 1) or RECORDED for each in causes]
    return values, np.array(sources, str), doubts
