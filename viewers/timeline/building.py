"""Which lanes a clip has, and in what order."""

from ...core.records import TrackFile, Turn
from ...core.review.notes import notes_in
from ...core.tracks.pose import PoseTrack
from ..playback.player import Player
from ..state.captions import untimed_facts
from ..state.debugging import Debugging
from ..state.reviewing import Reviewing
from ..state.scene import Pick, Scene
from ..state.selection import Selection
from ..state.shifting import FileKey, key_of, silent_files
from .filmstrip import Filmstrip, Thumbnails
from .lanes import Lane, Questions, Ruler, Waveform
from .notes import Notes
from .plot import JointPlot
from .seen import seen_lanes
from .track_lanes import Crowd, Origin, Person, Posed, Silence, Speaker, Untimed


def lanes_of(
    player: Player, selection: Selection, debugging: Debugging, reviewing: Reviewing, thumbnails: Thumbnails
) -> list[Lane]:
    scene, case, tracks = player.scene, selection.case, player.scene.tracks
    seen = [] if scene.veiled else seen_lanes(player, selection, debugging)
    lanes: list[Lane] = [Ruler()]
    if scene.footage and not scene.plain and scene.footage.end > 0 and scene.footage.offset < scene.duration:
        lanes.append(Filmstrip(scene.footage, scene.duration, thumbnails))
    if case.neighbours and not (scene.plain or debugging.original):  # the tries need its room
        lanes.append(Questions(case.neighbours, case.row, scene.duration, selection.select))
    notes = notes_in([*case.marks, *(edit for own in case.answers.values() for answer in own for edit in answer.marks)])
    if any(note.span for note in notes) and not scene.veiled:
        lanes.append(Notes(notes, reviewing.note_clicked.emit))
    lanes += seen
    lanes += _people_lanes(scene)
    lanes += _speech_lanes(scene)
    lanes += [Untimed(title, words) for title, words in untimed_facts(scene).items()]
    if scene.sound:
        lanes.append(Waveform(scene.waveform))
    if scene.pick:
        lanes += _other_pose_lanes(scene, scene.pick)
        lanes.append(JointPlot(tracks, scene.pick, seen, scene.duration))
    return lanes


def _people_lanes(scene: Scene) -> list[Lane]:
    """The body pane says that its people are estimates, so that needs a lane only where there is more to say."""
    tracks = scene.tracks
    boxes = list(enumerate(zip(tracks.boxes, tracks.boxes_from, strict=True)))
    lanes: list[Lane] = [
        Person(at, person, file, scene.duration) for at, (person, file) in boxes if not person.estimated
    ]
    for file, estimate in tracks.estimated:
        if people := {at: person for at, (person, its) in boxes if its.path == file.path}:
            lanes.append(Crowd(people, file, tracks.cast))
        if file.kind == "pose" and (estimate.done < 1 or file.path not in [its.path for its in tracks.people_from]):
            lanes.append(Origin(*tracks.label_of(file)))
    return lanes


def _speech_lanes(scene: Scene) -> list[Lane]:
    tracks = scene.tracks
    by_speaker: dict[str, list[tuple[Turn, TrackFile]]] = {}
    for turn, file in zip(tracks.turns, tracks.turns_from, strict=True):
        by_speaker.setdefault(turn.speaker, []).append((turn, file))
    lanes: list[Lane] = [Speaker(name, at, turns, tracks.cast) for at, (name, turns) in enumerate(by_speaker.items())]
    lanes += [Origin(*tracks.label_of(file)) for file, _ in tracks.estimated if file.kind == "speech"]
    return lanes + [Silence(file) for file in silent_files(tracks)]


def _other_pose_lanes(scene: Scene, pick: Pick) -> list[Lane]:
    """The picked person's file has the plot for its lane."""
    tracks, by_file = scene.tracks, dict[FileKey, tuple[TrackFile, list[PoseTrack]]]()
    for person, file in zip(tracks.people, tracks.people_from, strict=True):
        by_file.setdefault(key_of(file), (file, []))[1].append(person)
    del by_file[key_of(tracks.people_from[pick.person])]
    return [
        Posed(file, people, scene.duration) for file, people in by_file.values() if file.path not in tracks.estimates
    ]
