"""Time every feature on a site: python benchmarks/speed.py SITE [PART...] [--mosaic FILE] [--peer COMMAND]

A site is a folder of `mosaic.tif`, `photos/` and, if the photos have no tags, `truth.csv` as their log. `--mosaic`
takes a larger one in its place. The peer's command is run as given, and with `--blind` added; it has to print its
median time a photo as `ms=123`.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import wraps
from inspect import isgeneratorfunction
from pathlib import Path
from statistics import median

from geoviewer import Hints, ImportOptions, Job, Prediction, Settings, Status
from geoviewer.geo.work import result_of

ROOT = Path(__file__).resolve().parents[1]


@contextmanager
def timed(title):
    start = time.perf_counter()
    yield
    print(f"| {title} | {time.perf_counter() - start:.2f} s |", flush=True)


class Site:
    def __init__(self, arguments, scratch):
        self.mosaic, self.photos = arguments.mosaic or arguments.site / "mosaic.tif", arguments.site / "photos"
        self.log = arguments.site / "truth.csv" if (arguments.site / "truth.csv").exists() else None
        self.peer, self.scratch = arguments.peer, scratch

    def empty_the_cache(self):
        os.environ["GEOVIEWER_CACHE"] = tempfile.mkdtemp(dir=self.scratch)

    def command(self, title, *arguments):
        with timed(title):
            subprocess.run([sys.executable, "-m", "geoviewer", *map(str, arguments)], check=True, capture_output=True)

    def locate(self, title, *options, photos=None):
        inputs = self.mosaic, photos or self.photos, *(("--log", self.log) if self.log else ())
        self.command(title, "locate", *inputs, "-o", self.scratch / "out.geojson", *options)

    def run(self, title, hints=Hints.ATTITUDE):
        """Gives the median and the mean seconds a photo."""
        seconds, start = {}, time.perf_counter()
        with Job(self.mosaic, self.photos, ImportOptions(self.log), Settings(hints)) as job:
            last = start
            for event in job.run():
                if isinstance(event, Prediction) and event.photo not in seconds:
                    seconds[event.photo], last = time.perf_counter() - last, time.perf_counter()
            end, located = time.perf_counter(), sum(r.prediction.status is Status.LOCATED for r in job.records)
        times = median(seconds.values()), (end - start) / len(seconds)
        print(
            f"| {title} ({job.device_label}) | {located} of {len(seconds)} located; median {times[0]:.3f} s, "
            f"mean {times[1]:.3f} s a photo; first after {next(iter(seconds.values())):.1f} s; "
            f"solve {end - last:.2f} s |",
            flush=True,
        )
        return times


def cli(site):
    site.command("CLI: start-up", "--version")
    site.empty_the_cache()
    site.locate("CLI: the flight, with nothing indexed")
    site.locate("CLI: the flight, indexed")
    site.locate("CLI: one photo, indexed", photos=min(site.photos.iterdir()))


def index(site):
    from geoviewer.mosaic import cache_size_bytes

    site.empty_the_cache()
    site.command("CLI: index the whole mosaic", "index", site.mosaic)
    print(f"| Size of the index | {cache_size_bytes() / 1e6:.0f} MB |")


def api(site):
    import geoviewer.locate.pipeline  # noqa: F401 (start-up is timed apart)

    for hints, flags in ((Hints.ATTITUDE, []), (Hints.NONE, ["--blind"])):
        site.run(f"API: hints {hints}, first run", hints)
        ours = site.run(f"API: hints {hints}, indexed", hints)
        if site.peer:
            printed = subprocess.run(
                [*shlex.split(site.peer), *flags], check=True, capture_output=True, text=True
            ).stdout
            theirs = float(re.findall(r"ms=([\d.]+)", printed)[-1]) / 1000
            print(f"| The peer | {theirs:.2f} s: {theirs / ours[0]:.1f} × our median, {theirs / ours[1]:.1f} × mean |")


def float32(site):
    os.environ["GEOVIEWER_FLOAT32"] = "1"
    site.run("API: first run")
    site.run("API: indexed")
    del os.environ["GEOVIEWER_FLOAT32"]


def steps(site):
    from geoviewer.locate import cameras, square, sweep, track, verify
    from geoviewer.locate.shortlist import Gallery, Query

    seconds, originals = Counter(), []

    def watch(step, owner, name):
        original = getattr(owner, name)

        @wraps(original)
        def watched(*arguments):
            start = time.perf_counter()
            result = original(*arguments)
            result = result_of(result) if isgeneratorfunction(original) else result
            seconds[step] += time.perf_counter() - start
            return finished(result) if isgeneratorfunction(original) else result

        originals.append((owner, name, vars(owner)[name]))
        setattr(owner, name, watched)

    def finished(result):
        yield from ()
        return result

    for step, *targets in (
        ("1. Shortlist", (Query, "at"), (Gallery, "rank")),
        ("2. Sweep", (sweep.Sweep, "fans"), (sweep.Sweep, "peaks")),
        ("3. Verify", (verify.Verifier, "__init__"), (verify.Verifier, "check"), (verify.Verifier, "polish")),
        ("4 and 5. Heat map and square", (square.Survey, "take")),
        ("Overlaps and cameras", (track.Track, "guess"), (cameras, "solve")),
    ):
        for target in targets:
            watch(step, *target)
    site.run("API: step by step")
    for step, total in sorted(seconds.items()):
        print(f"| {step} | {1000 * total / len(list(site.photos.iterdir())):.0f} ms a photo |")
    for original in originals:
        setattr(*original)


def files(site):
    """On made-up results, as no site has so many."""
    sys.path.insert(0, str(ROOT))
    from geoviewer.audit import audit
    from geoviewer.export import export
    from geoviewer.flight import import_flight
    from geoviewer.project import Project
    from tests.factories import make_flight

    with timed("Import the site's photos"):
        import_flight([site.photos], ImportOptions(site.log))
    for count in (1000, 10_000):
        records, path = make_flight(count), site.scratch / f"{count}.geoviewer"
        with Project.create(path) as project:
            project.add_photos(record.photo for record in records)
            project.save_predictions(record.prediction for record in records)
        with timed(f"{count:,} results: reopen the project"), Project.open(path) as project:
            records, info = project.records(), project.info
        with timed(f"{count:,} results: audit"):
            audit(records)
        for suffix in (".geojson", ".csv", ".kml", ".html", ".png"):
            with timed(f"{count:,} results: export {suffix}"):
                export(records, path.with_suffix(suffix), info)


def training(site):
    for net in ("aligner", "mbf", "mhfpi"):
        options = "--steps", 10, "-o", site.scratch / net
        site.command(f"CLI: train {net} for 10 steps, with set-up and validation", "train", net, site.mosaic, *options)


def window(_site):
    subprocess.run([sys.executable, Path(__file__).with_name("window.py")], check=True)


def main():
    parts = {part.__name__: part for part in (cli, index, api, steps, float32, files, training, window)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--mosaic", type=Path)
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(arguments, Path(scratch))
        site.empty_the_cache()
        for name in arguments.parts or parts:
            parts[name](site)


if __name__ == "__main__":
    main()
