"""Solve cameras together: ties to the map, links between photos, and what one flight's photos share.

One photo tells its own tilt poorly, since leaning roofs and trees mimic perspective. But tilt, less its recorded
value, seldom changes from photo to photo, and the lens never does.
"""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from geoviewer.geo.camera import Lens, ray_to_ground
from geoviewer.geo.frames import Floats
from geoviewer.geo.homography import fit_homography, jacobian, through
from geoviewer.geo.placement import CENTRE_UV, CORNERS_UV
from geoviewer.geo.work import Progress
from geoviewer.locate.links import Link
from geoviewer.locate.tiling import Array

EAST, SOUTH, LOG_HEIGHT, HEADING, TILT, ROLL, LOG_FOCAL, BARREL = range(8)  # the last two are shared
_OWN = 6
_STEPS = np.array([1e-3, 1e-3, 1e-5, 1e-3, 1e-3, 1e-3, 1e-5, 1e-5])
_ITERATIONS, _SAMPLES = 12, 48
_INNER_UV = CENTRE_UV + (CORNERS_UV - CENTRE_UV) * 0.6

# Standard deviations.
_TIE_SPANS = (0.002, 6.0)  # at least this, and this many times the ties' own scatter, as their errors go together
_LINK_SPANS = 0.006
_TILT_CHANGE_DEG = 1.2
_RECORDED_TILT_DEG, _UNRECORDED_TILT_DEG, _ANY_TILT_DEG = 3.0, 10.0, 25.0
_LENS = np.array([0.015, 0.02])
_MAP_SPANS = 0.008  # what no number of ties averages away


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    lens: Lens
    uv_to_es: Floats  # a start
    recorded_tilt_deg: float | None = None
    ties_uv: Floats | None = None
    ties_es: Floats | None = None
    tie_weights: Floats | None = None
    tie_heights_m: Floats | None = None  # above the ground at the photo's centre


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    uv_to_es: Floats
    camera_es: Floats
    height_m: float
    tilt_deg: float
    roll_deg: float
    centre_radius_m: float  # 95%
    camera_radius_m: float


@dataclass(frozen=True, slots=True, eq=False)
class _Term:
    """Residuals [n,2], in standard deviations, of the values [n,8] of one or two photos each."""

    residuals: Callable[..., Floats]
    photos: Sequence[Array]
    robust_at: float = math.inf


def adjust(
    shots: Sequence[Shot], links: Sequence[tuple[int, int, Link]] = ()
) -> Generator[Progress, None, list[Solution]]:
    """`shots` are in flight order, from one camera. Each has ties, or a path of links to one that has."""
    values = np.array([_start(shot) for shot in shots])
    terms = [_tie_term(shots), *_link_terms(shots, links, values), *_prior_terms(shots)]
    for iteration in range(_ITERATIONS):
        yield Progress("Solving the flight", iteration, _ITERATIONS)
        # The first rounds are lenient, or a rough start would be taken for outliers.
        slopes, residuals = _linearise(terms, values, leniency=max(4.0 - iteration, 1.0))
        factors = splu((slopes.T @ slopes + 1e-9 * sparse.identity(slopes.shape[1])).tocsc())
        change = _per_photo(factors.solve(-slopes.T @ residuals))
        values += change / max(np.abs(change[:, HEADING:LOG_FOCAL]).max() / 15, 1)
        if iteration >= 3 and np.abs(change[:, :_OWN]).max() < 0.05:
            break
    # Solving for random noise gives each photo's uncertainty at a cost that is linear in the flight.
    noise = np.random.default_rng(0)
    pushes = np.stack([slopes.T @ noise.standard_normal(len(residuals)) for _ in range(_SAMPLES)], 1)
    draws = np.stack([values + _per_photo(draw) for draw in factors.solve(pushes).T], 1)
    return [_solution(*parts) for parts in zip(shots, values, draws, strict=True)]


def _rays(lens: Lens, uv: Floats) -> Floats:
    return through(lens.uv_to_ray, uv)


