"""The pattern that each cause would leave in the offsets between photos and their records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoviewer.audit.model import Cause
from geoviewer.audit.poses import MIN_PHOTOS, Array, Poses, either, middle, running_middle, typical
from geoviewer.geo.frames import Floats

# Standard deviations in a sound log. A cause is named from about three times as much.
_ORDINARY_SHIFT_M, _ORDINARY_DRIFT_M, _ORDINARY_LAG_M, _ORDINARY_SLOPE = 3.0, 5.0, 1.2, 0.021
_HEIGHT_ERROR = 0.06  # as a share, which an oblique camera turns into an offset ahead
_ROW_STEPS = np.array([1, -1, 2, -2, 3, -3])
_LONGEST_LAG = 200  # in intervals between photos
_UNKNOWN_M = 1e4


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """Offsets of `pattern` times a coefficient, and `fixed` if the cause is present, in the records of `extent`."""

    cause: Cause
    pattern: Array
    extent: Array
    ordinary: float  # the coefficient's standard deviation where the cause is absent
    slack_m: Floats | float = 0.0  # how poorly the pattern is known, where the cause is present
    fixed: Array | float = 0.0  # the part that is known without fitting
    rows: int = 0  # from a photo's row to the one that belongs to it

    @property
    def column(self) -> Array:
        return np.where(self.extent, self.pattern, 0)

    @property
    def base(self) -> Array:
        return np.where(self.extent, self.fixed, 0)

    @property
    def is_partial(self) -> bool:
        return not self.extent.all()


class Track:
    """The recorded path.

    It runs from the nearest photo along that photo's tangent. Interpolating would average the noise of two photos,
    and so make any lag seem to fit better than none.
    """

    def __init__(self, poses: Poses) -> None:
        points = poses.recorded.position
        known = np.flatnonzero(np.isfinite(points + poses.clock))
        self.times, first = np.unique(poses.clock[known], return_index=True)
        self._points, self._clock = points[known[first]], poses.clock

    def velocities(self, lag: float) -> Array:
        """At `lag` after each photo."""
        velocities: Array = self._tangents[self._nearest(self._clock + lag)[0]]
        return velocities

    def travelled(self, lag: Floats | float, rows: Array | slice = slice(None)) -> Array:
        """In the `lag` after each photo."""
        moments = map(self._nearest, (self._clock[rows], self._clock[rows] + lag))
        now, then = (self._points[nearest] + self._tangents[nearest] * after for nearest, after in moments)
        travelled: Array = then - now
        return travelled

    def slack_m(self, lag: float) -> Floats:
        """Away from a photo, the path is known only as well as it is straight."""
        velocities = np.diff(self._points) / np.diff(self.times)
        bends = np.abs(np.diff(velocities, prepend=0, append=0))
        nearest, after = self._nearest(self._clock + lag)
        return either(np.abs(after) * np.maximum(bends[nearest] - 3 * typical(bends), 0), _UNKNOWN_M)

    @cached_property
    def _tangents(self) -> Array:
        tangents: Array = np.gradient(self._points) / np.gradient(self.times)
        return tangents

    def _nearest(self, times: Floats) -> tuple[Array, Floats]:
        """The photo nearest to each time, and the time since it."""
        nearest = np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)
        return nearest, times - self.times[nearest]


def whole_flight_terms(poses: Poses, sample: Array) -> list[Term]:
    """`sample` indexes the records on which lags and rows are tried."""
    everywhere, slope = np.ones(len(poses.names), bool), typical(poses.slope)
    height_m = poses.above_m.copy()  # smoothed, or the noise that it shares with the offsets would pass for a tilt
    height_m[poses.is_seen] = running_middle(height_m[poses.is_seen]).real
    ordinary_slope = float(np.hypot(_ORDINARY_SLOPE, _HEIGHT_ERROR * slope / (1 + slope**2)))
    terms = [
        Term(Cause.SHIFT, everywhere + 0j, everywhere, _ORDINARY_SHIFT_M),
        Term(Cause.TILT, height_m * (1 + poses.slope**2) * poses.forward, everywhere, ordinary_slope),
        Term(Cause.DRIFT, np.linspace(0, 1, len(everywhere)) + 0j, everywhere, _ORDINARY_DRIFT_M),
        _rows_term(poses, sample),
    ]
    if len((track := Track(poses)).times) >= MIN_PHOTOS:
        longest = min(len(track.times) / 4, _LONGEST_LAG)
        lags = np.outer([1, -1], typical(np.diff(track.times)) * np.geomspace(0.02, longest, 50)).ravel()
        for _ in range(2):
            candidates = np.nan_to_num(track.travelled(lags[:, None], sample))
            lag = lags[_unlikeness(poses.offsets[sample], candidates).argmin()]
            lags = lag * np.linspace(0.85, 1.15, 31)
        terms.append(lag_term(poses, lag))
    return terms


def _rows_term(poses: Poses, sample: Array) -> Term:
    """The number of rows that fits best, throughout or in the photos that it helps."""
    steps = np.array([from_row(poses.recorded.position, rows) - poses.recorded.position for rows in _ROW_STEPS])
    offsets, candidates = poses.offsets[sample], np.nan_to_num(steps[:, sample])
    in_part = np.minimum(_far(offsets - candidates), _far(offsets)).mean(1)
    best = np.minimum(_unlikeness(offsets, candidates), in_part).argmin()
    step, slack_m = np.nan_to_num(steps[best]), np.where(np.isfinite(steps[best]), 0, _UNKNOWN_M)
    return Term(Cause.ROWS, step, np.ones(len(step), bool), 0, slack_m, step, int(_ROW_STEPS[best]))


def lag_term(poses: Poses, lag: float) -> Term:
    """Exact at this lag and linear about it. The coefficient is the lag itself."""
    track = Track(poses)
    velocities = track.velocities(lag)
    fixed = np.nan_to_num(track.travelled(lag) - lag * velocities)
    ordinary = _ORDINARY_LAG_M / max(typical(np.abs(velocities)), 0.5)
    return Term(Cause.LAG, velocities, np.ones(len(velocities), bool), ordinary, track.slack_m(lag), fixed)


def from_row(values: Array, rows: int) -> Array:
    """Each record's value from `rows` further on; NaN past the ends."""
    source = np.arange(len(values)) + rows
    return np.where((source >= 0) & (source < len(values)), values.take(source, mode="clip"), np.nan)


def _unlikeness(offsets: Array, candidates: Array) -> Floats:
    """Of each row of `candidates` to the offsets, but for a shift. A smaller shift breaks ties."""
    left = offsets - candidates
    shifts = middle(left)
    costs: Floats = _far(left - shifts[:, None]).mean(1) + 0.1 * _far(shifts)
    return costs


def _far(offsets: Array) -> Floats:
    return np.log1p(np.abs(offsets) / _ORDINARY_SHIFT_M)
