"""Compact MH-FPI: the aligner's pyramid, one stage of the paper's two-round attention, and a correlation head.

Drone views attend only to themselves, so a photo is encoded once for any number of satellite windows.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geoviewer.nets.aligner import Pyramid
from geoviewer.nets.layers import Conv, Trunk, attend, mlp

PHOTO_PX, HEAT_STRIDE = 192, 4
_DIM, _PROBES = 192, 7
_SPACINGS = (3, 4, 5, 6, 7, 8, 10)  # heat-map cells between two probes: the scales of photo that are tried


class Round(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q, self.kv, self.proj = nn.Linear(_DIM, _DIM), nn.Linear(_DIM, 2 * _DIM), nn.Linear(_DIM, _DIM)

    def forward(self, view: Tensor, context: Tensor) -> Tensor:
        keys, values = self.kv(context).chunk(2, 2)
        update: Tensor = self.proj(attend(self.q(view.flatten(1, 2)), keys, values, heads=3))
        return update.view_as(view)


class Block(nn.Module):
    """Two rounds: the satellite view meets the wide drone view, then the close one. Channels last."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2, self.reduce_norm = (nn.LayerNorm(_DIM) for _ in range(3))
        self.reduce = nn.Conv2d(_DIM, _DIM, 2, 2)
        self.rounds = nn.ModuleList(Round() for _ in range(2))
        self.mlp = mlp(_DIM)

    def drone(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The updated views, and their keys for the satellite. Wide views come first in the batch, then close ones."""
        normed = self.norm1(views)
        keys = self._keys(normed)
        rounds = zip(self.rounds, normed.chunk(2), keys.chunk(2), strict=True)
        views = views + torch.cat([attention(view, own) for attention, view, own in rounds])
        return views + self.mlp(self.norm2(views)), keys

    def satellite(self, view: Tensor, drone_keys: Tensor) -> Tensor:
        for attention, keys in zip(self.rounds, drone_keys, strict=True):
            normed = self.norm1(view)
            view = view + attention(normed, torch.cat([self._keys(normed), keys.expand(len(view), -1, -1)], 1))
        result: Tensor = view + self.mlp(self.norm2(view))
        return result

    def _keys(self, view: Tensor) -> Tensor:
        keys: Tensor = self.reduce_norm(self.reduce(view.permute(0, 3, 1, 2)).flatten(2).mT)
        return keys


class MHFPI(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.pyramid = Trunk(), Pyramid()
        self.embed, self.norm, self.back = nn.Linear(256, _DIM), nn.LayerNorm(_DIM), nn.Linear(_DIM, 256)
        self.first, self.second = Block(), Block()
        self.peg = nn.Conv2d(_DIM, _DIM, 3, padding=1, groups=_DIM)
        self.head = nn.Sequential(Conv(16, 32), Conv(32, 32, dilation=2), nn.Conv2d(32, 1, 1))

    def forward(self, window: Tensor, photo: Tensor) -> Tensor:
        """Windows [B,3,S,S] and north-up photos [B,3,192,192], in pairs, to logits [B,S/4,S/4]."""
        probes, keys = self.encode_photo(photo)
        return self.heat(self.encode_window(window, keys), probes[:, None])[:, 0]

    def encode_photo(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        """Probes [B,2 views,49,32], and the keys [B,2 blocks,2 views,9,C] that a window attends to."""
        quarter = PHOTO_PX // 4
        close = photo[..., quarter:-quarter, quarter:-quarter]
        maps = self.trunk(torch.cat([F.avg_pool2d(photo.float(), 2).round().to(photo.dtype), close]))
        tokens, first_keys = self.first.drone(self._tokens(maps))
        tokens, second_keys = self.second.drone(self._positioned(tokens))
        probes = F.interpolate(self._descriptors(maps, tokens).permute(0, 3, 1, 2), _PROBES, mode="bilinear")
        keys = torch.stack([torch.stack(keys.chunk(2), 1) for keys in (first_keys, second_keys)], 1)
        return torch.stack(probes.flatten(2).mT.chunk(2), 1), keys

    def encode_window(self, window: Tensor, keys: Tensor) -> Tensor:
        """Descriptors [B,S/4,S/4,32] of windows that have met one photo each, or all the same one."""
        maps = self.trunk(window)
        first_keys, second_keys = keys.movedim(0, 2)
        tokens = self._positioned(self.first.satellite(self._tokens(maps), first_keys))
        return self._descriptors(maps, self.second.satellite(tokens, second_keys))

    def heat(self, ground: Tensor, probes: Tensor) -> Tensor:
        """Logits [B,N,h,w] of N photos' probes [B or 1,N,2,49,32] in each window."""
        windows, height, width, _ = ground.shape
        match = (probes.flatten(1, 3) @ ground.flatten(1, 2).mT).view(-1, _PROBES, _PROBES, height, width)
        centre = _PROBES // 2
        votes = [_shifted_sum(_shifted_sum(match, step, -2), step, -1) / _PROBES**2 for step in _SPACINGS]
        evidence = torch.stack([*votes, match[:, centre, centre]], 1).view(-1, 16, height, width)
        logits: Tensor = self.head(evidence.contiguous(memory_format=torch.channels_last)).float() * 4
        return logits.view(windows, -1, height, width)

    def _tokens(self, maps: list[Tensor]) -> Tensor:
        tokens: Tensor = self.norm(self.embed(maps[2].permute(0, 2, 3, 1)))
        return tokens

    def _positioned(self, tokens: Tensor) -> Tensor:
        result: Tensor = tokens + self.peg(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return result

    def _descriptors(self, maps: list[Tensor], tokens: Tensor) -> Tensor:
        at4, at8, at16 = maps
        fine: Tensor = self.pyramid(at16 + self.back(tokens).permute(0, 3, 1, 2), at8, at4)[1]
        return fine


def _shifted_sum(match: Tensor, step: int, axis: int) -> Tensor:
    """Sum over dimension 1, each probe's map moved along `axis` to where it puts the photo's centre."""
    centre, size = _PROBES // 2, match.shape[axis]
    total = match[:, centre].clone()
    for probe in range(_PROBES):
        offset = (probe - centre) * step
        if 0 < abs(offset) < size:
            length = size - abs(offset)
            total.narrow(axis, max(-offset, 0), length).add_(match[:, probe].narrow(axis, max(offset, 0), length))
    return total
