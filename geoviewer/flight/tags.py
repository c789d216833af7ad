"""What a photo's EXIF and XMP recorded."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from geoviewer.flight.attitude import camera_attitude
from geoviewer.flight.cameras import Camera, find_camera, vendors
from geoviewer.flight.lens import Lens, field_of_view
from geoviewer.flight.values import parse_degrees, parse_iso_time, position_of
from geoviewer.geo.photo import Recorded

T = TypeVar("T")

# By EXIF orientation: the clockwise angle from the stored top edge to the upright one.
_TURN_DEG = {3: 180, 4: 180, 5: -90, 6: -90, 7: 90, 8: 90}
_MM_PER_UNIT: dict[object, float] = {2: 25.4, 3: 10, 4: 1, 5: 0.001}


def read_recorded(
    exif: Mapping[str, Any], xmp: Mapping[str, str], size_px: tuple[int, int], orientation: int
) -> Recorded:
    """`exif` is by Pillow's tag names, and `size_px` is upright."""
    tags = _Tags(exif, xmp)
    tags.take("make", _text, "Make")
    tags.take("model", _text, "Model")
    camera = find_camera(tags.values.get("make"), tags.values.get("model"), _positive(exif.get("FocalLength")))
    tags.xmp = {tag: value for tag, value in xmp.items() if tag not in {each.lower() for each in camera.ignore}}
    _read_position(tags)
    _read_angles(tags, camera, _TURN_DEG.get(orientation, 0), portrait=size_px[1] > size_px[0])
    _read_times(tags)
    if view := field_of_view(_lens(tags), camera, size_px):
        tags.put("hfov_deg", *view)
    return Recorded(**tags.values, sources=tags.sources)


class _Tags:
    """A photo's tags, and the values taken from them so far. The first value put in a field stays."""

    def __init__(self, exif: Mapping[str, Any], xmp: Mapping[str, str]) -> None:
        self.exif, self.xmp = exif, xmp
        self.values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}

    def put(self, field: str, value: object, source: str) -> None:
        if value is not None and field not in self.values:
            self.values[field], self.sources[field] = value, source

    def find(self, field: str, parse: Callable[[Any], T | None]) -> tuple[T | None, str]:
        """The value and the name of the first of the vendors' tags for a field."""
        for tag in vendors().tags[field]:
            if (text := self.xmp.get(tag.lower())) and (value := parse(text)) is not None:
                return value, f"XMP {tag}"
        return None, ""

    def take(self, field: str, parse: Callable[[Any], object], exif_tag: str | None = None) -> None:
        if exif_tag and exif_tag in self.exif:
            self.put(field, parse(self.exif[exif_tag]), f"EXIF {exif_tag}")
        self.put(field, *self.find(field, parse))


def _read_position(tags: _Tags) -> None:
    exif = tags.exif
    lon = _signed_degrees(exif.get("GPSLongitude"), exif.get("GPSLongitudeRef"), "EW")
    lat = _signed_degrees(exif.get("GPSLatitude"), exif.get("GPSLatitudeRef"), "NS")
    tags.put("position", position_of(lon, lat), "EXIF GPSLatitude")
    (lon, _), (lat, source) = (
        tags.find("lon", lambda text: _xmp_degrees(text, "ew")),
        tags.find("lat", lambda text: _xmp_degrees(text, "ns")),
    )
    tags.put("position", position_of(lon, lat), source)

    tags.take("rel_alt_m", _number)
    tags.take("abs_alt_m", _number)
    altitude_m = _number(exif.get("GPSAltitude"))
    if altitude_m is not None and (altitude_m or "position" in tags.values):  # without a fix, 0 is a filler
        below_sea = exif.get("GPSAltitudeRef") in (1, b"\x01", "1")
        tags.put("abs_alt_m", -abs(altitude_m) if below_sea else altitude_m, "EXIF GPSAltitude")


def _read_angles(tags: _Tags, camera: Camera, turn_deg: float, *, portrait: bool) -> None:
    tags.take("flight_yaw_deg", _number)
    for names in vendors().angles:
        sources = (names.yaw, names.pitch, names.roll)
        yaw, pitch, roll = (_number(tags.xmp.get(tag.lower())) for tag in sources)
        if yaw is None and pitch is None:
            continue
        if portrait and not turn_deg and roll and abs(abs(roll) - 90) < 5:
            roll = 0.0  # the gimbal was turned on its side, and the camera stored the pixels upright
        down_deg = names.down_deg if camera.down_deg is None else camera.down_deg
        if down_deg == 0 and pitch and pitch < -45:
            down_deg = -90  # no camera looks that far backward: this is DJI's kind of pitch under another name
        attitude = camera_attitude(yaw, pitch, roll, down_deg=down_deg, turn_deg=turn_deg)
        if camera.zero_yaw_unset and yaw == 0 and "flight_yaw_deg" in tags.values:
            attitude = attitude._replace(heading_deg=None)
        for (field, value), tag in zip(attitude._asdict().items(), sources, strict=True):
            tags.put(field, value, f"XMP {tag}")
        break

    fallbacks = [(tags.values.get("flight_yaw_deg"), tags.sources.get("flight_yaw_deg", ""))]
    if _text(tags.exif.get("GPSImgDirectionRef")) != "M":  # magnetic north is off by an angle that we do not know
        fallbacks.append((_number(tags.exif.get("GPSImgDirection")), "EXIF GPSImgDirection"))
    for yaw, source in fallbacks:
        tags.put("heading_deg", camera_attitude(yaw, None, None, turn_deg=turn_deg).heading_deg, source)


