"""A mosaic with a flight over it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

from geoviewer.geo.frames import Pixels
from geoviewer.geo.paths import replacing
from geoviewer.geo.placement import Placement


@dataclass(frozen=True, slots=True)
class Sample:
    mosaic: Path
    photos: Path  # a folder
    log: Path | None
    synthetic: bool
    credit: str
    # Where each generated photo really lies, by name. One that was taken elsewhere has no entry.
    truth: dict[str, Placement] = field(default_factory=dict, hash=False)


def save_mosaic(rgb: Pixels, crs: str, transform: Affine, sample: Sample) -> None:
    height, width = rgb.shape[:2]
    layout = {"tiled": True, "compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 92}
    with rasterio.MemoryFile() as memory:  # rasterio would not report a full disk on closing a file
        with memory.open("GTiff", width, height, 3, crs, transform, "uint8", **layout) as out:
            out.update_tags(TIFFTAG_COPYRIGHT=sample.credit)
            out.write(np.moveaxis(rgb, 2, 0))
        with replacing(sample.mosaic) as scratch:
            scratch.write_bytes(memory.read())
