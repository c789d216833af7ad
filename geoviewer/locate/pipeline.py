"""The Locator: what the window, the command line and the API all drive."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import LonLat, Pixels
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Prediction, Record, Status, Tile
from geoviewer.geo.settings import Hints, Method, Settings
from geoviewer.geo.work import Notice, Progress
from geoviewer.locate.clues import USUAL_ALTITUDE_M, USUAL_SPAN_M, Clues, load_image
from geoviewer.locate.confidence import UNCERTAIN, match_confidence
from geoviewer.locate.judge import Judge, by_paper
from geoviewer.locate.scene import Scene
from geoviewer.locate.shortlist import chunks_in, shortlist_level, tile_level
from geoviewer.locate.solve import solve_flight
from geoviewer.locate.sweep import level_for, span_at
from geoviewer.locate.track import Track
from geoviewer.locate.verify import Verifier
from geoviewer.mosaic import Mosaic
from geoviewer.nets import catalogue
from geoviewer.nets.device import Processor
from geoviewer.nets.networks import Networks

Event: TypeAlias = Prediction | Progress | Notice
_DEFAULTS = Settings()
_USUAL_SHORT_SIDE = (3 / 4) ** 0.5


class Locator:
    """Places photos on one mosaic. One thread at a time may use it."""

    def __init__(self, mosaic: Mosaic, settings: Settings = _DEFAULTS) -> None:
        self._settings = settings
        self._networks = Networks(Processor.choose(settings.device), catalogue.resolve(settings.model))
        self._scene = Scene.of(mosaic, self._networks)

    @property
    def device_label(self) -> str:
        return self._networks.processor.label

    @property
    def model_id(self) -> str:
        return self._networks.manifest.model_id

    def run(
        self, photos: Iterable[Photo], settings: Settings | None = None, earlier: Iterable[Record] = ()
    ) -> Generator[Event, None, None]:
        """A prediction for each photo as it is found, then better ones from the whole flight. Close it to stop.

        `earlier` gives the flight's order and the results of runs before.
        `photos` is read one ahead, so it may be a live queue. `settings` may change all but the device and the model.
        """
        settings = settings or self._settings
        scene = self._scene.under(settings)
        track = Track(scene.ground, earlier)
        for photo, image in _decoded_ahead(photos):
            track.enter(photo)
            try:
                clues = Clues.gather(image.result(), photo.recorded, settings.hints, scene.ground)
                if settings.method is Method.PAPER:
                    prediction = yield from by_paper(scene, photo, clues)
                else:
                    prediction = yield from Judge(scene, track, photo, clues).by_all_steps()
            except PhotoError as error:
                prediction = Prediction(photo.name, Status.FAILED, str(error))
            except (np.linalg.LinAlgError, cv2.error) as error:
                reason = f"Its geometry could not be computed ({str(error).strip().splitlines()[-1]})."
                prediction = Prediction(photo.name, Status.FAILED, reason)
            yield from self._networks.take_notices()
            yield track.note(prediction)
        if settings.method is Method.FULL:
            yield from solve_flight(scene, track)

    def index(self, altitude_m: float) -> Iterator[Progress]:
        """Compute now what a search of the whole mosaic would, for a common camera at about this height."""
        scene, span_m = self._scene.under(_DEFAULTS), altitude_m * USUAL_SPAN_M / USUAL_ALTITUDE_M
        levels = [level_for(span_m) + step for step in (0, -1, 1)]
        for size in sorted({shortlist_level(span_at(level) * _USUAL_SHORT_SIDE) for level in levels}):
            yield from scene.gallery.prepare(chunks_in(scene.area_es, size))
        for level in levels:
            yield from scene.sweep.prepare(scene.sweep.blocks(level))

    def snap(self, photo: Photo, start: Placement) -> Placement | None:
        """A rough placement made exact against the map, or None if nothing near it matches."""
        ground = self._scene.ground
        view = Clues.gather(load_image(photo), photo.recorded, Hints.ATTITUDE, ground).view
        verifier = Verifier(ground, self._networks, view)
        fit = verifier.check(view.levelled_pose(ground.uv_to_es(start)))
        return (
            ground.placement(verifier.polish(fit).uv_to_es) if match_confidence(fit.evidence, 1) >= UNCERTAIN else None
        )

    def similarity(self, descriptor: bytes) -> Generator[Progress, None, tuple[Tile, ...]]:
        """MBF's likeness of a photo to every tile of the usual size."""
        scene, query = self._scene.under(_DEFAULTS), torch.from_numpy(_unpacked(descriptor))[None]
        chunks = chunks_in(scene.area_es, tile_level(USUAL_SPAN_M))
        return (yield from scene.gallery.rank(query, [0], chunks, scene.area_es)).tiles(scene.ground)

    def activation(self, photo: Photo) -> NDArray[np.float32]:
        """Where MBF looks: a small map from 0 to 1, to be stretched over the photo."""
        return self._networks.activation(load_image(photo))

    def rank_photos(self, place: LonLat, predictions: Iterable[Prediction]) -> list[tuple[str, float]]:
        """MBF's other direction: photos by their likeness to a place, best first."""
        centre_es, scores = self._scene.ground.to_es(place), []
        tiles: dict[int, np.ndarray] = {}
        for prediction in predictions:
            if prediction.descriptor and prediction.shortlist:
                level = tile_level(prediction.shortlist[0].side_m)
                if level not in tiles:
                    tiles[level] = self._scene.gallery.describe_place(centre_es, level)
                scores.append((prediction.photo, float(tiles[level] @ _unpacked(prediction.descriptor))))
        return sorted(scores, key=lambda pair: -pair[1])


def _unpacked(descriptor: bytes) -> np.ndarray:
    return np.frombuffer(descriptor, np.float16).astype(np.float32)


def _decoded_ahead(photos: Iterable[Photo]) -> Iterator[tuple[Photo, Future[Pixels]]]:
    with ThreadPoolExecutor(1, "decode") as pool:
        current = None
        for photo in photos:
            previous, current = current, (photo, pool.submit(load_image, photo))
            if previous:
                yield previous
        if current:
            yield current
