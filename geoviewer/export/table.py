"""CSV: a row for each photo."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from geoviewer.export.fields import photo_fields, run_fields
from geoviewer.export.info import RunInfo
from geoviewer.export.text import printable
from geoviewer.geo.photo import Photo
from geoviewer.geo.results import Record

# Where a spreadsheet would see a formula begin; in many countries it splits cells at semicolons.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+@-])')


def render(records: Sequence[Record], info: RunInfo) -> bytes:
    run, text = run_fields(info), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(photo_fields(Record.pending(Photo("", Path()))) | run)
    writer.writerows(map(_cell, (photo_fields(record) | run).values()) for record in records)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads names that are not ASCII


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    return _FORMULA_START.sub(r"\1'", printable(value))
