"""A real flight over Arroio do Meio, Brazil, downloaded from its public source when the user asks."""

import csv
from collections.abc import Generator
from pathlib import Path

import numpy as np
from PIL import Image
from pyproj import Transformer
from rasterio.transform import Affine

from geoviewer.demo.sample import Sample, save_mosaic
from geoviewer.geo.errors import DownloadError
from geoviewer.geo.paths import RESOURCES, cache_dir, replacing
from geoviewer.geo.work import Progress

_COMMIT = "6db86ad07d9b0c6e2ab3e633ff30af1fbd9b6e2d"
SOURCE_URL = f"https://raw.githubusercontent.com/fault-line/uav-localization/{_COMMIT}/data/"
REGISTRY = RESOURCES / "arroio-registry.txt"  # each file's path below the address, and its SHA-256
_CREDIT = (
    "github.com/fault-line/uav-localization (MIT); apparently a flight of Mantelli et al. on Google Earth imagery. "
    "Its place on Earth is approximate."
)
# The source gives the map no georeference, and the camera no field of view.
_CRS, _WEST_M, _NORTH_M, _M_PER_PX = "EPSG:32722", 408_304.0, 6_748_212.0, 0.243
_WIDTH_OVER_ALTITUDE, _HFOV_DEG = 1.87, 86.2


def downloading_real_sample(
    folder: Path | None = None, *, source_url: str = SOURCE_URL, registry: Path = REGISTRY
) -> Generator[Progress, None, Sample]:
    """Fetch about 12 MB into `folder` (the cache by default). Files that are there and whole are not fetched again."""
    import pooch

    home = (folder or cache_dir() / "demo") / "arroio"
    downloads = pooch.create(home, source_url, retry_if_failed=1)
    downloads.load_registry(registry)
    files: list[Path] = []
    try:
        for name in downloads.registry_files:
            yield Progress("Downloading the sample", len(files), len(downloads.registry_files))
            files.append(Path(downloads.fetch(name, downloader=pooch.HTTPDownloader(timeout=20))))
    except ValueError as error:
        raise DownloadError(f"{name} does not match its checksum, so it was discarded. Try again later.") from error
    except OSError as error:
        raise DownloadError(
            f"{name} cannot be downloaded. Check the network and free space, or use the synthetic demo."
        ) from error
    picture, track, *photos = files
    sample = Sample(home / "arroio.tif", photos[0].parent, log := home / "flight.csv", False, _CREDIT)
    try:
        _write_log(track, photos, log)
        if not sample.mosaic.is_file():
            with Image.open(picture) as image:
                transform = Affine(_M_PER_PX, 0, _WEST_M, 0, -_M_PER_PX, _NORTH_M)
                save_mosaic(np.asarray(image.convert("RGB")), _CRS, transform, sample)
    except OSError as error:
        raise DownloadError(f"The sample cannot be written to {home}. Free some space there.") from error
    return sample


def _write_log(track: Path, photos: list[Path], path: Path) -> None:
    """A track row is a map column and row, map pixels per photo pixel, and the heading less 90 degrees."""
    rows = track.read_text("ascii").splitlines()  # after the header, row N is of frame N
    to_lonlat = Transformer.from_crs(_CRS, "EPSG:4326", always_xy=True)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        log = csv.writer(file)
        log.writerow(["photo", "lat", "lon", "alt_agl_m", "heading_deg", "pitch_deg", "hfov_deg"])
        for photo in photos:
            column, row, scale, angle_deg = map(float, rows[int(photo.stem)].split())
            lon, lat = to_lonlat.transform(_WEST_M + column * _M_PER_PX, _NORTH_M - row * _M_PER_PX)
            with Image.open(photo) as image:
                altitude_m = image.width * scale * _M_PER_PX / _WIDTH_OVER_ALTITUDE
            heading_deg = (angle_deg + 90) % 360
            log.writerow(
                [photo.name, f"{lat:.8f}", f"{lon:.8f}", f"{altitude_m:.1f}", f"{heading_deg:.1f}", -90, _HFOV_DEG]
            )
