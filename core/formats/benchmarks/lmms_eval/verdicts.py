"""Finds the metric of each sample in a log of lmms-eval, and by that, its reference and its verdict."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from cuelens.core.formats.benchmarks import harness_verdicts
from cuelens.core.formats.benchmarks.definitions import name_key
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.json_files import dig
from cuelens.core.records import Option, Outcome, Question, Reply, Verdict

from .metrics import FAILED_JUDGE, METRICS, VALUE, Metric, MetricRecord, letter_at

_NOT_METRICS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "input", "input_media", "token_counts"}
    | {"submission", "doc_hash", "prompt_hash", "target_hash"}
)
# A task that names a column or function which does not exist gets that name as the target of every sample.
_NO_TARGET = re.compile(r"answer|gt_option|utils\.\w+")
# What stands for a secret reference. LongVideoBench's test split has the position -1, whose letter comes out as "@".
WITHHELD = cells.BLANK | {"-1", "@"}
_TOO_UNLIKELY = 1e-6  # far below the usual levels, since like questions stand together
_MANY_ZEROS = 20  # fewer replies than this may all deserve a mark of 0


class SampleScore(NamedTuple):
    """The metric that decides a sample, and the sample's object for it."""

    metric: Metric
    record: MetricRecord


def merge_metric_objects(row: Row) -> dict[str, Any]:
    """Returns all of a sample's metric objects as one. TemporalBench nests the dataset's row in its own, as `item`."""
    merged: dict[str, Any] = {}
    for key, value in reversed(row.items()):
        if key not in _NOT_METRICS and isinstance(value, dict):
            merged |= value
    dataset_row = merged.get("item")
    return dataset_row | merged if isinstance(dataset_row, dict) else merged


def raw_reference(row: Row, score: SampleScore | None) -> Any:
    """Returns the reference as the log has it: a letter, a position or a text, or None if the log lacks it."""
    if score and (reference := score.record.get(score.metric.rule.reference)) is not None:
        return reference
    target = row.get("target")
    return None if isinstance(target, str) and _NO_TARGET.fullmatch(target) else target


def parse_reference(raw: Any, options: tuple[Option, ...], first_position: int | None) -> tuple[str, ...]:
    """Returns a sample's references. Where numbers are positions, `first_position` is the first option's."""
    text = cell_text(raw).strip()
    if first_position is not None and re.fullmatch("[0-9]{1,2}", text):
        letter = letter_at(int(text) - first_position)
        return (letter if letter and (not options or letter in dict(options)) else text,)
    value = cells.parse_nested(raw)
    if not options:
        is_list_of_texts = isinstance(value, list) and all(isinstance(member, str) for member in value)
        return tuple(cells.split_items(value if is_list_of_texts else [raw]))
    references = cells.parse_references(value, options)
    return () if text.casefold() in WITHHELD and not set(references) & dict(options).keys() else references


def is_withheld(row: Row, score: SampleScore, options: tuple[Option, ...]) -> bool:
    """Returns whether the reference is a placeholder such as "NA", as in a test split whose answers are secret."""
    raw = raw_reference(row, score)
    if raw is None or cell_text(raw).strip().casefold() not in WITHHELD:
        return False
    return not parse_reference(raw, options, None) if options else not score.metric.rule.is_open


def fitting_numberings(targets: Sequence[tuple[str, tuple[Option, ...]]]) -> list[int | None]:
    """Returns the ways to read numeric targets, each with its options, that fit them all and give different answers.

    None is as the options' texts, and 0 or 1 is as positions from there. Tasks count from 0 unless that cannot be.
    """
    by_result: dict[tuple[tuple[str, ...], ...], int | None] = {}
    for first in (None, 0, 1):
        result = tuple(parse_reference(target, options, first) for target, options in targets)
        if all(keys and keys[0] in dict(options) for keys, (_, options) in zip(result, targets, strict=True)):
            by_result.setdefault(result, first)
            if first == 0:
                break
    return list(by_result.values())


