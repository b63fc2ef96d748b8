"""Stores the "loose" files of an import: videos that no table names, and tracks that do not lie beside their video.

A loose video becomes a clip, which the list shows after the questions. A loose track is attached to the clips of its
name.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.study import Study, clips, links
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks import TRACK_KINDS
from cuelens.core.tracks.discovery import (
    check_readable,
    clip_names_for,
    corpus_recordings,
    lone_clip_name,
    track_names,
    tracks_beside,
)
from cuelens.core.tracks.readers.rttm import recording_named

from .clip_linker import ClipLinker
from .folder_names import Folders, are_siblings, folders_of
from .report import FileReport

_Attachment = tuple[int, TrackFile]  # a clip's row, and the track as it is to be attached to it


def store_videos(study: Study, linker: ClipLinker, videos: Sequence[Path]) -> list[FileReport]:
    """Makes a clip of each video that is in none. Call it once the tables are stored and their videos are linked."""
    in_clips = clips.video_paths(study)
    has_questions = clips.has_imported_questions(study)
    names_in = cache(track_names)
    reports = []
    for video in videos:
        path = absolute(video)
        is_new = video not in in_clips and path not in in_clips
        if is_new and has_questions:
            # Not by `clip_for`, which would take it for a listed clip of the same name.
            clip = linker.empty_clip(study.stored_path(path), video.stem)
            clips.set_views(study, clip, [CameraView("", video.name, path)])
            clips.attach(study, clip, tracks_beside(path, names_in(path.parent).get(path.stem, ()), 0.0))
        elif is_new:
            linker.clip_for((video.name,), video.parent, study.stored_path(video.parent))
        in_clips.add(path)
        if is_new or not has_questions:
            reports.append(FileReport(video, "video"))
    return reports


def store_tracks(
    study: Study, linker: ClipLinker, tracks: Sequence[TrackFile], named: Container[Path]
) -> tuple[list[FileReport], list[str]]:
    """Attaches each track to the clips of its name. Returns the files' reports, and notes.

    While a study has no imported questions, a track that fits no clip becomes one. Later it gets a note. A track that
    the user `named` must be usable, and is an error otherwise.
    """
    attached = {study.real_path(link.stored) for link in links.tracks(study, with_estimates=True)}
    has_questions = clips.has_imported_questions(study)
    index = _ClipIndex(study)
    name_counts = Counter((track.kind, track.path.name) for track in tracks)
    reports, unattached = [], []
    for track in tracks:
        is_named, is_attached = track.path in named, track.path in attached
        if is_attached and not is_named:
            continue
        try:
            recordings = corpus_recordings(track)
            attachments = index.clips_for(track, recordings, is_named or name_counts[track.kind, track.path.name] == 1)
            if is_named and not attachments and len(index.videos) == 1 and len(recordings) < 2:
                attachments = [(clip, track) for clip in index.videos]  # there is only one that it can be for
            is_lone = not (attachments or is_attached)
            if is_lone and has_questions:
                if is_named:
                    raise FileError(track.path, index.why_none_fits(track, recordings))
                unattached.append(track.path)
                continue
            if is_lone or (is_named and attachments):
                check_readable(_of_recording(track, recordings[0]) if recordings else track)
        except FileError as error:
            if is_named:
                raise
            reports.append(FileReport.skipped(error))
            continue
        for clip, file in _new_clips_for(study, linker, track, recordings) if is_lone else attachments:
            clips.attach(study, clip, [file])
        reports.append(FileReport(track.path, f"{track.kind} track"))
    if not unattached:
        return reports, []
    return reports, [
        f"No clip was given {count_of(len(unattached), 'track file')}, such as {unattached[0].name}: the name fits "
        "none, or two files share it. Rename each, or list it in a clips table."
    ]


class _ClipIndex:
    """The study's clips by name. Clips of one name are told apart by the folders of their videos."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.videos = {link.clip: link for link in reversed(links.videos(study))}  # each clip's first view
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for row, name in clips.names(study).items():
            self._by_name[name].append(row)
        # These two are filled in for a name when it is first asked for.
        self._folders: dict[int, Folders] = {}
        self._by_name_and_folder: dict[tuple[str, str], set[int]] = defaultdict(set)

    def clips_for(self, track: TrackFile, recordings: list[str], has_unique_name: bool) -> list[_Attachment]:
        """Returns the clips that a track is for. `recordings` are those in its file, if that holds a whole corpus."""
        is_table = TRACK_KINDS[track.kind].is_collected
        if is_table and (named := [name for name in recordings if name in self._by_name]):
            rows = {name: self._by_folder(name, track.path, has_unique_name) for name in named}
            return [(row, _of_recording(track, name)) for name in named for row in rows[name]]
        if name := next((name for name in clip_names_for(track) if name in self._by_name), ""):
            return [(row, track) for row in self._by_folder(name, track.path, has_unique_name)]
        if is_table or not (recordings and has_unique_name):
            return []
        # dev00_part2 fits the recording dev00 too, and starts somewhere else in it.
        return [
            (row, _of_recording(track, recording, verified=recording == name))
            for name, rows in self._by_name.items()
            if (recording := recording_named(recordings, name))
            for row in rows
        ]

    def why_none_fits(self, track: TrackFile, recordings: list[str]) -> str:
        if recordings and TRACK_KINDS[track.kind].is_collected and not self._by_name.keys() & set(recordings):
            return f'none of the clips that it names, such as "{recordings[0]}", is in the study.'
        if clip_names_for(track)[0] in self._by_name:
            return f'its folder does not show which "{track.path.stem}" it is of. Put it beside its video.'
        return f'no clip is called "{track.path.stem}". Give it the name of its video.'

    def _by_folder(self, name: str, track: Path, has_unique_name: bool) -> list[int]:
        """Returns the clips of this name that the track's folders allow, if they are all of one recording.

        Where another track has the same name, its folders must rule some clip out.
        """
        rows = self._by_name[name]
        if rows[0] not in self._folders:
            for row in rows:
                self._folders[row] = self._folders_of(row)
                for folder in self._folders[row]:
                    self._by_name_and_folder[name, folder].add(row)
        track_folders = folders_of(track)
        sharing = sorted(
            filter(None, (self._by_name_and_folder.get((name, folder)) for folder in track_folders)), key=len
        )
        matching = sharing[0].intersection(*sharing[1:]) if sharing else rows
        if not matching or not (has_unique_name or len(matching) < len(rows)):
            return []
        clip_folders = self._folders[next(iter(matching))]
        if any(self._folders[row] != clip_folders for row in matching):
            return []
        is_elsewhere = clip_folders and clip_folders[0] not in track_folders
        if is_elsewhere and any(are_siblings(clip_folders[0], folder) for folder in track_folders[:2]):
            return []
        return sorted(matching)

    def _folders_of(self, row: int) -> Folders:
        """Returns the folders of a clip's video as its table wrote them, or else the nearest two of where it is."""
        if (link := self.videos.get(row)) is None:
            return ()
        actual = folders_of(self._study.real_path(link.stored))[:2] if link.stored else ()
        return folders_of(parse_path(link.named)) or actual


def _new_clips_for(study: Study, linker: ClipLinker, track: TrackFile, recordings: list[str]) -> list[_Attachment]:
    """Makes a clip without video for a track, or one for each recording of a corpus."""
    name = lone_clip_name(track)
    key = f"{study.stored_path(track.path.parent)}/{name}"
    if len(recordings) > 1:
        return [
            (linker.empty_clip(f"{key}/{recording}", recording), _of_recording(track, recording))
            for recording in recordings
        ]
    return [(linker.empty_clip(key, name), track)]


def _of_recording(track: TrackFile, recording: str, verified: bool = True) -> TrackFile:
    return replace(track, verified=verified and track.verified, settings={"recording": recording})
