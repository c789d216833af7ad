"""The main map: the session's layers on a canvas, and the tools that act on them."""

import numpy as np
import shapely
from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter

from geoviewer.export.style import MARKS, RECORDED, SQUARE_COLOUR, heat_colours
from geoviewer.geo.frames import Floats, LonLat
from geoviewer.geo.plural import counted
from geoviewer.geo.results import Status
from geoviewer.gui import words
from geoviewer.gui.map.canvas import Canvas, Tool
from geoviewer.gui.map.correcting import Move, Ties
from geoviewer.gui.map.drawing import SHADE, WHITE, draw_markers, draw_path, draw_rings, draw_tag
from geoviewer.gui.map.flight import FlightLayer, gather, marker_en
from geoviewer.gui.map.focus import DOUBT_COLOUR, RIVAL_COLOUR, TILE_COLOUR, Focus, similarity_colours
from geoviewer.gui.map.hud import ALERT, Entry, Hud
from geoviewer.gui.map.layers import Layer, Layers
from geoviewer.gui.map.tools import Loop, Pick, Ruler
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.state.listing import Answer
from geoviewer.gui.workbench import Workbench

_AREA_COLOUR = "#ff7ab8"
_REACH_PX = 12
_GLIDE_MS = 280


class MapView(Canvas):
    mosaic_shown = Signal()  # for the first time, and whole
    marks_changed = Signal()  # the tool, its tie points or the spot
    area_drawn = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(self._paint_layers)
        self._session, self._listing, self._locating = bench.session, bench.listing, bench.locating
        session, reviewing, pictures = bench.session, bench.reviewing, bench.pictures
        self.layers = Layers(self)
        self._tiles = bench.tiles
        self.focus = Focus(session, self.layers, bench.locating, pictures)
        self.ties = Ties(session, reviewing, self.marks_changed.emit)
        self.tools: dict[str, Tool] = {
            "select": Pick(self._select_at),
            "lasso": Loop(self._select_within, "Draw around photos to select them"),
            "ruler": Ruler(session),
            "covering": Pick(lambda en, *_: self.list_covering(en), "Click a spot for the photos that show it"),
            "likeness": Pick(lambda en, *_: self.rank_by_likeness(en), "Click a place to rank the photos by likeness"),
            "area": Loop(self._limit_search, "Draw the area to search in"),
            "move": Move(session, reviewing, self.focus),
            "ties": self.ties,
        }
        self.tool = self.tools["select"]
        self.spot: LonLat | None = None  # the last that was asked about
        self._flight, self._hud = FlightLayer(session), Hud()
        self._size = 1.0  # of markers and lines
        self.has_shown_mosaic = self._replaying = False
        self._stale = self._was_empty = self._with_legend = True
        for signal in (bench.listing.changed, session.selection_changed, self.layers.changed, self.focus.changed):
            signal.connect(self._invalidate)
        for signal in (self._tiles.arrived, pictures.arrived, self._flight.repainted, self.marks_changed):
            signal.connect(self.update)
        session.mosaic_changed.connect(self._start_over)
        session.project_changed.connect(self._start_over)
        session.changed.connect(self._settle)
        session.selection_changed.connect(self._follow)

    def use_tool(self, name: str) -> None:
        self.set_tool(self.tools[name])
        self.focus.correcting = name in ("move", "ties")
        self.mark(None)

    def mark(self, spot: LonLat | None) -> None:
        self.spot = spot
        self.marks_changed.emit()

    def set_large(self, large: bool) -> None:
        self._size = 1.7 if large else 1.0
        self._invalidate()

    def show_legend(self, shown: bool) -> None:
        self._with_legend = shown
        self._invalidate()

    def set_replaying(self, replaying: bool) -> None:
        """While replaying, the flight is drawn only as far as the selected photo."""
        self._replaying = replaying
        self._invalidate()

    def show_all(self, glide_ms: int = _GLIDE_MS) -> None:
        session = self._session
        if session.mosaic:
            self.fit(np.reshape(session.mosaic.bounds, (2, 2)), 1.02, glide_ms)
        else:
            self.fit(marker_en(session, self.layers), 1.3, glide_ms)

    def show_points(self, en: Floats) -> None:
        self.go_to(self.view.fitting(en, 1.8), _GLIDE_MS)

    def show_selection(self) -> None:
        """With nothing selected, the whole flight."""
        catalogue = self._session.catalogue
        rows = [catalogue.rows[name] for name in self._session.selected] or self._listing.rows
        en = np.vstack([catalogue.outline_en[rows].reshape(-1, 2), marker_en(self._session, self.layers)[rows]])
        self.go_to(self.view.fitting(en, 1.8 if len(rows) == 1 else 1.2), _GLIDE_MS)

    def list_covering(self, en: Floats) -> None:
        names = self._session.catalogue.covering(en)
        self._listing.show_answer(Answer(f"{counted(len(names), 'photo')} of this spot", dict.fromkeys(names, "")))
        self.mark(self._session.frame.point(en))

    def rank_by_likeness(self, en: Floats) -> None:
        place = self._session.frame.point(en)
        predictions = [each.prediction for each in self._session.catalogue.records if each.prediction.descriptor]
        if not predictions:
            self._session.tell("Photos are ranked by what Locate learns of them. Press Locate first.")
            return

        def show(ranked: list[tuple[str, float]]) -> None:
            notes = {name: f"Likeness {cosine:.2f}" for name, cosine in ranked}
            self._listing.show_answer(Answer("Ranked by likeness to this place", notes))
            self.mark(place)

        self._locating.ask("Ranking photos", lambda locator: locator.rank_photos(place, predictions), show)

    def _select_at(self, en: Floats, view: Viewport, adding: bool) -> None:
        session, rows = self._session, self._listing.rows
        points = [marker_en(session, self.layers)[rows]]
        if Layer.RECORDED in self.layers and not session.gps_hidden:
            points.append(session.catalogue.recorded_en[rows])
        gaps_px = np.fmin.reduce(np.linalg.norm(np.array(points) - en, axis=2)) / view.m_per_px
        if (gaps_px <= _REACH_PX * self._size).any():
            [name] = session.catalogue.names([rows[np.nanargmin(gaps_px)]])
            session.toggle(name) if adding else session.select([name])
        elif not adding:
            session.select(())

    def _select_within(self, area_en: Floats) -> None:
        rows = self._listing.rows
        inside = shapely.contains_xy(_shape(area_en), marker_en(self._session, self.layers)[rows])
        self._session.select(self._session.catalogue.names(rows[inside]))

    def _limit_search(self, area_en: Floats) -> None:
        shape = _shape(area_en).simplify(self.view.m_per_px)
        outline = shape if isinstance(shape, shapely.Polygon) else shape.convex_hull
        if outline.area > 0:
            corners = self._session.frame.to_lonlat(outline.exterior.coords[:-1])
            self._locating.change_settings(search_area=tuple(map(LonLat.of, corners)))
            self.area_drawn.emit()

    def _start_over(self) -> None:
        self.tool.reset()
        self.spot, self.has_shown_mosaic = None, False
        self.show_all(0)

    def _settle(self) -> None:
        if not self._grabbed:
            self.focus.draft = None  # it stood in for the correction until that was saved
        if self._was_empty and not self._session.mosaic:
            self.show_all(0)
        self._was_empty = not len(self._session.catalogue)

    def _follow(self) -> None:
        """Bring the selected photo into view, without changing the scale."""
        session = self._session
        self.tool.reset()
        if len(session.selected) == 1 and session.current_name and not self._listing.query.answer:
            en = marker_en(session, self.layers)[session.catalogue.rows[session.current_name]]
            on_mosaic = not session.mosaic or shapely.contains_xy(shapely.box(*session.mosaic.bounds), *en)
            if np.isfinite(en).all() and on_mosaic and not self.goal.holds(en, -50):
                self.go_to(self.goal.centred(en), _GLIDE_MS)

    def _invalidate(self) -> None:
        self._stale = True
        self.update()

    def _paint_layers(self, painter: QPainter, view: Viewport) -> None:
        session = self._session
        if self._stale:
            self._rebuild()
        font = painter.font()
        font.setPixelSize(round(11 * (1 + (self._size - 1) / 2)))
        painter.setFont(font)
        whole = not self.layers.use(Layer.MOSAIC, painter) or self._tiles.paint(painter, view)
        self.focus.paint_images(painter, view)
        self._flight.paint(painter, view)
        self.focus.paint_shapes(painter, view, self._size)
        painter.setOpacity(1)
        if area := session.info.settings.search_area:
            draw_path(painter, view.to_px(session.frame.to_en(area)), _AREA_COLOUR)
        if self.spot:
            px = view.to_px(session.frame.to_en(self.spot))
            draw_markers(painter, px, WHITE, radius_px=2.5)
            draw_rings(painter, px, 9)
            draw_tag(painter, px - (0, 14), words.position(self.spot), (0.5, 1))
        self._hud.paint(painter, view)
        if whole and not self.has_shown_mosaic:
            self.has_shown_mosaic = True
            self.mosaic_shown.emit()

    def _rebuild(self) -> None:
        session, catalogue = self._session, self._session.catalogue
        last_row = catalogue.rows.get(session.current_name or "", 0) if self._replaying else len(catalogue)
        self._flight.shapes = gather(session, self.layers, self._listing.rows, last_row, self._size)
        credit = session.info.credit or (session.mosaic and session.mosaic.attribution) or ""
        self._hud.show(self.badges(), self._legend() if self._with_legend else [], credit, self._size)
        self._stale = False

    def badges(self) -> list[tuple[str, str]]:
        session = self._session
        badges = [("Synthetic demo", ALERT)] if session.info.synthetic else []
        if session.info.gps_hint:
            badges.append(("GPS used as a hint", ALERT))
        elif len(session.catalogue):
            badges.append(("GPS hidden" if session.gps_hidden else "GPS not used", SHADE))
        if stored := session.stored_count:
            badges.append((counted(stored, "stored result"), SHADE))
        return badges

    def _legend(self) -> list[Entry]:
        """Only of what can be seen."""
        session, layers, catalogue = self._session, self.layers, self._session.catalogue
        prediction = session.current.prediction if session.current else None
        recorded = Layer.RECORDED in layers and not session.gps_hidden and np.isfinite(catalogue.recorded_en).any()
        marks = [mark for n, mark in enumerate(MARKS) if Layer.PREDICTED in layers and (catalogue.mark == n).any()]
        entries = [Entry(mark.label, mark.colour, mark.marker) for mark in marks + [RECORDED] * bool(recorded)]
        if Layer.FOOTPRINTS in layers and np.isfinite(catalogue.point_en).any():
            entries.append(Entry("Footprint", WHITE, "[]"))
        if session.info.settings.search_area:
            entries.append(Entry("Search area", _AREA_COLOUR, "[]"))
        if prediction and prediction.status != Status.PENDING:
            if Layer.FOOTPRINTS in layers and prediction.placement:
                entries.append(Entry("Photo's centre", WHITE, "+"))
            if Layer.PREDICTED in layers and prediction.camera and prediction.camera.uncertainty_m:
                entries.append(Entry("Camera, 95% radius", DOUBT_COLOUR, "()"))
            for layer, colour, evidence in (
                (Layer.SQUARE, SQUARE_COLOUR, prediction.square),
                (Layer.TOP_TILES, TILE_COLOUR, prediction.shortlist),
                (Layer.RIVALS, RIVAL_COLOUR, prediction.rivals),
            ):
                if layer in layers and evidence:
                    entries.append(Entry(layer.value, colour, "[]"))
            if Layer.HEAT_MAP in layers and prediction.heat_map:
                entries.append(Entry(Layer.HEAT_MAP.value, scale=heat_colours(), ends=("0", "1")))
            if similarity := self.focus.similarity:
                ends = f"{similarity.low:.2f}", f"{similarity.high:.2f}"
                entries.append(Entry(Layer.SIMILARITY.value, scale=similarity_colours(), ends=ends))
        return entries


def _shape(area_en: Floats) -> shapely.Geometry:
    """A hand-drawn loop usually crosses itself."""
    return shapely.make_valid(shapely.Polygon(area_en))
