"""Matches supplements with their questions.

A supplement is a table that asks no questions, and adds fields, references or options to those that the study has. An
example is a table of ids and their difficulty.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.formats.detect import NeedsMapping
from cuelens.core.formats.plain.names import is_named_for_references
from cuelens.core.formats.tables.settings import map_choice, setting_in
from cuelens.core.records import Kind, Option, Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text, normalise_name

from . import id_joins
from .dataset_matching import DatasetMatcher
from .datasets import Dataset, Datasets
from .id_joins import JoinEvidence
from .options import FileOptions, dataset_choice
from .question_matching import QuestionMatcher
from .similarity import same_references, similar_text
from .video_identity import clip_name

# The ways to read references that are numbers, by the value of the setting `answers`.
_READINGS = {"from_0": "counting from 0", "from_1": "counting from 1", "text": "as the options' own text"}
_FIRST_NUMBERS = {"from_0": 0, "from_1": 1}


class SupplementMatch(NamedTuple):
    """The rows of a supplement that are for one dataset."""

    dataset: Dataset
    rows: list[Question]
    questions: list[StoredQuestion]  # the one that each row is about
    unmatched: list[Question]  # the rows that are about none
    by_id: bool = False  # else by their texts or their videos


def match_rows(contents: Contents, datasets: Datasets, options: FileOptions, is_named: bool) -> list[SupplementMatch]:
    """Returns each row's question, for each dataset that the rows name.

    Raises NeedsMapping if the table seems to be about something else. A table that was only found in a folder, and not
    `is_named` by the user, needs more than row numbers in common with a dataset.
    """
    by_dataset: dict[str, list[Question]] = defaultdict(list)
    for row in contents.questions:
        by_dataset[options.dataset or row.dataset].append(row)
    return [
        _checked_match(replace(contents, questions=rows), datasets, replace(options, dataset=name or None), is_named)
        for name, rows in by_dataset.items()
    ]


def may_precede_questions(contents: Contents) -> bool:
    """Returns whether a supplement may be stored before its questions are.

    It must surely hold references: the user mapped them, or each has an id and a video, and a name other than answer.
    """
    is_whole = contents.key == "id" and contents.questions[0].videos and contents.reference_column.lower() != "answer"
    return bool((contents.mapping or is_whole) and contents.reference_column and not contents.references_are_positions)


def drop_inferred_labels(contents: Contents, datasets: Datasets) -> None:
    """Takes from a table the options that were inferred from its references, if the study's questions have others.

    References of A to D look like a set of labels, but may be the letters of options that another file gave.
    """
    if not (contents.has_inferred_labels and contents.questions and contents.questions[0].has_own_options):
        return
    first = contents.questions[0]
    known = [stored.question for dataset in datasets.by_name.values() if (stored := dataset.with_id(first))]
    if any(question.kind is not Kind.LABEL and question.text and similar_text(first, question) for question in known):
        contents.questions = [replace(row, kind=Kind.OPEN, options=()) for row in contents.questions]


def with_option_keys(
    contents: Contents, rows: Sequence[Question], known: Mapping[int, StoredQuestion]
) -> list[Question]:
    """Returns the rows, with options' keys in place of references that are positions among another file's options.

    `known` has the rows' questions, by index. Raises InDoubt if the numbers can be read in more than one way.
    """
    options = {
        index: stored.question.options
        for index, stored in known.items()
        if stored.question.has_own_options and not rows[index].options
    }
    references = [(reference, options[index]) for index in options for reference in rows[index].references]
    if not (references and all(text.isascii() and text.isdecimal() and len(text) < 4 for text, _ in references)):
        return list(rows)
    first = _FIRST_NUMBERS.get(_reading_of_numbers(contents, references))
    if first is None:
        return list(rows)
    converted = list(rows)
    for index in options:
        keys = tuple(options[index][int(number) - first].key for number in rows[index].references)
        converted[index] = replace(rows[index], references=keys)
    return converted


def _reading_of_numbers(contents: Contents, references: Sequence[tuple[str, tuple[Option, ...]]]) -> str:
    """Returns which of `_READINGS` applies to these references, each of which comes with its question's options."""
    possible = [
        reading
        for reading, first in _FIRST_NUMBERS.items()
        if all(0 <= int(number) - first < len(options) for number, options in references)
    ]
    if all(any(number in option for option in options) for number, options in references):
        possible.append("text")
    if chosen := "from_0" if contents.references_are_positions else setting_in(contents.mapping, "answers"):
        if chosen != "text" and chosen not in possible:
            raise FileError(contents.path, f"some references are no place among the options, {_READINGS[chosen]}.")
        return chosen
    if len(possible) > 1:
        choices = [map_choice("answers", f"={reading}", f"They are read {_READINGS[reading]}.") for reading in possible]
        raise InDoubt(contents.path, "its references are numbers that can be read in more than one way.", choices)
    return possible[0] if possible else "text"


