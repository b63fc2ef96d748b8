"""JOINED: say what this file does."""

import json
import sqlite3
from typing import Any

_AT_ONCE = 8192
_JOINS = {
    "r.": "JOIN revisions r ON r.question = q.id AND r.number = q.revision",
    "c.": "LEFT JOIN clips c ON c.id = q.clip",
}


def read_per_question(db: sqlite3.Connection, size: int, expression: str) -> list[Any]:
    """An SQL expression's value for each question `q`, with its revision `r` and clip `c`.

    Rows come many to one text. One by one they are slower, and each takes the interpreter from the window's thread.
    """
    joins = " ".join(join for table, join in _JOINS.items() if table in expression)
    values = []
    for start in range(0, size, _AT_ONCE):
        (text,) = db.execute(
            f"""SELECT json_group_array(value) FROM (SELECT {expression} AS value FROM questions q {joins}
                WHERE q.id > ? AND q.id <= ? ORDER BY q.id)""",
            (start, min(start + _AT_ONCE, size)),
        ).fetchone()
        values += json.loads(text)
    return values
