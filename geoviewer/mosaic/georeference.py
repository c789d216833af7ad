"""Between a raster's pixels and the Earth. Pixel coordinates `px` are continuous: (0, 0) is the outer corner."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from rasterio.io import DatasetReader

from geoviewer.geo.errors import MissingCrsError, MissingGeoreferenceError, MosaicError
from geoviewer.geo.frames import WGS84, Floats, LocalFrame, LonLat
from geoviewer.geo.homography import scale, shift, through

Corners: TypeAlias = tuple[float, float, float, float]  # west, south, east and north edges in degrees

_MIN_SPLINE_POINTS, _MAX_SPLINE_POINTS = 10, 2000
_ASK_FOR_CRS = "Give the right one, e.g. --crs EPSG:32633."


class Georeference(Protocol):
    """Maps [n, 2] points either way. A point that has no image is not finite."""

    def to_lonlat(self, px: Floats) -> Floats: ...
    def to_px(self, lonlat: Floats) -> Floats: ...


class _Projection:
    """A coordinate system, unbroken across 180 degrees."""

    def __init__(self, definition: str) -> None:
        crs = CRS.from_user_input(definition).to_2d()
        self.on_map = crs.is_geographic or crs.is_projected
        self.on_earth = crs.ellipsoid is not None and abs(crs.ellipsoid.semi_major_metre / WGS84.a - 1) < 0.005
        if self.on_map and self.on_earth:
            self._transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True, force_over=True)
            self.full_turn = math.tau / crs.axis_info[0].unit_conversion_factor if crs.is_geographic else None

    def to_lonlat(self, xy: Floats) -> Floats:
        return np.array(self._transformer.transform(*xy.T.tolist())).T

    def to_xy(self, lonlat: Floats) -> Floats:
        lon, lat = lonlat.T.tolist()
        return np.array(self._transformer.transform(lon, lat, direction="INVERSE")).T


_projection = lru_cache(maxsize=16)(_Projection)  # the tiles of a folder share theirs


class _Affine:
    def __init__(self, px_to_xy: Floats, projection: _Projection, size_px: tuple[int, int]) -> None:
        self._px_to_xy, self._projection = px_to_xy, projection
        self._xy_to_px = np.linalg.inv(px_to_xy).astype(np.float64)
        centre_xy = through(px_to_xy, np.array([size_px]) / 2)
        self._centre_x, self._centre_lon = centre_xy[0, 0], projection.to_lonlat(centre_xy)[0, 0]

    def to_lonlat(self, px: Floats) -> Floats:
        return self._projection.to_lonlat(through(self._px_to_xy, px))

    def to_px(self, lonlat: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            xy = self._projection.to_xy(unwrapped(lonlat, self._centre_lon))
            if self._projection.full_turn:
                xy = unwrapped(xy, self._centre_x, self._projection.full_turn)
            return through(self._xy_to_px, xy)


class _Spline:
    """A thin-plate spline through control points."""

    def __init__(self, px: Floats, lonlat: Floats) -> None:
        from scipy.interpolate import RBFInterpolator

        self._frame = LocalFrame(LonLat.of(lonlat[len(lonlat) // 2]))
        en = self._frame.to_en(lonlat)
        self._to_en, self._to_px = RBFInterpolator(px, en), RBFInterpolator(en, px)

    def to_lonlat(self, px: Floats) -> Floats:
        return self._frame.to_lonlat(self._to_en(px))

    def to_px(self, lonlat: Floats) -> Floats:
        return np.asarray(self._to_px(self._frame.to_en(lonlat)))


def unwrapped(points: Floats, near: float, full_turn: float = 360.0) -> Floats:
    """[n, 2] points with whole turns added to their longitudes, to bring them nearest to `near`."""
    return points - np.outer(np.round((points[:, 0] - near) / full_turn), [full_turn, 0])


def border_px(size_px: tuple[int, int], per_edge: int) -> Floats:
    """Points clockwise round a raster, from its top left corner."""
    along = np.arange(4 * per_edge) / per_edge
    x, y = np.interp(along, range(5), [0, 1, 1, 0, 0]), np.interp(along, range(5), [0, 0, 1, 1, 0])
    return np.stack([x * size_px[0], y * size_px[1]], 1)


def steps_m(georeference: Georeference, size_px: tuple[int, int]) -> Floats:
    """Metres east and north of one step along a row and of one down a column, at the raster's centre."""
    lonlat = georeference.to_lonlat(np.array(size_px) / 2 + [[0, 0], [0.5, 0], [0, 0.5], [-0.5, 0], [0, -0.5]])
    en = LocalFrame(LonLat.of(lonlat[0])).to_en(lonlat[1:])
    return en[:2] - en[2:]


