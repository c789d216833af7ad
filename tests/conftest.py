import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEOVIEWER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("GEOVIEWER_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real flights and files, which the project does not carry."""
    folder = Path(os.environ.get("GEOVIEWER_REAL_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "sites").is_dir():
        pytest.skip("no real data")
    return folder


@pytest.fixture(scope="session")
def town(_own_cache):
    """A small generated town with five overlapping photos of it, and a sixth of somewhere else."""
    from geoviewer.demo import synthetic_sample

    return synthetic_sample(seed=3, size_m=340, photo_count=6)
