"""JOINED: say what this file does."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from cuelens.core.block_file import FileVersion, file_version, is_settled
from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile

from . import limits
from .estimates import without_older_estimates
from .readers import data_juicer, egoexo4d, json_preview, rttm, whisper
from .readers.by_ending import ENDINGS, recordings_in

_MOST_CORPORA, _CORPUS_BYTES = 8, 2 * limits.MEGABYTE  # they are read whenever a clip with no speech is opened
_NYMERIA_POSE, _NYMERIA_VIDEO = "body/xdata.npz", "preview_rgb"


def kind_of(path: Path) -> str | None:
    """The kind of track: "pose", "speech", "boxes" or None. JSON files and pickles are told by how they begin."""
    ending = path.suffix.lower()
    try:
        if ending == ".json":
            return _kind_of_json(path) if path.is_file() else None
        if ending == ".pkl":
            return "boxes" if path.is_file() and data_juicer.recognises(path) else None
    except OSError:
        return None
    return next((kind for kind, endings in ENDINGS.items() if ending in endings), None)


def _kind_of_json(path: Path) -> str | None:
    opening = json_preview.opening(path)
    if egoexo4d.recognises(opening):
        return "pose"
    if not whisper.recognises(opening):
        return None
    # A benchmark's row can begin with its clip's transcript, so the rest must agree.
    try:
        return "speech" if whisper.recognises(json_preview.read_json(path, limits.SPEECH_BYTES)) else None
    except json_preview.SeveralDocuments:
        return None
    except FileError:
        return "speech"  # whose reader will say what is wrong with it


def track_names(folder: Path) -> dict[str, list[str]]:
    """The files that may be tracks, under the stem of the video that they would belong to. None is opened.

    talk.en.vtt and talk_0.pkl go with talk.mp4.
    """
    try:
        version = file_version(folder)
    except FileError:
        return {}
    return _kept_names(folder, version) if is_settled(version) else _names_in(folder)


@lru_cache(8)
def _kept_names(folder: Path, _version: FileVersion) -> dict[str, list[str]]:
    return _names_in(folder)


def _names_in(folder: Path) -> dict[str, list[str]]:
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 - Path objects cost too much in a folder of 60,000 clips
    except OSError:
        return {}
    endings = tuple(ending for endings in ENDINGS.values() for ending in endings)
    # Whisper leaves talk.txt and talk.tsv too, which are not what a track belongs to.
    stems = {name.rpartition(".")[0] for name in names if not name.lower().endswith((*endings, ".txt", ".tsv"))}
    found: dict[str, list[str]] = {}
    for name in names:
        if name.lower().endswith(endings):
            stem, _, ending = name.rpartition(".")
            if ending.lower() == "pkl":
                stem = re.sub(r"_\d+$", "", stem)
            found.setdefault(stem if stem in stems else stem.rpartition(".")[0] or stem, []).append(name)
    if "body" in names and os.path.isfile(folder / _NYMERIA_POSE):  # noqa: PTH113 - never raises
        for stem in stems:
            if stem.endswith(_NYMERIA_VIDEO):
                found.setdefault(stem, []).append(_NYMERIA_POSE)
    return found


def tracks_beside(video: Path, names: Iterable[str], offset: float = 0.0) -> list[TrackFile]:
    """Nymeria's pose and video start at different moments, which only its VRS files state."""
    return [
        TrackFile(kind, video.parent / name, offset, verified=name != _NYMERIA_POSE)
        for name in names
        if (kind := kind_of(video.parent / name))
    ]


def turns_in_corpus(video: Path, names: Iterable[str], offset: float = 0.0) -> list[TrackFile]:
    """Among these files beside a video, the one RTTM of several recordings that has one named like it."""
    corpora = [video.parent / name for name in names if name.lower().endswith(".rttm")]
    found = []
    for path in corpora if len(corpora) <= _MOST_CORPORA else ():
        with suppress(FileError):
            recordings = list(rttm.recordings(path)) if limits.check_size(path) <= _CORPUS_BYTES else []
            if len(recordings) > 1 and (name := rttm.recording_named(recordings, video.stem)):
                # dev00_part2.wav fits dev00 too, and starts somewhere else in it.
                found.append(TrackFile("speech", path, offset, name == video.stem, {"recording": name}))
    return found if len(found) == 1 else []


def track_files_of(clip: Clip) -> list[TrackFile]:
    """The study's tracks, and for a kind that it has none of, any beside the video. Its own subtitles come last."""
    own = without_older_estimates(clip.tracks)
    kinds = {track.kind for track in own if not track.estimator}
    videos = [(view.path, view.offset) for view in clip.views if view.path is not None]
    listed = (
        {} if kinds >= ENDINGS.keys() else {folder: track_names(folder) for folder in {v.parent for v, _ in videos}}
    )
    beside = [
        track
        for video, offset in videos
        for track in tracks_beside(video, listed.get(video.parent, {}).get(video.stem, ()), offset)
    ]
    files = [*(track for track in own if not track.estimator), *(track for track in beside if track.kind not in kinds)]
    for video, offset in videos:
        if all(file.kind != "speech" for file in files):
            files += turns_in_corpus(video, chain.from_iterable(listed[video.parent].values()), offset)
        with suppress(FileError):  # the video's pane says what is wrong with it
            if all(file.kind != "speech" for file in files) and recordings_in(video):
                files.append(TrackFile("speech", video, offset))
    files += [track for track in own if track.estimator]
    return [file for file in files if (file.kind, file.path) not in clip.detached]
