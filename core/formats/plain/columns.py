"""Decides which column of a plain table holds which field, from the usual names and the user's mapping."""

import re
import string
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from fnmatch import fnmatchcase

from cuelens.core.errors import CueLensError
from cuelens.core.formats.benchmarks.definitions import Benchmark, known_benchmarks
from cuelens.core.formats.tables.settings import SETTINGS, check_setting
from cuelens.core.formats.tables.table import Table
from cuelens.core.text import normalise_name

from .chats import REQUEST_ID
from .further_columns import FurtherColumns
from .names import role_of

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
    "mark": (),
    "judge": ("judge",),
    "judge_correct": (),
    "judge_explanation": (),
    "frames": ("frames",),
    "prompt": ("prompt",),
    "repeat": ("repeat",),
}
MULTI_COLUMN_FIELDS = ("response", "rater_response", "answer", "video", "choices")
KEY_FIELDS = ("id", "question", "video")  # those that can say which question a row is about, best first
_ANSWER_FIELDS = tuple(FIELDS)[tuple(FIELDS).index("model") :]  # they mean nothing in a table without replies


class Columns:
    """The columns that hold each field of one table, and what the table can therefore be read as.

    A mapping names the columns for a field, in the files that have them. A value of "=text" gives every row that
    text, and an empty one leaves the field without a column. Fields that it does not name go by `FIELDS`, and then by
    `further_columns.py`, which looks at the rows of the `table`. An option's letter, such as "A", is a field too.
    """

    all: dict[str, list[str]]  # each field's columns
    of: dict[str, str]  # each field's first column
    constants: dict[str, str]  # the fields that have one text for all rows
    applied: dict[str, str]  # the entries of the mapping that fit this table
    is_mapped: bool  # the mapping names at least one of its columns
    benchmark: Benchmark | None  # the one whose question file has these columns
    letters: str  # of the options that have a column each
    others: list[str]  # the columns that hold no field
    further: set[str]  # the fields that were found under other names than the usual ones
    found: FurtherColumns  # what else was found with those

    def __init__(self, names: Iterable[str], mapping: Mapping[str, str], table: Table | None = None) -> None:
        names = list(names)
        self._apply_mapping(names, mapping)
        self._apply_usual_names(names)
        if self._has("rater") and "answer" in self.all and "answer" not in mapping and not self.replies:
            self.all["response"] = self.all.pop("answer")  # it is what the rater answered
        self._apply_further_names(names, table)

        self.has_key = any(map(self._has, KEY_FIELDS))
        self.has_options = any(map(self._has, ("choices", "labels", "A")))
        self.has_references = self._has("answer") or self._has("answer_index")
        self.has_answers = bool(self.replies) and (self.has_key or self.has_references)
        self.has_questions = self._defines_questions()
        if not self.has_answers:
            self.all = {field: columns for field, columns in self.all.items() if field not in _ANSWER_FIELDS}
        self.of = {field: columns[0] for field, columns in self.all.items()}
        used = self._used_columns()
        if "video" in self.further:  # a column such as video_id is also one to query by
            used.remove(self.of["video"])
        if self.of.get("id") == REQUEST_ID and self.has_answers and not self.has_questions:
            used.remove(REQUEST_ID)
        if self.has_answers and self._has("id") and not (self.has_questions or self._has("video")):
            used -= {self.of.get(field) for field in ("start", "end", "interval", "group")}  # they are the answer's own
        self.others = [name for name in names if name not in used]

    @classmethod
    def in_table(cls, table: Table, mapping: Mapping[str, str]) -> "Columns":
        return cls(table.columns, mapping, table)

    @property
    def usable(self) -> bool:
        """Whether the table can be read as questions, as answers or as both."""
        return self.has_answers or self.has_questions

    @property
    def replies(self) -> list[tuple[str, bool]]:
        """Each column of replies, and whether a person gave them."""
        by_models = [(name, False) for name in self.all.get("response", ())]
        return by_models + [(name, True) for name in self.all.get("rater_response", ())]

    def as_supplement(self) -> "Columns | None":
        """Returns these columns as those of a table that only adds to questions, or None if they cannot be."""
        has_key = any(field in self.all for field in KEY_FIELDS)
        adds_something = len(self.all) + len(self.others) > 1 or self.constants
        if self.replies or not (has_key and adds_something):
            return None
        supplement = copy(self)
        supplement.has_questions = True
        if "answer_index" in self.all and not self.has_options:  # the options are known only once it is joined
            supplement.all = {**self.all, "answer": self.all["answer_index"]}
            del supplement.all["answer_index"]
            supplement.of = {field: columns[0] for field, columns in supplement.all.items()}
        return supplement

    def _apply_mapping(self, names: list[str], mapping: Mapping[str, str]) -> None:
        self.constants = {field: value[1:].strip() for field, value in mapping.items() if value.startswith("=")}
        self.all = {}
        for field, wanted in mapping.items():
            if wanted and field not in self.constants and (columns := _matching_columns(names, wanted)):
                self.all[field] = columns if field in MULTI_COLUMN_FIELDS else columns[:1]
        self.applied = {field: value for field, value in mapping.items() if self._has(field) or not value}
        self.is_mapped = bool(self.all)

    def _apply_usual_names(self, names: list[str]) -> None:
        used = self._used_columns()
        self._unused = {_column_key(name): name for name in reversed(names) if name not in used}
        self.benchmark = _benchmark_with({_column_key(name) for name in names})
        benchmark_aliases = self.benchmark.data.get("columns", {}) if self.benchmark else {}
        for field, aliases in FIELDS.items():
            self._take(field, (*benchmark_aliases.get(field, ()), *aliases))
        self.letters = self._take_letters()

    def _apply_further_names(self, names: list[str], table: Table | None) -> None:
        before, used = dict(self.all), self._used_columns()
        closed = {*self.applied, *(FIELDS if self.benchmark else ())}
        self.found = FurtherColumns(
            self.all, [name for name in names if name not in used], closed, table.rows if table else ()
        )
        self.found.find(table.path if table else None)
        self.further = {field for field, columns in self.all.items() if columns != before.get(field)}
        self.letters = self.letters if self._has("A") else ""

    def _defines_questions(self) -> bool:
        has_id_or_video = self._has("id") or self._has("video")
        if not self._has("question"):
            # With ids, a result file has only stand-ins for its questions, unless it lists their options.
            is_whole = self.has_answers and (self.has_options or not self._has("id"))
            return self.has_references and (is_whole or (self.is_mapped and has_id_or_video))
        # In a result file, the question's text alone only says which question is meant.
        return self.has_options or self.has_references or (has_id_or_video and not self.has_answers)

    def _has(self, field: str) -> bool:
        return field in self.all or field in self.constants

    def _used_columns(self) -> set[str]:
        return {name for columns in self.all.values() for name in columns}

    def _take(self, field: str, aliases: Iterable[str]) -> None:
        """Gives a field the first unused column with one of these names, unless the mapping has settled the field."""
        alias = next((alias for alias in aliases if alias in self._unused), None)
        if alias and field not in self.applied:
            self.all[field] = [self._unused.pop(alias)]

    def _take_letters(self) -> str:
        """Finds a column for each option, such as B, option_b, option2 or a1. Returns the letters that have one."""
        stems = [
            "option",
            "option_",
            "choice",
            "choice_",
            "opt",
            "opt_",
            "answer_choice_",
            "candidate",
            "candidate_",
            "a",
        ]
        named = [*self._unused, *map(_column_key, self._used_columns())]
        if any(role_of(name).field == "answer_index" or name.startswith("correct_") for name in named):
            stems += ["answer", "answer_"]  # without that, they may be several people's answers
        first_number = 0
        if not any(f"{stem}0" in self._unused for stem in stems):
            first_number = 1
            if not ("a3" in self._unused and "answer_index" in self.all):
                stems.remove("a")  # a1 and a2 without a0 may be anything
        for index, letter in enumerate(string.ascii_uppercase):
            numbered = [f"{stem}{index + first_number}" for stem in stems]
            lettered = [f"{stem}{letter.lower()}" for stem in ("", *stems) if stem not in ("a", "answer")]
            self._take(letter, (*lettered, *numbered))
            if not self._has(letter):
                return string.ascii_uppercase[:index]
        return string.ascii_uppercase


