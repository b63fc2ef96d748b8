"""An import from start to end. It either succeeds or changes nothing."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.errors import CueLensError, FileError, InDoubt
from cuelens.core.folders import absolute, atomic_write, file_digest
from cuelens.core.formats import detect
from cuelens.core.study import Study, operations, run_changes, runs
from cuelens.core.study.operations import OperationDescription
from cuelens.core.study.study import ENDING

from . import embedded, loose_files, loose_videos, review_tables, source_files
from .clip_linker import ClipLinker
from .file_search import MEDIA_ENDINGS
from .inputs import ImportInputs, Progress, gather
from .options import FileOptions, Options, first_of, for_one_file
from .reimport import Misplaced
from .report import SKIPPED, FileReport, Report
from .table_loader import TableLoader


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
    if absolute(study).suffix.lower() in detect.ENDINGS | MEDIA_ENDINGS:
        raise FileError(study, f"the study's name comes first, and usually ends in {ENDING}.")
    if media is not None and not Path(media).expanduser().is_dir():
        raise FileError(media, "there is no such media folder.")
    options = Options(FileOptions(run, dataset, mapping or {}, ids, on_conflict), per_file or {})
    while True:
        try:
            with _no_collection():
                return _import(study, paths, media, options, reopening, progress)
        except Misplaced as misplaced:
            moved = {str(misplaced.path): {"dataset": misplaced.dataset}}
            options = replace(options, per_file={**options.per_file, **moved})
        except InDoubt as doubt:
            raise for_one_file(doubt, list(map(absolute, paths))) from None


def _import(
    study: Path | str,
    paths: Sequence[Path | str],
    media: Path | str | None,
    options: Options,
    reopening: bool,
    progress: Progress,
) -> Report:
    """A function of its own, so that its rows are freed before the collector could look through them."""
    target = absolute(study)
    known, undone = _known_files(target) if target.exists() else ({}, set())
    found = gather(
        list(map(absolute, paths)),
        None if media is None else absolute(media),
        options,
        known,
        undone if reopening else set(),
        progress,
    )
    if found.is_empty:
        raise _nothing_in(paths, found)
    if target.exists():
        description = OperationDescription("Imported")
        with Study(target, create=True) as opened, operations.undoable(opened, description):
            report = _store(opened, found, progress)
            description.words = f"Imported {_names(report, paths)}: {report.changes}"
            description.files = [file_digest(file.path) for file in report.files if file.rows and file.path.is_file()]
            return report
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as partial, Study(partial, create=True) as opened:
            return _store(opened, found, progress)
    except OSError as error:
        raise FileError.from_os(study, error) from error
    except FileError as error:
        if error.path.name.endswith(target.name):  # the partial file's name would mean nothing to the user
            raise FileError(study, error.cause) from error
        raise


@contextmanager
def _no_collection() -> Iterator[None]:
    """Millions of rows hold no cycles, and looking for some would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _known_files(target: Path) -> tuple[dict[Path, source_files.Known], set[str]]:
    with Study(target, create=True) as study, study.reading():
        return source_files.known(study), operations.undone_files(study.db)


def _store(study: Study, found: ImportInputs, progress: Progress) -> Report:
    report = Report([FileReport(path, "nothing new") for path in found.unchanged], unmapped=found.unmapped)
    with study.transaction():
        locator = ClipLinker(study, [*found.folders, *(video.parent for video in found.videos)], found.media)
        locator.expect(part for parts in found.tables for part in parts)
        loader = TableLoader(study, locator, found.options)
        report.files += _load_tables(loader, found, progress)
        if any(file.new_questions or file.changed_questions for file in report.files):
            report.files += loader.join_waiting()
        report.notes += loader.finish(progress)
        report.files += [review_tables.load(study, parts[0]) for parts in found.tables if parts[0].reviews]
        embedded.unpack(study, (part for parts in found.tables for part in parts))
        report.notes += locator.mend([path.parent for path in found.unchanged])
        report.missing = locator.missing
        report.files += loose_videos.store(study, locator, found.videos)
        tracks, strays = loose_files.store(study, locator, found.tracks)
        report.notes += strays
        found.skipped += [file for file in tracks if file.taken_for == SKIPPED]
        report.files += [file for file in tracks if file.taken_for != SKIPPED]
        if not (report.files or locator.names):
            raise _nothing_in(found.folders, found)
        report.files += found.skipped
        report.notes += _removed_runs(study, found)
        progress("Saving")
    report.name_files()
    return report


def _load_tables(loader: TableLoader, found: ImportInputs, progress: Progress) -> list[FileReport]:
    """After a doubt about a file of answers it goes on, to find the other files that have the same choices."""
    reports, doubts = [], list[InDoubt]()
    for parts in (parts for parts in found.tables if not parts[0].reviews):
        path = parts[0].path
        progress(f"Storing {path.name}")
        try:
            reports.append(loader.load(parts, path in found.named))
        except detect.NeedsMapping as error:
            if path in found.named:
                raise
            found.skipped.append(FileReport.skipped(error))
            found.unmapped.append(path)
        except InDoubt as doubt:
            doubts.append(doubt)
            if parts[0].questions:
                break
        for part in parts:
            part.questions, part.answers = [], []  # the study's unsaved pages need the memory
    if doubts:
        raise first_of(doubts)
    return reports


def _names(report: Report, paths: Sequence[Path | str]) -> str:
    names = [file.file for file in report.files if file.rows] or [Path(path).name for path in paths]
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _removed_runs(study: Study, found: ImportInputs) -> list[str]:
    """Naming a removed run's file brings the run back. Finding it again in a folder does not."""
    notes, removed = [], {run.row: run for run in runs.load(study.db, removed=True)}
    read = {parts[0].path for parts in found.tables}
    for row, name, stored in study.db.execute(
        """SELECT DISTINCT r.id, r.name, s.path FROM runs r JOIN run_sources ON run = r.id
           JOIN sources s ON s.id = source WHERE removed"""
    ).fetchall():
        if study.real_path(stored) in found.named:
            run_changes.set_removed(study, removed[row], False)
            notes.append(f"{name} had been removed, and is back.")
        elif study.real_path(stored) in read:
            notes.append(f"{name} is removed, so its answers are hidden. Restore it in Runs.")
    return list(dict.fromkeys(notes))


def _nothing_in(paths: Sequence[Path | str], found: ImportInputs) -> CueLensError:
    if found.unmapped:
        return detect.NeedsMapping(found.unmapped[0], _why_skipped(found, found.unmapped[0]))
    why = f" {found.skipped[0].file} was {found.skipped[0].warnings[0]}" if found.skipped else ""
    if found.tables:
        why = f" {found.tables[0][0].path.name} is {found.tables[0][0].format}. Give the whole folder."
    return CueLensError(f"{', '.join(map(str, paths))}: no questions, answers, videos or tracks were found.{why}")


def _why_skipped(found: ImportInputs, path: Path) -> str:
    return next(file.warnings[0] for file in found.skipped if file.path == path).removeprefix("skipped: ")
