"""How many of a run's frames lie in a question's interval, in queries and scores, and when that is unknown."""

import math
import os
from dataclasses import replace

import numpy as np
import pytest

from cuelens.core.analysis.registry import analyse
from cuelens.core.errors import CueLensError
from cuelens.core.formats.sampling import SAMPLING_RULES, Sampling
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask
from cuelens.core.inference.setup import Setup
from cuelens.core.measuring import frame_times, job
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.media.clip_frames import ClipFrames
from cuelens.core.media.footage import Footage
from cuelens.core.media.index import build_index
from cuelens.core.query.language import select
from cuelens.core.study import Study, clips, run_changes
from cuelens.core.study.answers import AnswerReader
from cuelens.core.workers.process import WorkerPool
from tests.support.asking import QUIET
from tests.support.clips import write_clip
from tests.support.reviewing import do, revise, stored, undo

# The video has 10 frames a second, so frame 12 is on screen from 1.2 s to 1.3 s.
QUESTIONS = """id,video,question,A,B,answer,start,end
early,walk.mp4,Who waves first?,Ann,Bo,A,0.25,1.0
late,walk.mp4,Who waves last?,Ann,Bo,A,3.0,
whole,walk.mp4,Who sits?,Ann,Bo,A,,
past,walk.mp4,Who leaves?,Ann,Bo,A,9,12
lost,lost.mp4,Who nods?,Ann,Bo,A,0,1
"""
IDS = ("early", "late", "whole", "past", "lost")


def answers(reply, frames=None):
    header, cell = ("", "") if frames is None else (",frames", f",{frames}")
    return f"id,response{header}\n" + "".join(f"{name},{reply}{cell}\n" for name in IDS)


def measure(study):
    with WorkerPool() as workers:
        list(job.measure(study, [frame_times.MEASURE], None, MeasureTools(workers, QUIET)))


def counts(study, run):
    """Returns the known counts by the question's id."""
    with study.reading():
        catalog = study.catalog
        values = catalog.frames_in_interval(catalog.find_run(run)).tolist()
        return {catalog.column("id").at(row): value for row, value in enumerate(values, 1) if not math.isnan(value)}


def selected(study, query):
    with study.reading():
        return {study.catalog.column("id").at(row) for row in select(study.catalog, query)}


@pytest.fixture
def unmeasured(tmp_path, study_of):
    write_clip(tmp_path / "walk.mp4", 40, rate=10)
    files = {"q.csv": QUESTIONS, "dense.csv": answers("A", "1 2 10 11 39"), "middle.csv": answers("B", "[20]")}
    with Study(study_of(files | {"blind.csv": answers("B", ""), "silent.csv": answers("A")})) as study:
        yield study


@pytest.fixture
def study(unmeasured):
    measure(unmeasured)
    return unmeasured


def test_a_frame_counts_if_it_is_on_screen_during_the_interval(study):
    assert counts(study, "dense") == {"early": 2, "late": 1}
    assert counts(study, "middle") == {"early": 0, "late": 0}
    assert counts(study, "blind") == counts(study, "silent") == {}


def test_queries_take_numbers_ranges_all_and_any(study):
    for value, expected in {
        "middle=0": {"early", "late"},
        "dense=0": set(),
        "dense=2..": {"early"},
        "dense=>=1": {"early", "late"},
        "dense<2": {"late"},
        "dense=1,middle=5": {"late"},
        "any=2": {"early"},
        "all=0": set(),
        "all=0..1": {"late"},
        "blind=0": set(),
    }.items():
        assert selected(study, f"frames_in_interval:{value}") == expected, value
    for value in ("0", "dense", "dense=few", "dense=0,1"):
        with pytest.raises(CueLensError, match="needs a run and a number"):
            selected(study, f"frames_in_interval:{value}")


def test_before_measuring_the_counts_are_unknown_and_a_query_says_what_to_do(unmeasured):
    assert counts(unmeasured, "dense") == {}
    with pytest.raises(CueLensError, match="Measure the clips"):
        selected(unmeasured, "frames_in_interval:any=0")


def test_scores_split_each_run_by_its_own_counts(study):
    expected = {("dense", "1"): 1, ("dense", "2"): 1, ("dense", ""): 3, ("middle", "0"): 2, ("middle", ""): 3}
    expected |= {("blind", ""): 5, ("silent", ""): 5}
    assert {(row["run"], row["group"]): row["total"] for row in study.score(by="frames_in_interval")} == expected
    entries = analyse(study, "scoreboard", by="frames_in_interval")["scoreboard"]
    sliced = [entry for entry in entries if entry["column"] == "frames_in_interval"]
    assert {(entry["run"], entry["group"].replace("(unknown)", "")): entry["total"] for entry in sliced} == expected
    assert {entry["accuracy"] for entry in sliced if entry["run"] == "middle"} == {0}


def test_reconstructed_frames_count_and_say_so(study):
    run_changes.describe(study, study.catalog.find_run("silent"), {"frames": 4, "sampling": "middle"})  # 5 15 25 35
    assert counts(study, "silent") == {"early": 1, "late": 1}
    marked = {(row["run"], row["group"]) for row in study.score(by="frames_in_interval") if row["reconstructed"]}
    assert marked == {("silent", "1")}


def test_counts_follow_a_changed_interval_at_once(study):
    revise(study, "early", start=1.9, end=2.1)
    revise(study, "whole", start=0.0, end=0.2)
    assert counts(study, "middle") == {"early": 1, "late": 0, "whole": 0}
    undo(study), undo(study)
    assert counts(study, "middle") == {"early": 0, "late": 0}


