"""Makes questions and answers of a plain table's rows, once it is known which column holds what.

The table may hold questions, answers or both. Answers may be long, with a row for each, or wide, with a column for
each run. Result files repeat their questions, so each distinct one is parsed once and shared between rows and files.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, count, repeat
from typing import Any, TypeVar

from cuelens.core.formats.answer_kinds import set_kinds
from cuelens.core.formats.contents import AnswerRow, Contents, IdKind
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn, cell_texts
from cuelens.core.formats.tables.ids import derived_id, number_repeated_ids
from cuelens.core.formats.tables.settings import SETTINGS
from cuelens.core.formats.tables.spreadsheet_times import mend_times
from cuelens.core.formats.tables.table import BadCell, Row, Table, cell_text
from cuelens.core.json_files import dig
from cuelens.core.records import Kind, Option, Question, Reply, Verdict, VerdictSource
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.text import fold_text, normalise_name, parse_path, replace_surrogates

from .columns import Columns
from .numbers import FIRST_POSITION, WHOLE_NUMBER, NumericReference, meaning_of_references, top_mark

T = TypeVar("T")
_VerdictColumn = Iterable[Verdict | None]
_MAX_LABELS = 30
_MAX_LABEL_LENGTH = 30
_IDENTIFYING_FIELDS = ("id", "question", "task", "dataset", "video")
_QUESTION_FIELDS = (
    *_IDENTIFYING_FIELDS,
    *("choices", "labels", "answer", "answer_index", "group", "start", "end", "interval"),
)
# Columns such as video_id, which evidently say which clip a row is about.
_CLIP_COLUMN = re.compile(r"(video|clip|vid|movie|episode|scene|recording|youtube|file)_?(u?id|(file_?)?name|url|key)?")


def read_plain(table: Table, columns: Columns) -> Contents:
    """Returns the table's questions and answers. Raises FileError about the first bad row, or InDoubt."""
    return _PlainParser(table, columns).parse()


