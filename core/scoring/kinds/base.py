"""`AnswerKind`, which is all that the rest of CueLens knows of a kind of answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Kind, Option, Question, Shown
from cuelens.core.scoring.extraction import OptionMatcher, Reading
from cuelens.core.scoring.mirrored_references import keeps_its_answer


class AnswerKey(NamedTuple):
    """What scoring needs to know of a question once the reply is read. Many questions have an equal one."""

    kind: Kind
    option_keys: tuple[str, ...]
    references: tuple[str, ...]
    right_keys: frozenset[str]
    is_transformed: bool  # whether these are the references for a mirrored or reversed clip


class AnswerCheck(NamedTuple):
    """How an answer stands to the references."""

    is_right: bool
    closeness: float | None = None  # from 0 to 1, such as a span's IoU; None for a kind that is only right or wrong
    note: str = ""  # the same in words, such as "IoU 0.43"


class AnswerKind(ABC):
    """One kind of answer. It holds no state. The package's docstring has the forms of references and answers."""

    kind: ClassVar[Kind]
    title: ClassVar[str]  # for a menu
    example: ClassVar[str]  # of an answer, as a person may type it
    reference_example: ClassVar[str] = ""  # of a reference, where that can say more than an answer
    explanation: ClassVar[str]  # of what is right, and of its metrics, for the note under a table
    has_options: ClassVar[bool] = False
    picks_one: ClassVar[bool] = False  # whether an answer is one option's key
    has_labels: ClassVar[bool] = False  # whether that is one of some labels which a dataset shares
    is_ordered: ClassVar[bool] = False  # whether an answer puts the options in an order
    needs_judge: ClassVar[bool] = False
    needs_times: ClassVar[bool] = False  # whether a model must be told when its pictures are from
    metric_titles: ClassVar[Mapping[str, str]] = {}  # by the names that `metrics` gives
    no_reference: ClassVar[str] = "there is no reference to compare it with"

    # References

    def with_references(self, question: Question, references: Sequence[str]) -> Question:
        """Returns the question as one of this kind, with these references. `problem_with` says if they are none."""
        options = question.options if self.has_options else ()
        return replace(question, kind=self.kind, options=options, references=tuple(references))

    def problem_with(self, question: Question) -> str:
        """Returns a sentence on why the references cannot be those of this kind, or "" if they can."""
        return ""

    def meaning(self, question: Question) -> object:
        """Returns a value that is equal for two questions whose references say the same, however they are written."""
        return frozenset(question.references)

    def right_answers(self, question: Question) -> tuple[str, ...]:
        """Returns each answer that the references name."""
        return question.references

    def right_keys(self, question: Question) -> set[str]:
        """Returns the keys of the options that a right answer has."""
        return set()

    def turned_references(self, question: Question, shown: Shown) -> tuple[str, ...]:
        """Returns the references for a mirrored or reversed clip. There are none if they are in any doubt."""
        return question.references if keeps_its_answer(question, shown.mirrored, shown.backwards) else ()

    def chance(self, options: int, right_options: int) -> float:
        """Returns the chance of guessing right, given how many options there are and how many are in `right_keys`."""
        return 0.0

    # Replies

    @abstractmethod
    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        """Returns the answer that a reply gives, as the reading's `key`. It never sees the references."""

    def is_answer(self, question: Question, text: str) -> bool:
        """Returns whether a text is an answer in this kind's own form, and not just the words of a reply."""
        if self.picks_one:
            return question.option_text(text) is not None
        return self.read(text, OptionMatcher(question.options, question.text)).key == text

    def with_keys(self, answer: str, keys: Mapping[str, str]) -> str:
        """Returns an answer with each option's key replaced by its value in `keys`, as when options were shuffled."""
        return answer

    def keys_in(self, answer: str) -> tuple[str, ...]:
        """Returns the keys of the options that an answer has, in its order."""
        return ()

    def span_of(self, answer: str) -> tuple[float, float] | None:
        """Returns the seconds at which an answer starts and ends in its clip, if it is a span of time."""
        return None

    def number_of(self, answer: str) -> float | None:
        """Returns an answer's value, if it is a number."""
        return None

    @abstractmethod
    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        """Compares an answer with the references. Returns None if none of them can be used."""

    def metrics(self, closeness: NDArray[np.float32], weights: NDArray[np.float64]) -> dict[str, float]:
        """Returns the kind's own figures from each answer's closeness, which is 0 if it could not be read."""
        return {name: round(float(np.average(closeness, weights=weights)), 7) for name in self.metric_titles}

    # Words

    def words(self, question: Question, answer: str) -> str:
        """Returns an answer, or an option's key, as a person should read it."""
        return answer

    def short_words(self, question: Question, answer: str) -> str:
        """Returns an answer where there is little room, and the question's options are listed nearby."""
        if self.picks_one or not question.is_lettered:
            return self.words(question, answer)
        return (" → " if self.is_ordered else " + ").join(self.keys_in(answer))

    def tally_words(self, question: Question, answer: str, check: AnswerCheck | None) -> str:
        """Returns the words under which a tally counts an answer that is not right."""
        return self.short_words(question, answer)

    def quoted(self, question: Question, answer: str) -> str:
        """Returns an answer as a sentence quotes it. One option then goes by its text alone."""
        return (self.picks_one and question.option_text(answer)) or self.words(question, answer)

    def reference_words(self, question: Question) -> str:
        """Returns the right answers with "or" between them, or "none"."""
        answers = [self.words(question, answer) for answer in self.right_answers(question) or question.references]
        return " or ".join([*(words.removesuffix(".") for words in answers[:-1]), *answers[-1:]]) or "none"

    def as_reply(self, answer: str) -> str:
        """Returns an answer in the form that this kind's prompt asks for."""
        return answer

    def right_reply(self, question: Question) -> str:
        """Returns a reply that is right and does as this kind's prompt asks, or "" if there is no reference."""
        return next((self.as_reply(answer) for answer in self.right_answers(question) if answer.strip()), "")

    def options_in_prompt(self, options: Sequence[Option]) -> str:
        """Returns what stands for {options} in a prompt."""
        if all(key == text for key, text in options):
            return ", ".join(text for _, text in options)
        return "\n".join(f"{key}. {text}" for key, text in options)
