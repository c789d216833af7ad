"""What commands print: a progress bar, notices and a summary."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import typer

from geoviewer.geo.plural import counted

if TYPE_CHECKING:
    from geoviewer.geo.results import Record

_REASONS_SHOWN = 10


def say(text: str, *, error: bool = False) -> None:
    """One line. A file's name may hold anything, terminal codes included."""
    typer.echo("".join(c if c.isprintable() else "?" for c in text), err=error)


def follow(events: Iterable[object], photo_count: Callable[[], int] = lambda: 0) -> None:
    """Drive long work to its end, with one bar for the photos and one for whatever is done between them."""
    from rich import progress
    from rich.console import Console

    from geoviewer.geo.results import Prediction
    from geoviewer.geo.work import Notice, Progress

    console, done = Console(stderr=True), set()
    count = progress.TaskProgressColumn("{task.completed}/{task.total}")
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn(), count
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        photos, step = bars.add_task("Locating", visible=False), bars.add_task("", visible=False)
        for event in events:
            match event:
                case Prediction(photo=name):
                    done.add(name)
                    bars.update(photos, completed=len(done), total=max(photo_count(), len(done)), visible=True)
                    bars.update(step, visible=False)
                case Progress(task, completed, total) if total or not done:
                    bars.update(step, description=task, completed=completed, total=total or 1, visible=True)
                case Notice(text):
                    say(text, error=True)


def print_summary(records: Sequence["Record"]) -> None:
    from geoviewer.export.summary import summarise
    from geoviewer.geo.results import Status

    summary = summarise(records)
    counts = [
        f"{summary.statuses[s]} {s.replace('_', ' ')}" for s in Status if summary.statuses[s] or s is Status.LOCATED
    ]
    say(f"{counted(summary.total, 'photo')}: {', '.join(counts)}.")
    others = [record.prediction for record in records if record.prediction.status is not Status.LOCATED]
    for prediction in others[:_REASONS_SHOWN]:
        say(f"  {prediction.photo}: {prediction.reason or prediction.status}")
    if len(others) > _REASONS_SHOWN:
        say(f"  The export gives the reasons for the other {len(others) - _REASONS_SHOWN}.")
    if summary.median_m is not None:
        say(f"Distance from the recorded positions: median {summary.median_m:.1f} m, 90% within {summary.p90_m:.1f} m.")
