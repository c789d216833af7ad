"""Inputs that need a question first."""

import numpy as np
import pytest
from PIL import Image

from geoviewer.geo.frames import distance_m
from tests.factories import ORIGIN
from tests.flight.files import write_photo, write_video
from tests.mosaic.rasters import PLACE, UTM, painted, transform_for, write
from tests.mosaic.server import serving
from tests.mosaic.test_fetch import AREA, xyz

EDGES = "West longitude", "South latitude", "East longitude", "North latitude"


def centre_of(mosaic):
    return mosaic.frame.point(np.reshape(mosaic.bounds, (2, 2)).mean(0))


def test_a_missing_crs_is_asked_for(user, tmp_path):
    user.drop(write(tmp_path / "bare.tif", painted(UTM, transform_for(UTM)), crs=None))
    user.confirm({"Coordinate system": "nonsense"})
    assert "not a known coordinate system" in user.dialog.problem.text()
    user.confirm({"Coordinate system": UTM})
    assert distance_m(centre_of(user.session.mosaic), PLACE) < 1


def test_corners_are_asked_for_and_take_decimal_commas(user, tmp_path):
    Image.new("RGB", (300, 300), "olive").save(tmp_path / "plain.png")
    user.click_text("Open mosaic")
    user.pick(tmp_path / "plain.png")
    user.confirm(dict(zip(EDGES, ("8,497", "47.398", "8,503", "97"), strict=True)))
    assert user.dialog.problem.text() == "North latitude must be a number from -90 to 90."
    user.confirm({"North latitude": "47,402"})
    assert distance_m(centre_of(user.session.mosaic), ORIGIN) < 1


def test_a_mosaic_is_fetched_from_a_tile_service(user, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(xyz) as (address, asked):
        user.click_text("Fetch a mosaic")
        fields = {"Address": address + "/{z}/{x}/{y}.png", "Attribution": "Made up", "Zoom level": 16}
        user.confirm(fields | dict(zip(EDGES, AREA, strict=True)))
        assert not asked
        user.pick(tmp_path / "fetched.tif")
    assert user.session.mosaic.attribution == "Made up"


def test_a_folder_may_bring_its_own_mosaic(user, site):
    user.drop(site.mosaic.parent)
    assert (user.session.mosaic.name, len(user.listed)) == ("map.tif", 12)


def test_the_camera_and_the_log_outlive_dropping_the_photos_again(loaded, site):
    loaded.choose("camera")
    loaded.confirm({"Horizontal field of view": "73,7"})
    loaded.drop(site.photos)
    recorded = [record.photo.recorded for record in loaded.session.catalogue.records]
    assert [(each.hfov_deg, each.rel_alt_m) for each in recorded] == [(73.7, 80)] * 12


def test_a_video_is_sampled_anew_and_reviewed_frames_stay(user, tmp_path):
    write_video(tmp_path / "clip.mp4")
    user.drop(tmp_path / "clip.mp4")
    assert len(user.listed) == 6
    user.click_row(user.listed[1])
    user.press("F")
    user.click_text("Video sampling")
    user.confirm({"A frame every": "2,5"})
    assert sorted(record.photo.video_time_s for record in user.session.catalogue.records) == [0, 1, 2.5, 5]


def test_a_file_that_was_still_being_copied_is_read_again_by_the_run(user, site, script):
    (site.photos / "IMG_0001.jpg").write_bytes(b"")
    user.drop(site.mosaic, site.photos)
    write_photo(site.photos / "IMG_0001.jpg")
    user.press("Ctrl+R")
    assert (script.seen[0].problem, script.seen[0].size_px) == (None, (64, 48))


@pytest.mark.parametrize("name", ["junk.vrt", "junk.geoviewer", "junk.csv"])
def test_a_useless_file_gives_a_message_and_changes_nothing(located, tmp_path, name):
    (tmp_path / name).write_bytes(b"\x00\x01junk" * 99)
    before = located.session.path, located.session.mosaic, located.statuses
    located.drop(tmp_path / name)
    assert name in located.told("error") + located.told("log")
    assert (located.session.path, located.session.mosaic, located.statuses) == before


def test_a_terrain_model_is_chosen_and_dropped(loaded, site):
    loaded.choose("dem")
    assert not loaded.window.commands["dem"].isChecked()
    loaded.pick(site.mosaic)
    assert (loaded.session.info.settings.dem, loaded.window.commands["dem"].isChecked()) == (site.mosaic, True)
    loaded.choose("dem")
    assert loaded.session.info.settings.dem is None


def test_a_second_camera_is_set_for_the_selected_photos(loaded):
    loaded.click_row("IMG_0002.jpg")
    loaded.choose("camera")
    loaded.confirm({"Horizontal field of view": 40, "Photos": "selected"})
    assert [record.photo.recorded.hfov_deg for record in loaded.session.catalogue.records[:3]] == [None, 40, None]
