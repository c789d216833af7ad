import shutil
import subprocess
from dataclasses import replace

import pytest

from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Record, Review, Verdict
from geoviewer.mosaic import open_mosaic
from tests.factories import ORIGIN, make_flight, write_mosaic


@pytest.fixture
def records():
    """Number 2 is rejected, 5 uncertain, 8 not located but corrected, 11 failed and 12 pending."""
    made = make_flight(12)
    made[1] = replace(made[1], review=Review(Verdict.REJECTED))
    made[7] = replace(made[7], review=Review(corrected=Placement.overhead(ORIGIN, 100, 75, 12)))
    made[11] = Record.pending(made[11].photo)
    return made


@pytest.fixture
def mosaic(tmp_path):
    with open_mosaic(write_mosaic(tmp_path / "map.tif")) as opened:
        yield opened


@pytest.fixture
def ogrinfo():
    """Reads a file as QGIS would."""
    if not shutil.which("ogrinfo"):
        pytest.skip("no ogrinfo")

    def read(path):
        done = subprocess.run(["ogrinfo", "-ro", "-al", "-so", path], capture_output=True, text=True, check=True)
        assert not done.stderr
        return done.stdout

    return read
