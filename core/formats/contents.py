"""The records that every reader makes of a file, whatever its format, and that the importer puts into a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.records import CameraView, Question, Reply, TrackFile

RECORD_COLUMN = "cuelens_record"  # the column that marks a table of reviews as one that CueLens wrote


class IdKind(StrEnum):
    """Where a file's ids come from, which says how far the importer may trust them when it joins files."""

    BENCHMARK = "own"  # the benchmark gave them
    DERIVED = "derived"  # the reader made them from each question's content
    POSITIONS = "positions"  # they are row numbers
    PER_TASK = "per task"  # the benchmark gave them, but two tasks may share one


@dataclass(slots=True)
class AnswerRow:
    """One answer in a file, with what its row says about the question and the run."""

    number: int  # of its row, for messages
    about: Question  # the question that it answers, perhaps only an id or a text. Rows may share one object.
    reply: Reply
    run: str = ""  # empty when the file as a whole is one run
    human: bool = False
    appended_run: int = 0  # which of the runs that were appended to one file it belongs to


class StatedRun(NamedTuple):
    """What a file's name or header says of its run. Files with one key are one run, unless their replies differ."""

    name: str
    key: str = ""
    settings: Mapping[str, Any] = {}
    human: bool = False
    stamp: str = ""  # when it ran, to tell it from a run with the same name
    recorded: Mapping[str, str] = {}  # all the settings in its harness's files, as `flat_settings` gives them


@dataclass
class ListedClip:
    """A clip that a file describes apart from any question. Its paths are as the file wrote them."""

    name: str
    views: list[CameraView] = field(default_factory=list)
    tracks: list[TrackFile] = field(default_factory=list)
    duration: float | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    by_video: bool = False  # it describes whichever clip has this video, and its name is only the video's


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
    """What one file holds for one dataset. A reader fills it in, and the importer reads it.

    Most readers set only `path`, `format`, `rows`, and `questions` or `answers`. The other fields have defaults.
    """

    path: Path
    format: str = ""  # the reader's name, which the report shows and the study stores; empty for a plain table
    unit: str = "row"  # what errors and warnings call one of its rows, such as "line" or "sample"
    rows: int = 0  # how many were read
    left_out: int = 0  # how many of those were odd, and could not be read
    questions: list[Question] = field(default_factory=list)
    answers: list[AnswerRow] = field(default_factory=list)
    unmerged: list[AnswerRow] = field(default_factory=list)  # a circular file's answers, with a row for each rotation
    clips: list[ListedClip] = field(default_factory=list)
    dialogues: list[list[DialogueLine]] = field(default_factory=list)
    reviews: list[tuple[int, dict[str, Any]]] = field(default_factory=list)  # the numbered rows of a table of reviews
    embedded: dict[str, EmbeddedVideo] = field(default_factory=dict)  # by the name that its questions give it
    notes: list[str] = field(default_factory=list)  # for the import's report
    other_columns: list[str] = field(default_factory=list)  # those that were not understood, and are kept as fields
    mapping: Mapping[str, str] = field(default_factory=dict)  # the part of the user's mapping that applied

    # Which dataset the file belongs to, and what its questions count for there.
    dataset: str = ""  # the dataset's name, should the file start a new one
    family: str = ""  # the file joins no dataset of another family, however alike their questions are
    benchmark: str = ""  # the name of its entry in resources/benchmarks
    is_one_of_several: bool = False  # it is one of several files that make up `dataset`
    is_source_table: bool = False  # it is a corpus, such as MELD, of whose rows a benchmark uses only some
    is_secondary: bool = False  # it is a second question file, which the main one overrules
    is_open_version: bool = False  # it has open questions, which another part of its file has as choices
    has_only_ids: bool = False  # its questions are only ids, which serve until a question file is imported
    ids: IdKind = IdKind.BENCHMARK
    stated_references: dict[str, str] = field(default_factory=dict)  # by id, in a file of answers without questions
    has_inferred_labels: bool = False  # no column lists its options: any that it has are the values of its references

    # These are set only for a supplement, which is a table that adds to questions that the study has already.
    key: str = ""  # the field that says which question a row is about: "id", "question" or "video"
    key_column: str = ""  # the column that holds that field
    reference_column: str = ""
    advice: str = ""  # its columns and how to map them, should it turn out to add to no question
    references_are_positions: bool = False  # its references count the options from 0

    has_bare_values: bool = False  # it names no columns, as {id: answer} does, so it may be about anything
    references_are_texts: bool = False  # its references are their options' words, which hold in any order
    positions_from: str = ""  # "from_0" or "from_1", if its references are positions among their options

    run: StatedRun | None = None
    response_column: str = ""  # the column of replies, if the user chose it

    @property
    def quoted(self) -> bool:
        """Whether the file only quotes its questions, so that a question file's wording overrules its own."""
        return bool(self.answers) or self.is_source_table or self.is_secondary
