"""Whether a run favours an option for where it stands."""

import numpy as np

from cuelens.core.analysis.chosen_options import ChosenOptions, letter
from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.table import (
    Cell,
    Chart,
    QuestionIndices,
    ResultTable,
    TableLine,
    distinct,
    format_points,
    p_cell,
)
from cuelens.core.query.run_setups import is_varied
from cuelens.core.records import Kind
from cuelens.core.scoring.statistics import homogeneity_test


def position_bias(sample: AnalysisData) -> list[ResultTable]:
    catalog = sample.catalog
    at = np.flatnonzero(sample.chosen & catalog.is_kind(Kind.CHOICE) & (catalog.choices.reference >= 0))
    each = [who for who in sample.everyone if not is_varied(who.runs[0], "options") and _picks_any(sample, who, at)]
    if not each:
        return [
            ResultTable("picks", "Option position", note="This needs answers to choice questions that have references.")
        ]
    size = int(catalog.choices.counts[at].max())
    letters = [letter(position) for position in range(size)]
    picked = ResultTable(
        "picks", "How often each position is picked", "Run", [*letters, "p"], opens_as="{line} picks {column}"
    )
    picked.note = (
        "With each share is how far it is from that position's share of the references, on the same questions. "
        "p is Stuart and Maxwell's test that the two are the same, clustered by clip."
    )
    picked.chart = Chart("bars", list(range(size)), "Share of picks")
    scored = ResultTable("accuracy", "Accuracy by where the reference stands", "Run", [*letters, "Spread"])
    scored.opens_as, scored.note = (
        "{line}, reference at {column}",
        "Spread is the best position minus the worst, in points.",
    )
    places = [at[catalog.choices.reference[at] == position] for position in range(size)]
    references = [Cell(f"{len(own) / len(at):.1%}", len(own) / len(at), own) for own in places]
    if len(sample.shared(each, at)) == len(at):  # else each run has other references
        picked.lines.append(TableLine("References", [*references, Cell()], fixed=True))

    for who in each:
        picks = ChosenOptions.of(sample, who, at, as_read=True)
        read, asked = picks.said >= 0, distinct(picks.at)
        joint = np.bincount((picks.truth * size + picks.said)[read], picks.weight[read], size * size).reshape(size, -1)
        due, shares = joint.sum(axis=1) / joint.sum(), joint.sum(axis=0) / joint.sum()
        p = homogeneity_test(picks.truth[read], picks.said[read], catalog.clips[picks.at[read]], picks.weight[read])
        cells = [
            Cell(
                f"{share:.1%}",
                share,
                distinct(picks.at[picks.said == n]),
                detail=format_points(gap),
                heat=-min(1, 3 * abs(gap)),
            )
            for n, (share, gap) in enumerate(zip(shares.tolist(), (shares - due).tolist(), strict=True))
        ]
        picked.lines.append(TableLine(who.name, [*cells, p_cell(p, asked)], who.runs))
        picked.entries += [
            {"run": who.name, "position": name, "picked": float(shares[n]), "references": float(due[n]), "p": p}
            for n, name in enumerate(letters)
        ]
        results = [sample.accuracy(who, sample.shared([who], own)) for own in places]
        values = [cell.value for cell, _ in results if cell.value is not None]
        spread_cell = Cell()
        if len(values) > 1:
            spread_cell = Cell(f"{100 * np.ptp(values):.1f}", float(np.ptp(values)), asked)
        scored.lines.append(TableLine(who.name, [*(cell for cell, _ in results), spread_cell], who.runs))
        scored.entries += [
            {"run": who.name, "position": name} | figures
            for name, (_, figures) in zip(letters, results, strict=True)
            if figures
        ]
    return [picked, scored]


def _picks_any(sample: AnalysisData, who: Respondent, at: QuestionIndices) -> bool:
    return bool((ChosenOptions.of(sample, who, at, as_read=True).said >= 0).any())
