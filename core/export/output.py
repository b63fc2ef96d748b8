"""How an export reports its progress."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Self

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.folders import atomic_write
from cuelens.core.text import count_of

Progress = Callable[[str], None]  # is told each step, and may raise Cancelled


# JOINED: The folder beside an export that holds the media which go with it.


class MediaFolder:
    """A name that is free. Nothing is left of the folder if the block fails, or puts no file in it."""

    def __init__(self, out: Path) -> None:
        names = (f"{out.stem}-files" if number == 1 else f"{out.stem}-files-{number}" for number in count(1))
        self.path = next(path for name in names if not (path := out.with_name(name)).exists())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure or not self._files:
            shutil.rmtree(self.path, ignore_errors=True)

    @property
    def _files(self) -> list[Path]:
        return [path for path in self.path.rglob("*") if path.is_file()]

    @property
    def reminder(self) -> list[str]:
        if not (files := self._files):
            return []
        size = sum(path.stat().st_size for path in files) / 1e6
        return [f"Send {self.path.name} with it: {count_of(len(files), 'file')}, {size:,.1f} MB."]


# JOINED: What writing a movie and writing a figure have in common: the file, and being cancelled.

_CALLS_APART = 5000


@contextmanager
def saved_as(out: Path, endings: Sequence[str], cases: int) -> Iterator[Path]:
    """A name to write to. Nothing is left of it if the block fails."""
    if out.suffix.lower() not in endings:
        raise FileError(out, f"end its name in {' or '.join(endings)}.")
    if not cases:
        raise CueLensError("There is no case to export.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(out) as partial:
            partial.touch()  # fails before the work, if it is going to
            yield partial
    except OSError as error:
        raise FileError.from_os(out, error) from error


def progress_ticker(progress: Progress, words: str) -> Callable[[], bool]:
    """For work that asks at every packet whether it is cancelled. Now and then `progress` is told, and may raise."""
    calls = count()

    def cancelled() -> bool:
        if next(calls) % _CALLS_APART == _CALLS_APART - 1:
            progress(words)
        return False

    progress(words)
    return cancelled
