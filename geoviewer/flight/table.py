"""A log's text as headers and rows of cells. This module reads the delimited kinds."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

from geoviewer.flight.columns import UNITS, find_columns
from geoviewer.flight.values import folded
from geoviewer.geo.errors import LogError

Row = tuple[int, list[str]]  # the line's number, and the cells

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


def lines_of(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def odm_table(text: str) -> Table | None:
    """OpenDroneMap's geo.txt, if the text starts as one does."""
    first = _ODM_CRS.match(text)
    if not first:
        return None
    crs = f"EPSG:32{'6' if first[3] in 'nN' else '7'}{first[2]:0>2}" if first[2] else first[1]

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines_of(text[first.end() :]), first[0].count("\n") + 1):
            cells = line.replace(";", " ").split()
            if cells and not cells[0].startswith("#"):
                unknown_angles = not any(cell.strip("+-0.,") for cell in cells[4:7])
                yield number, cells[: 4 if unknown_angles else 7]

    return Table("ODM geo.txt", ["photo", "lon", "lat", "abs_alt", "yaw", "pitch", "roll"], rows(), crs, 0)


def csv_table(text: str, chosen: Mapping[str, str]) -> Table:
    """Finds the separator and the header, which may lie below a title, or be absent."""
    sample = text[:_SAMPLE_CHARACTERS]
    found = {delimiter: _find_header(sample, delimiter, chosen) for delimiter in ",;\t|"}
    delimiter = max(found, key=lambda each: found[each][0])
    (known, _, width), (line, header) = found[delimiter]
    if not known and width == 1:
        delimiter = " "
        _, (line, header) = _find_header(sample, delimiter, chosen)
    if not header:
        raise LogError("it holds no table. Export it again as CSV.")
    if len(header) > _MAX_COLUMNS:
        raise LogError(f"it is over the limit of {_MAX_COLUMNS:,} columns. Keep only those that are needed.")

    rows = (row for row in _split(text, delimiter) if row[0] >= line)
    if not known and any(map(_NUMERIC.fullmatch, header)):
        headers = [f"column {number}" for number in range(1, len(header) + 1)]
        return Table("CSV", headers, _checked(rows, headers, delimiter))
    rows = (row for row in rows if row[1] != header and not _SUMMARY.fullmatch(row[1][0].strip().lower()))
    headers = [cell.strip() for cell in header]
    below = list(islice(rows, 1))
    units = [folded(cell).strip("()[]") for _, cells in below for cell in cells]
    if not UNITS.isdisjoint(units) and not any(map(_NUMERIC.match, units)):
        units += [""] * len(headers)
        headers, below = [f"{a} ({b})" if b in UNITS else a for a, b in zip(headers, units, strict=False)], []
    return Table("CSV", headers, _checked(chain(below, rows), headers, delimiter))


def _split(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty."""
    lines = map(str.strip, lines_of(text)) if delimiter == " " else lines_of(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise LogError(f"line {reader.line_num} is not a row of a table ({error}). Export it again as CSV.") from None


def _find_header(sample: str, delimiter: str, chosen: Mapping[str, str]) -> tuple[tuple[int, bool, int], Row]:
    """How well a separator fits, and the header that it gives: of the full rows, the one with the most known names."""
    try:
        rows = list(islice(_split(sample, delimiter), _SAMPLE_ROWS))
    except LogError:
        rows = []
    if not rows:
        return (0, False, 0), (0, [])
    filled = [sum(1 for cell in cells if cell.strip()) for _, cells in rows]
    width = median_high(filled)
    by_name = {field: header for field, header in chosen.items() if not header.isdigit()}
    best: tuple[int, bool, int] = (-1, False, 0)
    for row, count in zip(rows, filled, strict=True):
        if 2 * count <= width:
            continue
        cells = row[1][:_MAX_COLUMNS]
        has_numbers = any(map(_NUMERIC.fullmatch, cells))
        known = 0 if has_numbers and best[0] >= 0 else len(find_columns(cells, by_name))
        if known > best[0]:
            best, header = (known, not has_numbers, max(width, count if known else 0)), row
    return best, header


def _checked(rows: Iterator[Row], headers: list[str], delimiter: str) -> Iterator[Row]:
    """Stops where cells have slipped out of their columns."""
    for line, cells in rows:
        extra = cells[len(headers) :]
        if any(map(_NUMERIC.fullmatch, extra)) or (len(extra) > 1 and delimiter == "," and not any(extra)):
            raise LogError(
                f"line {line} has {len(cells)} cells under {len(headers)} headers. "
                "If its numbers have decimal commas, save it with semicolons between the cells."
            )
        if "\n" in cells[-1] and cells[-1].count(delimiter) >= len(headers):
            raise LogError(f"a quotation mark before line {line} is never closed. Remove it.")
        yield line, cells
