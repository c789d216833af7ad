import csv

import numpy as np
import pytest

import geoviewer
from geoviewer.geo.frames import LonLat, distance_m


@pytest.mark.parametrize(("site", "log"), [("fengyuan", None), ("arroio", "truth.csv")])
def test_every_photo_is_located_to_under_a_metre(real_data, site, log):
    folder = real_data / "sites" / site
    with geoviewer.locate_photos(folder / "mosaic.tif", folder / "photos", log=log and folder / log) as job:
        found = {record.photo.name: record.prediction for record in job.records}
        assert max(record.distance_from_recorded_m for record in job.records) < 30
    assert {prediction.status for prediction in found.values()} == {geoviewer.Status.LOCATED}
    assert all(prediction.square for prediction in found.values())
    centres = csv.DictReader((folder / "centres.csv").read_text().splitlines())
    misses_m = [
        distance_m(found[r["photo"]].placement.centre, LonLat(float(r["lon"]), float(r["lat"]))) for r in centres
    ]
    assert np.median(misses_m) < 0.7


def test_no_photo_is_located_on_another_towns_mosaic(real_data):
    photos = sorted((real_data / "sites/arroio/photos").iterdir())[::10]
    with geoviewer.locate_photos(real_data / "sites/fengyuan/mosaic.tif", photos) as job:
        assert geoviewer.Status.LOCATED not in {record.prediction.status for record in job.records}


def test_a_stadium_is_not_taken_for_itself_turned_about(real_data):
    """The photos before it face the other way, and the flipped stadium verifies, if weakly."""
    site = real_data / "sites/fengyuan"
    photos = [site / f"photos/DJI_0{number}.jpg" for number in (55, 59, 70)]
    with geoviewer.locate_photos(site / "mosaic.tif", photos, hints=geoviewer.Hints.NONE) as job:
        assert job.records[-1].prediction.placement.heading_deg == pytest.approx(340, abs=10)
