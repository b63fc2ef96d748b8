"""Which answers a corrected window or offset makes stale, and which it leaves alone."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from cuelens.core.clips.attaching import attach_track, read_new_track
from cuelens.core.errors import CueLensError
from cuelens.core.export.part import write_part
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask, ask_all
from cuelens.core.inference.given_pictures import pictures_given_for
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.tries import setup_of
from cuelens.core.merge.merging import merge
from cuelens.core.records import Outcome, TrackFile, Verdict, VerdictSource
from cuelens.core.review import changes, steps
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, answer_writing, clips
from cuelens.core.tracks import corrections
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.readers.joint_orders import COCO
from tests.core.study.test_changed_intervals import stale_runs
from tests.core.tracks.test_pose import laid_out
from tests.support.asking import QUIET
from tests.support.clips import beeps, write_clip
from tests.support.reviewing import answer_as, answer_of, do, stored, undo
from tests.support.scenes import write_boxes

pytestmark = pytest.mark.slow

QUESTIONS = "id,video,question,A,B,answer,start,end\ncount,pour.mp4,Who waves?,Ann,Bo,A,0.2,0.6\n"
SPEECH = "WEBVTT\n\n00:01.300 --> 00:01.700\nHello.\n\n00:02.300 --> 00:02.700\nGoodbye.\n"
NAMED_SPEECH = "WEBVTT\n\n00:01.300 --> 00:01.500\n<v Ann>Hello.\n\n00:01.700 --> 00:01.900\n<v Bo>Goodbye.\n"


@pytest.fixture
def listed(path, write):
    """Imports the clips table, and returns the report's notes."""

    def listed(window="1,2", recording="kitchen/cam.mp4", other="1,2", speech=","):
        table = "clip,recording,start,end,view,speech,offset\n"
        table += f"pour,{recording},{window},exo,{speech}\npour,ego.mp4,{other},ego,,\n"
        return " ".join(import_files(path, [write("clips.csv", table)]).notes)

    return listed


@pytest.fixture
def study(tmp_path, listed, study_of):
    for name, count in (("kitchen/cam.mp4", 40), ("garage/cam.mp4", 45), ("ego.mp4", 50)):
        write_clip(tmp_path / name, count, rate=10, sound=beeps(count / 10))
    listed()
    with Study(study_of({"q.csv": QUESTIONS, "imported.csv": "id,response\ncount,A\n"})) as study:
        yield study


@pytest.fixture
def asked(study, runner, served):
    return lambda on=study, **choices: ask(on, runner, Setup(served, **{"frames": 2} | choices), 1, QUIET).name


def shifted(study, position, seconds):
    clip = clips.load(study, stored(study, 1).clip)
    return clip.row, replace(clip.views[position], offset=clip.views[position].offset + seconds)


@pytest.mark.parametrize("correction", [{"window": "2,3"}, {"window": "1.1,2.1"}, {"recording": "garage/cam.mp4"}])
def test_a_correction_makes_answers_stale_until_it_is_taken_back(study, listed, asked, correction):
    asked(frames=0), asked(view=1)
    do(study, changes.person_answer(stored(study, 1), "A", window={}), author="without video")
    answer_as(study, "tester", "count", "A")
    resting, before = {asked(), asked(interval_only=True), "tester"}, study.score()
    assert "make 3 answers stale" in listed(**correction)
    assert stale_runs(study) == resting
    assert "stale" not in listed() and study.score() == before
    steps.undo_last(study, import_only=True)
    assert stale_runs(study) == resting
    steps.undo_last(study, import_only=True)
    assert study.score() == before


def test_a_new_end_spares_answers_on_an_interval_before_it(study, listed, asked):
    asked(interval_only=True)
    whole = asked()
    listed("1,3", other="1,3")
    assert stale_runs(study) == {whole}


def test_the_same_pictures_make_nothing_stale(study, listed, asked, tmp_path):
    listed("1,", other="1,")
    asked()
    shutil.move(tmp_path / "kitchen/cam.mp4", tmp_path / "renamed.mp4")
    for window in ("1,", "1.05,", "1,4", "1,9"):
        assert "stale" not in listed(window, "renamed.mp4", other="2,")
        assert not stale_runs(study)


