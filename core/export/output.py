"""What all exports share: reporting progress, the file that is written, and the folder of media beside it."""

import re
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

_CALLS_PER_REPORT = 5000
_LONGEST_STEM = 80  # characters of a file name that is made from a title


class MediaFolder:
    """The folder beside an export that holds its videos and tracks, under a name that is free.

    Use it in a `with` block. Nothing is left of it if the block fails, or puts no file in it.
    """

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
        """A sentence that tells the user to send the folder too, or none if it is empty."""
        if not (files := self._files):
            return []
        size = sum(path.stat().st_size for path in files) / 1e6
        return [f"Send {self.path.name} with it: {count_of(len(files), 'file')}, {size:,.1f} MB."]


@contextmanager
def saved_as(out: Path, endings: Sequence[str], cases: int) -> Iterator[Path]:
    """Yields a temporary path that becomes `out` when the block ends. Nothing is left of it if the block fails.

    Raises CueLensError if `out` has none of the `endings`, or if there are no `cases` to write.
    """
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


def file_stem(title: str) -> str:
    """Returns a title as a name that any system allows for a file, without an ending."""
    return re.sub(r'[<>:"/\\|?*.\x00-\x1f]+', "-", title)[:_LONGEST_STEM]


def progress_ticker(progress: Progress, words: str) -> Callable[[], bool]:
    """Returns a `cancelled` function for work that asks at every packet, such as indexing a long recording.

    It always answers False. Now and then it reports `words` to `progress`, which cancels by raising.
    """
    calls = count()

    def cancelled() -> bool:
        if next(calls) % _CALLS_PER_REPORT == _CALLS_PER_REPORT - 1:
            progress(words)
        return False

    progress(words)
    return cancelled
