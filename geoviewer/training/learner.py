"""One network being trained: its steps, its validation and its state."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from geoviewer.geo.errors import ModelError
from geoviewer.geo.work import Progress
from geoviewer.nets import foreign, int8, weights
from geoviewer.nets.catalogue import resolve
from geoviewer.nets.device import Processor
from geoviewer.nets.manifest import Manifest, Net, Preset
from geoviewer.training.dice import Dice
from geoviewer.training.lessons import LESSONS
from geoviewer.training.plan import Check, Plan, Start

State = dict[str, Tensor]
_WARM_UP_STEPS, _CALIBRATION_BATCHES = 20, 8
_VALIDATION_SEED, _CALIBRATION_SEED = 1, 2


def _first_weights(base: Path, net: Net, preset: Preset, start: Start) -> tuple[nn.Module, weights.Ranges]:
    if start is Start.MODEL:
        if Manifest.read(base)[net].preset is not preset:
            raise ModelError(f"The model in {base} has no {preset} {net} to start from. Use --start imagenet.")
        return weights.load(base, net)
    network, ranges = weights.build(net, preset), weights.Ranges()
    if start is Start.ALIGNER:
        if preset is not Preset.COMPACT:
            raise ModelError(f"The {preset} {net} does not have the aligner's trunk. Use --start imagenet.")
        aligner, ranges = weights.load(base, Net.ALIGNER)
        network.load_state_dict(aligner.state_dict(), strict=False)
    elif start is Start.IMAGENET:
        foreign.start_from_imagenet(network)
    if net is Net.MBF:
        network.get_buffer("status_table").copy_(foreign.status_table())
    return network, ranges


class Learner:
    def __init__(self, plan: Plan, data: Any) -> None:
        self.base, self._seed, self.steps = resolve(plan.model), plan.seed, 0
        own_preset = Manifest.read(self.base)[plan.net].preset
        self.preset = plan.preset or own_preset
        self.start = plan.start or (Start.MODEL if self.preset is own_preset else Start.IMAGENET)
        torch.manual_seed(plan.seed)
        self._whole, ranges = _first_weights(self.base, plan.net, self.preset, self.start)
        freeze = self.start in (Start.MODEL, Start.ALIGNER) and not plan.all_layers
        self.lesson = lesson = LESSONS[plan.net, self.preset](data, freeze)
        self.batch = plan.batch or lesson.batch

        processor = Processor.choose(plan.device)
        # Training takes bfloat16 or nothing: float16 would need its losses scaled.
        has_bfloat16 = processor.kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        half = torch.bfloat16 if processor.half is torch.bfloat16 or (processor.half and has_bfloat16) else None
        self.processor = Processor(processor.kind, half)
        self.net = copy.deepcopy(self._whole)
        weights.freeze(self.net, ranges if processor.eight_bit else {}, lesson.frozen)
        self._both = self.processor.place(nn.ModuleList([self.net, lesson.aids]))
        self._optimisers = lesson.optimisers(self.net, plan.rate or lesson.rate)
        self._peak_rates = [[group["lr"] for group in each.param_groups] for each in self._optimisers]
        self._validation: list[Any] = []

    def step(self, share_done: float) -> None:
        self._both.train()
        for part in self.lesson.frozen:
            self.net.get_submodule(part).eval()
        seed = hash((self._seed, self.steps))
        torch.manual_seed(seed)  # for dropout
        batch = self.lesson.practice(self.net, Dice(seed, self.processor.kind), self.batch)
        with self.processor.autocast():
            loss, _ = self.lesson.attempt(self.net, batch)
        loss.backward()
        if not nn.utils.clip_grad_norm_(self._both.parameters(), self.lesson.max_gradient).isfinite():
            raise ModelError(f"Training diverged at step {self.steps + 1}. Use a lower --rate.")
        self.steps += 1
        factor = min(self.steps / _WARM_UP_STEPS, self.lesson.slowing(share_done))
        for optimiser, peaks in zip(self._optimisers, self._peak_rates, strict=True):
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * factor
            optimiser.step()
            optimiser.zero_grad()

    def preparing(self, held_out: Any) -> Iterator[Progress]:
        """Draw the examples that every validation uses."""
        dice, total = Dice(_VALIDATION_SEED, self.processor.kind), self.lesson.validation_batches
        for done in range(total):
            yield Progress("Drawing held-out examples", done, total)
            self._validation.append(self.lesson.draw(self.net, held_out, dice, self.batch))

    @torch.no_grad()
    def validate(self) -> Check:
        self._both.eval()
        with self.processor.autocast():
            results = [self.lesson.attempt(self.net, batch) for batch in self._validation]
        return Check(self.steps, *torch.tensor(results).mean(0).tolist())

    def learnt(self) -> State:
        state = self.net.state_dict().items()
        return {key: value.to("cpu", copy=True) for key, value in state if not key.startswith(self.lesson.frozen)}

    def state(self) -> dict[str, Any]:
        optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
        return {"steps": self.steps, "layers": self._both.state_dict(), "optimisers": optimisers}

    def restore(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self._both.load_state_dict(state["layers"], strict=False)  # frozen layers differ between devices
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def serialise(self, learnt: State) -> bytes:
        """The network's file. A compact one gets the ranges of its 8-bit layers."""
        self._whole.load_state_dict(self._whole.state_dict() | learnt)
        net, dice = Processor("cpu").place(self._whole.eval()), Dice(_CALIBRATION_SEED)

        def exercise() -> None:
            for _ in range(_CALIBRATION_BATCHES):
                self.lesson.attempt(net, self.lesson.draw(net, self.lesson.data, dice, min(self.batch, 8)))

        return weights.serialise(net, int8.measure_ranges(net, exercise) if self.preset is Preset.COMPACT else {})
