"""The plain values that every layer passes around."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple


class EditAction(StrEnum):
    """docs/study.md has the name and value of each."""

    VERDICT = "verdict"
    BLIND = "blind"
    TAG = "tag"
    NOTE = "note"
    ANSWER = "answer"
    STAR = "star"
    QUESTION = "question"
    SETTLE = "settle"
    SET = "set"
    REEL = "reel"
    QUERY = "query"
    TYPES = "types"
    TRACK = "track"
    VIEW = "view"
    RUN = "run"


# Each reviewer has their own of these. Of everything else the study has one, which anyone may change.
PERSONAL_ACTIONS = frozenset({EditAction.VERDICT, EditAction.BLIND, EditAction.TAG, EditAction.NOTE, EditAction.ANSWER})
REVIEW_ACTIONS = frozenset(
    {EditAction.VERDICT, EditAction.TAG, EditAction.NOTE, EditAction.QUESTION}
)  # what makes a question count as reviewed


class EditTarget(NamedTuple):
    """A question; with a run's uid, one answer to it; a run alone; or nothing, when the edit's name says what."""

    dataset: str | None = None
    question: str | None = None
    run: str | None = None
    repeat: int | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.dataset or "", self.question or ""


class Change(NamedTuple):
    """An edit that is still to be made. A value of None withdraws."""

    action: str
    target: EditTarget
    name: str
    value: Any


class Edit(NamedTuple):
    """Those with one author and time were made in one step."""

    uid: str
    author: str
    time: str
    action: str
    target: EditTarget
    name: str
    value: Any


class Kind(StrEnum):
    CHOICE = "choice"
    LABEL = "label"
    OPEN = "open"


class Outcome(StrEnum):
    """Studies store positions in this list: add to its end only."""

    RIGHT = "right"
    WRONG = "wrong"
    STALE = "stale"
    MISSING = "missing"
    REFUSED = "refused"
    JUDGE_FAILED = "judge_failed"
    UNPARSED = "unparsed"
    UNJUDGED = "unjudged"

    @property
    def scored(self) -> bool:
        return self is Outcome.RIGHT or self is Outcome.WRONG


class Finish(StrEnum):
    """Why a model's reply ended, in the words of OpenAI's chat interface. A call that fails gives no reply at all."""

    STOP = "stop"  # the model ended it
    LENGTH = "length"  # it reached the token limit, or filled the model's context
    FILTER = "content_filter"  # the service withheld it, or a part of it


class VerdictSource(StrEnum):
    """Where a verdict comes from, strongest first."""

    REVIEWER = "reviewer"
    RECORDED = "recorded"
    JUDGE = "judge"
    RULES = "rules"


class Status(StrEnum):
    """What reviewers have made of a question."""

    OPEN = ""
    ACCEPTED = "accepted"
    DROPPED = "dropped"
    WITHDRAWN = "withdrawn"  # it was added, and that was undone: nothing shows it


class Option(NamedTuple):
    """A choice's key is its letter. A label is its own key."""

    key: str
    text: str


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    kind: Kind = Kind.OPEN
    options: tuple[Option, ...] = ()
    references: tuple[str, ...] = ()  # option keys; free text for open questions
    start: float | None = None
    end: float | None = None
    task: str = ""
    group: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    videos: tuple[str, ...] = ()  # one per view, as the source file names them
    dataset: str = ""
    position: int | None = None  # from 0, in the benchmark's question file

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.id}"

    def option_text(self, key: str) -> str | None:
        return next((option.text for option in self.options if option.key == key), None)

    def shown_in(self, order: Sequence[str]) -> "Question":
        """With its options in the order of these keys. A choice's letters stay where they are."""
        texts = dict(self.options)
        if sorted(order) != sorted(texts):
            return self
        keys = list(texts) if self.kind is Kind.CHOICE else order
        return replace(self, options=tuple(Option(key, texts[own]) for key, own in zip(keys, order, strict=True)))

    def is_listed_in(self, prompt: str) -> bool:
        """Whether this is a choice, and the prompt gives each of its options' words after that option's letter."""
        words = " ".join(prompt.split())
        texts = {key: " ".join(text.split()).rstrip(".") for key, text in self.options}
        return self.kind is Kind.CHOICE and all(
            re.search(rf"(?<!\w){re.escape(key)}\W{{1,5}}{re.escape(text)}", words, re.I) for key, text in texts.items()
        )

    def interval(self, duration: float) -> tuple[float, float] | None:
        """The part of a clip of this length that the question is about, if it names one."""
        if self.start is None and self.end is None:
            return None
        start = self.start or 0.0
        end = duration if self.end is None else min(self.end, duration)
        return (start, end) if start <= end and start < duration else None


