"""A drone's flight over a generated town, and the tagged photos that it takes."""

import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from geoviewer.demo.render import M_PER_PX
from geoviewer.demo.shapes import walk
from geoviewer.geo.frames import Floats, LonLat, Pixels, wrap_deg
from geoviewer.geo.homography import scale, shift, turn

_SIZE_PX = 960, 720
_FOCAL_35_MM = 24
_FOCAL_PX = _FOCAL_35_MM / 43.27 * math.hypot(*_SIZE_PX)
_TAKE_OFF = datetime(2025, 10, 14, 15, 20)
_GROUND_ABOVE_SEA_M = 42
MARGIN_M = 115  # from the flight to the edge of the town, so that every photo lies on it


@dataclass(frozen=True, slots=True)
class Shot:
    at: complex  # the camera, in the scene
    altitude_m: float
    heading_deg: float
    tilt_deg: float  # forward from straight down
    roll_deg: float
    time_s: float

    @property
    def uv_to_scene(self) -> Floats:
        rays = shift(*(-np.array(_SIZE_PX) / 2 / _FOCAL_PX)) @ scale(*(np.array(_SIZE_PX) / _FOCAL_PX))
        attitude = cv2.Rodrigues(np.radians([self.tilt_deg, self.roll_deg, 0]))[0]
        matrix: Floats = shift(self.at.real, self.at.imag) @ turn(self.heading_deg, self.altitude_m) @ attitude @ rays
        return matrix


def plan_flight(seed: int, width_m: float, height_m: float, count: int) -> list[Shot]:
    """Three sweeps across the town, joined by wide turns."""
    rng, along = random.Random(seed), np.linspace(0, 1, 200)
    east = width_m / 2 - (width_m / 2 - MARGIN_M) * np.cos(3 * math.pi * (0.06 + 0.88 * along))
    route = east + 1j * (MARGIN_M + (height_m - 2 * MARGIN_M) * along)
    step_m = float(np.abs(np.diff(route)).sum()) / count
    return [
        Shot(
            at=pose.origin,
            altitude_m=100 + 9 * math.sin(index / 3.5) + rng.uniform(-1, 1),
            heading_deg=(math.degrees(np.angle(pose.axis)) + 90 + rng.gauss(0, 3)) % 360,
            tilt_deg=rng.uniform(1, 6),
            roll_deg=rng.uniform(-1, 1),
            time_s=index * max(step_m / 10, 2),
        )
        for index, pose in enumerate(walk(route, step_m))
    ]


def photograph(ground: Pixels, shot: Shot) -> Pixels:
    # OpenCV counts from the centres of pixels.
    to_ground = shift(-0.5, -0.5) @ scale(1 / M_PER_PX, 1 / M_PER_PX) @ shot.uv_to_scene
    matrix = to_ground @ scale(1 / _SIZE_PX[0], 1 / _SIZE_PX[1]) @ shift(0.5, 0.5)
    view = cv2.warpPerspective(ground, matrix, _SIZE_PX, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    sharpened = cv2.addWeighted(view, 1.6, cv2.blur(view, (3, 3)), -0.6, 0)
    exposure = 1 + 0.05 * math.sin(shot.time_s)
    return np.asarray(cv2.multiply(sharpened, _vignette(), scale=exposure / 245), np.uint8)


def save_photo(pixels: Pixels, shot: Shot, position: LonLat | None, path: Path) -> None:
    """As a DJI drone would, with the small errors of its barometer and compass."""
    rng, tag = random.Random(shot.time_s), ExifTags.Base
    altitude_m, yaw_deg = shot.altitude_m + rng.gauss(0, 0.6), wrap_deg(shot.heading_deg + rng.gauss(0, 1.5))
    exif = Image.Exif()
    exif.update({tag.Make: "GeoViewer synthetic", tag.Model: "Generated photo"})
    exif[ExifTags.IFD.Exif] = {
        tag.DateTimeOriginal: f"{_TAKE_OFF + timedelta(seconds=shot.time_s):%Y:%m:%d %H:%M:%S}",
        tag.FocalLength: 4.5,
        tag.FocalLengthIn35mmFilm: _FOCAL_35_MM,
    }
    if position:
        gps = ExifTags.GPS
        exif[ExifTags.IFD.GPSInfo] = {
            gps.GPSLatitudeRef: "NS"[position.lat < 0],
            gps.GPSLatitude: _sexagesimal(position.lat),
            gps.GPSLongitudeRef: "EW"[position.lon < 0],
            gps.GPSLongitude: _sexagesimal(position.lon),
        }
    values = {
        "AbsoluteAltitude": altitude_m + _GROUND_ABOVE_SEA_M,
        "RelativeAltitude": altitude_m,
        "GimbalYawDegree": yaw_deg,
        "GimbalPitchDegree": shot.tilt_deg - 90,
        "GimbalRollDegree": 0,
        "FlightYawDegree": yaw_deg,
    }
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" '
        + " ".join(f'drone-dji:{name}="{value:+.2f}"' for name, value in values.items())
        + "/></rdf:RDF></x:xmpmeta>"
    )
    Image.fromarray(pixels).save(path, quality=88, exif=exif, xmp=xmp.encode())


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return *divmod(minutes, 60), round(seconds, 4)


@cache
def _vignette() -> Pixels:
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in _SIZE_PX))
    return np.repeat((255 - 18 * (x**2 + y**2)).astype(np.uint8)[..., None], 3, 2)
