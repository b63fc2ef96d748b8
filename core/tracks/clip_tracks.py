"""All of a clip's tracks, on the clip's clock. A bad file costs only itself."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile, Turn

from .boxes import BoxTrack
from .corrections import corrected, shown_name
from .discovery import track_files_of
from .estimates import BYSTANDERS, EstimateLabel, as_bystander, shows_bystanders, view_of
from .pose import PoseTrack, Series, on_the_floor
from .readers.by_ending import estimate_in, read_boxes, read_pose, read_speech
from .speaker_links import SpeakerLinks, VisiblePerson, link_speakers

_Spoken = tuple[TrackFile, list[Turn]]


@dataclass
class ClipTracks:
    people: list[PoseTrack] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by kind of track
    has_lost: bool = False  # whether a problem is that a file is not there
    boxes: list[BoxTrack] = field(default_factory=list)
    files: list[TrackFile] = field(default_factory=list)  # with those that gave a problem, which a setting may mend
    # The file of each item above.
    people_from: list[TrackFile] = field(default_factory=list)
    boxes_from: list[TrackFile] = field(default_factory=list)
    turns_from: list[TrackFile] = field(default_factory=list)
    estimates: dict[Path, EstimateLabel] = field(default_factory=dict)  # by file
    speaker_links: SpeakerLinks = field(default_factory=SpeakerLinks)

    @property
    def end(self) -> float:
        return max(
            [
                *(float(p.times[-1]) + p.step for p in self.people),
                *(turn.end for turn in self.turns),
                *(end for track in self.boxes for _, end in track.spans),
            ],
            default=0.0,
        )

    @property
    def subject(self) -> PoseTrack | None:
        """The body that a question is likeliest to be about, which a bystander's never is."""
        return next((person for person in self.people if not person.is_bystander), None)

    @property
    def estimated(self) -> list[tuple[TrackFile, EstimateLabel]]:
        return [(file, self.estimates[file.path]) for file in self.files if file.path in self.estimates]

    def whole_estimate(self, kind: str) -> TrackFile | None:
        return next((file for file, estimate in self.estimated if file.kind == kind and estimate.done == 1), None)

    def has_recorded(self, kind: str) -> bool:
        """Whether there are people, or named speakers, that are no estimate."""
        if kind == "pose":
            return any(not person.sighting for person in self.people)
        spoken = zip(self.turns, self.turns_from, strict=True)
        return any(turn.speaker and file.path not in self.estimates for turn, file in spoken)

    def describe_estimate(self, file: TrackFile) -> tuple[str, str]:
        """An estimate's title, and what to say of it."""
        estimate, is_pose = self.estimates[file.path], file.kind == "pose"
        seen = [
            boxes.estimated for boxes, its in zip(self.boxes, self.boxes_from, strict=True) if its.path == file.path
        ]
        is_empty = not (seen or any(its.path == file.path for its in self.turns_from))
        found = "Nobody was found. " if is_pose else "No speech was found. "
        warning = BYSTANDERS * any(person and person.is_bystander for person in seen)
        return "Pose" if is_pose else "Speakers", found * is_empty + warning + estimate.words

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(turn.speaker for turn in self.turns))


def load_tracks(clip: Clip, frame_times: Series | None) -> ClipTracks:
    """`frame_times` are the video's, for boxes, and for poses that state no rate or have a sample per frame."""
    loaded = ClipTracks(files=track_files_of(clip))
    loaded.estimates = {file.path: estimate for file in loaded.files if (estimate := estimate_in(file.path))}
    newer = {file.kind for file in loaded.files if file.estimator}  # than one that lies beside the video
    loaded.files = [f for f in loaded.files if f.estimator or f.kind not in newer or f.path not in loaded.estimates]
    posed: list[tuple[TrackFile, PoseTrack]] = []
    spoken: list[_Spoken] = []
    for file in loaded.files:
        try:
            if file.kind == "pose":
                posed += [(file, person) for person in _people(clip, file, frame_times)]
            elif file.kind == "boxes":
                loaded.boxes.append(_boxes(file, frame_times, f"Person {len(loaded.boxes) + 1}"))
                loaded.boxes_from.append(file)
            elif file.kind == "speech":
                spoken.append((file, speech_of(clip, file.path, file.settings.get("recording"))))
        except FileError as error:
            loaded.problems[file.kind] = error.brief
            loaded.has_lost |= not os.path.exists(file.path)  # noqa: PTH110 - unlike Path.exists, it never raises
    _add_turns(loaded, spoken, clip.duration)
    _add_people(loaded, posed, clip)
    return loaded


def _add_turns(loaded: ClipTracks, spoken: list[_Spoken], duration: float | None) -> None:
    heard = [(turn, file) for file, turns in _without_copies(spoken) for turn in corrected(turns, file)]
    if duration is not None:
        heard = [(turn, file) for turn, file in heard if turn.end > 0 and turn.start < duration]
    heard.sort(key=lambda pair: pair[0].start)
    loaded.turns_from = [file for _, file in heard]
    loaded.turns = [
        turn if turn.speaker else replace(turn, speaker=shown_name("", file))
        for turn, file in zip(_with_speakers([turn for turn, _ in heard]), loaded.turns_from, strict=True)
    ]


