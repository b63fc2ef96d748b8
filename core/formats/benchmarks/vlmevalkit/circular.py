"""VLMEvalKit's circular datasets, which ask a question once for each rotation of its options.

A rotation's index is the question's plus a multiple of a million, and the question is right only if all of them are.
"""

import re
from collections import defaultdict

from cuelens.core.formats.benchmarks import harness_verdicts
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.records import Question, Verdict
from cuelens.core.text import count_of

from .file_names import HARNESS

_STEP = 1_000_000
_LETTER = re.compile(r"\s*\(?([A-Z])(?:[.):].*|\s*)", re.S)


def fold_rotations(contents: Contents) -> None:
    """Leaves one answer for each question, with its rotations' replies as fields."""
    later = [row for row in contents.answers if (row.about.position or 0) >= _STEP]
    firsts = {row.about.position: row for row in contents.answers} if later else {}
    rotations: dict[int, list[AnswerRow]] = defaultdict(list)
    for row in later:
        position = (row.about.position or 0) % _STEP
        if position in firsts and _is_rotation(row.about, firsts[position].about):
            rotations[position].append(row)
    if not rotations:
        return
    undecided = 0
    for position, others in rotations.items():
        reply = firsts[position].reply
        replies = {f"rotation {(row.about.position or 0) // _STEP}": row.reply.response for row in others}
        reply.fields = {**(reply.fields or {}), **replies}
        reply.recorded = reply.recorded or _verdict([firsts[position], *others])
        undecided += reply.recorded is None
    folded = {row.about.id for others in rotations.values() for row in others}
    contents.answers = [row for row in contents.answers if row.about.id not in folded]
    contents.questions = [question for question in contents.questions if question.id not in folded]
    note = f"{count_of(len(folded), 'row')} repeat a question with its options rotated. It is right only if all are."
    if undecided:
        note += f" For {undecided:,} that takes the harness's scored copy; without it only their first order counts."
    contents.notes.append(note)


def _is_rotation(one: Question, other: Question) -> bool:
    texts = [sorted(text for _, text in question.options) for question in (one, other)]
    return bool(one.options) and one.text == other.text and texts[0] == texts[1]


def _verdict(rows: list[AnswerRow]) -> Verdict | None:
    """Where the replies start with their letters. The harness asks a judge about any others."""
    letters = [found and found[1] for found in (_LETTER.fullmatch(row.reply.response) for row in rows)]
    for at, (row, letter) in enumerate(zip(rows, letters, strict=True)):
        if letter and row.about.references and letter not in row.about.references:
            reason = f"rotation {at} of the options was answered wrongly" if at else ""
            return harness_verdicts.signed(harness_verdicts.verdict(False, reason=reason), HARNESS)
    is_right = all(letter in row.about.references for row, letter in zip(rows, letters, strict=True))
    return harness_verdicts.signed(harness_verdicts.verdict(True), HARNESS) if is_right else None
