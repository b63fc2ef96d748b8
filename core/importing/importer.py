"""Runs an import from start to end. It either succeeds or changes nothing.

1. `inputs` sorts the given files into tables, videos and tracks, and reads every table. Nothing is written yet.
2. In one transaction, `table_loader` stores each table: its clips (`clip_linker`), its questions (`question_loader`)
   and its answers (`answer_loader`). The `*_matching` modules say which dataset, question and run each row belongs to.
3. In the same transaction, `review_tables` stores exported reviews, and `loose_files` the remaining videos and tracks.

Nothing in an import guesses. Where a file can be read or joined in several ways, `InDoubt` is raised, which rolls the
transaction back. The caller may then import again with the options of one of its choices.

An import's memory grows with its rows, and a study that it extends holds the new pages in memory until it commits.
Long replies wait in a `reply_spool` between the first two steps.
"""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.errors import CueLensError, FileError, InDoubt
from cuelens.core.folders import absolute, atomic_write
from cuelens.core.formats import detect
from cuelens.core.formats.contents import Contents
from cuelens.core.media.endings import MEDIA_ENDINGS
from cuelens.core.records import PAIR_FIELD
from cuelens.core.study import Study, clips, operations, outcomes, questions, run_changes, runs, sources, windows
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.operations import OperationDescription
from cuelens.core.study.study import ENDING
from cuelens.core.text import count_of

from . import loose_files, review_tables, source_files
from .clip_linker import ClipLinker
from .inputs import ImportInputs, Progress, TableInMemory, read_inputs
from .options import FileOptions, ImportOptions, combine_doubts, with_file_prefix
from .reimport import AnswersBelongElsewhere
from .reply_spool import ReplySpool
from .report import SKIPPED, FileReport, Report
from .table_loader import TableLoader
from .video_identity import is_video_column


def import_files(
    study: Path | str,
    paths: Sequence[Path | str],
    *,
    media: Path | str | None = None,
    run: str | None = None,
    dataset: str | None = None,
    mapping: Mapping[str, str] | None = None,
    ids: str | None = None,
    on_conflict: str | None = None,
    per_file: Mapping[str, Mapping[str, Any]] | None = None,
    reopening: bool = False,
    progress: Progress = lambda _: None,
) -> Report:
    """Creates or extends the study at `study` from files and folders, given in any order.

    It raises InDoubt, with nothing written, where a file can be read or joined in several ways. `per_file` has options
    for single files, by their names. With `reopening`, files whose import was undone stay out.
    """
    if absolute(study).suffix.lower() in detect.endings() | MEDIA_ENDINGS:
        raise FileError(study, f"the study's name comes first, and usually ends in {ENDING}.")
    options = ImportOptions(FileOptions(run, dataset, mapping or {}, ids, on_conflict), per_file or {})
    return import_with(study, paths, media, options, reopening=reopening, progress=progress)


def import_with(
    study: Path | str,
    paths: Sequence[Path | str],
    media: Path | str | None,
    options: ImportOptions,
    in_memory: TableInMemory | None = None,
    reopening: bool = False,
    progress: Progress = lambda _: None,
) -> Report:
    """Does what `import_files` does, and can take a table that has no file."""
    if media is not None and not Path(media).expanduser().is_dir():
        raise FileError(media, "there is no such media folder.")
    while True:
        try:
            with garbage_collector_paused(), closing(ReplySpool()) as spool:
                return _import(study, paths, media, options, in_memory, reopening, spool, progress)
        except AnswersBelongElsewhere as earlier_file:  # start again, with that file too
            moved = {str(earlier_file.path): {"dataset": earlier_file.dataset}}
            options = replace(options, per_file={**options.per_file, **moved})
        except InDoubt as doubt:
            raise (doubt if in_memory else with_file_prefix(doubt, list(map(absolute, paths)))) from None


def _import(
    study: Path | str,
    paths: Sequence[Path | str],
    media: Path | str | None,
    options: ImportOptions,
    in_memory: TableInMemory | None,
    reopening: bool,
    spool: ReplySpool,
    progress: Progress,
) -> Report:
    """Reads and stores the files. It is a separate function so that its rows are freed before the collector resumes."""
    target = absolute(study)
    known, undone = _earlier_imports(target) if target.exists() else ({}, set())
    media_folder = None if media is None else absolute(media)
    inputs = read_inputs(
        list(map(absolute, paths)), media_folder, options, known, undone if reopening else set(), spool, progress
    )
    if in_memory:
        in_memory.add_to(inputs)
    if inputs.is_empty:
        raise _nothing_found(paths, inputs)
    if target.exists():
        return _extend_study(target, paths, inputs, progress)
    return _create_study(study, inputs, progress)


