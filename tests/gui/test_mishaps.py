"""Races, failures and awkward names."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from geoviewer.geo.errors import ModelError
from geoviewer.project import Project
from tests.factories import write_mosaic
from tests.flight.files import write_photo
from tests.gui.user import LEFT, NO_KEY


@pytest.fixture
def running(loaded, script):
    """Two photos are done, and the third is in hand."""
    script.hold()
    loaded.press("Ctrl+R", wait=False)
    script.release(2)
    loaded.until(lambda: len(script.seen) == 3 and loaded.statuses.count("located") == 2)
    return loaded


def test_no_late_result_lands_on_another_mosaic(running, script, site, tmp_path):
    user = running
    user.drop(write_mosaic(tmp_path / "other.tif", seed=1), wait=False)
    user.until(lambda: user.session.mosaic.name == "other.tif")
    script.release()
    user.settle()
    assert set(user.statuses) == {"pending"}
    assert "2 results from another mosaic" in user.told("set aside")
    user.drop(site.mosaic)
    assert user.statuses.count("located") == 2


def test_no_late_result_lands_in_another_project(running, script, site):
    user = running
    user.press("Ctrl+N", wait=False)
    user.drop(site.mosaic, site.photos, wait=False)
    script.release()
    user.settle()
    assert user.statuses == ["pending"] * 12


def test_photos_removed_in_mid_run_stay_removed(running, script):
    user = running
    user.click_row("IMG_0002.jpg", wait=False)
    user.click_row("IMG_0006.jpg", Qt.KeyboardModifier.ShiftModifier, wait=False)
    user.press("Del", wait=False)
    user.click(user.dialog.ok, wait=False)
    user.until(lambda: len(user.listed) == 7)
    script.release()
    user.settle()
    assert (len(script.seen), len(user.listed)) == (9, 7)
    assert "pending" not in user.statuses


def test_quitting_does_not_wait_for_the_photo_in_hand(running):
    assert not running.quit(patience_s=0)
    with Project.open(running.session.path) as project:
        assert len(project.pending()) == 10


@pytest.mark.parametrize("error", [RuntimeError("out of memory"), ModelError("The weights are missing.")])
def test_an_error_in_the_run_is_a_message_and_the_run_can_resume(running, script, error):
    script.error = error
    script.release()
    running.settle()
    assert str(error) in running.told("error")
    script.held, script.error = False, None
    running.press("Ctrl+R")
    script.error = error
    assert "pending" not in running.statuses
    assert not running.told("error")


def test_what_cannot_be_saved_is_not_shown_as_saved(running, script, tmp_path):
    user, connection = running, running.session.store.project._database._connection
    connection.execute("PRAGMA query_only = ON")
    script.release()
    user.settle()
    user.press("A")
    assert "read-only" in user.told("error")
    assert (user.statuses.count("pending"), user.record("IMG_0001.jpg").review.verdict) == (10, None)
    user.press("Ctrl+S")
    user.pick(tmp_path / "elsewhere.geoviewer")
    user.press("Ctrl+R")
    assert "pending" not in user.statuses


def test_an_export_that_cannot_be_written_is_a_message(located, site):
    located.press("Ctrl+E")
    located.confirm()
    located.pick(site.log / "layer.geojson")
    assert "cannot be written" in located.told("error")


_KILLED = """
import os, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from geoviewer.gui.window import MainWindow
from tests.gui.user import Script

app, script, folder = QApplication([]), Script(), Path(sys.argv[1])
window = MainWindow(folder / "home", lambda *_: script)
script.hold()
script.release(5)
window.bench.intake.arrived.connect(lambda _: window.commands["locate"].trigger())
window.bench.intake.open([folder / "map.tif", folder / "card"])
while not (record := window.session.catalogue.get("IMG_0005.jpg")) or not record.placement:
    app.processEvents()
window.commands["accept"].trigger()
while not window.session.catalogue.records[0].review.verdict:
    app.processEvents()
os.kill(os.getpid(), 9)
"""


def test_a_killed_window_loses_nothing_that_it_showed(site, tmp_path):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    ended = subprocess.run(
        [sys.executable, "-c", _KILLED, tmp_path], cwd=Path(__file__).parents[2], env=environment, timeout=300
    )
    assert abs(ended.returncode) == 9
    with Project.open(next((tmp_path / "home/projects").glob("*.geoviewer"))) as project:
        assert len(project.pending()) == 7
        assert project.records()[0].review.verdict == "accepted"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
@pytest.mark.parametrize("name", ["<img src=x onerror=alert(1)>.jpg", "=1+1 <b>&amp; 航拍.jpg"])
def test_names_stay_text(user, site, tmp_path, name):
    mosaic = site.mosaic.rename(tmp_path / name.replace(".jpg", ".tif"))
    user.drop(mosaic, write_photo(tmp_path / name))
    user.press("Ctrl+R")
    assert user.listed == [user.inspector.title.text()] == [name]
    tip = user.window.photos.table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert QTextDocumentFragment.fromHtml(tip).toPlainText() == name
    user.drop(tmp_path / f"missing {name}")
    assert name in user.told("error")
    user.press("Ctrl+N")
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_a_result_that_arrives_in_mid_drag_does_not_undo_the_drag(running, script):
    user, start = running, running.record("IMG_0001.jpg").placement.centre
    user.press("D", wait=False)
    QTest.mousePress(user.map, LEFT, NO_KEY, user.at(start))
    QTest.mouseMove(user.map, end := user.at(start) + QPoint(40, 0))
    script.release()
    user.settle()
    QTest.mouseRelease(user.map, LEFT, NO_KEY, end)
    user.settle()
    assert (user.at(user.record("IMG_0001.jpg").review.corrected.centre) - end).manhattanLength() <= 2


def test_a_reset_spares_the_results_that_are_set_aside(located):
    located.choose("hints.none")
    located.press("Ctrl+Shift+R")
    located.choose("hints.attitude")
    assert located.statuses.count("located") == 9
