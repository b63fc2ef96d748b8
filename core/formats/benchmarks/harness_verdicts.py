"""Turns the scores that harnesses give replies into verdicts, and recognises the markers of their failed calls.

The readers of lmms-eval, VLMEvalKit and Inspect AI share it. Each `from_` function returns None for a value that is
not of its kind, and leaves it to the caller to add the verdict's author.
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
_TOP_BESIDE_A_WORD = 5  # these judges all have Video-ChatGPT's prompt, which asks for a mark from 0 to 5
_BOOLEANS = {"true": 1.0, "false": 0.0}


def as_number(value: Any) -> float | None:
    """Returns a score as a number, with true and false as 1 and 0, or None if it is not one."""
    if isinstance(value, int | float):
        return float(value) if abs(value) < 1e9 else None
    text = cell_text(value).strip().casefold()
    return _BOOLEANS[text] if text in _BOOLEANS else parse_number(text)


@lru_cache(maxsize=4096)
def verdict(
    right: bool, reading: str | None = None, reason: str = "", mark: float | None = None, top: int = 1
) -> Verdict:
    """Returns a recorded verdict. `reading` is the option that the harness took the reply for."""
    outcome, scale = Outcome.RIGHT if right else Outcome.WRONG, top if mark is not None and 1 < top >= mark else None
    return Verdict(VerdictSource.RECORDED, outcome, "", reading, reason, mark, top_mark=scale)


def judge_failed(reason: str) -> Verdict:
    """Returns the verdict for a reply on which the harness's judge gave none."""
    return Verdict(VerdictSource.RECORDED, Outcome.JUDGE_FAILED, reason=reason)


def from_binary(value: Any, reading: str | None = None, reason: str = "") -> Verdict | None:
    """Reads a score of 1 as right, and one of 0 as wrong."""
    number = as_number(value)
    return verdict(number == 1, reading, reason) if number in (0, 1) else None


def from_mark(value: Any, top: int, least_right: int | None = None, reason: str = "") -> Verdict | None:
    """Reads a mark from 0 to `top`. Only the top is right, unless the harness names a lower mark that is."""
    mark = as_number(value)
    if mark is None or not 0 <= mark <= top:
        return None
    return verdict(mark >= (least_right or top), None, reason, mark, top)


def from_judge(word: Any, right_word: str, mark: Any = None, reason: str = "") -> Verdict | None:
    """Reads a judge's word, such as yes or no. The word decides, whatever mark the judge gave beside it."""
    if not isinstance(word, str):
        return None
    return verdict(word.strip().casefold() == right_word, None, reason, as_number(mark), _TOP_BESIDE_A_WORD)


@lru_cache(maxsize=4096)
def with_author(recorded: Verdict, author: str, fault: str = "") -> Verdict:
    """Returns the verdict with its author, and with `fault` if that shows it to be no judgement."""
    return recorded._replace(author=author, fault=fault or recorded.fault)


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
    """Returns the report's note on a file whose scores are marks."""
    if top == 1:
        return "its metric gives partial credit from 0 to 1, of which only 1 is right. Scores also give the mean mark."
    right = f"{least_right} or more is right" if least_right else f"only {top} is right"
    return f"its judge gave marks from 0 to {top}, of which {right}. Scores also give the mean mark."


def unknown_metric_note(names: list[str], rows: int, total: int) -> str:
    """Returns the report's note on the rows whose scores could not be made into verdicts."""
    where = "" if rows == total else f" for {rows:,} of its {total:,} rows"
    return (
        f"no verdict is recorded{where}, because its metric ({', '.join(names[:4])}) is unknown to CueLens as a right "
        "or wrong for each reply. CueLens's own rules score the replies, and open ones need a judge."
    )


def withheld_note(count: int) -> str:
    """Returns the report's note on the questions of a test split whose references are secret."""
    return (
        f"the reference of {count_of(count, 'question')} is withheld. The harness counts those replies as wrong; here "
        "they are not judged."
    )
