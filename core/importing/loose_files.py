"""Track files that lie apart from their videos, or that have no video at all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import TrackFile
from cuelens.core.study import Study, clips, links
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks.readers.by_ending import read_boxes, read_pose, read_speech, recordings_in
from cuelens.core.tracks.readers.rttm import recording_named

from .clip_linker import ClipLinker
from .folder_names import Folders, are_siblings, folders_of
from .report import FileReport

_GENERIC_STEMS = {"xdata": 2}  # Nymeria's body/xdata.npz is known by the folder two levels up


def store(
    study: Study, locator: ClipLinker, tracks: Sequence[tuple[TrackFile, bool]]
) -> tuple[list[FileReport], list[str]]:
    """Attaches each track to the clips of its name. `tracks` says whether the user named the file itself.

    While a study has no imported questions, a track that fits no clip becomes one. Later it gets a note.
    """
    attached = {study.real_path(path) for (path,) in study.db.execute("SELECT DISTINCT path FROM tracks")}
    has_questions = clips.has_imported_questions(study)
    by_name = _ClipsByName(study)
    with_video = [row for (row,) in study.db.execute("SELECT DISTINCT clip FROM views")]
    namesakes = Counter((track.kind, track.path.name) for track, _ in tracks)
    reports, strays = [], []
    for track, named in tracks:
        if track.path in attached and not named:
            continue
        report = FileReport(track.path, f"{track.kind} track")
        try:
            recordings = recordings_in(track.path) if track.path.suffix.lower() == ".rttm" else []
            fitting = _fitting(track, recordings, by_name, named or namesakes[track.kind, track.path.name] == 1)
            if named and not fitting and len(with_video) == 1 and len(recordings) < 2:
                fitting = [(with_video[0], track)]
            if track.path in attached and not fitting:
                reports.append(report)
                continue
            if has_questions and not fitting:
                if named:
                    cause = f'no clip is called "{track.path.stem}". Give it the name of its video.'
                    if _name(track.path) in by_name.rows:
                        cause = f'its folder does not show which "{track.path.stem}" it is of. Put it beside its video.'
                    raise FileError(track.path, cause)
                strays.append(track.path)
                continue
            if named or not fitting:
                _check(track, recordings)
        except FileError as error:
            if named:
                raise
            reports.append(FileReport.skipped(error))
            continue
        for row, found in fitting or _alone(study, locator, track, recordings):
            clips.attach(study, row, [found])
        reports.append(report)
    notes = locator.encoding_notes()
    if strays:
        notes.append(
            f"No clip was given {count_of(len(strays), 'track file')}, such as {strays[0].name}: the name fits none, "
            "or two files share it. Rename each, or list it in a clips table."
        )
    return reports, notes


class _ClipsByName:
    """Clips of one name are told apart by the folders of their videos."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._videos = {link.clip: link for link in reversed(links.videos(study))}
        self._folders: dict[int, Folders] = {}
        self._in_folder: dict[tuple[str, str], set[int]] = defaultdict(set)
        self.rows: dict[str, list[int]] = defaultdict(list)
        for row, name in clips.names(study).items():
            self.rows[name].append(row)

    def of_track(self, name: str, track: Path, is_only: bool) -> list[int]:
        """`is_only` is false where another track has the same name, so that its folder must single out a clip."""
        rows = self.rows[name]
        if rows[0] not in self._folders:
            for row in rows:
                self._folders[row] = self._folders_of(row)
                for folder in self._folders[row]:
                    self._in_folder[name, folder].add(row)
        near = folders_of(track)
        sharing = sorted(filter(None, (self._in_folder.get((name, folder)) for folder in near)), key=len)
        found = sharing[0].intersection(*sharing[1:]) if sharing else rows
        if not found or not (is_only or len(found) < len(rows)):
            return []
        place = self._folders[next(iter(found))]
        is_elsewhere = place and place[0] not in near and any(are_siblings(place[0], folder) for folder in near[:2])
        return [] if is_elsewhere or any(self._folders[row] != place for row in found) else sorted(found)

    def _folders_of(self, row: int) -> Folders:
        link = self._videos.get(row)
        if link is None:
            return ()
        found = folders_of(self._study.real_path(link.stored))[:2] if link.stored else ()
        return folders_of(parse_path(link.named)) or found


def _name(path: Path) -> str:
    up = _GENERIC_STEMS.get(path.stem)
    return path.parents[up - 1].name if up and len(path.parents) > up else path.stem


def _fitting(
    track: TrackFile, recordings: list[str], by_name: _ClipsByName, is_only: bool
) -> list[tuple[int, TrackFile]]:
    stem = _name(track.path)
    stems = [stem, Path(stem).stem, *([stem.rpartition("_")[0]] if track.kind == "boxes" else [])]
    if name := next((name for name in stems if name in by_name.rows), ""):
        return [(row, track) for row in by_name.of_track(name, track.path, is_only)]
    if not (recordings and is_only):
        return []
    # dev00_part2 fits the recording dev00 too, and starts somewhere else in it.
    return [
        (row, _of_recording(track, recording, verified=recording == name))
        for name, rows in by_name.rows.items()
        if (recording := recording_named(recordings, name))
        for row in rows
    ]


def _alone(study: Study, locator: ClipLinker, track: TrackFile, recordings: list[str]) -> list[tuple[int, TrackFile]]:
    folder, name = study.stored_path(track.path.parent), _name(track.path)
    if len(recordings) > 1:
        return [(locator.add_alone(f"{folder}/{name}/{one}", one), _of_recording(track, one)) for one in recordings]
    if track.kind == "boxes":
        name = name.rpartition("_")[0] or name
    return [(locator.add_alone(f"{folder}/{name}", name), track)]


def _of_recording(track: TrackFile, recording: str, verified: bool = True) -> TrackFile:
    return TrackFile(track.kind, track.path, verified=verified, settings={"recording": recording})


def _check(track: TrackFile, recordings: list[str]) -> None:
    if track.kind == "speech":
        read_speech(track.path, recordings[0] if recordings else None)
    elif track.kind == "pose":
        read_pose(track.path, (0.0, 1.0))
    else:
        read_boxes(track.path)
