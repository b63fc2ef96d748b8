"""Finds the rows in nested JSON, each with the keys and the cells that lie on the way down to it.

A row is an object with a question, a reference or a reply, as its keys' names show. In a file without such names, the
rows are the innermost objects. `nested_rows.py` makes a table of them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

from cuelens.core.formats.tables import keys
from cuelens.core.formats.tables.table import Row
from cuelens.core.text import normalise_name

from . import chats, names
from .names import role_of

_LOOKED_AT = 8  # members of a list or an object, to see what it holds
_WRAPPER = re.compile(
    r"(?:\w+_)?(?:data|items|rows|records|entries|samples|examples|instances|results?|questions?|qas?|pairs|list"
    r"|annotations?|predictions?|responses?|outputs?|answers?|conversations?|videos|details|database)"
)
_ROW_FIELDS = ("question", "answer", "answer_index", "response")
_VERDICT_KEYS = frozenset({"pred", "score", "reason", "verdict", "correct", "correctness", "explanation", "rating"})
_SINGULAR = {"questions": "question", "sentences": "query", "queries": "query", "answers": "answer"}
ANNOTATION_ID, QUERY_PLACE = "annotation_uid", "query_idx"  # together they name a query that has no id
EACH_KEY = "each key"  # in an outline, the step through keys that are data
VERDICT = "verdict"  # the cell that holds the judge's half of a pair


class Way(NamedTuple):
    """The way down to a part of a JSON document."""

    keys: tuple[str, ...] = ()  # those that are data, such as a video's name, and no wrapper such as "questions"
    ends_in_key: bool = False  # the last step was one of those keys, and not a place in a list
    outer_ids: tuple[Any, ...] = ()  # of the objects that it passed
    cells: Mapping[str, Any] = MappingProxyType({})  # of those objects
    outline: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each step for people to read, with the cells beside it
    place: int = 0  # among the queries of an annotation, counted from 0
    pair: int = 0  # tells apart the objects that hold several named questions; 0 outside those


class NestedRow(NamedTuple):
    """A row's own cells, and where it was found."""

    cells: Row
    way: Way


class RowFinder:
    """Walks through the documents of one file."""

    def __init__(self, by_names: bool) -> None:
        self.by_names = by_names  # else no key has a telling name, and only the structure counts
        self._pairs = 0
        self._file: Any = None

    def rows(self, roots: list[Any], is_whole_file: bool) -> list[NestedRow]:
        """Returns the rows in these values. What stands beside all the rows of a whole file is about none of them."""
        self._file = roots[0] if is_whole_file else None
        return [row for root in roots for row in self._walk(root, Way())]

    def is_row(self, node: Any) -> bool:
        return type(node) is dict and not (self._members(node) or _parallel_rows(node))

    def _members(self, node: Row) -> list[str]:
        """Returns the keys under which an object holds rows. It has none if it is a row itself."""
        if self.by_names:
            return _members_by_names(node)
        lists = [key for key, value in node.items() if _lists_objects(value) and role_of(key).field != "choices"]
        if node and all(key in lists or type(value) is dict or value == [] for key, value in node.items()):
            return list(node)
        if lists:
            return [max(lists, key=lambda key: len(node[key]))]
        return [key for key, value in node.items() if _is_keyed(value)][:1]

    def _is_wrapper(self, key: str) -> bool:
        """Returns whether an object's only key to rows says nothing about them, unlike the name of a task."""
        return _WRAPPER.fullmatch(normalise_name(key)) is not None if self.by_names else not keys.are_ids([key])

    def _walk(self, node: Any, way: Way) -> Iterator[NestedRow]:
        if is_judged_pair(node):
            verdict, question = sorted(node, key=lambda half: not _is_verdict(half))
            yield NestedRow(question | {VERDICT: verdict}, way)
        elif type(node) is list:
            inside = way._replace(ends_in_key=False, pair=0)
            is_counted = ANNOTATION_ID in way.cells
            for place, item in enumerate(node):
                yield from self._walk(item, inside._replace(place=place) if is_counted else inside)
        elif type(node) is dict and (members := self._members(node)):
            yield from self._walk_members(node, members, way)
        elif type(node) is dict and (parallel := _parallel_rows(node)):
            yield from self._walk_members(parallel, ["questions"], way)
        elif type(node) is dict and node:
            yield NestedRow(node, way)

    def _walk_members(self, node: Row, members: list[str], way: Way) -> Iterator[NestedRow]:
        held = set(members)
        cells = {key: node[key] for key in node if key not in held}
        if node is self._file:
            cells = {key: cell for key, cell in cells.items() if role_of(key).field in names.MAIN_FIELDS}
        own_id = next((key for key in cells if role_of(key) == ("id", 0)), None)
        outer_ids = way.outer_ids if own_id is None else (*way.outer_ids, cells.pop(own_id))
        cells = {key: value for key, value in cells.items() if role_of(key).field != "correct" and value != []}
        is_pair = (
            2 <= len(members) <= _LOOKED_AT
            and not keys.are_ids(members)
            and all(type(node[key]) is dict and "question" in _roles(node[key]) for key in members)
        )
        self._pairs += is_pair
        pair, all_cells = self._pairs * is_pair, {**way.cells, **cells}
        for key in members:
            is_wrapper = len(members) == 1 and self._is_wrapper(key)
            outline = (*way.outline, (key if is_wrapper else EACH_KEY, tuple(cells)))
            found_keys = way.keys if is_wrapper else (*way.keys, key)
            yield from self._walk(node[key], Way(found_keys, not is_wrapper, outer_ids, all_cells, outline, pair=pair))


