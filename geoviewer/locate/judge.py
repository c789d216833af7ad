"""One photo from its pixels to its prediction."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from geoviewer.geo.frames import Floats, distance_m
from geoviewer.geo.photo import Photo
from geoviewer.geo.results import Prediction, Rival, Status
from geoviewer.geo.settings import Progress
from geoviewer.locate import paper
from geoviewer.locate.clues import Clues
from geoviewer.locate.confidence import LOCATED, LOCATED_SUPPORT, UNCERTAIN, match_confidence, paper_confidence
from geoviewer.locate.scene import MIN_SPAN_MOSAIC_PX, Scene
from geoviewer.locate.search import Neighbour, Outcome, Search
from geoviewer.locate.shortlist import Ranking
from geoviewer.locate.square import QUICK_WINDOWS, Survey
from geoviewer.locate.view import View, centre_of, span_of

_SHORTLIST, _RIVALS = 5, 3
_RIVAL_SUPPORT = 0.6  # of the best place's: above it, the two cannot be told apart


def by_all_steps(
    scene: Scene, photo: Photo, clues: Clues, neighbours: Sequence[Neighbour], on_track: bool, only_near: bool = False
) -> Generator[Progress, None, Prediction]:
    search = Search(scene, clues, neighbours)
    yield from search.run(on_track, only_near)
    prediction = _verdict(scene, photo, clues, search.outcome)
    ranking = yield from search.shortlist()
    if not search.outcome.fits:
        return _with_shortlist(prediction, scene, ranking, None)
    best = search.outcome.fits[0]
    if prediction.status is Status.NOT_LOCATED:
        heat = Survey.take(scene, best.view, best.pose, QUICK_WINDOWS[:1]).heat
        return _with_shortlist(replace(prediction, heat_map=heat.to_map(scene.ground)), scene, ranking, None)
    prediction = placed(prediction, scene, photo, best.view, best.pose)
    return _with_shortlist(prediction, scene, ranking, best.pose)


def by_paper(scene: Scene, photo: Photo, clues: Clues) -> Generator[Progress, None, Prediction]:
    ranking, survey, pose = yield from paper.search(scene, clues)
    confidence = paper_confidence(survey) if survey else 0.0
    if not survey or pose is None or confidence < UNCERTAIN:
        heat_map = survey.heat.to_map(scene.ground) if survey else None
        reason = "MH-FPI finds no place where the photo and its corners agree."
        prediction = Prediction(photo.name, Status.NOT_LOCATED, reason, confidence, heat_map=heat_map)
        return _with_shortlist(prediction, scene, ranking, None)
    prediction = Prediction(photo.name, Status.LOCATED, confidence=confidence)
    if confidence < LOCATED:
        prediction = replace(prediction, status=Status.UNCERTAIN, reason="MH-FPI's peaks agree only in part.")
    return _with_shortlist(placed(prediction, scene, photo, clues.view, pose, survey), scene, ranking, pose)


def placed(
    prediction: Prediction, scene: Scene, photo: Photo, view: View, pose: Floats, survey: Survey | None = None
) -> Prediction:
    """With all that follows from a pose, steps 4 and 5 included."""
    survey = survey or Survey.take(scene, view, pose, QUICK_WINDOWS)
    placement = scene.ground.placement(pose @ view.uv_to_plane)
    return replace(
        prediction,
        placement=placement,
        altitude_m=view.altitude_m(span_of(pose)),
        ground_m_per_px=placement.width_m / photo.size_px[0] if photo.size_px else None,
        heat_map=survey.heat.to_map(scene.ground),
        square=survey.to_square(scene.ground),
    )


def _verdict(scene: Scene, photo: Photo, clues: Clues, outcome: Outcome) -> Prediction:
    confidence = match_confidence(outcome.support)
    sure = outcome.support >= LOCATED_SUPPORT
    shown = outcome.fits[1 if confidence >= UNCERTAIN else 0 :][:_RIVALS]
    rivals = [Rival(scene.ground.placement(fit.uv_to_es), match_confidence(fit.support)) for fit in shown]
    status, reason = Status.LOCATED, None
    alike = [fit for fit in outcome.fits if fit.support >= max(_RIVAL_SUPPORT * outcome.support, LOCATED_SUPPORT)]
    if len(alike) > 1:
        apart_m = distance_m(*scene.ground.points([centre_of(fit.pose) for fit in alike[:2]]))
        status, reason = Status.UNCERTAIN, f"The ground repeats: a place {apart_m:.0f} m away matches nearly as well."
        shares = [fit.support / sum(other.support for other in alike) for fit in alike]
        confidence = shares[0]
        rivals[: len(alike) - 1] = [
            replace(rival, confidence=share) for rival, share in zip(rivals, shares[1:], strict=False)
        ]
    elif not sure and confidence >= UNCERTAIN:
        status, reason = Status.UNCERTAIN, "The best place matches too little of the photo to be sure."
    elif not sure:
        status, reason = Status.NOT_LOCATED, _why_not_located(scene, clues, outcome)
    return Prediction(photo.name, status, reason, confidence, rivals=tuple(rivals))


def _why_not_located(scene: Scene, clues: Clues, outcome: Outcome) -> str:
    m_per_px = scene.ground.mosaic.m_per_px
    if not outcome.blocks or (clues.span_m and clues.span_m < MIN_SPAN_MOSAIC_PX * m_per_px):
        return f"The mosaic, at {m_per_px:.3g} m a pixel, is too coarse or too small for this photo."
    if outcome.cut_short:
        return "Nothing matches in the part of this large mosaic that was searched. Search deeper, or limit the area."
    return "No place on the mosaic matches. The photo may be of somewhere else, or show too little that lasts."


def _with_shortlist(prediction: Prediction, scene: Scene, ranking: Ranking | None, pose: Floats | None) -> Prediction:
    if not ranking:
        return prediction
    return replace(
        prediction,
        shortlist=ranking.tiles(scene.ground, _SHORTLIST),
        mbf_rank=None if pose is None else ranking.rank_of(centre_of(pose)),
        descriptor=ranking.query.astype(np.float16).tobytes(),
    )
