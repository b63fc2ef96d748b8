"""Conventions of other benchmarks' files that change a figure if they are misread."""

import gc
import json
from dataclasses import replace

import pytest

from cuelens.core.errors import InDoubt
from cuelens.core.formats import detect
from cuelens.core.formats.tables.table import NotATable, Table
from cuelens.core.importing import import_files
from cuelens.core.records import Kind, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.recognition import recognise_kinds
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.study import Study
from tests.support.cleaning import export
from tests.support.reading import lines, listed, scores
from tests.support.reviewing import revise

OPTIONS = ["red", "green", "blue"]
ITEMS = [(f"x{n}", f"What colour is the {thing}?", n % 3, (0, 1, 2, 1)[n]) for n, thing in enumerate("vwxy")]
QUESTIONS = [
    {"id": name, "question": text, "options": OPTIONS, "answer": "ABC"[right]} for name, text, right, _ in ITEMS
]
SPANS = [([2, 6], [2, 6]), ([10, 20], [12, 20]), ([5, 9], [5, 8]), ([0, 8], [6, 14])]


def rows(cells):
    return lines([{"id": name, "question": text} | cells(right, said) for name, text, right, said in ITEMS])


def replies(cells):
    return {"q.jsonl": lines(QUESTIONS), "m.jsonl": lines([{"id": name} | cells(said) for name, *_, said in ITEMS])}


def grounding(cells):
    return [{"vid": f"v{n}", "query": f"he does step {n}"} | cells(*spans) for n, spans in enumerate(SPANS)]


THREE_OF_FOUR = {
    "shuffled in the prompt": replies(lambda n: {"prompt": "Which?\nA. blue\nB. green\nC. red", "response": "CBA"[n]}),
    "shuffled in a column": replies(lambda n: {"options": OPTIONS[::-1], "response": "CBA"[n]}),
    "option 0": replies(lambda n: {"response": f"I choose option {n}."}),
    "option 1": replies(lambda n: {"response": f"Option {n + 1}"}),
    "announced position": replies(lambda n: {"response": f"The answer is {n}."}),
    "wrapped bare values": {
        "q.jsonl": lines(QUESTIONS),
        "m.json": json.dumps({"model": "m", "results": {name: "ABC"[said] for name, *_, said in ITEMS}}),
    },
    "correct is the reference": {"m.jsonl": rows(lambda a, b: {"options": OPTIONS, "correct": a, "pred": "ABC"[b]})},
    "announced reference": {
        "m.jsonl": rows(lambda a, b: {"options": OPTIONS, "gt": f"Answer: {'ABC'[a]}<|im_end|>", "pred": "ABC"[b]})
    },
    "flagged options": {
        "m.jsonl": rows(
            lambda a, b: {
                "options": [{"choice": text, "is_correct": n == a} for n, text in enumerate(OPTIONS)],
                "pred": "ABC"[b],
            }
        )
    },
    "label is a category": {
        "m.jsonl": rows(lambda a, b: {"options": OPTIONS, "label": "easy", "target": "ABC"[a], "pred": "ABC"[b]})
    },
    "marks with their scale": {
        "m.jsonl": rows(lambda a, b: {"gt": "a red one", "pred": "Some colour", "score": "4/4" if a == b else "3/4"})
    },
    "1 is yes": {"m.jsonl": rows(lambda a, b: {"gt": int(a == 0), "pred": "No." if b else "Yes, it is."})},
    "two columns for a span": {
        "m.jsonl": lines(grounding(lambda a, b: {"start": a[0], "end": a[1], "pred_start": b[0], "pred_end": b[1]}))
    },
    "spans as objects": {"m.jsonl": lines(grounding(lambda a, b: {"gt": {"start": a[0], "end": a[1]}, "pred": b}))},
    "shares of the clip": {
        "m.jsonl": lines(grounding(lambda a, b: {"gt": a, "duration": 40, "pred": f"{b[0] / 40} - {b[1] / 40}"}))
    },
    "TimeChat": {
        "test.jsonl": lines(
            [{"id": n, "caption": f"he does step {n}", "timestamp": span} for n, (span, _) in enumerate(SPANS)]
        ),
        "fmt_result.json": json.dumps(dict(enumerate(grounding(lambda _, said: {"timestamp": [said]})))),
    },
}


@pytest.mark.parametrize("name", THREE_OF_FOUR)
def test_three_of_four_are_right(study_of, name):
    path = study_of(THREE_OF_FOUR[name])
    assert listed(path, "verdict") == [("right",)] * 3 + [("wrong",)]


