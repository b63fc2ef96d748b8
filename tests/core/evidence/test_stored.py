"""Evidence is stored as it comes, and is shown only while its answer, question and clip are what they were."""

import shutil
from dataclasses import replace
from itertools import islice

import pytest

from cuelens.app.cli import main
from cuelens.core.errors import CueLensError
from cuelens.core.evidence.job import EvidenceJob
from cuelens.core.evidence.marks import marks_of
from cuelens.core.evidence.pictures import pictures_of_pass
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.evidence.sentences import sentences_of
from cuelens.core.evidence.stored import current_evidence
from cuelens.core.inference.model import Model
from cuelens.core.merge.merging import merge
from cuelens.core.review import changes, steps
from cuelens.core.study import Study
from tests.support.asking import QUIET, answer_of, question_of
from tests.support.cues import FLAGS, QUESTIONS, LookingBackend, write_cue
from tests.support.estimates import posed, seen

LOOKER = Model("looker", backend="looking")


@pytest.fixture
def cli(planted, write):
    cli = planted(QUESTIONS + "other,clip.mp4,And here?,No,Yes,B\n", frames=[17])
    cli("import", write("theirs.csv", "id,response,frames\nq,B,7 17 27 37\n"))
    return cli


def kinds(path, run="theirs"):
    with Study(path) as study:
        return sorted(evidence.kind for evidence in current_evidence(study, answer_of(study, "q", run)))


def test_stopped_work_is_kept_and_goes_on_from_there(cli, path, runner):
    with Study(path) as study:
        answer = answer_of(study, "q", "theirs")
        job = EvidenceJob(study, answer, LOOKER, EvidenceKind.FRAMES)
        forecast = job.forecast(runner)
        assert (forecast.passes, forecast.is_guess) == (9, True) and not LookingBackend.messages
        *_, stopped = islice(job.run(runner, QUIET), 7)
        assert current_evidence(study, answer) == [stopped] and len(marks_of(stopped)) == 2
        assert sentences_of(stopped)[-1] == "The measurement is unfinished."
        job = EvidenceJob(study, answer, LOOKER, EvidenceKind.FRAMES)
        forecast = job.forecast(runner)
        assert (forecast.passes, forecast.is_guess) == (2, False)
        *_, finished = job.run(runner, QUIET)
        assert current_evidence(study, answer) == [finished] and finished.is_complete and finished.stand_in
        assert len(LookingBackend.messages) == 9


def test_a_changed_video_has_no_evidence_and_no_pictures(cli, path):
    cli.evidence("frames")
    with Study(path) as study:
        (evidence,) = current_evidence(study, answer_of(study, "q", "theirs"))
        write_cue(path.with_name("clip.mp4"), frames=[27])
        assert kinds(path) == []
        with pytest.raises(CueLensError, match="no longer gives the pixels"):
            pictures_of_pass(study, evidence, 0)
    assert [row["part"] for row in cli.evidence("frames") if row["effect"]] == ["frame 27"]


def test_a_changed_track_costs_only_the_evidence_that_rests_on_it(cli, path):
    posed(path.with_name("clip.h5"), [seen(1)])
    for kind in ("frames", "parts"):
        cli.evidence(kind)
    assert kinds(path) == ["frames", "parts"]
    posed(path.with_name("clip.h5"), [seen(1, across=0.6)])
    assert kinds(path) == ["frames"]


def test_a_stale_answer_has_no_evidence_until_the_change_is_undone(cli, path):
    cli.evidence("frames")
    with Study(path) as study:
        answer = answer_of(study, "q", "theirs")
        reworded = replace(question_of(study, answer), text="Is anything blue?")
        steps.commit(study, steps.step_of(changes.revision(study.db, answer.question, reworded)))
        assert current_evidence(study, answer) == []
        cli.evidence("frames", code=2)
        assert "is stale" in cli.said
        steps.undo_last(study)
    assert kinds(path) == ["frames"]


def test_evidence_follows_its_answer_through_joins_removals_and_undos(cli, path, write):
    cli.evidence("frames")
    cli("import", write("more.csv", "id,response,frames\nother,A,7\n"))
    cli("runs", "more", "--join", "theirs")
    assert kinds(path, "more") == ["frames"]
    with Study(path) as study:
        answer = answer_of(study, "q", "more")
        cli("runs", "more", "--remove")
        assert current_evidence(study, answer) == []
        cli("runs", "more", "--restore")
    assert kinds(path, "more") == ["frames"]


def test_an_import_can_be_undone_after_evidence_and_another_answer_does_not_inherit_it(cli, path, write):
    cli.evidence("frames")
    with Study(path) as study:
        steps.undo_last(study)
    cli("import", write("again/theirs.csv", "id,response,frames\nq,B,2 12 22 32\n"))
    assert kinds(path) == []


def test_a_copied_folder_keeps_its_evidence(cli, path, tmp_path_factory):
    cli.evidence("frames")
    copy = shutil.copytree(path.parent, tmp_path_factory.mktemp("copy") / "all", copy_function=shutil.copyfile)
    assert kinds(copy / path.name) == ["frames"]


def test_no_export_takes_evidence_along_unasked(cli, path, tmp_path, server):
    cli("evidence", "q", "--server", server.url, "--model", "private-model")
    assert b"private-model" in path.read_bytes()
    for name in ("part.cuelens", "page.html", "table.csv"):
        assert main(["export", str(path), "--question", "q", "--out", str(tmp_path / "out" / name)]) == 0
    for file in (tmp_path / "out").rglob("*.*"):
        assert file.is_dir() or b"private-model" not in file.read_bytes()


def test_a_merge_brings_a_copys_evidence_once_and_the_complete_replaces_the_unfinished(cli, path, runner, tmp_path):
    theirs = shutil.copyfile(path, tmp_path / "theirs.cuelens")
    with Study(path) as study:
        job = EvidenceJob(study, answer_of(study, "q", "theirs"), LOOKER, EvidenceKind.FRAMES)
        list(islice(job.run(runner, QUIET), 6))
    unfinished = shutil.copyfile(path, tmp_path / "unfinished.cuelens")
    for kind in ("frames", "regions"):
        assert main(["evidence", str(theirs), "q", "--by", kind, *FLAGS]) == 0
    with Study(path) as study:
        reports = merge(study, [theirs, theirs, unfinished])
        assert [report.words for report in reports] == ["2 measurements of evidence", "nothing new", "nothing new"]
        found = current_evidence(study, answer_of(study, "q", "theirs"))
        assert [(evidence.kind, evidence.is_complete) for evidence in found] == [("regions", True), ("frames", True)]
        assert len(pictures_of_pass(study, found[0], 5)) == 4


def test_a_merge_says_that_evidence_on_a_parts_videos_stays_behind(cli, path, tmp_path):
    cli.evidence("frames")
    part = tmp_path / "part.cuelens"
    assert main(["export", str(path), "--question", "q", "--out", str(part)]) == 0
    copy = shutil.copyfile(part, tmp_path / "copy.cuelens")
    assert kinds(part) == []
    assert main(["evidence", str(part), "q", "--by", "regions", *FLAGS]) == 0
    with Study(path) as study:
        assert merge(study, [part])[0].words.startswith("nothing new; left out 1 measurement of evidence")
    assert kinds(path) == ["frames"]
    assert main(["merge", str(copy), str(part)]) == 0 and kinds(copy) == ["regions"]
