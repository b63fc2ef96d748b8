"""What a reader is: the classes to derive from when adding a format, and the values that they are given.

Derive from `TableReader` for a table that is known by its columns, and from `Reader` for any other file. Add
`WritingReader` if reviewed questions can be written back in the format. Put the module in `benchmarks/`, and register
an instance in `registry.py`. This reader takes a question from each line of a text file:

    class LinesReader(Reader):
        name = "Lines"
        endings = frozenset({".lines"})

        def recognises(self, file: InputFile) -> bool:
            return True

        def read(self, file: InputFile) -> list[Contents]:
            lines = read_text(file.path).splitlines()
            questions = [Question(str(number), text) for number, text in enumerate(lines, 1)]
            return [Contents(file.path, self.name, rows=len(lines), questions=questions)]
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from cuelens.core.records import Question

from .contents import Contents
from .tables.loading import TABLE_ENDINGS, load_table
from .tables.table import BadRows, CellCache, Header, IsHeader, Table

T = TypeVar("T")


@dataclass
class InputFile:
    """A file that is to be read, with the user's options for it. Every reader is given one.

    A reader of tables uses `table`, which is parsed once for all readers. Any other reader reads `path`
    itself, with `core.text_files.read_text` if it is text, which handles its encoding.
    """

    path: Path
    is_header: IsHeader  # whether some reader knows a row of names, which tells a header from titles above it
    mapping: Mapping[str, str] = field(default_factory=dict)  # the user's --map flags
    saved_mappings: Sequence[Mapping[str, str]] = ()  # those that the user chose to remember
    cache: CellCache = field(default_factory=dict)  # shared by the files of one import

    @cached_property
    def table(self) -> Table:
        """The file's rows. Raises FileError if it is not a table that can be parsed."""
        table = load_table(self.path, self.is_header, self.mapping)
        table.cache = self.cache
        return table

    @cached_property
    def header(self) -> Header:
        return Header(self.table.columns)

    def without_odd_rows(self, read: Callable[[], T]) -> T:
        """Returns what `read` makes of the file's table, after taking out of it the few rows that cannot be read."""
        while True:
            try:
                return read()
            except BadRows as error:
                table = error.table if error.table is self.table.flat else self.table
                if error.path != self.path or not table.leave_out(error.errors):
                    raise


class Priority(IntEnum):
    """The order in which readers are offered a file. Readers of one priority go in the order of their registration."""

    BY_NAME_OR_BYTES = 1  # before any reader parses the file as a table, which may fail
    BY_USER = 2  # tables that the user mapped, or exported from CueLens
    BY_CONTENT = 3  # the tables of a benchmark or a harness
    PLAIN = 4  # any table with the usual names for its columns
    LAST = 5  # tables that hold neither questions nor answers


class Reader(ABC):
    """Reads the files of one format. One instance serves every file, so it keeps no state."""

    name: str  # unique among readers; `read` puts it in `Contents.format`
    endings: frozenset[str]  # in lower case, with the dot; it is offered only files with one of these
    priority = Priority.BY_NAME_OR_BYTES

    @property
    def title(self) -> str:
        """What help texts and errors call the format. A reader that they should not list has an empty one."""
        return self.name

    @abstractmethod
    def recognises(self, file: InputFile) -> bool:
        """Returns whether the file seems to be of this format."""

    @abstractmethod
    def read(self, file: InputFile) -> list[Contents]:
        """Returns the file's contents, in one part for each dataset. Raises FileError if the file is bad.

        An empty list means that the file is not of this format after all, and the next reader is offered it.
        """


class TableReader(Reader):
    """A reader of tables that are known by their columns, whether they are saved as CSV, TSV, xlsx or JSON."""

    endings = TABLE_ENDINGS
    priority = Priority.BY_CONTENT

    @abstractmethod
    def recognises_header(self, header: Header) -> bool:
        """Returns whether these are the format's columns. It is also asked about title rows, to find the header."""

    def recognises(self, file: InputFile) -> bool:
        return bool(file.table.rows) and self.recognises_header(file.header)


class StudyQuestion(NamedTuple):
    """A question as a study has it."""

    row: int  # identifies the question in the study, however it was edited
    question: Question
    clip: int | None  # is equal for questions about the same clip
    videos: tuple[str, ...]  # the clip's videos, as a question file would name them


@dataclass
class ReviewedFile:
    """A question file, and what reviewers have made of its questions. It is all that a writer gets from a study."""

    original: InputFile  # unchanged since it was imported
    dataset: str  # of a file with several datasets, only this one is written
    imported: Sequence[StudyQuestion]  # all that came from the file, before any edit
    questions: Sequence[StudyQuestion]  # those to write, as edited: without dropped ones, and with added ones
    is_selection: bool  # the file has further questions that are not dropped, and that the user did not choose


@dataclass
class WrittenFile:
    """What a writer wrote. The export reads the file back, and warns of any difference from `questions`."""

    questions: list[Question]  # in the file's order
    mapping: Mapping[str, str] = field(default_factory=dict)  # to read it with
    notes: list[str] = field(default_factory=list)  # warnings for the user


class CannotWrite(Exception):
    """A writer cannot keep to its format, so a plain table is written instead. The message follows "because"."""


class WritingReader(Reader):
    """A reader that can also write a cleaned file: the reviewed questions, in the format that they came in."""

    questions_come_with_answers = False  # else a file that gave answers is a result file, which is never written

    @property
    def formats(self) -> tuple[str, ...]:
        """The formats that a study may have stored for this reader's files."""
        return (self.name,)

    @abstractmethod
    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        """Writes the questions to `out`, whose ending the user chose. Raises CannotWrite if the format cannot."""

    def cleaned_name(self, original: Path, dataset: str) -> str:
        """Returns the file name that is suggested for the cleaned copy of a question file."""
        return f"{original.stem}-cleaned{original.suffix}"
