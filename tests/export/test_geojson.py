import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from geoviewer.export import RunInfo, export, geojson, shapes
from geoviewer.geo.frames import WGS84, LonLat
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Prediction, Record, Status
from geoviewer.geo.settings import Hints, Settings
from tests.factories import AWKWARD_NAMES, ORIGIN, make_flight, make_photo, make_record

INFO = RunInfo("map.tif", "abc", "weights-1", inputs=(Path("/flights/log.csv"),))


def features(records, kind=None, info=INFO):
    found = json.loads(geojson.render(records, info), parse_constant=pytest.fail)["features"]
    return [feature for feature in found if kind in (None, feature["properties"]["kind"])]


def test_a_prediction_has_the_promised_values():
    (feature,) = features([make_record()], "prediction")
    expected = {
        "photo": "a.jpg",
        "status": "located",
        "reason": None,
        "confidence": 0.97,
        "heading_deg": 30,
        "altitude_m": 80,
        "sqp_altitude_m": 82.4,
        "ground_m_per_px": 0.03,
        "fpi_lon": 8.5000132,
        "fpi_lat": 47.400009,
        "mbf_rank": 1,
        "distance_from_recorded_m": 5,
        "review": None,
        "model": "weights-1",
        "mosaic": "map.tif",
        "mosaic_key": "abc",
        "gps_hint": False,
        "synthetic": False,
    }
    assert {key: feature["properties"][key] for key in expected} == expected
    assert (feature["id"], feature["geometry"]) == ("prediction:a.jpg", {"type": "Point", "coordinates": [8.5, 47.4]})


def test_the_solved_flight_is_exported():
    record = make_record()
    camera = replace(record.prediction.camera, roll_deg=2, uncertainty_m=4, elevation_m=510)
    prediction = replace(record.prediction, camera=camera, uncertainty_m=1.5, through=("b.jpg", "c.jpg"))
    info = RunInfo(settings=Settings(dem=Path("/maps/heights.tif")))
    predicted, at_camera, *_ = (f["properties"] for f in features([replace(record, prediction=prediction)], info=info))
    assert [predicted[key] for key in ("uncertainty_m", "placed_through", "dem")] == [
        1.5,
        "b.jpg, c.jpg",
        "heights.tif",
    ]
    for values in (predicted, at_camera):
        assert [values[key] for key in ("roll_deg", "camera_uncertainty_m", "elevation_m")] == [2, 4, 510]


def test_a_gps_hint_and_synthetic_data_are_declared():
    info = RunInfo(settings=Settings(hints=Hints.POSITION), synthetic=True)
    values = features([make_record()], info=info)[0]["properties"]
    assert (values["gps_hint"], values["synthetic"]) == (True, True)


def test_each_photo_has_one_prediction_and_the_shapes_that_it_earned(records):
    found = features(records)
    kinds = Counter(feature["properties"]["kind"] for feature in found)
    assert kinds == {
        "prediction": 12,
        "recorded": 12,
        "camera": 9,
        "footprint": 9,
        "sqp_square": 9,
        "corrected": 1,
        "track": 1,
    }
    assert len({feature["id"] for feature in found}) == len(found)
    without = [f["properties"]["status"] for f in found if f["geometry"] is None]
    assert without == ["not_located", "failed", "pending"]
    assert not any(isinstance(value, dict | list) for f in found for value in f["properties"].values())


def test_every_shape_of_an_uncertain_photo_says_so():
    assert [f["properties"]["status"] for f in features([make_record(status=Status.UNCERTAIN)])] == ["uncertain"] * 5


def test_a_correction_does_not_replace_the_prediction(records):
    (feature,) = features([records[7]], "prediction")
    values = feature["properties"]
    assert (feature["geometry"], values["status"], values["review"]) == (None, "not_located", "corrected")
    assert (values["corrected_lon"], values["corrected_lat"], values["corrected_heading_deg"]) == (*ORIGIN, 12)


def test_the_track_leaves_out_rejected_and_uncertain_photos(records):
    expected = [records[n].placement.centre for n in (0, 2, 3, 5, 6, 7, 8, 9)]
    assert np.allclose(features(records, "track")[0]["geometry"]["coordinates"], expected, rtol=0, atol=1e-7)
    assert features(records[:2], "track") == []


def test_numbers_that_json_lacks_become_null():
    record = make_record(rel_alt_m=float("inf"), heading_deg=359.999)
    prediction = replace(record.prediction, confidence=np.float32(0.5), altitude_m=np.nan, mbf_rank=np.int64(2))
    values = features([replace(record, prediction=prediction)])[0]["properties"]
    keys = "confidence", "altitude_m", "mbf_rank", "recorded_altitude_m", "recorded_heading_deg"
    assert [values[key] for key in keys] == [0.5, None, 2, None, 0]


def test_no_local_folder_is_named(tmp_path):
    photo = make_photo(folder=tmp_path / "secret")
    record = Record(photo, Prediction(photo.name, Status.FAILED, f"No such file: {str(photo.path)!r}"))
    assert features([record])[0]["properties"]["reason"] == "No such file: 'a.jpg'"
    assert b"flights" not in geojson.render([make_record()], INFO)


def test_one_changed_photo_changes_only_its_own_lines(records):
    before = geojson.render(records, INFO).splitlines()
    records[4] = replace(records[4], prediction=replace(records[4].prediction, confidence=0.4))
    (changed,) = set(geojson.render(records, INFO).splitlines()) - set(before)
    assert b"prediction:IMG_0005.jpg" in changed


def test_names_come_back_as_they_were():
    names = [f["properties"]["photo"] for f in features([make_record(name) for name in AWKWARD_NAMES], "prediction")]
    assert names == [name.replace("\udce9", "\\udce9") for name in AWKWARD_NAMES]


@given(
    lon=st.floats(-180, 180) | st.floats(179.999, 180) | st.floats(-180, -179.999),
    lat=st.floats(-80, 80),
    heading_deg=st.floats(0, 360),
    mirrored=st.booleans(),
)
def test_outlines_are_closed_anticlockwise_and_cut_at_180(lon, lat, heading_deg, mirrored):
    outline = Placement.overhead(LonLat(lon, lat), 200, -150 if mirrored else 150, heading_deg).footprint
    rings = shapes.rings(outline.tolist())
    for ring in rings:
        assert ring[0] == ring[-1]
        assert shapely.LinearRing(ring).is_ccw
        assert np.ptp(ring, axis=0)[0] < 1
        assert np.abs(ring).max() <= 180
    assert sum(WGS84.polygon_area_perimeter(*np.transpose(ring))[0] for ring in rings) == pytest.approx(30_000, 1e-3)


def test_a_track_is_cut_where_it_crosses_180():
    assert shapes.lines([LonLat(179, 0), LonLat(-177, 4)]) == [[(179, 0), (180, 1)], [(-180, 1), (-177, 4)]]
    across = make_flight(12, LonLat(180, -17))
    assert {"MultiPolygon", "MultiLineString"} <= {f["geometry"]["type"] for f in features(across) if f["geometry"]}


def test_ogr_opens_it(records, tmp_path, ogrinfo):
    records += [make_record(name) for name in AWKWARD_NAMES]
    records.append(make_record("across.jpg", centre=LonLat(180, 0)))
    export(records, tmp_path / "a.geojson", INFO)
    described = ogrinfo(tmp_path / "a.geojson")
    assert f"Feature Count: {len(features(records))}" in described
    assert "confidence: Real" in described
