"""What a reader makes of a file, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.records import CameraView, Question, Reply, TrackFile

RECORD_COLUMN = "cuelens_record"  # the column that marks a table of reviews as one that CueLens wrote


class IdKind(StrEnum):
    """What a file's ids are worth."""

    BENCHMARK = "own"  # the benchmark's
    DERIVED = "derived"  # from each question's content
    POSITIONS = "positions"  # row numbers
    PER_TASK = "per task"  # the benchmark's, but two tasks may share one


@dataclass(slots=True)
class AnswerRow:
    number: int
    about: Question  # all that the row says of its question: perhaps only an id or a text. Rows may share one.
    reply: Reply
    run: str = ""  # empty when the file as a whole is one run
    human: bool = False
    batch: int = 0  # which of the runs that were appended to one file


class StatedRun(NamedTuple):
    """What a file's name or header says of its run. Files with one key are one run, unless their replies differ."""

    name: str
    key: str = ""
    settings: Mapping[str, Any] = {}
    human: bool = False
    stamp: str = ""  # when it ran, to tell it from a run with the same name


@dataclass
class ListedClip:
    """A clip that a file describes apart from any question. Its paths are as the file wrote them."""

    name: str
    views: list[CameraView] = field(default_factory=list)
    tracks: list[TrackFile] = field(default_factory=list)
    duration: float | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    by_video: bool = False  # it is whichever clip has this video, and its name is only the video's


class DialogueLine(NamedTuple):
    """One utterance of a dialogue."""

    id: str  # of its question; empty when it is only context
    speaker: str
    text: str


class EmbeddedVideo(NamedTuple):
    """A video that a log holds within itself."""

    data: bytes
    ending: str


@dataclass
class Contents:
    path: Path
    format: str = ""  # as the report names it; empty for a plain table
    unit: str = "row"
    rows: int = 0
    questions: list[Question] = field(default_factory=list)
    answers: list[AnswerRow] = field(default_factory=list)
    clips: list[ListedClip] = field(default_factory=list)
    dialogues: list[list[DialogueLine]] = field(default_factory=list)
    reviews: list[tuple[int, dict[str, Any]]] = field(default_factory=list)  # numbered rows that have a RECORD
    embedded: dict[str, EmbeddedVideo] = field(default_factory=dict)  # by the name that its questions give it
    notes: list[str] = field(default_factory=list)
    other_columns: list[str] = field(default_factory=list)  # kept as fields
    mapping: Mapping[str, str] = field(default_factory=dict)  # the part of the user's that applied

    dataset: str = ""  # its name, should it start one
    family: str = ""  # it joins no dataset of another family, however alike
    benchmark: str = ""
    is_part: bool = False  # one of several files that make up `dataset`
    is_source_table: bool = False  # a source table: a benchmark's dataset takes the questions that are its own
    is_secondary: bool = False  # a second question file, which gives way to the main one
    has_only_ids: bool = False  # its questions are only ids, and stand in while there is no question file
    ids: IdKind = IdKind.BENCHMARK
    stated_references: dict[str, str] = field(default_factory=dict)  # by id, in a file of answers without questions
    has_inferred_labels: bool = False  # no column lists its options: any that it has are the values of its references
    is_replaced: bool = False  # the study has other replies from a file at this path, which has been written over
    is_reread: bool = False  # the file is unchanged, and older readers made what the study has of it

    # Set in a supplement, which is a table that only adds to questions: the field and column that say to which.
    key: str = ""
    key_column: str = ""
    reference_column: str = ""
    advice: str = ""  # its columns and how to map them, should it turn out to be no supplement
    references_are_positions: bool = False  # among the options, from 0

    run: StatedRun | None = None
    response_column: str = ""  # when the user chose it

    @property
    def quoted(self) -> bool:
        """Whether its questions give way to a question file's."""
        return bool(self.answers) or self.is_source_table or self.is_secondary