def test_listing_a_clip_that_was_asked_on_as_a_cut_file_makes_nothing_stale(study, study_of, runner, served, tmp_path):
    write_clip(tmp_path / "stir.mp4", 10, rate=10)
    study_of({"q.csv": QUESTIONS + "stir,stir.mp4,Who stirs?,Ann,Bo,A,,\n"})
    ask(study, runner, Setup(served, 2), 2, QUIET)
    answer_as(study, "tester", 2, "A")
    study_of({"more.csv": "clip,recording,start,end\nstir,ego.mp4,2,3\n"})
    assert len(clips.load(study, stored(study, 2).clip).views) == 2 and not stale_runs(study, "stir")


def test_asking_again_replaces_a_stale_answer_whose_verdicts_were_retired(study, listed, asked, runner, served):
    name = asked()
    answer_writing.add_verdict(study, answer_of(study, 1, name), 0, Verdict(VerdictSource.JUDGE, Outcome.RIGHT))
    mark(study, [1], study.catalog.find_run(name), verdict=Outcome.RIGHT)
    listed("2,3")
    assert stale_runs(study) == {name}
    (answer,) = ask_all(study, runner, Setup(served, 2), [1], QUIET)
    assert min(answer["frames"]) >= 20 and not stale_runs(study)


@pytest.mark.parametrize("as_step", [False, True])
def test_an_edited_offset_makes_stale_the_answers_on_that_view(study, asked, as_step):
    asked()
    name, change = asked(view=1), shifted(study, 1, 0.5)
    if as_step:
        do(study, clips.view_change(study, *change))
    else:
        with study.transaction():  # as the window stores it
            study.note(clips.view_change(study, *change))
    assert stale_runs(study) == {name}
    undo(study)
    assert not stale_runs(study)


def test_answers_that_kept_no_window_go_by_the_one_before_the_first_correction(study, listed, asked):
    asked(frames=0), asked(view=1)
    answer_as(study, "tester", "count", "A")
    name = asked()
    study.db.execute("UPDATE answers SET fields = json_remove(fields, '$.window')")
    assert "make 2 answers stale" in listed("2,3")
    listed("3,4")
    assert stale_runs(study) == {name, "tester"}
    listed()
    assert not stale_runs(study)


def test_a_part_and_a_merge_agree_with_the_study(study, listed, asked, tmp_path):
    old = asked()
    listed(recording="garage/cam.mp4")
    on_interval = asked(interval_only=True)
    write_part(study, [1], tmp_path / "part.cuelens", whole_clips=True)
    with Study(tmp_path / "part.cuelens") as part:
        in_part = asked(part, frames=3)
        merge(study, [part.path])
        assert stale_runs(part) == stale_runs(study) == {old}
        do(part, clips.view_change(part, *shifted(part, 0, 0.5)))
        merge(study, [part.path])
        assert stale_runs(part) == stale_runs(study) == {old, on_interval, in_part}


@pytest.mark.parametrize("correction", [{"window": "2,3"}, {"recording": "garage/cam.mp4"}])
@pytest.mark.parametrize("has_window", [True, False])
def test_a_correction_makes_stale_what_was_asked_with_sound_or_words_alone(
    study, listed, asked, write, correction, has_window
):
    write("words.vtt", SPEECH)
    listed(speech="words.vtt,0")
    asked(frames=0)
    sound, words = asked(frames=0, audio=True, view=1), asked(frames=0, transcript=True)
    resting = {sound, words} if "window" in correction else {sound}
    if not has_window:  # as in release 0.1.0
        study.db.execute("UPDATE answers SET fields = json_remove(fields, '$.window')")
    assert f"make {len(resting)} answer" in listed(speech="words.vtt,0", **correction)
    assert stale_runs(study) == resting
    steps.undo_last(study, import_only=True)
    assert not stale_runs(study)


