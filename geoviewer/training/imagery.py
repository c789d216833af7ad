"""Overhead imagery to train on, split by place so that validation never sees trained ground."""

import math
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from geoviewer.flight.stills import still_pixels
from geoviewer.geo.errors import InputError, PhotoError
from geoviewer.geo.frames import Grid, Pixels
from geoviewer.geo.work import Notice, Progress
from geoviewer.mosaic import Mosaic
from geoviewer.training.dice import Dice
from geoviewer.training.places import held_out, split_files

M_PER_PX = 0.5  # what imagery is taken to have
MAX_PIXELS = 2_000_000_000
_MAX_SIDE_PX, _MIN_SIDE_PX, _QUILT_BELOW_PX = 32_000, 64, 400
_BLOCK_SIDES_PX, _ENOUGH_BLOCKS, _MAX_BLOCKS = (1024, 512, 256), 12, 200


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    source: str
    dates: tuple[Pixels, ...]  # one image, or two of the same ground


def reading_folder(folder: Path) -> Generator[Progress | Notice, None, tuple["Imagery", "Imagery"]]:
    """The imagery to train on, and that held out."""
    split, done, pixels = split_files(folder), 0, 0
    sides: tuple[list[Scene], list[Scene]] = [], []
    for scenes, files in zip(sides, split, strict=True):
        for paths in files:
            yield Progress("Reading the imagery", done, sum(map(len, split)))
            done += 1
            try:
                scenes.append(_read_scene(paths))
            except PhotoError as error:
                yield Notice(f"{paths[0].name} is left out: {error}")
                continue
            pixels += sum(date[..., 0].size for date in scenes[-1].dates)
            if pixels > MAX_PIXELS:
                raise InputError(f"{folder} holds over {MAX_PIXELS:,} pixels, the limit for training. Use a part.")
    if not all(sides):
        raise InputError(f"{folder} needs readable images of two places or more. For one large image, name the file.")
    return Imagery(sides[0]), Imagery(sides[1])


def _read_scene(paths: tuple[Path, ...]) -> Scene:
    dates = tuple(still_pixels(path, _MAX_SIDE_PX) for path in paths)
    if dates[0].shape != dates[-1].shape:
        raise PhotoError("Its two dates differ in size. Cut both to the same ground.")
    if min(dates[0].shape[:2]) < _MIN_SIDE_PX:
        raise PhotoError(f"It is under {_MIN_SIDE_PX} px a side.")
    return Scene(paths[0].parent.name, dates)


def reading_mosaic(mosaic: Mosaic) -> Generator[Progress | Notice, None, tuple["Imagery", "Imagery"]]:
    """Each block of the mosaic is a place. Of a large mosaic, a random sample of blocks is taken."""
    (west_m, south_m, east_m, north_m), m_per_px = mosaic.bounds, max(M_PER_PX, mosaic.m_per_px)
    for side_px in _BLOCK_SIDES_PX:
        side_m, scenes = side_px * m_per_px, {}
        places = list(product(range(int((east_m - west_m) / side_m)), range(int((north_m - south_m) / side_m))))
        for done, (column, row) in enumerate(np.random.default_rng(0).permutation(places)):
            yield Progress("Reading the mosaic", done, len(places))
            patch = mosaic.read(Grid(west_m + column * side_m, north_m - row * side_m, m_per_px, side_px, side_px))
            if patch.valid.mean() > 0.9:
                scenes[f"{column}_{row}"] = Scene(mosaic.name, (patch.rgb,))
            if len(scenes) == _MAX_BLOCKS:
                break
        if len(scenes) >= _ENOUGH_BLOCKS:
            apart = held_out(scenes)
            trained = (scene for place, scene in scenes.items() if place not in apart)
            return Imagery(trained), Imagery(scenes[place] for place in sorted(apart))
    raise InputError(
        f"{mosaic.name} is too small to train on. It needs {_ENOUGH_BLOCKS} full squares of {side_m:.0f} m."
    )


def _quilted(scenes: Iterable[Scene]) -> list[Scene]:
    """Scenes too small to hold a search window are sewn together, three by three."""
    alike = defaultdict(list)
    for scene in scenes:
        alike[scene.source, len(scene.dates), scene.dates[0].shape].append(scene)
    result = []
    for (source, dates, shape), group in alike.items():
        sewn = len(group) // 9 * 9 if max(shape) < _QUILT_BELOW_PX else 0
        for start in range(0, sewn, 9):
            rows = [group[row : row + 3] for row in range(start, start + 9, 3)]
            quilts = (np.vstack([np.hstack([s.dates[date] for s in row]) for row in rows]) for date in range(dates))
            result.append(Scene(source, tuple(quilts)))
        result += group[sewn:]
    return result


class Imagery:
    """Scenes in memory, to be picked at random and sampled along any grid."""

    def __init__(self, scenes: Iterable[Scene]) -> None:
        self.scenes = _quilted(scenes)
        self._halved = [[cv2.pyrDown(date) for date in scene.dates] for scene in self.scenes]
        self.size_px = torch.tensor([scene.dates[0].shape[1::-1] for scene in self.scenes]).float()
        self.paired = torch.tensor([len(scene.dates) > 1 for scene in self.scenes])
        # A source's share grows with the root of its area, so that small ones still count.
        areas, totals = self.size_px.prod(1).tolist(), Counter[str]()
        for scene, area in zip(self.scenes, areas, strict=True):
            totals[scene.source] += int(area)
        self._weights = torch.tensor([a / math.sqrt(totals[s.source]) for s, a in zip(self.scenes, areas, strict=True)])
        # Real change between dates teaches most, so pairs get as much time as all the rest.
        for kind in (self.paired, ~self.paired):
            self._weights[kind] /= self._weights[kind].sum()

    def pick(self, dice: Dice, count: int, min_side_px: float = 0) -> list[int]:
        sides = self.size_px.amin(1)
        return dice.choose(self._weights * (sides >= min(min_side_px, float(sides.max()))), count)

    def sample(self, scenes: Sequence[int], dates: Sequence[int], xy: Tensor) -> Tensor:
        """Colours [B,3,h,w], 0 to 1, at scene pixels `xy` [B,h,w,2], mirrored past the edges."""
        views = []
        for index, date, grid in zip(scenes, dates, xy.cpu().contiguous().numpy(), strict=True):
            coarse = np.linalg.norm(grid[0, -1] - grid[0, 0]) > 1.7 * grid.shape[1]
            images = self._halved[index] if coarse else self.scenes[index].dates
            image, at = images[date % len(images)], grid / 2 if coarse else grid
            views.append(cv2.remap(image, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))
        return torch.from_numpy(np.stack(views)).to(xy.device).permute(0, 3, 1, 2).contiguous() / 255