def _checked_match(contents: Contents, datasets: Datasets, options: FileOptions, is_named: bool) -> SupplementMatch:
    match_by = _match_by_video if contents.key == "video" else _match_by_id_or_text
    match = match_by(contents, datasets, options)
    if match is None or (len(match.unmatched) > len(match.rows) and not options.dataset):
        raise _needs_mapping(contents, "it asks no questions, and its rows match none that the study has.")
    dataset = match.dataset
    if not contents.mapping:
        is_partial = len(match.rows) < dataset.size or match.unmatched
        if not is_named and match.by_id and is_partial and id_joins.has_row_numbers(dataset):
            raise _needs_mapping(contents, f"its ids may fit {dataset.name} by chance. Import it by its name.")
        for column in contents.other_columns:
            if _looks_like_replies(column, match):
                key = f"{contents.key}={contents.key_column}"
                advice = f"Say so with --map response={column}, or keep it as a field with --map {key}."
                raise _needs_mapping(contents, f"{column} may hold a model's replies. {advice}")
    if contents.reference_column and not any(stored.question.references for stored in match.questions):
        _check_first_references(contents, match, options)
    elif not options.on_conflict and _contradicts_references(match):
        _check_are_no_replies(contents, dataset)
    return match


def _contradicts_references(match: SupplementMatch) -> bool:
    """Returns whether the rows give other references for more questions than a correction would."""
    pairs = zip(match.rows, match.questions, strict=True)
    return sum(not same_references(row, stored.question) for row, stored in pairs) > max(2, len(match.rows) / 10)


def _check_are_no_replies(contents: Contents, dataset: Dataset) -> None:
    """Raises InDoubt if the references come from a column called answer, and nothing says that they are references."""
    column = contents.reference_column
    if normalise_name(column) == "answer" and not (contents.mapping or is_named_for_references(contents.path)):
        choices = [
            map_choice("answer", column, f"They become the references of {dataset.name}.", "References"),
            map_choice("response", column, "They become a run.", "A model's replies"),
        ]
        raise InDoubt(contents.path, f"{column} may hold references or a model's replies.", choices)


def _check_first_references(contents: Contents, match: SupplementMatch, options: FileOptions) -> None:
    """Raises InDoubt unless the table surely holds these questions' references. Nothing in the study could show it."""
    dataset = match.dataset
    _check_are_no_replies(contents, dataset)
    if not options.dataset and 2 * len(match.rows) < dataset.size and id_joins.has_row_numbers(dataset):
        question = f"its ids are row numbers, and those of only {len(match.rows):,} of the questions of {dataset.name}."
        does = "Those questions gain its references. If it is for other questions, import those with it."
        raise InDoubt(contents.path, question, [dataset_choice(dataset.name, does)])


def _match_by_id_or_text(contents: Contents, datasets: Datasets, options: FileOptions) -> SupplementMatch | None:
    has_ids, by_id = contents.ids is IdKind.BENCHMARK, contents.key == "id"
    mentions = [
        Question(row.id if has_ids else "", row.text, task=row.task, dataset=row.dataset) for row in contents.questions
    ]
    dataset = datasets.by_name.get(options.dataset or "")
    if not options.dataset:
        best = DatasetMatcher(datasets, contents, QuestionMatcher(mentions, contents.ids)).for_answers()
        if best:
            dataset, by_id = best.dataset, by_id and not best.is_supplement
    if dataset is None:
        return None
    evidence = JoinEvidence(contents, mentions)
    if options.ids:
        mentions = id_joins.apply_numbering(evidence, options.ids, dataset)
    elif has_ids and dataset.former_ids:
        mentions = id_joins.with_current_ids(evidence, dataset, set())
    elif has_ids:
        id_joins.check_numbering(evidence, dataset)
    result = QuestionMatcher(mentions, contents.ids).match(dataset, known_to_belong=True)
    match = SupplementMatch(dataset, [], [], [], by_id)
    for row, stored in zip(contents.questions, result.matches, strict=True):
        if isinstance(stored, str):
            match.unmatched.append(row)
        else:
            match.rows.append(row)
            match.questions.append(stored)
    return match


def _match_by_video(contents: Contents, datasets: Datasets, options: FileOptions) -> SupplementMatch | None:
    """Matches each row with every question about its clip."""

    def match_in(dataset: Dataset) -> SupplementMatch:
        match = SupplementMatch(dataset, [], [], [])
        for row in contents.questions:
            same_name = dataset.look_up("clip", clip_name(row.videos).casefold()) if row.videos else []
            about_clip = [stored for stored in same_name if not dataset.has_other_clip(row, stored)]
            match.rows.extend([replace(row, videos=())] * len(about_clip))
            match.questions.extend(about_clip)
            if not about_clip:
                match.unmatched.append(row)
        return match

    candidates = [dataset for dataset in datasets.by_name.values() if options.dataset in (None, dataset.name)]
    matches = [match for match in map(match_in, candidates) if match.rows]
    if len(matches) > 1:
        names = " and ".join(match.dataset.name for match in matches)
        choices = [
            dataset_choice(match.dataset.name, f"It adds to {count_of(len(match.rows), 'question')}.")
            for match in matches
        ]
        raise InDoubt(contents.path, f"its videos are those of {names}.", choices)
    return matches[0] if matches else None


def _looks_like_replies(column: str, match: SupplementMatch) -> bool:
    """Returns whether most of a column's values are the key or the text of an option of their questions."""
    names_option = [
        any(fold_text(row.fields[column]) in map(fold_text, option) for option in stored.question.options)
        for row, stored in zip(match.rows, match.questions, strict=True)
        if column in row.fields
    ]
    return bool(names_option) and sum(names_option) >= 0.8 * len(names_option)


def _needs_mapping(contents: Contents, cause: str) -> NeedsMapping:
    return NeedsMapping(contents.path, f"{cause} If it is another kind of table: {contents.advice}")
