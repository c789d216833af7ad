"""After the last photo: use the whole flight to correct, complete and sharpen the results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import Floats, distance_m
from geoviewer.geo.homography import through
from geoviewer.geo.placement import CENTRE_UV
from geoviewer.geo.results import Prediction, Status
from geoviewer.geo.work import Progress
from geoviewer.locate import cameras
from geoviewer.locate.clues import Clues, load_image
from geoviewer.locate.judge import CUT_SHORT, Judge
from geoviewer.locate.scene import Scene
from geoviewer.locate.track import Track

_TASK = "Solving the flight"
_CONTRADICTION_WIDTHS = 0.25
_ACROSS_STRIPS = 5  # anchors tried from elsewhere in the flight


def solve_flight(scene: Scene, track: Track) -> Iterator[Prediction | Progress]:
    """What a person has reviewed is used, unless rejected, but never changed."""
    for names in track.sequences.values():
        predictions = [track.prediction(name) for name in names if _may_change(track, name)]
        if all(p.solved for p in predictions):
            continue
        yield from _demote_contradicted(track, names)
        yield from _place_the_rest(scene, track, names)
        yield from _solve_together(scene, track, names)
        for name in names:
            if _may_change(track, name) and not track.prediction(name).solved:
                yield track.note(replace(track.prediction(name), solved=True))


def _may_change(track: Track, name: str) -> bool:
    record = track.records[name]
    return not record.review.verdict and record.prediction.status not in (Status.PENDING, Status.FAILED)


def _demote_contradicted(track: Track, names: Sequence[str]) -> Iterator[Prediction | Progress]:
    """A lone match overlaps neither photo beside it on the map. If their pictures do overlap, one is wrong."""

    def on_map(name: str) -> bool:
        return track.is_anchor(name) and not track.prediction(name).through

    def is_lone(name: str) -> bool:
        return not any(on_map(other) and _overlap(track, name, other) for other in track.beside(name, 1))

    demoted = []
    for done, name in enumerate(names):
        if not (on_map(name) and _may_change(track, name) and is_lone(name)):
            continue
        yield Progress(_TASK, done, len(names))
        prediction = track.prediction(name)
        surer = (
            other
            for other in filter(on_map, track.beside(name, 1))
            if not is_lone(other) or (track.prediction(other).confidence or 0) >= (prediction.confidence or 0)
        )
        if (guess := track.guess(name, surer)) and prediction.placement:
            apart_m = np.linalg.norm(through(guess.uv_to_es, CENTRE_UV) - through(track.uv_to_es(name), CENTRE_UV))
            if apart_m > _CONTRADICTION_WIDTHS * prediction.placement.width_m:
                reason = f"It matches the map here, but its overlap with {guess.through} puts it {apart_m:.0f} m away."
                demoted.append(replace(prediction, status=Status.UNCERTAIN, reason=reason, confidence=0.3))
    yield from map(track.note, demoted)
    # What was placed through a photo that has since been demoted, rejected or removed has lost its footing.
    adrift = [name for name in names if track.prediction(name).through and not track.chain(name, len(names))]
    for name in adrift:
        if _may_change(track, name):
            reason = f"It was placed through {track.prediction(name).through[0]}, which is no longer located."
            yield track.note(Prediction(name, Status.NOT_LOCATED, reason, 0.0))


def _overlap(track: Track, first: str, second: str) -> bool:
    a, b = track.prediction(first).placement, track.prediction(second).placement
    return bool(a and b and distance_m(a.centre, b.centre) < a.width_m)


def _place_the_rest(scene: Scene, track: Track, names: Sequence[str]) -> Iterator[Prediction | Progress]:
    """Backwards, then forwards, for as long as a pass places anything."""
    centres_es = {name: through(track.uv_to_es(name), CENTRE_UV) for name in filter(track.is_anchor, names)}
    left = [name for name in names if name not in centres_es and _may_change(track, name)]
    searched_again: set[str] = set()
    count = None
    while left and count != len(left):
        count = len(left)
        left.reverse()
        for done, name in enumerate(left):
            yield Progress(_TASK, done, count)
            anchors = [*track.anchors_beside(name, 2), *_anchors_nearby(track, name, centres_es)]
            guess = track.guess(name, dict.fromkeys(anchors))
            again = (
                track.prediction(name).reason == CUT_SHORT
                and name not in searched_again
                and any(track.anchors_beside(name, 2))
            )
            if not guess and not again:
                continue
            searched_again.add(name)
            photo = track.records[name].photo
            try:
                judge = Judge(
                    scene,
                    track,
                    photo,
                    Clues.gather(load_image(photo), photo.recorded, scene.settings.hints, scene.ground),
                )
            except PhotoError:
                continue
            if prediction := (yield from judge.by_guess(guess) if guess else judge.near_neighbours()):
                yield track.note(prediction)
                if track.is_anchor(name):
                    centres_es[name] = through(track.uv_to_es(name), CENTRE_UV)
        left = [name for name in left if name not in centres_es]


def _anchors_nearby(track: Track, name: str, centres_es: dict[str, Floats]) -> list[str]:
    """Photos of other strips near where the flight was a moment before or after."""
    beside = list(track.anchors_beside(name, 2))[:2]
    if not beside:
        return []
    about_es = np.mean([centres_es[other] for other in beside], 0)
    others, points_es = list(centres_es), np.array(list(centres_es.values()))
    nearest = np.argsort(np.linalg.norm(points_es - about_es, axis=1))[: _ACROSS_STRIPS + len(beside)]
    return [others[index] for index in nearest]


def _solve_together(scene: Scene, track: Track, names: Sequence[str]) -> Iterator[Prediction | Progress]:
    joined = set()
    for done, name in enumerate(names):
        chain = track.chain(name, len(names)) if track.is_anchor(name) else []
        if chain[1:]:
            yield Progress(_TASK, done, len(names))
        if chain and track.prediction(chain[-1]).ties and all(map(track.link, chain, chain[1:])):
            joined.add(name)
    pairs: set[tuple[str, str]] = set()
    for name in track.in_order(joined):
        if through_names := track.prediction(name).through:
            yield Progress(_TASK, 0, 0)
            others = joined.intersection([*through_names, *track.beside(name, 2)])
            pairs.update((min(name, other), max(name, other)) for other in others if track.link(name, other))
    if joined:
        for prediction in (yield from cameras.solve(scene, track, track.in_order(joined), sorted(pairs))):
            if _may_change(track, prediction.photo):
                yield track.note(replace(prediction, solved=True))