def _read_times(tags: _Tags) -> None:
    exif = tags.exif
    if taken := _time(exif.get("DateTimeOriginal")):
        if digits := re.fullmatch("[0-9]{1,9}", _text(exif.get("SubsecTimeOriginal")) or ""):
            taken = taken.replace(microsecond=int(digits[0].ljust(6, "0")[:6]))
        tags.put("time", taken, "EXIF DateTimeOriginal")
    tags.take("time", _time, "DateTimeDigitized")

    utc, source = tags.find("time_utc", _time)
    tags.put("time_utc", utc and utc.replace(tzinfo=utc.tzinfo or UTC), source)
    day, hours = _time(exif.get("GPSDateStamp")), _sexagesimal(exif.get("GPSTimeStamp"))
    if day and hours is not None and 0 <= hours < 24:
        tags.put("time_utc", day.replace(tzinfo=UTC) + timedelta(seconds=round(hours * 3600, 3)), "EXIF GPSTimeStamp")
    if time := tags.values.get("time"):
        zoned = time if time.tzinfo else _time(f"{time.isoformat()}{_text(exif.get('OffsetTimeOriginal'))}")
        if zoned and zoned.tzinfo:
            tags.put("time_utc", zoned.astimezone(UTC), f"{tags.sources['time']} and its zone")
        tags.values["time"] = time.replace(tzinfo=None)


def _lens(tags: _Tags) -> Lens:
    exif = tags.exif
    # Editors that resize a photo often rewrite ExifImageWidth, but leave RelatedImageWidth alone.
    sides_px = ("RelatedImageWidth", "ExifImageWidth", "ExifImageHeight")
    width_px = max(_positive(exif.get(tag)) or 0 for tag in sides_px)
    px_per_unit = _positive(exif.get("FocalPlaneXResolution"))
    mm_per_unit = _MM_PER_UNIT.get(_number(exif.get("FocalPlaneResolutionUnit", 2)), 0)
    (focal_px, _), (centre_px, _) = tags.find("focal_px", _positive), tags.find("centre_px", _positive)
    return Lens(
        focal_mm=_positive(exif.get("FocalLength")),
        focal35_mm=_positive(exif.get("FocalLengthIn35mmFilm")),
        zoom=_positive(exif.get("DigitalZoomRatio")),
        focal_plane_width_mm=px_per_unit and width_px / px_per_unit * mm_per_unit,
        calibrated_half_width=centre_px and focal_px and centre_px / focal_px,
    )


def _text(value: object) -> str | None:
    return value.partition("\0")[0].strip() or None if isinstance(value, str) else None


def _number(value: Any) -> float | None:
    """From EXIF's numbers and rationals, and from XMP's text, which may be a fraction."""
    with suppress(TypeError, ValueError, ZeroDivisionError):
        top, _, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
        number = float(top) / float(bottom or 1)
        return number if math.isfinite(number) else None
    return None


def _positive(value: Any) -> float | None:
    number = _number(value)
    return number if number and number > 0 else None


def _sexagesimal(value: Any) -> float | None:
    parts = [_number(part) for part in (value[:3] if isinstance(value, tuple) else [value])]
    return sum((part or 0) / 60**place for place, part in enumerate(parts)) if parts and parts[0] is not None else None


def _signed_degrees(value: Any, reference: object, hemispheres: str) -> float | None:
    degrees, letter = _sexagesimal(value), (_text(reference) or "?")[0].upper()
    if degrees is None or letter not in hemispheres:
        return None
    return -abs(degrees) if letter == hemispheres[1] else degrees


def _xmp_degrees(text: str, hemispheres: str) -> float | None:
    with suppress(ValueError):
        return parse_degrees(text.lower(), hemispheres) if text[-1].isalpha() else _number(text)  # such as 48,51.5N
    return None


def _time(value: object) -> datetime | None:
    with suppress(ValueError):
        time = parse_iso_time(_text(value) or "")
        return time if time.year > 1990 else None  # a clock that was never set starts in 1970 or 1980
    return None
