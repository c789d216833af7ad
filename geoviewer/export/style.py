"""The colours and markers that the window, the picture, the report and KML share.

Hues are told apart with any kind of colour blindness, and shapes repeat what the hues say.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from geoviewer.geo.frames import Pixels
from geoviewer.geo.results import Record, Status, Verdict

STATUS_COLOURS = {
    Status.LOCATED: "#10c991",
    Status.UNCERTAIN: "#ffb000",
    Status.NOT_LOCATED: "#8f98a3",
    Status.FAILED: "#e8552d",
    Status.PENDING: "#c3c9d1",
}
STATUS_LABELS = {status: status.replace("_", " ").capitalize() for status in Status}
RECORDED_COLOUR = "#4da3ff"
CORRECTED_COLOUR = "#e08ae8"
SQUARE_COLOUR = "#f5ec5b"


@dataclass(frozen=True, slots=True)
class Mark:
    """How one kind of point is drawn."""

    label: str
    colour: str
    marker: str  # as matplotlib names it


LOCATED = Mark("Located", STATUS_COLOURS[Status.LOCATED], "o")
UNCERTAIN = Mark("Uncertain", STATUS_COLOURS[Status.UNCERTAIN], "^")
CORRECTED = Mark("Corrected", CORRECTED_COLOUR, "D")
REJECTED = Mark("Rejected", STATUS_COLOURS[Status.FAILED], "X")
RECORDED = Mark("Recorded", RECORDED_COLOUR, "s")
MARKS = (LOCATED, UNCERTAIN, CORRECTED, REJECTED)


def mark_of(record: Record) -> Mark | None:
    """The mark for a photo's best known position; None when it has none."""
    if not record.placement:
        return None
    if record.review.verdict == Verdict.REJECTED:
        return REJECTED
    if record.review.corrected:
        return CORRECTED
    return LOCATED if record.prediction.status == Status.LOCATED else UNCERTAIN


@dataclass(frozen=True, slots=True)
class Theme:
    background: str
    text: str
    muted: str
    grid: str


LIGHT = Theme(background="#ffffff", text="#1c2430", muted="#5f6b7a", grid="#e3e7ec")
DARK = Theme(background="#161b22", text="#e8ecf1", muted="#9aa5b3", grid="#2c343f")


@cache
def heat_colours() -> Pixels:
    """[256, RGBA], to index with a heat map's values. The scale is absolute, and cold cells are clear."""
    import cv2

    levels = np.arange(256, dtype=np.uint8)
    rgb = cv2.applyColorMap(levels[None], cv2.COLORMAP_INFERNO)[0, :, ::-1]
    alpha = np.interp(levels, [0, 96, 255], [0, 170, 235])
    return np.column_stack([rgb, alpha]).astype(np.uint8)


def percent(share: float) -> str:
    """Rounded, but never to all or nothing."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
