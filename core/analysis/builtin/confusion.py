"""What was said against what was right, for one run or as the difference of two."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.chosen_options import ChosenOptions, letter
from cuelens.core.analysis.data import MODELS, AnalysisData, Respondent, together
from cuelens.core.analysis.table import (
    Cell,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    distinct,
    format_count,
)
from cuelens.core.errors import CueLensError
from cuelens.core.records import Kind
from cuelens.core.text import parse_number

_MOST_CLASSES = 100
_MOST_TEXTS = 24  # choice questions with more distinct options than this are counted by letter
_PAIRS = 15
_NO_OPTION = "(no option)"
_NOWHERE: QuestionIndices = np.zeros(0, np.int64)


class _Count(NamedTuple):
    number: float  # with two runs, the first's less the second's
    at: QuestionIndices
    each: tuple[float, ...]


def confusion(sample: AnalysisData) -> list[ResultTable]:
    if len(sample.choice.runs) > 2:
        raise CueLensError("Name one run, or two for their difference.")
    models = sample.judged(sample.models) or sample.models
    usual = models if len(models) <= 1 else [together(MODELS, models)]
    everyone = [sample.find(name) for name in sample.choice.runs] or usual or sample.people
    shared, names = sample.shared(everyone), sample.catalog.choices.names
    for who in everyone:
        if len(shared) and not sample.judged([who], shared):
            return [ResultTable("matrix", "Confusion", note=f"{who.name}: not judged, so there is nothing to count.")]
    everyone = [_without_unjudged(sample, who, shared) for who in everyone]
    matrices, by_kind = [], []
    for kind, most in ((Kind.LABEL, _MOST_CLASSES), (Kind.CHOICE, _MOST_TEXTS)):
        by_position = [ChosenOptions.of(sample, who, shared[sample.catalog.is_kind(kind)[shared]]) for who in everyone]
        if not everyone or not all(len(picks.at) for picks in by_position):
            continue
        by_text = [picks.as_texts(sample) for picks in by_position]
        by_kind.append(by_text)
        codes = np.concatenate([codes for picks in by_text for codes in (picks.truth, picks.said)])
        if (classes := np.count_nonzero(np.bincount(codes[codes >= 0]))) <= most:
            matrices.append(_matrix(everyone, kind, by_text, names.__getitem__))
        else:
            matrices.append(_matrix(everyone, kind, by_position, letter))
            matrices[-1].note += f" There are {classes:,} texts, so they are counted by position. Filter for fewer."
    if not matrices:
        note = "This needs answers to choice or label questions with references" + ", the same for both runs" * (
            len(everyone) > 1
        )
        return [ResultTable("matrix", "Confusion", note=f"{note}.")]
    return [
        *matrices,
        _most_confused(everyone, [ChosenOptions.joined(own) for own in zip(*by_kind, strict=True)], names),
    ]


def _without_unjudged(sample: AnalysisData, who: Respondent, at: QuestionIndices) -> Respondent:
    """Of several runs taken as one, those with nothing judged would all count as saying no option."""
    judged = sample.judged([Respondent(run.name, (run,)) for run in who.runs], at)
    return together(who.name, judged) if judged else who


def _counts(each: list[ChosenOptions]) -> dict[tuple[int, int], _Count]:
    found = [{pair: (number, at) for pair, number, at in picks.pairs()} for picks in each]
    if len(found) == 1:
        return {pair: _Count(number, at, (number,)) for pair, (number, at) in found[0].items()}
    counts = {}
    for pair in sorted(found[0] | found[1]):
        (one, one_at), (other, other_at) = (own.get(pair, (0.0, _NOWHERE)) for own in found)
        counts[pair] = _Count(one - other, np.setxor1d(one_at, other_at, assume_unique=True), (one, other))
    return counts


def _matrix(
    everyone: list[Respondent], kind: Kind, each: list[ChosenOptions], name: Callable[[int], str]
) -> ResultTable:
    counts, picks = _counts(each), each[0]

    def place(code: int) -> tuple[float, int]:
        number = parse_number(name(code)) if code >= 0 else None
        return -math.inf if number is None else number, code

    truths = sorted({truth for truth, _ in counts}, key=place)
    saids = sorted({code for pair in counts for code in pair}, key=lambda at: (at < 0, at not in truths, place(at)))
    headings = [_NO_OPTION if said < 0 else name(said) for said in saids]
    title, runs = " minus ".join(who.name for who in everyone), together("", everyone).runs
    table = ResultTable("matrix", f"Confusion of {kind}s: {title}", "Reference", [*headings, "Total"])
    table.opens_as = "Reference {line}, said {column}"
    table.note = "Rows are references, and columns what was said." + " Only shared questions count." * (len(each) > 1)
    table.key = "Green is where the first does better." if len(each) > 1 else "Colour is the share of the row."
    totals = np.bincount(picks.truth, picks.weight, max(truths) + 1)
    for truth in truths:
        cells = []
        for said in saids:
            number, at, both = counts.get((truth, said), _Count(0, _NOWHERE, ()))
            share = number / max(totals[truth], 1)
            heat = np.sign(share) * abs(share) ** 0.7 * (1 if said == truth else -1)
            text = "+" * (len(both) > 1 and number > 0) + format_count(number) if number or len(at) else ""
            tip = " against ".join(map(format_count, both)) + f" of {format_count(totals[truth])}"
            cells.append(Cell(text, number, at, heat=float(heat), tip=tip * bool(both)))
            if both:
                entry = {"reference": name(truth), "said": None if said < 0 else name(said), "count": number}
                table.entries.append({"run": title} | entry)
        cells.append(count_cell(distinct(picks.at[picks.truth == truth]), round(float(totals[truth]), 9)))
        table.lines.append(TableLine(name(truth), cells, runs))
    return table


def _most_confused(everyone: list[Respondent], by_text: list[ChosenOptions], names: list[str]) -> ResultTable:
    counts, picks = _counts(by_text), by_text[0]
    differing = len(everyone) > 1
    title = "Confusions that differ most" if differing else "Most confused pairs"
    headings = ["Difference", *(who.name for who in everyone)] if differing else ["Answers", "Share", "The other way"]
    table = ResultTable("pairs", title, "Reference → said", headings, opens_as="{line}")
    table.note = "" if differing else "Share is of all answers to questions with that reference."
    totals = np.bincount(picks.truth, picks.weight, len(names))
    sizes = Counter({pair: abs(own.number) for pair, own in counts.items() if pair[0] != pair[1] >= 0 and own.number})
    for (truth, said), _ in sizes.most_common(_PAIRS):
        number, at, each = counts[truth, said]
        back, share = counts.get((said, truth), _Count(0, _NOWHERE, ())), number / max(totals[truth], 1)
        if differing:
            cells = [
                Cell("+" * (number > 0) + format_count(number), number, at),
                *(count_cell(at, own) for own in each),
            ]
        else:
            cells = [count_cell(at, number), Cell(f"{share:.0%}", share, at), count_cell(back.at, back.number)]
        table.lines.append(TableLine(f"{names[truth]} → {names[said]}", cells, together("", everyone).runs))
        table.entries.append({"reference": names[truth], "said": names[said], "count": number, "share": float(share)})
    if not table.lines:
        table.note = "There are none."
    return table
