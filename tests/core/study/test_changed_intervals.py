"""Which answers a new interval makes stale, and which it leaves alone."""

import pytest

from cuelens.core.answer_words import headline
from cuelens.core.export.part import write_part
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask, ask_all
from cuelens.core.inference.setup import Setup
from cuelens.core.merge.merging import merge
from cuelens.core.merge.review_table import table_rows
from cuelens.core.query.audit_findings import findings_on
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Outcome, Verdict, VerdictSource
from cuelens.core.review import changes, steps
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, answer_writing, run_changes, staleness
from cuelens.core.study.tries import tries_of
from tests.support.asking import QUIET, tried
from tests.support.reviewing import answer_as, answer_of, do, revise, stored, undo

QUESTIONS = "id,question,A,B,answer,start,end\nq1,Who waves?,Ann,Bo,A,{}\nq2,Who sits?,Ann,Bo,B,5,6\n"
TIMED_ANSWERS = (
    "id,question,A,B,response,correct,start,end\nq1,Who waves?,Ann,Bo,A,true,{}\nq2,Who sits?,Ann,Bo,B,true,5,6\n"
)


def stale_runs(study, question="count"):
    """Rows are read from the answers, and scores from the packed outcomes, so this checks that the two agree."""
    names = {row["run"] for row in study.rows(f"id:{question}") if row["verdict"] == "stale"}
    row = stored(study, question).row
    packed = {run.name: study.catalog.outcomes[run.row] for run in study.catalog.runs}
    codes = {name: answers["final"][answers["question"] == row] for name, answers in packed.items()}
    assert names == {name for name in codes if OUTCOME_CODES[Outcome.STALE] in codes[name]}
    return names


@pytest.fixture
def asked(study, runner, served):
    def asked(question="count", **choices):
        return ask(study, runner, Setup(served, **{"frames": 2} | choices), stored(study, question).row, QUIET)

    return asked


def test_only_answers_that_rest_on_the_interval_go_stale_and_undo_brings_them_back(study, asked):
    asked(), asked(frames=0), asked(frames=0, prompt="{interval}{question}")
    resting = {asked(interval_only=True).name, asked(prompt="{interval}{question}").name, "tester"}
    answer_as(study, "tester", "count", "B")
    before = study.score()
    revise(study, "count", start=1.0, end=2.0)
    assert stale_runs(study) == resting
    undo(study)
    assert study.score() == before
    undo(study, redo=True)
    assert stale_runs(study) == resting


def test_asking_again_replaces_a_stale_answer(study, asked, runner, served):
    asked(interval_only=True)
    revise(study, "count", start=1.0, end=2.0)
    (answer,) = ask_all(study, runner, Setup(served, 2, interval_only=True), [1], QUIET)
    assert answer["frames"] == [37, 52] and not stale_runs(study)


def test_a_first_interval_makes_stale_only_a_run_that_is_asked_on_intervals(study, asked):
    run_changes.describe(study, study.catalog.find_run("alpha"), {"sampling": "mvbench", "frames": 4})
    asked("why")
    run = asked("why", interval_only=True)
    answer_as(study, "tester", "why", "To rest")
    revise(study, "why", start=1.0, end=2.0)
    assert stale_runs(study, "why") == {run.name}


def test_a_try_goes_by_its_own_setup(study, runner, served):
    for interval_only in (False, True):
        tried(study, runner, served, "count", "alpha", picked=(), interval_only=interval_only)
    revise(study, "count", start=1.0, end=2.0)
    tries = tries_of(study, answer_of(study, "count", "alpha"))
    assert [attempt.assessment.final.outcome is Outcome.STALE for attempt in tries] == [False, True]


def test_verdicts_do_not_score_a_stale_answer_unless_they_are_given_afterwards(study, asked):
    run, whole = asked(interval_only=True), asked()
    answer_writing.add_verdict(
        study, answer_of(study, "count", run.name), 0, Verdict(VerdictSource.JUDGE, Outcome.RIGHT)
    )
    for judged in (run, whole):
        mark(study, [1], judged, verdict=Outcome.RIGHT)
    revise(study, "count", start=1.0, end=2.0)
    assert stale_runs(study) == {run.name}
    assert answer_of(study, "count", whole.name).assessment.final.source is VerdictSource.REVIEWER
    mark(study, [1], run, verdict=Outcome.WRONG)
    assert answer_of(study, "count", run.name).assessment.final.outcome is Outcome.WRONG


def test_a_runs_sampling_rule_says_whether_it_rests_on_the_interval(study):
    revise(study, "count", start=1.0, end=2.0)
    assert not stale_runs(study)
    run_changes.describe(study, study.catalog.find_run("judged"), {"sampling": "mvbench", "frames": 4})
    assert stale_runs(study) == {"judged"}
    assert answer_of(study, "count", "judged").sampling.interval == (0.5, 3.5)
    undo(study)
    assert not stale_runs(study)


def test_a_persons_answer_that_waited_to_be_stored_keeps_its_interval(study):
    waiting = changes.person_answer(stored(study, "count"), "B")
    revise(study, "count", start=1.0, end=2.0, author="other")
    do(study, waiting)
    assert stale_runs(study) == {"tester"}


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_part_and_a_merge_agree_with_the_study(study, asked, tmp_path, is_moved):
    study.save_as(tmp_path / "copy.cuelens")
    revise(study, "count", start=1.0, end=2.0)
    run = asked(interval_only=True)
    revise(study, "count", **({"end": 3.0} if is_moved else {"references": ("A",)}))
    write_part(study, [1], tmp_path / "part.cuelens")
    with Study(tmp_path / "part.cuelens") as part, Study(tmp_path / "copy.cuelens") as copy:
        merge(copy, [part.path])
        assert stale_runs(study) == stale_runs(part) == stale_runs(copy) == ({run.name} if is_moved else set())


