"""What a user asks of a training run, and what comes of it. Nothing here imports torch."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from geoviewer.geo.plural import counted
from geoviewer.geo.settings import Device
from geoviewer.nets.manifest import Net, Preset


class Start(StrEnum):
    MODEL = "model"  # the model's own weights
    ALIGNER = "aligner"  # a new head on the trunk of the model's aligner
    IMAGENET = "imagenet"
    RANDOM = "random"


@dataclass(frozen=True, slots=True)
class Plan:
    net: Net
    output: Path
    model: str | None = None  # gives the other two networks, and by default the first weights
    preset: Preset | None = None  # by default the model's
    start: Start | None = None  # by default the model where the preset is its own, and ImageNet where not
    minutes: float = 10
    steps: int | None = None  # in place of `minutes`, for a run that can be repeated exactly
    seed: int = 0
    batch: int | None = None
    rate: float | None = None
    all_layers: bool = False
    device: Device = Device.AUTO
    resume: bool = False


@dataclass(frozen=True, slots=True)
class Check:
    """How a network does on the held-out places."""

    steps: int
    loss: float
    score: float


@dataclass(frozen=True, slots=True)
class Outcome:
    folder: Path | None  # of the new model; None if no step validated better than the weights it began with
    before: Check
    best: Check
    score_name: str

    @property
    def summary(self) -> str:
        if self.folder is None:
            return "Training did no better on the held-out places, so no model was written."
        scores = f"{self.score_name} went from {self.before.score:.1%} to {self.best.score:.1%}"
        return f"On the held-out places, {scores} in {counted(self.best.steps, 'step')}. The model is in {self.folder}."
