"""Writes findings up: a sentence, the figures, the query, and notes on what else a finding might be."""

import math
from dataclasses import dataclass, field

import numpy as np

from cuelens.core.analysis.data import MODELS, Respondent
from cuelens.core.analysis.gap_test import GapTest, Numbers
from cuelens.core.analysis.table import (
    Bar,
    Card,
    Cell,
    JsonEntry,
    TableLine,
    format_percent_range,
    format_points,
    format_points_range,
    p_cell,
)
from cuelens.core.scoring.statistics import paired_difference
from cuelens.core.text import count_of

from .conditions import TASK_FIELDS, Conditions
from .diagnoses import Diagnosis
from .scores import FindingSubject, QuestionScores
from .search import FoundSlice, Mask

SAME = 0.8  # two sets of questions count as the same if they have this share of their union in common
_MOST_ALIASES = 2
_MOST_EXAMPLES = 2


@dataclass
class Finding:
    """One finding, before its figures are worked out."""

    kind: str  # "slice", or the kind of a diagnosis
    sentence: str
    query: str
    holds: Mask  # for each of the subject's questions
    log_p: float  # the logarithm of its adjusted p value
    bars: tuple[Bar, ...]
    notes: list[str] = field(default_factory=list)
    restates_task: bool = False


def describe_slice(subject: FindingSubject, conditions: Conditions, found: FoundSlice) -> Finding:
    chosen = [conditions.listed[number] for number in found.conditions]
    query, _ = subject.query(" ".join(condition.term for condition in chosen))
    which = "questions " + " and ".join(condition.clause for condition in chosen)
    inside, outside = (float(subject.values[side].mean()) for side in (found.holds, ~found.holds))
    who = subject.first.respondent
    if subject.second:
        other = subject.second.respondent.name.replace(MODELS, "the models")
        sentence = (
            f"{_name(who)} {'are' if _is_plural(who) else 'is'} {_lead(inside, other)} on {which}, "
            f"and {_lead(outside, '')} on the rest."
        )
    else:
        sentence = f"{_name(who)} get{_ending(who)} {inside:.0%} right on {which}, against {outside:.0%} on the rest."
    bars = [
        _bar(subject, scores, side, f"{scores.respondent.name}, {label}" if subject.second else label)
        for label, side in (("these", found.holds), ("the rest", ~found.holds))
        for scores in subject.sides
    ]
    finding = Finding("slice", sentence, query, found.holds, found.log_p, tuple(bars))
    if len(chosen) == 1 and chosen[0].source in TASK_FIELDS:
        finding.restates_task = True
        finding.notes.append(f"This only restates the {chosen[0].source}, so the scoreboard shows it too.")
    elif restatement := _restatement(subject, found.holds):
        finding.restates_task = True
        finding.sentence += f" {restatement}"
    finding.notes += _aliases(conditions, found)
    for condition in {condition.source: condition for condition in chosen}.values():
        if (measured := condition.measured) is not None and not measured.all():
            rest = float(subject.values[measured & ~found.holds].mean())
            figure = f"difference is {format_points(rest)} points" if subject.second else f"accuracy is {rest:.0%}"
            finding.notes.append(
                f"Only {measured.sum():,} of the {len(measured):,} questions have a value for {condition.source}. On "
                f"the rest of those, the {figure}."
            )
    return finding


def describe_diagnosis(subject: FindingSubject, diagnosis: Diagnosis) -> Finding:
    who = subject.first.respondent
    query, questions = subject.query(diagnosis.terms)
    sentence = diagnosis.sentence.format(who=_name(who), s=_ending(who))
    holds = subject.data.mask(questions)[subject.questions]
    return Finding(diagnosis.kind, sentence, query, holds, math.log(max(diagnosis.p, 1e-300)), diagnosis.bars)


def as_second_sentence(subject: FindingSubject, diagnosis: Diagnosis) -> str:
    """Returns a diagnosis as it reads after a sentence that has named the respondent."""
    who = subject.first.respondent
    pronoun, ending = ("They", "") if _is_plural(who) or who.kind == "human" else ("It", "s")
    return (diagnosis.sequel or diagnosis.sentence).format(who=pronoun, s=ending)


def overlap(one: Mask, others: Mask) -> Numbers:
    """Returns the share of their union that a set of questions has in common with another, or with each of several."""
    shared = np.count_nonzero(others.compress(one, axis=-1), axis=-1)
    return np.asarray(shared / (np.count_nonzero(one) + np.count_nonzero(others, axis=-1) - shared))


def headings(subject: FindingSubject) -> list[str]:
    figures = ["Difference", "On the rest"] if subject.second else ["Accuracy", "On the rest", "Effect"]
    return ["Questions", *figures, "p", "Query"]


