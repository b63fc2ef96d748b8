"""Gives the questions of a file that has been read their kinds of answer. Every reader ends with this."""

from collections import Counter
from dataclasses import replace
from statistics import median

from cuelens.core.errors import FileError
from cuelens.core.records import PAIR_FIELD, Kind, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.number import with_tolerance
from cuelens.core.scoring.kinds.recognition import as_kind, recognise_kinds
from cuelens.core.text import parse_number

from .contents import Contents
from .written_references import with_plain_digits, with_spans_in_seconds, with_yes_or_no

KIND_COLUMN = "answer_kind"  # of a plain table, for the questions whose kind could not be recognised
_LARGEST_USUAL_PAIR = 4  # two questions about each of two videos


def set_kinds(
    contents: Contents, declared: Kind | None = None, tolerance: str = "", *, decimals: str = "", spans: str = ""
) -> None:
    """Recognises the kind of each question in `contents`, or gives all the `declared` one.

    `tolerance`, such as "0.5" or "5%", is given to every number. `decimals` and `spans` are the user's settings of
    those names. Raises FileError if a reference does not fit the kind, or InDoubt.
    """
    answered = {id(row.about): row.about for row in contents.answers}
    old = list(({id(question): question for question in contents.questions} | answered).values())
    is_plain = not contents.format  # a harness has its own verdicts, and its own units
    new = with_yes_or_no(old, bool(declared)) if is_plain and declared in (None, Kind.YES_NO) else old
    new = [_declared(contents, question, declared) for question in new] if declared else recognise_kinds(new)
    new = [
        _as_its_row_says(contents, before, after) if before.fields else after
        for before, after in zip(old, new, strict=True)
    ]
    if is_plain:
        new = with_spans_in_seconds(
            contents.path, with_plain_digits(contents.path, new, decimals), spans, contents.notes
        )
    if any("pair_id" in question.fields for question in new):
        new = _with_pairs(new, contents.notes)
    if tolerance:
        new = [with_tolerances(question, tolerance) for question in new]
    changed = {id(before): after for before, after in zip(old, new, strict=True) if after is not before}
    if changed:
        contents.questions = [changed.get(id(question), question) for question in contents.questions]
        for row in contents.answers:
            row.about = changed.get(id(row.about), row.about)


def with_tolerances(question: Question, tolerance: str) -> Question:
    """Returns a number question whose references have this tolerance. Any other question is returned as it is."""
    if question.kind is not Kind.NUMBER:
        return question
    return replace(question, references=tuple(with_tolerance(text, tolerance) for text in question.references))


def _as_its_row_says(contents: Contents, read: Question, recognised: Question) -> Question:
    """Applies a row's own cells for its kind and its tolerance."""
    question, fields = recognised, read.fields
    if name := fields.get(KIND_COLUMN):
        if name not in list(Kind):
            raise FileError(
                contents.path, f'{KIND_COLUMN} is "{name[:40]}". Use one of: {", ".join(Kind)}.', f"question {read.id}"
            )
        rest = {column: text for column, text in fields.items() if column != KIND_COLUMN}
        question = replace(read, fields=rest)
        question = with_yes_or_no([question], is_declared=True)[0] if name == Kind.YES_NO else question
        question = _declared(contents, question, Kind(name))
    if (parse_number(fields.get("tolerance", "").removesuffix("%")) or 0) > 0:
        question = with_tolerances(question, fields["tolerance"])
    return question


def _with_pairs(questions: list[Question], notes: list[str]) -> list[Question]:
    """Pairs the questions by `pair_id`, which may start again with each task, or may name two people."""
    distinct = {(question.dataset, question.task, question.id): question for question in questions}
    paired = [question for question in distinct.values() if "pair_id" in question.fields]

    def name_of(question: Question, by_task: bool) -> str:
        return f"{question.task}/{question.fields['pair_id']}" if by_task else question.fields["pair_id"]

    for by_task in (False, True):
        sizes = Counter((question.dataset, name_of(question, by_task)) for question in paired).values()
        if (2 if by_task else 1) <= median(sizes) <= _LARGEST_USUAL_PAIR:
            return [
                replace(question, fields={PAIR_FIELD: name_of(question, by_task), **question.fields})
                if "pair_id" in question.fields
                else question
                for question in questions
            ]
    notes.append(f"many questions share each pair_id, so they count one by one. To join them, name it {PAIR_FIELD}.")
    return questions


def _declared(contents: Contents, question: Question, kind: Kind) -> Question:
    if not (question.references or question.options or question.text):  # it is only an id, to find its question by
        return question
    question = as_kind(question, kind)
    if problem := kind_of(question).problem_with(question):
        raise FileError(contents.path, f"its kind is given as {kind}. {problem}", f"question {question.id}")
    return question
