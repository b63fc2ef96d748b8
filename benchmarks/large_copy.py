"""Copies a large study for a benchmark to write to, and gives it a field and some reviews to filter by."""

from pathlib import Path

from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.core.study import Study


def reviewed_copy(source: Path, folder: Path) -> Path:
    path = folder / "reviewed.cuelens"
    with Study(source) as study:
        study.save_as(path)
    with Study(path) as study:
        with study.transaction():
            study.db.execute("UPDATE questions SET fields = json_set(fields, '$.difficulty', CAST(id % 5 AS TEXT))")
        rows = list(range(7, study.catalog.size + 1, 61))
        mark(study, rows, study.catalog.runs[-1], verdict=Outcome.WRONG, author="colleague")
    return path
