from dataclasses import replace

import pytest
import torch

from geoviewer.geo.errors import InputError, ModelError
from geoviewer.geo.paths import MODELS
from geoviewer.geo.settings import Device, Settings
from geoviewer.geo.work import Notice
from geoviewer.mosaic import MosaicSource, open_mosaic
from geoviewer.nets import catalogue
from geoviewer.nets.device import Processor
from geoviewer.nets.manifest import Manifest, Net, Preset
from geoviewer.nets.networks import Networks
from geoviewer.training import learner, lessons, loop
from geoviewer.training.adapt import adapting
from geoviewer.training.loop import CHECKPOINT, training
from geoviewer.training.plan import Check, Plan, Start
from tests.training.ground import finish, ground, save, write_imagery, write_ul14, write_university


@pytest.fixture(autouse=True)
def _brief(monkeypatch, tmp_path):
    monkeypatch.setenv("GEOVIEWER_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(learner, "_CALIBRATION_BATCHES", 1)
    monkeypatch.setattr(loop, "_CHECKS", 2)
    for lesson in lessons.LESSONS.values():
        monkeypatch.setattr(lesson, "validation_batches", 1)
        monkeypatch.setattr(lesson, "batch", 2)


@pytest.fixture(scope="module")
def imagery(tmp_path_factory):
    return write_imagery(tmp_path_factory.mktemp("imagery"))


def with_losses(monkeypatch, *losses):
    remaining = iter(losses)
    monkeypatch.setattr(learner.Learner, "validate", lambda self: Check(self.steps, next(remaining), 0.5))


@pytest.mark.parametrize(
    ("net", "write"),
    [*((net, write_imagery) for net in Net), (Net.MBF, write_university), (Net.MHFPI, write_ul14)],
)
def test_a_run_leaves_a_model_that_loads_with_one_network_changed(tmp_path, net, write):
    plan = Plan(net, tmp_path / "new", start=Start.ALIGNER, steps=2)
    outcome, _ = finish(training(plan, write(tmp_path / "data")))
    networks, shipped = Networks(Processor.choose(Device.CPU), outcome.folder), Manifest.read(MODELS)
    assert [each for each in Net if networks.manifest[each] != shipped[each]] == [net]
    assert networks.descriptors(networks.patches([ground(0, 192)]), 0).norm() == pytest.approx(1, abs=1e-3)
    assert not (outcome.folder / CHECKPOINT).exists()


def test_a_new_mbf_head_learns_to_tell_held_out_places_apart(tmp_path, imagery, monkeypatch):
    monkeypatch.setattr(learner, "_WARM_UP_STEPS", 1)
    outcome, _ = finish(training(Plan(Net.MBF, tmp_path / "new", start=Start.ALIGNER, steps=12, batch=24), imagery))
    assert outcome.best.loss < 0.7 * outcome.before.loss


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, imagery):
    plan = Plan(Net.ALIGNER, tmp_path / "whole", start=Start.RANDOM, steps=4, seed=3, device=Device.CPU)
    finish(training(plan, imagery))
    broken = replace(plan, output=tmp_path / "broken")
    next(event for event in training(broken, imagery) if isinstance(event, Notice) and "Step 2" in event.text)
    with pytest.raises(ModelError, match="Add --resume"):
        finish(training(broken, imagery))
    with pytest.raises(ModelError, match="other data or options"):
        finish(training(replace(broken, resume=True, seed=4), imagery))
    finish(training(replace(broken, resume=True), imagery))
    assert Manifest.read(broken.output).aligner == Manifest.read(plan.output).aligner


def test_the_best_check_is_kept_and_not_the_last(tmp_path, imagery, monkeypatch):
    with_losses(monkeypatch, 3, 1, 2)
    outcome, _ = finish(training(Plan(Net.MBF, tmp_path / "new", steps=2), imagery))
    assert Manifest.read(outcome.folder).mbf.origin.startswith("1 step of 2")


def test_a_time_budget_ends_the_run(tmp_path, imagery, monkeypatch):
    clock = iter(range(0, 10_000, 20))
    monkeypatch.setattr(loop, "monotonic", lambda: next(clock))
    with_losses(monkeypatch, 3, 2, 1)
    assert finish(training(Plan(Net.MBF, tmp_path / "new", minutes=1), imagery))[0].best.steps == 3


def test_nothing_is_overwritten(tmp_path, imagery):
    with pytest.raises(ModelError, match="already exists"):
        finish(training(Plan(Net.MBF, imagery), imagery))
    with pytest.raises(ModelError, match="nothing to resume"):
        finish(training(Plan(Net.MBF, imagery, resume=True), imagery))


def test_impossible_plans_are_explained(tmp_path, imagery):
    with pytest.raises(InputError, match="train mbf only"):
        finish(training(Plan(Net.MHFPI, tmp_path / "new"), write_university(tmp_path / "data")))
    with pytest.raises(ModelError, match="no published preset"):
        finish(training(Plan(Net.ALIGNER, tmp_path / "new", preset=Preset.PUBLISHED), imagery))


def test_running_out_of_memory_names_the_remedy(tmp_path, imagery, monkeypatch):
    def step(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(learner.Learner, "step", step)
    with pytest.raises(ModelError, match="smaller --batch"):
        finish(training(Plan(Net.MBF, tmp_path / "new"), imagery))


@pytest.mark.parametrize("net", list(Net))
def test_training_runs_in_bfloat16(tmp_path, imagery, monkeypatch, net):
    processor = replace(Processor.choose(Device.CPU), half=torch.bfloat16)
    monkeypatch.setattr(Processor, "choose", lambda _: processor)
    outcome, _ = finish(training(Plan(net, tmp_path / "new", steps=1), imagery))
    assert 0 <= outcome.before.loss < 30


def plain_mosaic(path, side_px):
    save(path, ground(0, side_px))
    return open_mosaic(MosaicSource((path,), corners=(0, 0, side_px * 4.5e-6, side_px * 4.5e-6)))


@pytest.mark.parametrize(("after", "names"), [(1, ["adapted-town-png-1"]), (3, [])])
def test_adapting_keeps_the_result_only_if_it_validates_better(tmp_path, monkeypatch, after, names):
    with_losses(monkeypatch, 2, after)
    with plain_mosaic(tmp_path / "town.png", 1100) as mosaic:
        outcome, _ = finish(adapting(mosaic, Settings(), minutes=1e-9))
    assert [model.name for model in catalogue.list_models()[1:]] == names
    assert [path.name for path in catalogue.user_folder().glob("*")] == names
    assert (outcome.folder is None) == (not names)


def test_a_tiny_mosaic_cannot_be_adapted_to(tmp_path):
    with plain_mosaic(tmp_path / "yard.png", 400) as mosaic, pytest.raises(InputError, match="too small"):
        finish(adapting(mosaic, Settings()))
