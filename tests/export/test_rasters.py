from dataclasses import replace

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.warp import transform

from geoviewer.export import RasterKind, export_rasters
from geoviewer.export.warp import warp_photo
from geoviewer.geo.errors import ExportError
from geoviewer.geo.frames import Grid, LocalFrame
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Status
from tests.factories import AWKWARD_NAMES, ORIGIN, make_record

QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)


def sample(raster, lonlat):
    (x,), (y,) = transform("EPSG:4326", raster.crs, [lonlat[0]], [lonlat[1]])
    return next(raster.sample([(x, y)]))


def test_a_photo_on_its_own_grid_comes_back_pixel_for_pixel():
    pixels = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    turned = warp_photo(pixels, Placement.overhead(ORIGIN, 40, 30, 90), LocalFrame(ORIGIN), Grid(-20, 20, 1, 40, 40))
    assert np.array_equal(turned[:, 5:35, :3], np.rot90(pixels, -1))
    assert turned[:, 5:35, 3].all()
    assert not turned[:, [*range(4), *range(36, 40)], 3].any()


def test_the_sky_of_an_oblique_photo_is_not_laid_behind_the_camera():
    horizon_at_a_quarter = Placement(ORIGIN, (40, 0, -20, 0, -30, 15, 0, 4, -1))
    pixels, grid = np.zeros((30, 40, 3), np.uint8), Grid(-100, 100, 1, 200, 200)
    alpha = warp_photo(pixels, horizon_at_a_quarter, LocalFrame(ORIGIN), grid)[..., 3]
    assert alpha[100, 100]
    assert not alpha[107:].any()


def test_a_heat_map_keeps_its_values_and_its_place(mosaic, tmp_path):
    record = make_record()
    cells = np.zeros((96, 96), np.uint8)
    cells[10, 80] = 200
    heat_map = replace(record.prediction.heat_map, cells=cells.tobytes())
    record = replace(record, prediction=replace(record.prediction, heat_map=heat_map))
    (progress,) = export_rasters([record], tmp_path / "out", mosaic, RasterKind.HEAT_MAP)
    assert (progress.done, progress.total) == (1, 1)
    with rasterio.open(tmp_path / "out/a.jpg.heat.tif") as raster:
        assert np.array_equal(raster.read(1), cells)
        assert sample(raster, heat_map.placement.lonlat_at((80.5 / 96, 10.5 / 96))) == [200]


def test_a_photo_lies_where_it_was_located_and_a_bad_one_fails_alone(mosaic, tmp_path):
    record = make_record("a.png", Status.UNCERTAIN, folder=tmp_path)
    Image.fromarray(QUARTERS.repeat(150, 0).repeat(200, 1)).save(record.photo.path)
    with pytest.raises(ExportError, match="1 of 2 photos were left out"):
        list(export_rasters([make_record("gone.jpg"), record], tmp_path / "out", mosaic, RasterKind.PHOTO))
    (path,) = (tmp_path / "out").iterdir()
    assert path.name == "a.png.uncertain.photo.tif"
    with rasterio.open(path) as raster:
        for row, column in np.ndindex(2, 2):
            lonlat = record.placement.lonlat_at((0.45 + 0.1 * column, 0.45 + 0.1 * row))
            assert sample(raster, lonlat) == pytest.approx(QUARTERS[row, column].astype(int), abs=8)
        assert (raster.dataset_mask()[0, 0], raster.tags()["status"]) == (0, "uncertain")


def test_any_names_give_distinct_files_inside_the_folder(mosaic, tmp_path):
    names = [*AWKWARD_NAMES, "../a.jpg", "a/b.jpg", "a_b.jpg", "A_B.jpg", "照" * 80 + ".jpg"]
    list(export_rasters([make_record(name) for name in names], tmp_path / "out", mosaic, RasterKind.HEAT_MAP))
    assert len({path.name.casefold() for path in (tmp_path / "out").iterdir()}) == len(names)


def test_rasters_stay_off_inputs_and_out_of_a_folder_of_tiles(mosaic, tmp_path):
    earlier = make_record("a.jpg.heat.tif", Status.FAILED, folder=tmp_path)
    earlier.photo.path.touch()
    with pytest.raises(ExportError, match="inputs"):
        next(export_rasters([make_record(), earlier], tmp_path, mosaic, RasterKind.HEAT_MAP))
    with pytest.raises(ExportError, match="inputs"):
        next(export_rasters([make_record()], tmp_path / "out", mosaic, RasterKind.HEAT_MAP, [tmp_path]))


def test_nothing_to_write_is_said(mosaic, tmp_path):
    with pytest.raises(ExportError, match="Locate them first"):
        next(export_rasters([make_record(status=Status.FAILED)], tmp_path, mosaic, RasterKind.PHOTO))
