"""A study's questions and outcomes as arrays in memory, each loaded when first needed."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.records import Edit, EditAction, EditTarget, Kind, Outcome, Run, Status
from cuelens.core.study import outcomes, runs
from cuelens.core.study.catalog_loader import read_per_question
from cuelens.core.study.runs import most_frames
from cuelens.core.study.write_tracker import TrackedWrites
from cuelens.core.text import normalise_name

from . import outcomes as run_outcomes
from . import run_setups
from .columns import Column
from .edit_index import EditIndex
from .haystack import Haystack
from .option_arrays import OptionArrays
from .outcomes import OUTCOME_CODES, PackedByRun, PackedOutcomes, RunOutcomes
from .run_setups import find_run
from .suspects import Suspects

Mask = NDArray[np.bool_]
NOT_ASKED = 255

_BUILT_IN = {
    "id": "q.key",
    "dataset": "q.dataset",
    "task": "q.task",
    "group": "q.grp",
    "clip": "coalesce(c.name, '')",
    "video": "coalesce((SELECT named FROM views WHERE clip = q.clip AND position = 0), '')",
    "kind": "r.kind",
    "question": "r.text",
    "start": "coalesce(CAST(r.start AS TEXT), '')",
    "end": "coalesce(CAST(r.end AS TEXT), '')",
}
# A question's imported columns, and its clip's speaker. Joining nothing on makes text of SQLite's JSON.
_FIELDS = """CASE WHEN instr(c.fields, '"speaker"')
             THEN json_insert(q.fields, '$.speaker', coalesce(json_extract(c.fields, '$.speaker'), '')) || ''
             ELSE q.fields END"""
_OF_QUESTIONS = frozenset(
    [
        "_columns",
        "_imported",
        "_ledger",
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


class Catalog:
    """Arrays have one item per question: the question with row id `n` is at `n - 1`."""

    def __init__(
        self, db: sqlite3.Connection, earlier: "Catalog | None" = None, written: TrackedWrites | None = None
    ) -> None:
        """It takes over what an earlier one has read of the questions, if they have not changed since.

        Where it is known what has been `written` since, it also takes the statuses and the runs that are untouched.
        """
        self._db = db
        self.size: int = db.execute("SELECT coalesce(max(id), 0) FROM questions").fetchone()[0]
        self._stamp: object = db.execute("SELECT value FROM meta WHERE key = 'questions'").fetchone(), self.size
        self._columns: dict[str, Column] = {}
        self._ledger: EditIndex | None = None  # the newest that was read
        self._statuses: dict[str, NDArray[np.int64]] | None = None
        self._frames: dict[int, int | None] = {}
        self._outcomes: dict[int, RunOutcomes] = {}
        # Held so that those which turn out the same keep what has been worked out from them.
        self._former: dict[int, RunOutcomes] = earlier._former | earlier._outcomes if earlier else {}
        if earlier and written:
            self._statuses = None if written.statuses else earlier._statuses
            self._frames = {run: own for run, own in earlier._frames.items() if run not in written.runs}
            self._outcomes = {run: own for run, own in earlier._outcomes.items() if run not in written.runs}
        if earlier and earlier._stamp == self._stamp:
            vars(self).update({name: value for name, value in vars(earlier).items() if name in _OF_QUESTIONS})

    @cached_property
    def runs(self) -> list[Run]:
        return runs.load(self._db)

    @cached_property
    def setups(self) -> list[Run]:
        """The runs, with the settings that their answers and names imply."""
        self._frames |= {run.row: most_frames(self._db, run) for run in self.runs if run.row not in self._frames}
        return run_setups.imply_all_settings(self.runs, self._frames)

    @cached_property
    def benchmarks(self) -> dict[str, str]:
        """By dataset, for those that belong to one."""
        found = self._db.execute("SELECT name, json_extract(info, '$.benchmark') FROM datasets")
        return {dataset: benchmark for dataset, benchmark in found if benchmark}

    @cached_property
    def marked_runs(self) -> set[int]:
        """The rows of the runs in which some recorded verdict has a mark."""
        found = self._db.execute("SELECT DISTINCT run FROM verdicts WHERE score IS NOT NULL AND source = 'recorded'")
        return {row for (row,) in found}

    @cached_property
    def judges(self) -> list[str]:
        return sorted(
            name for (name,) in self._db.execute("SELECT DISTINCT author FROM verdicts WHERE source = 'judge'")
        )

    @property
    def outcomes(self) -> PackedByRun:
        return PackedByRun(self.runs, self.outcomes_of)

    def outcomes_of(self, run: Run) -> RunOutcomes:
        if run.row not in self._outcomes:
            found = self._db.execute("SELECT packed FROM outcomes WHERE run = ?", (run.row,)).fetchone()
            data = self._unstored[run.row].tobytes() if not found or run.row in self._outdated else found[0]
            self._outcomes[run.row] = self._former[run.row] = run_outcomes.shared(run, data)
        return self._outcomes[run.row]

    @cached_property
    def _outdated(self) -> set[int]:
        return {run.row for run in outcomes.outdated(self._db, self.runs)}

    @cached_property
    def _unstored(self) -> dict[int, PackedOutcomes]:
        return outcomes.load(self._db, self.runs)

    def codes(self, runs: Sequence[Run], verdicts: str) -> NDArray[np.uint8]:
        """Outcomes' codes by run and question, or NOT_ASKED. Repeats add up as in `RunSummary.outcome`."""
        grid = np.full((len(runs), self.size), NOT_ASKED, np.uint8)
        for line, own in zip(grid, map(self.outcomes_of, runs), strict=True):
            line[own.where] = codes = own[verdicts]
            if own.has_repeats:
                cells = (own["question"].astype(np.int64) - 1) * len(OUTCOME_CODES) + codes
                counts = np.bincount(cells, minlength=self.size * len(OUTCOME_CODES)).reshape(self.size, -1)
                right = counts[:, OUTCOME_CODES[Outcome.RIGHT]].copy()
                counts[:, [OUTCOME_CODES[Outcome.RIGHT], OUTCOME_CODES[Outcome.MISSING]]] = 0
                others = counts.sum(axis=1)
                line[others > 0] = counts.argmax(axis=1)[others > 0]
                line[right > others] = OUTCOME_CODES[Outcome.RIGHT]
        return grid

    @cached_property
    def edit_index(self) -> EditIndex:
        self._ledger = EditIndex(self._db, self.size, self._ledger)
        return self._ledger

    @property
    def edits(self) -> list[Edit]:
        """Those in force, oldest first."""
        return self.edit_index.edits

    def named(self, action: EditAction) -> dict[str, Any]:
        """The study's sets, reels or saved queries, by name."""
        return {edit.name: edit.value for edit in self.edits if edit.action == action}

    def members(self, action: EditAction, fits: Callable[[str], bool]) -> list[EditTarget]:
        """Of the sets or reels whose names fit."""
        return [
            EditTarget(*member) for name, own in self.named(action).items() if fits(name) for member in own["members"]
        ]

    def mask_of(self, targets: Iterable[EditTarget]) -> Mask:
        """The questions of these targets, as far as the study has them."""
        found = np.zeros(self.size, bool)
        found[[row - 1 for target in targets if (row := self.rows_by_key.get(target.key))]] = True
        return found

    def has_status(self, status: Status) -> Mask:
        if self._statuses is None:
            query = "SELECT status, json_group_array(id - 1) FROM questions WHERE status != '' GROUP BY status"
            self._statuses = {own: np.array(json.loads(places)) for own, places in self._db.execute(query)}
        found = np.zeros(self.size, bool)
        found[self._statuses.get(status, [])] = True
        return found

    @cached_property
    def clips(self) -> NDArray[np.int64]:
        """A number that questions about one clip share. A question with no clip has its own."""
        return np.unique(np.array(self._each("coalesce(q.clip, -q.id)"), np.int64), return_inverse=True)[1]

    @cached_property
    def rows_by_key(self) -> dict[tuple[str, str], int]:
        datasets = self.column("dataset")
        keys = zip(map(datasets.values.__getitem__, datasets.codes.tolist()), self._each("q.key"), strict=True)
        return {key: row for row, key in enumerate(keys, 1)}

    @cached_property
    def keys_by_row(self) -> dict[int, tuple[str, str]]:
        return {row: key for key, row in self.rows_by_key.items()}

    @cached_property
    def _imported(self) -> Column:
        return self._read(_FIELDS)

    @cached_property
    def _imported_values(self) -> list[dict[str, str]]:
        parsed = [json.loads(text) for text in self._imported.values]
        names = {name: normalise_name(name) for name in set().union(*parsed)}
        return [{names[name]: value for name, value in fields.items()} for fields in parsed]

    @cached_property
    def field_names(self) -> list[str]:
        return [*_BUILT_IN, *sorted(set().union(*self._imported_values) - set(_BUILT_IN))]

    @cached_property
    def searchable(self) -> Haystack:
        """All the words of each question."""
        parts = ("q.key", "r.text", "r.options", "r.refs", "q.task", _BUILT_IN["clip"])
        return Haystack(self._each(" || char(10) || ".join(parts)))

    @cached_property
    def options(self) -> Column:
        """As JSON."""
        return self._read("r.options")

    @cached_property
    def references(self) -> Column:
        """As JSON."""
        return self._read("r.refs")

    @cached_property
    def choices(self) -> OptionArrays:
        return OptionArrays(self.options, self.references)

    @cached_property
    def suspects(self) -> Suspects:
        return Suspects(self.setups, {run.row: self.outcomes_of(run) for run in self.runs}, self.choices)

    def column(self, name: str) -> Column:
        name = normalise_name(name)
        if name not in self._columns:
            if name == "dataset":  # every window needs it, and numbers are quicker to read than names
                ids, names = self._read(_BUILT_IN[name]), dict(self._db.execute("SELECT id, name FROM datasets"))
                self._columns[name] = Column([names[own] for own in ids.values], ids.codes)
            elif name in _BUILT_IN:
                self._columns[name] = self._read(_BUILT_IN[name])
            elif name in self.field_names:
                distinct = Column.of([fields.get(name, "") for fields in self._imported_values])
                self._columns[name] = Column(distinct.values, distinct.codes[self._imported.codes])
            else:
                raise CueLensError(f'There is no field "{name}". This study has: {", ".join(self.field_names)}.')
        return self._columns[name]

    def is_kind(self, kind: Kind) -> Mask:
        kinds = self.column("kind")
        return kinds.spread([own == kind for own in kinds.values])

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
        return find_run(self.runs, name)

    def _read(self, expression: str) -> Column:
        return Column.of(self._each(expression))

    def _each(self, expression: str) -> list[Any]:
        return read_per_question(self._db, self.size, expression)
