"""Puts the rows of a table that was made from nested JSON back in their places, for a cleaned file."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from cuelens.core.formats.protocol import CannotWrite

from .table import Row, Table

_GONE = object()


def nested_documents(table: Table, kept: Mapping[int, Row]) -> list[Any]:
    """Returns the file's documents with only the `kept` rows, which are given by index and as they were edited.

    An object or a list that loses all of its rows goes with them. Raises CannotWrite if an edit has no place.
    """
    replacements = {}
    for index, (number, old) in enumerate(table.rows):
        origin = table.origins[number]
        replacements[id(origin)] = _edited(table, origin, old, kept[index]) if index in kept else _GONE
    placed: list[Any] = []

    def rebuilt(node: Any) -> Any:
        if id(node) in replacements:
            placed.append(replacements[id(node)])
            return placed[-1]
        if type(node) not in (dict, list):
            return node
        before = len(placed)
        members = [(key, rebuilt(value)) for key, value in (node.items() if type(node) is dict else enumerate(node))]
        if len(placed) > before and all(row is _GONE for row in placed[before:]):
            return _GONE
        remaining = {key: value for key, value in members if value is not _GONE}
        return remaining if type(node) is dict else list(remaining.values())

    documents = [rebuilt(document) for _, document in table.documents]
    if len(placed) != len(table.rows):
        raise CannotWrite(f"the questions of {table.path.name} have no object each")
    return [document for document in documents if document is not _GONE]


def _edited(table: Table, origin: Row, old: Row, new: Row) -> Row:
    changes = {name: cell for name, cell in new.items() if name not in old or old[name] != cell}
    edited = deepcopy(origin) if changes else origin
    for name, cell in changes.items():
        holder, key = edited, name
        while key not in holder and type(holder.get(key.partition(".")[0])) is dict:
            outer, _, key = key.partition(".")
            holder = holder[outer]
        if name in old and key not in holder:
            raise CannotWrite(f"{name} is not kept with each question in {table.path.name}")
        holder[key] = cell
    return edited