class LogVerdicts:
    """Makes the verdicts of one log. It counts the samples that get none, for the report."""

    def __init__(self, task: str, rows: Sequence[Row]) -> None:
        self._author = f"lmms-eval {task}"
        self._total = len(rows)
        self._task_key = name_key(task)
        keys = set().union(*rows)
        self._metric_keys = sorted(keys - _NOT_METRICS)
        self._metrics = [metric for metric in METRICS if metric.key in keys]
        judged = [metric.key for metric in self._metrics if metric.rule.has_judge]
        marks = [mark for key in set(judged) for row in rows if (mark := dig(row, key, "score"))]
        # ActivityNet-QA and Video-ChatGPT write their judge's marks as decimals, and a failed call as a bare 0.
        self._has_decimal_marks = bool(marks) and all(isinstance(mark, float) for mark in marks)
        self._unknown = self._withheld = 0
        self._has_judge = False
        self._notes: dict[str, None] = {}  # as an ordered set

    def score_of(self, row: Row, merged_metrics: dict[str, Any]) -> SampleScore | None:
        """Returns the first known metric that fits a sample."""
        for metric in self._metrics:
            if (value := row.get(metric.key)) is None:
                continue
            record = merged_metrics | value if isinstance(value, dict) else {VALUE: value}
            fits_task = metric.task in self._task_key if metric.task else not metric.identifying_field
            is_meant = fits_task or (
                metric.identifying_field and (metric.identifying_field in record or metric.identifying_field in row)
            )
            if is_meant and all(field in record for field in metric.rule.fields):
                return SampleScore(metric, record)
        return None

    def verdict(self, row: Row, score: SampleScore | None, question: Question, reply: str) -> Verdict | None:
        """Returns a sample's verdict. `reply` is what the metric was given: the reply after the task's filters."""
        verdict = score.metric.rule.read(score.record) if score else None
        if score is None or verdict is None:
            self._unknown += 1
            return None
        if verdict.outcome is not Outcome.RIGHT and is_withheld(row, score, question.options):
            self._withheld += 1
            return None
        self._notes[score.metric.rule.note] = None
        self._has_judge |= score.metric.rule.has_judge
        parser = score.metric.parser
        reply = cell_text(dig(score.record, "pred_dict", "response")) or reply  # FALCONBench's replies in JSON
        has_pick = verdict.reading or not verdict.derived  # some versions of a task store "no answer" and do not guess
        fault = parser.fault if parser and has_pick and parser.had_to_guess(reply, question.options) else ""
        is_bare_zero = verdict.score == 0 and isinstance(score.record.get("score"), int)
        if is_bare_zero and self._has_decimal_marks and score.metric.rule.has_judge and not verdict.reason:
            fault = FAILED_JUDGE
        return harness_verdicts.with_author(verdict, self._author, fault)

    def flag_absent_judge(self, replies: Sequence[Reply]) -> None:
        """Marks the verdicts as faulty where a judge gave many replies in a row 0, as most tasks store a failed call.

        That is so if they are all of the log, or more in a row than the share of zeros in its rest would give by luck.
        """
        if not self._has_judge:
            return
        judged = [(reply, reply.recorded) for reply in replies if reply.recorded]
        zeros = sum(verdict.score == 0 for _, verdict in judged)
        for is_zero, group in groupby(judged, lambda pair: pair[1].score == 0):
            stretch = list(group)
            count, rest = len(stretch), len(judged) - len(stretch)
            if not is_zero or count < _MANY_ZEROS:
                continue
            by_luck = len(judged) * ((zeros - count + 1) / (rest + 2)) ** count
            has_trace = self._has_decimal_marks or any(verdict.reason for _, verdict in stretch)
            if not rest or (rest >= _MANY_ZEROS and by_luck < _TOO_UNLIKELY and not has_trace):
                fault = f"{count:,} marks in a row are 0, as when the judge cannot be reached"
                for reply, verdict in stretch:
                    reply.recorded = verdict._replace(fault=verdict.fault or fault)

    def notes(self) -> list[str]:
        """Returns the report's notes, once every sample has been read."""
        notes = [note for note in self._notes if note]
        if self._unknown and self._metric_keys:
            notes.append(harness_verdicts.unknown_metric_note(self._metric_keys, self._unknown, self._total))
        if self._withheld:
            notes.append(harness_verdicts.withheld_note(self._withheld))
        return notes
