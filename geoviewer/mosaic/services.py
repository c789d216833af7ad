"""The tile grids of XYZ and WMTS services."""

import math
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit
from xml.etree.ElementTree import Element

from defusedxml import ElementTree
from pyproj import CRS
from pyproj.exceptions import CRSError

from geoviewer.geo.errors import DownloadError

_MERCATOR_EDGE_M = math.pi * 6378137
_M_PER_DEGREE = _MERCATOR_EDGE_M / 180
_WMTS_PIXEL_M = 0.00028  # the standard's pixel, from which a scale gives a resolution
_ZOOMS = range(25)
_NAMES_MERCATOR = re.compile("3857|900913|mercator|googlemapscompatible|default028mm", re.IGNORECASE)
_WMTS_FIELDS = {"{tilematrix}": "{z}", "{tilecol}": "{x}", "{tilerow}": "{y}"}


@dataclass(frozen=True, slots=True)
class TileMatrix:
    """One zoom level. Lengths are in the units of `crs`."""

    name: str
    crs: CRS
    left: float
    top: float
    tile_span: tuple[float, float]
    tile_counts: tuple[int, int]
    tile_px: int
    template: str

    def address(self, column: int, row: int) -> str:
        fields = {"{z}": self.name, "{x}": column, "{y}": row, "{-y}": self.tile_counts[1] - 1 - row, "{s}": "a"}
        return _filled(self.template, {field: str(value) for field, value in fields.items()})


def is_template(address: str) -> bool:
    return "{" in address


def template_levels(address: str) -> list[TileMatrix]:
    """The usual Web Mercator levels, coarsest first."""
    template = _filled(address, _WMTS_FIELDS)
    if template != address and not _NAMES_MERCATOR.search(address):
        raise DownloadError("This WMTS address does not name its tile grid. Give the service's capabilities address.")
    fields = set(re.findall(r"\{[^{}]*\}", template.lower().replace("{-y}", "{y}"))) - {"{s}"}
    if fields != {"{z}", "{x}", "{y}"}:
        raise DownloadError("A tile address needs {z}, {x} and {y}, and no other fields. Fill those in.")
    crs, edge = CRS.from_epsg(3857), _MERCATOR_EDGE_M
    return [
        TileMatrix(str(zoom), crs, -edge, edge, (2 * edge / 2**zoom,) * 2, (2**zoom,) * 2, 256, template)
        for zoom in _ZOOMS
    ]


def capabilities_address(address: str) -> str:
    if urlsplit(address).path.lower().endswith(".xml"):
        return address
    return _with_query(address, service="WMTS", request="GetCapabilities")


def wmts_levels(capabilities: bytes, address: str, layer_name: str | None) -> list[TileMatrix]:
    """The levels of one layer, coarsest first."""
    try:
        root = ElementTree.fromstring(capabilities)
        layers = {_text(layer, "Identifier"): layer for layer in root.iterfind("{*}Contents/{*}Layer")}
        if not layers:
            raise ValueError("no layers")
        if layer_name is None and len(layers) == 1:
            layer_name = next(iter(layers))
        if layer_name not in layers:
            raise DownloadError(f"Choose one of the service's layers with --layer: {list(layers)[:20]}.")
        layer = layers[layer_name]
        sets = {_text(each, "Identifier"): each for each in root.iterfind("{*}Contents/{*}TileMatrixSet")}
        matrix_set = sets[_text(layer, "TileMatrixSetLink/{*}TileMatrixSet")]
        template = _wmts_template(layer, _text(matrix_set, "Identifier"), address)
        # Older services write urn:ogc:def:crs:EPSG:6.18:3:3857.
        crs = CRS(re.sub(r".*EPSG:.*?(\d+)$", r"EPSG:\1", _text(matrix_set, "SupportedCRS")))
        levels = [_wmts_level(matrix, crs, template) for matrix in matrix_set.iterfind("{*}TileMatrix")]
        if not levels:
            raise ValueError("no levels")
    except (ElementTree.ParseError, CRSError, ValueError, LookupError) as error:
        raise DownloadError(
            "The address is neither a WMTS service's capabilities nor a tile address with {z}, {x} and {y}. Check it."
        ) from error
    return sorted(levels, key=lambda level: -level.tile_span[0])


def metres_per_unit(crs: CRS) -> float:
    """As WMTS counts them: a degree is its length on the equator."""
    return _M_PER_DEGREE if crs.is_geographic else crs.axis_info[0].unit_conversion_factor


def _wmts_template(layer: Element, matrix_set: str, address: str) -> str:
    style = _text(layer, "Style[@isDefault='true']/{*}Identifier") or _text(layer, "Style/{*}Identifier")
    fields = {"Layer": _text(layer, "Identifier"), "Style": style, "TileMatrixSet": matrix_set}
    fields |= {_text(each, "Identifier"): _text(each, "Default") for each in layer.iterfind("{*}Dimension")}
    resource = layer.find("{*}ResourceURL[@resourceType='tile']")
    if resource is not None:
        return _filled(resource.attrib["template"], {f"{{{name}}}": fields[name] for name in fields} | _WMTS_FIELDS)
    fields |= {"Format": _text(layer, "Format"), "TileMatrix": "{z}", "TileCol": "{x}", "TileRow": "{y}"}
    return _with_query(address, service="WMTS", request="GetTile", version="1.0.0", **fields)


def _wmts_level(matrix: Element, crs: CRS, template: str) -> TileMatrix:
    left, top = map(float, _text(matrix, "TopLeftCorner").split())
    # The corner is in the system's own axis order, which some services ignore for degrees.
    if crs.axis_info[0].direction == "north" and not (crs.is_geographic and abs(left) > 90):
        left, top = top, left
    pixel = float(_text(matrix, "ScaleDenominator")) * _WMTS_PIXEL_M / metres_per_unit(crs)
    width, height, *counts = (int(_text(matrix, a + b)) for a in ("Tile", "Matrix") for b in ("Width", "Height"))
    if not (0 < pixel < math.inf and math.isfinite(left + top) and min(width, height, *counts) > 0):
        raise ValueError("an empty level")
    span = pixel * width, pixel * height
    return TileMatrix(_text(matrix, "Identifier"), crs, left, top, span, (counts[0], counts[1]), width, template)


def _text(element: Element, path: str) -> str:
    return (element.findtext("{*}" + path) or "").strip()


def _filled(template: str, fields: dict[str, str]) -> str:
    values = {field.lower(): value for field, value in fields.items()}
    return re.sub(r"\{[^{}]*\}", lambda field: values.get(field[0].lower(), field[0]), template)


def _with_query(address: str, **fields: str) -> str:
    """The address's other fields, such as a key, are kept."""
    parts, replaced = urlsplit(address), {name.lower() for name in fields}
    kept = [(name, value) for name, value in parse_qsl(parts.query) if name.lower() not in replaced]
    return parts._replace(query=urlencode([*kept, *fields.items()], safe="{}")).geturl()
