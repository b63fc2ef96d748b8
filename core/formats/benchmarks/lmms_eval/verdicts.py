"""The reference and the verdict of each sample in a log of lmms-eval, by the task's metric."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cuelens.core.formats.benchmarks import harness_verdicts
from cuelens.core.formats.benchmarks.definitions import name_key
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.json_files import dig
from cuelens.core.records import Option, Outcome, Question, Reply, Verdict

from .metrics import METRICS, VALUE, Metric, Record, letter_at

_NOT_METRICS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "input", "input_media", "token_counts"}
    | {"submission", "doc_hash", "prompt_hash", "target_hash"}
)
# A task that names a column or function which does not exist gets that name as the target of every sample.
_NO_TARGET = re.compile(r"answer|gt_option|utils\.\w+")
# LongVideoBench's test split has the position -1, whose letter comes out as "@".
WITHHELD = cells.BLANK | {"-1", "@"}
_MANY_ZEROS = 20  # fewer replies than this may all deserve a mark of 0


class Scored(NamedTuple):
    """A sample's metric, and its object."""

    metric: Metric
    record: Record


def details_of(row: Row) -> dict[str, Any]:
    """All of a sample's metric objects as one. TemporalBench nests the dataset's row in its own, as `item`."""
    merged: dict[str, Any] = {}
    for key, value in reversed(row.items()):
        if key not in _NOT_METRICS and isinstance(value, dict):
            merged |= value
    item = merged.get("item")
    return item | merged if isinstance(item, dict) else merged


def given_reference(row: Row, scored: Scored | None) -> Any:
    """As the log has it: a letter, a position or a text. None if the log does not hold it."""
    if scored and (reference := scored.record.get(scored.metric.rule.reference)) is not None:
        return reference
    target = row.get("target")
    return None if isinstance(target, str) and _NO_TARGET.fullmatch(target) else target


def references(given: Any, options: tuple[Option, ...], first_position: int | None) -> tuple[str, ...]:
    """`first_position` is what the first option is called, where references are positions."""
    text = cell_text(given).strip()
    if first_position is not None and re.fullmatch("[0-9]{1,2}", text):
        letter = letter_at(int(text) - first_position)
        return (letter if letter and (not options or letter in dict(options)) else text,)
    value = cells.unpacked(given)
    if not options:
        is_plain = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return tuple(cells.split_items(value if is_plain else [given]))
    found = cells.parse_references(value, options)
    return () if text.casefold() in WITHHELD and not set(found) & dict(options).keys() else found


def numbering(numbered: Sequence[tuple[str, tuple[Option, ...]]]) -> list[int | None]:
    """The ways to read a log's numeric targets, each with its options, that fit them all and give different answers.

    None is as the options' texts, and 0 or 1 is as positions from there. Tasks count from 0 unless that cannot be.
    """
    ways: dict[tuple[tuple[str, ...], ...], int | None] = {}
    for first in (None, 0, 1):
        found = tuple(references(target, options, first) for target, options in numbered)
        if all(keys and keys[0] in dict(options) for keys, (_, options) in zip(found, numbered, strict=True)):
            ways.setdefault(found, first)
            if first == 0:
                break
    return list(ways.values())


class Verdicts:
    """For one log. It counts the samples that get no verdict, for the report."""

    def __init__(self, task: str, rows: Sequence[Row]) -> None:
        self._author = f"lmms-eval {task}"
        self._total = len(rows)
        self._task = name_key(task)
        keys = set().union(*rows)
        self._keys = sorted(keys - _NOT_METRICS)
        self._metrics = [metric for metric in METRICS if metric.key in keys]
        self._unknown = self._withheld = 0
        self._has_judge = False
        self._notes: dict[str, None] = {}

    def metric_of(self, row: Row, details: dict[str, Any]) -> Scored | None:
        for metric in self._metrics:
            if (value := row.get(metric.key)) is None:
                continue
            record = details | value if isinstance(value, dict) else {VALUE: value}
            is_named = metric.task in self._task if metric.task else not metric.telltale
            is_meant = is_named or (metric.telltale and (metric.telltale in record or metric.telltale in row))
            if is_meant and all(field in record for field in metric.rule.fields):
                return Scored(metric, record)
        return None

    def verdict(self, row: Row, scored: Scored | None, about: Question, reply: str) -> Verdict | None:
        """`reply` is what the metric was given: the reply after the task's filters."""
        found = scored.metric.rule.read(scored.record) if scored else None
        if scored is None or found is None:
            self._unknown += 1
            return None
        if found.outcome is not Outcome.RIGHT and is_withheld(row, scored, about.options):
            self._withheld += 1
            return None
        self._notes[scored.metric.rule.note] = None
        self._has_judge |= scored.metric.rule.has_judge
        parser = scored.metric.parser
        reply = cell_text(dig(scored.record, "pred_dict", "response")) or reply  # FALCONBench's replies in JSON
        picked = found.reading or not found.derived  # some versions of a task store "no answer" in place of a guess
        fault = parser.fault if parser and picked and parser.guesses(reply, about.options) else ""
        return harness_verdicts.signed(found, self._author, fault)

    def mark_absent_judge(self, replies: Sequence[Reply]) -> None:
        """Most tasks store a failed call to the judge as a mark of 0. Only a whole log of them gives that away."""
        given = [reply.recorded for reply in replies if reply.recorded]
        if self._has_judge and len(given) >= _MANY_ZEROS and all(verdict.score == 0 for verdict in given):
            for reply in replies:
                if reply.recorded and not reply.recorded.fault:
                    reply.recorded = reply.recorded._replace(
                        fault="every mark is 0, as when the judge cannot be reached"
                    )

    def notes(self) -> list[str]:
        notes = [note for note in self._notes if note]
        if self._unknown and self._keys:
            notes.append(harness_verdicts.unknown_note(self._keys, self._unknown, self._total))
        if self._withheld:
            notes.append(harness_verdicts.withheld_note(self._withheld))
        return notes


def is_withheld(row: Row, scored: Scored, options: tuple[Option, ...]) -> bool:
    """Whether the reference is a stand-in such as "NA", as in a test split whose answers are secret."""
    given = given_reference(row, scored)
    if given is None or cell_text(given).strip().casefold() not in WITHHELD:
        return False
    return not references(given, options, None) if options else not scored.metric.rule.is_open
