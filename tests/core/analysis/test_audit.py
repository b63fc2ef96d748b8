"""The audit, on made-up answers."""

import pytest

from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from tests.support.reading import analysed, cells_of, ids_behind, lines, listed

HEAD = "id,question,A,B,C,answer\n"


def questions(*ids, reference="A"):
    return HEAD + "".join(f"{name},Which hand is {name}?,left hand,right hand,both hands,{reference}\n" for name in ids)


def answers(**replies):
    """A reply, or a reply and its recorded verdict."""
    rows = [(name, *((reply, None) if isinstance(reply, str) else reply)) for name, reply in replies.items()]
    return lines({"id": name, "response": reply, "correct": correct} for name, reply, correct in rows)


def findings_of(path, **options):
    return {(f["question"], f["run"], f["check"]): f["reason"] for f in analysed(path, "audit", **options)["findings"]}


@pytest.mark.parametrize(
    ("reply", "recorded", "checks", "words"),
    [
        ("A", True, [], ""),
        ("B", False, [], ""),
        ("Hard to say what this is.", False, [], ""),
        (
            "The answer is A.",
            False,
            ["misread"],
            'Recorded wrong, but our rules read A ("left hand")',
        ),
        ("B", True, ["misread"], 'our rules read B ("right hand"), which is not the reference, A ("left hand")'),
        ("A person opens a door.", True, ["misread"], "Recorded right, but the reply chooses no option."),
        ("I cannot tell.", True, ["misread"], "declines"),
        ("B. left hand", None, ["letter_words"], 'letter is B ("right hand"), but its words are A ("left hand")'),
        ("", None, ["empty"], "empty"),
        ("Error: 429 Too Many Requests", None, ["empty"], "error message"),
        ("!" * 40, None, ["degenerate"], "repeated"),
        ("<think>The door is on the far side, so", None, ["cut_off"], "think"),
    ],
)
def test_what_is_found_in_one_answer(study_of, reply, recorded, checks, words):
    path = study_of({"q.csv": questions("one", "two"), "run.jsonl": answers(one=(reply, recorded), two=("A", True))})
    findings = findings_of(path)
    assert [check for _, _, check in findings] == checks
    assert words in " ".join(findings.values())
    for state in ("suspect", *checks):
        assert listed(path, "question", where=f"is:{state}") == ([("one",)] if checks else [])


def test_a_hundred_random_picks_are_each_found_and_none_counts(study_of):
    log = "Failed to predict; thus randomly generate one."
    rows = [f"{n},Which {n}?,cup,pan,A,No idea at all,{n % 4 == 0:d},{log}\n" for n in range(100)]
    path = study_of({"m_MMBench_openai_result.csv": "index,question,A,B,answer,prediction,hit,log\n" + "".join(rows)})
    report = analysed(path, "audit")
    assert [finding["check"] for finding in report["findings"]] == ["no_judgement"] * 100
    assert "at random" in report["findings"][0]["reason"]
    (entry,) = analysed(path, "official")["official"]
    assert (entry["official"], entry["reviewed"], entry["lost"]) == (0.25, None, 25)


def test_the_same_reply_judged_both_ways_names_the_other_run(study_of):
    path = study_of(
        {
            "q.csv": "id,question,answer\nwhy,Why?,To rest\nhow,How?,Slowly\n",
            "kind.jsonl": answers(why=("For a break.", True), how=("Gently", True)),
            "harsh.jsonl": answers(why=("for a  break", False), how=("For a break.", False)),
            "unjudged.jsonl": answers(why="For a break."),
        }
    )
    assert findings_of(path) == {
        ("why", "kind", "both_ways"): "This reply is recorded right, and recorded wrong in harsh.",
        ("why", "harsh", "both_ways"): "This reply is recorded wrong, and recorded right in kind.",
    }
    assert [entry["both_ways"] for entry in analysed(path, "audit")["runs"]] == [1, 1, 0]
    assert list(findings_of(path, runs=["harsh"])) == [("why", "harsh", "both_ways")]


def test_a_reference_that_is_no_option_is_found_without_any_answer(study_of):
    path = study_of({"q.csv": questions("fine") + "odd,Which?,cup,pan,lid,E\nhidden,Which one?,cup,pan,lid,\n"})
    assert findings_of(path) == {
        ("odd", None, "bad_reference"): 'The reference, "E", is not among the options (A, B, C).'
    }


@pytest.mark.parametrize(
    ("models", "people", "reason"),
    [
        ("BBBBA", "", '4 of 5 models chose B ("right hand"), but the reference is A ("left hand").'),
        ("BB", "BB", '2 of 2 models and 2 of 2 people chose B ("right hand"), but the reference is A ("left hand").'),
        ("BBBCA", "", None),
        ("BB", "", None),
        ("B" * 12, "AAB", None),
    ],
)
def test_nearly_all_choosing_another_answer_casts_doubt_on_the_reference(study_of, models, people, reason):
    files = {
        "q.csv": questions("one"),
        "models.csv": "id,model,response\n" + "".join(f"one,m{n},{said}\n" for n, said in enumerate(models)),
        "no-video.csv": "id,response,frames\none,B,\n",
    }
    if people:
        files["people.csv"] = "id,rater,response\n" + "".join(f"one,p{n},{said}\n" for n, said in enumerate(people))
    assert findings_of(study_of(files)) == ({("one", None, "consensus"): reason} if reason else {})


def test_how_far_a_score_could_move_until_a_reviewer_settles_it(study_of):
    replies = {"a": ("A", True), "b": ("B", True), "c": ("A", False), "d": ("", False), "e": ("B", False)}
    others = "id,model,response\n" + "".join(f"e,m{n},B\n" for n in range(3))
    path = study_of({"q.csv": questions(*"abcde"), "run.jsonl": answers(**replies), "others.csv": others})

    def reach():
        entry = analysed(path, "audit")["runs"][0]
        return [round(figure, 6) for figure in (entry["accuracy"], *entry["range"], *entry["range_with_references"])]

    assert reach() == [0.4, 0.2, 0.8, 0.2, 1.0]
    cells = cells_of(path, "audit", "runs")["run"]
    assert ids_behind(path, cells["Verdict against our reading"].questions) == ["b", "c"]
    with Study(path) as study:
        mark(study, [2], study.catalog.find_run("run"), verdict=Outcome.WRONG)
    assert reach() == [0.2, 0.2, 0.6, 0.2, 0.8]
    assert [f["question"] for f in analysed(path, "audit")["findings"] if f["reviewed"]] == ["b"]


def test_a_verdict_on_an_earlier_reference_is_not_held_against_the_rules(study_of):
    path = study_of({"q.csv": questions("one"), "run.jsonl": answers(one=("A", True))})
    study_of({"q.csv": questions("one", reference="B")})
    assert (listed(path, "verdict"), findings_of(path)) == ([("wrong",)], {})
