"""From a foreign table of poses to reviewed labels."""

import pytest

from geoviewer.geo.frames import LocalFrame, LonLat, distance_m
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import Review
from tests.factories import ORIGIN, make_prediction

FIRST, MISSED = "IMG_0001.jpg", "IMG_0008.jpg"
HERE = LocalFrame(ORIGIN)


def verdicts(user):
    return "".join((record.review.verdict or ".")[0] for record in user.session.catalogue.records)


def test_a_foreign_log_is_mapped_with_a_preview(user, site):
    rows = [f"{r.photo.name};{r.photo.recorded.position.lat};{r.photo.recorded.position.lon};100" for r in site.records]
    site.log.write_text("\n".join(["Bild;p;q;r", *rows[1:], "gone.jpg;47.4;8.5;100"]))
    user.drop(site.mosaic, site.photos, site.log)
    assert len(user.listed) == 12
    assert not user.dialog.ok.isEnabled()
    assert "--" not in user.dialog.problem.text()
    user.fill({"Photo's file name": "Bild", "Latitude or northing": "q", "Longitude or easting": "p"})
    assert "Is it the right mosaic?" in user.dialog.verdict.text()
    user.fill({"Latitude or northing": "p", "Longitude or easting": "q"})
    assert user.dialog.track_en[:11] == pytest.approx(HERE.to_en([r.photo.recorded.position for r in site.records[1:]]))
    user.confirm({"Height above ground or take-off": "r", "Unit of height": "Feet"})
    assert user.record(MISSED).photo.recorded.rel_alt_m == pytest.approx(30.48)
    assert "1 not in the log, 1 unmatched in the log" in user.told("arrival")


def test_statistics_keep_failures_in_the_denominator(located):
    located.press("Esc")
    assert located.inspector.summary.distances.shown["Within 30 m"] == "75%"


def test_keys_review_and_undo(located):
    user = located
    user.press("A", "R", "N", "F")
    assert verdicts(user) == "ar.f........"
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (verdicts(user), user.session.current_name) == ("a...........", "IMG_0002.jpg")
    user.press("Ctrl+Shift+Z", "P", "U")
    assert verdicts(user) == ".r.........."


def test_reviewing_the_unreviewed_skips_none(located):
    located.window.photos.review.setFocus()
    located.press("Down", "A", "A", "F")
    assert verdicts(located) == "aaf........."
    assert located.listed[0] == located.session.current_name == "IMG_0004.jpg"


def test_bulk_review_of_a_filter_and_of_a_lasso(located):
    user = located
    user.click_text("Located 9")
    user.press("Ctrl+A", "A")
    assert verdicts(user) == "aaaa.aa.aa.a"
    user.click_text("All 12")
    user.press("L")
    loop = (-190, -140), (50, -140), (50, -60), (-190, -60), (-185, -145)
    user.drag(user.map, *(user.at(HERE.point(en)) for en in loop))
    user.press("R")
    assert verdicts(user) == "rrra.aa.aa.a"
    user.press("Ctrl+Z", "Ctrl+Z")
    assert verdicts(user) == "." * 12


def test_a_dragged_photo_snaps_back_and_the_prediction_stays_apart(located):
    user, predicted = located, located.record(FIRST).prediction
    frame, slack_m = LocalFrame(predicted.placement.centre), 2 * user.map.view.m_per_px
    user.press("D")
    user.drag(user.map, user.at(frame.origin), user.at(frame.point((40, 30))))
    moved = user.record(FIRST).review.corrected
    assert frame.to_en(moved.centre) == pytest.approx((40, 30), abs=slack_m)
    east, north = LocalFrame(moved.centre).to_en(moved.footprint[0])
    user.drag(user.map, user.at(moved.footprint[0]), user.at(LocalFrame(moved.centre).point((north, -east))))
    assert user.record(FIRST).review.corrected.heading_deg == pytest.approx(180, abs=2)
    user.press("S")
    assert user.record(FIRST).review.corrected == predicted.placement
    assert user.record(FIRST).prediction == predicted
    user.choose("uncorrect")
    assert user.record(FIRST).review == Review()


def test_tie_points_place_a_missed_photo_and_no_run_undoes_it(located):
    user, truth = located, Placement.overhead(HERE.point((20, 150)), 240, 180, heading_deg=40)
    user.click_row(MISSED)
    user.press("T")
    for uv in ((0.1, 0.2), (0.9, 0.7)):
        user.click_photo(*uv)
        user.click_map(LonLat.of(truth.lonlat_at(uv)))
    corrected = user.record(MISSED).review.corrected
    assert distance_m(corrected.centre, truth.centre) < 2
    assert (corrected.heading_deg, corrected.width_m) == pytest.approx((40, 240), abs=3)
    user.press("S")
    assert "matches nothing" in user.told("news")
    user.press("A", "Ctrl+Shift+R", "Ctrl+R")
    assert user.record(MISSED).review == Review("accepted", corrected)


def test_blind_mode_gives_the_search_no_hints(loaded):
    loaded.choose("hints.none")
    assert (loaded.session.info.settings.hints, loaded.window.toolbar.search.text()) == ("none", "Blind")


def test_the_audit_names_a_shift_and_hands_over_corrected_labels(loaded, script, tmp_path):
    user = loaded
    for name, answer in script.answers.items():
        if answer.placement:
            script.answers[name] = make_prediction(name, centre=LocalFrame(answer.placement.centre).point((40, 0)))
    user.press("Ctrl+R", "I")
    [finding] = user.window.audit.audit.findings
    assert (finding.cause, finding.size) == ("shift", pytest.approx(40, abs=4))
    user.click_text("List 10 photos")
    assert len(user.listed) == len(user.session.selected) == 10
    user.click_text("List the worst first")
    assert user.listed[0] == user.window.audit.audit.ranking[0].photo
    user.click_text("Export corrected labels")
    user.confirm()
    user.pick(tmp_path / "labels.csv")
    assert FIRST in (tmp_path / "labels.csv").read_text("utf-8")
