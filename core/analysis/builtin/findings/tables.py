"""Makes the tables of the findings analysis: it chooses whom they are about, searches, and merges what it finds."""

import numpy as np

from cuelens.core.analysis.data import MODELS, AnalysisData, Respondent
from cuelens.core.analysis.gap_test import ALPHA
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.table import NO_ANSWERS, ResultTable, distinct
from cuelens.core.errors import CueLensError
from cuelens.core.text import count_of

from . import diagnoses
from .conditions import Conditions
from .scores import FindingSubject, QuestionScores
from .search import LEAST_CLIPS, MOST_FINDINGS, Mask, SliceSearch
from .wording import SAME, Finding, as_line, as_second_sentence, describe_diagnosis, describe_slice, headings, overlap

_EACH_MODEL_WEIGHT = 0.2  # the share of ALPHA for the table of each model's strongest finding
_MOST_MODELS = 12  # with more, that table would be no short list


def _tables(data: AnalysisData) -> list[ResultTable]:
    respondents = _respondents(data)
    if not respondents:
        return [ResultTable("findings", "Findings", note=NO_ANSWERS)]
    subject = FindingSubject(data, *(QuestionScores.of(data, respondent) for respondent in respondents))
    names = [respondent.name for respondent in respondents]
    table = _empty_table("findings", f"Findings: {' against '.join(names)}", subject)
    if not len(subject.questions):
        needed = f"questions on which both {' and '.join(names)} have" if subject.second else f"{names[0]} to have"
        table.note = f"This needs {needed} answers that are judged right or wrong."
        return [table]
    models = subject.first.respondent.runs
    lists_models = not subject.second and names[0] == MODELS and 1 < len(models) <= _MOST_MODELS
    weight = 1.0 if subject.second else 1 - diagnoses.WEIGHT - (_EACH_MODEL_WEIGHT if lists_models else 0)
    conditions = Conditions.of(data, subject.questions, [scores.respondent for scores in subject.sides])
    search = SliceSearch(conditions, subject.clips)
    findings = _slices(subject, conditions, search, weight, MOST_FINDINGS)
    if not subject.second:
        for diagnosis in diagnoses.diagnose(subject):
            _merge(findings, subject, diagnosis)
    for finding in sorted(findings, key=lambda finding: finding.log_p):
        _add(table, subject, finding)
    table.note = _method(subject, search) if findings else _nothing_found(subject, search, weight)
    table.note += _left_out(subject)
    each_model = _each_model(subject, conditions, search) if lists_models else None
    return [table, each_model] if each_model and each_model.lines else [table]


def _respondents(data: AnalysisData) -> list[Respondent]:
    """Returns the one or two that were named. Where the first is not named, it is all models, or else the people."""
    first, second = (data.find(name) if name else None for name in (*data.request.runs, "", "")[:2])
    if first is None:
        models = [model for model in data.models if model != second]
        first = Respondent.together(MODELS, models) if len(models) > 1 else next(iter([*models, *data.people]), None)
    if first and second and {run.row for run in first.runs} == {run.row for run in second.runs}:
        raise CueLensError(f"Both are {second.name}. Choose two different runs.")
    return [respondent for respondent in (first, second) if respondent] if first else []


def _empty_table(name: str, title: str, subject: FindingSubject) -> ResultTable:
    misses_are = "where they differ that way" if subject.second else "not right"
    return ResultTable(name, title, "Finding", headings(subject), opens_as="{line}", misses_are=misses_are)


def _slices(
    subject: FindingSubject, conditions: Conditions, search: SliceSearch, weight: float, most: int
) -> list[Finding]:
    found = search.find(
        subject.adjusted_values,
        subject.test_of,
        subject.test_among,
        weight=weight,
        both_ways=subject.second is not None,
        most=most,
        check_cancelled=subject.data.check_cancelled,
    )

    def is_plain_to_see(holds: Mask) -> bool:
        """The figures that are shown must go the way of those that were tested."""
        shown, tested = (values[holds].mean() - values.mean() for values in (subject.values, subject.adjusted_values))
        return bool(shown * tested > 0)

    return [describe_slice(subject, conditions, item) for item in found if is_plain_to_see(item.holds)]


