"""Building a mosaic from a tile service that the user names. Nothing else in this package uses the network."""

import io
import math
import re
import time
from collections.abc import Generator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import rasterio
import requests
from PIL import Image
from pyproj import Transformer
from rasterio.transform import Affine
from rasterio.windows import Window
from urllib3.util import Retry

from geoviewer.geo.errors import DownloadError
from geoviewer.geo.frames import Pixels, stay_offline
from geoviewer.geo.paths import replacing
from geoviewer.geo.work import Progress
from geoviewer.mosaic.georeference import Corners
from geoviewer.mosaic.services import (
    TileMatrix,
    capabilities_address,
    is_template,
    metres_per_unit,
    template_levels,
    wmts_levels,
)

MAX_TILES, MAX_TILES_PER_S = 50_000, 50
_WANTED_M_PER_PX = 0.5
_MAX_REPLY_BYTES, _MAX_TILE_PX = 32 << 20, 2048
_TIMEOUT_S = 20
_NO_TILE = 204, 404


@dataclass(frozen=True, slots=True)
class FetchRequest:
    address: str  # with {z}, {x} and {y}, or of a WMTS service's capabilities
    corners: Corners
    attribution: str | None = None  # the provider's credit; by default, the name of its host
    zoom: int | None = None  # by default, the first level that is finer than half a metre
    layer: str | None = None  # of a WMTS service that has several
    max_tiles: int = 2_500
    tiles_per_s: float = 4.0


def fetching(request: FetchRequest, path: Path) -> Generator[Progress, None, Path]:
    """Write a GeoTIFF, which appears only once it is whole. Tiles that the service lacks are left as missing ground.

    An address may hold a key, so only its host goes into the file and into errors.
    """
    _check(request, path)
    with _Client(request.tiles_per_s) as client:
        level = _choose_level(request, client)
        columns, rows = _tiles_over(request, level)
        yield Progress("Downloading tiles", 0, len(columns) * len(rows))
        credit = request.attribution or f"Imagery from {urlsplit(request.address).hostname}"
        try:
            with replacing(path) as scratch:
                yield from _write(client, level, columns, rows, credit, scratch)
                with rasterio.open(scratch) as written:  # rasterio does not report a full disk on closing a file
                    for _, window in written.block_windows():
                        written.read(1, window=window)
        except OSError as error:
            raise DownloadError(f"{path} cannot be written. Check the folder and its free space.") from error
    return path


class _Client(requests.Session):
    """One request at a time, at a limited rate, backing off when the server asks."""

    def __init__(self, requests_per_s: float) -> None:
        super().__init__()
        self.headers["User-Agent"] = "GeoViewer"
        retry = Retry(3, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=30)
        for scheme in ("http://", "https://"):
            self.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        self._gap_s, self._next_s = 1 / requests_per_s, 0.0

    def content(self, address: str) -> bytes | None:
        """None where the server has nothing."""
        time.sleep(max(0.0, self._next_s - time.monotonic()))
        self._next_s = time.monotonic() + self._gap_s
        host = urlsplit(address).hostname
        try:
            with self.get(address, timeout=_TIMEOUT_S, stream=True) as reply:
                if reply.status_code in _NO_TILE:
                    return None
                if not reply.ok:
                    raise DownloadError(
                        f"{host} answered with error {reply.status_code}. Check the address and its key."
                    )
                body = bytearray()
                for chunk in reply.iter_content(1 << 16):
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        raise DownloadError(f"{host} sent over {_MAX_REPLY_BYTES >> 20} MB at once. Check the address.")
                return bytes(body)
        except requests.exceptions.RetryError:
            raise DownloadError(f"{host} is overloaded or limits requests. Try later, at a lower --rate.") from None
        except requests.RequestException:
            raise DownloadError(f"{host} cannot be reached. Check the address and the network.") from None

    def tile(self, address: str) -> Pixels | None:
        """RGBA."""
        if not (body := self.content(address)):
            return None
        try:
            with Image.open(io.BytesIO(body), formats=("JPEG", "PNG", "WEBP")) as image:
                if max(image.size) > _MAX_TILE_PX:
                    raise ValueError(image.size)
                return np.asarray(image.convert("RGBA"))
        except (OSError, ValueError, Image.DecompressionBombError):
            raise DownloadError(
                f"{urlsplit(address).hostname} sent something other than a tile of imagery. Check the address."
            ) from None


