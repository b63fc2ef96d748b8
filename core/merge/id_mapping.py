"""Maps another study's files, datasets, runs and clips to this study's, and adds those that it lacks."""

import json
import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from cuelens.core.records import EditAction
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study import Study, added_tracks, cuts, datasets, edits, portable_writing, runs, sources, windows
from cuelens.core.study.edits import EditRecord
from cuelens.core.study.portable import ClipRecord, StudyHeader, TrackRecord, ViewRecord

from .partial_lists import LIST_ACTIONS
from .redaction import public_clip_key, public_source_path, restored_corrections, restored_settings
from .run_moves import RunMoves

IN_PART = "in_part"  # in a source's info: the study has only some of the file's rows, from an export


def match_datasets(db: sqlite3.Connection, header: StudyHeader) -> dict[str, str]:
    """Returns our name for each of their datasets.

    Two people who open one folder under two names have one dataset, which is told by its question file's digest.
    """
    digests: dict[int | None, str] = {source.row: source.digest for source in sources.load(db)}
    our_digests, names = {dataset.name: digests.get(dataset.source) for dataset in datasets.load(db)}, {}
    for name, dataset in header.datasets.items():
        their_digest = header.sources[dataset.source].digest if dataset.source else None
        matches = [
            ours
            for ours, our_digest in our_digests.items()
            if ours == name or (their_digest and our_digest == their_digest and ours not in header.datasets)
        ]
        names[name] = matches[0] if len(matches) == 1 else name
    return names


