import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from hypothesis import given
from hypothesis import strategies as st
from rasterio.enums import Resampling

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Grid, LonLat
from geoviewer.mosaic import open_mosaic
from tests.mosaic.rasters import grid_about, ground, misplacement_px, whole, write

STORES = {
    "utm": {},
    "mercator": {"crs": "EPSG:3857"},
    "degrees": {"crs": "EPSG:4326", "size": (600, 300)},
    "rotated": {"turn_deg": 37},
    "upside down": {"turn_deg": 180},
    "feet": {"crs": "+proj=tmerc +lon_0=16 +datum=WGS84 +units=us-ft"},
    "northing first": {"crs": "EPSG:3006"},
    "another datum": {"crs": "EPSG:3021"},
}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    return {name: ground(folder / f"{name}.tif", **options) for name, options in STORES.items()}


@pytest.mark.parametrize("name", STORES)
def test_the_same_ground_reads_alike_however_it_is_stored(stores, name):
    with open_mosaic(stores[name]) as mosaic, open_mosaic(stores["utm"]) as plain:
        assert mosaic.frame.origin == LonLat(17.9, 60.0)
        for m_per_px in (0.2, 0.5, 0.8, 1.5, 3.3):
            side_px = round(90 / m_per_px)
            assert misplacement_px(mosaic, m_per_px, side_px) < 0.03
            grid = grid_about(mosaic, m_per_px, side_px)
            assert np.abs(mosaic.read(grid).rgb.astype(int) - plain.read(grid).rgb).mean() < 1


@given(st.floats(-100, 100), st.floats(-100, 100), st.floats(0.1, 20), st.integers(1, 40))
def test_a_pixel_does_not_depend_on_the_window_it_is_read_in(stores, east_m, north_m, m_per_px, cut):
    with open_mosaic(stores["rotated"]) as mosaic:
        middle = grid_about(mosaic, m_per_px, 41)
        west, north = middle.west_m + east_m, middle.north_m + north_m
        full = mosaic.read(Grid(west, north, m_per_px, 41, 30))
        part = mosaic.read(Grid(west + cut * m_per_px, north, m_per_px, 41 - cut, 30))
    both = full.valid[:, cut:] & part.valid
    assert np.abs(full.rgb[:, cut:].astype(int) - part.rgb)[both].max(initial=0) <= 3
    assert (full.valid[:, cut:] != part.valid).sum() <= 2


@pytest.mark.parametrize("m_per_px", [1.1, 1.7, 2.6, 4.0, 7.3])
def test_fine_detail_is_averaged_rather_than_picked(tmp_path, m_per_px):
    checks = (np.indices((600, 600)).sum(0) % 2 * 255).astype(np.uint8)
    with open_mosaic(write(tmp_path / "checks.tif", checks[None])) as mosaic:
        assert mosaic.read(grid_about(mosaic, m_per_px, 30)).rgb.std() < 13


def test_the_edge_is_where_it_should_be_and_is_not_darkened(tmp_path):
    with open_mosaic(write(tmp_path / "flat.tif", np.full((3, 301, 301), 200, np.uint8))) as mosaic:
        patch = mosaic.read(grid_about(mosaic, 1.7, 120))
        assert not mosaic.read(Grid(9e4, 9e4, 1, 8, 8)).valid.any()
    assert patch.valid.sum() * 1.7**2 == pytest.approx(150.5**2, rel=0.005)
    assert np.abs(patch.rgb[patch.valid] - 200.0).max() <= 2
    assert not patch.rgb[~patch.valid].any()


@pytest.mark.parametrize(
    ("driver", "name", "options"),
    [
        ("COG", "a.tif", {"blocksize": 128}),
        ("VRT", "a.vrt", {}),
        ("JP2OpenJPEG", "a.jp2", {"quality": 100, "reversible": True, "resolutions": 4}),
        ("JPEG", "a.jpg", {"quality": 95}),
        ("PNG", "a.png", {}),
        ("MBTiles", "a.mbtiles", {"resampling": "bilinear"}),
        ("GPKG", "a.gpkg", {}),
        ("HFA", "a.img", {}),
    ],
)
def test_formats_are_in_place_at_full_size_and_in_their_overviews(tmp_path, driver, name, options):
    original = ground(tmp_path / "original.tif", "EPSG:3857", (1029, 1027), wave_m=90, m_per_px=0.3)
    rasterio.shutil.copy(original, tmp_path / name, driver=driver, **options)
    if driver == "MBTiles":
        with rasterio.open(tmp_path / name, "r+") as dataset:
            dataset.build_overviews([2, 4], Resampling.average)
    with open_mosaic(tmp_path / name) as mosaic:
        for m_per_px in (0.5, 1.3, 2.6):
            assert misplacement_px(mosaic, m_per_px, round(200 / m_per_px), wave_m=90) < 0.05


