import json
import shutil
import subprocess
import sys

import pytest

import geoviewer
from geoviewer.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["geoviewer", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def card(town, tmp_path):
    folder = tmp_path / "card"
    folder.mkdir()
    for path in sorted(town.photos.iterdir())[:2]:
        shutil.copy(path, folder)
    return folder


def predictions(path):
    features = json.loads(path.read_text())["features"]
    return {f["properties"]["photo"]: f for f in features if f["properties"]["kind"] == "prediction"}


def test_locate_writes_every_photo_and_exits_0_though_one_fails(run, town, card, tmp_path):
    (card / "empty.jpg").touch()
    code, out, _ = run("locate", town.mosaic, card, "-o", tmp_path / "a.geojson", "--report", tmp_path / "a.html")
    assert code == 0
    assert "3 photos: 2 located, 1 failed." in out
    found = predictions(tmp_path / "a.geojson")
    assert found["SYN_0001.JPG"]["geometry"]["coordinates"] == pytest.approx(
        town.truth["SYN_0001.JPG"].centre, abs=2e-5
    )
    assert (found["empty.jpg"]["geometry"], found["empty.jpg"]["properties"]["status"]) == (None, "failed")
    assert "SYN_0002.JPG" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("mosaic", "photos", "options", "cause"),
    [
        ("notes.tif", "card", [], "not a raster"),
        ("gone.tif", "card", [], "gone.tif"),
        (None, "gone", [], "gone"),
        (None, "card", ["--log", "gone.csv"], "gone.csv"),
        (None, "card", ["--model", "gone"], "gone"),
        (None, "card", ["--dem", "notes.tif"], "not a raster"),
        (None, "card", ["--project", "notes.tif"], "notes.tif"),
        (None, "card", ["--report", "report.pdf"], ".html"),
    ],
)
def test_what_cannot_start_gives_one_line_and_exit_code_2(run, town, card, monkeypatch, mosaic, photos, options, cause):
    monkeypatch.chdir(card.parent)
    (card.parent / "notes.tif").write_text("not a picture")
    code, out, err = run("locate", mosaic or town.mosaic, photos, "-o", "out.geojson", *options)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert sorted(path.name for path in card.parent.iterdir()) == ["card", "notes.tif"]


def test_the_log_is_never_written_over(run, town, card, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("photo,hfov_deg\nSYN_0001.JPG,70\n")
    assert run("locate", town.mosaic, card, "--log", log, "-o", log)[0] == 2
    assert log.read_text() == "photo,hfov_deg\nSYN_0001.JPG,70\n"


def test_a_project_resumes_without_its_log_after_the_photos_move(run, town, card, tmp_path):
    log, project = tmp_path / "log.csv", tmp_path / "flight.geoviewer"
    log.write_text("photo,hfov_deg\nSYN_0001.JPG,60\nSYN_0002.JPG,60\n")
    run("locate", town.mosaic, card, "--log", log, "--project", project, "-o", tmp_path / "a.geojson")
    moved = card.rename(tmp_path / "moved")
    _, out, _ = run("locate", town.mosaic, moved, "--project", project, "-o", tmp_path / "b.geojson")
    assert "2 results were stored already" in out
    assert run("export", project, "-o", tmp_path / "c.geojson", "--heat-maps", tmp_path / "heat")[0] == 0
    assert len({(tmp_path / f"{name}.geojson").read_text() for name in "abc"}) == 1
    assert len(list((tmp_path / "heat").glob("*.tif"))) == 2


def test_a_mosaic_is_indexed_ahead_and_the_cache_cleared(run, town, monkeypatch, tmp_path):
    monkeypatch.setenv("GEOVIEWER_CACHE", str(tmp_path))
    assert run("index", town.mosaic, "--altitude", 90)[0] == 0  # this lens is narrower than the usual one
    with geoviewer.Job(town.mosaic, town.photos / "SYN_0001.JPG") as job:
        assert "Indexing the mosaic" not in [getattr(event, "task", None) for event in job.run()]
    run("cache", "--clear")
    assert not list(tmp_path.rglob("*.npy"))


def test_the_headless_demo_writes_a_labelled_result_and_a_picture(run, tmp_path):
    code, out, _ = run("demo", "--headless", "--out", tmp_path)
    assert code == 0
    assert "24 photos: 23 located, 1 not located." in out
    assert all(feature["properties"]["synthetic"] for feature in predictions(tmp_path / "demo.geojson").values())
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, geoviewer.cli; print(*{'torch', 'PySide6', 'rasterio', 'scipy', 'timm'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_every_public_name_exists():
    assert [getattr(geoviewer, name).__name__ for name in geoviewer.__all__] == geoviewer.__all__
