"""Signals and spans that a script adds are kept, replaced, undone, merged, measured and exported."""

import shutil

import numpy as np
import pytest

import cuelens
from cuelens.core.analysis.registry import analyse
from cuelens.core.cases import Extras
from cuelens.core.clips.loading import open_clip
from cuelens.core.errors import CueLensError
from cuelens.core.export import exporting
from cuelens.core.export.part import write_part
from cuelens.core.importing import import_files
from cuelens.core.measuring.job import measure_signals, unmeasured
from cuelens.core.measuring.report import measures_of
from cuelens.core.media.recording import RecordingCache
from cuelens.core.merge.merging import merge
from cuelens.core.review import spans, steps
from cuelens.core.study import Study, added_tracks, clips, operations
from cuelens.core.study.fingerprints import Fingerprinter, read_inputs
from cuelens.core.tracks import Signal, Span, read_spans
from cuelens.core.tracks.kinds.signals import Signals
from cuelens.core.tracks.kinds.spans import SpanTiers
from cuelens.core.workers.progress import ProgressReporter
from tests.support.clips import write_clip
from tests.support.reviewing import do
from tests.support.studies import run_cli

RAMP = np.arange(120.0)  # a value for each frame of squat.mp4
WAVES = [{"start": 0.25, "end": 1, "label": "wave"}, {"start": 2.25, "end": 2.5, "label": "<nod>"}]


@pytest.fixture
def study(sample):
    with cuelens.open(sample) as opened:
        yield opened


def clip_row(study, name="squat"):
    return next(row for row, other in clips.names(study).items() if other == name)


def shown(study, name="squat"):
    """Returns a clip's signals by title, and its spans."""
    tracks = open_clip(clips.load(study, clip_row(study, name)), RecordingCache()).tracks
    assert not tracks.problems
    signals = [signal for track in tracks.of_kind(Signals) for signal in track.signals]
    assert len({signal.title for signal in signals}) == len(signals)
    return {each.title: each for each in signals}, [span for track in tracks.of_kind(SpanTiers) for span in track.spans]


def field(study, name):
    with study.reading():
        column = study.catalog.column(name)
        return [column.values[code] for code in column.codes]


def test_each_sort_of_table_lands_on_the_videos_frames(study, sample_folder):
    pandas = pytest.importorskip("pandas")
    study.add_track("squat", RAMP, name="ramp", run="alpha")
    study.add_track(sample_folder / "clips" / "squat.mp4", pandas.DataFrame({"frame": [0, 30], "a": [1, None]}))
    study.add_track("hand", pandas.Series([5, 6], pandas.to_timedelta([0, 1], "s"), name="b"), person=2)
    study.add_track("squat.mp4", {"time": [0, 1], "c": np.float32([7, 8])})
    study.add_track("squat", [Signal("d", np.array([0.0, 1.0]), np.array([1.0, 2.0]), unit="m")])
    study.add_track("squat", ([0, 1], [3, 4]), name="e")
    study.add_track("squat", {"time": [0, 1], "speed (m/s)": [3, 4]}, name="f")
    study.add_track("squat", [tuple(row.values()) for row in WAVES], name="gesture")
    study.add_track("talk", ["calm"] * 25 + [""] * 75, name="mood")
    assert shown(study, "talk")[1] == [Span("mood", 0, 1, "calm")]
    signals, found = shown(study)
    assert sorted(signals) == ["a", "b (person 2)", "c", "d", "e", "f", "ramp (alpha)"]
    np.testing.assert_allclose(signals.pop("ramp (alpha)").times, RAMP / 30, atol=1e-6)
    assert all(signal.times.tolist() == [0, 1] for signal in signals.values())
    assert found == [Span("gesture", 0.25, 1, "wave"), Span("gesture", 2.25, 2.5, "<nod>")]


def test_a_table_of_several_clips_is_shared_out_from_memory_and_from_a_file(study, write):
    study.add_track(None, [{"video": f"{name}.mp4", "frame": 25, "a": 1} for name in ("squat", "talk")])
    import_files(study.path, [write("all.csv", "clip,time,b\nsquat,0,1\nsquat,1,2\ntalk,0,3\nelse,0,4\n")])
    study.refresh()
    squat, talk = shown(study)[0], shown(study, "talk")[0]
    assert (round(squat["a"].times[0], 3), talk["a"].times[0]) == (0.833, 1)
    assert (squat["b"].values.tolist(), talk["b"].values.tolist()) == ([1, 2], [3])