def test_lists_of_spans_under_timestamp_are_asked_about_where_the_files_name_says_nothing(write):
    with pytest.raises(InDoubt, match="references or a model's replies"):
        detect.read(write("m.jsonl", lines(grounding(lambda _, said: {"timestamp": [said]}))))


@pytest.mark.parametrize(("tasks", "figures"), [("aabbcc", (2, 3)), ("aaaaaa", (5, 6))])
def test_a_pair_id_may_start_again_with_each_task_or_name_no_pair(study_of, tasks, figures):
    text = "".join(f"{n},7,{task},Is it {n}?,yes,{'yes' if n else 'no'}\n" for n, task in enumerate(tasks))
    (score,) = scores(study_of({"m.csv": "id,pair_id,task,question,answer,response\n" + text}))
    assert (score["correct"], score["total"]) == figures


@pytest.mark.parametrize(
    "metric",
    [
        lambda n, said: {"temporalbench_score": {"item": {"video_name": f"v{n // 4}.mp4", "GT": "A"}, "pred": said}},
        lambda n, said: {"vinoground_score": {"index": f"{n // 4}_{('pos', 'neg')[n % 2]}", "pred": said}},
    ],
)
def test_lmms_evals_groups_count_once(study_of, metric):
    samples = [
        {"doc_id": n, "target": "A", "filtered_resps": said, "input": f"Is it {n}?\nA. up\nB. down"} | metric(n, said)
        for n, said in enumerate("AAAAAAAB")
    ]
    (score,) = scores(study_of({"m_samples_task.jsonl": lines(samples)}))
    assert (score["correct"], score["total"], score["question_accuracy"]) == (1, 2, 7 / 8)


def test_a_circular_file_answers_each_rotation_where_the_study_has_a_question_for_each(write, path):
    rotations = [(0, "up\tdown\tA\tA"), (10**6, "down\tup\tB\tB"), (1, "in\tout\tA\tA"), (10**6 + 1, "out\tin\tB\tA")]
    text = "".join(f"{n}\tWhich way?\t{cells[:-2]}\t{n % 10}\n" for n, cells in rotations)
    import_files(path, [write("q.tsv", "id\tquestion\tA\tB\tanswer\tcounts_with\n" + text)])
    text = "".join(f"{n}\tWhich way?\t{cells}\n" for n, cells in rotations)
    import_files(path, [write("M_MMBench.tsv", "index\tquestion\tA\tB\tanswer\tprediction\n" + text)], dataset="q")
    (score,) = scores(path)
    assert (score["accuracy"], score["official"], score["question_accuracy"]) == (0.5, 0.5, 0.75)


def test_an_object_with_too_many_keys_that_are_no_ids_is_refused(write):
    with pytest.raises(NotATable, match="6,001 keys"):
        detect.read(write("m.json", json.dumps({"id": 1} | {f"q{n}": "A" for n in range(6000)})))


@pytest.mark.parametrize(
    ("text", "reference", "reply", "outcome"),
    [
        ("How long is the sofa, in centimeters?", "150", "It is about 1.5 metres long.", "right"),
        ("How long is the sofa, in centimeters?", "150", "150 m", "wrong"),
        ("How long is the sofa, in centimeters?", "150", "1.5 m, or 150 cm", "right"),
        ("What is the size of the room (in square meters)?", "2", "20000 cm²", "right"),
        ("How many seconds does he wait?", "90", "He waits 1 minute and 30 seconds.", "right"),
        ("How long does he wait?", "2 minutes", "2 seconds", "wrong"),
        ("How long does he wait?", "2 minutes", "2", "right"),
        ("How far is it?", "3 m", "3 seconds", "wrong"),
        ("How far is it?", "3 m ± 5%", "10 feet", "right"),
        ("How far is it?", "3", "3 metres", "right"),
        ("What percentage is eaten?", "50%", "0.5", "right"),
        ("How many times does she jump?", "three", "3", "right"),
        ("How many times does she jump?", "0", "She never jumps.", "right"),
        ("What is it?\n1. a cup\n2. a hat", "2", "2. a hat", "right"),
        ("Does he wave?", "no", "**No** - he nods.", "right"),
        ("Winkt er?", "ja", "Nein, er nickt.", "wrong"),
        ("Winkt er?", "yes", "Ja, er winkt.", "right"),
        ("他在挥手吗？", "是", "不是。", "wrong"),
        ("When does he sit?", "[10, 20]", "In the 0-60s video, at 1-2 fps, he sits from 10s to 20s.", "right"),
        ("When does he sit?", "[10, 20]", "<time>10s</time> to <time>20s</time>", "right"),
        ("When does he sit?", "[1.9, 2.5]", "Von 1,9 bis 2,5 Sekunden", "right"),
        ("When does he sit?", "[2, 5]", "2-5,8-10", "right"),
    ],
)
def test_units_and_other_ways_to_write_an_answer(text, reference, reply, outcome):
    (question,) = recognise_kinds([Question("q", text, Kind.OPEN, references=(reference,))])
    assert rule_verdict(question, reply).outcome == outcome


