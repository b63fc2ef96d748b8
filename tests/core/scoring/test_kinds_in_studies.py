"""The kinds of answer in a study: scores, pairs, queries, edits, joins, cleaned files, asking, and old studies."""

import json
import shutil
from pathlib import Path

import pytest

from cuelens.core.cases import slides_for, summarise
from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from cuelens.core.inference.backends.base import Abilities, Backend
from cuelens.core.inference.message import Completion
from cuelens.core.records import Kind, Outcome
from cuelens.core.review import changes
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.study import Study
from tests.support.backends import registered
from tests.support.cleaning import add, export
from tests.support.cues import Commands, has_red, write_cue
from tests.support.reading import analysed, cells_of, ids_behind, lines, listed, questions_of, scores
from tests.support.reviewing import answer_of, do, revise, stored

PARTS = ["head", "arm", "leg"]
QUESTIONS = [
    {"id": "several", "question": "Which move? Select all that apply.", "options": PARTS, "answer": "AC"},
    {"id": "order", "question": "Put them in order.", "options": PARTS, "answer": ["B", "A", "C"]},
    {"id": "sits", "question": "Does she sit?", "answer": "Yes"},
    {"id": "claps", "question": "How many claps are there?", "answer": 10},
    {"id": "door", "question": "When does the door open?", "answer": [[2, 6]]},
    {"id": "light", "question": "When does the light go on?", "answer": [0, 10]},
    {"id": "why", "question": "Why does he wave?", "answer": "To greet"},
]
REPLIES = {
    "good": ["C and A", "B > A > C", "Yes, she does.", "ten", "2 - 6", "0 - 7", "To greet."],
    "poor": ["A", "A, B, C", "No", "12", "I see no door.", "0 - 3", "For fun"],
}


@pytest.fixture
def mixed(study_of):
    rows = {
        run: [{"id": q["id"], "response": r} for q, r in zip(QUESTIONS, rs, strict=True)] for run, rs in REPLIES.items()
    }
    return study_of({"questions.jsonl": lines(QUESTIONS)} | {f"{run}.jsonl": lines(rows[run]) for run in rows})


def test_a_score_has_the_metrics_of_each_kind(mixed):
    good, poor = scores(mixed)
    assert (good["correct"], good["mean_iou"], good["recall_0.7"]) == (7, pytest.approx(0.85), 1)
    expected = {"correct": 0, "unscored": 2, "mean_iou": 0.15, "recall_0.3": 0.5, "recall_0.5": 0, "option_f1": 2 / 3}
    expected |= {"pairs_in_order": 2 / 3, "mean_relative_accuracy": 0.7}
    assert {name: poor[name] for name in expected} == pytest.approx(expected)
    assert listed(mixed, "answer_kind", "extracted", "closeness", where="id:light")[1] == ("span", "[0, 3]", 0.3)
    spans = [entry for entry in analysed(mixed, "kinds")["kinds"] if entry["answer_kind"] == "span"]
    assert [entry["mean_iou"] for entry in spans] == [good["mean_iou"], poor["mean_iou"]]


def test_chance_the_audit_and_the_tally_know_that_a_list_is_one_answer(mixed):
    chance = cells_of(mixed, "scoreboard", "scoreboard", by="kind")["Chance"]
    assert [chance[kind].value for kind in ("multi_select", "ordering", "yes_no")] == pytest.approx([1 / 7, 1 / 6, 0.5])
    assert listed(mixed, "question", where="is:suspect") == []
    with Study(mixed) as study:
        (case,) = summarise(study, slides_for(study, [stored(study, "several").row]))
    assert [(entry.words, entry.who) for entry in case.tally(8)[0]] == [
        ("A. head + C. leg", ["Reference", "1 model"]),
        ("A", ["1 model"]),
    ]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("is:span", ["door", "light"]),
        ("closeness:poor<0.3", ["door"]),
        ("closeness:good=0.7", ["light"]),
        ("said:poor=arm", ["order"]),
        ("said:poor=11..20", ["claps"]),
        ("said:poor=no", ["sits"]),
    ],
)
def test_queries_select_by_kind_by_answer_and_by_closeness(mixed, query, ids):
    assert list(dict.fromkeys(name for (name,) in listed(mixed, "question", where=query))) == ids


