"""What an export says about the run that made its results."""

from dataclasses import dataclass, field
from pathlib import Path

from geoviewer.geo.settings import Hints, Settings


@dataclass(frozen=True, slots=True)
class RunInfo:
    mosaic_name: str | None = None
    mosaic_key: str | None = None
    model_id: str | None = None
    settings: Settings = field(default_factory=Settings)
    synthetic: bool = False
    credit: str | None = None  # for the imagery, in place of the mosaic's own attribution
    inputs: tuple[Path, ...] = ()  # the project and what it reads: never written over, nor named in an export

    @property
    def gps_hint(self) -> bool:
        """Whether the search could see the recorded positions."""
        return self.settings.hints == Hints.POSITION
