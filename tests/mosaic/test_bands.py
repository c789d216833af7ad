import numpy as np
import pytest
from rasterio.enums import ColorInterp

from geoviewer.geo.errors import MosaicError
from geoviewer.mosaic import open_mosaic
from tests.mosaic.rasters import UTM, grid_about, misplacement_px, painted, transform_for, write

RGB = painted(UTM, transform_for(UTM))
WEST_HALF = np.broadcast_to(np.arange(300) < 150, (300, 300))


def labelled(*names):
    return lambda out: setattr(out, "colorinterp", [ColorInterp[name] for name in names])


def middle(path):
    with open_mosaic(path) as mosaic:
        return mosaic.read(grid_about(mosaic))


def test_bands_are_taken_by_their_labels_or_descriptions(tmp_path):
    write(tmp_path / "a.tif", RGB[::-1], edit=labelled("blue", "green", "red"))
    names = "Blue", "Green", "Red"
    write(tmp_path / "b.tif", RGB[::-1], photometric="minisblack", edit=lambda out: setattr(out, "descriptions", names))
    for name in ("a.tif", "b.tif"):
        with open_mosaic(tmp_path / name) as mosaic:
            assert misplacement_px(mosaic) < 0.03


@pytest.mark.parametrize("label", ["alpha", "undefined"])
def test_infrared_hides_nothing_even_when_labelled_alpha(tmp_path, label):
    infrared = RGB[:1] * WEST_HALF
    patch = middle(write(tmp_path / "a.tif", np.vstack([RGB, infrared]), edit=labelled("red", "green", "blue", label)))
    assert patch.valid.all()
    assert np.array_equal(patch.rgb, middle(write(tmp_path / "b.tif", RGB)).rgb)


@pytest.mark.parametrize(
    ("bands", "options"),
    [
        (RGB * WEST_HALF, {"nodata": 0}),
        (np.where(WEST_HALF, RGB, np.nan).astype(np.float32), {}),
        (np.where(WEST_HALF, RGB, -3.4e38).astype(np.float32), {"nodata": -3.4e38}),
        (np.vstack([RGB, [WEST_HALF * np.uint8(255)]]), {"alpha": "yes", "photometric": "rgb"}),
        (np.vstack([RGB * np.uint16(40), [WEST_HALF * np.uint16(255)]]), {"alpha": "yes", "photometric": "rgb"}),
        (RGB, {"edit": lambda out: out.write_mask(WEST_HALF)}),
    ],
    ids=["nodata", "nan", "float nodata", "alpha", "16-bit alpha up to 255", "mask"],
)
def test_missing_ground(tmp_path, bands, options):
    patch = middle(write(tmp_path / "a.tif", bands, **options))
    assert patch.valid[:, :44].all()
    assert not patch.valid[:, 52:].any()
    assert patch.rgb[:, :44].std() > 50


def test_a_pixel_is_missing_only_if_every_band_is(tmp_path):
    assert middle(write(tmp_path / "a.tif", RGB * np.uint8([1, 1, 0])[:, None, None], nodata=0)).valid.all()


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32"])
def test_deep_data_is_stretched_past_a_hot_pixel_and_a_black_collar(tmp_path, dtype):
    bands = (RGB * 8.0 + 7000).astype(dtype)
    bands[:, :60], bands[:, 130, 130] = 0, 30_000
    patch = middle(write(tmp_path / "a.tif", bands))
    plain = middle(write(tmp_path / "b.tif", RGB))
    assert np.median(np.abs(patch.rgb - (plain.rgb - 38.0) * 255 / 180)) < 2


def test_constant_deep_data_is_grey(tmp_path):
    assert (middle(write(tmp_path / "a.tif", np.full((3, 300, 300), 10_000, np.uint16))).rgb == 128).all()


def test_a_palette_is_expanded_before_averaging(tmp_path):
    stripes = np.broadcast_to(np.arange(300, dtype=np.uint8) % 2 * 2, (1, 300, 300))
    palette = {0: (200, 0, 0), 1: (0, 255, 0), 2: (0, 0, 200)}
    with open_mosaic(write(tmp_path / "a.tif", stripes, edit=lambda out: out.write_colormap(1, palette))) as mosaic:
        assert np.abs(mosaic.read(grid_about(mosaic, 2, 20)).rgb - np.array([100, 0, 100])).max() <= 1


def test_no_valid_pixels_is_refused_but_a_few_are_found(tmp_path):
    bands = np.zeros((3, 2000, 2000), np.uint16)
    with pytest.raises(MosaicError, match="no valid pixels"):
        open_mosaic(write(tmp_path / "a.tif", bands, nodata=0))
    bands[:, 995:1005, 995:1005] = 900
    assert middle(write(tmp_path / "b.tif", bands, nodata=0)).valid.sum() == pytest.approx(100, abs=10)