def check_mapping(mapping: Mapping[str, str]) -> None:
    """Raises CueLensError if a mapping names an unknown field, or gives a field a value that it cannot take."""
    for name, columns in mapping.items():
        if name in SETTINGS:
            check_setting(name, columns)
        elif name not in FIELDS and not (len(name) == 1 and name in string.ascii_uppercase):
            raise CueLensError(f'"{name}" is not a field. Use an option letter or one of: {", ".join(FIELDS)}.')
        if " | " in columns and not columns.startswith("=") and name not in MULTI_COLUMN_FIELDS:
            raise CueLensError(f"{name} takes one column. Only {', '.join(MULTI_COLUMN_FIELDS)} take several.")


def mapping_fits(names: Sequence[str], mapping: Mapping[str, str]) -> bool:
    """Returns whether a mapping names columns, and a table has every one of them."""
    wanted = [value for value in mapping.values() if value and not value.startswith("=")]
    return bool(wanted) and all(_matching_columns(names, value) for value in wanted)


def _matching_columns(names: Iterable[str], wanted: str) -> list[str]:
    """Returns the columns that a mapping's value names: one, several with " | " between them, or all that fit a *."""
    keys = {name: _column_key(name) for name in names}
    columns: list[str] = []
    for part in [wanted] if wanted in keys else wanted.split(" | "):
        part_key = _column_key(part)
        if part in keys:
            columns.append(part)
        elif same := [name for name, key in keys.items() if key == part_key]:
            columns.append(same[0])
        elif "*" in part:
            pattern = part_key.replace("[", "[[]").replace("?", "[?]")
            columns += [name for name, key in keys.items() if fnmatchcase(key, pattern)]
    return list(dict.fromkeys(columns))


def _column_key(name: str) -> str:
    """Returns a column's name for comparing, without a unit such as "(s)"."""
    return re.sub(r"_?[(\[]s(ec(onds)?)?[)\]]$", "", normalise_name(name))


def _benchmark_with(column_keys: set[str]) -> Benchmark | None:
    for benchmark in known_benchmarks().values():
        if any(column_keys.issuperset(wanted) for wanted in benchmark.data.get("recognise", ())):
            return benchmark
    return None
