"""The subtitles in which DJI's drones record a video's telemetry, in each of their dialects."""

import re
from collections.abc import Iterable, Iterator

from geoviewer.flight.table import Row, Table, check_size
from geoviewer.flight.values import folded

_HEADERS = [
    *("video time (s)", "time", "lat", "lon", "rel_alt", "abs_alt"),
    *("gimbal yaw", "gimbal pitch", "gimbal roll", "flight yaw", "focal35", "digital zoom"),
]
_CUE = re.compile(r"^[^\S\n]{0,9}(\d{1,3}):(\d\d):(\d\d(?:[,.]\d{1,6})?)[^\S\n]{0,9}-->.*", re.MULTILINE)
_MAX_CUE_CHARACTERS = 2000
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
_TIME = re.compile(r"\b(\d{4}[-./]\d\d?[-./]\d\d?)[ t]+(\d\d?):(\d\d:\d\d)(?:[.,:](\d{1,3}))?")
_PAIR = re.compile(
    r"(?<![\w.])(latitude|longt?itude|rel_alt|abs_alt|altitude|gb_yaw|gb_pitch|gb_roll|yaw|focal_len|dzoom_ratio|dzoom"
    rf"|barometer|hb|h)(?: *[:(] *| +)({_NUMBER}(?: ?ft)?)"
)
_GROUP = re.compile(r"\b(gps|rtk|[fg]\.pry) *\(([^()]*)\)")


def srt_table(text: str) -> Table | None:
    """None if the text does not start as subtitles do."""
    if not _CUE.search(text[:_MAX_CUE_CHARACTERS]):
        return None
    check_size(text.count("-->"))
    return cue_table(_cues(text))


def _cues(text: str) -> Iterator[tuple[int, float, str]]:
    cues = list(_CUE.finditer(text))
    ends = [cue.start() for cue in cues[1:]]
    # The last cue of a recording that lost power may end in the middle of a number.
    ends.append(len(text.rstrip("0123456789.")))
    line, counted = 1, 0
    for cue, end in zip(cues, ends, strict=True):
        line, counted = line + text.count("\n", counted, cue.start()), cue.start()
        yield line, int(cue[1]) * 3600 + int(cue[2]) * 60 + float(cue[3].replace(",", ".")), text[cue.end() : end]


def cue_table(cues: Iterable[tuple[int, float, str]]) -> Table:
    """From each cue's line number, start in seconds and text."""
    rows: Iterator[Row] = (
        (line, [f"{start_s:.4f}", *_cells(folded(body[:_MAX_CUE_CHARACTERS]))]) for line, start_s, body in cues
    )
    return Table("DJI SRT", _HEADERS, rows, pitch_down_deg=-90)


def _cells(cue: str) -> list[str]:
    pairs = {key: value.replace(",", ".") for key, value in _PAIR.findall(cue)}
    groups = {key: _parts(inside) for key, inside in _GROUP.findall(cue)}

    def first(*keys: str) -> str:
        return next((pairs[key] for key in keys if key in pairs), "")

    lat, lon = first("latitude"), first("longitude", "longtitude")
    if place := groups.get("rtk") or groups.get("gps"):
        # Longitude comes first, except on the Matrice 300, whose third value is a height with its unit.
        lat, lon = place[:2] if place[2].endswith("m") else place[1::-1]
    pitch, roll, yaw = groups.get("g.pry") or (first("gb_pitch"), first("gb_roll"), first("gb_yaw"))
    flight_yaw = groups["f.pry"][2] if "f.pry" in groups else first("yaw")
    time = _TIME.search(cue)
    return [
        f"{time[1]} {time[2]:0>2}:{time[3]}.{time[4] or 0}" if time else "",
        *(lat, lon, first("rel_alt", "h", "barometer", "hb"), first("abs_alt", "altitude")),
        *(yaw, pitch, roll, flight_yaw),
        _unscaled(first("focal_len"), digits=3, places=1),  # older models write 24 mm as 240
        _unscaled(first("dzoom_ratio", "dzoom"), digits=5, places=4),  # and no zoom as 10000
    ]


def _parts(inside: str) -> list[str]:
    """Exactly three."""
    parts = inside.split(",")
    if len(parts) > 4 and "." not in inside:  # decimal commas
        parts = re.findall(r"[-+]?\d+(?:,\d+)?[^,;]*", inside)
    return [*(part.strip() for part in parts), "", "", ""][:3]


def _unscaled(number: str, *, digits: int, places: int) -> str:
    return f"{number}e-{places}" if number.isdigit() and len(number) >= digits else number
