"""MH-FPI: two crops of a photo meet a satellite window in two rounds of attention. Here, its compact preset.

Drone views attend only to themselves, so a photo is encoded once for any number of windows.
"""

from abc import ABC, abstractmethod

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geoviewer.nets.aligner import Pyramid
from geoviewer.nets.layers import Conv, Trunk, attend, mlp

PHOTO_PX, HEAT_STRIDE = 192, 4
_DIM, _PROBES = 192, 7
_SPACINGS = (2, 3, 4, 5, 6, 8, 10)  # heat-map cells between two probes: the scales of photo that are tried


class Round(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.q, self.kv, self.proj = nn.Linear(dim, dim), nn.Linear(dim, 2 * dim), nn.Linear(dim, dim)

    def forward(self, view: Tensor, context: Tensor) -> Tensor:
        keys, values = self.kv(context).chunk(2, 2)
        update: Tensor = self.proj(attend(self.q(view.flatten(1, 2)), keys, values, heads=view.shape[3] // 64))
        return update.view_as(view)


class Block(nn.Module):
    """Two rounds: the satellite view meets the wide drone view, then the close one. Channels last."""

    def __init__(self, dim: int, reduction: int, widening: int = 4, skip_rate: float = 0) -> None:
        super().__init__()
        self.norm1, self.norm2, self.reduce_norm = nn.LayerNorm(dim, 1e-6), nn.LayerNorm(dim, 1e-6), nn.LayerNorm(dim)
        self.reduce = nn.Conv2d(dim, dim, reduction, reduction)
        self.rounds = nn.ModuleList(Round(dim) for _ in range(2))
        self.mlp, self.skip_rate = mlp(dim, dim * widening), skip_rate

    def drone(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The updated views, and their keys for the satellite. Wide views come first in the batch, then close ones."""
        normed = self.norm1(views)
        keys = self._keys(normed)
        rounds = zip(self.rounds, normed.chunk(2), keys.chunk(2), strict=True)
        views = self._add(views, torch.cat([attention(view, own) for attention, view, own in rounds]))
        return self._add(views, self.mlp(self.norm2(views))), keys

    def satellite(self, view: Tensor, drone_keys: Tensor) -> Tensor:
        for attention, keys in zip(self.rounds, drone_keys, strict=True):
            normed = self.norm1(view)
            context = torch.cat([self._keys(normed), keys.expand(len(view), -1, -1)], 1)
            view = self._add(view, attention(normed, context))
        return self._add(view, self.mlp(self.norm2(view)))

    def _keys(self, view: Tensor) -> Tensor:
        keys: Tensor = self.reduce_norm(self.reduce(view.permute(0, 3, 1, 2)).flatten(2).mT)
        return keys

    def _add(self, view: Tensor, update: Tensor) -> Tensor:
        if self.training and self.skip_rate:  # stochastic depth
            update = update * F.dropout(update.new_ones(len(update), 1, 1, 1), self.skip_rate)
        return view + update


class Stage(nn.Module):
    """Blocks at one scale, with the position generator (PEG) after the first."""

    def __init__(self, dim: int, blocks: list[Block]) -> None:
        super().__init__()
        self.blocks, self.peg = nn.ModuleList(blocks), nn.Conv2d(dim, dim, 3, padding=1, groups=dim)

    def drone(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The updated views, and the keys [B,2 views,9,blocks*C] that a window attends to."""
        all_keys = []
        for index, block in enumerate(self.blocks):
            views, keys = block.drone(self._positioned(views) if index == 1 else views)  # type: ignore[operator]
            all_keys.append(keys)
        return views, torch.stack(torch.cat(all_keys, 2).chunk(2), 1)

    def satellite(self, view: Tensor, keys: Tensor) -> Tensor:
        for index, (block, own) in enumerate(
            zip(self.blocks, keys.transpose(0, 1).split(view.shape[3], 3), strict=True)
        ):
            view = block.satellite(self._positioned(view) if index == 1 else view, own)  # type: ignore[operator]
        return view

    def _positioned(self, tokens: Tensor) -> Tensor:
        result: Tensor = tokens + self.peg(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return result


def wide_and_close(photo: Tensor) -> Tensor:
    """The whole photos at half size, followed in the batch by their middles at full size."""
    quarter = PHOTO_PX // 4
    close = photo[..., quarter:-quarter, quarter:-quarter]
    return torch.cat([F.avg_pool2d(photo.float(), 2).round().to(photo.dtype), close])


def peak_of(scores: Tensor) -> Tensor:
    """The centres [B,(x,y)] of the highest cells of square maps [B,n,n], from -0.5 to 0.5."""
    side, best = scores.shape[2], scores.flatten(1).argmax(1)
    return (torch.stack([best % side, best // side], 1) + 0.5) / side - 0.5


class MHFPI(nn.Module, ABC):
    """Images are RGB from 0 to 255: north-up photos [B,3,192,192], and windows with sides a multiple of 16."""

    @abstractmethod
    def encode_photo(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        """The probes that are sought in a window, and the keys that a window attends to."""

    @abstractmethod
    def encode_window(self, window: Tensor, keys: Tensor) -> Tensor:
        """Features of windows that have met one photo each, or all the same one."""

    @abstractmethod
    def heat(self, ground: Tensor, probes: Tensor) -> Tensor:
        """Logits [B,N,S/4,S/4] of N photos' probes [B or 1,N,...] in each window."""

    @abstractmethod
    def position(self, ground: Tensor, probes: Tensor) -> Tensor:
        """Where one photo each lies in square windows: [B,(x,y)], from -0.5 to 0.5."""

    def forward(self, window: Tensor, photo: Tensor) -> Tensor:
        probes, keys = self.encode_photo(photo)
        return self.position(self.encode_window(window, keys), probes)


class CompactMHFPI(MHFPI):
    """The aligner's pyramid, one stage of attention, and a head that weighs the votes of 49 probes a view.

    A logit is the log-odds of the photo's centre being in that cell, against its being nowhere in the window.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.pyramid = Trunk(), Pyramid()
        self.embed, self.norm, self.back = nn.Linear(256, _DIM), nn.LayerNorm(_DIM), nn.Linear(_DIM, 256)
        self.stage = Stage(_DIM, [Block(_DIM, reduction=2) for _ in range(2)])
        self.head = nn.Sequential(Conv(16, 32), Conv(32, 32, dilation=2), nn.Conv2d(32, 1, 1))

    def encode_photo(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.trunk(wide_and_close(photo))
        tokens, keys = self.stage.drone(self._tokens(maps))
        probes = F.interpolate(self._descriptors(maps, tokens).permute(0, 3, 1, 2), _PROBES, mode="bilinear")
        return torch.stack(probes.flatten(2).mT.chunk(2), 1), keys

    def encode_window(self, window: Tensor, keys: Tensor) -> Tensor:
        maps = self.trunk(window)
        return self._descriptors(maps, self.stage.satellite(self._tokens(maps), keys))

    def heat(self, ground: Tensor, probes: Tensor) -> Tensor:
        windows, height, width, _ = ground.shape
        match = (probes.flatten(1, 3) @ ground.flatten(1, 2).mT).view(-1, _PROBES, _PROBES, height, width)
        centre = _PROBES // 2
        votes = [_shifted_sum(_shifted_sum(match, step, -2), step, -1) / _PROBES**2 for step in _SPACINGS]
        evidence = torch.stack([*votes, match[:, centre, centre]], 1).view(-1, 16, height, width)
        logits: Tensor = self.head(evidence.contiguous(memory_format=torch.channels_last)).float() * 4
        return logits.view(windows, -1, height, width)

    def position(self, ground: Tensor, probes: Tensor) -> Tensor:
        return peak_of(
            F.interpolate(self.heat(ground, probes[:, None]), scale_factor=HEAT_STRIDE, mode="bicubic")[:, 0]
        )

    def _tokens(self, maps: list[Tensor]) -> Tensor:
        tokens: Tensor = self.norm(self.embed(maps[2].permute(0, 2, 3, 1)))
        return tokens

    def _descriptors(self, maps: list[Tensor], tokens: Tensor) -> Tensor:
        at4, at8, at16 = maps
        fine: Tensor = self.pyramid(at16 + self.back(tokens).permute(0, 3, 1, 2), at8, at4)[1]
        return fine


def _shifted_sum(match: Tensor, step: int, axis: int) -> Tensor:
    """Sum over dimension 1, each probe's map moved along `axis` to where it puts the photo's centre."""
    centre, size = _PROBES // 2, match.shape[axis]
    rows = match.unbind(1)  # indexing each in turn would fill a whole gradient each time
    total = rows[centre].clone()
    for probe in range(_PROBES):
        offset = (probe - centre) * step
        if 0 < abs(offset) < size:
            length = size - abs(offset)
            total.narrow(axis, max(-offset, 0), length).add_(rows[probe].narrow(axis, max(offset, 0), length))
    return total
