"""A photo's matches with the map, boiled down to a few points that can be stored with its prediction."""

from dataclasses import dataclass

import numpy as np

from geoviewer.geo.frames import Floats
from geoviewer.geo.homography import through
from geoviewer.locate.verify import SPAN_PX, Fit, residuals_px

_BINS = 5  # a side. Neighbouring matches share their errors, such as a roof's lean, so more would add nothing.
_MIN_WEIGHT = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Ties:
    uv: Floats  # [n,2]
    offsets_uv: Floats  # added to `uv`, the placement gives the matched ground
    weights: Floats  # up to 1

    @classmethod
    def of(cls, fit: Fit) -> "Ties | None":
        if not (matches := fit.matches):
            return None
        uv = through(np.linalg.inv(fit.view.uv_to_plane), matches.plane)
        offsets = through(np.linalg.inv(fit.uv_to_es), matches.es) - uv
        weights = matches.weights / (1 + (residuals_px(matches, fit.pose) / (0.015 * SPAN_PX)) ** 2) ** 2
        bins = np.clip(uv * _BINS, 0, _BINS - 1).astype(int) @ [1, _BINS]
        totals = np.bincount(bins, weights)
        kept = totals > _MIN_WEIGHT
        means = np.stack(
            [np.bincount(bins, weights * values)[kept] / totals[kept] for values in (*uv.T, *offsets.T)], 1
        )
        return cls(means[:, :2], means[:, 2:], totals[kept] / (totals[kept] + 5)) if kept.sum() >= 4 else None

    @classmethod
    def unpack(cls, packed: bytes) -> "Ties":
        table = np.frombuffer(packed, "<f4").reshape(-1, 5).astype(np.float64)
        return cls(table[:, :2], table[:, 2:4], table[:, 4])

    def pack(self) -> bytes:
        return np.c_[self.uv, self.offsets_uv, self.weights].astype("<f4").tobytes()
