"""Every analysis, declared once. The window's list and the commands are made from this."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..errors import CueLensError
from ..scoring.verdicts import FINAL
from ..study import Study
from .agreement import among_people
from .audit import audit
from .confusion import confusion
from .counting import counting_error
from .error_types import by_type
from .gap import gap_to_people
from .hands import left_and_right
from .inputs import frame_counts, solved_blind, with_and_without
from .official import official
from .pairs import two_runs
from .position import position_bias
from .sample import Choice, Sample
from .scoreboard import scoreboard
from .sources import between_sources
from .table import Table


class View(NamedTuple):
    section: str
    title: str
    make: Callable[[Sample], list[Table]]
    takes: tuple[str, ...] = ()  # the parts of a Choice that it heeds, beside the query and the dataset


VIEWS = {
    "scoreboard": View("Scores", "Scoreboard", scoreboard, ("by", "verdicts", "shared", "each_person")),
    "pair": View("Scores", "Two runs", two_runs, ("run", "other", "by", "verdicts")),
    "official": View("Verdicts", "Official and reviewed", official),
    "audit": View("Verdicts", "Audit", audit, ("run",)),
    "sources": View("Verdicts", "Verdict agreement", between_sources, ("sources", "run")),
    "people": View("Verdicts", "People's agreement", among_people),
    "errors": View("Errors", "Error types", by_type, ("run", "by")),
    "confusion": View("Errors", "Confusion", confusion, ("run", "other", "verdicts")),
    "position": View("Errors", "Option position", position_bias, ("verdicts",)),
    "hands": View("Errors", "Left and right", left_and_right, ("verdicts",)),
    "counting": View("Errors", "Counting", counting_error, ("verdicts",)),
    "gap": View("Errors", "Gap to people", gap_to_people, ("run", "by", "verdicts")),
    "inputs": View("Inputs", "Video and audio", with_and_without, ("by", "verdicts")),
    "blind": View("Inputs", "Solved blind", solved_blind, ("runs", "by", "verdicts")),
    "frames": View("Inputs", "Frame count", frame_counts, ("verdicts",)),
}


def tables(study: Study, view: str, choice: Choice) -> list[Table]:
    if view not in VIEWS:
        raise CueLensError(f'There is no analysis "{view}". Use one of: {", ".join(VIEWS)}.')
    takes = VIEWS[view].takes
    most_runs = len(choice.runs) if "runs" in takes else ("run" in takes) + ("other" in takes)
    if len(choice.runs) > most_runs:
        raise CueLensError(f'"{view}" takes {("no run", "one run", "two runs")[most_runs]}.')
    for name in ("by", "verdicts", "sources", "shared", "each_person"):
        if name not in takes and getattr(choice, name) != getattr(Choice(), name):
            raise CueLensError(f'"{view}" takes no "{name.replace("_", "-")}".')
    with study.reading():
        return VIEWS[view].make(Sample(study, choice))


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
    for table in tables(study, view, Choice(where, verdicts, None, by, named, tuple(sources), shared, each_person)):
        found.setdefault(table.name, []).extend(table.entries)
    return found
