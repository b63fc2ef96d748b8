"""Decides what the numbers in a plain table mean, and raises InDoubt where the table does not show it.

A number among the references may be an option's text, or its position from 0 or from 1. A number among the verdicts
is a mark out of some top mark.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.tables.table import Table
from cuelens.core.records import Option, Question
from cuelens.core.text import parse_number

WHOLE_NUMBER = re.compile(r"[0-9]{1,3}(?:\.0+)?")
_POSITIONS = re.compile(r"""[\[({]? ?["']?\d{1,3}(?:["']?(?: ?(?:[,;|&]|-?>|and) ?| )["']?\d{1,3})*["']?,? ?[\])}]?""")
_PER_CENT = re.compile(r"(0|100)(?:\.0+)? ?%?")
FIRST_POSITION = {"from_0": 0, "from_1": 1}  # by the value of the setting "answers"
_MARK_OUT_OF = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,4})?) ?(?:/|out of) ?([1-9][0-9]{0,2})")
_USUAL_TOP_MARKS = (3, 4, 5, 7, 10, 100)
_EVIDENT_TOP_MARKS = (5, 10, 100)  # a highest mark of 3 or 4 is as likely to be a weak run's, out of 5
_MIN_BINARY_ROWS = 4  # with this many of 0 or 1, a single higher mark is taken for a mistake


class NumericReference(NamedTuple):
    """A row whose reference is a whole number, or a list of them."""

    row: int
    answer: str
    options: tuple[Option, ...]

    def option_key(self, meaning: str) -> str | None:
        """Returns the option that the number stands for under this meaning, if there is one. A list gives "A, C"."""
        if not WHOLE_NUMBER.fullmatch(self.answer):
            (whole, *others) = cells.parse_references(self.answer, self.options, text_first=True)
            if meaning == "text" and not others and whole in dict(self.options):
                return whole
            keys = [self._replace(answer=number).option_key(meaning) for number in positions_in(self.answer)]
            return None if None in keys else ", ".join(filter(None, keys))
        if meaning == "text":
            (key,) = cells.parse_references(self.answer, self.options, text_first=True)
            return key if key in dict(self.options) else None
        position = int(float(self.answer)) - FIRST_POSITION[meaning]
        return self.options[position].key if 0 <= position < len(self.options) else None


def positions_in(text: str) -> list[str]:
    """Returns the whole numbers in a cell such as "2", "[0, 2]" or "1;3", or none if it has anything else."""
    if WHOLE_NUMBER.fullmatch(text):
        return [text]
    numbers = re.findall(r"\d+", text) if len(text) < 200 and _POSITIONS.fullmatch(text) else []
    return numbers if len(set(numbers)) == len(numbers) else []


def options_at(text: str, options: tuple[Option, ...], first: int) -> tuple[str, ...]:
    """Returns the references for a cell of one position or several. "0, 2" is one answer, as "A, C" is."""
    keys = [key for number in positions_in(text) or [text] for key in cells.parse_position(number, options, first)]
    return (
        tuple(keys)
        if len(keys) < 2 or text.startswith("[") or "|" in text
        else ((" -> " if ">" in text else ", ").join(keys),)
    )


def marked_options(text: str, options: Sequence[Option]) -> tuple[str, ...]:
    """Returns the options that a cell such as [1, 0, 1, 0] marks. It must have a mark for each of three or more."""
    marks = cells.parse_nested(text)
    if not (isinstance(marks, list) and len(marks) == len(options) > 2 and all(mark in (0, 1) for mark in marks)):
        return ()
    return tuple(key for (key, _), mark in zip(options, marks, strict=True) if mark)


def meaning_of_references(
    table: Table, column: str, references: Sequence[NumericReference], also_plausible: Sequence[str]
) -> str:
    """Returns what a column's numbers mean: "text" of an option, or its position "from_0" or "from_1".

    The meaning that fits the most rows wins, and the user's setting breaks a tie. If "text" is among the best, it wins
    unless one of `also_plausible` fits as well. Raises InDoubt if the remaining meanings give different options.
    """
    keys = {meaning: [row.option_key(meaning) for row in references] for meaning in ("text", *FIRST_POSITION)}
    misses = {meaning: keys[meaning].count(None) for meaning in keys}
    best = [meaning for meaning in keys if misses[meaning] == min(misses.values())]
    setting = table.setting("answers")
    if setting in best:
        best = [setting]
    elif "text" in best:
        best = ["text", *(meaning for meaning in also_plausible if meaning in best)]
    elif misses[best[0]]:  # nothing fits every row
        best = [setting] if setting else list(keys)
    for index, reference in enumerate(references):
        if len({keys[meaning][index] for meaning in best}) > 1:
            raise _references_in_doubt(table, column, reference, best)
    if best != ["text"] or setting:
        table.use_setting("answers", best[0])
    if best[0] != "text":
        first = FIRST_POSITION[best[0]]
        table.notes.append(f"{column} was read as the position of the right option, counted from {first}.")
    return best[0]


