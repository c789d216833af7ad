"""A mosaic, whatever its files, as imagery in a local frame."""

import html
import re
import threading
from collections.abc import Generator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Floats, Grid, Pixels
from geoviewer.geo.work import Progress
from geoviewer.mosaic import cache
from geoviewer.mosaic.atlas import Atlas
from geoviewer.mosaic.blocks import Memory
from geoviewer.mosaic.files import Handles
from geoviewer.mosaic.identity import identify
from geoviewer.mosaic.overviews import Overviews
from geoviewer.mosaic.resample import Image, draw
from geoviewer.mosaic.source import MosaicSource

_FIRST_OVERVIEW = 8  # times coarser than what is stored
_QUICK_TILES = 20  # a rough read makes this many overview tiles itself


@dataclass(frozen=True, slots=True, eq=False)
class Patch:
    rgb: Pixels  # [h, w, 3], black where not valid
    valid: NDArray[np.bool_]
    grid: Grid
    rough: bool = False  # a blurred stand-in, at least in part


class Mosaic:
    """Safe to read from any number of threads."""

    def __init__(self, source: MosaicSource) -> None:
        self.source = source
        self._handles, self._memory = Handles(), Memory()
        self.name = " and ".join(path.name for path in source.paths[:2]) + " and more" * (len(source.paths) > 2)
        try:
            self._atlas = atlas = Atlas(source, self.name, self._handles, self._memory)
            pixel_files = [path for sheet in atlas.sheets for path in sheet.pixel_files]
            placing = atlas.frame, atlas.borders_en.round(2).astype(np.float32).tobytes()
            self.key, self._cache_name = identify(pixel_files, placing)
        except BaseException:
            self._handles.close()
            raise
        self.frame, self.bounds, self.m_per_px = atlas.frame, atlas.bounds, atlas.m_per_px
        self.outline: Floats = self.frame.to_lonlat(_outline_en(atlas.borders_en))
        self.files = tuple(dict.fromkeys(path for sheet in atlas.sheets for path in sheet.files))
        self.notices = atlas.notices
        credits = dict.fromkeys(_plain(sheet.attribution) for sheet in atlas.sheets if sheet.attribution)
        self.attribution = "; ".join(credits) or None
        self._overviews = Overviews(
            self.bounds,
            _FIRST_OVERVIEW * atlas.coarsest_m_per_px,
            atlas.render,
            lambda grid: bool(atlas.sheets_on(grid)),
            self._memory,
            self.cache_folder,
        )
        self._sketch: Image | None = None
        self._sketching = threading.Lock()

    def read(self, grid: Grid, rough: bool = False) -> Patch:
        """The mosaic on a grid in its frame. Zoomed out, this first makes any overviews that it needs.

        A `rough` read is for the eye and does not wait for many of them: see `Patch.rough` and `refining`.
        """
        self._handles.check_open(self.name)
        if not self._overviews.serve(grid):
            return _patch(self._atlas.render(grid, rough), grid, False)
        canvas = np.zeros((grid.height_px, grid.width_px, 4), np.uint8)
        rough = rough and any(islice(self._overviews.missing(grid), _QUICK_TILES, None))
        self._overviews.draw(grid, canvas, make=not rough)
        if rough:
            with self._sketching:
                self._sketch = self._sketch or self._atlas.sketch()
            draw(self._sketch, grid, canvas)
        return _patch(canvas, grid, rough)

    def refining(self, grid: Grid | None = None) -> Generator[Progress, None, None]:
        """Make the overviews that a grid needs (or all of them) in short steps. Stopping early loses nothing."""
        tiles = list(self._overviews.missing(grid or self._overviews.coarsest))
        for done, tile in enumerate(tiles, 1):
            self._overviews.get(tile)
            yield Progress("Building overviews", done, len(tiles))

    def cache_folder(self) -> Path:
        """Where to keep what is computed from this mosaic. The cache's size cap covers it."""
        return cache.claim(self._cache_name)

    def close(self) -> None:
        """Reads that are under way, and later ones, raise MosaicError."""
        self._handles.close()
        self._memory.clear()
        cache.trim(keep=self._cache_name)

    def __enter__(self) -> "Mosaic":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_mosaic(source: MosaicSource | Path | str) -> Mosaic:
    """Quick whatever the size. MissingCrsError and MissingGeoreferenceError say what to ask the user for."""
    if not isinstance(source, MosaicSource):
        source = MosaicSource((Path(source),))
    try:
        return Mosaic(MosaicSource(tuple(path.absolute() for path in source.paths), source.crs, source.corners))
    except OSError as error:
        raise MosaicError(f"{error.filename} cannot be read: {error.strerror}. Check the path and disk.") from error


def _patch(canvas: Pixels, grid: Grid, rough: bool) -> Patch:
    alpha = cv2.extractChannel(canvas, 3)
    valid = alpha >= 128
    if alpha.min() < 255:
        canvas = np.asarray(cv2.cvtColor(canvas, cv2.COLOR_mRGBA2RGBA), np.uint8)
        canvas.view(np.uint32)[..., 0] *= valid
    return Patch(np.asarray(cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB), np.uint8), valid, grid, rough)


def _outline_en(borders_en: Floats) -> Floats:
    """One sheet's border, or the convex hull of several."""
    points = borders_en.reshape(-1, 2)
    if len(borders_en) == 1:
        return points
    return cv2.convexHull(points.astype(np.float32), clockwise=True).reshape(-1, 2).astype(np.float64)


def _plain(credit: str) -> str:
    """MBTiles give their credit as HTML."""
    return " ".join(html.unescape(re.sub("<[^<>]*>", "", credit[:1000])).split())
