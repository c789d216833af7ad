"""Score the networks alone on real flights: python benchmarks/networks.py SITE... [--model NAME]...

A site is a folder of `mosaic.tif`, `photos/`, `truth.csv` (a log with headings) and `centres.csv` (the ground at the
centre of some photos).
"""

import argparse
import csv
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import torch

from geoviewer.flight import ImportOptions, import_flight, read_pixels
from geoviewer.geo.frames import Floats, Grid, Pixels
from geoviewer.geo.settings import Device
from geoviewer.locate.ground import rgb
from geoviewer.locate.view import View
from geoviewer.mosaic import open_mosaic
from geoviewer.nets.catalogue import resolve
from geoviewer.nets.device import Processor
from geoviewer.nets.mhfpi import PHOTO_PX
from geoviewer.nets.networks import Networks
from geoviewer.nets.status import SATELLITE_STATUS, drone_status
from geoviewer.training import metrics
from geoviewer.training.position_sets import REACH, WINDOW_PX, WINDOW_SIDES_M

TILES_M = (64, 128, 256)
BLIND_TURNS_DEG = range(0, 360, 30)


class Site:
    def __init__(self, folder: Path) -> None:
        self.mosaic = open_mosaic(folder / "mosaic.tif")
        self.photos = import_flight([folder / "photos"], ImportOptions(log=folder / "truth.csv")).photos
        self._views = {photo.name: View(read_pixels(photo, 768)) for photo in self.photos}
        rows = csv.DictReader((folder / "centres.csv").read_text("utf-8").splitlines())
        self.centres_en = {row["photo"]: self.mosaic.frame.to_en((row["lon"], row["lat"])) for row in rows}

    def north_up(self, name: str, heading_deg: float, side_px: int) -> Pixels:
        return rgb(self._views[name].north_up(heading_deg, self._views[name].short_side, side_px))

    def window(self, centre_en: Floats, side_m: float, side_px: int) -> Pixels:
        west_m, north_m = centre_en + np.array([-1, 1]) * side_m / 2
        return self.mosaic.read(Grid(west_m, north_m, side_m / side_px, side_px, side_px)).rgb


def retrieval(site: Site, networks: Networks) -> dict[str, float]:
    """Tiles of three sizes at half overlap. A right one holds the recorded position."""
    west_m, south_m, east_m, north_m = site.mosaic.bounds
    steps = (
        (np.arange(west_m + n / 4, east_m, n / 2), np.arange(north_m - n / 4, south_m, -n / 2), [n]) for n in TILES_M
    )
    tiles = np.array([tile for axes in steps for tile in product(*axes)])

    def describe(images: list[Pixels], status: int) -> torch.Tensor:
        return networks.descriptors(networks.patches(images), status)

    batches = np.array_split(tiles, len(tiles) // 32 + 1)
    images = ([site.window(tile[:2], tile[2], networks.tile_px) for tile in batch] for batch in batches)
    gallery, figures = torch.cat([describe(batch, SATELLITE_STATUS) for batch in images]), {"tiles": len(tiles)}
    for label, hinted in (("", True), (" blind", False)):
        hits = []
        for photo in site.photos:
            recorded = photo.recorded
            turns = [recorded.heading_deg] if hinted else BLIND_TURNS_DEG
            queries = [site.north_up(photo.name, turn, networks.tile_px) for turn in turns]
            scores = gallery @ describe(queries, drone_status(recorded.rel_alt_m if hinted else None)).T
            ranked = tiles[scores.amax(1).argsort(descending=True)]
            hits.append(np.abs(ranked[:, :2] - site.mosaic.frame.to_en(recorded.position)).max(1) < ranked[:, 2] / 2)
        figures |= {f"R@{count}{label}": 100 * metrics.recall_at(np.array(hits), count) for count in (1, 5, 20)}
    return figures


def positioning(site: Site, networks: Networks) -> dict[str, float]:
    """The paper's protocol: twelve windows of 180 to 463 m that hold the place, and the recorded heading."""
    random, misses, sides_m = np.random.default_rng(0), [], []
    for photo in (photo for photo in site.photos if photo.name in site.centres_en):
        query = site.north_up(photo.name, photo.recorded.heading_deg, PHOTO_PX)
        for side_m in WINDOW_SIDES_M:
            spot = random.uniform(-REACH, REACH, 2)
            window = site.window(site.centres_en[photo.name] - spot * (side_m, -side_m), side_m, WINDOW_PX)
            misses.append(networks.position(window, query) - spot)
            sides_m.append(side_m)
    errors_m = np.linalg.norm(misses, axis=1) * sides_m
    return {"RDS": 100 * metrics.rds(misses)} | {f"MA@{m}": 100 * metrics.ma_at(errors_m, m) for m in (3, 5, 20)}


def presence(site: Site, networks: Networks) -> dict[str, float]:
    """How often MH-FPI says that a photo is in a window of 250 m: its own, and that of the farthest other photo."""
    said = []
    for photo in (photo for photo in site.photos if photo.name in site.centres_en):
        own = site.centres_en[photo.name]
        far = max(site.centres_en.values(), key=lambda other: np.abs(other - own).max())
        probes, keys = networks.encode_photos([site.north_up(photo.name, photo.recorded.heading_deg, PHOTO_PX)])
        logits = networks.heat([site.window(centre, 250, WINDOW_PX) for centre in (own, far)], probes, keys[0])
        said.append(logits.flatten(1).logsumexp(1) > 0)
    return dict(zip(("own", "far"), (100 * torch.stack(said).float().mean(0)).tolist(), strict=True))


def speed(networks: Networks) -> dict[str, float]:
    """Milliseconds of CPU time for one tile, and for one photo in one window."""

    def best_ms(work: Callable[[], object]) -> float:
        times_s = []
        for _ in range(3):
            began_s = time.process_time()
            work()
            times_s.append(time.process_time() - began_s)
        return 1000 * min(times_s)

    tiles = list(np.random.default_rng(0).integers(0, 255, (32, networks.tile_px, networks.tile_px, 3), np.uint8))
    patches, (window, photo) = networks.patches(tiles), (np.zeros((n, n, 3), np.uint8) for n in (WINDOW_PX, PHOTO_PX))
    return {
        "MBF stem": best_ms(lambda: networks.patches(tiles)) / len(tiles),
        "MBF head": best_ms(lambda: networks.descriptors(patches, SATELLITE_STATUS)) / len(tiles),
        "MH-FPI": best_ms(lambda: networks.position(window, photo)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--model", action="append")
    parser.add_argument("--only", nargs="+", default=["retrieval", "positioning", "presence"])
    arguments = parser.parse_args()

    def show(title: str, figures: dict[str, float]) -> None:
        print(f"{title}:", ", ".join(f"{name} {round(value, 1)}" for name, value in figures.items()), flush=True)

    for model in arguments.model or [None]:
        networks = Networks(Processor.choose(Device.AUTO), resolve(model))
        show(f"{networks.manifest.model_id} on the {networks.processor.label}, ms", speed(networks))
        for folder, test in product(arguments.sites, (retrieval, positioning, presence)):
            if test.__name__ in arguments.only:
                show(f"  {folder.name}, {test.__name__}", test(Site(folder), networks))


if __name__ == "__main__":
    main()
