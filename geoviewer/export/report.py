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
from geoviewer.export import style
from geoviewer.export.fields import photo_fields
from geoviewer.export.info import RunInfo
from geoviewer.export.plots import PLOTS, add_legend
from geoviewer.export.scene import Scene, lay_out
from geoviewer.export.summary import summarise
from geoviewer.export.text import printable
from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.paths import RESOURCES
from geoviewer.geo.results import Record, Status
from geoviewer.mosaic import Mosaic

_FOLDER = RESOURCES / "report"
_MAP_ASPECT, _MAP_SIDE_PX = 1.7, 3200
_SHOWN_FIELDS = (
    *("photo", "status", "review", "reason", "confidence", "lon", "lat", "corrected_lon", "corrected_lat"),
    *("heading_deg", "altitude_m", "sqp_altitude_m", "distance_from_recorded_m"),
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
        style=style,
        Status=Status,
        map=_folium_map(scene),
        data=_data(records, scene),
        plots={title: _plot(title, records) for title in PLOTS},
    )
    return page.encode()


def _folium_map(scene: Scene) -> dict[str, str]:
    """The map and its pictures, in metres so that they need no reprojecting.

    Users' text must not pass through folium, which evaluates what it has rendered as a template once more.
    """
    west, east, south, north = scene.extent
    bounds = [[south, west], [north, east]]
    web_map = folium.Map(
        crs="Simple", tiles=None, prefer_canvas=True, zoom_snap=0, minZoom=-20, maxZoom=6, attribution_control=False
    )
    names = {"name": web_map.get_name()}
    for key, pixels in (("imagery", scene.imagery), ("heat", scene.heat)):
        if pixels is not None:
            overlay = folium.raster_layers.ImageOverlay(_webp(pixels), bounds, pixelated=False)
            names[key] = overlay.add_to(web_map).get_name()
    page: Any = web_map.get_root()
    page.render()  # only its script is kept: its header links to several CDNs
    return names | {"script": page.script.render()}


def _data(records: Sequence[Record], scene: Scene) -> dict[str, object]:
    photos = []
    for n, record in enumerate(records):
        fields, mark = photo_fields(record), scene.marks[n]
        values = [printable(value) if isinstance(value := fields[key], str) else value for key in _SHOWN_FIELDS]
        shapes = scene.points[n], scene.recorded[n], scene.footprints[n], scene.squares[n]
        photos.append([*values, mark and mark.label, *map(_north_east, shapes)])
    west, east, south, north = scene.extent
    return {
        "fields": [*_SHOWN_FIELDS, "mark", "point", "recorded", "footprint", "square"],
        "photos": photos,
        "track": _north_east(scene.track),
        "bounds": [[south, west], [north, east]],
        "marks": {mark.label: [mark.colour, mark.marker] for mark in (*style.MARKS, style.RECORDED)},
        "statuses": style.STATUS_LABELS,
        "squareColour": style.SQUARE_COLOUR,
    }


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


def _webp(rgba: Pixels) -> str:
    webp = io.BytesIO()
    Image.fromarray(rgba).save(webp, "webp", quality=82, method=1)
    return _data_url("webp", webp)


def _data_url(kind: str, image: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image.getvalue()).decode()}"
