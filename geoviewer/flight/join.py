"""Giving each photo its values from a log: by name, by time in a video, or by the clock."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Any

from geoviewer.flight.cameras import find_camera
from geoviewer.flight.lens import Lens, field_of_view
from geoviewer.flight.log import Log
from geoviewer.flight.model import Flight
from geoviewer.flight.values import folded
from geoviewer.geo.errors import LogError
from geoviewer.geo.frames import LonLat, wrap_deg
from geoviewer.geo.photo import Photo, Recorded

_GAP_RANGE_S = (5, 30)  # the longest gap that is bridged is three of the log's usual steps, within this range
_EDGE_S = 1  # how far a row's values hold beyond the log's ends and into a gap
_MAX_DEPTH = 8


def join(photos: Sequence[Photo], log: Log, clock_offset_s: float | None = None) -> Flight:
    """The log's values win over the tags'. Raises LogError if it has nothing for any photo."""
    if "photo" in log.values:
        rows, notices = _rows_by_name(photos, log)
        found = {index: (row, log.recorded(row)) for index, row in rows.items()}
        used = set(rows.values())
        unmatched_rows = tuple(
            f"line {log.lines[row]}: {name}" for row, name in enumerate(log.values["photo"]) if name and row not in used
        )
    else:
        (found, notices), unmatched_rows = _values_by_time(photos, log, clock_offset_s), ()
    return Flight(
        tuple(_merged(photo, log, *found[index]) if index in found else photo for index, photo in enumerate(photos)),
        unmatched_rows=unmatched_rows,
        unmatched_photos=tuple(photo.name for index, photo in enumerate(photos) if index not in found),
        notices=(*log.notices, *notices),
    )


def _merged(photo: Photo, log: Log, row: int, logged: Recorded) -> Photo:
    tagged, sources = photo.recorded, dict(logged.sources)
    if _has_camera_heading(tagged) and not _has_camera_heading(logged):
        sources.pop("heading_deg", None)
    is_tagged_as_absolute = logged.rel_alt_m and tagged.abs_alt_m and abs(logged.rel_alt_m - tagged.abs_alt_m) < 2
    if is_tagged_as_absolute and log.columns["rel_alt_m"].vague:
        del sources["rel_alt_m"]
    values = {field: getattr(logged, field) for field in sources}

    lens = Lens(focal35_mm=log.get("focal35_mm", row), zoom=log.get("zoom", row))
    if lens.focal35_mm and photo.size_px and not (logged.hfov_deg or tagged.hfov_deg):
        view = field_of_view(lens, find_camera(tagged.make, tagged.model, None), photo.size_px)
        if view:
            values["hfov_deg"], sources["hfov_deg"] = view[0], f"{log.name}: {view[1]}"
    return replace(photo, recorded=replace(tagged, **values, sources=tagged.sources | sources))


def _has_camera_heading(recorded: Recorded) -> bool:
    """As opposed to none, or the airframe's."""
    return recorded.sources.get("heading_deg") not in (None, recorded.sources.get("flight_yaw_deg"))


def _rows_by_name(photos: Sequence[Photo], log: Log) -> tuple[dict[int, int], list[str]]:
    """The row for each photo's index. A pair is made only where a name fits one photo, and rows that agree."""
    row_paths = [_parts(name) for name in log.values["photo"]]
    photo_names = [_parts(photo.name) for photo in photos]
    photo_paths = [(*_parts(str(photo.path.parent)), name[-1]) for photo, name in zip(photos, photo_names, strict=True)]
    depths = range(min(_MAX_DEPTH, max(map(len, row_paths))), 0, -1)
    rounds: list[tuple[list[tuple[str, ...]], Callable[[tuple[str, ...]], Hashable]]] = [(photo_names, tuple)]
    rounds += [(photo_paths, partial(_tail, depth, with_suffix)) for with_suffix in (True, False) for depth in depths]

    rows: dict[int, int] = {}
    used: set[int] = set()
    doubtful: set[int] = set()
    for paths, key_of in rounds:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, side_paths in enumerate((paths, row_paths)):
            for index, path in enumerate(side_paths):
                groups[key_of(path)][side].append(index)
        for its_photos, its_rows in groups.values():
            if not its_photos or not its_rows or not used.isdisjoint(its_rows):
                continue
            agree = all(log.recorded(row) == log.recorded(its_rows[0]) for row in its_rows[1:])
            if len(its_photos) > 1 or not agree:
                doubtful.update(its_photos)
            elif its_photos[0] not in rows:
                rows[its_photos[0]] = its_rows[0]
                used.update(its_rows)
        if len(rows) == len(photos):
            break

    notices = []
    if doubtful := doubtful - rows.keys():
        notices.append(
            f"{log.name}: {len(doubtful):,} of the photos, such as {photos[min(doubtful)].name}, share a name with "
            "another photo or have several rows, and got no values. Write each once, with its folder."
        )
    if photos and not rows:
        raise LogError(
            notices[0]
            if notices
            else f"{log.name} names none of the photos: it has {log.get('photo', 0)[:80]!r}, and they have names "
            f"such as {photos[0].name!r}. Check that it is this flight's log."
        )
    return rows, notices


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", folded(path)) if part not in ("", ".")) or ("",)