def test_adding_again_replaces_and_undo_brings_back(study):
    study.add_track("squat", {"a": RAMP, "b": RAMP})
    count = len(operations.load(study.db))
    study.add_track("squat", {"a": RAMP, "b": RAMP})
    assert len(operations.load(study.db)) == count
    study.add_track("squat", {"a": RAMP + 1})
    study.add_track("squat", {"a": RAMP + 2})
    assert {title: signal.values[0] for title, signal in shown(study)[0].items()} == {"a": 2, "b": 0}
    for expected in ({"a": 1, "b": 0}, {"a": 0, "b": 0}, {}):
        steps.undo_last(study)
        assert {title: signal.values[0] for title, signal in shown(study)[0].items()} == expected


def test_a_file_is_attached_once_however_often_it_is_named(study, write):
    path = write("gaze.csv", "id,start,end,label\n1,0,1,away\n")
    study.add_track("squat", path)
    study.add_track("squat", str(path), person="Ana")
    assert shown(study)[1] == [Span("gaze", 0, 1, "away", "Ana")]
    study.add_track("squat", write("hands.csv", "start,end,label\n0,1,up\n"))
    study.add_track("squat", write("newer/gaze.csv", "start,end,label\n0,2,down\n"))
    assert {span.label for span in shown(study)[1]} == {"up", "down"}


@pytest.mark.parametrize(
    ("clip", "table", "words"),
    [
        ("squat", RAMP[:50], "50 rows and no times, and the video has 120 frames"),
        ("squat", {"time": [0, 1], "a": [1]}, "differ in length"),
        ("squat", [{"time": 0, "a": 1}, {"a": 2}], "The table, row 2: it has no time"),
        ("squat", {"time": [0, 1000, 2000], "a": [1, 2, 3]}, "may not count seconds"),
        ("squat", [{"id": "count", "response": "B"}], "holds questions or answers"),
        ("squat", [], "no rows"),
        ("squat", 7, "is no table"),
        ("squat", "missing.csv", "no such file"),
        ("nowhere", RAMP, 'no clip, video or question with a clip that is called "nowhere"'),
        (None, {"clip": ["squat", "talk"], "start": [0, 2], "end": [1, 1]}, "row 2: it ends at 1 s"),
    ],
)
def test_a_bad_table_changes_nothing(study, clip, table, words):
    before = study.path.read_bytes()
    with pytest.raises(CueLensError, match=words):
        study.add_track(clip, table)
    assert study.path.read_bytes() == before


def test_what_was_added_goes_with_the_study_file_and_its_copies(study, tmp_path):
    study.add_track("squat", RAMP, name="a")
    (tmp_path / "else").mkdir()
    study.save_as(copy := tmp_path / "else" / "copy.cuelens")
    with cuelens.open(copy) as other:
        other.add_track("squat", RAMP + 1, name="a")
        other.add_track("squat", WAVES)
    merge(study, [copy])
    copy.unlink()
    shutil.rmtree(added_tracks.unpacked_path("any").parent)
    signals, found = shown(study)
    assert (signals["a"].values[0], len(found)) == (1, 2)


def test_a_window_into_a_recording_keeps_its_signal_on_its_frames_in_a_part_and_after_an_import(path, write):
    write_clip(path.with_name("long.mp4"), 150, rate=5)
    questions = write("q.csv", "id,video,question,answer,start,end\nq,mid,What?,x,8,9\n")
    import_files(path, [write("clips.csv", "clip,recording,start,end\nmid,long.mp4,10,30\n"), questions])
    with cuelens.open(path) as study:
        study.add_track("mid", np.arange(100) / 5, name="seconds")
        study.add_track("mid", [Span("t", 0, 1, "before"), Span("t", 1, 8.5, "into")])
        write_part(study, [1], path.with_name("part.cuelens"))
        with Study(path.with_name("part.cuelens")) as part:
            signals, (span,) = shown(part, "mid")
        times = signals["seconds"].times
        np.testing.assert_allclose(signals["seconds"].values, times, atol=1e-6)
        assert 1 < times[0] < times[-1] < 15
        assert (span.start, span.end) == (6.5, 8.5)
        merge(study, [path.with_name("part.cuelens")])
        import_files(path, [write("clips.csv", "clip,recording,start,end\nmid,long.mp4,10,30\n\n")])
        study.refresh()
        assert len(shown(study, "mid")[0]["seconds"].values) == 100


