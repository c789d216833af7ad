"""Faults that hold for only a stretch of the flight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geoviewer.audit.model import Cause
from geoviewer.audit.poses import Array, typical
from geoviewer.audit.terms import Term

_LEAST = {Cause.JUMP: 12.0, Cause.DRIFT: 15.0, Cause.TILT: 0.09, Cause.ROWS: 0.5}  # as coefficients
_BREAKS, _SHORTEST = 60, 3


def stretch_term(term: Term, others: Sequence[Term], rows: Array, offsets: Array) -> Term | None:
    """The same pattern in the one stretch of the flight where it explains the most, beside `term` and `others`.

    `offsets` are of the records that `rows` indexes, and free of lone outliers.
    """
    cause, numbers = Cause.JUMP if term.cause == Cause.SHIFT else term.cause, np.arange(len(term.extent))
    if term.is_partial or cause not in _LEAST:
        return None
    is_known = np.broadcast_to(term.slack_m, numbers.shape)[rows] == 0
    if is_known.sum() < 2 * _SHORTEST:
        return None
    rows, offsets = rows[is_known], offsets[is_known] - sum(other.base[rows[is_known]] for other in others)
    columns = np.stack([each.column[rows] for each in (term, *others)], 1)
    if cause == Cause.DRIFT:
        ramps = [np.maximum(term.pattern.real - onset, 0) / (1 - onset) + 0j for onset in np.arange(2, 18) / 20]
        pattern = min(ramps, key=lambda ramp: _solved(np.c_[columns[:, 1:], ramp[rows]], offsets)[1])
        extent = pattern != 0
    else:
        start, stop = _best_stretch(columns, offsets)
        pattern, extent = term.pattern, (numbers >= rows[start]) & (numbers <= rows[stop - 1])
    outer, *_, step = _solved(np.c_[columns, (pattern * extent)[rows]], offsets)[0]
    if abs(step) < _LEAST[cause]:
        return None
    # The fault may be everywhere else. Plain distances tell, unless another fault makes them all large.
    inside_m, outside_m = (typical(np.abs(offsets[part])) for part in (extent[rows], ~extent[rows]))
    is_the_sound_part = inside_m < outside_m / 2 or (inside_m < 2 * outside_m and abs(outer + step) < abs(step) / 2)
    # A record that was not compared belongs to the stretch only if those on both sides do.
    extent = np.interp(numbers, rows, extent[rows] != (is_the_sound_part and cause != Cause.DRIFT)) == 1
    return replace(term, cause=cause, pattern=pattern, extent=extent, ordinary=0, slack_m=term.slack_m * extent)


def _solved(columns: Array, offsets: Array) -> tuple[Array, float]:
    """The least-squares coefficients, and the error that they leave."""
    coefficients = np.linalg.lstsq(columns, offsets)[0]
    return coefficients, float(np.linalg.norm(offsets - columns @ coefficients))


def _best_stretch(columns: Array, offsets: Array) -> tuple[int, int]:
    """Where a second coefficient for the first column lowers the squared error most. Sums make each trial O(1)."""
    basis, pattern, count = np.linalg.qr(columns)[0], columns[:, 0], len(offsets)
    left = offsets - basis @ (basis.conj().T @ offsets)
    sums = np.cumsum(np.pad(pattern.conj()[:, None] * np.c_[left, pattern, basis], ((1, 0), (0, 0))), 0)

    def best(starts: Array, stops: Array) -> tuple[int, int]:
        within = sums[stops] - sums[starts, None]
        room = within[..., 1].real - (np.abs(within[..., 2:]) ** 2).sum(-1)
        length = stops - starts[:, None]
        is_allowed = (length >= _SHORTEST) & (length <= count - _SHORTEST)
        gains = is_allowed * np.abs(within[..., 0]) ** 2 / np.maximum(room, 1e-3)
        start, stop = np.unravel_index(gains.argmax(), gains.shape)
        return int(starts[start]), int(stops[stop])

    every = np.arange(count + 1)
    coarse = np.unique(np.linspace(0, count, _BREAKS).round().astype(int))
    start, stop = best(coarse, coarse)
    start, stop = best(every, np.array([stop]))
    return best(np.array([start]), every)
