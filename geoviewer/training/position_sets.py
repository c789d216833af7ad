"""The positioning benchmarks as their authors lay them out: UL14 and UAV-VisLoc.

A spot is where the drone is in a window: (x, y), from -0.5 to 0.5.
"""

import csv
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import cv2
import msgspec
import numpy as np

from geoviewer.flight.stills import read_still, still_pixels
from geoviewer.geo.errors import InputError
from geoviewer.geo.frames import Floats, Grid, LonLat, Pixels
from geoviewer.geo.homography import scale, shift
from geoviewer.locate.ground import rgb, warp
from geoviewer.locate.view import View
from geoviewer.mosaic import Mosaic, MosaicSource, open_mosaic
from geoviewer.nets.mhfpi import PHOTO_PX
from geoviewer.training.metrics import haversine_m
from geoviewer.training.places import images_in

WINDOW_PX = 384
WINDOW_SIDES_M = np.linspace(180, 463, 12)
REACH = 0.375  # how far a spot may be from the window's centre
_UL14_TILE_M = 1028  # the side of a training tile: 4000 px at 0.257 m
_LABEL_TOLERANCE = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    read: Callable[[], Pixels]  # WINDOW_PX a side
    spot: Floats
    size_m: Floats


@dataclass(frozen=True, slots=True)
class Shot:
    path: Path
    place: str
    heading_deg: float = 0.0
    height_m: float | None = None  # above the ground
    cut: Callable[[Floats, float], Pixels] | None = None  # a window, from a spot and a side in metres
    windows: tuple[Window, ...] = ()  # those that it is tested in

    def north_up(self, crop: float = 1, about: tuple[float, float] = (0, 0)) -> Pixels:
        """A square of the photo. Its side, and its centre's offset from the photo's, are in short sides."""
        view = View(still_pixels(self.path, 4 * PHOTO_PX))
        return rgb(
            view.north_up(self.heading_deg, crop * view.short_side, PHOTO_PX, np.multiply(about, view.short_side))
        )


@dataclass(frozen=True, slots=True)
class PositionSet:
    name: str
    training: list[Shot]
    tests: dict[str, list[Shot]]
    notices: tuple[str, ...] = ()


def read_position_set(root: Path) -> PositionSet | None:
    """None if the folder has neither layout."""
    if (root / "satellite_coordinates_range.csv").is_file():
        return _visloc(root)
    samples = sorted(path.parent for pattern in ("*/UAV", "*/*/UAV") for path in root.glob(pattern))
    return _ul14(samples) if samples else None


class _Point(msgspec.Struct):
    E: float
    N: float


class _Tile(msgspec.Struct):
    tl_E: float
    tl_N: float
    br_E: float
    br_N: float


class _GpsInfo(msgspec.Struct):
    UAV: _Point
    Satellite: dict[str, _Tile]


def _ul14(samples: list[Path]) -> PositionSet:
    training, disagreeing = [], 0
    tests: dict[str, list[Shot]] = {}
    for folder in samples:
        photos, tiles = images_in(folder / "UAV"), images_in(folder / "Satellite")
        if not photos or not tiles:
            raise InputError(f"{folder} lacks an image in UAV/ or Satellite/. Unpack the dataset again.")
        name = re.fullmatch(r"(.+)_(\d+)_\d+", folder.name)
        place, height_m = (name[1], float(name[2])) if name else (folder.name, None)
        if (folder / "labels.json").is_file():
            windows, agree = _ul14_windows(folder)
            tests.setdefault(folder.parent.name, []).append(Shot(photos[0], place, 0, height_m, windows=windows))
            disagreeing += not agree
        else:
            training += [Shot(photos[0], place, 0, height_m, partial(_cut_tile, tile)) for tile in tiles]
    notice = f"In {disagreeing} samples, labels.json and GPS_info.json disagree. The figures follow labels.json."
    return PositionSet("UL14", training, tests, (notice,) if disagreeing else ())


