"""A model's figures on a benchmark."""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from geoviewer.geo.errors import InputError
from geoviewer.geo.frames import Floats, LonLat, Pixels
from geoviewer.geo.settings import Device
from geoviewer.geo.work import Notice, Progress
from geoviewer.locate import sqp
from geoviewer.nets.catalogue import resolve
from geoviewer.nets.device import Processor
from geoviewer.nets.networks import Networks
from geoviewer.nets.status import SATELLITE_STATUS
from geoviewer.training import metrics
from geoviewer.training.position_sets import Shot, read_position_set
from geoviewer.training.retrieval_sets import Picture, Search, read_retrieval_set

Figures = dict[str, float]  # counts are ints, and the rest percentages
Item = TypeVar("Item")
_CROP_SIDE, _CROP_REACH = 0.5, 0.25  # of the photo's short side
_SHORT_SIDE_PER_HEIGHT = math.sqrt(1.55427 * 3 / 4)  # of UL14's camera, whose 4:3 frame covers 1.55427 heights squared


@dataclass(frozen=True, slots=True)
class Protocol:
    multi_query: int = 1  # how many of a place's drone views make one query
    shift_px: int = 0
    heights: bool = True
    limit: int | None = None  # of the queries in each test


def evaluating(
    root: Path, protocol: Protocol, model: str | None = None, device: Device = Device.AUTO
) -> Generator[Progress | Notice, None, dict[str, Figures]]:
    """The figures of each of the benchmark's tests, by its name."""
    retrieval, positioning = read_retrieval_set(root), read_position_set(root)
    if not (retrieval and retrieval.searches) and not (positioning and positioning.tests):
        raise InputError(
            f"{root} holds no test part of University-1652, SUES-200, DenseUAV, UL14 or UAV-VisLoc. "
            "Name the dataset's top folder."
        )
    networks, results = Networks(Processor.choose(device), resolve(model)), {}
    if retrieval:
        for search in retrieval.searches:
            results[f"{retrieval.name}, {search.name}"] = yield from _search(
                networks, search, protocol, retrieval.positions
            )
    if positioning:
        yield from map(Notice, positioning.notices)
        for name, shots in positioning.tests.items():
            results[f"{positioning.name}, {name}"] = yield from _position(networks, shots, protocol)
    yield from networks.take_notices()
    return results


def _spread(items: Sequence[Item], limit: int | None) -> Sequence[Item]:
    return items[:: math.ceil(len(items) / limit)] if limit else items


def _search(
    networks: Networks, search: Search, protocol: Protocol, positions: dict[str, LonLat]
) -> Generator[Progress, None, Figures]:
    places, by_place = [picture.place for picture in search.gallery], defaultdict(list)
    for query in search.queries:
        by_place[query.place].append(query)
    size = 1 if search.queries[0].status == SATELLITE_STATUS else protocol.multi_query
    answerable = (by_place[place] for place in sorted(by_place.keys() & places))
    groups = [views[start : start + size] for views in answerable for start in range(0, len(views), size)]
    if not groups:
        raise InputError(
            f"No query of {search.name} has its place in {search.gallery[0].path.parents[1]}. Unpack it all."
        )
    chosen = _spread(groups, protocol.limit)
    queries = yield from _describe(networks, chosen, protocol.shift_px, f"Queries, {search.name}")
    gallery = yield from _describe(networks, [[picture] for picture in search.gallery], 0, f"Gallery, {search.name}")

    order, wanted = (queries @ gallery.T).argsort(dim=1, descending=True).numpy(), [group[0].place for group in chosen]
    hits = np.take_along_axis(np.array(wanted)[:, None] == np.array(places), order, 1)
    shares = {f"Recall@{count}": metrics.recall_at(hits, count) for count in (1, 5, 10)}
    shares["Recall@top1%"] = metrics.recall_at(hits, round(len(places) / 100) + 1)
    shares["AP"] = float(np.mean([metrics.average_precision(row) for row in hits]))
    if positions.keys() >= set(places):
        found, true = (np.array([positions[place] for place in each]) for each in (places, wanted))
        distances_deg = np.linalg.norm(found[order[:, :10]] - true[:, None], axis=2)
        shares |= {f"SDM@{count}": metrics.sdm(distances_deg[:, :count]) for count in (1, 3, 5, 10)}
    return {"queries": len(chosen), "gallery": len(places)} | _percent(shares)


def _describe(
    networks: Networks, groups: Sequence[list[Picture]], shift_px: int, task: str
) -> Generator[Progress, None, Tensor]:
    """The mean descriptor of each group."""
    means = []
    for done, group in enumerate(groups):
        yield Progress(task, done, len(groups))
        patches = networks.patches([picture.read(networks.tile_px, shift_px) for picture in group])
        each = [networks.descriptors(one[None], picture.status) for one, picture in zip(patches, group, strict=True)]
        means.append(torch.cat(each).mean(0))
    return torch.stack(means)


def _position(networks: Networks, shots: Sequence[Shot], protocol: Protocol) -> Generator[Progress, None, Figures]:
    shots, errors, errors_m, heights_m = _spread(shots, protocol.limit), [], [], []
    for done, shot in enumerate(shots):
        yield Progress("Placing the photos", done, len(shots))
        windows = [window.read() for window in shot.windows]
        errors.append(_misses(networks, shot, windows, shot.north_up()))
        errors_m.append(errors[-1] * [window.size_m for window in shot.windows])
        if protocol.heights and shot.height_m:
            heights_m.append((*_heights_m(networks, shot, windows), shot.height_m))
    distances_m = np.linalg.norm(np.concatenate(errors_m), axis=1)
    shares = {"RDS": metrics.rds(np.concatenate(errors))}
    shares |= {f"MA@{limit_m}": metrics.ma_at(distances_m, limit_m) for limit_m in (3, 5, 20)}
    if heights_m:
        direct_m, fitted_m, true_m = np.transpose(heights_m)
        shares["height error, direct"] = metrics.height_error(direct_m, true_m)
        shares["height error, SQP"] = metrics.height_error(fitted_m, true_m)
    return {"pairs": len(distances_m)} | _percent(shares)


def _misses(networks: Networks, shot: Shot, windows: Sequence[Pixels], photo: Pixels) -> Floats:
    """From the drone to where the photo is put, in each window: [windows,(x,y)] over the window's side."""
    pairs = zip(windows, shot.windows, strict=True)
    return np.array([networks.position(image, photo) - window.spot for image, window in pairs])


def _heights_m(networks: Networks, shot: Shot, windows: Sequence[Pixels]) -> tuple[float, float]:
    """Direct, and by SQP where a square fits. As in the paper, the centre is taken as known."""
    sizes_m = [window.size_m for window in shot.windows]
    crops = (shot.north_up(_CROP_SIDE, (corner.real, corner.imag)) for corner in sqp.CORNERS * _CROP_REACH)
    points = np.array([_misses(networks, shot, windows, crop) * sizes_m @ [1, 1j] for crop in crops], np.complex128)
    means, square = points.mean(1), sqp.fit_square(points, sqp.inliers(points).astype(float))
    areas = (abs((c.conj() * np.roll(c, -1)).imag.sum()) / 2 for c in (means, means if square is None else square))
    direct_m, fitted_m = (math.sqrt(area) / (2 * _CROP_REACH) / _SHORT_SIDE_PER_HEIGHT for area in areas)
    return direct_m, fitted_m


def _percent(shares: Figures) -> Figures:
    return {name: round(100 * share, 2) for name, share in shares.items()}
