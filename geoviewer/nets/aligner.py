"""The aligner: dense descriptors that outlast season and sensor."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geoviewer.nets.layers import Conv, Trunk

COARSE_STRIDE, FINE_STRIDE = 8, 4
MATCH_SHARPNESS = 24  # the factor from a dot product of descriptors to a logit, as trained


def _upsample(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2, mode="bilinear")


def _weighted_unit(raw: Tensor) -> Tensor:
    """A unit descriptor scaled by its matchability, which channel 0 predicts."""
    raw = raw.float().permute(0, 2, 3, 1)
    length: Tensor = torch.linalg.vector_norm(raw[..., 1:], dim=3, keepdim=True).clamp(min=1e-6)
    return raw[..., 1:] * (raw[..., :1].sigmoid() / length)


class Pyramid(nn.Module):
    """From the trunk's maps to descriptors, channels last: 48 values at stride 8, 32 at stride 4."""

    def __init__(self) -> None:
        super().__init__()
        self.lateral16, self.lateral8 = nn.Conv2d(256, 128, 1), nn.Conv2d(128, 64, 1)
        self.merge8, self.merge4 = Conv(128, 128), Conv(64, 64)
        self.coarse, self.fine = nn.Conv2d(128, 49, 1), nn.Conv2d(64, 33, 1)

    def forward(self, at16: Tensor, at8: Tensor, at4: Tensor | None = None) -> list[Tensor]:
        at8 = self.merge8(at8 + _upsample(self.lateral16(at16)))
        levels = [self.coarse(at8)]
        if at4 is not None:
            levels.append(self.fine(self.merge4(at4 + _upsample(self.lateral8(at8)))))
        return [_weighted_unit(level) for level in levels]


class Aligner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.pyramid = Trunk(), Pyramid()

    def forward(self, image: Tensor, fine: bool = True) -> list[Tensor]:
        """[B,3,H,W], sides a multiple of 16, to [B,H/8,W/8,48] and, if `fine`, [B,H/4,W/4,32]."""
        levels: list[Tensor] = self.pyramid(*self.trunk(image, (4, 8, 16) if fine else (8, 16))[::-1])
        return levels
