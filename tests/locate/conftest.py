import pytest

from geoviewer.flight import import_flight
from geoviewer.locate.pipeline import Locator
from geoviewer.mosaic import open_mosaic


@pytest.fixture(scope="session")
def locator(town):
    with open_mosaic(town.mosaic) as mosaic:
        yield Locator(mosaic)


@pytest.fixture(scope="session")
def photos(town):
    return import_flight([town.photos]).photos