def test_a_pair_counts_once_and_only_if_all_of_it_is_right(study_of):
    rows = [(pair, part, answer) for pair in "abcd" for part, answer in (("basic", "yes"), ("trap", "no"))]
    questions = "".join(f"{pair}-{part},Is it {pair} {part}?,{answer},{pair},{part}\n" for pair, part, answer in rows)
    files = {"questions.csv": "id,question,answer,counts_with,part\n" + questions}
    for run, replies in {"one": "yes no yes no yes yes yes", "two": "yes no no no no no yes yes"}.items():
        answers = zip(rows, replies.split(), strict=False)
        files[f"{run}.csv"] = "id,response\n" + "".join(
            f"{pair}-{part},{reply}\n" for (pair, part, _), reply in answers
        )
    path = study_of(files)
    one, two = scores(path)
    assert (one["correct"], one["total"], one["unscored"], one["question_accuracy"]) == (2, 4, 1, pytest.approx(6 / 7))
    assert (two["correct"], two["total"], two["questions"]) == (1, 4, 8)
    assert [entry["correct"] for entry in scores(path, by="part")] == [4, 2, 2, 3]
    board = cells_of(path, "scoreboard", "scoreboard")
    assert [board[line]["Average"].value for line in ("Chance", "one", "two")] == [0.25, 0.5, 0.25]
    only_first = cells_of(path, "pair", "groups", runs=("one", "two"), where="-id:d*")["All"]["Only the first"]
    assert (only_first.value, ids_behind(path, only_first.questions)) == (1, ["b-basic", "b-trap"])
    assert len(listed(path, "question", where="is:paired")) == 15


def test_people_agree_by_their_answers_and_not_by_their_words(study_of):
    replies = {"ana": ["A, C", "3"], "bo": ["C and A", "three"]}
    rows = [
        {"id": q, "rater": who, "response": r}
        for who in replies
        for q, r in zip(("several", "claps"), replies[who], strict=True)
    ]
    path = study_of({"questions.jsonl": lines(QUESTIONS), "people.jsonl": lines(rows)})
    assert [(entry["questions"], entry["split"]) for entry in analysed(path, "people")["people"]] == [(2, 0)]


def test_another_order_retires_a_verdict_and_a_tolerance_scores_anew(mixed):
    with Study(mixed) as study:
        do(study, changes.verdict(stored(study, "order"), answer_of(study, "order", "good"), Outcome.RIGHT))
        revise(study, "order", references=("A", "B", "C"))
        revise(study, "claps", references=("10 ± 2",))
        with pytest.raises(CueLensError, match="must be a start and a later end"):
            revise(study, "door", references=("soon",))
    assert [verdict for (verdict,) in listed(mixed, "verdict", where="id:order,claps")] == ["wrong", *["right"] * 3]


def test_references_from_a_second_file_bring_their_kinds(study_of):
    bare = [{name: value for name, value in row.items() if name != "answer"} for row in QUESTIONS]
    bare.append({"id": "lettered", "question": "Is it day?", "options": ["no", "yes"]})
    references = [
        {"id": row["id"], "answer": row["answer"]} for row in (*QUESTIONS, {"id": "lettered", "answer": "yes"})
    ]
    study_of({"questions.jsonl": lines(bare)})
    path = study_of({"references.jsonl": lines(references)}, mapping={"answer": "answer"})
    kinds = "multi_select ordering yes_no number span span open choice"
    assert [question.kind for question in questions_of(path)] == kinds.split()
    study_of({"m.jsonl": lines([{"id": "lettered", "question": "Is it day?", "answer": "yes", "response": "B"}])})
    assert listed(path, "verdict") == [("right",)]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_cleaned_file_keeps_each_kind_and_its_way_of_writing_it(mixed, tmp_path, ending):
    with Study(mixed) as study:
        revise(study, "several", references=("A", "B"))
        revise(study, "order", references=("C", "B", "A"))
        revise(study, "sits", references=("No",))
        revise(study, "claps", references=("11",))
        revise(study, "door", references=("[3, 6.5]", "[8, 9]"))
        revise(study, "light", references=("[1, 9]",))
        add(
            study,
            "several",
            "Who waves?",
            Kind.MULTI_SELECT,
            options=stored(study, "several").question.options,
            references=("A",),
        )
        add(study, "why", "What is on the shirt?", Kind.NUMBER, references=("23",))
        notes = export(study, out := tmp_path / f"out.{ending}")
        meant = [(q.text, q.kind, kind_of(q).meaning(q)) for q in questions_of(mixed)]
    assert not any("cannot" in note for note in notes)
    import_files(fresh := tmp_path / "fresh.cuelens", [out])
    assert [(q.text, q.kind, kind_of(q).meaning(q)) for q in questions_of(fresh)] == meant
    if ending == "jsonl":
        cells = [json.loads(line)["answer"] for line in out.read_text().splitlines()[:6]]
        assert cells == ["AB", ["C", "B", "A"], "No", 11, [[3, 6.5], [8, 9]], [1, 9]]


class RedCounter(Backend):
    """Says in how many pictures it sees red, and finds that number the likeliest reply."""

    summary = "Counts red pictures."

    def abilities(self, model, reporter):
        return Abilities(sees=True)

    def answer(self, model, message, reporter):
        count = str(sum(has_red([picture]) for picture in message.pictures))
        return Completion(f"I see {count}.", log_likelihoods=[-0.1 if count in text else -3 for text in message.scored])


