"""The proof: the photo laid on the mosaic with swipe, blink or opacity, or the photo alone, to point at."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from geoviewer.geo.frames import Floats, LonLat
from geoviewer.geo.homography import scale, through
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import CORNERS_UV, Placement
from geoviewer.gui import words
from geoviewer.gui.images import to_image
from geoviewer.gui.jobs import Job
from geoviewer.gui.map.canvas import Canvas, Tool
from geoviewer.gui.map.correcting import aspect, draw_ties
from geoviewer.gui.map.drawing import WHITE, draw_markers, draw_path, draw_placed, draw_rings, draw_tag
from geoviewer.gui.map.focus import draw_photo, similarity_colours
from geoviewer.gui.map.tools import Pick
from geoviewer.gui.map.view import MapView
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.widgets import Segments, column, label, slider
from geoviewer.gui.workbench import Workbench

_PHOTO_WIDTH = 1000.0  # in the photo canvas's own frame
_CLICK_HINT = "Click a spot for its coordinates"


class _Swipe(Tool):
    def __init__(self, compare: "Compare") -> None:
        self._compare = compare

    def grab(self, en: Floats, view: Viewport) -> bool:
        return self._compare.mode == "swipe" and bool(abs(view.to_px(en)[0] - self._compare.share * view.width_px) < 16)

    def drag(self, en: Floats) -> None:
        view = self._compare.on_map.view
        self._compare.amount.setValue(round(100 * view.to_px(en)[0] / view.width_px))


class Compare(QWidget):
    def __init__(self, bench: Workbench, main_map: MapView) -> None:
        super().__init__()
        self._bench, self._session, self._main_map = bench, bench.session, main_map
        self.mode, self.share = "swipe", 0.5
        self._chosen = self.mode
        self._shown: tuple[Photo | None, Placement | None] = None, None
        self._blink = QTimer(self, interval=550)
        self._blink.timeout.connect(self._flip)
        self._blinked_off = False
        self.activation: QImage | None = None
        self._job: Job | None = None
        self.on_map, self.alone = Canvas(self._paint_on_map), Canvas(self._paint_alone)
        self.on_map.set_tool(_Swipe(self))
        self.alone.set_tool(Pick(lambda en, *_: self._point_at(en), _CLICK_HINT))
        self.modes = Segments(
            {"swipe": "Swipe", "blink": "Blink", "opacity": "Opacity", "photo": "Photo", "mbf": "MBF"}
        )
        self.modes.chosen.connect(self._choose)
        self.amount = slider(self.share, self._set_share)
        self.caption = label(role="small")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._canvases, self._below = QStackedWidget(), QStackedWidget()
        self._below.setMaximumHeight(18)
        for canvas, below in ((self.on_map, self.amount), (self.alone, self.caption)):
            self._canvases.addWidget(canvas)
            self._below.addWidget(below)
        self.setLayout(column(self.modes, self._canvases, self._below))
        for signal in (bench.session.selection_changed, bench.session.changed, main_map.marks_changed):
            signal.connect(self._refresh)
        for signal in (bench.tiles.arrived, bench.pictures.arrived, main_map.marks_changed):
            signal.connect(self._repaint)
        bench.session.mosaic_changed.connect(self._fit)

    def _refresh(self) -> None:
        record, before, mode_before = self._session.current, self._shown, self.mode
        self._shown = photo, placement = (record.photo, record.placement) if record else (None, None)
        if photo != before[0]:
            self.alone.fit(through(self._uv_to_frame(), CORNERS_UV), 1.0)
        if self._shown != before:
            self._fit()
        # Without a place there is nothing to compare, and tie points are picked on the photo itself.
        tying = self._main_map.tool is self._main_map.ties
        possible = [
            mode for mode in self.modes.buttons if mode == "photo" or (not tying and (placement or mode == "mbf"))
        ]
        self.mode = self._chosen if self._chosen in possible else "photo"
        self.modes.show_choice(self.mode)
        for mode, widget in self.modes.buttons.items():
            widget.setEnabled(mode in possible)
        for stack in (self._canvases, self._below):
            stack.setCurrentIndex(self.mode in ("photo", "mbf"))
        if (self._shown, self.mode) != (before, mode_before):
            self.caption.setText("Brighter is where MBF looks" if self.mode == "mbf" else _CLICK_HINT * bool(placement))
            self._ask_activation(photo if self.mode == "mbf" else None)
            self._repaint()
        self.amount.setEnabled(self.mode != "blink")
        if self._blink.isActive() != (self.mode == "blink"):
            self._blink.start() if self.mode == "blink" else self._blink.stop()

    def _ask_activation(self, photo: Photo | None) -> None:
        def show(shares: NDArray[np.float32]) -> None:
            self.activation = to_image(similarity_colours()[np.rint(255 * shares).astype(np.uint8)])
            self._repaint()

        self._session.tasks.stop(self._job)
        self.activation = None
        if photo and not photo.problem:
            self._job = self._bench.locating.ask("Asking MBF", lambda locator: locator.activation(photo), show)

    def _fit(self) -> None:
        if placement := self._shown[1]:
            self.on_map.fit(self._session.frame.to_en(placement.footprint), 0.8)

    def _repaint(self) -> None:
        self.on_map.update()
        self.alone.update()

    def _choose(self, mode: str) -> None:
        self._chosen = mode
        self._refresh()

    def _set_share(self, share: float) -> None:
        self.share = share
        self._repaint()

    def _flip(self) -> None:
        self._blinked_off = not self._blinked_off
        self._repaint()

    def _uv_to_frame(self) -> Floats:
        return scale(_PHOTO_WIDTH, -_PHOTO_WIDTH * (aspect(self._shown[0]) if self._shown[0] else 1))

    def _point_at(self, at: Floats) -> None:
        uv, placement = at / np.diag(self._uv_to_frame())[:2], self._shown[1]
        if uv.min() < 0 or uv.max() > 1:
            return
        if self._main_map.tool is self._main_map.ties:
            self._main_map.ties.click_photo(uv)
        elif placement and placement.shows_ground(uv):
            spot = LonLat.of(placement.lonlat_at(uv))
            self._main_map.mark(spot)
            QApplication.clipboard().setText(words.position(spot))
            self.caption.setText(f"{words.position(spot)} · copied")
        elif placement:
            self.caption.setText("That spot is too near the horizon to place")

    def _paint_on_map(self, painter: QPainter, view: Viewport) -> None:
        photo, placement = self._shown
        if not photo or not placement:
            return
        self._bench.tiles.paint(painter, view)
        split_px = self.share * view.width_px
        painter.save()
        if self.mode == "swipe":
            painter.setClipRect(QRectF(0, 0, split_px, view.height_px))
        else:
            painter.setOpacity(self.share if self.mode == "opacity" else float(not self._blinked_off))
        draw_photo(painter, view, self._bench.pictures, photo, placement, self._session.frame)
        painter.restore()
        _use_small_font(painter)
        if self.mode == "swipe":
            draw_path(painter, np.array([(split_px, 0), (split_px, view.height_px)]), width_px=1.5, closed=False)
            draw_markers(painter, (split_px, view.height_px / 2), WHITE, radius_px=6)
        if self.mode == "swipe" or (self.mode == "blink" and not self._blinked_off):
            draw_tag(painter, (5, 5), "Photo", (0, 0))
        if self.mode == "swipe" or (self.mode == "blink" and self._blinked_off):
            draw_tag(painter, (view.width_px - 5, 5), "Map", (1, 0))

    def _paint_alone(self, painter: QPainter, view: Viewport) -> None:
        photo, placement = self._shown
        if not photo:
            return
        uv_to_frame, spot = self._uv_to_frame(), self._main_map.spot
        if image := self._bench.pictures.sized(photo, _PHOTO_WIDTH / view.m_per_px * self.devicePixelRatioF()):
            draw_placed(painter, view, image, uv_to_frame)
        if self.activation:
            painter.setOpacity(0.55)
            draw_placed(painter, view, self.activation, uv_to_frame)
            painter.setOpacity(1)
        _use_small_font(painter)
        draw_ties(painter, view.to_px(through(uv_to_frame, np.reshape(self._main_map.ties.uv, (-1, 2)))))
        if spot and placement and placement.covers(spot):
            draw_rings(painter, view.to_px(through(uv_to_frame, placement.uv_at(spot))), 8)


def _use_small_font(painter: QPainter) -> None:
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)
