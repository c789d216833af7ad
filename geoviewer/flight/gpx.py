"""GPX tracks, and waypoints that are named after photos."""

import re
from collections.abc import Iterator
from io import StringIO
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from geoviewer.flight.table import Row, Table, check_size
from geoviewer.geo.errors import LogError


def gpx_table(text: str) -> Table | None:
    """None if the text does not start as GPX does."""
    if not re.search(r"<(\w+:)?gpx\b", text[:2000]):
        return None
    check_size(text.count("<"), most_a_row=16)
    return Table("GPX", ["time (utc)", "lat", "lon", "ele", "name"], _points(text))


def _points(text: str) -> Iterator[Row]:
    """Rows are numbered by point, since a whole file may be one line."""
    wanted, number = "trkpt" if "trkpt" in text else "wpt", 0
    try:
        for _, element in iterparse(StringIO(text.lstrip())):
            if element.tag.rpartition("}")[2] == wanted:
                number += 1
                time, height, name = (element.findtext(f"{{*}}{tag}", "") for tag in ("time", "ele", "name"))
                yield number, [time, element.get("lat", ""), element.get("lon", ""), height, name]
                element.clear()
    except (ParseError, DefusedXmlException) as error:
        raise LogError(f"it is damaged, or not plain GPX ({error}). Export it again.") from None
