"""MBF: a hybrid ViT with a status token, triplet bilinear pooling and two square rings. Here, its compact preset."""

import math
from abc import ABC, abstractmethod
from itertools import combinations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geoviewer.nets.layers import Trunk, attend, mlp
from geoviewer.nets.status import SENTENCES

TOKEN_PX = 16
SIDE_PX, SIDE_TOKENS, DESCRIPTOR_SIZE = 192, 12, 2048  # of the compact preset
_BERT_DIM = 768


class Block(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, dim: int, heads: int, widening: int) -> None:
        super().__init__()
        self.heads, self.mlp = heads, mlp(dim, dim * widening)
        self.norm1, self.norm2 = nn.LayerNorm(dim, 1e-6), nn.LayerNorm(dim, 1e-6)
        self.qkv, self.proj = nn.Linear(dim, 3 * dim), nn.Linear(dim, dim)

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.qkv(self.norm1(tokens)).chunk(3, 2)
        tokens = tokens + self.proj(attend(queries, keys, values, self.heads))
        result: Tensor = tokens + self.mlp(self.norm2(tokens))
        return result


class MBF(nn.Module, ABC):
    """What both presets share. The CNN's map and two of the transformer's feed four heads."""

    side_px: int
    shares_stem: bool  # whether the patches of a large image can be cut into tiles
    status_table: Tensor
    heads: nn.ModuleList  # for the global token, the bilinear pools, the centre and the ring

    def __init__(self, dim: int, blocks: list[Block], back: nn.Module) -> None:
        super().__init__()
        self.register_buffer("status_table", torch.zeros(len(SENTENCES), _BERT_DIM))
        self.position = nn.Parameter(torch.randn(1, (self.side_px // TOKEN_PX) ** 2 + 1, dim) * 0.02)
        self.blocks, self.last, self.extra = nn.Sequential(*blocks[:-2]), blocks[-2], blocks[-1]
        self.norm, self.back = nn.LayerNorm(dim, 1e-6), back

    def forward(self, image: Tensor, status: Tensor) -> Tensor:
        """RGB [B,3,S,S] from 0 to 255 and status rows [B] to unit descriptors [B,2048]."""
        return self.describe(self.patches(image), status)

    @abstractmethod
    def patches(self, image: Tensor) -> Tensor:
        """The CNN's map [B,H/16,W/16,C]."""

    def describe(self, patches: Tensor, status: Tensor) -> Tensor:
        return self.join(self.parts(patches, status))

    def join(self, parts: list[Tensor]) -> Tensor:
        return F.normalize(torch.cat(parts, 1).float())

    def parts(self, patches: Tensor, status: Tensor) -> list[Tensor]:
        """The four heads' embeddings."""
        token, maps = self._maps(patches, status)
        side = patches.shape[1]
        middle = torch.zeros(side, side, dtype=torch.bool, device=patches.device)
        middle[side // 4 : -side // 4, side // 4 : -side // 4] = True
        rings = [self._pool_ring(maps[1], cells.flatten()) for cells in (middle, ~middle)]
        pools = [self._pool_pair(first, second) for first, second in combinations(self._project(maps), 2)]
        return [head(part) for head, part in zip(self.heads, (token, torch.cat(pools, 1), *rings), strict=True)]

    def activation(self, patches: Tensor, status: Tensor) -> Tensor:
        """How strongly each cell [B,n,n] feeds the bilinear pools."""
        lengths = [level.norm(dim=2) for level in self._project(self._maps(patches, status)[1])]
        return torch.stack([a * b for a, b in combinations(lengths, 2)]).sum(0).view(patches.shape[:3])

    def _maps(self, patches: Tensor, status: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The global token, and the three maps [B,n*n,C]. The extra block runs beside the last one."""
        local = patches.flatten(1, 2)
        shared = self.blocks(self._tokens(local, self.status_table[status][:, None]) + self.position)
        last, extra = self.norm(self.last(shared)), self.extra(shared)
        return last[:, 0], [local, self.back(last[:, 1:]), self.back(extra[:, 1:])]

    @abstractmethod
    def _tokens(self, local: Tensor, status: Tensor) -> Tensor: ...

    @abstractmethod
    def _project(self, maps: list[Tensor]) -> list[Tensor]: ...

    @abstractmethod
    def _pool_pair(self, first: Tensor, second: Tensor) -> Tensor: ...

    @abstractmethod
    def _pool_ring(self, tokens: Tensor, cells: Tensor) -> Tensor: ...


class CompactMBF(MBF):
    """A light head on the aligner's trunk.

    Its pools are true outer products of narrow projections, which give a long descriptor for few weights.
    """

    side_px, shares_stem = SIDE_PX, True
    _CNN_DIM, _DIM = 256, 64
    _FACTORS = (50, 16, 16)  # their three products and three heads of _DIM make the descriptor's 2048

    def __init__(self) -> None:
        super().__init__(self._DIM, [Block(self._DIM, 1, 2) for _ in range(2)], nn.Identity())
        self.trunk, self.level = Trunk(), nn.BatchNorm1d(self._CNN_DIM)
        self.embed = nn.Linear(self._CNN_DIM, self._DIM)
        self.status = nn.Sequential(nn.LayerNorm(_BERT_DIM), nn.Linear(_BERT_DIM, self._DIM))
        self.factors = nn.ModuleList(map(nn.Linear, (self._CNN_DIM, self._DIM, self._DIM), self._FACTORS))
        token, centre, ring = (_Balance(self._DIM, 0.7) for _ in range(3))
        self.heads = nn.ModuleList([token, _Balance(DESCRIPTOR_SIZE - 3 * self._DIM, 1), centre, ring])
        # Smooth from the start, so that the pools can tell roughly where in the tile a thing is.
        axis = (torch.arange(SIDE_TOKENS) + 0.5) * math.pi / SIDE_TOKENS
        waves = torch.stack([torch.ones(SIDE_TOKENS), axis.cos(), (2 * axis).cos()], 1)
        self.position.data[0, 1:] = torch.kron(waves, waves)[:, 1:] @ torch.randn(8, self._DIM) * 0.15

    def patches(self, image: Tensor) -> Tensor:
        return self.levelled(self.features(image))

    def features(self, image: Tensor) -> Tensor:
        features: Tensor = self.trunk(image, (16,))[0].permute(0, 2, 3, 1)
        return features

    def levelled(self, features: Tensor) -> Tensor:
        patches: Tensor = self.level(features.flatten(0, 2)).view_as(features)
        return patches

    def _tokens(self, local: Tensor, status: Tensor) -> Tensor:
        return torch.cat([self.status(status), self.embed(local)], 1)  # the status token is also the global one

    def _project(self, maps: list[Tensor]) -> list[Tensor]:
        return [factor(level) for factor, level in zip(self.factors, maps, strict=True)]

    def _pool_pair(self, first: Tensor, second: Tensor) -> Tensor:
        return F.normalize((first.mT @ second).flatten(1).float())

    def _pool_ring(self, tokens: Tensor, cells: Tensor) -> Tensor:
        return (cells / cells.sum()) @ tokens


class _Balance(nn.BatchNorm1d):
    """Centres each value, so that what all ground has in common counts for nothing, and learns its weight."""

    def __init__(self, size: int, weight: float) -> None:
        super().__init__(size, eps=1e-8, momentum=0.3)
        nn.init.constant_(self.weight, weight)
