"""A GeoTIFF for each photo: its heat map, or the photo itself laid on the ground."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from geoviewer.export.fields import standing_fields
from geoviewer.export.style import LOCATED, heat_colours, mark_of
from geoviewer.export.target import Inputs, input_paths, write
from geoviewer.export.text import encodable, printable
from geoviewer.export.warp import grid_around, warp_photo
from geoviewer.geo.errors import ExportError, PhotoError
from geoviewer.geo.frames import Floats, LocalFrame, Pixels
from geoviewer.geo.homography import scale
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import HeatMap, Record
from geoviewer.geo.work import Progress

if TYPE_CHECKING:
    from geoviewer.mosaic import Mosaic

MAX_SIDE_PX = 4096
_MAX_NAME_LENGTH = 50  # at four bytes a character this still fits any file system


class RasterKind(StrEnum):
    HEAT_MAP = "heat"
    PHOTO = "photo"


def export_rasters(
    records: Sequence[Record], folder: Path, mosaic: "Mosaic", kind: RasterKind, inputs: Iterable[Path] = ()
) -> Iterator[Progress]:
    """Write into `folder`, in the mosaic's frame. Unreadable photos are passed over, and raised at the end."""
    heat = kind == RasterKind.HEAT_MAP
    chosen = [record for record in records if (record.prediction.heat_map if heat else record.placement)]
    if not chosen:
        raise ExportError(f"None of these photos has a {'heat map' if heat else 'position'}. Locate them first.")
    paths = [folder / name for name in _file_names(chosen, kind)]
    protected = Inputs([*inputs, *input_paths(records, mosaic)])
    if taken := next((path for path in (*paths, folder, *folder.absolute().parents) if path in protected), None):
        raise ExportError(f"{taken.name} is among the inputs, which are never written to. Choose another folder.")
    unreadable = []
    for done, (record, path) in enumerate(zip(chosen, paths, strict=True), 1):
        try:
            if heat and record.prediction.heat_map:
                write(path, _heat_tiff(record, record.prediction.heat_map, mosaic.frame))
            elif record.placement:
                write(path, _photo_tiff(record, record.placement, mosaic.frame))
        except PhotoError as error:
            unreadable.append(error)
        yield Progress("Writing heat maps" if heat else "Writing photos", done, len(chosen))
    if unreadable:
        raise ExportError(f"{len(unreadable)} of {len(chosen)} photos were left out. The first: {unreadable[0]}")


def _file_names(records: Sequence[Record], kind: RasterKind) -> Iterator[str]:
    """Distinct and legal on any system. Each names the photo's standing unless that is plainly located."""
    taken = set()
    for record in records:
        name, mark = encodable(record.photo.name), mark_of(record)
        stem = re.sub(r"[^\w .-]|^[ .-]", "_", name[-_MAX_NAME_LENGTH:])
        if stem != name or stem.casefold() in taken:
            stem += f"-{zlib.crc32(name.encode()):08x}"
        taken.add(stem.casefold())
        standing = "" if mark is LOCATED else f".{mark.label.lower() if mark else record.prediction.status}"
        yield f"{stem}{standing}.{kind}.tif"


def _heat_tiff(record: Record, heat_map: HeatMap, frame: LocalFrame) -> bytes:
    to_en = heat_map.placement.matrix_in(frame) @ scale(1 / heat_map.side_cells, 1 / heat_map.side_cells)
    return _tiff(record, heat_map.values[None], (to_en / to_en[2, 2]).round(6), frame)


def _photo_tiff(record: Record, placement: Placement, frame: LocalFrame) -> bytes:
    from geoviewer.flight import read_pixels

    pixels = read_pixels(record.photo, MAX_SIDE_PX)
    grid = grid_around(frame.to_en(placement.footprint), placement.width_m / pixels.shape[1], MAX_SIDE_PX)
    return _tiff(record, np.moveaxis(warp_photo(pixels, placement, frame, grid), 2, 0), grid.to_en, frame)


def _tiff(record: Record, bands: Pixels, to_en: Floats, frame: LocalFrame) -> bytes:
    """One band gets the heat colours; four become JPEG colours and a mask."""
    import rasterio

    count, height, width = bands.shape
    place = {"crs": frame.crs, "transform": rasterio.Affine(*to_en[:2].ravel().tolist())}
    colour = {"compress": "jpeg", "jpeg_quality": 92, "photometric": "ycbcr", "tiled": True}
    packing = {"compress": "deflate"} if count == 1 else colour
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.MemoryFile() as memory:
        with memory.open("GTiff", width, height, min(count, 3), dtype="uint8", **place, **packing) as raster:
            raster.update_tags(**{key: printable(str(v)) for key, v in standing_fields(record).items() if v})
            if count == 1:
                raster.write_colormap(1, dict(enumerate(heat_colours().tolist())))
            else:
                raster.write_mask(bands[3])
            raster.write(bands[:3])
        return bytes(memory.read())
