import json

import numpy as np
import pytest

from geoviewer.mosaic import describe_raster
from tests.mosaic.rasters import PLACE, UTM, ground, write


def test_measures_are_true_on_the_ground(tmp_path):
    described = describe_raster(ground(tmp_path / "a.tif", "EPSG:3857", turn_deg=-30))
    assert described["centre_lonlat"] == pytest.approx(PLACE, abs=1e-7)
    assert described["ground_m_per_px"] == pytest.approx([0.5, 0.5], rel=0.003)
    assert described["up_bearing_deg"] == pytest.approx(30, abs=0.1)
    assert (described["crs"], described["problem"]) == ("EPSG:3857", None)


def test_an_unusable_raster_is_described_with_its_problem(tmp_path):
    path = write(tmp_path / "a.tif", np.ones((1, 9, 9), np.float32), None, nodata=np.nan)
    described = json.loads(json.dumps(describe_raster(path), allow_nan=False))
    assert (described["crs"], described["bounds_wgs84"], described["size"]) == (None, None, [9, 9])
    assert "no coordinate system" in described["problem"]
    assert describe_raster(path, UTM)["centre_lonlat"] == pytest.approx(PLACE, abs=1e-7)


def test_real_rasters(real_data):
    refused = set()
    for name, expected in json.loads((real_data / "formats/expected.json").read_text())["rasters"].items():
        described = describe_raster(real_data / "formats/rasters" / name, expected.get("assume_crs"))
        for key in expected.keys() - {"trap", "assume_crs"}:
            close = key in ("bounds_wgs84", "centre_lonlat", "ground_m_per_px") and expected[key]
            assert described[key] == (pytest.approx(close, abs=2e-7) if close else expected[key]), (name, key)
        refused |= {name} if described["problem"] else set()
    assert refused == {"rotated_no_crs.tif", "mars_not_earth.tif", "all_nodata_bgrn.tif", "south_up_global_float.tif"}
