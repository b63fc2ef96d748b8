"""A cleaned export from start to end. It writes all of its files, or none."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.export.output import Progress
from cuelens.core.folders import absolute, atomic_write
from cuelens.core.formats.tables import writing
from cuelens.core.formats.tables.table import TABLE_ENDINGS
from cuelens.core.study import Study

from .batches import batches_of, paths_for
from .checking import differences
from .drafts import draft_of, videos_of


def write_questions(study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None) -> list[str]:
    """Those of `rows` that are not dropped. Returns warnings."""
    out = absolute(out)
    if out.suffix.lower() not in TABLE_ENDINGS:
        raise FileError(out, "questions are written as .csv, .tsv, .xlsx, .json or .jsonl.")
    with study.reading():
        batches = batches_of(study, rows)
        if not batches:
            raise CueLensError("There are no questions to export, other than dropped ones.")
        paths = paths_for(batches, out)
        refuse_imported(study, [out, *paths])
        videos, drafts = videos_of(study), {}
        for batch, path in zip(batches, paths, strict=True):
            progress(f"Reading {batch.name}")
            drafts[path] = draft_of(study, batch, videos, path)
    try:
        with ExitStack() as written:
            for path, draft in drafts.items():
                progress(f"Writing {path.name}")
                path.parent.mkdir(parents=True, exist_ok=True)
                partial = written.enter_context(atomic_write(path))
                draft.notes += writing.write(partial, draft.entries, draft.columns, draft.like, draft.is_selection)
            progress("Checking")
    except OSError as error:
        raise FileError.from_os(path, error) from error

    # Only now, because a file's name and folder bear on how it is read.
    names = {path: path.relative_to(out.parent).as_posix() for path in paths}
    lines = [
        f"{names[path]}: {note}"
        for path, draft in drafts.items()
        for note in draft.notes + differences(path, draft.mapping, draft.questions)
    ]
    if len(paths) > 1:
        lines.insert(
            0, f"The questions come from several files or datasets, so each has its own in {out.with_suffix('')}."
        )
    return lines


def refuse_imported(study: Study, paths: Sequence[Path]) -> None:
    """Also where the file is gone, since the study would take the new one for it."""
    found = study.db.execute("SELECT path FROM sources UNION SELECT path FROM tracks WHERE path LIKE '%.json'")
    imported = [study.path, *(study.real_path(stored) for (stored,) in found)]
    for path in paths:
        for other in imported:
            with suppress(OSError):
                if path == other or path.samefile(other):
                    raise FileError(path, "this file was imported, so it is never written. Choose another name.")
