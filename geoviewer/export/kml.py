"""KML for Google Earth: a folder for each kind of mark. It names no icon, so opening it fetches nothing."""

from collections.abc import Iterable, Sequence
from html import escape

from geoviewer.export import shapes
from geoviewer.export.fields import Fields, photo_fields, reason_of, run_fields
from geoviewer.export.info import RunInfo
from geoviewer.export.style import LOCATED, MARKS, RECORDED, STATUS_LABELS, Mark, mark_of
from geoviewer.export.text import printable
from geoviewer.geo.frames import LonLat
from geoviewer.geo.results import Record


def render(records: Sequence[Record], info: RunInfo) -> bytes:
    marked = [(record, mark_of(record)) for record in records]
    track = "".join(
        f"<LineString><tessellate>1</tessellate>{_coordinates(line)}</LineString>"
        for line in shapes.lines(shapes.track(records))
    )
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>',
        f"<name>GeoViewer results{' (synthetic)' if info.synthetic else ''}</name>",
        *map(_style, (*MARKS, RECORDED)),
        _data(run_fields(info)),
        *(_folder(mark.label, (_photo(r, mark) for r, own in marked if own is mark)) for mark in MARKS),
        _folder("Without a position", (_photo(record, None) for record, mark in marked if not mark)),
        _folder("Footprints", (_footprint(record, mark) for record, mark in marked if mark)),
        _folder(RECORDED.label, (_recorded(record) for record in records if record.photo.recorded.position)),
        _folder("Track", [_placemark("Track", LOCATED, f"<MultiGeometry>{track}</MultiGeometry>")] if track else []),
        "</Document></kml>\n",
    ]
    return "\n".join(filter(None, parts)).encode()


def _photo(record: Record, mark: Mark | None) -> str:
    point = _point(record.placement.centre if record.placement else None)
    remarks = [STATUS_LABELS[record.prediction.status], reason_of(record)]
    return _placemark(_title(record, mark), mark, _data(photo_fields(record)) + point, remarks)


def _footprint(record: Record, mark: Mark) -> str:
    polygons = "".join(
        f"<Polygon><outerBoundaryIs><LinearRing>{_coordinates(ring)}</LinearRing></outerBoundaryIs></Polygon>"
        for ring in shapes.rings(record.placement.footprint.tolist() if record.placement else [])
    )
    return _placemark(_title(record, mark), mark, f"<MultiGeometry>{polygons}</MultiGeometry>")


def _recorded(record: Record) -> str:
    return _placemark(_title(record, RECORDED), RECORDED, _point(record.photo.recorded.position))


def _title(record: Record, mark: Mark | None) -> str:
    label = mark.label if mark else STATUS_LABELS[record.prediction.status]
    return record.photo.name if mark is LOCATED else f"{record.photo.name} ({label.lower()})"


def _placemark(title: str, mark: Mark | None, content: str, remarks: Iterable[str | None] = ()) -> str:
    # A description is HTML inside XML, so its text is escaped twice.
    description = escape("<br>".join(_text(line) for line in (title, *remarks) if line), quote=False)
    heading = f'<name>{_text(title)}</name><Snippet maxLines="0"/><description>{description}</description>'
    return f"<Placemark>{heading}<styleUrl>#{(mark or LOCATED).label}</styleUrl>{content}</Placemark>"


def _folder(name: str, placemarks: Iterable[str]) -> str:
    body = "\n".join(placemarks)
    return body and f"<Folder><name>{name}</name>\n{body}\n</Folder>"


def _style(mark: Mark) -> str:
    colour = f"<color>ff{bytes.fromhex(mark.colour[1:])[::-1].hex()}</color>"
    return (
        f'<Style id="{mark.label}"><IconStyle>{colour}<scale>0.8</scale></IconStyle>'
        "<LabelStyle><scale>0</scale></LabelStyle>"
        f"<LineStyle>{colour}<width>2</width></LineStyle><PolyStyle><fill>0</fill></PolyStyle>"
        # The default balloon would show the name and the data as HTML.
        "<BalloonStyle><text>$[description]</text></BalloonStyle></Style>"
    )


def _data(fields: Fields) -> str:
    items = (
        f'<Data name="{key}"><value>{_text(value) if isinstance(value, str) else str(value).lower()}</value></Data>'
        for key, value in fields.items()
        if value is not None
    )
    return f"<ExtendedData>{''.join(items)}</ExtendedData>"


def _point(point: LonLat | None) -> str:
    return f"<Point>{_coordinates([point])}</Point>" if point and shapes.is_finite([point]) else ""


def _coordinates(line: Iterable[shapes.Position]) -> str:
    return f"<coordinates>{' '.join(f'{lon:.7f},{lat:.7f}' for lon, lat in line)}</coordinates>"


def _text(text: str) -> str:
    return escape(printable(text), quote=False)
