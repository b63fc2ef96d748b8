"""Analyses: from a study to tables in which every figure knows the questions behind it.

Start at `protocol.Analysis`, which says what an analysis is and how to add one. Each is a module in `builtin`, gets its
questions and runs from `data.AnalysisData`, and returns `table.ResultTable`s. `sampling` draws samples for review.
"""

from . import builtin
from .plugin_check import checked_analysis
from .protocol import Analysis, Needs, RunChoice
from .registry import ANALYSES, analyse

__all__ = ["ANALYSES", "Analysis", "Needs", "RunChoice", "analyse", "builtin"]

ANALYSES.open_to_plugins(checked_analysis)
