"""Two runs on the questions that they share, and the lines that show their scores on some of those questions."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.paired import compare_paired
from cuelens.core.analysis.table import (
    Cell,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    format_points,
)
from cuelens.core.records import Run
from cuelens.core.study import answer_inputs
from cuelens.core.study.answer_inputs import AnswerBatch

SCORES_NOTE = (
    "The difference is the first run's score minus the second's on those questions, in points, and the last column is "
    "how much of the whole gap falls on them. Lines may overlap, and none shows a cause by itself."
)


class DifferenceTables(NamedTuple):
    """The tables about one kind of difference, and what the summary says about it."""

    tables: list[ResultTable]
    differs: str = ""  # sentences such as "The prompts differ on 12 questions."; empty if nothing differs
    unknown: str = ""  # such as "prompts", if they could not be compared
    remark: str = ""  # a sentence about the replies, which are a result and no difference in how a run was made


class RunPair:
    """Holds what all the tables of differences need. The first run is the one that the user named first."""

    def __init__(self, data: AnalysisData, first: Run, second: Run) -> None:
        self.data, self.runs = data, (first, second)
        self.respondents = Respondent.of(first), Respondent.of(second)
        self.shared = data.shared(self.respondents)
        self.is_shared = data.mask(self.shared)

    @cached_property
    def batches(self) -> list[list[AnswerBatch]]:
        """Each run's answers, by file and revision."""
        return [answer_inputs.batches(self.data.db, run) for run in self.runs]

    def entry(self, **figures: object) -> JsonEntry:
        return {"run": self.runs[0].name, "other": self.runs[1].name, **figures}

    def scores_table(self, name: str, title: str, corner: str) -> ResultTable:
        """Returns a table without lines, for `add_line` to fill."""
        headings = ["Questions", *(run.name for run in self.runs), "Difference", "Of the gap"]
        return ResultTable(name, title, corner, headings, opens_as="{line}")

    def add_line(self, table: ResultTable, words: str, questions: Iterable[int], **figures: object) -> None:
        """Adds both runs' scores on some of the shared questions, unless there are none. `figures` go into the JSON."""
        indices: QuestionIndices = np.sort(np.fromiter(questions, np.int64))
        if not len(indices):
            return
        self.data.check_cancelled()
        paired, entry = compare_paired(self.data, *self.respondents, indices)
        first, second = (self.data.shares(respondent).right[indices] for respondent in self.respondents)
        differing, part = indices[first != second], None
        if self._are_judged:
            part = float(np.subtract(first, second, dtype=float).sum()) / len(self.shared)
        count = Cell(paired.shared.text, len(indices), indices)
        gap = Cell() if part is None else Cell(format_points(part), part, differing)
        table.lines.append(TableLine(words, [count, paired.first, paired.second, paired.difference, gap], self.runs))
        scores = {name: entry[name] for name in ("accuracy", "other_accuracy", "difference", "ci")}
        table.entries.append(self.entry(**figures, words=words, questions=len(indices), **scores, gap=part))

    def for_each_run(self, words: str) -> list[tuple[Run, str]]:
        """Returns each run with the words, in which {} stands for its name."""
        return [(run, words.replace("{}", run.name)) for run in self.runs]

    @cached_property
    def _are_judged(self) -> bool:
        return len(self.data.judged(self.respondents, self.shared)) == 2


def listed(names: Iterable[str], most: int = 6, last_word: str = "and") -> str:
    """Returns "a, b and c", or with more than `most` of them "a, b and 5 more"."""
    *first, last = names
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2} more"
    return f"{', '.join(first)} {last_word} {last}" if first else last
