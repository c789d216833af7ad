"""Corrected labels, as a CSV that reads back as a log, or as OpenDroneMap's geo.txt."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from geoviewer.audit import RECORDED, Label, corrected_labels
from geoviewer.export.fields import Fields, heading_number, number, position_fields, standing_fields
from geoviewer.export.info import RunInfo
from geoviewer.export.table import csv_bytes
from geoviewer.export.target import check_target, input_paths, write
from geoviewer.export.text import printable
from geoviewer.geo.errors import ExportError
from geoviewer.geo.results import Record

LABEL_SUFFIXES = (".csv", ".txt")
_SOURCES = {
    "position": "position",
    "height": "height_m",
    "abs_alt": "elevation_m",
    "heading": "heading_deg",
    "pitch": "tilt_deg",
    "hfov": "hfov_deg",
}


def export_labels(records: Sequence[Record], path: Path, info: RunInfo) -> str:
    """`records` are the whole flight's, since the corrections rest on its audit. Returns a line on what changed."""
    check_target(path, [*info.inputs, *input_paths(records, None)], LABEL_SUFFIXES)
    if not records:
        raise ExportError(f"{path.name} was not written: there are no photos. Add some first.")
    labels = corrected_labels(records)
    if path.suffix.lower() == ".csv":
        rows = list(map(_row, records, labels))
        write(path, csv_bytes(rows[0], rows))
    else:
        write(path, _geo_txt(records, labels, path))
    changed = sum(not {*label.sources.values()} <= {RECORDED, ""} for label in labels)
    doubtful = sum(bool(label.unresolved) for label in labels)
    doubts = f" A fault is unresolved in {doubtful:,}." if doubtful else ""
    return (
        f"Values were corrected or filled in for {changed:,} of {len(labels):,} photos, and each row says how.{doubts}"
    )


def _row(record: Record, label: Label) -> Fields:
    standing = standing_fields(record)
    return {
        "photo": standing.pop("photo"),
        **position_fields("", label.position),
        "alt_agl_m": number(label.height_m),
        "abs_alt_m": number(label.elevation_m),
        "heading_deg": heading_number(label.heading_deg),
        "pitch_deg": number(None if label.tilt_deg is None else label.tilt_deg - 90),
        "hfov_deg": number(label.hfov_deg),
        **{f"{name}_source": label.sources[field] for name, field in _SOURCES.items()},
        "unresolved": " or ".join(cause.label for cause in label.unresolved),
        **standing,
    }


def _geo_txt(records: Sequence[Record], labels: Sequence[Label], path: Path) -> bytes:
    """The format has no column for a source, so a comment above each row gives it."""
    names = [PurePosixPath(record.photo.name).name for record in records]
    counts = Counter(names)
    if bad := [name for name in names if counts[name] > 1 or re.search(r"[\s;]|^#", name) or printable(name) != name]:
        raise ExportError(
            f"{path.name} cannot name {printable(bad[0])}: ODM needs names that are unique and have no spaces or odd "
            "characters. Rename the photos, or export the labels as .csv."
        )
    z_name, z_key = (
        ("abs_alt", "abs_alt_m") if any(x.elevation_m is not None for x in labels) else ("height", "alt_agl_m")
    )
    lines = ["EPSG:4326", f"# name lon lat {z_key} yaw pitch roll; a pitch of 0 is straight down"]
    for name, record, label in zip(names, records, labels, strict=True):
        row = _row(record, label)
        if not label.position:
            lines.append(f"# {name} has no position")
            continue
        cells, told = [name, f"{row['lon']:.7f}", f"{row['lat']:.7f}"], ["position"]
        if row[z_key] is not None:
            cells, told = [*cells, str(row[z_key])], [*told, z_name]
            if label.heading_deg is not None and label.tilt_deg is not None:
                cells, told = [*cells, f"{row['heading_deg']} {number(label.tilt_deg)} 0"], [*told, "heading", "pitch"]
        notes = {each: row[f"{each}_source"] for each in told} | {"unresolved": row["unresolved"]}
        lines += ["# " + "; ".join(f"{what}: {note}" for what, note in notes.items() if note), " ".join(cells)]
    return "\n".join([*lines, ""]).encode()
