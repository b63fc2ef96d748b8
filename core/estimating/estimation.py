"""What the worker process needs of an estimate in the making."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Estimation(Protocol[T]):
    @property
    def estimator(self) -> str:
        """The models' names, as users are shown them."""

    def steps(self) -> Iterator[float]:
        """Does the work, a short step at a time. Each gives the share that is done, up to 1."""

    def found(self) -> list[T]:
        """What is known so far. It may be asked for between any two steps."""

    def close(self) -> None: ...
