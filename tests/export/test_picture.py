import numpy as np
import pytest
from PIL import Image, ImageColor

from geoviewer.export import RunInfo, export
from geoviewer.export.scene import extent, lay_out
from geoviewer.export.style import LOCATED, UNCERTAIN
from geoviewer.geo.errors import ExportError
from geoviewer.geo.homography import through
from geoviewer.geo.results import Status
from tests.factories import ORIGIN, make_record


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("status", "mark"), [(Status.LOCATED, LOCATED), (Status.UNCERTAIN, UNCERTAIN)])
def test_the_photo_is_marked_in_the_middle_of_its_map(mosaic, tmp_path, status, mark):
    info = RunInfo("$\\frac$ 航拍\udce9.tif", synthetic=True, credit="$\\x$")
    export([make_record(status=status)], tmp_path / "a.png", info, mosaic)
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.size == (1920, 1200)
        assert picture.convert("RGB").getpixel((740, 601)) == ImageColor.getrgb(mark.colour)


def test_a_wild_recorded_position_does_not_widen_the_view(mosaic):
    west, east, south, north = extent(lay_out([make_record(off_en=(2e6, 0))], mosaic, 1.5, 300).grid)
    assert east - west == pytest.approx(1.5 * (north - south), 0.01)
    assert 150 < east - west < 300


def test_the_heat_lies_on_its_photo(mosaic):
    record = make_record(centre=mosaic.frame.point(mosaic.frame.to_en(ORIGIN) + np.array([90, -60])))
    scene = lay_out([record, make_record(status=Status.NOT_LOCATED)], mosaic, 1, 1024)
    alpha = scene.heat[..., 3].astype(float)
    row, column = (np.indices(alpha.shape) * alpha).sum((1, 2)) / alpha.sum() + 0.5
    to_view = scene.grid.width_px / alpha.shape[1]
    assert through(scene.grid.to_en, (column * to_view, row * to_view)) == pytest.approx((90, -60), abs=0.3)


def test_results_are_not_drawn_on_another_mosaic(records, mosaic, tmp_path):
    with pytest.raises(ExportError, match="not the mosaic"):
        export(records, tmp_path / "a.png", RunInfo(mosaic_key="another"), mosaic)
