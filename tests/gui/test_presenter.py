"""Five minutes on stage."""

from functools import partial

import pytest

import geoviewer.demo
from geoviewer.geo.frames import distance_m
from geoviewer.geo.results import Status
from geoviewer.geo.work import Progress
from geoviewer.gui.map.layers import Layer
from geoviewer.gui.state.locating import load_locator
from tests.factories import make_prediction
from tests.flight.files import write_photo
from tests.gui.user import pixels


def test_one_click_puts_the_demo_through_the_real_pipeline(arrive, monkeypatch):
    small = partial(geoviewer.demo.synthetic_sample, size_m=320, photo_count=3)
    monkeypatch.setattr(geoviewer.demo, "synthetic_sample", small)
    user = arrive(load_locator)
    user.click(user.window.welcome.demo)
    assert user.statuses == ["located", "located", "not_located"]
    for name, truth in small().truth.items():
        assert distance_m(user.record(name).placement.centre, truth.centre) < 1.5
    assert user.badges == ["Synthetic demo", "GPS not used"]
    assert user.window.status.device.text().startswith("Weights loaded")

    predicted = user.session.current.placement
    user.press("D")
    user.drag(user.map, user.at(predicted.centre), user.at(predicted.lonlat_at((0.55, 0.55))))
    user.press("S")
    assert distance_m(user.session.current.review.corrected.centre, predicted.centre) < 1
    user.click(user.inspector.compare.modes.buttons["mbf"])
    assert user.inspector.compare.activation
    user.press("2", "K")
    assert user.map.focus.similarity.high > user.map.focus.similarity.low
    user.click_map(predicted.centre)
    assert len(user.listed) == 3


def test_hide_gps_locate_reveal(loaded, script, site):
    user = loaded
    user.choose("hints.position")
    at = user.at(site.records[7].photo.recorded.position)
    shown = pixels(user.map)[at.y(), at.x()]
    user.press("G", "Ctrl+R")
    assert (pixels(user.map)[at.y(), at.x()] != shown).any()
    assert not any(photo.recorded.position for photo in script.seen)
    assert (user.badges, user.session.info.gps_hint) == (["GPS hidden"], False)
    assert user.window.photos.table.model().index(0, 2).data() == "–"
    assert user.inspector.details.shown["Recorded camera"] == "Hidden"
    assert "From recorded" not in user.inspector.facts.shown
    user.press("G")
    assert user.told("reveal").startswith("Without GPS, 9 of 12 photos were located, a median of ")


@pytest.mark.parametrize("layer", Layer)
def test_each_layer_has_a_key_and_an_opacity(located, layer):
    user, was_shown = located, layer in located.map.layers
    before = pixels(user.map)
    user.press(layer.key)
    assert user.map.boxes[layer].isChecked() == (layer in user.map.layers) != was_shown
    assert (pixels(user.map) != before).any()
    user.map.layers.show(layer, True)
    user.settle()
    full = pixels(user.map)
    user.map.layers.set_opacity(layer, 0.1)
    assert (pixels(user.map) != full).any()


def test_full_screen_replay_and_reset(located):
    user, visited = located, []
    user.press("F11")
    assert user.window.isFullScreen()
    assert not user.window.photos.isVisible()
    user.click(user.window.timeline, user.window.timeline.rect().bottomRight() * 0.8)
    user.session.selection_changed.connect(lambda: visited.append(user.session.current_name))
    user.press("Space")
    user.until(lambda: not user.window.commands["replay"].isChecked())
    assert visited == ["IMG_0011.jpg", "IMG_0012.jpg"]
    results = user.statuses
    user.click(user.window.toolbar.buttons["reset"])
    assert set(user.statuses) == {"pending"}
    user.press("Ctrl+Z", "Esc")
    assert user.statuses == results
    assert not user.window.isFullScreen()


def test_the_theme_changes_at_once_and_is_remembered(located, arrive):
    located.choose("theme.dark")
    assert pixels(located.inspector).mean() < 90
    located.quit()
    user = arrive()
    assert pixels(user.window).mean() < 60
    user.choose("theme.light")
    assert pixels(user.window).mean() > 200
    user.press("F1")
    assert user.dialog.windowTitle() == "Keys"


def test_a_sample_that_nobody_reviewed_leaves_no_project_behind(user, site, monkeypatch, tmp_path):
    def downloading():
        yield Progress("Downloading the sample", 0, 1)
        return geoviewer.demo.Sample(site.mosaic, site.photos, site.log, False, "By somebody")

    monkeypatch.setattr(geoviewer.demo, "downloading_real_sample", downloading)
    for keys, kept in ((["Ctrl+N"], 0), (["F", "Ctrl+N"], 1)):
        user.click_text("Download a real sample")
        assert (user.statuses.count("located"), user.session.info.credit) == (9, "By somebody")
        user.press(*keys)
        assert len(user.window.preferences.recent()) == len(list((tmp_path / "home/projects").iterdir())) == kept


def test_a_strangers_photo_gets_a_calm_answer(located, script, tmp_path):
    script.answers["stranger.jpg"] = make_prediction("stranger.jpg", Status.NOT_LOCATED)
    located.press("F11")
    located.drop(write_photo(tmp_path / "stranger.jpg"))
    located.press("Ctrl+R")
    assert (located.inspector.title.text(), located.inspector.compare.mode) == ("stranger.jpg", "photo")
    assert located.inspector.status.text() == "Not located · 3% confidence"
    assert not located.told("error")
