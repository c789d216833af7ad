"""Step 3: fit a homography to dense matches. How well they agree with it tells right from wrong."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.homography import jacobian, shift, through, turn
from geoviewer.geo.placement import CORNERS_UV
from geoviewer.locate.ground import Ground, filled, rgb
from geoviewer.locate.tiling import Array
from geoviewer.locate.view import ORIGIN, View, centre_of, heading_of, pose_at, span_of
from geoviewer.nets.aligner import COARSE_STRIDE, FINE_STRIDE, MATCH_SHARPNESS
from geoviewer.nets.networks import Networks

SPAN_PX = 280
_MARGIN_PX = 48  # of map about the photo: room for the sweep's error, and for matches to go wrong
_FINE_MARGIN_PX = 16
_FINE_REACH = 3  # cells
_AGREEMENT_PX = 8
_MIN_MATCHES = 8
_PROMISING_EVIDENCE, _AMPLE_EVIDENCE = 1.8, 6.0
_UNCHANGED_SHARE = 0.3  # of the ground, as the likelihood assumes it
_SETTLED_PX, _MAX_FINE_ROUNDS = 0.3, 4
_STIFFNESS = 1.0  # in matches: the pull of a homography towards a plain turn and scale


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    plane: Floats  # [n,2]
    es: Floats  # [n,2]
    weights: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    view: View
    pose: Floats
    support: float = 0.0  # the share of the photo's cells whose best match anywhere near agrees with the pose
    likelihood: float = (
        0.0  # the mean log of how much likelier than chance a cell finds the place that the pose gives it
    )
    matches: Matches | None = None  # the fine ones, once polished

    @property
    def evidence(self) -> float:
        """Support speaks for sharp detail and likelihood for broad shapes. Wrong places seldom have both."""
        return 20 * self.support + 1.25 * self.likelihood

    @property
    def uv_to_es(self) -> Floats:
        return self.pose @ self.view.uv_to_plane


class Verifier:
    """For one view of one photo."""

    def __init__(self, ground: Ground, networks: Networks, view: View) -> None:
        self._ground, self._networks, self.view = ground, networks, view
        low, high = view.extent * SPAN_PX
        self._size_px = np.maximum(np.round((high - low) / 16).astype(int) * 16, 32)
        self._to_plane = turn(0, 1 / SPAN_PX) @ shift(*((low + high - self._size_px) / 2))
        image = view.render(np.linalg.inv(self._to_plane), tuple(self._size_px))
        self._coarse, self._fine = self._cells(image, fine=True)
        self._cell_count = max(int(filled(image, COARSE_STRIDE).sum()), 1)

    def check(self, pose: Floats) -> Fit:
        """The best pose near a rough one. Another look, through the corrected pose, gains only at the true place."""
        fit = self._match_coarsely(pose)
        for _ in range(2):
            if fit.evidence < _PROMISING_EVIDENCE or (
                fit.evidence > _AMPLE_EVIDENCE and _moved_px(pose, fit.pose) < 32
            ):
                break
            pose, fit = fit.pose, self._match_coarsely(fit.pose)
            if _moved_px(pose, fit.pose) < _AGREEMENT_PX:
                break
        return fit

    def polish(self, fit: Fit) -> Fit:
        """Repeat fine matching until the pose settles, so that it does not depend on where the search started."""
        pose = fit.pose
        for _ in range(_MAX_FINE_ROUNDS):
            to_es, cells = self._map_cells(pose, _FINE_MARGIN_PX, fine=True)
            matches = self._as_matches(*_local_matches(self._fine, cells[1]), FINE_STRIDE, to_es)
            before, pose = pose, fit_pose(matches, pose, scales_px=(6, 4, 4, 3, 3, 3))
            if not is_plausible(pose):
                return fit
            if np.linalg.norm(centre_of(pose) - centre_of(before)) < _SETTLED_PX * span_of(pose) / SPAN_PX:
                break
        return replace(fit, pose=pose, matches=matches)

    def _match_coarsely(self, pose: Floats) -> Fit:
        to_es, cells = self._map_cells(pose, _MARGIN_PX, fine=False)
        scores = torch.einsum("abc,dec->abde", self._coarse, cells[0])
        source, found = _mutual_matches(scores)
        if len(source) < _MIN_MATCHES:
            return Fit(self.view, pose)
        matches = self._as_matches(source, found, np.ones(len(source)), COARSE_STRIDE, to_es)
        seed, _ = cv2.estimateAffinePartial2D(source, found, ransacReprojThreshold=10 / COARSE_STRIDE, maxIters=500)
        if seed is None or not 0.6 < np.hypot(*seed[:, 0]) < 1.6:
            return Fit(self.view, pose)
        to_px = turn(0, COARSE_STRIDE)
        seeded = to_es @ to_px @ np.vstack([seed, [0, 0, 1]]) @ np.linalg.inv(self._to_plane @ to_px)
        refit = fit_pose(matches, seeded, scales_px=(12, 12, 10, 8, 8, 6, 6))
        if not is_plausible(refit):
            return Fit(self.view, pose)
        support = int((residuals_px(matches, refit) < _AGREEMENT_PX).sum()) / self._cell_count
        to_map_cells = np.linalg.inv(to_es @ to_px) @ refit @ self._to_plane @ to_px
        gain = _log_likelihood(scores, self._coarse.any(2).numpy(), cells[0].any(2).numpy(), to_map_cells)
        return Fit(self.view, refit, support, gain / self._cell_count)

    def _map_cells(self, pose: Floats, margin_px: int, fine: bool) -> tuple[Floats, list[Tensor]]:
        to_es = pose @ self._to_plane @ shift(-margin_px, -margin_px)
        return to_es, self._cells(self._ground.view(to_es, tuple(self._size_px + 2 * margin_px)), fine)

    def _cells(self, image: Pixels, fine: bool) -> list[Tensor]:
        levels = zip(self._networks.cells([rgb(image)], fine=fine), (COARSE_STRIDE, FINE_STRIDE), strict=False)
        return [cells[0] * torch.from_numpy(filled(image, stride))[..., None] for cells, stride in levels]

    def _as_matches(self, source: Floats, found: Floats, weights: Floats, stride: int, to_es: Floats) -> Matches:
        return Matches(through(self._to_plane, source * stride), through(to_es, found * stride), weights)


def _mutual_matches(scores: Tensor) -> tuple[Floats, Floats]:
    """From scores [photo row, column, map row, column], the places of the cells that are each other's best match."""
    table = scores.flatten(2).flatten(0, 1)
    best = table.numpy().argmax(1)
    top = table.numpy()[np.arange(len(best)), best]
    kept = np.flatnonzero((top >= table.amax(0).numpy()[best]) & (top > 0))
    found = _subcell_peaks(scores.flatten(0, 1).numpy(), kept, best[kept])
    return np.stack(np.divmod(kept, scores.shape[1])[::-1], 1) + 0.5, found + 0.5


