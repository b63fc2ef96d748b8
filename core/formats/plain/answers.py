"""Makes the answers of a plain table's rows: each one's run, its reply, and the verdicts that the row records."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat

from cuelens.core.formats.contents import AnswerRow
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import cell_texts
from cuelens.core.formats.tables.table import BadCell, Row
from cuelens.core.records import Kind, Question, Reply, Verdict, VerdictSource
from cuelens.core.text import parse_number

from .field_cells import FieldCells
from .numbers import as_zero_or_one, evident_top_mark, top_mark, without_scale

_VerdictColumn = Iterable[Verdict | None]


def read_answers(field_cells: FieldCells, answered: list[Question]) -> list[AnswerRow]:
    """Returns the answers, given the question of each row. Bad cells are recorded in `field_cells.by_column`."""
    return _AnswerParser(field_cells).parse(answered)


class _AnswerParser:
    def __init__(self, field_cells: FieldCells) -> None:
        self._cells, self._by_column = field_cells, field_cells.by_column
        self.table, self.columns, self.column_of = field_cells.table, field_cells.columns, field_cells.column_of

    def parse(self, answered: list[Question]) -> list[AnswerRow]:
        by_column, column_of = self._by_column, self.column_of
        raters, runs = self._cells.texts("rater"), self._cells.texts("model")
        if any(raters):
            runs = [rater or model for rater, model in zip(raters, runs, strict=True)]
        all_human = "rater" in column_of and "model" not in column_of
        frames = self._frames()
        prompts = [text or None for text in self._cells.texts("prompt")] if "prompt" in column_of else repeat(None)
        repeats = by_column.map(_parse_repeat, self._cells.texts("repeat")) if "repeat" in column_of else repeat(0)
        fields = self._cells.other_cells if self.columns.others else repeat(None)
        # Rows share equal replies, unless those have fields, which cannot be hashed.
        make_reply = Reply if self.columns.others else lru_cache(maxsize=4096)(Reply)

        def answers_in(
            column: str, by_person: bool, run_names: list[str], recorded: _VerdictColumn, judged: _VerdictColumn
        ) -> list[AnswerRow]:
            responses = by_column.values(column)
            if list in set(map(type, responses)):
                responses = [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in responses]
            replies = map(make_reply, cell_texts(responses), repeats, prompts, frames, recorded, fields, judged)
            humans = repeat(True) if all_human or by_person else map(bool, raters)
            return list(map(AnswerRow, by_column.numbers, answered, replies, run_names, humans))

        if len(self.columns.replies) == 1:
            column, by_person = self.columns.replies[0]
            run_names = [run or column for run in runs] if by_person else runs
            return answers_in(column, by_person, run_names, self._recorded_verdicts(answered), self._judge_verdicts())
        wide = []
        for column, by_person in self.columns.replies:
            name_of = {run: f"{run} {column}".strip() for run in set(runs)}
            wide.append(answers_in(column, by_person, [name_of[run] for run in runs], repeat(None), repeat(None)))
        # A blank cell of a wide table is a question that was not asked.
        return [answer for answer in chain.from_iterable(zip(*wide, strict=True)) if answer.reply.response.strip()]

    def _frames(self) -> Iterable[tuple[int, ...] | None]:
        """A blank cell means that no frames were seen. A JSON row without the key means that they are unknown."""
        if "frames" not in self.column_of:
            return repeat(None)
        column, is_always_given = self.column_of["frames"], self.table.unit == "row"

        def frames_of(row: Row) -> tuple[int, ...] | None:
            return cells.parse_frames(self._cells.text(row, "frames")) if is_always_given or column in row else None

        return self._by_column.map_cached(frames_of, [column], ("frames", is_always_given))

    def _recorded_verdicts(self, answered: list[Question]) -> _VerdictColumn:
        if "correct" not in self.column_of:
            return repeat(None)
        marks, *details = map(self._cells.texts, ("correct", "judge", "extracted", "explanation"))
        if self.columns.has_questions and not self.columns.has_references:
            self._by_column.map(_check_mark_is_no_option, marks, answered)
        marks, stated_top = without_scale(self._marks("correct"))
        top, has_fractions = (stated_top, False) if stated_top else self._marking("correct")
        verdicts = self._by_column.map(cells.parse_verdict, marks, *details, repeat(top), repeat(has_fractions))
        if "mark" not in self.column_of:
            return verdicts
        beside, stated_top = without_scale(self._cells.texts("mark"))
        return map(_with_mark, verdicts, beside, repeat(stated_top or evident_top_mark(beside)))

    def _judge_verdicts(self) -> _VerdictColumn:
        if "judge_correct" not in self.column_of:
            return repeat(None)
        top, has_fractions = self._marking("judge_correct")

        @lru_cache(maxsize=4096)
        def verdict_of(mark: str, explanation: str) -> Verdict | None:
            verdict = cells.parse_verdict(mark, self.column_of["judge_correct"], "", explanation, top, has_fractions)
            return verdict and verdict._replace(source=VerdictSource.JUDGE)

        return self._by_column.map(verdict_of, self._marks("judge_correct"), self._cells.texts("judge_explanation"))

    def _marks(self, field: str) -> list[str]:
        marks = self._cells.texts(field)
        return marks if self.table.setting(f"{field}_out_of") else as_zero_or_one(marks)

    def _marking(self, field: str) -> tuple[float, bool]:
        """Returns the top mark of a column of verdicts, and whether it has marks between 0 and 1."""
        marks = self._marks(field)
        return top_mark(self.table, self.column_of[field], marks, f"{field}_out_of"), cells.has_partial_credit(marks)


@lru_cache(maxsize=4096)
def _parse_repeat(text: str) -> int:
    if text and not re.fullmatch(r"[0-9]{1,6}", text):
        raise BadCell(f'repeat "{text}" is not a whole number.')
    return int(text or 0)


def _check_mark_is_no_option(correct: str, question: Question) -> None:
    """Keeps a reference of C from passing for the verdict C, which means correct."""
    if question.kind is Kind.CHOICE and question.option_text(correct):
        raise BadCell(f'correct is "{correct}", an option. If it is the reference, use --map answer=correct.')


@lru_cache(maxsize=4096)
def _with_mark(verdict: Verdict | None, mark: str, top: float | None) -> Verdict | None:
    """Adds the mark that a judge gave beside its word. The word decides."""
    return verdict and verdict._replace(score=parse_number(mark), top_mark=top)
