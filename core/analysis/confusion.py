"""What was said against what was right, for one run or as the difference of two."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import CueLensError
from .picks import Picks, letter
from .sample import MODELS, Sample, Who, together
from .table import Cell, Line, Places, Table, counted, number_words

_MOST_CLASSES = 100
_MOST_TEXTS = 30  # choice questions with more distinct options than this are counted by letter
_PAIRS = 15
_NO_OPTION = "(no option)"
_NOWHERE: Places = np.zeros(0, np.int64)


class _Count(NamedTuple):
    number: float  # with two runs, the first's less the second's
    at: Places
    each: tuple[float, ...]


def confusion(sample: Sample) -> list[Table]:
    if len(sample.choice.runs) > 2:
        raise CueLensError("Name one run, or two for their difference.")
    usual = sample.models if len(sample.models) == 1 else [together(MODELS, sample.models)] * bool(sample.models)
    everyone = [sample.find(name) for name in sample.choice.runs] or usual or sample.people
    by_position = [Picks.of(sample, who, sample.shared(everyone)) for who in everyone]
    if not everyone or not all(len(picks.at) for picks in by_position):
        note = "This needs answers to choice or label questions" + ", the same for both runs" * (len(everyone) > 1)
        return [Table("matrix", "Confusion", note=f"{note}.")]
    by_text = [picks.as_texts(sample) for picks in by_position]
    kinds, names = sample.catalog.column("kind"), sample.catalog.choices.names
    labels = "choice" not in {kinds.values[code] for code in np.unique(kinds.codes[by_text[0].at])}
    classes = len(np.unique(np.concatenate([codes for picks in by_text for codes in (picks.truth, picks.said)])))
    counts = _counts(by_text)
    if classes <= (_MOST_CLASSES if labels else _MOST_TEXTS):
        matrix = _matrix(everyone, counts, by_text[0], names.__getitem__)
    else:
        matrix = _matrix(everyone, _counts(by_position), by_position[0], letter)
        matrix.note += f" The options have {classes:,} texts, so they are counted by position. Filter for fewer."
    return [matrix, _most_confused(everyone, counts, by_text[0], names)]


def _counts(each: list[Picks]) -> dict[tuple[int, int], _Count]:
    found = [{pair: (number, at) for pair, number, at in picks.pairs()} for picks in each]
    if len(found) == 1:
        return {pair: _Count(number, at, (number,)) for pair, (number, at) in found[0].items()}
    counts = {}
    for pair in sorted(found[0] | found[1]):
        (one, one_at), (other, other_at) = (own.get(pair, (0.0, _NOWHERE)) for own in found)
        counts[pair] = _Count(one - other, np.setxor1d(one_at, other_at, assume_unique=True), (one, other))
    return counts


def _matrix(
    everyone: list[Who], counts: dict[tuple[int, int], _Count], picks: Picks, name: Callable[[int], str]
) -> Table:
    truths = sorted({truth for truth, _ in counts})
    saids = sorted({code for pair in counts for code in pair}, key=lambda code: (code < 0, code not in truths, code))
    headings = [_NO_OPTION if said < 0 else name(said) for said in saids]
    title, runs = " less ".join(who.name for who in everyone), together("", everyone).runs
    table = Table("matrix", f"Confusion: {title}", "Reference", [*headings, "Total"])
    table.opens_as = "Reference {line}, said {column}"
    table.note = "Lines are references, and columns what was said. " + (
        "Colour is the share of the line."
        if len(everyone) == 1
        else "On shared questions only. Green is where the first does better. A cell opens the questions where they differ."
    )
    totals = np.bincount(picks.truth, picks.weight, max(truths) + 1)
    for truth in truths:
        cells = []
        for said in saids:
            number, at, each = counts.get((truth, said), _Count(0, _NOWHERE, ()))
            share = number / max(totals[truth], 1)
            heat = np.sign(share) * abs(share) ** 0.7 * (1 if said == truth else -1)
            text = "+" * (len(each) > 1 and number > 0) + number_words(number) if number or len(at) else ""
            tip = " against ".join(map(number_words, each)) + f" of {number_words(totals[truth])}"
            cells.append(Cell(text, number, at, heat=float(heat), tip=tip * bool(each)))
            if each:
                entry = {"reference": name(truth), "said": None if said < 0 else name(said), "count": number}
                table.entries.append({"run": title} | entry)
        cells.append(counted(np.unique(picks.at[picks.truth == truth]), round(float(totals[truth]), 9)))
        table.lines.append(Line(name(truth), cells, runs))
    return table


def _most_confused(everyone: list[Who], counts: dict[tuple[int, int], _Count], picks: Picks, names: list[str]) -> Table:
    differing = len(everyone) > 1
    title = "Confusions that differ most" if differing else "Most confused pairs"
    headings = ["Difference", *(who.name for who in everyone)] if differing else ["Answers", "Share", "The other way"]
    table = Table("pairs", title, "Reference → said", headings, opens_as="{line}")
    table.note = "" if differing else "Share is of all answers to questions with that reference."
    totals = np.bincount(picks.truth, picks.weight, len(names))
    sizes = Counter({pair: abs(own.number) for pair, own in counts.items() if pair[0] != pair[1] >= 0 and own.number})
    for (truth, said), _ in sizes.most_common(_PAIRS):
        number, at, each = counts[truth, said]
        back, share = counts.get((said, truth), _Count(0, _NOWHERE, ())), number / max(totals[truth], 1)
        if differing:
            cells = [Cell("+" * (number > 0) + number_words(number), number, at), *(counted(at, own) for own in each)]
        else:
            cells = [counted(at, number), Cell(f"{share:.0%}", share, at), counted(back.at, back.number)]
        table.lines.append(Line(f"{names[truth]} → {names[said]}", cells, together("", everyone).runs))
        table.entries.append({"reference": names[truth], "said": names[said], "count": number, "share": float(share)})
    if not table.lines:
        table.note = "There are none."
    return table
