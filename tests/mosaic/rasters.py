"""Rasters of a ground whose colour is a known function of position."""

import warnings
from functools import cache

import numpy as np
import rasterio
from pyproj import Transformer
from rasterio.errors import NotGeoreferencedWarning
from rasterio.transform import Affine

from geoviewer.geo.frames import WGS84, Grid, LocalFrame, LonLat

PLACE = LonLat(17.93, 59.97)  # at the edge of a UTM zone, far north: every distortion is large
UTM = "EPSG:32633"


def colours(en, wave_m=30.0):
    """[..., 2] metres from the place to [..., 3] colours."""
    east, north = np.moveaxis(en, -1, 0) * 2 * np.pi / wave_m
    bands = np.sin(east + 0.3), np.sin(north * 0.87 + 1), np.sin(0.31 * east + 0.23 * north)
    return 128 + 90 * np.stack(bands, -1)


def transform_for(crs, size=(300, 300), m_per_px=0.5, turn_deg=0, place=PLACE):
    """Centred on the place."""
    to_crs = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    centre = np.array(to_crs.transform(*place))
    step = np.linalg.norm(to_crs.transform(*WGS84.fwd(*place, 0, m_per_px)[:2]) - centre)
    corner = Affine.translation(-size[0] / 2, -size[1] / 2)
    return Affine.translation(*centre) @ Affine.rotation(turn_deg) @ Affine.scale(step, -step) @ corner


@cache
def painted(crs, transform, size=(300, 300), wave_m=30.0, place=PLACE):
    """[3, h, w]."""
    xy = transform @ np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5)
    lonlat = np.stack(Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(*xy), -1)
    return np.moveaxis(colours(LocalFrame(place).to_en(lonlat), wave_m).round().astype(np.uint8), 2, 0)


def write(path, bands, crs=UTM, transform=None, driver="GTiff", edit=None, **options):
    """`edit` is given the open dataset."""
    count, height, width = bands.shape
    transform = transform or transform_for(crs or UTM, (width, height))
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        with rasterio.open(path, "w", driver, width, height, count, crs, transform, bands.dtype, **options) as out:
            if edit:
                edit(out)
            out.write(bands)
        return path


def ground(path, crs=UTM, size=(300, 300), m_per_px=0.5, turn_deg=0, wave_m=30.0, place=PLACE, **options):
    transform = transform_for(crs, size, m_per_px, turn_deg, place)
    return write(path, painted(crs, transform, size, wave_m, place), crs, transform, **options)


def grid_about(mosaic, m_per_px=0.5, side_px=96, place=PLACE):
    east, north = mosaic.frame.to_en(place)
    return Grid(east - m_per_px * side_px / 2, north + m_per_px * side_px / 2, m_per_px, side_px, side_px)


def misplacement_px(mosaic, m_per_px=0.5, side_px=96, wave_m=30.0, place=PLACE):
    """How far the imagery read about the place is shifted from the truth. It must be whole and of the right colours."""
    grid = grid_about(mosaic, m_per_px, side_px, place)
    patch = mosaic.read(grid)
    columns, rows = np.meshgrid(np.arange(side_px) + 0.5, np.arange(side_px) + 0.5)
    en = np.stack([grid.west_m + columns * m_per_px, grid.north_m - rows * m_per_px], -1)
    truth = colours(LocalFrame(place).to_en(mosaic.frame.to_lonlat(en)), wave_m) - 128
    assert patch.valid.all()
    assert np.abs(patch.rgb - 128.0 - truth).mean() < 6
    terms = np.stack([*np.gradient(truth, axis=(0, 1)), truth, np.ones_like(truth)], -1)[1:-1, 1:-1].reshape(-1, 4)
    return np.hypot(*np.linalg.lstsq(terms, patch.rgb[1:-1, 1:-1].ravel() - 128.0)[0][:2])


def whole(mosaic, side_px=64, **options):
    west, south, east, north = mosaic.bounds
    return mosaic.read(Grid(west, north, max(east - west, north - south) / side_px, side_px, side_px), **options)
