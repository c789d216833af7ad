"""What the networks are trained to minimise. Positions `xy` are from -0.5 to 0.5 across a square map."""

import torch
import torch.nn.functional as F
from torch import Tensor

from geoviewer.nets.published import HANN_PX, hann

_TRIPLET_MARGIN, _NEGATIVE_MASS, _OFFSET_PIXELS = 0.3, 15, 300


def _logit_at(logits: Tensor, xy: Tensor, sigma: float) -> Tensor:
    """Of logits [B,N,n,n], the mean under a Gaussian of `sigma` cells about `xy` [B,N,2]."""
    cells = logits.shape[-1]
    axis = torch.arange(cells, device=xy.device) + 0.5
    x, y = (-((xy[..., None] + 0.5) * cells - axis).square() / (2 * sigma**2)).softmax(-1).unbind(2)
    return ((logits.float() * x[:, :, None]).sum(3) * y).sum(2)


def cell_loss(logits: Tensor, xy: Tensor, sigma: float, rivals: Tensor | None = None) -> Tensor:
    """Cross-entropy over a map's cells. `rivals` [B,N,M] are all the logits that compete, if not the map's alone."""
    inside = (xy.abs() < 0.48).all(-1)
    total = (logits.flatten(2) if rivals is None else rivals).float().logsumexp(2)
    return ((total - _logit_at(logits, xy, sigma)) * inside).sum() / inside.sum().clamp(min=1)


def presence_loss(logits: Tensor, xy: Tensor, sigma: float) -> Tensor:
    """Cross-entropy over the cells and one more choice, "not in this map", whose logit is 0."""
    inside = (xy.abs() < 0.5).all(-1)
    return (F.softplus(logits.flatten(2).logsumexp(2)) - _logit_at(logits, xy, sigma) * inside).mean()


def contrastive_loss(similarity: Tensor, same_ground: Tensor, sharpness: float) -> Tensor:
    """InfoNCE both ways, on [photos, maps] whose diagonal holds the pairs. Other views of a place are no rivals."""
    logits = (similarity.float() * sharpness).masked_fill(same_ground.clone().fill_diagonal_(False), -1e4)
    return (logits.logsumexp(0) + logits.logsumexp(1)).mean() / 2 - logits.diagonal().mean()


def triplet_loss(similarity: Tensor, same_ground: Tensor) -> Tensor:
    """Each unit descriptor against its pair and its nearest rival in the other view."""
    distance = (2 - 2 * similarity.float()).clamp(min=1e-12).sqrt()
    rivals = distance.masked_fill(same_ground, torch.inf)
    return F.relu(distance.diagonal() - torch.stack([rivals.amin(0), rivals.amin(1)]) + _TRIPLET_MARGIN).mean()


def hann_label(xy: Tensor, side_px: int) -> Tensor:
    """A Hann window [B,S,S] about each position. Clipped at the map's edge, it still sums to 1."""
    steps = torch.arange(side_px, device=xy.device) - ((xy[..., None] + 0.5) * side_px).floor().long()
    x, y = F.pad(hann(xy.device), (1, 1))[(steps + HANN_PX // 2 + 1).clamp(0, HANN_PX + 1)].unbind(1)
    label = y[:, :, None] * x[:, None]
    return label / label.sum((1, 2), keepdim=True)


def balanced_loss(logits: Tensor, label: Tensor) -> Tensor:
    """Binary cross-entropy in which the window weighs 1 in all, by `label`, and the rest of the map 15."""
    negative = label == 0
    weights = label / len(label) + negative * (_NEGATIVE_MASS / negative.sum())
    return F.binary_cross_entropy_with_logits(logits, (~negative).float(), weights / weights.sum(), reduction="sum")


def offset_loss(offsets_px: Tensor, logits: Tensor, label: Tensor, xy: Tensor) -> Tensor:
    """Smooth L1 on offsets [B,(x,y),S,S], at those of the hottest pixels that are in the window."""
    side_px, hottest = logits.shape[2], logits.flatten(1).topk(_OFFSET_PIXELS).indices
    wanted = (xy[..., None] + 0.5) * side_px - (torch.stack([hottest % side_px, hottest // side_px], 1) + 0.5)
    errors = F.smooth_l1_loss(offsets_px.flatten(2).take_along_dim(hottest[:, None], 2), wanted, reduction="none")
    counted = label.flatten(1).take_along_dim(hottest, 1) > 0
    return (errors.mean(1) * counted).sum() / counted.sum().clamp(min=1)
