"""Spells, for a cleaned file, the references that are more than one option or text: lists, numbers and spans.

`example` is the cell as it was, or another of its column, whose form is copied.
"""

import re
from dataclasses import replace
from typing import Any

from cuelens.core.formats.tables import cell_styles, cells
from cuelens.core.formats.tables.table import cell_text
from cuelens.core.records import Kind, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.number import without_tolerance
from cuelens.core.scoring.kinds.recognition import as_kind, recognise_kinds
from cuelens.core.scoring.kinds.span import spans_in

_JOINED_LETTERS = re.compile(r"[A-Z]([^\w|]*)[A-Z](?:\1[A-Z])*")  # such as "AC", "A, C" or "B->A->C"


def reference_cell(example: Any, old: Question, new: Question) -> Any | None:
    """Returns the cell for the references of `new`, or None if they are to be written as any option or text is."""
    if not new.references:
        return None
    if new.kind in (Kind.MULTI_SELECT, Kind.ORDERING):
        return _list_like(
            example, [key for answer in kind_of(new).right_answers(new) for key in kind_of(new).keys_in(answer)]
        )
    if new.kind is Kind.SPAN:
        return _spans_like(example if old.kind is Kind.SPAN else "", new)
    if new.kind is Kind.NUMBER and len(new.references) == 1 and _has_same_tolerance(example, old, new):
        number = without_tolerance(new.references[0])
        return (
            cell_styles.list_like(example, [number])
            if isinstance(example, list)
            else cell_styles.value_like(example, number)
        )
    return None


def is_recognisable(question: Question) -> bool:
    """Returns whether a question would be given its kind again in any file, with no column that says it."""
    kind = Kind.CHOICE if question.is_lettered else Kind.LABEL if question.has_own_options else Kind.OPEN
    as_read = as_kind(question, kind)
    prose = replace(as_read, kind=Kind.OPEN, options=(), references=("any words",))
    alone, among_prose = (recognise_kinds([as_read, *others])[0].kind for others in ([], [prose, prose]))
    return alone is among_prose is question.kind


def _list_like(example: Any, keys: list[str]) -> Any:
    is_letters = all(len(key) == 1 for key in keys)
    if is_letters and isinstance(example, str) and (joined := _JOINED_LETTERS.fullmatch(example.strip())):
        return joined[1].join(keys)
    return cell_styles.list_like(example, keys) if isinstance(example, list) else " | ".join(keys)


def _spans_like(example: Any, question: Question) -> Any:
    spans, nested = spans_in(question.references), cells.parse_nested(example)
    if isinstance(example, dict) and len(example) == 2 and len(spans) == 1:
        return dict(zip(example, spans[0], strict=True))
    is_list_of_spans = isinstance(nested, list) and any(isinstance(member, list) for member in nested)
    first = nested[0] if is_list_of_spans else example if len(spans) == 1 else ""
    written = [
        cell_styles.interval_like(first or "[0, 0]", replace(question, start=start, end=end), None)
        for start, end in spans
    ]
    if is_list_of_spans:
        return cell_text(written) if isinstance(example, str) else written
    return written[0] if len(written) == 1 else " | ".join(written)


def _has_same_tolerance(example: Any, old: Question, new: Question) -> bool:
    """Returns whether the tolerance is unchanged, and came from elsewhere than this cell, such as another column."""
    tolerances = {text.removeprefix(without_tolerance(text)) for text in (*old.references, *new.references)}
    return len(tolerances) == 1 and without_tolerance(cell_text(example)) == cell_text(example)
