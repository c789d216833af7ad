"""A local file never makes GeoViewer reach the network."""

import os
import subprocess
import sys
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest

from geoviewer.geo.errors import MosaicError
from geoviewer.geo.frames import LonLat
from geoviewer.mosaic import describe_raster, is_mosaic, open_mosaic
from tests.mosaic.rasters import UTM, ground, misplacement_px, transform_for, whole
from tests.mosaic.server import serving

WMS = (
    "<GDAL_WMS><Service name='TMS'><ServerUrl>URL/${z}/${x}/${y}.png</ServerUrl></Service><DataWindow>"
    "<UpperLeftX>0</UpperLeftX><UpperLeftY>9</UpperLeftY><LowerRightX>9</LowerRightX><LowerRightY>0</LowerRightY>"
    "<TileLevel>1</TileLevel></DataWindow><Projection>EPSG:3857</Projection></GDAL_WMS>"
)
WMTS = "<GDAL_WMTS><GetCapabilitiesUrl>URL/wmts</GetCapabilitiesUrl></GDAL_WMTS>"


def vrt(source, tag="SourceFilename", srs=UTM):
    bands = "".join(
        f'<VRTRasterBand dataType="Byte" band="{band}"><SimpleSource><{tag} relativeToVRT="1">{escape(source)}</{tag}>'
        f"<SourceBand>{band}</SourceBand></SimpleSource></VRTRasterBand>"
        for band in (1, 2, 3)
    )
    place = f"<SRS>{srs}</SRS><GeoTransform>{','.join(map(str, transform_for(UTM).to_gdal()))}</GeoTransform>"
    return f'<VRTDataset rasterXSize="300" rasterYSize="300">{place}{bands}</VRTDataset>'


def overview_elsewhere(name):
    item = f'<MDI key="OVERVIEW_FILE">{name}</MDI>'
    return f'<PAMDataset><Metadata domain="OVERVIEWS">{item}</Metadata></PAMDataset>'


# The first file of each is opened. A good map.tif lies beside them.
REACHING_OUT = {
    "address": {"a.vrt": vrt("URL/a.tif")},
    "vsicurl": {"a.vrt": vrt("/vsicurl/URL/a.tif")},
    "zip": {"a.vrt": vrt("/vsizip//vsicurl/URL/a.zip/a.tif")},
    "netcdf": {"a.vrt": vrt('NETCDF:"URL/a.nc":band')},
    "capitals": {"a.vrt": vrt("URL/a.tif", "SOURCEFILENAME")},
    "nested": {"a.vrt": vrt("b.vrt"), "b.vrt": vrt("c.tif"), "c.tif": vrt("/vsicurl/URL/a.tif")},
    "inline service": {"a.vrt": vrt(WMTS)},
    "service in a vrt": {"a.vrt": vrt("b.xml"), "b.xml": WMS},
    "warped": {
        "a.vrt": '<VRTDataset rasterXSize="9" rasterYSize="9" subClass="VRTWarpedDataset"><GDALWarpOptions>'
        "<SourceDataset>URL/a.tif</SourceDataset></GDALWarpOptions></VRTDataset>"
    },
    "wms": {"a.tif": WMS},
    "wmts": {"a.xml": WMTS},
    "overviews": {"map.tif": None, "map.tif.ovr": WMTS},
    "mask": {"map.tif": None, "map.tif.msk": WMTS},
    "named overviews": {"map.tif": None, "map.tif.aux.xml": overview_elsewhere("URL/a.tif")},
}


@pytest.mark.parametrize("case", REACHING_OUT)
def test_a_file_that_refers_to_a_server_is_refused_without_asking_it(tmp_path, case):
    ground(tmp_path / "map.tif")
    path = tmp_path / next(iter(REACHING_OUT[case]))
    with serving(lambda _: 404) as (address, asked):
        for name, text in REACHING_OUT[case].items():
            if text:
                (tmp_path / name).write_text(text.replace("URL", address))
        is_mosaic(path)
        with suppress(MosaicError):
            describe_raster(path)
        with pytest.raises(MosaicError):
            open_mosaic(path)
    assert asked == []


def test_a_crs_is_never_fetched(tmp_path):
    ground(tmp_path / "map.tif")
    with serving(lambda _: 404) as (address, asked), pytest.raises(MosaicError):
        (tmp_path / "a.vrt").write_text(vrt("map.tif", srs=f"{address}/crs"))
        whole(open_mosaic(tmp_path / "a.vrt"))
    assert asked == []


def test_datum_grids_are_never_fetched_whatever_the_environment_says(tmp_path):
    path = ground(tmp_path / "map.tif", "EPSG:4326", place=LonLat(-1.5, 52.5))
    script = (
        "import pathlib, sys; from geoviewer.mosaic import *;"
        "open_mosaic(MosaicSource((pathlib.Path(sys.argv[1]),), 'EPSG:4277'))"  # Britain's datum has a grid
    )
    with serving(lambda _: 404) as (address, asked):
        network = {
            "PROJ_NETWORK": "ON",
            "PROJ_NETWORK_ENDPOINT": address,
            "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path),
        }
        subprocess.run([sys.executable, "-c", script, path], env=os.environ | network, check=True)
    assert asked == []


def test_nested_local_vrts_open(tmp_path):
    ground(tmp_path / "map.tif")
    (tmp_path / "a.vrt").write_text(vrt("b.vrt"))
    (tmp_path / "b.vrt").write_text(vrt("map.tif"))
    with open_mosaic(tmp_path / "a.vrt") as mosaic:
        assert misplacement_px(mosaic) < 0.03
        assert {path.name for path in mosaic.files} == {"a.vrt", "b.vrt", "map.tif"}


@pytest.mark.parametrize(("source", "cause"), [("a.vrt", "refers to itself"), ("gone.tif", "gone.tif.*missing")])
def test_a_broken_vrt_says_why(tmp_path, source, cause):
    (tmp_path / "a.vrt").write_text(vrt(source))
    with pytest.raises(MosaicError, match=cause):
        open_mosaic(tmp_path / "a.vrt")
