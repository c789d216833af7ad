"""Made-up photos, results and mosaics."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from geoviewer.geo.frames import LocalFrame, LonLat
from geoviewer.geo.photo import Photo, Recorded
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import CameraPose, HeatMap, Prediction, Record, Review, Rival, Square, Status, Tile

ORIGIN = LonLat(8.5, 47.4)
AWKWARD_NAMES = (
    "=1+1.jpg",
    "<img src=x onerror=alert(1)>.jpg",
    "</script><script>alert(1)</script>.jpg",
    "{{7*7}}{% raw %}.jpg",
    "`${alert(1)}`.jpg",
    '$\\frac$ & ]]> "it\'s";=2.jpg',
    "bell\x07\r\nline.jpg",
    "caf\udce9.jpg",
    "航拍/照片 1.jpg",
)
_REASONS = {
    Status.UNCERTAIN: "Too few matches agree.",
    Status.NOT_LOCATED: "Nothing on the mosaic matches.",
    Status.FAILED: "The file is cut off.",
}
_cells = np.arange(96) - 47.5
_HEAT = (255 * np.exp(-(_cells[:, None] ** 2 + _cells**2) / 60)).astype(np.uint8).tobytes()


def make_photo(name="a.jpg", position=ORIGIN, folder=Path("/flights/made-up"), **recorded):
    """`recorded` replaces fields of Recorded. No file is written."""
    values = {"position": position, "rel_alt_m": 80.0, "heading_deg": 30.0, "pitch_deg": -90.0, "hfov_deg": 73.7}
    return Photo(name, folder / name, (4000, 3000), Recorded(**values | recorded))


def make_prediction(name="a.jpg", status=Status.LOCATED, centre=ORIGIN, heading_deg=30.0, altitude_m=80.0):
    """With every field that the status allows."""
    if status in (Status.FAILED, Status.PENDING):
        return Prediction(name, status, _REASONS.get(status))
    frame = LocalFrame(centre)
    searched = Prediction(
        name,
        status,
        _REASONS.get(status),
        confidence={Status.LOCATED: 0.97, Status.UNCERTAIN: 0.45}.get(status, 0.03),
        heat_map=HeatMap(Placement.overhead(centre, 300, 300), 96, _HEAT, frame.point((1, 1))),
        shortlist=tuple(Tile(frame.point((60 * n, 0)), 120.0, 0.8 - n / 10) for n in range(5)),
        descriptor=np.full(512, 512**-0.5, np.float16).tobytes(),
        rivals=(Rival(Placement.overhead(frame.point((150, 90)), 120, 90), 0.02),),
    )
    if status == Status.NOT_LOCATED:
        return searched
    placement = Placement.overhead(centre, 1.5 * altitude_m, 1.125 * altitude_m, heading_deg)
    corners_uv = [(0.35, 0.3), (0.65, 0.3), (0.65, 0.7), (0.35, 0.7)]
    corners = tuple(map(LonLat.of, placement.lonlat_at(corners_uv)))
    raw = tuple(tuple(LonLat(lon + 1e-5 * n, lat - 1e-5 * n) for n in range(-2, 3)) for lon, lat in corners)
    return replace(
        searched,
        placement=placement,
        camera=CameraPose(centre, altitude_m, -90.0),
        altitude_m=altitude_m,
        ground_m_per_px=1.5 * altitude_m / 4000,
        square=Square(corners, raw, 1.03 * altitude_m, 0.9 * altitude_m),
        mbf_rank=1,
    )


def make_record(name="a.jpg", status=Status.LOCATED, centre=ORIGIN, off_en=(3.0, 4.0), review=None, **photo):
    """The prediction lies `off_en` metres east and north of the recorded position; None records no position."""
    position = LocalFrame(centre).point(np.negative(off_en)) if off_en else None
    return Record(make_photo(name, position, **photo), make_prediction(name, status, centre), review or Review())


def make_flight(count=24, origin=ORIGIN, folder=Path("/flights/made-up")):
    """Survey lines over 400 m by 280 m. Of every twelve photos one is uncertain, one not located and one failed."""
    frame, rng, per_line = LocalFrame(origin), np.random.default_rng(0), math.ceil(math.sqrt(1.5 * count))
    records = []
    for n in range(count):
        line, step = divmod(n, per_line)
        way = -1 if line % 2 else 1
        en = np.array([way * 400 * ((step + 0.5) / per_line - 0.5), 420 * (line + 0.5) / per_line - 140])
        name, time = f"IMG_{n + 1:04}.jpg", datetime(2024, 6, 1, 10) + timedelta(seconds=2 * n)
        status = {4: Status.UNCERTAIN, 7: Status.NOT_LOCATED, 10: Status.FAILED}.get(n % 12, Status.LOCATED)
        photo = make_photo(name, frame.point(en + rng.normal(0, 2.5, 2)), folder, time=time)
        prediction = make_prediction(name, status, frame.point(en), 90 * way % 360, rng.normal(78, 1.5))
        records.append(Record(photo, prediction))
    return records


def write_mosaic(path, origin=ORIGIN, seed=0):
    """A GeoTIFF of coloured fields, 600 m square at 1 m a pixel, centred on `origin`."""
    fields = np.random.default_rng(seed).integers(50, 150, (3, 15, 15), np.uint8)
    place = {"crs": LocalFrame(origin).crs, "transform": Affine(1, 0, -300, 0, -1, 300)}
    with rasterio.open(path, "w", "GTiff", 600, 600, 3, dtype="uint8", **place) as raster:
        raster.write(fields.repeat(40, 1).repeat(40, 2))
    return path
