"""A finding with its correction, and the words that findings share."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from geoviewer.audit.model import Finding
from geoviewer.audit.poses import Array, Poses
from geoviewer.geo.plural import counted

INSEPARABLE = " This flight cannot tell these causes apart."
_COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
_STRETCHES_NAMED = 3


@dataclass(frozen=True, slots=True, eq=False)
class Fault:
    finding: Finding
    # What to add to each field of Values: 0 where it is right, NaN where only the photo itself can say.
    changes: dict[str, Array] = field(default_factory=dict)
    is_settled: bool = True  # false if a rival would change other values, so that none may be changed


def title(names: Iterable[str]) -> str:
    text = ", or ".join(names)
    return text[0].upper() + text[1:]


def metres(length_m: float) -> str:
    return f"{length_m / 1000:,.0f} km" if length_m >= 10_000 else f"{length_m:,.{int(length_m < 10)}f} m"


def compass(offset: complex) -> str:
    return f"{metres(abs(offset))} {_COMPASS[round(np.angle(offset, deg=True) / 45) % 8]}"


def photos(count: int) -> str:
    return counted(count, "photo")


def which(poses: Poses, chosen: Array, among: Array) -> str:
    """Such as "6 of 18 photos (d.jpg to i.jpg)". Both are masks."""
    names, picked = poses.names[among], chosen[among]
    if picked.all():
        return f"all {photos(len(names))}" if len(names) > 1 else str(names[0])
    edges = np.flatnonzero(np.diff(picked, prepend=False, append=False)).reshape(-1, 2)
    stretches = [names[a] if b == a + 1 else f"{names[a]} to {names[b - 1]}" for a, b in edges[:_STRETCHES_NAMED]]
    more = ", and others" * (len(edges) > _STRETCHES_NAMED)
    return f"{picked.sum():,} of {photos(len(names))} ({', '.join(stretches)}{more})"
