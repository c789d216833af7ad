import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from geoviewer.geo.errors import ProjectError
from geoviewer.geo.results import Prediction, Review, Status, Verdict
from geoviewer.project import Project, database
from tests.factories import make_prediction

WRITER = """
import sys
from pathlib import Path
from geoviewer.geo.results import Review, Verdict
from geoviewer.project import Project
from tests.factories import make_photo, make_prediction

project = Project.create(Path(sys.argv[1]))
project.add_photos(make_photo(str(n)) for n in range(5000))
for n in range(5000):
    project.save_prediction(make_prediction(str(n)))
    project.save_reviews({str(n): Review(Verdict.FLAGGED)})
    print(n, flush=True)
sys.stdin.read()
"""


def kill_after(count, path):
    """Returns how many photos the writer had reported as saved."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, path], cwd=Path(__file__).parents[2], **pipes) as writer:
        lines = [writer.stdout.readline() for _ in range(count)]
        writer.kill()
        return int((lines + writer.stdout.readlines())[-1]) + 1


def run_sql(path, *statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(*statement)


@pytest.mark.parametrize("count", [1, 100])
def test_all_that_was_saved_survives_a_kill(tmp_path, count):
    saved = kill_after(count, tmp_path / "a.geoviewer")
    with Project.open(tmp_path / "a.geoviewer") as project:
        for record in project.records()[:saved]:
            assert (record.prediction, record.review) == (make_prediction(record.photo.name), Review(Verdict.FLAGGED))


def test_the_journal_of_a_replaced_project_is_not_replayed(project, records, site):
    with Project.create(site / "old.geoviewer") as old, old._database.writing() as sql:
        sql.execute("PRAGMA cache_size = 1")  # so that the journal is complete before the commit
        sql.execute("INSERT INTO reviews VALUES ('a', zeroblob(1000000))")
        shutil.copy(site / "old.geoviewer-journal", site / "new.geoviewer-journal")
    project.save_as(site / "new.geoviewer")
    assert project.records() == records


def test_reading_leaves_the_file_as_it_was(project, mosaic):
    project.close()
    before = project.path.read_bytes()
    with Project.open(project.path) as again:
        again.set_mosaic(mosaic)
        again.records()
    assert project.path.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "newer GeoViewer"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a GeoViewer project"),
        (lambda path: path.write_text("photo,lat,lon\n" * 99), "not a GeoViewer project"),
        (lambda path: path.write_bytes(b""), "not a GeoViewer project"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: run_sql(path, "UPDATE state SET value = x'c1'"), "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(project, spoil, message):
    project.close()
    spoil(project.path)
    before = project.path.read_bytes()
    with pytest.raises(ProjectError, match=rf"flight\.geoviewer .*{message}"):
        Project.open(project.path)
    assert project.path.read_bytes() == before


def test_opening_makes_no_file(tmp_path):
    with pytest.raises(ProjectError, match="not a file"):
        Project.open(tmp_path / "typo.geoviewer")
    assert not any(tmp_path.iterdir())


def test_optional_fields_may_come_and_go(project):
    project.close()
    value = msgspec.msgpack.encode({"photo": "IMG_0001.jpg", "status": "not_located", "added_later": [1, 2]})
    run_sql(project.path, "UPDATE predictions SET value = ? WHERE name = ?", (value, b"IMG_0001.jpg"))
    with Project.open(project.path) as again:
        assert again.records()[0].prediction == Prediction("IMG_0001.jpg", Status.NOT_LOCATED)


def test_a_read_only_project_opens_and_can_be_saved_elsewhere(project, records, tmp_path, monkeypatch):
    project.close()
    os.utime(records[0].photo.path, (1e9, 1e9))
    with monkeypatch.context() as patch:  # permissions would not bind root
        connect = sqlite3.connect
        patch.setattr(database.sqlite3, "connect", lambda path, **o: connect(f"{path.as_uri()}?mode=ro", uri=True, **o))
        again = Project.open(project.path)
    with again:
        assert again.records() == records
        with pytest.raises(ProjectError, match="read-only"):
            again.save_reviews({"IMG_0001.jpg": Review(Verdict.REJECTED)})
        again.save_as(tmp_path / "mine.geoviewer")
        again.save_reviews({"IMG_0001.jpg": Review(Verdict.REJECTED)})
        assert again.records()[0].review.verdict == Verdict.REJECTED


def test_a_full_disk_loses_nothing_that_was_saved(project, records):
    with project._database.reading() as sql:
        sql.execute("PRAGMA max_page_count = 1")
    with pytest.raises(ProjectError, match="disk is full"):
        project.save_predictions(make_prediction(record.photo.name) for record in records)
    assert project.records() == records
    project.close()
    with Project.open(project.path) as again:
        assert again.records() == records


def test_a_failed_save_as_stays_on_the_old_file(project, records, site):
    with pytest.raises(ProjectError, match="cannot be"):
        project.save_as(site / "map.tif" / "new.geoviewer")
    assert (project.path.name, project.records()) == ("flight.geoviewer", records)


def test_a_closed_project_says_so(project):
    project.close()
    with pytest.raises(ProjectError, match="closed"):
        project.save_prediction(make_prediction())
