"""The plain table of questions, answers or both, long or wide. VLM4D's, SOMA's and Social-IQ's files are such."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, count, repeat
from typing import Any, TypeVar

from cuelens.core.formats.contents import AnswerRow, Contents, IdKind
from cuelens.core.formats.ids import numbered
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn, cell_texts
from cuelens.core.formats.tables.settings import SETTINGS
from cuelens.core.formats.tables.spreadsheet_times import settle_times
from cuelens.core.formats.tables.table import BadCell, Row, Table, cell_text
from cuelens.core.json_files import dig
from cuelens.core.records import Kind, Option, Question, Reply, Verdict, VerdictSource
from cuelens.core.text import fold_text, parse_path, replace_surrogates

from .columns import Columns
from .numbers import FIRST, WHOLE_NUMBER, Numbered, meaning_of, top_mark
from .question_ids import clip_columns, told_apart

T = TypeVar("T")
Verdicts = Iterable[Verdict | None]
_MOST_LABELS = 30
_OF_MENTIONS = ("id", "question", "task", "dataset", "video")
_OF_QUESTIONS = (*_OF_MENTIONS, "choices", "labels", "answer", "answer_index", "group", "start", "end", "interval")


def read_plain(table: Table, columns: Columns) -> Contents:
    return _Reader(table, columns).read()


class _Reader:
    def __init__(self, table: Table, columns: Columns) -> None:
        self.table = table
        self.columns = columns
        self.of = columns.of
        self.contents = Contents(
            table.path, "", table.unit, len(table.rows), notes=table.notes, other_columns=columns.others
        )
        if columns.has_questions:
            start, end = self.of.get("start", ""), self.of.get("end", "")
            settle_times(table, start, end, lambda row: tuple(cells.split_items(self._value(row, "video"))))
        self._by = ByColumn(table)
        self._shared: dict[Hashable, Question] = table.memory.setdefault(_Reader, {})
        self._labels = self._evident_labels() if columns.is_mapped and not columns.has_options else ()
        self._answers_are = self._meaning_of_numbers() if columns.has_questions and columns.has_options else "text"

    def read(self) -> Contents:
        contents, columns = self.contents, self.columns
        asked = self._questions() if columns.has_questions else []
        if asked and "id" not in self.of and columns.others:
            asked = told_apart(asked, clip_columns(columns.others))
            # In a result file, the other columns may describe the answer.
            asked = asked if columns.has_answers else told_apart(asked, columns.others)
        abouts = self._abouts(asked) if columns.has_answers else []
        contents.answers = self._answers(abouts) if abouts else []
        if columns.has_questions:
            self._check_ids()
        self._check_clips()
        self._by.check()
        contents.questions = self._distinct(asked)
        if columns.is_mapped and not columns.has_questions and "id" in self.of:
            contents.questions = list({(about.dataset, about.id): about for about in _each_once(abouts)}.values())
            contents.has_only_ids = True
        if "id" not in self.of:
            contents.ids = IdKind.DERIVED
        named = {name: value for name, value in columns.applied.items() if name not in SETTINGS}
        contents.mapping = {**named, **self.table.settled}
        if "response" in columns.applied and len(columns.replies) == 1:
            contents.response_column = columns.replies[0][0]
        if columns.benchmark:
            contents.format = contents.benchmark = contents.dataset = columns.benchmark.name
        self._warn()
        return contents

    def _warn(self) -> None:
        notes, questions = self.contents.notes, self.contents.questions
        stray = [q.id for q in questions if q.options and not dict(q.options).keys() >= set(q.references)]
        if stray:
            notes.append(
                f"the reference is none of the options in {len(stray)} of its questions, first in {stray[0]}. "
                "Give an option's letter or its text."
            )
        if len(self.columns.replies) > 1 and "correct" in self.of:
            notes.append(f"{self.of['correct']} was left out: one verdict cannot be for several replies.")

    def _text(self, row: Row, name: str) -> str:
        column = self.of.get(name)
        return self.columns.constants.get(name, "") if column is None else cell_text(row.get(column)).strip()

    def _value(self, row: Row, name: str) -> Any:
        found = self.columns.all.get(name)
        if not found:
            return self.columns.constants.get(name)
        return row.get(found[0]) if len(found) == 1 else [row.get(column) for column in found]

    def _texts(self, name: str) -> list[str]:
        column = self.of.get(name)
        return [self.columns.constants.get(name, "")] * len(self._by.rows) if column is None else self._by.texts(column)

    def _once(self, read: Callable[[Row], T], names: Sequence[str]) -> list[T]:
        """`read_plain` looks only at the columns of these fields."""
        columns = self.columns
        plan = [(name, columns.all.get(name), columns.constants.get(name)) for name in names]
        benchmark = columns.benchmark and columns.benchmark.name
        purpose = read.__qualname__, repr(plan), self._labels, benchmark, self._answers_are, self._first_index
        return self._by.once(read, [column for name in names for column in columns.all.get(name, ())], purpose)

    def _scale(self, name: str) -> tuple[float, bool]:
        """Returns the top mark, and whether there are marks between 0 and 1."""
        marks = self._texts(name)
        return top_mark(self.table, self.of[name], marks, f"{name}_out_of"), cells.has_fractions(marks)

    @cached_property
    def _first_index(self) -> int:
        """The number that answer_index gives the first option."""
        if "answer_index" not in self.of or self.table.setting("answers") != "from_1":
            return 0
        self.table.settle("answers", "from_1")
        return 1

    def _meaning_of_numbers(self) -> str:
        """Returns whether numbers under `answer` are options' texts, or positions from 0 or from 1."""
        if len(self.columns.all.get("answer", ())) != 1 or "answer_index" in self.of:
            return "text"
        by, answers = self._by, self._texts("answer")
        numbers = set(filter(WHOLE_NUMBER.fullmatch, set(answers)))
        if not numbers:
            return "text"
        sources = [name for field in ("choices", "labels", *self.columns.letters) for name in self._named(field)]
        purpose = "options", repr(self.columns.all), repr(self.columns.constants)
        rows = [
            (Numbered(number, answer, options), row)
            for number, row, answer, (_, options) in zip(
                by.numbers, by.rows, answers, by.once(self._options, sources, purpose), strict=False
            )
            if options and answer.lower() not in cells.BLANK and answer != "-1"
        ]
        numbered = {found[1:]: found for found, _ in reversed(rows) if found.answer in numbers}
        if not numbered:
            return "text"
        choices = cells.unpacked(self._value(rows[0][1], "choices"))
        if isinstance(choices, dict) or any(found.answer not in numbers for found, _ in rows):
            rivals = []  # the options go by letters, or other rows give an option's text
        elif type(self._value(rows[0][1], "answer")) is int and type(dig(choices, 0)) is str:
            rivals = list(FIRST)
        else:
            rivals = ["from_0"] if any(float(answer) == 0 for answer in numbers) else []
        return meaning_of(self.table, self.of["answer"], sorted(numbered.values()), rivals)

    def _named(self, field: str) -> list[str]:
        return self.columns.all.get(field, [])

    def _evident_labels(self) -> tuple[Option, ...]:
        """A few short values that fill both the references and the replies are a set of labels."""
        said = [text for name, _ in self.columns.replies for text in self._by.texts(name) if text]
        right = list(filter(None, self._texts("answer")))
        found = sorted(set(right or said))
        few = 2 <= len(found) <= min(_MOST_LABELS, len(right or said) / 3) and max(map(len, found)) <= 30
        known = {fold_text(label) for label in found}
        return cells.labels(found) if few and 2 * sum(fold_text(text) in known for text in said) >= len(said) else ()

    @cached_property
    def _fields(self) -> list[dict[str, str]]:
        names = [replace_surrogates(name) for name in self.columns.others]

        @lru_cache(maxsize=4096)
        def filled(*texts: str) -> dict[str, str]:
            return {name: text for name, text in zip(names, texts, strict=True) if text}

        return list(map(filled, *map(self._by.texts, self.columns.others))) if names else [{}] * len(self._by.rows)

    def _questions(self) -> list[Question | None]:
        if not self.columns.has_answers:
            return self._by.each(self._question, self._by.rows, self._fields, count())
        found = self._once(self._question, (*_OF_QUESTIONS, *self.columns.letters))
        return list(map(self._with_fields, found, self._fields)) if self.columns.others else found

    def _with_fields(self, question: Question | None, fields: dict[str, str]) -> Question | None:
        if question is None:
            return None
        key = (id(question), *fields, *fields.values())
        return self._shared.get(key) or self._shared.setdefault(key, replace(question, fields=fields))

    def _question(self, row: Row, fields: dict[str, str] | None = None, position: int | None = None) -> Question | None:
        text = self._text(row, "question")
        if not text and "question" in self.of:
            if self.columns.has_answers:
                return None  # long tables often give the question on its first row only
            raise BadCell("the question has no text. Fill it in, or remove the row.")
        kind, options = self._options(row)
        start, end = cells.span(self._text(row, "start"), self._text(row, "end"))
        if "interval" in self.of and start is None and end is None:
            start, end = cells.parse_interval(self._text(row, "interval"))
        videos = tuple(cells.split_items(self._value(row, "video")))
        references = self._references(row, options)
        question = Question(
            id=self._text(row, "id") or self._made_up_id(videos, text, options, start, end),
            text=text,
            kind=kind,
            options=options,
            references=references,
            start=start,
            end=end,
            task=self._text(row, "task"),
            group=self._text(row, "group"),
            fields=fields or {},
            videos=videos,
            dataset=self._text(row, "dataset"),
            position=position,
        )
        return self.columns.benchmark.grouped(question) if self.columns.benchmark else question

    def _references(self, row: Row, options: tuple[Option, ...]) -> tuple[str, ...]:
        if by_index := cells.option_at(self._text(row, "answer_index"), options, self._first_index):
            return by_index
        answer = self._text(row, "answer")
        if options and self._answers_are in FIRST and (WHOLE_NUMBER.fullmatch(answer) or answer == "-1"):
            return cells.option_at(answer, options, FIRST[self._answers_are])
        return cells.parse_references(self._value(row, "answer"), options, text_first="choices" in self.of)

    @staticmethod
    def _made_up_id(videos: tuple[str, ...], text: str, *rest: object) -> str:
        return parse_path(videos[0]).stem if videos and not text else cells.derived_id(videos, text, *rest)

    def _abouts(self, asked: list[Question | None]) -> list[Question]:
        if not self.columns.has_questions:
            return self._once(self._mention, _OF_MENTIONS)
        return self._by.each(lambda question, row: question or self._mention(row), asked, self._by.rows)

    def _mention(self, row: Row) -> Question:
        """The little that a row of answers says of its question."""
        name, text, task, dataset = [self._text(row, name) for name in _OF_MENTIONS[:4]]
        videos = tuple(cells.split_items(self._value(row, "video")))
        if not (name or text or videos):
            raise BadCell("the answer has no id. Fill it in, or remove the row.")
        kind = Kind.LABEL if self._labels else Kind.OPEN
        mention = Question(name, text, kind, self._labels, task=task, videos=videos, dataset=dataset)
        return self._shared.setdefault((name, text, task, dataset, videos, self._labels), mention)

    def _options(self, row: Row) -> tuple[Kind, tuple[Option, ...]]:
        lettered = tuple([Option(key, text) for key in self.columns.letters if (text := self._text(row, key))])
        if options := lettered or cells.parse_choices(self._value(row, "choices")):
            return Kind.CHOICE, options
        if labels := cells.labels(cells.split_items(cells.unpacked(self._value(row, "labels")))) or self._labels:
            return Kind.LABEL, labels
        return Kind.OPEN, ()

    def _answers(self, abouts: list[Question]) -> list[AnswerRow]:
        by, replies = self._by, self.columns.replies
        raters = self._texts("rater")
        runs = self._texts("model")
        if any(raters):
            runs = [rater or model for rater, model in zip(raters, runs, strict=True)]
        all_human = "rater" in self.of and "model" not in self.of
        frames = (
            by.once(self._frames, [self.of["frames"]], ("frames", self.table.unit == "row"))
            if "frames" in self.of
            else repeat(None)
        )
        prompts = [text or None for text in self._texts("prompt")] if "prompt" in self.of else repeat(None)
        repeats = by.each(_repeat, self._texts("repeat")) if "repeat" in self.of else repeat(0)
        fields = self._fields if self.columns.others else repeat(None)
        # Rows share equal replies, unless those have fields, which cannot be hashed.
        reply_of = Reply if self.columns.others else lru_cache(maxsize=4096)(Reply)

        def answers(
            column: str, by_person: bool, names: list[str], recorded: Verdicts, judged: Verdicts
        ) -> list[AnswerRow]:
            said = by.values(column)
            if list in set(map(type, said)):
                said = [one[0] if type(one) is list and len(one) == 1 else one for one in said]
            given = map(reply_of, cell_texts(said), repeats, prompts, frames, recorded, fields, judged)
            humans = repeat(True) if all_human or by_person else map(bool, raters)
            return list(map(AnswerRow, by.numbers, abouts, given, names, humans))

        if len(replies) == 1:
            column, by_person = replies[0]
            names = [run or column for run in runs] if by_person else runs
            return answers(column, by_person, names, self._recorded(abouts), self._judged())
        wide = []
        for column, by_person in replies:
            named = {run: f"{run} {column}".strip() for run in set(runs)}
            wide.append(answers(column, by_person, [named[run] for run in runs], repeat(None), repeat(None)))
        # A blank cell of a wide table is a question that was not asked.
        return [answer for answer in chain.from_iterable(zip(*wide, strict=True)) if answer.reply.response.strip()]

    def _frames(self, row: Row) -> tuple[int, ...] | None:
        is_given = self.of["frames"] in row or self.table.unit == "row"
        return cells.frames(self._text(row, "frames")) if is_given else None

    def _recorded(self, abouts: list[Question]) -> Verdicts:
        if "correct" not in self.of:
            return repeat(None)
        marks, *rest = map(self._texts, ("correct", "judge", "extracted", "explanation"))
        if self.columns.has_questions and not self.columns.has_references:
            self._by.each(_check_mark, marks, abouts)
        return self._by.each(cells.recorded, marks, *rest, *map(repeat, self._scale("correct")))

    def _judged(self) -> Verdicts:
        if "judge_correct" not in self.of:
            return repeat(None)
        scale = self._scale("judge_correct")

        @lru_cache(maxsize=4096)
        def judged(mark: str, why: str) -> Verdict | None:
            verdict = cells.recorded(mark, self.of["judge_correct"], "", why, *scale)
            return verdict and verdict._replace(source=VerdictSource.JUDGE)

        return self._by.each(judged, self._texts("judge_correct"), self._texts("judge_explanation"))

    def _check_ids(self) -> None:
        """One run's two rows with one id must not pass for a rerun when they ask different things."""
        texts = {answer.about.id: answer.about.text for answer in self.contents.answers}
        varying = {answer.about.id for answer in self.contents.answers if answer.about.text != texts[answer.about.id]}
        answered: dict[tuple[object, ...], tuple[int, str]] = {}
        for answer in self.contents.answers if varying else ():
            about = answer.about
            if about.text and about.id in varying:
                key = (about.dataset, about.task, about.id, answer.run, answer.reply.repeat)
                earlier, text = answered.setdefault(key, (answer.number, about.text))
                if text != about.text and fold_text(text) != fold_text(about.text):
                    cause = f'id "{about.id}" already names another question, in {self.table.unit} {earlier}.'
                    return self._by.fail(answer.number, cause)

    def _check_clips(self) -> None:
        """Nor must rows with one id pass for one when a column such as video_id names two clips."""
        by = self._by
        for column in clip_columns(self.columns.others) if "id" in self.of else ():
            keys = zip(*map(self._texts, ("id", "dataset", "task", "model", "rater")), strict=True)
            first: dict[tuple[str, ...], tuple[int, str]] = {}
            for number, key, clip in zip(by.numbers, keys, by.texts(column), strict=True):
                earlier, other = first.setdefault(key, (number, clip)) if clip and key[0] else (number, clip)
                if other != clip:
                    cause = f'id "{key[0]}" has another {column} in {self.table.unit} {earlier}.'
                    return by.fail(number, f"{cause} If ids restart with each clip, use --map task={column}.")

    def _distinct(self, asked: list[Question | None]) -> list[Question]:
        """One question per id. Where ids restart with each task, the task becomes part of the id."""
        questions = _each_once([question for question in asked if question])
        if self.columns.benchmark and self.columns.benchmark.data.get("reuses_ids") and not self.columns.has_answers:
            return numbered(questions, self.contents.notes)
        if len({question.id for question in questions}) == len(questions):
            return questions
        tasks = defaultdict(set)
        for question in questions:
            tasks[question.dataset, question.id].add(question.task)
        restarting = {dataset for (dataset, _), found in tasks.items() if len(found) > 1}
        first: dict[tuple[str, str], tuple[int, Question]] = {}
        # The numbers matter only in a question file, where each row has a question of its own.
        for number, question in zip(self._by.numbers, questions, strict=False):
            if question.dataset in restarting:
                question = replace(question, id=f"{question.task}/{question.id}")
            earlier, same = first.setdefault((question.dataset, question.id), (number, question))
            if (
                same is not question
                and not self.columns.has_answers
                and replace(same, fields=question.fields, position=question.position) != question
            ):
                cause = f'id "{question.id}" already names another question, in {self.table.unit} {earlier}.'
                raise self.table.error(number, cause)
        return [question for _, question in first.values()]


def _each_once(questions: list[Question]) -> list[Question]:
    return list(dict(zip(map(id, questions), questions, strict=True)).values())


@lru_cache(maxsize=4096)
def _repeat(text: str) -> int:
    if text and not re.fullmatch(r"[0-9]{1,6}", text):
        raise BadCell(f'repeat "{text}" is not a whole number.')
    return int(text or 0)


def _check_mark(correct: str, about: Question) -> None:
    """A reference of C must not pass for the verdict C."""
    if about.kind is Kind.CHOICE and about.option_text(correct):
        raise BadCell(f'correct is "{correct}", an option. If it is the reference, use --map answer=correct.')
