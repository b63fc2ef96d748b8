"""Which reader a track file needs, and which files belong to a video."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..blocks import Version, is_settled, version_of
from ..errors import FileError
from ..folders import replacing
from ..records import TrackFile, Turn
from . import (
    boxes_juicer,
    documents,
    limits,
    pose_bvh,
    pose_cache,
    pose_egoexo,
    pose_hdf5,
    pose_npy,
    pose_trc,
    speech_cues,
    speech_elan,
    speech_rttm,
    speech_whisper,
)
from .boxes import BoxTrack
from .capture import Capture
from .estimates import Estimate
from .pose import PoseTrack, Window
from .skeleton import UNITS, UP_AXES

_POSE: dict[str, Callable[[Path], Capture]] = {
    ".bvh": pose_bvh.read,
    ".trc": pose_trc.read,
    ".json": pose_egoexo.read,
}
_LONG_POSE: dict[str, Callable[[Path, Window | None], Capture]] = {
    ".h5": pose_hdf5.read,
    ".hdf5": pose_hdf5.read,
    ".npy": pose_npy.read,
    ".npz": pose_npy.read,
}
_SPEECH: dict[str, Callable[[Path], list[Turn]]] = {
    ".vtt": speech_cues.read,
    ".srt": speech_cues.read,
    ".json": speech_whisper.read,
}
_SPEECH_IN_PARTS: dict[str, Callable[[Path, str | None], list[Turn]]] = {
    ".rttm": speech_rttm.read,
    ".eaf": speech_elan.read,
}
ENDINGS = {"pose": (*_LONG_POSE, *_POSE), "speech": (*_SPEECH, *_SPEECH_IN_PARTS), "boxes": (".pkl",)}
_SUBTITLED = (".mp4", ".m4v", ".mov", ".mkv", ".webm")  # videos that can hold subtitles as text
_MOST_CORPORA, _CORPUS_BYTES = 8, 2 * limits.MEGABYTE  # they are read whenever a clip with no speech is opened
_LABEL_BYTES = 2048
_LONG_BYTES = 16 * limits.MEGABYTE
_NYMERIA_POSE, _NYMERIA_VIDEO = "body/xdata.npz", "preview_rgb"


def read_pose(
    path: Path | str,
    window: Window | None = None,
    *,
    units: str | None = None,
    up: str | None = None,
    rate: float | None = None,
) -> list[PoseTrack]:
    """One track per person, in metres with Z up.

    `units`, `up` and `rate` say what the file's are, in place of what it states or what is worked out. With `window`,
    an HDF5 or Nymeria file, and any other over 16 MB that states its rate, gives those seconds only.
    """
    path = _usable(path, "pose", ENDINGS["pose"])
    for name, value, known in (("units", units, UNITS), ("up axis", up, UP_AXES)):
        if value and value not in known:
            raise FileError(path, f'its {name} cannot be "{value}". Use one of {", ".join(known)}.')
    if rate and not (isinstance(rate, int | float) and limits.RATES[0] <= rate <= limits.RATES[1]):
        raise FileError(path, f'its rate cannot be "{rate}". Give the frames a second.')
    ending = path.suffix.lower()

    def read(part: Window | None) -> list[PoseTrack]:
        capture = _POSE[ending](path) if ending in _POSE else _LONG_POSE[ending](path, None if rate else part)
        return [person.at_rate(rate) if rate else person for person in capture.upright(units, up)]

    if window and ending not in (".h5", ".hdf5") and (version := version_of(path))[1] > _LONG_BYTES:
        return pose_cache.window_of(version, (units, up, rate), window, lambda: read(None))
    return read(window)


def read_speech(path: Path | str, recording: str | None = None) -> list[Turn]:
    """Turns in order of start. `recording` picks an RTTM file's recording, an ELAN tier or a video's subtitles."""
    path = _usable(path, "speech", (*ENDINGS["speech"], *_SUBTITLED))
    ending = path.suffix.lower()
    if ending in _SUBTITLED:
        from . import speech_embedded  # PyAV is slow to load

        turns = speech_embedded.read(path, recording)
    else:
        limits.check_size(path, limits.SPEECH_BYTES)
        turns = _SPEECH[ending](path) if ending in _SPEECH else _SPEECH_IN_PARTS[ending](path, recording)
    return sorted(turns, key=lambda turn: turn.start)


def write_speech(path: Path, turns: Sequence[Turn], estimate: Estimate | None, recording: str) -> None:
    """As RTTM or WebVTT, by its ending. The file appears whole or not at all."""
    is_rttm = path.suffix.lower() == ".rttm"
    text = speech_rttm.written(turns, recording, estimate) if is_rttm else speech_cues.written(turns, estimate)
    try:
        with replacing(path) as partial:
            partial.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise FileError.from_os(path, error) from error


def estimate_in(path: Path) -> Estimate | None:
    """How a file that CueLens estimated is labelled. None for any other, and for one that cannot be read."""
    ending = path.suffix.lower()
    with suppress(FileError, OSError):
        if ending in (".h5", ".hdf5"):
            return pose_hdf5.estimate_in(path)
        if ending in (".vtt", ".rttm"):
            with path.open("rb") as file:
                head = file.read(_LABEL_BYTES)
            opening = "\n".join(head.decode(json.detect_encoding(head), "ignore").splitlines())
            return speech_cues.estimate_in(opening) if ending == ".vtt" else speech_rttm.estimate_in(opening)
    return None


def read_boxes(path: Path | str) -> BoxTrack:
    """One person's boxes by frame number. Their times assume 30 frames a second."""
    return boxes_juicer.read(_usable(path, "person track", ENDINGS["boxes"]))


