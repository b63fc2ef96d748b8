"""A first guess at the columns of an unknown table. It is only ever shown to the user, never applied unasked."""

import re
import shlex

from cuelens.core.formats.tables.table import Table, cell_text
from cuelens.core.text import normalise_name

from .columns import Columns

# In this order, so that "question id" is an id and "correct answer" a reference.
_HINTS = {
    "rater": r"participant|annotator|rater|worker|subject|respondent",
    "model": r"^(model|system|llm|run)(_name|_id)?$",
    "answer": r"gold|ground|truth|reference|target|solution|^gt($|_)|^true_|correct_(ans|opt|choice|letter)|^label$",
    "correct": r"correct|verdict|^(hit|acc|score|judgement|judgment)$",
    "id": r"(^|_)(id|uid|idx|index|key|mapping|item|no)$",
    "explanation": r"explanation|rationale|reasoning",
    "video": r"(^|_)(video|clip|vid|media|file|url)(_?(name|path|file|url))?$",
    "choices": r"options|choices|candidates|alternatives",
    "question": r"question|query|prompt$|^(q|text|input|frage)$",
    "task": r"task|category|type$|subset",
    "start": r"^(start|begin|from)|_start$",
    "end": r"^(end|stop|to$)|_end$",
    "response": r"predict|^pred|respon|output|reply|generat|completion|answer|^class$|choice$|guess",
}
_SAMPLE = 200
_OF_SCORES = ("question", "choices", "answer", "response", "correct")
_DESCRIBES = r"_(type|category|kind|format|length|count|source|group|level)$|^(n|num|has|needs)_"  # as answer_type does


def guess_mapping(table: Table) -> dict[str, str]:
    """Columns for the fields that their names alone do not settle."""
    known = Columns(table.columns, {})
    free = [name for name in known.others if not re.search("average|mean", name.lower())]
    mapping: dict[str, str] = {}
    for target, pattern in _HINTS.items():
        found = [name for name in free if re.search(pattern, normalise_name(name))]
        if target == "question":
            found = [name for name in found if _is_wordy(table, name)]
        if found and target not in known.of:
            found = found if target == "response" and _are_alike(table, found) else found[:1]
            mapping[target] = " | ".join(found)
            free = [name for name in free if name not in found]
    if "rater" in mapping and "video" in mapping and not {"id", "question"} & (mapping.keys() | known.of.keys()):
        mapping["id"] = mapping.pop("video")  # in a rater's table, the video shown is the question
    return mapping


def hints_at_answers(table: Table) -> bool:
    """Whether a column that is not understood seems to hold questions, references, replies or verdicts."""
    names = [
        name for field, names in guess_mapping(table).items() if field in _OF_SCORES for name in names.split(" | ")
    ]
    others = {normalise_name(name) for name in Columns(table.columns, {}).others}
    return any(not re.search(_DESCRIBES, normalise_name(name)) for name in names) or bool(
        others & {"correct", "extracted"}
    )


def advice(table: Table) -> str:
    mapping = guess_mapping(table)
    if not Columns(table.columns, mapping).usable:
        return (
            "Questions need the columns id and question; answers need id and response. "
            "Name other columns with --map FIELD=COLUMN."
        )
    flags = " ".join(f"--map {shlex.quote(f'{target}={_short(table, value)}')}" for target, value in mapping.items())
    return f"Say which holds what, perhaps with: {flags}"


def _short(table: Table, value: str) -> str:
    """Many columns as one pattern, where a word picks out just those."""
    names = value.split(" | ")
    for word in re.findall(r"[^\W\d_]{4,}", names[0]) if len(names) > 2 else ():
        if [name for name in table.columns if word.lower() in name.lower()] == names:
            return f"*{word}*"
    return value


def _values(table: Table, column: str) -> list[str]:
    return [text for _, row in table.rows[:_SAMPLE] if (text := cell_text(row.get(column)).strip())]


def _is_wordy(table: Table, column: str) -> bool:
    return any(" " in text or not text.isascii() for text in _values(table, column))


def _are_alike(table: Table, columns: list[str]) -> bool:
    """Whether columns could be several models' replies: all short, or all long."""
    return len({max(map(len, _values(table, column)), default=0) > 20 for column in columns}) == 1
