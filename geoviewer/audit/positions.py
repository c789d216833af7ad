"""Choose the fewest causes that explain the offsets, and the others that would do as well."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from geoviewer.audit.fit import Fits, fit
from geoviewer.audit.model import Cause
from geoviewer.audit.poses import MIN_PHOTOS, Array, Poses, running_middle, typical
from geoviewer.audit.stretches import stretch_term
from geoviewer.audit.terms import Term, lag_term, whole_flight_terms
from geoviewer.geo.frames import Floats

_DECISIVE_COST = 6.0  # odds of 20 to 1
_MOST_CAUSES, _ROUNDS, _SAMPLE = 4, 4, 240
_LEAST_SCATTER_M, _LEAST_LONE_M = 2.0, 12.0
_MEDIAN_SIGMAS = 1.18  # the median length of an error of one sigma along each axis


@dataclass(frozen=True, slots=True, eq=False)
class Sized:
    term: Term
    coefficient: complex
    rivals: tuple["Sized", ...] = ()

    @property
    def offsets(self) -> Array:
        return self.term.base + self.term.column * self.coefficient


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    causes: tuple[Sized, ...]
    misses: Array  # what the causes leave of each offset
    strays: Array  # the same, less what is ordinary and common to the flight
    scatter_m: float

    @property
    def slack_m(self) -> Floats:
        return np.zeros(len(self.misses)) + sum(cause.term.slack_m for cause in self.causes)


def explain(poses: Poses) -> Explanation:
    offsets = poses.offsets
    rows = np.flatnonzero(np.isfinite(offsets))
    if len(rows) < MIN_PHOTOS:
        return Explanation((), offsets, np.full_like(offsets, np.nan), _LEAST_SCATTER_M)
    # At random, or a stride could fall in step with the flight's turns.
    sample = np.sort(np.random.default_rng(0).permutation(rows)[:_SAMPLE])
    terms = whole_flight_terms(poses, sample)
    scatter_m = _scatter_m(np.diff(offsets[rows]) / 2**0.5)
    for done in range(1, _ROUNDS + 1):
        fits = fit(poses, terms, _combinations(len(terms)), sample, scatter_m)
        best = fits.best
        causes = tuple(
            Sized(terms[index], complex(fits.coefficients[best, index]), _rivals(terms, fits, best, index))
            for index in np.flatnonzero(fits.present[best]).tolist()
        )
        misses = offsets - sum(cause.offsets for cause in causes)
        strays = misses - (fits.coefficients * ~fits.present)[best] @ np.array([term.column for term in terms])
        is_stable = done > 1 and not any(each.term.is_partial for each in causes)
        if is_stable or done == _ROUNDS:
            break
        scatter_m = _scatter_m(strays[rows])
        terms = _with_stretches(poses, _with_fitted_lag(poses, terms, fits), causes, rows, strays)
    return Explanation(causes, misses, strays, scatter_m)


def _scatter_m(misses: Array) -> float:
    return max(_LEAST_SCATTER_M, typical(np.abs(misses)) / _MEDIAN_SIGMAS)


def _combinations(count: int) -> Array:
    chosen = (each for size in range(_MOST_CAUSES + 1) for each in combinations(range(count), size))
    return np.array([[index in each for index in range(count)] for each in chosen])


def _with_fitted_lag(poses: Poses, terms: list[Term], fits: Fits) -> list[Term]:
    """The lag's term is exact at one lag only, so move it to where a lag does best."""
    costs = np.where(fits.present, fits.costs[:, None], np.inf)
    sizes = fits.coefficients[costs.argmin(0), np.arange(len(terms))].real
    return [lag_term(poses, size) if t.cause == Cause.LAG else t for t, size in zip(terms, sizes, strict=True)]


def _with_stretches(poses: Poses, terms: list[Term], causes: Sequence[Sized], rows: Array, strays: Array) -> list[Term]:
    """Those that were chosen, and new ones to try."""
    kept = [term for term in terms if not term.is_partial] + [each.term for each in causes if each.term.is_partial]
    lone_m = max(_LEAST_LONE_M, 2 * np.percentile(np.abs(strays[rows]), 90))
    rows = rows[np.abs(strays[rows] - running_middle(strays[rows])) < lone_m]
    offsets = poses.offsets[rows]
    chosen = [term for term in kept if term.cause in {Cause.SHIFT, *(each.term.cause for each in causes)}]
    # Also beside the shift alone, since a chosen cause may only stand in for a stretch.
    beside = [chosen[:1], chosen] if chosen[1:] else [chosen]
    new = [
        stretch_term(term, [t for t in others if t is not term], rows, offsets) for term in kept for others in beside
    ]
    return list({(term.cause, term.extent.tobytes()): term for term in (*kept, *filter(None, new))}.values())


def _rivals(terms: Sequence[Term], fits: Fits, best: int, index: int) -> tuple[Sized, ...]:
    """Other causes that could take the place of one term, the likeliest first."""
    swaps = fits.present ^ fits.present[best]
    is_swap = swaps[:, index] & (swaps.sum(1) == 2) & (fits.present.sum(1) == fits.present[best].sum())
    rivals: dict[Cause, Sized] = {}
    handicaps = np.minimum(fits.handicaps(best), fits.costs - fits.costs[best])
    for other in np.argsort(handicaps):
        if is_swap[other] and handicaps[other] < _DECISIVE_COST:
            rival = int(np.argmax(swaps[other] & fits.present[other]))
            rivals.setdefault(terms[rival].cause, Sized(terms[rival], fits.coefficients[other, rival]))
    return tuple(rival for cause, rival in rivals.items() if cause != terms[index].cause)
