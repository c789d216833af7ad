"""One photo from its pixels to its prediction."""

from collections.abc import Generator
from dataclasses import replace
from itertools import islice, pairwise
from typing import TypeAlias

import numpy as np

from geoviewer.geo.frames import Floats, distance_m
from geoviewer.geo.photo import Photo
from geoviewer.geo.results import Prediction, Rival, Status
from geoviewer.geo.work import Progress
from geoviewer.locate import cameras, paper
from geoviewer.locate.clues import Clues
from geoviewer.locate.confidence import LOCATED, UNCERTAIN, match_confidence, paper_confidence
from geoviewer.locate.scene import MIN_SPAN_MOSAIC_PX, Scene
from geoviewer.locate.search import Neighbour, Outcome, Search, view_for
from geoviewer.locate.shortlist import Ranking
from geoviewer.locate.square import QUICK_WINDOWS, Survey
from geoviewer.locate.ties import Ties
from geoviewer.locate.track import Guess, Track
from geoviewer.locate.verify import Fit
from geoviewer.locate.view import View, centre_of, span_of

CUT_SHORT = "Nothing matches in the part of this large mosaic that was searched. Search deeper, or limit the area."
_SHORTLIST, _RIVALS = 5, 3
_RIVAL_EVIDENCE = 0.7  # of the best place's: above it, the two cannot be told apart
_OBLIQUE_DEG = 15
_SHORT_CHAIN = 2  # this near a match with the map, searching elsewhere is a waste
_MAX_CHAIN = 12  # photos between one that is placed through overlaps and one that the map placed

Work: TypeAlias = Generator[Progress, None, Prediction]


class Judge:
    def __init__(self, scene: Scene, track: Track, photo: Photo, clues: Clues) -> None:
        self._scene, self._track, self._photo, self._clues = scene, track, photo, clues
        anchors = islice(track.anchors_beside(photo.name), 2)
        neighbours = [Neighbour.at(track.uv_to_es(name), clues, track.records[name].photo.recorded) for name in anchors]
        self._search = Search(scene, clues, neighbours)

    def by_all_steps(self) -> Work:
        """Near the photos beside it, then through its overlap with them, and only then everywhere."""
        name, outcome, linked = self._photo.name, self._search.outcome, None
        yield from self._search.look_near()
        if not outcome.located or len(_alike(outcome)) > 1:
            if guess := self._track.guess(name, self._track.anchors_beside(name, 2)):
                linked = yield from self.by_guess(guess)
            if linked and (linked.status is Status.LOCATED or self._track.chain(name, _SHORT_CHAIN)):
                return linked
        if not outcome.located:
            yield from self._search.look_everywhere(self._track.is_amid_a_run(name))
        return linked if linked and not outcome.located else (yield from self._by_map())

    def near_neighbours(self) -> Generator[Progress, None, Prediction | None]:
        yield from self._search.look_near()
        return (yield from self._by_map()) if self._search.outcome.located else None

    def by_guess(self, guess: Guess) -> Generator[Progress, None, Prediction | None]:
        """On the map if it matches there, and otherwise through the photo that it overlaps."""
        view = view_for(self._clues, guess.uv_to_es)
        pose = view.levelled_pose(guess.uv_to_es)
        if not self._scene.allows(centre_of(pose)):
            return None
        fit = self._search.look_at(view, pose)
        if (confidence := match_confidence(fit.evidence, tries=1)) >= LOCATED:
            # The overlap and the map agree, so this place is no less sure than the photo that proposed it.
            confidence = max(confidence, self._track.prediction(guess.through).confidence or 0)
            return (yield from self._on_map(Prediction(self._photo.name, Status.LOCATED, confidence=confidence), fit))
        if not (chain := self._track.chain(guess.through, _MAX_CHAIN)) or not self._track.prediction(chain[-1]).ties:
            return None
        chain.insert(0, self._photo.name)
        if not all(map(self._track.link, chain, chain[1:])):
            return None
        placement = self._scene.ground.placement(pose @ view.uv_to_plane)
        self._track.note(Prediction(chain[0], Status.UNCERTAIN, placement=placement, through=(guess.through,)))
        solved = yield from cameras.solve(self._scene, self._track, self._track.in_order(chain), pairwise(chain))
        prediction = next(one for one in solved if one.photo == chain[0])
        pose = view.levelled_pose(self._scene.ground.uv_to_es(prediction.placement or placement))
        prediction = _surveyed(prediction, self._scene, Survey.take(self._scene, view, pose, QUICK_WINDOWS))
        return _shortlisted(prediction, self._scene, (yield from self._search.shortlist(pose)))

    def _by_map(self) -> Work:
        outcome = self._search.outcome
        prediction = _verdict(self._scene, self._photo, self._clues, outcome)
        if prediction.status is not Status.NOT_LOCATED:
            return (yield from self._on_map(prediction, outcome.fits[0]))
        if outcome.fits:
            heat = Survey.take(self._scene, outcome.fits[0].view, outcome.fits[0].pose, QUICK_WINDOWS[:1]).heat
            prediction = replace(prediction, heat_map=heat.to_map(self._scene.ground))
        return _shortlisted(prediction, self._scene, (yield from self._search.shortlist(None)))

    def _on_map(self, prediction: Prediction, fit: Fit) -> Work:
        scene, fit = self._scene, self._search.verifier(fit.view).polish(fit)
        prediction = _placed(prediction, scene, self._photo, fit.view, fit.pose)
        if ties := Ties.of(fit):
            self._track.note(replace(prediction, ties=ties.pack()))
            prediction = (yield from cameras.solve(scene, self._track, [prediction.photo], ()))[0]
        view, pose = fit.view, fit.pose
        if (
            prediction.camera and prediction.camera.pitch_deg + 90 > _OBLIQUE_DEG
        ):  # the search knew the tilt only roughly
            view = view.tilted(prediction.camera.pitch_deg + 90)
            pose = view.levelled_pose(fit.uv_to_es)
        prediction = _surveyed(prediction, scene, Survey.take(scene, view, pose, QUICK_WINDOWS))
        return _shortlisted(prediction, scene, (yield from self._search.shortlist(fit.pose)))


