"""Tables that ask no questions, and add fields, references or options to questions that the study has."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.formats.detect import NeedsMapping
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.records import Kind, Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text, normalise_name

from . import id_joins
from .clip_linker import clip_name
from .dataset_matching import Datasets
from .datasets import Dataset
from .id_joins import FileRows
from .options import FileOptions, dataset_choice
from .question_matching import Matcher
from .similarity import alike

# The names that files of references have, such as val_a or test_answers.
_KEY_FILE = re.compile(r"(^|_)(a|gt|keys?)($|_)|answer|ref|gold|truth|label|solution|correct|target|anno")


class Joined(NamedTuple):
    dataset: Dataset
    rows: list[Question]
    questions: list[StoredQuestion]  # the one that each row is about
    strangers: list[Question]  # the rows that are about none


def drop_inferred_labels(contents: Contents, datasets: Datasets) -> None:
    """References of A to D are no set of labels where they are for questions that the study has, and has otherwise."""
    first = contents.questions[:1]
    if not (contents.has_inferred_labels and first and first[0].options):
        return
    known = [stored.question for d in datasets.by_name.values() if (stored := d.with_id(first[0]))]
    if any(question.kind is not Kind.LABEL and question.text and alike(first[0], question) for question in known):
        contents.questions = [replace(row, kind=Kind.OPEN, options=()) for row in contents.questions]


def join(contents: Contents, datasets: Datasets, options: FileOptions, is_named: bool) -> list[Joined]:
    """Finds each row's question, for each dataset that the rows name.

    It raises NeedsMapping if the table seems to be about something else.
    A table that was only found in a folder, and not `is_named`, needs more than row numbers in common with a dataset.
    """
    by_name: dict[str, list[Question]] = defaultdict(list)
    for row in contents.questions:
        by_name[options.dataset or row.dataset].append(row)
    return [
        _join(replace(contents, questions=rows), datasets, replace(options, dataset=name or None), is_named)
        for name, rows in by_name.items()
    ]


def _join(contents: Contents, datasets: Datasets, options: FileOptions, is_named: bool) -> Joined:
    joined = (_by_video if contents.key == "video" else _by_id_or_text)(contents, datasets, options)
    if joined is None or (len(joined.strangers) > len(joined.rows) and not options.dataset):
        raise _not_about_questions(contents, "it asks no questions, and its rows match none that the study has.")
    dataset = joined.dataset
    if not contents.mapping:
        is_partial = len(joined.rows) < dataset.size or joined.strangers
        if not is_named and contents.key == "id" and is_partial and id_joins.has_row_numbers(dataset):
            raise _not_about_questions(contents, f"its ids may fit {dataset.name} by chance. Import it by its name.")
        for name in contents.other_columns:
            if _looks_like_replies(name, joined):
                key = f"{contents.key}={contents.key_column}"
                way = f"Say so with --map response={name}, or keep it as a field with --map {key}."
                raise _not_about_questions(contents, f"{name} may hold a model's replies. {way}")
    if contents.reference_column and not any(stored.question.references for stored in joined.questions):
        _check_references(contents, joined, options)
    return joined


def _check_references(contents: Contents, joined: Joined, options: FileOptions) -> None:
    """Nothing in the study can contradict the first references that it gets, so they must be beyond doubt."""
    column, dataset = contents.reference_column, joined.dataset
    if normalise_name(column) == "answer" and not (
        contents.mapping or _KEY_FILE.search(normalise_name(contents.path.stem))
    ):
        choices = [
            map_choice("answer", column, f"They become the references of {dataset.name}.", "References"),
            map_choice("response", column, "They become a run.", "A model's replies"),
        ]
        raise InDoubt(contents.path, f"{column} may hold references or a model's replies.", choices)
    if not options.dataset and 2 * len(joined.rows) < dataset.size and id_joins.has_row_numbers(dataset):
        doubt = f"its ids are row numbers, and those of only {len(joined.rows):,} of the questions of {dataset.name}."
        does = "Those questions gain its references. If it is for other questions, import those with it."
        raise InDoubt(contents.path, doubt, [dataset_choice(dataset.name, does)])


def _by_id_or_text(contents: Contents, datasets: Datasets, options: FileOptions) -> Joined | None:
    mentions = [
        Question(row.id if contents.ids is IdKind.BENCHMARK else "", row.text, task=row.task, dataset=row.dataset)
        for row in contents.questions
    ]
    name = options.dataset or ""
    best = None if name else datasets.for_answers(contents, Matcher(mentions, contents.ids))
    if (dataset := best[0] if best else datasets.by_name.get(name)) is None:
        return None
    rows = FileRows(contents, mentions)
    if options.ids:
        mentions = id_joins.renumbered(rows, options.ids, dataset)
    elif contents.ids is IdKind.BENCHMARK and dataset.former_ids:
        mentions = id_joins.under_current_ids(rows, dataset, set())
    elif contents.ids is IdKind.BENCHMARK:
        id_joins.check_numbering(rows, dataset)
    found = Matcher(mentions, contents.ids).match(dataset, known_to_belong=True).found
    pairs = [
        (row, stored)
        for row, stored in zip(contents.questions, found, strict=True)
        if isinstance(stored, StoredQuestion)
    ]
    strangers = [row for row, stored in zip(contents.questions, found, strict=True) if isinstance(stored, str)]
    return Joined(dataset, [row for row, _ in pairs], [stored for _, stored in pairs], strangers)


def _by_video(contents: Contents, datasets: Datasets, options: FileOptions) -> Joined | None:
    """A row is about every question on its clip."""

    def joined(dataset: Dataset) -> Joined:
        result = Joined(dataset, [], [], [])
        for row in contents.questions:
            namesakes = dataset.having("clip", clip_name(row.videos).casefold()) if row.videos else []
            found = [stored for stored in namesakes if not dataset.has_other_clip(row, stored)]
            result.rows.extend([replace(row, videos=())] * len(found))
            result.questions.extend(found)
            if not found:
                result.strangers.append(row)
        return result

    candidates = [dataset for dataset in datasets.by_name.values() if options.dataset in (None, dataset.name)]
    fits = [result for result in map(joined, candidates) if result.rows]
    if len(fits) > 1:
        names = " and ".join(result.dataset.name for result in fits)
        choices = [
            dataset_choice(fit.dataset.name, f"It adds to {count_of(len(fit.rows), 'question')}.") for fit in fits
        ]
        raise InDoubt(contents.path, f"its videos are those of {names}.", choices)
    return next(iter(fits), None)


def _looks_like_replies(column: str, joined: Joined) -> bool:
    """Whether most of a column's values are options of their questions."""
    pairs = [(row.fields[column], q.question) for row, q in zip(joined.rows, joined.questions, strict=True)
             if column in row.fields]  # fmt: skip
    named = sum(
        any(fold_text(value) in map(fold_text, option) for option in question.options) for value, question in pairs
    )
    return bool(pairs) and named >= 0.8 * len(pairs)


def _not_about_questions(contents: Contents, cause: str) -> NeedsMapping:
    return NeedsMapping(contents.path, f"{cause} If it is another kind of table: {contents.advice}")
