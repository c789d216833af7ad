"""What a raster says about itself, for `geoviewer inspect`."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import Floats, wrap_deg
from geoviewer.mosaic.corner_table import is_corner_table
from geoviewer.mosaic.files import opened
from geoviewer.mosaic.georeference import border_px, georeference_of, stated_crs, steps_m
from geoviewer.mosaic.mosaic import open_mosaic
from geoviewer.mosaic.source import MosaicSource, Part, parts_of

_PLACE_KEYS = "bounds_wgs84", "centre_lonlat", "ground_m_per_px", "up_bearing_deg"


def describe_raster(path: Path, crs: str | None = None) -> dict[str, Any]:
    """Plain values, None where unknown. `problem` says why a raster that can be read cannot serve as a mosaic."""
    source = MosaicSource((path,), crs)
    if path.is_dir() or is_corner_table(path):
        return _describe_tiles(source)
    with opened(path) as dataset:
        size_px, nodata = (dataset.width, dataset.height), dataset.nodata
        described = {
            "format": dataset.driver,
            "size": list(size_px),
            "bands": [kind.name for kind in dataset.colorinterp],
            "dtype": next(iter(dataset.dtypes), None),
            "nodata": nodata if nodata is None or math.isfinite(nodata) else str(nodata),
            "overviews": dataset.overviews(1) if dataset.count else [],
            "gcps": len(dataset.gcps[0]),
            "crs": _short_name(stated_crs(dataset)),
            **dict.fromkeys(_PLACE_KEYS),
        }
        with suppress(MosaicError):
            georeference = georeference_of(dataset, crs, Part(path).completed(dataset).corners)
            steps = steps_m(georeference, size_px)
            lon, lat = georeference.to_lonlat(np.array([size_px]) / 2)[0].tolist()
            described |= {
                "bounds_wgs84": _bounds(georeference.to_lonlat(border_px(size_px, 64))),
                "centre_lonlat": [round(wrap_deg(lon), 7), round(lat, 7)],
                "ground_m_per_px": [float(f"{length:.6g}") for length in np.hypot(*steps.T)],
                "up_bearing_deg": round(math.degrees(math.atan2(*-steps[1])), 3) % 360,
            }
    try:
        with open_mosaic(source) as mosaic:
            return described | {"attribution": mosaic.attribution, "problem": None}
    except MosaicError as error:
        return described | {"attribution": None, "problem": str(error)}


def _describe_tiles(source: MosaicSource) -> dict[str, Any]:
    with open_mosaic(source) as mosaic:
        west, south, east, north = mosaic.bounds
        return {
            "tiles": len(parts_of(source)) - len(mosaic.notices),
            "bounds_wgs84": _bounds(mosaic.outline),
            "centre_lonlat": mosaic.frame.to_lonlat([(west + east) / 2, (south + north) / 2]).round(7).tolist(),
            "ground_m_per_px": [float(f"{mosaic.m_per_px:.6g}")] * 2,
            "attribution": mosaic.attribution,
            "notices": list(mosaic.notices),
        }


def _bounds(border: Floats) -> list[float]:
    """West is the greater where they cross 180 degrees."""
    lon, lat = np.unwrap(border[:, 0], period=360), border[:, 1]
    west, east = (-180, 180) if np.ptp(lon) > 359.99 else (wrap_deg(lon.min()), -wrap_deg(-lon.max()))
    return [round(float(edge), 7) for edge in (west, lat.min(), east, lat.max())]


def _short_name(definition: str | None) -> str | None:
    if not definition:
        return None
    with suppress(CRSError):
        crs = CRS.from_wkt(definition)
        return ":".join(crs.to_authority() or ()) or crs.to_proj4() or definition
    return definition