class _PlainParser:
    """Holds what is worked out about one table while it is read. Lists here have an entry for each row."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table = table
        self.columns = columns
        self.column_of = columns.of
        self.contents = Contents(
            table.path, "", table.unit, len(table.rows), notes=table.notes, other_columns=columns.others
        )
        if columns.has_questions:
            mend_times(table, self.column_of.get("start", ""), self.column_of.get("end", ""), self._videos)
        self._by_column = ByColumn(table)
        self._shared_questions: dict[Hashable, Question] = table.cache.setdefault(_PlainParser, {})
        self._inferred_labels = self._infer_labels() if columns.is_mapped and not columns.has_options else ()
        self._numbers_mean = self._meaning_of_numbers() if columns.has_questions and columns.has_options else "text"

    def parse(self) -> Contents:
        contents, columns = self.contents, self.columns
        questions = self._questions() if columns.has_questions else []
        if questions and "id" not in self.column_of and columns.others:
            questions = _tell_apart(questions, _clip_columns(columns.others))
            if not columns.has_answers:  # in a result file, the other columns may describe the answer
                questions = _tell_apart(questions, columns.others)
        answered = self._answered_questions(questions) if columns.has_answers else []
        contents.answers = self._answers(answered) if answered else []
        if columns.has_questions:
            self._check_one_text_per_id()
        if "id" in self.column_of:
            self._check_one_clip_per_id()
        self._by_column.raise_first_error()

        contents.questions = self._one_per_id(questions)
        if columns.is_mapped and not columns.has_questions and "id" in self.column_of:
            by_id = {(question.dataset, question.id): question for question in _distinct_objects(answered)}
            contents.questions, contents.has_only_ids = list(by_id.values()), True
        set_kinds(contents)
        self._describe_file()
        self._add_warnings()
        return contents

    def _describe_file(self) -> None:
        contents, columns = self.contents, self.columns
        if "id" not in self.column_of:
            contents.ids = IdKind.DERIVED
        mapped_fields = {field: value for field, value in columns.applied.items() if field not in SETTINGS}
        contents.mapping = {**mapped_fields, **self.table.used_settings}
        if "response" in columns.applied and len(columns.replies) == 1:
            contents.response_column = columns.replies[0][0]
        if columns.benchmark:
            contents.format = contents.benchmark = contents.dataset = columns.benchmark.name

    def _add_warnings(self) -> None:
        notes = self.contents.notes
        unanswerable = [
            question.id
            for question in self.contents.questions
            if kind_of(question).picks_one and not dict(question.options).keys() >= set(question.references)
        ]
        if unanswerable:
            notes.append(
                f"the reference is none of the options in {len(unanswerable)} of its questions, first in "
                f"{unanswerable[0]}. Give an option's letter or its text."
            )
        if len(self.columns.replies) > 1 and "correct" in self.column_of:
            notes.append(f"{self.column_of['correct']} was left out: one verdict cannot be for several replies.")

    # Cells, by the field that they hold.

    def _text(self, row: Row, field: str) -> str:
        column = self.column_of.get(field)
        return self.columns.constants.get(field, "") if column is None else cell_text(row.get(column)).strip()

    def _value(self, row: Row, field: str) -> Any:
        """Returns a field's cell as it is, or a list of its cells if it has several columns."""
        columns = self.columns.all.get(field)
        if not columns:
            return self.columns.constants.get(field)
        return row.get(columns[0]) if len(columns) == 1 else [row.get(column) for column in columns]

    def _videos(self, row: Row) -> tuple[str, ...]:
        return tuple(cells.split_items(self._value(row, "video")))

    def _texts(self, field: str) -> list[str]:
        column = self.column_of.get(field)
        if column is None:
            return [self.columns.constants.get(field, "")] * len(self._by_column.rows)
        return self._by_column.texts(column)

    def _columns_of(self, fields: Iterable[str]) -> list[str]:
        return [column for field in fields for column in self.columns.all.get(field, ())]

    def _map_cached(self, read: Callable[[Row], T], fields: Sequence[str]) -> list[T]:
        """Returns what `read` makes of each row. It may look only at these fields."""
        columns = self.columns
        sources = [(field, columns.all.get(field), columns.constants.get(field)) for field in fields]
        benchmark = columns.benchmark and columns.benchmark.name
        decisions = self._inferred_labels, benchmark, self._numbers_mean, self._first_index
        return self._by_column.map_cached(read, self._columns_of(fields), (read.__qualname__, repr(sources), decisions))

    @cached_property
    def _other_cells(self) -> list[dict[str, str]]:
        """Each row's filled cells in the columns that hold no field. Equal rows share a dictionary."""
        names = [replace_surrogates(name) for name in self.columns.others]
        if not names:
            return [{}] * len(self._by_column.rows)

        @lru_cache(maxsize=4096)
        def filled(*texts: str) -> dict[str, str]:
            return {name: text for name, text in zip(names, texts, strict=True) if text}

        return list(map(filled, *map(self._by_column.texts, self.columns.others)))

    # What has to be decided for the table as a whole.

    @cached_property
    def _first_index(self) -> int:
        """The number that answer_index gives the first option."""
        if "answer_index" not in self.column_of or self.table.setting("answers") != "from_1":
            return 0
        self.table.use_setting("answers", "from_1")
        return 1

    def _meaning_of_numbers(self) -> str:
        """Returns whether numbers under `answer` are options' texts, or positions from 0 or from 1."""
        if len(self.columns.all.get("answer", ())) != 1 or "answer_index" in self.column_of:
            return "text"
        by_column, answers = self._by_column, self._texts("answer")
        numbers = set(filter(WHOLE_NUMBER.fullmatch, set(answers)))
        if not numbers:
            return "text"
        option_columns = self._columns_of(("choices", "labels", *self.columns.letters))
        purpose = "options", repr(self.columns.all), repr(self.columns.constants)
        kinds_and_options = by_column.map_cached(self._options, option_columns, purpose)
        rows = [
            (NumericReference(number, answer, options), row)
            for number, row, answer, (_, options) in zip(
                by_column.numbers, by_column.rows, answers, kinds_and_options, strict=False
            )
            if options and answer.lower() not in cells.BLANK and answer != "-1"
        ]
        distinct = {
            (reference.answer, reference.options): reference
            for reference, _ in reversed(rows)
            if reference.answer in numbers
        }
        if not distinct:
            return "text"
        _, first_row = rows[0]
        choices = cells.parse_nested(self._value(first_row, "choices"))
        if isinstance(choices, dict) or any(reference.answer not in numbers for reference, _ in rows):
            rivals = []  # the options go by letters, or other rows give an option's text
        elif type(self._value(first_row, "answer")) is int and type(dig(choices, 0)) is str:
            rivals = list(FIRST_POSITION)
        else:
            rivals = ["from_0"] if any(float(answer) == 0 for answer in numbers) else []
        return meaning_of_references(self.table, self.column_of["answer"], sorted(distinct.values()), rivals)

    def _infer_labels(self) -> tuple[Option, ...]:
        """Returns a set of labels if a few short values fill both the references and the replies."""
        replies = [text for column, _ in self.columns.replies for text in self._by_column.texts(column) if text]
        values = list(filter(None, self._texts("answer"))) or replies
        labels = sorted(set(values))
        if not 2 <= len(labels) <= min(_MAX_LABELS, len(values) / 3) or max(map(len, labels)) > _MAX_LABEL_LENGTH:
            return ()
        folded = {fold_text(label) for label in labels}
        matching_replies = sum(fold_text(text) in folded for text in replies)
        return cells.label_options(labels) if 2 * matching_replies >= len(replies) else ()

    def _marking(self, field: str) -> tuple[float, bool]:
        """Returns the top mark of a column of verdicts, and whether it has marks between 0 and 1."""
        marks = self._texts(field)
        return top_mark(self.table, self.column_of[field], marks, f"{field}_out_of"), cells.has_partial_credit(marks)

    # Questions.

    def _questions(self) -> list[Question | None]:
        if not self.columns.has_answers:
            return self._by_column.map(self._question, self._by_column.rows, self._other_cells, count())
        questions = self._map_cached(self._question, (*_QUESTION_FIELDS, *self.columns.letters))
        return list(map(self._with_fields, questions, self._other_cells)) if self.columns.others else questions

    def _with_fields(self, question: Question | None, fields: dict[str, str]) -> Question | None:
        if question is None:
            return None
        key, shared = (id(question), *fields, *fields.values()), self._shared_questions
        return shared.get(key) or shared.setdefault(key, replace(question, fields=fields))

    def _question(self, row: Row, fields: dict[str, str] | None = None, position: int | None = None) -> Question | None:
        text = self._text(row, "question")
        if not text and "question" in self.column_of:
            if self.columns.has_answers:
                return None  # long tables often give the question on its first row only
            raise BadCell("the question has no text. Fill it in, or remove the row.")
        kind, options = self._options(row)
        start, end = cells.parse_start_and_end(self._text(row, "start"), self._text(row, "end"))
        if "interval" in self.column_of and start is None and end is None:
            start, end = cells.parse_interval(self._text(row, "interval"))
        videos = self._videos(row)
        question = Question(
            id=self._text(row, "id") or _id_from_content(videos, text, options, start, end),
            text=text,
            kind=kind,
            options=options,
            references=self._references(row, options),
            start=start,
            end=end,
            task=self._text(row, "task"),
            group=self._text(row, "group"),
            fields=fields or {},
            videos=videos,
            dataset=self._text(row, "dataset"),
            position=position,
        )
        return self.columns.benchmark.with_group(question) if self.columns.benchmark else question

    def _options(self, row: Row) -> tuple[Kind, tuple[Option, ...]]:
        lettered = tuple([Option(key, text) for key in self.columns.letters if (text := self._text(row, key))])
        if options := lettered or cells.parse_choices(self._value(row, "choices")):
            return Kind.CHOICE, options
        listed_labels = cells.split_items(cells.parse_nested(self._value(row, "labels")))
        if labels := cells.label_options(listed_labels) or self._inferred_labels:
            return Kind.LABEL, labels
        return Kind.OPEN, ()

    def _references(self, row: Row, options: tuple[Option, ...]) -> tuple[str, ...]:
        if by_index := cells.parse_position(self._text(row, "answer_index"), options, self._first_index):
            return by_index
        answer = self._text(row, "answer")
        if options and self._numbers_mean in FIRST_POSITION and (WHOLE_NUMBER.fullmatch(answer) or answer == "-1"):
            return cells.parse_position(answer, options, FIRST_POSITION[self._numbers_mean])
        return cells.parse_references(self._value(row, "answer"), options, text_first="choices" in self.column_of)

    def _one_per_id(self, row_questions: list[Question | None]) -> list[Question]:
        """Returns one question for each id. Where ids restart with each task, the task becomes part of the id."""
        questions = _distinct_objects([question for question in row_questions if question])
        benchmark, is_question_file = self.columns.benchmark, not self.columns.has_answers
        if benchmark and benchmark.data.get("reuses_ids") and is_question_file:
            return number_repeated_ids(questions, self.contents.notes)
        if len({question.id for question in questions}) == len(questions):
            return questions
        tasks_of_id = defaultdict(set)
        for question in questions:
            tasks_of_id[question.dataset, question.id].add(question.task)
        restarting = {dataset for (dataset, _), tasks in tasks_of_id.items() if len(tasks) > 1}
        first_with_id: dict[tuple[str, str], tuple[int, Question]] = {}
        # The numbers matter only in a question file, where each row has a question of its own.
        for number, question in zip(self._by_column.numbers, questions, strict=False):
            if question.dataset in restarting:
                question = replace(question, id=f"{question.task}/{question.id}")
            earlier, first = first_with_id.setdefault((question.dataset, question.id), (number, question))
            is_repeat = is_question_file and first is not question
            if is_repeat and replace(first, fields=question.fields, position=question.position) != question:
                raise self.table.error(number, self._id_is_taken(question, earlier))
        return [question for _, question in first_with_id.values()]

    def _id_is_taken(self, question: Question, earlier_number: int) -> str:
        return f'id "{question.id}" already names another question, in {self.table.unit} {earlier_number}.'

    # Answers.

    def _answered_questions(self, questions: list[Question | None]) -> list[Question]:
        """Returns what each row says of the question that it answers: all of it, or only enough to find it by."""
        if not self.columns.has_questions:
            return self._map_cached(self._question_stub, _IDENTIFYING_FIELDS)
        rows = self._by_column.rows
        return self._by_column.map(lambda question, row: question or self._question_stub(row), questions, rows)

    def _question_stub(self, row: Row) -> Question:
        name, text, task, dataset = [self._text(row, field) for field in ("id", "question", "task", "dataset")]
        videos, labels = self._videos(row), self._inferred_labels
        if not (name or text or videos):
            raise BadCell("the answer has no id. Fill it in, or remove the row.")
        kind = Kind.LABEL if labels else Kind.OPEN
        stub = Question(name, text, kind, labels, task=task, videos=videos, dataset=dataset)
        return self._shared_questions.setdefault((name, text, task, dataset, videos, labels), stub)

    def _answers(self, answered: list[Question]) -> list[AnswerRow]:
        by_column, column_of = self._by_column, self.column_of
        raters, runs = self._texts("rater"), self._texts("model")
        if any(raters):
            runs = [rater or model for rater, model in zip(raters, runs, strict=True)]
        all_human = "rater" in column_of and "model" not in column_of
        frames = self._frames()
        prompts = [text or None for text in self._texts("prompt")] if "prompt" in column_of else repeat(None)
        repeats = by_column.map(_parse_repeat, self._texts("repeat")) if "repeat" in column_of else repeat(0)
        fields = self._other_cells if self.columns.others else repeat(None)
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
            return cells.parse_frames(self._text(row, "frames")) if is_always_given or column in row else None

        return self._by_column.map_cached(frames_of, [column], ("frames", is_always_given))

    def _recorded_verdicts(self, answered: list[Question]) -> _VerdictColumn:
        if "correct" not in self.column_of:
            return repeat(None)
        marks, *details = map(self._texts, ("correct", "judge", "extracted", "explanation"))
        if self.columns.has_questions and not self.columns.has_references:
            self._by_column.map(_check_mark_is_no_option, marks, answered)
        top, has_fractions = self._marking("correct")
        return self._by_column.map(cells.parse_verdict, marks, *details, repeat(top), repeat(has_fractions))

    def _judge_verdicts(self) -> _VerdictColumn:
        if "judge_correct" not in self.column_of:
            return repeat(None)
        top, has_fractions = self._marking("judge_correct")

        @lru_cache(maxsize=4096)
        def verdict_of(mark: str, explanation: str) -> Verdict | None:
            verdict = cells.parse_verdict(mark, self.column_of["judge_correct"], "", explanation, top, has_fractions)
            return verdict and verdict._replace(source=VerdictSource.JUDGE)

        return self._by_column.map(verdict_of, self._texts("judge_correct"), self._texts("judge_explanation"))

    def _check_one_text_per_id(self) -> None:
        """Refuses two rows of one run that share an id and ask different things. They would pass for a rerun."""
        answers = self.contents.answers
        last_text = {answer.about.id: answer.about.text for answer in answers}
        varying_ids = {answer.about.id for answer in answers if answer.about.text != last_text[answer.about.id]}
        if not varying_ids:
            return
        first_answers: dict[tuple[object, ...], tuple[int, str]] = {}
        for answer in answers:
            question = answer.about
            if question.text and question.id in varying_ids:
                key = (question.dataset, question.task, question.id, answer.run, answer.reply.repeat)
                earlier, text = first_answers.setdefault(key, (answer.number, question.text))
                if text != question.text and fold_text(text) != fold_text(question.text):
                    self._by_column.add_error(answer.number, self._id_is_taken(question, earlier))
                    return

    def _check_one_clip_per_id(self) -> None:
        """Refuses rows that share an id, where a column such as video_id names two clips for them."""
        by_column = self._by_column
        for column in _clip_columns(self.columns.others):
            keys = zip(*map(self._texts, ("id", "dataset", "task", "model", "rater")), strict=True)
            first_clips: dict[tuple[str, ...], tuple[int, str]] = {}
            for number, key, clip in zip(by_column.numbers, keys, by_column.texts(column), strict=True):
                if not (clip and key[0]):
                    continue
                earlier, first_clip = first_clips.setdefault(key, (number, clip))
                if first_clip != clip:
                    cause = f'id "{key[0]}" has another {column} in {self.table.unit} {earlier}.'
                    by_column.add_error(number, f"{cause} If ids restart with each clip, use --map task={column}.")
                    return


