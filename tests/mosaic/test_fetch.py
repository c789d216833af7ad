import io
import math
import re
from dataclasses import replace
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import typer
from PIL import Image
from rasterio.transform import Affine
from typer.testing import CliRunner

from geoviewer.cli.fetch import fetch
from geoviewer.geo.errors import DownloadError
from geoviewer.mosaic import open_mosaic
from geoviewer.mosaic.fetch import FetchRequest, fetching
from tests.mosaic.rasters import PLACE, misplacement_px, painted, whole
from tests.mosaic.server import serving

EDGE_M = math.pi * 6378137
AREA = PLACE.lon - 6e-4, PLACE.lat - 3e-4, PLACE.lon + 6e-4, PLACE.lat + 3e-4
# A national grid, whose first axis is the northing.
CAPABILITIES = """<Capabilities xmlns="http://www.opengis.net/wmts/1.0" xmlns:o="http://www.opengis.net/ows/1.1">
<Contents><Layer><o:Identifier>roads</o:Identifier></Layer>
<Layer><o:Identifier>ortho</o:Identifier><Style><o:Identifier>plain</o:Identifier></Style><Format>image/png</Format>
<TileMatrixSetLink><TileMatrixSet>sweden</TileMatrixSet></TileMatrixSetLink>RESOURCE</Layer>
<TileMatrixSet><o:Identifier>sweden</o:Identifier><o:SupportedCRS>urn:ogc:def:crs:EPSG::3006</o:SupportedCRS>
<TileMatrix><o:Identifier>s:9</o:Identifier><ScaleDenominator>1785.7142857142858</ScaleDenominator>
<TopLeftCorner>8500000 -1200000</TopLeftCorner><TileWidth>128</TileWidth><TileHeight>128</TileHeight>
<MatrixWidth>65536</MatrixWidth><MatrixHeight>65536</MatrixHeight></TileMatrix></TileMatrixSet></Contents></Capabilities>"""


@cache
def tile(crs, left, top, span, side_px):
    transform, file = Affine(span / side_px, 0, left, 0, -span / side_px, top), io.BytesIO()
    Image.fromarray(np.moveaxis(painted(crs, transform, (side_px, side_px)), 0, 2)).save(file, "PNG")
    return file.getvalue()


def xyz(path, side_px=256):
    zoom, column, row = map(int, re.findall(r"\d+", path)[:3])
    row = 2**zoom - 1 - row if "tms" in path else row
    span = 2 * EDGE_M / 2**zoom
    return tile("EPSG:3857", column * span - EDGE_M, EDGE_M - row * span, span, side_px)


def run(address, path, **options):
    return list(fetching(replace(FetchRequest(address, AREA, tiles_per_s=50), **options), path))


@pytest.mark.parametrize(
    ("template", "side_px"),
    [("{z}/{x}/{y}.png", 256), ("tms/{Z}/{X}/{-y}", 128), ("WebMercatorQuad/{TileMatrix}/{TileCol}/{TileRow}", 256)],
)
def test_xyz_tiles_land_in_place_and_the_key_stays_out_of_the_file(tmp_path, template, side_px):
    with serving(lambda path: xyz(path, side_px)) as (address, asked):
        steps = run(f"{address}/{template}?key=SECRET", tmp_path / "a.tif", attribution="© Survey")
    assert steps[-1].done == steps[-1].total == len(asked) == len(set(asked))
    assert b"SECRET" not in (tmp_path / "a.tif").read_bytes()
    with open_mosaic(tmp_path / "a.tif") as mosaic:
        assert misplacement_px(mosaic) < 0.03
        assert (mosaic.attribution, round(mosaic.m_per_px * side_px)) == ("© Survey", 77)