def is_placed(dataset: DatasetReader) -> bool:
    """Whether a file has map coordinates, in whatever system."""
    return bool(not dataset.transform.is_identity or dataset.gcps[0])


def stated_crs(dataset: DatasetReader) -> str | None:
    """The coordinate system that the file, or the .prj beside it, names."""
    if crs := (dataset.gcps[1] if _uses_control_points(dataset) else None) or dataset.crs:
        return str(crs.to_wkt(version="WKT2_2019"))
    beside = (Path(dataset.name).with_suffix(suffix) for suffix in (".prj", ".PRJ"))
    return next((path.read_text("utf-8-sig", "replace") for path in beside if path.is_file()), None)


def georeference_of(dataset: DatasetReader, crs: str | None = None, corners: Corners | None = None) -> Georeference:
    """Typed corners and a typed coordinate system take the place of the file's own."""
    name, size_px = Path(dataset.name).name, (dataset.width, dataset.height)
    try:
        found = _from_corners(name, corners, size_px) if corners else _from_file(name, dataset, crs)
    except ValueError as error:  # a singular matrix
        raise MosaicError(
            f"{name} has a georeference that covers no area, such as control points on one line. Georeference it again."
        ) from error
    lonlat = found.to_lonlat(border_px(size_px, 2))
    if not (np.isfinite(lonlat).all() and np.abs(lonlat[:, 1]).max() < 91 and steps_m(found, size_px).any()):
        raise MissingCrsError(f"{name} has coordinates that are off the Earth in its coordinate system. {_ASK_FOR_CRS}")
    return found


def _uses_control_points(dataset: DatasetReader) -> bool:
    return bool(dataset.transform.is_identity and dataset.gcps[0])


def _from_corners(name: str, corners: Corners, size_px: tuple[int, int]) -> Georeference:
    west, south, east, north = corners
    width_deg = east - west + (360 if east < 0 < west and west - east > 180 else 0)
    if not (-90 <= south < north <= 90 and -180 <= west <= 360 and 0 < width_deg <= 360):
        raise MosaicError(
            f"{name} cannot have the corners {west}, {south}, {east}, {north}. "
            "Give its west, south, east and north edges, in degrees and in that order."
        )
    matrix = shift(west, north) @ scale(width_deg / size_px[0], (south - north) / size_px[1])
    return _Affine(matrix, _projection("EPSG:4326"), size_px)


def _from_file(name: str, dataset: DatasetReader, crs: str | None) -> Georeference:
    size_px = dataset.width, dataset.height
    if _uses_control_points(dataset):
        points = np.unique([(point.col, point.row, point.x, point.y) for point in dataset.gcps[0]], axis=0)
        return _through_points(points[:, :2], points[:, 2:], _checked(name, crs or stated_crs(dataset)), size_px)
    if not dataset.transform.is_identity:
        matrix = np.reshape(tuple(dataset.transform), (3, 3))
        return _Affine(matrix, _checked(name, crs or stated_crs(dataset)), size_px)
    if dataset.tags(ns="RPC"):
        raise MosaicError(
            f"{name} is a raw satellite scene, whose positions depend on the terrain. "
            "Orthorectify it first, e.g. with gdalwarp -rpc and an elevation model."
        )
    raise MissingGeoreferenceError(
        f"{name} does not say where it lies. Put its world file beside it, or give --corners WEST SOUTH EAST NORTH."
    )


def _through_points(px: Floats, xy: Floats, projection: _Projection, size_px: tuple[int, int]) -> Georeference:
    """A few control points are taken as picked by eye, and their errors averaged. Many describe a real distortion."""
    if projection.full_turn:
        xy = unwrapped(xy, xy[0, 0], projection.full_turn)
    fitted, _, rank, _ = np.linalg.lstsq(np.c_[px, np.ones(len(px))], xy)
    if rank < 3:
        raise ValueError("control points on one line")
    if len(px) < _MIN_SPLINE_POINTS:
        return _Affine(np.vstack([fitted.T, [0, 0, 1]]), projection, size_px)
    kept = np.random.default_rng(0).permutation(len(px))[:_MAX_SPLINE_POINTS]
    return _Spline(px[kept], projection.to_lonlat(xy[kept]))


def _checked(name: str, definition: str | None) -> _Projection:
    if not definition:
        raise MissingCrsError(f"{name} has no coordinate system. {_ASK_FOR_CRS}")
    try:
        projection = _projection(definition.strip())
    except ProjError as error:
        raise MissingCrsError(f"{name}: {definition[:60]!r} is no known coordinate system. {_ASK_FOR_CRS}") from error
    if not projection.on_map:
        raise MissingCrsError(f"{name} has a local coordinate system that is not tied to a map. {_ASK_FOR_CRS}")
    if not projection.on_earth:
        raise MosaicError(f"{name} is not on Earth: its coordinate system is for another body. Choose another mosaic.")
    return projection
