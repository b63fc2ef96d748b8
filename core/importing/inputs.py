"""Reads the files and folders of an import, before anything is written."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError, InDoubt
from cuelens.core.folders import file_digest
from cuelens.core.formats import detect
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.settings import SETTINGS
from cuelens.core.formats.tables.table import CellCache, NotATable
from cuelens.core.records import TrackFile
from cuelens.core.tracks.discovery import kind_of

from . import saved_mappings
from .clip_lengths import read_with_clips
from .file_search import MEDIA_ENDINGS, VIDEO_ENDINGS, FileFinder
from .options import Options, names_file
from .report import FileReport
from .source_files import Known
from .walking import walk

Progress = Callable[[str], None]  # may raise Cancelled


@dataclass
class ImportInputs:
    options: Options
    media: Path | None  # the folder that the user chose for videos and tracks
    tables: list[list[Contents]] = field(default_factory=list)  # each file's parts
    videos: list[Path] = field(default_factory=list)
    tracks: list[tuple[TrackFile, bool]] = field(default_factory=list)  # each with whether it is `named`
    folders: list[Path] = field(default_factory=list)
    named: list[Path] = field(default_factory=list)  # by the user, and not found in a folder
    unchanged: list[Path] = field(default_factory=list)
    skipped: list[FileReport] = field(default_factory=list)
    unmapped: list[Path] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        has_rows = any(part.rows for parts in self.tables for part in parts)
        return not (has_rows or self.videos or self.tracks or self.unchanged)


def gather(
    paths: list[Path],
    media: Path | None,
    options: Options,
    known: Mapping[Path, Known],
    undone: Set[str],
    progress: Progress,
) -> ImportInputs:
    """A file that has not changed is read only if it has options. One whose digest is in `undone` is left out."""
    found = ImportInputs(options, media)
    files: dict[Path, bool] = {}  # whether it was named itself, and so must be usable
    for path in paths:
        if path.is_dir():
            found.folders.append(path)
            files |= {file: files.get(file, False) for file in walk(path)}
        elif path.exists():
            files[path] = True
            found.named.append(path)
        else:
            raise FileError(path, "there is no such file or folder.")

    for name in options.per_file:
        if not any(names_file(name, path) for path in files):
            if not (earlier := [path for path in known if names_file(name, path)]):
                raise CueLensError(f"{name} is none of the files of this import or of this study.")
            recalled = dict.fromkeys(filter(Path.is_file, earlier), False)
            options = found.options = replace(options, recalled=options.recalled.union(recalled))
            files |= recalled

    memory: CellCache = {}
    read = partial(detect.read, saved=saved_mappings.saved(), memory=memory)
    beside_videos = [path.parent for path in found.named if path.suffix.lower() in MEDIA_ENDINGS]
    finder = FileFinder([*found.folders, *beside_videos], media)
    for path, named in files.items():
        ending = path.suffix.lower()
        if ending in MEDIA_ENDINGS:
            found.videos.append(path)
        elif path in known and not options.of(path) and known[path].digest == file_digest(path):
            found.unchanged.append(path)
        elif kind := kind_of(path):
            found.tracks.append((TrackFile(kind, path), named))
        elif ending in detect.ENDINGS and undone and file_digest(path) in undone:
            cause = "its import was undone. To have it after all, add it by its name."
            found.skipped.append(FileReport.skipped(FileError(path, cause)))
        elif ending in detect.ENDINGS:
            progress(f"Reading {path.name}")
            mapping = _mapping_for(path, options, known)
            _read(found, path, named, partial(read_with_clips, partial(read, path), mapping, finder))
        elif named:
            raise FileError(
                path,
                f"CueLens does not import {ending or 'such'} files. It reads video and sound, tables (CSV, TSV, xlsx, "
                "JSON, JSON Lines), Inspect logs, and pose, speech and person tracks.",
            )
    # A video's own sound track, saved beside it, is no clip of its own.
    filmed = {path.with_suffix("") for path in found.videos if path.suffix.lower() in VIDEO_ENDINGS}
    found.videos = [p for p in found.videos if p.suffix.lower() in VIDEO_ENDINGS or p.with_suffix("") not in filmed]

    used = {name for parts in found.tables for name in parts[0].mapping} | set(SETTINGS)
    mapping = options.for_all.mapping
    if unused := next((name for name in mapping if name not in used), None):
        raise CueLensError(f'--map {unused}={mapping[unused]}: none of the files has a column "{mapping[unused]}".')
    found.tables.sort(key=lambda parts: _turn(parts[0]))
    return found


def _mapping_for(path: Path, options: Options, known: Mapping[Path, Known]) -> Mapping[str, str]:
    """Columns for all files replace those that a file had. Settings, and columns for this file, add to them."""
    for_all = {} if path in options.recalled else options.for_all.mapping
    earlier = known[path].mapping if path in known else {}
    if for_all.keys() <= set(SETTINGS):
        for_all = {**earlier, **for_all}
    return {**for_all, **options.for_named(path).mapping}


def _read(found: ImportInputs, path: Path, named: bool, read: Callable[[], list[Contents]]) -> None:
    try:
        found.tables.append(read())
    except InDoubt:
        raise
    except FileError as error:
        if named or (not isinstance(error, NotATable) and detect.mentions_our_columns(path)):
            raise
        if path.suffix.lower() != ".txt":
            found.skipped.append(FileReport.skipped(error))
            found.unmapped += [path] * isinstance(error, detect.NeedsMapping)


def _turn(contents: Contents) -> tuple[bool, ...]:
    """Lists of clips, question files, files that quote their questions, source tables, additions, then answers alone.

    Of question files, those with options or references come first.
    """
    has_only_ids = contents.has_only_ids or not contents.questions
    has_options = not contents.has_inferred_labels and any(question.options for question in contents.questions)
    lacking = not has_options, not any(q.references for q in contents.questions)
    adds = bool(contents.key)
    return (
        not contents.clips,
        has_only_ids,
        adds,
        contents.is_source_table,
        contents.quoted,
        bool(contents.answers),
        *lacking,
    )