def _offsets(values: Floats, rays: Floats) -> Array:
    """Where rays meet level ground, as east + i south from the point under the camera."""
    rays = rays * np.exp(-values[:, LOG_FOCAL, None])
    rays = rays * (1 + values[:, BARREL, None] * (rays**2).sum(1, keepdims=True))
    matrices = ray_to_ground(values[:, TILT], values[:, ROLL])
    right, back, down = (matrices[:, :, 0] * rays[:, :1] + matrices[:, :, 1] * rays[:, 1:] + matrices[:, :, 2]).T
    return (
        (right + 1j * back)
        / np.maximum(down, 0.05)
        * np.exp(values[:, LOG_HEIGHT] + 1j * np.radians(values[:, HEADING]))
    )


def _under_camera(values: Floats) -> Array:
    return values[:, EAST] + 1j * values[:, SOUTH] - _offsets(values, np.zeros((len(values), 2)))


def _on_ground(values: Floats, rays: Floats, heights_m: Floats | float = 0.0) -> Floats:
    points = _under_camera(values) + _offsets(values, rays) * (1 - heights_m / np.exp(values[:, LOG_HEIGHT]))
    return np.stack([points.real, points.imag], 1)


def _start(shot: Shot) -> Floats:
    """Tilt and roll from the homography's horizon, then the turn and scale that fit."""
    right, down, ahead = (shot.uv_to_es @ np.linalg.inv(shot.lens.uv_to_ray))[2]
    values = np.zeros(8)
    values[[TILT, ROLL]] = np.degrees(np.arctan([down / ahead, -right / ahead])).clip((-65, -30), (65, 30))
    seen = _on_ground(np.tile(values, (4, 1)), _rays(shot.lens, _INNER_UV)) @ [1, 1j]
    values[[EAST, SOUTH]] = through(shot.uv_to_es, CENTRE_UV)
    z = np.vdot(seen, (through(shot.uv_to_es, _INNER_UV) - values[:2]) @ [1, 1j]) / np.vdot(seen, seen)
    values[[LOG_HEIGHT, HEADING]] = math.log(abs(z)), np.angle(z, deg=True)
    return values


def _span_m(shot: Shot) -> float:
    return math.sqrt(abs(np.linalg.det(jacobian(shot.uv_to_es, CENTRE_UV))))


def _tie_term(shots: Sequence[Shot]) -> _Term:
    tables = []
    for index, shot in enumerate(shots):
        if shot.ties_uv is None or shot.ties_es is None or shot.tie_weights is None:
            continue
        misses = np.square(through(shot.uv_to_es, shot.ties_uv) - shot.ties_es).sum(1) * shot.tie_weights
        scatter_m = math.sqrt(misses.sum() / max(2 * len(misses) - 8, 1))
        sigmas_m = max(_TIE_SPANS[0] * _span_m(shot), _TIE_SPANS[1] * scatter_m) / np.sqrt(shot.tie_weights)
        heights_m = 0 * sigmas_m if shot.tie_heights_m is None else shot.tie_heights_m
        tables.append(
            np.c_[np.full(len(misses), index), _rays(shot.lens, shot.ties_uv), shot.ties_es, sigmas_m, heights_m]
        )
    table = np.concatenate(tables)
    return _Term(
        lambda values: (_on_ground(values, table[:, 1:3], table[:, 6]) - table[:, 3:5]) / table[:, 5:6],
        [table[:, 0].astype(int)],
        robust_at=3,
    )


def _link_terms(shots: Sequence[Shot], links: Sequence[tuple[int, int, Link]], start: Floats) -> list[_Term]:
    if not links:
        return []
    firsts, seconds = (
        np.concatenate([np.full(len(link[2].first_uv), link[side]) for link in links]) for side in (0, 1)
    )
    first_rays = np.concatenate([_rays(shots[first].lens, link.first_uv) for first, _, link in links])
    second_rays = np.concatenate([_rays(shots[second].lens, link.second_uv) for _, second, link in links])
    spans_per_height = (np.array([_span_m(shot) for shot in shots]) / np.exp(start[:, LOG_HEIGHT]))[firsts, None]

    def residuals(first: Floats, second: Floats) -> Floats:
        # In spans as they are solved, or shrinking a chain of photos would lower its cost.
        sigmas_m = _LINK_SPANS * spans_per_height * np.exp((first + second)[:, LOG_HEIGHT, None] / 2)
        return (_on_ground(first, first_rays) - _on_ground(second, second_rays)) / sigmas_m

    return [_Term(residuals, [firsts, seconds], robust_at=3)]


