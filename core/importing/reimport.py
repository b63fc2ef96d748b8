"""What a later import shows about an earlier one: answers that may be in the wrong place, and runs left behind."""

from collections.abc import Container, Iterator, Mapping
from functools import partial
from pathlib import Path

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.records import Question, Reply, Run
from cuelens.core.study import Study, answer_writing
from cuelens.core.study import sources as imported
from cuelens.core.study.sources import StoredReply
from cuelens.core.text import count_of

from . import source_files
from .dataset_matching import Datasets
from .datasets import Dataset
from .id_joins import CONFIRMS, HINTS, FileRows, before_or_after, choose_dataset, former_question, which_dataset
from .options import Options, first_of
from .report import FileReport


def move_answers(study: Study, source: int, dataset: Dataset, report: FileReport) -> list[Run]:
    """Once a file has joined the dataset that the user named, takes the same rows out of any other."""
    answered = {reply[:3] for reply in imported.replies_from(study.db, source)}
    joined = {key for _, home, key in answered if home == dataset.row}
    wrong = {row for row, home, key in answered if home != dataset.row and (key in joined or not report.unmatched)}
    if not (joined and wrong):
        return []
    changed = answer_writing.withdraw(study.db, source, sorted(wrong))
    emptied = {home for _, home, _ in answered} - {home for row, home, _ in answered if row not in wrong}
    study.db.executemany("DELETE FROM run_sources WHERE source = ? AND dataset = ?", [(source, old) for old in emptied])
    report.warnings.append(f"its answers to {count_of(len(wrong), 'question')} were moved to {dataset.name}.")
    return changed


def runs_left_behind(study: Study, source: int, report: FileReport) -> list[str]:
    found = study.db.execute(
        "SELECT DISTINCT name FROM runs JOIN run_sources ON run = id WHERE source = ? AND NOT removed", (source,)
    )
    left = [name for (name,) in found if name not in report.runs]
    if not (left and report.runs):
        return []
    return [f"it was imported before as {', '.join(left[:4])}. If that was a mistake, remove it in Runs."]


class Misplaced(Exception):
    """An earlier file's answers belong to a dataset that this import brings, so it starts again with that file too."""

    def __init__(self, path: Path, dataset: str) -> None:
        super().__init__(path, dataset)
        self.path, self.dataset = path, dataset


def new_rivals(study: Study, datasets: Datasets, old: set[int], loaded: Container[int], options: Options) -> list[str]:
    """Weighs again the joins of earlier files that give only ids, where a new dataset has those ids too.

    Returns a note on those that stay where they are for lack of any sign. A sign for the new one stops the import.
    """
    by_row = {dataset.row: dataset for dataset in datasets.by_name.values()}
    new = [dataset for row, dataset in by_row.items() if row not in old and dataset.source is not None]
    if not (new and old):
        return []
    named = imported.source_notes(study.db, "dataset")
    unsure: list[tuple[Path, Dataset, Dataset]] = []
    doubts: list[InDoubt] = []
    for source, replies, rows in _files_of_bare_ids(study, loaded):
        path, home = rows.path, by_row[replies[0].dataset]
        if source in named or options.for_named(path).dataset or home.row not in old:
            continue
        for rival in new:
            if sum(reply.id in rival.questions for reply in replies) >= 0.9 * len(replies):
                may_move = path.is_file() and not imported.has_work_on_answers(study.db, source)
                try:
                    if not _is_at_home(rows, home, rival, datasets.folders(), may_move):
                        unsure.append((path, home, rival))
                except InDoubt as doubt:
                    doubts.append(doubt)
    if doubts:
        raise first_of(doubts)
    return [
        f"The ids of {count_of(len(unsure), 'file')}, such as {path.name}, joined {home.name} and fit {rival.name} "
        f"too, though no better. Import any that belongs there again, with --dataset {rival.name}."
        for path, home, rival in unsure[:1]
    ]


def check_early_answers(study: Study, dataset: Dataset, loaded: Container[int], options: Options) -> None:
    """Stops the import of a renumbered question file if earlier answers seem to count by its new ids already."""
    former = {new: old for old, new in dataset.former_ids[-1].items()}
    chosen, doubts = imported.source_notes(study.db, "ids"), []
    for source, replies, rows in _files_of_bare_ids(study, loaded, former):
        if source in chosen or options.for_named(rows.path).ids or replies[0].dataset != dataset.row:
            continue
        lead = rows.lead(dataset.with_id, partial(former_question, dataset, dataset.former_ids[-1]))
        fits_only_now = rows.cover(dataset, dataset.with_id) and len(rows.mentions) < len(dataset.questions)
        if lead >= CONFIRMS or (fits_only_now and lead > 0):
            doubts.append(before_or_after(rows, dataset))
    if doubts:
        raise first_of(doubts)


def _files_of_bare_ids(
    study: Study, but: Container[int], written: Mapping[str, str] = {}
) -> Iterator[tuple[int, list[StoredReply], FileRows]]:
    """Yields each such file's row, its stored replies, and its rows. `written` has the ids that have changed since."""
    paths = imported.source_paths(study.db)
    waiting = {source: parts[0].contents.answers for source, parts in source_files.waiting(study)}
    for source in imported.source_notes(study.db, "only_ids"):
        if source not in but and (replies := imported.replies_from(study.db, source)):
            answers = [AnswerRow(0, Question(written.get(r.id, r.id), ""), Reply(r.response)) for r in replies]
            answers += waiting.get(source, ())
            mentions = list({row.about.id: row.about for row in answers}.values())
            yield source, replies, FileRows(Contents(study.real_path(paths[source]), answers=answers), mentions)


def _is_at_home(rows: FileRows, home: Dataset, rival: Dataset, folders: Mapping[Dataset, Path], may_move: bool) -> bool:
    """Whether the signs are for `home`. It raises if they are for the rival."""
    doubt = partial(which_dataset, rows, [home, rival], f"its answers joined {home.name}, and may be for {rival.name}.")
    try:
        best = choose_dataset(rows, [home, rival], folders)
    except InDoubt:
        lead = rows.lead(rival.with_id, home.with_id)
        is_covered = rows.cover(rival, rival.with_id) and not rows.cover(home, home.with_id)
        if lead >= HINTS or (is_covered and lead > -CONFIRMS):
            raise doubt() from None
        return lead <= -CONFIRMS
    if best is rival:
        raise Misplaced(rows.path, rival.name) if may_move else doubt()
    return True
