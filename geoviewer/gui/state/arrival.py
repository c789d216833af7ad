"""What an import brought, and whether it belongs on the mosaic. No model has run yet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from geoviewer.flight import Flight
from geoviewer.geo.frames import Floats
from geoviewer.geo.photo import Photo
from geoviewer.geo.plural import counted
from geoviewer.gui import words
from geoviewer.mosaic import Mosaic

_OBLIQUE_DEG = 45  # off straight down
_FAR_M = 200  # from the mosaic's edge; a camera nearer than that may still see it


@dataclass(frozen=True, slots=True)
class Arrival:
    headline: str
    groups: dict[str, list[str]]  # a heading with its count -> one line for each file or row
    troubled: bool
    lone_photo: str | None  # its name, if only one came


def gaps_m(recorded_en: Floats, mosaic: Mosaic) -> Floats:
    """How far each position lies outside the mosaic; NaN where there is none."""
    gaps, known = np.full(len(recorded_en), np.nan), np.isfinite(recorded_en).all(1)
    gaps[known] = shapely.distance(
        shapely.Polygon(mosaic.frame.to_en(mosaic.outline)), shapely.points(recorded_en[known])
    )
    return gaps


def far_warning(recorded_en: Floats, mosaic: Mosaic) -> str:
    """Empty unless most recorded positions are far from the mosaic."""
    gaps = gaps_m(recorded_en, mosaic)
    far = gaps[gaps > _FAR_M]
    if len(far) <= np.isfinite(gaps).sum() / 2:
        return ""
    return (
        f"The recorded positions of {counted(len(far), 'photo')} lie about {words.length(float(np.median(far)))} "
        f"from {mosaic.name}. Is it the right mosaic?"
    )


def describe_arrival(flight: Flight, mosaic: Mosaic | None) -> Arrival:
    readable = [photo for photo in flight.photos if not photo.problem]
    remarks = {
        "unreadable": [f"{photo.name}: {photo.problem}" for photo in flight.photos if photo.problem],
        "without GPS": [photo.name for photo in readable if not photo.recorded.position],
        "outside the mosaic": _outside(readable, mosaic) if mosaic else [],
        "too oblique": [
            f"{photo.name}: {words.angle(abs(pitch + 90))} off straight down"
            for photo in readable
            if (pitch := photo.recorded.pitch_deg) is not None and abs(pitch + 90) > _OBLIQUE_DEG
        ],
        "not in the log": list(flight.unmatched_photos),
    }
    others = {
        "skipped": [f"{each.path.name}: {each.reason}" for each in flight.skipped],
        "unmatched in the log": list(flight.unmatched_rows),
    }
    groups = {f"{len(lines):,} {what}": lines for what, lines in (remarks | others).items() if lines}
    if flight.notices:
        groups[counted(len(flight.notices), "note")] = list(map(words.without_options, flight.notices))
    headline = f"{counted(len(flight.photos), 'photo')}: " + ", ".join([f"{len(readable):,} usable", *groups]) + "."
    troubled = bool(remarks["unreadable"] or flight.unmatched_photos or flight.unmatched_rows or flight.notices)
    return Arrival(headline, groups, troubled, flight.photos[0].name if len(flight.photos) == 1 else None)


def _outside(photos: Sequence[Photo], mosaic: Mosaic) -> list[str]:
    placed = [photo for photo in photos if photo.recorded.position]
    positions = np.array([photo.recorded.position for photo in placed], float).reshape(-1, 2)
    gaps = gaps_m(mosaic.frame.to_en(positions), mosaic).tolist()
    return [f"{photo.name}: {words.length(gap)} away" for photo, gap in zip(placed, gaps, strict=True) if gap > 0]
