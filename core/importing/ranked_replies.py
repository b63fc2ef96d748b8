"""Turns replies that rank the options of a single choice, as ["B", "A", "C"] does, into their first option.

One such list could be a hedge. A whole run of lists, of one length and in changing orders, is a ranking.
"""

from collections.abc import Sequence

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import cell_text
from cuelens.core.records import Question, Reply
from cuelens.core.scoring.kinds import kind_of

_SAMPLE = 50
_NEARLY_ALL = 0.8  # of the replies; the rest may be failures


def as_first_choices(replies: list[Reply], asked: Sequence[Question | None], notes: list[str]) -> list[Reply]:
    """Returns the replies with the best of each ranking in its place. `asked` has each reply's question, if known."""
    step = len(replies) // _SAMPLE + 1
    sample = [
        (question, _listed(reply))
        for question, reply in zip(asked[::step], replies[::step], strict=True)
        if question and kind_of(question).picks_one
    ]
    lists = [(question, items) for question, items in sample if _are_options(items, question)]
    if not lists or len(lists) < _NEARLY_ALL * len(sample):
        return replies
    top = max(len(items) for _, items in lists)
    is_even = all(len(items) in (top, len(question.options)) for question, items in lists)
    if not is_even or all(_is_in_listed_order(question, items) for question, items in lists):
        return replies
    notes.append("its replies rank the options, and were read as choosing the first.")
    return [
        reply.reworded(items[0]) if question and kind_of(question).picks_one and (items := _listed(reply)) else reply
        for question, reply in zip(asked, replies, strict=True)
    ]


def _listed(reply: Reply) -> list[str]:
    """Returns the items of a reply that is a list of different texts or whole numbers, and else none."""
    items = cells.parse_nested(reply.response) if reply.response.startswith("[") else None
    if not isinstance(items, list) or not all(type(item) in (str, int) for item in items):
        return []
    return list(map(cell_text, items)) if len(set(items)) == len(items) > 1 else []


def _are_options(items: list[str], question: Question) -> bool:
    """Returns whether a list names options or their positions. One of higher numbers may be votes or scores."""
    return bool(items) and all(
        cells.option_named(item, question.options, text_first=False)
        or (item.isdecimal() and len(item) < 4 and int(item) <= len(question.options))
        for item in items
    )


def _is_in_listed_order(question: Question, items: list[str]) -> bool:
    keys = [cells.option_named(item, question.options, text_first=False) or item for item in items]
    places = {key: place for place, (key, _) in enumerate(question.options)}
    return keys == sorted(keys, key=lambda key: (places.get(key, 0), len(key), key))
