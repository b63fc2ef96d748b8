"""Decides which run a file's answers belong to, and adds a new one if none. Equal file names never imply one run."""

from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.formats.contents import Contents, StatedRun
from cuelens.core.records import Run
from cuelens.core.study import Study, answer_writing, runs, sources
from cuelens.core.study.answer_writing import NewAnswerTuple
from cuelens.core.study.sources import RunLink

from .source_files import SourceFile


class AnswerGroup(NamedTuple):
    """The answers of one file that are by one model or person, and to one dataset."""

    dataset: int
    name_from_user: str | None
    name_in_rows: str  # from a column such as `model`; empty when the file as a whole is one run
    is_human: bool
    answers: Sequence[NewAnswerTuple]


def run_for(study: Study, contents: Contents, source: SourceFile, group: AnswerGroup) -> Run:
    """Returns the run for a group of answers, and links it to the source so that the next import chooses the same."""
    return _RunMatcher(study, contents, source, group).run()


class _RunMatcher:
    def __init__(self, study: Study, contents: Contents, source: SourceFile, group: AnswerGroup) -> None:
        self._study, self._db = study, study.db
        self._contents, self._source, self._group = contents, source, group
        self._claim = contents.run or StatedRun("")
        self._kind = "human" if group.is_human or self._claim.human else "model"
        self._given_name = group.name_from_user or group.name_in_rows
        self._runs = {run.row: run for run in runs.load(self._db, removed=None)}
        # This file's links from earlier imports, those to the group's dataset first.
        self._links = sorted(sources.run_links(self._db, source.row), key=lambda link: link.dataset != group.dataset)

    def run(self) -> Run:
        link_name = self._link_name()
        run = next((run for run in self._earlier_runs(link_name) if run.kind == self._kind), None)
        if run is None:
            run = self._run_by_name()
        elif self._source.is_reread and self._claim.settings:
            runs.renew_settings(self._db, run.row, self._claim.settings)
        sources.link_run(self._db, RunLink(run.row, self._source.row, self._group.dataset, link_name))
        return run

    def _link_name(self) -> str:
        """Returns what tells this run from the file's others: a name, "@" and a harness's key, or "=" and a column."""
        if self._given_name:
            return self._given_name
        if self._claim.key:
            return f"@{self._claim.key}"
        column = self._contents.response_column  # each column of a wide table is a separate run
        return f"={column}" if column else ""

    def _earlier_runs(self, link_name: str) -> list[Run]:
        """Returns the existing runs that these answers continue, the likeliest first."""
        same_link = [self._runs[link.run] for link in self._links if link.named in (link_name, f"={link_name}")]
        if same_link or self._given_name:
            return same_link
        if self._links and not self._contents.response_column:
            return [self._runs[link.run] for link in self._links]
        if link_name.startswith("@") and (same_key := self._consistent(sources.runs_called(self._db, link_name))):
            return same_key
        return [] if self._links else self._consistent(self._runs_of_moved_files())

    def _consistent(self, rows: Sequence[int]) -> list[Run]:
        """Returns those of these runs that have no other replies to the group's questions."""
        candidates = [self._runs[row] for row in rows]
        return [run for run in candidates if not answer_writing.differs_from(self._db, run, self._group.answers)]

    def _runs_of_moved_files(self) -> list[int]:
        """Returns the runs that this file may have given answers to before it moved and grew.

        They are those of files with its name that are gone, and whose questions it answers all of.
        """
        rows = []
        for source in sources.with_name(self._db, self._contents.path.name):
            if not self._study.real_path(source.path).exists():
                answered_here = {question for question, _, _ in self._group.answers}
                rows += [
                    link.run
                    for link in sources.run_links(self._db, source.row)
                    if link.dataset == self._group.dataset
                    and sources.questions_answered(self._db, source.row, link.run) <= answered_here
                ]
        return sorted(rows)

    def _run_by_name(self) -> Run:
        """Returns the run that the user or the rows name, or else a new one with a distinct name."""
        path, column, claim = self._contents.path, self._contents.response_column, self._claim
        name = self._given_name or claim.name or path.stem
        if same_name := {run.name.casefold(): run for run in self._runs.values()}.get(name.casefold()):
            may_join = self._given_name and same_name.kind == self._kind
            if may_join and (self._group.name_from_user or self._consistent([same_name.row])):
                return same_name
            if self._given_name:
                name = f"{name} ({path.stem})"
            elif claim.stamp or (self._links and column):
                name = f"{name} ({claim.stamp or column})"
            else:
                name = f"{path.parent.parent.name if name == path.parent.name else path.parent.name}/{name}"
        digest = sources.with_row(self._db, self._source.row).digest
        return runs.add(self._db, name, self._kind, digest, claim.settings)
