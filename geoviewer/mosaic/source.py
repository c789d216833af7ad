"""What the user named as the mosaic, and the raster files that this comes to."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rasterio.io import DatasetReader

from geoviewer.geo.errors import MosaicError
from geoviewer.mosaic.corner_table import (
    TABLE_SUFFIXES,
    is_corner_table,
    match_name,
    read_corners,
    table_entry,
    tables_in,
)
from geoviewer.mosaic.files import opened
from geoviewer.mosaic.georeference import Corners, is_placed

MAX_TILES = 10_000
_IMAGE_SUFFIXES = (".tif", ".tiff", ".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif")  # photos come in these too
_MAP_SUFFIXES = (".vrt", ".mbtiles", ".gpkg", ".jp2", ".j2k", ".img", ".ntf", ".ecw", ".sid", ".bil", ".gtiff")
MOSAIC_SUFFIXES = _IMAGE_SUFFIXES + _MAP_SUFFIXES + TABLE_SUFFIXES
_FILES_TO_JUDGE_A_FOLDER = 9


@dataclass(frozen=True, slots=True)
class MosaicSource:
    """All that is needed to open a mosaic again."""

    paths: tuple[Path, ...]  # rasters, folders of tiles, or tables of tile corners
    crs: str | None = None  # takes the place of the files' own
    corners: Corners | None = None  # of a single north-up image


@dataclass(frozen=True, slots=True)
class Part:
    """A raster file, with its corners if they come from outside it."""

    path: Path
    corners: Corners | None = None
    table: Path | None = None

    def completed(self, dataset: DatasetReader) -> "Part":
        """With the corners from a table nearby, if it needs them."""
        entry = None if self.corners or is_placed(dataset) else table_entry(self.path)
        return Part(self.path, *entry) if entry else self


def is_mosaic(path: Path) -> bool:
    """Whether a file or folder is meant as a mosaic, rather than as photos or a log. It may yet fail to open."""
    with suppress(MosaicError, OSError):
        if path.is_dir():
            rasters = list(islice(_rasters_in(path), MAX_TILES))
            judged = list(map(is_mosaic, rasters[:: len(rasters) // _FILES_TO_JUDGE_A_FOLDER + 1]))
            return 2 * sum(judged) > len(judged)
        if path.suffix.lower() in _MAP_SUFFIXES or is_corner_table(path):
            return True
        if path.suffix.lower() in _IMAGE_SUFFIXES:
            with opened(path) as dataset:
                return is_placed(dataset) or bool(table_entry(path))
    return False


def parts_of(source: MosaicSource) -> list[Part]:
    if not source.paths:
        raise MosaicError("No mosaic was named. Give a raster file or a folder of tiles.")
    if source.corners:
        if len(source.paths) > 1 or source.paths[0].is_dir():
            raise MosaicError(f"{source.paths[0].name}: corners place one image only. Give tiles a table of corners.")
        return [Part(source.paths[0], source.corners)]
    parts: dict[Path, Part] = {}
    for path in source.paths:
        try:
            parts |= {part.path: part for part in islice(_parts_in(path), MAX_TILES + 1)}
        except OSError as error:
            raise MosaicError(f"{path.name} cannot be read: {error.strerror}. Check the path.") from error
        if len(parts) > MAX_TILES:
            raise MosaicError(f"{path.name} is over the limit of {MAX_TILES:,} tiles. Merge them, e.g. with gdalwarp.")
    if not parts:
        raise MosaicError(f"{source.paths[0].name} holds no imagery. Choose a raster file or a folder of tiles.")
    return list(parts.values())


def _parts_in(path: Path) -> Iterator[Part]:
    if path.is_dir() and tables_in(path):
        for table in tables_in(path):
            yield from _listed_in(table)
    elif path.is_dir():
        yield from map(Part, _rasters_in(path))
    elif path.suffix.lower() in TABLE_SUFFIXES and path.is_file():
        yield from _listed_in(path)
    else:
        yield Part(path)


def _listed_in(table: Path) -> Iterator[Part]:
    nearby = defaultdict(list)
    for path in islice(_rasters_in(table.parent), 10 * MAX_TILES):
        nearby[match_name(path.name)].append(path)
    for name, corners in read_corners(table).items():
        # Only files below the table are looked at, as a name could be of a share on another computer.
        written, matches = table.parent / name.replace("\\", "/"), nearby[match_name(name)]
        if written not in matches and len(matches) > 1:
            raise MosaicError(f"{table.name} names {name[:60]!r}, which fits several files. Write its folder too.")
        path = written if written in matches else matches[0] if matches else table.parent / written.name
        yield Part(path, corners, table)


def _rasters_in(folder: Path) -> Iterator[Path]:
    """Its own files first, then those of the folders in it."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    yield from (path for path in entries if path.suffix.lower() in _IMAGE_SUFFIXES + _MAP_SUFFIXES)
    for path in entries:
        if path.is_dir() and not path.is_symlink():
            yield from _rasters_in(path)
