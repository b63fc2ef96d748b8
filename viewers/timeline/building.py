"""Which lanes a clip has, and in what order."""

from cuelens.core.clips.shifting import silent_files
from cuelens.core.records import TrackFile, Turn
from cuelens.core.review.notes import notes_in
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.track import TrackKey, track_key
from cuelens.viewers.playback.player import Player
from cuelens.viewers.state.captions import untimed_facts
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.review_cursor import ReviewCursor
from cuelens.viewers.state.scene import PickedJoint, Scene
from cuelens.viewers.state.selection import Selection

from .filmstrip import FilmstripLane, Thumbnails
from .lane import Lane, QuestionsLane, RulerLane, WaveformLane
from .notes import NotesLane
from .plot import JointPlotLane
from .seen import seen_lanes
from .track_lanes import (
    BoxesLane,
    EstimatedPeopleLane,
    NoSpeechLane,
    NoticeLane,
    PoseFileLane,
    SpeakerLane,
    UntimedTextLane,
)


def lanes_of(
    player: Player, selection: Selection, debugging: DebugState, reviewing: ReviewCursor, thumbnails: Thumbnails
) -> list[Lane]:
    scene, case, tracks = player.scene, selection.case, player.scene.tracks
    seen = [] if scene.blind else seen_lanes(player, selection, debugging)
    lanes: list[Lane] = [RulerLane()]
    if scene.footage and not scene.plain and scene.footage.end > 0 and scene.footage.offset < scene.duration:
        lanes.append(FilmstripLane(scene.footage, scene.duration, thumbnails))
    if case.neighbours and not (scene.plain or debugging.original):  # the tries need its room
        lanes.append(QuestionsLane(case.neighbours, case.row, scene.duration, selection.select))
    notes = notes_in(
        [*case.review_edits, *(edit for own in case.answers.values() for answer in own for edit in answer.review_edits)]
    )
    if any(note.span for note in notes) and not scene.blind:
        lanes.append(NotesLane(notes, reviewing.note_clicked.emit))
    lanes += seen
    lanes += _people_lanes(scene)
    lanes += _speech_lanes(scene)
    lanes += [UntimedTextLane(title, words) for title, words in untimed_facts(scene).items()]
    if scene.sound:
        lanes.append(WaveformLane(scene.waveform))
    if scene.pick:
        lanes += _other_pose_lanes(scene, scene.pick)
        lanes.append(JointPlotLane(tracks, scene.pick, seen, scene.duration))
    return lanes


def _people_lanes(scene: Scene) -> list[Lane]:
    """The body pane says that its people are estimates, so that needs a lane only where there is more to say."""
    tracks = scene.tracks
    boxes = list(enumerate(zip(tracks.boxes, tracks.boxes_from, strict=True)))
    lanes: list[Lane] = [
        BoxesLane(at, person, file, scene.duration) for at, (person, file) in boxes if not person.estimated
    ]
    for file, estimate in tracks.estimated:
        if people := {at: person for at, (person, its) in boxes if its.path == file.path}:
            lanes.append(EstimatedPeopleLane(people, file, tracks.speaker_links))
        if file.kind == "pose" and (estimate.done < 1 or file.path not in [its.path for its in tracks.people_from]):
            lanes.append(NoticeLane(*tracks.describe_estimate(file)))
    return lanes


def _speech_lanes(scene: Scene) -> list[Lane]:
    tracks = scene.tracks
    by_speaker: dict[str, list[tuple[Turn, TrackFile]]] = {}
    for turn, file in zip(tracks.turns, tracks.turns_from, strict=True):
        by_speaker.setdefault(turn.speaker, []).append((turn, file))
    lanes: list[Lane] = [
        SpeakerLane(name, at, turns, tracks.speaker_links) for at, (name, turns) in enumerate(by_speaker.items())
    ]
    lanes += [NoticeLane(*tracks.describe_estimate(file)) for file, _ in tracks.estimated if file.kind == "speech"]
    return lanes + [NoSpeechLane(file) for file in silent_files(tracks)]


def _other_pose_lanes(scene: Scene, pick: PickedJoint) -> list[Lane]:
    """The picked person's file has the plot for its lane."""
    tracks, by_file = scene.tracks, dict[TrackKey, tuple[TrackFile, list[PoseTrack]]]()
    for person, file in zip(tracks.people, tracks.people_from, strict=True):
        by_file.setdefault(track_key(file), (file, []))[1].append(person)
    del by_file[track_key(tracks.people_from[pick.person])]
    return [
        PoseFileLane(file, people, scene.duration)
        for file, people in by_file.values()
        if file.path not in tracks.estimates
    ]
