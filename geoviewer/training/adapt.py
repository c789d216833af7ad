"""Adapt a model to one mosaic."""

import re
from collections.abc import Generator
from itertools import count

from geoviewer.geo.settings import Settings
from geoviewer.geo.work import Notice, Progress
from geoviewer.mosaic import Mosaic
from geoviewer.nets.catalogue import user_folder
from geoviewer.nets.manifest import Net
from geoviewer.training.loop import training
from geoviewer.training.plan import Outcome, Plan

_GENTLE_RATE = 1e-3


def adapting(mosaic: Mosaic, settings: Settings, minutes: float = 3) -> Generator[Progress | Notice, None, Outcome]:
    """Teach MBF this mosaic's ground, and keep the result as a new model only if it does better on held-out blocks.

    The other two networks stay as they are: confidence is calibrated on them, and one date cannot teach them change.
    """
    stem = re.sub(r"\W", "-", mosaic.name)[:60]
    output = next(folder for n in count(1) if not (folder := user_folder() / f"adapted-{stem}-{n}").exists())
    plan = Plan(Net.MBF, output, settings.model, minutes=minutes, rate=_GENTLE_RATE, device=settings.device)
    return training(plan, mosaic, checkpoints=False)
