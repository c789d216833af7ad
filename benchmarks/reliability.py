"""Whether a confidence means what it says: python benchmarks/reliability.py CORPUS PLOT.png [MODEL]

Single photos are searched for, with and without hints, on mosaics of several sizes. Half are of somewhere else, and
the others are blurred and partly hidden by degrees. It prints the constants that fit best, for `locate/confidence.py`.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import synthetic
from matplotlib.figure import Figure
from scipy.optimize import minimize

from geoviewer.demo import synthetic_sample
from geoviewer.flight import import_flight
from geoviewer.geo.frames import distance_m
from geoviewer.geo.settings import Device, Hints, Settings
from geoviewer.locate.clues import Clues, load_image
from geoviewer.locate.confidence import LOCATED, UNCERTAIN, match_confidence
from geoviewer.locate.scene import Scene
from geoviewer.locate.search import Search
from geoviewer.mosaic import open_mosaic
from geoviewer.nets.catalogue import resolve
from geoviewer.nets.device import Processor
from geoviewer.nets.networks import Networks

COUNT = 24  # of each kind, on each mosaic


def spoilt(image, random):
    """Blurred, with a band along one side replaced by bare ground."""
    image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 4))
    band = np.rot90(image, random.integers(4))
    band = band[: int(random.uniform(0, 0.85) * len(band))]
    band[:] = np.clip(image.mean((0, 1)) + random.normal(0, 4, (*band.shape[:2], 1)), 0, 255)
    return image


def trials(corpus, scratch):
    """(mosaic, [(photo, true placement or None)]). The last is of a generated town."""
    pairs = synthetic.held_out_pairs(corpus)
    for seed, count in enumerate((9, 25, len(pairs) - 16)):
        own, other = pairs[:count], pairs[count:]
        on, off = (
            synthetic.write_flight(part, synthetic.scattered(part, COUNT, seed), scratch / f"{name}{seed}")
            for name, part in (("on", own), ("off", other))
        )
        cases = [(t.photo, t.placement) for t in on] + [(t.photo, None) for t in off]
        yield synthetic.write_mosaic(own, scratch / f"{seed}.tif"), cases
    # Generated towns are all built of the same parts, which makes each a hard negative for the next.
    town, *others = (synthetic_sample(scratch, seed=seed) for seed in range(3))
    cases = [(photo, town.truth.get(photo.name)) for photo in import_flight([town.photos]).photos]
    yield town.mosaic, cases + [(photo, None) for photo in import_flight([o.photos for o in others]).photos]


def measure(corpus, model, scratch):
    """Rows of (evidence, tries, whether the place is right, whether the town is generated)."""
    networks, rows = Networks(Processor.choose(Device.AUTO), resolve(model)), []
    for path, cases in trials(corpus, scratch):
        scene, random = Scene.of(open_mosaic(path), networks).under(Settings()), np.random.default_rng(0)
        for index, (photo, truth) in enumerate(cases):
            image = spoilt(load_image(photo), random) if truth else load_image(photo)
            hints = Hints.ATTITUDE if index % 2 else Hints.NONE
            search = Search(scene, Clues.gather(image, photo.recorded, hints, scene.ground))
            list(search.look_everywhere())
            if (outcome := search.outcome).fits:
                centre = scene.ground.placement(outcome.fits[0].uv_to_es).centre
                is_right = bool(truth) and distance_m(centre, truth.centre) < 15
                rows.append((outcome.evidence, outcome.tries, is_right, path.stem == "synthetic-town"))
        print(f"{scene.area_es.area / 1e6:.2f} km²: {len(cases)} photos", flush=True)
    return np.array(rows, float)


def report(axes, title, colour, evidence, tries, right):
    def loss(x):
        logits = x[0] * (evidence - x[1] - x[2] * np.log(tries))
        return np.logaddexp(0, np.where(right, -logits, logits)).sum()

    print("{}. Best fit: slope {:.1f}, threshold {:.2f} + {:.2f} ln(tries)".format(title, *minimize(loss, [4, 3, 0]).x))
    print(f"The strongest wrong place has evidence {evidence[right == 0].max():.2f}")
    confidence = np.array(list(map(match_confidence, evidence, tries)))
    bins = np.digitize(confidence, [0.02, UNCERTAIN, LOCATED])
    dots = [(confidence[bins == at].mean(), right[bins == at].mean(), (bins == at).sum()) for at in np.unique(bins)]
    for stated, share, count in dots:
        print(f"| {stated:.3f} | {round(share * count)} of {count} |")
    stated, shares, counts = np.transpose(dots)
    axes.plot(stated, shares, color=colour, label=title)
    axes.scatter(stated, shares, 20 + 3 * counts, colour, alpha=0.7)


def main(scratch, corpus, plot, model=None):
    rows = measure(Path(corpus), model, scratch)
    axes = Figure((4.8, 4), 110, layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for generated, (title, colour) in enumerate((("Aerial imagery", "#0072b2"), ("Generated towns", "#d55e00"))):
        report(axes, title, colour, *rows[rows[:, 3] == generated, :3].T)
    axes.set(xlabel="Stated confidence", ylabel="Share in the right place", title="Area of a dot: number of photos")
    axes.legend()
    axes.figure.savefig(plot)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
