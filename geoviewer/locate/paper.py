"""The papers' steps alone: MBF's shortlist, MH-FPI in windows about it, and the square."""

import cmath
import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from geoviewer.geo.frames import Floats
from geoviewer.geo.work import Progress
from geoviewer.locate.clues import USUAL_SPAN_M, Clues
from geoviewer.locate.confidence import LOCATED, paper_confidence
from geoviewer.locate.heat import Probe, Window
from geoviewer.locate.scene import Scene
from geoviewer.locate.shortlist import ANY_HEADING_DEG, Query, Ranking, chunks_in, shortlist_level
from geoviewer.locate.square import MIN_AGREEMENT, PAPER_WINDOWS, QUICK_WINDOWS, Survey
from geoviewer.locate.view import pose_at
from geoviewer.nets.mhfpi import PHOTO_PX

_WINDOW_PX, _PHOTO_SHARE = 384, 0.36
_MAX_WINDOWS, _SURE = 16, 0.98
_TURNS_DEG = (0, -12, 12)


@dataclass(frozen=True, slots=True, eq=False)
class _Place:
    ranking: Ranking
    pose: Floats
    log_odds: float
    confidence: float


def search(scene: Scene, clues: Clues) -> Generator[Progress, None, tuple[Ranking, Survey | None, Floats | None]]:
    """The shortlist, and the survey and pose of the best place in it."""
    view, span_m = clues.view, clues.span_m or USUAL_SPAN_M
    chunks = chunks_in(scene.area_es, shortlist_level(span_m * view.short_side))
    query, best = Query(scene.networks, clues, clues.span_m), None
    for headings_deg in [*([] if clues.heading_deg is None else [(clues.heading_deg,)]), ANY_HEADING_DEG]:
        ranking = yield from scene.gallery.rank(query.at(headings_deg), headings_deg, chunks, scene.area_es)
        for window, heading_deg in _windows(ranking, clues, span_m * view.short_side / _PHOTO_SHARE):
            yield Progress("Searching", 0, 0)
            turns_deg = [heading_deg + turn for turn in _TURNS_DEG]
            heats = Probe(scene, [view.north_up(turn, view.short_side, PHOTO_PX) for turn in turns_deg]).heat(window)
            heat, heading_deg = max(zip(heats, turns_deg, strict=True), key=lambda pair: pair[0].log_odds)
            if (best and heat.log_odds < best.log_odds) or not scene.allows(heat.peak_es):
                continue
            pose = pose_at(heat.peak_es, heading_deg, span_m)
            survey = Survey.take(scene, view, pose, QUICK_WINDOWS)
            if not best or paper_confidence(survey) >= best.confidence:
                best = _Place(ranking, _pose_of(survey, pose), heat.log_odds, paper_confidence(survey))
            if best.confidence >= _SURE:
                break
        if best and best.confidence >= LOCATED:
            break
    if not best:
        return ranking, None, None
    survey = Survey.take(scene, view, best.pose, PAPER_WINDOWS)
    return best.ranking, survey, _pose_of(survey, best.pose)


def _windows(ranking: Ranking, clues: Clues, side_m: float) -> list[tuple[Window, float]]:
    """Windows that hold the ranked tiles well inside them, each with the heading at which its tile matched."""
    places = list(zip(ranking.centres_es, ranking.headings_deg.tolist(), strict=True))
    if clues.near_es is not None and places:
        places.insert(0, min(places, key=lambda place: np.abs(place[0] - clues.near_es).sum()))
    windows: list[tuple[Window, float]] = []
    for centre_es, heading_deg in places:
        if all(
            turn != heading_deg or np.abs(centre_es - window.centre_es).max() > 0.3 * side_m for window, turn in windows
        ):
            windows.append((Window(centre_es, side_m, _WINDOW_PX), heading_deg))
        if len(windows) == _MAX_WINDOWS:
            break
    return windows


def _pose_of(survey: Survey, rough: Floats) -> Floats:
    """MH-FPI's peak, with the square's heading and scale if its points agree on them."""
    turn_and_scale = survey.plane_to_es if survey.agreement >= MIN_AGREEMENT else None
    span_m, heading = cmath.polar(turn_and_scale or complex(*rough[:2, 0]))
    return pose_at(survey.centre_es, math.degrees(heading), span_m)
