"""Someone at the window, who has only the mouse and the keys, and a Locator that answers from a script."""

import csv
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl, QVariantAnimation
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QPushButton, QWidget

from geoviewer.geo.frames import LocalFrame, distance_m
from geoviewer.geo.results import Tile
from geoviewer.geo.work import Progress
from geoviewer.gui.jobs import Throttle
from geoviewer.gui.window import MainWindow
from tests.factories import ORIGIN, make_flight, make_prediction, write_mosaic
from tests.flight.files import write_photo

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
TIMEOUT_MS = 120_000


@dataclass
class Site:
    """A mosaic, twelve photos and their log. The 5th will be uncertain, the 8th not located and the 11th failed."""

    mosaic: Path
    photos: Path
    log: Path
    records: list

    @classmethod
    def write(cls, folder, count=12):
        site = cls(write_mosaic(folder / "map.tif"), folder / "card", folder / "log.csv", make_flight(count))
        site.photos.mkdir()
        with site.log.open("w", newline="") as file:
            log = csv.writer(file)
            log.writerow(["photo", "lat", "lon", "alt_agl_m", "heading_deg"])
            for record in site.records:
                write_photo(site.photos / record.photo.name)
                log.writerow([record.photo.name, *record.photo.recorded.position[::-1], 80, 30])
        return site


class Script:
    """Stands in for the Locator. With `hold`, each answer waits for `release`."""

    device_label, model_id = "CPU", "scripted"

    def __init__(self):
        self.answers = {record.photo.name: record.prediction for record in make_flight(12)}
        self.seen, self.error, self.held = [], None, False
        self._permits = threading.Semaphore(0)

    def hold(self):
        self.held = True

    def release(self, count=10_000):
        self._permits.release(count)

    def run(self, photos, settings, earlier):
        yield Progress("Indexing", 0, 1)
        for photo in photos:
            self.seen.append(photo)
            if self.held:
                self._permits.acquire()
            if self.error:
                raise self.error
            yield self.answers.get(photo.name) or make_prediction(photo.name)

    def snap(self, photo, start):
        truth = self.answers[photo.name].placement
        return truth if truth and distance_m(truth.centre, start.centre) < 100 else None

    def similarity(self, descriptor):
        yield Progress("Indexing", 0, 1)
        steps = range(-240, 241, 60)
        return tuple(Tile(LocalFrame(ORIGIN).point((e, n)), 120, (e + 240) / 600) for e in steps for n in steps)

    def rank_photos(self, place, predictions):
        likeness = {p.photo: 1 - distance_m(place, p.heat_map.peak) / 1000 for p in predictions}
        return sorted(likeness.items(), key=lambda pair: -pair[1])


class User:
    def __init__(self, qtbot, home, make_locator):
        self.qtbot, self.window = qtbot, MainWindow(home, make_locator)
        self.session, self.map, self.inspector = self.window.session, self.window.map, self.window.inspector
        self.window.resize(1280, 720)
        with qtbot.waitExposed(self.window):
            self.window.show()

    def quit(self, patience_s=60):
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.window.close()
        return self.window.bench.close(patience_s)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def settle(self):
        def at_rest():
            QApplication.processEvents()
            waiting = any(timer.isActive() for timer in self.window.findChildren(Throttle))
            gliding = any(glide.state().value for glide in self.window.findChildren(QVariantAnimation))
            return self.window.bench.idle and not waiting and not gliding

        self.until(lambda: all(at_rest() for _ in range(3)))  # a tile asks for a repaint, which may start a job

    def drop(self, *paths, wait=True):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        offered = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(600, 300), offered, data, LEFT, NO_KEY))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 300), offered, data, LEFT, NO_KEY))
        if wait:
            self.settle()

    def press(self, *keys, wait=True):
        for key in keys:
            self.window.activateWindow()
            self.until(self.window.isActiveWindow)
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))
            if wait:
                self.settle()

    def choose(self, command):
        """From the menus."""
        assert self.window.commands[command].isEnabled()
        self.window.commands[command].trigger()
        self.settle()

    def click(self, widget, at=None, modifier=NO_KEY, wait=True):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, modifier, at or widget.rect().center())
        if wait:
            self.settle()

    def click_text(self, text, within=None):
        buttons = (within or self.window).findChildren(QPushButton)
        self.click(next(button for button in buttons if button.isVisible() and text in button.text()))

    def click_row(self, name, modifier=NO_KEY, wait=True):
        table = self.window.photos.table
        index = table.model().index(self.listed.index(name), 0)
        table.scrollTo(index)
        self.click(table.viewport(), table.visualRect(index).center(), modifier, wait)

    def click_heading(self, section):
        header = self.window.photos.table.horizontalHeader()
        self.click(header.viewport(), QPoint(header.sectionViewportPosition(section) + 15, 10))

    def at(self, lonlat):
        return QPoint(*np.rint(self.map.view.to_px(self.session.frame.to_en(lonlat))).astype(int).tolist())

    def click_map(self, lonlat):
        self.click(self.map, self.at(lonlat))

    def click_photo(self, u, v):
        canvas = self.inspector.compare.alone
        self.click(canvas, QPoint(*np.rint(canvas.view.to_px((1000 * u, -750 * v))).astype(int).tolist()))

    def drag(self, widget, *points):
        QTest.mousePress(widget, LEFT, NO_KEY, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, NO_KEY, points[-1])
        self.settle()

    @property
    def dialog(self):
        shown = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        return shown[-1] if shown else None

    def fill(self, answers):
        """The open dialog's fields, by their labels. Options are given by their text."""
        for name, text in answers.items():
            field = next(each for each in self.dialog.findChildren(QWidget) if each.accessibleName() == name)
            if isinstance(field, QLineEdit):
                field.selectAll()
                QTest.keyClicks(field, str(text))
            else:
                index = field.findText(text, Qt.MatchFlag.MatchContains)
                assert index >= 0
                field.setCurrentIndex(index)
                field.activated.emit(index)
            self.settle()

    def confirm(self, answers=None):
        self.fill(answers or {})
        self.click(self.dialog.ok)

    def pick(self, path):
        dialog = self.dialog
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.settle()

    def export(self, kind, path, photos="All"):
        self.press("Ctrl+E")
        self.confirm({"Photos": photos, "Format": kind})
        self.pick(path)

    def told(self, topic):
        message = self.window.banners.messages.get(topic)
        return message.text if message else ""

    @property
    def listed(self):
        model = self.window.photos.table.model()
        return [model.index(row, 0).data() for row in range(model.rowCount())]

    @property
    def statuses(self):
        return [str(record.prediction.status) for record in self.session.catalogue.records]

    @property
    def badges(self):
        return [text for text, _ in self.map.badges()]

    def record(self, name):
        return self.session.catalogue.get(name)


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1].astype(int)
