import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from geoviewer.export import export
from geoviewer.geo.errors import ExportError, ProjectError
from geoviewer.geo.frames import LocalFrame, LonLat
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Prediction, Review, Status, Verdict
from geoviewer.geo.settings import Device, Hints, Method, Settings
from geoviewer.mosaic import open_mosaic
from geoviewer.project import Project
from geoviewer.project.runs import area_test
from tests.factories import AWKWARD_NAMES, ORIGIN, make_photo, make_prediction, make_record, write_mosaic

REVIEW = Review(Verdict.ACCEPTED, Placement.overhead(ORIGIN, 100, 75, 12))
FIRST, UNCERTAIN, MISSED, FAILED = "IMG_0001.jpg", "IMG_0005.jpg", "IMG_0008.jpg", "IMG_0011.jpg"


def pending(project):
    return [photo.name for photo in project.pending()]


def with_recorded(record, **changes):
    return replace(record.photo, recorded=replace(record.photo.recorded, **changes))


def test_everything_comes_back_on_reopening(project, records, mosaic):
    project.set_mosaic(mosaic, synthetic=True, credit="Made up")
    project.save_reviews({FIRST: REVIEW})
    info = project.info
    project.close()
    with Project.open(project.path) as again:
        assert again.set_mosaic(mosaic) == 0
        assert again.records() == [replace(records[0], review=REVIEW), *records[1:]]
        assert (again.info, again.mosaic_source) == (info, mosaic.source)
        assert (info.synthetic, info.credit, info.model_id) == (True, "Made up", "weights-1")


def test_any_name_path_or_message_is_kept(site):
    records = [make_record(name, folder=site) for name in AWKWARD_NAMES]
    with Project.create(site / "odd ?#% 名.geoviewer") as project:
        project.add_photos(record.photo for record in records)
        project.save_predictions(record.prediction for record in records)
        assert project.records() == records
        project.save_prediction(Prediction(AWKWARD_NAMES[0], Status.FAILED, "caf\udce9 is cut off"))
        assert project.records()[0].prediction.reason == "caf\\udce9 is cut off"


def test_numpy_numbers_are_saved(project):
    project.save_prediction(replace(make_prediction(FIRST), confidence=np.float32(0.5), mbf_rank=np.int64(3)))
    saved = project.records()[0].prediction
    assert (saved.confidence, saved.mbf_rank) == (0.5, 3)


def test_resuming_takes_new_and_failed_photos_only(project):
    project.add_photos([make_photo("new.jpg")])
    assert pending(project) == [FAILED, "new.jpg"]


def test_importing_the_same_photos_again_changes_nothing(project, records):
    project.add_photos(record.photo for record in reversed(records))
    assert project.records() == records


def test_no_run_touches_a_review(project):
    project.save_reviews({FIRST: REVIEW})
    project.save_prediction(make_prediction(FIRST, Status.NOT_LOCATED))
    project.set_run(Settings(method=Method.PAPER), "weights-2")
    project.clear_predictions()
    assert project.records()[0].review == REVIEW
    assert len(project.pending()) == 12


def test_a_pending_prediction_clears_one_photo(project):
    project.set_run(Settings(deep=True), "weights-1")
    project.save_prediction(Prediction(FIRST, Status.PENDING))
    assert pending(project) == [FIRST, UNCERTAIN, MISSED, FAILED]


def test_a_removed_photo_takes_its_results_along_and_gets_no_late_ones(project, records):
    project.save_reviews({FIRST: REVIEW})
    project.remove_photos([FIRST])
    project.save_prediction(records[0].prediction)
    project.save_reviews({FIRST: REVIEW})
    assert project.records() == records[1:]
    project.add_photos([records[0].photo])
    back = project.records()[-1]
    assert (back.prediction.status, back.review) == (Status.PENDING, Review())


