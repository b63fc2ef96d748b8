"""Writes a reviewer's edits into a row that holds an utterance and its label, for MMLA's files and its source tables.

Such a row has no question's text. Only the quoted words, the list of labels in a prompt, and the label can change.
"""

import re
from collections.abc import Callable

from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.records import Kind, Question

BEFORE_WORDS = "the speaker says:"  # what comes before the utterance in MMLA's prompt
_QUOTED_WORDS = re.compile(r"“(.*)”[^“”]*", re.S)
_LABEL_LIST = re.compile(r"(?<=are: \[)[^\]]*")

CellAddress = tuple[Row, str]  # a row or an object inside one, and a key of it


def quoted_words(question: Question) -> str | None:
    """Returns the utterance that a question's text quotes, or None if it has been reworded beyond that."""
    match = _QUOTED_WORDS.fullmatch(question.text)
    return match[1] if match else None


def revise_utterance(old: Question, new: Question, utterance: CellAddress, label: CellAddress | None) -> None:
    """Changes the cell with the utterance, which may be a whole prompt, and the one with the label, if given."""
    if new.kind is not Kind.LABEL:
        return
    if new.text != old.text and (words := quoted_words(new)) is not None:
        _change(utterance, lambda prompt: _replace_words(prompt, quoted_words(old) or "", words))
    if new.options != old.options:
        labels = ", ".join(text for _, text in new.options)
        _change(utterance, lambda prompt: _LABEL_LIST.sub(lambda _: labels, prompt))
    if label and new.references != old.references:
        _change(label, lambda gold: _replace_label(gold, "".join(new.references[:1])))


def _change(address: CellAddress, change: Callable[[str], str]) -> None:
    holder, key = address
    holder[key] = change(cell_text(holder.get(key)))


def _replace_words(prompt: str, old: str, new: str) -> str:
    before, marker, after = prompt.partition(BEFORE_WORDS)
    if marker:
        return before + marker + (after.replace(old, new, 1) if old else f" {new}{after}")
    return prompt.replace(old, new, 1) if old and old in prompt else new


def _replace_label(gold: str, label: str) -> str:
    """Keeps a prefix such as "emotion: ", and gives the new label a capital if the old one had one."""
    task, colon, old_label = gold.rpartition(":")
    space = old_label.removesuffix(old_label.lstrip())
    return task + colon + space + (label.capitalize() if old_label.strip()[:1].isupper() else label)
