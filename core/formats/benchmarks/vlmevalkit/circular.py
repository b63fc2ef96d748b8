"""Merges the rows of VLMEvalKit's circular datasets, which ask a question once for each rotation of its options.

A rotation's index is the question's plus a multiple of a million, and the question is right only if all of them are.
"""

import re
from collections import defaultdict
from dataclasses import replace

from cuelens.core.formats.benchmarks import harness_verdicts
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.records import Outcome, Question, Verdict, VerdictSource
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.text import count_of

from .file_names import HARNESS

_INDEX_STEP = 1_000_000
_LEADING_LETTER = re.compile(r"\s*\(?([A-Z])(?:[.):].*|\s*)", re.S)


def merge_rotations(contents: Contents) -> None:
    """Leaves one answer for each question, with its rotations' replies as fields."""
    later = [row for row in contents.answers if _index(row) >= _INDEX_STEP]
    if not later:
        return
    by_index = {row.about.position: row for row in contents.answers}
    rotations: dict[int, list[AnswerRow]] = defaultdict(list)
    for row in later:
        index = _index(row) % _INDEX_STEP
        if index in by_index and _is_rotation(row.about, by_index[index].about):
            rotations[index].append(row)
    if not rotations:
        return
    contents.unmerged = [_by_itself(row, by_index.get(_index(row) % _INDEX_STEP, row)) for row in contents.answers]
    for index, rows in rotations.items():
        reply = by_index[index].reply
        responses = {f"rotation {_index(row) // _INDEX_STEP}": row.reply.response for row in rows}
        reply.fields = {**(reply.fields or {}), **responses}
        reply.recorded = reply.recorded or _joint_verdict([by_index[index], *rows])
        if reply.recorded is None:
            reply.judged = _verdict_by_rules([by_index[index], *rows])
    merged = {row.about.id for rows in rotations.values() for row in rows}
    contents.answers = [row for row in contents.answers if row.about.id not in merged]
    contents.questions = [question for question in contents.questions if question.id not in merged]
    note = f"{count_of(len(merged), 'row')} repeat a question with its options rotated. It is right only if all are."
    contents.notes.append(note)


def _by_itself(row: AnswerRow, first: AnswerRow) -> AnswerRow:
    """Returns a copy of one rotation's answer with its own verdict, or with the one that the file records for all."""
    recorded = row.reply.recorded or first.reply.recorded or _joint_verdict([row])
    return replace(row, reply=replace(row.reply, recorded=recorded))


def _index(row: AnswerRow) -> int:
    return row.about.position or 0


def _is_rotation(question: Question, original: Question) -> bool:
    texts = sorted(text for _, text in question.options)
    return bool(texts) and question.text == original.text and texts == sorted(text for _, text in original.options)


def _verdict_by_rules(rows: list[AnswerRow]) -> Verdict | None:
    """Returns a verdict that overrules the first rotation's, if CueLens's rules find that right and another not."""
    first, *others = (rule_verdict(row.about, row.reply.response).outcome for row in rows)
    failed = next((rotation for rotation, outcome in enumerate(others, 1) if outcome is not Outcome.RIGHT), None)
    if first is not Outcome.RIGHT or failed is None:
        return None
    reason = f"the reply to rotation {failed} of the options is {others[failed - 1]}"
    return Verdict(VerdictSource.JUDGE, Outcome.WRONG, "the rules on every rotation", reason=reason)


def _joint_verdict(rows: list[AnswerRow]) -> Verdict | None:
    """Returns the verdict on all rotations, if the replies' letters settle it. The harness asks a judge otherwise."""
    letters = [match and match[1] for match in (_LEADING_LETTER.fullmatch(row.reply.response) for row in rows)]
    for rotation, (row, letter) in enumerate(zip(rows, letters, strict=True)):
        if letter and row.about.references and letter not in row.about.references:
            reason = f"rotation {rotation} of the options was answered wrongly" if rotation else ""
            return harness_verdicts.with_author(harness_verdicts.verdict(False, reason=reason), HARNESS)
    is_right = all(letter in row.about.references for row, letter in zip(rows, letters, strict=True))
    return harness_verdicts.with_author(harness_verdicts.verdict(True), HARNESS) if is_right else None
