"""`geoviewer train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from geoviewer.cli import options
from geoviewer.cli.output import follow, say
from geoviewer.geo.settings import Device
from geoviewer.nets.catalogue import folder_for
from geoviewer.nets.manifest import Net, Preset
from geoviewer.training.plan import Plan, Start


def train(
    net: Annotated[Net, typer.Argument(help="The network to train. The other two are copied from --model.")],
    data: Annotated[Path, typer.Argument(exists=True, help="A folder of overhead imagery, a mosaic or a benchmark.")],
    output: Annotated[str, typer.Option("--output", "-o", help="A name for the new model, or a path with a slash.")],
    model: options.Model = None,
    preset: Annotated[Preset | None, typer.Option(help="By default the model's.")] = None,
    start: Annotated[
        Start | None,
        typer.Option(help="By default the model's weights, or ImageNet's (a download) for another preset."),
    ] = None,
    minutes: Annotated[float, typer.Option(min=0.01, max=1e6, help="The time for training steps.")] = 10,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of --minutes, for an exact repeat.")] = None,
    seed: int = 0,
    batch: Annotated[int | None, typer.Option(min=2, max=4096, help="By default the preset's.")] = None,
    rate: Annotated[float | None, typer.Option(min=1e-9, max=1, help="The peak learning rate.")] = None,
    all_layers: Annotated[
        bool, typer.Option("--all-layers", help="Train a compact network's first layers too.")
    ] = False,
    device: options.DeviceChoice = Device.AUTO,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint of this command.")] = False,
) -> None:
    """Train one network, and write the weights that do best on held-out places as a new model."""
    plan = Plan(
        net, folder_for(output), model, preset, start, minutes, steps, seed, batch, rate, all_layers, device, resume
    )

    def events() -> Iterator[object]:
        from geoviewer.training.loop import training

        outcome = yield from training(plan, data)
        say(outcome.summary)

    follow(events())
