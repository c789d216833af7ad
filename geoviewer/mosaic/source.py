"""What the user named as the mosaic."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Corners: TypeAlias = tuple[float, float, float, float]  # west, south, east and north edges in degrees


@dataclass(frozen=True, slots=True)
class MosaicSource:
    """All that is needed to open a mosaic again."""

    paths: tuple[Path, ...]  # rasters, folders of tiles or tables of tile corners
    crs: str | None = None  # takes the place of the files' own
    corners: Corners | None = None  # of a single north-up image


def is_mosaic(path: Path) -> bool:
    return path.suffix.lower() in {".tif", ".tiff", ".vrt", ".mbtiles", ".jp2"}
