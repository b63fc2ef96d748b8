"""Finds the rows of a JSON object that holds them in lists, such as {"version": 1, "data": [...]}."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.json_files import dig
from cuelens.core.text import normalise_name

from . import keys
from .settings import map_choice, setting_in

_ROW_KEYS = frozenset({"question", "response", "doc_id", "videos", "conversations"})  # an object with one is a row
_ID_KEYS = ("id", "question_id", "qid", "doc_id", "index")
_CLIP_KEYS = ("video", "videos", "video_path", "video_id", "clip")
_SCOPE_KEYS = ("dataset", "task", "model", "rater", "repeat")  # an id is unique only among rows that agree in these
_MAX_NAMED = 6


class RowLists(NamedTuple):
    """The lists of a JSON object that together make up a table."""

    rows: dict[str, list[Any]]  # by the list's name
    column: str = ""  # where there are several lists, the column that is added to say which one a row is from

    def labelled_rows(self, name: str) -> list[Any]:
        """Returns the rows of one list, with its name in the added column if there is one."""
        if not self.column:
            return self.rows[name]
        return [row | {self.column: name} if type(row) is dict else row for row in self.rows[name]]


def find_row_lists(
    path: Path,
    top_object: dict[str, Any],
    is_header: Callable[[list[str]], bool],
    mapping: Mapping[str, str],
    notes: list[str],
) -> RowLists:
    """Returns the object's lists of rows. Several make one table, but InDoubt is raised if they share an id."""
    lists = {name: value for name, value in top_object.items() if isinstance(dig(value, 0), dict)}
    if lists and _ROW_KEYS & set(map(normalise_name, top_object)):
        return RowLists({})
    if len(lists) < 2:
        return RowLists(lists)
    column = "list_name" if any("list" in rows[0] for rows in lists.values()) else "list"
    cells = set(map(normalise_name, next(iter(lists.values()))[0]))
    is_by_video = keys.are_surely_videos(lists) and column not in mapping.values()
    if is_by_video and not cells.intersection((*_CLIP_KEYS, "model", "rater")):
        column = "video"
    headers = {names for names in {tuple(rows[0]) for rows in lists.values()} if is_header([*names, column])}
    known = {name: rows for name, rows in lists.items() if tuple(rows[0]) in headers}
    if not known:  # a log of some other shape, or a table that has yet to be mapped
        most_keys = max((rows[0].keys() for rows in lists.values()), key=len)
        widest = {name: rows for name, rows in lists.items() if rows[0].keys() == most_keys}
        return RowLists(widest, column if len(widest) > 1 else "")
    wanted = setting_in(mapping, "lists").split(" | ")
    chosen = {name: rows for name, rows in known.items() if name in wanted} or known
    is_column_mapped = column in mapping.values()
    if not (is_column_mapped or is_by_video) and (clash := _find_clash(chosen)):
        if "task" in cells or keys.SPLITS & chosen.keys() or _find_clash(chosen, by_text=True):
            raise _lists_in_doubt(path, chosen, column, *clash)
        column = "task"  # they ask different questions, and their ids start again with each
    # Only lists that resemble the table are reported as left out. A list of categories, say, is evidently no part.
    names = {key for rows in chosen.values() for key in rows[0]}
    similar = [name for name, rows in lists.items() if len(names & rows[0].keys()) > 1 or _ROW_KEYS & rows[0].keys()]
    if left_out := [name for name in similar if name not in chosen]:
        notes.append(f"its rows are those under {_quote_names(list(chosen))}. Left out: {_quote_names(left_out)}.")
    return RowLists(chosen, column if len(chosen) > 1 or is_column_mapped else "")


def _find_clash(lists: dict[str, list[Any]], by_text: bool = False) -> tuple[str, str] | None:
    """Returns the names of two lists that have a row with the same id, or failing that the same question.

    With `by_text`, rows that share an id must share their question's text too.
    """
    list_of_question: dict[str, str] = {}
    for name, rows in lists.items():
        for row in rows:
            cells = {normalise_name(key): value for key, value in row.items()} if isinstance(row, dict) else {}
            question_id = next((str(cells[key]) for key in _ID_KEYS if key in cells), None)
            question = question_id or [cells.get(key) for key in ("question", "options", "choices", *_CLIP_KEYS)]
            first = list_of_question.setdefault(
                repr([question, by_text and cells.get("question"), *map(cells.get, _SCOPE_KEYS)]), name
            )
            if first != name:
                return first, name
    return None


def _lists_in_doubt(path: Path, lists: dict[str, list[Any]], column: str, first: str, second: str) -> InDoubt:
    names = set(map(normalise_name, lists[first][0]))
    choices = []
    if names == set(map(normalise_name, lists[second][0])):
        if any(re.search("respon|pred|output|model_answer", name) for name in names):
            choices.append(map_choice("model", column, "Each list is a model's run, named after it.", "Runs"))
        choices.append(map_choice("dataset", column, "Each list is a dataset, named after it.", "Datasets"))
        if not names.intersection(_CLIP_KEYS + _ID_KEYS):
            choices.append(map_choice("video", column, "Each list is about the video of its name.", "Videos"))
    for name in list(lists)[:_MAX_NAMED]:
        choices.append(map_choice("lists", f"={name}", "The other lists are left out.", f'Only "{name}"'))
    return InDoubt(path, f'Its lists "{first}" and "{second}" have rows with the same id or question.', choices)


def _quote_names(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(f'"{name[:40]}"' for name in names[:_MAX_NAMED]) + more
