"""The two networks at the sizes that their papers give."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geoviewer.nets import mbf, mhfpi
from geoviewer.nets.layers import Conv

HANN_PX = 33
_PART_SIZE = 512


class PublishedMBF(mbf.MBF):
    """ResNetV2-50 and ViT-B, with the released code's quirks, which imported weights depend on."""

    side_px, shares_stem = 384, False  # group norms see the whole image

    def __init__(self) -> None:
        from timm.layers import StdConv2dSame  # type: ignore[attr-defined]
        from timm.models.resnetv2 import ResNetV2

        super().__init__(768, [mbf.Block(768, 12, 4) for _ in range(13)], nn.Linear(768, 1024))
        conv = partial(StdConv2dSame, eps=1e-8)
        self.stem = ResNetV2([3, 4, 9], num_classes=0, global_pool="", preact=False, stem_type="same", conv_layer=conv)
        self.embed, self.bilinear = nn.Linear(1024, 768), Conv(1024, 2048, size=1)
        self.heads = nn.ModuleList(_head(size) for size in (768, 6144, 1024, 1024))

    def patches(self, image: Tensor) -> Tensor:
        """Outside training, the mirror image's map follows in the channels."""
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=image.device)
        image = (image / 255 - mean.view(3, 1, 1)) / deviation.view(3, 1, 1)
        sides = [image] if self.training else [image, image.flip(3)]
        return torch.cat([self.stem(side) for side in sides], 1).permute(0, 2, 3, 1)

    def parts(self, patches: Tensor, status: Tensor) -> list[Tensor]:
        sides = [mbf.MBF.parts(self, side, status) for side in patches.split(1024, 3)]
        return [torch.stack(part).sum(0) for part in zip(*sides, strict=True)]

    def join(self, parts: list[Tensor]) -> Tensor:
        return super().join([F.normalize(part.float()) for part in parts])

    def activation(self, patches: Tensor, status: Tensor) -> Tensor:
        return super().activation(patches[..., :1024], status)

    def _tokens(self, local: Tensor, status: Tensor) -> Tensor:
        # With the status last, the global token is the top-left patch, and the transformer's maps are a cell off.
        return torch.cat([self.embed(local), status], 1)

    def _project(self, maps: list[Tensor]) -> list[Tensor]:
        return [self.bilinear(level.mT[..., None])[..., 0].mT.float() for level in maps]

    def _pool_pair(self, first: Tensor, second: Tensor) -> Tensor:
        return F.normalize(((first * second).sum(1) + 1e-5).sqrt())

    def _pool_ring(self, tokens: Tensor, cells: Tensor) -> Tensor:
        # The outer ring, which holds cell 0, is pooled with the centre zeroed and not left out.
        return tokens.where(cells[:, None], torch.where(cells[0], 0, -torch.inf)).amax(1)


def _head(inputs: int) -> nn.Module:
    linear, norm = nn.Linear(inputs, _PART_SIZE), nn.BatchNorm1d(_PART_SIZE)
    nn.init.kaiming_normal_(linear.weight, mode="fan_out")
    nn.init.zeros_(linear.bias)
    nn.init.normal_(norm.weight, 1, 0.02)
    return nn.Sequential(linear, nn.GELU(), norm, nn.Dropout(0.35))


def hann(device: torch.device) -> Tensor:
    """One axis of the window, which sums to 1."""
    window = torch.hann_window(HANN_PX + 2, periodic=False, device=device)[1:-1]
    return window / window.sum()


