"""One dataset's questions during an import, with the indexes that joining needs."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text

from .similarity import option_texts
from .video_identity import Videos, has_other_video_field


class Marks(NamedTuple):
    """What a question is known by when its id is no help."""

    text: str
    options: frozenset[str]
    clip: str

    @classmethod
    def of(cls, question: Question, clip: str) -> "Marks":
        return cls(fold_text(question.text), option_texts(question), clip.casefold())


class Dataset:
    def __init__(self, row: int, name: str, source: int | None, info: dict[str, Any], videos: Videos) -> None:
        self.row, self.name, self.info = row, name, info
        self.source = source  # its question file; None while it is known only from result files
        self.questions: dict[str, StoredQuestion] = {}
        self.videos = videos
        self._index: dict[tuple[str, Hashable], list[StoredQuestion]] | None = None
        self._marks: dict[int, Marks] = {}

    @property
    def is_source_table(self) -> bool:
        return bool(self.info.get("pool"))

    @property
    def size(self) -> int:
        """How many questions a whole run answers. Those that reviewers wrote, or that gave up their id, are not."""
        return sum(stored.source is not None and "~" not in name for name, stored in self.questions.items())

    @property
    def former_ids(self) -> list[dict[str, str]]:
        """For each numbering that its file had, oldest first, the ids that have changed since and what they are now."""
        return list(self.info.get("former_ids", ()))

    def clip_name(self, stored: StoredQuestion) -> str:
        return self.videos.names.get(stored.clip or 0, "")

    def put(self, stored: StoredQuestion) -> None:
        self.questions[stored.question.id] = stored
        self._index = None

    def pop(self, key: str) -> StoredQuestion:
        self._index = None
        return self.questions.pop(key)

    def with_id(self, about: Question) -> StoredQuestion | None:
        return self.questions.get(about.id) or self.questions.get(f"{about.task}/{about.id}")

    def with_ids(self, abouts: Sequence[Question]) -> list[StoredQuestion | None]:
        by_id = self.questions.get
        return [by_id(about.id) or self.with_id(about) for about in abouts]

    def free_id(self, wanted: str) -> str:
        free, number = wanted, 1
        while free in self.questions:
            number += 1
            free = f"{wanted}~{number}"
        return free

    def having(self, what: str, value: Hashable) -> list[StoredQuestion]:
        """The questions with this "text", "options", "both", "clip" or "bare id"."""
        if self._index is None:
            self._index, self._marks = defaultdict(list), {}
            for stored in self.questions.values():
                question = stored.question
                marks = self._marks[stored.row] = Marks.of(question, self.clip_name(stored))
                for key in (
                    ("text", marks.text),
                    ("options", marks.options),
                    ("both", marks[:2]),
                    ("clip", marks.clip),
                    ("bare id", bare_id(question)),
                ):
                    self._index[key].append(stored)
        return self._index.get((what, value), []) if value else []

    def marks(self, stored: StoredQuestion) -> Marks:
        """Known once `having` has been asked."""
        return self._marks[stored.row]

    def has_other_clip(self, about: Question, stored: StoredQuestion) -> bool:
        """Whether a row names a video that is neither this question's clip nor one of its views."""
        return self.videos.names_another(about.videos, stored.clip) or has_other_video_field(about, stored.question)


def bare_id(question: Question) -> str:
    return question.id.removeprefix(f"{question.task}/")
