"""Gives ids to the questions of a plain table that has none, or whose ids start again with each video."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cuelens.core.formats.tables.ids import derived_id, video_stem
from cuelens.core.records import Question
from cuelens.core.text import normalise_name, parse_path

from .field_cells import FieldCells

# Columns such as video_id, which evidently say which clip a row is about.
_CLIP_COLUMN = re.compile(r"(video|clip|vid|movie|episode|scene|recording|youtube|file)_?(u?id|(file_?)?name|url|key)?")
_RESTART_SHARE = 1.25  # with fewer questions for each id than this, a shared id is a slip


def ids_restart_with_videos(cells: FieldCells) -> bool:
    """Returns whether the table's ids count the questions of each video anew, as NExT-QA's do."""
    if not {"id", "video"} <= cells.column_of.keys() or len(set(cells.texts("id"))) == len(cells.texts("id")):
        return False
    rows = set(zip(*map(cells.texts, ("dataset", "task", "id", "model", "rater", "video")), strict=True))
    stems = {video: video_stem(video) for *_, video in rows}
    questions = {(*row[:-1], stems[row[-1]]) for row in rows if row[-1]}
    return len(questions) >= _RESTART_SHARE * len({row[:-1] for row in rows})


def number_repeats(questions: list[Question | None], cells: FieldCells) -> list[Question | None]:
    """Gives new ids to the rows of one run that have one derived id, unless they answer that question again.

    They do so if a second run was appended to the file, or if a flat table repeats the video and reference.
    """
    runs = zip(*map(cells.texts, ("model", "rater", "repeat")), strict=True)
    keys = [
        question and (question.dataset, question.task, question.id, run)
        for question, run in zip(questions, runs, strict=False)
    ]
    distinct = len(set(keys))
    if distinct == len(keys):
        return questions
    whole = [(key, question and question.references) for key, question in zip(keys, questions, strict=True)]
    if whole[distinct:] == whole[:-distinct] and not cells.table.is_reshaped:
        return questions
    references = Counter(key for key, _ in set(whole))
    uses: Counter[object] = Counter()
    numbered = []
    for key, question in zip(keys, questions, strict=True):
        if question:
            name = question.id if references[key] == 1 else derived_id((), question.id, question.references)
            uses[key, name] += 1
            if uses[key, name] > 1 and (cells.table.is_reshaped or not question.videos):
                name = f"{name}~{uses[key, name]}"
            question = question if name == question.id else replace(question, id=name)
        numbered.append(question)
    return numbered


def number_rows(questions: list[Question | None]) -> list[Question | None]:
    """Gives ids to rows that have only references and replies. Two files share them only if all references agree."""
    series = derived_id((), "", [question and question.references for question in questions])[:6]
    return [question and replace(question, id=f"{series}-{number}") for number, question in enumerate(questions, 1)]


def id_from_content(videos: tuple[str, ...], text: str, *rest: object) -> str:
    return parse_path(videos[0]).stem if videos and not text else derived_id(videos, text, *rest)


def clip_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if _CLIP_COLUMN.fullmatch(normalise_name(name))]


def tell_apart(questions: Sequence[Question | None], columns: Sequence[str]) -> list[Question | None]:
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


def distinct_objects(questions: list[Question]) -> list[Question]:
    """Returns each object once. Rows share objects, so this is much quicker than comparing questions."""
    return list(dict(zip(map(id, questions), questions, strict=True)).values())
