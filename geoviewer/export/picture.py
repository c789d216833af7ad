"""A PNG of the map with its legend and figures, drawn without Qt."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from geoviewer.export.info import RunInfo
from geoviewer.export.scene import Scene, extent, lay_out
from geoviewer.export.style import (
    DARK,
    LOCATED,
    MARKS,
    RECORDED,
    SQUARE_COLOUR,
    STATUS_COLOURS,
    STATUS_LABELS,
    heat_colours,
    percent,
)
from geoviewer.export.summary import Summary, summarise
from geoviewer.export.text import printable
from geoviewer.geo.results import Record, Status
from geoviewer.mosaic import Mosaic

_WIDTH_PX, _HEIGHT_PX, _MAP_WIDTH_PX, _DPI = 1920, 1200, 1480, 150
_INK = "#0b0f14"


def render(records: Sequence[Record], info: RunInfo, mosaic: Mosaic | None) -> bytes:
    scene = lay_out(records, mosaic, _MAP_WIDTH_PX / _HEIGHT_PX, _MAP_WIDTH_PX)
    figure = Figure(figsize=(_WIDTH_PX / _DPI, _HEIGHT_PX / _DPI), dpi=_DPI, facecolor=DARK.background)
    split = _MAP_WIDTH_PX / _WIDTH_PX
    map_axes = figure.add_axes((0, 0, split, 1))
    _draw_map(map_axes, scene)
    _draw_furniture(map_axes, scene, info, (info.credit or mosaic.attribution) if mosaic else None)
    _draw_panel(_Panel(figure.add_axes((split + 0.022, 0, 1 - split - 0.044, 1))), scene, summarise(records), info)
    png = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(png, format="png", metadata={"Software": "GeoViewer"}, pil_kwargs={"compress_level": 3})
    return png.getvalue()


def _draw_map(axes: Axes, scene: Scene) -> None:
    for image, alpha in ((scene.imagery, 0.85), (scene.heat, 0.9)):  # dimmed a little, so that the marks stand out
        if image is not None:
            axes.imshow(image, extent=extent(scene.grid), interpolation="bilinear", aspect="auto", alpha=alpha)
    # Marks shrink and outlines fade as they crowd each other.
    room = min(1, math.sqrt(40 / max(sum(map(bool, scene.marks)), 1)))
    size = max(7.5 * room, 2)
    outlines: dict[str, Any] = {"facecolors": "none", "linewidths": 0.8}
    axes.add_collection(PolyCollection(scene.squares, edgecolors=SQUARE_COLOUR, alpha=0.5 * room**2, **outlines))
    links = np.stack([scene.points, scene.recorded], 1)
    axes.add_collection(LineCollection(list(links), colors=RECORDED.colour, linewidths=room))
    halo = [withStroke(linewidth=2.6 * room, foreground=_INK, alpha=0.5)]
    axes.plot(*scene.track.T, color="white", linewidth=1.3 * room, path_effects=halo)
    axes.plot(*scene.recorded.T, RECORDED.marker, color=RECORDED.colour, markersize=0.7 * size, mec=_INK, mew=room / 2)
    for mark in MARKS:
        chosen = [n for n, own in enumerate(scene.marks) if own is mark]
        footprints = [scene.footprints[n] for n in chosen]
        dashes = "solid" if mark is LOCATED else "dashed"
        axes.add_collection(
            PolyCollection(footprints, edgecolors=mark.colour, alpha=0.4 * room, linestyles=dashes, **outlines)
        )
        axes.plot(*scene.points[chosen].T, mark.marker, color=mark.colour, markersize=size, mec=_INK, mew=0.8 * room)
    axes.axis(extent(scene.grid))
    axes.set_axis_off()


def _draw_furniture(axes: Axes, scene: Scene, info: RunInfo, credit: str | None) -> None:
    def label(x: float, y: float, text: str, **options: Any) -> None:
        box = {"boxstyle": "round,pad=0.45", "facecolor": _INK, "edgecolor": "none", "alpha": 0.75}
        usual: dict[str, Any] = {"color": "white", "fontsize": 9, "bbox": box}
        axes.text(x, y, text, transform=axes.transAxes, parse_math=False, **usual | options)

    west_m, east_m, *_ = extent(scene.grid)
    most_m = (east_m - west_m) / 5
    bar_m = max(m for step in (1, 2, 5) if (m := step * 10 ** math.floor(math.log10(most_m))) <= most_m)
    left, right = 0.025, 0.025 + bar_m / (east_m - west_m)
    halo = [withStroke(linewidth=4, foreground=_INK)]
    bar = [left, left, right, right], [0.04, 0.03, 0.03, 0.04]
    axes.plot(*bar, color="white", linewidth=1.6, transform=axes.transAxes, path_effects=halo)
    label((left + right) / 2, 0.052, f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m", ha="center")
    label(0.975, 0.968, "▲\nN", ha="center", va="top")
    if info.synthetic:
        label(0.025, 0.968, "SYNTHETIC DATA", color=STATUS_COLOURS[Status.UNCERTAIN], weight="bold", va="top")
    if credit:
        label(0.99, 0.016, textwrap.fill(printable(credit), 110, max_lines=3), ha="right", fontsize=7)


class _Panel:
    """A column that is filled from the top. x runs from 0 to 1, and y is in pixels."""

    def __init__(self, axes: Axes) -> None:
        self.axes, self.y = axes, 10.0
        axes.axis((0, 1, _HEIGHT_PX, 0))
        axes.set_axis_off()
        axes.set_autoscale_on(False)

    def line(self, text: str, size: float = 10, *, gap: float = 0, x: float = 0, **options: Any) -> None:
        self.y += gap + 3.4 * size
        self.text(x, text, fontsize=size, **options)

    def text(self, x: float, text: str, **options: Any) -> None:
        usual: dict[str, Any] = {"color": DARK.text, "fontsize": 10, "va": "center_baseline"}
        self.axes.text(x, self.y, text, parse_math=False, **usual | options)

    def heading(self, text: str) -> None:
        self.line(text.upper(), 7.5, gap=30, color=DARK.muted, weight="bold")

    def figure(self, text: str, value: str) -> None:
        self.line(text)
        self.text(1, value, ha="right", weight="bold")

    def key(self, text: str, marker: str, colour: str, **options: Any) -> None:
        self.line(text, x=0.11)
        self.axes.plot(0.035, self.y, marker, color=colour, markersize=8, **options)


def _draw_panel(panel: _Panel, scene: Scene, summary: Summary, info: RunInfo) -> None:
    panel.line("GeoViewer", 17, weight="bold")
    panel.line(printable(info.mosaic_name or "")[-32:], 9, gap=8, color=DARK.muted)

    panel.heading("Photos")
    panel.line(f"{summary.statuses[Status.LOCATED]:,} of {summary.total:,} located", 12, weight="bold")
    panel.y += 36
    counts = {status: summary.statuses[status] for status in Status if summary.statuses[status]}
    shares = np.array(list(counts.values())) / max(summary.total, 1)
    panel.axes.barh(panel.y, shares, 12, shares.cumsum() - shares, color=[STATUS_COLOURS[s] for s in counts])
    for status, count in counts.items():
        if status != Status.LOCATED:
            panel.figure(STATUS_LABELS[status], f"{count:,}")

    if summary.median_m is not None:
        panel.heading("Distance from recorded")
        panel.figure("Median", f"{summary.median_m:,.1f} m")
        panel.figure("90th percentile", f"{summary.p90_m:,.1f} m")
        panel.figure("Located within 10 m", percent(summary.share_within[10]))

    panel.heading("Legend")
    for mark in [mark for mark in MARKS if mark in scene.marks] + [RECORDED] * bool(summary.with_recorded):
        panel.key(mark.label, mark.marker, mark.colour)
    panel.key("Predicted track", "_", "white", mew=1.5)
    panel.key("Footprint", "s", LOCATED.colour, mfc="none")
    panel.key("SQP square", "s", SQUARE_COLOUR, mfc="none")
    if scene.heat is not None:
        panel.heading("MH-FPI heat")
        panel.axes.imshow(heat_colours()[None], extent=(0, 1, panel.y + 36, panel.y + 22), aspect="auto")
        panel.line("no match", 8, gap=28, color=DARK.muted)
        panel.text(1, "sure match", ha="right", fontsize=8, color=DARK.muted)

    panel.y = _HEIGHT_PX - 66
    panel.line("GPS was used as a hint" if info.gps_hint else "The search did not see GPS", 9, color=DARK.muted)