def _log_likelihood(scores: Tensor, in_photo: Array, on_map: Array, to_map_cells: Floats) -> float:
    """Summed over the photo's cells. One that falls off the map says nothing either way."""
    rows, columns = np.nonzero(in_photo)
    places = np.floor(through(to_map_cells, np.c_[columns, rows] + 0.5))
    inside = ((places >= 1) & (places < np.array(on_map.shape[::-1]) - 1)).all(1)
    rows, columns, (x, y) = rows[inside], columns[inside], places[inside].astype(int).T
    odds = scores.mul(MATCH_SHARPNESS).exp_()
    totals = odds.sum((2, 3)).numpy()[rows, columns]
    near = sum(odds.numpy()[rows, columns, y + dy, x + dx] for dy in (-1, 0, 1) for dx in (-1, 0, 1))
    times_chance = near / totals * on_map.sum() / 9
    return float(np.log(1 - _UNCHANGED_SHARE + _UNCHANGED_SHARE * times_chance) @ on_map[y, x])


def _moved_px(before: Floats, after: Floats) -> float:
    square = CORNERS_UV - 0.5
    return float(np.abs(through(np.linalg.inv(before) @ after, square) - square).max()) * SPAN_PX


def _local_matches(photo: Tensor, ground: Tensor) -> tuple[Floats, Floats, Floats]:
    """Every second fine cell's match among the map's cells about it, and how clearly that match stands out."""
    side, edge = 2 * _FINE_REACH + 1, _FINE_MARGIN_PX // FINE_STRIDE - _FINE_REACH
    queries = photo[::2, ::2]
    rows, columns, _ = queries.shape
    nearby = ground[edge:, edge:].unfold(0, side, 2).unfold(1, side, 2)[:rows, :columns].permute(0, 1, 3, 4, 2)
    scores = (nearby.flatten(2, 3) @ queries[..., None]).view(-1, side * side)
    chances = F.softmax(scores * MATCH_SHARPNESS, 1).numpy()
    every = np.arange(len(scores))
    offsets = _subcell_peaks(scores.numpy().reshape(-1, side, side), every, chances.argmax(1))
    source = np.stack(np.divmod(every, columns)[::-1], 1) * 2 + 0.5
    return source, source + edge + offsets, chances.max(1) - 1 / side**2


