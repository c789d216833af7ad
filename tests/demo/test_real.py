import csv
import hashlib
import io

import pytest
from PIL import Image

from geoviewer.demo import downloading_real_sample
from geoviewer.geo.errors import DownloadError
from geoviewer.mosaic import describe_raster
from tests.mosaic.server import serving


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def source(tmp_path):
    """Files laid out as the real source's, and their registry."""
    picture = io.BytesIO()
    Image.new("RGB", (187, 100), "olive").save(picture, "JPEG")
    files = {
        "/map.jpg": picture.getvalue(),
        "/track.txt": b"head\n0 0 1 0\n50 20 2 -180\n",
        "/f/002.jpg": picture.getvalue(),
    }
    registry = tmp_path / "registry.txt"
    registry.write_text("".join(f"{name[1:]} {hashlib.sha256(data).hexdigest()}\n" for name, data in files.items()))
    return files, registry


def download(folder, address, **options):
    job = downloading_real_sample(folder, source_url=address, **options)
    try:
        while True:
            next(job)
    except StopIteration as stop:
        return stop.value


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_sample_is_fetched_once_and_put_on_the_map(tmp_path, source):
    files, registry = source
    with serving(files.get) as (address, asked):
        sample = download(tmp_path, address, registry=registry)
        assert download(tmp_path, address, registry=registry) == sample
    assert sorted(asked) == sorted(files)
    (row,), described = rows(sample.log), describe_raster(sample.mosaic)
    west, south, east, north = described["bounds_wgs84"]
    assert west < float(row["lon"]) < east
    assert south < float(row["lat"]) < north
    assert (row["photo"], row["alt_agl_m"], row["heading_deg"]) == ("002.jpg", "48.6", "270.0")
    assert (described["attribution"], sample.synthetic) == (sample.credit, False)


@pytest.mark.parametrize(("reply", "cause"), [(b"altered", "checksum"), (404, "cannot be downloaded")])
def test_a_bad_download_is_refused_and_not_kept(tmp_path, source, reply, cause):
    with serving(lambda _: reply) as (address, _), pytest.raises(DownloadError, match=cause):
        download(tmp_path / "demo", address, registry=source[1])
    assert not [path for path in (tmp_path / "demo").rglob("*") if path.is_file()]


def test_the_real_files_match_their_checksums_and_give_the_known_log(tmp_path, real_data):
    site = real_data / "sites/arroio"

    def answer(path):
        name = path.rpartition("/")[2]
        return (site / (f"photos/f1_{name}" if "camera_feed" in path else f"source/{name}")).read_bytes()

    with serving(answer) as (address, _):
        sample = download(tmp_path, address)
    assert describe_raster(sample.mosaic)["bounds_wgs84"] == describe_raster(site / "mosaic.tif")["bounds_wgs84"]
    for made, known in zip(rows(sample.log), rows(site / "truth.csv"), strict=True):
        assert "f1_" + made.pop("photo") == known["photo"]
        for key, value in made.items():
            assert float(value) == pytest.approx(float(known[key]), abs=2e-6 if key in ("lat", "lon") else 0.11)
