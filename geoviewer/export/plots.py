"""The four plots of the window and the report. Each draws on a clean Axes and says which photo each point is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from geoviewer.export.style import LIGHT, LOCATED, MARKS, RECORDED, Theme, mark_of
from geoviewer.export.summary import distances_m, residuals_en
from geoviewer.geo.frames import Floats
from geoviewer.geo.results import Record, Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_DISTANCES = "No photo has both a predicted\nand a recorded position"
_LINEAR_UP_TO_M = 50  # beyond it the scale is logarithmic, so that one wild label does not flatten the rest


@dataclass(frozen=True, slots=True, eq=False)
class Points:
    """The photos in a plot, for picking and for showing the selection."""

    axes: "Axes"
    names: list[str]
    xy: Floats  # [n, 2] in the plot's units


def plot_distances(axes: "Axes", records: Sequence[Record], theme: Theme = LIGHT) -> Points:
    _dress(axes, theme, "Photo, in flight order", "Distance from recorded (m)")
    distances = distances_m(records)
    points = _scatter(axes, records, np.column_stack([np.arange(len(records)) + 1, distances]), theme, _NO_DISTANCES)
    unplaced = [n for n, r in enumerate(records, 1) if r.prediction.status in (Status.NOT_LOCATED, Status.FAILED)]
    if unplaced and points.names:
        top_edge = axes.get_xaxis_transform()
        axes.plot(unplaced, [0.97] * len(unplaced), "|", color=theme.muted, transform=top_edge, label="No position")
    if _has_far(distances):
        _compress(axes, "y")
    axes.set_ylim(0, (2 if _has_far(distances) else 1.15) * points.xy[:, 1].max(initial=1))
    axes.locator_params("x", integer=True)
    return points


def plot_residuals(axes: "Axes", records: Sequence[Record], theme: Theme = LIGHT) -> Points:
    _dress(axes, theme, "East of recorded (m)", "North of recorded (m)")
    points = _scatter(axes, records, residuals_en(records), theme, _NO_DISTANCES)
    if points.names:
        axes.axhline(0, color=theme.muted, linewidth=0.7)
        axes.axvline(0, color=theme.muted, linewidth=0.7)
        if _has_far(np.abs(points.xy)):
            _compress(axes, "x")
            _compress(axes, "y")
            reach_m = 2 * np.abs(points.xy).max()
            axes.set(xlim=(-reach_m, reach_m), ylim=(-reach_m, reach_m))
        else:
            axes.set_aspect("equal", adjustable="datalim")
    return points


def plot_share_within(axes: "Axes", records: Sequence[Record], theme: Theme = LIGHT) -> Points:
    """The curve stops short of 100% by the share of photos that were not located."""
    _dress(axes, theme, "Distance from recorded (m)", "Located within it (%)")
    with_recorded = [record for record in records if record.photo.recorded.position]
    located = [record for record in with_recorded if record.prediction.status == Status.LOCATED]
    distances = distances_m(located)
    order = distances.argsort()
    xy = np.column_stack([distances[order], 100 * (np.arange(len(located)) + 1) / max(len(with_recorded), 1)])
    points = _scatter(axes, [located[n] for n in order], xy, theme, "No located photo has\na recorded position")
    if located:
        reach_m = 1.1 * distances.max(initial=1)
        curve = np.vstack([(0, 0), xy, (reach_m, xy[-1, 1])]).T
        axes.step(*curve, where="post", color=LOCATED.colour, linewidth=1.2, zorder=1.9)
        if _has_far(distances):
            _compress(axes, "x")
        axes.set(xlim=(0, reach_m), ylim=(0, 104))
    return points


def plot_altitudes(axes: "Axes", records: Sequence[Record], theme: Theme = LIGHT) -> Points:
    _dress(axes, theme, "Photo, in flight order", "Altitude (m)")
    numbers = np.arange(len(records)) + 1
    matched = np.array([r.prediction.altitude_m for r in records], float)
    squared = np.array([r.prediction.square and r.prediction.square.altitude_m for r in records], float)
    logged = np.array([r.photo.recorded.rel_alt_m for r in records], float)
    if np.isfinite(logged).any():
        axes.plot(numbers, logged, ".-", color=RECORDED.colour, linewidth=1.2, markersize=2, label=RECORDED.label)
    if np.isfinite(squared).any():
        axes.plot(numbers, squared, "+", color=theme.muted, markersize=4, markeredgewidth=0.8, label="SQP square")
    axes.locator_params("x", integer=True)
    return _scatter(axes, records, np.column_stack([numbers, matched]), theme, "No photo has an altitude")


PLOTS: dict[str, Callable[["Axes", Sequence[Record], Theme], Points]] = {
    "Distance along the flight": plot_distances,
    "East and north residuals": plot_residuals,
    "Share within a distance": plot_share_within,
    "Altitude against the log": plot_altitudes,
}


def _has_far(distances: Floats) -> bool:
    return bool((distances > _LINEAR_UP_TO_M).any())


def _compress(axes: "Axes", direction: Literal["x", "y"]) -> None:
    set_scale, axis = (axes.set_xscale, axes.xaxis) if direction == "x" else (axes.set_yscale, axes.yaxis)
    set_scale("symlog", linthresh=10)
    axis.set_major_formatter(lambda metres, _: f"{metres:g}" if abs(metres) < 1000 else f"{metres / 1000:g}k")


def _dress(axes: "Axes", theme: Theme, x_label: str, y_label: str) -> None:
    axes.set_facecolor(theme.background)
    axes.set_xlabel(x_label, color=theme.muted, fontsize=9)
    axes.set_ylabel(y_label, color=theme.muted, fontsize=9)
    axes.tick_params(which="both", colors=theme.muted, labelsize=8, length=0)
    axes.grid(color=theme.grid, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)


def _scatter(axes: "Axes", records: Sequence[Record], xy: Floats, theme: Theme, if_empty: str) -> Points:
    """One point for each record whose `xy` is known, in the record's mark."""
    known = np.flatnonzero(np.isfinite(xy).all(1)).tolist()
    shown, xy = [records[n] for n in known], xy[known]
    marks = [mark_of(record) for record in shown]
    size = 5 if len(shown) < 300 else 2.5
    for mark in MARKS:
        if any(chosen := [other is mark for other in marks]):
            axes.plot(*xy[chosen].T, mark.marker, color=mark.colour, markersize=size, mew=0, label=mark.label)
    if not axes.lines:
        axes.text(0.5, 0.5, if_empty, color=theme.muted, fontsize=9, ha="center", va="center", transform=axes.transAxes)
        axes.set_axis_off()
    return Points(axes, [record.photo.name for record in shown], xy)


def add_legend(axes: "Axes", theme: Theme = LIGHT) -> None:
    """One row above the plot."""
    if axes.get_legend_handles_labels()[0]:
        axes.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=6,
            frameon=False,
            fontsize=8,
            labelcolor=theme.muted,
            handlelength=1.2,
            handletextpad=0.3,
            columnspacing=0.9,
            borderaxespad=0,
        )