def test_a_transcript_is_stale_only_if_other_words_would_be_in_it(study, listed, asked, write, tmp_path):
    write("words.vtt", SPEECH)
    listed(speech="words.vtt,0")
    whole, on_interval = asked(frames=0, transcript=True), asked(frames=0, transcript=True, interval_only=True)
    for window, stale in [("1.3,2.3", set()), ("1.4,2.4", {whole}), ("0.7,1.7", {on_interval}), ("1,2", set())]:
        listed(window, speech="words.vtt,0")
        assert stale_runs(study) == stale
    do(study, clips.view_change(study, *shifted(study, 0, -1)))  # which leaves these words where they are
    assert not stale_runs(study)
    clip = clips.load(study, stored(study, 1).clip)
    clips.change_track(study, clip.row, replace(clip.tracks[0], offset=-0.6))
    assert stale_runs(study) == {on_interval}
    write_part(study, [1], tmp_path / "part.cuelens")
    with Study(tmp_path / "part.cuelens") as part:
        assert stale_runs(part) == {on_interval}
    undo(study)
    assert not stale_runs(study)


def test_sound_and_words_that_lie_beside_the_video_follow_its_offset(study, asked, write):
    write("kitchen/cam.vtt", SPEECH)
    resting = {asked(frames=0, audio=True), asked(frames=0, transcript=True)}
    do(study, clips.view_change(study, *shifted(study, 1, -1)))
    assert not stale_runs(study)
    do(study, clips.view_change(study, *shifted(study, 0, -1)))
    assert stale_runs(study) == resting


def test_a_transcript_without_times_rests_on_no_window(study, listed, asked):
    with study.transaction():
        clips.describe(study, stored(study, 1).clip, {"transcript": "Hello."})
    asked(frames=0, transcript=True)
    listed("2,3")
    assert not stale_runs(study)


def test_sliding_a_track_makes_stale_the_answers_that_had_it_drawn(study, asked, tmp_path):
    clip = stored(study, 1).clip
    boxes = TrackFile("boxes", write_boxes(tmp_path / "p.pkl", range(14), (20, 20, 40, 40), (10, 10, 60, 80)), -1.0)
    clips.change_track(study, clip, boxes)
    asked()
    name = asked(focus="box", person=0)
    clips.change_track(study, clip, replace(boxes, offset=-1.05))  # which leaves the same box on each frame
    assert not stale_runs(study)
    clips.change_track(study, clip, replace(boxes, offset=-1.5))
    assert stale_runs(study) == {name}
    undo(study)
    assert not stale_runs(study)


def test_an_import_that_only_corrects_a_tracks_offset_can_be_undone(study, path, write):
    write("pose.json", "{}")
    for offset in (0, 0.5):
        table = f"clip,recording,start,end,pose,offset\npour,ego.mp4,1,2,pose.json,{offset}\n"
        import_files(path, [write("clips.csv", table)])
    steps.undo_last(study, import_only=True)
    assert [track.offset for track in clips.load(study, stored(study, 1).clip).tracks] == [-1]


def test_the_report_counts_the_clips_that_a_corrected_table_changed(path, write, tmp_path):
    write_clip(tmp_path / "cam.mp4", 40, rate=10)

    def changes_of(rows):
        return import_files(path, [write("clips.csv", f"clip,recording,start,end\n{rows}")]).changes

    assert changes_of("a,cam.mp4,0,1\nb,cam.mp4,1,2\n") == "2 new clips"
    assert changes_of("a,cam.mp4,0,1\nb,cam.mp4,2,3\n") == "1 changed clip"
    assert changes_of("b,cam.mp4,2,3\na,cam.mp4,0,1\n") == "nothing new"


def tracks_of(study):
    return load_tracks(clips.load(study, stored(study, 1).clip), None)


def attach(study, kind, path):
    clip = clips.load(study, stored(study, 1).clip)
    track = read_new_track(clip, kind, path)
    attach_track(study, clip, tracks_of(study), replace(track, file=replace(track.file, offset=-1.0)))


