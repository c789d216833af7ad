"""The pattern that each cause would leave in the offsets between photos and their records."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.audit.model import Cause
from geoviewer.audit.poses import MIN_PHOTOS, Array, Poses, either, middle, running_middle, typical
from geoviewer.geo.frames import Floats

# Standard deviations in a sound log. A cause is named from about three times as much.
_ORDINARY_SHIFT_M, _ORDINARY_DRIFT_M, _ORDINARY_LAG_M, _ORDINARY_SLOPE = 3.0, 5.0, 1.2, 0.021
_HEIGHT_ERROR = 0.06  # as a share, which an oblique camera turns into an offset ahead
_LEAST_FOR_A_STRETCH = {Cause.JUMP: 12.0, Cause.DRIFT: 15.0, Cause.TILT: 0.09, Cause.ROWS: 0.5}  # as coefficients
_ROW_STEPS = np.array([1, -1, 2, -2, 3, -3])
_LONGEST_LAG = 200  # in intervals between photos
_UNKNOWN_M = 1e4
_BREAKS, _SHORTEST = 60, 3


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """Offsets of `pattern` times a coefficient, in the records that `extent` marks."""

    cause: Cause
    pattern: Array
    extent: Array
    ordinary: float  # the coefficient's standard deviation where the cause is absent
    slack_m: Floats | float = 0.0  # how poorly the pattern is known, where the cause is present
    rows: int = 0  # from a photo's row to the one that belongs to it

    @property
    def column(self) -> Array:
        return np.where(self.extent, self.pattern, 0)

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

    def travelled(self, lag: Floats | float, rows: Array | slice = slice(None)) -> Array:
        """In the `lag` after each photo."""
        velocities, clock = np.gradient(self._points) / np.gradient(self.times), self._clock[rows]
        now, then = (self._points[n] + velocities[n] * after for n, after in map(self._nearest, (clock, clock + lag)))
        travelled: Array = then - now
        return travelled

    def slack_m(self, lag: float) -> Floats:
        """Away from a photo, the path is known only as well as it is straight."""
        velocities = np.diff(self._points) / np.diff(self.times)
        bends = np.abs(np.diff(velocities, prepend=0, append=0))
        nearest, after = self._nearest(self._clock + lag)
        return either(np.abs(after) * np.maximum(bends[nearest] - 3 * typical(bends), 0), _UNKNOWN_M)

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
            lag = lags[
                _unlikeness(poses.offsets[sample], np.nan_to_num(track.travelled(lags[:, None], sample))).argmin()
            ]
            lags = lag * np.linspace(0.85, 1.15, 31)
        terms.append(lag_term(poses, lag))
    return terms


def _rows_term(poses: Poses, sample: Array) -> Term:
    """The number of rows that fits best, throughout or in the photos that it helps."""
    steps = np.array([from_row(poses.recorded.position, rows) - poses.recorded.position for rows in _ROW_STEPS])
    offsets, candidates = poses.offsets[sample], np.nan_to_num(steps[:, sample])
    in_part = np.minimum(_far(offsets - candidates), _far(offsets)).mean(1)
    best = np.minimum(_unlikeness(offsets, candidates), in_part).argmin()
    slack_m = np.where(np.isfinite(steps[best]), 0, _UNKNOWN_M)
    return Term(Cause.ROWS, np.nan_to_num(steps[best]), np.ones(len(slack_m), bool), 0, slack_m, int(_ROW_STEPS[best]))


def lag_term(poses: Poses, lag: float) -> Term:
    """The mean velocity over about this lag, so that the coefficient is the lag itself."""
    track = Track(poses)
    velocities = np.nan_to_num(track.travelled(lag) / lag)
    ordinary = _ORDINARY_LAG_M / max(typical(np.abs(velocities)), 0.5)
    return Term(Cause.LAG, velocities, np.ones(len(velocities), bool), ordinary, track.slack_m(lag))


def stretch_term(term: Term, others: Sequence[Term], rows: Array, offsets: Array) -> Term | None:
    """The same pattern in the one stretch of the flight where it explains the most, beside `term` and `others`.

    `offsets` are of the records that `rows` indexes, and free of lone outliers.
    """
    cause, numbers = Cause.JUMP if term.cause == Cause.SHIFT else term.cause, np.arange(len(term.extent))
    if term.is_partial or cause not in _LEAST_FOR_A_STRETCH:
        return None
    is_known = np.broadcast_to(term.slack_m, numbers.shape)[rows] == 0
    if is_known.sum() < 2 * _SHORTEST:
        return None
    rows, offsets = rows[is_known], offsets[is_known]
    columns = np.stack([each.column[rows] for each in (term, *others)], 1)
    if cause == Cause.DRIFT:
        ramps = [np.maximum(term.pattern.real - onset, 0) / (1 - onset) + 0j for onset in np.arange(2, 18) / 20]
        pattern = min(ramps, key=lambda ramp: _solved(np.c_[columns[:, 1:], ramp[rows]], offsets)[1])
        extent = pattern != 0
    else:
        start, stop = _best_stretch(columns, offsets)
        pattern, extent = term.pattern, (numbers >= rows[start]) & (numbers <= rows[stop - 1])
    outer, *_, step = _solved(np.c_[columns, (pattern * extent)[rows]], offsets)[0]
    if abs(step) < _LEAST_FOR_A_STRETCH[cause]:
        return None
    is_the_sound_part = cause != Cause.DRIFT and abs(outer + step) < abs(step) / 2
    # A record that was not compared belongs to the stretch only if those on both sides do.
    extent = np.interp(numbers, rows, extent[rows] != is_the_sound_part) == 1
    return Term(cause, pattern, extent, 0, term.slack_m * extent, term.rows)


def _solved(columns: Array, offsets: Array) -> tuple[Array, float]:
    """The least-squares coefficients, and the error that they leave."""
    coefficients = np.linalg.lstsq(columns, offsets)[0]
    return coefficients, float(np.linalg.norm(offsets - columns @ coefficients))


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


def _best_stretch(columns: Array, offsets: Array) -> tuple[int, int]:
    """Where a second coefficient for the first column lowers the squared error most. Sums make each trial O(1)."""
    basis, pattern, count = np.linalg.qr(columns)[0], columns[:, 0], len(offsets)
    left = offsets - basis @ (basis.conj().T @ offsets)
    sums = np.cumsum(np.pad(pattern.conj()[:, None] * np.c_[left, pattern, basis], ((1, 0), (0, 0))), 0)

    def best(starts: Array, stops: Array) -> tuple[int, int]:
        within = sums[stops] - sums[starts, None]
        room = within[..., 1].real - (np.abs(within[..., 2:]) ** 2).sum(-1)
        length = stops - starts[:, None]
        gains = (
            np.abs(within[..., 0]) ** 2
            / np.maximum(room, 1e-3)
            * ((length >= _SHORTEST) & (length <= count - _SHORTEST))
        )
        start, stop = np.unravel_index(gains.argmax(), gains.shape)
        return int(starts[start]), int(stops[stop])

    every = np.arange(count + 1)
    coarse = np.unique(np.linspace(0, count, _BREAKS).round().astype(int))
    start, stop = best(coarse, coarse)
    start, stop = best(every, np.array([stop]))
    return best(np.array([start]), every)