def as_line(subject: FindingSubject, finding: Finding) -> tuple[TableLine, JsonEntry]:
    """Returns a finding as a line under `headings`, with its card, and as JSON."""
    holds, has_rest = finding.holds, not finding.holds.all()
    questions, values, rest = subject.questions[holds], subject.values[holds], subject.questions[~holds]
    accuracy, p = _bar(subject, subject.first, holds, ""), math.exp(finding.log_p)
    rest_accuracy = float(subject.first.right[rest].mean()) if has_rest else None
    gap = subject.test_of(subject.values).gap(np.flatnonzero(holds)) if has_rest else None
    clips = np.count_nonzero(np.bincount(subject.clips[holds]))
    entry: JsonEntry = {
        "finding": finding.sentence,
        "query": finding.query,
        "run": subject.first.respondent.name,
        "kind": finding.kind,
        "total": len(questions),
        "clips": int(clips),
        "accuracy": accuracy.value,
        "rest": rest_accuracy,
        "ci": accuracy.interval and list(accuracy.interval),
        "effect": gap and gap.value,
        "effect_ci": gap and list(gap.interval),
        "p": p,
        "restates_task": finding.restates_task,
        "notes": finding.notes,
    }
    # The cases to look at first: the failures, or of two runs those that go the finding's way.
    direction = 1 if subject.second and gap and gap.value > 0 and values.max() > 0 else -1
    if subject.second and values.min() >= 0:
        direction = 1
    order = np.argsort(-direction * values, kind="stable")
    misses = questions[order[direction * values[order] > 0 if subject.second else values[order] < 1]]
    cells = [Cell(f"{len(questions):,}", len(questions), questions, misses)]
    if subject.second:
        lead, interval, _ = paired_difference(values, subject.clips[holds])
        rest_lead = float(subject.values[~holds].mean())
        entry |= {"other": subject.second.respondent.name, "difference": lead, "ci": interval and list(interval)}
        entry |= {"other_accuracy": float(subject.second.right[questions].mean()), "rest_difference": rest_lead}
        cells.append(Cell(format_points(lead), lead, questions, misses, format_points_range(interval), interval))
        cells.append(Cell(format_points(rest_lead), rest_lead, rest))
    else:
        detail = format_percent_range(accuracy.interval)
        cells.append(Cell(f"{accuracy.value:.1%}", accuracy.value, questions, misses, detail, accuracy.interval))
        cells.append(Cell() if rest_accuracy is None else Cell(f"{rest_accuracy:.1%}", rest_accuracy, rest))
        if gap:
            detail = format_points_range(gap.interval)
            cells.append(Cell(format_points(gap.value), gap.value, questions, misses, detail, gap.interval))
        else:
            cells.append(Cell())
    cells += [p_cell(p, questions), Cell(finding.query, None, questions, misses)]
    figures = [f"{count_of(len(questions), 'question')} on {count_of(int(clips), 'clip')}"]
    if gap and finding.kind == "slice":
        figures.append(f"{format_points(gap.value)} points against the rest ({format_points_range(gap.interval)})")
    figures.append(f"adjusted p {'' if p < 0.001 else '= '}{cells[-2].text}")
    texts = subject.data.catalog.column("question")
    by_text = {texts.at(index + 1): index for index in misses[:50].tolist()[::-1]}
    examples = tuple((index, text) for text, index in by_text.items() if text)[::-1][:_MOST_EXAMPLES]
    notes = tuple(finding.notes)
    card = Card(finding.sentence, finding.query, questions, misses, " · ".join(figures), finding.bars, notes, examples)
    runs = tuple(run for scores in subject.sides for run in scores.respondent.runs)
    return TableLine(finding.sentence, cells, runs, card=card), entry


def _restatement(subject: FindingSubject, holds: Mask) -> str:
    """Returns a sentence if the slice is one task under another name, or if it has no gap within tasks."""
    for name in TASK_FIELDS:
        column = subject.data.catalog.column(name)
        codes = column.codes[subject.questions]
        if not np.ptp(codes):
            continue
        sizes, shared = np.bincount(codes), np.bincount(codes, holds)
        nearest = int(np.argmax(shared / (sizes + holds.sum() - shared)))
        if column.values[nearest] and overlap(holds, codes == nearest) >= SAME:
            return f"This only restates the {name} “{column.values[nearest]}”."
        # A regression on the slice, with a constant for each task.
        values, sizes = subject.adjusted_values, np.maximum(sizes, 1)
        within, contrasts = values - (np.bincount(codes, values) / sizes)[codes], holds - (shared / sizes)[codes]
        spread, by_clip = float(contrasts @ contrasts), np.bincount(subject.clips, contrasts * within)
        if spread < 1:
            return f"This only restates the {name}: it is made of whole {name}s."
        gap = GapTest(values, subject.clips, -1).gap(np.flatnonzero(holds)).value
        gap_within, error = by_clip.sum() / spread, math.sqrt(by_clip @ by_clip) / spread
        if gap_within / gap < 0.5 and abs(gap_within) < 2 * error:
            return f"This may only restate the {name}: within each {name}, no clear gap is left."
    return ""


def _aliases(conditions: Conditions, found: FoundSlice) -> list[str]:
    """Returns a note that names the conditions of other sources which hold for nearly the same questions."""
    shares = overlap(found.holds, conditions.holds)
    by_source = {conditions.listed[number].source: "" for number in found.conditions}
    for number in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= SAME)].tolist():
        by_source.setdefault(conditions.listed[number].source, conditions.listed[number].clause)
    clauses = [clause for clause in by_source.values() if clause][:_MOST_ALIASES]
    return [f"These are nearly the same questions as those {', and those '.join(clauses)}."] if clauses else []


def _bar(subject: FindingSubject, scores: QuestionScores, holds: Mask, label: str) -> Bar:
    questions = subject.questions[holds]
    return subject.bar(label, questions, scores.right[questions])


def _lead(difference: float, other: str) -> str:
    if not (points := round(100 * abs(difference))):
        return f"level with {other}" if other else "level"
    side = ("ahead of" if other else "ahead") if difference > 0 else "behind"
    return f"{count_of(points, 'point')} {side} {other}".strip()


def _name(respondent: Respondent) -> str:
    return "The models" if respondent.name == MODELS else respondent.name


def _is_plural(respondent: Respondent) -> bool:
    return respondent.name != respondent.runs[0].name


def _ending(respondent: Respondent) -> str:
    return "" if _is_plural(respondent) else "s"