def test_a_reference_in_another_unit_than_its_question_asks_for_is_left_to_a_judge():
    question = Question("q", "How long is it in cm?", Kind.OPEN, references=("2 m",))
    kinds = [found.kind for found in recognise_kinds([question, replace(question, references=("2 cm",))])]
    assert kinds == [Kind.OPEN, Kind.NUMBER]


@pytest.mark.parametrize(
    ("name", "text", "references"),
    [
        ("q.csv", "id,query,gt_start,gt_end\na,he sits,1,2\nb,he stands,3,4\n", ("[5, 9]",)),
        ("q.jsonl", lines([{"id": n, "query": f"step {n}", "gt_start": 1, "gt_end": 2} for n in "ab"]), ("[5, 9]",)),
        ("q.jsonl", lines([{"id": n, "query": f"step {n}", "gt": {"start": 1, "end": 2}} for n in "ab"]), ("[5, 9]",)),
        ("q.csv", "id,question,answer\na,How far is it?,2 m\nb,How tall is he?,180 cm\n", ("3 m",)),
        (
            "q.jsonl",
            lines(
                [
                    {
                        "id": n,
                        "question": f"Is it {n}?",
                        "options": [{"text": t, "correct": t == "red"} for t in OPTIONS],
                    }
                    for n in "ab"
                ]
            ),
            ("C",),
        ),
    ],
    ids=["span columns", "span keys", "span object", "units", "flagged options"],
)
def test_a_cleaned_copy_has_an_edited_reference(write, path, tmp_path, name, text, references):
    import_files(path, [write(name, text)])
    with Study(path) as study:
        revise(study, "a", references=references)
        export(study, tmp_path / f"cleaned-{name}")
    questions = detect.read(tmp_path / f"cleaned-{name}")[0].questions
    assert kind_of(questions[0]).right_answers(questions[0]) == references
    assert '"correct": true' not in (tmp_path / f"cleaned-{name}").read_text()


@pytest.mark.parametrize(("meaning", "verdict"), [("=text", "right"), ("=keys", "wrong")])
def test_a_reply_that_is_one_options_key_and_anothers_text_is_asked_about(write, path, meaning, verdict):
    cup = {"id": "cup", "question": "Which cup?", "options": ["C", "A", "B"], "answer": "A", "response": "A"}
    with pytest.raises(InDoubt, match="texts are letters"):
        import_files(path, [write("m.jsonl", lines([cup]))])
    import_files(path, [write("m.jsonl", lines([cup]))], mapping={"replies": meaning})
    assert listed(path, "verdict") == [(verdict,)]


def test_replies_that_are_plainly_keys_settle_those_that_could_be_texts(write, path):
    cup = {"id": "cup", "question": "Which cup?", "options": ["C", "A", "B"], "answer": "C", "response": "A"}
    import_files(path, [write("m.jsonl", lines([cup, QUESTIONS[0] | {"response": "A"}]))])
    assert listed(path, "extracted") == [("A",), ("A",)]


def test_a_files_rows_are_freed_once_it_is_read_without_the_garbage_collector(write, path):
    def tables():
        return sum(type(each) is Table for each in gc.get_objects())

    files = [write(name, text) for name, text in replies(lambda n: {"response": "ABC"[n]}).items()]
    gc.disable()
    try:
        before = tables()
        import_files(path, files)
        assert tables() == before
    finally:
        gc.enable()


def test_shares_of_clips_without_durations_are_not_taken_for_seconds_unasked(write, path):
    file = write("m.jsonl", lines(grounding(lambda a, b: {"gt": a, "pred": f"{b[0] / 40} - {b[1] / 40}"})))
    with pytest.raises(InDoubt, match="line 1 has no duration"):
        import_files(path, [file])
    import_files(path, [file], mapping={"spans": "=seconds"})
    assert listed(path, "verdict") == [("wrong",)] * 4
