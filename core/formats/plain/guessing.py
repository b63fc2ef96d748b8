"""Guesses what the columns of an unknown table hold. A guess is only ever shown to the user, never applied unasked."""

import re
import shlex

from cuelens.core.formats.tables.table import Table, cell_text
from cuelens.core.text import normalise_name

from .columns import Columns
from .names import role_of

# A pattern for the column names that hint at each field. They are tried in this order, so that "question id" is an id
# and "correct answer" a reference.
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
_SAMPLE_ROWS = 200
_SCORING_FIELDS = ("question", "choices", "answer", "response", "correct")
# A column such as answer_type describes a field, and does not hold it.
_DESCRIPTIVE = r"_(type|category|kind|format|length|count|source|group|level)$|^(n|num|has|needs)_"


def guess_mapping(table: Table) -> dict[str, str]:
    """Returns a likely column for each field that the usual names do not settle."""
    known = Columns.in_table(table, {})
    unused = [
        name for name in known.others if name not in known.of.values() and not re.search("average|mean", name.lower())
    ]
    mapping: dict[str, str] = {}
    for field, pattern in _HINTS.items():
        candidates = [name for name in unused if re.search(pattern, normalise_name(name))]
        if field == "question":
            candidates = [name for name in candidates if _holds_phrases(table, name)]
        if candidates and field not in known.of:
            chosen = candidates if field == "response" and _are_alike(table, candidates) else candidates[:1]
            mapping[field] = " | ".join(chosen)
            unused = [name for name in unused if name not in chosen]
    if "rater" in mapping and "video" in mapping and not {"id", "question"} & (mapping.keys() | known.of.keys()):
        mapping["id"] = mapping.pop("video")  # in a rater's table, the video shown is the question
    return mapping


def hints_at_answers(table: Table) -> bool:
    """Returns whether a column that is not understood seems to hold questions, references, replies or verdicts."""
    guessed = guess_mapping(table)
    names = [name for field in _SCORING_FIELDS if field in guessed for name in guessed[field].split(" | ")]
    known = Columns.in_table(table, {})
    if "answer" in known.of:  # a column such as answer_id only gives its position
        names = [name for name in names if role_of(name).field != "answer_index"]
    if any(not re.search(_DESCRIPTIVE, normalise_name(name)) for name in names):
        return True
    return any(normalise_name(name) in ("correct", "extracted") for name in known.others)


def mapping_advice(table: Table) -> str:
    """Returns the words of an error that lists a table's columns, and suggests the --map flags for them."""
    listing = f"its columns are {', '.join(table.columns[:12])}."
    mapping = guess_mapping(table)
    if not Columns.in_table(table, mapping).usable:
        return (
            f"{listing} Questions need the columns id and question; answers need id and response. "
            "Name other columns with --map FIELD=COLUMN."
        )
    pairs = (f"{field}={_as_pattern(table, value)}" for field, value in mapping.items())
    flags = " ".join(f"--map {shlex.quote(pair)}" for pair in pairs)
    return f"{listing} Say which holds what, perhaps with: {flags}"


def _as_pattern(table: Table, value: str) -> str:
    """Shortens a list of three or more columns to a pattern such as *reply*, if one word picks out just those."""
    names = value.split(" | ")
    if len(names) > 2:
        for word in re.findall(r"[^\W\d_]{4,}", names[0]):
            if [name for name in table.columns if word.lower() in name.lower()] == names:
                return f"*{word}*"
    return value


def _sample(table: Table, column: str) -> list[str]:
    return [text for _, row in table.rows[:_SAMPLE_ROWS] if (text := cell_text(row.get(column)).strip())]


def _holds_phrases(table: Table, column: str) -> bool:
    return any(" " in text or not text.isascii() for text in _sample(table, column))


def _are_alike(table: Table, columns: list[str]) -> bool:
    """Returns whether columns could be several models' replies: all are short, or all are long."""
    return len({max(map(len, _sample(table, column)), default=0) > 20 for column in columns}) == 1
