"""The field of view, from whichever of a photo's lens tags can be believed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from geoviewer.flight.cameras import Camera

HFOV_RANGE_DEG = (1, 170)
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_SENSOR_WIDTH_RANGE_MM = (4, 70)
_AGREEMENT = 1.15  # 35 mm equivalents are rounded, but never by this much


@dataclass(frozen=True, slots=True)
class Lens:
    """Lens tags as recorded: positive, or None."""

    focal_mm: float | None = None
    focal35_mm: float | None = None
    zoom: float | None = None
    focal_plane_width_mm: float | None = None  # of the frame's long side
    calibrated_half_width: float | None = None  # of the sensor's long side, in focal lengths


def field_of_view(lens: Lens, camera: Camera, size_px: tuple[int, int]) -> tuple[float, str] | None:
    """Degrees across the width of an upright photo, and what they rest on."""
    aspect = max(size_px) / min(size_px)
    # Frames wider than 3:2 or squarer than 5:4 are cut from the sensor, which is 4:3 on most drones.
    sensor_aspect = camera.aspect or (aspect if 1.2 < aspect < 1.55 else 4 / 3)
    kept = min(1, aspect / sensor_aspect)  # of the sensor's width
    for half_width, source in _half_widths(lens, camera, sensor_aspect, kept):
        hfov_deg = math.degrees(2 * math.atan(half_width * size_px[0] / max(size_px)))
        if HFOV_RANGE_DEG[0] <= hfov_deg <= HFOV_RANGE_DEG[1]:
            return hfov_deg, source
    return None


def _half_widths(lens: Lens, camera: Camera, sensor_aspect: float, kept: float) -> Iterator[tuple[float, str]]:
    """Half the frame's long side in focal lengths, the most exact first."""
    half35_mm = kept * _FULL_FRAME_DIAGONAL_MM / 2 * sensor_aspect / math.hypot(sensor_aspect, 1)
    if lens.zoom and lens.zoom > 1.01:
        # Some cameras count the zoom in their focal length and some do not, so only a known lens settles it.
        if camera.focal35_mm:
            yield half35_mm / (camera.focal35_mm * lens.zoom), "camera table and EXIF DigitalZoomRatio"
        return

    exact = []
    if lens.calibrated_half_width:
        exact.append((kept * lens.calibrated_half_width, "XMP CalibratedFocalLength"))
    if lens.focal_mm and camera.sensor_width_mm:
        exact.append((kept * camera.sensor_width_mm / 2 / lens.focal_mm, "camera table and EXIF FocalLength"))
    width_mm = lens.focal_plane_width_mm or 0
    if lens.focal_mm and _SENSOR_WIDTH_RANGE_MM[0] < width_mm < _SENSOR_WIDTH_RANGE_MM[1]:
        exact.append((width_mm / 2 / lens.focal_mm, "EXIF FocalPlaneXResolution"))
    if lens.focal35_mm:
        nominal = half35_mm / lens.focal35_mm
        yield from (each for each in exact if 1 / _AGREEMENT < each[0] / nominal < _AGREEMENT)
        yield nominal, "35 mm equivalent focal length"
    else:
        yield from exact
        if camera.focal35_mm:
            yield half35_mm / camera.focal35_mm, "camera table"