def _ul14_windows(folder: Path) -> tuple[tuple[Window, ...], bool]:
    """The windows, and whether the sample's two files put the drone at the same spots."""
    try:
        labels = msgspec.json.decode((folder / "labels.json").read_bytes(), type=dict[str, tuple[float, float]])
        gps = msgspec.json.decode((folder / "GPS_info.json").read_bytes(), type=_GpsInfo, strict=False)
        tiles = {name: gps.Satellite[name] for name in labels}
    except (OSError, msgspec.DecodeError, KeyError) as error:
        raise InputError(f"The labels in {folder} cannot be read ({error}). Unpack the dataset again.") from error
    windows, agree = [], True
    for name, (row, column) in labels.items():
        path, tile = folder / "Satellite" / name, tiles[name]
        spot = np.divide((column, row), read_still(name, path).size_px or 1) - 0.5
        corner = tile.tl_E, tile.tl_N
        size_m = np.array([haversine_m(corner, (tile.br_E, tile.tl_N)), haversine_m(corner, (tile.tl_E, tile.br_N))])
        by_gps = np.subtract((gps.UAV.E, gps.UAV.N), corner) / np.subtract((tile.br_E, tile.br_N), corner) - 0.5
        agree &= bool(np.abs(by_gps - spot).max() < _LABEL_TOLERANCE)
        windows.append(Window(partial(_cut_tile, path, np.zeros(2), _UL14_TILE_M), spot, size_m))
    return tuple(windows), agree


def _cut_tile(path: Path, spot: Floats, side_m: float) -> Pixels:
    """The drone is at a training tile's centre."""
    whole_px = round(WINDOW_PX * _UL14_TILE_M / side_m)
    tile = still_pixels(path, whole_px)
    to_tile = scale(*tile.shape[1::-1]) @ shift(0.5, 0.5) @ scale(1 / whole_px, 1 / whole_px)
    return warp(tile, to_tile @ shift(*-(spot + 0.5) * WINDOW_PX), (WINDOW_PX, WINDOW_PX), cv2.BORDER_REFLECT)


def _visloc(root: Path) -> PositionSet:
    opened, flights, notices = lru_cache(16)(open_mosaic), {}, []
    table = root / "satellite_coordinates_range.csv"
    try:
        sources = {
            row["mapname"]: tuple(float(row[f"{key}_map"]) for key in ("LT_lon", "RB_lat", "RB_lon", "LT_lat"))
            for row in _rows(table)
        }
        for table in sorted(root.glob("[0-9][0-9]/[0-9][0-9].csv")):
            flight, name = table.stem, f"satellite{table.stem}.tif"
            rows = _rows(table)
            if name not in sources or not table.with_name(name).is_file() or not rows or "Phi1" not in rows[0]:
                notices.append(f"Flight {flight} is left out: it has no headings, or no map in one piece.")
                continue
            mosaic = partial(opened, MosaicSource((table.with_name(name),), corners=sources[name]))  # type: ignore[arg-type]
            flights[f"flight {flight}"] = [_visloc_shot(table.parent, row, mosaic) for row in rows]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{table} is not in UAV-VisLoc's layout ({error}). Unpack the dataset again.") from error
    return PositionSet("UAV-VisLoc", [shot for shots in flights.values() for shot in shots], flights, tuple(notices))


def _rows(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))


def _visloc_shot(folder: Path, row: dict[str, str], mosaic: Callable[[], Mosaic]) -> Shot:
    """It has no windows of its own, so it gets UL14's twelve sizes. Its heights are above the sea, and of no use."""
    cut = partial(_cut_mosaic, mosaic, LonLat(float(row["lon"]), float(row["lat"])))
    spots = np.random.default_rng(zlib.crc32(row["filename"].encode())).uniform(-REACH, REACH, (12, 2))
    pairs = zip(spots, WINDOW_SIDES_M, strict=True)
    windows = tuple(Window(partial(cut, spot, side_m), spot, np.full(2, side_m)) for spot, side_m in pairs)
    return Shot(folder / "drone" / row["filename"], folder.name, float(row["Phi1"]), None, cut, windows)


def _cut_mosaic(opened: Callable[[], Mosaic], drone: LonLat, spot: Floats, side_m: float) -> Pixels:
    mosaic = opened()
    west_m, north_m = mosaic.frame.to_en(drone) + (spot + 0.5) * (-side_m, side_m)
    return mosaic.read(Grid(west_m, north_m, side_m / WINDOW_PX, WINDOW_PX, WINDOW_PX)).rgb