def test_a_number_is_asked_for_and_has_evidence_and_a_span_is_told_the_times(path, write, capsys):
    write_cue(path.with_name("clip.mp4"), frames=[17, 22])
    text = 'id,video,question,answer\nq,clip.mp4,How many flashes?,2\ns,clip.mp4,A square shows.,"[1.7, 2.3]"\n'
    import_files(path, [write("questions.csv", text)])
    cli, flags = Commands(path, capsys), ("--backend", "red", "--model", "counter")
    with registered("red", RedCounter):
        cli("ask", *flags)
        marks = [cli("evidence", "q", "--by", "frames", "--for", wanted, *flags) for wanted in ("given", "reference")]
    number, span = cli("rows")
    assert (number["verdict"], number["prompt"]) == ("right", "How many flashes?\nAnswer with one number.")
    assert span["prompt"].startswith("The pictures are from the video's seconds 0.2 to 3.7.\nA square shows.\nWhen")
    for rows in marks:
        found = [(row["part"], row["extracted"], row["gives_chosen"]) for row in rows if row["effect"]]
        assert found == [("frame 17", "1", False), ("frame 22", "1", False)]


@pytest.mark.parametrize("names", [["cuelens"], ["csv"], ["cuelens", "csv"]], ids="+".join)
def test_a_study_of_release_0_1_0_gains_the_kinds_and_keeps_its_reviews(path, names):
    """That release wrote the study and its table of reviews. They must never be written again."""
    old = Path(__file__).parents[2] / "studies" / "three-kinds-0.1.0.cuelens"
    if "cuelens" in names:
        shutil.copy(old, path)
    if "csv" in names:
        import_files(path, [old.with_suffix(".csv")])
    with Study(path) as study:
        for question in ("several", "order"):  # this lays their old edits over them again
            revise(study, question, start=0.0)
    assert listed(path, "question", "answer_kind", "verdict", where="dataset:w") == [
        ("several", "multi_select", "wrong"),
        ("joined", "multi_select", "right"),
        ("order", "ordering", "stale"),
        ("reviewed", "ordering", "right"),
        ("sits", "yes_no", "right"),
        ("stands", "yes_no", "right"),
        ("claps", "number", "right"),
        ("jumps", "number", "right"),
        ("door", "span", "right"),
        ("why", "open", "unjudged"),
        ("order", "ordering", "right"),
    ]
    if "cuelens" in names:
        assert [(entry["correct"], entry["total"]) for entry in scores(path, where="dataset:MMBench")] == [(1, 2)]


def test_lmms_eval_gives_spans_tolerances_and_pairs(study_of):
    def log(*rows):
        return lines({"doc_id": number, **row} for number, row in enumerate(rows))

    prompt = "Please find the visual event described by a sentence in the video: she sits. Return its times."
    grounding = {"input": prompt, "target": "[2, 6]", "resps": "2-5 s", "submission": {"v.mp4>>>she sits>>>[2, 6]": ""}}
    size = {
        "input": "How wide is it?",
        "resps": "104",
        "vsibench_overall": {"ground_truth": "100", "MRA:.5:.95:.05": 1},
    }
    pairs = [
        {"input": f"Is {video} real?\nA. yes\nB. no", "resps": "AB"[1 - rating], "target": "yes"}
        | {"single_accuracy": {"video_id": video, "prediction_idx": 1 - rating, "answer_idx": 0, "rating": rating}}
        for video, rating in (("a_0", 1), ("a_1", 1), ("b_0", 1), ("b_1", 0))
    ]
    names = "m_samples_charades.jsonl", "m_samples_vsibench.jsonl", "m_samples_mvp.jsonl"
    path = study_of(dict(zip(names, (log(grounding), log(size), log(*pairs)), strict=True)))
    assert [(q.text, q.references) for q in questions_of(path)[:2]] == [
        ("she sits", ("[2, 6]",)),
        ("How wide is it?", ("100 ± 5%",)),
    ]
    assert [(entry["correct"], entry["total"]) for entry in scores(path, verdicts="rules")] == [(1, 1), (1, 1), (1, 2)]


def test_a_circular_question_in_prose_is_right_only_in_every_rotation(study_of):
    rows = [(0, "left", "right", "A", "left"), (10**6, "right", "left", "B", "left")]
    rows += [(1, "up", "down", "A", "up"), (10**6 + 1, "down", "up", "B", "down")]
    text = "".join(
        f"{index}\tWhich way?\t{a}\t{b}\t{answer}\tIt goes {reply}.\n" for index, a, b, answer, reply in rows
    )
    path = study_of({"M_MMBench.tsv": "index\tquestion\tA\tB\tanswer\tprediction\n" + text})
    assert listed(path, "verdict") == [("right",), ("wrong",)]
