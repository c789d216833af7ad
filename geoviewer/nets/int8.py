"""8-bit stand-ins for the heavy layers: some three times as fast on CPUs with VNNI, and twice with AVX2 alone.

Each layer's range of values is measured once, by `measure_ranges`, and stored with the weights, so a result
does not depend on what else is in the batch.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from geoviewer.nets.layers import PIXEL_DEVIATION, PIXEL_MEAN, Conv, Residual, Trunk

_MIN_LINEAR_OUTPUTS = 192  # smaller layers gain nothing


class _Code(NamedTuple):
    """value = (byte - zero) * step"""

    step: float
    zero: int

    @classmethod
    def spanning(cls, extremes: Tensor) -> "_Code":
        low, high = extremes.float().tolist()
        step = max(max(high, 0) - min(low, 0), 1e-6) / 255
        return cls(step, round(-min(low, 0) / step))

    def encode(self, values: Tensor) -> Tensor:
        if values.dtype == torch.uint8:
            return values
        return values.float().mul(1 / self.step).add_(self.zero + 0.5).clamp_(0, 255).to(torch.uint8)


class _Int8Layer(nn.Module):
    def __init__(self, layer: nn.Conv2d | nn.Linear, given: _Code) -> None:
        super().__init__()
        self.given, self.bias = given, None if layer.bias is None else layer.bias.detach()
        self.steps = layer.weight.detach().flatten(1).abs().amax(1).clamp(min=1e-12) / _largest_weight()
        self.zeros = torch.zeros(len(self.steps), dtype=torch.long)
        self.bytes = (layer.weight.detach().movedim(0, -1) / self.steps).movedim(-1, 0).round().to(torch.int8)


class Int8Linear(_Int8Layer):
    def __init__(self, layer: nn.Linear, given: _Code) -> None:
        super().__init__(layer, given)
        self.packed = torch.ops.onednn.qlinear_prepack(self.bytes.contiguous(), None)

    def forward(self, features: Tensor) -> Tensor:
        rows = self.given.encode(features).reshape(-1, features.shape[-1])
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, *self.given, self.packed, self.steps, self.zeros, self.bias, 1.0, 0, torch.float32, "none", [], ""
        )
        return result.view(*features.shape[:-1], -1)


class Int8Conv(_Int8Layer):
    """Gives bytes in the code `made`, or floats without one. A residual's memory is reused for the result."""

    def __init__(self, unit: Conv, given: _Code, made: _Code | None = None, residual: _Code | None = None) -> None:
        super().__init__(unit.conv, given)
        self.made, self.residual, self.activation = made, residual, "relu" if unit.relu else "none"
        self.geometry = (list(unit.conv.stride), list(unit.conv.padding), list(unit.conv.dilation), 1)
        self.packed = torch.ops.onednn.qconv_prepack(self.bytes.contiguous(), self.steps, *given, *self.geometry, None)

    def forward(self, features: Tensor, residual: Tensor | None = None) -> Tensor:
        operands = (self.given.encode(features), *self.given, self.packed, self.steps, self.zeros)
        options = (self.bias, *self.geometry, *((*self.made, None) if self.made else (1.0, 0, torch.float32)))
        convolve: Callable[..., Tensor] = torch.ops.onednn.qconv2d_pointwise
        if self.residual:
            convolve = torch.ops.onednn.qconv2d_pointwise.binary
            return convolve(*operands, residual, *options, *self.residual, "sum", 1.0, self.activation, [], "")
        return convolve(*operands, *options, self.activation, [], "")

    def to_float(self, output: Tensor) -> Tensor:
        assert self.made and self.made.zero == 0
        return output.float().mul_(self.made.step)


def measure_ranges(net: nn.Module, exercise: Callable[[], object]) -> dict[str, Tensor]:
    """For each layer, the [input, output] x [low, high] values that it meets while `exercise` runs the network."""
    seen: dict[str, list[Tensor]] = {}

    def note(name: str, _layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        seen.setdefault(name, []).append(torch.tensor([values.aminmax() for values in (inputs[0].float(), output)]))

    layers = ((name, layer) for name, layer in net.named_modules() if isinstance(layer, Conv | nn.Linear))
    hooks = [layer.register_forward_hook(partial(note, name)) for name, layer in layers]
    with torch.inference_mode():
        exercise()
    for hook in hooks:
        hook.remove()
    # The mean of the batches' extremes: one freak value would coarsen every other.
    return {name: torch.stack(extremes).mean(0) for name, extremes in seen.items()}


def quantise(net: nn.Module, ranges: dict[str, Tensor]) -> None:
    """Swap in 8-bit layers for those that `ranges` names. Their batch norms must have been folded."""
    codes = {net.get_submodule(name): [_Code.spanning(side) for side in both] for name, both in ranges.items()}
    for trunk in [part for part in net.modules() if isinstance(part, Trunk)]:
        _quantise_trunk(trunk, {layer: made for layer, (_, made) in codes.items()})
    for name, layer in list(net.named_modules()):
        if isinstance(layer, Conv) and layer in codes:
            net.set_submodule(name, Int8Conv(layer, codes[layer][0]))
        elif isinstance(layer, nn.Linear) and layer in codes and layer.out_features >= _MIN_LINEAR_OUTPUTS:
            net.set_submodule(name, Int8Linear(layer, codes[layer][0]))


def _quantise_trunk(trunk: Trunk, made: dict[nn.Module, _Code]) -> None:
    """Bytes pass from layer to layer, from the pixels on."""
    if trunk.entry not in made:
        return
    given = made[trunk.entry]
    trunk.add_module("entry", Int8Conv(trunk.entry, _Code(1 / PIXEL_DEVIATION, PIXEL_MEAN), given))
    for block in trunk.blocks:
        assert isinstance(block, Residual)
        first, second, skip = block.first, block.second, block.skip
        if first not in made:  # the rest is being trained, and takes real numbers
            block.register_forward_pre_hook(partial(_decode, given))
            break
        if isinstance(skip, Conv):
            block.add_module("skip", Int8Conv(skip, given, made[skip]))
        block.add_module("first", Int8Conv(first, given, made[first]))
        block.add_module("second", Int8Conv(second, made[first], made[second], made.get(skip, given)))
        given = made[second]


def _decode(code: _Code, _block: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].float().mul_(code.step)


def _largest_weight() -> int:
    """Without VNNI, two products are summed in 16 bits, which whole bytes would overflow."""
    return 127 if has_instructions("avx512_vnni", "avx_vnni") else 63


@cache
def is_available() -> bool:
    """torch does not promise these operators, so they are tried first."""
    if not has_instructions("avx2"):
        return False
    conv, linear, code = Conv(4, 4, size=1).eval(), nn.Linear(4, 1), _Code(0.1, 0)
    conv.fold_norm()
    for weight in (conv.conv.weight, linear.weight):
        nn.init.ones_(weight)
    ones = torch.ones(1, 2, 2, 4).permute(0, 3, 1, 2)
    try:
        result = Int8Linear(linear, code)(Int8Conv(conv, code, code, code)(ones, code.encode(ones)).movedim(1, 3))
    except (AttributeError, RuntimeError):
        return False
    return torch.allclose(result, linear(conv(ones, ones).movedim(1, 3)), atol=0.1)


def has_instructions(*names: str) -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in names)
