"""The retrieval benchmarks as their authors lay them out: University-1652, SUES-200 and DenseUAV."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from geoviewer.flight.stills import still_pixels
from geoviewer.geo.errors import InputError
from geoviewer.geo.frames import LonLat, Pixels
from geoviewer.nets.status import SATELLITE_STATUS, UNIVERSITY_HEIGHTS_M, UNKNOWN_STATUS, drone_status
from geoviewer.training.places import images_in

_SUES_ANGLES_DEG = {150: 45, 200: 50, 250: 60, 300: 70}
# fmt: off
_SUES_TEST_PLACES = {
    8, 12, 14, 17, 18, 19, 22, 23, 35, 38, 40, 41, 42, 46, 47, 48, 49, 50, 52, 53, 54, 59, 61, 62, 63, 65, 68, 71, 72,
    75, 78, 79, 83, 92, 93, 95, 98, 99, 107, 108, 109, 110, 111, 112, 114, 115, 117, 121, 122, 124, 128, 130, 131, 133,
    135, 136, 138, 140, 143, 144, 150, 153, 154, 161, 162, 164, 165, 170, 172, 173, 175, 176, 177, 178, 181, 188, 189,
    190, 194, 195,
}
# fmt: on
_DENSE_GPS_LINE = re.compile(r"(\w+)[/\\][^/\\\s]+\s+E(-?\d+\.?\d*)\s+N(-?\d+\.?\d*)")
_JUNK_PLACE = "-1"
_MAX_SIDE_PX = 1536


@dataclass(frozen=True, slots=True)
class Picture:
    path: Path
    place: str
    status: int

    def read(self, side_px: int, shift_px: int = 0) -> Pixels:
        """Squeezed into a square. A shift mirrors the leftmost columns in front, and drops as many at the right."""
        image = still_pixels(self.path, _MAX_SIDE_PX)
        if shift_px:
            image = np.hstack([image[:, :shift_px][:, ::-1], image[:, :-shift_px]])
        return np.asarray(Image.fromarray(image).resize((side_px, side_px), Image.Resampling.BICUBIC))


@dataclass(frozen=True, slots=True)
class Search:
    name: str
    queries: list[Picture]
    gallery: list[Picture]


@dataclass(frozen=True, slots=True)
class RetrievalSet:
    name: str
    training: list[Picture]  # both views
    searches: list[Search]
    positions: dict[str, LonLat]  # of the places, where the benchmark gives them


def read_retrieval_set(root: Path) -> RetrievalSet | None:
    """None if the folder has none of the layouts."""
    if (root / "drone_view_512").is_dir():
        return _raw_sues(root)
    if any(root.glob("Training/*/drone")) or any(root.glob("Testing/*/query_drone")):
        return _split_sues(root)
    if not (root / "train/drone").is_dir() and not (root / "test/query_drone").is_dir():
        return None
    if any(root.glob("t*/*drone/*/H[0-9]*")):
        name, status, positions = "DenseUAV", _dense_status, _dense_positions(root)
    else:
        name, status, positions = "University-1652", _university_status, {}
    return RetrievalSet(name, _training(root / "train", status), _searches(root / "test", status), positions)


def _university_status(path: Path) -> int:
    frames = {f"image-{frame + 1:02}": height for frame, height in enumerate(UNIVERSITY_HEIGHTS_M)}
    return drone_status(frames.get(path.stem))


def _dense_status(path: Path) -> int:
    height = re.match(r"H(\d+)", path.stem)
    return drone_status(int(height[1])) if height else UNKNOWN_STATUS


def _dense_positions(root: Path) -> dict[str, LonLat]:
    lines = "\n".join(path.read_text("utf-8", "replace") for path in root.glob("Dense_GPS_*.txt"))
    return {place: LonLat(float(lon), float(lat)) for place, lon, lat in _DENSE_GPS_LINE.findall(lines)}


def _sues_status(height_m: int) -> Callable[[Path], int]:
    return lambda _: drone_status(height_m, _SUES_ANGLES_DEG[height_m])


def _split_sues(root: Path) -> RetrievalSet:
    training, searches = [], []
    for height in _SUES_ANGLES_DEG:
        training += _training(root / f"Training/{height}", _sues_status(height))
        searches += _searches(root / f"Testing/{height}", _sues_status(height), f" at {height} m")
    return RetrievalSet("SUES-200", training, searches, {})


def _raw_sues(root: Path) -> RetrievalSet:
    def tested(pictures: Iterable[Picture], wanted: bool = True) -> list[Picture]:
        return [each for each in pictures if (int(each.place) in _SUES_TEST_PLACES) == wanted]

    satellite = _pictures(root / "satellite-view", pattern="[0-9][0-9][0-9][0-9]/*")
    if not satellite:
        raise InputError(f"{root} has SUES-200's drone views but no satellite-view/NNNN/ images. Unpack those too.")
    training, searches = tested(satellite, False), []
    for height in _SUES_ANGLES_DEG:
        drone = _pictures(root / "drone_view_512", _sues_status(height), f"[0-9][0-9][0-9][0-9]/{height}/*")
        training += tested(drone, False)
        searches += _both_ways(tested(drone), satellite, tested(satellite), drone, f" at {height} m")
    return RetrievalSet("SUES-200", training, searches, {})


def _pictures(
    folder: Path, status: Callable[[Path], int] = lambda _: SATELLITE_STATUS, pattern: str = "*/*"
) -> list[Picture]:
    found = (Picture(path, path.relative_to(folder).parts[0], status(path)) for path in images_in(folder, pattern))
    return [picture for picture in found if picture.place != _JUNK_PLACE]


def _training(folder: Path, status: Callable[[Path], int]) -> list[Picture]:
    return _pictures(folder / "drone", status) + _pictures(folder / "satellite")


def _searches(folder: Path, status: Callable[[Path], int], label: str = "") -> list[Search]:
    drone, satellite = _pictures(folder / "query_drone", status), _pictures(folder / "query_satellite")
    return _both_ways(
        drone, _pictures(folder / "gallery_satellite"), satellite, _pictures(folder / "gallery_drone", status), label
    )


def _both_ways(
    drone: list[Picture], all_satellite: list[Picture], satellite: list[Picture], all_drone: list[Picture], label: str
) -> list[Search]:
    both = (
        Search(f"drone to satellite{label}", drone, all_satellite),
        Search(f"satellite to drone{label}", satellite, all_drone),
    )
    return [search for search in both if search.queries and search.gallery]
