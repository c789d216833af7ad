"""Step 4: MH-FPI's heat maps of a north-up photo, or of crops of it, in windows of the mosaic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.homography import scale, shift, through
from geoviewer.geo.results import HeatMap
from geoviewer.locate.ground import Ground, filled, rgb
from geoviewer.locate.scene import Scene
from geoviewer.locate.tiling import Array
from geoviewer.nets.mhfpi import HEAT_STRIDE

_COLD_LOGIT, _HOT_LOGIT = -11.0, 2.0


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """A north-up square of the mosaic."""

    centre_es: Floats
    side_m: float
    side_px: int

    @property
    def uv_to_es(self) -> Floats:
        return shift(*self.centre_es) @ scale(self.side_m, self.side_m) @ shift(-0.5, -0.5)


@dataclass(frozen=True, slots=True, eq=False)
class Heat:
    window: Window
    logits: Array

    @property
    def log_odds(self) -> float:
        """That the photo's centre is in this window at all."""
        return float(np.logaddexp.reduce(self.logits, axis=None))

    @property
    def peak_es(self) -> Floats:
        """The hottest cell, moved within it by its neighbours."""
        row, column = divmod(int(self.logits.argmax()), len(self.logits))
        rows, columns = (np.arange(max(at - 2, 0), min(at + 3, len(self.logits))) for at in (row, column))
        weights = np.exp(self.logits[np.ix_(rows, columns)].astype(np.float64) - self.logits[row, column])
        cell = np.array([weights.sum(0) @ columns, weights.sum(1) @ rows]) / weights.sum()
        return through(self.window.uv_to_es, (cell + 0.5) / len(self.logits))

    def to_map(self, ground: Ground) -> HeatMap:
        warmth = np.clip((self.logits - _COLD_LOGIT) / (_HOT_LOGIT - _COLD_LOGIT), 0, 1)
        cells = np.round(warmth * 255).astype(np.uint8).tobytes()
        return HeatMap(ground.placement(self.window.uv_to_es), len(self.logits), cells, ground.points(self.peak_es)[0])


class Probe:
    """North-up images, encoded once. Each window's features are computed once too, having met the first image."""

    def __init__(self, scene: Scene, images: Sequence[Pixels]) -> None:
        self._scene = scene
        self._probes, self._keys = scene.networks.encode_photos([rgb(image) for image in images])

    def heat(self, window: Window) -> list[Heat]:
        """One for each image."""
        size_px = window.side_px, window.side_px
        image = self._scene.ground.view(window.uv_to_es @ scale(1 / window.side_px, 1 / window.side_px), size_px)
        logits = self._scene.networks.heat([rgb(image)], self._probes, self._keys[0])[0].numpy()
        logits[:, ~filled(image, HEAT_STRIDE)] = min(logits.min(), _COLD_LOGIT)
        return [Heat(window, one) for one in logits]
