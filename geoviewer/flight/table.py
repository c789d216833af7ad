"""A log's text as headers and rows of cells. This module reads the delimited kinds."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

from geoviewer.flight.columns import UNITS, find_columns
from geoviewer.flight.values import folded
from geoviewer.geo.errors import LogError

Row = tuple[int, list[str]]  # the line's number, and the cells

MAX_LOG_ROWS = 500_000
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 200_000
_MAX_COLUMNS = 2000
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?")
_NUMERIC = re.compile(r"\s*[-+]?\d[\d.,]*\s*")
_ODM_CRS = re.compile(r"(?:\s*#.*\n)*+\s*+(epsg:\d+|\+proj=.*|wgs84 utm (\d+) ?([ns]))[ \t,;]*\n", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Table:
    format: str
    headers: list[str]
    rows: Iterator[Row]  # read once, as they are asked for: a long, wide log would not fit in memory as cells
    crs: str | None = None
    pitch_down_deg: float | None = None


def check_size(count: int, most_a_row: int = 1) -> None:
    """`count` is of rows, or of something that is quicker to count and that a row has only a few of."""
    if count > MAX_LOG_ROWS * most_a_row:
        raise LogError(f"it is over the limit of {MAX_LOG_ROWS:,} rows. Split it by flight.")


def _lines(text: str) -> Iterator[str]:
    check_size(text.count("\n"), most_a_row=3)
    for match in re.finditer(r".*\n|.+", text):
        if match.end() - match.start() > _SAMPLE_CHARACTERS:
            raise LogError(f"a line is over the limit of {_SAMPLE_CHARACTERS:,} characters. Export it again as CSV.")
        yield match[0]


def odm_table(text: str) -> Table | None:
    """OpenDroneMap's geo.txt, if the text starts as one does."""
    first = _ODM_CRS.match(text[:_SAMPLE_CHARACTERS])
    if not first:
        return None
    crs = f"EPSG:32{'6' if first[3] in 'nN' else '7'}{first[2]:0>2}" if first[2] else first[1]

    def rows() -> Iterator[Row]:
        for number, line in enumerate(_lines(text[first.end() :]), first[0].count("\n") + 1):
            cells = line.replace(";", " ").split()
            if cells and not cells[0].startswith("#"):
                unknown_angles = not any(cell.strip("+-0.,") for cell in cells[4:7])
                yield number, cells[: 4 if unknown_angles else 7]

    return Table("ODM geo.txt", ["photo", "lon", "lat", "abs_alt", "yaw", "pitch", "roll"], rows(), crs, 0)


def csv_table(text: str, chosen: Mapping[str, str]) -> Table:
    """Finds the separator and the header, which may lie below a title, or be absent."""
    sample = text[:_SAMPLE_CHARACTERS]
    layout = max((_layout(sample, delimiter, chosen) for delimiter in ",;\t|"), key=_Layout.fit)
    if not layout.known and layout.width <= 1:
        layout = _layout(sample, " ", chosen)
    if not layout.header:
        raise LogError("it holds no table. Export it again as CSV.")
    if len(layout.header) > _MAX_COLUMNS:
        raise LogError(f"it is over the limit of {_MAX_COLUMNS:,} columns. Keep only those that are needed.")

    rows: Iterator[Row] = (row for row in _split(text, layout.delimiter) if row[0] >= layout.line)
    if not layout.known and any(map(_NUMERIC.fullmatch, layout.header)):
        headers = [f"column {number}" for number in range(1, len(layout.header) + 1)]
    else:
        rows = (row for row in rows if row[1] != layout.header and not _SUMMARY.fullmatch(folded(row[1][0])))
        headers, rows = _with_units([cell.strip() for cell in layout.header], rows)
    last_line = None if text.endswith("\n") else text.count("\n") + 1
    return Table("CSV", headers, _checked(rows, len(headers), layout.delimiter, last_line))


@dataclass(frozen=True, slots=True)
class _Layout:
    delimiter: str
    width: int  # how many cells are filled in a usual row
    known: int  # how many of the header's names are
    line: int
    header: list[str]

    def fit(self) -> tuple[int, bool, int]:
        # Where a comma and another separator both split the rows, the commas are decimal ones.
        return self.known, self.width > 1 and self.delimiter != ",", self.width


def _split(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty."""
    lines = map(str.strip, _lines(text)) if delimiter == " " else _lines(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise LogError(f"line {reader.line_num} is not a row of a table ({error}). Export it again as CSV.") from None


def _layout(sample: str, delimiter: str, chosen: Mapping[str, str]) -> _Layout:
    """Of the full rows, the header is the first with the most known names."""
    rows: list[Row] = []
    with suppress(LogError):
        rows = list(islice(_split(sample, delimiter), _SAMPLE_ROWS))
    filled = [sum(1 for cell in cells if cell.strip()) for _, cells in rows]
    width = median_high(filled or [0])
    by_name = {field: header for field, header in chosen.items() if not header.isdigit()}
    layouts = [
        _Layout(delimiter, width, len(find_columns(cells[:_MAX_COLUMNS], by_name)), line, cells)
        for (line, cells), count in zip(rows, filled, strict=True)
        if 2 * count > width
    ]
    return max(layouts, key=_Layout.fit, default=_Layout(delimiter, width, 0, 0, []))


def _with_units(headers: list[str], rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """A row of units below the header becomes part of it."""
    below = list(islice(rows, 1))
    units = [folded(cell).strip("()[]") for _, cells in below for cell in cells]
    if UNITS.isdisjoint(units) or any(map(_NUMERIC.match, units)):
        return headers, chain(below, rows)
    units += [""] * len(headers)
    return [
        f"{header} ({unit})" if unit in UNITS else header for header, unit in zip(headers, units, strict=False)
    ], rows


def _checked(rows: Iterator[Row], width: int, delimiter: str, unended_line: int | None) -> Iterator[Row]:
    """Stops where cells have slipped out of their columns."""
    was_whole = False
    for line, cells in rows:
        extra = cells[width:]
        if any(map(_NUMERIC.fullmatch, extra)) or (len(extra) > 1 and delimiter == "," and not any(extra)):
            raise LogError(
                f"line {line} has {len(cells)} cells under {width} headers. "
                "If its numbers have decimal commas, save it with semicolons between the cells."
            )
        if "\n" in cells[-1] and cells[-1].count(delimiter) >= width:
            raise LogError(f"a quotation mark before line {line} is never closed. Remove it.")
        is_cut_off = line == unended_line and was_whole and len(cells) < width
        was_whole = len(cells) >= width
        yield line, cells[:-1] if is_cut_off else cells
