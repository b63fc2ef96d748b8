"""Measured values are ordinary fields, disturb nothing else, and never outlive what they were measured on."""

import csv
import shutil
from dataclasses import replace

import pytest

from cuelens.core.batches import MeasureBatch, batch_from_dict
from cuelens.core.errors import Cancelled
from cuelens.core.export.cleaned import write_questions
from cuelens.core.export.part import write_part
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.measuring import job
from cuelens.core.measuring.report import measures_of
from cuelens.core.merge.merging import merge
from cuelens.core.query.language import select
from cuelens.core.review import changes, steps
from cuelens.core.study import Study, clips, questions
from cuelens.core.workers.progress import ProgressReporter
from tests.support.clips import write_clip
from tests.support.footage import measured, measuring
from tests.support.studies import QUESTIONS


@pytest.fixture
def folder(tmp_path, sample_folder):
    return shutil.copytree(sample_folder, tmp_path / "files")


@pytest.fixture
def study(folder):
    import_files(folder / "s.cuelens", [folder])
    with Study(folder / "s.cuelens") as study:
        list(measuring(study))
        yield study


def values(study, field):
    """Of the two questions on the squat clip, and then the two on the talk clip."""
    with study.reading():
        return [study.catalog.column(field).at(row) for row in range(1, study.catalog.size + 1)]


def selected(study, query):
    with study.reading():
        return select(study.catalog, query).tolist()


def left(study):
    return [work.count for work in job.unmeasured(study) if not work.needs_models]


def commit(study, *made):
    steps.commit(study, steps.step_of(made))


def test_measured_fields_serve_queries_and_scores(study):
    assert selected(study, "clip_repetitions:2 clip_people:1") == [1, 2]
    assert selected(study, "clip_speakers:>1 clip_loudness:-30..-5") == [3, 4]
    assert values(study, "clip_interval_share") == ["0.75", "0.15", "0.25", ""]
    assert {entry["group"] for entry in study.score(by="clip_speakers")} == {"", "2"}
    assert left(study) == []


def test_measuring_changes_no_answer_and_keeps_what_has_been_read_of_the_questions(sample):
    with Study(sample) as study, Study(sample) as window:
        before, tasks = window.rows(), window.catalog.column("task")
        list(measuring(study))
        assert window.rows() == before
        assert window.catalog.column("task") is tasks
        assert values(window, "clip_length") == ["4"] * 4


def test_a_replaced_video_is_blank_until_it_is_measured_again(study, folder):
    write_clip(folder / "clips/talk.mp4", 60)
    assert values(study, "clip_length") == ["4", "4", "", ""]
    assert [value.name for value in measures_of(study, 3).values if value.name.startswith("clip_")] == []
    assert left(study) == [1]
    list(measuring(study))
    assert values(study, "clip_length") == ["4", "4", "2", "2"]
    assert values(study, "clip_loudness") == [""] * 4


def test_a_changed_or_new_track_file_blanks_only_what_comes_from_tracks(study, folder):
    (folder / "clips/talk.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\n<v One>Alone\n")
    (folder / "clips/squat.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nDown\n")
    assert values(study, "clip_speech") == values(study, "clip_people") == [""] * 4
    assert values(study, "clip_length") == ["4"] * 4
    list(measuring(study))
    assert values(study, "clip_speech") == ["0.5", "0.5", "0.25", "0.25"]


def test_a_reviewer_s_correction_counts_and_its_undo_is_measured_again(study):
    talk = clips.load(study, questions.load(study.db)[3].clip)
    clips.change_track(study, talk.row, replace(talk.tracks[0], settings={"names": {"Two": "One"}}))
    assert values(study, "clip_speakers") == [""] * 4
    list(measuring(study))
    assert values(study, "clip_speakers") == ["", "", "1", "1"]
    steps.undo_last(study)
    assert values(study, "clip_speakers") == [""] * 4


def test_a_slid_view_is_blank_and_an_undo_brings_its_values_back(study):
    squat = clips.load(study, questions.load(study.db)[1].clip)
    commit(study, clips.view_change(study, squat.row, replace(squat.views[0], offset=-1.0)))
    assert values(study, "clip_length") == ["", "", "4", "4"]
    steps.undo_last(study)
    assert values(study, "clip_length") == ["4"] * 4


def test_a_corrected_window_is_blank(tmp_path, study_of):
    write_clip(tmp_path / "long.mp4")
    table = "clip,recording,start,end\na,long.mp4,0,2\nb,long.mp4,2,4\n"
    path = study_of({"clips.csv": table, "questions.csv": "id,video,question,answer\n1,a,Why?,So\n2,b,How?,So\n"})
    measured(path)
    study_of({"clips.csv": table.replace("2,4", "1,3")})
    with Study(path) as study:
        assert values(study, "clip_length") == ["2", ""]


