"""Puts the tables of two runs' differences together, and sums them up in a sentence or two."""

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.table import ResultTable

from .frames import compare_frames
from .other_causes import compare_the_rest
from .prompts import compare_prompts
from .run_pair import RunPair
from .settings import compare_settings

_NOTHING = "Nothing that is recorded differs between the two runs."


def differences(data: AnalysisData, one: Respondent, other: Respondent) -> tuple[str, list[ResultTable]]:
    """Returns the summary and the tables. There are none unless each of the two is one model's run."""
    runs = one.runs + other.runs
    if len(runs) != 2 or any(run.is_human for run in runs):
        return "", []
    pair = RunPair(data, *runs)
    parts = [compare_settings(pair)]
    if len(pair.shared):
        parts += [compare_prompts(pair), compare_frames(pair), compare_the_rest(pair)]
    sentences = [part.differs for part in parts if part.differs] or [_NOTHING]
    sentences += [part.remark for part in parts if part.remark]
    if unknown := ", ".join(part.unknown for part in parts if part.unknown):
        sentences.append(f"Not known for one or both: {unknown}.")
    return " ".join(sentences), [table for part in parts for table in part.tables]
