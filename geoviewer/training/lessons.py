"""What each network learns from, what it minimises, and how it is scored."""

from abc import ABC, abstractmethod
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from geoviewer.nets.aligner import COARSE_STRIDE, FINE_STRIDE, MATCH_SHARPNESS
from geoviewer.nets.manifest import Net, Preset
from geoviewer.nets.mhfpi import PHOTO_PX, peak_of
from geoviewer.nets.status import SATELLITE_STATUS
from geoviewer.training import losses, metrics
from geoviewer.training.batches import Pairs, Windows, draw_pairs, draw_windows
from geoviewer.training.dice import Dice
from geoviewer.training.imagery import Imagery
from geoviewer.training.optimiser import muon_with_adamw
from geoviewer.training.views import Framing, Views, draw_views

Attempt = tuple[Tensor, float]  # the loss, and a score from 0 to 1


class Lesson(ABC):
    batch: int
    rate: float
    validation_batches: int
    score_name: str
    frozen: tuple[str, ...] = ()  # the first layers, which are too slow to train on a CPU
    max_gradient = 2.0

    def __init__(self, data: Any, freeze: bool) -> None:
        self.data, self.frozen = data, self.frozen if freeze else ()
        self.aids = nn.ModuleList()  # layers that only training uses

    @abstractmethod
    def draw(self, net: Any, data: Any, dice: Dice, count: int) -> Any:
        """A batch of examples."""

    def practice(self, net: Any, dice: Dice, count: int) -> Any:
        """The batch for a step of training."""
        return self.draw(net, self.data, dice, count)

    @abstractmethod
    def attempt(self, net: Any, batch: Any) -> Attempt: ...

    def optimisers(self, net: Any, rate: float) -> list[Optimizer]:
        return muon_with_adamw(net, rate)

    def slowing(self, share_done: float) -> float:
        """The factor on the learning rate."""
        return min(1, 1.3 * (1 - share_done))


