"""Long work is a generator that yields its progress and returns its result."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Progress:
    """Work between two results, such as indexing the mosaic. Each is a chance to stop."""

    task: str
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should be told, such as a move from the GPU to the CPU."""

    text: str


def result_of(work: Generator[object, None, Result]) -> Result:
    """Run it to its end, with nobody watching."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: Result = end.value
            return result