def _merge(findings: list[Finding], subject: FindingSubject, diagnosis: diagnoses.Diagnosis) -> None:
    """Adds a diagnosis to the findings. If one of them has the same questions, it becomes part of that one."""
    described = describe_diagnosis(subject, diagnosis)
    if not described.holds.any():
        return
    for finding in findings:
        if finding.kind == "slice" and overlap(finding.holds, described.holds) >= SAME:
            finding.sentence += f" {as_second_sentence(subject, diagnosis)}"
            return
    findings.append(described)


def _add(table: ResultTable, subject: FindingSubject, finding: Finding) -> None:
    line, entry = as_line(subject, finding)
    table.lines.append(line)
    table.entries.append(entry)


def _each_model(together: FindingSubject, conditions: Conditions, search: SliceSearch) -> ResultTable:
    """Returns each model's strongest slice. Those that answered the same questions share their conditions."""
    table = _empty_table("models", "Each model's strongest finding", together)
    table.note = "This search is shared among the models, and so is stricter. Choose a run to see all its findings."
    data, runs = together.data, together.first.respondent.runs
    searched = together.questions
    for run in runs:
        subject = FindingSubject(data, QuestionScores.of(data, Respondent.of(run)))
        if not np.array_equal(subject.questions, searched):
            searched, conditions = subject.questions, Conditions.of(data, subject.questions)
            search = SliceSearch(conditions, subject.clips)
        for finding in _slices(subject, conditions, search, _EACH_MODEL_WEIGHT / len(runs), 1):
            _add(table, subject, finding)
    return table


def _searched(subject: FindingSubject, search: SliceSearch) -> str:
    return (
        f"{count_of(search.single_count, 'condition')} and {count_of(search.pair_count, 'pair')} of them on "
        f"{count_of(len(subject.questions), 'question')}"
    )


def _method(subject: FindingSubject, search: SliceSearch) -> str:
    return (
        f"These are associations, and not causes. CueLens searched {_searched(subject, search)}. The p values allow "
        f"for that and for questions that share a clip, so the chance that any finding is mere noise is at most "
        f"{ALPHA:.0%}. The 95% intervals do not allow for the search, so a weak finding is often overstated."
    )


def _nothing_found(subject: FindingSubject, search: SliceSearch, weight: float) -> str:
    """Says how large an effect the search would probably have seen."""
    from scipy.special import ndtri

    size, clips = len(subject.questions), len(distinct(subject.clips))
    if not np.ptp(subject.values):
        return "Nothing was found, since the result is the same on every question."
    if clips < LEAST_CLIPS:
        return (
            f"Nothing was found, and no effect of any size could have been: a finding needs questions on at least "
            f"{LEAST_CLIPS} clips, and these are on {count_of(clips, 'clip')}."
        )
    if not search.single_count:
        return (
            f"Nothing was found, and no effect of any size could have been: no field, reference or wording splits "
            f"these {count_of(size, 'question')} into two groups of at least ten."
        )
    test, sides = subject.test_of(subject.adjusted_values), 2 if subject.second else 1
    z = -float(ndtri(ALPHA * weight * search.best_weight / sides))
    seen = []
    for count in dict.fromkeys(max(10, size // parts) for parts in (10, 3)):
        if count * clips >= LEAST_CLIPS * size and (drop := test.detectable_drop(count, z)):
            seen.append(f"{100 * drop:.0f} points on {count:,} questions")
    said = f"Nothing was found among {_searched(subject, search)}."
    if not seen:
        return f"{said} With only {count_of(clips, 'clip')}, even the largest possible gap between clips may be missed."
    return (
        f"{said} A gap of {', or of '.join(seen)}, marked by one field, would have been seen four times in five. "
        "Smaller gaps may well exist."
    )


def _left_out(subject: FindingSubject) -> str:
    data = subject.data
    answered = np.any([data.shares(scores.respondent).asked for scores in subject.sides], axis=0)
    if left_out := np.count_nonzero(answered[data.questions]) - len(subject.questions):
        by = " from both" if subject.second else ""
        return f" Left out: {count_of(int(left_out), 'question')} without a judged answer{by}."
    return ""


ANALYSIS = Analysis(
    name="findings",
    title="Findings",
    section="Patterns",
    summary="what the failures have in common",
    table_names=("findings", "models"),
    tables=_tables,
    needs=Needs(runs=(RunChoice("Run", MODELS), RunChoice("against", "None")), verdicts=True),
    pools_datasets=True,
)
