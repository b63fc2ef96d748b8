"""Stores the tables of an import one after another: for each, its source record, clips, questions and answers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.detect import NeedsMapping
from cuelens.core.records import Run
from cuelens.core.review.applying import revise_questions
from cuelens.core.study import Study, answer_writing, outcomes, runs, sources
from cuelens.core.study.answers import ImportedAnswers

from . import dialogue_context, reimport, source_files, supplements
from .answer_loader import AnswerLoader
from .bare_values import check_bare_values
from .clip_linker import ClipLinker
from .datasets import Dataset, Datasets
from .options import FileOptions, ImportOptions
from .question_loader import LoadedQuestions, QuestionLoader
from .reply_spool import LONG_REPLY
from .report import FileReport
from .source_files import InputTable, SourceFile, WaitingAnswers
from .supplements import SupplementMatch
from .video_identity import VideoComparer


class _LoadedTable(NamedTuple):
    contents: Contents  # its first part
    report: FileReport
    datasets: set[Dataset]  # that its questions are in


class TableLoader:
    """Holds the state that the tables of one import share. The importer uses it inside its transaction.

    Call `load` for each table, then `join_waiting_answers` if any questions are new, and then `finish`.
    """

    def __init__(self, study: Study, linker: ClipLinker, options: ImportOptions) -> None:
        self._study, self._linker, self._options = study, linker, options
        self._datasets = Datasets(study, VideoComparer(study, linker.names))
        self._old_datasets = {dataset.row for dataset in self._datasets.by_name.values()}
        self._changed_runs: dict[int, ImportedAnswers | None] = {}  # with their answers, if one step wrote them all
        self._loaded: dict[int, _LoadedTable] = {}  # by source
        self._renumbered: list[Dataset] = []
        self._is_dataset_split = False  # a question file has been kept out of the dataset that was named for all
        self._has_revisions = False
        self._has_utterances = False

    def load(self, table: InputTable, is_named: bool) -> FileReport:
        """Stores one table, which `is_named` by the user or was found in a folder.

        Raises NeedsMapping, with nothing written, for a supplement that turns out to add to no questions.
        """
        study, first, report = self._study, table.first, FileReport.of(table.parts)
        is_overwritten = source_files.is_overwritten(study, first)
        is_reread = source_files.was_read_by_older_readers(study, table)
        options = self._options_for(first, is_overwritten)
        self._datasets.videos.refresh()
        supplements.drop_inferred_labels(first, self._datasets)
        parts, supplemented = table.parts, list[SupplementMatch]()
        if first.has_bare_values and not first.key:
            check_bare_values(first, self._datasets, is_named)
        try:
            if first.key:
                supplemented = supplements.match_rows(first, self._datasets, options, is_named)
        except NeedsMapping:
            if not supplements.may_precede_questions(first):
                raise
            parts = [replace(first, key=""), *parts[1:]]  # it is stored as a question file, to be completed later

        source = SourceFile(source_files.record(study, table, options), options, report, is_overwritten, is_reread)
        had_answers = bool(sources.run_links(study.db, source.row))
        waiting, datasets = [], set[Dataset]()
        for contents in parts:
            self._linker.add_listed(contents.clips, contents.path.parent, source.row, report)
            loaded = self._load_questions(contents, source, supplemented)
            datasets |= {dataset for dataset, _ in loaded.by_id.values()}
            self._datasets.videos.refresh()
            waiting += self._load_answers(contents, source, loaded)
        source_files.save_waiting(study, source.row, waiting)
        if had_answers:
            self._revisit_earlier_answers(first, source)
        self._loaded[source.row] = _LoadedTable(first, report, datasets)
        return report

    def join_waiting_answers(self) -> list[FileReport]:
        """Tries again the answers that earlier files could not match. Returns reports on the files that gain any."""
        reports = []
        for row, parts in source_files.load_waiting(self._study):
            path = parts[0].contents.path
            report = FileReport(path, "answers that were waiting", sum(len(part.contents.answers) for part in parts))
            chosen = source_files.with_earlier_choices(self._study, path, self._options.only_for(path))
            still_waiting = []
            for contents, dataset, run in parts:
                options = replace(chosen, dataset=chosen.dataset or dataset, run=chosen.run or run)
                source = SourceFile(row, options, report)
                still_waiting += self._load_answers(contents, source, LoadedQuestions(), were_waiting=True)
            source_files.save_waiting(self._study, row, still_waiting)
            if report.new_answers:
                reports.append(report)
        return reports

    def finish(self, progress: Callable[[str], None]) -> list[str]:
        """Checks earlier files against what is new, and scores the runs that changed. Returns notes for the report."""
        study = self._study

        def runs_to_score() -> Iterator[Run]:
            for run in runs.load(study.db, removed=None):
                if self._has_revisions or run.row in self._changed_runs:
                    progress(f"Scoring {run.name}")
                    yield run

        for dataset in self._renumbered:
            reimport.check_after_renumbering(study, dataset, self._loaded, self._options)
        reimport.check_numbered_replies(study, self._datasets, self._loaded)
        notes = reimport.check_new_datasets(study, self._datasets, self._old_datasets, self._loaded, self._options)
        self._has_revisions |= bool(revise_questions(study.db))
        outcomes.update(study.db, runs_to_score(), written=self._changed_runs)
        for table in self._loaded.values():
            _warn_if_without_references(table)
        if self._has_utterances:
            notes += dialogue_context.add_to_clips(study, self._datasets.by_name.values())
        return notes

    def _options_for(self, contents: Contents, is_overwritten: bool) -> FileOptions:
        """Returns the options for a table: those of this import, completed by those of its last one."""
        given, dataset_for_file = self._options.of(contents.path), self._options.only_for(contents.path).dataset
        if contents.questions:
            self._is_dataset_split |= dataset_for_file not in (None, self._options.for_all.dataset)
        elif self._is_dataset_split:  # the answers may be for either dataset
            given = replace(given, dataset=dataset_for_file)
        if is_overwritten:
            return given
        options = source_files.with_earlier_choices(self._study, contents.path, given)
        if options.dataset not in self._datasets.by_name:  # it has taken a question file's name since
            return replace(options, dataset=given.dataset)
        return options

    def _load_questions(
        self, contents: Contents, source: SourceFile, supplemented: list[SupplementMatch]
    ) -> LoadedQuestions:
        loader = QuestionLoader(self._study, self._datasets, self._linker, contents, source)
        if supplemented:
            for match in supplemented:
                loader.load_supplement(match)
        else:
            loader.load()
        self._renumbered += loader.renumbered
        changed = reimport.follow_shuffled_options(self._study, loader.shuffled, self._options, source.report)
        self._changed_runs |= dict.fromkeys(run.row for run in changed)
        self._has_revisions |= loader.has_revisions
        if contents.questions and "utterance" in contents.questions[0].fields:
            self._has_utterances = True
        return loader.loaded

    def _load_answers(
        self, contents: Contents, source: SourceFile, loaded: LoadedQuestions, were_waiting: bool = False
    ) -> list[WaitingAnswers]:
        """Stores the answers of one part, and returns those that match no question."""
        db = self._study.db
        # A study of an earlier format has a question for each rotation of a circular file, and those count together.
        for dataset in {dataset for dataset, _ in loaded.by_id.values()} if contents.unmerged else ():
            if all(row.about.id in dataset.questions for row in contents.unmerged):
                contents = replace(contents, answers=contents.unmerged)
        loader = AnswerLoader(self._study, self._datasets, contents, source, loaded, were_waiting)
        loader.load()
        for run, written in loader.changed_runs.items():
            # Reading long replies back takes little time beside scoring them, and holding them takes much memory.
            are_short = written and sum(map(len, written.responses)) <= LONG_REPLY * len(written.responses)
            self._changed_runs[run] = written if are_short else None
        if loader.answered and not were_waiting and self._options.of(contents.path).ids:
            # The user has given another numbering, so what the file answered under the old one is taken back.
            misjoined = {reply.question for reply in sources.replies_from(db, source.row)} - loader.answered
            self._changed_runs |= dict.fromkeys(
                run.row for run in answer_writing.withdraw(db, source.row, [*misjoined])
            )
        if not loader.waiting:
            return []
        return [WaitingAnswers(replace(contents, answers=loader.waiting), source.options.dataset, source.options.run)]

    def _revisit_earlier_answers(self, contents: Contents, source: SourceFile) -> None:
        """Deals with what an earlier import of this file put in another dataset or run than this one did."""
        if not source.is_overwritten and (dataset := self._datasets.by_name.get(source.options.dataset or "")):
            changed = reimport.withdraw_from_other_datasets(self._study, source, dataset)
            self._changed_runs |= dict.fromkeys(run.row for run in changed)
        # Each column of a wide table is meant to be a separate run.
        if not contents.response_column or any(row.run for row in contents.answers):
            reimport.warn_of_earlier_runs(self._study, source)


def _warn_if_without_references(table: _LoadedTable) -> None:
    """Warns if a table's questions have no references, and a column that was not understood may hold them."""
    contents, report, datasets = table
    if contents.has_only_ids or not (datasets and contents.other_columns):
        return
    if not any(stored.question.references for dataset in datasets for stored in dataset.questions.values()):
        unused = ", ".join(contents.other_columns[:8])
        report.warnings.append(f"it has no references. If one of {unused} holds them, use --map answer=COLUMN.")
