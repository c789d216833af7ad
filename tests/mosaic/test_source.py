import re

import numpy as np
import pytest
from PIL import Image
from rasterio.transform import Affine

from geoviewer.geo.errors import MissingCrsError, MosaicError
from geoviewer.mosaic import MosaicSource, describe_raster, is_mosaic, open_mosaic
from tests.mosaic.rasters import UTM, grid_about, ground, misplacement_px, painted, transform_for, write

WILDNAV = "Filename,Top_left_lat,Top_left_lon,Bottom_right_lat,Bottom_right_long"
SIDE = 101


def quarters(crs):
    whole = transform_for(crs, (2 * SIDE, 2 * SIDE))
    for index in range(4):
        transform = whole @ Affine.translation(index % 2 * SIDE, index // 2 * SIDE)
        yield index, transform, painted(crs, transform, (SIDE, SIDE))


def corner_rows(folder):
    rows = []
    for index, transform, bands in quarters("EPSG:4326"):
        Image.fromarray(np.moveaxis(bands, 0, 2)).save(folder / f"map_{index}.png")
        (west, north), (east, south) = transform @ (0, 0), transform @ (SIDE, SIDE)
        rows.append(f"map_{index}.png,{north},{west},{south},{east}")
    return rows


def test_a_folder_of_tiles_has_no_seams_and_a_bad_tile_fails_alone(tmp_path):
    for index, transform, bands in quarters(UTM):
        write(tmp_path / f"{index}.tif", bands, UTM, transform)
    (tmp_path / "empty.tif").touch()
    assert is_mosaic(tmp_path)
    with open_mosaic(tmp_path) as mosaic:
        for m_per_px in (0.3, 0.9, 2.1):
            assert misplacement_px(mosaic, m_per_px, 40) < 0.05
        assert ["empty.tif" in notice for notice in mosaic.notices] == [True]
        assert len(mosaic.files) == 4
    assert describe_raster(tmp_path)["tiles"] == 4


def test_deep_tiles_share_one_stretch(tmp_path):
    for index, transform, bands in quarters(UTM):
        write(tmp_path / f"{index}.tif", np.full(bands.shape, 1000 + 1000 * (index % 2), np.uint16), UTM, transform)
    with open_mosaic(tmp_path) as mosaic:
        assert mosaic.read(grid_about(mosaic)).rgb[10, [10, -10], 0].tolist() == [0, 255]


def test_where_files_overlap_the_finer_is_seen(tmp_path):
    coarse = write(tmp_path / "a.tif", np.zeros((3, 60, 60), np.uint8), UTM, transform_for(UTM, (60, 60), 5))
    with open_mosaic(MosaicSource((coarse, ground(tmp_path / "b.tif", "EPSG:3857")))) as mosaic:
        assert misplacement_px(mosaic) < 0.03


def test_tiles_without_a_crs_ask_for_one(tmp_path):
    for index, transform, bands in quarters(UTM):
        write(tmp_path / f"{index}.tif", bands, None, transform)
    with pytest.raises(MissingCrsError):
        open_mosaic(tmp_path)
    with open_mosaic(MosaicSource((tmp_path,), UTM)) as mosaic:
        assert misplacement_px(mosaic) < 0.03


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace(".", ",").replace(",png", ".png").encode(),
        lambda text: f"My tiles\n\n{text}\n,,,,\n".replace(",", "\t").encode("utf-16"),
        lambda text: re.sub(r"\d\d\.\d+", lambda number: f"{float(number[0]):.12E}", text).encode(),
        lambda text: text.replace("map_", "C:\\maps\\map_").encode(),
    ],
    ids=["plain", "capitals", "decimal commas", "title and tabs", "exponents", "another computer's paths"],
)
def test_tiles_with_a_table_of_corners(tmp_path, saved):
    (tmp_path / "map.csv").write_bytes(saved("\n".join([WILDNAV, *corner_rows(tmp_path)])))
    for path in (tmp_path, tmp_path / "map.csv"):
        assert is_mosaic(path)
        with open_mosaic(path) as mosaic:
            assert misplacement_px(mosaic, side_px=80) < 0.03
            assert tmp_path / "map.csv" in mosaic.files


def test_uav_visloc_maps_open_one_at_a_time(tmp_path):
    rows = ["mapname,LT_lat_map,LT_lon_map,RB_lat_map,RB_lon_map,region"]
    for number, lat in (("01", 29), ("02", 40)):
        (tmp_path / number).mkdir()
        Image.new("RGB", (20, 20)).save(tmp_path / number / f"satellite{number}.tif")
        rows.append(f"{number}.tif,{lat}.01,115,{lat},115.01,somewhere")
    (tmp_path / "satellite_ coordinates_range.csv").write_text("\n".join(rows))
    assert is_mosaic(tmp_path / "02/satellite02.tif")
    assert describe_raster(tmp_path / "02/satellite02.tif")["bounds_wgs84"] == [115, 40, 115.01, 40.01]
    with pytest.raises(MosaicError, match="separate places"):
        open_mosaic(tmp_path)


@pytest.mark.parametrize(("row", "cause"), [("x.png,1,two,0,3", "line 6"), ("map_0.png,1,2,0,3", "other corners")])
def test_a_faulty_table_names_the_line(tmp_path, row, cause):
    (tmp_path / "map.csv").write_text("\n".join([WILDNAV, *corner_rows(tmp_path), row]))
    with pytest.raises(MosaicError, match=cause):
        open_mosaic(tmp_path)


def test_photos_and_logs_are_not_mosaics(tmp_path):
    for name in ("a.jpg", "b.tif", "c.png"):
        Image.new("RGB", (20, 20)).save(tmp_path / name)
    (tmp_path / "log.csv").write_text("filename,lat,lon\na.jpg,1,2\n")
    (tmp_path / "empty.jpg").touch()
    assert not any(map(is_mosaic, [*tmp_path.iterdir(), tmp_path / "absent.tif"]))
    assert is_mosaic(ground(tmp_path / "mosaic.tif"))
    assert not is_mosaic(tmp_path)


def test_too_many_tiles_and_none_are_refused(tmp_path, monkeypatch):
    with pytest.raises(MosaicError, match="no imagery"):
        open_mosaic(tmp_path)
    monkeypatch.setattr("geoviewer.mosaic.source.MAX_TILES", 3)
    corner_rows(tmp_path)
    with pytest.raises(MosaicError, match="limit of 3 tiles"):
        open_mosaic(tmp_path)
