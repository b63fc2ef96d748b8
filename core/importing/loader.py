"""Writes the contents of files into a study, inside one transaction."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ..formats.contents import Contents
from ..records import Run
from ..review.applying import revise_questions
from ..study import Study, outcomes, runs
from ..study.answers import Written
from . import second_thoughts, sources, speakers
from .answer_loader import AnswerLoader
from .dataset import Dataset
from .joining import Datasets
from .locating import Locator
from .question_loader import Placed, QuestionLoader
from .report import FileReport
from .sources import Waiting


class Loader:
    def __init__(self, study: Study, locator: Locator, run: str | None, dataset: str | None) -> None:
        self._study = study
        self._locator = locator
        self._run_name = run
        self._dataset_name = dataset
        self._datasets = Datasets(study, locator.names)
        self._old_datasets = {dataset.row for dataset in self._datasets.by_name.values()}
        self._changed_runs: dict[int, Written | None] = {}  # with their answers, if one step wrote them all
        self._revised = False
        self._has_utterances = False

    def load(self, parts: list[Contents]) -> FileReport:
        report = FileReport.of(parts)
        source = sources.record(self._study, parts)
        earlier = self._study.db.execute("SELECT 1 FROM run_sources WHERE source = ?", (source,)).fetchone()
        waiting = []
        for contents in parts:
            report.new_clips += self._locator.add_listed(contents.clips, contents.path.parent, source)
            loader = QuestionLoader(self._study, self._datasets, self._locator, contents, source, report)
            loader.load(self._dataset_name)
            self._revised |= loader.revised
            self._has_utterances |= any("utterance" in question.fields for question in contents.questions[:1])
            asked = Waiting(contents, self._dataset_name, self._run_name)
            waiting += self._answers(asked, source, report, loader.placed, loader.unnamed)
        sources.keep_waiting(self._study, source, waiting)
        if earlier and (dataset := self._datasets.by_name.get(self._dataset_name or "")):
            moved = second_thoughts.move_answers(self._study, source, dataset, report)
            self._changed_runs |= dict.fromkeys(run.row for run in moved)
        # Each column of a wide table is meant to be a run of its own.
        if earlier and (not parts[0].response_column or any(row.run for row in parts[0].answers)):
            report.warnings += second_thoughts.runs_left_behind(self._study, source, report)
        return report

    def join_waiting(self) -> list[FileReport]:
        """Tries again the answers that earlier files could not match."""
        reports = []
        for source, parts in sources.waiting(self._study):
            first = parts[0].contents
            report = FileReport(first.path, "answers that were waiting", sum(len(p.contents.answers) for p in parts))
            still = [left for part in parts for left in self._answers(part, source, report, {}, None)]
            sources.keep_waiting(self._study, source, still)
            if report.new_answers:
                reports.append(report)
        return reports

    def finish(self, progress: Callable[[str], None]) -> list[str]:
        """Returns notes for the report."""

        def changed() -> Iterator[Run]:
            for run in runs.load(self._study.db, removed=None):
                if self._revised or run.row in self._changed_runs:
                    progress(f"Scoring {run.name}")
                    yield run

        self._revised |= bool(revise_questions(self._study.db))
        outcomes.update(self._study.db, changed(), written=self._changed_runs)
        datasets = list(self._datasets.by_name.values())
        notes = second_thoughts.new_rivals(self._study, datasets, self._old_datasets)
        return notes + (speakers.fill_in(self._study, datasets) if self._has_utterances else [])

    def _answers(
        self, part: Waiting, source: int, report: FileReport, placed: Placed, unnamed: Dataset | None
    ) -> list[Waiting]:
        loader = AnswerLoader(self._study, self._datasets, part.contents, source, report)
        loader.load(placed, unnamed, part.dataset, part.run)
        self._changed_runs |= loader.changed
        return [part._replace(contents=replace(part.contents, answers=loader.waiting))] if loader.waiting else []
