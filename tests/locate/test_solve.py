"""A flight over ground of which the mosaic shows only the two ends."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
from PIL import Image, ImageDraw

from geoviewer.geo.frames import LocalFrame
from geoviewer.geo.results import Record, Review, Status, Verdict
from geoviewer.geo.settings import Settings
from geoviewer.locate.links import Features, link
from geoviewer.locate.pipeline import Locator
from geoviewer.mosaic import open_mosaic
from tests.locate.scenes import answers, miss_m, pixels_of, save_like, shoot, whole


@pytest.fixture(scope="module")
def flight(town, tmp_path_factory):
    folder, clouded = tmp_path_factory.mktemp("flight"), pixels_of(town.mosaic)
    clouded[:, : clouded.shape[1] // 2] = (200, 205, 210)
    with open_mosaic(town.mosaic) as clear, open_mosaic(save_like(town.mosaic, clouded, folder / "m.tif")) as mosaic:
        patch = whole(clear)
        shots = [
            shoot(patch, folder / f"{i}.png", 80 + 40 * i, 130, heading_deg=3 * i, rel_alt_m=70.0) for i in range(6)
        ]
        yield Locator(mosaic), mosaic, [photo for photo, _ in shots], {photo.name: en for photo, en in shots}


@pytest.fixture(scope="module")
def found(flight):
    return answers(flight[0], flight[2])


def records(photos, found, **changes):
    return [
        Record(photo, replace(found[photo.name], solved=False, **changes.get(photo.name[0], {}))) for photo in photos
    ]


def test_photos_under_the_cloud_are_placed_through_later_ones_and_say_so(flight, found):
    _, mosaic, _, truth = flight
    assert {prediction.status for prediction in found.values()} == {Status.LOCATED}
    misses_m = {name: miss_m(prediction, mosaic, truth[name]) for name, prediction in found.items()}
    assert max(misses_m.values()) < 2
    assert sum(misses_m[name] > found[name].uncertainty_m for name in found) <= 1  # it is a 95% radius
    assert found["0.png"].through[0] in found["0.png"].reason
    assert found["0.png"].uncertainty_m > found["5.png"].uncertainty_m
    assert found["5.png"].through == ()


def test_a_match_that_its_neighbours_contradict_is_put_right(flight, found):
    locator, mosaic, photos, truth = flight
    placement = found["5.png"].placement
    astray = {"placement": placement.moved_to(LocalFrame(placement.centre).point((20, 110)))}
    mended = answers(locator, [], earlier=records(photos, found, **{"5": astray}))
    assert miss_m(mended["5.png"], mosaic, truth["5.png"]) < 1


def test_a_reviewed_photo_is_left_alone_and_a_rejected_one_places_nothing(flight, found):
    locator, _, photos, _ = flight
    earlier = [
        record if record.prediction.through else replace(record, review=Review(Verdict.REJECTED))
        for record in records(photos, found)
    ]
    changed = answers(locator, [], earlier=earlier)
    assert changed.keys() == {name for name, prediction in found.items() if prediction.through}
    assert {prediction.status for prediction in changed.values()} == {Status.NOT_LOCATED}


def test_a_solved_flight_is_not_solved_again(flight, found):
    assert answers(flight[0], [], earlier=[Record(photo, found[photo.name]) for photo in flight[2]]) == {}


def test_a_terrain_model_gives_the_cameras_elevation(flight, town, tmp_path):
    with rasterio.open(town.mosaic) as source:
        grid = {"crs": source.crs, "transform": source.transform @ source.transform.scale(200)}
    with rasterio.open(tmp_path / "dem.tif", "w", "GTiff", 10, 10, 1, dtype="float32", **grid) as dem:
        dem.write(np.full((1, 10, 10), 412, np.float32))
    [prediction] = answers(flight[0], flight[2][-1:], Settings(dem=tmp_path / "dem.tif")).values()
    assert prediction.camera.elevation_m == pytest.approx(482, abs=1.5)


def test_text_printed_over_unrelated_photos_does_not_join_them(photos):
    features = []
    for photo in (photos[0], photos[-1]):
        image = Image.open(photo.path).resize((640, 480))
        for row in range(4):
            ImageDraw.Draw(image).text((20, 20 + 130 * row), "REC 4K ISO 100 H 85.2m GPS 14", "white", font_size=36)
        features.append(Features.of(np.asarray(image)))
    assert link(*features) is None


def test_one_match_alone_makes_no_other_photo_located(flight):
    found = answers(flight[0], [flight[2][index] for index in (3, 1)])
    assert (found["3.png"].status, found["1.png"].status) == (Status.LOCATED, Status.UNCERTAIN)
