"""How estimates are written, labelled, loaded with a clip and corrected."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from cuelens.core.body.camera_rig import CameraRig
from cuelens.core.body.ground import spread_out
from cuelens.core.body.stick_figure import bones_at
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.export.part import write_part
from cuelens.core.inference.model import Model
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.setup import Setup
from cuelens.core.records import CameraView, Clip, TrackFile, Turn
from cuelens.core.study import Study, clips, questions
from cuelens.core.tracks import corrections, read_pose, read_speech
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.estimates import EstimateLabel, bodies_to_draw, seems_first_person
from cuelens.core.tracks.joint_measures import measure, most_moving_joint
from cuelens.core.tracks.readers.by_ending import estimate_in
from cuelens.core.workers.errors import MissingInput
from tests.support.estimates import TURNS, posed, seen, spoken
from tests.support.folders import STUDIES
from tests.support.scenes import add_clip, stored_clip, view, write_boxes


@pytest.fixture
def video(tmp_path, sample_folder):
    return Path(shutil.copy(sample_folder / "clips" / "squat.mp4", tmp_path / "v.mp4"))


@pytest.fixture
def recorded(sample_folder):
    return TrackFile("pose", sample_folder / "clips" / "squat.h5")


def tracks_of(*files, views=(), duration=None):
    return load_tracks(Clip(1, "c", tuple(views), files, duration), None)


BELOW_THE_CHEST = ["elbow", "wrist", "spine", "pelvis", "hip", "knee", "ankle"]


def said(tracks):
    return [(turn.speaker, round(turn.start, 3), round(turn.end, 3), turn.text) for turn in tracks.turns]


def test_a_pose_keeps_what_the_model_saw_and_its_label(tmp_path):
    person = seen(1, unsure=["ankle"])
    file = posed(tmp_path / "p.h5", [person], done=0.4)
    (whole,), (part,) = read_pose(file.path), read_pose(file.path, (1, 2))
    assert (whole.estimator, estimate_in(file.path)) == ("a-net", EstimateLabel("a-net", 0.4))
    assert estimate_in(file.path).words == "Estimated by a-net, 40% done"
    assert np.array_equal(whole.sighting.points, person.sighting.points)
    assert np.array_equal(part.sighting.boxes, person.sighting.boxes[29:61])
    assert whole.unsure_at(1.01) == {"left_ankle", "right_ankle"}
    assert np.isnan(measure(whole, "left_knee", "angle")).all()
    assert np.isfinite(measure(whole, "left_knee", "height")).all()


def test_a_sighting_that_does_not_fit_its_joints_is_refused(tmp_path):
    file = posed(tmp_path / "p.h5", [seen(1)])
    with h5py.File(file.path, "r+") as opened:
        del opened["people/0/boxes"]
        opened["people/0/boxes"] = np.zeros((3, 4))
    with pytest.raises(FileError, match=r"p\.h5: boxes of shape \(3, 4\) do not fit"):
        read_pose(file.path)


def test_a_guessed_joint_is_not_the_one_plotted_first():
    assert most_moving_joint(seen(1)) == "pelvis"
    assert most_moving_joint(seen(1, unsure=["pelvis", "left_wrist"])) == "right_wrist"
    assert most_moving_joint(seen(1, unsure=BELOW_THE_CHEST)) == "head"


def test_webvtt_keeps_any_words_names_and_turns_without_words(tmp_path):
    turns = [
        Turn(0, 1.5, "Speaker 1", "a < b & c --> d"),
        Turn(1, 2, "小明 <2>", "你好。"),
        Turn(2, 3, "Speaker 1"),
        Turn(3599.5, 3661.25, "Speaker 2", "Note: 12"),
    ]
    file = spoken(tmp_path / "s.vtt", turns, 0.5)
    assert read_speech(file.path) == turns
    assert estimate_in(file.path) == EstimateLabel("an-ear + a-voice", 0.5)
    file.path.write_text(file.path.read_text(), "utf-16", newline="\r\n")  # as Notepad may save it
    assert estimate_in(file.path) == EstimateLabel("an-ear + a-voice", 0.5)


def test_rttm_has_ten_fields_on_every_line_and_joins_turns_that_touch(tmp_path):
    turns = [Turn(0, 1, "Speaker 1", "a"), Turn(0.5, 1.25, "Speaker 2"), Turn(1, 2, "Speaker 1", "b")]
    file = spoken(tmp_path / "my talk.rttm", turns)
    assert file.path.read_text().splitlines() == [
        "SPEAKER my_talk 1 0.000 2.000 estimated:an-ear+a-voice <NA> Speaker_1 <NA> <NA>",
        "SPEAKER my_talk 1 0.500 0.750 estimated:an-ear+a-voice <NA> Speaker_2 <NA> <NA>",
    ]
    assert read_speech(file.path) == [Turn(0, 2, "Speaker_1"), Turn(0.5, 1.25, "Speaker_2")]
    assert estimate_in(file.path) == EstimateLabel("an-ear + a-voice")


def test_finding_nothing_is_a_result_that_says_so(tmp_path):
    tracks = tracks_of(posed(tmp_path / "p.h5", []), spoken(tmp_path / "s.vtt", []))
    assert (tracks.people, tracks.turns, tracks.problems) == ([], [], {})
    assert [tracks.describe_estimate(file)[1] for file, _ in tracks.estimated] == [
        "Nobody was found. Estimated by a-net",
        "No speech was found. Estimated by an-ear + a-voice",
    ]


def test_only_the_newest_estimate_is_shown_and_a_recording_beside_the_video_stays(tmp_path, video, recorded):
    shutil.copy(recorded.path, video.with_suffix(".h5"))
    old, new = posed(tmp_path / "z.h5", [seen(1), seen(2)]), posed(tmp_path / "a.h5", [seen(1)], made="2")
    tracks = tracks_of(old, new, views=[view(video)])
    assert [file.path.name for file in tracks.people_from] == ["v.h5", "a.h5"]
    posed(video.with_suffix(".h5"), [seen(1)])
    assert [file.path.name for file in tracks_of(views=[view(video)]).people_from] == ["v.h5"]
    assert [file.path.name for file in tracks_of(new, views=[view(video)]).people_from] == ["a.h5"]


def test_estimates_stand_beside_a_recorded_body_and_keep_their_places_among_themselves(tmp_path, recorded):
    tracks = tracks_of(posed(tmp_path / "p.h5", [seen(1, across=0.5), seen(2, across=0.8)]), recorded)
    across = [float(np.median(person.joints[..., 0])) for person in spread_out(tracks.people)]
    assert across == pytest.approx([0, 1.2, 2.1], abs=0.02)


def test_someone_far_behind_does_not_push_the_nearest_out_of_view():
    near, far = seen(1), seen(2, across=0.6)
    framing = CameraRig([near, replace(far, joints=far.joints + np.float32([0, 2, 0]))])
    framing.look_from("start", 0)
    down = framing.camera.project(near.joints[0], (480, 220))[:, 1]
    assert down.min() > 0 and down.max() < 205  # with room for the feet below the ankles


def test_a_window_lists_only_those_who_are_in_it(tmp_path):
    file = replace(posed(tmp_path / "p.h5", [seen(1, 0, 1), seen(2, 2, 4)]), offset=-2.5)
    assert [person.label for person in tracks_of(file, duration=1).boxes] == ["Person 2"]


def drawn(unsure):
    """Returns a rig for someone with these guessed joints, their solids, and which of those are wires."""
    rig = CameraRig([seen(1, unsure=unsure)])
    solids = rig.shapes(0)[0].solids(rig.palettes[0])
    return rig, solids, [solid for solid in solids if solid.colour == rig.palettes[0]("unsure", None)]


def test_someone_seen_from_the_chest_up_is_drawn_and_framed_from_the_chest_up():
    rig, solids, wires = drawn(BELOW_THE_CHEST)
    shoulder = rig.people[0].joint("left_shoulder")[0, 2]
    assert not wires
    assert 0.1 < shoulder - min(min(solid.start[2], solid.end[2]) for solid in solids) < 0.2
    assert sorted(bone[-1] for bone in bones_at(rig.people[0], [0])[0]) == ["", "head"]
    whole = drawn([])[0]
    for each in (rig, whole):
        each.look_from("front", 0)
    assert rig.camera.target[2] > whole.camera.target[2] + 0.2 and rig.camera.distance < whole.camera.distance


@pytest.mark.parametrize(
    ("unsure", "count"),
    [(["left_elbow"], 2), (["left_knee", "left_ankle"], 3), (["left_elbow", "left_wrist"], 0), (["knee", "ankle"], 0)],
)
def test_a_hidden_limb_is_a_wire_only_if_it_holds_a_seen_hand_or_is_behind_the_other_leg(unsure, count):
    assert len(drawn(unsure)[2]) == count


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("first person", "a.mp4", True),
        ("ego", "a.mp4", True),
        ("", "takes/x/aria01_214-1.mp4", True),
        ("", "seq/recording_head/preview_rgb.mp4", True),
        ("", "egocentric/a.mp4", True),
        ("", "cook_POV.mp4", True),
        ("", "EgoSchema_01.mp4", True),
        ("", "P01_EPIC-KITCHENS.mp4", True),
        ("", "做饭第一人称.mp4", True),
        ("", "EgoExoLearn/a.mp4", None),
        ("exo", "ego/a.mp4", False),
        ("", "exercise-third_person.mp4", False),
        ("", "recording_observer/a.mp4", False),
        ("", "Ego-Exo4D/cam01.mp4", None),
        ("", "category/diego_and_maria.mp4", None),
    ],
)
def test_first_person_video_is_told_by_its_names(name, path, expected):
    assert seems_first_person(CameraView(name, path, None)) is expected


def test_in_first_person_video_people_are_bystanders_and_never_join_the_wearer(tmp_path, video, recorded):
    ego, file = [CameraView("ego", video.name, video)], posed(tmp_path / "p.h5", [seen(1)])
    alone, with_wearer = tracks_of(file, views=ego), tracks_of(file, recorded, views=ego)
    assert ([person.label for person in alone.people], alone.subject) == (["Bystander 1"], None)
    assert alone.describe_estimate(file)[1] == "Bystanders, not the camera's wearer. Estimated by a-net"
    assert with_wearer.people_from == [recorded]
    assert [person.label for person in with_wearer.boxes] == ["Bystander 1"]
    overruled = replace(file, settings={"first_person": False})
    assert tracks_of(overruled, views=ego).subject.label == "Person 1"


def test_a_model_is_never_given_a_bystander_as_the_pose_but_can_be_shown_their_box(sample, tmp_path, video):
    file = posed(tmp_path / "p.h5", [seen(1)], first_person=True)
    add_clip(sample, [view(video)], [file], question="count")
    with Study(sample) as study:
        (stored,) = questions.load(study.db, [1]).values()
        clip = clips.load(study, stored.clip)
    setup = Setup(Model("m"), frames=2)
    with pytest.raises(MissingInput, match="no body pose"):
        plan_inputs(replace(setup, pose=True), stored.question, clip)
    boxed = plan_inputs(replace(setup, focus="box", person=0), stored.question, clip)
    assert boxed.recipe.boxes[0][::2] == pytest.approx((0.167, 0.433), abs=0.01)


def test_renaming_merging_and_separating_speakers(tmp_path):
    file = spoken(tmp_path / "s.vtt")
    turns = tracks_of(file).turns
    file = corrections.renamed(file, turns, "Speaker 1", "  Ana ", joins=False)
    file = corrections.renamed(file, turns, "Speaker 3", "Ana", joins=True)
    assert [turn.speaker for turn in tracks_of(file).turns] == ["Ana", "Speaker 2", "Ana", "Ana"]
    file = corrections.renamed(file, turns, "Ana", "Eve", joins=False)
    assert corrections.merged_into(file, turns, "Eve") == ["Speaker 1", "Speaker 3"]
    assert tracks_of(corrections.separated(file, "Speaker 3")).speakers == ["Eve", "Speaker 2", "Speaker 3"]
    assert tracks_of(corrections.uncorrected(file)).turns == TURNS == read_speech(file.path)
    with pytest.raises(CueLensError, match="needs a name"):
        corrections.renamed(file, turns, "Eve", " ", joins=False)


def test_a_changed_turn_follows_its_track_and_its_new_speakers_name(tmp_path):
    file = replace(spoken(tmp_path / "s.vtt"), offset=10)
    file = corrections.moved(file, tracks_of(file).turns[1], 11.1, 12.4)
    file = corrections.reassigned(file, tracks_of(file).turns[1], "Speaker 4")
    file = corrections.renamed(file, tracks_of(file).turns, "Speaker 4", "Ben", joins=False)
    file = corrections.reassigned(file, tracks_of(file).turns[3], "Ben")
    assert said(tracks_of(replace(file, offset=0)))[1::2] == [("Ben", 1.1, 2.4, "Hi"), ("Ben", 3.2, 3.8, "")]


def test_imported_words_take_the_estimated_speakers_corrected_name(tmp_path, write):
    words = TrackFile("speech", write("w.srt", "1\n00:00:00,300 --> 00:00:00,900\nthere\n"))
    file = spoken(tmp_path / "s.vtt", [Turn(0, 1, "Speaker 1")], names={"Speaker 1": "Ana"})
    assert said(tracks_of(words, file))[1] == ("Ana", 0.3, 0.9, "there")


def test_a_speaker_shares_the_colour_of_the_person_whose_lips_move_until_a_reviewer_says_otherwise(tmp_path):
    turns = [Turn(0, 4, "Speaker 1"), Turn(4, 8, "Speaker 2"), Turn(8, 12, "Narrator")]
    people = [seen(1, end=12, talks=[(4, 8)]), seen(2, end=12, across=0.7, talks=[(0, 4)])]
    pose, speech = posed(tmp_path / "p.h5", people), spoken(tmp_path / "s.vtt", turns)
    tracks = tracks_of(pose, speech)
    assert [tracks.speaker_links.title_of(name) for name in tracks.speakers] == [
        "Speaker 1 (Person 2?)",
        "Speaker 2 (Person 1?)",
        "Narrator",
    ]
    assert [tracks.speaker_links.colour_of(name, 0) for name in tracks.speakers] == [
        ("people", 1),
        ("people", 0),
        ("voices", 0),
    ]
    assert [person.tint for person in tracks.people] == [0, 1]
    speech = corrections.tied(corrections.tied(speech, "Narrator", "p.h5/Person 2"), "Speaker 2", "")
    speech = corrections.renamed(speech, tracks.turns, "Narrator", "Ana", joins=False)
    assert tracks_of(pose, speech).speaker_links.ties == {"Ana": (1, False)}


def test_a_tie_lapses_when_the_people_are_estimated_again(tmp_path):
    speech = spoken(tmp_path / "s.vtt", people={"Speaker 1": "p.h5/Person 1"})
    old, new = posed(tmp_path / "p.h5", [seen(1)]), posed(tmp_path / "q.h5", [seen(1)], made="2")
    assert (list(tracks_of(speech, old).speaker_links.ties), tracks_of(speech, old, new).speaker_links.ties) == (
        ["Speaker 1"],
        {},
    )


def test_a_recorded_body_takes_a_colour_once_it_is_tied(tmp_path, recorded):
    speech = spoken(tmp_path / "s.vtt")
    before = tracks_of(recorded, speech)
    assert (before.people[0].tint, before.speaker_links.colour_of("Speaker 2", 1)) == (None, ("speakers", 1))
    after = tracks_of(recorded, corrections.tied(speech, "Speaker 2", before.speaker_links.people[0].key))
    assert (after.people[0].tint, after.speaker_links.colour_of("Speaker 2", 1)) == (0, ("people", 0))


def test_the_one_speaker_is_the_one_person_whom_data_juicer_flags(tmp_path):
    boxes = [
        TrackFile("boxes", write_boxes(tmp_path / f"v_{n}.pkl", [0, 1], (1, 1, 5, 5), (0, 0, 9, 9)), settings=flag)
        for n, flag in enumerate([{"speaking": False}, {"speaking": True}])
    ]
    assert tracks_of(*boxes, spoken(tmp_path / "s.vtt", TURNS[:1])).speaker_links.ties == {"Speaker 1": (1, True)}
    assert tracks_of(*boxes, spoken(tmp_path / "s.vtt")).speaker_links.ties == {}


def test_a_copy_and_a_part_of_a_study_do_not_depend_on_the_originals_estimates(sample, tmp_path, video):
    (tmp_path / "own").mkdir(), (tmp_path / "else").mkdir()
    add_clip(sample, [view(video)], [posed(tmp_path / "own" / "p.h5", [seen(1)])], question="count")
    with Study(sample) as study:
        row = questions.load(study.db, [1])[1].clip
        study.save_as(tmp_path / "else" / "copy.cuelens")
        write_part(study, [1], tmp_path / "else" / "part.cuelens")
    shutil.rmtree(tmp_path / "own")
    copied, part = stored_clip(tmp_path / "else" / "copy.cuelens", row), stored_clip(tmp_path / "else" / "part.cuelens")
    assert copied.tracks[0].path == tmp_path / "else" / "copy-estimates" / "p.h5"
    for clip in (copied, part):
        assert (clip.tracks[0].estimator, load_tracks(clip, None).subject.estimator) == ("a-net", "a-net")


def test_importing_a_clips_table_again_keeps_an_estimate_unless_the_window_has_moved(study_of, tmp_path, video):
    table = "clip,recording,start,end,caption\ndip,v.mp4,{},3,{}\n"
    path = study_of({"clips.csv": table.format(1, "a")})
    with Study(path) as study, study.transaction():
        clips.attach(study, 1, [posed(tmp_path / ".p.h5", [seen(1)])])
    assert len(stored_clip(study_of({"clips.csv": table.format(1, "b")})).tracks) == 1
    assert stored_clip(study_of({"clips.csv": table.format(2, "b")})).tracks == ()


def test_a_name_typed_with_a_no_break_space_is_the_same_speaker(write):
    cues = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Speaker 1>a\n\n00:03.000 --> 00:04.000\n<v Speaker\xa01>b\n"
    assert [turn.speaker for turn in read_speech(write("s.vtt", cues))] == ["Speaker 1", "Speaker 1"]


def test_estimates_and_corrections_as_they_were_first_released_open_whole(tmp_path):
    folder = shutil.copytree(STUDIES / "estimated", tmp_path / "kept")
    tracks = load_tracks(stored_clip(folder / "s.cuelens"), None)
    assert said(tracks) == [
        ("Ana", 0.2, 1, "Hello"), ("Speaker 2", 1.1, 2.1, "Hi"), ("Ana", 2.2, 3, "Bye"), ("Ana", 3.2, 3.8, ""),
    ]  # fmt: skip
    assert (tracks.speaker_links.title_of("Ana"), tracks.subject.unsure_at(0)) == (
        "Ana (Person 1)",
        {"left_ankle", "right_ankle"},
    )
    assert [estimate for _, estimate in tracks.estimated] == [
        EstimateLabel("a-net", 0.5),
        EstimateLabel("an-ear + a-voice"),
    ]


def test_an_estimate_is_drawn_beside_a_recorded_body_only_if_it_must_be_someone_else():
    estimated = seen(1)
    recorded, bystander = replace(estimated, sighting=None), replace(estimated, is_bystander=True)
    assert [bodies_to_draw([recorded, estimated], chosen) for chosen in (0, 1)] == [slice(0, 1), slice(1, 2)]
    assert bodies_to_draw([recorded, bystander]) == bodies_to_draw([estimated, seen(2)]) == slice(0, 2)
