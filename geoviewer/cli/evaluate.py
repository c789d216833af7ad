"""`geoviewer evaluate`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from geoviewer.cli import options
from geoviewer.cli.output import follow, say
from geoviewer.geo.settings import Device


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="University-1652, SUES-200, DenseUAV, UL14 or UAV-VisLoc.")],
    model: options.Model = None,
    multi_query: Annotated[int, typer.Option(min=1, help="Average this many drone views of a place into a query.")] = 1,
    shift: Annotated[int, typer.Option(min=0, metavar="PIXELS", help="Shift each query to the right.")] = 0,
    heights: Annotated[bool, typer.Option(help="Score UL14's heights too, which takes five times as long.")] = True,
    limit: Annotated[int | None, typer.Option(min=1, help="Take at most this many queries of each test.")] = None,
    device: options.DeviceChoice = Device.AUTO,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a model on a benchmark: MBF by Recall@K and AP, MH-FPI by RDS, MA@K and height error, in percent."""
    from geoviewer.training.evaluation import Protocol, evaluating

    results = {}

    def events() -> Iterator[object]:
        results.update((yield from evaluating(dataset, Protocol(multi_query, shift, heights, limit), model, device)))

    follow(events())
    if as_json:
        typer.echo(json.dumps(results, indent=1))
        return
    for test, figures in results.items():
        say(test)
        for name, value in figures.items():
            say(f"  {name:<22}{value:>7}")
