"""One dataset's questions during an import, with the indexes that joining needs."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from ..records import Question
from ..study.questions import Stored
from ..text import fold
from .likeness import option_texts
from .locating import clip_name


class Marks(NamedTuple):
    """What a question is known by when its id is no help."""

    text: str
    options: frozenset[str]
    clip: str

    @classmethod
    def of(cls, question: Question, clip: str) -> "Marks":
        return cls(fold(question.text), option_texts(question), clip.casefold())


class Dataset:
    def __init__(
        self, row: int, name: str, source: int | None, info: dict[str, Any], clip_names: Mapping[int, str]
    ) -> None:
        self.row, self.name, self.info = row, name, info
        self.source = source  # its question file; None while it is known only from result files
        self.questions: dict[str, Stored] = {}
        self._clip_names = clip_names
        self._index: dict[tuple[str, Hashable], list[Stored]] | None = None
        self._marks: dict[int, Marks] = {}

    @property
    def is_pool(self) -> bool:
        return bool(self.info.get("pool"))

    def put(self, stored: Stored) -> None:
        self.questions[stored.question.id] = stored
        self._index = None

    def pop(self, key: str) -> Stored:
        self._index = None
        return self.questions.pop(key)

    def with_id(self, about: Question) -> Stored | None:
        return self.questions.get(about.id) or self.questions.get(f"{about.task}/{about.id}")

    def with_ids(self, abouts: Sequence[Question]) -> list[Stored | None]:
        by_id = self.questions.get
        return [by_id(about.id) or self.with_id(about) for about in abouts]

    def free_id(self, wanted: str) -> str:
        free, number = wanted, 1
        while free in self.questions:
            number += 1
            free = f"{wanted}~{number}"
        return free

    def having(self, what: str, value: Hashable) -> list[Stored]:
        """The questions with this "text", "options", "both", "clip" or "bare id"."""
        if self._index is None:
            self._index, self._marks = defaultdict(list), {}
            for stored in self.questions.values():
                question = stored.question
                marks = self._marks[stored.row] = Marks.of(question, self._clip_names.get(stored.clip or 0, ""))
                for key in (
                    ("text", marks.text),
                    ("options", marks.options),
                    ("both", marks[:2]),
                    ("clip", marks.clip),
                    ("bare id", bare_id(question)),
                ):
                    self._index[key].append(stored)
        return self._index.get((what, value), []) if value else []

    def marks(self, stored: Stored) -> Marks:
        """Known once `having` has been asked."""
        return self._marks[stored.row]

    def has_other_clip(self, about: Question, stored: Stored) -> bool:
        """Whether a row names a video that is neither this question's clip nor one of its views."""
        if not (about.videos and (known := self._clip_names.get(stored.clip or 0, "").casefold())):
            return False
        named = clip_name(about.videos).casefold()
        return named != known and not re.match(f"{re.escape(known)}[-_. ]", named)


def bare_id(question: Question) -> str:
    return question.id.removeprefix(f"{question.task}/")