def test_signals_and_spans_are_measured_over_each_questions_interval_and_kept_current(study):
    study.add_track("squat", RAMP, name="Ramp up")
    study.add_track("squat", WAVES, name="gesture")
    assert field(study, "signal_ramp_up") == ["59.5", "68.5", "", ""]
    assert field(study, "signal_ramp_up_max") == ["104", "77", "", ""]
    assert field(study, "span_gesture") == ["0.25", "0.417", "", ""]
    assert field(study, "span_gesture_label") == ["wave", "<nod>", "", ""]
    assert [value.words for value in measures_of(study, 1).values] == ["ramp_up 59.5", "gesture 0.25"]
    do(study, *spans.additions(study.db, {clip_row(study): [Span("blur", 0, 1, "")]}))
    assert field(study, "signal_ramp_up") == [""] * 4
    assert "signals" in [measure.name for measure in unmeasured(study)[0].measures]
    measure_signals(study, ProgressReporter(warn=pytest.fail))
    assert field(study, "span_blur_count") == ["1", "0", "", ""]


def test_a_signal_follows_its_run_to_a_new_name_and_leaves_other_measures_and_evidence_alone(study):
    def fingerprint():
        return Fingerprinter(study.path.parent).take(read_inputs(study.db)[clip_row(study)])

    before = fingerprint()
    study.add_track("squat", RAMP, name="attention", run="alpha")
    assert fingerprint().tracks == before.tracks
    study.change_run("alpha", name="beta")
    assert list(shown(study)[0]) == ["attention (beta)"]
    assert field(study, "run_alpha_signal_attention") == [""] * 4


def test_a_part_does_not_hold_the_folder_in_the_name_of_a_signals_run(study, tmp_path):
    study.change_run("alpha", name="/home/private/alpha")
    study.add_track("squat", RAMP, name="a", run="/home/private/alpha")
    study.add_track("squat", {"time": [0, 1], "b": [1, 2], "run": "/home/private/alpha"})
    assert {signal.run for signal in shown(study)[0].values()} == {"/home/private/alpha"}
    (tmp_path / "out").mkdir()
    write_part(study, [1], tmp_path / "out" / "part.cuelens")
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not any(b"private" in path.read_bytes() + path.name.encode() for path in written)
    with Study(tmp_path / "out" / "part.cuelens") as part:
        assert sorted(shown(part)[0]) == ["a (alpha)", "b (alpha)"]


def test_a_runs_signal_makes_findings_about_that_run_only(path, write):
    fails = [number % 3 == 0 for number in range(90)]
    questions = "".join(f"q{number},v{number}.mp4,Who?,Ana,Bo,A\n" for number in range(90))
    answers = "id,response\n" + "".join(f"q{number},{'AB'[wrong]}\n" for number, wrong in enumerate(fails))
    files = {"q.csv": "id,video,question,A,B,answer\n" + questions, "mine.csv": answers, "other.csv": answers + "\n"}
    import_files(path, [write(name, text) for name, text in files.items()])
    rows = [{"clip": f"v{number}", "time": 0, "attention": 0.1 if wrong else 0.9} for number, wrong in enumerate(fails)]
    with cuelens.open(path) as study:
        study.add_track(None, rows, run="mine")
        queries = {
            run: [entry["query"] for entry in analyse(study, "findings", runs=[run])["findings"]]
            for run in ("mine", "other")
        }
    assert "run_mine_signal_attention" in queries["mine"][0]
    assert not any("attention" in query for query in queries["other"])


