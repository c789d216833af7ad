import numpy as np
import pytest
from PIL import Image
from pyproj import CRS
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine

from geoviewer.geo.errors import MissingCrsError, MissingGeoreferenceError, MosaicError
from geoviewer.geo.frames import LonLat
from geoviewer.mosaic import MosaicSource, describe_raster, open_mosaic
from tests.mosaic.rasters import PLACE, UTM, ground, misplacement_px, painted, transform_for, write

DATE_LINE = LonLat(179.9999, -16.8)


def picture(path, crs, transform, place=PLACE):
    Image.fromarray(np.moveaxis(painted(crs, transform, place=place), 0, 2)).save(path)
    return path


def with_control_points(path, points_px):
    transform = transform_for(UTM, turn_deg=20)
    points = [GroundControlPoint(row, column, *(transform @ (column, row))) for column, row in points_px]
    return write(path, painted(UTM, transform), UTM, Affine.identity(), gcps=points)


def test_south_up(tmp_path):
    transform = transform_for(UTM) @ Affine(1, 0, 0, 0, -1, 300)
    with open_mosaic(write(tmp_path / "a.tif", painted(UTM, transform), UTM, transform)) as mosaic:
        assert misplacement_px(mosaic) < 0.03


@pytest.mark.parametrize("per_side", [2, 5])
def test_control_points(tmp_path, per_side):
    along = np.linspace(0, 300, per_side)
    with open_mosaic(with_control_points(tmp_path / "a.tif", [(x, y) for x in along for y in along])) as mosaic:
        assert misplacement_px(mosaic) < 0.03


def test_control_points_on_one_line_are_refused(tmp_path):
    with pytest.raises(MosaicError, match="covers no area"):
        open_mosaic(with_control_points(tmp_path / "a.tif", [(0, 0), (100, 100), (300, 300)]))


@pytest.mark.parametrize("crs", ["EPSG:32760", "EPSG:32701", "EPSG:4326", "EPSG:3857"])
def test_across_180_degrees(tmp_path, crs):
    with open_mosaic(ground(tmp_path / "a.tif", crs, place=DATE_LINE)) as mosaic:
        assert misplacement_px(mosaic, place=DATE_LINE) < 0.03
        assert mosaic.bounds.east_m - mosaic.bounds.west_m < 160
    west, _, east, _ = describe_raster(tmp_path / "a.tif")["bounds_wgs84"]
    assert 179.99 < west < 180
    assert -180 < east < -179.99


def test_a_world_file_needs_a_crs_typed_or_beside_it(tmp_path):
    transform = transform_for(UTM, turn_deg=10)
    path, t = picture(tmp_path / "a.png", UTM, transform), transform @ Affine.translation(0.5, 0.5)
    (tmp_path / "a.pgw").write_text("\n".join(map(str, (t.a, t.d, t.b, t.e, t.c, t.f))))
    with pytest.raises(MissingCrsError, match="--crs"):
        open_mosaic(path)
    for wrong in ("nonsense", "EPSG:4326", "EPSG:4978"):
        with pytest.raises(MissingCrsError):
            open_mosaic(MosaicSource((path,), wrong))
    with open_mosaic(MosaicSource((path,), UTM)) as mosaic:
        assert misplacement_px(mosaic) < 0.03
    (tmp_path / "a.prj").write_text(CRS(UTM).to_wkt("WKT1_ESRI"))
    with open_mosaic(path) as mosaic:
        assert misplacement_px(mosaic) < 0.03
        assert tmp_path / "a.pgw" in mosaic.files


@pytest.mark.parametrize("place", [PLACE, DATE_LINE])
def test_a_plain_image_needs_its_corners(tmp_path, place):
    transform = transform_for("EPSG:4326", place=place)
    path = picture(tmp_path / "a.png", "EPSG:4326", transform, place)
    (west, north), (east, south) = transform @ (0, 0), transform @ (300, 300)
    with pytest.raises(MissingGeoreferenceError, match="--corners"):
        open_mosaic(path)
    for wrong in ((east, south, west, north), (west, north, east, south), (west, south, np.nan, north)):
        with pytest.raises(MosaicError, match="in that order"):
            open_mosaic(MosaicSource((path,), corners=wrong))
    with open_mosaic(MosaicSource((path,), corners=(west, south, (east + 180) % 360 - 180, north))) as mosaic:
        assert misplacement_px(mosaic, place=place) < 0.03


def test_a_crs_alone_places_nothing(tmp_path):
    with pytest.raises(MissingGeoreferenceError):
        open_mosaic(write(tmp_path / "a.tif", np.ones((3, 9, 9), np.uint8), "EPSG:4326", Affine.identity()))


@pytest.mark.parametrize(
    ("crs", "cause"), [("+proj=eqc +R=3396190", "not on Earth"), ('LOCAL_CS["site",UNIT["metre",1]]', "local")]
)
def test_systems_that_are_not_of_the_earth_are_refused(tmp_path, crs, cause):
    with pytest.raises(MosaicError, match=cause):
        open_mosaic(write(tmp_path / "a.tif", np.ones((3, 9, 9), np.uint8), crs, Affine.scale(2, -2)))
