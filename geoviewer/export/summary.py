"""Statistics of a flight. A photo that was not located stays in every denominator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.geo.frames import WGS84, Floats
from geoviewer.geo.results import Record, Status, Verdict

WITHIN_M = (1, 3, 5, 10, 30)


@dataclass(frozen=True, slots=True)
class Summary:
    total: int
    statuses: Counter[Status]
    verdicts: Counter[Verdict]
    corrected: int
    with_recorded: int  # photos that have a recorded position
    median_m: float | None  # distance from the recorded position, over located photos
    p90_m: float | None
    share_within: dict[int, float]  # metres -> located that near, over all of `with_recorded`; empty if that is 0


def residuals_en(records: Sequence[Record]) -> Floats:
    """[n, (east, north)] metres from each recorded position to the predicted one; NaN without both."""
    missing = (np.nan, np.nan)
    pairs = [(*(r.photo.recorded.position or missing), *(r.compared_point or missing)) for r in records]
    bearing_deg, _, range_m = WGS84.inv(*np.reshape(pairs, (-1, 4)).T.tolist())
    bearing = np.radians(bearing_deg)
    return np.column_stack([np.sin(bearing) * range_m, np.cos(bearing) * range_m])


def distances_m(records: Sequence[Record]) -> Floats:
    """Each photo's distance from its recorded position; NaN without both positions."""
    distances: Floats = np.linalg.norm(residuals_en(records), axis=1)
    return distances


def summarise(records: Sequence[Record]) -> Summary:
    with_recorded = [record for record in records if record.photo.recorded.position]
    distances = distances_m([record for record in with_recorded if record.prediction.status == Status.LOCATED])
    median_m, p90_m = np.percentile(distances, [50, 90]).tolist() if len(distances) else (None, None)
    return Summary(
        total=len(records),
        statuses=Counter(record.prediction.status for record in records),
        verdicts=Counter(record.review.verdict for record in records if record.review.verdict),
        corrected=sum(record.review.corrected is not None for record in records),
        with_recorded=len(with_recorded),
        median_m=median_m,
        p90_m=p90_m,
        share_within={m: int((distances <= m).sum()) / len(with_recorded) for m in WITHIN_M if with_recorded},
    )
