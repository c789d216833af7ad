"""Choose the fewest causes that explain the offsets, and the others that would do as well."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from geoviewer.audit.fit import Fits, fit
from geoviewer.audit.model import Cause
from geoviewer.audit.poses import MIN_PHOTOS, Array, Poses, running_middle, typical
from geoviewer.audit.terms import Term, lag_term, stretch_term, whole_flight_terms
from geoviewer.geo.frames import Floats

DECISIVE_COST = 6.0  # odds of 20 to 1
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
        return self.term.column * self.coefficient


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    causes: tuple[Sized, ...]
    misses: Array  # what the causes leave of each offset
    strays: Array  # the same, less what is ordinary and common to the flight
    scatter_m: float
    cost: float = 0.0

    @property
    def slack_m(self) -> Floats:
        return sum((cause.term.slack_m for cause in self.causes), np.zeros(len(self.misses)))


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
        best = int(fits.costs.argmin())
        fitted = list(map(Sized, terms, fits.coefficients[best]))
        causes = [each for each, is_present in zip(fitted, fits.present[best], strict=True) if is_present]
        strays = offsets - sum(each.offsets for each in fitted)
        is_stable = done > 1 and not any(each.term.is_partial for each in causes)
        if is_stable or done == _ROUNDS:
            break
        scatter_m = _scatter_m(strays[rows])
        terms = _next_terms(poses, fitted, causes, rows, strays)

    causes = [
        Sized(terms[index], fits.coefficients[best, index], _rivals(terms, fits, best, index))
        for index in np.flatnonzero(fits.present[best])
    ]
    misses = offsets - sum(cause.offsets for cause in causes)
    return Explanation(tuple(causes), misses, strays, scatter_m, float(fits.costs[best]))


def _scatter_m(misses: Array) -> float:
    return max(_LEAST_SCATTER_M, typical(np.abs(misses)) / _MEDIAN_SIGMAS)


def _combinations(count: int) -> Array:
    chosen = (each for size in range(_MOST_CAUSES + 1) for each in combinations(range(count), size))
    return np.array([[index in each for index in range(count)] for each in chosen])


def _next_terms(poses: Poses, fitted: list[Sized], causes: list[Sized], rows: Array, strays: Array) -> list[Term]:
    """With the lag brought up to date, the stretches that were chosen, and new ones to try."""
    kept = [
        lag_term(poses, each.coefficient.real) if each.term.cause == Cause.LAG and each in causes else each.term
        for each in fitted
        if each in causes or not each.term.is_partial
    ]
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
    for other in np.argsort(fits.costs):
        if is_swap[other] and fits.costs[other] < fits.costs[best] + DECISIVE_COST:
            rival = int(np.argmax(swaps[other] & fits.present[other]))
            rivals.setdefault(terms[rival].cause, Sized(terms[rival], fits.coefficients[other, rival]))
    return tuple(rival for cause, rival in rivals.items() if cause != terms[index].cause)
