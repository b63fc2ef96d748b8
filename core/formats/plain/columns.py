"""Which column of a plain table holds what."""

import re
import string
from collections.abc import Iterable, Mapping
from copy import copy
from fnmatch import fnmatchcase

from cuelens.core.errors import CueLensError
from cuelens.core.formats.benchmarks.definitions import Benchmark, known_benchmarks
from cuelens.core.formats.tables.settings import SETTINGS, check_setting
from cuelens.core.text import normalise_name

# Each field with the column names that stand for it, best first.
FIELDS = {
    "id": ("id", "question_id", "qid"),
    "dataset": ("dataset",),
    "video": ("video", "videos", "video_path", "clip"),
    "question": ("question",),
    "choices": ("choices", "options", "candidates"),
    "labels": ("labels",),
    "answer": ("answer", "ground_truth_answer", "correct_answer", "reference", "references", "answer_letter"),
    "answer_index": ("answer_index", "answer_idx"),
    "task": ("task",),
    "group": ("group",),
    "start": ("start", "start_time"),
    "end": ("end", "end_time"),
    "interval": ("interval",),
    "response": ("response", "prediction"),
    "rater_response": (),
    "model": ("model",),
    "rater": ("rater",),
    "correct": ("correct",),
    "explanation": ("explanation",),
    "extracted": ("extracted", "extracted_answer"),
    "judge": ("judge",),
    "judge_correct": (),
    "judge_explanation": (),
    "frames": ("frames",),
    "prompt": ("prompt",),
    "repeat": ("repeat",),
}
MULTI_COLUMN_FIELDS = ("response", "rater_response", "answer", "video", "choices")  # fields that may take many columns
KEYS = ("id", "question", "video")  # the fields that can say which question a row is about, best first
_ANSWER_ONLY = tuple(FIELDS)[tuple(FIELDS).index("model") :]


def check_mapping(mapping: Mapping[str, str]) -> None:
    for name, columns in mapping.items():
        if name in SETTINGS:
            check_setting(name, columns)
        elif name not in FIELDS and not (len(name) == 1 and name in string.ascii_uppercase):
            raise CueLensError(f'"{name}" is not a field. Use an option letter or one of: {", ".join(FIELDS)}.')
        if " | " in columns and not columns.startswith("=") and name not in MULTI_COLUMN_FIELDS:
            raise CueLensError(f"{name} takes one column. Only {', '.join(MULTI_COLUMN_FIELDS)} take several.")


def matching(names: Iterable[str], wanted: str) -> list[str]:
    """The columns that a mapping's value names: one, several with " | " between them, or all that fit a *."""
    plain = {name: _plain(name) for name in names}
    found: list[str] = []
    for part in [wanted] if wanted in plain else wanted.split(" | "):
        pattern = _plain(part).replace("[", "[[]").replace("?", "[?]")
        exact = [part] if part in plain else [name for name in plain if plain[name] == _plain(part)][:1]
        found += exact or [name for name in plain if "*" in part and fnmatchcase(plain[name], pattern)]
    return list(dict.fromkeys(found))


class Columns:
    """`mapping` names the columns for a field, in the files that have them.

    A value of "=text" gives every row that text, and an empty one leaves the field without a column.
    """

    def __init__(self, names: Iterable[str], mapping: Mapping[str, str]) -> None:
        names = list(names)
        self.constants = {target: value[1:].strip() for target, value in mapping.items() if value.startswith("=")}
        self.all: dict[str, list[str]] = {}
        for target, wanted in mapping.items():
            if wanted and target not in self.constants and (found := matching(names, wanted)):
                self.all[target] = found if target in MULTI_COLUMN_FIELDS else found[:1]
        self.applied = {target: value for target, value in mapping.items() if self._has(target) or not value}
        self.is_mapped = bool(self.all)
        taken = {name for found in self.all.values() for name in found}
        self._free = {_plain(name): name for name in reversed(names) if name not in taken}
        self.benchmark = _recognised({_plain(name) for name in names})
        own = self.benchmark.data.get("columns", {}) if self.benchmark else {}
        for target, aliases in FIELDS.items():
            self._take(target, (*own.get(target, ()), *aliases))
        self.letters = self._take_letters()
        if self._has("rater") and "answer" in self.all and "answer" not in mapping and not self.replies:
            self.all["response"] = self.all.pop("answer")  # what the rater answered

        self.has_answers = bool(self.replies) and any(map(self._has, ("id", "question", "video")))
        self.has_options = any(map(self._has, ("choices", "labels", "A")))
        self.has_references = self._has("answer") or self._has("answer_index")
        # In a result file, the question's text alone only says which question is meant.
        describes = self.has_options or self.has_references
        names_one = not self.has_answers and (self._has("id") or self._has("video"))
        self.has_questions = self._has("question") and (describes or names_one)
        if self.is_mapped and not self._has("question") and self.has_references:
            self.has_questions = self._has("id") or self._has("video")
        if not self.has_answers:
            self.all = {target: found for target, found in self.all.items() if target not in _ANSWER_ONLY}
        self.of = {target: found[0] for target, found in self.all.items()}
        used = {name for found in self.all.values() for name in found}
        self.others = [name for name in names if name not in used]

    def as_supplement(self) -> "Columns | None":
        """Returns these columns as those of a table that only adds to questions, if they can be."""
        keys = [key for key in KEYS if key in self.all]
        if self.replies or not keys or (len(self.all) + len(self.others) < 2 and not self.constants):
            return None
        supplement = copy(self)
        supplement.has_questions = True
        if "answer_index" in self.all and not self.has_options:  # the options are known only once it is joined
            supplement.all = {**self.all, "answer": self.all["answer_index"]}
            del supplement.all["answer_index"]
            supplement.of = {target: found[0] for target, found in supplement.all.items()}
        return supplement

    @property
    def usable(self) -> bool:
        return self.has_answers or self.has_questions

    @property
    def replies(self) -> list[tuple[str, bool]]:
        """Each column of replies, and whether a person gave them."""
        return [(name, target != "response") for target in MULTI_COLUMN_FIELDS[:2] for name in self.all.get(target, ())]

    def _has(self, target: str) -> bool:
        return target in self.all or target in self.constants

    def _take(self, target: str, aliases: Iterable[str]) -> None:
        alias = next((alias for alias in aliases if alias in self._free), None)
        if alias and target not in self.applied:
            self.all[target] = [self._free.pop(alias)]

    def _take_letters(self) -> str:
        first = 0 if any(f"{stem}0" in self._free for stem in ("a", "option", "option_", "choice_")) else 1
        for at, letter in enumerate(string.ascii_uppercase):
            numbered = [f"{stem}{at + first}" for stem in ("option", "option_", "choice_", "a")[: 4 - first]]
            self._take(letter, (letter.lower(), f"option_{letter.lower()}", f"choice_{letter.lower()}", *numbered))
            if not self._has(letter):
                return string.ascii_uppercase[:at]
        return string.ascii_uppercase


def _plain(name: str) -> str:
    return re.sub(r"_?[(\[]s(ec(onds)?)?[)\]]$", "", normalise_name(name))


def _recognised(names: set[str]) -> Benchmark | None:
    return next(
        (
            b
            for b in known_benchmarks().values()
            if any(names.issuperset(wanted) for wanted in b.data.get("recognise", ()))
        ),
        None,
    )
