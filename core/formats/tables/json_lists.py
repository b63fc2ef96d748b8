"""Finds the rows of a JSON object that holds them in lists, such as {"version": 1, "data": [...]}."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.json_files import dig
from cuelens.core.text import normalise_name

from .settings import map_choice, setting_in

_ROW_KEYS = frozenset({"question", "response", "doc_id", "videos", "conversations"})  # of a file with one row
_IDS = ("id", "question_id", "qid", "doc_id", "index")
_CLIPS = ("video", "videos", "video_path", "video_id", "clip")
_SCOPES = ("dataset", "task", "model", "rater", "repeat")  # within which an id is unique
_MOST_NAMED = 6


class Lists(NamedTuple):
    rows: dict[str, list[Any]]  # by the list's name
    column: str = ""  # where there are several, the column that is added to say which list a row is from


def row_lists(
    path: Path,
    whole: dict[str, Any],
    is_header: Callable[[list[str]], bool],
    mapping: Mapping[str, str],
    notes: list[str],
) -> Lists:
    """Lists of rows make one table, unless they repeat each other's ids."""
    lists = {name: value for name, value in whole.items() if isinstance(dig(value, 0), dict)}
    if lists and _ROW_KEYS & set(map(normalise_name, whole)):
        return Lists({})
    if len(lists) < 2:
        return Lists(lists)
    column = "list_name" if any("list" in rows[0] for rows in lists.values()) else "list"
    known = {name: rows for name, rows in lists.items() if is_header([*rows[0], column])}
    if not known:  # a log of some other shape, or a table that has yet to be mapped
        widest = max((rows[0].keys() for rows in lists.values()), key=len)
        same = {name: rows for name, rows in lists.items() if rows[0].keys() == widest}
        return Lists(same, column if len(same) > 1 else "")
    wanted = setting_in(mapping, "lists").split(" | ")
    known = {name: rows for name, rows in known.items() if name in wanted} or known
    if column not in mapping.values() and (clash := _clash(known)):
        raise _doubt(path, known, column, *clash)
    # A list of categories, say, is evidently no part of the table.
    columns = {key for rows in known.values() for key in rows[0]}
    alike = [name for name, rows in lists.items() if len(columns & rows[0].keys()) > 1 or _ROW_KEYS & rows[0].keys()]
    if others := [name for name in alike if name not in known]:
        notes.append(f"its rows are those under {_listed(list(known))}. Left out: {_listed(others)}.")
    return Lists(known, column if len(known) > 1 or column in mapping.values() else "")


def _clash(lists: dict[str, list[Any]]) -> tuple[str, str] | None:
    """Returns two lists that have a row about the same question."""
    seen: dict[str, str] = {}
    for name, rows in lists.items():
        for row in rows:
            cells = {normalise_name(key): value for key, value in row.items()} if isinstance(row, dict) else {}
            named = next((str(cells[key]) for key in _IDS if key in cells), None)
            about = named or [cells.get(key) for key in ("question", "options", "choices", *_CLIPS)]
            first = seen.setdefault(repr([about, *map(cells.get, _SCOPES)]), name)
            if first != name:
                return first, name
    return None


def _doubt(path: Path, lists: dict[str, list[Any]], column: str, first: str, second: str) -> InDoubt:
    keys = set(map(normalise_name, lists[first][0]))
    choices = []
    if keys == set(map(normalise_name, lists[second][0])):
        if keys & {"response", "prediction"}:
            choices.append(map_choice("model", column, "Each list is a model's run, named after it.", "Runs"))
        choices.append(map_choice("dataset", column, "Each list is a dataset, named after it.", "Datasets"))
        if not keys.intersection(_CLIPS + _IDS):
            choices.append(map_choice("video", column, "Each list is about the video of its name.", "Videos"))
    for name in list(lists)[:_MOST_NAMED]:
        choices.append(map_choice("lists", f"={name}", "The other lists are left out.", f'Only "{name}"'))
    return InDoubt(path, f'Its lists "{first}" and "{second}" have rows with the same id or question.', choices)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f'"{name[:40]}"' for name in names[:_MOST_NAMED]) + more
