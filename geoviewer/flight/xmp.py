"""An XMP packet as a flat table of tags."""

import re
from io import StringIO
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse

from geoviewer.geo.errors import PhotoError

MAX_XMP_BYTES = 1 << 20
_MAX_DEPTH = 8
_PACKET = re.compile(rb"<(\w{1,20}:)?(xmpmeta|RDF)\b")
_NOT_XML = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]|&(?!#?\w{1,8};)")  # which cameras leave in free text
_WRAPPERS = ("adobe:ns:meta/", "http://www.w3.org/1999/02/22-rdf-syntax-ns#")
# A file may bind any prefix to a namespace, so the usual prefix is taken from the address where that names it.
_USUAL_PREFIX = re.compile(r"\b(drone-dji|drone-parrot|drone-skydio|camera|sensefly|exif|tiff)(?:/[\d.]*/?)?$", re.I)


def read_xmp(packet: bytes) -> dict[str, str]:
    """Values by lower-case `prefix:name` or `prefix:struct/field`, whether written as attributes or as elements.

    A damaged packet gives the tags before the damage: the pixels are still of use.
    """
    if len(packet) > MAX_XMP_BYTES:
        raise PhotoError(f"its XMP is over the limit of {MAX_XMP_BYTES >> 20} MB. Save it again with less metadata.")
    start = _PACKET.search(packet)
    if not start:
        return {}
    tags: dict[str, str] = {}
    prefixes: dict[str, str] = {}
    keys = [""]  # of the open elements

    def key_of(qualified: str) -> str:
        uri, _, name = qualified.lower().lstrip("{").rpartition("}")
        if uri in _WRAPPERS:
            return keys[-1]
        return f"{keys[-1]}/{name}" if keys[-1] else f"{prefixes.get(uri, '')}:{name}"

    text = _NOT_XML.sub(b"", packet[start.start() :]).decode(errors="replace")
    try:
        for event, item in iterparse(StringIO(text), ("start-ns", "start", "end")):
            if not isinstance(item, Element):
                prefix, uri = item
                usual = _USUAL_PREFIX.search(uri)
                prefixes.setdefault(uri.lower(), (usual[1] if usual else prefix).lower())
            elif event == "start":
                keys.append(key_of(item.tag) if len(keys) < _MAX_DEPTH else keys[-1])
                for name, value in item.items():
                    if (key := key_of(name)) != keys[-1]:
                        tags.setdefault(key, value.strip())
            elif (key := keys.pop()) and item.text and item.text.strip():
                tags.setdefault(key, item.text.strip())
    except ParseError:
        pass  # damage, or padding after the packet
    return tags
