"""Photo files: their headers, and their pixels."""

import errno
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from geoviewer.flight.tags import read_recorded
from geoviewer.flight.xmp import read_xmp
from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import Pixels
from geoviewer.geo.photo import Photo

MAX_PHOTO_PIXELS = 160_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_FILTER = Image.Resampling.HAMMING
_GEOTIFF_TAGS = {33550, 33922, 34264}  # pixel scale, tie points, transformation
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# What Pillow's decoders raise on a damaged file.
_DAMAGE = (OSError, ValueError, SyntaxError, TypeError, LookupError, EOFError, ArithmeticError, struct.error)


def read_still(name: str, path: Path) -> Photo:
    """Reads only the header."""
    with _opened(path) as image:
        exif = _exif(image)
        orientation = _orientation(exif)
        turned = orientation >= 5 and image.format != "TIFF"  # Pillow turns a TIFF itself
        size_px = (image.height, image.width) if turned else image.size
        packet = image.info.get("xmp")
        xmp = read_xmp(packet) if isinstance(packet, bytes) else {}
    return Photo(name, path, size_px, read_recorded(exif, xmp, size_px, orientation))


def still_pixels(path: Path, max_side_px: int) -> Pixels:
    with _opened(path) as file:
        transpose = None if file.format == "TIFF" else _TO_UPRIGHT.get(_orientation(_exif(file)))
        image = _shrunk(file, path, fitted_size(file.size, max_side_px))
        return np.array(image if transpose is None else image.transpose(transpose))


def still_format(path: Path) -> str | None:
    with _opened(path) as image:
        return image.format


def fitted_size(size_px: tuple[int, int], max_side_px: int) -> tuple[int, int]:
    scale = min(1, max_side_px / max(size_px))
    return max(1, round(size_px[0] * scale)), max(1, round(size_px[1] * scale))


def is_geotiff(path: Path) -> bool:
    """From the tags alone, since Pillow refuses to open many mosaics."""
    with suppress(*_DAMAGE), path.open("rb") as file:
        header = file.read(16)
        directory = ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])  # BigTIFF's is longer
        file.seek(directory.next)
        directory.load(file)
        return not _GEOTIFF_TAGS.isdisjoint(directory)
    return False


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Any fault in the block becomes a PhotoError that names the file."""
    warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd tags, and of sizes that are within our own limit
    try:
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise PhotoError(
            f"{path.name} is over the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels. Shrink it."
        ) from None
    except UnidentifiedImageError:
        raise PhotoError(
            f"{path.name} is empty, or not a JPEG, PNG, TIFF, WebP or BMP. Copy or export it again."
        ) from None
    except MemoryError:
        raise PhotoError(f"{path.name} is damaged, or too large for the free memory. Shrink it.") from None
    except PhotoError as error:
        raise PhotoError(f"{path.name}: {error}") from None
    except _DAMAGE as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: Exception) -> PhotoError:
    if isinstance(error, OSError) and error.errno and error.errno > 0 and error.errno != errno.EINVAL:
        return PhotoError(f"{path.name} cannot be read ({error.strerror}). Check that its card or disk is still there.")
    return PhotoError(f"{path.name} is damaged or cut off. Copy it from the card again.")


def _exif(image: Image.Image) -> dict[str, Any]:
    """The tags by name, up to any damage."""
    tags: dict[str, Any] = {}
    with suppress(*_DAMAGE):
        exif = Image.Image.getexif(image)  # PNG's own method decodes every pixel first
        tags.update((ExifTags.TAGS.get(tag, ""), exif[tag]) for tag in exif)
        for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo, ExifTags.IFD.Interop):
            names = ExifTags.GPSTAGS if directory == ExifTags.IFD.GPSInfo else ExifTags.TAGS
            with suppress(*_DAMAGE):
                tags.update((names.get(tag, ""), value) for tag, value in exif.get_ifd(directory).items())
    return tags


def _orientation(exif: dict[str, Any]) -> int:
    orientation = exif.get("Orientation")
    return orientation if isinstance(orientation, int) and orientation in _TO_UPRIGHT else 1


def _shrunk(image: ImageFile.ImageFile, path: Path, size_px: tuple[int, int]) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return _stretched(np.asarray(image.convert("F").resize(size_px, _FILTER)))
    if image.format in ("PNG", "TIFF") and image.tile and ";16" in str(image.tile[0].args):
        import cv2  # Pillow keeps only the top 8 bits of deep colour, which may all be dark

        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        if (deep := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is not None:
            return _stretched(cv2.resize(deep, size_px, interpolation=cv2.INTER_AREA)[..., ::-1])
    # A JPEG is decoded at a half, a quarter or an eighth, and may then end part-way through a pixel.
    drafted = image.draft("RGB", size_px)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return rgb.resize(size_px, _FILTER, drafted[1] if drafted else None)


def _stretched(values: NDArray[Any]) -> Image.Image:
    """Thermal and other deep frames use a small part of their range."""
    step = max(1, max(values.shape) // 512)
    sample = values[::step, ::step]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, [0.5, 99.5]).tolist() if sample.size else (0, 1)
    scaled = np.nan_to_num(values.astype(np.float32).clip(low, high), copy=False, nan=low)
    scaled -= low
    scaled *= 255 / ((high - low) or 1)
    return Image.fromarray(scaled.astype(np.uint8)).convert("RGB")