def test_threads_read_what_one_thread_reads(stores):
    with open_mosaic(stores["utm"]) as alone, open_mosaic(stores["utm"]) as shared, ThreadPoolExecutor(4) as pool:
        grids = [grid_about(alone, 0.3 + step / 8, 64) for step in range(80)]
        for grid, patch in zip(grids, pool.map(shared.read, grids), strict=True):
            assert np.array_equal(patch.rgb, alone.read(grid).rgb)


def test_reading_after_closing_is_an_error(stores):
    with open_mosaic(stores["utm"]) as mosaic:
        whole(mosaic)
    with pytest.raises(MosaicError, match="closed"):
        whole(mosaic)


def test_the_key_survives_a_copy_and_changes_with_pixels_or_place(tmp_path):
    def key(path):
        with open_mosaic(path) as mosaic:
            return mosaic.key

    first = ground(tmp_path / "a.tif")
    assert key(shutil.copy(first, tmp_path / "地图 copy.tif")) == key(first)
    assert key(ground(tmp_path / "b.tif", wave_m=31)) != key(first)
    rasterio.shutil.copy(first, tmp_path / "a.vrt", driver="VRT")
    before = key(tmp_path / "a.vrt")
    ground(first, wave_m=31)
    assert key(tmp_path / "a.vrt") != before


def test_a_large_file_that_is_edited_in_place_gets_a_new_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("geoviewer.mosaic.identity._READ_BYTES", 1)
    path = ground(tmp_path / "a.tif")
    with open_mosaic(path) as before:
        os.utime(path, (1, 1))
        with open_mosaic(path) as after:
            assert (after.key, after.cache_folder() == before.cache_folder()) == (before.key, False)


@pytest.mark.parametrize(
    "content",
    [b"", b"hello", b"II*\0\xff\xff\xff\x7f", b"<VRTDataset><"],
)
def test_what_is_not_a_raster_is_refused(tmp_path, content):
    (tmp_path / "bad.tif").write_bytes(content)
    with pytest.raises(MosaicError, match=r"bad\.tif is not a raster"):
        open_mosaic(tmp_path / "bad.tif")


@pytest.mark.parametrize("driver", ["GTiff", "JPEG", "PNG"])
def test_a_cut_off_file_is_never_read_as_ground(tmp_path, driver):
    path = ground(tmp_path / "cut", driver=driver)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MosaicError, match="cut off"), open_mosaic(path) as mosaic:
        whole(mosaic)


def test_missing_and_oversized_files_are_refused(tmp_path):
    with pytest.raises(MosaicError, match="does not exist"):
        open_mosaic(tmp_path / "nothing.tif")
    (tmp_path / "vast.vrt").write_text(
        '<VRTDataset rasterXSize="2000000000" rasterYSize="9"><VRTRasterBand dataType="Byte" band="1"/></VRTDataset>'
    )
    with pytest.raises(MosaicError, match="over the limit"):
        open_mosaic(tmp_path / "vast.vrt")


def test_the_credit_is_plain_text(tmp_path):
    path = ground(tmp_path / "a.tif", edit=lambda out: out.update_tags(attribution="&copy; <a href='x'>Survey</a>"))
    with open_mosaic(path) as mosaic:
        assert mosaic.attribution == "© Survey"


def test_a_name_in_another_encoding_is_a_clear_refusal(tmp_path):
    path = ground(tmp_path / "a.tif", edit=lambda out: out.set_band_description(2, "gruen"))
    path.write_bytes(path.read_bytes().replace(b"gruen", "grün ".encode("latin-1")))
    with pytest.raises(MosaicError, match="not UTF-8"):
        open_mosaic(path)