def test_a_correction_of_speech_makes_stale_exactly_the_answers_whose_words_differ(study, asked, write, tmp_path):
    write("kitchen/cam.vtt", NAMED_SPEECH)
    asked(frames=0)
    whole, on_interval = asked(frames=0, transcript=True), asked(frames=0, transcript=True, interval_only=True)
    (file,), (ann, bo) = tracks_of(study).files, tracks_of(study).turns
    for corrected, detached, stale in [
        (corrections.with_names(file, {"Ann": "Cy"}), False, {whole, on_interval}),
        (corrections.with_names(file, {"Bo": "Cy"}), False, {whole}),
        (corrections.with_names(file, {"Di": "Cy"}), False, set()),
        (corrections.reassigned(file, bo, "Ann"), False, {whole}),
        (corrections.moved(file, bo, 0.5, 0.9), False, {on_interval}),
        (corrections.moved(file, ann, 0.25, 0.5), False, set()),
        (corrections.tied(file, "Ann", ""), False, set()),
        (corrections.retyped(file, bo, "Farewell"), False, {whole}),
        (corrections.deleted(file, ann), False, {whole, on_interval}),
        (corrections.added(file, [ann, bo], replace(ann, text="Again")), False, {whole, on_interval}),
        (corrections.added(file, [ann, bo], replace(ann, text="")), False, set()),
        (file, True, {whole, on_interval}),
    ]:
        with study.transaction():
            clips.attach(study, 1, [file])
        do(study, clips.track_change(study, 1, corrected, detached=detached))
        assert stale_runs(study) == stale
        undo(study)
        assert not stale_runs(study)


def test_another_transcript_makes_answers_stale_only_if_its_words_differ(study, listed, asked, write, tmp_path):
    write("words.vtt", SPEECH), write("copy.vtt", SPEECH.replace("Goodbye", "Bye"))
    write("other.vtt", SPEECH.replace("Hello", "Hi"))
    listed(speech="words.vtt,0")
    name = asked(frames=0, transcript=True)
    assert "stale" not in listed(speech="copy.vtt,0") and not stale_runs(study)
    assert "make 1 answer stale" in listed(speech="other.vtt,0") and stale_runs(study) == {name}
    steps.undo_last(study, import_only=True)
    assert not stale_runs(study)
    (tmp_path / "better").mkdir()
    attach(study, "speech", write("better/copy.vtt", "WEBVTT\n\n00:01.300 --> 00:01.450\nHey.\n"))
    assert stale_runs(study) == {name}
    steps.undo_last(study)
    assert not stale_runs(study) and [file.path for file in tracks_of(study).files] == [tmp_path / "copy.vtt"]
    attach(study, "speech", write("who.rttm", "SPEAKER who 1 1.2 0.25 <NA> <NA> Ann <NA> <NA>\n"))
    assert stale_runs(study) == {name}
    undo(study)
    assert not stale_runs(study)


def test_a_transcript_that_is_written_over_is_asked_again_and_a_lost_one_is_not(study, listed, runner, served, write):
    def ask_again():
        return list(ask_all(study, runner, Setup(served, 0, transcript=True), [1], QUIET))

    words = write("words.vtt", SPEECH)
    listed(speech="words.vtt,0")
    assert ask_again()
    words.unlink()
    assert not ask_again()
    write("words.vtt", SPEECH.replace("Hello", "Good day"))
    assert ask_again() and not stale_runs(study)


def test_other_poses_and_boxes_make_stale_the_answers_that_had_them_drawn(study, asked, tmp_path):
    np.savez(tmp_path / "body.npz", joints=laid_out(COCO), fps=10)
    attach(study, "pose", tmp_path / "body.npz")
    attach(study, "boxes", write_boxes(tmp_path / "p.pkl", range(40), (20, 20, 40, 40), (10, 10, 60, 80)))
    for file in tracks_of(study).files:
        clips.change_track(study, 1, replace(file, verified=True, offset=-1.0))
    asked()
    drawn, boxed = {asked(pose=True)}, {asked(focus=focus, person=0) for focus in ("box", "crop")}
    boxes, pose = sorted(tracks_of(study).files, key=lambda file: file.kind)
    for file, detached, stale in [
        (replace(pose, settings={"rate": 20}), False, drawn),
        (replace(pose, settings={"up": "x"}), False, drawn),
        (replace(pose, settings={"units": "m"}), False, set()),
        (pose, True, drawn),
        (replace(boxes, settings={"label": "Ann"}), False, set()),
        (boxes, True, boxed),
    ]:
        clips.change_track(study, 1, file, detached=detached)
        assert stale_runs(study) == stale
        undo(study)
        assert not stale_runs(study)
    write_part(study, [1], tmp_path / "part.cuelens")
    with Study(tmp_path / "part.cuelens") as part:
        assert not part.check_inputs()
    write_boxes(boxes.path, range(41), (20, 20, 40, 40), (30, 10, 80, 80))
    study.check_inputs()
    assert stale_runs(study) == boxed


