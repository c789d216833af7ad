"""A map view and a drone's view of one place, with the exact mapping between them."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from geoviewer.training.dice import Dice
from geoviewer.training.imagery import Imagery
from geoviewer.training.looks import Farmland, Restyler


@dataclass(frozen=True, slots=True)
class Framing:
    map_px: int
    photo_px: int
    ground_px: tuple[float, float]  # the range of the map view's side, in the imagery's pixels
    photo_share: tuple[float, float]  # the range of the photo's side on the ground, over the map view's
    reach: float  # how far the photo's centre may lie from the map view's, over its side
    turn_deg: float = 8  # the deviation of the photo's heading from the map's


@dataclass(frozen=True, slots=True)
class Views:
    maps: Tensor  # [B,3,S,S] bytes
    photos: Tensor  # [B,3,s,s] bytes
    on_map: Tensor  # [B,s,s,(x,y)]: where each photo pixel lies in its map view, from -0.5 to 0.5
    places: Tensor  # [B,(scene,x,y,side)] of each map view, in its scene's pixels


def _rotation(angle: Tensor) -> Tensor:
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos, -sin, sin, cos], -1).view(-1, 2, 2)


def _unit_grid(side_px: int, device: str | torch.device) -> Tensor:
    """Pixel centres [1,S,S,(x,y)], from -0.5 to 0.5."""
    axis = (torch.arange(side_px, device=device) + 0.5) / side_px - 0.5
    return torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1)[None]


def _through(matrix: Tensor, xy: Tensor) -> Tensor:
    """[B,2,2] on [B or 1,h,w,2]."""
    return (xy.flatten(1, 2) @ matrix.mT).view(-1, *xy.shape[1:])


def _camera_grid(dice: Dice, count: int, side_px: int) -> Tensor:
    """`_unit_grid` as a camera sees the ground: tilted, and with tall things leaning outwards."""
    xy = _unit_grid(side_px, dice.device)
    tilt = dice.normal(0.1, count, 1, 1, 2) * (1 + dice.chance(0.25, count, 1, 1, 1))
    ground = xy / (1 + (xy * tilt.clamp(-0.5, 0.5)).sum(-1, keepdim=True))
    ground = _through(torch.eye(2, device=dice.device) + dice.normal(0.03, count, 2, 2), ground)
    relief = dice.noise(count, 1, side_px // 20, side_px)
    relief = 0.5 * relief + ((relief - 0.6) * 6).sigmoid() * 2  # hills, and blocks with steep sides
    lean_px = (xy + dice.normal(0.3, count, 1, 1, 2)) * dice.uniform(0, 4, count, 1, 1, 1)
    return ground + (relief - relief.mean((2, 3), keepdim=True)).permute(0, 2, 3, 1) * lean_px / side_px


def draw_views(imagery: Imagery, dice: Dice, framing: Framing, count: int, per_scene: int = 1) -> Views:
    """The two views show different dates where the scene has two; else the one date, restyled harder."""
    scenes = (imagery.pick(dice, math.ceil(count / per_scene), framing.ground_px[0]) * per_scene)[:count]
    size_px, single = imagery.size_px[scenes].to(dice.device), (~imagery.paired[scenes]).float().to(dice.device)
    side_px = dice.log_uniform(*framing.ground_px, count).minimum(size_px.amin(1))
    centre = size_px / 2 + dice.uniform(-0.5, 0.5, count, 2) * (size_px - side_px[:, None])
    frame = _rotation(dice.uniform(0, 2 * math.pi, count)) * side_px.view(-1, 1, 1)
    frame[:, :, 0] *= 1 - 2 * dice.chance(0.5, count, 1)

    pose = _rotation(dice.normal(math.radians(framing.turn_deg), count))
    pose *= dice.log_uniform(*framing.photo_share, count, 1, 1)
    on_map = _through(pose, _camera_grid(dice, count, framing.photo_px))
    on_map += dice.uniform(-framing.reach, framing.reach, count, 1, 1, 2)

    map_xy, photo_xy = (
        centre[:, None, None] + _through(frame, xy) for xy in (_unit_grid(framing.map_px, dice.device), on_map)
    )
    # Fine texture (crowns, furrows) does not last between dates, so it is scrambled where there is one date.
    jitter = dice.noise(count, 2, framing.photo_px // 4, framing.photo_px).permute(0, 2, 3, 1)
    photo_xy += jitter * (single * dice.uniform(0, 1.5, count)).view(-1, 1, 1, 1)

    first = dice.chance(0.5, count).int().tolist()
    farm, restyle = Farmland(dice, dice.chance(0.15 * single, count)), Restyler(dice, 0.6 + 0.4 * single)
    maps = restyle(farm(imagery.sample(scenes, first, map_xy), map_xy))
    photos = restyle(farm(imagery.sample(scenes, [1 - date for date in first], photo_xy), photo_xy))
    return Views(maps, photos, on_map, torch.column_stack([torch.tensor(scenes, device=dice.device), centre, side_px]))


def shaken(images: Tensor, dice: Dice, *, satellite: bool) -> Tensor:
    """A benchmark's images [B,3,S,S], augmented as MBF's are: satellite views turn and flip, drone views tilt."""
    count, side_px = len(images), images.shape[-1]
    if satellite:
        frame = _rotation(dice.uniform(-math.pi / 2, math.pi / 2, count))
        frame[:, :, 0] *= 1 - 2 * dice.chance(0.5, count, 1)
        xy = _through(frame, _unit_grid(side_px, dice.device))
    else:
        xy = _camera_grid(dice, count, side_px)
    xy += dice.uniform(-0.026, 0.026, count, 1, 1, 2)
    moved = F.grid_sample(
        images.to(dice.device).float(), xy.clamp(-0.5, 0.5) * 2 * (1 - 1 / side_px), align_corners=False
    )
    return moved.round().byte()