def test_a_stale_answer_has_no_count(study):
    revise(study, "early", text="Who claps first?")
    assert counts(study, "dense") == {"late": 1}


def test_a_changed_offset_or_video_leaves_no_count_until_it_is_measured(study, tmp_path):
    clip = clips.load(study, stored(study, "early").clip)
    do(study, clips.view_change(study, clip.row, replace(clip.views[0], offset=-1.5)))
    assert counts(study, "middle") == {}
    measure(study)
    assert counts(study, "middle") == {"early": 1}  # the video now ends before the late interval
    undo(study)
    measure(study)
    write_clip(tmp_path / "walk.mp4", 120, rate=30)
    os.utime(tmp_path / "walk.mp4", (1, 1))
    assert counts(study, "middle") == {}
    measure(study)
    assert counts(study, "middle") == {"early": 1, "late": 0}


def test_repeats_must_agree_and_a_later_attempt_replaces_the_earlier(study, write):
    table = "id,repeat,response,frames\nearly,0,A,3\nearly,1,A,4\nlate,0,A,3\nlate,1,A,35\n"
    import_files(study.path, [write("folds.csv", table)])
    assert counts(study, "folds") == {"early": 1}
    import_files(study.path, [write("middle.csv", answers("A", "5 6"))])
    assert counts(study, "middle") == {"early": 2, "late": 0}


def test_numbers_far_past_the_videos_end_are_not_counted(study, write):
    import_files(study.path, [write("other-rate.csv", answers("A", "5 60 119"))])
    assert counts(study, "other-rate") == {}


def test_an_imported_column_of_the_same_name_comes_first(study_of):
    with Study(study_of({"q.csv": "id,question,answer,frames_in_interval\na,Who?,Ann,3\nb,Why?,No,0\n"})) as study:
        assert selected(study, "frames_in_interval:0") == {"b"}


def test_frames_counted_in_a_cut_of_a_window_are_not_taken_for_a_missed_interval(tmp_path, study_of):
    write_clip(tmp_path / "long.mp4", 100, rate=10)
    files = {
        "clips.csv": "clip,recording,start,end\nlater,long.mp4,4,8\n",
        "q.csv": "id,video,question,A,B,answer,start,end\nq,later,Who waves?,Ann,Bo,A,1,2\n",
        "in-recording.csv": "id,response,frames\nq,A,40 55 79\n",
        "in-cut.csv": "id,response,frames\nq,B,0 15 39\n",
    }
    with Study(study_of(files)) as study:
        measure(study)
        assert (counts(study, "in-recording"), counts(study, "in-cut")) == ({"q": 1}, {})


def test_each_view_of_a_window_has_its_own_frames(tmp_path, path, write, study_of, runner, served):
    write_clip(tmp_path / "exo.mp4", 60, rate=10)
    write_clip(tmp_path / "ego.mp4", 150, rate=25)
    table = "clip,recording,start,end,view\npour,exo.mp4,2,6,exo\npour,ego.mp4,1,5,ego\n"
    import_files(path, [write("clips.csv", table)])
    files = {"q.csv": "id,video,question,A,B,answer,start,end\nq,pour,Who?,Ann,Bo,A,1.02,2.9\n"}
    with Study(study_of(files | {"imported.csv": "id,response,frames\nq,A,15 29 30 45 55\n"})) as study:
        setups = [{"frames": 4}, {"frames": 4, "view": 1}, {"frames": 30, "view": 1, "interval_only": True}]
        names = [ask(study, runner, Setup(served, **setup), 1, QUIET).name for setup in setups]
        measure(study)
        assert [counts(study, name)["q"] for name in ("imported", *names)] == [2, 2, 2, 30]


def test_the_quick_reader_gives_the_frames_that_the_timeline_draws(study):
    run_changes.describe(study, study.catalog.find_run("silent"), {"frames": 3, "sampling": "mvbench"})
    with study.reading():
        clip, seen = clips.load(study, stored(study, "early").clip), study.catalog.seen_frames
        footage = Footage(clip.views[0].path, build_index(clip.views[0].path), 0)
        for run in study.catalog.runs:
            given = seen.given(run)
            for answer in AnswerReader(study.db, [1, 2, 3, 4]).answers(run):
                (frames,) = given[answer.question - 1]
                assert seen.numbers(answer.question - 1, frames) == answer.frames_in(footage, clip)


def test_stored_frame_times_give_what_the_video_does_at_an_uneven_rate(tmp_path):
    generator = np.random.default_rng(0)
    video = write_clip(tmp_path / "uneven.mp4", times=np.cumsum(generator.integers(30, 400, 90)) / 3000)
    index = build_index(video)
    for offset, window in [(0, None), (0.4, None), (-1.234, None), (-2.01, 1.7), (0.5, 2), (-5, 30)]:
        frames = ClipFrames.from_json(ClipFrames.of(Footage(video, index, offset), window).as_json())
        assert frames.times.tolist() == index.times[frames.first :][: len(frames.times)].tolist()
        for rule in (*SAMPLING_RULES, "2fps", "qwen-2fps"):
            for sampling in (Sampling(rule, 8), Sampling(rule, 4, (0.6, 1.5))):
                assert sampling.of_clip(frames, offset, window) == sampling.of_clip(index, offset, window)
