"""Flights with exact truth, over ground that the networks never trained on.

The mosaic is a quilt of held-out places on one date, and the photos are cut from the same quilt on the other date.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from rasterio.transform import Affine

from geoviewer.demo.render import M_PER_PX
from geoviewer.demo.sample import Sample, save_mosaic
from geoviewer.demo.survey import Shot, photograph, save_photo
from geoviewer.flight import import_flight
from geoviewer.geo.frames import LocalFrame, LonLat
from geoviewer.geo.homography import scale
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import Placement
from geoviewer.training.places import split_files

FRAME = LocalFrame(LonLat(-31.5, 45.2))
PAIR_M_PER_PX = 0.6


@dataclass(frozen=True)
class Truth:
    photo: Photo
    shot: Shot
    placement: Placement

    @property
    def camera(self):
        return FRAME.point((self.shot.at.real, -self.shot.at.imag))


def held_out_pairs(corpus):
    """One pair of dates for each place."""
    pairs = {files[0].stem.rsplit("_", 2)[0]: files for files in split_files(corpus)[1] if len(files) == 2}
    return list(pairs.values())


def quilt(pairs, date):
    side = math.isqrt(len(pairs))
    images = [np.asarray(Image.open(pair[date]).convert("RGB")) for pair in pairs[: side * side]]
    return np.vstack([np.hstack(images[row * side :][:side]) for row in range(side)])


def side_m(pairs):
    return math.isqrt(len(pairs)) * Image.open(pairs[0][0]).width * PAIR_M_PER_PX


def write_mosaic(pairs, path):
    save_mosaic(
        quilt(pairs, 0), FRAME.crs, Affine.scale(PAIR_M_PER_PX, -PAIR_M_PER_PX), Sample(path, path, None, True, "")
    )
    return path


def scattered(pairs, count, seed, altitudes_m=(50, 130), tilt_deg=0.0):
    """Cameras anywhere over the quilt, facing anywhere."""
    random = np.random.default_rng(seed)
    shots = []
    for index in range(count):
        altitude_m, heading_deg = random.uniform(*altitudes_m), random.uniform(0, 360)
        centre = complex(*random.uniform(70, side_m(pairs) - 70, 2))
        ahead = -1j * np.exp(1j * math.radians(heading_deg)) * altitude_m * math.tan(math.radians(tilt_deg))
        shots.append(
            Shot(centre - ahead, altitude_m, heading_deg, tilt_deg + random.normal(0, 1), random.normal(0, 1), index)
        )
    return shots


def write_flight(pairs, shots, folder: Path):
    factor = PAIR_M_PER_PX / M_PER_PX
    ground = cv2.resize(quilt(pairs, 1), None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    folder.mkdir(parents=True)
    for index, shot in enumerate(shots):
        save_photo(photograph(ground, shot), shot, None, folder / f"{index:04}.jpg")
    placements = (Placement.from_matrix(scale(1, -1) @ shot.uv_to_scene, FRAME) for shot in shots)
    return list(map(Truth, import_flight([folder]).photos, shots, placements))


def without_pitch(truth):
    return replace(truth.photo, recorded=replace(truth.photo.recorded, pitch_deg=None))
