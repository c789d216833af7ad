"""Which ground the map shows. It is float64 throughout, so the last centimetre of a huge mosaic stays sharp."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geoviewer.geo.frames import Bounds, Floats, Grid
from geoviewer.geo.homography import through

MIN_M_PER_PX, MAX_M_PER_PX = 0.002, 50_000.0


@dataclass(frozen=True, slots=True)
class Viewport:
    """North is up. Pixels are the widget's own, not the screen's."""

    east_m: float = 0.0  # of the centre
    north_m: float = 0.0
    m_per_px: float = 1.0
    width_px: int = 1
    height_px: int = 1

    @property
    def bounds(self) -> Bounds:
        half_east, half_north = self.m_per_px * self.width_px / 2, self.m_per_px * self.height_px / 2
        east, north = self.east_m, self.north_m
        return Bounds(east - half_east, north - half_north, east + half_east, north + half_north)

    @property
    def grid(self) -> Grid:
        bounds = self.bounds
        return Grid(bounds.west_m, bounds.north_m, self.m_per_px, self.width_px, self.height_px)

    def to_en(self, px: ArrayLike) -> Floats:
        return through(self.grid.to_en, px)

    def to_px(self, en: ArrayLike) -> Floats:
        bounds = self.bounds
        return (np.asarray(en, np.float64) - (bounds.west_m, bounds.north_m)) / (self.m_per_px, -self.m_per_px)

    def holds(self, en: Floats, margin_px: float = 0) -> NDArray[np.bool_]:
        """Which of [..., 2] points are in view, or within a margin of it. NaN is not."""
        reach_m = (np.array([self.width_px, self.height_px]) / 2 + margin_px) * self.m_per_px
        return np.asarray((np.abs(en - (self.east_m, self.north_m)) <= reach_m).all(-1))

    def centred(self, en: ArrayLike) -> "Viewport":
        east, north = np.asarray(en, np.float64).tolist()
        return replace(self, east_m=east, north_m=north)

    def panned(self, by_px: ArrayLike) -> "Viewport":
        """With the ground moved by so many pixels."""
        return self.centred(self.to_en(np.array([self.width_px, self.height_px]) / 2 - np.asarray(by_px)))

    def zoomed(self, factor: float, about_px: ArrayLike) -> "Viewport":
        """`factor` times closer, with the ground at `about_px` staying there."""
        closer = replace(self, m_per_px=min(max(self.m_per_px / factor, MIN_M_PER_PX), MAX_M_PER_PX))
        return closer.panned(np.asarray(about_px) - closer.to_px(self.to_en(about_px)))

    def fitting(self, en: Floats, room: float = 1.08) -> "Viewport":
        """Showing all of [n, 2] points, less any that are NaN."""
        points = en[np.isfinite(en).all(1)]
        if not len(points):
            return self
        low, high = points.min(0), points.max(0)
        m_per_px = float((np.maximum(high - low, 5.0) / (self.width_px, self.height_px)).max() * room)
        return replace(self.centred((low + high) / 2), m_per_px=min(m_per_px, MAX_M_PER_PX))

    def towards(self, goal: "Viewport", share: float) -> "Viewport":
        """Part of the way to `goal`. Going in a straight line keeps a zoom's anchor still."""
        here, there = (np.array([view.east_m, view.north_m, view.m_per_px]) for view in (self, goal))
        east, north, m_per_px = (here + share * (there - here)).tolist()
        return Viewport(east, north, m_per_px, goal.width_px, goal.height_px)
