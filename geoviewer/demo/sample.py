"""A mosaic with a flight over it."""

from dataclasses import dataclass, field
from pathlib import Path

from geoviewer.geo.placement import Placement


@dataclass(frozen=True, slots=True)
class Sample:
    mosaic: Path
    photos: Path  # a folder
    log: Path | None
    synthetic: bool
    credit: str
    # Where each generated photo really lies, by name. One that was taken elsewhere has no entry.
    truth: dict[str, Placement] = field(default_factory=dict, hash=False)
