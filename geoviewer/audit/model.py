"""What an audit says."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    SWAPPED = "swapped_lat_lon"
    SIGN = "lost_sign"
    GCJ02 = "gcj02"
    ROWS = "rows_off"
    SHIFT = "shift"
    LAG = "clock_lag"
    TILT = "camera_tilt"
    JUMP = "gnss_jump"
    DRIFT = "gnss_drift"
    YAW = "yaw_offset"
    FLIP = "yaw_flip"
    HEIGHT = "height"
    FOCAL = "focal_length"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Cause.SWAPPED: "swapped coordinates",
    Cause.SIGN: "wrong sign",
    Cause.GCJ02: "GCJ-02",
    Cause.ROWS: "rows off",
    Cause.SHIFT: "shift",
    Cause.LAG: "clock lag",
    Cause.TILT: "camera tilt",
    Cause.JUMP: "GNSS jump",
    Cause.DRIFT: "GNSS drift",
    Cause.YAW: "yaw offset",
    Cause.FLIP: "yaw flip",
    Cause.HEIGHT: "height",
    Cause.FOCAL: "focal length",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """The texts are plain, never markup, and may hold photos' names."""

    cause: Cause
    size: float
    unit: str
    title: str  # one line, with the size
    evidence: str
    remedy: str
    photos: tuple[str, ...]  # those that show it
    rivals: tuple[Cause, ...] = ()  # causes that would look the same on this flight; the title names them too


@dataclass(frozen=True, slots=True)
class Disagreement:
    """One photo against its record. None is what could not be compared."""

    photo: str
    score: float  # the largest of the differences, over what is ordinary for it: above 1 is worth a look
    distance_m: float | None  # from the photo's centre to where the recorded position and pitch would put it
    unexplained_m: float | None  # what the findings leave of that
    heading_deg: float | None  # seen less recorded
    height_ratio: float | None  # seen over recorded
    causes: tuple[Cause, ...]  # of the findings that name it

    @property
    def description(self) -> str:
        forms = {
            "{:,.0f} m away": self.distance_m,
            "heading {:+.0f}°": self.heading_deg,
            "height ×{:.2f}": self.height_ratio,
        }
        text = ", ".join(form.format(value) for form, value in forms.items() if value is not None)
        return f"{text} ({', '.join(cause.label for cause in self.causes)})" if self.causes else text


@dataclass(frozen=True, slots=True)
class Audit:
    headline: str
    findings: tuple[Finding, ...] = ()
    ranking: tuple[Disagreement, ...] = ()  # of every photo that was compared, the worst first
    notes: tuple[str, ...] = ()  # what could not be checked, and why

    @property
    def suspects(self) -> tuple[Disagreement, ...]:
        return tuple(each for each in self.ranking if each.score > 1)
