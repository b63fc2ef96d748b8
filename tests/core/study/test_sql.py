"""The rules that all SQL keeps to: it stands in core/study, and it names its columns."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE FROM|PRAGMA|SAVEPOINT|CREATE (TEMP )?(TABLE|INDEX|TRIGGER))\b")
ALL_COLUMNS = re.compile(r"\b(SELECT|RETURNING)\s+(DISTINCT\s+)?([^()]*,\s*)?(\w+\.)?\*")
INSERT_WITHOUT_COLUMNS = re.compile(r"\b(INSERT|REPLACE)\b[^()]*?\bINTO\s+\S+\s+(VALUES|SELECT|WITH)\b")


@pytest.fixture(scope="module")
def statements():
    """Every string of the source that holds SQL, after its file's path. What an f-string fills in becomes an X."""
    strings = []
    for folder in ("app", "core", "viewers", "widgets"):
        for path in (ROOT / folder).rglob("*.py"):
            if SQL.search(source := path.read_text(encoding="utf-8")):
                strings += [(path.relative_to(ROOT).as_posix(), text_of(node)) for node in ast.walk(ast.parse(source))]
    return [(path, text) for path, text in strings if SQL.search(text)]


def text_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def test_all_sql_names_its_columns(statements):
    assert statements
    assert [(path, text) for path, text in statements if ALL_COLUMNS.search(text)] == []
    assert [(path, text) for path, text in statements if INSERT_WITHOUT_COLUMNS.search(text)] == []


def test_all_sql_is_in_the_study_package(statements):
    assert {path for path, _ in statements if not path.startswith("core/study/")} == set()
