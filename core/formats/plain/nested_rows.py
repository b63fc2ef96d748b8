"""Makes a table of the rows that were found in nested JSON, in which the keys on the way down to them are columns.

Each level of keys becomes the rows' id, video, task or dataset, where it evidently is that, or else a field such as
key_1. Keys under which the same questions recur may be models or tasks, which only the user can say.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from cuelens.core.errors import InDoubt
from cuelens.core.formats.tables import keys
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.tables.table import Row, Table, cell_text
from cuelens.core.records import PAIR_FIELD

from .names import role_of
from .nesting import ANNOTATION_ID, EACH_KEY, QUERY_PLACE, NestedRow

_OTHER_SIDE = re.compile(r"hallucinat|counterfactual|\Aneg|foil|contrast", re.I)
_SAMPLE_ROWS = 200
_LOOSEST_NAME = 3  # the rank of names such as index and url, which yield to the keys


def table_of(table: Table, found: list[NestedRow]) -> Table:
    """Returns the table of these rows. Raises InDoubt about keys that may name models or tasks."""
    rows = [NestedRow({**way.cells, **cells}, way) for cells, way in found]
    levels = range(max(len(way.keys) for _, way in rows))
    key_columns = [_KeyLevel(table, rows, level).add_column() for level in levels]
    _complete_ids(found, rows)
    if ANNOTATION_ID in rows[0].way.cells and not _column_for("id", rows):
        for cells, way in rows:
            cells[QUERY_PLACE] = way.place
    flat = table.with_rows([cells for cells, _ in rows], _outline(found, key_columns))
    flat.origins = {number: cells for (number, _), (cells, _) in zip(flat.rows, found, strict=True)}
    return flat


def _outline(found: list[NestedRow], key_columns: list[str]) -> dict[str, tuple[str, ...]]:
    """Returns the steps that lead to each column, for people to read."""
    way = max((way for _, way in found), key=lambda way: len(way.outline))
    steps = tuple(step for step, _ in way.outline)
    outline = {name: (*steps[:depth], name) for depth, (_, names) in enumerate(way.outline) for name in names}
    outline |= {name: (*steps, name) for cells, _ in found for name in cells.keys() - outline.keys()}
    depths = [depth + 1 for depth, step in enumerate(steps) if step == EACH_KEY]
    return outline | {name: (*steps[:depth], name) for name, depth in zip(key_columns, depths, strict=False)}


def _column_for(field: str, rows: list[NestedRow]) -> str:
    """Returns the likeliest column for a field in these rows, or an empty string."""
    names = dict.fromkeys(name for cells, _ in rows[:: len(rows) // _SAMPLE_ROWS + 1] for name in cells)
    return min((name for name in names if role_of(name).field == field), key=role_of, default="")


class _KeyLevel:
    """The keys at one depth, and the rows that lie under them."""

    def __init__(self, table: Table, rows: list[NestedRow], level: int) -> None:
        self._table, self._level = table, level
        self._rows = [row for row in rows if len(row.way.keys) > level]
        self._keys = dict.fromkeys(way.keys[level] for _, way in self._rows)
        self._plain_name = f"key_{level + 1}"

    def add_column(self) -> str:
        """Puts each row's key in a column that is named after what these keys are, and returns that name."""
        name = self._meaning()
        if name == PAIR_FIELD:
            self._table.notes.append(
                f"each item's {' and '.join(self._keys)} are a pair, which counts once in a score."
            )
            for cells, way in self._rows:
                cells[PAIR_FIELD] = f"{self._table.path.stem}/{way.pair}" if way.pair else ""
        rival = _column_for(name, self._rows)
        if rival and all(cell_text(cells.get(rival)) == way.keys[self._level] for cells, way in self._rows):
            return rival
        if not name or name in self._rows[0].cells or (rival and role_of(rival).rank < _LOOSEST_NAME):
            name = self._plain_name
        for cells, way in self._rows:
            cells[name] = way.keys[self._level]
        return name

    def _meaning(self) -> str:
        found, level = self._keys, self._level
        name_rows = all(way.ends_in_key and len(way.keys) == level + 1 for _, way in self._rows)
        if keys.are_media_files(found) or (not name_rows and keys.are_surely_videos(found)):
            return "id" if self._each_has_one_question() else "video"
        if name_rows and keys.are_ids(found):
            return "id"
        if len(found) > 1 and self._questions_recur():
            is_mapped = self._plain_name in self._table.mapping.values()
            if not is_mapped and all(map(keys.is_model, found)) and _column_for("response", self._rows):
                return "model"
            if not is_mapped:
                raise self._doubt(found)
            return ""
        if name_rows and len(found) == len(self._rows):
            return "id"
        if name_rows and self._are_pairs():
            return PAIR_FIELD
        if keys.are_ids(found):
            return "id" if self._each_has_one_question() else "video"
        if len(found) == 1 or not any(_column_for(field, self._rows) for field in ("question", "id", "response")):
            return ""  # the user will map the columns, and this one with them
        return "dataset" if found.keys() <= keys.SPLITS else "task"

    def _are_pairs(self) -> bool:
        """Returns whether each item's named questions test one thing from both sides, by their names or references."""
        column, references = _column_for("answer", self._rows), defaultdict(set)
        for cells, way in self._rows:
            if way.pair:
                references[way.pair].add(cell_text(cells.get(column)).casefold())
        opposed = sum(found == {"yes", "no"} for found in references.values())
        return bool(references) and (2 * opposed > len(references) or any(map(_OTHER_SIDE.search, self._keys)))

    def _each_has_one_question(self) -> bool:
        """Returns whether under each key there are several models' replies to one question."""
        inner_keys = {way.keys[-1] for _, way in self._rows if way.ends_in_key and len(way.keys) > self._level + 1}
        if not (_column_for("model", self._rows) or (inner_keys and not keys.are_ids(inner_keys))):
            return False
        column = _column_for("question", self._rows)
        texts = {(way.keys[self._level], cell_text(cells.get(column))) for cells, way in self._rows}
        return len(self._rows) > len(texts) == len(self._keys)

    def _questions_recur(self) -> bool:
        """Returns whether most rows are about a question that another of the keys has too."""
        fields = ("question", "id", "video", "choices", "model")
        columns = [self._table.mapping.get(field) or _column_for(field, self._rows) for field in fields]
        if not any(columns[:3]) and not any(
            (way.ends_in_key and way.keys[1:]) or way.outer_ids for _, way in self._rows
        ):
            return False
        keys_of = defaultdict(list)
        for cells, way in self._rows:
            other_keys = way.keys[: self._level] + way.keys[self._level + 1 :]
            keys_of[repr([*map(cells.get, columns), other_keys, way.outer_ids])].append(way.keys[self._level])
        return 2 * sum(len(found) for found in keys_of.values() if len(set(found)) > 1) > len(self._rows)

    def _doubt(self, found: Collection[str]) -> InDoubt:
        choices = [
            map_choice("dataset", self._plain_name, "Each key is a dataset.", "Datasets"),
            map_choice("task", self._plain_name, "Each key is a task.", "Tasks"),
            map_choice("video", self._plain_name, "Each key is a video.", "Videos"),
        ]
        if _column_for("response", self._rows):
            choices.insert(0, map_choice("model", self._plain_name, "Each key is a model's run.", "Runs"))
        first, second, *_ = found
        question = f'Its keys "{first[:40]}" and "{second[:40]}" have rows with the same id or question.'
        return InDoubt(self._table.path, question, choices)


def _complete_ids(found: list[NestedRow], rows: list[NestedRow]) -> None:
    """Gives the rows under an object with an id that id, if they answer its question, or else ids made from it."""
    column = _column_for("id", rows) or "id"
    ids = {cell_text(cells.get(column)) for cells, _ in rows}
    is_restarting = len(ids) < len(rows) and not _column_for("video", rows)
    counts = Counter[str]()
    for (own, way), (cells, _) in zip(found, rows, strict=True):
        if not way.outer_ids:
            continue
        outer = "_".join(map(cell_text, way.outer_ids))
        counts[outer] += 1
        if column in cells:
            cells[column] = f"{outer}_{cell_text(cells[column])}" if is_restarting else cells[column]
        elif _is_one_of_several_replies(own, way.ends_in_key):
            cells[column] = outer
        else:
            cells[column] = f"{outer}_{way.keys[-1] if way.ends_in_key else counts[outer]}"


def _is_one_of_several_replies(own: Row, is_keyed: bool) -> bool:
    fields = {role_of(name).field for name in own}
    return "question" not in fields and (is_keyed or bool(fields & {"model", "rater"}))
