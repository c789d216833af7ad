import pytest

from geoviewer.flight.xmp import MAX_XMP_BYTES, read_xmp
from geoviewer.geo.errors import PhotoError
from tests.flight.files import dji, xmp


@pytest.mark.parametrize(
    "elements",
    [
        '<drone:S drone:A="1"/>',
        '<drone:S rdf:parseType="Resource"><drone:A> 1 </drone:A></drone:S>',
        '<drone:S><rdf:Description drone:A="1"/></drone:S>',
    ],
)
def test_structs_in_each_form(elements):
    assert read_xmp(xmp(elements=elements)) == {"drone:s/a": "1"}


def test_the_namespace_counts_and_not_the_prefix():
    packet = xmp({"ns1:RelativeAltitude": 5}, namespaces={"ns1": "http://www.dji.com/drone-dji/1.0/"})
    assert read_xmp(packet) == {"drone-dji:relativealtitude": "5"}


def test_damage_keeps_the_tags_before_it():
    packet = xmp({"drone:A": 1}, "<drone:B>2</drone:B><drone:C>3</drone:C>")
    assert read_xmp(b"junk" + packet[: packet.index(b"3</")]) == {"drone:a": "1", "drone:b": "2"}


@pytest.mark.parametrize("junk", [b"\0\0", b"\xff\xfe", b"R&D", b"\x01"])
def test_a_stray_byte_in_one_tag_loses_no_other(junk):
    assert (
        read_xmp(dji(SelfData="X", RelativeAltitude=5).replace(b'"X"', b'"%s"' % junk))["drone-dji:relativealtitude"]
        == "5"
    )


def test_entities_are_not_expanded():
    packet = b'<!DOCTYPE x [<!ENTITY e "secret">]>' + xmp(elements="<drone:A>&e;</drone:A>")
    assert "secret" not in str(read_xmp(packet))


def test_the_limit():
    with pytest.raises(PhotoError, match="limit"):
        read_xmp(dji(SelfData="x" * MAX_XMP_BYTES))
