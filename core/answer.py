"""JOINED: say what this file does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .formats.sampling import Sampling
from .media.footage import Footage, cameras_of
from .records import Clip, Edit, EditAction, EditTarget, Finish, Question, Run, Shown
from .scoring.verdicts import Assessment
from .text import fold_text


@dataclass(frozen=True, slots=True)
class Answer:
    run: Run
    question: int
    repeat: int
    attempt: int
    parent: int | None  # for a try, the attempt that it varies
    revision: int
    response: str
    prompt: str | None
    frames: tuple[int, ...] | None
    sampling: Sampling | None  # the rule that its frames can be reconstructed by, where they are not recorded
    shown: Shown
    source: str | None
    fields: Mapping[str, Any]
    assessment: Assessment
    review_edits: tuple[Edit, ...]  # the edits in force of its question, then its own
    on_other_interval: bool = False  # it rests on an interval that its question does not have, and so is stale

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edit.name for edit in self.review_edits if edit.action == EditAction.TAG))

    @property
    def answer_tags(self) -> tuple[str, ...]:
        """Without those of its question."""
        return tuple(
            dict.fromkeys(edit.name for edit in self.review_edits if edit.action == EditAction.TAG and edit.target.run)
        )

    @property
    def note(self) -> str:
        return "\n".join(edit.value["text"] for edit in self.review_edits if edit.action == EditAction.NOTE)

    @property
    def key(self) -> tuple[int, int]:
        return self.repeat, self.attempt

    @property
    def label(self) -> str:
        """For a try, what differs from its original."""
        words = "" if self.parent is None else ", ".join(self.fields["changes"]) or "repeat"
        return words[:1].upper() + words[1:]

    @property
    def probabilities(self) -> dict[str, float] | None:
        """By option, where CueLens asked the model and could tell."""
        return self.fields.get("probabilities") if self.source is None else None

    @property
    def finish(self) -> Finish | None:
        """Why the reply ended, where CueLens asked the model and kept that."""
        return self.assessment.finish

    def view_in(self, clip: Clip) -> int:
        """The position of the view that its frames count in."""
        return int(self.fields.get("view", 0)) if self.source is None else next(iter(cameras_of(clip)), 0)

    def frames_in(self, footage: Footage, clip: Clip) -> tuple[int, ...]:
        """The recorded ones, or else those that its sampling rule gives."""
        rule = self.sampling
        return rule.of_clip(footage.index, footage.offset, clip.duration) if rule else self.frames or ()

    def is_same_as(self, other: "Answer") -> bool | None:
        """Whether the two choose the same option, or else have the same words. None if one was cut off or withheld."""
        if {self.finish, other.finish} - {None, Finish.STOP}:
            return None
        first, second = self.assessment.reading, other.assessment.reading
        return first == second if first or second else fold_text(self.response) == fold_text(other.response)


def target_of(question: Question, answer: Answer | None = None) -> EditTarget:
    return EditTarget(question.dataset, question.id, *((answer.run.uid, answer.repeat) if answer else ()))