def _extend_study(path: Path, paths: Sequence[Path | str], inputs: ImportInputs, progress: Progress) -> Report:
    """Stores the inputs as one step of the study's history, which can be undone."""
    description = OperationDescription("Imported")
    with Study(path, create=True) as study, operations.undoable(study, description):
        loose = _new_loose_files(study, inputs)
        report = _store(study, inputs, progress)
        description.words = f"Imported {_file_names(report, paths)}: {report.changes}"
        read = [file.path for file in report.files if file.rows]
        description.files = [inputs.digest_of(file) for file in read if file.is_file() or file in inputs.named]
        stored = loose & {file.path for file in report.files if file.taken_for != SKIPPED}
        description.files += sorted(map(operations.loose_file_id, stored))
        return report


def _new_loose_files(study: Study, inputs: ImportInputs) -> set[Path]:
    """Returns the videos and tracks among the inputs that no clip has yet."""
    files = {*inputs.videos, *(track.path for track in inputs.tracks)}
    return files and files - clips.video_paths(study) - set(map(study.real_path, clips.track_paths(study)))


def _create_study(path: Path | str, inputs: ImportInputs, progress: Progress) -> Report:
    """Stores the inputs in a temporary study, which gets its name only once it is complete."""
    target = absolute(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as temporary, Study(temporary, create=True) as study:
            return _store(study, inputs, progress)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    except FileError as error:
        if error.path.name.endswith(target.name):  # the temporary file's name would mean nothing to the user
            raise FileError(path, error.cause) from error
        raise


def _store(study: Study, inputs: ImportInputs, progress: Progress) -> Report:
    """Writes all the inputs in one transaction."""
    report = Report([FileReport(path, "nothing new") for path in inputs.unchanged], unmapped=inputs.unmapped)
    all_parts = [contents for table in inputs.tables for contents in table.parts]
    # A script is told only of the missing videos that its table names.
    noted = _videos_in(all_parts) if inputs.is_in_memory else None
    with study.transaction():
        old_windows = windows.load(study.db) if any(part.clips or part.questions for part in all_parts) else {}
        linker = ClipLinker(study, [*inputs.folders, *(video.parent for video in inputs.videos)], inputs.media)
        linker.expect(all_parts)
        loader = TableLoader(study, linker, inputs.options)
        report.files += _load_tables(study, loader, inputs, progress)
        if any(file.new_questions or file.changed_questions for file in report.files):
            report.files += loader.join_waiting_answers()
        report.notes += loader.finish(progress)
        _keep_answers_columns_apart(study, report)
        moved_rows = windows.keep_first(study.db, old_windows)
        report.files += [review_tables.load(study, table) for table in inputs.tables if table.first.reviews]

        linker.extract_embedded_videos(all_parts)
        report.notes += linker.relink_missing([path.parent for path in inputs.unchanged], noted)
        report.missing = linker.missing
        report.files += loose_files.store_videos(study, linker, inputs.videos)
        tracks, track_notes = loose_files.store_tracks(study, linker, inputs.tracks, inputs.named)
        report.notes += linker.encoding_notes() + track_notes + _follow_clips(study, moved_rows)
        inputs.skipped += [file for file in tracks if file.taken_for == SKIPPED]
        report.files += [file for file in tracks if file.taken_for != SKIPPED]

        if not (report.files or linker.names):
            raise _nothing_found(inputs.folders, inputs)
        report.files += inputs.skipped
        report.notes += _restore_removed_runs(study, inputs)
        progress("Saving")
    report.make_names_distinct()
    return report


def _videos_in(parts: Sequence[Contents]) -> set[str]:
    return {video for contents in parts if not contents.key for asked in contents.questions for video in asked.videos}


def _keep_answers_columns_apart(study: Study, report: Report) -> None:
    """Takes from questions the fields that turn out to differ between their answers, such as a confidence.

    A result file that holds its questions gives its other columns to both. The first run's would pass for everyone's.
    """
    names = {name for file in report.files for name in file.runs}
    changed = [run.row for run in runs.load(study.db, removed=None) if run.name in names]
    for dataset, field in questions.fields_of_answers(study.db, changed):
        if not (is_video_column(field) or field in ("utterance", PAIR_FIELD)):  # joins and scores rest on these
            questions.drop_quoted_field(study.db, dataset, field)


def _follow_clips(study: Study, moved_rows: list[int]) -> list[str]:
    """Scores again the questions whose clips have other windows or tracks. Returns a note if that made any stale."""
    if not (rows := sorted({*moved_rows, *study.check_inputs()})):
        return []
    outcomes.update(study.db, runs.load(study.db, removed=None), rows)
    reader = AnswerReader(study.db, rows)
    stale = [row for run in runs.load(study.db) for row, _, _ in reader.on_other_windows(run)]
    if not stale:
        return []
    return [
        f"New windows, offsets, recordings or tracks (first in {reader.questions[min(stale)].question.id}) make "
        f"{count_of(len(stale), 'answer')} stale and unscored. Undoing the import brings them back."
    ]


def _load_tables(study: Study, loader: TableLoader, inputs: ImportInputs, progress: Progress) -> list[FileReport]:
    """Stores every table but those of reviews.

    After a doubt about a file of answers it goes on, so that the user can be asked once about all that share it.
    """
    reports, doubts = [], list[InDoubt]()
    for table in inputs.tables:
        if table.first.reviews:
            continue
        is_named = table.path in inputs.named
        progress(f"Storing {table.path.name}")
        inputs.spool.restore(table)
        try:
            with inputs.storing(study, table):
                reports.append(loader.load(table, is_named))
        except detect.NeedsMapping as error:
            if is_named:
                raise
            inputs.skip(error)
        except InDoubt as doubt:
            doubts.append(doubt)
            if table.first.questions:
                break
        for contents in table.parts:
            # The study's unsaved pages need the memory.
            contents.questions, contents.answers, contents.unmerged = [], [], []
    if doubts:
        raise combine_doubts(doubts)
    return reports


@contextmanager
def garbage_collector_paused() -> Iterator[None]:
    """Pauses the collector: millions of rows hold no cycles, and looking for some would take a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _earlier_imports(path: Path) -> tuple[dict[Path, source_files.KnownFile], set[str]]:
    """Returns the files that a study has imported, and the digests of those whose import was undone."""
    with Study(path, create=True) as study, study.reading():
        return source_files.known_files(study), operations.undone_files(study.db)


def _file_names(report: Report, paths: Sequence[Path | str]) -> str:
    names = [file.file for file in report.files if file.rows] or [Path(path).name for path in paths]
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _restore_removed_runs(study: Study, inputs: ImportInputs) -> list[str]:
    """Restores each removed run whose file the user named, and returns notes.

    A file found in a folder restores none.
    """
    notes, removed = [], {run.row: run for run in runs.load(study.db, removed=True)}
    table_paths = {table.path for table in inputs.tables}
    for row, stored_path in sources.files_of_removed_runs(study.db):
        run, path = removed[row], study.real_path(stored_path)
        if path in inputs.named:
            run_changes.set_removed(study, run, False)
            notes.append(f"{run.name} had been removed, and is back.")
        elif path in table_paths:
            notes.append(f"{run.name} is removed, so its answers are hidden. Restore it in Runs.")
    return list(dict.fromkeys(notes))


def _nothing_found(paths: Sequence[Path | str], inputs: ImportInputs) -> CueLensError:
    """Returns the error for an import that has nothing to store, with the likeliest reason."""
    if inputs.unmapped:
        skipped = next(file for file in inputs.skipped if file.path == inputs.unmapped[0])
        return detect.NeedsMapping(skipped.path, skipped.warnings[0].removeprefix(f"{SKIPPED}: "))
    reason = ""
    if inputs.tables:
        reason = f" {inputs.tables[0].path.name} is {inputs.tables[0].first.format}. Give the whole folder."
    elif inputs.skipped:
        reason = f" {inputs.skipped[0].file} was {inputs.skipped[0].warnings[0]}"
    return CueLensError(f"{', '.join(map(str, paths))}: no questions, answers, videos or tracks were found.{reason}")
