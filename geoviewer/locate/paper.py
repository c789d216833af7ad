"""The papers' steps alone: MBF's shortlist, MH-FPI in windows about it, and the square."""

import cmath
import math
from collections.abc import Generator, Iterator, Sequence

import numpy as np
import shapely

from geoviewer.geo.frames import Floats
from geoviewer.geo.settings import Progress
from geoviewer.locate.clues import USUAL_SPAN_M, Clues
from geoviewer.locate.confidence import LOCATED, paper_confidence
from geoviewer.locate.heat import Probe, Window
from geoviewer.locate.scene import Scene
from geoviewer.locate.shortlist import Ranking, tile_level
from geoviewer.locate.square import MIN_AGREEMENT, PAPER_WINDOWS, QUICK_WINDOWS, Survey
from geoviewer.locate.view import pose_at
from geoviewer.nets.mhfpi import PHOTO_PX

_WINDOW_PX, _PHOTO_SHARE = 384, 0.36
_WINDOWS_AT_ONCE, _MAX_WINDOWS = 4, 24
_HEADING_STEP_DEG = 24


def search(scene: Scene, clues: Clues) -> Generator[Progress, None, tuple[Ranking, Survey | None, Floats | None]]:
    """The shortlist, and the survey and pose of the best place in it."""
    view, span_m = clues.view, clues.span_m or USUAL_SPAN_M
    about_es = shapely.get_coordinates(scene.area_es.centroid)[0]
    chunks = scene.gallery.chunks(tile_level(span_m * view.short_side), scene.area_es, about_es)
    queries = scene.gallery.queries(view, clues.heading_deg, clues.altitude_m)
    ranking = yield from scene.gallery.rank(queries, chunks, scene.area_es)
    centres_es = [*([] if clues.near_es is None else [clues.near_es]), *ranking.centres_es]
    windows = _covering(centres_es, span_m * view.short_side / _PHOTO_SHARE)
    best: tuple[float, Floats] | None = None
    for headings_deg in _headings(clues.heading_deg):
        probe = Probe(scene, [view.north_up(heading, view.short_side, PHOTO_PX) for heading in headings_deg])
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            yield Progress("Searching", 0, 0)
            heats = [
                pair
                for window in windows[start:][:_WINDOWS_AT_ONCE]
                for pair in zip(probe.heat(window), headings_deg, strict=True)
            ]
            heat, heading_deg = max(heats, key=lambda pair: pair[0].strength * scene.allows(pair[0].peak_es))
            pose = pose_at(heat.peak_es, heading_deg, span_m)
            survey = Survey.take(scene, view, pose, QUICK_WINDOWS)
            if scene.allows(survey.centre_es) and (not best or paper_confidence(survey) > best[0]):
                best = paper_confidence(survey), _pose_of(survey, pose)
            if best and best[0] >= LOCATED:
                break
        if best and best[0] >= LOCATED:
            break
    if not best:
        return ranking, None, None
    survey = Survey.take(scene, view, best[1], PAPER_WINDOWS)
    return ranking, survey, _pose_of(survey, best[1])


def _headings(logged_deg: float | None) -> Iterator[Sequence[float]]:
    if logged_deg is not None:
        yield [logged_deg]
    yield range(0, 360, _HEADING_STEP_DEG)


def _covering(centres_es: Sequence[Floats], side_m: float) -> list[Window]:
    """Windows that hold the points well inside them, in the points' order."""
    windows: list[Window] = []
    for centre_es in centres_es:
        if all(np.abs(centre_es - window.centre_es).max() > 0.3 * side_m for window in windows):
            windows.append(Window(centre_es, side_m, _WINDOW_PX))
        if len(windows) == _MAX_WINDOWS:
            break
    return windows


def _pose_of(survey: Survey, rough: Floats) -> Floats:
    """MH-FPI's peak, with the square's heading and scale if its points agree on them."""
    turn_and_scale = survey.plane_to_es if survey.agreement >= MIN_AGREEMENT else None
    span_m, heading = cmath.polar(turn_and_scale or complex(*rough[:2, 0]))
    return pose_at(survey.centre_es, math.degrees(heading), span_m)