def _prior_terms(shots: Sequence[Shot]) -> list[_Term]:
    every, attitude = np.arange(len(shots)), slice(TILT, ROLL + 1)
    recorded = np.array([(shot.recorded_tilt_deg or 0, 0) for shot in shots])
    sigmas = np.array(
        [[_UNRECORDED_TILT_DEG if shot.recorded_tilt_deg is None else _RECORDED_TILT_DEG] for shot in shots]
    )
    # The record counts once for the whole flight, so that an error common to all its rows can be outvoted.
    sigmas = np.minimum(sigmas * math.sqrt(len(shots)), _ANY_TILT_DEG)
    expected_change = np.diff(recorded, axis=0)
    return [
        _Term(lambda values: (values[:, attitude] - recorded) / sigmas, [every], robust_at=2),
        _Term(
            lambda before, after: ((after - before)[:, attitude] - expected_change) / _TILT_CHANGE_DEG,
            [every[:-1], every[1:]],
            robust_at=2,
        ),
        _Term(lambda values: values[:, _OWN:] / _LENS, [every[:1]]),
    ]


def _linearise(terms: Sequence[_Term], values: Floats, leniency: float) -> tuple[sparse.csr_array, Floats]:
    """The sparse Jacobian and the residuals, both weighted as Cauchy's loss asks."""
    blocks, all_residuals = [], []
    for term in terms:
        if not len(term.photos[0]):
            continue
        arguments = [values[photos] for photos in term.photos]
        residuals = term.residuals(*arguments)
        weights = (1 + (residuals**2).sum(1, keepdims=True) / (term.robust_at * leniency) ** 2) ** -0.5
        slopes, columns = [], []
        for side, photos in enumerate(term.photos):
            for slot, step in enumerate(np.diag(_STEPS)):
                nudged = [argument + step if index == side else argument for index, argument in enumerate(arguments)]
                slopes.append(((term.residuals(*nudged) - residuals) * weights / step[slot]).ravel())
                column = photos * _OWN + slot if slot < _OWN else np.full(len(photos), (len(values) - 1) * _OWN + slot)
                columns.append(np.repeat(column, 2))
        places = np.tile(np.arange(residuals.size), len(slopes)), np.concatenate(columns)
        blocks.append(sparse.coo_array((np.concatenate(slopes), places), (residuals.size, len(values) * _OWN + 2)))
        all_residuals.append((residuals * weights).ravel())
    return sparse.vstack(blocks).tocsr(), np.concatenate(all_residuals)


def _per_photo(unknowns: Floats) -> Floats:
    own = unknowns[:-2].reshape(-1, _OWN)
    return np.c_[own, np.tile(unknowns[-2:], (len(own), 1))]


def _solution(shot: Shot, values: Floats, draws: Floats) -> Solution:
    def radius_m(misses: Array) -> float:
        return 1.73 * math.sqrt(np.mean(np.abs(misses) ** 2) + (_MAP_SPANS * _span_m(shot)) ** 2)

    camera = _under_camera(values[None])[0]
    uv = np.r_[_INNER_UV, [CENTRE_UV]]
    return Solution(
        uv_to_es=fit_homography(uv, _on_ground(np.tile(values, (len(uv), 1)), _rays(shot.lens, uv))),
        camera_es=np.array([camera.real, camera.imag]),
        height_m=math.exp(values[LOG_HEIGHT]),
        tilt_deg=float(values[TILT]),
        roll_deg=float(values[ROLL]),
        centre_radius_m=radius_m((draws - values)[:, :2] @ [1, 1j]),
        camera_radius_m=radius_m(_under_camera(draws) - camera),
    )
