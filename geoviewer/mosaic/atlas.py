"""The files of a mosaic, laid out in one local frame."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import cv2
import numpy as np

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Bounds, Floats, Grid, LocalFrame, LonLat, Pixels
from geoviewer.geo.homography import through
from geoviewer.mosaic.bands import Tone
from geoviewer.mosaic.blocks import Level, Memory
from geoviewer.mosaic.files import Handles
from geoviewer.mosaic.georeference import border_px, unwrapped
from geoviewer.mosaic.resample import Image, cropped, draw, only, to_px
from geoviewer.mosaic.sheet import Sheet
from geoviewer.mosaic.source import MosaicSource, parts_of

MAX_SPREAD_KM = 500  # between the tiles of one mosaic
_HALF_WORLD_M = 20_000_000
_SAMPLES = 36
_MAX_SCAN_PX = 100_000_000
_FEW_SHEETS = 16
_SKETCH_S, _SKETCH_PX = 1.0, 1024
_UNSEEN = 110, 110, 110, 255


class Atlas:
    """Draws straight from the files, at a cost that grows with the ground shown."""

    def __init__(self, source: MosaicSource, name: str, handles: Handles, memory: Memory) -> None:
        self.sheets, self.notices = _open_sheets(source, handles, memory)
        self._tone = _measure_tone(self.sheets, name)
        centres = np.vstack([sheet.georeference.to_lonlat(np.array([sheet.size_px]) / 2) for sheet in self.sheets])
        self.frame = _frame_about(centres)
        if np.ptp(self.frame.to_en(centres), axis=0).max() > MAX_SPREAD_KM * 1000:
            raise MosaicError(
                f"{name} holds maps of separate places, over {MAX_SPREAD_KM} km apart. Open the flight's own map."
            )
        per_edge = 16 if len(self.sheets) <= _FEW_SHEETS else 1
        borders = np.array([sheet.georeference.to_lonlat(border_px(sheet.size_px, per_edge)) for sheet in self.sheets])
        borders[..., 1] = borders[..., 1].clip(-90, 90)
        self.borders_en = self.frame.to_en(borders)
        self._boxes = np.hstack([self.borders_en.min(1), self.borders_en.max(1)])
        for box, sheet in zip(self._boxes, self.sheets, strict=True):
            if sheet.m_per_px * max(sheet.size_px) > _HALF_WORLD_M:  # its border does not enclose it in this frame
                box[:] = np.array([-1, -1, 1, 1]) * _HALF_WORLD_M
        self.bounds = Bounds(*self._boxes[:, :2].min(0).tolist(), *self._boxes[:, 2:].max(0).tolist())
        self.m_per_px = min(sheet.m_per_px for sheet in self.sheets)

    @property
    def coarsest_m_per_px(self) -> float:
        """Of what is stored. The overviews of many files are no help, as opening them is the cost."""
        few = len(self.sheets) <= _FEW_SHEETS
        return min(sheet.coarsest_m_per_px for sheet in self.sheets) if few else self.m_per_px

    def sheets_on(self, grid: Grid) -> list[int]:
        """The index of each sheet that may reach a grid."""
        (west, north), (east, south) = through(grid.to_en, [[-1, -1], [grid.width_px + 1, grid.height_px + 1]])
        meets = (self._boxes[:, :2] < (east, north)).all(1) & (self._boxes[:, 2:] > (west, south)).all(1)
        return np.flatnonzero(meets).tolist()

    def render(self, grid: Grid, rough: bool = False) -> Pixels:
        canvas = np.zeros((grid.height_px, grid.width_px, 4), np.uint8)
        for index in self.sheets_on(grid):
            self._draw(index, partial(self.sheets[index].level, tone=self._tone, rough=rough), grid, canvas)
        return canvas

    def sketch(self) -> Image:
        """A blurred likeness of the whole, in about a second. Tiles that there was no time for are grey."""
        west, south, east, north = self.bounds
        grid = Grid(west, north, max(east - west, north - south) / _SKETCH_PX, _SKETCH_PX, _SKETCH_PX)
        canvas, unseen = np.zeros((2, _SKETCH_PX, _SKETCH_PX, 4), np.uint8)
        deadline = time.monotonic() + _SKETCH_S
        for index in random.Random(0).sample(range(len(self.sheets)), len(self.sheets)):
            if time.monotonic() > deadline:
                break
            with suppress(MosaicError):  # reported when it is read in earnest
                level = self.sheets[index].sketch(self._tone, _SKETCH_S / len(self.sheets))
                self._draw(index, only(level), grid, canvas)
        else:
            return Image.on(grid, Level.whole(canvas))
        for border in to_px(grid, self.borders_en):
            cv2.fillPoly(unseen, [border.astype(np.int32)], _UNSEEN)
        return Image.on(grid, Level.whole(np.where(canvas[..., 3:] == 255, canvas, unseen)))

    def _draw(self, index: int, level_for: Callable[[float], Level], grid: Grid, canvas: Pixels) -> None:
        sheet = self.sheets[index]

        def en_to_px(en: Floats) -> Floats:
            beyond = np.hypot(*en.T) > _HALF_WORLD_M  # where the frame starts round the Earth again
            return np.where(beyond[:, None], np.nan, sheet.georeference.to_px(self.frame.to_lonlat(en)))

        # Only the part of the grid that the sheet can reach, with room for its curved and blurred edges.
        corners = to_px(grid, self._boxes[index].reshape(2, 2))
        margin = 2 + sheet.m_per_px / grid.m_per_px + 0.01 * np.ptp(corners, axis=0)
        size_px = grid.width_px, grid.height_px
        left, top = (corners.min(0) - margin).clip(0, size_px).astype(int).tolist()
        right, bottom = (corners.max(0) + margin).clip(0, size_px).astype(int).tolist()
        if right > left and bottom > top:
            draw(Image(en_to_px, level_for), cropped(grid, left, top, right, bottom), canvas[top:bottom, left:right])


def _frame_about(lonlat: Floats) -> LocalFrame:
    """Its origin is rounded to a tenth of a degree, so that the same ground gets the same frame in any system."""
    points = unwrapped(lonlat, lonlat[0, 0])
    lon_tenths, lat_tenths = map(round, (10 * (points.min(0) + points.max(0)) / 2).tolist())
    return LocalFrame(LonLat(((lon_tenths + 1800) % 3600 - 1800) / 10, lat_tenths / 10))


def _open_sheets(source: MosaicSource, handles: Handles, memory: Memory) -> tuple[list[Sheet], tuple[str, ...]]:
    """The usable files, those to be seen on top first, and why the others are left out."""
    sheets, errors = [], []
    for part in parts_of(source):
        try:
            sheets.append(Sheet(part, source.crs, handles, memory))
        except MosaicError as error:
            errors.append(error)
    if not sheets:
        raise errors[0]
    sheets.sort(key=lambda sheet: (not sheet.bands.in_colour, round(np.log2(sheet.m_per_px))))
    return sheets, tuple(f"Left out of the mosaic: {error}" for error in errors)


def _measure_tone(sheets: list[Sheet], name: str) -> Tone:
    """Also refuses a mosaic with no ground on it, unless it is too large to be sure of that quickly."""
    doubtful = [sheet for sheet in sheets if not sheet.bands.plain]
    if not doubtful:
        return Tone()
    chosen = doubtful[:: len(doubtful) // _SAMPLES + 1]
    per_side = max(1, round((_SAMPLES / len(chosen)) ** 0.5))
    samples = [raw for sheet in chosen for raw in sheet.samples(per_side)]
    if len(doubtful) < len(sheets) or any(raw.shows_ground for raw in samples):
        return Tone.measure(samples)
    is_small = sum(sheet.size_px[0] * sheet.size_px[1] for sheet in sheets) <= _MAX_SCAN_PX
    search = (sheet.scan() for sheet in sheets) if is_small else (sheet.samples(4 * per_side) for sheet in chosen)
    found = next((raw for raws in search for raw in raws if raw.shows_ground), None)
    if is_small and not found:
        raise MosaicError(f"{name} has no valid pixels: all are marked as missing. Choose another mosaic.")
    return Tone.measure([found] if found else [])
