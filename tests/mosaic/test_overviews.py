from itertools import islice

import numpy as np
import pytest
import rasterio
from rasterio.windows import Window

from geoviewer.mosaic import clear_cache, open_mosaic
from tests.mosaic.rasters import UTM, grid_about, ground, misplacement_px, transform_for, whole


@pytest.fixture(params=[True, False], ids=["tiled", "strips"])
def large(request, tmp_path, monkeypatch):
    """A mosaic that counts as too large to draw at once."""
    monkeypatch.setattr("geoviewer.mosaic.mosaic._FIRST_OVERVIEW", 1)
    monkeypatch.setattr("geoviewer.mosaic.mosaic._QUICK_TILES", 2)
    monkeypatch.setattr("geoviewer.mosaic.atlas._SKETCH_S", 0.1)
    return ground(tmp_path / "a.tif", size=(600, 600), wave_m=300, tiled=request.param, blockysize=16, blockxsize=16)


def test_overviews_are_in_place_and_stay_out_of_the_users_folder(tmp_path, cache):
    with open_mosaic(ground(tmp_path / "a.tif", size=(900, 900), wave_m=120)) as mosaic:
        for m_per_px in (4, 6.1, 13):
            assert misplacement_px(mosaic, m_per_px, 28, wave_m=120) < 0.03
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]
    assert list(cache.rglob("overview-*"))


def test_a_rough_read_stands_in_until_refining_ends(large):
    with open_mosaic(large) as mosaic:
        rough = whole(mosaic, rough=True)
        steps = list(mosaic.refining(rough.grid))
        sharp = whole(mosaic, rough=True)
        assert np.array_equal(sharp.rgb, whole(mosaic).rgb)
    assert (rough.rough, sharp.rough, steps[-1].done) == (True, False, steps[-1].total)
    assert (rough.valid == sharp.valid).mean() > 0.95
    assert np.abs(rough.rgb.astype(int) - sharp.rgb)[rough.valid & sharp.valid].mean() < 25


def test_refining_resumes_where_it_stopped(large):
    with open_mosaic(large) as mosaic:
        stopped = list(islice(mosaic.refining(), 5))[-1]
    with open_mosaic(large) as mosaic:
        assert len(list(mosaic.refining())) == stopped.total - 5


def test_a_damaged_cleared_or_unwritable_cache_changes_nothing(large, cache, monkeypatch):
    with open_mosaic(large) as mosaic:
        expected = whole(mosaic).rgb
    for path in cache.rglob("overview-*"):
        path.write_bytes(path.read_bytes()[:999])
    with open_mosaic(large) as mosaic:
        assert np.array_equal(whole(mosaic).rgb, expected)
    with open_mosaic(large) as mosaic:
        clear_cache()
        assert np.array_equal(whole(mosaic).rgb, expected)
    monkeypatch.setenv("GEOVIEWER_CACHE", str(large))
    with open_mosaic(large) as mosaic:
        assert np.array_equal(whole(mosaic).rgb, expected)


def test_ten_gigapixels_without_overviews_can_be_seen_at_once(tmp_path):
    size, layout = (100_000, 100_000), {"tiled": True, "sparse_ok": True, "bigtiff": True, "compress": "deflate"}
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", *size, 3, UTM, transform_for(UTM, size), "uint8", **layout
    ) as out:
        out.write(np.full((3, 512, 512), 99, np.uint8), window=Window(49_744, 49_744, 512, 512))
    with open_mosaic(tmp_path / "a.tif") as mosaic:
        assert whole(mosaic, rough=True).valid.mean() > 0.85
        assert (mosaic.read(grid_about(mosaic)).rgb == 99).all()
