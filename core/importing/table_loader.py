"""Writes the contents of files into a study, inside one transaction."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.detect import NeedsMapping
from cuelens.core.records import Run
from cuelens.core.review.applying import revise_questions
from cuelens.core.study import Study, answer_writing, outcomes, runs
from cuelens.core.study import sources as imported
from cuelens.core.study.answers import ImportedAnswers

from . import dialogue_context, reimport, source_files, supplements
from .answer_loader import AnswerLoader
from .clip_linker import ClipLinker
from .dataset_matching import Datasets
from .datasets import Dataset
from .options import FileOptions, Options
from .question_loader import Placed, QuestionLoader
from .report import FileReport
from .source_files import Waiting
from .supplements import Joined
from .video_identity import Videos


class TableLoader:
    def __init__(self, study: Study, locator: ClipLinker, options: Options) -> None:
        self._study = study
        self._locator = locator
        self._options = options
        self._datasets = Datasets(study, Videos(study, locator.names))
        self._old_datasets = {dataset.row for dataset in self._datasets.by_name.values()}
        self._changed_runs: dict[int, ImportedAnswers | None] = {}  # with their answers, if one step wrote them all
        self._loaded: dict[int, tuple[Contents, FileReport, set[Dataset]]] = {}  # by source
        self._renumbered: list[Dataset] = []
        self._is_dataset_split = False  # a question file has been kept out of the dataset that was named for all
        self._revised = False
        self._has_utterances = False

    def load(self, parts: list[Contents], is_named: bool) -> FileReport:
        """Raises NeedsMapping, with nothing written, for a table that turns out to add to no questions."""
        report, first = FileReport.of(parts), parts[0]
        is_replaced = source_files.is_replaced(self._study, first)
        for contents in parts:
            contents.is_replaced = is_replaced
        options = self._options_of(first)
        self._datasets.videos.refresh()
        supplements.drop_inferred_labels(first, self._datasets)
        joined = self._supplemented(first, options, is_named)
        is_reread = source_files.was_read_by_older(self._study, first.path)
        source = source_files.record(self._study, parts, options)
        earlier = self._study.db.execute("SELECT 1 FROM run_sources WHERE source = ?", (source,)).fetchone()
        waiting, homes = [], set[Dataset]()
        for contents in parts:
            contents.is_reread = is_reread
            report.new_clips += self._locator.add_listed(contents.clips, contents.path.parent, source)
            loader = QuestionLoader(self._study, self._datasets, self._locator, contents, source, options, report)
            for supplemented in joined:
                loader.supplement(supplemented)
            if not joined:
                loader.load()
            self._renumbered += loader.renumbered
            self._revised |= loader.revised
            self._has_utterances |= any("utterance" in question.fields for question in contents.questions[:1])
            homes |= {dataset for dataset, _ in loader.placed.values()}
            self._datasets.videos.refresh()
            waiting += self._answers(contents, source, options, report, loader.placed, loader.unnamed)
        source_files.keep_waiting(self._study, source, waiting)
        if earlier and not is_replaced and (dataset := self._datasets.by_name.get(options.dataset or "")):
            moved = reimport.move_answers(self._study, source, dataset, report)
            self._changed_runs |= dict.fromkeys(run.row for run in moved)
        # Each column of a wide table is meant to be a run of its own.
        if earlier and (not first.response_column or any(row.run for row in first.answers)):
            report.warnings += reimport.runs_left_behind(self._study, source, report)
        self._loaded[source] = (first, report, homes)
        return report

    def join_waiting(self) -> list[FileReport]:
        """Tries again the answers that earlier files could not match."""
        reports = []
        for source, parts in source_files.waiting(self._study):
            first = parts[0].contents
            report = FileReport(first.path, "answers that were waiting", sum(len(p.contents.answers) for p in parts))
            given = source_files.with_earlier_choices(self._study, first, self._options.for_named(first.path))
            still = []
            for contents, dataset, run in parts:
                options = replace(given, dataset=given.dataset or dataset, run=given.run or run)
                still += self._answers(contents, source, options, report, {}, None, were_waiting=True)
            source_files.keep_waiting(self._study, source, still)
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

        for dataset in self._renumbered:
            reimport.check_early_answers(self._study, dataset, self._loaded, self._options)
        notes = reimport.new_rivals(self._study, self._datasets, self._old_datasets, self._loaded, self._options)
        self._revised |= bool(revise_questions(self._study.db))
        outcomes.update(self._study.db, changed(), written=self._changed_runs)
        for contents, report, homes in self._loaded.values():
            report.warnings += _without_references(contents, homes)
        datasets = list(self._datasets.by_name.values())
        return notes + (dialogue_context.fill_in(self._study, datasets) if self._has_utterances else [])

    def _options_of(self, contents: Contents) -> FileOptions:
        given, named = self._options.of(contents.path), self._options.for_named(contents.path).dataset
        if contents.questions:
            self._is_dataset_split |= named not in (None, self._options.for_all.dataset)
        elif self._is_dataset_split:  # the answers may be for either
            given = replace(given, dataset=named)
        options = source_files.with_earlier_choices(self._study, contents, given)
        is_gone = options.dataset not in self._datasets.by_name  # it has taken a question file's name since
        return replace(options, dataset=given.dataset) if is_gone else options

    def _supplemented(self, contents: Contents, options: FileOptions, is_named: bool) -> list[Joined]:
        """Returns the questions that a supplement adds to. References that were mapped may come before them."""
        if not contents.key:
            return []
        if not (contents.mapping and contents.reference_column and not contents.references_are_positions):
            return supplements.join(contents, self._datasets, options, is_named)
        with suppress(NeedsMapping):
            return supplements.join(contents, self._datasets, options, is_named)
        contents.key = ""
        return []

    def _answers(
        self,
        contents: Contents,
        source: int,
        options: FileOptions,
        report: FileReport,
        placed: Placed,
        unnamed: Dataset | None,
        were_waiting: bool = False,
    ) -> list[Waiting]:
        loader = AnswerLoader(self._study, self._datasets, contents, source, options, report, were_waiting)
        loader.load(placed, unnamed)
        self._changed_runs |= loader.changed
        if loader.answered and not were_waiting and self._options.of(contents.path).ids:
            misjoined = {reply.question for reply in imported.replies_from(self._study.db, source)} - loader.answered
            self._changed_runs |= dict.fromkeys(
                r.row for r in answer_writing.withdraw(self._study.db, source, [*misjoined])
            )
        if not loader.waiting:
            return []
        return [Waiting(replace(contents, answers=loader.waiting), options.dataset, options.run)]


def _without_references(contents: Contents, homes: set[Dataset]) -> list[str]:
    """Returns a warning if no file has given its questions a reference, and a column that is not understood may."""
    if contents.has_only_ids or not (homes and contents.other_columns):
        return []
    if any(stored.question.references for dataset in homes for stored in dataset.questions.values()):
        return []
    unused = ", ".join(contents.other_columns[:8])
    return [f"it has no references. If one of {unused} holds them, use --map answer=COLUMN."]
