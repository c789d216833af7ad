"""Compact MBF: a hybrid ViT with a status token, triplet bilinear pooling and two square rings."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geoviewer.nets.layers import Conv, Trunk, attend, mlp

SIDE_PX, SIDE_TOKENS, DESCRIPTOR_SIZE = 192, 12, 512
SATELLITE_STATUS = 41
_DIM = 256


def drone_status(altitude_m: float | None) -> int:
    """The row of the status table: 0 for an unknown height, n for 10n metres."""
    return 0 if altitude_m is None else min(max(round(altitude_m / 10), 1), SATELLITE_STATUS - 1)


class Block(nn.Module):
    """A pre-norm transformer block with layer scale."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(_DIM), nn.LayerNorm(_DIM)
        self.qkv, self.proj, self.mlp = nn.Linear(_DIM, 3 * _DIM), nn.Linear(_DIM, _DIM), mlp(_DIM)
        self.scale1, self.scale2 = (nn.Parameter(torch.full((_DIM,), 0.1)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.qkv(self.norm1(tokens)).chunk(3, 2)
        tokens = tokens.addcmul(self.scale1, self.proj(attend(queries, keys, values, heads=4)))
        return tokens.addcmul(self.scale2, self.mlp(self.norm2(tokens)))


class MBF(nn.Module):
    status_table: Tensor  # the mean BERT vector of each status sentence

    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.patch = Trunk(), nn.Linear(256, _DIM)
        self.cls = nn.Parameter(torch.zeros(1, 1, _DIM))
        self.position = nn.Parameter(torch.randn(1, SIDE_TOKENS**2, _DIM) * 0.02)
        self.register_buffer("status_table", torch.zeros(SATELLITE_STATUS + 1, 768))
        self.status = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, _DIM))
        self.blocks, self.extra = nn.Sequential(*(Block() for _ in range(4))), Block()
        self.norms = nn.ModuleList(nn.LayerNorm(_DIM) for _ in range(3))
        self.bilinear = Conv(_DIM, 512, size=1)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(size), nn.Linear(size, 128)) for size in (_DIM, 1536, _DIM, _DIM)
        )

    def forward(self, image: Tensor, status: Tensor) -> Tensor:
        """[B,3,192,192] and status rows [B] to unit descriptors [B,512]."""
        return self.describe(self.patches(image), status)

    def patches(self, image: Tensor) -> Tensor:
        """Tokens [B,H/16,W/16,C] of an image of any size, so that overlapping tiles can share them."""
        tokens: Tensor = self.patch(self.trunk(image, (16,))[0].permute(0, 2, 3, 1))
        return tokens

    def describe(self, patches: Tensor, status: Tensor) -> Tensor:
        local, status_token = patches.flatten(1, 2), self.status(self.status_table[status])[:, None]
        tokens = self.blocks(torch.cat([self.cls.expand(len(local), -1, -1), local + self.position, status_token], 1))
        levels = (local, tokens[:, 1:-1], self.extra(tokens)[:, 1:-1])
        maps = [norm(level).unflatten(1, (SIDE_TOKENS, -1)) for norm, level in zip(self.norms, levels, strict=True)]
        a, b, c = self.bilinear(torch.cat(maps).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).float().chunk(3)
        pooled = [F.normalize(((x * y).mean((1, 2)) + 1e-5).sqrt()) for x, y in ((a, b), (a, c), (b, c))]
        centre = maps[1][:, 3:9, 3:9].sum((1, 2))
        ring = maps[1].sum((1, 2)) - centre
        parts = (self.norms[1](tokens[:, 0]), torch.cat(pooled, 1), centre / 36, ring / 108)
        return F.normalize(torch.cat([head(part) for head, part in zip(self.heads, parts, strict=True)], 1).float())
