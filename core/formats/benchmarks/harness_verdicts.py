"""The kinds of value that harnesses score a reply with, as verdicts, and the markers of their failed calls.

Each function returns None for a value that is not of its kind. The caller adds the verdict's author.
"""

import re
from functools import lru_cache
from typing import Any

from cuelens.core.formats.tables.table import cell_text
from cuelens.core.records import Outcome, Reply, Verdict, VerdictSource
from cuelens.core.text import count_of, parse_number

_FAILED_CALL = re.compile(
    r"""\s*(?:
        \[(?:LMMS_EVAL_REQUEST_FAILED|LMMS_EVAL_BUDGET_EXCEEDED|SAFETY_BLOCKED|GENERATION_FAILED|ERROR\])  # lmms-eval
        | Video\ .{1,1000}\ (?:can\ not\ load|generate\ failed),\ check\ the\ source  # its LLaVA-Video and Oryx
        | (?:Batch\ failed|Can\ not\ infer\ the\ answer\.)$  # its batches for OpenAI, and its MovieChat
        | Fail(?:ed)?\ to\ obtain\ answer | .{0,40}Failed\ to\ obtain\ answer\ via\ API  # VLMEvalKit
        | (?:ERROR|\w*Error|\w*Exception)(?:\s*$|:|\ code:)  # an adapter of the user's own, which stored the exception
    )""",
    re.VERBOSE,
)
_TRUTH = {"true": 1.0, "false": 0.0}


def number_in(value: Any) -> float | None:
    """True and false count as 1 and 0."""
    if isinstance(value, int | float):
        return float(value) if abs(value) < 1e9 else None
    text = cell_text(value).strip().casefold()
    return _TRUTH[text] if text in _TRUTH else parse_number(text)


@lru_cache(maxsize=4096)
def verdict(right: bool, reading: str | None = None, reason: str = "", mark: float | None = None) -> Verdict:
    return Verdict(VerdictSource.RECORDED, Outcome.RIGHT if right else Outcome.WRONG, "", reading, reason, mark)


def judge_failed(reason: str) -> Verdict:
    return Verdict(VerdictSource.RECORDED, Outcome.JUDGE_FAILED, reason=reason)


def from_binary(value: Any, reading: str | None = None, reason: str = "") -> Verdict | None:
    """1 is right and 0 is wrong."""
    number = number_in(value)
    return verdict(number == 1, reading, reason) if number in (0, 1) else None


def from_mark(value: Any, top: int, least_right: int | None = None, reason: str = "") -> Verdict | None:
    """A mark from 0 to `top`. Only the top is right, unless the harness names a lower mark that is."""
    mark = number_in(value)
    if mark is None or not 0 <= mark <= top:
        return None
    return verdict(mark >= (least_right or top), None, reason, mark)


def from_judge(word: Any, right_word: str, mark: Any = None, reason: str = "") -> Verdict | None:
    """A judge's word decides, whatever mark it gave beside it."""
    if not isinstance(word, str):
        return None
    return verdict(word.strip().casefold() == right_word, None, reason, number_in(mark))


@lru_cache(maxsize=4096)
def signed(found: Verdict, author: str, fault: str = "") -> Verdict:
    return found._replace(author=author, fault=fault or found.fault)


def mark_failed_call(reply: Reply) -> None:
    """Takes a harness's error marker out of the reply's place, so that it is neither read as an answer nor scored.

    Adapters without a marker leave the reply empty, and some metrics give even that credit.
    """
    if _FAILED_CALL.match(reply.response):
        fault = "the model's call failed"
        reply.response, reply.fields = "", {"error": reply.response}
    elif not reply.response.strip():
        fault = "the model gave no reply"
    else:
        return
    if reply.recorded:
        reply.recorded = reply.recorded._replace(fault=fault)


def marks_note(top: int, least_right: int | None = None) -> str:
    if top == 1:
        return "its metric gives partial credit from 0 to 1, of which only 1 is right. Scores also give the mean mark."
    right = f"{least_right} or more is right" if least_right else f"only {top} is right"
    return f"its judge gave marks from 0 to {top}, of which {right}. Scores also give the mean mark."


def unknown_note(names: list[str], rows: int, total: int) -> str:
    where = "" if rows == total else f" for {rows:,} of its {total:,} rows"
    return (
        f"no verdict is recorded{where}, because its metric ({', '.join(names[:4])}) is unknown to CueLens as a right "
        "or wrong for each reply. CueLens's own rules read the choice questions, and open ones need a judge."
    )


def withheld_note(count: int) -> str:
    return (
        f"the reference of {count_of(count, 'question')} is withheld. The harness counts those replies as wrong; here "
        "they are not judged."
    )
