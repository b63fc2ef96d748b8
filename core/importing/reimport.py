"""Corrects or questions earlier imports, when a later one shows that their answers may be in the wrong place.

That happens when a file is imported again with other options, when a question file is renumbered, and when a new
dataset has the ids by which an earlier file joined another.
"""

from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.records import Question, Reply, Run
from cuelens.core.study import Study, answer_writing, runs, sources
from cuelens.core.study.sources import StoredReply
from cuelens.core.text import count_of

from . import source_files
from .datasets import Dataset, Datasets
from .id_joins import CLEAR_LEAD, WEAK_LEAD, JoinEvidence, choose_dataset, dataset_doubt, former_join, renumbering_doubt
from .numbered_replies import NUMBERED_REPLIES
from .options import ImportOptions, combine_doubts
from .report import FileReport
from .source_files import CHOSEN_DATASET, CHOSEN_IDS, HAS_ONLY_IDS, SourceFile


class AnswersBelongElsewhere(Exception):
    """An earlier file's answers belong to a dataset that this import brings, so it must start again with that file."""

    def __init__(self, path: Path, dataset: str) -> None:
        super().__init__(path, dataset)
        self.path, self.dataset = path, dataset


def withdraw_from_other_datasets(study: Study, source: SourceFile, dataset: Dataset) -> list[Run]:
    """Takes a file's answers out of other datasets, once they have joined the one that the user named.

    Returns the runs that changed.
    """
    replies, report = sources.replies_from(study.db, source.row), source.report
    joined_ids = {reply.id for reply in replies if reply.dataset == dataset.row}
    misjoined = {
        reply.question
        for reply in replies
        if reply.dataset != dataset.row and (reply.id in joined_ids or not report.unmatched)
    }
    if not (joined_ids and misjoined):
        return []
    changed = answer_writing.withdraw(study.db, source.row, sorted(misjoined))
    still_answered = {reply.dataset for reply in replies if reply.question not in misjoined}
    sources.unlink_datasets(study.db, source.row, {reply.dataset for reply in replies} - still_answered)
    report.warnings.append(f"its answers to {count_of(len(misjoined), 'question')} were moved to {dataset.name}.")
    return changed


def warn_of_earlier_runs(study: Study, source: SourceFile) -> None:
    """Warns if an earlier import put this file's answers into other runs, which still hold them."""
    report, linked = source.report, {link.run for link in sources.run_links(study.db, source.row)}
    earlier = [run.name for run in runs.load(study.db) if run.row in linked and run.name not in report.runs]
    if earlier and report.runs:
        names = ", ".join(earlier[:4])
        report.warnings.append(f"it was imported before as {names}. If that was a mistake, remove it in Runs.")


def check_new_datasets(
    study: Study, datasets: Datasets, old_datasets: set[int], loaded: Container[int], options: ImportOptions
) -> list[str]:
    """Weighs again the joins of earlier files that give only ids, where a new dataset has those ids too.

    `loaded` are the sources of this import. Returns a note on the files that stay where they are for lack of any sign.
    A sign for the new dataset raises InDoubt or AnswersBelongElsewhere.
    """
    by_row = {dataset.row: dataset for dataset in datasets.by_name.values()}
    new = [dataset for row, dataset in by_row.items() if row not in old_datasets and dataset.source is not None]
    if not (new and old_datasets):
        return []
    chosen = sources.info_entries(study.db, CHOSEN_DATASET)
    undecided: list[tuple[Path, Dataset, Dataset]] = []
    doubts: list[InDoubt] = []
    for source, replies, evidence in _earlier_files_of_bare_ids(study, loaded):
        path, current = evidence.path, by_row[replies[0].dataset]
        if source in chosen or options.only_for(path).dataset or current.row not in old_datasets:
            continue
        for rival in new:
            if sum(reply.id in rival.questions for reply in replies) >= 0.9 * len(replies):
                may_move = path.is_file() and not sources.has_work_on_answers(study.db, source)
                try:
                    if not _is_join_confirmed(evidence, current, rival, datasets.folders(), may_move):
                        undecided.append((path, current, rival))
                except InDoubt as doubt:
                    doubts.append(doubt)
    if doubts:
        raise combine_doubts(doubts)
    if not undecided:
        return []
    path, current, rival = undecided[0]
    return [
        f"The ids of {count_of(len(undecided), 'file')}, such as {path.name}, joined {current.name} and fit "
        f"{rival.name} too, though no better. Import any that belongs there again, with --dataset {rival.name}."
    ]


