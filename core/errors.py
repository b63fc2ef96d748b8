"""The errors that are the user's to mend. Each has a message of one line, which is shown as it is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class CueLensError(Exception):
    """Bad input, or something missing from the machine."""


class FileError(CueLensError):
    """A file cannot be used. The message names the file, the place in it and the cause."""

    def __init__(self, path: Path | str, cause: str, place: str = "") -> None:
        super().__init__(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
        self.path = Path(path)
        self.cause = cause
        self.place = place

    @property
    def brief(self) -> str:
        """The message with the file's name in place of its whole path, for small panes."""
        return str(FileError(self.path.name, self.cause, self.place))

    @classmethod
    def from_os(cls, path: Path | str, error: OSError) -> "FileError":
        """Returns the error for what the operating system reported about this file."""
        if isinstance(error, FileNotFoundError):
            return cls(path, "there is no such file.")
        return cls(path, f"{(error.strerror or str(error)).lower()}.")


class ImportChoice(NamedTuple):
    """One of the ways in which an import that is `InDoubt` could go on."""

    flag: str  # as it is typed, such as "--dataset val"
    does: str  # what it would do, as a sentence
    options: Mapping[str, Any]  # the same, as keyword arguments of `import_files`
    title: str = ""  # a few words for the window, where no flag is shown


class InDoubt(FileError):
    """A file can be read or joined in more than one way, so the import stopped and wrote nothing."""

    def __init__(
        self, path: Path | str, question: str, choices: Sequence[ImportChoice], alike: Sequence[Path] = ()
    ) -> None:
        ways = " ".join(f"With {choice.flag}: {choice.does}" for choice in choices)
        super().__init__(path, f"{question} Nothing was imported. {ways}")
        self.question = question
        self.choices = tuple(choices)
        self.alike = tuple(alike)  # the other files of the import that have the same choices


class StillReading(CueLensError):
    """A run's outcomes are needed, and its replies are still being read in the background."""

    def __init__(self, run: str) -> None:
        super().__init__(f"The replies of {run} are still being read. This works once that is done.")


class Cancelled(Exception):
    """The user stopped the work, or a newer request replaced it."""


def never_cancelled() -> bool:
    """The `cancelled` callback for work that nobody can cancel."""
    return False


def first_line(error: BaseException) -> str:
    """Returns the first line of a library's error, to quote in one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
