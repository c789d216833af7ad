from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from geoviewer.geo.frames import LocalFrame
from geoviewer.geo.homography import through
from geoviewer.geo.placement import CORNERS_UV
from geoviewer.gui.map.correcting import placement_from_ties
from geoviewer.gui.map.viewport import Viewport
from geoviewer.mosaic import open_mosaic
from geoviewer.project import Project
from tests.factories import ORIGIN, make_flight, make_record
from tests.gui.user import NO_KEY, pixels
from tests.mosaic.rasters import PLACE, colours, ground

HERE = LocalFrame(ORIGIN)
SPREAD_UV = np.array([(0.1, 0.1), (0.9, 0.15), (0.85, 0.9), (0.15, 0.8)])
TILTED = np.array([[120, 0, -60], [0, -90, 45], [0, 0.3, 0.85]])


@given(st.floats(-5e4, 5e4), st.floats(0.02, 100), st.floats(0.2, 5), st.floats(0, 800), st.floats(0, 1))
def test_the_ground_under_the_cursor_stays_there_throughout_a_zoom(east_m, m_per_px, factor, x_px, share):
    view = Viewport(east_m, -east_m, m_per_px, 800, 600)
    between = view.towards(view.zoomed(factor, (x_px, 100)), share)
    assert between.to_px(view.to_en((x_px, 100))) == pytest.approx((x_px, 100), abs=1e-4)


def test_after_a_pan_and_a_zoom_the_imagery_is_where_the_coordinates_say(user, tmp_path):
    user.drop(ground(tmp_path / "waves.tif"))
    start = user.at(PLACE)
    user.drag(user.map, start, at := start + QPoint(40, -25))
    wheel = QPointF(at), QPointF(at), QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, NO_KEY
    before = user.map.view.m_per_px
    QApplication.sendEvent(user.map, QWheelEvent(*wheel, Qt.ScrollPhase.NoScrollPhase, False))
    user.settle()
    assert user.map.view.m_per_px == pytest.approx(before / 1.4**2)
    assert (user.at(PLACE) - at).manhattanLength() <= 2
    px = np.stack(np.meshgrid(np.arange(100, 500, 7), np.arange(100, 450, 7)), -1)
    truth = colours(LocalFrame(PLACE).to_en(user.session.frame.to_lonlat(user.map.view.to_en(px + 0.5))))
    assert np.abs(pixels(user.map)[px[..., 1], px[..., 0]] - truth).mean() < 2


def test_a_pan_finds_its_ground_already_read(user, site):
    user.drop(site.mosaic)
    user.map.go_to(replace(user.map.view, m_per_px=0.2))
    for _ in range(2):  # the view, then the ground about it
        user.map.repaint()
        user.settle()
    user.map.has_shown_mosaic = False
    user.map.go_to(user.map.view.panned((400, 0)))
    user.map.repaint()
    assert user.map.has_shown_mosaic


def test_a_large_flight_is_painted_by_a_worker_and_can_be_clicked(user, site, tmp_path):
    records = make_flight(1500)
    with Project.create(tmp_path / "large.geoviewer") as project, open_mosaic(site.mosaic) as mosaic:
        project.set_mosaic(mosaic)
        project.add_photos(record.photo for record in records)
        project.save_predictions(record.prediction for record in records)
    user.drop(tmp_path / "large.geoviewer")
    user.click_row("IMG_0601.jpg")
    user.press("4", "6", "7", "8", "Z", "+")
    neighbour = records[601]
    at = user.at(neighbour.placement.centre)
    assert pixels(user.map)[at.y(), at.x()].tolist() == [0x10, 0xC9, 0x91]
    user.click(user.map, at)
    assert user.session.current_name == neighbour.photo.name


def test_four_ties_give_a_tilted_view():
    placement = placement_from_ties(make_record(), SPREAD_UV, through(TILTED, SPREAD_UV), HERE)
    assert HERE.to_en(placement.footprint) == pytest.approx(through(TILTED, CORNERS_UV), abs=1e-3)


@pytest.mark.parametrize(
    ("uv", "order"),
    [(SPREAD_UV, [0, 1, 3, 2]), (np.array([(0.1, 0.1), (0.5, 0.5), (0.9, 0.9), (0.8, 0.2)]), [0, 1, 2, 3])],
)
def test_ties_that_are_mixed_up_or_in_a_line_give_no_tilt(uv, order):
    placement = placement_from_ties(make_record(), uv, through(TILTED, uv)[order], HERE)
    assert placement.uv_to_en[2, :2] == pytest.approx((0, 0), abs=1e-6)


def test_one_tie_shifts_a_placed_photo_and_two_on_one_spot_do_nothing():
    shifted = placement_from_ties(make_record(), np.array([(0.5, 0.5)]), np.array([(30.0, 40.0)]), HERE)
    assert (*HERE.to_en(shifted.centre), shifted.heading_deg) == pytest.approx((30, 40, 30), abs=0.01)
    assert placement_from_ties(make_record(), SPREAD_UV[:2], np.zeros((2, 2)), HERE) is None
