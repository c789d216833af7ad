"""CSV: a row for each photo."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from geoviewer.export.fields import Fields, photo_fields, run_fields
from geoviewer.export.info import RunInfo
from geoviewer.export.text import printable
from geoviewer.geo.photo import Photo
from geoviewer.geo.results import Record

# Where a spreadsheet would see a formula begin; in many countries it splits cells at semicolons.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+@-])')


def render(records: Sequence[Record], info: RunInfo) -> bytes:
    run = run_fields(info)
    return csv_bytes(photo_fields(Record.pending(Photo("", Path()))) | run, (photo_fields(r) | run for r in records))


def csv_bytes(header: Iterable[str], rows: Iterable[Fields]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_cell, row.values()) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads names that are not ASCII


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    return _FORMULA_START.sub(r"\1'", printable(value))
