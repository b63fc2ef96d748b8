"""The protocol between the worker process and the engines: one estimate of one file, while it is being made."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Estimation(Protocol[T]):
    """An engine returns one for each job. `T` is what it finds: people's pose tracks, or speakers' turns."""

    @property
    def estimator(self) -> str:
        """The names of the models, as users are shown them."""

    def steps(self) -> Iterator[float]:
        """Does the work a short step at a time, and after each yields the share that is done, up to 1."""

    def found(self) -> list[T]:
        """Returns what has been found so far. It may be called between any two steps."""

    def close(self) -> None:
        """Releases the media file."""