def roles_inside(value: Any) -> set[str]:
    """Returns which of question, answer and response the objects in a value have, going by its first members."""
    if type(value) is list:
        return set().union(*map(roles_inside, value[:_LOOKED_AT]))
    if type(value) is not dict:
        return set()
    inner = (cell for key, cell in islice(value.items(), 10 * _LOOKED_AT) if _may_hold_rows(key, cell))
    return _roles(value).union(*map(roles_inside, islice(inner, _LOOKED_AT)))


def bare_values(node: Row, way: Way = Way()) -> list[tuple[Any, Way]]:  # noqa: B008 - it is immutable
    """Returns the values of an object such as {id: answer} or {video: {id: answer}}, and none for any other."""
    inner = [key for key, cell in node.items() if _holds_objects(cell)] if 1 < len(node) <= _LOOKED_AT else []
    if len(inner) == 1 and not way.keys and _WRAPPER.fullmatch(normalise_name(inner[0])):
        beside = {role_of(key).field for key in node if key != inner[0]}
        if beside <= {"", "model", "correct"}:  # they describe the run
            return bare_values({inner[0]: node[inner[0]]}, way)
    if len(node) > 1 and any(role_of(name).field for name in islice(node, 20 * _LOOKED_AT)):
        return []
    outline = (*way.outline, (EACH_KEY, ()))
    if not any(map(_holds_objects, node.values())):
        is_by_id = (len(node) > 1 or way.keys) and (keys.are_ids(node) or keys.are_numbered(node) or _are_picks(node))
        return [(cell, Way((*way.keys, key), True, outline=outline)) for key, cell in node.items() if is_by_id]
    if len(way.outline) > 2 or not all(type(cell) is dict for cell in node.values()):
        return []
    values = []
    for key, cell in node.items():
        found = bare_values(cell, Way((*way.keys, key), outline=outline) if len(node) > 1 else way)
        if cell and not found:
            return []
        values += found
    return values


def _are_picks(node: Row) -> bool:
    """Returns whether an object's values are all options' letters, which shows its keys to be ids of any spelling."""
    return len(node) > 2 and all(type(cell) is str and len(cell) == 1 and cell.isupper() for cell in node.values())


def is_judged_pair(node: Any) -> bool:
    """Returns whether this is a judge's verdict and the row that it is about, as Video-ChatGPT's scripts write them."""
    if type(node) is not list or len(node) != 2 or not all(type(half) is dict for half in node):
        return False
    return _is_verdict(node[0]) != _is_verdict(node[1]) and any(len(_roles(half)) > 1 for half in node)


def _is_verdict(half: Row) -> bool:
    return {normalise_name(key) for key in half} <= _VERDICT_KEYS


def _roles(node: Row) -> set[str]:
    """Returns which of question, answer and response an object has in cells of its own."""
    found = set()
    for key, cell in islice(node.items(), 20 * _LOOKED_AT):
        field, rank = role_of(key)
        if key in chats.CHAT_COLUMNS and chats.is_chat(cell):
            found.add("question")
        elif field in _ROW_FIELDS and not (_holds_objects(cell) or (field, rank) == ("answer", names.SPAN_REFERENCE)):
            found.add(field.removesuffix("_index"))
    return found


def _members_by_names(node: Row) -> list[str]:
    inner = {key: cell for key, cell in node.items() if _may_hold_rows(key, cell)}
    if not inner:
        return []
    own = _roles(node)
    if len(inner) > 10 * _LOOKED_AT and not own:
        return list(inner)
    inside = {key: roles for key, cell in inner.items() if (roles := roles_inside(cell))}
    if own:  # it is a row, unless lists in it hold the questions, or the replies to its question
        wanted = "response" if "question" in own else "question"
        return [key for key, roles in inside.items() if type(inner[key]) is list and wanted in roles - own]
    if not inside or keys.are_ids(inside):
        return list(inside)
    if collections := [key for key in inside if type(inner[key]) is list or not _roles(inner[key])]:
        asking = [key for key in collections if inside[key] & {"question", "response"}]
        return asking or collections
    # Objects that have one role are rows side by side. Objects with different roles are parts of one row.
    counts = Counter(role for roles in inside.values() for role in roles)
    shared = next((role for role in ("question", "response", "answer") if counts[role] > 1), None)
    return [key for key, roles in inside.items() if shared in roles]


def _may_hold_rows(key: str, cell: Any) -> bool:
    return _holds_objects(cell) and role_of(key).field != "choices" and chats.reply_in(cell) is None


def _holds_objects(cell: Any) -> bool:
    return type(cell) is dict or _lists_objects(cell)


def _lists_objects(cell: Any) -> bool:
    return type(cell) is list and bool(cell) and _holds_objects(cell[0])


def _is_keyed(cell: Any) -> bool:
    return type(cell) is dict and bool(cell) and all(map(_holds_objects, cell.values())) and keys.are_ids(cell)


def _parallel_rows(node: Row) -> Row | None:
    """Where an object has a list of questions, returns it with rows made of that and its other lists of that length."""
    asked = next((cell for key, cell in node.items() if type(cell) is list and role_of(key).field == "question"), None)
    if not asked or not all(type(text) is str for text in asked):
        return None
    lists = {
        key: cell
        for key, cell in node.items()
        if type(cell) is list
        and len(cell) == len(asked)
        and not (role_of(key).field == "choices" and type(cell[0]) is str)
    }
    columns = [_SINGULAR.get(key, key) for key in lists]
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]
    return {key: cell for key, cell in node.items() if key not in lists} | {"questions": rows}
