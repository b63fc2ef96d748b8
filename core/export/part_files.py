"""The videos and tracks that go with a part, for one of its clips."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.locations import without_folders
from cuelens.core.media.recording import Recording
from cuelens.core.records import TrackFile, Turn
from cuelens.core.stored_json import digest
from cuelens.core.study.cuts import Cut, TrackCut, VideoCut
from cuelens.core.text import parse_path
from cuelens.core.tracks.boxes import on_picture
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.estimates import shows_bystanders, view_of
from cuelens.core.tracks.pose import Series

from . import cut_media, cut_tracks
from .cut_media import RecordingCut
from .output import Progress
from .stretches import ClipStretches, RecordingOpener, length_of

_ONLY_NUMBERS = (".npy", ".bvh")  # poses that are copied as they are, if all of them is in the clip
_OVERHANG = 1.0  # seconds
_ENDINGS = {"pose": ".h5", "speech": ".vtt", "boxes": ".pkl"}


@dataclass
class ClipFiles:
    videos: dict[int, Path] = field(default_factory=dict)  # by the view's position
    tracks: list[tuple[TrackFile, Path]] = field(default_factory=list)  # each as the study has it, and its copy
    video_cuts: dict[str, VideoCut] = field(default_factory=dict)
    track_cuts: dict[str, TrackCut] = field(default_factory=dict)
    turns: dict[Path, list[Turn]] = field(default_factory=dict)  # by the study's file, those that were written
    problems: list[str] = field(default_factory=list)


class ClipWriter:
    """A bad file costs only itself."""

    def __init__(self, stretches: ClipStretches, folder: Path, footages: RecordingOpener, progress: Progress) -> None:
        self._clip, self._folder, self._footages, self._progress = stretches.clip, folder, footages, progress
        self._spans = stretches.spans
        self._earlier = Cut.of(self._clip.fields)  # if the study is itself a part
        self._files = ClipFiles()
        self._recordings: dict[int, Recording] = {}
        self._encoded: dict[int, VideoCut] = {}  # by position, each with the numbers and times of the study's file

    def write(self) -> ClipFiles:
        self._folder.mkdir(parents=True)
        for position in range(len(self._clip.views)):
            try:
                self._recordings[position] = self._footages.open(self._clip, position)
                self._video(position)
            except FileError as error:
                self._files.problems.append(error.brief)
        if len(self._recordings) == len(self._clip.views):
            length = length_of(self._clip, self._recordings)
            self._spans = [(start, min(end, length)) for start, end in self._spans if start < length]
        self._tracks()
        if not (self._files.videos or self._files.tracks):
            self._folder.rmdir()
        return self._files

    def _path_for(self, name: str, ending: str, *identity: object) -> Path:
        """A cut's name is its own, so that it is never taken for its original or for another cut."""
        mark = digest([self._clip.name, self._spans, name, *identity])[:6]
        return self._folder / f"{Path(name).stem[:120]}.cut-{mark}{ending}"

    def _video(self, position: int) -> None:
        view, recording = self._clip.views[position], self._recordings[position]
        assert view.path
        stretches = RecordingCut.of(recording, [(start - view.offset, end - view.offset) for start, end in self._spans])
        if not stretches.spans:
            raise FileError(view.path, "it has nothing at the time of the questions.")
        earlier, reached = (
            self._earlier.video(view.path),
            cut_media.each_second(self._progress, f"Writing {view.path.name}"),
        )
        out = self._folder / view.path.name
        is_whole = recording.index and stretches.frames == [range(len(recording.index.times))]
        if (
            is_whole
            and not (earlier or out.exists())
            and cut_media.copy_without_tags(view.path, recording, out, reached)
        ):
            self._files.videos[position] = out
            return
        named = earlier.named if earlier else without_folders(view.named)
        out = self._path_for(parse_path(named).name, ".mp4" if recording.index else ".m4a", position, view.offset)
        try:
            cut_media.encode(view.path, recording, stretches, out, reached)
        except FileError:
            out.unlink(missing_ok=True)
            raise
        cut = VideoCut(named, stretches.start, [[run.start, len(run)] for run in stretches.frames])
        self._files.videos[position], self._encoded[position] = out, cut
        if earlier:
            frames = [[earlier.in_recording(first), count] for first, count in cut.frames]
            cut = VideoCut(named, earlier.start + cut.start, frames)
        self._files.video_cuts[out.name] = cut

    def _tracks(self) -> None:
        self._progress(f"Writing the tracks of {self._clip.name}")
        first = next((at for at, recording in self._recordings.items() if recording.index), None)
        index = None if first is None else self._recordings[first].index
        loaded = load_tracks(self._clip, index.times if index else None)
        self._files.problems += loaded.problems.values()
        for number, file in enumerate(loaded.files):
            name = self._earlier.original_name(file.path)
            out, origin = self._path_for(name, _ENDINGS[file.kind], number), TrackCut(name, 0.0, {})
            if file.path in loaded.estimates:
                implied = {"view": view_of(self._clip, file), "first_person": shows_bystanders(self._clip, file)}
                origin = origin._replace(implied=implied if file.kind == "pose" else {})
            try:
                if file.kind == "speech":
                    self._speech(file, loaded, out)
                elif file.kind == "pose":
                    out = self._pose(file, loaded, out, index.times if index else None)
                else:
                    origin = self._boxes(file, loaded, out, first, origin)
            except FileError as error:
                if error.path == out:
                    raise
                self._files.problems.append(error.brief)
            if out.exists():
                self._files.tracks.append((file, out))
                if out.name != name:
                    self._files.track_cuts[out.name] = origin

    def _speech(self, file: TrackFile, loaded: ClipTracks, out: Path) -> None:
        turns = [turn for turn, source in zip(loaded.turns, loaded.turns_from, strict=True) if source is file]
        self._files.turns[file.path] = cut_tracks.write_turns(out, turns, self._spans, loaded.estimates.get(file.path))

    def _pose(self, file: TrackFile, loaded: ClipTracks, out: Path, frame_times: Series | None) -> Path:
        """Returns where it was written."""
        people = cut_tracks.people_in(self._clip, file, frame_times)
        spans = [(start - file.offset, end - file.offset) for start, end in self._spans]
        copy = self._folder / file.path.name
        is_plain = file.path.suffix.lower() in _ONLY_NUMBERS and not (
            self._clip.duration or self._encoded or copy.exists()
        )
        if is_plain and all(cut_tracks.inside(person.times, spans, _OVERHANG).all() for person in people):
            return Path(shutil.copyfile(file.path, copy))
        counts = {cut.in_cut(sum(cut.frames[-1]) - 1) + 1 for cut in self._encoded.values() if cut.frames}
        cut_tracks.write_people(out, people, spans, counts, loaded.estimates.get(file.path))
        return out

    def _boxes(
        self, file: TrackFile, loaded: ClipTracks, out: Path, position: int | None, origin: TrackCut
    ) -> TrackCut:
        """Boxes count the frames of the first view that has a picture, and measure in its pixels."""
        everyone = [
            (boxes, source)
            for boxes, source in zip(loaded.boxes, loaded.boxes_from, strict=True)
            if source.kind == "boxes"
        ]
        number = next((at for at, (_, source) in enumerate(everyone) if source is file), None)
        if number is None:  # it could not be read
            return origin
        track, cut = everyone[number][0], None if position is None else self._encoded.get(position)
        origin = origin._replace(implied={"label": track.label})
        if cut is None or position is None:
            kept = set(track.frames[cut_tracks.inside(track.times, self._spans)].tolist())
            cut_tracks.write_boxes(out, track, lambda frame: frame if frame in kept else -1)
            return origin
        index = self._recordings[position].index
        assert index
        track, size = (
            on_picture([boxes for boxes, _ in everyone], index.orientation)[number],
            np.tile(index.orientation.size, 2),
        )
        cut_tracks.write_boxes(out, replace(track, faces=track.faces * size, bodies=track.bodies * size), cut.in_cut)
        return origin._replace(start=self._files.video_cuts[self._files.videos[position].name].start)
