"""A video as photos: frames chosen by time or by distance, with the telemetry of its subtitles."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from geoviewer.flight.join import join
from geoviewer.flight.log import Log, log_from, read_log
from geoviewer.flight.model import MAX_PHOTOS, Flight, ImportOptions
from geoviewer.flight.srt import cue_table
from geoviewer.geo.errors import InputError, LogError
from geoviewer.geo.frames import LonLat, distance_m
from geoviewer.geo.photo import Photo, Recorded

DEFAULT_EVERY_S = 1.0
_CANDIDATE_EVERY_S = 0.1  # of the frames among which distance chooses


def video_name(photo: Photo) -> str:
    """A frame's name without its time; a still's as it is."""
    return photo.name if photo.video_time_s is None else photo.name.rpartition("@")[0]


def read_frames(name: str, path: Path, options: ImportOptions) -> Flight:
    """Decodes only the first frame. Where `every_m` is set, these are the candidates for `thin_frames`."""
    from geoviewer.flight.video import probe_video

    video = probe_video(path)
    every_s = options.every_s or (_CANDIDATE_EVERY_S if options.every_m else DEFAULT_EVERY_S)
    every_s = max(every_s, 1 / video.frame_rate_hz, 0.001)
    count = max(0, math.floor((video.duration_s - 1 / video.frame_rate_hz) / every_s + 1e-6)) + 1
    if count > MAX_PHOTOS:
        raise InputError(f"{name} would give {count:,} frames; the limit is {MAX_PHOTOS:,}. Give a longer --every-s.")
    frames = []
    for time_s in (round(index * every_s, 3) for index in range(count)):
        recorded = Recorded()
        if video.started:
            recorded = Recorded(time=video.started + timedelta(seconds=time_s), sources={"time": "video creation_time"})
        frames.append(Photo(f"{name}@{time_s:.3f}s", path, video.size_px, recorded, time_s))
    try:
        log = _telemetry(path, options)
        return join(frames, log) if log else Flight(tuple(frames))
    except LogError as error:
        return Flight(tuple(frames), notices=(f"{name} was read without its subtitles. {error}",))


def _telemetry(path: Path, options: ImportOptions) -> Log | None:
    from geoviewer.flight.video import embedded_cues

    for suffix in (".SRT", ".srt", ".Srt"):
        if (beside := path.with_suffix(suffix)).is_file():
            is_the_log = options.log and options.log.resolve() == beside.resolve()
            return None if is_the_log else read_log(beside, ImportOptions())
    with suppress(LogError):  # most videos have no telemetry inside
        return log_from(path.name, cue_table(embedded_cues(path)), ImportOptions())
    return None


def thin_frames(flight: Flight, options: ImportOptions) -> Flight:
    """Keeps frames `every_m` apart. Where they have no position, time chooses."""
    every_s = options.every_s or DEFAULT_EVERY_S
    kept = _thinned(flight.photos, options.every_m or 0, every_s)
    names = {photo.name for photo in kept}
    blind = sum(photo.video_time_s is not None and not photo.recorded.position for photo in kept)
    notices = [f"{blind:,} of the frames have no recorded position, and were taken every {every_s:g} s."] * bool(blind)
    return replace(
        flight,
        photos=tuple(kept),
        unmatched_photos=tuple(name for name in flight.unmatched_photos if name in names),
        notices=(*flight.notices, *notices),
    )


def _thinned(photos: Sequence[Photo], every_m: float, every_s: float) -> list[Photo]:
    kept: list[Photo] = []
    last_place: LonLat | None = None
    for photo in photos:
        place = photo.recorded.position
        if photo.video_time_s is None or not kept or kept[-1].path != photo.path:
            is_due = True
        elif place:
            is_due = not last_place or distance_m(last_place, place) >= every_m
        else:
            is_due = photo.video_time_s - (kept[-1].video_time_s or 0) >= every_s - 0.001
        if is_due:
            kept.append(photo)
            last_place = place
    return kept
