"""`geoviewer demo`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from geoviewer.cli.locate import finish
from geoviewer.cli.output import follow, say


def demo(
    real: Annotated[bool, typer.Option("--real", help="Download a real flight (12 MB) and show that.")] = False,
    headless: Annotated[bool, typer.Option("--headless", help="Write the results, and open no window.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where a headless demo writes.")] = Path("geoviewer-demo"),
) -> None:
    """Locate a flight over a generated town. With no display, write the GeoJSON and a picture."""
    from geoviewer.gui.display import has_display

    if not headless and has_display():
        from geoviewer.gui.app import run

        raise typer.Exit(run(demo="real" if real else "synthetic"))

    from geoviewer.api import Job
    from geoviewer.demo import Sample, downloading_real_sample, synthetic_sample
    from geoviewer.flight import ImportOptions

    samples: list[Sample] = []

    def fetch() -> Iterator[object]:
        samples.append((yield from downloading_real_sample()) if real else synthetic_sample())

    follow(fetch())
    sample = samples[0]
    say(sample.credit)
    with Job(sample.mosaic, sample.photos, ImportOptions(sample.log)) as job:
        job.project.set_mosaic(job.mosaic, synthetic=sample.synthetic, credit=sample.credit)
        finish(job, [out / "demo.geojson", out / "demo.png"])
