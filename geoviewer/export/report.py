"""One HTML page that holds everything it shows, so it works with the network off."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import folium
import jinja2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from geoviewer import __version__
from geoviewer.audit import audit
from geoviewer.export import style
from geoviewer.export.fields import photo_fields
from geoviewer.export.info import RunInfo
from geoviewer.export.plots import PLOTS, add_legend
from geoviewer.export.scene import Scene, extent, lay_out, rgba
from geoviewer.export.summary import summarise
from geoviewer.export.text import printable
from geoviewer.export.warp import grid_around
from geoviewer.geo.frames import Floats, Grid, Pixels
from geoviewer.geo.paths import RESOURCES
from geoviewer.geo.results import Record, Status
from geoviewer.mosaic import Mosaic

_FOLDER = RESOURCES / "report"
_MAP_ASPECT, _MAP_SIDE_PX = 1.7, 3200
_SHOWN_FIELDS = (
    *("photo", "status", "review", "reason", "confidence", "lon", "lat", "corrected_lon", "corrected_lat"),
    *("uncertainty_m", "heading_deg", "altitude_m", "sqp_altitude_m", "distance_from_recorded_m"),
)


def render(records: Sequence[Record], info: RunInfo, mosaic: Mosaic | None) -> bytes:
    scene = lay_out(records, mosaic, _MAP_ASPECT, _MAP_SIDE_PX)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.filters["printable"] = printable
    page = pages.get_template("report.html").render(
        asset=lambda name: (_FOLDER / name).read_text(encoding="utf-8"),
        version=__version__,
        info=info,
        credit=(info.credit or mosaic.attribution) if mosaic else None,
        summary=summarise(records),
        audit=audit(records),
        style=style,
        Status=Status,
        map=_folium_map(scene, mosaic),
        data=_data(records, scene),
        plots={title: _plot(title, records) for title in PLOTS},
    )
    return page.encode()


def _folium_map(scene: Scene, mosaic: Mosaic | None) -> dict[str, str]:
    """The map and its pictures, in metres so that they need no reprojecting.

    Users' text must not pass through folium, which evaluates what it has rendered as a template once more.
    """
    web_map = folium.Map(
        crs="Simple", tiles=None, prefer_canvas=True, zoom_snap=0, minZoom=-20, maxZoom=6, attribution_control=False
    )
    imagery, heat = (folium.FeatureGroup(show=False).add_to(web_map) for _ in range(2))

    def overlay(group: Any, pixels: Pixels | None, grid: Grid) -> None:
        if pixels is not None:
            folium.raster_layers.ImageOverlay(_webp(pixels), _bounds(grid), pixelated=False).add_to(group)

    if mosaic:  # coarser surroundings, so that the map does not end where the view does
        view = np.array(_bounds(scene.grid))[:, ::-1]
        wider = grid_around(view + np.ptp(view, axis=0) * [[-1], [1]], mosaic.m_per_px, _MAP_SIDE_PX // 2)
        overlay(imagery, rgba(mosaic.read(wider, rough=True)), wider)
    overlay(imagery, scene.imagery, scene.grid)
    overlay(heat, scene.heat, scene.grid)
    page: Any = web_map.get_root()
    page.render()  # only its script is kept: its header links to several CDNs
    return {
        "name": web_map.get_name(),
        "imagery": imagery.get_name(),
        "heat": heat.get_name(),
        "script": page.script.render(),
    }


def _data(records: Sequence[Record], scene: Scene) -> dict[str, object]:
    photos = []
    for n, record in enumerate(records):
        fields, mark = photo_fields(record), scene.marks[n]
        values = [printable(value) if isinstance(value := fields[key], str) else value for key in _SHOWN_FIELDS]
        shapes = scene.points[n], scene.recorded[n], scene.footprints[n], scene.squares[n]
        photos.append([*values, mark and mark.label, *map(_north_east, shapes)])
    return {
        "fields": [*_SHOWN_FIELDS, "mark", "point", "recorded", "footprint", "square"],
        "photos": photos,
        "track": _north_east(scene.track),
        "bounds": _bounds(scene.grid),
        "marks": {mark.label: [mark.colour, mark.marker] for mark in (*style.MARKS, style.RECORDED)},
        "statuses": style.STATUS_LABELS,
        "heatColours": [f"#{bytes(colour).hex()}" for colour in style.heat_colours()[::51]],
        "squareColour": style.SQUARE_COLOUR,
    }


def _bounds(grid: Grid) -> list[list[float]]:
    west, east, south, north = extent(grid)
    return [[south, west], [north, east]]


def _north_east(en: Floats) -> object:
    return en[..., ::-1].round(2).tolist() if en.size and np.isfinite(en).all() else None


def _plot(title: str, records: Sequence[Record]) -> str | None:
    figure = Figure(figsize=(5.4, 3.1), dpi=200, layout="constrained")
    axes = figure.add_subplot()
    if not PLOTS[title](axes, records, style.LIGHT).names:
        return None
    add_legend(axes)
    png = io.BytesIO()
    figure.savefig(png, format="png", metadata={"Software": None})
    return _data_url("png", png)


def _webp(pixels: Pixels) -> str:
    webp = io.BytesIO()
    Image.fromarray(pixels).save(webp, "webp", quality=82, method=1)
    return _data_url("webp", webp)


def _data_url(kind: str, image: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image.getvalue()).decode()}"
