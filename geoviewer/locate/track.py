"""The flight so far: which photos are beside which, and which of them see the same ground."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import Floats, distance_m
from geoviewer.geo.photo import Photo
from geoviewer.geo.results import Prediction, Record, Status, Verdict
from geoviewer.locate.clues import load_image
from geoviewer.locate.ground import Ground
from geoviewer.locate.links import Features, Link, link

_MIN_MATCHED_SHARE = 0.1
_RUN_WIDTHS = 3
_MAX_STEPS = 50  # in the flight's order: a placed photo farther off than this says nothing


@dataclass(frozen=True, slots=True, eq=False)
class Guess:
    """Where an overlapping photo puts this one."""

    uv_to_es: Floats
    through: str


class Track:
    """Each camera's photos form a sequence of their own, so that wide and thermal frames may alternate."""

    def __init__(self, ground: Ground, earlier: Iterable[Record]) -> None:
        self._ground = ground
        self.records: dict[str, Record] = {}
        self.sequences: dict[object, list[str]] = defaultdict(list)
        self._places: dict[str, tuple[list[str], int]] = {}
        self._links: dict[tuple[str, str], Link | None] = {}
        self._features = lru_cache(100)(self._extract)
        for record in earlier:
            self.enter(record.photo)
            self.records[record.photo.name] = record

    def enter(self, photo: Photo) -> None:
        """A photo that is about to be searched for. It forgets any earlier result, and keeps its place in the order."""
        if photo.name not in self._places:
            sequence = self.sequences[_camera_of(photo)]
            self._places[photo.name] = sequence, len(sequence)
            sequence.append(photo.name)
        self.records[photo.name] = Record.pending(photo)

    def note(self, prediction: Prediction) -> Prediction:
        self.records[prediction.photo] = replace(self.records[prediction.photo], prediction=prediction)
        return prediction

    def prediction(self, name: str) -> Prediction:
        return self.records[name].prediction

    def is_anchor(self, name: str) -> bool:
        """Whether other photos may be placed from this one."""
        record = self.records[name]
        placed = record.prediction.status is Status.LOCATED or bool(record.prediction.through)
        return placed and record.review.verdict is not Verdict.REJECTED

    def uv_to_es(self, name: str) -> Floats:
        placement = self.prediction(name).placement
        assert placement
        return self._ground.uv_to_es(placement)

    def beside(self, name: str, steps: int) -> list[str]:
        """The photos within some steps, nearest first, and the earlier before the later."""
        sequence, index = self._places[name]
        indices = (index + side * step for step in range(1, steps + 1) for side in (-1, 1))
        return [sequence[other] for other in indices if 0 <= other < len(sequence)]

    def anchors_beside(self, name: str, steps: int = _MAX_STEPS) -> Iterator[str]:
        return filter(self.is_anchor, self.beside(name, steps))

    def is_amid_a_run(self, name: str) -> bool:
        """Whether the placed photos beside this one lie together, as they do not in a folder of no order."""
        places = [place for other in self.anchors_beside(name, 3) if (place := self.prediction(other).placement)]
        return len(places) > 1 and distance_m(places[0].centre, places[1].centre) < _RUN_WIDTHS * places[0].width_m

    def is_on_the_map(self, name: str) -> bool:
        """Whether enough of this photo's flight matches the map to rule out one lookalike in another town."""
        searched = [self.prediction(other) for other in self.beside(name, _MAX_STEPS)]
        searched = [other for other in searched if other.status not in (Status.PENDING, Status.FAILED)]
        matched = sum(other.status is Status.LOCATED and not other.through for other in searched)
        return matched >= max(2, _MIN_MATCHED_SHARE * len(searched))

    def in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: self._places[name][1])

    def chain(self, name: str, limit: int) -> list[str]:
        """A photo, the one that placed it, and so on to one that the map placed. Empty if that takes too many."""
        names = [name]
        while through := self.prediction(names[-1]).through:
            if len(names) > limit or through[0] not in self.records or not self.is_anchor(through[0]):
                return []
            names.append(through[0])
        return names

    def link(self, first: str, second: str) -> Link | None:
        if first > second:
            found = self.link(second, first)
            return found and found.reversed()
        if (first, second) not in self._links:
            try:
                self._links[first, second] = link(self._features(first), self._features(second))
            except PhotoError:
                return None
        return self._links[first, second]

    def guess(self, name: str, anchors: Iterable[str]) -> Guess | None:
        for anchor in islice(anchors, 8):
            if found := self.link(name, anchor):
                to_es = self.uv_to_es(anchor) @ found.first_to_second
                return Guess(to_es / (to_es[2] @ np.array([0.5, 0.5, 1])), anchor)
        return None

    def _extract(self, name: str) -> Features:
        return Features.of(load_image(self.records[name].photo))


def _camera_of(photo: Photo) -> object:
    """Resized copies are of the same camera, and a zoom lens beside a wide one is not."""
    recorded, (width, height) = photo.recorded, photo.size_px or (1, 1)
    zoom = recorded.hfov_deg and round(3 * math.log(recorded.hfov_deg))
    return recorded.make, recorded.model, round(width / height, 1), zoom
