from dataclasses import replace

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio.vrt import WarpedVRT

from geoviewer.geo.errors import GeoviewerError, InputError
from geoviewer.geo.frames import LocalFrame, LonLat, distance_m, wrap_deg
from geoviewer.geo.photo import Photo, Recorded
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Status
from geoviewer.geo.settings import Hints, Method, Settings
from geoviewer.geo.work import Progress, result_of
from geoviewer.locate.pipeline import Locator
from geoviewer.mosaic import open_mosaic
from tests.locate.scenes import answers, miss_m, pixels_of, save_like, shoot, whole


@pytest.fixture(scope="module")
def found(locator, photos):
    return answers(locator, photos)


@pytest.fixture(scope="module")
def mosaic(town):
    with open_mosaic(town.mosaic) as opened:
        yield opened


def with_recorded(photo, **values):
    return replace(photo, recorded=replace(photo.recorded, **values))


def test_every_step_agrees_with_the_truth(found, photos, town):
    for photo in photos[:-1]:
        prediction, truth = found[photo.name], town.truth[photo.name]
        assert prediction.status is Status.LOCATED
        assert distance_m(prediction.placement.centre, truth.centre) < 1
        assert abs(wrap_deg(prediction.placement.heading_deg - truth.heading_deg)) < 1.5
        assert distance_m(prediction.camera.position, photo.recorded.position) < 8
        assert prediction.altitude_m == pytest.approx(photo.recorded.rel_alt_m, rel=0.04)
        assert prediction.square.altitude_m == pytest.approx(photo.recorded.rel_alt_m, rel=0.1)
        assert distance_m(prediction.heat_map.peak, truth.centre) < 8
        assert prediction.mbf_rank <= 5


def test_a_photo_of_elsewhere_is_not_located_and_looks_cold(found, photos):
    stray = found[photos[-1].name]
    assert (stray.status, stray.placement, stray.camera, stray.square) == (Status.NOT_LOCATED, None, None, None)
    assert stray.confidence < 0.3
    assert stray.heat_map.values.max() < 0.8 * found[photos[0].name].heat_map.values.max()


def test_the_recorded_position_changes_nothing(locator, photos):
    runs = [[with_recorded(photo, position=at) for photo in photos[:2]] for at in (None, LonLat(2.0, 48.0))]
    assert answers(locator, runs[0]) == answers(locator, runs[1]) == answers(locator, photos[:2])


@pytest.mark.parametrize(
    ("settings", "recorded"),
    [
        (Settings(Hints.NONE), {}),
        (Settings(), {"heading_deg": 200.0, "rel_alt_m": 30.0, "pitch_deg": -50.0}),
        (Settings(Hints.POSITION), {"position": LonLat(2.0, 48.0)}),
    ],
)
def test_absent_or_wrong_hints_give_the_same_place(locator, photos, found, settings, recorded):
    [prediction] = answers(locator, [with_recorded(photos[0], **recorded)], settings).values()
    assert distance_m(prediction.placement.centre, found[photos[0].name].placement.centre) < 0.25


@pytest.mark.parametrize("crs", ["EPSG:32625", "EPSG:3857", "EPSG:4326"])
def test_the_mosaics_coordinate_system_changes_nothing(town, photos, found, tmp_path, crs):
    with rasterio.open(town.mosaic) as source, WarpedVRT(source, crs=crs, resampling=2, add_alpha=True) as warped:
        rasterio.shutil.copy(warped, tmp_path / "warped.tif", driver="GTiff")
    with open_mosaic(tmp_path / "warped.tif") as mosaic:
        for name, prediction in answers(Locator(mosaic), photos[:2]).items():
            assert distance_m(prediction.placement.centre, found[name].placement.centre) < 0.25


def test_float32_gives_the_same_place(mosaic, photos, found, monkeypatch):
    monkeypatch.setenv("GEOVIEWER_FLOAT32", "1")
    locator = Locator(mosaic)
    assert locator.device_label.endswith("float32")
    [prediction] = answers(locator, photos[:1]).values()
    assert distance_m(prediction.placement.centre, found[photos[0].name].placement.centre) < 0.25


def test_an_unknown_lens_gives_ground_resolution_and_no_altitude(locator, photos, town):
    [prediction] = answers(locator, [replace(photos[0], recorded=Recorded())]).values()
    assert prediction.ground_m_per_px == pytest.approx(town.truth[photos[0].name].width_m / 960, rel=0.03)
    assert (prediction.altitude_m, prediction.square.altitude_m, prediction.camera) == (None, None, None)


def test_the_papers_steps_alone_find_the_place(locator, photos, town):
    [prediction] = answers(locator, photos[1:2], Settings(method=Method.PAPER)).values()
    assert prediction.status is Status.LOCATED
    assert distance_m(prediction.placement.centre, town.truth[photos[1].name].centre) < 8
    assert [len(points) for points in prediction.square.raw_points] == [12] * 4


