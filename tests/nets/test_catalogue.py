import subprocess
import sys

import pytest

from geoviewer.geo.errors import ModelError
from geoviewer.geo.paths import MODELS
from geoviewer.nets import catalogue, weights
from geoviewer.nets.manifest import Net, Preset


@pytest.fixture
def mine(monkeypatch, tmp_path):
    monkeypatch.setenv("GEOVIEWER_MODELS", str(tmp_path))
    catalogue.save_model(tmp_path / "mine", MODELS, {Net.MBF: (b"no tensors", Preset.COMPACT, "made up")})
    return tmp_path / "mine"


def test_the_shipped_weights_are_whole_and_within_32_mb():
    catalogue.verify(MODELS)
    assert sum(path.stat().st_size for path in MODELS.iterdir()) < 32e6


def test_a_model_is_found_by_name_or_by_folder(mine):
    assert [catalogue.resolve(name) for name in (None, "compact", "mine", str(mine))] == [MODELS, MODELS, mine, mine]
    assert catalogue.list_models()[1] == catalogue.Model("mine", mine, "compact mbf: made up")
    with pytest.raises(ModelError, match="one of: compact, mine"):
        catalogue.resolve("yours")


def test_a_new_models_folder(mine):
    assert catalogue.folder_for("new") == mine.with_name("new")
    assert str(catalogue.folder_for("./new")) == "new"
    with pytest.raises(ModelError, match="shipped"):
        catalogue.folder_for("Compact")


def test_each_kind_of_damage_is_named(mine):
    with pytest.raises(ModelError, match="does not fit"):
        weights.load(mine, Net.MBF)
    path = mine / "aligner.safetensors"
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(ModelError, match="checksum"):
        weights.load(mine, Net.ALIGNER)
    path.unlink()
    with pytest.raises(ModelError, match="cannot be read"):
        weights.load(mine, Net.ALIGNER)
    (mine / "manifest.json").write_text("{}")
    assert "cannot be read" in catalogue.list_models()[1].summary


def test_listing_needs_no_torch_and_locating_no_timm():
    script = (
        "import sys, geoviewer.nets.catalogue as c, geoviewer.training.plan; c.list_models();"
        "assert 'torch' not in sys.modules;"
        "import geoviewer.nets.networks as n; n.Networks(n.Processor('cpu')); assert 'timm' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
