"""Tables that give the corners of plain images, as WildNav and UAV-VisLoc ship them."""

import re
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from geoviewer.flight.log import open_table
from geoviewer.flight.model import ImportOptions
from geoviewer.flight.table import Table
from geoviewer.flight.values import folded, parse_degrees
from geoviewer.geo.errors import LogError, MosaicError
from geoviewer.mosaic.georeference import Corners

TABLE_SUFFIXES = (".csv", ".tsv")
_MAX_BYTES = 4 << 20
_UPPER_LEFT, _LOWER_RIGHT = (
    "(topleft|lefttop|upperleft|lt|tl|ul|nw)",
    "(bottomright|rightbottom|lowerright|rb|br|lr|se)",
)
_LON, _LAT = "(longitude|long|lon|lng)", "(latitude|lat)"
# Headers, in small letters alone: the image's name, then its edges in the order of `Corners`.
_COLUMNS = (
    "(file|map|image|tile)(name|path)?|name",
    f"{_UPPER_LEFT}{_LON}(map)?|west",
    f"{_LOWER_RIGHT}{_LAT}(map)?|south",
    f"{_LOWER_RIGHT}{_LON}(map)?|east",
    f"{_UPPER_LEFT}{_LAT}(map)?|north",
)


def is_corner_table(path: Path) -> bool:
    return _found(path) is not None


def read_corners(path: Path) -> dict[str, Corners]:
    """Each image's corners, by its name as written."""
    if not (found := _found(path)):
        raise MosaicError(
            f"{path.name} is not a table of tile corners, or is over {_MAX_BYTES >> 20} MB. "
            "It needs the columns filename, top_left_lat, top_left_lon, bottom_right_lat and bottom_right_lon."
        )
    table, columns = found
    corners: dict[str, Corners] = {}
    try:
        for line, cells in table.rows:
            name, *edges = (cells[index].strip() if index < len(cells) else "" for index in columns)
            if cells[0].startswith("#") or not any(edges):
                continue
            west, south, east, north = (_degrees(line, *edge) for edge in zip(edges, ("ew", "ns") * 2, strict=True))
            if corners.setdefault(name, (west, south, east, north)) != (west, south, east, north):
                raise LogError(f"line {line} gives {name[:60]} other corners than an earlier line. Remove one.")
    except LogError as error:
        raise MosaicError(f"{path.name}: {error}") from error
    return corners


def tables_in(folder: Path) -> tuple[Path, ...]:
    return _tables_in(folder, folder.stat().st_mtime_ns)


def table_entry(image: Path) -> tuple[Corners, Path] | None:
    """An image's corners, from a table beside it or one folder up, and that table."""
    for table in (*tables_in(image.parent), *tables_in(image.parent.parent)):
        if corners := _by_match_name(table, table.stat().st_mtime_ns).get(match_name(image.name)):
            return corners, table
    return None


def match_name(name: str) -> str:
    """What must agree between a row and a file. UAV-VisLoc writes 03.tif for satellite03.tif."""
    return folded(PureWindowsPath(name).name).removeprefix("satellite")


# These two are asked for each of thousands of files in a folder.
@lru_cache(maxsize=16)
def _tables_in(folder: Path, _changed_ns: int) -> tuple[Path, ...]:
    return tuple(filter(is_corner_table, sorted(folder.glob("*.*"))))


@lru_cache(maxsize=16)
def _by_match_name(table: Path, _changed_ns: int) -> dict[str, Corners | None]:
    matched: dict[str, Corners | None] = {}
    for name, corners in read_corners(table).items():
        matched[match_name(name)] = None if match_name(name) in matched else corners
    return matched


def _found(path: Path) -> tuple[Table, list[int]] | None:
    if path.suffix.lower() not in TABLE_SUFFIXES or not path.is_file() or path.stat().st_size > _MAX_BYTES:
        return None
    try:
        table = open_table(path, ImportOptions())
    except LogError:
        return None
    headers = [re.sub(r"\(.*|[^a-z]", "", folded(header)) for header in table.headers]
    columns = [[index for index, header in enumerate(headers) if re.fullmatch(name, header)] for name in _COLUMNS]
    return (table, [indexes[0] for indexes in columns]) if all(columns) else None


def _degrees(line: int, cell: str, hemispheres: str) -> float:
    text = folded(cell).replace(",", ".")
    try:
        return float(text) if re.search(r"\de[-+]?\d", text) else parse_degrees(text, hemispheres)
    except ValueError:
        raise LogError(f"{cell[:40]!r} on line {line} is not a number of degrees. Correct it.") from None
