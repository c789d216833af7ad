"""What a user can choose about a run."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from geoviewer.geo.frames import LonLat


class Hints(StrEnum):
    NONE = "none"  # the pixels alone
    ATTITUDE = "attitude"  # try the recorded heading, pitch and height first
    POSITION = "position"  # and look near the recorded position first


class Method(StrEnum):
    FULL = "full"
    PAPER = "paper"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


@dataclass(frozen=True, slots=True)
class Settings:
    hints: Hints = Hints.ATTITUDE
    method: Method = Method.FULL
    device: Device = Device.AUTO
    search_area: tuple[LonLat, ...] | None = None  # a polygon that must hold each photo's centre
    model: str | None = None  # a model's name or folder; None is the one that ships
    dem: Path | None = None  # a raster of ground heights in metres
    deep: bool = False  # search all of a large mosaic before giving a photo up