def follow_shuffled_options(
    study: Study, shuffled: Mapping[int, Dataset], options: ImportOptions, report: FileReport
) -> list[Run]:
    """Has earlier files read again, now that a question file gives their options another order.

    `shuffled` has those questions by row. Their answers are taken back first. Returns the runs that lost any.
    """
    changed = []
    for source in sources.load(study.db) if shuffled else ():
        rows = sorted({reply.question for reply in sources.replies_from(study.db, source.row)} & shuffled.keys())
        if not rows:
            continue
        path = study.real_path(source.path)
        if not path.is_file() or sources.has_work_on_answers(study.db, source.row):
            report.warnings.append(f"it shuffles the options of {path.name}, whose answers to those are now stale.")
        elif options.only_for(path).dataset:
            changed += answer_writing.withdraw(study.db, source.row, rows)
        else:
            raise AnswersBelongElsewhere(path, shuffled[rows[0]].name)
    return changed


def check_numbered_replies(study: Study, datasets: Datasets, loaded: Container[int]) -> None:
    """Has an earlier file read again if its replies are numbers, and their questions have got options since."""
    by_row = {dataset.row: dataset for dataset in datasets.by_name.values()}
    for source in sources.info_entries(study.db, NUMBERED_REPLIES):
        if source not in loaded and (replies := sources.replies_from(study.db, source)):
            dataset, path = by_row[replies[0].dataset], study.real_path(sources.with_row(study.db, source).path)
            stored = dataset.questions.get(replies[0].id)
            if stored and stored.question.options and path.is_file():
                raise AnswersBelongElsewhere(path, dataset.name)


def check_after_renumbering(study: Study, dataset: Dataset, loaded: Container[int], options: ImportOptions) -> None:
    """Raises InDoubt if earlier answers seem to have counted by the ids that a renumbered question file brings."""
    renumbering = dataset.former_ids[-1]
    old_ids = {new: old for old, new in renumbering.items()}
    chosen, doubts = sources.info_entries(study.db, CHOSEN_IDS), []
    for source, replies, evidence in _earlier_files_of_bare_ids(study, loaded, old_ids):
        if source in chosen or options.only_for(evidence.path).ids or replies[0].dataset != dataset.row:
            continue
        lead = evidence.lead(dataset.with_id, former_join(dataset, renumbering))
        covers_only_new_ids = evidence.covers(dataset) and len(evidence.mentions) < len(dataset.questions)
        if lead >= CLEAR_LEAD or (covers_only_new_ids and lead > 0):
            doubts.append(renumbering_doubt(evidence, dataset))
    if doubts:
        raise combine_doubts(doubts)


def _earlier_files_of_bare_ids(
    study: Study, excluded: Container[int], old_ids: Mapping[str, str] = {}
) -> Iterator[tuple[int, list[StoredReply], JoinEvidence]]:
    """Yields the row, the stored replies and the evidence of each source whose answers gave only ids.

    The evidence is rebuilt from the study. `old_ids` leads from questions' ids back to those that the file wrote.
    """
    waiting = {source: parts[0].contents.answers for source, parts in source_files.load_waiting(study)}
    for source in sources.info_entries(study.db, HAS_ONLY_IDS):
        if source not in excluded and (replies := sources.replies_from(study.db, source)):
            answers = [
                AnswerRow(0, Question(old_ids.get(reply.id, reply.id), ""), Reply(reply.response)) for reply in replies
            ]
            answers += waiting.get(source, ())
            mentions = list({row.about.id: row.about for row in answers}.values())
            path = study.real_path(sources.with_row(study.db, source).path)
            yield source, replies, JoinEvidence(Contents(path, answers=answers), mentions)


def _is_join_confirmed(
    evidence: JoinEvidence, current: Dataset, rival: Dataset, folders: Mapping[Dataset, Path], may_move: bool
) -> bool:
    """Returns whether the signs are for the `current` dataset, or False if there are none.

    It raises if for the rival.
    """
    question = f"its answers joined {current.name}, and may be for {rival.name}."
    try:
        best = choose_dataset(evidence, [current, rival], folders)
    except InDoubt:
        lead = evidence.lead(rival.with_id, current.with_id)
        covers_only_rival = evidence.covers(rival) and not evidence.covers(current)
        if lead >= WEAK_LEAD or (covers_only_rival and lead > -CLEAR_LEAD):
            raise dataset_doubt(evidence, [current, rival], question) from None
        return lead <= -CLEAR_LEAD
    if best is current:
        return True
    if may_move:
        raise AnswersBelongElsewhere(evidence.path, rival.name)
    raise dataset_doubt(evidence, [current, rival], question)