class Shown(NamedTuple):
    """What was changed about a question as it was asked, that bears on which answer is right."""

    order: tuple[str, ...] = ()  # the options' keys as they were listed
    mirrored: bool = False
    backwards: bool = False

    @property
    def is_turned(self) -> bool:
        return self.mirrored or self.backwards


AS_IT_IS = Shown()


class Verdict(NamedTuple):
    source: VerdictSource
    outcome: Outcome
    author: str = ""
    reading: str | None = None  # the option key it read, or its own words when they name none
    reason: str = ""
    score: float | None = None
    derived: bool = False  # the benchmark authors' rule as applied by an importer
    fault: str = ""  # why the file itself shows that the verdict is no judgement, such as a random pick
    retired: bool = False  # given against a reference or wording that has changed since
    span: tuple[int, int] | None = None  # the part of the reply that decided
    rival: str | None = None  # the option that the reply's words name, where its letter names another
    denied: tuple[str, ...] = ()  # the options that a reply without an answer negates
    settles: bool = False  # a reviewer's choice between reviewers who differ


@dataclass(slots=True)
class Reply:
    """An answer on its way into a study. Several rows of a file may share one."""

    response: str
    repeat: int = 0
    prompt: str | None = None
    frames: tuple[int, ...] | None = None  # None is unknown; empty is none
    recorded: Verdict | None = None
    fields: Mapping[str, Any] | None = None
    judged: Verdict | None = None  # a model judge's verdict that the file holds beside the recorded one
    shown: Shown = AS_IT_IS


@dataclass(frozen=True, slots=True)
class Run:
    """One model under one setup, or one person."""

    row: int
    uid: str
    name: str
    kind: str  # "model" or "human"
    settings: Mapping[str, Any]

    @property
    def is_human(self) -> bool:
        return self.kind == "human"


@dataclass(frozen=True, slots=True)
class CameraView:
    name: str
    named: str  # as the source file wrote it
    path: Path | None  # None when it was never found
    offset: float = 0.0
    verified: bool = True  # false while the offset is a guess


@dataclass(frozen=True, slots=True)
class TrackFile:
    kind: str  # "pose", "speech" or "boxes"
    path: Path
    offset: float = 0.0
    verified: bool = True  # false while the offset is a guess
    # For a pose: rate, units, up. For speech: recording, and tracks/corrections.py's. For boxes: label, description,
    # expression, speaking. For an estimate: made, view, first_person.
    settings: Mapping[str, Any] = field(default_factory=dict)
    estimator: str = ""  # the models, if the study had it estimated


@dataclass(frozen=True, slots=True)
class Clip:
    row: int
    name: str
    views: tuple[CameraView, ...]  # none for a track on its own
    tracks: tuple[TrackFile, ...] = ()
    duration: float | None = None  # set when the clip is a window into a longer recording
    # What is known of the whole clip: speaker, transcript, speech_emotion, caption, dialogue.
    fields: Mapping[str, Any] = field(default_factory=dict)
    detached: frozenset[tuple[str, Path]] = frozenset()  # the kinds and paths of tracks that a reviewer took off it


@dataclass(frozen=True, slots=True)
class Turn:
    """One stretch of speech by one speaker."""

    start: float
    end: float
    speaker: str
    text: str = ""
    # Its speaker, start and end in its file, by which a correction names it.
    as_written: tuple[str, float, float] | None = field(default=None, compare=False, repr=False)
    words: tuple["Turn", ...] = field(default=(), compare=False, repr=False)  # if its file says when each is spoken
