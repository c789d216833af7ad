"""The evidence for the photo in the inspector: its similarity, heat map, pixels, square and rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPainter

from geoviewer.export.shapes import map_point
from geoviewer.export.style import CORRECTED_COLOUR, SQUARE_COLOUR, heat_colours
from geoviewer.geo.frames import Floats, Grid, LocalFrame, Pixels, distance_m
from geoviewer.geo.homography import scale, through
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import CENTRE_UV, Placement
from geoviewer.geo.results import Record, Tile
from geoviewer.gui import words
from geoviewer.gui.images import to_image
from geoviewer.gui.jobs import Job
from geoviewer.gui.map.drawing import WHITE, draw_markers, draw_path, draw_placed, draw_tag
from geoviewer.gui.map.layers import Layer, Layers
from geoviewer.gui.map.viewport import Viewport
from geoviewer.gui.pictures import Pictures
from geoviewer.gui.state.locating import Locating
from geoviewer.gui.state.session import Session

TILE_COLOUR, RIVAL_COLOUR, DOUBT_COLOUR = "#7fe7ff", "#ff9d6b", "#b8f5df"


@cache
def similarity_colours() -> Pixels:
    """[256, RGB]. Unlike the heat map's, so that the two cannot be mistaken."""
    import cv2

    return np.asarray(cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_VIRIDIS)[0, :, ::-1])


def tile_outline_en(tile: Tile, frame: LocalFrame) -> Floats:
    return frame.to_en(Placement.overhead(tile.centre, tile.side_m, tile.side_m).footprint)


def draw_photo(
    painter: QPainter, view: Viewport, pictures: Pictures, photo: Photo, placement: Placement, frame: LocalFrame
) -> None:
    side_px = placement.width_m / view.m_per_px * painter.device().devicePixelRatioF()
    if image := pictures.sized(photo, side_px):
        draw_placed(painter, view, image, placement.matrix_in(frame), placement.outline_uv)


@dataclass(frozen=True, slots=True)
class Similarity:
    image: QImage
    uv_to_en: Floats
    low: float  # the cosines at the ends of the colour scale
    high: float

    @classmethod
    def of(cls, tiles: Sequence[Tile], frame: LocalFrame) -> "Similarity":
        """One pixel for each of tiles that overlap by half."""
        step_m, en = tiles[0].side_m / 2, frame.to_en([tile.centre for tile in tiles])
        cosines = np.array([tile.similarity for tile in tiles])
        west, north = en[:, 0].min(), en[:, 1].max()
        columns, rows = np.rint(np.abs(en - (west, north)) / step_m).astype(int).T
        low, high = float(cosines.min()), float(cosines.max())
        rgba = np.zeros((rows.max() + 1, columns.max() + 1, 4), np.uint8)
        rgba[rows, columns, :3] = similarity_colours()[np.interp(cosines, (low, high), (0, 255)).astype(int)]
        rgba[rows, columns, 3] = 255
        height, width = rgba.shape[:2]
        grid = Grid(west - step_m / 2, north + step_m / 2, step_m, width, height)
        return cls(to_image(rgba), grid.to_en @ scale(width, height), low, high)


