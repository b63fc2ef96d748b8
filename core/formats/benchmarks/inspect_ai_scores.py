"""Which of a log's scorers says right or wrong, and its verdict on a sample of Inspect AI."""

import math
from typing import Any

from cuelens.core.formats.contents import AnswerRow
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.json_files import dig, keyed, listed
from cuelens.core.records import Outcome, Verdict, VerdictSource

from . import harness_verdicts

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # correct, partly correct, incorrect, no answer
_WORDS = {"yes": 1.0, "no": 0.0}
_VERDICT_KEYS = ("correct", "is_correct", "accuracy")  # of a score that is an object


def scorer_names(samples: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for sample in samples for name in keyed(sample["scores"])))


def deciding_scorer(header: dict[str, Any], samples: list[Row]) -> str | None:
    """The first whose values are Inspect's grades, or are from 0 to 1 and are added up as an accuracy.

    Any other number may be a mark, a similarity or a count of faults.
    """
    for name in scorer_names(samples):
        values = [dig(sample, "scores", name, "value") for sample in samples]
        values = [value for value in values if value is not None and not _is_nan(value)]
        says_so = all(isinstance(value, dict) or cell_text(value) in _GRADES for value in values)
        if (says_so or _has_accuracy(header, name)) and all(_credit(value) is not None for value in values):
            return name
    return None


def verdict_of(scorer: str, score: Any) -> Verdict | None:
    if score is None:
        return None
    answer, why = (cell_text(dig(score, key)).strip() for key in ("answer", "explanation"))
    credit = _credit(dig(score, "value"))
    if credit is None:
        found = harness_verdicts.judge_failed(why)
    elif why.startswith("Grade not found"):  # older versions count it as wrong
        found = Verdict(VerdictSource.RECORDED, Outcome.WRONG, reason=why, fault="the judge's reply held no grade")
    else:
        reading = answer if 0 < len(answer) <= 80 else None
        found = harness_verdicts.verdict(credit == 1, reading, why)
    return found._replace(author=cell_text(scorer), score=credit)


def keep_partial_credit(answers: list[AnswerRow]) -> None:
    """Takes the marks off a log's verdicts, unless some reply got a part of the credit."""
    if all(row.reply.recorded.score in (None, 0, 1) for row in answers if row.reply.recorded):
        for row in answers:
            row.reply.recorded = row.reply.recorded and row.reply.recorded._replace(score=None)


def _credit(value: Any) -> float | None:
    if isinstance(value, dict):
        value = next((value[key] for key in _VERDICT_KEYS if key in value), None)
    text = cell_text(value)
    credit = _GRADES.get(text, _WORDS.get(text.casefold(), harness_verdicts.number_in(value)))
    return credit if credit is not None and 0 <= credit <= 1 else None


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _has_accuracy(header: dict[str, Any], scorer: str) -> bool:
    """The plan lists each scorer's metrics, and the results key them by name."""
    for entry in (*listed(dig(header, "eval", "scorers")), *listed(dig(header, "results", "scores"))):
        if dig(entry, "name") == scorer:
            metrics = dig(entry, "metrics")
            names = keyed(metrics) or [cell_text(dig(metric, "name")) for metric in listed(metrics)]
            if any(name.rpartition("/")[2] == "accuracy" for name in names):
                return True
    return False
