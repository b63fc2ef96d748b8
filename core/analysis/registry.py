"""Every analysis, declared once. The window's list and the commands are made from this."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cuelens.core.errors import CueLensError
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study

from .builtin.audit import audit
from .builtin.confusion import confusion
from .builtin.counting import counting_error
from .builtin.error_types import by_type
from .builtin.gap_to_people import gap_to_people
from .builtin.inputs import frame_counts, solved_blind, with_and_without
from .builtin.left_and_right import left_and_right
from .builtin.official import official
from .builtin.option_position import position_bias
from .builtin.people_agreement import among_people
from .builtin.scoreboard import scoreboard
from .builtin.two_runs import two_runs
from .builtin.verdict_agreement import between_sources
from .data import AnalysisData, AnalysisRequest
from .table import ResultTable


class Analysis(NamedTuple):
    section: str
    title: str
    make: Callable[[AnalysisData], list[ResultTable]]
    takes: tuple[str, ...] = ()  # the parts of a Choice that it heeds, beside the query and the dataset


ANALYSES = {
    "scoreboard": Analysis("Scores", "Scoreboard", scoreboard, ("by", "verdicts", "shared", "each_person")),
    "pair": Analysis("Scores", "Two runs", two_runs, ("run", "other", "by", "verdicts")),
    "official": Analysis("Verdicts", "Official and reviewed", official),
    "audit": Analysis("Verdicts", "Audit", audit, ("run",)),
    "sources": Analysis("Verdicts", "Verdict agreement", between_sources, ("sources", "run")),
    "people": Analysis("Verdicts", "People's agreement", among_people),
    "errors": Analysis("Errors", "Error types", by_type, ("run", "by")),
    "confusion": Analysis("Errors", "Confusion", confusion, ("run", "other", "verdicts")),
    "position": Analysis("Errors", "Option position", position_bias, ("verdicts",)),
    "hands": Analysis("Errors", "Left and right", left_and_right, ("verdicts",)),
    "counting": Analysis("Errors", "Counting", counting_error, ("verdicts",)),
    "gap": Analysis("Errors", "Gap to people", gap_to_people, ("run", "by", "verdicts")),
    "inputs": Analysis("Inputs", "Video and audio", with_and_without, ("by", "verdicts")),
    "blind": Analysis("Inputs", "Solved blind", solved_blind, ("runs", "by", "verdicts")),
    "frames": Analysis("Inputs", "Frame count", frame_counts, ("verdicts",)),
}


def run_analysis(study: Study, view: str, choice: AnalysisRequest) -> list[ResultTable]:
    if view not in ANALYSES:
        raise CueLensError(f'There is no analysis "{view}". Use one of: {", ".join(ANALYSES)}.')
    takes = ANALYSES[view].takes
    most_runs = len(choice.runs) if "runs" in takes else ("run" in takes) + ("other" in takes)
    if len(choice.runs) > most_runs:
        raise CueLensError(f'"{view}" takes {("no run", "one run", "two runs")[most_runs]}.')
    for name in ("by", "verdicts", "sources", "shared", "each_person"):
        if name not in takes and getattr(choice, name) != getattr(AnalysisRequest(), name):
            raise CueLensError(f'"{view}" takes no "{name.replace("_", "-")}".')
    with study.reading():
        return ANALYSES[view].make(AnalysisData(study, choice))


def analyse(
    study: Study,
    view: str,
    *,
    where: str = "",
    by: str | None = None,
    runs: Sequence[str] = (),
    verdicts: str = FINAL,
    sources: Sequence[str] = (),
    shared: bool = False,
    each_person: bool = False,
) -> dict[str, list[dict[str, Any]]]:
    """Each table's entries by its name, as `cuelens analyse --json --table NAME` prints them."""
    named = (runs,) if isinstance(runs, str) else tuple(runs)
    found: dict[str, list[dict[str, Any]]] = {}
    for table in run_analysis(
        study, view, AnalysisRequest(where, verdicts, None, by, named, tuple(sources), shared, each_person)
    ):
        found.setdefault(table.name, []).extend(table.entries)
    return found