def _id_from_content(videos: tuple[str, ...], text: str, *rest: object) -> str:
    return parse_path(videos[0]).stem if videos and not text else derived_id(videos, text, *rest)


def _clip_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if _CLIP_COLUMN.fullmatch(normalise_name(name))]


def _tell_apart(questions: Sequence[Question | None], columns: Sequence[str]) -> list[Question | None]:
    """Gives new ids to the questions that share a derived id although they differ in these other columns."""

    def values(question: Question) -> tuple[str, ...]:
        return tuple(question.fields.get(name, "") for name in columns)

    distinct = {id(question): question for question in questions if question}
    variants = defaultdict(set)
    for question in distinct.values():
        variants[question.dataset, question.task, question.id].add(values(question))
    renamed = {
        key: replace(question, id=derived_id((), question.id, *values(question)))
        for key, question in distinct.items()
        if len(variants[question.dataset, question.task, question.id]) > 1
    }
    return [renamed.get(id(question), question) for question in questions]


def _distinct_objects(questions: list[Question]) -> list[Question]:
    """Returns each object once. Rows share objects, so this is much quicker than comparing questions."""
    return list(dict(zip(map(id, questions), questions, strict=True)).values())


@lru_cache(maxsize=4096)
def _parse_repeat(text: str) -> int:
    if text and not re.fullmatch(r"[0-9]{1,6}", text):
        raise BadCell(f'repeat "{text}" is not a whole number.')
    return int(text or 0)


def _check_mark_is_no_option(correct: str, question: Question) -> None:
    """Keeps a reference of C from passing for the verdict C, which means correct."""
    if question.kind is Kind.CHOICE and question.option_text(correct):
        raise BadCell(f'correct is "{correct}", an option. If it is the reference, use --map answer=correct.')
