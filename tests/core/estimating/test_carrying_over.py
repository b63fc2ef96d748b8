"""A reviewer's work on an estimate goes over to the next one. The models are stood in for by made-up results."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from cuelens.app.cli.estimate_command import estimate as command
from cuelens.core.errors import CueLensError
from cuelens.core.estimating import study_clips
from cuelens.core.estimating.jobs import estimate_file
from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.estimating.pose.estimator import PoseEstimator
from cuelens.core.estimating.protocol import Estimator
from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.records import CameraView, TrackFile, Turn
from cuelens.core.review import steps
from cuelens.core.study import clips
from cuelens.core.tracks import corrections, person_corrections
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.workers.progress import ProgressReporter
from tests.support.estimates import TURNS, scripted_estimates, seen

TALK = 2  # the clip's row, which has a picture and sound
RENUMBERED = [
    Turn(0.25, 1.0, "Speaker 3", "Hello"),
    Turn(1.15, 2.05, "Speaker 1", "Hi"),
    Turn(2.2, 2.5, "Speaker 3", "Bye"),
    Turn(2.6, 2.95, "Speaker 3", "then"),
    Turn(3.2, 3.8, "Speaker 2"),
]
LEFT, RIGHT = 0.25, 0.75


@pytest.fixture(autouse=True)
def without_captions(study):
    (captions,) = clips.load(study, TALK).tracks
    clips.change_track(study, TALK, captions, detached=True)


@pytest.fixture
def estimating(study, monkeypatch):
    """Starts an estimate that finds each of these results in turn. Only the last is whole."""

    def estimating(kind, *results, is_watched=False, warn=lambda _: None):
        scripted_estimates(monkeypatch, *results)
        reporter = ProgressReporter(warn=warn)
        how = {"since": study.now(), "is_watched": is_watched}
        return study_clips.estimate_clips(
            study, None, EstimateOptions(kind), [study_clips.ClipToEstimate(TALK)], reporter, **how
        )

    return estimating


@pytest.fixture
def estimate(estimating):
    return lambda kind, found: list(estimating(kind, found))[-1].entry["not_kept"]


def tracks_of(study):
    return load_tracks(clips.load(study, TALK), None)


def correct(study, change, kind="speech"):
    tracks = tracks_of(study)
    (file,) = (file for file in tracks.files if file.kind == kind)
    clips.change_track(study, TALK, change(file, tracks))


def rename(study, old, new):
    correct(study, lambda file, tracks: corrections.renamed(file, tracks.turns, old, new, joins=False))


def tie(study, name, person):
    correct(study, lambda file, tracks: corrections.tied(file, name, tracks.speaker_links.people[person].key))


def speakers(study):
    return [turn.speaker for turn in tracks_of(study).turns]


def places(study):
    """Where in the picture each tied speaker stands."""
    speaker_links = tracks_of(study).speaker_links
    boxes = {
        name: speaker_links.people[tie.person].pose.sighting.boxes[0]
        for name, tie in speaker_links.ties.items()
        if not tie.guessed
    }
    return {name: round(float(box[0] + box[2]) / 2, 2) for name, box in boxes.items()}


def test_names_offset_and_turns_follow_speakers_who_are_numbered_anew(study, estimate):
    estimate("speakers", TURNS)
    rename(study, "Speaker 1", "Ann")
    correct(study, lambda file, tracks: corrections.moved(file, tracks.turns[1], 1.05, 2.0))
    correct(study, lambda file, tracks: corrections.reassigned(file, tracks.turns[2], "Speaker 2"))
    correct(study, lambda file, _: replace(file, offset=0.1))
    assert estimate("speakers", RENUMBERED) == []
    turns = tracks_of(study).turns
    assert [turn.speaker for turn in turns] == ["Ann", "Speaker 2", "Speaker 2", "Speaker 2", "Speaker 1"]
    assert (turns[0].start, turns[1].start, turns[1].end) == pytest.approx((0.35, 1.15, 2.15))


def test_added_split_deleted_and_retyped_turns_carry_over(study, estimate):
    estimate("speakers", TURNS)
    correct(study, lambda file, tracks: corrections.retyped(file, tracks.turns[2], "Bye for now"))
    correct(study, lambda file, tracks: corrections.deleted(file, tracks.turns[3]))
    correct(study, lambda file, tracks: corrections.split(file, tracks.turns, tracks.turns[0], 0.6, ("Hel", "lo")))
    correct(study, lambda file, tracks: corrections.added(file, tracks.turns, Turn(2.4, 2.7, "Speaker 2", "Mm")))
    before = tracks_of(study).turns
    assert [turn.text for turn in before] == ["Hel", "lo", "Hi", "Bye for now", "Mm"]
    assert estimate("speakers", RENUMBERED) == []
    assert [(turn.speaker, turn.text) for turn in tracks_of(study).turns] == [(t.speaker, t.text) for t in before]


def test_merged_speakers_stay_merged(study, estimate):
    estimate("speakers", TURNS)
    rename(study, "Speaker 3", "Speaker 1")
    assert estimate("speakers", RENUMBERED) == []
    assert speakers(study) == ["Speaker 1", "Speaker 2", "Speaker 1", "Speaker 1", "Speaker 1"]


def test_a_speaker_whom_the_reviewer_added_is_kept_apart_from_a_namesake(study, estimate):
    estimate("speakers", TURNS[:3])
    correct(study, lambda file, tracks: corrections.reassigned(file, tracks.turns[2], "Speaker 3"))
    assert estimate("speakers", TURNS) == []
    assert len(set(speakers(study))) == 4


def test_what_has_no_clear_match_is_listed_and_not_guessed(study, estimate):
    estimate("speakers", TURNS)
    rename(study, "Speaker 1", "Ann")
    rename(study, "Speaker 2", "Bo")
    correct(study, lambda file, tracks: corrections.moved(file, tracks.turns[3], 3.1, 3.8))
    split = [*TURNS[:2], Turn(2.2, 3.0, "Speaker 3", "Bye")]
    assert estimate("speakers", split) == ["the correction of the turn at 00:03.20", "the name Ann"]
    assert speakers(study) == ["Speaker 1", "Bo", "Speaker 3"]


def test_ties_follow_people_and_speakers_through_new_estimates_of_both(study, estimate):
    estimate("speakers", TURNS)
    estimate("pose", [seen(1, across=LEFT), seen(2, across=RIGHT)])
    tie(study, "Speaker 1", 0)
    tie(study, "Speaker 2", 1)
    correct(study, lambda file, _: replace(file, offset=0.2), "pose")
    assert estimate("pose", [seen(1, across=RIGHT), seen(2, across=LEFT + 0.01)]) == []
    assert estimate("speakers", RENUMBERED) == []
    assert speakers(study)[:2] == ["Speaker 1", "Speaker 2"]
    assert places(study) == {"Speaker 1": LEFT + 0.01, "Speaker 2": RIGHT}
    newest = tracks_of(study).whole_estimate("pose")
    assert newest.offset == 0.2
    clips.change_track(study, TALK, newest, detached=True)
    assert places(study) == {"Speaker 1": LEFT, "Speaker 2": RIGHT}


def test_a_tie_to_someone_who_is_not_found_again_is_listed(study, estimate):
    estimate("speakers", TURNS)
    estimate("pose", [seen(1, across=LEFT), seen(2, across=RIGHT)])
    tie(study, "Speaker 1", 0)
    assert estimate("pose", [seen(1, across=RIGHT)]) == ["the tie of Speaker 1 to Person 1"]
    assert places(study) == {}


def test_merges_splits_and_removals_follow_people_who_are_numbered_anew(study, estimate):
    def corrected(file, _):
        for change in (("Person 3", "Person 1"), ("Person 2", "Person 2b", 3), ("Person 4", ""), ("Person 5", "")):
            file = person_corrections.reassigned(file, *change)
        return file

    people = [(0, 1, LEFT), (0, 4, RIGHT), (2, 4, LEFT), (0, 4, 0.5), (1, 2, LEFT)]
    estimate("speakers", TURNS)
    estimate("pose", [seen(number, *person) for number, person in enumerate(people, 1)])
    correct(study, corrected, "pose")
    tie(study, "Speaker 1", 2)
    lost = estimate("pose", [seen(number, *person) for number, person in enumerate(people[3::-1], 1)])
    assert lost == ["that Person 5 is removed"]
    tracks = tracks_of(study)
    shown = [(person.label, len(person.times)) for person in tracks.people]
    assert shown == [("Person 3", 90), ("Person 4", 90), ("Person 3b", 30)]
    assert tracks.speaker_links.title_of("Speaker 1") == "Speaker 1 (Person 3b)"


def test_a_tie_outlasts_marking_the_view_as_first_person(study, estimate):
    estimate("speakers", TURNS)
    estimate("pose", [seen(1, across=LEFT)])
    tie(study, "Speaker 1", 0)
    correct(study, lambda file, _: replace(file, settings=file.settings | {"first_person": True}), "pose")
    assert places(study) == {"Speaker 1": LEFT}


def test_a_name_given_in_a_cancelled_estimate_is_kept_when_it_is_resumed(study, estimating):
    next(estimating("speakers", TURNS[:2], TURNS, is_watched=True))
    rename(study, "Speaker 2", "Bo")
    resumed = estimating("speakers", RENUMBERED[:1], RENUMBERED, is_watched=True)
    next(resumed)
    assert speakers(study) == ["Speaker 1", "Bo"]
    list(resumed)
    assert speakers(study) == ["Speaker 3", "Bo", "Speaker 3", "Speaker 3", "Speaker 2"]


def test_a_name_given_while_the_estimate_runs_stays_with_its_voice(study, estimating):
    running = estimating("speakers", TURNS[:2], TURNS[:3], RENUMBERED, is_watched=True)
    next(running)
    rename(study, "Speaker 2", "Bo")
    list(running)
    assert speakers(study) == ["Speaker 3", "Bo", "Speaker 3", "Speaker 3", "Speaker 2"]


def test_undo_does_not_take_back_what_was_carried_over(study, estimate):
    estimate("speakers", TURNS)
    rename(study, "Speaker 1", "Ann")
    estimate("speakers", RENUMBERED)
    undone = steps.next_inverse(study.db, "tester").changes[0]
    assert Path(tracks_of(study).files[-1].path).name not in undone.name


def test_the_command_lists_what_was_not_kept(study, estimate, monkeypatch):
    estimate("speakers", TURNS)
    rename(study, "Speaker 1", "Ann")
    rename(study, "Speaker 3", "Cy")
    scripted_estimates(monkeypatch, RENUMBERED[:4])
    done = CliRunner().invoke(command, ["speakers", str(study.path), "--where", "task:Tone", "--again", "--json"])
    assert json.loads(done.stdout)["not_kept"] == ["the name Cy"] and "the name Cy" in done.stderr
    assert speakers(study)[0] == "Ann"


class OtherPose(PoseEstimator):
    name, beside = "other", Estimator.beside


def test_two_estimators_of_one_kind_replace_only_their_own(study, estimate, tmp_path, monkeypatch):
    monkeypatch.setitem(ESTIMATORS._entries, "other", OtherPose())
    video = Path(shutil.copy(clips.load(study, TALK).views[0].path, tmp_path / "again.mp4"))
    with study.transaction():
        clips.set_views(study, TALK, [CameraView("", video.name, video)])
        study.db.execute("DELETE FROM tracks")

    def labels():
        return sorted(person.label for person in tracks_of(study).people)

    for name, number in (("pose", 1), ("other", 2)):
        scripted_estimates(monkeypatch, [seen(number)])
        estimate_file(video, None, EstimateOptions(name), None, ProgressReporter())
    with study.transaction():  # as an import of the folder would have, before the other was estimated
        clips.attach(study, TALK, [TrackFile("pose", video.with_suffix(".h5"))])
    assert [file.path.name for file in tracks_of(study).files] == ["again.h5", "again.other.h5"]
    estimate("other", [seen(3)])
    assert labels() == ["Person 1", "Person 3"]
    estimate("pose", [seen(4)])
    assert labels() == ["Person 3", "Person 4"]
    estimate("other", [seen(5)])
    assert labels() == ["Person 4", "Person 5"]


def test_work_on_estimates_beside_a_video_holds_when_the_command_overwrites_them(study, tmp_path, monkeypatch):
    video, said = Path(shutil.copy(clips.load(study, TALK).views[0].path, tmp_path / "again.mp4")), []
    with study.transaction():
        clips.set_views(study, TALK, [CameraView("", video.name, video)])
        study.db.execute("DELETE FROM tracks")

    def estimate(kind, found, again=True):
        scripted_estimates(monkeypatch, found)
        reporter = ProgressReporter(warn=said.append)
        return estimate_file(video, None, EstimateOptions(kind), None, reporter, again=again)["not_kept"]

    estimate("speakers", TURNS)
    estimate("pose", [seen(1, across=LEFT), seen(2, across=RIGHT)])
    rename(study, "Speaker 1", "Ann")
    rename(study, "Speaker 3", "Cy")
    tie(study, "Ann", 0)
    correct(study, lambda file, tracks: corrections.moved(file, tracks.turns[1], 1.05, 2.0))
    earlier = video.with_suffix(".vtt").read_bytes()
    with pytest.raises(CueLensError, match=r"again\.vtt: this is an earlier estimate"):
        estimate("speakers", RENUMBERED, again=False)
    assert video.with_suffix(".vtt").read_bytes() == earlier
    assert estimate("pose", [seen(1, across=RIGHT), seen(2, across=LEFT)]) == []
    assert estimate("speakers", [*RENUMBERED[:4], Turn(3.85, 3.95, "Speaker 2")]) == ["Speaker 3"]
    assert speakers(study) == ["Ann", "Speaker 2", "Ann", "Ann", "Speaker 4"] and places(study) == {"Ann": LEFT}
    assert tracks_of(study).turns[1].start == 1.05 and "Speaker 3" in said[-1]
    assert (tmp_path / "again.vtt.1.bak").read_bytes() == earlier
