"""Photos cut from a mosaic at known poses, and runs over them."""

import cv2
import numpy as np
import rasterio
from PIL import Image

from geoviewer.geo.camera import Lens, ray_to_ground
from geoviewer.geo.frames import Grid, distance_m
from geoviewer.geo.homography import scale, shift, through, turn
from geoviewer.geo.photo import Photo, Recorded
from geoviewer.geo.results import Prediction
from geoviewer.locate.ground import warp

SIZE_PX, HFOV_DEG = (640, 480), 72.0


def answers(locator, photos, settings=None, earlier=()):
    """Each photo's last prediction."""
    return {e.photo: e for e in locator.run(photos, settings, earlier) if isinstance(e, Prediction)}


def whole(mosaic, m_per_px=0.25):
    west, south, east, north = mosaic.bounds
    return mosaic.read(Grid(west, north, m_per_px, round((east - west) / m_per_px), round((north - south) / m_per_px)))


def shoot(patch, path, east_m, south_m, height_m=70.0, heading_deg=0.0, tilt_deg=0.0, **recorded):
    """From a camera so far from the patch's north-west corner. Gives the photo and its centre, in `en`."""
    camera = shift(east_m, south_m) @ turn(heading_deg, height_m) @ ray_to_ground(tilt_deg)
    uv_to_px = turn(0, 1 / patch.grid.m_per_px) @ camera @ Lens(HFOV_DEG, 4 / 3).uv_to_ray
    image = warp(patch.rgb, uv_to_px @ scale(1 / SIZE_PX[0], 1 / SIZE_PX[1]), SIZE_PX, cv2.BORDER_REPLICATE)
    Image.fromarray(image).save(path)
    photo = Photo(path.name, path, SIZE_PX, Recorded(**{"hfov_deg": HFOV_DEG} | recorded))
    return photo, through(patch.grid.to_en @ uv_to_px, (0.5, 0.5))


def miss_m(prediction, mosaic, true_en):
    return distance_m(prediction.placement.centre, mosaic.frame.point(true_en))


def save_like(mosaic_path, rgb, path):
    with rasterio.open(mosaic_path) as source:
        profile = {"crs": source.crs, "transform": source.transform, "count": 3, "dtype": "uint8"}
    with rasterio.open(path, "w", "GTiff", rgb.shape[1], rgb.shape[0], **profile) as target:
        target.write(np.moveaxis(rgb, 2, 0))
    return path


def pixels_of(mosaic_path):
    with rasterio.open(mosaic_path) as source:
        return np.moveaxis(source.read((1, 2, 3)), 0, 2).copy()
