"""The readers and the evaluation, on made-up files in each benchmark's layout."""

import numpy as np
import pytest
import torch

from geoviewer.geo.errors import InputError
from geoviewer.geo.work import Notice
from geoviewer.nets.status import SENTENCES
from geoviewer.training import position_sets
from geoviewer.training.batches import draw_windows
from geoviewer.training.dice import Dice
from geoviewer.training.evaluation import Protocol, evaluating
from geoviewer.training.position_sets import Shot, read_position_set
from geoviewer.training.retrieval_sets import Picture, read_retrieval_set
from tests.training.ground import finish, ground, save, write_ul14, write_university, write_views, write_visloc


def sentences(pictures):
    return {SENTENCES[picture.status].removeprefix("The altitude of the ") for picture in pictures}


def test_university_frames_have_their_heights_and_junk_is_dropped(tmp_path):
    write_views(write_university(tmp_path) / "test/gallery_satellite", ["-1"], ["junk.jpg"])
    dataset = read_retrieval_set(tmp_path)
    assert sentences(dataset.training) == {"drone is 256 meters", "drone is 121 meters", "satellite is 1000 kilometers"}
    assert [(len(search.queries), len(search.gallery)) for search in dataset.searches] == [(4, 3), (2, 6)]


def test_raw_sues_follows_the_official_split(tmp_path):
    places = ["0007", "0008", "0195", "0200"]
    write_views(tmp_path / "satellite-view", places, ["0.png"])
    write_views(tmp_path / "drone_view_512", places, ["150/0.jpg", "300/0.jpg"])
    dataset = read_retrieval_set(tmp_path)
    assert {picture.place for picture in dataset.training} == {"0007", "0200"}
    assert [search.name for search in dataset.searches][2:] == [
        "drone to satellite at 300 m",
        "satellite to drone at 300 m",
    ]
    for search in dataset.searches:
        assert [picture.place for picture in search.queries] == ["0008", "0195"]
        assert [picture.place for picture in search.gallery] == places
    assert sentences(dataset.searches[0].queries) == {"drone is 150 meters, the angle of camera is 45 degree"}


def test_split_sues_is_scored_by_height(tmp_path):
    for folder in (
        "Training/250/drone",
        "Training/250/satellite",
        "Testing/250/query_drone",
        "Testing/250/gallery_satellite",
    ):
        write_views(tmp_path / folder, ["0001"], ["0.jpg"])
    dataset = read_retrieval_set(tmp_path)
    assert len(dataset.training) == 2
    assert [search.name for search in dataset.searches] == ["drone to satellite at 250 m"]
    assert sentences(dataset.searches[0].queries) == {"drone is 250 meters, the angle of camera is 60 degree"}


def test_dense_uav_has_heights_positions_and_sdm(tmp_path):
    write_university(tmp_path, ["H80.JPG"], ["H80.tif"], digits=6)
    lines = (f"test/satellite/{place:06}/H80.tif E120.{place} N30.25 94.7" for place in range(1, 7))
    (tmp_path / "Dense_GPS_ALL.txt").write_text("\n".join(lines))
    dataset = read_retrieval_set(tmp_path)
    assert sentences(dataset.searches[0].queries) == {"drone is 80 meters"}
    assert dataset.positions["000004"] == (120.4, 30.25)
    figures = finish(evaluating(tmp_path, Protocol()))[0]["DenseUAV, drone to satellite"]
    assert (figures["SDM@1"], figures["SDM@3"]) == (100, 50)


def test_retrieval_is_scored_both_ways_and_a_wrong_label_counts(tmp_path):
    write_university(tmp_path)
    save(tmp_path / "test/query_drone/0004/image-54.jpeg", ground(6))
    there, back = finish(evaluating(tmp_path, Protocol()))[0].values()
    assert (there["queries"], there["Recall@1"], there["Recall@5"]) == (4, 75, 100)
    assert (back["queries"], back["gallery"], back["AP"]) == (2, 6, 100)
    assert [each["queries"] for each in finish(evaluating(tmp_path, Protocol(multi_query=2)))[0].values()] == [2, 2]


def test_a_shift_mirrors_the_left_columns_in_front(tmp_path):
    save(tmp_path / "ramp.png", np.tile(np.arange(6, dtype=np.uint8), (6, 1)))
    assert Picture(tmp_path / "ramp.png", "0001", 0).read(6, shift_px=2)[0, :, 0].tolist() == [1, 0, 0, 1, 2, 3]


def test_ul14_positions_and_heights_are_recovered(tmp_path):
    results, events = finish(evaluating(write_ul14(tmp_path), Protocol()))
    figures = results["UL14, test"]
    assert (figures["pairs"], figures["MA@5"]) == (3, 100)
    assert figures["RDS"] > 90
    assert figures["height error, SQP"] < 5
    assert figures["height error, direct"] < 5
    assert not any(isinstance(event, Notice) for event in events)


def test_ul14_labels_that_disagree_with_their_gps_are_reported(tmp_path):
    assert "disagree" in read_position_set(write_ul14(tmp_path, swap=True)).notices[0]


def test_ul14_labels_that_cannot_be_read_are_named(tmp_path):
    (write_ul14(tmp_path) / "test/Campus_150_0/labels.json").write_text("[")
    with pytest.raises(InputError, match="Campus_150_0"):
        read_position_set(tmp_path)


def test_a_training_window_shows_the_tiles_centre_at_its_spot(tmp_path):
    tile = np.zeros((1280, 1280, 3), np.uint8)
    tile[636:644, 636:644] = 255
    save(tmp_path / "Town_80_0/Satellite/0.tif", tile)
    save(tmp_path / "Town_80_0/UAV/0.JPG", ground(0))
    batch = draw_windows(read_position_set(tmp_path).training, Dice(0), 3)
    for window, spot in zip(batch.windows, batch.spots, strict=True):
        found = ((window[0] > 127).nonzero().float().mean(0).flip(0) + 0.5) / position_sets.WINDOW_PX - 0.5
        assert torch.allclose(found, spot, atol=0.003)


@pytest.mark.parametrize(("height_m", "least"), [(80, 1), (200, 0.5)])
def test_crops_stand_for_lower_flights_down_to_100_m(monkeypatch, height_m, least):
    crops, image = [], ground(0, 32)
    monkeypatch.setattr(Shot, "north_up", lambda _, crop: crops.append(crop) or image)
    draw_windows([Shot(None, "Town", 0, height_m, lambda *_: image)], Dice(0), 100)
    assert (min(crops), max(crops)) == pytest.approx((least, 1), abs=0.03)


def test_visloc_photos_are_turned_by_their_yaw_and_found(tmp_path):
    results, events = finish(evaluating(write_visloc(tmp_path), Protocol()))
    assert list(results) == ["UAV-VisLoc, flight 01"]
    assert (results["UAV-VisLoc, flight 01"]["pairs"], results["UAV-VisLoc, flight 01"]["MA@5"]) == (12, 100)
    assert "Flight 07 is left out" in events[0].text


def test_a_folder_of_no_known_layout_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no test part"):
        finish(evaluating(tmp_path, Protocol()))