class AlignerLesson(Lesson):
    """Find cells of the photo in its map, among the other maps of the batch as among the rest of a mosaic."""

    batch, rate, validation_batches, score_name = 12, 2e-3, 12, "cells matched"
    frozen = ("trunk.entry", "trunk.blocks.0", "trunk.blocks.1")
    _FRAMING = Framing(192, 144, ground_px=(100, 400), photo_share=(0.58, 0.97), reach=0.16)

    def draw(self, net: Any, data: Imagery, dice: Dice, count: int) -> Views:
        return draw_views(data, dice, self._FRAMING, count)

    def attempt(self, net: Any, batch: Views) -> Attempt:
        maps, photos = net(batch.maps), net(batch.photos)

        def match(level: int, stride: int, every: int) -> tuple[Tensor, Tensor, Tensor]:
            xy = F.avg_pool2d(batch.on_map.permute(0, 3, 1, 2), stride).flatten(2).mT[:, ::every]
            queries = photos[level].flatten(1, 2)[:, ::every] * MATCH_SHARPNESS
            return queries, (queries @ maps[level].flatten(1, 2).mT).unflatten(2, maps[level].shape[1:3]), xy

        queries, logits, xy = match(0, COARSE_STRIDE, 2)
        rivals = queries @ maps[0].flatten(0, 2).T
        loss = losses.cell_loss(logits, xy, 0.45, rivals) + losses.cell_loss(*match(1, FINE_STRIDE, 7)[1:], 0.45)

        best, cells = rivals.argmax(2), logits.shape[-1]
        near = (torch.stack([best % cells, best // cells % cells], 2) + 0.5 - (xy + 0.5) * cells).abs().amax(2) < 1
        found = near & (best // cells**2 == torch.arange(len(best), device=best.device)[:, None])
        return loss, float(found[(xy.abs() < 0.5).all(2)].float().mean())


def _statuses(pairs: Pairs) -> Tensor:
    return torch.cat([torch.full_like(pairs.status, SATELLITE_STATUS), pairs.status])


def _first_right(similarity: Tensor, same_ground: Tensor) -> float:
    return float(same_ground.take_along_dim(similarity.argmax(1, keepdim=True), 1).float().mean())


class CompactMBFLesson(Lesson):
    """Tell a photo's tile from the others. A frozen trunk's features are kept, and practised on several times."""

    batch, rate, validation_batches, score_name = 192, 4e-3, 3, "first in the batch"
    frozen = ("trunk",)
    _SHARPNESS, _REUSE, _KEPT_BATCHES, _LOOK_ALIKES = 30, 5, 24, 8

    def __init__(self, data: Any, freeze: bool) -> None:
        super().__init__(data, freeze)
        self._kept: list[tuple[Tensor, ...]] = []  # rows of `Pairs`, each followed by its look

    def draw(self, net: Any, data: Any, dice: Dice, count: int) -> Pairs:
        # A few at a time, which stay in the processor's caches.
        parts = (draw_pairs(data, dice, len(part), net.side_px) for part in torch.arange(count).split(8))
        if self.frozen:
            parts = (Pairs(net.features(a).bfloat16(), net.features(b).bfloat16(), *rest) for a, b, *rest in parts)
        return Pairs(*map(torch.cat, zip(*parts, strict=True)))

    def practice(self, net: Any, dice: Dice, count: int) -> Pairs:
        if not self.frozen:
            return self.draw(net, self.data, dice, count)
        fresh = self.draw(net, self.data, dice, max(count // self._REUSE, count - len(self._kept), 1))
        self._kept += zip(*fresh, fresh.maps.float().mean((1, 2)), strict=True)
        del self._kept[: -count * self._KEPT_BATCHES]
        # Groups of tiles that look alike make hard negatives.
        looks = torch.stack([row[-1] for row in self._kept])
        looks = F.normalize(looks - looks.mean(0))
        anchors = dice.choose(torch.ones(len(looks)), max(count // self._LOOK_ALIKES, 1), again=False)
        nearness = looks[anchors] @ looks.T + dice.normal(0.15, len(anchors), len(looks))
        ranks = nearness.argsort(1).argsort(1)
        chosen = ranks.amax(0).topk(count).indices
        return Pairs(*map(torch.stack, zip(*(self._kept[row][:-1] for row in chosen.tolist()), strict=True)))

    def attempt(self, net: Any, batch: Pairs) -> Attempt:
        views = torch.cat([batch.maps, batch.photos])  # bytes of images, or a frozen trunk's features
        patches = net.levelled(views.float()) if views.is_floating_point() else net.patches(views)
        maps, photos = net.describe(patches, _statuses(batch)).chunk(2)
        similarity, same_ground = photos @ maps.T, batch.same_ground
        return losses.contrastive_loss(similarity, same_ground, self._SHARPNESS), _first_right(similarity, same_ground)


class PublishedMBFLesson(Lesson):
    """The triplet loss across views and, where places are classes, each head's cross-entropy in each view."""

    batch, rate, validation_batches, score_name = 16, 1e-3, 4, "first in the batch"
    max_gradient = torch.inf

    def __init__(self, data: Any, freeze: bool) -> None:
        super().__init__(data, freeze)
        for _ in range(0 if isinstance(data, Imagery) else 4):
            self.aids.append(classes := nn.Linear(512, len(data)))
            nn.init.normal_(classes.weight, std=0.001)
            nn.init.zeros_(classes.bias)

    def draw(self, net: Any, data: Any, dice: Dice, count: int) -> Pairs:
        return draw_pairs(data, dice, count, net.side_px)

    def attempt(self, net: Any, batch: Pairs) -> Attempt:
        parts = net.parts(net.patches(torch.cat([batch.maps, batch.photos])), _statuses(batch))
        maps, photos = net.join(parts).chunk(2)
        similarity, labels = photos @ maps.T, batch.places[:, 0].long().repeat(2)
        loss = losses.triplet_loss(similarity, batch.same_ground)
        if net.training:  # held-out places have no class
            loss = loss + 2 * sum(F.cross_entropy(classes(parts[at]), labels) for at, classes in enumerate(self.aids))
        return loss, _first_right(similarity, batch.same_ground)

    def optimisers(self, net: Any, rate: float) -> list[Optimizer]:
        rings = dict.fromkeys(nn.ModuleList([*net.heads[2:], *self.aids[2:]]).parameters())
        rest = [weight for weight in (*net.parameters(), *self.aids.parameters()) if weight not in rings]
        groups = [{"params": rest}, {"params": list(rings), "lr": 10 * rate}]
        return [SGD(groups, rate, momentum=0.9, nesterov=True, weight_decay=1e-4)]  # type: ignore[arg-type]

    def slowing(self, share_done: float) -> float:
        return 0.5 ** int(share_done * 80 / 25)  # as over the authors' 80 epochs


class CompactMHFPILesson(Lesson):
    """Find a photo, and a corner of it as the altitude step does, or say that they are not in the window."""

    batch, rate, validation_batches, score_name = 8, 1e-3, 16, "RDS"
    frozen = ("trunk",)
    _WINDOW_PX, _CORNER_PX, _OUTSIDE = 288, 108, 2.0

    def draw(self, net: Any, data: Any, dice: Dice, count: int) -> Windows:
        """The first quarter of the windows are upside down: they look like the right ground, and match nowhere."""
        batch, absent = draw_windows(data, dice, count, self._WINDOW_PX), slice(count // 4)
        batch.windows[absent], batch.spots[absent] = batch.windows[absent].flip(2, 3), self._OUTSIDE
        if batch.on_map is not None:
            batch.on_map[absent] = self._OUTSIDE
        return batch

    def attempt(self, net: Any, batch: Windows) -> Attempt:
        count, photos, spots = len(batch.photos), batch.photos, batch.spots[:, None]
        if batch.on_map is not None:
            corner, middle = slice(self._CORNER_PX), self._CORNER_PX // 2
            crops = F.interpolate(photos[..., corner, corner].float(), PHOTO_PX, mode="bilinear")
            photos = torch.cat([photos, crops.round().byte()])
            spots = torch.stack([batch.spots, batch.on_map[:, middle, middle]], 1)
        probes, keys = net.encode_photo(photos)
        ground = net.encode_window(batch.windows, keys[:count])
        heat = net.heat(ground, probes.unflatten(0, (-1, count)).transpose(0, 1))
        loss = losses.presence_loss(heat, spots, 0.7)
        if batch.on_map is not None:
            field, quarter = batch.on_map.permute(0, 3, 1, 2), PHOTO_PX // 4
            views = field, field[..., quarter:-quarter, quarter:-quarter]
            xy = torch.cat([F.interpolate(view, 7, mode="bilinear").flatten(2) for view in views], 2).mT
            match = probes[:count].flatten(1, 2) @ ground.flatten(1, 2).mT * MATCH_SHARPNESS
            loss = loss + losses.cell_loss(match.unflatten(2, ground.shape[1:3]), xy, 0.9)
        return loss, metrics.rds((peak_of(heat[:, 0]) - batch.spots)[count // 4 :].cpu().numpy())


class PublishedMHFPILesson(Lesson):
    batch, rate, validation_batches, score_name = 16, 4e-4, 4, "RDS"
    max_gradient = torch.inf

    def draw(self, net: Any, data: Any, dice: Dice, count: int) -> Windows:
        return draw_windows(data, dice, count)

    def attempt(self, net: Any, batch: Windows) -> Attempt:
        probes, keys = net.encode_photo(batch.photos)
        ground = net.encode_window(batch.windows, keys)
        logits = net.pixel_logits(ground, probes[:, None])[:, 0]
        label = losses.hann_label(batch.spots, logits.shape[2])
        loss = losses.balanced_loss(logits, label)
        loss = loss + losses.offset_loss(net.pixel_offsets(ground), logits, label, batch.spots)
        with torch.no_grad():
            return loss, metrics.rds((net.position(ground, probes) - batch.spots).cpu().numpy())

    def optimisers(self, net: Any, rate: float) -> list[Optimizer]:
        return [AdamW(net.parameters(), rate, weight_decay=5e-4)]

    def slowing(self, share_done: float) -> float:
        return 0.1 ** min(int(share_done * 45 / 10), 2)  # as over the paper's 45 epochs


LESSONS: dict[tuple[Net, Preset], type[Lesson]] = {
    (Net.ALIGNER, Preset.COMPACT): AlignerLesson,
    (Net.MBF, Preset.COMPACT): CompactMBFLesson,
    (Net.MBF, Preset.PUBLISHED): PublishedMBFLesson,
    (Net.MHFPI, Preset.COMPACT): CompactMHFPILesson,
    (Net.MHFPI, Preset.PUBLISHED): PublishedMHFPILesson,
}
