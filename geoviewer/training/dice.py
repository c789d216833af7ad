"""Seeded random tensors."""

from collections.abc import Sequence
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

Item = TypeVar("Item")


class Dice:
    def __init__(self, seed: int, device: str = "cpu") -> None:
        # Drawn on the CPU, so that a seed gives the same views on every device.
        self._generator, self.device = torch.Generator().manual_seed(seed), device

    def uniform(self, low: float | Tensor, high: float | Tensor, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(shape, generator=self._generator).to(self.device)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        result: Tensor = low * (high / low) ** self.uniform(0, 1, *shape)
        return result

    def normal(self, deviation: float, *shape: int) -> Tensor:
        return deviation * torch.randn(shape, generator=self._generator).to(self.device)

    def chance(self, probability: float | Tensor, *shape: int) -> Tensor:
        """Ones and zeros."""
        return (self.uniform(0, 1, *shape) < probability).float()

    def choose(self, weights: Tensor, count: int, *, again: bool = True) -> list[int]:
        return torch.multinomial(weights, count, again, generator=self._generator).tolist()

    def noise(self, count: int, channels: int, cells: int, side_px: int) -> Tensor:
        """Smooth fields [count,channels,side,side] with about `cells` bumps a side."""
        return F.interpolate(self.normal(1, count, channels, cells, cells), side_px, mode="bilinear")

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(torch.randint(len(items), (), generator=self._generator))]
