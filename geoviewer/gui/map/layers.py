"""The map's layers, and which of them are on."""

from dataclasses import dataclass
from enum import Enum

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter


class Layer(Enum):
    """In the order of their keys, 1 to 9 and 0."""

    MOSAIC = "Mosaic"
    SIMILARITY = "MBF similarity"
    TOP_TILES = "MBF top tiles"
    HEAT_MAP = "MH-FPI heat map"
    PHOTO = "Photo on the map"
    FOOTPRINTS = "Footprints"
    SQUARE = "SQP square"
    RECORDED = "Recorded"
    PREDICTED = "Predicted"
    RIVALS = "Runner-up places"

    @property
    def key(self) -> str:
        return str((list(Layer).index(self) + 1) % 10)


@dataclass(slots=True)
class _Look:
    shown: bool
    opacity: float = 1.0


class Layers(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        hidden = Layer.SIMILARITY, Layer.TOP_TILES, Layer.PHOTO, Layer.RIVALS
        self._looks = {layer: _Look(layer not in hidden) for layer in Layer}
        self._looks[Layer.SIMILARITY].opacity = 0.6
        self._looks[Layer.FOOTPRINTS].opacity = 0.45

    def __contains__(self, layer: Layer) -> bool:
        return self._looks[layer].shown

    def opacity(self, layer: Layer) -> float:
        return self._looks[layer].opacity

    def show(self, layer: Layer, shown: bool) -> None:
        self._looks[layer].shown = shown
        self.changed.emit()

    def set_opacity(self, layer: Layer, opacity: float) -> None:
        self._looks[layer].opacity = opacity
        self.changed.emit()

    def use(self, layer: Layer, painter: QPainter) -> bool:
        """Whether to paint the layer. The painter is given its opacity."""
        painter.setOpacity(self._looks[layer].opacity)
        return layer in self
