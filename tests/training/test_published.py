"""The published presets learn. These take minutes, so they run only when GEOVIEWER_SLOW is set."""

import os

import pytest

from geoviewer.nets.manifest import Net, Preset
from geoviewer.training import learner
from geoviewer.training.batches import group_places
from geoviewer.training.dice import Dice
from geoviewer.training.plan import Plan, Start
from geoviewer.training.position_sets import read_position_set
from geoviewer.training.retrieval_sets import read_retrieval_set
from tests.training.ground import write_ul14, write_university

pytestmark = pytest.mark.skipif(not os.environ.get("GEOVIEWER_SLOW"), reason="slow")


def overfit(monkeypatch, net, data, steps, rate):
    """The loss and score of each step on one batch of two."""
    monkeypatch.setattr(learner, "_WARM_UP_STEPS", 1)
    student = learner.Learner(Plan(net, None, preset=Preset.PUBLISHED, start=Start.RANDOM, batch=2, rate=rate), data)
    lesson, attempt, seen = student.lesson, student.lesson.attempt, []
    batch = lesson.practice(student.net, Dice(0, student.processor.kind), 2)
    monkeypatch.setattr(lesson, "practice", lambda *_: batch)
    monkeypatch.setattr(lesson, "attempt", lambda *given: seen.append(attempt(*given)) or seen[-1])
    for _ in range(steps):
        student.step(0)
    print(seen := [(round(loss.item(), 3), round(score, 3)) for loss, score in seen])
    return seen


def test_mbf_overfits_two_places(tmp_path, monkeypatch):
    places = list(group_places(read_retrieval_set(write_university(tmp_path)).training).values())[:2]
    seen = overfit(monkeypatch, Net.MBF, places, steps=6, rate=0.01)
    assert seen[-1][0] < 0.25 * seen[0][0]
    assert seen[-1][1] == 1


def test_mhfpi_overfits_two_windows(tmp_path, monkeypatch):
    seen = overfit(monkeypatch, Net.MHFPI, read_position_set(write_ul14(tmp_path)).training, steps=20, rate=4e-4)
    assert seen[-1][1] > 0.9 > seen[0][1]
