"""Long work is a generator that yields its progress and returns its result."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")


def result_of(work: Generator[object, None, Result]) -> Result:
    """Run it to its end, with nobody watching."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: Result = end.value
            return result
