import numpy as np
import pytest
import torch
import torch.nn.functional as F

from geoviewer.geo.errors import InputError
from geoviewer.geo.work import Notice
from geoviewer.training import imagery, views
from geoviewer.training.dice import Dice
from geoviewer.training.imagery import Imagery, Scene, reading_folder
from geoviewer.training.places import split_files
from tests.training.ground import finish, ground, save, write_imagery

FRAMING = views.Framing(96, 64, ground_px=(100, 300), photo_share=(0.4, 0.6), reach=0.1)


def test_every_file_of_a_place_is_on_one_side(tmp_path):
    for place in range(20):
        for version in ("2016-2018_a", "2016-2018_b", "2018-2020_a", "2018-2020_b"):
            (tmp_path / f"town_{place}_{version}.webp").touch()
    trained, held_out = split_files(tmp_path)
    assert (len(trained), len(held_out)) == (36, 4)
    assert all([path.stem[-1] for path in scene] == ["a", "b"] for scene in trained + held_out)
    assert not {a.name.split("_")[1] for a, _ in trained} & {a.name.split("_")[1] for a, _ in held_out}


def test_a_folder_for_each_place_still_leaves_places_to_train_on(tmp_path):
    for place in range(5):
        (tmp_path / str(place)).mkdir()
        (tmp_path / f"{place}/0.PNG").touch()
    assert [len(side) for side in split_files(tmp_path)] == [4, 1]


def test_a_bad_image_is_left_out_by_name(tmp_path):
    write_imagery(tmp_path, places=20, side_px=64)
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    save(tmp_path / "odd_a.png", ground(0, 80))
    save(tmp_path / "odd_b.png", ground(0, 90))
    _, events = finish(reading_folder(tmp_path))
    assert sorted(event.text.split()[0] for event in events if isinstance(event, Notice)) == ["broken.jpg", "odd_a.png"]


def test_too_little_or_too_much_imagery_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="two places or more"):
        finish(reading_folder(write_imagery(tmp_path, places=1, side_px=64)))
    monkeypatch.setattr(imagery, "MAX_PIXELS", 10_000)
    with pytest.raises(InputError, match="the limit"):
        finish(reading_folder(write_imagery(tmp_path, places=3, side_px=64)))


def test_small_pairs_are_sewn_with_their_dates_aligned():
    (quilt,) = Imagery(Scene("town", (ground(n, 64), 255 - ground(n, 64))) for n in range(9)).scenes
    assert quilt.dates[0].shape == (192, 192, 3)
    assert np.array_equal(quilt.dates[0], 255 - quilt.dates[1])


def test_on_map_says_where_each_photo_pixel_is(monkeypatch):
    monkeypatch.setattr(views, "Restyler", lambda *_: lambda image: image)
    drawn = views.draw_views(Imagery([Scene("town", (ground(0, 500),) * 2)]), Dice(0), FRAMING, 8)

    def difference(xy):
        return (
            (F.grid_sample(drawn.maps, 2 * xy, align_corners=False, padding_mode="border") - drawn.photos).abs().mean()
        )

    assert difference(drawn.on_map) < 0.5 * difference(drawn.on_map + 1 / 96)


def test_a_seed_fixes_the_views():
    scenes = Imagery([Scene("farm", (ground(0, 500),))])
    first, again, other = (views.draw_views(scenes, Dice(seed), FRAMING, 16) for seed in (1, 1, 2))
    assert torch.equal(first.photos, again.photos)
    assert not torch.equal(first.photos, other.photos)
