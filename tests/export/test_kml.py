import html
from xml.etree import ElementTree

from geoviewer.export import RunInfo, export, kml
from geoviewer.export.text import printable
from tests.factories import AWKWARD_NAMES, make_record


def folders(records):
    root = ElementTree.fromstring(kml.render(records, RunInfo()))
    return {folder.findtext("{*}name"): folder.findall("{*}Placemark") for folder in root.findall(".//{*}Folder")}


def test_photos_are_filed_named_and_coloured_by_their_standing(records):
    found = folders(records)
    assert {name: len(placemarks) for name, placemarks in found.items()} == {
        "Located": 7,
        "Uncertain": 1,
        "Corrected": 1,
        "Rejected": 1,
        "Without a position": 2,
        "Footprints": 10,
        "Recorded": 12,
        "Track": 1,
    }
    (uncertain,) = found["Uncertain"]
    assert uncertain.findtext("{*}name") == "IMG_0005.jpg (uncertain)"
    assert uncertain.findtext("{*}styleUrl") == "#Uncertain"
    assert found["Corrected"][0].findtext(".//{*}coordinates") == "8.5000000,47.4000000"
    assert found["Without a position"][0].find(".//{*}coordinates") is None


def test_names_stay_text_in_the_list_and_in_the_balloon():
    placemarks = folders([make_record(name) for name in AWKWARD_NAMES])["Located"]
    for name, placemark in zip(AWKWARD_NAMES, placemarks, strict=True):
        title, _ = placemark.findtext("{*}description").split("<br>")
        assert "<" not in title
        assert placemark.findtext("{*}name") == html.unescape(title) == printable(name)


def test_ogr_opens_it(records, tmp_path, ogrinfo):
    export(records + [make_record(name) for name in AWKWARD_NAMES], tmp_path / "a.kml", RunInfo("<&>.tif"))
    assert "Layer name: Located" in ogrinfo(tmp_path / "a.kml")
