import json

import pytest
from typer.testing import CliRunner

from geoviewer.cli import app
from geoviewer.geo.errors import ModelError
from geoviewer.geo.paths import MODELS
from tests.training.ground import write_university


@pytest.fixture(autouse=True)
def _own_models(monkeypatch, tmp_path):
    monkeypatch.setenv("GEOVIEWER_MODELS", str(tmp_path / "models"))


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_a_trained_model_is_listed_and_evaluated_by_name(tmp_path):
    data = write_university(tmp_path / "campus")
    assert "The model is in" in run(
        "train", "mbf", data, "-o", "mine", "--start", "aligner", "--steps", 1, "--batch", 2
    )
    assert "compact mbf: 1 step of 2 on campus" in run("models")
    results = json.loads(run("evaluate", data, "--model", "mine", "--limit", 2, "--shift", 10, "--json"))
    assert results["University-1652, drone to satellite"]["queries"] == 2


def test_an_imported_folder_verifies_until_it_is_damaged(tmp_path):
    run("models", "import", MODELS, "--name", "copy")
    assert run("models", "verify") == "compact is whole.\ncopy is whole.\n"
    with pytest.raises(ModelError, match="already exists"):
        run("models", "import", MODELS, "--name", "copy")
    (tmp_path / "models/copy/mbf.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"mbf\.safetensors is damaged"):
        run("models", "verify", "copy")
