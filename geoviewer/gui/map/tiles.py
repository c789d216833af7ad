"""The mosaic as a pyramid of tiles on its own north-up frame."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from geoviewer.geo.frames import Grid
from geoviewer.gui.images import ImageCache, to_image
from geoviewer.gui.jobs import Job, Throttle
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.state.session import Session
from geoviewer.mosaic import Mosaic

TILE_PX = 256
_AHEAD_TILES = 2  # beyond each edge of the view


class TileKey(NamedTuple):
    level: int  # a pixel is 2**level metres
    column: int  # eastwards from the frame's origin
    row: int  # southwards

    @property
    def grid(self) -> Grid:
        m_per_px = 2.0**self.level
        return Grid(self.column * TILE_PX * m_per_px, -self.row * TILE_PX * m_per_px, m_per_px, TILE_PX, TILE_PX)


def read_image(mosaic: Mosaic | None, grid: Grid) -> QImage:
    """Any thread. What lies outside the mosaic is transparent."""
    if mosaic is None:
        return QImage()
    patch = mosaic.read(grid, rough=True)
    image = to_image(patch.rgb if patch.valid.all() else np.dstack([patch.rgb, patch.valid * np.uint8(255)]))
    if patch.rough:
        image.setText("rough", "yes")
    return image


class Tiles(ImageCache[TileKey]):
    """A huge mosaic without overviews gives rough tiles at first. They sharpen for as long as they are looked at."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, lambda key: read_image(session.mosaic, key.grid), budget_mb=256, backlog=400)
        self._session = session
        self._refiner = session.add_worker()
        self._rough: list[TileKey] = []
        self._sharpen = Throttle(self, 1000, self._refine)
        session.mosaic_changed.connect(self._forget)
        self.failed.connect(session.complain)

    def paint(self, painter: QPainter, view: Viewport) -> bool:
        """Paint what is here, with coarser or finer tiles standing in for the rest. True if nothing was missing."""
        if not (mosaic := self._session.mosaic):
            return False
        density = painter.device().devicePixelRatioF()
        west, south, east, north = mosaic.bounds
        top = math.ceil(math.log2(max(east - west, north - south) / TILE_PX))
        level = min(top, math.floor(max(math.log2(view.m_per_px / density) + 0.4, math.log2(mosaic.m_per_px))))
        side_m, seen = TILE_PX * 2.0**level, view.bounds
        left, upper = view.to_px((0, 0)).tolist()

        def edge(origin: float, index: int) -> float:  # on a whole screen pixel, or seams would show
            return round((origin + index * side_m / view.m_per_px) * density) / density

        def within(margin_m: float) -> list[tuple[int, int]]:
            """The middle is asked for last, and so is read first."""
            columns = _span(max(seen.west_m - margin_m, west), min(seen.east_m + margin_m, east), side_m)
            rows = _span(-min(seen.north_m + margin_m, north), -max(seen.south_m - margin_m, south), side_m)
            middle = view.east_m / side_m - 0.5, -view.north_m / side_m - 0.5
            return sorted(product(columns, rows), key=lambda at: -math.dist(at, middle))

        whole, rough = True, []
        painter.save()
        # At a fractional screen scale the widget itself may start between pixels, and soft edges would be seams.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for column, row in within(0):
            x, y = edge(left, column), edge(upper, row)
            target = QRectF(x, y, edge(left, column + 1) - x, edge(upper, row + 1) - y)
            key = TileKey(level, column, row)
            if (image := self.get(key)) is None:
                whole = False
                self._paint_stand_in(painter, target, key, top)
            else:
                painter.drawImage(target, image)
                if image.text("rough"):
                    rough.append(key)
        painter.restore()
        if rough:
            self._rough = rough
            self._sharpen.request()
        elif whole and self.idle:  # so that a pan finds its ground ready
            for column, row in within(_AHEAD_TILES * side_m):
                self.get(TileKey(level, column, row))
        return whole

    def _paint_stand_in(self, painter: QPainter, target: QRectF, key: TileKey, top: int) -> None:
        for up in range(1, top - key.level + 1):
            if (image := self.peek(TileKey(key.level + up, key.column >> up, key.row >> up))) is not None:
                side = TILE_PX / 2**up
                painter.drawImage(target, image, QRectF(key.column % 2**up * side, key.row % 2**up * side, side, side))
                return
        half = QRectF(target.topLeft(), target.size() / 2)
        for right, down in ((0, 0), (1, 0), (0, 1), (1, 1)):
            if (image := self.peek(TileKey(key.level - 1, 2 * key.column + right, 2 * key.row + down))) is not None:
                painter.drawImage(half.translated(right * half.width(), down * half.height()), image)

    def _refine(self) -> None:
        keys, mosaic = self._rough, self._session.mosaic
        self._stop_refining()
        for key in keys:
            self.request(key)
        if mosaic:
            self._refiner.submit(Job(lambda: (step for key in reversed(keys) for step in mosaic.refining(key.grid))))

    def _stop_refining(self) -> None:
        for job in self._refiner.jobs:
            job.cancel()

    def _forget(self) -> None:
        self._sharpen.stop()
        self._stop_refining()
        self.clear()


def _span(start_m: float, stop_m: float, side_m: float) -> range:
    return range(math.floor(start_m / side_m), math.ceil(stop_m / side_m)) if stop_m > start_m else range(0)