def test_bad_photos_fail_alone(locator, photos, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(photos[0].path.read_bytes()[:3000])
    Image.new("RGB", (40, 30)).save(tmp_path / "tiny.png")
    Image.new("RGB", (400, 300)).save(tmp_path / "black.png")
    bad = [Photo(name, tmp_path / name, (400, 300)) for name in ("cut.jpg", "gone.jpg", "tiny.png", "black.png")]
    predictions = list(answers(locator, [*bad, photos[0]]).values())
    assert [p.status for p in predictions] == [*[Status.FAILED] * 3, Status.NOT_LOCATED, Status.LOCATED]
    assert all(p.photo in p.reason for p in predictions[:3])


@pytest.mark.parametrize("pitch_deg", [-45.0, None])
def test_an_oblique_photo_puts_the_camera_where_it_was(locator, mosaic, tmp_path, pitch_deg):
    patch = whole(mosaic)
    photo, centre_en = shoot(patch, tmp_path / "a.png", 110, 140, 60, heading_deg=80, tilt_deg=45, pitch_deg=pitch_deg)
    [prediction] = answers(locator, [photo]).values()
    assert miss_m(prediction, mosaic, centre_en) < 1
    camera_en = (patch.grid.west_m + 110, patch.grid.north_m - 140)
    assert distance_m(prediction.camera.position, mosaic.frame.point(camera_en)) < 4
    assert prediction.altitude_m == pytest.approx(60, rel=0.05)


def test_a_flight_at_25_m_is_located(locator, mosaic, tmp_path):
    photo, centre_en = shoot(whole(mosaic), tmp_path / "a.png", 170, 130, 25, heading_deg=40, rel_alt_m=25.0)
    [prediction] = answers(locator, [photo]).values()
    assert prediction.status is Status.LOCATED
    assert miss_m(prediction, mosaic, centre_en) < 0.5


def test_repeated_ground_is_uncertain_and_names_its_rival(town, photos, tmp_path):
    twice = save_like(town.mosaic, np.tile(pixels_of(town.mosaic), (1, 2, 1)), tmp_path / "twice.tif")
    with open_mosaic(twice) as mosaic:
        [prediction] = answers(Locator(mosaic), photos[:1]).values()
    assert prediction.status is Status.UNCERTAIN
    assert prediction.confidence == pytest.approx(0.5, abs=0.1)
    assert distance_m(prediction.placement.centre, prediction.rivals[0].placement.centre) == pytest.approx(340, abs=3)


def test_ground_that_looks_the_same_turned_about_is_uncertain(town, tmp_path):
    half = pixels_of(town.mosaic)[:, :500]
    turned = save_like(town.mosaic, np.hstack([half, half[::-1, ::-1]]), tmp_path / "turned.tif")
    with open_mosaic(turned) as mosaic:
        patch = whole(mosaic)
        middle_m = np.array(patch.rgb.shape[1::-1]) * patch.grid.m_per_px / 2
        photo, _ = shoot(patch, tmp_path / "a.png", *middle_m - 25, heading_deg=30)
        [prediction] = answers(Locator(mosaic), [photo]).values()
    assert prediction.status is Status.UNCERTAIN
    assert distance_m(prediction.placement.centre, prediction.rivals[0].placement.centre) == pytest.approx(71, abs=3)


def test_the_search_area_must_hold_the_centre(locator, photos, town):
    frame = LocalFrame(town.truth[photos[0].name].centre)

    def within(east_m):
        area = tuple(frame.point((east_m + x, y)) for x, y in ((-9, -9), (9, -9), (9, 9), (-9, 9)))
        return answers(locator, photos[:1], Settings(search_area=area))[photos[0].name].status

    assert (within(0), within(80)) == (Status.LOCATED, Status.NOT_LOCATED)
    with pytest.raises(InputError, match="outside the mosaic"):
        within(5000)


def test_the_index_is_kept_on_disk(mosaic, photos, found):
    tasks = {event.task for event in Locator(mosaic).run(photos[:2]) if isinstance(event, Progress)}
    assert "Searching" in tasks
    assert "Indexing the mosaic" not in tasks


def test_a_rough_placement_snaps_to_the_map(locator, photos, town):
    truth = town.truth[photos[2].name]
    nearby = LocalFrame(truth.centre).point((9, -7))
    rough = Placement.overhead(nearby, truth.width_m * 1.1, truth.width_m * 0.82, truth.heading_deg + 8)
    assert distance_m(locator.snap(photos[2], rough).centre, truth.centre) < 1
    assert locator.snap(photos[-1], rough) is None


def test_mbf_ranks_places_for_a_photo_and_photos_for_a_place(locator, photos, found, town):
    name = photos[0].name
    tiles = result_of(locator.similarity(found[name].descriptor))
    assert distance_m(tiles[0].centre, town.truth[name].centre) < tiles[0].side_m
    ranked = [name for name, _ in locator.rank_photos(town.truth[name].centre, found.values())]
    assert ranked.index(name) < 2


@pytest.mark.parametrize(("m_per_px", "cause"), [(500, "too coarse"), (10, "over the limit of 10,000")])
def test_a_mosaic_that_cannot_be_searched_is_refused(photos, tmp_path, m_per_px, cause):
    transform = rasterio.Affine(m_per_px, 0, 0, 0, -m_per_px, 0)
    layout = {"crs": "EPSG:3857", "transform": transform, "dtype": "uint8", "tiled": True, "sparse_ok": True}
    with rasterio.open(tmp_path / "vast.tif", "w", "GTiff", 12_000, 12_000, 3, **layout) as target:
        target.write(np.full((3, 256, 256), 99, np.uint8), window=((0, 256), (0, 256)))
    with open_mosaic(tmp_path / "vast.tif") as mosaic, pytest.raises(GeoviewerError, match=cause):
        answers(Locator(mosaic), photos)


def test_photos_in_no_order_are_found_in_any_district(locator, photos, town, monkeypatch):
    monkeypatch.setattr("geoviewer.locate.search._DISTRICT_CHUNKS", 1)
    shuffled = [replace(photos[index], name=f"{place}.jpg") for place, index in enumerate((4, 0, 3, 1))]
    for photo, prediction in zip(shuffled, answers(locator, shuffled).values(), strict=True):
        assert distance_m(prediction.placement.centre, town.truth[photo.path.name].centre) < 1
