"""Lists what else can account for a gap between two scores: other questions, other verdicts, and unusable replies."""

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.table import Cell, ResultTable, TableLine, count_cell, format_points
from cuelens.core.query.catalog import Mask
from cuelens.core.query.outcomes import OUTCOME_CODES, RunOutcomes
from cuelens.core.records import Outcome, VerdictSource
from cuelens.core.scoring.checks import BIT, Check
from cuelens.core.text import count_of

from .run_pair import SCORES_NOTE, DifferenceTables, RunPair

_NOTHING = "They answered the same questions, equal answers got equal verdicts, and no miss was an unusable reply."
_NOTABLE_GAP = 0.005  # half a point
_RULES = VerdictSource.RULES
_NO_VALUE = -(2**40)  # stands for the reply or the reading of a question without one, or whose repeats disagree
# By its name in JSON, each way in which an answer can miss without being a wrong choice. Each answer gets the first.
_FAULTS = {
    "stale": "Stale in {}",
    "failed": "No reply, or a failed call, in {}",
    "cut_off": "Cut off in {}",
    "refused": "Refused in {}",
    "unparsed": "No option could be read in {}",
    "unjudged": "Not judged, or the judge failed, in {}",
}


def compare_the_rest(pair: RunPair) -> DifferenceTables:
    table = pair.scores_table("causes", "What else can account for a gap", "Case")
    data, shared = pair.data, pair.shared
    summary = _add_unshared(pair, table)
    outcomes = [data.catalog.outcomes_of(run) for run in pair.runs]

    def alike(field: str, least: int = _NO_VALUE + 1) -> Mask:
        first, second = (_per_question(answers, answers[field], data.catalog.size)[shared] for answers in outcomes)
        return np.asarray((first == second) & (first >= least))

    revisions = np.zeros((2, data.catalog.size), np.int64)
    for line, batches in zip(revisions, pair.batches, strict=True):
        for batch in batches:
            line[batch.questions] = batch.revision
    is_revised = revisions[0, shared] != revisions[1, shared]
    pair.add_line(
        table, "Answered on different revisions of the question", shared[is_revised], kind="revision", of=None
    )
    if is_revised.any():
        summary.append(f"They answered different revisions of {count_of(int(is_revised.sum()), 'question')}.")

    first, second = (data.shares(respondent) for respondent in pair.respondents)
    are_scored = (first.unscored[shared] == 0) & (second.unscored[shared] == 0)
    # The same letter is another answer where the options were shuffled or the clip mirrored, which the rules know.
    is_judged_apart = (first.right[shared] != second.right[shared]) & alike(_RULES) & ~is_revised
    has_same_reply = alike("reply")
    same_reply = is_judged_apart & has_same_reply & are_scored
    same_option = is_judged_apart & ~has_same_reply & are_scored & alike(f"{_RULES}_said", 0)
    pair.add_line(table, "The same reply, but different verdicts", shared[same_reply], kind="same_reply", of=None)
    pair.add_line(
        table,
        "The same option in other words, but different verdicts",
        shared[same_option],
        kind="same_option",
        of=None,
    )
    if count := int((same_reply | same_option).sum()):
        summary.append(f"The same answer got different verdicts on {count_of(count, 'question')}.")

    faults = [_faults(answers, data.request.verdicts) for answers in outcomes]
    for kind, words in _FAULTS.items():
        for (run, title), answers, by_kind in zip(pair.for_each_run(words), outcomes, faults, strict=True):
            has_fault = answers.count(by_kind[kind], data.catalog.size)[shared] > 0
            pair.add_line(table, title, shared[has_fault], kind=kind, of=run.name)

    replies = (
        f"The replies are the same on {int(has_same_reply.sum()):,} of the {count_of(len(shared), 'shared question')}."
    )
    if table.lines:
        table.note = f"{table.note} {replies} {SCORES_NOTE}".strip()
    else:
        table.note = f"{_NOTHING} {replies}"
    return DifferenceTables([table], " ".join(summary), remark=_costliest_fault(table))


def _costliest_fault(table: ResultTable) -> str:
    """Returns a sentence about the kind of unusable reply on which most of the gap falls, if that is much at all."""
    faults = [entry for entry in table.entries if entry["kind"] in _FAULTS and abs(entry["gap"] or 0) >= _NOTABLE_GAP]
    if not faults:
        return ""
    worst = max(faults, key=lambda entry: abs(entry["gap"]))
    questions = count_of(worst["questions"], "question")
    return f"{worst['words']}: {questions}, on which {format_points(worst['gap'])} points of the gap fall."


def _add_unshared(pair: RunPair, table: ResultTable) -> list[str]:
    """Adds a line for the questions that only one run answered, which count in its score and not in the comparison."""
    data = pair.data
    answered = [data.answered(respondent) for respondent in pair.respondents]
    for side, (run, words) in enumerate(pair.for_each_run("Answered only by {}")):
        if not len(own := answered[side][~pair.is_shared[answered[side]]]):
            continue
        scores = [data.accuracy(respondent, own)[0] for respondent in pair.respondents]
        table.lines.append(TableLine(words, [count_cell(own), *scores, Cell(), Cell()], (run,)))
        figures = {"accuracy": scores[0].value, "other_accuracy": scores[1].value} | dict.fromkeys(
            ("difference", "ci", "gap")
        )
        table.entries.append(pair.entry(kind="unshared", of=run.name, words=words, questions=len(own), **figures))
    if not table.lines:
        return []
    first, second = (data.accuracy(*arguments)[0].value for arguments in zip(pair.respondents, answered, strict=True))
    if first is not None and second is not None:
        gap = format_points(first - second)
        table.note = f"Each on all its own questions, they score {first:.1%} and {second:.1%}: {gap} points."
    return ["They answered different sets of questions."]


def _per_question(answers: RunOutcomes, values: NDArray[np.integer], size: int) -> NDArray[np.int64]:
    """Turns a value for each answer into one for each question, which is _NO_VALUE unless all repeats have it."""
    result = np.full(size, _NO_VALUE)
    result[answers.where] = values
    if answers.has_repeats:
        result[answers.count(result[answers.where] != values, size) > 0] = _NO_VALUE
    return result


def _faults(answers: RunOutcomes, verdicts: str) -> dict[str, NDArray[np.bool_]]:
    """Returns, for each of _FAULTS, a mask of the answers that have it and are not counted as right."""

    def has(source: str, *outcomes: Outcome) -> NDArray[np.bool_]:
        return np.isin(answers[source], [OUTCOME_CODES[outcome] for outcome in outcomes])

    masks = {
        "stale": has(_RULES, Outcome.STALE),
        "failed": has(verdicts, Outcome.MISSING) | (answers["flags"] & BIT[Check.EMPTY] > 0),
        "cut_off": answers["flags"] & BIT[Check.CUT_OFF] > 0,
        "refused": has(_RULES, Outcome.REFUSED),
        "unparsed": has(_RULES, Outcome.UNPARSED),
        "unjudged": has(verdicts, Outcome.UNJUDGED, Outcome.JUDGE_FAILED),
    }
    remaining = ~has(verdicts, Outcome.RIGHT)
    for mask in masks.values():
        mask &= remaining
        remaining &= ~mask
    return masks