def test_an_import_that_corrects_an_interval_makes_answers_stale_until_it_is_undone(study_of, write):
    ids_only = "id,response\nq1,A\nq2,A\n"
    files = {"q.csv": QUESTIONS.format("1,2"), "timed.csv": TIMED_ANSWERS.format("1,2"), "plain.csv": ids_only}
    path = study_of(files | {"timed-no-video.csv": TIMED_ANSWERS.format("1,2")})
    warnings = " ".join(import_files(path, [write("q.csv", QUESTIONS.format("3,4"))]).warnings)
    assert "make 1 answer stale" in warnings and "leave 1 imported answer scored" in warnings
    with Study(path) as study:
        assert stale_runs(study, "q1") == {"timed"} and not stale_runs(study, "q2")
        write_part(study, [1], path.with_name("part.cuelens"))
        steps.invert_operation(study, steps.last_operation(study.db))
        assert not stale_runs(study, "q1")
    with Study(path.with_name("part.cuelens")) as part:
        assert stale_runs(part, "q1") == {"timed"}


def test_a_row_that_gives_another_interval_is_stale_until_its_question_has_that_one(study_of):
    path = study_of({"q.csv": QUESTIONS.format("1,2"), "timed.csv": TIMED_ANSWERS.format("3,4")})
    with Study(path) as study:
        assert stale_runs(study, "q1") == {"timed"}
        revise(study, "q1", start=3.0, end=4.0)
        assert study.rows("id:q1")[0]["verdict"] == "right"


def test_adding_an_interval_by_import_keeps_imported_scores(study_of):
    with Study(study_of({"q.csv": QUESTIONS.format(","), "timed.csv": TIMED_ANSWERS.format(",")})) as study:
        before = study.score()
        study_of({"q.csv": QUESTIONS.format("1,2")})
        assert study.score() == before and stored(study, "q1").question.start == 1


def test_times_that_are_not_the_questions_intervals_make_nothing_stale(study_of):
    estimates = "id,response,start,end\nq1,A,1.4,2.2\nq2,B,4,7\n"
    with Study(study_of({"q.csv": QUESTIONS.format("1,2"), "model.csv": estimates})) as study:
        assert [row["verdict"] for row in study.rows()] == ["right", "right"]


def test_mending_misread_times_keeps_imported_answers(study_of):
    path = study_of({"q.csv": QUESTIONS.format("1,2"), "timed.csv": TIMED_ANSWERS.format("1,2")})
    with Study(path) as study:
        with study.transaction():  # as if older readers had taken the minutes for hours
            study.db.execute("UPDATE revisions SET start = 60 * start, end = 60 * end")
            study.db.execute("UPDATE sources SET info = json_remove(info, '$.readers')")
        import_files(path, [path.with_name("q.csv")])
        assert [row["verdict"] for row in study.rows()] == ["right", "right"]
        assert stored(study, "q1").question.start == 1 and not stale_runs(study, "q1")


def test_a_model_that_only_heard_the_clip_and_was_told_the_times_goes_stale(study, asked):
    run = asked("tone", frames=0, audio=True, prompt="{interval}{question}")
    revise(study, "tone", start=0.25, end=0.75)
    assert stale_runs(study, "tone") == {run.name}


@pytest.mark.parametrize("interval_only", [True, False])
def test_an_answer_whose_file_does_not_say_what_was_shown_is_marked_until_its_run_says(
    study_of, tmp_path, interval_only
):
    def marked(study):
        """Rows, scores, a table of reviews, the audit and the card's headline must agree."""
        names = {row["run"] for row in study.rows() if row["old_interval"]}
        assert names == {score["run"] for score in study.score() if score.get("old_interval") == 1}
        assert names == {row["run"] for row in study.rows("is:old_interval") if row["old_interval"]}
        assert names == {row["run"] for row in table_rows(study, [1]) if row["old_interval"]}
        question, answer = stored(study, "q1").question, answer_of(study, "q1", "plain")
        assert headline(question, answer).startswith("Right (old interval)") == bool(names)
        findings = findings_on(study.catalog.setups, 1, question, {answer.run.row: [answer]})
        assert ["1 to 2 s" in finding.reason for finding in findings] == [True] * len(names)
        return names

    files = {"q.csv": QUESTIONS.format("1,2"), "timed.csv": TIMED_ANSWERS.format("1,2")}
    with Study(study_of(files | {"plain.csv": "id,response\nq2,A\nq1,A\n"})) as study:
        assert not marked(study)
        assert staleness.of_interval(study.db, 1, (3.0, 4.0)) == (1, 1)
        assert staleness.of_interval(study.db, 1, (1.0, 2.0)) == (0, 0)
        revise(study, "q1", start=3.0, end=4.0)
        assert staleness.of_questions(study.db, [1]) == (1, 1)
        assert marked(study) == {"plain"} and stale_runs(study, "q1") == {"timed"}
        write_part(study, [1], tmp_path / "part.cuelens")
        run_changes.describe(study, study.catalog.find_run("plain"), {"interval_only": interval_only})
        assert not marked(study) and ("plain" in stale_runs(study, "q1")) == interval_only
        undo(study)
        assert marked(study) == {"plain"}
        undo(study)
        assert not marked(study)
    with Study(tmp_path / "part.cuelens") as part:
        assert marked(part) == {"plain"}
