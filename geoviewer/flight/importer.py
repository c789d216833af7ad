"""From files and folders to a flight."""

import csv
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from geoviewer.flight.files import Found, find_files, name_files
from geoviewer.flight.model import Flight, ImportOptions, Skipped
from geoviewer.flight.stills import read_still, still_pixels
from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import LonLat, Pixels
from geoviewer.geo.photo import Photo
from geoviewer.geo.settings import Progress

_DEFAULTS = ImportOptions()


def importing(
    inputs: Sequence[Path], options: ImportOptions = _DEFAULTS, known: Sequence[Photo] = ()
) -> Generator[Progress, None, Flight]:
    items = list(find_files(inputs))
    names = name_files([i for i in items if isinstance(i, Found)], {p.path: p.name for p in known})
    photos = []
    for path, name in names.items():
        yield Progress("Reading photos", len(photos), len(names))
        try:
            photos.append(read_still(name, path))
        except PhotoError as error:
            photos.append(Photo(name, path, problem=str(error)))
    return replace(join_log(photos, options), skipped=tuple(i for i in items if isinstance(i, Skipped)))


def import_flight(inputs: Sequence[Path], options: ImportOptions = _DEFAULTS, known: Sequence[Photo] = ()) -> Flight:
    steps = importing(inputs, options, known)
    while True:
        try:
            next(steps)
        except StopIteration as done:
            flight: Flight = done.value
            return flight


def join_log(photos: Sequence[Photo], options: ImportOptions) -> Flight:
    rows = {r["photo"]: r for r in csv.DictReader(options.log.read_text().splitlines())} if options.log else {}
    joined = []
    for photo in photos:
        values = {
            k.replace("alt_agl", "rel_alt"): float(v) for k, v in rows.get(photo.name, {}).items() if v and k != "photo"
        }
        if "lat" in values:
            values["position"] = LonLat(values.pop("lon"), values.pop("lat"))
        joined.append(replace(photo, recorded=replace(photo.recorded, **values)))
    return Flight(tuple(joined))


def read_pixels(photo: Photo, max_side_px: int) -> Pixels:
    return still_pixels(photo.path, max_side_px)
