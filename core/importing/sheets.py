"""What someone changed in an exported table of reviews, as their edits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from cuelens.core.answer import Answer
from cuelens.core.formats.tables.table import BadCell, Row, cell_text
from cuelens.core.merge.review_table import EDITABLE
from cuelens.core.records import Change, Edit, EditAction, EditTarget, Outcome, Status
from cuelens.core.review import changes
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text, parse_number, unescape_formula
from cuelens.core.user import current_user

Cells = dict[str, Any]  # text; for tags, a list


class Edited(NamedTuple):
    """One row."""

    place: str
    target: EditTarget
    basis: str  # of the reply and the question that the row shows
    before: Cells
    after: Cells  # only those that differ


def typed_in(row: Row, shown: Cells, before: Cells, is_csv: bool) -> Cells:
    """The cells that say something else than `before`. `shown` is what the export wrote."""

    def text(name: str) -> str:
        return unescape_formula(cell_text(row[name])) if is_csv else cell_text(row[name])

    cells: Cells = {name: text(name) for name in EDITABLE if name in row}
    for name in cells.keys() & {"reviewer", "verdict", "status"}:
        cells[name] = fold_text(cells[name])
    if "starred" in cells:
        cells["starred"] = "yes" * (fold_text(cells["starred"]) not in ("", "no", "false", "0"))
    if "tags" in cells and _bare(cells["tags"]) != _bare("|".join(before["tags"])):
        cells["tags"] = row["tags"] if isinstance(row["tags"], list) else _tags(cells["tags"], before["tags"])
    elif "tags" in cells:
        del cells["tags"]
    after = {name: own for name, own in cells.items() if _bare(own) != _bare(before[name])}
    for name in ("id", "run") if after else ():
        number = parse_number(shown[name])  # a spreadsheet may have rewritten it
        if name in row and number is None and _bare(text(name)) != _bare(shown[name]):
            raise BadCell(f'its {name} is "{text(name)}", but its last column is of "{shown[name]}". Sort whole rows.')
    return after


def changes_of(
    edited: Edited, stored: StoredQuestion, answer: Answer | None, marks: Sequence[Edit]
) -> Iterator[Change | None]:
    """None stands for taking away what is a colleague's, which nobody else can."""
    target, before, after = edited.target, edited.before, edited.after
    own = [edit for edit in marks if edit.author == current_user()]
    if (name := next((name for name in ("reviewer", "verdict") if name in after), None)) and answer:
        outcome = _one_of(after, name, (Outcome.RIGHT, Outcome.WRONG))
        value = {"outcome": outcome, "reason": "", "basis": edited.basis} if outcome else None
        yield (
            Change(EditAction.VERDICT, target, "", value)
            if value or any(e.action == EditAction.VERDICT for e in own)
            else None
        )
    if "status" in after:
        yield changes.status(stored.question, Status(_one_of(after, "status", (Status.ACCEPTED, Status.DROPPED))))
    if "starred" in after:
        yield changes.star(stored.question, [] if after["starred"] else None)
    if "tags" in after:
        old, new = ({_bare(tag): tag for tag in cells["tags"]} for cells in (before, after))
        yield from (changes.tag(target, tag) for bare, tag in new.items() if bare not in old)
        for tag in (tag for bare, tag in old.items() if bare not in new):
            given = [changes.tag(e.target, tag, False) for e in own if (e.action, e.name) == (EditAction.TAG, tag)]
            yield from given if given else (None,)
    if "note" in after:
        lines = after["note"].strip().splitlines()
        for edit in (edit for edit in marks if (edit.action, edit.name) == (EditAction.NOTE, "")):
            theirs = set(map(_bare, edit.value["text"].splitlines()))
            if (edit in own and edit.target == target) or _bare(edit.value["text"]) not in _bare(before["note"]):
                continue
            if not theirs & set(map(_bare, lines)):
                yield changes.note(edit.target, "") if edit in own else None
            lines = [line for line in lines if _bare(line) not in theirs]
        yield changes.note(target, "\n".join(lines).strip())


def _one_of(cells: Mapping[str, str], name: str, words: Sequence[str]) -> str:
    if (word := fold_text(cells[name])) not in ("", *words):
        raise BadCell(f'{name} is "{word}". Write {" or ".join(words)}, or leave it empty.')
    return word


def _tags(text: str, known: Sequence[str]) -> list[str]:
    whole = [tag for tag in known if "|" in tag and tag in text]
    for tag in whole:
        text = text.replace(tag, "")
    return whole + [tag.strip() for tag in text.split("|") if tag.strip()]


def _bare(cell: str | list[str]) -> str:
    """What a cell says, whatever a spreadsheet has done to its spaces, line ends and accents."""
    text = cell if isinstance(cell, str) else "|".join(cell)
    return "".join(filter(str.isprintable, normalize("NFC", "".join(text.split()))))
