"""From a file's bands to 8-bit RGBA, in which missing ground is transparent black."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from geoviewer.geo.frames import Pixels

_RGB = ("red", "green", "blue")
_STRETCH_PERCENTILES = (0.5, 99.5)


@dataclass(frozen=True, slots=True)
class Raw:
    """Pixels as stored."""

    colour: NDArray[Any]  # [1 or 3, h, w]
    valid: NDArray[np.bool_] | None  # None when all are
    alpha: NDArray[Any] | None

    @property
    def shows_ground(self) -> bool:
        valid = _validity(self, alpha_is_mask=True)
        return valid is None or bool(valid.any())


@dataclass(frozen=True, slots=True)
class Tone:
    """What only the pixels can tell. It is measured once for a whole mosaic, so that its tiles match."""

    black: float = 0.0
    white: float = 255.0
    alpha_is_mask: bool = True  # a near-infrared band is often labelled as alpha

    @classmethod
    def measure(cls, samples: list[Raw]) -> "Tone":
        alphas = [raw.alpha.ravel() for raw in samples if raw.alpha is not None]
        alpha = np.concatenate(alphas or [np.zeros(1)])
        is_mask = bool(2 * np.count_nonzero(alpha == alpha.max()) >= np.count_nonzero(alpha))
        deep = [raw for raw in samples if raw.colour.dtype != np.uint8]
        values = np.concatenate([_valid_values(raw, is_mask) for raw in deep] or [np.zeros(0)])
        values = values[values != 0]  # a collar that the file does not declare
        if not values.size:
            return cls(alpha_is_mask=is_mask)
        black, white = np.percentile(values, _STRETCH_PERCENTILES).tolist()
        return cls(black, white, is_mask) if white > black else cls(black - 1, white + 1, is_mask)


@dataclass(frozen=True, slots=True, eq=False)
class Bands:
    """Which bands of a file are colour, and what marks missing ground."""

    colour: list[int]
    alpha: int | None
    nodata: float | None
    has_mask: bool
    palette: Pixels | None
    is_8_bit: bool

    @classmethod
    def of(cls, dataset: DatasetReader) -> "Bands":
        kinds = dataset.colorinterp
        alpha = kinds.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in kinds[1:] else None
        others = [index for index in dataset.indexes if index != alpha]
        colour = others[: 3 if len(others) >= 3 else 1]
        for labels in ([kind.name for kind in kinds], [(text or "").lower() for text in dataset.descriptions]):
            if set(_RGB) <= set(labels):
                colour = [labels.index(name) + 1 for name in _RGB]
        palette = None
        if kinds[0] == ColorInterp.palette:
            colour, palette = [1], np.array(list(dataset.colormap(1).values()), np.uint8)
        has_mask = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
        is_8_bit = palette is not None or dataset.dtypes[colour[0] - 1] == "uint8"
        return cls(colour, alpha, dataset.nodata, has_mask, palette, is_8_bit)

    @property
    def plain(self) -> bool:
        """Whether every pixel is ground, ready to be shown."""
        return self.is_8_bit and not (self.alpha or self.has_mask or self.nodata is not None)

    @property
    def in_colour(self) -> bool:
        return len(self.colour) == 3 or self.palette is not None

    def read(self, dataset: DatasetReader, window: Window, shape: tuple[int, int] | None = None) -> Raw:
        """With a `shape`, only so many rows and columns are picked."""
        colour = dataset.read(self.colour, window=window, out_shape=shape)
        if colour.dtype.kind == "c":
            colour = np.abs(colour)
        tests = []
        if self.nodata is not None:
            tests.append((colour != self.nodata).any(0))
        if colour.dtype.kind == "f":
            tests.append(np.isfinite(colour).all(0))
        if self.has_mask:
            tests.append(dataset.read_masks(1, window=window, out_shape=shape) > 0)
        if self.palette is not None:
            *channels, opacity = self.palette.T.take(colour[0], axis=1, mode="clip")
            colour = np.stack(channels)
            tests.append(opacity > 0)
        alpha = dataset.read(self.alpha, window=window, out_shape=shape) if self.alpha else None
        return Raw(colour, np.logical_and.reduce(tests) if tests else None, alpha)


def to_rgba(raw: Raw, tone: Tone) -> Pixels:
    colour, valid = raw.colour, _validity(raw, tone.alpha_is_mask)
    if colour.dtype != np.uint8:
        with np.errstate(over="ignore", invalid="ignore"):
            stretched = (colour.astype(np.float32) - tone.black) * (255 / (tone.white - tone.black)) + 0.5
            colour = stretched.clip(0, 255).astype(np.uint8)
    rgba = cv2.merge([*(colour[band % len(colour)] for band in range(3)), np.full(colour.shape[1:], 255, np.uint8)])
    if valid is not None:
        rgba.view(np.uint32)[..., 0] *= valid
    return np.asarray(rgba, np.uint8)


def _validity(raw: Raw, alpha_is_mask: bool) -> NDArray[np.bool_] | None:
    if raw.alpha is None:
        return raw.valid
    opaque: NDArray[np.bool_] = raw.alpha > 0
    if not alpha_is_mask:
        opaque |= raw.colour.any(0)  # water is black in the infrared; a collar is black in every band
    return opaque if raw.valid is None else opaque & raw.valid


def _valid_values(raw: Raw, alpha_is_mask: bool) -> NDArray[Any]:
    valid = _validity(raw, alpha_is_mask)
    return raw.colour.ravel() if valid is None else raw.colour[:, valid].ravel()