def _subcell_peaks(scores: Array, maps: Array, peaks: Array) -> Floats:
    """The (column, row) of peaks, given as flat indices into `scores[maps]`, softened by their eight neighbours."""
    _, height, width = scores.shape
    dy, dx = np.mgrid[-1:2, -1:2].reshape(2, -1)
    rows, columns = (peaks // width)[:, None] + dy, (peaks % width)[:, None] + dx
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    near = scores[maps[:, None], rows.clip(0, height - 1), columns.clip(0, width - 1)]
    weights = np.exp(near.astype(np.float64) * MATCH_SHARPNESS) * inside
    return np.stack([(weights * columns).sum(1), (weights * rows).sum(1)], 1) / weights.sum(1, keepdims=True)


def residuals_px(matches: Matches, pose: Floats) -> Floats:
    misses = through(np.linalg.inv(pose), matches.es) - matches.plane
    return np.hypot(*misses.T) * SPAN_PX


def fit_pose(matches: Matches, pose: Floats, scales_px: tuple[float, ...]) -> Floats:
    """Reweighted least squares from a start. Unlike RANSAC, it gives like answers for like matches."""
    upright = pose_at(centre_of(pose), heading_of(pose), span_of(pose))
    (x, y), (u, v) = matches.plane.T, through(np.linalg.inv(upright), matches.es).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    # Unknowns: shift, turn and scale, then the shear and perspective that are held back when matches are few.
    rows = np.block([[np.c_[one, zero, x, -y, x, y, -u * x, -u * y]], [np.c_[zero, one, y, x, -y, x, -v * x, -v * y]]])
    prior = np.diag([1e-6] * 4 + [_STIFFNESS * 0.1] * 2 + [_STIFFNESS * 0.02] * 2)
    for scale_px in scales_px:
        weights = matches.weights / (1 + (residuals_px(matches, pose) / scale_px) ** 2) ** 2
        weighted = rows.T * np.tile(weights, 2)
        tx, ty, a, b, c, d, g, h = np.linalg.solve(weighted @ rows + prior, weighted @ np.r_[u - x, v - y])
        pose = upright @ np.array([[1 + a + c, d - b, tx], [b + d, 1 + a - c, ty], [g, h, 1]])
    return pose


def is_plausible(pose: Floats) -> bool:
    """Whether a camera near the view's tilt could see the ground so."""
    local = jacobian(pose, ORIGIN)
    long, short = np.linalg.svd(local, compute_uv=False)
    depths = ((CORNERS_UV - 0.5) @ pose[2, :2] + pose[2, 2]) / pose[2, 2]
    return bool(np.linalg.det(local) > 0 and long < 1.5 * short and depths.min() > 0.5)
