"""A study's questions and outcomes as arrays in memory, each loaded when first needed."""

import json
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import CueLensError
from ..records import Kind, Outcome, Run, Status
from ..scoring.verdicts import FINAL
from ..text import field_name
from . import marks, outcomes, runs, setups
from .choices import Choices
from .edits import Act, Edit, Target
from .outcomes import CODE, Packed
from .suspects import Suspects

Mask = NDArray[np.bool_]
NOT_ASKED = 255

_FROM = """FROM questions q JOIN revisions r ON r.question = q.id AND r.number = q.revision
           JOIN datasets d ON d.id = q.dataset LEFT JOIN clips c ON c.id = q.clip ORDER BY q.id"""
_BUILT_IN = {
    "id": "q.key",
    "dataset": "d.name",
    "task": "q.task",
    "group": "q.grp",
    "clip": "coalesce(c.name, '')",
    "video": "coalesce((SELECT named FROM views WHERE clip = q.clip AND position = 0), '')",
    "kind": "r.kind",
    "question": "r.text",
    "start": "coalesce(CAST(r.start AS TEXT), '')",
    "end": "coalesce(CAST(r.end AS TEXT), '')",
}
# A question's imported columns, and its clip's speaker.
_FIELDS = """CASE WHEN instr(c.fields, '"speaker"')
             THEN json_insert(q.fields, '$.speaker', coalesce(json_extract(c.fields, '$.speaker'), ''))
             ELSE q.fields END"""
_OF_QUESTIONS = frozenset(
    [
        "_columns",
        "_imported",
        "_imported_values",
        "clips",
        "rows_by_key",
        "keys_by_row",
        "field_names",
        "searchable",
        "options",
        "references",
        "choices",
    ]
)


class Column(NamedTuple):
    """A text per question, stored once per distinct text."""

    values: list[str]
    codes: NDArray[np.int64]

    def at(self, row: int) -> str:
        return self.values[int(self.codes[row - 1])]

    def spread(self, per_value: object) -> NDArray[np.generic]:
        """From one item per distinct text to one per question."""
        return np.asarray(per_value)[self.codes]


