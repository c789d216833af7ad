"""`geoviewer audit`."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoviewer.cli.output import say

if TYPE_CHECKING:
    from geoviewer.audit import Audit

_PHOTOS_SHOWN, _WIDTH = 10, 100


def audit(
    project: Annotated[Path, typer.Argument(help="A .geoviewer file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every photo's figures.")] = False,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write corrected labels: a .csv, or a .txt for OpenDroneMap.")
    ] = None,
) -> None:
    """Say what is wrong with the recorded positions, headings and heights."""
    from geoviewer import audit as audits
    from geoviewer.export import export_labels
    from geoviewer.project import Project

    with Project.open(project) as opened:
        records, info = opened.records(), opened.info
    summary = export_labels(records, labels, info) if labels else None
    result = audits.audit(records)
    if as_json:
        typer.echo(json.dumps(asdict(result), indent=1, allow_nan=False))
    else:
        for line in _lines(result):
            say(line)
    if summary:
        say(f"Wrote {labels}. {summary}", error=as_json)


def _lines(result: "Audit") -> Iterator[str]:
    yield from (result.headline, *result.notes)
    for number, finding in enumerate(result.findings, 1):
        yield from ("", f"{number}. {finding.title}")
        for text in (finding.evidence, finding.remedy):
            yield from textwrap.wrap(
                text, _WIDTH, initial_indent="   ", subsequent_indent="   ", break_on_hyphens=False
            )
    if suspects := result.suspects:
        yield from ("", f"Worth a look: {len(suspects):,}. Those that disagree most with their records:")
        yield from (f"   {each.photo}: {each.description}" for each in suspects[:_PHOTOS_SHOWN])
