"""Layers that the compact networks share.

They are plain torch, because importing timm takes as long as importing torch and would delay every first result.
"""

from collections import OrderedDict

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PIXEL_MEAN, PIXEL_DEVIATION = 115, 57.375  # of 8-bit values


class Conv(nn.Module):
    """Convolution, batch norm, an optional residual and ReLU: the unit that is fused for inference."""

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.relu = relu

    def forward(self, features: Tensor, residual: Tensor | None = None) -> Tensor:
        result: Tensor = self.norm(self.conv(features))
        if residual is not None:
            result += residual
        return result.relu_() if self.relu else result

    def fold_norm(self) -> None:
        """For inference only."""
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = nn.utils.fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()

    def to_float(self, output: Tensor) -> Tensor:
        """This layer's output as real numbers, which its 8-bit stand-in does not give."""
        return output


class PixelConv(Conv):
    """A first layer: it takes RGB from 0 to 255, of any type."""

    def forward(self, features: Tensor, residual: Tensor | None = None) -> Tensor:
        return super().forward((features.float() - PIXEL_MEAN) / PIXEL_DEVIATION)


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = Conv(inputs, outputs, stride=stride), Conv(outputs, outputs)
        self.skip = Conv(inputs, outputs, 1, stride, relu=False) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(features), self.skip(features))
        return result


class Trunk(nn.Module):
    """The first three stages of ResNet-18."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = PixelConv(3, 64, 7, 2)
        sizes = ((64, 64), (64, 64), (64, 128), (128, 128), (128, 256), (256, 256))
        self.blocks = nn.ModuleList(Residual(*size) for size in sizes)

    def forward(self, image: Tensor, strides: tuple[int, ...] = (4, 8, 16)) -> list[Tensor]:
        """[B,3,H,W] to maps of 64, 128 and 256 channels at strides 4, 8 and 16."""
        features, maps = _pool(self.entry(image)), []
        for index, block in enumerate(self.blocks):
            features = block(features)
            if index % 2 and 4 << index // 2 in strides:
                maps.append(block.second.to_float(features))  # type: ignore[union-attr,operator]
        return maps


def _pool(features: Tensor) -> Tensor:
    """A 3x3 max-pool of stride 2. For bytes torch's own is slower than the convolutions around it."""
    if features.dtype != torch.uint8:
        return F.max_pool2d(features, 3, 2, 1)
    for axis in (2, 3):
        even, odd = features.unflatten(axis, (-1, 2)).unbind(axis + 1)
        features, count = torch.maximum(even, odd), even.shape[axis] - 1
        later = features.narrow(axis, 1, count)
        torch.maximum(later, odd.narrow(axis, 0, count), out=later)
    return features


def mlp(dim: int, hidden: int) -> nn.Module:
    return nn.Sequential(OrderedDict(fc1=nn.Linear(dim, hidden), gelu=nn.GELU(), fc2=nn.Linear(hidden, dim)))


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    """Multi-head attention over [B,N,C]."""
    q, k, v = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (queries, keys, values))
    return F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
