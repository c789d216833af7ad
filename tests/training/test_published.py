"""The published presets learn. These take minutes, so they run only when GEOVIEWER_SLOW is set."""

import os

import pytest

from geoviewer.nets.manifest import Net, Preset
from geoviewer.nets.published import PublishedMBF
from geoviewer.training import learner
from geoviewer.training.batches import group_places
from geoviewer.training.dice import Dice
from geoviewer.training.plan import Plan, Start
from geoviewer.training.position_sets import read_position_set
from geoviewer.training.retrieval_sets import read_retrieval_set
from tests.training.ground import write_ul14, write_university

pytestmark = pytest.mark.skipif(not os.environ.get("GEOVIEWER_SLOW"), reason="slow")


def beginner(net, data):
    return learner.Learner(Plan(net, None, preset=Preset.PUBLISHED, start=Start.RANDOM, batch=2), data)


def examples(net, folder):
    if net is Net.MBF:
        return list(group_places(read_retrieval_set(write_university(folder)).training).values())[:2]
    return read_position_set(write_ul14(folder)).training


def overfit(monkeypatch, student, batch, steps):
    """The checks before and after some steps on one batch, at the preset's own rates."""
    monkeypatch.setattr(student.lesson, "practice", lambda *_: batch)
    monkeypatch.setattr(student.lesson, "draw", lambda *_: batch)
    monkeypatch.setattr(student.lesson, "validation_batches", 1)
    list(student.preparing(None))
    before = student.validate()
    for step in range(steps):
        student.step(0.27 * step / steps)
    return before, student.validate()


@pytest.mark.parametrize("net", [Net.MBF, Net.MHFPI])
def test_steps_at_full_size_change_the_weights(tmp_path, net):
    student = beginner(net, examples(net, tmp_path))
    before = next(student.net.parameters()).clone()
    for _ in range(2):
        student.step(0)
    assert not next(student.net.parameters()).equal(before)
    assert all(weight.isfinite().all() for weight in student.net.parameters())


# From random weights the first tens of steps are chaotic. Smaller images make enough of them affordable.


def test_mbf_overfits_two_places(tmp_path, monkeypatch):
    monkeypatch.setattr(PublishedMBF, "side_px", 96)
    student = beginner(Net.MBF, examples(Net.MBF, tmp_path))
    first, last = overfit(monkeypatch, student, student.lesson.practice(student.net, Dice(0), 2), steps=40)
    assert last.loss < 0.25 * first.loss
    assert last.score == 1


def test_mhfpi_overfits_two_windows(tmp_path, monkeypatch):
    student = beginner(Net.MHFPI, examples(Net.MHFPI, tmp_path))
    batch = student.lesson.practice(student.net, Dice(0), 2)
    batch = batch._replace(windows=batch.windows[..., ::2, ::2])
    first, last = overfit(monkeypatch, student, batch, steps=120)
    assert last.score > 0.9 > first.score