def _add_people(loaded: ClipTracks, posed: list[tuple[TrackFile, PoseTrack]], clip: Clip) -> None:
    """Gives each their name, boxes and colour. Bystanders stay out of the wearer's room: nothing relates the two."""
    members = [
        VisiblePerson(file.path.name, boxes.label, boxes=boxes)
        for boxes, file in zip(loaded.boxes, loaded.boxes_from, strict=True)
    ]
    several_files, places = sum(file.kind == "pose" for file in loaded.files) > 1, {}
    for at, (file, person) in sorted(enumerate(posed), key=lambda item: not item[1][1].sighting):
        label = person.label or file.path.name * several_files
        if person.sighting and any(member.label == label for member in members):
            label += ", estimated"
        person = replace(person, label=label)
        if person.sighting:
            loaded.boxes.append(BoxTrack.of(person, view_of(clip, file)))
            loaded.boxes_from.append(file)
        key = f"{file.path.name}/{posed[at][1].label or sum(other is file for other, _ in posed[:at])}"
        unnamed = "The body" if len(posed) == 1 else f"Person {at + 1}"
        places[at] = len(members)
        members.append(VisiblePerson(key, label or unnamed, person, loaded.boxes[-1] if person.sighting else None))
    loaded.speaker_links = link_speakers(members, loaded.turns, loaded.files)
    has_recorded = any(not person.sighting for _, person in posed)
    for at, (file, _) in sorted(enumerate(posed), key=lambda item: bool(item[1][1].sighting)):
        shown = members[places[at]].pose
        if shown and not (shown.is_bystander and has_recorded):
            loaded.people.append(replace(shown, tint=loaded.speaker_links.tint_of(places[at])))
            loaded.people_from.append(file)


def _people(clip: Clip, file: TrackFile, frame_times: Series | None) -> list[PoseTrack]:
    window = None if clip.duration is None else (-file.offset, clip.duration - file.offset)
    chosen = {name: file.settings.get(name) for name in ("units", "up", "rate")}
    people = on_the_floor(read_pose(file.path, window, **chosen))
    if window:  # an estimate of a long recording has everyone who ever passes
        people = [one for one in people if not one.sighting or (one.times.clip(*window) == one.times).any()]
    if any(person.sighting for person in people) and shows_bystanders(clip, file):
        people = [replace(one, label=as_bystander(one.label), is_bystander=True) for one in people]
    return [(person if frame_times is None else person.aligned(frame_times)).shifted(file.offset) for person in people]


def _boxes(file: TrackFile, frame_times: Series | None, label: str) -> BoxTrack:
    track = read_boxes(file.path)
    if frame_times is not None:
        shown = track.frames < len(frame_times)
        if not shown.any():
            cause = (
                f"it starts at frame {track.frames[0]}, and the video has {len(frame_times)}. Is it another video's?"
            )
            raise FileError(file.path, cause)
        frames = track.frames[shown]
        track = BoxTrack(frame_times[frames], frames, track.faces[shown], track.bodies[shown])
    settings = file.settings
    return replace(
        track,
        times=track.times + file.offset,
        label=settings.get("label") or label,
        description=settings.get("description") or "",
        expression=settings.get("expression") or "",
        speaking=settings.get("speaking"),
    )


def speech_of(clip: Clip, path: Path, recording: str | None = None) -> list[Turn]:
    """From a file of several recordings, the one that was chosen, or else the one with the clip's name."""
    if recording or path.suffix.lower() != ".rttm":
        return read_speech(path, recording or None)
    try:
        return read_speech(path, clip.name)
    except FileError:
        return read_speech(path)


def _without_copies(spoken: list[_Spoken]) -> list[_Spoken]:
    """Whisper writes one transcript as JSON, SRT and WebVTT at once. The copy that names most speakers is shown."""
    if len(spoken) < 2:
        return spoken
    kept: list[tuple[_Spoken, Counter[str]]] = []
    for file, turns in sorted(spoken, key=lambda pair: -len({turn.speaker for turn in pair[1]} - {""})):
        words = Counter(word for turn in turns for word in re.findall(r"[\u3040-\u9fff]|\w+", turn.text.casefold()))
        if not any(
            file.path.stem == other.path.stem and (words & its).total() > 0.8 * sum((words | its).values())
            for (other, _), its in kept
        ):
            kept.append(((file, turns), words))
    return [pair for pair, _ in kept]


def _with_speakers(turns: list[Turn]) -> list[Turn]:
    """Gives words with no speaker to whoever another file says spoke for most of them."""
    silent = [turn for turn in turns if turn.speaker and not turn.text]

    def speaker_of(words: Turn) -> str:
        heard: dict[str, float] = {}
        for turn in silent:
            if turn.start < words.end and words.start < turn.end:
                heard[turn.speaker] = (
                    heard.get(turn.speaker, 0) + min(turn.end, words.end) - max(turn.start, words.start)
                )
        return next((name for name, seconds in heard.items() if 2 * seconds > sum(heard.values())), "")

    return [turn if turn.speaker else replace(turn, speaker=speaker_of(turn)) for turn in turns]
