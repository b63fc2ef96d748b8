"""Makes questions and answers of a plain table's rows, once it is known which column holds what.

The table may hold questions, answers or both. Answers may be long, with a row for each, or wide, with a column for
each run. Result files repeat their questions, so each distinct one is parsed once and shared between rows and files.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import TypeVar

from cuelens.core.formats.answer_kinds import KIND_COLUMN, set_kinds
from cuelens.core.formats.benchmarks.prompts import split_question, without_label
from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.ids import id_within_video, number_repeated_ids
from cuelens.core.formats.tables.settings import SETTINGS
from cuelens.core.formats.tables.spreadsheet_times import mend_times
from cuelens.core.formats.tables.table import BadCell, OtherKindOfRow, Row, Table
from cuelens.core.json_files import dig
from cuelens.core.records import Kind, Option, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.one_option import is_yes_or_no, opening_yes_or_no
from cuelens.core.scoring.kinds.recognition import lists_options_in_doubt
from cuelens.core.scoring.kinds.several_options import listed_keys
from cuelens.core.text import fold_text, normalise_name

from .answers import read_answers
from .chats import USER_TURN, without_template, without_tokens
from .columns import Columns
from .field_cells import FieldCells
from .implied_options import SHORT_YES_AND_NO, ImpliedOptions
from .names import LOOSE_QUESTION, role_of
from .numbers import (
    FIRST_POSITION,
    NumericReference,
    marked_options,
    meaning_of_references,
    options_at,
    positions_in,
    several_options_in_doubt,
)
from .row_ids import (
    clip_columns,
    distinct_objects,
    id_from_content,
    ids_restart_with_videos,
    number_repeats,
    number_rows,
    tell_apart,
)

T = TypeVar("T")
_TAGGED_ANSWER = re.compile(r"(?:<think>.*</think>\s*)?<answer>(.*)</answer>", re.S)  # as in data for training
_ANNOUNCED_ANSWER = re.compile(
    r"(?:the )?(?:correct |best |final )?answer(?: is:?|:) *(.+)|(?:option|choice)[ _]([A-Z])\.?", re.I
)
_WITHHELD = (cells.BLANK - {""}) | {"-1", "?", "hidden"}  # what test sets put in the place of a reference
_STATEMENTS = ("caption", "statement", "claim", "description", "text")  # columns that may stand for a question
_FEW_ROWS = 8
_IDENTIFYING_FIELDS = ("id", "question", "task", "dataset", "video")
_QUESTION_FIELDS = (
    *_IDENTIFYING_FIELDS,
    *("choices", "labels", "answer", "answer_index", "group", "start", "end", "interval"),
)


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
        self._cells = FieldCells(table, columns)
        if columns.has_questions:
            mend_times(table, self.column_of.get("start", ""), self.column_of.get("end", ""), self._cells.videos)
        self._by_column = self._cells.by_column
        self._ids_restart = ids_restart_with_videos(self._cells) and not columns.benchmark
        self._shared_questions: dict[Hashable, Question] = table.cache.setdefault(_PlainParser, {})
        self._implied = ImpliedOptions(self._cells)
        self._numbers_mean = self._implied.numbers_mean or self._meaning_of_numbers()

    def parse(self) -> Contents:
        contents, columns = self.contents, self.columns
        questions = self._questions() if columns.has_questions else []
        if questions and "id" not in self.column_of and columns.others:
            videos = columns.all["video"] if "video" in columns.further else []
            questions = tell_apart(questions, list(dict.fromkeys(clip_columns(columns.others) + videos)))
            if "question" not in self.column_of:
                questions = tell_apart(questions, [name for name in columns.others if name.lower() in _STATEMENTS])
            if not columns.has_answers:  # in a result file, the other columns may describe the answer
                questions = tell_apart(questions, columns.others)
        if questions and "id" not in self.column_of and columns.has_answers:
            questions = number_repeats(questions, self._cells) if columns.has_key else number_rows(questions)
        answered = self._answered_questions(questions) if columns.has_answers else []
        contents.answers = read_answers(self._cells, answered) if answered else []
        if columns.has_questions:
            self._check_one_text_per_id()
        if "id" in self.column_of:
            self._check_one_clip_per_id()
        self._by_column.raise_first_error()

        contents.questions = self._one_per_id(questions)
        if not columns.has_questions and "id" in self.column_of and (columns.is_mapped or columns.has_references):
            contents.questions, contents.has_only_ids = self._stand_in_questions(answered), True
        self._set_kinds()
        self._describe_file()
        self._add_warnings()
        return contents

    def _stand_in_questions(self, answered: list[Question]) -> list[Question]:
        """Returns the questions of a table that has only their ids, and perhaps their references."""
        if self.columns.has_references:
            answered = self._by_column.map(self._with_references, answered, self._by_column.rows)
        return list({(question.dataset, question.id): question for question in distinct_objects(answered)}.values())

    def _with_references(self, stub: Question, row: Row) -> Question:
        kind, options = self._implied.of(row)
        if "answer_index" in self.column_of:  # its options are in another file
            return replace(stub, references=cells.parse_references(self._cells.value(row, "answer_index"), ()))
        return replace(stub, kind=kind, options=options, references=self._references(row, options))

    def _set_kinds(self) -> None:
        table, contents = self.table, self.contents
        kind, tolerance = table.setting("kind"), table.setting("tolerance")
        set_kinds(
            contents,
            Kind(kind) if kind else None,
            tolerance,
            decimals=table.setting("decimals"),
            spans=table.setting("spans"),
        )
        for name in filter(table.setting, ("kind", "tolerance", "replies", "letters", "spans", "decimals", "scores")):
            table.use_setting(name, table.setting(name))
        column = next(filter(None, map(self.column_of.get, ("answer_index", "answer", "choices"))), "")
        if not kind and column and len(self.columns.all.get("answer", ())) < 2 and KIND_COLUMN not in table.columns:
            listing = next(filter(lists_options_in_doubt, contents.questions), None)
            values = map(cells.parse_nested, self._by_column.values(column))
            if listing and any(type(cell) is list and len(cell) > 1 for cell in values):
                raise several_options_in_doubt(table, column, listing)

    def _describe_file(self) -> None:
        contents, columns = self.contents, self.columns
        contents.has_bare_values = self.table.has_bare_values and not columns.is_mapped
        if self._numbers_mean in FIRST_POSITION or ("answer_index" in self.column_of and columns.has_options):
            contents.positions_from = "from_1" if self._first_index or self._numbers_mean == "from_1" else "from_0"
        contents.references_are_texts = not contents.positions_from and columns.found.gives_references_as_texts()
        contents.notes += columns.found.notes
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
        withheld = sum(question.is_lettered and not question.references for question in self.contents.questions)
        if self.columns.has_references and 0 < withheld < len(self.contents.questions):
            notes.append(f"{withheld:,} of its questions have no reference. Without a verdict, they count in no score.")
        if len(self.columns.replies) > 1 and "correct" in self.column_of:
            notes.append(f"{self.column_of['correct']} was left out: one verdict cannot be for several replies.")

    def _map_cached(self, read: Callable[[Row], T], fields: Sequence[str]) -> list[T]:
        """Returns what `read` makes of each row. It may look only at these fields."""
        columns = self.columns
        sources = [(field, columns.all.get(field), columns.constants.get(field)) for field in fields]
        sources.append(("further", sorted(columns.further), None))
        benchmark = columns.benchmark and columns.benchmark.name
        decisions = (
            self._implied.labels,
            self._implied.letters,
            self._implied.is_yes_or_no,
            benchmark,
            self._numbers_mean,
            self._first_index,
            self._ids_restart,
        )
        return self._by_column.map_cached(
            read, self._cells.columns_of(fields), (read.__qualname__, repr(sources), decisions)
        )

    # What has to be decided for the table as a whole.

    @cached_property
    def _first_index(self) -> int:
        """The number that answer_index gives the first option."""
        if "answer_index" not in self.column_of:
            return 0
        if self.table.setting("answers") != "from_1":
            if self.table.setting("answers") or not self._counts_from_one():
                return 0
            self.table.notes.append(f"{self.column_of['answer_index']} was read as a position counted from 1.")
        self.table.use_setting("answers", "from_1")
        return 1

    def _counts_from_one(self) -> bool:
        """Returns whether answer_index is never 0, and is too high for a count from 0 in more than one row."""
        numbers = [list(map(float, positions_in(text))) for text in self._cells.texts("answer_index")]
        if any(0 in listed for listed in numbers) or not self.columns.has_options:
            return False
        pairs = zip(numbers, self._options_of_rows, strict=False)
        return sum(len(options) in listed for listed, (_, options) in pairs) > (len(numbers) > _FEW_ROWS)

    @cached_property
    def _options_of_rows(self) -> list[tuple[Kind, tuple[Option, ...]]]:
        fields = ("choices", "labels", *self.columns.letters) if self.columns.has_options else ("question",)
        purpose = "options", repr(self.columns.all), repr(self.columns.constants)
        return self._by_column.map_cached(self._listed_options, self._cells.columns_of(fields), purpose)

    def _meaning_of_numbers(self) -> str:
        """Returns whether numbers under `answer` are options' texts, or positions from 0 or from 1."""
        if (
            not self.columns.has_questions
            or len(self.columns.all.get("answer", ())) != 1
            or "answer_index" in self.column_of
        ):
            return "text"
        by_column, answers = self._by_column, self._cells.texts("answer")
        numbers = set(filter(positions_in, set(answers)))
        if not numbers:
            return "text"
        rows = [
            (NumericReference(number, answer, options), row)
            for number, row, answer, (_, options) in zip(
                by_column.numbers, by_column.rows, answers, self._options_of_rows, strict=False
            )
            if options and answer and answer.casefold() not in _WITHHELD
        ]
        distinct = {
            (reference.answer, reference.options): reference
            for reference, _ in reversed(rows)
            if reference.answer in numbers
        }
        if not distinct:
            return "text"
        _, first_row = rows[0]
        choices = cells.parse_nested(self._cells.value(first_row, "choices"))
        first_answer = self._cells.value(first_row, "answer")
        if isinstance(choices, dict) or any(reference.answer not in numbers for reference, _ in rows):
            rivals = []  # the options go by letters, or other rows give an option's text
        elif int in (type(first_answer), type(dig(first_answer, 0))) and type(dig(choices, 0)) is str:
            rivals = list(FIRST_POSITION)
        else:
            rivals = (
                ["from_0"] if any(float(number) == 0 for answer in numbers for number in positions_in(answer)) else []
            )
        return meaning_of_references(self.table, self.column_of["answer"], sorted(distinct.values()), rivals)

    # Questions.

    def _questions(self) -> list[Question | None]:
        if not self.columns.has_answers:
            return self._by_column.map(self._question, self._by_column.rows, self._cells.other_cells, count())
        questions = self._map_cached(self._question, (*_QUESTION_FIELDS, *self.columns.letters))
        return list(map(self._with_fields, questions, self._cells.other_cells)) if self.columns.others else questions

    def _with_fields(self, question: Question | None, fields: dict[str, str]) -> Question | None:
        if question is None:
            return None
        key, shared = (id(question), *fields, *fields.values()), self._shared_questions
        return shared.get(key) or shared.setdefault(key, replace(question, fields=fields))

    def _question(self, row: Row, fields: dict[str, str] | None = None, position: int | None = None) -> Question | None:
        text = self._question_text(row)
        if not text and "question" in self.column_of:
            if self.columns.has_answers and ("id" in self.column_of or not self.table.is_reshaped):
                return None  # long tables often give the question on its first row only
            if self.column_of["question"] not in row and self.table.documents:
                raise OtherKindOfRow("it has no question.")
            raise BadCell("the question has no text. Fill it in, or remove the row.")
        kind, options = self._listed_options(row)
        references = self._references(row, options)
        if options and not self.columns.has_options:  # they are in the question's text, unless those are no options
            if references and not listed_keys(references, [key for key, _ in options]):
                options = ()
            else:
                text = self._split(row)[0]
        if not options:
            was_listed, (kind, options) = kind is not Kind.OPEN, self._implied.of(row)
            references = self._references(row, options) if options or was_listed else references
        start, end = cells.parse_start_and_end(self._cells.text(row, "start"), self._cells.text(row, "end"))
        if "interval" in self.column_of and start is None and end is None:
            start, end = cells.parse_interval(self._cells.text(row, "interval"))
        videos = self._cells.videos(row)
        # A column such as video_id counts in a derived id only where it is needed, through `tell_apart`.
        videos_in_id = () if text and "video" in self.columns.further else videos
        question = Question(
            id=self._id(row) or id_from_content(videos_in_id, text, options, start, end),
            text=text,
            kind=kind,
            options=options,
            references=references,
            start=start,
            end=end,
            task=self._cells.text(row, "task"),
            group=self._cells.text(row, "group"),
            fields=fields or {},
            videos=videos,
            dataset=self._cells.text(row, "dataset"),
            position=position,
        )
        return self.columns.benchmark.with_group(question) if self.columns.benchmark else question

    def _id(self, row: Row) -> str:
        name = self._cells.text(row, "id")
        return id_within_video(self._cells.videos(row), name) if self._ids_restart and name else name

    def _question_text(self, row: Row) -> str:
        text = self._cells.text(row, "question")
        return without_template(text) if self._asks_in_prompt else text

    @cached_property
    def _asks_in_prompt(self) -> bool:
        column = self.column_of.get("question", "")
        return column == USER_TURN or role_of(column) == ("question", LOOSE_QUESTION)

    def _split(self, row: Row) -> tuple[str, tuple[Option, ...]]:
        """Returns the question's text without the options that it lists, and those."""
        return split_question(self._question_text(row))

    def _listed_options(self, row: Row) -> tuple[Kind, tuple[Option, ...]]:
        """Returns the options that a row lists, in their own columns or in its question."""
        if not self.columns.has_options:
            options = self._split(row)[1]
            return Kind.CHOICE if options else Kind.OPEN, options
        lettered = tuple([Option(key, text) for key in self.columns.letters if (text := self._cells.text(row, key))])
        choices = self._cells.value(row, "choices")
        if isinstance(choices, str) and " | " not in choices and not choices.startswith(("[", "{")):
            lettered = lettered or split_question(f"Which?\n{choices}")[1]  # they are lettered, in one text
        if options := lettered or cells.parse_choices(choices):
            return Kind.CHOICE, options
        listed_labels = cells.split_items(cells.parse_nested(self._cells.value(row, "labels")))
        return Kind.LABEL if listed_labels else Kind.OPEN, cells.label_options(listed_labels)

    def _references(self, row: Row, options: tuple[Option, ...]) -> tuple[str, ...]:
        if by_index := options_at(self._cells.text(row, "answer_index"), options, self._first_index):
            return by_index
        answer = self._cells.text(row, "answer")
        if options and answer.startswith("[") and (marked := marked_options(answer, options)):
            return marked
        if options and self._numbers_mean in FIRST_POSITION and (positions_in(answer) or answer == "-1"):
            return options_at(answer, options, FIRST_POSITION[self._numbers_mean])
        if options and answer.casefold() in _WITHHELD and not cells.option_named(answer, options, text_first=True):
            return ()
        written = self._cells.value(row, "answer")
        if "<|" in answer and isinstance(written, str):
            written = answer = without_tokens(answer)
        if tagged := _TAGGED_ANSWER.fullmatch(answer):
            written = answer = tagged[1].strip()
        if self._implied.is_yes_or_no and answer in SHORT_YES_AND_NO:
            return (SHORT_YES_AND_NO[answer],)
        announced = _ANNOUNCED_ANSWER.fullmatch(answer) if options else None
        if announced and not cells.option_named(answer, options, text_first=True):
            named = cells.parse_references(announced[1] or announced[2], options)
            if dict(options).keys() >= set(named):
                return named
        if options and (word := opening_yes_or_no(answer)) and all(is_yes_or_no(text) for _, text in options):
            written = word
        is_listed = answer.startswith(("['", '["'))
        letter = self._letter_of_column.get(answer.casefold().replace(" ", "_")) if len(answer) > 1 else None
        if options and (letter or is_listed) and not cells.option_named(answer, options, text_first=True):
            written = letter or cells.parse_nested(written)
        if options and not answer:
            return cells.flagged_options(self._cells.value(row, "choices"), options)
        if options and not self.columns.has_options and isinstance(written, str):
            written = without_label(answer)
        return cells.parse_references(written, options, text_first="choices" in self.column_of)

    @cached_property
    def _letter_of_column(self) -> dict[str, str]:
        """Each option's letter by the name of its column, such as option_2, with which a reference may name it."""
        return {normalise_name(self.column_of[key]): key for key in self.columns.letters if key in self.column_of}

    def _one_per_id(self, row_questions: list[Question | None]) -> list[Question]:
        """Returns one question for each id. Where ids restart with each task, the task becomes part of the id."""
        questions = distinct_objects([question for question in row_questions if question])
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
            return self._map_cached(self._question_stub, (*_IDENTIFYING_FIELDS, "choices", *self.columns.letters))
        rows = self._by_column.rows
        return self._by_column.map(lambda question, row: question or self._question_stub(row), questions, rows)

    def _question_stub(self, row: Row) -> Question:
        name, task, dataset = self._id(row), self._cells.text(row, "task"), self._cells.text(row, "dataset")
        videos, labels = self._cells.videos(row), self._implied.labels
        text, listed = self._split(row)
        if not self.columns.has_questions and {"choices", "A"} & self.column_of.keys():  # in this run's order
            listed = self._listed_options(row)[1]
        if not (name or text or videos):
            raise BadCell("the answer has no id. Fill it in, or remove the row.")
        kind = Kind.CHOICE if listed else Kind.LABEL if labels else Kind.OPEN
        stub = Question(name, text, kind, listed or labels, task=task, videos=videos, dataset=dataset)
        return self._shared_questions.setdefault((name, text, task, dataset, videos, listed or labels), stub)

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
        for column in clip_columns(self.columns.others):
            if self._ids_restart and column == self.column_of["video"]:
                continue
            keys = zip(*map(self._cells.texts, ("id", "dataset", "task", "model", "rater")), strict=True)
            first_clips: dict[tuple[str, ...], tuple[int, str]] = {}
            for number, key, clip in zip(by_column.numbers, keys, by_column.texts(column), strict=True):
                if not (clip and key[0]):
                    continue
                earlier, first_clip = first_clips.setdefault(key, (number, clip))
                if first_clip != clip:
                    cause = f'id "{key[0]}" has another {column} in {self.table.unit} {earlier}.'
                    by_column.add_error(number, f"{cause} If ids restart with each clip, use --map task={column}.")
                    return
