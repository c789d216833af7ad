"""A training run: its data, its budget, its checkpoints and the model that it leaves."""

import pickle
from collections.abc import Generator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

import torch

from geoviewer.geo.errors import InputError, ModelError
from geoviewer.geo.paths import replacing
from geoviewer.geo.plural import counted
from geoviewer.geo.work import Notice, Progress
from geoviewer.mosaic import Mosaic, open_mosaic
from geoviewer.nets.catalogue import check_unused, resolve, save_model
from geoviewer.nets.device import is_out_of_memory
from geoviewer.nets.manifest import Manifest, Net
from geoviewer.training.batches import group_places
from geoviewer.training.imagery import reading_folder, reading_mosaic
from geoviewer.training.learner import Learner, State
from geoviewer.training.places import held_out
from geoviewer.training.plan import Check, Outcome, Plan, Start
from geoviewer.training.position_sets import read_position_set
from geoviewer.training.retrieval_sets import read_retrieval_set

CHECKPOINT = "checkpoint.pt"
_CHECKS, _MAX_CHECK_GAP_S = 6, 600
_Split = Generator[Progress | Notice, None, tuple[Any, Any]]


def training(
    plan: Plan, data: Path | Mosaic, *, checkpoints: bool = True
) -> Generator[Progress | Notice, None, Outcome]:
    """Train on a benchmark, a folder of overhead imagery or a mosaic. Stop by closing the generator."""
    checkpoint, name = plan.output / CHECKPOINT, data.name
    # All that a resumed run must share with the first. Its budget and device may differ.
    options = plan.net, plan.preset, plan.start, plan.seed, plan.batch, plan.rate, plan.all_layers
    identity = repr((*options, name, Manifest.read(resolve(plan.model)).model_id))
    saved = _read_checkpoint(checkpoint, identity) if plan.resume else None
    if not plan.resume:
        if checkpoint.exists():
            raise ModelError(f"{plan.output} holds an unfinished run. Add --resume, or choose another name.")
        check_unused(plan.output)
    trained, apart = yield from _reading(data, plan.net)
    try:
        learner = Learner(plan, trained)
        yield from learner.preparing(apart)
        run = _Run.restored(learner, saved) if saved else _Run.begun(learner)
        for event in run.learning(plan):
            if checkpoints and isinstance(event, Notice):
                run.save(checkpoint, identity)
            yield event
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise ModelError("Training ran out of memory. Use a smaller --batch.") from error

    if run.best_state:
        origin = f"{counted(run.best.steps, 'step')} of {learner.batch} on {name}, from {learner.start} weights"
        save_model(plan.output, learner.base, {plan.net: (learner.serialise(run.best_state), learner.preset, origin)})
    checkpoint.unlink(missing_ok=True)
    return Outcome(plan.output if run.best_state else None, run.before, run.best, learner.lesson.score_name)


@dataclass(slots=True)
class _Run:
    learner: Learner
    before: Check
    best: Check
    best_state: State  # empty until a check beats the model's own weights
    spent_s: float = 0

    @classmethod
    def begun(cls, learner: Learner) -> "_Run":
        before = learner.validate()
        return cls(learner, before, before if learner.start is Start.MODEL else replace(before, loss=torch.inf), {})

    @classmethod
    def restored(cls, learner: Learner, saved: dict[str, Any]) -> "_Run":
        learner.restore(saved["learner"])
        return cls(learner, Check(*saved["before"]), Check(*saved["best"]), saved["best_state"], saved["spent_s"])

    def learning(self, plan: Plan) -> Generator[Progress | Notice]:
        """Each check on the held-out places gives a notice."""
        total, checked_s = plan.steps or plan.minutes * 60, self.spent_s

        def share_done() -> float:
            return min((self.learner.steps if plan.steps else self.spent_s) / total, 1)

        if not self.learner.steps:
            yield self._notice(self.before)
        while (share := share_done()) < 1:
            yield Progress(f"Training on the {self.learner.processor.label}", int(share * 1000), 1000)
            began_s = monotonic()
            self.learner.step(share)
            self.spent_s += monotonic() - began_s
            if int(share_done() * _CHECKS) > int(share * _CHECKS) or self.spent_s > checked_s + _MAX_CHECK_GAP_S:
                check, checked_s = self.learner.validate(), self.spent_s
                if check.loss < self.best.loss:
                    self.best, self.best_state = check, self.learner.learnt()
                yield self._notice(check)

    def _notice(self, check: Check) -> Notice:
        score = f"{self.learner.lesson.score_name} {check.score:.1%}"
        return Notice(f"Step {check.steps}: held-out loss {check.loss:.3f}, {score}")

    def save(self, checkpoint: Path, identity: str) -> None:
        run = {"before": astuple(self.before), "best": astuple(self.best), "best_state": self.best_state}
        try:
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            with replacing(checkpoint) as scratch, scratch.open("wb") as file:
                torch.save(run | {"identity": identity, "spent_s": self.spent_s, "learner": self.learner.state()}, file)
        except OSError as error:
            raise ModelError(f"{checkpoint} cannot be written ({error.strerror}). Choose another folder.") from error


def _read_checkpoint(path: Path, identity: str) -> dict[str, Any]:
    try:
        saved: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path} is missing or damaged, so there is nothing to resume. Start a new run.") from error
    if saved.get("identity") != identity:
        raise ModelError(f"{path} is of a run with other data or options. Repeat that command, with --resume.")
    return saved


def _reading(data: Path | Mosaic, net: Net) -> _Split:
    """What to train on, and what is held out."""
    if isinstance(data, Mosaic):
        return (yield from reading_mosaic(data))
    if not data.is_dir():
        with open_mosaic(data) as mosaic:
            return (yield from reading_mosaic(mosaic))
    examples: list[tuple[str, Any]]
    if retrieval := read_retrieval_set(data):
        name, suits, examples = retrieval.name, Net.MBF, list(group_places(retrieval.training).items())
    elif positioning := read_position_set(data):
        name, suits, examples = positioning.name, Net.MHFPI, [(shot.place, shot) for shot in positioning.training]
        yield from map(Notice, positioning.notices)
    else:
        return (yield from reading_folder(data))
    if net is not suits:
        raise InputError(f"{data} is {name}, whose labels train {suits} only. For {net}, name a folder of its maps.")
    apart = held_out(place for place, _ in examples)
    trained = [example for place, example in examples if place not in apart]
    if not trained:
        raise InputError(f"{data} is {name}, but has under two places to train on. Unpack its training part there.")
    return trained, [example for place, example in examples if place in apart]
