import pytest

from geoviewer.geo.settings import Settings
from geoviewer.mosaic import open_mosaic
from geoviewer.project import Project
from tests.factories import make_flight, write_mosaic


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    (folder / "photos").mkdir(parents=True)
    return folder


@pytest.fixture
def records(site):
    """Twelve results whose files exist: number 5 is uncertain, 8 not located and 11 failed."""
    made = make_flight(12, folder=site / "photos")
    for record in made:
        record.photo.path.write_text(record.photo.name * 100)
    return made


@pytest.fixture
def mosaic(site):
    with open_mosaic(write_mosaic(site / "map.tif")) as opened:
        yield opened


@pytest.fixture
def project(site, mosaic, records):
    with Project.create(site / "flight.geoviewer") as made:
        made.set_mosaic(mosaic)
        made.set_run(Settings(), "weights-1")
        made.add_photos(record.photo for record in records)
        made.save_predictions(record.prediction for record in records)
        yield made
