"""From a card and a mosaic to a layer for a colleague."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from geoviewer.geo.frames import LocalFrame, LonLat, distance_m
from geoviewer.gui.map.layers import Layer
from tests.factories import ORIGIN, write_mosaic
from tests.flight.files import gimbal, write_photo
from tests.gui.user import pixels

FIRST, SECOND, MISSED = "IMG_0001.jpg", "IMG_0002.jpg", "IMG_0008.jpg"
HERE = LocalFrame(ORIGIN)


def test_a_drop_is_counted_with_reasons_and_drawn_before_any_run(user, site, script):
    (site.photos / "cut.jpg").write_bytes(b"\xff\xd8")
    write_photo(site.photos / "horizon.jpg", gimbal(0, -10))
    before = sorted(site.photos.parent.glob("[!h]*/*"))
    user.drop(site.photos, site.log, site.mosaic)
    assert user.told("arrival").startswith("14 photos: 13 usable, 1 unreadable, 1 without GPS, 1 too oblique")
    user.click_text("Details")
    assert "horizon.jpg: 80° off straight down" in user.dialog.findChild(QPlainTextEdit).toPlainText()
    user.confirm()
    at = user.at(site.records[5].photo.recorded.position)
    assert pixels(user.map)[at.y(), at.x()].tolist() == [0x4D, 0xA3, 0xFF]
    assert not script.seen
    assert sorted(site.photos.parent.glob("[!h]*/*")) == before


def test_a_mosaic_of_the_wrong_place_is_noticed_before_computing(user, site, tmp_path):
    user.drop(write_mosaic(tmp_path / "far.tif", HERE.point((0, 42_300))), site.photos, site.log)
    assert "12 photos lie about 42." in user.told("far")
    assert "12 outside the mosaic" in user.told("arrival")
    user.drop(site.mosaic)
    assert not user.told("far")


def test_results_come_one_by_one_the_selected_photo_first_and_a_stopped_run_resumes(loaded, script):
    user, locate = loaded, loaded.window.toolbar.buttons["locate"]
    script.hold()
    user.click(locate, wait=False)
    user.until(lambda: script.seen)
    user.click_row("IMG_0009.jpg", wait=False)
    script.release(3)
    user.until(lambda: user.statuses.count("pending") == 9)
    assert [photo.name for photo in script.seen[:3]] == [FIRST, "IMG_0009.jpg", SECOND]
    assert user.window.status.task.text().endswith("left · 3 of 12")
    user.click(user.window.status.stop, wait=False)
    script.release()
    user.settle()
    assert (user.statuses.count("pending"), locate.text()) == (9, "Resume")
    script.seen.clear()
    user.click(locate)
    assert len(script.seen) == 9
    assert user.told("news") == "Finished: 9 located, 1 uncertain, 1 not located, 1 failed."
    assert user.badges == ["GPS not used"]
    user.choose("hints.position")
    assert user.badges == ["GPS used as a hint"]
    assert set(user.statuses) == {"pending"}  # results that never saw GPS are not passed off as these


def test_table_map_plots_timeline_and_inspector_share_one_selection(located):
    user, window = located, located.window
    user.click_map(user.record(SECOND).placement.centre)
    assert user.inspector.title.text() == SECOND
    user.press("O")
    drawn = window.plots.drawn
    user.click(window.plots, QPoint(*drawn.px[drawn.names.index("IMG_0004.jpg")].round().astype(int).tolist()))
    assert user.inspector.title.text() == "IMG_0004.jpg"
    user.press("O")
    assert not window.plots.isVisible()
    user.click(window.timeline, QPoint(window.timeline.width() - 5, 10))
    assert user.inspector.title.text() == "IMG_0012.jpg"
    user.click_row(MISSED)
    assert user.inspector.reason.text() == "Nothing on the mosaic matches."
    assert (len(user.inspector.tiles.places), len(user.inspector.rivals.places)) == (5, 1)
    user.click_row(FIRST, Qt.KeyboardModifier.ShiftModifier)
    user.click_row(SECOND, Qt.KeyboardModifier.ControlModifier)
    assert len(user.session.selected) == 7


def test_sorting_and_filters(located):
    user = located
    user.click_heading(2)
    distances = [user.record(name).distance_from_recorded_m for name in user.listed]
    assert distances == [*sorted(distances[:10], reverse=True), None, None]
    user.click_heading(1)
    assert user.listed[:2] == [MISSED, "IMG_0005.jpg"]
    user.click_text("Uncertain 1")
    assert user.listed == ["IMG_0005.jpg"]
    user.click_text("All 12")
    user.press("Ctrl+F", "0", "1", "2")
    assert user.listed == ["IMG_0012.jpg"]
    assert Layer.MOSAIC in user.map.layers  # the digits were typed, and not taken as the layers' keys


def test_the_photo_lies_the_right_way_up_under_swipe_blink_and_opacity(located):
    user, compare = located, located.inspector.compare
    user.click_row(FIRST)
    placement = user.record(FIRST).placement

    def colour_at(uv):
        x, y = compare.on_map.view.to_px(user.session.frame.to_en(placement.lonlat_at(uv))).astype(int)
        return pixels(compare.on_map)[y, x]

    # It heads east, so its red top left quarter is in the north-east, which the swipe leaves to the map.
    assert colour_at((0.25, 0.75))[2] > 240
    ground = colour_at((0.25, 0.25))
    middle = compare.on_map.rect().center()
    user.drag(compare.on_map, middle, QPoint(compare.on_map.width() - 2, middle.y()))
    assert colour_at((0.25, 0.25))[0] > 240
    user.click(compare.modes.buttons["opacity"])
    compare.amount.setValue(50)
    assert colour_at((0.25, 0.25)) == pytest.approx((ground + np.array([255, 0, 0])) / 2, abs=6)
    user.click(compare.modes.buttons["blink"])
    user.until(lambda: (colour_at((0.25, 0.25)) == ground).all())
    user.until(lambda: colour_at((0.25, 0.25))[0] > 240)
    facts, square = user.inspector.facts.shown, user.record(FIRST).prediction.square
    assert "recorded 80.0 m" in facts["Altitude"]
    assert facts["Altitude by SQP"] == f"{square.altitude_m:.1f} m  (direct {square.direct_altitude_m:.1f} m)"


def test_where_is_that_truck(located):
    user = located
    user.click_row(FIRST)
    user.click(user.inspector.compare.modes.buttons["photo"])
    user.click_photo(0.8, 0.3)
    lat, lon = map(float, QApplication.clipboard().text().split(","))
    truck = LonLat.of(user.record(FIRST).placement.lonlat_at((0.8, 0.3)))
    assert distance_m(LonLat(lon, lat), truck) < 0.5
    user.press("H")
    user.click_map(truck)
    covering = [r.photo.name for r in user.session.catalogue.records if r.placement and r.placement.covers(truck)]
    assert sorted(user.listed) == covering
    user.press("K")
    user.click_map(user.record("IMG_0009.jpg").placement.centre)
    assert (user.listed[0], len(user.listed)) == ("IMG_0009.jpg", 11)
    user.click_text("Show all")
    user.press("M")
    for en in ((-100, -200), (100, -200), (100, -50)):
        user.click_map(HERE.point(en))
    assert user.map.tool.length_m == pytest.approx(350, abs=3 * user.map.view.m_per_px)


def test_a_drawn_area_limits_the_search(loaded):
    user = loaded
    user.press("B")
    user.drag(user.map, user.at(HERE.point((-150, 100))), user.at(HERE.point((0, 0))), user.at(HERE.point((150, -100))))
    area_en = HERE.to_en(user.session.info.settings.search_area)
    assert np.abs(area_en) == pytest.approx(np.tile((150, 100), (4, 1)), abs=2)
    user.choose("clear_area")
    assert user.session.info.settings.search_area is None


def test_hand_over(located, tmp_path):
    user, out = located, tmp_path / "out"
    out.mkdir()
    user.export("GeoJSON", out / "all")
    features = json.loads((out / "all.geojson").read_text())["features"]
    assert sum(feature["properties"]["kind"] == "prediction" for feature in features) == 12
    user.click_row(SECOND)
    user.export("CSV", out / "one.csv", "selected")
    assert [row["photo"] for row in csv.DictReader((out / "one.csv").read_text("utf-8-sig").splitlines())] == [SECOND]
    for kind, name in (("KML", "a.kml"), ("HTML", "a.html")):
        user.export(kind, out / name, "selected")
        assert SECOND in (out / name).read_text("utf-8")
    user.export("PNG", out / "view.png")
    assert Image.open(out / "view.png").width == user.map.width()
    for kind in ("Heat maps", "Warped photos"):
        user.export(kind, out, "selected")
    assert len(list(out.glob("*.tif"))) == 2


def test_no_export_writes_over_an_input(located, site):
    before = site.log.read_bytes()
    located.export("CSV", site.log)
    assert "among the inputs" in located.told("error")
    assert site.log.read_bytes() == before


def test_next_week_the_work_is_there_and_moved_folders_relink(located, arrive, site, tmp_path):
    located.press("A")
    located.quit()
    user = arrive()
    user.click_text("map.tif, 12 photos")
    assert user.statuses.count("located") == 9
    assert "12 stored results" in user.badges
    user.press("Ctrl+S")
    user.pick(tmp_path / "job")
    assert not list((tmp_path / "home/projects").iterdir())
    user.quit()
    (moved := tmp_path / "archive").mkdir()
    for path in (site.photos, site.mosaic):
        shutil.move(path, moved)
    user = arrive()
    user.drop(tmp_path / "job.geoviewer")
    assert "Not found: 13 files" in user.told("missing")
    assert user.record(FIRST).review.verdict == "accepted"
    user.click_text("Relink")
    user.pick(moved)
    assert not user.told("missing")
    assert user.session.mosaic.name == "map.tif"
    assert user.statuses.count("located") == 9
    user.click_row(FIRST)
    assert user.inspector.status.text().endswith("stored result")
