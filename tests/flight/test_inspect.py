import json

import pytest
import typer
from typer.testing import CliRunner

from geoviewer.cli.inspect import inspect
from geoviewer.geo.errors import GeoviewerError
from tests.flight.files import GPS, gimbal, write_photo, write_text, write_video


def run(*arguments):
    app = typer.Typer()
    app.command()(inspect)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def read(*arguments):
    return json.loads(run(*arguments, "--json"))


def test_a_photo(tmp_path):
    path = write_photo(tmp_path / "a.jpg", gimbal(-30, -90), **GPS, Model="X\x1b[2J")
    expected = {"size": [64, 48], "pillow_format": "JPEG", "lat": -20.25, "heading_deg": 330, "rel_alt_m": None}
    assert read(path).items() >= expected.items()
    assert "XMP drone-dji:GimbalYawDegree" in run(path)
    assert "X\\x1b[2J" in run(path)


def test_a_log_with_its_columns_named(tmp_path):
    path = write_text(tmp_path / "log.csv", "Bild;B;L;H\nday/a.jpg;47,1;8,5;100\n")
    columns = [f"--column={pair}" for pair in ("photo=Bild", "lat=B", "lon=L", "rel_alt_m=4")]
    described = read(path, *columns, "--height-unit", "ft")
    assert described["count"] == 1
    assert described["first"].items() >= {"file": "a.jpg", "lat": 47.1, "rel_alt_m": 30.48, "time": None}.items()


def test_a_video(tmp_path):
    assert read(write_video(tmp_path / "v.mp4", 30), "--every-s", 2)["count"] == 2


@pytest.mark.parametrize(
    "arguments", [["gone.jpg"], ["empty.jpg"], ["empty.csv"], ["."], ["empty.csv", "--column=lat"]]
)
def test_what_cannot_be_read_is_our_error(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    for name in ("empty.jpg", "empty.csv"):
        write_text(tmp_path / name, "")
    with pytest.raises(GeoviewerError):
        run(*arguments)


@pytest.mark.parametrize("kind", ["photos", "logs"])
def test_real_files(real_data, kind):
    for name, expected in json.loads((real_data / "formats/expected.json").read_text())[kind].items():
        described = read(real_data / "formats" / kind / name)
        described, expected = (each | each.get("first", {}) for each in (described, expected))
        for key in expected.keys() - {"trap", "first", "hfov_basis", "exiftool_fov_deg"}:
            tolerance = {"lat": 1e-7, "lon": 1e-7, "hfov_deg": 0.05}.get(key, 0.005)
            assert described[key] == pytest.approx(expected[key], abs=tolerance), (name, key)
