"""Writes the videos and tracks of one clip for an exported part, cut to the stretches that its questions need."""

from dataclasses import dataclass, field
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.locations import without_folders, without_locations
from cuelens.core.media.recording import Recording
from cuelens.core.records import TrackFile, Turn
from cuelens.core.stored_json import digest
from cuelens.core.study.cuts import Cut, TrackCut, VideoCut
from cuelens.core.text import parse_path
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.track import CutRequest, ReencodedVideo, Track

from . import cut_media
from .cut_media import RecordingCut
from .output import Progress
from .stretches import ClipStretches, RecordingOpener, length_of


@dataclass
class ClipFiles:
    """The files that `ClipWriter` wrote for one clip, and how they relate to the originals."""

    videos: dict[int, Path] = field(default_factory=dict)  # by the view's position
    tracks: list[tuple[TrackFile, Path]] = field(default_factory=list)  # each as the study has it, and its copy
    video_cuts: dict[str, VideoCut] = field(default_factory=dict)  # by the new file's name
    track_cuts: dict[str, TrackCut] = field(default_factory=dict)  # likewise
    turns: dict[Path, list[Turn]] = field(default_factory=dict)  # by the study's file, those that were written
    problems: list[str] = field(default_factory=list)


class ClipWriter:
    """Writes one clip's files into a folder of its own. A file that cannot be read is left out, and named."""

    def __init__(self, stretches: ClipStretches, folder: Path, opener: RecordingOpener, progress: Progress) -> None:
        self._clip, self._folder, self._opener, self._progress = stretches.clip, folder, opener, progress
        self._spans = stretches.spans
        self._earlier = Cut.of(self._clip.fields)  # if the study is itself a part
        self._files = ClipFiles()
        self._recordings: dict[int, Recording] = {}
        self._encoded: dict[int, VideoCut] = {}  # by position, each with the numbers and times of the study's file

    def write(self) -> ClipFiles:
        self._folder.mkdir(parents=True)
        for position in range(len(self._clip.views)):
            try:
                self._recordings[position] = self._opener.open(self._clip, position)
                self._write_video(position)
            except FileError as error:
                self._files.problems.append(error.brief)
        if len(self._recordings) == len(self._clip.views):
            length = length_of(self._clip, self._recordings)
            self._spans = [(start, min(end, length)) for start, end in self._spans if start < length]
        self._write_tracks()
        if not (self._files.videos or self._files.tracks):
            self._folder.rmdir()
        return self._files

    def _path_for(self, name: str, ending: str, *identity: object) -> Path:
        """Returns a unique name for a cut, so that it is never taken for its original or for another cut."""
        mark = digest([self._clip.name, self._spans, name, *identity])[:6]
        return self._folder / f"{Path(name).stem[:120]}.cut-{mark}{ending}"

    def _write_video(self, position: int) -> None:
        """Copies a video that goes whole, without its tags. Any other is encoded anew."""
        view, recording = self._clip.views[position], self._recordings[position]
        assert view.path
        stretches = RecordingCut.of(recording, [(start - view.offset, end - view.offset) for start, end in self._spans])
        if not stretches.spans:
            raise FileError(view.path, "it has nothing at the time of the questions.")
        earlier = self._earlier.video(view.path)
        reached = cut_media.each_second(self._progress, f"Writing {view.path.name}")
        out = self._folder / view.path.name
        is_whole = recording.index and stretches.frames == [range(len(recording.index.times))]
        may_copy = is_whole and not (earlier or out.exists())
        if may_copy and cut_media.copy_without_tags(view.path, recording, out, reached):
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

    def _write_tracks(self) -> None:
        self._progress(f"Writing the tracks of {self._clip.name}")
        indexes = {position: recording.index for position, recording in self._recordings.items() if recording.index}
        first = min(indexes, default=-1)  # the view whose frames the tracks count
        frame_times = indexes[first].times if indexes else None
        tracks = load_tracks(self._clip, frame_times)
        self._files.problems += tracks.problems.values()
        videos = {
            position: ReencodedVideo(
                frame_count=cut.in_cut(sum(cut.frames[-1]) - 1) + 1,
                frame_in_cut=cut.in_cut,
                orientation=indexes[position].orientation,
                start=self._files.video_cuts[self._files.videos[position].name].start,
            )
            for position, cut in self._encoded.items()
            if cut.frames
        }
        for number, file in enumerate(tracks.files):
            if (track := tracks.track_of(file)) is None:
                continue
            name, estimate = self._earlier.original_name(file.path), tracks.estimates.get(file.path)
            request = CutRequest(
                out=self._path_for(name, track.cut_ending or track.endings[0], number),
                spans=self._spans,
                clip=self._clip,
                frame_times=frame_times,
                estimate=estimate and estimate._replace(models=without_locations(estimate.models)),
                clip_tracks=tracks.loaded,
                encoded_videos=list(videos.values()),
                first_video=videos.get(first),
            )
            self._write_track(track, request, name)

    def _write_track(self, track: Track, request: CutRequest, original_name: str) -> None:
        try:
            cut = track.write_cut(request)
        except FileError as error:
            if error.path == request.out:  # the part itself cannot be written
                raise
            self._files.problems.append(error.brief)
            return
        if cut is None:
            return
        self._files.tracks.append((track.file, cut.path))
        if cut.turns is not None:
            self._files.turns[track.file.path] = cut.turns
        if cut.path.name != original_name:
            self._files.track_cuts[cut.path.name] = TrackCut(original_name, cut.start, cut.implied)
