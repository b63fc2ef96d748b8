"""The questions that may share an average: one benchmark's, or else one dataset's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.formats.benchmarks.definitions import Benchmark, known_benchmarks, name_key
from cuelens.core.query.catalog import Catalog

from .data import AnalysisData, weights_of
from .table import QuestionIndices


class BenchmarkQuestions(NamedTuple):
    name: str
    at: QuestionIndices
    benchmark: Benchmark | None
    is_published: bool  # whether the questions are the benchmark's, and not only in its layout

    @property
    def unit(self) -> str:
        """What its average is a mean over: question, task or dataset."""
        return self.benchmark.average if self.benchmark else "question"

    def units(self, catalog: Catalog) -> NDArray[np.int64] | None:
        return None if self.unit == "question" else catalog.column(self.unit).codes

    def chance(self, catalog: Catalog, at: QuestionIndices) -> float | None:
        """The accuracy of guessing. An open question cannot be guessed."""
        counts, weights = catalog.choices.counts[at], weights_of(at, units := self.units(catalog))
        if not counts.any():
            return None
        if self.benchmark and self.benchmark.chance_from_mean_options and units is not None and counts.all():
            options = np.bincount(units[at], counts)[units[at]] / np.bincount(units[at])[units[at]]
            return float(np.average(1 / options, weights=weights))
        return float(np.average(catalog.choices.chance[at], weights=weights))

    def published(self, catalog: Catalog, at: QuestionIndices, by: str | None, name: str) -> float | None:
        """People's score in the paper on this task or group, or with no field on the whole.

        There is none for only some of those questions, or for other questions in the benchmark's layout.
        """
        if self.benchmark is None or not self.is_published or not len(at) or by not in (None, "task", "group"):
            return None
        datasets = catalog.column("dataset")
        whole = np.isin(datasets.codes, datasets.codes[at])
        if by is not None:
            whole &= catalog.column(by).codes == catalog.column(by).codes[at[0]]
        if whole.sum() > len(at):
            return None
        if by is None:
            return self.benchmark.data.get("human")
        if by == "task":
            task = self.benchmark.task(name)
            return task.human if task else None
        groups = self.benchmark.data.get("groups", ())
        return next((group.get("human") for group in groups if name_key(group["name"]) == name_key(name)), None)


def split_by_benchmark(sample: AnalysisData) -> list[BenchmarkQuestions]:
    """Those that some run has answered."""
    catalog, datasets = sample.catalog, sample.catalog.column("dataset")
    sizes = np.bincount(datasets.codes, minlength=len(datasets.values))
    members: dict[tuple[str, Benchmark | None, bool], list[int]] = {}
    for code, dataset in enumerate(datasets.values):
        benchmark = known_benchmarks().get(catalog.benchmarks.get(dataset, ""))
        is_published = benchmark is not None and benchmark.is_published(int(sizes[code]))
        name = benchmark.name if benchmark and (is_published or benchmark.average == "dataset") else dataset
        members.setdefault((name, benchmark, is_published), []).append(code)
    found = [
        BenchmarkQuestions(name, sample.at[np.isin(datasets.codes[sample.at], codes)], benchmark, is_published)
        for (name, benchmark, is_published), codes in members.items()
    ]
    return [family for family in found if any(len(sample.shared([who], family.at)) for who in sample.everyone)]
