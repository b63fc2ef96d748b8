"""Reviewers' edits: storing and undoing them, what they do to scores, and samples."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from sklearn.metrics import cohen_kappa_score

from cuelens.core.analysis import analyse, sampling
from cuelens.core.analysis.sampling import SampleRequest
from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from cuelens.core.query import language
from cuelens.core.records import Kind, Option, Outcome, Question, Status, TrackFile
from cuelens.core.review import changes, steps
from cuelens.core.review.history import history
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, clips, run_changes
from tests.support.reviewing import answer_as, answer_of, do, revise, state_of, stored, undo

TYPES = ["Visual Grounding", "Motion and Body-State Perception", "Temporal Localization", "Prior-Driven Inference"]


def verdicts(study, question, source="final"):
    return {row["run"]: row["verdict"] for row in study.rows(f"id:{question}", source)}


def ids(study, where):
    return [stored(study, int(row)).question.id for row in language.select(study.catalog, where)]


def add_question(study):
    new = Question("", "Who waves?", references=("Nobody",), start=1.5, dataset="sample", task="Tone")
    do(study, changes.addition(study.db, new, stored(study, "tone").clip))


EDITS = {
    "verdict": lambda s: mark(s, [1, 2, 3], s.catalog.find_run("alpha"), verdict=Outcome.WRONG),
    "tag and note": lambda s: mark(s, [1], tags=["dark"], note="see", span=(1, 2)),
    "star": lambda s: mark(s, [1], star=True),
    "drop": lambda s: mark(s, [1, 2], status=Status.DROPPED),
    "wording": lambda s: revise(s, "count", text="How many jumps?"),
    "reference": lambda s: revise(s, "hand", references=("A",)),
    "interval": lambda s: revise(s, "hand", start=1.0, end=None),
    "added question": add_question,
    "own answer": lambda s: answer_as(s, "tester", "count", "B"),
    "error types": lambda s: do(s, changes.set_error_types(["Mine"])),
    "run's name": lambda s: run_changes.rename(s, s.catalog.find_run("alpha"), "first"),
    "run's settings": lambda s: run_changes.describe(s, s.catalog.find_run("alpha"), {"frames": 4}),
    "run's removal": lambda s: run_changes.set_removed(s, s.catalog.find_run("alpha"), True),
    "track's offset": lambda s: clips.change_track(s, 1, replace(clips.load(s, 1).tracks[0], offset=2.0)),
    "attached track": lambda s: clips.change_track(s, 1, TrackFile("speech", s.path.with_name("new.vtt"))),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_every_edit_is_undone_and_redone_in_one_step(study, edit):
    before = state_of(study)
    edit(study)
    after = state_of(study)
    assert after != before
    for redo, expected in ((False, before), (True, after), (False, before)):
        undo(study, redo=redo)
        assert state_of(study) == expected
    events = history(study)
    assert [(event.author, event.words.partition(". ")[0]) for event in events[:3]] == [
        ("tester", word) for word in ("Undo", "Redo", "Undo")
    ]
    assert len(events) == 4


def test_undo_walks_back_through_all_steps_and_outlasts_the_connection(sample):
    with Study(sample) as study:
        states = []
        for name, edit in EDITS.items():
            if name not in ("run's name", "run's removal"):
                states.append(state_of(study))
                edit(study)
    with Study(sample) as study:
        for state in reversed(states):
            undo(study)
            assert state_of(study) == state
        with pytest.raises(CueLensError, match="nothing to undo"):
            undo(study)


def test_a_new_edit_ends_redo_and_nobody_undoes_anothers_step(study):
    mark(study, [1], tags=["mine"])
    mark(study, [1], tags=["theirs"], author="other")
    undo(study)
    assert study.rows("id:count")[0]["tags"] == ["theirs"]
    mark(study, [2], tags=["next"])
    with pytest.raises(CueLensError, match="nothing to redo"):
        undo(study, redo=True)


def test_an_old_step_is_undone_without_touching_what_changed_since(study):
    mark(study, [1, 2], note="first")
    mark(study, [2], note="second")
    steps.commit(study, steps.inverse(study.db, "tester", history(study)[-1].time))
    assert [study.rows(f"id:{name}")[0]["note"] for name in ("count", "hand")] == ["", "second"]


def test_an_edit_that_changes_nothing_is_not_logged_and_a_step_is_stored_once(study):
    step = steps.step_of([changes.status(stored(study, 1).question, Status.DROPPED)])
    assert [steps.commit(study, step), steps.commit(study, step), do(study, *step.changes)] == [1, 0, 0]
    assert len(history(study)) == 1


def test_upholding_goes_by_the_verdict_without_ones_own(study):
    question = stored(study, "hand").question
    mark(study, [2], study.catalog.find_run("judged"), verdict=Outcome.WRONG)
    answer = answer_of(study, "hand", "judged")
    assert [changes.is_right_without_reviewer(question, answer, who) for who in ("tester", "other")] == [True, False]
    assert (
        changes.is_right_without_reviewer(question, answer_of(study, "hand", "blind"), "tester") is False
    )  # a refusal
    assert (
        changes.is_right_without_reviewer(stored(study, "why").question, answer_of(study, "why", "alpha"), "tester")
        is None
    )


def test_new_wording_makes_answers_stale_and_a_new_reference_rescores_them(study):
    revise(study, "count", text="How many jumps?")
    assert set(verdicts(study, "count").values()) == {"stale"}
    revise(study, "hand", references=("A",))
    assert verdicts(study, "hand") == {
        "alpha": "right",
        "blind": "refused",
        "judged": "wrong",
        "p1": "wrong",
        "p2": "right",
    }
    assert verdicts(study, "hand", "recorded")["judged"] == "right"
    revise(study, "tone", start=0.5, text="what is the TONE?")
    assert verdicts(study, "tone")["alpha"] == "right"
    assert ids(study, "is:edited") == ["count", "hand", "tone"]


def test_a_dropped_question_leaves_final_scores_and_stays_in_recorded(study):
    mark(study, [2], status=Status.DROPPED)
    final, recorded = (
        {e["run"]: e for e in study.score(verdicts=source)}["judged"] for source in ("final", "recorded")
    )
    assert (final["correct"], final["total"], final["official"]) == (1, 2, 2 / 3)
    assert (recorded["correct"], recorded["total"]) == (2, 3)
    (entry,) = analyse(study, "official", where="")["official"][2:3]
    assert (entry["run"], entry["official"], entry["reviewed"]) == ("judged", 2 / 3, 1 / 2)
    assert ids(study, "is:dropped") == ["hand"] and study.rows("id:hand")[0]["status"] == "dropped"


QUESTIONS = "id,question,A,B,answer\n1,Which hand opens the door?,left,right,A\n2,Who leaves?,Ann,Bo,B\n"


def test_edits_outlast_a_new_import_of_their_file(study_of, write):
    path = study_of({"q.csv": QUESTIONS, "m.csv": "id,response\n1,A\n2,B\n"})
    with Study(path) as study:
        revise(study, "1", references=("B",))
    import_files(path, [write("q.csv", QUESTIONS.replace("the door", "the big old gate").replace("Ann", "Al"))])
    with Study(path) as study:
        question = stored(study, "1").question
        assert (question.text, question.references) == ("Which hand opens the big old gate?", ("B",))
        undo(study)
        assert stored(study, "1").question == replace(question, references=("A",))


def test_answers_imported_after_a_rewording_count_only_if_they_quote_it(study_of, write):
    path = study_of({"q.csv": QUESTIONS})
    with Study(path) as study:
        revise(study, "1", text="Which hand shuts the door?")
    head = "id,question,A,B,answer,response\n"
    files = {
        "ids.csv": "id,response\n1,A\n2,B\n",
        "old.csv": head + "1,Which hand opens the door?,left,right,A,A\n",
        "new.csv": head + "1,Which hand shuts the door?,left,right,A,A\n",
    }
    report = import_files(path, [write(name, text) for name, text in files.items()])
    with Study(path) as study:
        assert verdicts(study, "1") == {"ids": "stale", "old": "stale", "new": "right"}
    assert sum("before a reviewer changed it" in warning for warning in report.warnings) == 2


def test_an_added_question_is_on_its_clip_until_it_is_taken_back(study):
    add_question(study)
    (name,) = ids(study, "is:added")
    assert (stored(study, name).clip, stored(study, name).question.start) == (stored(study, "tone").clip, 1.5)
    undo(study)
    assert ids(study, "") == ["count", "hand", "tone", "why"]


def test_a_reply_becomes_an_option():
    choice = Question("1", "Q", Kind.CHOICE, (Option("A", "up"), Option("B", "down")), ("B",))
    assert changes.with_option(choice, " in  circles ").options[-1] == ("C", "in circles")
    made = changes.with_option(Question("1", "Q", references=("a rope", "a cord")), "a ladder")
    assert (made.kind, {text for _, text in made.options}) == (Kind.CHOICE, {"a rope", "a ladder"})
    assert [made.option_text(key) for key in made.references] == ["a rope"]
    with pytest.raises(CueLensError, match="an option already"):
        changes.with_option(choice, "Up.")


def test_blind_verdicts_measure_the_judge_and_change_no_score(study):
    before = study.score()
    for question, outcome in (("count", "wrong"), ("hand", "wrong"), ("why", "right")):
        do(
            study,
            changes.blind_verdict(stored(study, question), answer_of(study, question, "judged"), Outcome(outcome), 2),
        )
    assert study.score() == before and ids(study, "is:reviewed") == []
    (entry,) = analyse(study, "sources", sources=("blind", "recorded"))["sources"]
    assert (entry["answers"], entry["table"]) == (3, [[1, 0], [1, 1]])


@pytest.fixture
def large(study_of):
    """60 questions in tasks of 36, 18 and 6. One run gets the odd ones wrong, the other all."""
    rows = [(n, "abc"[(n >= 36) + (n >= 54)]) for n in range(60)]
    path = study_of(
        {
            "q.csv": "id,task,question,A,B,answer\n" + "".join(f"q{n},{task},Q{n}?,x,y,A\n" for n, task in rows),
            "one.csv": "id,response\n" + "".join(f"q{n},{'AB'[n % 2]}\n" for n, _ in rows),
            "two.csv": "id,response\n" + "".join(f"q{n},B\n" for n, _ in rows),
        }
    )
    with Study(path) as study:
        yield study


@pytest.mark.parametrize(
    ("size", "equal", "expected"),
    [
        (10, False, [6, 3, 1]),
        (11, False, [7, 3, 1]),
        (12, True, [4, 4, 4]),
        (30, True, [12, 12, 6]),
        (99, False, [36, 18, 6]),
    ],
)
def test_strata_get_their_share(large, size, equal, expected):
    members, strata, _ = sampling.draw_sample(large, SampleRequest(size, by="task", equal=equal))
    tasks = Counter(stored(large, member.question).question.task for member in set(members))
    assert [tasks[name] for name in "abc"] == [drawn for _, drawn, _ in strata] == expected


def test_a_sample_follows_its_seed_and_not_the_order_of_import(large, tmp_path, write):
    head, *lines = (tmp_path / "q.csv").read_text().splitlines(keepends=True)
    import_files(tmp_path / "other.cuelens", [write("other/questions.csv", head + "".join(reversed(lines)))])
    with Study(tmp_path / "other.cuelens") as other:
        drawn = [
            {m.question for m in sampling.draw_sample(s, SampleRequest(9, seed=n)).members}
            for s, n in ((large, 1), (other, 1), (large, 2))
        ]
    assert drawn[0] == drawn[1] != drawn[2]


def test_every_wrong_answer_is_as_likely_to_be_drawn(large):
    drawn = Counter(
        m for seed in range(300) for m in sampling.draw_sample(large, SampleRequest(30, of="wrong", seed=seed)).members
    )
    assert len(drawn) == 90 and 65 < min(drawn.values()) <= max(drawn.values()) < 135  # 100 each, give or take 8


def test_a_set_is_frozen_and_holds_answers(large):
    how = SampleRequest(8, "task:b", "wrong", ("one",))
    members = sampling.draw_sample(large, how).members
    do(large, sampling.freeze_as_set(large.catalog, "my errors", members, how))
    mark(large, list(range(1, 61)), large.catalog.find_run("one"), verdict=Outcome.RIGHT)
    found = ids(large, 'set:"my errors"')
    assert len(found) == 8 and all(int(name[1:]) in range(37, 54, 2) for name in found)
    assert language.sampled_answers(large.catalog, 'set:"My Errors"') == members
    with pytest.raises(CueLensError, match="does not change"):
        sampling.freeze_as_set(large.catalog, "My errors", members, how)


def test_ids_are_pasted_in_any_usual_way(large):
    members = sampling.parse_pasted_ids(large.catalog, '["q3", "q1"]\r\nq4\tq5 q/q6;q3\n')
    assert [member.question for member in members] == ["q3", "q1", "q4", "q5", "q6"]
    with pytest.raises(CueLensError, match='no question "q99"'):
        sampling.parse_pasted_ids(large.catalog, "q1, q99")


def test_error_types_are_counted_and_kappa_is_scikit_learns(large):
    chance, run = random.Random(3), large.catalog.find_run("two")
    first = [chance.choice(TYPES) for _ in range(40)]
    second = [error_type if chance.random() < 0.7 else chance.choice(TYPES) for error_type in first]
    for author, given in (("one", first), ("other", second)):
        for name in TYPES:
            mark(
                large,
                [n + 1 for n, error_type in enumerate(given) if error_type == name],
                run,
                tags=[name.lower()],
                author=author,
            )
    mark(large, [50], run, tags=["funny"])
    found = analyse(large, "errors")
    counts = [sum(name in pair for pair in zip(first, second, strict=True)) for name in TYPES]
    assert [(row["count"], row["total"]) for row in found["types"]] == [(count, 40) for count in counts]
    assert {(row["group"], row["total"]) for row in found["groups"] + found["runs"]} == {
        ("a", 36),
        ("b", 4),
        ("two", 40),
    }
    assert found["reviewers"][0]["kappa"] == pytest.approx(cohen_kappa_score(first, second))


def test_another_connection_keeps_its_questions_after_a_tag_and_reads_them_again_after_an_edit(study, sample):
    with Study(sample) as other:
        keys = other.catalog.rows_by_key
        assert ids(other, "jumps") == []
        mark(study, [1], tags=["dark"])
        assert other.rows("tag:dark") and other.catalog.rows_by_key is keys
        revise(study, "count", text="How many jumps?")
        assert len(other.rows("jumps")) == 6 and ids(study, "jumps") == ["count"]
