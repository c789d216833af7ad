"""The commands. Each imports the window, the rasters and torch only if it needs them."""

import sys
from typing import Annotated

import typer

from geoviewer import __version__
from geoviewer.cli import audit, cache, demo, evaluate, export, fetch, inspect, locate, models, train, window
from geoviewer.cli.output import say
from geoviewer.geo.errors import GeoviewerError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown")
app.command("open")(window.open_window)
for command in (
    demo.demo,
    locate.locate,
    audit.audit,
    export.export,
    inspect.inspect,
    fetch.fetch,
    cache.index,
    cache.cache,
):
    app.command()(command)


app.command(rich_help_panel="Networks")(train.train)
app.command(rich_help_panel="Networks")(evaluate.evaluate)
app.add_typer(models.models, name="models", rich_help_panel="Networks")


@app.callback(invoke_without_command=True)
def start(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Tell where drone photos were taken by matching them to a satellite mosaic. With no command, open the window."""
    if version:
        typer.echo(f"GeoViewer {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        window.open_window()


def main() -> None:
    try:
        app(prog_name="geoviewer")
    except GeoviewerError as error:
        say(f"geoviewer: {error}", error=True)
        sys.exit(2)