class PublishedMHFPI(mhfpi.MHFPI):
    """Three stages of Twins-PCPVT-S. The paper leaves the head open, so it is that of OS-FPI, its base."""

    # inputs, channels, patch side, blocks, key reduction, MLP widening
    _STAGES = ((3, 64, 4, 3, 8, 8), (64, 128, 2, 4, 4, 8), (128, 320, 2, 6, 2, 4))

    def __init__(self) -> None:
        super().__init__()
        self.embeds, self.norms, self.stages, self.laterals = (nn.ModuleList() for _ in range(4))
        skip_rates = (0.2 * block / 12 for block in range(13))
        for inputs, dim, side, depth, reduction, widening in self._STAGES:
            self.embeds.append(nn.Conv2d(inputs, dim, side, side))
            self.norms.append(nn.LayerNorm(dim))
            blocks = [mhfpi.Block(dim, reduction, widening, next(skip_rates)) for _ in range(depth)]
            self.stages.append(mhfpi.Stage(dim, blocks))
            self.laterals.append(nn.Conv2d(dim, 128, 1))
        self.merge = nn.Conv2d(128, 128, 3, padding=1)
        self.atrous = nn.ModuleList([Conv(128, 64, size=1), *(Conv(128, 64, dilation=gap) for gap in (12, 24, 32))])
        self.project = nn.Sequential(Conv(256, 64, size=1), nn.Dropout(0.5))
        self.offsets = nn.Sequential(Conv(64, 32), nn.Conv2d(32, 2, 1, bias=False))
        self.mix = nn.Parameter(torch.zeros(2))

    def encode_photo(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        views, maps, all_keys = mhfpi.wide_and_close(photo) / 255, [], []
        for index, stage in enumerate(self.stages):
            tokens, keys = stage.drone(self._tokens(index, views))  # type: ignore[operator]
            views = tokens.permute(0, 3, 1, 2)
            maps.append(views)
            all_keys.append(keys)
        # Correlation is linear, so mixing the two views' kernels is mixing their heat maps.
        (wide, close), shares = maps[0].chunk(2), self.mix.softmax(0)
        return wide * shares[0] + close * shares[1], torch.cat(all_keys, 3)

    def encode_window(self, window: Tensor, keys: Tensor) -> Tensor:
        view, maps = window / 255, []
        for index, own in enumerate(keys.split([dim * depth for _, dim, _, depth, *_ in self._STAGES], 3)):
            view = self.stages[index].satellite(self._tokens(index, view), own).permute(0, 3, 1, 2)  # type: ignore[operator]
            maps.append(self.laterals[index](view))
        fused = maps.pop()
        while maps:
            fused = maps.pop() + F.interpolate(fused, scale_factor=2)
        fused = self.merge(fused)
        ground: Tensor = self.project(torch.cat([branch(fused) for branch in self.atrous], 1))
        return ground

    def pixel_logits(self, ground: Tensor, probes: Tensor) -> Tensor:
        """[B,N,S,S], as they are trained."""
        pairs = zip(ground, probes.expand(len(ground), -1, -1, -1, -1), strict=True)
        scores = torch.stack([F.conv2d(window, kernels * 0.01, padding=12) for window, kernels in pairs])
        return F.interpolate(scores.float(), [side * mhfpi.HEAT_STRIDE for side in ground.shape[2:]])

    def pixel_offsets(self, ground: Tensor) -> Tensor:
        """From each pixel to the photo's centre, in pixels: [B,(x,y),S,S]."""
        return F.interpolate(self.offsets(ground).float(), scale_factor=mhfpi.HEAT_STRIDE)

    def heat(self, ground: Tensor, probes: Tensor) -> Tensor:
        return F.avg_pool2d(self._smoothed(ground, probes), mhfpi.HEAT_STRIDE).logit(1e-6)

    def position(self, ground: Tensor, probes: Tensor) -> Tensor:
        chances = self._smoothed(ground, probes[:, None])[:, 0]
        best = chances.flatten(1).argmax(1).view(-1, 1, 1)
        offset_px = self.pixel_offsets(ground).flatten(2).take_along_dim(best, 2)[..., 0]
        return mhfpi.peak_of(chances) + offset_px / chances.shape[2]

    def _smoothed(self, ground: Tensor, probes: Tensor) -> Tensor:
        chances = F.pad(self.pixel_logits(ground, probes).sigmoid(), [HANN_PX // 2] * 4, "reflect")
        for axis in (2, 3):  # as sums, which autocast leaves in float32
            length = chances.shape[axis] - HANN_PX + 1
            total = torch.zeros_like(chances.narrow(axis, 0, length))
            for start, weight in enumerate(hann(chances.device)):
                total.addcmul_(chances.narrow(axis, start, length), weight)
            chances = total
        return chances

    def _tokens(self, stage: int, image: Tensor) -> Tensor:
        tokens: Tensor = self.norms[stage](self.embeds[stage](image).permute(0, 2, 3, 1))
        return tokens
