"""Reviewers' notes: those that are stored, as they are shown, and one that is still being typed."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cuelens.core.records import Edit, EditAction
from cuelens.core.text import format_time

from .changes import Span


class Note(NamedTuple):
    """A stored note on a question or an answer, perhaps at a moment or a span of its clip."""

    author: str
    text: str
    span: Span | None
    run: str | None  # the uid of the run whose answer it is about

    @property
    def when(self) -> str:
        return span_words(self.span) if self.span else ""


class NoteDraft(NamedTuple):
    """A note that is being typed. It names what it is about by keys, so that it holds in a later window."""

    questions: Sequence[tuple[str, str]]  # each one's dataset and id
    run: str | None  # the uid of the run whose answers it is about
    repeat: int | None
    span: Span | None = None
    text: str = ""
    replaces: Sequence[str] = ()  # the author's notes that it started from

    @classmethod
    def from_json(cls, saved: Sequence[Any]) -> "NoteDraft":
        questions, run, repeat, span, text, replaces = saved
        return cls([(dataset, key) for dataset, key in questions], run, repeat, span and tuple(span), text, replaces)


def notes_in(review_edits: Iterable[Edit]) -> list[Note]:
    """Returns the notes among some edits, each once, though a question's notes come with each of its answers."""
    notes = []
    for edit in {edit.uid: edit for edit in review_edits if edit.action == EditAction.NOTE}.values():
        span = edit.value.get("span")
        notes.append(Note(edit.author, edit.value["text"], (span[0], span[1]) if span else None, edit.target.run))
    return notes


def span_words(span: Span) -> str:
    """Returns a span as "0:01 to 0:02", or a moment as one time."""
    return " to ".join(dict.fromkeys(format_time(seconds) for seconds in span))
