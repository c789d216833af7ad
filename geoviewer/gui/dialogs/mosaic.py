"""Questions about a mosaic: where it lies, or where to get one."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import pyproj
from PySide6.QtWidgets import QLineEdit, QWidget

from geoviewer.geo.errors import InputError, MissingCrsError
from geoviewer.gui import words
from geoviewer.gui.dialogs.forms import Dialog, NumberField, form
from geoviewer.mosaic import MosaicSource
from geoviewer.mosaic.georeference import Corners

if TYPE_CHECKING:
    from geoviewer.mosaic.fetch import FetchRequest

_EDGES = {"West longitude": 180, "South latitude": 90, "East longitude": 180, "North latitude": 90}


class _CornerFields(dict[str, NumberField]):
    def __init__(self, corners: Corners | None) -> None:
        values = [round(value, 6) for value in corners] if corners else [None] * 4
        super().__init__({name: NumberField(value, "Degrees") for name, value in zip(_EDGES, values, strict=True)})

    def corners(self) -> Corners:
        west, south, east, north = (self[name].number(-limit, limit) for name, limit in _EDGES.items())
        if south >= north:
            raise InputError("The north edge must be north of the south edge. Southern latitudes are negative.")
        return west, south, east, north


def ask_georeference(
    parent: QWidget, source: MosaicSource, error: Exception, then: Callable[[MosaicSource], object]
) -> None:
    """Nothing is filled in: a guess would put every result in the wrong place."""
    crs, edges = QLineEdit(placeholderText="Such as EPSG:32633, a PROJ string or WKT"), _CornerFields(None)

    def with_crs() -> None:
        try:
            pyproj.CRS(crs.text().strip())
        except pyproj.exceptions.CRSError:
            raise InputError("That is not a known coordinate system. Ask whoever made the file for its code.") from None
        then(replace(source, crs=crs.text().strip()))

    cause = words.without_options(str(error))
    if isinstance(error, MissingCrsError):
        fields = form({"Coordinate system": crs})
        Dialog(parent, "Which coordinate system?", cause, fields, "Open", with_crs).open()
    else:
        intro = f"{cause} If north is up in it, type its edges in WGS84 degrees."
        Dialog(
            parent,
            "Where does this image lie?",
            intro,
            form(edges),
            "Open",
            lambda: then(replace(source, corners=edges.corners())),
        ).open()


def ask_fetch(parent: QWidget, area: Corners | None, then: Callable[["FetchRequest"], object]) -> None:
    address = QLineEdit(placeholderText="https://…/{z}/{x}/{y}.jpg, or a WMTS address")
    address.setMinimumWidth(340)
    credit, layer = QLineEdit(placeholderText="As the provider asks"), QLineEdit(placeholderText="If it has several")
    edges, zoom, most = _CornerFields(area), NumberField(None, "About half a metre a pixel"), NumberField(2500)

    def accept() -> None:
        from geoviewer.mosaic.fetch import MAX_TILES, FetchRequest

        if not address.text().strip():
            raise InputError("Give the service's address.")
        level = zoom.optional(0, 30)
        then(
            FetchRequest(
                address.text().strip(),
                edges.corners(),
                attribution=credit.text().strip() or None,
                zoom=None if level is None else round(level),
                layer=layer.text().strip() or None,
                max_tiles=round(most.number(1, MAX_TILES)),
            )
        )

    fields = {
        "Address": address,
        "Attribution": credit,
        **edges,
        "Zoom level": zoom,
        "WMTS layer": layer,
        "Tile limit": most,
    }
    intro = (
        "Builds a GeoTIFF from an XYZ or WMTS service whose terms let you download its tiles. "
        "The service learns which area you ask for."
    )
    Dialog(parent, "Fetch a mosaic", intro, form(fields), "Fetch…", accept).open()
