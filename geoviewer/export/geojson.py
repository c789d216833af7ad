"""One RFC 7946 FeatureCollection, with a feature to a line so that two exports diff cleanly."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from geoviewer import __version__
from geoviewer.export import shapes
from geoviewer.export.fields import Fields, camera_fields, number, photo_fields, run_fields, standing_fields
from geoviewer.export.info import RunInfo
from geoviewer.geo.frames import LonLat
from geoviewer.geo.results import Record

Json: TypeAlias = dict[str, Any]


def render(records: Sequence[Record], info: RunInfo) -> bytes:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    area = info.settings.search_area
    about = {"version": __version__, **run_fields(info), "search_area": area and list(map(shapes.position, area))}
    body = ",\n".join(map(encode, features(records, info)))
    return f'{{"type":"FeatureCollection",\n"geoviewer":{encode(about)},\n"features":[\n{body}\n]}}\n'.encode()


def features(records: Sequence[Record], info: RunInfo) -> Iterator[Json]:
    run = run_fields(info)
    for record in records:
        placement = record.prediction.placement
        yield _feature("prediction", _point(placement.centre if placement else None), photo_fields(record) | run)
        standing = standing_fields(record)
        for kind, geometry, fields in _other_shapes(record):
            if geometry:
                yield _feature(kind, geometry, standing | fields)
    if track := _one_or_many("LineString", shapes.lines(shapes.track(records))):
        yield _feature("track", track, {})


def _other_shapes(record: Record) -> Iterator[tuple[str, Json | None, Fields]]:
    prediction = record.prediction
    if camera := prediction.camera:
        yield "camera", _point(camera.position), {"altitude_m": number(camera.altitude_m), **camera_fields(camera)}
    if prediction.placement:
        yield "footprint", _polygon(prediction.placement.footprint.tolist()), {}
    if square := prediction.square:
        yield "sqp_square", _polygon(square.corners), {"sqp_altitude_m": number(square.altitude_m)}
    yield "recorded", _point(record.photo.recorded.position), {}
    if record.review.corrected:
        yield "corrected", _polygon(record.review.corrected.footprint.tolist()), {}


def _feature(kind: str, geometry: Json | None, fields: Fields) -> Json:
    identity = f"{kind}:{fields['photo']}" if "photo" in fields else kind
    return {"type": "Feature", "id": identity, "properties": {"kind": kind, **fields}, "geometry": geometry}


def _point(point: LonLat | None) -> Json | None:
    return {"type": "Point", "coordinates": shapes.position(point)} if point and shapes.is_finite([point]) else None


def _polygon(outline: Sequence[Sequence[float]]) -> Json | None:
    return _one_or_many("Polygon", [[ring] for ring in shapes.rings(outline)])


def _one_or_many(kind: str, parts: list[Any]) -> Json | None:
    if len(parts) > 1:
        return {"type": f"Multi{kind}", "coordinates": parts}
    return {"type": kind, "coordinates": parts[0]} if parts else None
