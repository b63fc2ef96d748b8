"""New studies are made from schema.sql, and migrated ones must end up with the same schema."""

import shutil
from pathlib import Path

import pytest

from cuelens.core.study import Study

ROOT = Path(__file__).parents[3]
RELEASED = [*sorted((ROOT / "tests/studies").rglob("*.cuelens")), ROOT / "resources/demo/demo.cuelens"]


def schema_of(db):
    """Returns all that SQLite knows of the tables, whatever the comments and spacing of their statements."""

    def pragma(name, argument):
        return db.execute(f"PRAGMA {name}({argument})").fetchall()

    schema = {name: db.execute(f"PRAGMA {name}").fetchone() for name in ("user_version", "application_id")}
    for kind, name, statement in db.execute("SELECT type, name, sql FROM sqlite_master").fetchall():
        if kind == "table":
            indexes = sorted((*index[2:], pragma("index_xinfo", index[1])) for index in pragma("index_list", name))
            keys = sorted(key[2:] for key in pragma("foreign_key_list", name))
            schema[name] = pragma("table_xinfo", name), indexes, keys, statement.endswith("WITHOUT ROWID")
        elif statement:
            schema[name] = statement.split()
    return schema


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: path.name)
def test_a_migrated_study_has_the_schema_of_a_new_one(released, tmp_path):
    with Study(shutil.copy(released, tmp_path)) as old, Study(tmp_path / "new.cuelens", create=True) as new:
        assert schema_of(old.db) == schema_of(new.db)


def test_every_table_has_a_comment():
    lines = (ROOT / "core/study/schema.sql").read_text(encoding="utf-8").splitlines()
    above = [lines[number - 1] for number, line in enumerate(lines) if line.startswith("CREATE TABLE")]
    assert above and all(line.startswith("--") for line in above)
