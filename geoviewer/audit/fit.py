"""Fit many combinations of causes to the offsets at once, and cost each.

A cost is twice a negative log-probability: of the offsets under a Student's t, of the pitch that the photos show,
of an absent cause being as large as it is fitted, and of each cause being present at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoviewer.audit.model import Cause
from geoviewer.audit.poses import Array, Poses, middle
from geoviewer.audit.terms import Term
from geoviewer.geo.frames import Floats

_FREEDOM, _ITERATIONS = 4, 10
_INDEPENDENT_PHOTOS = 40  # errors of GNSS and mosaic change slowly, so more photos than this add no certainty
_CAUSE_COST, _STRETCH_COST, _SIZE_COST = 8.5, 10.0, 1.5
_LEAST_FAULT = 2.5  # times what is ordinary
_ALIKE = 1.5  # in variances; noise alone has 2
_SEEN_TILT_BIAS, _SEEN_TILT_NOISE = np.radians([3.5, 6.0])  # common to a flight, and of one photo
_FIXED, _FREE = 1e12, 1e-12  # precisions


@dataclass(frozen=True, slots=True, eq=False)
class Fits:
    present: Array  # [combination, term]
    coefficients: Array  # the same shape, complex; a real one for a lag
    costs: Floats
    misfits: Floats  # the offsets' part of the costs
    misses: Array  # [combination, photo]
    variances: Floats  # the same shape

    @property
    def best(self) -> int:
        return int(self.handicaps(int(self.costs.argmin())).argmin())

    def handicaps(self, to: int) -> Floats:
        """How much more each costs. Where two predict the same offsets to within noise, the offsets cannot choose."""
        apart = np.abs(self.misses - self.misses[to]) ** 2 / np.maximum(self.variances, self.variances[to])
        handicaps: Floats = self.costs - self.costs[to] - (apart.mean(1) < _ALIKE) * (self.misfits - self.misfits[to])
        return handicaps


def fit(poses: Poses, terms: Sequence[Term], present: Array, rows: Array, scatter_m: float) -> Fits:
    """On the records that `rows` indexes. The unknowns are the real and imaginary part of each coefficient."""
    share = min(1, _INDEPENDENT_PHOTOS / len(rows))
    offsets = poses.offsets[rows] - present @ np.array([term.base[rows] for term in terms])
    design = np.stack([term.column[rows] * part for term in terms for part in (1, 1j)], 1)
    products = (design.conj()[:, :, None] * design[:, None]).real.reshape(len(rows), -1)
    own = scatter_m**2 + poses.sigma_m[rows] ** 2
    variances = own + present @ np.array([np.broadcast_to(t.slack_m, t.extent.shape)[rows] ** 2 for t in terms])
    precisions = _precisions(terms, present)
    tilt_design, tilts = _seen_tilts(poses, terms, rows, share)
    fixed = tilt_design.T @ tilt_design + precisions[:, :, None] * np.eye(design.shape[1])

    squares = np.abs(offsets - middle(offsets)[:, None]) ** 2 / variances
    squares /= 1 + np.median(squares, 1, keepdims=True)  # at first, only what is wild counts less
    for _ in range(_ITERATIONS):
        weights = share * (_FREEDOM + 2) / (_FREEDOM + squares) / variances
        normal = (weights @ products).reshape(fixed.shape) + fixed
        pull = ((weights * offsets) @ design.conj()).real + tilts @ tilt_design
        unknowns = np.linalg.solve(normal, pull[..., None])[..., 0]
        misses = offsets - unknowns @ design.T
        squares = np.abs(misses) ** 2 / variances

    # Where a pattern is not known, a photo costs what the others do: it counts neither for the cause nor against it.
    mean_misfits = np.average((_FREEDOM + 2) * np.log1p(squares / _FREEDOM), 1, own / variances)
    misfits = share * len(rows) * mean_misfits
    coefficients = unknowns[:, ::2] + 1j * unknowns[:, 1::2]
    costs = misfits + (present * _prices(terms, coefficients)).sum(1)
    costs += (precisions * unknowns**2).sum(1) + ((unknowns @ tilt_design.T - tilts) ** 2).sum(1)
    return Fits(present, coefficients, costs, misfits, misses, variances)


def _precisions(terms: Sequence[Term], present: Array) -> Floats:
    """Of the unknowns about 0, in each combination. Rows have no size to fit, and a lag has no imaginary part."""
    absent = [term.ordinary**-2 if term.ordinary else _FIXED for term in terms]
    real = np.where(present, [_FIXED if term.cause == Cause.ROWS else _FREE for term in terms], absent)
    imaginary = np.where([term.cause == Cause.LAG for term in terms], _FIXED, real)
    return np.stack([real, imaginary], -1).reshape(len(present), -1)


def _seen_tilts(poses: Poses, terms: Sequence[Term], rows: Array, share: float) -> tuple[Floats, Floats]:
    """Equations that hold the tilt terms against the photos' own perspective, whitened for its common error."""
    ahead = (np.tan(np.radians(poses.seen.tilt_deg)) - poses.slope) / (1 + poses.slope**2)
    seen = ahead - 1j * np.tan(np.radians(poses.seen_roll_deg)) / np.hypot(1, poses.slope)
    rows = rows[np.isfinite(seen[rows])]
    design = [term.extent[rows] * (term.cause == Cause.TILT) * part for term in terms for part in (1, 1j)]
    table = np.stack([*design, seen[rows]], 1) * share**0.5 / _SEEN_TILT_NOISE
    if len(rows):
        table -= table.mean(0) * (1 - (1 + len(rows) * share * (_SEEN_TILT_BIAS / _SEEN_TILT_NOISE) ** 2) ** -0.5)
    table = np.r_[table.real, table.imag]
    return table[:, :-1], table[:, -1]


def _prices(terms: Sequence[Term], coefficients: Array) -> Floats:
    """Of each term being present. A larger one is rarer, and one of an ordinary size is no fault at all."""
    ordinary = np.array([term.ordinary or np.nan for term in terms])
    sizes = np.nan_to_num(np.abs(coefficients) / ordinary / _LEAST_FAULT, nan=1)
    prices = _CAUSE_COST + _STRETCH_COST * np.array([term.is_partial for term in terms])
    return np.where(sizes < 1, _FIXED, prices + _SIZE_COST * np.log(np.maximum(sizes, 1)))
