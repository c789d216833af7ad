import cv2
import numpy as np
import pytest

from geoviewer.demo import synthetic_sample
from geoviewer.demo.town import plan_town
from geoviewer.flight import import_flight, read_pixels
from geoviewer.geo.errors import InputError
from geoviewer.geo.frames import Grid, distance_m
from geoviewer.geo.homography import scale, shift
from geoviewer.mosaic import open_mosaic

SMALL = {"size_m": 360, "photo_count": 4}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return synthetic_sample(tmp_path_factory.mktemp("demo"), **SMALL)


def edges(rgb):
    grey = cv2.GaussianBlur(rgb.mean(2).astype(np.float32), (0, 0), 1)
    return np.hypot(*np.gradient(grey))


def test_each_photo_shows_the_ground_that_its_truth_names(sample):
    with open_mosaic(sample.mosaic) as mosaic:
        assert "Synthetic" in mosaic.attribution
        for photo in import_flight([sample.photos]).photos[:-1]:
            truth, pixels = sample.truth[photo.name], read_pixels(photo, 480)
            east, north = mosaic.frame.to_en(truth.centre)
            patch = mosaic.read(Grid(east - 32, north + 32, 0.25, 256, 256))
            to_uv = scale(1 / pixels.shape[1], 1 / pixels.shape[0]) @ shift(0.5, 0.5)
            matrix = shift(-0.5, -0.5) @ np.linalg.inv(patch.grid.to_en) @ truth.matrix_in(mosaic.frame) @ to_uv
            warped = cv2.warpPerspective(pixels, matrix, (256, 256))
            likeness = cv2.matchTemplate(edges(patch.rgb), edges(warped)[8:-8, 8:-8], cv2.TM_CCOEFF_NORMED)
            assert cv2.minMaxLoc(likeness)[3] == (8, 8)
            assert 0.3 < likeness.max() < 0.95  # the same ground, on another day


def test_the_tags_agree_with_the_truth_but_for_the_stray_photo(sample):
    *flown, stray = import_flight([sample.photos]).photos
    assert (stray.name in sample.truth, stray.recorded.position) == (False, None)
    for photo in flown:
        tags, truth = photo.recorded, sample.truth[photo.name]
        assert "synthetic" in tags.make
        ahead_m = tags.rel_alt_m * np.tan(np.radians(90 + tags.pitch_deg))
        assert distance_m(tags.position, truth.centre) == pytest.approx(ahead_m, abs=4)
        assert tags.heading_deg == pytest.approx(truth.heading_deg, abs=5)
        assert 2 * tags.rel_alt_m * np.tan(np.radians(tags.hfov_deg / 2)) == pytest.approx(truth.width_m, rel=0.03)


def test_a_seed_gives_the_same_files_and_they_are_reused(sample, tmp_path):
    again = synthetic_sample(tmp_path, **SMALL)
    assert again.mosaic.read_bytes() == sample.mosaic.read_bytes()
    made_ns = again.mosaic.stat().st_mtime_ns
    assert synthetic_sample(tmp_path, **SMALL).mosaic.stat().st_mtime_ns == made_ns
    lost = next(again.photos.iterdir())
    lost.unlink()
    synthetic_sample(tmp_path, **SMALL)
    assert lost.read_bytes() == (sample.photos / lost.name).read_bytes()


def test_other_seeds_give_other_towns():
    towns = [plan_town(seed, 400, 310) for seed in range(4)]
    assert len({town.buildings[0] for town in towns}) == 4
    assert min(len(town.buildings) for town in towns) > 100


def test_a_size_that_cannot_be_made_is_refused(tmp_path):
    with pytest.raises(InputError, match="m wide"):
        synthetic_sample(tmp_path, size_m=1e6)
