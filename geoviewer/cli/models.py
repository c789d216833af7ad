"""`geoviewer models`."""

from pathlib import Path
from typing import Annotated

import typer

from geoviewer.cli.output import say
from geoviewer.geo.errors import ModelError
from geoviewer.nets import catalogue

models = typer.Typer(help="List, verify and import models.")


@models.callback(invoke_without_command=True)
def list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models()


@models.command("list")
def list_models() -> None:
    """Show the names that --model takes."""
    for model in catalogue.list_models():
        say(f"{model.name:<24} {model.summary}")
    say(f"Your own are kept in {catalogue.user_folder()}")


@models.command()
def verify(model: Annotated[str | None, typer.Argument(help="A name or a folder. By default, all.")] = None) -> None:
    """Check the weights against their checksums."""
    faults = []
    for name in [model] if model else [each.name for each in catalogue.list_models()]:
        try:
            catalogue.verify(catalogue.resolve(name))
            say(f"{name} is whole.")
        except ModelError as error:
            faults.append(str(error))
    if faults:
        raise ModelError(" ".join(faults))


@models.command("import")
def import_model(
    source: Annotated[Path, typer.Argument(help="The MBF authors' net_NNN.pth, or a model's folder.")],
    name: Annotated[str | None, typer.Option(help="By default the source's.")] = None,
) -> None:
    """Add a model to your own. Of a checkpoint, only tensors are loaded."""
    folder = catalogue.folder_for(name or source.resolve().stem)
    catalogue.check_unused(folder)
    if source.is_dir():
        catalogue.save_model(folder, source, {})
    else:
        from geoviewer.nets.foreign import import_mbf

        import_mbf(source, folder)
    say(f"Imported to {folder}")