def test_a_page_has_the_signals_and_spans_of_its_stretch_and_its_runs(study, tmp_path):
    study.add_track("squat", RAMP, name="ramp")
    study.add_track("squat", RAMP, name="secret", run="blind")
    study.add_track("squat", [*WAVES, {"start": 0, "end": 0.25, "label": "early"}])
    do(study, *spans.additions(study.db, {clip_row(study): [Span("mine", 2, 3, "blurred")]}))

    def page(extras=None):
        slides, runs = exporting.select_slides(study, "", "hand", None), [study.catalog.find_run("alpha")]
        exporting.export(study, exporting.ExportRequest(slides, tmp_path / "a.html", runs=runs, extras=extras))
        return (tmp_path / "a.html").read_text()

    text = page()
    assert all(words in text for words in ('aria-label="ramp"', "15 to 119", "&lt;nod&gt;", ">blurred<"))
    assert not any(words in text for words in ("secret", ">early<"))
    assert ">blurred<" not in page(Extras(signal_names=("ramp",)))


def test_a_runs_signal_for_one_question_is_not_that_of_the_clips_other_questions(study):
    def means():
        return [question["fields"].get("run_alpha_signal_attention") for question in study.questions()[:2]]

    def add(clip, value):
        study.add_track(clip, np.full(120, value), name="attention", run="alpha")

    add("count", 1)
    assert means() == ["1", None]
    add(study.questions()[1], 2)
    add("count", 31)
    assert means() == ["31", "2"]
    study.export(page := study.path.with_name("page.html"), question="hand", run="alpha")
    assert "2 to 2" in page.read_text() and "31 to 31" not in page.read_text()
    add("squat", 4)
    assert means() == ["4", "4"]
    add("hand", 5)
    assert means() == ["4", "5"]


def test_a_loop_over_a_clips_questions_cannot_overwrite_the_clips_signal(study):
    for question in ("count", "hand"):
        study.add_track(question, RAMP, name="motion")
    study.add_track("count", RAMP + 1, name="motion")
    with pytest.raises(CueLensError, match='another "motion" from count'):
        study.add_track("hand", RAMP + 2, name="motion")
    assert shown(study)[0]["motion"].values[0] == 1


def test_rows_out_of_order_are_not_taken_for_frames(study):
    series = pytest.importorskip("pandas").Series(RAMP, name="ramp").sort_values(ascending=False)
    with pytest.raises(CueLensError, match="out of order"):
        study.add_track("squat", series)


def test_queries_see_signals_after_an_import_a_rename_an_undo_and_a_new_span(study, write):
    def selected(query):
        return {row["question"] for row in study.rows(query)}

    study.import_files(write("squat.gaze.csv", "time,gaze,run\n1,1,alpha\n2.2,5,alpha\n"))
    assert selected("run_alpha_signal_gaze:>4") == {"hand"}
    study.change_run("alpha", name="beta")
    assert selected("run_beta_signal_gaze:>4") == {"hand"}
    study.add_track("squat", RAMP, name="later", run="alpha")  # of a run that is yet to come
    assert set(shown(study)[0]) == {"gaze (beta)", "later (alpha)"}
    study.add_track("squat", RAMP, name="ramp")
    study.add_track("squat", -RAMP, name="ramp")
    study.undo()
    assert selected("signal_ramp:>0") == {"count", "hand"}
    study.add_spans("squat", [(0.5, 1, "down")], tier="phase")
    assert study.to_pandas("id:count")["span_phase_count"].iloc[0] == 1


def test_the_command_measures_an_imported_signal_before_it_looks_for_findings(study, write):
    study.import_files(write("squat.gaze.csv", "time,gaze\n1,1\n2.2,5\n"))
    assert run_cli("analyse", study.path, "findings").returncode == 0
    assert field(study, "signal_gaze") == ["3", "5", "", ""]


def test_a_part_and_an_elan_file_hold_a_runs_spans_only_for_their_own_questions(study, tmp_path):
    for question in ("count", "hand"):
        study.add_track(question, [(2, 2.5, f"of {question}")], name="cited", run="alpha")
    study.export(tmp_path / "both.eaf", "clip:squat")
    assert [
        span.tier.split(" (")[0] for span in sorted(read_spans(tmp_path / "both.eaf"), key=lambda span: span.label)
    ] == ["cited for count", "cited for hand"]
    study.export(tmp_path / "one.eaf", question="hand")
    write_part(study, [2], tmp_path / "part.cuelens", whole_clips=True)
    with Study(tmp_path / "part.cuelens") as part:
        assert [span.label for span in (*shown(part)[1], *read_spans(tmp_path / "one.eaf"))] == ["of hand"] * 2
