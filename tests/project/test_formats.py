"""A file of each released format opens whole. Never write these files anew: they stand for what users have."""

import shutil
from datetime import datetime
from pathlib import Path

from pytest import approx

from geoviewer.geo.results import Status, Verdict
from geoviewer.geo.settings import Hints
from geoviewer.project import Project


def test_format_1(tmp_path):
    with Project.open(Path(shutil.copy(Path(__file__).with_name("format-1.geoviewer"), tmp_path))) as project:
        (first, missed, failed), info = project.records(), project.info
        assert project.mosaic_source.paths == (tmp_path / "map.tif",)
    assert (info.model_id, info.credit, info.synthetic) == ("weights-1", "Made up", True)
    assert info.settings.hints is Hints.NONE

    assert (first.photo.path, first.photo.size_px) == (tmp_path / "photos/IMG_0001.jpg", (4000, 3000))
    recorded = first.photo.recorded
    assert recorded.position == approx((8.4978846, 47.3991155), abs=1e-7)
    assert (recorded.rel_alt_m, recorded.heading_deg, recorded.pitch_deg, recorded.hfov_deg) == (80, 30, -90, 73.7)
    assert recorded.time == datetime(2024, 6, 1, 10)

    found = first.prediction
    assert (found.status, found.confidence, found.mbf_rank) == (Status.LOCATED, 0.97, 1)
    assert found.placement.centre == approx((8.4978805, 47.3991185), abs=1e-7)
    assert (found.camera.altitude_m, found.square.altitude_m) == approx((78.961, 81.329), abs=1e-3)
    assert (len(found.heat_map.cells), len(found.shortlist), len(found.rivals)) == (96 * 96, 5, 1)
    assert [len(points) for points in found.square.raw_points] == [5] * 4
    assert first.review.verdict is Verdict.ACCEPTED
    assert first.review.corrected.centre == approx((8.5, 47.4), abs=1e-7)

    assert (missed.prediction.status, missed.prediction.placement) == (Status.NOT_LOCATED, None)
    assert (failed.prediction.status, failed.prediction.reason) == (Status.FAILED, "The file is cut off.")
