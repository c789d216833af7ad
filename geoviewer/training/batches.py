"""Examples for MBF and MH-FPI, in the same form from overhead imagery and from the benchmarks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from geoviewer.nets.mhfpi import PHOTO_PX
from geoviewer.nets.networks import as_batch
from geoviewer.nets.status import SATELLITE_STATUS, drone_status
from geoviewer.training.dice import Dice
from geoviewer.training.imagery import M_PER_PX, Imagery
from geoviewer.training.position_sets import REACH, WINDOW_PX, WINDOW_SIDES_M, Shot
from geoviewer.training.retrieval_sets import Picture
from geoviewer.training.views import Framing, draw_views, shaken

_UNCROPPED_HEIGHT_M = 100


class Pairs(NamedTuple):
    maps: Tensor
    photos: Tensor
    status: Tensor  # of the photos
    places: Tensor  # [B,(scene or class,x,y,side)]

    @property
    def same_ground(self) -> Tensor:
        scene, xy, side = self.places[:, 0], self.places[:, 1:3], self.places[:, 3]
        return (scene[:, None] == scene) & (torch.cdist(xy, xy) < 0.45 * (side[:, None] + side))


@dataclass(frozen=True, slots=True)
class Place:
    drone: list[Picture]
    satellite: list[Picture]


def group_places(pictures: Iterable[Picture]) -> dict[str, Place]:
    """The places that have both views."""
    places: dict[str, Place] = defaultdict(lambda: Place([], []))
    for picture in pictures:
        place = places[picture.place]
        (place.satellite if picture.status == SATELLITE_STATUS else place.drone).append(picture)
    return {name: place for name, place in places.items() if place.drone and place.satellite}


def draw_pairs(data: Imagery | list[Place], dice: Dice, count: int, side_px: int) -> Pairs:
    if isinstance(data, Imagery):
        return _pairs_of_imagery(data, dice, count, side_px)
    classes = dice.choose(torch.ones(len(data)), count, again=count > len(data))
    maps, photos = [dice.pick(data[at].satellite) for at in classes], [dice.pick(data[at].drone) for at in classes]
    return Pairs(
        shaken(as_batch([picture.read(side_px) for picture in maps]), dice, satellite=True),
        shaken(as_batch([picture.read(side_px) for picture in photos]), dice, satellite=False),
        torch.tensor([picture.status for picture in photos], device=dice.device),
        torch.tensor([(at, 0, 0, 1.0) for at in classes], device=dice.device),
    )


def _pairs_of_imagery(imagery: Imagery, dice: Dice, count: int, side_px: int) -> Pairs:
    """A photo and its nearest tile, of tiles at half overlap and a factor of two apart in size."""
    framing = Framing(side_px, side_px, ground_px=(110, 480), photo_share=(0.7, 1.42), reach=0.25, turn_deg=10)
    views = draw_views(imagery, dice, framing, count, per_scene=2)
    share = (views.on_map[:, 0, -1] - views.on_map[:, 0, 0]).norm(dim=1)
    # The short side of a usual camera's view is about one height long.
    heights_m = views.places[:, 3] * share * M_PER_PX * dice.normal(0.2, count).exp()
    status = [dice.pick([drone_status(None), drone_status(m), drone_status(m, 90)]) for m in heights_m.tolist()]
    return Pairs(views.maps, views.photos, torch.tensor(status, device=dice.device), views.places)


class Windows(NamedTuple):
    windows: Tensor
    photos: Tensor
    spots: Tensor  # [B,(x,y)]: where each photo's centre is in its window, from -0.5 to 0.5
    on_map: Tensor | None = None  # the same of every pixel, where that is known


def draw_windows(data: Imagery | list[Shot], dice: Dice, count: int, window_px: int = WINDOW_PX) -> Windows:
    """A benchmark's windows always have the paper's size."""
    if isinstance(data, Imagery):
        ground_px = 0.7 * window_px, 2.2 * window_px
        framing = Framing(window_px, PHOTO_PX, ground_px, (64 / window_px, 260 / window_px), reach=0.4)
        views, middle = draw_views(data, dice, framing, count), slice(PHOTO_PX // 2 - 1, PHOTO_PX // 2 + 1)
        return Windows(views.maps, views.photos, views.on_map[:, middle, middle].mean((1, 2)), views.on_map)
    spots, windows, photos = dice.uniform(-REACH, REACH, count, 2), [], []
    for spot in spots.cpu().double().numpy():
        shot = dice.pick(data)
        assert shot.cut
        windows.append(shot.cut(spot, float(dice.uniform(WINDOW_SIDES_M[0], WINDOW_SIDES_M[-1]))))
        # The middle of a photo from high up stands for one from lower down.
        least = _UNCROPPED_HEIGHT_M / max(shot.height_m or 0, _UNCROPPED_HEIGHT_M)
        photos.append(shot.north_up(float(dice.uniform(least, 1))))
    return Windows(as_batch(windows).to(dice.device), as_batch(photos).to(dice.device), spots)