def test_a_mosaic_swap_sets_results_aside_and_keeps_decisions(project, records, mosaic, site):
    project.save_reviews({FIRST: REVIEW})
    began = project.info
    with open_mosaic(write_mosaic(site / "other.tif", seed=1)) as other:
        assert project.set_mosaic(other) == 12
    project.save_prediction(records[1].prediction, made_under=began)  # late, from the old map
    assert {record.prediction.status for record in project.records()} == {Status.PENDING}
    assert project.records()[0].review == REVIEW
    project.set_mosaic(mosaic)
    assert project.records()[1:] == records[1:]


@pytest.mark.parametrize(
    ("settings", "model_id", "set_aside"),
    [
        (Settings(hints=Hints.POSITION), "weights-1", 12),
        (Settings(method=Method.PAPER), "weights-1", 12),
        (Settings(), "weights-2", 12),
        (Settings(dem=Path("/maps/heights.tif")), "weights-1", 12),
        (Settings(deep=True), "weights-1", 3),
        (Settings(device=Device.CPU), "weights-1", 0),
    ],
)
def test_results_of_other_settings_are_not_passed_off(project, records, settings, model_id, set_aside):
    assert project.set_run(settings, model_id) == set_aside
    assert sum(record.prediction.status == Status.PENDING for record in project.records()) == set_aside
    project.set_run(Settings(), "weights-1")
    assert project.records() == records


def test_a_search_area_keeps_only_the_positions_inside_it(project, records):
    around_first = LocalFrame(records[0].placement.centre).to_lonlat([(-20, -20), (20, -20), (0, 30)])
    assert project.set_run(Settings(search_area=tuple(map(LonLat.of, around_first))), "weights-1") == 11
    assert pending(project) == [record.photo.name for record in records[1:]]
    project.save_prediction(make_prediction("IMG_0002.jpg", Status.NOT_LOCATED))
    project.save_prediction(make_prediction(MISSED))
    assert project.records()[1].prediction.status == Status.NOT_LOCATED
    project.set_run(Settings(), "weights-1")
    assert project.records()[1] == records[1]
    assert project.records()[7].prediction.status == Status.LOCATED


def test_a_later_search_can_withdraw_a_position(project):
    project.set_run(Settings(deep=True), "weights-1")
    project.save_prediction(make_prediction(FIRST, Status.UNCERTAIN))
    assert project.records()[0].prediction.status == Status.UNCERTAIN


def test_the_terrain_model_is_an_input_and_is_relinked(project, site):
    project.set_run(Settings(dem=site / "heights.tif"), "weights-1")
    assert project.missing_files() == [site / "heights.tif"]
    (site / "photos/heights.tif").touch()
    assert project.relink(site / "photos") == 1
    assert project.settings.dem == site / "photos/heights.tif"
    assert project.settings.dem in project.info.inputs


def test_a_search_area_may_lie_across_180():
    inside = area_test((LonLat(179.9, 0), LonLat(-179.9, 0), LonLat(-179.9, 1), LonLat(179.9, 1)))
    assert [inside(LonLat(lon, 0.5)) for lon in (179.95, -179.95, 0, 179)] == [True, True, False, False]


def test_another_camera_voids_a_result_and_other_hints_only_a_miss(project, records):
    project.add_photos([with_recorded(records[0], hfov_deg=50.0)])
    project.add_photos(with_recorded(record, heading_deg=200.0) for record in records[1:])
    assert pending(project) == [FIRST, UNCERTAIN, MISSED, FAILED]


def test_a_changed_file_is_pending_but_a_touched_or_absent_one_is_not(project, records):
    changed, touched, absent = (record.photo.path for record in records[:3])
    changed.write_text(changed.read_text().swapcase())
    for path in (changed, touched):
        os.utime(path, (1e9, 1e9))
    absent.unlink()
    assert pending(project) == [FIRST, FAILED]
    project.save_prediction(records[0].prediction)
    assert pending(project) == [FAILED]


def test_a_copied_folder_opens_on_its_own_files(project, records, site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "copy", copy_function=shutil.copyfile)
    with Project.open(copy / project.path.name) as again, open_mosaic(again.mosaic_source) as mosaic:
        assert mosaic.source.paths == (copy / "map.tif",)
        assert again.set_mosaic(mosaic) == 0
        assert [photo.path for photo in again.photos()] == [copy / "photos" / r.photo.name for r in records]
        assert pending(again) == [FAILED]
    assert os.fsencode(site) not in project.path.read_bytes()


