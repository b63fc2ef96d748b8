"""Which questions go into which file."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cuelens.core.formats.benchmarks.mmla.datasets import named_by
from cuelens.core.formats.benchmarks.mmla.utterance_edits import MMLA, MUStARD, SourceTable
from cuelens.core.formats.plain.writer import Plain
from cuelens.core.formats.tables.layout import HumanVBench, Layout, MimeQA
from cuelens.core.formats.tables.writing import container_of
from cuelens.core.study import Study
from cuelens.core.study.sql import among

# By the format that a study notes for a file.
LAYOUTS: dict[str, type[Layout]] = {
    **dict.fromkeys(("plain", "SOMA", "Social-IQ-2.0"), Plain),
    **dict.fromkeys(("MELD", "MIntRec", "AnnoMI"), SourceTable),
    **{layout.__name__: layout for layout in (MimeQA, HumanVBench, MMLA, MUStARD)},
}


class QuestionFile(NamedTuple):
    """A question file."""

    row: int
    path: Path
    digest: str
    format: str
    mapping: Mapping[str, str]


class Batch(NamedTuple):
    dataset: str
    origin: QuestionFile | None
    rows: list[int]

    @property
    def name(self) -> Path:
        return Path(self.origin.path.name if self.origin else f"{_file_safe(self.dataset)}.csv")


def batches_of(study: Study, rows: Sequence[int]) -> list[Batch]:
    """An added question goes with the file that has its dataset's questions of that task."""
    origins = _origins(study)

    @cache
    def home(dataset: int, task: str) -> int | None:
        find = """SELECT source FROM questions WHERE dataset = ? AND source NOT NULL
                  ORDER BY quoted, task = ? DESC, id LIMIT 1"""
        return next((source for (source,) in study.db.execute(find, (dataset, task))), None)

    found = defaultdict(list)
    for row, dataset, name, task, source in study.db.execute(
        f"""SELECT q.id, d.id, d.name, task, q.source FROM questions q JOIN datasets d ON d.id = q.dataset
            WHERE {among("q.id", rows)} AND status NOT IN ('dropped', 'withdrawn') ORDER BY q.id"""
    ).fetchall():
        source = source or home(dataset, task)
        found[name, source if source in origins else 0].append(row)
    return [Batch(name, origins.get(source or 0), own) for (name, source), own in found.items()]


def question_file_name(study: Study, rows: Sequence[int]) -> str:
    with study.reading():
        batches = batches_of(study, rows)
    if len(batches) != 1:
        return f"{study.path.stem}-cleaned{batches[0].name.suffix if batches else '.csv'}"
    (batch,) = batches
    name, layout = batch.name, batch.origin and LAYOUTS[batch.origin.format]
    if layout is HumanVBench:  # the file's name is the task's
        return name.name
    # MMLA's tsv files are told apart by their folders, which the copy leaves.
    source = named_by(batch.dataset) if layout is MMLA and not named_by(name.name) else None
    return f"{f'{source.name}_' if source else ''}{name.stem}-cleaned{name.suffix}"


def paths_for(batches: Sequence[Batch], out: Path) -> list[Path]:
    """Several files keep their own names, and their own endings too unless they have only one."""
    if len(batches) == 1:
        return [out]
    is_uniform = len({container_of(batch.name) for batch in batches}) == 1
    has_folders = len({batch.dataset for batch in batches}) > 1
    paths, seen = [], Counter[str]()
    for batch in batches:
        name = batch.name.with_suffix(out.suffix) if is_uniform else batch.name
        path = out.with_suffix("") / (_file_safe(batch.dataset) * has_folders) / name
        seen[key := str(path).casefold()] += 1
        paths.append(path if seen[key] == 1 else path.parent / str(seen[key]) / name)
    return paths


def _origins(study: Study) -> dict[int, QuestionFile]:
    """A file with answers is a result file, except AnnoMI's, whose answers are its labels."""
    found = study.db.execute(
        """SELECT id, path, digest, format, json_extract(info, '$.mapping') FROM sources
           WHERE format = 'AnnoMI' OR id NOT IN (SELECT source FROM run_sources)"""
    )
    return {
        row: QuestionFile(row, study.real_path(path), digest, kind, json.loads(mapping or "{}"))
        for row, path, digest, kind, mapping in found
        if kind in LAYOUTS
    }


def _file_safe(name: str) -> str:
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)[:60].strip(". ") or "questions"
