"""The optimiser of the compact networks, which learn in few steps what AdamW alone needs many for."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM, _DECAY = 0.9, 0.05
_QUINTIC = (3.4445, -4.7750, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors with singular values near 1, by Newton-Schulz steps on the small Gram matrix."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    gram, identity = matrix @ matrix.T, torch.eye(len(matrix), device=matrix.device)
    total = identity
    for _ in range(5):
        factor = _QUINTIC[0] * identity + _QUINTIC[1] * gram + _QUINTIC[2] * gram @ gram
        total, gram = factor @ total, factor @ gram @ factor
    return total @ matrix


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum, scaled to take AdamW's rates. torch's own takes no convolutions, and needs bfloat16."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                ahead = weight.grad.add(momentum.mul_(_MOMENTUM).add_(weight.grad), alpha=_MOMENTUM).flatten(1)
                weight.mul_(1 - group["lr"] * _DECAY)
                weight.sub_(orthogonalised(ahead).view(weight.shape), alpha=group["lr"] * 0.2 * max(ahead.shape) ** 0.5)


def muon_with_adamw(net: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    learning = [weight for weight in net.parameters() if weight.requires_grad]
    is_matrix = {weight: weight.ndim in (2, 4) and min(weight.shape[:2]) >= 16 for weight in learning}
    rest = torch.optim.AdamW([weight for weight in learning if not is_matrix[weight]], rate, weight_decay=0)
    return [Muon([weight for weight in learning if is_matrix[weight]], rate), rest]