def by_paper(scene: Scene, photo: Photo, clues: Clues) -> Work:
    ranking, survey, pose = yield from paper.search(scene, clues)
    confidence = paper_confidence(survey) if survey else 0.0
    if not survey or pose is None or confidence < UNCERTAIN:
        reason = "MH-FPI finds no place where the photo and its corners agree."
        heat_map = survey.heat.to_map(scene.ground) if survey else None
        return _shortlisted(
            Prediction(photo.name, Status.NOT_LOCATED, reason, confidence, heat_map=heat_map), scene, ranking
        )
    prediction = Prediction(photo.name, Status.LOCATED, confidence=confidence)
    if confidence < LOCATED:
        prediction = replace(prediction, status=Status.UNCERTAIN, reason="MH-FPI's peaks agree only in part.")
    return _shortlisted(_surveyed(_placed(prediction, scene, photo, clues.view, pose), scene, survey), scene, ranking)


def _verdict(scene: Scene, photo: Photo, clues: Clues, outcome: Outcome) -> Prediction:
    confidence, alike = outcome.confidence, _alike(outcome)
    confidences = [match_confidence(fit.evidence, outcome.tries) for fit in outcome.fits]
    status, reason = Status.LOCATED, None
    if len(alike) > 1:
        apart_m = distance_m(*scene.ground.points([centre_of(fit.pose) for fit in alike[:2]]))
        status, reason = Status.UNCERTAIN, f"The ground repeats: a place {apart_m:.0f} m away matches nearly as well."
        confidences[: len(alike)] = [fit.evidence / sum(other.evidence for other in alike) for fit in alike]
        confidence = confidences[0]
    elif confidence < UNCERTAIN:
        status, reason = Status.NOT_LOCATED, _why_not_located(scene, clues, outcome)
    elif confidence < LOCATED:
        status, reason = Status.UNCERTAIN, "The best place matches too little of the photo to be sure."
    places = islice(zip(outcome.fits, confidences, strict=True), status is not Status.NOT_LOCATED, None)
    rivals = tuple(Rival(scene.ground.placement(fit.uv_to_es), chance) for fit, chance in islice(places, _RIVALS))
    return Prediction(photo.name, status, reason, confidence, rivals=rivals)


def _alike(outcome: Outcome) -> list[Fit]:
    """The places that would each be believed if the others were not there."""
    strong = (fit for fit in outcome.fits if fit.evidence >= _RIVAL_EVIDENCE * outcome.evidence)
    return [fit for fit in strong if match_confidence(fit.evidence, outcome.tries) >= 0.5]


def _why_not_located(scene: Scene, clues: Clues, outcome: Outcome) -> str:
    m_per_px = scene.ground.mosaic.m_per_px
    if not outcome.blocks or (clues.span_m and clues.span_m < MIN_SPAN_MOSAIC_PX * m_per_px):
        return f"The mosaic, at {m_per_px:.3g} m a pixel, is too coarse or too small for this photo."
    if outcome.cut_short:
        return CUT_SHORT
    return "No place on the mosaic matches. The photo may be of somewhere else, or show too little that lasts."


def _placed(prediction: Prediction, scene: Scene, photo: Photo, view: View, pose: Floats) -> Prediction:
    placement = scene.ground.placement(pose @ view.uv_to_plane)
    resolution_m = photo.ground_m_per_px(placement.width_m)
    return replace(
        prediction, placement=placement, altitude_m=view.altitude_m(span_of(pose)), ground_m_per_px=resolution_m
    )


def _surveyed(prediction: Prediction, scene: Scene, survey: Survey) -> Prediction:
    return replace(prediction, heat_map=survey.heat.to_map(scene.ground), square=survey.to_square(scene.ground))


def _shortlisted(prediction: Prediction, scene: Scene, ranking: Ranking | None) -> Prediction:
    if not ranking:
        return prediction
    return replace(
        prediction,
        shortlist=ranking.tiles(scene.ground, _SHORTLIST),
        mbf_rank=ranking.rank_of(scene.ground.to_es(prediction.placement.centre)) if prediction.placement else None,
        descriptor=ranking.query.astype(np.float16).tobytes(),
    )
