"""Which processor runs the networks, and in which number format."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch
from torch import nn

from geoviewer.geo.errors import ModelError
from geoviewer.geo.settings import Device
from geoviewer.nets import int8


@dataclass(frozen=True, slots=True)
class Processor:
    kind: str  # torch's name for the device
    half: torch.dtype | None = None
    eight_bit: bool = False

    @classmethod
    def choose(cls, wanted: Device) -> "Processor":
        """The fastest format that the hardware has, unless GEOVIEWER_FLOAT32 is set."""
        present = (kind for kind in (Device.CUDA, Device.MPS) if wanted in (Device.AUTO, kind) and _is_present(kind))
        kind = next(present, Device.CPU)
        if wanted not in (Device.AUTO, kind):
            raise ModelError(f"torch finds no {wanted.upper()} device on this machine. Use --device auto or cpu.")
        if os.environ.get("GEOVIEWER_FLOAT32"):
            return cls(kind.value)
        if kind is not Device.CPU:
            return cls(kind.value, torch.float16)
        # Emulated bfloat16 is slower than float32.
        return cls(
            "cpu", torch.bfloat16 if int8.has_instructions("amx_bf16", "avx512_bf16") else None, int8.is_available()
        )

    @property
    def number_format(self) -> str:
        return "int8" if self.eight_bit else str(self.half or torch.float32).removeprefix("torch.")

    @property
    def label(self) -> str:
        name = torch.cuda.get_device_name() if self.kind == "cuda" else self.kind.upper()
        return f"{name}, {self.number_format}"

    @property
    def batch_px(self) -> int:
        """A CPU is fastest while a batch stays in its caches."""
        return 400_000 if self.kind == "cpu" else 16_000_000

    def place(self, net: nn.Module) -> nn.Module:
        placed: nn.Module = net.to(self.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return placed

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.kind if self.half else "cpu", self.half, enabled=self.half is not None)


def _is_present(kind: Device) -> bool:
    return torch.cuda.is_available() if kind is Device.CUDA else torch.backends.mps.is_available()


def is_out_of_memory(error: RuntimeError) -> bool:
    # MPS, cuDNN, cuBLAS and the CPU's allocator raise plain RuntimeErrors.
    signs = "out of memory", "ALLOC_FAILED", "DefaultCPUAllocator"
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