class Focus(QObject):
    changed = Signal()

    def __init__(self, session: Session, layers: Layers, locating: Locating, pictures: Pictures) -> None:
        super().__init__(session)
        self.similarity: Similarity | None = None
        self.draft: Placement | None = None  # where the user is placing the photo
        self.correcting = False
        self._session, self._layers, self._locating, self._pictures = session, layers, locating, pictures
        self._descriptor: bytes | None = None
        self._job: Job | None = None
        for signal in (session.selection_changed, session.changed, layers.changed):
            signal.connect(self._ask_similarity)

    def paint_images(self, painter: QPainter, view: Viewport) -> None:
        if not (record := self._session.current):
            return
        layers, frame = self._layers, self._session.frame
        if self.similarity and layers.use(Layer.SIMILARITY, painter):
            draw_placed(painter, view, self.similarity.image, self.similarity.uv_to_en)
        if (placement := self.draft or record.placement) and (layers.use(Layer.PHOTO, painter) or self.correcting):
            painter.setOpacity(min(painter.opacity(), 0.65 if self.correcting else 1))
            draw_photo(painter, view, self._pictures, record.photo, placement, frame)
        if (heat := record.prediction.heat_map) and layers.use(Layer.HEAT_MAP, painter) and not self.correcting:
            draw_placed(painter, view, to_image(heat_colours()[heat.values]), heat.placement.matrix_in(frame))

    def paint_shapes(self, painter: QPainter, view: Viewport, size: float) -> None:
        if not (record := self._session.current):
            return
        layers, frame, prediction = self._layers, self._session.frame, record.prediction
        if layers.use(Layer.TOP_TILES, painter):
            for rank, tile in reversed(list(enumerate(prediction.shortlist, 1))):
                px = view.to_px(tile_outline_en(tile, frame))
                draw_path(painter, px, TILE_COLOUR, (2.5 if rank == 1 else 1.2) * size)
                draw_tag(painter, px[0] + 3, f"{rank}", (0, 0))
        if layers.use(Layer.RIVALS, painter):
            for rival in prediction.rivals:
                draw_path(painter, view.to_px(frame.to_en(rival.placement.footprint)), RIVAL_COLOUR, 1.5 * size)
                draw_tag(painter, view.to_px(frame.to_en(rival.placement.centre)), words.share(rival.confidence))
        if (square := prediction.square) and layers.use(Layer.SQUARE, painter) and not self.correcting:
            draw_path(painter, view.to_px(frame.to_en(square.corners)), SQUARE_COLOUR, 1.5 * size)
            raw = np.reshape([point for corner in square.raw_points for point in corner], (-1, 2))
            draw_markers(painter, view.to_px(frame.to_en(raw)), SQUARE_COLOUR, radius_px=2.2 * size)
        painter.setOpacity(1)
        if (camera := prediction.camera) and camera.uncertainty_m and Layer.PREDICTED in layers:
            bearings = np.linspace(0, 2 * np.pi, 48, endpoint=False)
            circle_en = frame.to_en(camera.position) + camera.uncertainty_m * np.c_[np.sin(bearings), np.cos(bearings)]
            if camera.uncertainty_m > 10 * size * view.m_per_px:  # else it is within the marker
                draw_path(painter, view.to_px(circle_en), DOUBT_COLOUR, size)
        if Layer.FOOTPRINTS in layers or self.correcting:
            self._paint_outlines(painter, view, record, size)

    def _paint_outlines(self, painter: QPainter, view: Viewport, record: Record, size: float) -> None:
        """As predicted and as corrected, each with its top edge in bold."""
        corrected = self.draft or record.review.corrected
        for placement, colour in ((record.prediction.placement, WHITE), (corrected, CORRECTED_COLOUR)):
            if placement:
                matrix = placement.matrix_in(self._session.frame)
                px = view.to_px(through(matrix, placement.outline_uv))
                draw_path(painter, px, colour, 1.5 * size)
                if placement.shows_ground((0, 0)) and placement.shows_ground((1, 0)):
                    draw_path(painter, px[:2], colour, 3.5 * size, closed=False)
                # The marker is the camera's. The centre gets its own where the two can be told apart.
                marked = map_point(record)
                if not marked or distance_m(marked, placement.centre) > 12 * size * view.m_per_px:
                    draw_markers(painter, view.to_px(through(matrix, CENTRE_UV)), colour, "+", 4.5 * size)

    def _ask_similarity(self) -> None:
        record, frame = self._session.current, self._session.frame
        descriptor = record.prediction.descriptor if record and Layer.SIMILARITY in self._layers else None
        if descriptor is self._descriptor:
            return
        self._session.tasks.stop(self._job)
        self._descriptor, self.similarity = descriptor, None

        def show(tiles: Sequence[Tile]) -> None:
            self.similarity = Similarity.of(tiles, frame) if tiles else None
            self.changed.emit()

        if descriptor:
            self._job = self._locating.ask("Comparing with the mosaic", lambda each: each.similarity(descriptor), show)
