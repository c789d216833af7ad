"""From files and folders to a flight, and from a photo to its pixels."""

import math
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from geoviewer.flight.columns import LENGTHS
from geoviewer.flight.files import VIDEO_SUFFIXES, Found, find_files, name_files
from geoviewer.flight.join import join
from geoviewer.flight.lens import HFOV_RANGE_DEG
from geoviewer.flight.log import Log, read_log
from geoviewer.flight.model import MAX_PHOTOS, Flight, ImportOptions, Skipped
from geoviewer.flight.sampling import read_frames, thin_frames, video_name
from geoviewer.flight.stills import read_still, still_pixels
from geoviewer.geo.errors import InputError, PhotoError
from geoviewer.geo.frames import Pixels, wrap_deg
from geoviewer.geo.photo import Photo, Recorded
from geoviewer.geo.work import Progress, result_of

_DEFAULTS = ImportOptions()
_SET_BY_USER = "set for the flight"
_FILES_A_STEP = 50
_YAW_DISAGREEMENT_DEG = 20


def importing(
    inputs: Sequence[Path], options: ImportOptions = _DEFAULTS, known: Sequence[Photo] = ()
) -> Generator[Progress, None, Flight]:
    """Reads only headers. A file among the `known` photos keeps its name, and no other file takes that name."""
    _check(options)
    found: list[Found] = []
    skipped: list[Skipped] = []
    for count, item in enumerate(find_files(inputs)):
        if count % _FILES_A_STEP == 0:
            yield Progress("Finding photos", 0, 0)
        if isinstance(item, Skipped):
            skipped.append(item)
        else:
            found.append(item)
            _check_count(len(found))
    if not found:
        reasons = "; ".join(f"{count}: {why}" for why, count in Counter(each.reason for each in skipped).most_common(3))
        raise InputError(
            f"No photos or videos are in {', '.join(map(str, inputs[:3]))}{f' (skipped {reasons})' * bool(skipped)}. "
            "Give JPEG, PNG, TIFF, MP4 or MOV files, or their folder."
        )
    names = name_files(found, {photo.path: video_name(photo) for photo in known})
    read_again = set(names.values())
    others = sum(video_name(photo) not in read_again for photo in known)
    _check_count(others + len(names))
    log = read_log(options.log, options) if options.log else None

    photos: list[Photo] = []
    notices: list[str] = []
    for done, (path, name) in enumerate(names.items()):
        is_video = path.suffix.lower() in VIDEO_SUFFIXES
        if is_video or done % _FILES_A_STEP == 0:
            yield Progress("Reading photos", done, len(names))
        try:
            read = read_frames(name, path, options) if is_video else Flight((read_still(name, path),))
        except PhotoError as error:
            read = Flight((Photo(name, path, problem=str(error)),))
        photos += read.photos
        notices += read.notices
        _check_count(len(photos) // (10 if options.every_m else 1))  # most of the candidates will go
    by_name = {photo.name: photo for photo in known}
    flight = _joined([_keeping(photo, by_name.get(photo.name), log) for photo in photos], log, options)
    if options.every_m:
        flight = thin_frames(flight, options)
    _check_count(others + len(flight.photos))
    return replace(flight, skipped=tuple(skipped), notices=(*notices, *flight.notices, *_doubts(flight.photos)))


def import_flight(inputs: Sequence[Path], options: ImportOptions = _DEFAULTS, known: Sequence[Photo] = ()) -> Flight:
    return result_of(importing(inputs, options, known))


def join_log(photos: Sequence[Photo], options: ImportOptions) -> Flight:
    """A log or a camera for photos that are already imported. Joining a log again replaces what it gave before."""
    _check(options)
    log = read_log(options.log, options) if options.log else None
    return _joined([_without(photo, log) for photo in photos] if log else photos, log, options)


def read_pixels(photo: Photo, max_side_px: int) -> Pixels:
    """Upright RGB, shrunk to fit and never enlarged. Any thread. Raises PhotoError."""
    if photo.problem:
        raise PhotoError(photo.problem)
    if photo.video_time_s is None:
        return still_pixels(photo.path, max_side_px)
    from geoviewer.flight.video import frame_pixels

    return frame_pixels(photo.path, photo.video_time_s, max_side_px)


def _check(options: ImportOptions) -> None:
    if options.hfov_deg is not None and not HFOV_RANGE_DEG[0] <= options.hfov_deg <= HFOV_RANGE_DEG[1]:
        raise InputError("The field of view must be from {} to {} degrees.".format(*HFOV_RANGE_DEG))
    if any(step is not None and not 0 < step < math.inf for step in (options.every_s, options.every_m)):
        raise InputError("The time or distance between a video's frames must be more than 0.")
    if not math.isfinite(options.clock_offset_s or 0):
        raise InputError("The clock offset must be a number of seconds.")
    if options.pitch_down_deg not in (None, -90, 0, 90):
        raise InputError("The pitch that means straight down must be -90, 0 or 90.")
    if options.height_unit not in (None, *LENGTHS):
        raise InputError("The unit of height must be m or ft.")


def _check_count(count: int) -> None:
    if count > MAX_PHOTOS:
        raise InputError(f"The photos are over the limit of {MAX_PHOTOS:,} a project. Split them by flight.")


def _joined(photos: Sequence[Photo], log: Log | None, options: ImportOptions) -> Flight:
    flight = join(photos, log, options.clock_offset_s) if log else Flight(tuple(photos))
    if options.hfov_deg is None:
        return flight

    def with_camera(photo: Photo) -> Photo:
        sources = photo.recorded.sources | {"hfov_deg": _SET_BY_USER}
        return replace(photo, recorded=replace(photo.recorded, hfov_deg=options.hfov_deg, sources=sources))

    return replace(flight, photos=tuple(map(with_camera, flight.photos)))


def _keeping(photo: Photo, known: Photo | None, log: Log | None) -> Photo:
    """A photo that is read again keeps what the user or a log gave it, unless that log is being read again too."""
    if not known or (photo.size_px and known.size_px != photo.size_px):
        return photo
    given = {
        field: source
        for field, source in known.recorded.sources.items()
        if source == _SET_BY_USER or (": " in source and not (log and source.startswith(f"{log.name}: ")))
    }
    values = {field: getattr(known.recorded, field) for field in given}
    return replace(photo, recorded=replace(photo.recorded, **values, sources=photo.recorded.sources | given))


def _without(photo: Photo, log: Log) -> Photo:
    """The photo with its own tags in place of what an earlier join took from this log."""
    recorded = photo.recorded
    stale = {field for field, source in recorded.sources.items() if source.startswith(f"{log.name}: ")}
    if not stale:
        return photo
    try:
        tagged = read_still(photo.name, photo.path).recorded
    except PhotoError:  # a frame, or a file that is away
        tagged = Recorded()
    sources = {field: source for field, source in recorded.sources.items() if field not in stale}
    sources |= {field: source for field, source in tagged.sources.items() if field in stale}
    return replace(photo, recorded=replace(recorded, **{f: getattr(tagged, f) for f in stale}, sources=sources))


def _doubts(photos: Sequence[Photo]) -> Iterator[str]:
    yaws = ((photo.name, photo.recorded.heading_deg, photo.recorded.flight_yaw_deg) for photo in photos)
    apart = [
        name for name, a, b in yaws if a is not None and b is not None and abs(wrap_deg(a - b)) > _YAW_DISAGREEMENT_DEG
    ]
    if apart:
        yield (
            f"The camera's and the airframe's headings differ by over {_YAW_DISAGREEMENT_DEG}° in {len(apart):,} of "
            f"the photos, such as {apart[0]}. The camera's is used."
        )