def _check(request: FetchRequest, path: Path) -> None:
    west, south, east, north = request.corners
    if not re.match(r"https?://([^][/?#]+|\[[\da-f:]+\](:\d+)?)([/?]|$)", request.address, re.IGNORECASE):
        raise DownloadError("A tile service's address starts with https:// or http://. Check it.")
    if not (-180 <= west < east <= 180 and -90 < south < north < 90):
        raise DownloadError("Give the area's west, south, east and north edges in degrees, on one side of 180°.")
    if not (0 < request.max_tiles <= MAX_TILES and 0 < request.tiles_per_s <= MAX_TILES_PER_S):
        raise DownloadError(f"Ask for at most {MAX_TILES:,} tiles, and at most {MAX_TILES_PER_S} a second.")
    if path.suffix.lower() not in (".tif", ".tiff") or not path.parent.is_dir():
        raise DownloadError(f"{path} cannot be written. Name a .tif file in a folder that exists.")


def _choose_level(request: FetchRequest, client: _Client) -> TileMatrix:
    if is_template(request.address):
        levels = template_levels(request.address)
    else:
        capabilities = client.content(capabilities_address(request.address))
        levels = wmts_levels(capabilities or b"", request.address, request.layer)
    if request.zoom is not None:
        if request.zoom not in range(len(levels)):
            raise DownloadError(f"The service has no zoom {request.zoom}. Give one from 0 to {len(levels) - 1}.")
        return levels[request.zoom]
    crs = levels[0].crs
    shrinkage = math.cos(math.radians(request.corners[1])) if crs.to_epsg() == 3857 else 1
    wanted = _WANTED_M_PER_PX / shrinkage / metres_per_unit(crs)
    return next((level for level in levels if level.tile_span[0] / level.tile_px <= wanted), levels[-1])


def _tiles_over(request: FetchRequest, level: TileMatrix) -> tuple[range, range]:
    stay_offline()
    box = Transformer.from_crs("EPSG:4326", level.crs, always_xy=True).transform_bounds(*request.corners)
    offsets = np.array([[box[0] - level.left, level.top - box[3]], [box[2] - level.left, level.top - box[1]]])
    low, high = np.nan_to_num(offsets / level.tile_span).clip(0, level.tile_counts)
    columns, rows = (range(math.floor(start), math.ceil(end)) for start, end in zip(low, high, strict=True))
    count = len(columns) * len(rows)
    if not count:
        raise DownloadError("The service does not cover this area. Check its edges: west, south, east, north.")
    if count > request.max_tiles:
        raise DownloadError(
            f"The area takes {count:,} tiles at zoom {level.name}, over the limit of {request.max_tiles:,}. "
            "Choose a smaller area or a lower --zoom, or raise --max-tiles if the service allows it."
        )
    return columns, rows


def _write(
    client: _Client, level: TileMatrix, columns: range, rows: range, credit: str, path: Path
) -> Generator[Progress, None, None]:
    out, shape = None, (0, 0, 0)
    try:
        for done, (row, column) in enumerate(product(rows, columns), 1):
            if (rgba := client.tile(level.address(column, row))) is not None:
                if out is None:  # only a tile tells its true size
                    out, shape = _create(path, level, columns, rows, rgba.shape[1::-1]), rgba.shape
                    out.update_tags(TIFFTAG_COPYRIGHT=credit)
                if rgba.shape != shape:  # a placeholder
                    rgba = np.asarray(Image.fromarray(rgba).resize(shape[1::-1]))
                left, top = (column - columns.start) * shape[1], (row - rows.start) * shape[0]
                out.write(np.moveaxis(rgba, 2, 0), window=Window(left, top, shape[1], shape[0]))
            yield Progress("Downloading tiles", done, len(columns) * len(rows))
    finally:
        if out:
            out.close()
    if out is None:
        raise DownloadError(f"The service has no tiles of this area at zoom {level.name}. Try a lower --zoom.")


def _create(
    path: Path, level: TileMatrix, columns: range, rows: range, tile_px: tuple[int, ...]
) -> rasterio.io.DatasetWriter:
    (span_x, span_y), (width, height) = level.tile_span, tile_px
    left, top = level.left + columns.start * span_x, level.top - rows.start * span_y
    place = level.crs.to_wkt(), Affine(span_x / width, 0, left, 0, -span_y / height, top)
    layout = {"tiled": True, "compress": "deflate", "predictor": 2, "photometric": "rgb", "alpha": "yes"}
    return rasterio.open(
        path, "w", "GTiff", width * len(columns), height * len(rows), 4, *place, "uint8", bigtiff="if_safer", **layout
    )
