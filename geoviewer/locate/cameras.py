"""From predictions to the solver, and from its solutions back to predictions."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace

import numpy as np

from geoviewer.geo.frames import Floats
from geoviewer.geo.homography import through
from geoviewer.geo.placement import CENTRE_UV
from geoviewer.geo.results import CameraPose, Prediction, Record, Status
from geoviewer.geo.settings import Hints
from geoviewer.geo.work import Progress
from geoviewer.locate.adjust import Shot, Solution, adjust
from geoviewer.locate.clues import MAX_TILT_DEG
from geoviewer.locate.confidence import LOCATED, linked_confidence
from geoviewer.locate.scene import Scene
from geoviewer.locate.ties import Ties
from geoviewer.locate.track import Track
from geoviewer.locate.view import lens_of


def solve(
    scene: Scene, track: Track, names: Sequence[str], pairs: Iterable[tuple[str, str]]
) -> Generator[Progress, None, list[Prediction]]:
    """Placed photos in flight order, with their cameras. Each has ties, or is joined to one that has by `pairs`."""
    index = {name: position for position, name in enumerate(names)}
    links = [(index[a], index[b], found) for a, b in pairs if (found := track.link(a, b))]
    records = [track.records[name] for name in names]
    shots = [_shot(scene, record, track.uv_to_es(name)) for name, record in zip(names, records, strict=True)]
    solutions = yield from adjust(shots, links)
    return [_solved(scene, track, *pair) for pair in zip(records, solutions, strict=True)]


def _shot(scene: Scene, record: Record, uv_to_es: Floats) -> Shot:
    recorded, (width, height) = record.photo.recorded, record.photo.size_px or (4, 3)
    tilt_deg = None if recorded.pitch_deg is None or scene.settings.hints is Hints.NONE else recorded.pitch_deg + 90
    tilt_deg = tilt_deg if tilt_deg is not None and abs(tilt_deg) <= MAX_TILT_DEG else None
    shot = Shot(lens_of(recorded.hfov_deg, width / height), uv_to_es, tilt_deg)
    if not record.prediction.ties:
        return shot
    ties = Ties.unpack(record.prediction.ties)
    ties_es = through(uv_to_es, ties.uv + ties.offsets_uv)
    heights_m = scene.heights_m(np.r_[[through(uv_to_es, CENTRE_UV)], ties_es])
    relief_m = None if heights_m is None else heights_m[1:] - heights_m[0]
    return replace(shot, ties_uv=ties.uv, ties_es=ties_es, tie_weights=ties.weights, tie_heights_m=relief_m)


def _solved(scene: Scene, track: Track, record: Record, solution: Solution) -> Prediction:
    prediction = replace(record.prediction, uncertainty_m=solution.centre_radius_m)
    if prediction.through:
        prediction = _placed_by_links(scene, track, record, prediction, solution)
    if record.photo.recorded.hfov_deg is None:
        return prediction
    ground_m = scene.heights_m(through(solution.uv_to_es, [CENTRE_UV]))
    camera = CameraPose(
        position=scene.ground.points(solution.camera_es)[0],
        altitude_m=solution.height_m,
        pitch_deg=solution.tilt_deg - 90,
        roll_deg=solution.roll_deg,
        uncertainty_m=solution.camera_radius_m,
        elevation_m=None if ground_m is None else float(ground_m[0]) + solution.height_m,
    )
    return replace(prediction, camera=camera, altitude_m=solution.height_m)


def _placed_by_links(
    scene: Scene, track: Track, record: Record, prediction: Prediction, solution: Solution
) -> Prediction:
    """A photo that matched the map keeps its own homography, which bends to the ground. This one takes the solver's."""
    placement = scene.ground.placement(solution.uv_to_es)
    root = track.prediction(track.chain(prediction.photo, len(track.records))[-1])
    confidence = linked_confidence(root.confidence or 0, solution.centre_radius_m / placement.width_m)
    if not track.is_on_the_map(prediction.photo):
        confidence = min(confidence, 0.7)
    reason = f"The map alone could not place it. Placed through its overlap with {prediction.through[0]}"
    return replace(
        prediction,
        status=Status.LOCATED if confidence >= LOCATED else Status.UNCERTAIN,
        reason=reason + ("." if confidence >= LOCATED else ", but too little near it matches the map to be sure."),
        confidence=confidence,
        placement=placement,
        ground_m_per_px=record.photo.ground_m_per_px(placement.width_m),
    )
