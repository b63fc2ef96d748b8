"""Finds the order in which a model was shown the options, in its prompt or in a column such as shuffled_options."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from cuelens.core.errors import InDoubt
from cuelens.core.formats.benchmarks import prompts
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.tables.table import BadCell
from cuelens.core.records import Option, Question
from cuelens.core.text import normalise_name

from .similarity import order_shown

_SAMPLE = 50
_SHOWN = r"(?:shuffled|permuted|shown|displayed|presented)"
_SHOWN_OPTIONS = re.compile(rf"{_SHOWN}_(?:options|choices|candidates)|(?:options|choices|candidates)_{_SHOWN}")


def take_shown_orders(contents: Contents, asked: Mapping[int, Question], setting: str) -> dict[int, tuple[str, ...]]:
    """Gives each row that was shown its options in another order those options, and returns the orders.

    `asked` has the rows' questions. It and the result go by the id() of a row's `about`. `setting` is the user's
    `letters`, if any. Raises InDoubt if rows list the options in two orders, and their references may go by either.
    """
    rows = contents.answers
    column = next((name for name in rows[0].reply.fields or () if _SHOWN_OPTIONS.fullmatch(normalise_name(name))), "")
    options_in = cache(_listed_options if column else lambda prompt: prompts.split(prompt)[1])

    def as_shown(row: AnswerRow) -> tuple[Question, tuple[str, ...]] | None:
        text, known = (row.reply.fields or {}).get(column) if column else row.reply.prompt, asked.get(id(row.about))
        if not (text and known and known.is_lettered):
            return None
        options, listed = options_in(str(text)), row.about.options or known.options
        shown = replace(row.about, kind=known.kind, options=options, references=())
        order = order_shown(shown, known) if options != listed else ()
        return (shown, order) if order and order != order_shown(replace(shown, options=listed), known) else None

    rows = [row for row in rows if column or row.reply.prompt]
    listing = [row for row in rows if row.about.options]
    example = next(filter(as_shown, listing[:: len(listing) // _SAMPLE + 1]), None)
    if example and example.about.references and not (contents.references_are_texts or setting):
        raise _letters_in_doubt(contents, column or "prompt", example)
    if example is None or (setting == "shown" and example.about.references):
        rows = [row for row in rows if not row.about.options]
    orders = {}
    for row, _, found in [(row, row.about, as_shown(row)) for row in rows]:  # it keeps the old id()s in use
        if found:
            row.about, orders[id(found[0])] = found
    return orders


def _listed_options(cell: str) -> tuple[Option, ...]:
    try:
        return cells.parse_choices(cell)
    except BadCell:
        return ()


def _letters_in_doubt(contents: Contents, column: str, example: AnswerRow) -> InDoubt:
    choices = [
        map_choice("letters", "=listed", f"References go by the options, and replies by {column}.", "As listed"),
        map_choice("letters", "=shown", "References and replies go by one order.", "As shown"),
    ]
    place = f"{contents.unit} {example.number}"
    return InDoubt(contents.path, f"In {place}, {column} has the options in another order.", choices)