class IdMapping:
    """Gives our row for each of their sources, datasets and clips during one merge.

    Each is added to the study when it is first asked for, so that a part brings only what it needs.
    """

    def __init__(
        self, study: Study, header: StudyHeader, dataset_names: Mapping[str, str], undone_sources: set[int]
    ) -> None:
        self._study, self._db, self._header = study, study.db, header
        self._undone_sources = undone_sources
        self.dataset_names = dataset_names
        self.source_row = cache(self._find_or_add_source)
        self.dataset_row = cache(self._find_or_add_dataset)
        self.clip_row = cache(self._find_or_add_clip)
        self.new_runs: dict[str, str] = {}  # by uid, their name for each run that the merge adds
        self.changed_clips: set[int] = set()  # ours that may have got other windows
        self._only_of_new_runs: set[int] = set()  # their sources that gave answers to no run that we had

    # Runs

    def add_runs(self, moves: RunMoves) -> None:
        """Adds the runs that we lack, and joins the settings and the files of those that both have."""
        our_runs = {run.uid: run for run in runs.load(self._db, removed=None)}
        all_uids = our_runs.keys() | self._header.runs.keys()
        for uid, run in self._header.runs.items():
            if ours := our_runs.get(uid):
                runs.set_edited_state(
                    self._db, ours.row, _joined_settings(ours.settings, json.loads(run.settings)), None
                )
            elif moves.destination(uid, None) not in all_uids - {uid}:  # else it has been joined to another run
                portable_writing.add_run(self._db, uid, run)
                self.new_runs[uid] = run.name
        of_new_runs, of_our_runs = set[int](), set[int]()
        for uid, run in self._header.runs.items():
            (of_new_runs if uid in self.new_runs else of_our_runs).update(run.sources)
        self._only_of_new_runs = of_new_runs - of_our_runs
        for uid, run in self._header.runs.items():
            for file in run.files:
                destination = moves.destination(uid, self.dataset_names[file.dataset])
                source, dataset = self.source_row(file.source), self.dataset_row(file.dataset)
                portable_writing.add_run_file(self._db, destination, source, dataset, file.named)

    # Files and datasets

    def _possible_paths(self, stored: str) -> list[Path]:
        """Returns where a file of theirs may be, any that exists first.

        A copy that was sent back still has the paths of the study that it was made from, which may be ours.
        """
        paths = [Path(os.path.normpath(self._header.folder / stored)), self._study.real_path(stored)]
        return sorted(paths, key=lambda path: not os.path.exists(path))  # noqa: PTH110 - it never raises

    def _path_here(self, stored: str) -> str:
        if stored.startswith(added_tracks.PREFIX):
            return stored
        return self._study.stored_path(self._possible_paths(stored)[0])

    def _exists(self, stored: str) -> bool:
        return os.path.exists(self._possible_paths(stored)[0])  # noqa: PTH110 - it never raises

    def _find_or_add_source(self, number: int | None) -> int | None:
        """Finds the same file, or else another version of it. A namesake that gave another run is another file."""
        if number is None:
            return None
        source = self._header.sources[number]
        paths = set(map(self._study.stored_path, self._possible_paths(source.path)))

        def is_elsewhere(path: str) -> bool:
            return path not in paths and public_source_path(path) != public_source_path(source.path)

        namesakes = sources.with_name(self._db, source.name)
        ranked = [(ours.digest != source.digest, is_elsewhere(ours.path), ours.row) for ours in namesakes]
        if ranked:
            differs, has_other_path, row = min(ranked)
            is_other_version = not has_other_path and number not in self._only_of_new_runs
            if not differs or is_other_version or number in self._undone_sources:
                return row
        if number in self._undone_sources:  # with a row of its own, the file would pass for imported
            return None
        is_withheld = source.path == public_source_path(source.path)
        path = source.path if is_withheld else self._path_here(source.path)
        if any(path == ours.path for ours in namesakes):
            path = public_source_path(f"{digest(source.digest)}/{source.name}")
        info = source.info if self._header.is_whole else to_json(json.loads(source.info) | {IN_PART: True})
        return portable_writing.add_source(self._db, source._replace(path=path, info=info))

    def _find_or_add_dataset(self, name: str) -> int:
        for ours in datasets.load(self._db):
            if ours.name == self.dataset_names[name]:
                return ours.row
        theirs = self._header.datasets[name]
        return datasets.add(self._db, name, self.source_row(theirs.source), json.loads(theirs.info))

    # Clips

    @cached_property
    def _clip_keys(self) -> dict[str, str]:
        return {public_clip_key(key): key for key in portable_writing.clip_names(self._db)}

    def _clip_key_here(self, key: str) -> str:
        return self._clip_keys.get(public_clip_key(key), key)

    def has_clip(self, key: str) -> bool:
        return portable_writing.find_clip(self._db, self._clip_key_here(key)) is not None

    def _find_or_add_clip(self, key: str | None) -> int | None:
        """A clip that we have keeps its files, and gains those that it lacks or has only cuts of.

        So of two parts that cut one clip differently, the first one's cut stays until the whole study is merged in.
        """
        if key is None:
            return None
        clip, key_here = self._header.clips[key], self._clip_key_here(key)
        stored = portable_writing.find_clip(self._db, key_here)
        if stored:
            row, our_fields, their_fields = stored[0], json.loads(stored[1]), json.loads(clip.fields)
            if lacking := their_fields.keys() - our_fields.keys() - {cuts.FIELD, windows.SIZES, "listed"}:
                gained = {name: their_fields[name] for name in lacking}
                portable_writing.set_clip_fields(self._db, row, to_json(our_fields | gained))
                self.changed_clips.add(row)
            clip = _without_cuts(clip, cuts.Cut.of(their_fields))
        else:
            row = portable_writing.add_clip(self._db, key_here, clip, self.source_row(clip.source))
            our_fields = json.loads(clip.fields)
        our_cut = cuts.Cut.of(our_fields)
        self._add_views(row, clip.views, our_cut)
        self._add_tracks(row, clip.tracks, our_cut, is_new_clip=stored is None)
        return row

    def _add_views(self, clip: int, views: Sequence[ViewRecord], our_cut: cuts.Cut) -> None:
        our_paths = portable_writing.view_paths(self._db, clip)
        for position, view in enumerate(views):
            ours = our_paths.get(position)
            is_better = view.path and (ours is None or (our_cut.video(ours) and self._exists(view.path)))
            if position not in our_paths or is_better:
                path = view.path and self._path_here(view.path)
                portable_writing.set_view(self._db, clip, position, view._replace(path=path))
                if our_paths:
                    self.changed_clips.add(clip)

    def _add_tracks(self, clip: int, tracks: Sequence[TrackRecord], our_cut: cuts.Cut, is_new_clip: bool) -> None:
        ours = {(kind, Path(path).name) for kind, path in portable_writing.track_paths(self._db, clip)}
        originals = {origin.name for origin in our_cut.tracks.values()}
        for track in tracks:
            name = Path(track.path).name
            # A file that is only named would hide the cut of it, or the tracks that lie beside the video.
            is_useful = is_new_clip or (self._header.is_whole and name not in originals) or self._exists(track.path)
            if (track.kind, name) not in ours and is_useful:
                portable_writing.add_track(self._db, clip, track._replace(path=self._path_here(track.path)))
                if not is_new_clip:
                    self.changed_clips.add(clip)

    # Edits

    def edit_here(self, edit: EditRecord) -> EditRecord:
        """Returns one of their edits with our names for datasets and clips, and with what an export withheld."""
        names = self.dataset_names
        edit = edit._replace(dataset=names.get(edit.dataset or "", edit.dataset))
        if edit.action in LIST_ACTIONS and (value := json.loads(edit.value)):
            members = [[names.get(dataset, dataset), *rest] for dataset, *rest in value["members"]]
            return edit._replace(value=to_json(value | {"members": members}))
        if edit.action in (EditAction.TRACK, EditAction.VIEW):
            clip, *rest = json.loads(edit.name)
            edit = edit._replace(name=to_json([self._clip_key_here(clip), *rest]))
            return _with_restored(edit, partial(restored_corrections, known=edits.track_settings(self._db, edit.name)))
        if (edit.action, edit.name) == (EditAction.RUN, "settings"):
            ours = next((run.settings for run in runs.load(self._db, removed=None) if run.uid == edit.run), {})
            return _with_restored(edit, partial(restored_settings, known=ours))
        return edit


def _joined_settings(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the union of two copies' settings of a run. It is the same whichever copy is ours."""
    first, second = sorted([restored_settings(ours, theirs), restored_settings(theirs, ours)], key=to_json)
    return first | second


def _without_cuts(clip: ClipRecord, cut: cuts.Cut) -> ClipRecord:
    """Returns a part's clip without its cut files, since a cut never stands in for a recording that we know."""
    views = [
        view._replace(named=cut.original_named(view.named), path=None) if cut.video(view.path) else view
        for view in clip.views
    ]
    tracks = [track for track in clip.tracks if Path(track.path).name not in cut.tracks]
    if cut.spans is not None:  # nor does an estimate of a stretch stand for the whole clip
        tracks = [track for track in tracks if not track.estimator]
    return clip._replace(views=views, tracks=tracks)


def _with_restored(edit: EditRecord, restore: Callable[[Any], dict[str, Any]]) -> EditRecord:
    """Returns an edit with `restore` applied to its value, and to the value that an undo goes back to."""

    def restored(text: str) -> str:
        value = json.loads(text)
        return to_json(restore(value) if value else value)

    return edit._replace(value=restored(edit.value), prior=edit.prior and restored(edit.prior))
