import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from geoviewer.export import SUFFIXES, RunInfo, check_target, export
from geoviewer.geo.errors import ExportError
from tests.factories import make_record


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".GeoJSON"])
def test_each_format_copes_with_no_photos_and_no_mosaic(tmp_path, suffix):
    path = tmp_path / "new" / f"out{suffix}"
    export([], path, RunInfo())
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_size > 100


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.shp", "not a kind of export"), ("folder.csv", "is a folder"), ("file/out.csv", "not a folder")],
)
def test_a_hopeless_path_is_refused_beforehand(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(ExportError, match=message):
        check_target(tmp_path / name)


def test_a_read_only_folder_is_refused_beforehand(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions would not bind root
    with pytest.raises(ExportError, match="read-only"):
        check_target(tmp_path / "out.csv")


def test_a_photo_is_not_written_over_under_any_name(tmp_path):
    record = make_record("a.png", folder=tmp_path)
    record.photo.path.write_text("pixels")
    (tmp_path / "sub").mkdir()
    (tmp_path / "hard.png").hardlink_to(record.photo.path)
    for name in ("a.png", "sub/../a.png", "new/../a.png", "hard.png"):
        with pytest.raises(ExportError, match="inputs"):
            export([record], tmp_path / name, RunInfo())
    assert record.photo.path.read_text() == "pixels"


def test_an_input_folder_protects_what_may_be_read_from_it(tmp_path):
    for name in ("a.png", "log.csv", "out.geojson"):
        (tmp_path / name).touch()
    check_target(tmp_path / "out.geojson", [tmp_path])
    check_target(tmp_path / "new.csv", [tmp_path])
    for name in ("a.png", "log.csv"):
        with pytest.raises(ExportError, match="inputs"):
            check_target(tmp_path / name, [tmp_path])


def test_a_full_disk_leaves_the_earlier_export_whole(records, tmp_path, monkeypatch):
    def fill(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "out.geojson"
    path.write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(ExportError, match=r"out\.geojson cannot be written: no space left"):
        export(records, path, RunInfo())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_the_window_can_import_all_it_shares_without_the_slow_libraries():
    code = "import sys, geoviewer.project, geoviewer.export.plots; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "folium", "scipy", "torch"} & set(loaded)