def _references_in_doubt(table: Table, column: str, example: NumericReference, meanings: Sequence[str]) -> InDoubt:
    def result(meaning: str) -> str:
        key = example.option_key(meaning)
        words = f', "{text[:40]}"' if (text := dict(example.options).get(key or "")) else ""
        return f"there it is {key or 'no option'}{words}"

    choices = {
        "text": map_choice("answers", "=text", f"The numbers are options' texts; {result('text')}.", "Texts"),
        "from_0": map_choice("answer_index", column, f"0 is the first option; {result('from_0')}.", "Positions from 0"),
        "from_1": map_choice("answers", "=from_1", f"1 is the first option; {result('from_1')}.", "Positions from 1"),
    }
    if not any(text for _, text in example.options):  # answer_index needs options
        choices["from_0"] = map_choice("answers", "=from_0", choices["from_0"].does, choices["from_0"].title)
    question = f"The numbers under {column}, such as {example.answer} in {table.unit} {example.row}, are ambiguous."
    return InDoubt(table.path, question, [choices[meaning] for meaning in meanings])


def several_options_in_doubt(table: Table, column: str, example: Question) -> InDoubt:
    """Returns the doubt whether a list of options under `column` needs all of them, or any one."""
    choices = [
        map_choice("kind", "=multi_select", "A reply is right if it has all of them, and no other.", "All are needed"),
        map_choice("kind", "=ordering", "A reply is right if it has them in this order.", "They are an order"),
        map_choice("kind", "=choice", "A reply is right if it is one of them.", "Any one is right"),
    ]
    listed = ", ".join(example.references)
    return InDoubt(table.path, f"{column} lists several options, such as {listed} for {example.id}.", choices)


def as_zero_or_one(marks: list[str]) -> list[str]:
    """Returns verdicts that are all 0 or 100 as 0 or 1, and any others as they are."""
    distinct = {text for text in set(marks) if text.casefold() not in cells.BLANK and text != "-1"}
    if not all(map(_PER_CENT.fullmatch, distinct)):
        return marks
    return [text[0] if text in distinct else text for text in marks]


def without_scale(marks: list[str]) -> tuple[list[str], float | None]:
    """Returns marks such as "4/5" as bare numbers, with what they are out of, if all that say it agree."""
    parts = {text: match for text in set(marks) if (match := _MARK_OUT_OF.fullmatch(text))}
    tops = {float(match[2]) for match in parts.values()}
    if len(tops) != 1:
        return marks, None
    return [parts[text][1] if text in parts else text for text in marks], tops.pop()


def top_mark(table: Table, column: str, marks: Sequence[str], setting: str) -> float:
    """Returns what a column's marks are out of, which is 1 for right or wrong. `marks` has a text for each row.

    `setting` is the name of the setting with which the user can say it.
    """
    counts = Counter[float]()
    for text, count in Counter(marks).items():
        if (number := parse_number(text)) is not None:
            counts[number] += count
    highest = max(counts, default=0)
    top = parse_number(table.setting(setting))
    if not counts or (highest <= 1 and top is None):  # words such as true and false are verdicts on any scale
        return 1
    if top is None:
        above_one = sum(count for mark, count in counts.items() if mark > 1)
        if above_one == 1 and len(marks) - marks.count("") - 1 >= _MIN_BINARY_ROWS:
            row_number, _ = table.rows[[parse_number(text) for text in marks].index(highest)]
            raise table.error(
                row_number,
                f"{column} is {highest:g} here, and at most 1 in every other row. Correct or remove the row, or "
                f"give the top mark with --map {setting}==N.",
            )
        if highest not in _EVIDENT_TOP_MARKS:
            raise _top_mark_in_doubt(table, column, highest, setting)
        top = highest
    else:
        table.use_setting(setting, f"{top:g}")
    if top > 1:
        table.notes.append(f"{column} was read as marks from 0 to {top:g}, of which only {top:g} is right.")
    return top


def evident_top_mark(marks: Sequence[str]) -> float | None:
    """Returns what marks that decide nothing are out of, or None if the highest leaves that in doubt."""
    highest = max((parse_number(text) or 0 for text in set(marks)), default=0)
    return highest if highest in _EVIDENT_TOP_MARKS else None


def _top_mark_in_doubt(table: Table, column: str, highest: float, setting: str) -> InDoubt:
    tops = [highest, *[top for top in _USUAL_TOP_MARKS if top > highest][:3]]
    choices = [
        map_choice(setting, f"={top:g}", f"Marks are out of {top:g}, and only {top:g} is right.", f"Out of {top:g}")
        for top in tops
        if top == int(top) or len(tops) == 1
    ]
    return InDoubt(table.path, f"The highest mark under {column} is {highest:g}. What are the marks out of?", choices)