@pytest.mark.parametrize("restful", [False, True])
def test_wmts_in_a_national_grid(tmp_path, restful):
    def answer(path):
        query = {name.lower(): value for name, value in parse_qsl(urlsplit(path).query)}
        if query.get("request") == "GetCapabilities":
            fields = "&amp;".join(f"{name}={{{name}}}" for name in ("Style", "TileMatrix", "TileRow", "TileCol"))
            resource = f'<ResourceURL resourceType="tile" template="{address}/rest?{fields}"/>'
            return CAPABILITIES.replace("RESOURCE", resource * restful).encode()
        assert (query["style"], query["tilematrix"], "rest" in path) == ("plain", "s:9", restful)
        return tile(
            "EPSG:3006", int(query["tilecol"]) * 64 - 1_200_000, 8_500_000 - int(query["tilerow"]) * 64, 64, 128
        )

    with serving(answer) as (address, _):
        with pytest.raises(DownloadError, match=r"--layer.*roads.*ortho"):
            run(f"{address}/wmts", tmp_path / "a.tif")
        run(f"{address}/wmts", tmp_path / "a.tif", layer="ortho")
    with open_mosaic(tmp_path / "a.tif") as mosaic:
        assert misplacement_px(mosaic) < 0.03


def test_a_missing_tile_is_a_hole_and_a_busy_server_is_asked_again(tmp_path):
    replies = [404, 503]
    with serving(lambda path: replies.pop(0) if replies else xyz(path)) as (address, _):
        count = run(address + "/{z}/{x}/{y}", tmp_path / "a.tif")[-1].total
    with open_mosaic(tmp_path / "a.tif") as mosaic:
        patch = whole(mosaic, 200)
    assert patch.valid.sum() * patch.grid.m_per_px**2 / 76.6**2 == pytest.approx(count - 1, abs=0.1)


def test_requests_are_spaced(tmp_path, monkeypatch):
    waits_s = []
    monkeypatch.setattr("geoviewer.mosaic.fetch.time.sleep", waits_s.append)
    with serving(xyz) as (address, asked):
        run(address + "/{z}/{x}/{y}", tmp_path / "a.tif", tiles_per_s=0.01)
    assert sum(wait_s > 50 for wait_s in waits_s) == len(asked) - 1 > 0


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        ("/{z}/{x}/{y}", {"max_tiles": 1}, "over the limit of 1"),
        ("/{z}/{x}/{y}", {"corners": (18, 60, 17, 61)}, "west, south"),
        ("/{z}/{x}/{y}", {"tiles_per_s": 0}, "a second"),
        ("/{z}/{x}/{y}", {"zoom": 40}, "no zoom 40"),
        ("/{z}/{x}/{y}?key={key}", {}, "no other fields"),
        ("/{TileMatrix}/{TileCol}/{TileRow}", {}, "capabilities"),
    ],
)
def test_a_bad_request_asks_the_server_nothing(tmp_path, template, options, cause):
    with serving(xyz) as (address, asked), pytest.raises(DownloadError, match=cause):
        run(address + template, tmp_path / "a.tif", **options)
    assert asked == []


@pytest.mark.parametrize(("reply", "cause"), [(403, "error 403"), (b"<html>", "other than a tile"), (404, "no tiles")])
def test_a_failure_keeps_the_old_file_and_hides_the_key(tmp_path, reply, cause):
    (tmp_path / "a.tif").write_text("old")
    with serving(lambda _: reply) as (address, _), pytest.raises(DownloadError, match=cause) as caught:
        run(address + "/{z}/{x}/{y}?key=SECRET", tmp_path / "a.tif")
    assert "SECRET" not in str(caught.value)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_stopping_leaves_nothing(tmp_path):
    with serving(xyz) as (address, _):
        job = fetching(FetchRequest(address + "/{z}/{x}/{y}", AREA), tmp_path / "a.tif")
        next(job), next(job)
        job.close()
    assert not list(tmp_path.iterdir())


def test_the_command(tmp_path):
    app = typer.Typer()
    app.command()(fetch)
    with serving(xyz) as (address, _):
        arguments = [address + "/{z}/{x}/{y}", "--corners", *AREA, "-o", tmp_path / "a.tif", "--rate", 50]
        assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    with open_mosaic(tmp_path / "a.tif") as mosaic:
        assert mosaic.attribution == "Imagery from 127.0.0.1"
