"""The one way in which a raster file is opened: read only, offline, and by one thread at a time."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rasterio
from defusedxml import DefusedXmlException, ElementTree
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import stay_offline

# Formats that hold their own pixels. Those that describe a web service or list other datasets are left out,
# but for VRT, whose references are checked.
_DRIVERS = [
    *("GTiff", "VRT", "MBTiles", "GPKG", "JP2OpenJPEG", "JP2KAK", "ECW", "MrSID", "HFA", "NITF", "ENVI", "EHdr"),
    *("JPEG", "PNG", "WEBP", "BMP", "GIF", "PNM", "RST", "SAGA", "AAIGrid", "netCDF"),
]
_GDAL_OPTIONS = {
    "GDAL_CACHEMAX": 128 << 20,
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # listing the folder for each of its tiles takes quadratic time
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # that path reads a cut-off file without complaint
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    # A second line of defence: no remote file is allowed, and no request can find its proxy.
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://",
    "GDAL_HTTPS_PROXY": "offline://",
}
_REMOTE = re.compile(r"://|^[/\\]vsi|^\w{2,}:|<")  # an address, a virtual file system, a connection string or XML
_MAX_VRT_DEPTH = 8
_MAX_IDLE_HANDLES = 32


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """GDAL's settings for every call on `path`, and our error for its failures."""
    try:
        with rasterio.Env(**_GDAL_OPTIONS):
            yield
    except RasterioError as error:
        raise MosaicError(f"{path.name} is damaged, cut off or no longer there. Copy it again.") from error
    except UnicodeDecodeError as error:
        raise MosaicError(f"{path.name} holds a name that is not UTF-8 text. Save it again, e.g. in QGIS.") from error


@contextmanager
def opened(path: Path, referred: set[Path] | None = None) -> Iterator[DatasetReader]:
    """Open a file once every file that it refers to is known to be local. Those are added to `referred`."""
    stay_offline()
    with _reading(path), _open_checked(path, set() if referred is None else referred, 0) as dataset:
        yield dataset


def _open(path: Path, overview: int | None = None) -> DatasetReader:
    warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
    options = {} if overview is None else {"overview_level": overview}
    return DatasetReader(path, driver=_DRIVERS, sharing=False, **options)


def _open_checked(path: Path, seen: set[Path], depth: int) -> DatasetReader:
    if depth > _MAX_VRT_DEPTH:
        raise MosaicError(f"{path.name} refers to itself or is nested too deeply. Save the mosaic as a GeoTIFF.")
    if not path.is_file():
        raise MosaicError(f"{path} does not exist. Check the path.")
    try:
        _check_all([*_vrt_references(path), *_sidecars(path)], seen, depth)
        dataset = _open(path)
    except (RasterioError, CRSError, ElementTree.ParseError, DefusedXmlException) as error:
        raise MosaicError(
            f"{path.name} is not a raster that holds its own pixels, or is damaged. "
            "Give a GeoTIFF, VRT, MBTiles or JPEG 2000 file, an image, or a folder of tiles."
        ) from error
    except OSError as error:
        raise MosaicError(f"{path.name} cannot be read: {error.strerror}. Check the disk and permissions.") from error
    try:
        for key, name in dataset.tags(ns="OVERVIEWS").items():
            if key.upper() == "OVERVIEW_FILE":
                _check_all([_local(path, name.removeprefix(":::BASE:::"), path.parent)], seen, depth)
    except MosaicError:
        dataset.close()
        raise
    return dataset


def _check_all(paths: list[Path], seen: set[Path], depth: int) -> None:
    for path in paths:
        if path not in seen:
            _open_checked(path, seen, depth + 1).close()
            seen.add(path)


def _sidecars(path: Path) -> list[Path]:
    """Overviews and masks, which GDAL opens with any driver at all."""
    return [side for end in (".ovr", ".OVR", ".msk", ".MSK") if (side := path.with_name(path.name + end)).is_file()]


def _vrt_references(path: Path) -> list[Path]:
    with path.open("rb") as file:
        if b"<VRTDataset" not in file.read(1024).partition(b"\0")[0]:
            return []
    references, home = [], (path.resolve() if path.is_symlink() else path).parent
    for element in ElementTree.fromstring(path.read_text("utf-8-sig"), forbid_dtd=True).iter():
        # GDAL ignores letter case, and takes an attribute for an element of the same name.
        attributes = {name.lower(): value for name, value in element.attrib.items()}
        folder = home if re.match(r"\s*[-+]?0*[1-9]", attributes.get("relativetovrt", "")) else Path()
        for name, value in [(element.tag.rpartition("}")[2].lower(), element.text or ""), *attributes.items()]:
            if name.endswith(("filename", "sourcedataset", "dempath")):
                references.append(_local(path, value.strip(), folder))
    return references


def _local(owner: Path, name: str, folder: Path) -> Path:
    path = folder / name
    if _REMOTE.search(name) or (path.drive.startswith("\\\\") and path.drive != owner.drive):
        raise MosaicError(
            f"{owner.name} refers to {name[:100]!r}, which is not a plain file on this computer. "
            "Download the imagery, or build a mosaic with `geoviewer fetch`."
        )
    if not path.is_file():
        raise MosaicError(f"{owner.name} refers to {name!r}, which is missing. Put that file back.")
    return path


class Handles:
    """Open datasets, each lent to one thread at a time: GDAL crashes or misreads when they are shared."""

    def __init__(self) -> None:
        self._idle: list[tuple[tuple[Path, int | None], DatasetReader]] = []  # the longest idle first
        self._lock = threading.Lock()
        self._closed = False

    @contextmanager
    def borrow(self, path: Path, overview: int | None = None) -> Iterator[DatasetReader]:
        key = path, overview
        with self._lock:
            self.check_open(path.name)
            found = [index for index, (other, _) in enumerate(self._idle) if other == key]
            dataset = self._idle.pop(found[-1])[1] if found else None
        with _reading(path):
            dataset = dataset or _open(path, overview)
            try:
                yield dataset
            finally:
                with self._lock:
                    self._idle.append((key, dataset))
                    self._keep(0 if self._closed else _MAX_IDLE_HANDLES)

    def check_open(self, name: str) -> None:
        if self._closed:
            raise MosaicError(f"{name} has been closed. Open it again.")

    def close(self) -> None:
        """Those that are lent out close as they come back."""
        with self._lock:
            self._closed = True
            self._keep(0)

    def _keep(self, count: int) -> None:
        while len(self._idle) > count:
            self._idle.pop(0)[1].close()
