"""Another season, sun and sensor for a view. Images are [B,3,S,S], from 0 to 1."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from geoviewer.training.dice import Dice


def _blur(image: Tensor, reach_px: int) -> Tensor:
    """A box blur, as sums of shifted copies: pooling is slower than the networks on a CPU."""
    for axis in (2, 3):
        padded = F.pad(image, (0, 0, reach_px, reach_px) if axis == 2 else (reach_px, reach_px, 0, 0), "replicate")
        total = padded.narrow(axis, 0, image.shape[axis]).clone()
        for start in range(1, 2 * reach_px + 1):
            total += padded.narrow(axis, start, image.shape[axis])
        image = total
    return image / (2 * reach_px + 1) ** 2


def _grey(image: Tensor) -> Tensor:
    return image.mean(1, keepdim=True)


class Restyler:
    """`strength` [B] scales how often the ground itself changes: two real dates need less of that than one."""

    def __init__(self, dice: Dice, strength: Tensor) -> None:
        self._dice, self._strength, self._count = dice, strength.view(-1, 1, 1, 1), len(strength)

    def __call__(self, image: Tensor) -> Tensor:
        """The restyled image, in bytes."""
        for change in (self._rebuild, self._season, self._light, self._sensor):
            image = change(image)
        return image.clamp(0, 1).mul(255).round().byte().contiguous(memory_format=torch.channels_last)

    def _between(self, low: float, high: float, channels: int = 1) -> Tensor:
        return self._dice.uniform(low, high, self._count, channels, 1, 1)

    def _sometimes(self, chance: float) -> Tensor:
        return self._dice.chance(chance * self._strength, self._count, 1, 1, 1)

    def _noise(self, like: Tensor, bump_px: int) -> Tensor:
        return self._dice.noise(self._count, 1, max(like.shape[-1] // bump_px, 2), like.shape[-1])

    def _blobs(self, like: Tensor, bump_px: int, threshold: Tensor) -> Tensor:
        return ((self._noise(like, bump_px) - threshold) * 12).sigmoid()

    def _rebuild(self, image: Tensor) -> Tensor:
        return image.lerp(image.roll(1, 0), self._blobs(image, 32, self._between(0.6, 1.6)) * self._sometimes(0.4))

    def _season(self, image: Tensor) -> Tensor:
        grey = _grey(image)
        plants = (((image[:, 1:2] - grey) / (grey + 0.05) - self._between(0, 0.06)) * 60).sigmoid()
        foliage = grey * (self._between(0.6, 2) * self._between(0.8, 1.25, 3)) + self._between(-0.05, 0.15)
        image = image.lerp(foliage, plants * self._sometimes(0.5))
        # In the near infrared, plants are the brightest thing, in one band or in all.
        glow = plants * (grey + 0.15) * self._between(0.3, 1.2)
        bands = torch.cat([self._between(0.8, 1), self._between(0, 1, 2)], 1)
        image = image.addcmul(glow, bands * self._dice.chance(0.07, self._count, 1, 1, 1))
        # Each material takes a colour of its own.
        mix = (self._dice.normal(3, self._count, 3, 3) @ image.flatten(2)).view_as(image)
        return image.addcmul((mix + self._between(0, 2 * math.pi, 3)).sin(), self._between(0, 0.08) * self._strength)

    def _light(self, image: Tensor) -> Tensor:
        soft = _blur(_grey(image), 1)
        # Bright things stand in for tall ones, and cast a shadow of up to 9 px away from the sun.
        sun_px = self._dice.uniform(-3.5, 3.5, self._count, 2).round().int().tolist()
        cast = [
            torch.stack([view.roll((dy * n, dx * n), (1, 2)) for n in (1, 2, 3)]).amax(0)
            for view, (dx, dy) in zip(soft, sun_px, strict=True)
        ]
        shadow = ((torch.stack(cast) - soft - self._between(0.05, 0.2)) * 10).clamp(0, 1) * self._sometimes(0.4)
        shadow = shadow.maximum(self._blobs(image, 12, self._between(0.7, 1.6)) * self._sometimes(0.35))
        shadow = shadow.maximum(self._blobs(image, 80, self._between(0, 1)) * self._sometimes(0.08))  # of a cloud
        light = 1 + self._noise(image, 56) * self._between(0, 0.18)
        light += self._noise(image, 5) * (self._between(0, 0.15) * self._sometimes(0.5))
        return image * ((1 - shadow * self._between(0.3, 0.7)) * light) * self._between(0.88, 1.12, 3)

    def _sensor(self, image: Tensor) -> Tensor:
        colourless = self._dice.chance(0.08, self._count, 1, 1, 1)
        image = _grey(image).lerp(image, self._between(0.4, 1.6) * (1 - colourless))
        image = (image.clamp(1e-3, 1).log() * self._between(-0.45, 0.45).exp()).exp()
        mean = image.mean((1, 2, 3), keepdim=True)
        image = (image - mean) * self._between(-0.55, 0.4).exp() + (mean + self._between(-0.1, 0.1))
        blurred = _blur(image, 1)
        blurred = blurred.lerp(_blur(blurred, 2), self._sometimes(0.25))
        image = image.lerp(blurred, self._between(-1, 1.3).clamp(max=1))
        return image + self._dice.normal(1, self._count, 1, *image.shape[2:]) * self._between(0, 0.03)


class Farmland:
    """Fields laid over some scenes: their borders last, while each date has its own crops and furrows."""

    def __init__(self, dice: Dice, farmed: Tensor) -> None:
        self._dice, self._views = dice, farmed.nonzero()[:, 0]
        count = len(self._views)
        self._axes = dice.normal(1 / 110, count, 1, 2, 2)  # from scene pixels to parcels
        self._rows = dice.uniform(0, 1, count, 64)
        self._is_field = dice.chance(0.7, count, 64)

    def __call__(self, image: Tensor, xy: Tensor) -> Tensor:
        """`xy` [B,S,S,2] are the scene pixels that the image shows."""
        dice, count = self._dice, len(self._views)
        if not count:
            return image
        ground, which = image[self._views], torch.arange(count, device=xy.device).view(-1, 1, 1)
        along, across = (xy[self._views] @ self._axes).unbind(-1)
        row = across.floor().long() % 64
        stagger = self._rows[which, row]
        parcel = (row * 11 + (along * (0.5 + 2 * stagger) + 9 * stagger).floor().long()) % 64
        crops = dice.uniform(0.2, 0.65, count, 64, 1) * dice.uniform(0.8, 1.2, count, 64, 3)
        furrows = (along * dice.uniform(40, 160, count, 64)[which, parcel]).sin()
        furrows *= dice.normal(0.03, count, 64)[which, parcel]
        field = crops[which, parcel].permute(0, 3, 1, 2) + furrows[:, None] + 0.1 * (_grey(ground) - 0.5)
        return image.index_copy(0, self._views, ground.lerp(field, self._is_field[which, parcel][:, None]))
