import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from geoviewer.flight import import_flight, read_pixels
from geoviewer.geo.errors import PhotoError
from tests.flight.files import gimbal, write_photo


def photo_at(path):
    return import_flight([path]).photos[0]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_and_size_are_upright(tmp_path, suffix, orientation):
    upright = np.array(ImageOps.exif_transpose(Image.open(write_photo(tmp_path / "r.png", Orientation=orientation))))
    photo = photo_at(write_photo(tmp_path / f"a.{suffix}", Orientation=orientation))
    pixels = read_pixels(photo, 1000)
    assert pixels.shape == upright.shape == (*photo.size_px[::-1], 3)
    assert np.abs(pixels.astype(int) - upright).mean() < 10


def test_shrinking_keeps_edges_in_place(tmp_path):
    grey = np.zeros((603, 1001), np.uint8)
    grey[:, 800:] = 255
    pixels = read_pixels(photo_at(write_photo(tmp_path / "a.jpg", image=Image.fromarray(grey))), 100)
    assert pixels.shape == (60, 100, 3)
    assert pixels[30, :, 0].mean() / 255 == pytest.approx(201 / 1001, abs=0.002)


def test_an_mpo_gives_its_first_picture(tmp_path):
    first, second = Image.new("RGB", (64, 48), "white"), Image.new("RGB", (32, 24))
    first.save(tmp_path / "a.JPG", "MPO", save_all=True, append_images=[second])
    assert read_pixels(photo_at(tmp_path / "a.JPG"), 64).min() > 250


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [
        ("a.png", np.uint16, 1),
        ("a.tif", np.uint16, 1),
        ("a.tif", np.float32, 1),
        ("a.png", np.uint16, 3),
        ("a.tif", np.uint16, 3),
    ],
)
def test_deep_frames_are_stretched(tmp_path, name, dtype, channels):
    cv2.imwrite(str(tmp_path / name), np.tile(np.arange(7000, 7064, dtype=dtype)[:, None], (48, 1, channels)))
    row = read_pixels(photo_at(tmp_path / name), 64)[0, :, 0]
    assert np.abs(row - np.linspace(0, 255, 64)).max() < 4


@pytest.mark.parametrize("value", [5.0, np.nan])
def test_a_constant_or_empty_deep_frame_is_black(tmp_path, value):
    Image.fromarray(np.full((8, 8), value, np.float32)).save(tmp_path / "a.tif")
    assert not read_pixels(photo_at(tmp_path / "a.tif"), 8).any()


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "CMYK"])
def test_every_mode_gives_rgb(tmp_path, mode):
    Image.new("RGB", (8, 6), "white").convert(mode).save(tmp_path / "a.tif")
    assert np.array_equal(read_pixels(photo_at(tmp_path / "a.tif"), 8), np.full((6, 8, 3), 255))


def test_the_content_counts_and_not_the_suffix(tmp_path):
    assert photo_at(write_photo(tmp_path / "a.png").rename(tmp_path / "a.jpg")).size_px == (64, 48)


def test_xmp_in_png_and_tiff(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", gimbal(30, -90).decode())
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png", pnginfo=text)
    Image.new("RGB", (8, 8)).save(tmp_path / "b.tif", tiffinfo={700: gimbal(30, -90)})
    assert [photo.recorded.heading_deg for photo in import_flight([tmp_path]).photos] == [30, 30]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_import_reads_the_header_and_a_cut_file_fails_when_decoded(tmp_path, suffix):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8))
    path = write_photo(tmp_path / f"a.{suffix}", image=noise)
    path.write_bytes(path.read_bytes()[:5000])
    photo = photo_at(path)
    assert photo.size_px == (200, 200)
    with pytest.raises(PhotoError, match="cut off"):
        read_pixels(photo, 64)


@pytest.mark.parametrize("side_px", [13_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side_px):
    data = write_photo(tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side_px, side_px) + data[24:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    assert "160 megapixels" in photo_at(tmp_path / "a.png").problem
