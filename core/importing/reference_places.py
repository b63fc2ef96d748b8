"""References that are numbers, in a file that leaves the options to another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.settings import map_choice, setting_in
from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion

_FIRSTS = {"from_0": 0, "from_1": 1}
_READINGS = {"from_0": "counting from 0", "from_1": "counting from 1", "text": "as the options' own text"}


def with_option_keys(
    contents: Contents, rows: Sequence[Question], known: Mapping[int, StoredQuestion]
) -> list[Question]:
    """Returns the rows, with references that are places among the options turned into those options' keys."""
    pairs = [(row, known[at].question.options if at in known else ()) for at, row in enumerate(rows)]
    given = [(value, options) for row, options in pairs if options and not row.options for value in row.references]
    if not (given and all(value.isascii() and value.isdecimal() and len(value) < 4 for value, _ in given)):
        return list(rows)
    readings = [name for name, first in _FIRSTS.items() if all(0 <= int(v) - first < len(o) for v, o in given)]
    if all(any(value in option for option in options) for value, options in given):
        readings.append("text")
    if chosen := "from_0" if contents.references_are_positions else setting_in(contents.mapping, "answers"):
        if chosen != "text" and chosen not in readings:
            raise FileError(contents.path, f"some references are no place among the options, {_READINGS[chosen]}.")
        readings = [chosen]
    if len(readings) > 1:
        choices = [map_choice("answers", f"={name}", f"They are read {_READINGS[name]}.") for name in readings]
        raise InDoubt(contents.path, "its references are numbers that can be read in more than one way.", choices)
    if not readings or readings == ["text"]:
        return list(rows)
    return [
        replace(row, references=tuple(options[int(value) - _FIRSTS[readings[0]]].key for value in row.references))
        if options and not row.options
        else row
        for row, options in pairs
    ]
