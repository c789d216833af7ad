import pytest
from PIL.TiffImagePlugin import IFDRational

from tests.flight.files import dji, recorded_of

F24 = {"FocalLengthIn35mmFilm": 24}
PLANE = {"FocalLength": 4.5, "FocalPlaneXResolution": 16393.44, "FocalPlaneResolutionUnit": 2}


@pytest.mark.parametrize(
    ("tags", "hfov_deg"),
    [
        pytest.param(F24, 71.6, id="4:3"),
        pytest.param(F24 | {"size": (60, 40)}, 73.7, id="3:2"),
        pytest.param(F24 | {"size": (64, 36)}, 71.6, id="16:9 from 4:3"),
        pytest.param(F24 | {"size": (64, 36), "Model": "FC6310"}, 73.7, id="16:9 from 3:2"),
        pytest.param(F24 | {"Model": "FC6310"}, 67.4, id="4:3 from 3:2"),
        pytest.param(F24 | {"size": (48, 48)}, 56.8, id="square"),
        pytest.param(F24 | {"Orientation": 6}, 56.8, id="turned by its tag"),
        pytest.param(F24 | {"size": (48, 64)}, 56.8, id="turned by an editor"),
        pytest.param(F24 | {"DigitalZoomRatio": IFDRational(0, 0)}, 71.6, id="zoom 0/0"),
        pytest.param(F24 | {"DigitalZoomRatio": 2.0, "Model": "FC7303"}, 39.7, id="zoom not counted"),
        pytest.param(
            {"FocalLengthIn35mmFilm": 48, "DigitalZoomRatio": 2.0, "Model": "FC7303"}, 39.7, id="zoom counted"
        ),
        pytest.param(F24 | {"DigitalZoomRatio": 2.0}, None, id="zoom of an unknown camera"),
        pytest.param(PLANE | {"ExifImageWidth": 4000}, 69.1, id="focal plane"),
        pytest.param(PLANE | {"ExifImageWidth": 64}, None, id="width rewritten"),
        pytest.param(PLANE | F24 | {"ExifImageWidth": 3000}, 71.6, id="width rewritten, but plausibly"),
        pytest.param(PLANE | {"ExifImageWidth": 4000, "FocalPlaneXResolution": 72.0}, None, id="junk resolution"),
        pytest.param({"Make": "DJI", "Model": "FLIR", "FocalLength": 19.0, "size": (60, 48)}, 31.95, id="thermal"),
        pytest.param(F24 | {"Model": "ZH20T", "FocalLength": 4.5}, 71.6, id="the thermal camera's namesake"),
        pytest.param({"FocalLengthIn35mmFilm": 0, "FocalLength": 4.5}, None, id="nothing to go on"),
    ],
)
def test_field_of_view(tmp_path, tags, hfov_deg):
    assert recorded_of(tmp_path, **tags).hfov_deg == pytest.approx(hfov_deg, abs=0.06)


@pytest.mark.parametrize(("focal35_mm", "hfov_deg"), [(24, 73.46), (60, 33.4)])
def test_calibration_is_in_native_pixels_and_must_be_this_lens(tmp_path, focal35_mm, hfov_deg):
    packet = dji(CalibratedFocalLength=3666.67, CalibratedOpticalCenterX=2736)
    recorded = recorded_of(tmp_path, packet, size=(60, 40), FocalLengthIn35mmFilm=focal35_mm)
    assert recorded.hfov_deg == pytest.approx(hfov_deg, abs=0.01)