class Catalog:
    """Arrays have one item per question: the question with row id `n` is at `n - 1`."""

    def __init__(self, db: sqlite3.Connection, earlier: "Catalog | None" = None) -> None:
        """It takes over what an earlier one has read of the questions, if they have not changed since."""
        self._db = db
        self.size: int = db.execute("SELECT coalesce(max(id), 0) FROM questions").fetchone()[0]
        self._stamp: object = db.execute("SELECT value FROM meta WHERE key = 'questions'").fetchone(), self.size
        self._columns: dict[str, Column] = {}
        if earlier and earlier._stamp == self._stamp:
            vars(self).update({name: value for name, value in vars(earlier).items() if name in _OF_QUESTIONS})

    @cached_property
    def runs(self) -> list[Run]:
        return runs.load(self._db)

    @cached_property
    def setups(self) -> list[Run]:
        """The runs, with the settings that their answers and names imply."""
        return setups.all_completed(self._db, self.runs)

    @cached_property
    def benchmarks(self) -> dict[str, str]:
        """By dataset, for those that belong to one."""
        found = self._db.execute("SELECT name, json_extract(info, '$.benchmark') FROM datasets")
        return {dataset: benchmark for dataset, benchmark in found if benchmark}

    @cached_property
    def outcomes(self) -> dict[int, Packed]:
        return outcomes.load(self._db, self.runs)

    @cached_property
    def grid(self) -> NDArray[np.uint8]:
        """Final outcomes' codes by question and run, or NOT_ASKED. Repeats are right if most of them are."""
        grid = np.full((len(self.runs), self.size), NOT_ASKED, np.uint8)
        for line, run in zip(grid, self.runs, strict=True):
            packed = self.outcomes[run.row]
            at, codes = packed["question"] - 1, packed[FINAL]
            line[at] = codes
            if (np.diff(at) == 0).any():
                right = codes == CODE[Outcome.RIGHT]
                line[at[~right]] = codes[~right]
                line[np.bincount(at, right * 2 - 1, self.size) > 0] = CODE[Outcome.RIGHT]
        return grid.T

    @cached_property
    def edits(self) -> list[Edit]:
        """Those in force."""
        return marks.all_in_force(self._db)

    def named(self, action: Act) -> dict[str, Any]:
        """The study's sets, reels or saved queries, by name."""
        return {edit.name: edit.value for edit in self.edits if edit.action == action}

    def members(self, action: Act, fits: Callable[[str], bool]) -> list[Target]:
        """Of the sets or reels whose names fit."""
        return [Target(*member) for name, own in self.named(action).items() if fits(name) for member in own["members"]]

    def mask_of(self, targets: Iterable[Target]) -> Mask:
        """The questions of these targets, as far as the study has them."""
        found = np.zeros(self.size, bool)
        found[[row - 1 for target in targets if (row := self.rows_by_key.get(target.key))]] = True
        return found

    def has_status(self, status: Status) -> Mask:
        found = np.zeros(self.size, bool)
        found[[row - 1 for row, own in self._statuses if own == status]] = True
        return found

    @cached_property
    def _statuses(self) -> list[tuple[int, str]]:
        return self._db.execute("SELECT id, status FROM questions WHERE status != ''").fetchall()

    @cached_property
    def clips(self) -> NDArray[np.int64]:
        """A number that questions about one clip share. A question with no clip has its own."""
        found = self._db.execute("SELECT coalesce(clip, -id) FROM questions ORDER BY id")
        return np.unique(np.array([clip for (clip,) in found], np.int64), return_inverse=True)[1]

    @cached_property
    def rows_by_key(self) -> dict[tuple[str, str], int]:
        found = self._db.execute("SELECT d.name, q.key, q.id FROM questions q JOIN datasets d ON d.id = q.dataset")
        return {(dataset, key): row for dataset, key, row in found}

    @cached_property
    def keys_by_row(self) -> dict[int, tuple[str, str]]:
        return {row: key for key, row in self.rows_by_key.items()}

    @cached_property
    def _imported(self) -> Column:
        return self._read(_FIELDS)

    @cached_property
    def _imported_values(self) -> list[dict[str, str]]:
        parsed = [json.loads(text) for text in self._imported.values]
        names = {name: field_name(name) for name in set().union(*parsed)}
        return [{names[name]: value for name, value in fields.items()} for fields in parsed]

    @cached_property
    def field_names(self) -> list[str]:
        return [*_BUILT_IN, *sorted(set().union(*self._imported_values) - set(_BUILT_IN))]

    @cached_property
    def searchable(self) -> list[str]:
        """All the words of each question, in lower case."""
        found = self._db.execute(f"SELECT q.key, r.text, r.options, r.refs, q.task, coalesce(c.name, '') {_FROM}")
        return ["\n".join(parts).casefold() for parts in found]

    @cached_property
    def options(self) -> Column:
        """As JSON."""
        return self._read("r.options")

    @cached_property
    def references(self) -> Column:
        """As JSON."""
        return self._read("r.refs")

    @cached_property
    def choices(self) -> Choices:
        return Choices(self._db.execute(f"SELECT r.options, r.refs {_FROM}"))

    @cached_property
    def suspects(self) -> Suspects:
        return Suspects(self.setups, self.outcomes, self.choices, np.arange(1, self.size + 1))

    def suspects_in(self, row: int) -> Suspects:
        """For one question, without working through the rest."""
        found = self._db.execute(
            """SELECT options, refs FROM questions q JOIN revisions r ON r.question = q.id AND r.number = q.revision
               WHERE q.id = ?""",
            (row,),
        )
        own = {
            run: packed[bisect_left(packed["question"], row) : bisect_right(packed["question"], row)]
            for run, packed in self.outcomes.items()
        }
        return Suspects(self.setups, own, Choices(found), np.array([row]))

    def column(self, name: str) -> Column:
        name = field_name(name)
        if name not in self._columns:
            if name in _BUILT_IN:
                self._columns[name] = self._read(_BUILT_IN[name])
            elif name in self.field_names:
                distinct = _column([fields.get(name, "") for fields in self._imported_values])
                self._columns[name] = Column(distinct.values, distinct.codes[self._imported.codes])
            else:
                raise CueLensError(f'There is no field "{name}". This study has: {", ".join(self.field_names)}.')
        return self._columns[name]

    def is_kind(self, kind: Kind) -> Mask:
        kinds = self.column("kind")
        return kinds.spread([own == kind for own in kinds.values]).astype(bool)

    def find_question(self, name: str) -> int:
        """The row of `dataset/id`, or of a bare id that only one dataset has."""
        for (row,) in self._db.execute(
            "SELECT q.id FROM datasets d JOIN questions q ON q.dataset = d.id "
            "AND q.key = substr(?1, length(d.name) + 2) "
            "WHERE substr(?1, 1, length(d.name) + 1) = d.name || '/'",
            (name,),
        ):
            return int(row)
        found = self._db.execute(
            "SELECT q.id, d.name FROM datasets d JOIN questions q ON q.dataset = d.id AND q.key = ?", (name,)
        ).fetchall()
        if not found:
            raise CueLensError(f'There is no question "{name}" in this study.')
        if len(found) > 1:
            keys = " or ".join(f"{dataset}/{name}" for _, dataset in found)
            raise CueLensError(f'Several datasets have a question "{name}". Write {keys}.')
        return int(found[0][0])

    def find_run(self, name: str) -> Run:
        return runs.find(self.runs, name)

    def _read(self, expression: str) -> Column:
        return _column([text for (text,) in self._db.execute(f"SELECT {expression} {_FROM}")])


def _column(texts: list[str]) -> Column:
    codes: dict[str, int] = {}
    coded = np.array([codes.setdefault(text, len(codes)) for text in texts], np.int64)
    return Column(list(codes), coded)
