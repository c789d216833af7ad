"""The flat values that GeoJSON, CSV and KML give for a photo. Unknown is None."""

import math
import os
from typing import TypeAlias

from geoviewer.export.info import RunInfo
from geoviewer.export.text import encodable
from geoviewer.geo.frames import LonLat
from geoviewer.geo.results import CameraPose, Record

Fields: TypeAlias = dict[str, str | float | int | bool | None]

DEGREE_DECIMALS = 7  # about a centimetre


def run_fields(info: RunInfo) -> Fields:
    return {
        "mosaic": _text(info.mosaic_name),
        "mosaic_key": info.mosaic_key,
        "model": info.model_id,
        "dem": _text(info.settings.dem.name if info.settings.dem else None),
        "method": str(info.settings.method),
        "hints": str(info.settings.hints),
        "gps_hint": info.gps_hint,
        "synthetic": info.synthetic,
    }


def standing_fields(record: Record) -> Fields:
    """What every shape of a photo carries, so that a doubtful one cannot pass for a located one."""
    return {
        "photo": encodable(record.photo.name),
        "status": str(record.prediction.status),
        "review": str(record.review.verdict or "") or ("corrected" if record.review.corrected else None),
    }


def photo_fields(record: Record) -> Fields:
    recorded, prediction, corrected = record.photo.recorded, record.prediction, record.review.corrected
    placement, camera, square = prediction.placement, prediction.camera, prediction.square
    return {
        **standing_fields(record),
        "reason": reason_of(record),
        "confidence": number(prediction.confidence, 3),
        **position_fields("", placement.centre if placement else None),
        "uncertainty_m": number(prediction.uncertainty_m),
        "placed_through": _text(", ".join(prediction.through)) or None,
        "heading_deg": heading_number(placement.heading_deg if placement else None),
        "altitude_m": number(prediction.altitude_m),
        "sqp_altitude_m": number(square.altitude_m if square else None),
        "direct_altitude_m": number(square.direct_altitude_m if square else None),
        "ground_m_per_px": number(prediction.ground_m_per_px, 5),
        **position_fields("camera_", camera.position if camera else None),
        **camera_fields(camera),
        **position_fields("fpi_", prediction.heat_map.peak if prediction.heat_map else None),
        "mbf_rank": None if prediction.mbf_rank is None else int(prediction.mbf_rank),
        "distance_from_recorded_m": number(record.distance_from_recorded_m),
        **position_fields("recorded_", recorded.position),
        "recorded_heading_deg": heading_number(recorded.heading_deg),
        "recorded_altitude_m": number(recorded.rel_alt_m),
        "recorded_time": recorded.time.isoformat() if recorded.time else None,
        "video_time_s": number(record.photo.video_time_s, 3),
        **position_fields("corrected_", corrected.centre if corrected else None),
        "corrected_heading_deg": heading_number(corrected.heading_deg if corrected else None),
    }


def camera_fields(camera: CameraPose | None) -> Fields:
    return {
        "camera_uncertainty_m": number(camera.uncertainty_m if camera else None),
        "pitch_deg": number(camera.pitch_deg if camera else None),
        "roll_deg": number(camera.roll_deg if camera else None),
        "elevation_m": number(camera.elevation_m if camera else None),
    }


def reason_of(record: Record) -> str | None:
    """Why the photo is not located, less the local folders that a library's message may have named."""
    reason, path = record.prediction.reason, record.photo.path
    if reason and path.is_absolute() and len(path.parts) > 2:
        folder = f"{path.parent}{os.sep}"
        reason = reason.replace(folder, "").replace(repr(folder)[1:-1], "")
    return _text(reason)


def number(value: float | None, decimals: int = 2) -> float | None:
    return round(float(value), decimals) + 0.0 if value is not None and math.isfinite(value) else None  # never -0.0


def heading_number(value_deg: float | None) -> float | None:
    rounded = number(value_deg)
    return rounded and round(rounded % 360, 2)


def position_fields(prefix: str, point: LonLat | None) -> Fields:
    lon, lat = point or (None, None)
    return {f"{prefix}lon": number(lon, DEGREE_DECIMALS), f"{prefix}lat": number(lat, DEGREE_DECIMALS)}


def _text(value: str | None) -> str | None:
    return value and encodable(value)