def test_corrections_that_release_0_1_0_left_no_record_of_are_noticed(study, listed, asked, path):
    asked(frames=0), asked(view=1)
    by_frames, by_sound = asked(), asked(frames=0, audio=True)
    study.db.execute("UPDATE answers SET fields = json_remove(fields, '$.window')")
    study.db.execute("UPDATE views SET offset = -2 WHERE position = 0")
    study.db.execute("UPDATE outcomes SET version = 'old'")
    with Study(path) as opened:
        assert stale_runs(opened) == {by_frames}
        do(opened, clips.view_change(opened, *shifted(opened, 0, 0.5)))
        assert stale_runs(opened) == {by_frames, by_sound}


@pytest.mark.parametrize("fault", ["as_video", "past_the_end"])
def test_what_release_0_1_0_asked_wrongly_is_stale(study, asked, fault):
    name = asked()
    study.db.execute("UPDATE answers SET fields = json_remove(fields, '$.window')")
    if fault == "as_video":
        study.db.execute("UPDATE answers SET fields = json_set(fields, '$.setup.as_video', json('true'))")
    else:
        study.db.execute("UPDATE views SET offset = -9")
        study.db.execute("UPDATE answers SET frames = '39' WHERE source IS NULL")
    study.check_inputs()
    assert stale_runs(study) == {name}


def test_a_long_sound_that_release_0_1_0_may_have_cut_is_stale(study, asked, monkeypatch):
    asked(frames=0, audio=True, interval_only=True)
    whole = asked(frames=0, audio=True)
    monkeypatch.setattr("cuelens.core.study.input_comparison._SOUND_THAT_ALL_HEAR", 0.9)
    study.db.execute("UPDATE answers SET fields = json_remove(fields, '$.window')")
    study.check_inputs()
    assert stale_runs(study) == {whole}


def test_another_title_makes_stale_the_answers_that_were_given_it(study, asked, write):
    def entitle(title):
        import_files(study.path, [write("q.csv", QUESTIONS.replace("end\n", "end,title\n").rstrip() + f",{title}\n")])

    entitle("Tea")
    asked(frames=0)
    with_title = asked(frames=0, title=True)
    assert not stale_runs(study)
    entitle("Tea for two")
    assert stale_runs(study) == {with_title}
    steps.undo_last(study, import_only=True)
    assert not stale_runs(study)


def test_frames_that_were_counted_in_a_cut_are_neither_shown_nor_asked_on(study, served, write):
    for name, frames in (("in_cut", "1 8"), ("in_window", "11 18"), ("whole", "1 38")):
        import_files(study.path, [write(f"{name}.csv", f"id,response,frames\ncount,A,{frames}\n")])
    question, clip = stored(study, 1).question, clips.load(study, stored(study, 1).clip)

    def frames_asked(name):
        setup = setup_of(study, answer_of(study, 1, name), question, served)
        return plan_inputs(setup, question, clip).recipe.frames

    def frames_shown(name):
        return pictures_given_for(study, answer_of(study, 1, name), clip).frames

    for frames_of in (frames_asked, frames_shown):
        assert [frames_of("in_window"), frames_of("whole")] == [(11, 18), (1, 38)]
        with pytest.raises(CueLensError, match="counted in a cut"):
            frames_of("in_cut")


def test_results_that_are_imported_into_a_part_may_count_in_its_video_or_in_the_recording(study, tmp_path, write):
    write_part(study, [1], tmp_path / "part.cuelens", whole_clips=True)
    for name, frames in (("in_cut", "1 8"), ("in_recording", "11 18")):
        import_files(tmp_path / "part.cuelens", [write(f"{name}.csv", f"id,response,frames\ncount,A,{frames}\n")])
    merge(study, [tmp_path / "part.cuelens"])
    assert [answer_of(study, 1, name).frames for name in ("in_cut", "in_recording")] == [(11, 18)] * 2
