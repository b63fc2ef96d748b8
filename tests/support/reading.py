"""Short ways to write table files and to read a study back."""

import json

from cuelens.core.analysis import analyse
from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.registry import run_analysis
from cuelens.core.study import Study, clips, questions


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def listed(path, *names, verdicts="final", where=""):
    with Study(path) as study:
        return [tuple(row[name] for name in names) for row in study.rows(where, verdicts)]


def scores(path, **options):
    with Study(path) as study:
        return study.score(**options)


def runs_of(path):
    with Study(path) as study:
        return {entry["run"]: entry for entry in study.runs()}


def questions_of(path):
    with Study(path) as study:
        return [stored.question for stored in questions.load(study.db).values()]


def clips_of(path):
    with Study(path) as study:
        return {name: clips.load(study, row) for row, name in clips.names(study).items()}


def analysed(path, view, **options):
    with Study(path) as study:
        return analyse(study, view, **options)


def cells_of(path, view, name, **choice):
    """One table's cells by their line and the first words of their heading."""
    with Study(path) as study:
        table = next(table for table in run_analysis(study, view, AnalysisRequest(**choice)) if table.name == name)
    headings = [heading.partition("\nn = ")[0] for heading in table.headings]
    return {line.name: dict(zip(headings, line.cells, strict=True)) for line in table.lines}


def ids_behind(path, places):
    questions = questions_of(path)
    return [questions[place].id for place in places]