@pytest.mark.parametrize("chosen", ["moved", "moved/photos"])
def test_relinking_a_moved_folder_keeps_the_results(project, records, site, tmp_path, chosen):
    (tmp_path / "moved").mkdir()
    (site / "photos").rename(tmp_path / "moved/photos")
    assert project.missing_files() == [record.photo.path for record in records]
    assert project.relink(tmp_path / chosen) == 12
    assert (project.missing_files(), pending(project)) == ([], [FAILED])


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
@pytest.mark.parametrize("photos", ["link/photos", "link/card", "site/photos", "elsewhere"])
@pytest.mark.parametrize("home", ["link", "site", "deep/link"])
def test_paths_through_links_come_back_as_spelt_and_hold_by_any_route(site, tmp_path, home, photos):
    for folder in ("elsewhere", "deep"):
        (tmp_path / folder).mkdir()
    for link, target in (("link", site), ("deep/link", site), ("site/card", tmp_path / "elsewhere")):
        (tmp_path / link).symlink_to(target)
    photo = make_photo(folder=tmp_path / photos)
    photo.path.touch()
    with Project.create(tmp_path / home / "a.geoviewer") as project:
        project.add_photos([photo])
        assert project.photos()[0].path.samefile(photo.path)
        assert project.photos() == [photo] or home == "deep/link"  # from which `..` leads elsewhere than it says
    (tmp_path / "shortcut.geoviewer").symlink_to(site / "a.geoviewer")
    for route in ("site/a", "deep/link/a", "shortcut"):
        with Project.open(tmp_path / f"{route}.geoviewer") as project:
            assert project.photos()[0].path.samefile(photo.path)


def test_relinking_finds_the_mosaic(project, mosaic, site):
    mosaic.close()
    (site / "maps").mkdir()
    (site / "map.tif").rename(site / "maps/map.tif")
    assert project.relink(site / "maps") == 1
    assert project.mosaic_source.paths == (site / "maps/map.tif",)


def test_relinking_refuses_another_flight_with_the_same_names(project, records, site):
    records[0].photo.path.unlink()
    (site / FIRST).write_text("another picture")
    assert project.relink(site) == 0
    assert project.missing_files() == [records[0].photo.path]


def test_the_one_file_is_whole_while_it_is_open(project, records, site):
    with Project.open(shutil.copy(project.path, site / "copy.geoviewer")) as copy:
        assert copy.records() == records


def test_save_as_carries_on_in_the_copy(project, records, mosaic, tmp_path):
    old, new = project.path, tmp_path / "deep/down/new.geoviewer"
    project.save_as(new)
    project.save_as(new)
    project.save_reviews({FIRST: REVIEW})
    project.close()
    with Project.open(old) as before, Project.open(new) as after:
        assert before.records() == records
        assert after.records() == [replace(records[0], review=REVIEW), *records[1:]]
        assert after.mosaic_source == mosaic.source


def test_nothing_is_written_over_an_input(project, records, site):
    log = site / "log.csv"
    log.write_text("photo,lat,lon")
    project.add_log(log)
    for path in (log, records[0].photo.path, site / "map.tif"):
        with pytest.raises(ProjectError, match="inputs"):
            project.save_as(path)
        with pytest.raises(ProjectError, match="exists already"):
            Project.create(path)
    with pytest.raises(ExportError, match="inputs"):
        export(project.records(), log, project.info)
    assert log.read_text() == "photo,lat,lon"


def test_threads_may_save_and_read_at_once(project, records, tmp_path):
    def work(record):
        project.save_prediction(make_prediction(record.photo.name))
        project.save_reviews({record.photo.name: REVIEW})
        project.save_as(tmp_path / f"{record.photo.name}.geoviewer")
        return len(project.records())

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, records)) == {12}
    assert {(r.prediction.status, r.review) for r in project.records()} == {(Status.LOCATED, REVIEW)}