def _tail(depth: int, with_suffix: bool, parts: tuple[str, ...]) -> tuple[str, ...]:
    return (*parts[-depth:-1], parts[-1] if with_suffix else re.sub(r"\.[a-z]{3,4}$", "", parts[-1]))


def _values_by_time(
    photos: Sequence[Photo], log: Log, offset_s: float | None
) -> tuple[dict[int, tuple[int, Recorded]], list[str]]:
    """The nearest row and the values between rows, for each photo's index."""
    found: dict[int, tuple[int, Recorded]] = {}
    videos = {photo.path for photo in photos if photo.video_time_s is not None}
    if "video_time_s" in log.values and videos:
        own = {path for path in videos if len(videos) == 1 or folded(path.stem) == folded(log.name).rpartition(".")[0]}
        moments = {i: p.video_time_s for i, p in enumerate(photos) if p.path in own and p.video_time_s is not None}
        found = dict(_sampled(log, log.values["video_time_s"], moments, offset_s or 0, with_time=True))
    if found:
        return found, []
    if "time" not in log.values:
        raise LogError(f"{log.name} has only times within a video, and fits none. Give it its video's name.")

    log_is_utc = any(time and time.tzinfo for time in log.values["time"])
    by_utc = {i for i, photo in enumerate(photos) if log_is_utc and offset_s is None and photo.recorded.time_utc}
    times = {i: photo.recorded.time_utc if i in by_utc else photo.recorded.time for i, photo in enumerate(photos)}
    moments = {index: _seconds(time) for index, time in times.items() if time}
    if not moments:
        raise LogError(
            f"{log.name} can be joined only by time, and the photos record none. Use a log with their names."
        )
    clock = _clock(log)
    found = dict(_sampled(log, clock, moments, offset_s or 0, with_time=False))
    if not found:
        apart_s = median(each for each in clock if each is not None) - median(moments.values())
        raise LogError(
            f"{log.name} covers none of the photos' times: its middle is {apart_s / 3600:+.1f} h from theirs. "
            f"If it is this flight's log, try --clock-offset {round(apart_s / 1800) * 1800}."
        )
    if log_is_utc and offset_s is None and found.keys() - by_utc:
        return found, [
            f"{log.name} is in UTC, and the camera's clock was taken to be too. If not, give --clock-offset."
        ]
    return found, []


def _seconds(time: datetime) -> float:
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _clock(log: Log) -> list[float | None]:
    """Each row's moment. Where the clock is cut to seconds or minutes, the elapsed time restores the rest."""
    clock = [_seconds(time) if time else None for time in log.values["time"]]
    elapsed: list[float | None] = log.values.get("elapsed_s", [])
    starts = [a - b for a, b in zip(clock, elapsed, strict=False) if a is not None and b is not None]
    if starts and (start_s := max(starts)) - min(starts) <= 61:
        return [None if each is None else start_s + each for each in elapsed]
    return clock


def _sampled(
    log: Log, clock: Sequence[float | None], moments: dict[int, float], offset_s: float, *, with_time: bool
) -> Iterator[tuple[int, tuple[int, Recorded]]]:
    timed = sorted((moment, row) for row, moment in enumerate(clock) if moment is not None)
    seconds = [moment for moment, _ in timed]
    usual_step_s = median([b - a for a, b in pairwise(seconds) if b > a] or [0])
    longest_gap_s = min(max(3 * usual_step_s, _GAP_RANGE_S[0]), _GAP_RANGE_S[1])
    for index, moment in moments.items():
        moment += offset_s
        after = bisect_right(seconds, moment)
        (start_s, first), (end_s, second) = timed[max(after - 1, 0)], timed[min(after, len(timed) - 1)]
        (apart_s, near), (_, far) = sorted([(abs(moment - start_s), first), (abs(end_s - moment), second)])
        if 0 < end_s - start_s <= longest_gap_s:
            values = _between(log.recorded(near), log.recorded(far), apart_s / (end_s - start_s))
        elif apart_s <= _EDGE_S:
            values = log.recorded(near)
        else:
            continue
        if not with_time:  # the camera's own time must outlast a join with the wrong offset
            values = replace(values, sources={f: s for f, s in values.sources.items() if not f.startswith("time")})
        yield index, (near, values)


def _between(near: Recorded, far: Recorded, share: float) -> Recorded:
    """`share` of the way to `far`, for the values that both have. Angles go the short way round."""
    values: dict[str, Any] = {}
    for field in near.sources.keys() & far.sources.keys() if share else ():
        a, b = getattr(near, field), getattr(far, field)
        if field == "position":
            values[field] = LonLat(wrap_deg(a.lon + share * wrap_deg(b.lon - a.lon)), a.lat + share * (b.lat - a.lat))
        elif field.endswith("_deg"):
            turned = a + share * wrap_deg(b - a)
            values[field] = turned % 360 if field == "heading_deg" else turned
        else:
            values[field] = a + share * (b - a)
    return replace(near, **values)