def recordings_in(path: Path | str) -> list[str]:
    """What `read_speech` can choose between in this file."""
    path = Path(path)
    if path.suffix.lower() in _SUBTITLED:
        from . import speech_embedded

        return speech_embedded.streams_in(path)
    if path.suffix.lower() == ".eaf":
        return speech_elan.tiers_in(path)
    return list(speech_rttm.recordings(path)) if path.suffix.lower() == ".rttm" else []


def kind_of(path: Path) -> str | None:
    """The kind of track: "pose", "speech", "boxes" or None. JSON files and pickles are told by how they begin."""
    ending = path.suffix.lower()
    try:
        if ending == ".json":
            return _kind_of_json(path) if path.is_file() else None
        if ending == ".pkl":
            return "boxes" if path.is_file() and boxes_juicer.recognises(path) else None
    except OSError:
        return None
    return next((kind for kind, endings in ENDINGS.items() if ending in endings), None)


def _kind_of_json(path: Path) -> str | None:
    opening = documents.opening(path)
    if pose_egoexo.recognises(opening):
        return "pose"
    if not speech_whisper.recognises(opening):
        return None
    # A benchmark's row can begin with its clip's transcript, so the rest must agree.
    try:
        return "speech" if speech_whisper.recognises(documents.read_json(path, limits.SPEECH_BYTES)) else None
    except documents.SeveralDocuments:
        return None
    except FileError:
        return "speech"  # whose reader will say what is wrong with it


def track_names(folder: Path) -> dict[str, list[str]]:
    """The files that may be tracks, under the stem of the video that they would belong to. None is opened.

    talk.en.vtt and talk_0.pkl go with talk.mp4.
    """
    try:
        version = version_of(folder)
    except FileError:
        return {}
    return _kept_names(folder, version) if is_settled(version) else _names_in(folder)


@lru_cache(8)
def _kept_names(folder: Path, _version: Version) -> dict[str, list[str]]:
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
            recordings = list(speech_rttm.recordings(path)) if limits.check_size(path) <= _CORPUS_BYTES else []
            if len(recordings) > 1 and (name := speech_rttm.recording_named(recordings, video.stem)):
                # dev00_part2.wav fits dev00 too, and starts somewhere else in it.
                found.append(TrackFile("speech", path, offset, name == video.stem, {"recording": name}))
    return found if len(found) == 1 else []


def _usable(path: Path | str, kind: str, endings: tuple[str, ...]) -> Path:
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in endings:
        raise FileError(path, f"this is not a {kind} file that CueLens reads ({', '.join(endings)}).")
    if limits.check_size(path) == 0 and ending not in (".rttm", ".srt"):  # there it means that nobody speaks
        raise FileError(path, "the file is empty.")
    return path
