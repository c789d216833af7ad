"""The four plots. A worker draws them with matplotlib; the selection is painted over its picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from geoviewer.export.plots import PLOTS, add_legend
from geoviewer.export.style import Theme
from geoviewer.export.summary import summarise
from geoviewer.geo.frames import Floats
from geoviewer.geo.results import Record
from geoviewer.gui.images import to_image
from geoviewer.gui.map.tools import ADDING
from geoviewer.gui.panels.refresher import Refresher
from geoviewer.gui.panels.summary import distance_facts
from geoviewer.gui.theme import colour
from geoviewer.gui.workbench import Workbench

_DPI = 96
_MOST_RINGS = 400


@dataclass(frozen=True, slots=True)
class Drawn:
    image: QImage
    names: list[str]
    px: Floats  # of each name's point


def draw_plots(records: Sequence[Record], theme: Theme, size_px: tuple[int, int], density: float) -> Drawn:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    width, height = size_px
    figure = Figure((width / _DPI, height / _DPI), dpi=_DPI * density, facecolor=theme.background)
    canvas: Any = FigureCanvasAgg(figure)
    all_points, pitch = [], width / len(PLOTS)
    for place, plot in enumerate(PLOTS.values()):
        # Fixed margins, as a layout engine would draw everything twice.
        axes = figure.add_axes(((place * pitch + 46) / width, 38 / height, (pitch - 56) / width, 1 - 84 / height))
        all_points.append(plot(axes, records, theme))
        # The panel is too low for a label up the side.
        figure.text((place * pitch + 12) / width, 1 - 37 / height, axes.get_ylabel(), color=theme.muted, fontsize=8)
        axes.set_ylabel("")
        axes.xaxis.label.set_fontsize(8)
    add_legend(axes, theme)
    if legend := axes.get_legend():
        legend.set_bbox_to_anchor((1 - 6 / width, 1 - 22 / height), figure.transFigure)
    facts = list(distance_facts(summarise(records)))
    figures = "    ".join(f"{name} {value}" for name, value in facts[:2] + facts[-2:-1])
    figure.text(12 / width, 1 - 17 / height, figures, color=theme.text, fontsize=8)
    canvas.draw()
    image = to_image(np.asarray(canvas.buffer_rgba())[..., :3])
    image.setDevicePixelRatio(density)
    px = np.vstack([points.axes.transData.transform(points.xy) for points in all_points]) / density
    return Drawn(image, [name for points in all_points for name in points.names], px * (1, -1) + (0, height))


class Plots(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setMinimumHeight(170)
        self._session = bench.session
        self.drawn: Drawn | None = None
        self._refresher = Refresher(self, bench, bench.output_worker, self._plan, self._show)
        bench.session.selection_changed.connect(self.update)
        bench.session.changed.connect(self.update)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.PaletteChange) and self.isVisible():
            self._refresher.request()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("panel"))
            if self._session.gps_hidden or not self.drawn:
                painter.setPen(colour("muted"))
                text = "The plots compare with GPS, which is hidden" if self._session.gps_hidden else "Drawing…"
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
                return
            painter.drawImage(0, 0, self.drawn.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour("text"), 1.5))
            chosen = self.drawn.px[[name in self._session.selected for name in self.drawn.names]]
            for x, y in chosen[:: len(chosen) // _MOST_RINGS + 1].tolist():
                painter.drawEllipse(QPointF(x, y), 6, 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.drawn and self.drawn.names and not self._session.gps_hidden:
            gaps_px = np.linalg.norm(self.drawn.px - (event.position().x(), event.position().y()), axis=1)
            name = self.drawn.names[gaps_px.argmin()]
            if gaps_px.min() <= 12:
                self._session.toggle(name) if event.modifiers() & ADDING else self._session.select([name])

    def _plan(self, records: list[Record]) -> Callable[[], Drawn]:
        theme = Theme(*(colour(name).name() for name in ("panel", "text", "muted", "border")))
        return partial(draw_plots, records, theme, (self.width(), self.height()), self.devicePixelRatioF())

    def _show(self, drawn: Drawn) -> None:
        self.drawn = drawn
        self.update()