def test_the_interval_s_share_follows_the_interval(study):
    question = questions.load(study.db)[1].question
    commit(study, *changes.revision(study.db, 1, replace(question, start=3.0, end=None)))
    assert values(study, "clip_interval_share")[0] == "0.25"


def test_broken_and_missing_clips_are_blank_with_their_causes_until_they_change(folder):
    whole = (folder / "clips/squat.mp4").read_bytes()
    (folder / "questions.csv").write_text(QUESTIONS + "lost,clips/lost.mp4,Tone,Who?,,,,,Nobody,,,1\n")
    import_files(folder / "s.cuelens", [folder])
    (folder / "clips/squat.mp4").write_bytes(whole[: len(whole) // 2])
    warnings = []
    with Study(folder / "s.cuelens") as study:
        list(measuring(study, ProgressReporter(warn=warnings.append)))
        assert values(study, "clip_length") == ["", "", "4", "4", ""]
        assert selected(study, "is:broken_clip") == [1, 2, 5]
        assert selected(study, 'clip_problem:"*not found*"') == [5]
        assert warnings == [measures_of(study, row).problem for row in (1, 5)]
        assert "cut off" in warnings[0]
        assert left(study) == []
        (folder / "clips/squat.mp4").write_bytes(whole)
        assert selected(study, "is:broken_clip") == [5]
        list(measuring(study))
        assert values(study, "clip_repetitions")[0] == "2"


def test_an_imported_column_keeps_its_name(study, folder):
    (folder / "questions.csv").write_text(QUESTIONS.replace("difficulty", "Clip Length"))
    import_files(study.path, [folder / "questions.csv"])
    assert values(study, "clip_length") == ["3", "1", "2", "10"]
    assert values(study, "measured_clip_length") == ["4"] * 4
    assert measures_of(study, 1).values[0].name == "measured_clip_length"


def test_measures_outlast_a_re_import_an_undone_import_a_merge_and_a_move(study, folder, tmp_path):
    import_files(study.path, [folder / "questions.csv"])
    study.save_as(tmp_path / "copy.cuelens")
    merge(study, [tmp_path / "copy.cuelens"])
    assert values(study, "clip_people") == ["1", "1", "", ""]
    write_clip(folder / "more.mp4", 30)
    (folder / "more.csv").write_text("id,video,question,answer\nnew,more.mp4,Why?,So\n")
    import_files(study.path, [folder / "more.csv"])
    list(measuring(study))
    steps.undo_last(study)
    assert values(study, "clip_length") == ["4"] * 4
    steps.undo_last(study, redo=True)
    assert values(study, "clip_length") == [*["4"] * 4, "1"]
    with Study(shutil.copytree(folder, tmp_path / "moved") / "s.cuelens") as moved:
        assert values(moved, "clip_people") == ["1", "1", "", "", ""]


def test_tables_have_the_measures_and_question_files_do_not(study, tmp_path):
    write_table(study, [3], tmp_path / "reviews.csv")
    with (tmp_path / "reviews.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["clip_speakers"], row["clip_people"], float(row["clip_loudness"]) < 0) == ("2", "", True)
    before = study.catalog.field_names
    import_files(study.path, [tmp_path / "reviews.csv"])
    study.refresh()
    assert study.catalog.field_names == before
    write_questions(study, [1, 2, 3, 4], tmp_path / "cleaned.csv")
    assert "clip_" not in (tmp_path / "cleaned.csv").read_text()


def test_a_part_that_holds_only_a_stretch_of_a_clip_is_not_measured_as_if_it_were_whole(tmp_path, study_of):
    write_clip(tmp_path / "long.mp4", 200, rate=5)
    path = study_of({"questions.csv": "id,video,question,answer,start,end\n1,long.mp4,Why?,So,20,21\n"})
    with Study(path) as study:
        list(measuring(study))
        write_part(study, [1], tmp_path / "part.cuelens")
        (entry,) = measured(tmp_path / "part.cuelens").values()
        assert entry["clip_length"] is None
        assert "only stretches" in entry["clip_problem"]
        merge(study, [tmp_path / "part.cuelens"])
        assert values(study, "clip_length") == ["40"]


def test_a_cancelled_batch_keeps_its_finished_clips_and_resumes(sample, runner):
    done = []
    reporter = ProgressReporter(cancelled=lambda: (1, 2) in done, progress=lambda *counts: done.append(counts))
    batch = MeasureBatch("Measures", [1, 2, 3, 4], ("length",))
    with Study(sample) as study:
        with pytest.raises(Cancelled):
            list(batch.run(study, runner, reporter))
        assert values(study, "clip_length") == ["4", "4", "", ""]
        done.clear()
        list(batch_from_dict(batch.as_dict()).run(study, runner, reporter))
        assert (values(study, "clip_length"), done[-1]) == (["4"] * 4, (1, 1))
