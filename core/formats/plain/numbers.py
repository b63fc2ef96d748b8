"""Decides whether the numbers in a column of references are options' texts or their positions."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.tables.table import Table
from cuelens.core.records import Option
from cuelens.core.text import parse_number

WHOLE_NUMBER = re.compile(r"[0-9]{1,3}(?:\.0+)?")
FIRST = {"from_0": 0, "from_1": 1}


class Numbered(NamedTuple):
    """A row whose reference is a whole number."""

    row: int
    answer: str
    options: tuple[Option, ...]

    def key(self, meaning: str) -> str | None:
        """Returns the option that the number stands for, if there is one."""
        if meaning == "text":
            (key,) = cells.parse_references(self.answer, self.options, text_first=True)
            return key if key in dict(self.options) else None
        position = int(float(self.answer)) - FIRST[meaning]
        return self.options[position].key if 0 <= position < len(self.options) else None


def meaning_of(table: Table, column: str, rows: Sequence[Numbered], rivals_of_text: Sequence[str]) -> str:
    """Returns "text", "from_0" or "from_1": the one meaning that fits every row, or else the file's setting.

    Where every number is an option's text, only `rivals_of_text` put that in doubt.
    """
    keys = {meaning: [row.key(meaning) for row in rows] for meaning in ("text", *FIRST)}
    misses = {meaning: found.count(None) for meaning, found in keys.items()}
    best = [meaning for meaning in keys if misses[meaning] == min(misses.values())]
    if table.setting("answers") in best:
        best = [table.setting("answers")]
    elif "text" in best:
        best = ["text", *(meaning for meaning in rivals_of_text if meaning in best)]
    elif misses[best[0]]:  # nothing fits every row
        best = [table.setting("answers")] if table.setting("answers") else list(keys)
    differing = [row for at, row in enumerate(rows) if len({keys[meaning][at] for meaning in best}) > 1]
    if differing:
        raise _doubt(table, column, differing[0], best)
    if best != ["text"] or table.setting("answers"):
        table.settle("answers", best[0])
    if best[0] != "text":
        table.notes.append(f"{column} was read as the position of the right option, counted from {FIRST[best[0]]}.")
    return best[0]


def _doubt(table: Table, column: str, row: Numbered, meanings: Sequence[str]) -> InDoubt:
    def result(meaning: str) -> str:
        key = row.key(meaning)
        return f'there it is {key}, "{dict(row.options)[key][:40]}"' if key else "there it is no option"

    choices = {
        "text": map_choice("answers", "=text", f"The numbers are options' texts; {result('text')}.", "Texts"),
        "from_0": map_choice("answer_index", column, f"0 is the first option; {result('from_0')}.", "Positions from 0"),
        "from_1": map_choice("answers", "=from_1", f"1 is the first option; {result('from_1')}.", "Positions from 1"),
    }
    question = f"The numbers under {column}, such as {row.answer} in {table.unit} {row.row}, are ambiguous."
    return InDoubt(table.path, question, [choices[meaning] for meaning in meanings])


# JOINED: Decides what the marks in a column of verdicts are out of.

_USUAL = (3, 4, 5, 7, 10, 100)
_EVIDENT = (5, 10, 100)  # a highest mark of 3 or 4 is as likely to be a weak run's, out of 5
_LEAST_BINARY = 4


def top_mark(table: Table, column: str, marks: Sequence[str], setting: str) -> float:
    """Returns 1 for verdicts that are right or wrong. `marks` has a text for each row."""
    numbers = Counter[float]()
    for text, count in Counter(marks).items():
        if (number := parse_number(text)) is not None:
            numbers[number] += count
    highest = max(numbers, default=0)
    if highest <= 1:
        if table.setting(setting):
            table.notes.append(f"{column} has no mark above 1, so {setting} was not used.")
        return 1
    top = parse_number(table.setting(setting))
    if top is None:
        others = len(marks) - marks.count("") - sum(count for number, count in numbers.items() if number > 1)
        if others >= _LEAST_BINARY and others == len(marks) - marks.count("") - 1:
            number = table.rows[[parse_number(text) for text in marks].index(highest)][0]
            raise table.error(
                number,
                f"{column} is {highest:g} here, and at most 1 in every other row. Correct or remove the row, or "
                f"give the top mark with --map {setting}==N.",
            )
        if highest not in _EVIDENT:
            raise _scale_doubt(table, column, highest, setting)
        top = highest
    else:
        table.settle(setting, f"{top:g}")
    table.notes.append(f"{column} was read as marks from 0 to {top:g}, of which only {top:g} is right.")
    return top


def _scale_doubt(table: Table, column: str, highest: float, setting: str) -> InDoubt:
    tops = sorted({highest, *[top for top in _USUAL if top > highest][:3]})
    choices = [
        map_choice(setting, f"={top:g}", f"Marks are out of {top:g}, and only {top:g} is right.", f"Out of {top:g}")
        for top in tops
        if top == int(top) or len(tops) == 1
    ]
    return InDoubt(table.path, f"The highest mark under {column} is {highest:g}. What are the marks out of?", choices)
