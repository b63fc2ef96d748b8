"""The same four questions and replies, in the shapes that benchmarks and evaluation scripts give them."""

import json

import pyarrow
import pyarrow.parquet
import pytest

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from cuelens.core.records import PAIR_FIELD, Kind
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.study import Study
from tests.support.cleaning import content_after_import, content_of, drop, export, lettered
from tests.support.reading import lines, questions_of
from tests.support.reviewing import revise

OPTIONS = ["red", "green", "blue"]
LISTING = "\nA. red\nB. green\nC. blue"
THINGS, GOLD, SAID = ("cup", "hat", "car", "pen"), "ABCA", "ABCB"
ITEMS = [(f"q{n}", f"What colour is the {THINGS[n]}?", GOLD[n], SAID[n]) for n in range(4)]


def rows(question="question", options="options", answer="answer", response="response"):
    return [{question: text, options: OPTIONS, answer: gold, response: said} for _, text, gold, said in ITEMS]


def with_ids(name="id", ids=("q0", "q1", "q2", "q3"), **names):
    return [{name: key} | row for key, row in zip(ids, rows(**names), strict=True)]


def chat(text, reply):
    return [{"role": "user", "content": f"<video>{text}{LISTING}"}, {"role": "assistant", "content": reply}]


def read(write, value, name="m.json", **mapping):
    text = value if isinstance(value, str) else lines(value) if name.endswith("l") else json.dumps(value)
    (contents,) = detect.read(write(name, text), mapping)
    return contents


def outcomes(contents):
    return [rule_verdict(row.about, row.reply.response).outcome for row in contents.answers]


SHAPES = {
    "by id": {f"q{n}": row for n, row in enumerate(rows())},
    "by id, wrapped": {"meta": {"correct": 3}, "results": {f"q{n}": row for n, row in enumerate(rows())}},
    "by video": {"v001": rows()[:2], "v002": rows()[2:]},
    "by video, then id": {
        "a.mp4": dict(zip("01", rows(), strict=False)),
        "b.mp4": dict(zip("01", rows()[2:], strict=True)),
    },
    "by video, then task": {"v001": {"action": rows()[:1], "speed": rows()[1:2]}, "v002": {"action": rows()[2:]}},
    "by task, ids restart": {"action": with_ids(ids="0101")[:2], "speed": with_ids(ids="0101")[2:]},
    "by task, with totals": {
        "action": {"correct": 2, "results": rows()[:2]},
        "speed": {"correct": 1, "results": rows()[2:]},
    },
    "lists in videos": [{"id": "x", "qa": rows()[:2]}, {"id": "y", "qa": rows()[2:]}],
    "parallel lists": {
        "v001": {"questions": [item[1] + LISTING for item in ITEMS], "answers": list(GOLD), "predictions": list(SAID)}
    },
    "columns": {name: [row[name] for row in rows()] for name in rows()[0]},
    "pandas": {name: {str(n): row[name] for n, row in enumerate(rows())} for name in rows()[0]},
    "parts": [
        {"sample": {"question": text, "options": OPTIONS, "gt": gold}, "prediction": {"text": said}}
        for _, text, gold, said in ITEMS
    ],
    "gt and pred": with_ids("q_uid", question="Q", options="candidates", answer="gt", response="pred"),
    "long names": with_ids("sample_id", question="query", answer="ground_truth", response="model_output"),
    "answer is the reply": rows(answer="gt", response="answer"),
    "options in the text": [
        {"question": text + LISTING, "label": gold, "output": said} for _, text, gold, said in ITEMS
    ],
    "options in one line": [
        {
            "question": f"{text} (a) red (b) green (c) blue Please respond with a letter.",
            "answer": gold.lower(),
            "pred": said,
        }
        for _, text, gold, said in ITEMS
    ],
    "numbered options": [row | {"options": dict(zip("012", OPTIONS, strict=True))} for row in rows()],
    "labelled options": [
        row | {"options": [{"label": key, "text": text} for key, text in zip("ABC", OPTIONS, strict=True)]}
        for row in rows()
    ],
    "options in one text": [row | {"options": LISTING.strip()} for row in rows()],
    "a model's name": rows(response="Qwen2-VL"),
    "a chat with the reference": [{"messages": chat(text, gold), "pred": said} for _, text, gold, said in ITEMS],
    "tagged references": [row | {"answer": f"<answer>{row['answer']}</answer>"} for row in rows()],
    "ms-swift": [
        {"response": said, "labels": gold, "logprobs": None, "messages": chat(text, said), "videos": [f"{name}.mp4"]}
        for name, text, gold, said in ITEMS
    ],
    "LLaMA-Factory": [
        {
            "prompt": f"system\nYou are helpful.\nuser\n{text}{LISTING}\nassistant\n",
            "predict": said,
            "label": f"{gold}\n",
        }
        for _, text, gold, said in ITEMS
    ],
    "a service's reply": [
        row | {"response": {"choices": [{"message": {"content": row["response"]}}]}} for row in rows()
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_questions_and_replies(write, shape):
    contents = read(write, SHAPES[shape])
    asked = [
        (question.text, [text for _, text in question.options], question.references) for question in contents.questions
    ]
    assert asked == [(text, OPTIONS, (gold,)) for _, text, gold, _ in ITEMS]
    assert [(row.reply.response, row.run, row.reply.recorded) for row in contents.answers] == [
        (s, "", None) for s in SAID
    ]
    assert len({question.id for question in contents.questions}) == 4


def test_keys_on_the_way_down_become_the_video_the_task_and_the_id(write):
    questions = read(write, SHAPES["by video, then task"]).questions
    assert [(*question.videos, question.task) for question in questions[1:3]] == [("v001", "speed"), ("v002", "action")]
    assert [question.id for question in read(write, SHAPES["by video, then id"]).questions] == [
        "a_0",
        "a_1",
        "b_0",
        "b_1",
    ]


def test_keys_under_which_the_questions_recur_are_asked_about(write):
    value = {"alpha": SHAPES["by id"], "beta": SHAPES["by id"]}
    with pytest.raises(InDoubt, match="--map model=key_1"):
        read(write, value)
    assert [row.run for row in read(write, value, model="key_1").answers] == ["alpha"] * 4 + ["beta"] * 4


def test_several_models_replies_inside_a_question_are_runs(write):
    replies = [{"model": "big", "response": "A"}, {"model": "small", "response": "B"}]
    contents = read(
        write, [{"id": name, "question": text, "answer": gold, "runs": replies} for name, text, gold, _ in ITEMS]
    )
    assert [(row.about.id, row.run) for row in contents.answers[:3]] == [("q0", "big"), ("q0", "small"), ("q1", "big")]


def test_a_judges_word_decides_and_its_mark_is_kept(write):
    verdicts = [{"pred": word, "score": mark} for word, mark in (("yes", 4), ("no", 1), ("Yes.", 3), ("no", 0))]
    pairs = {
        name: [verdict, {"q": text, "a": "red", "pred": "pink"}]
        for (name, text, *_), verdict in zip(ITEMS, verdicts, strict=True)
    }
    answers = read(write, pairs).answers
    assert [(row.about.id, row.about.references, row.reply.response) for row in answers[:1]] == [
        ("q0", ("red",), "pink")
    ]
    recorded = [(row.reply.recorded.outcome, row.reply.recorded.score) for row in answers]
    assert recorded == [("right", 4), ("wrong", 1), ("right", 3), ("wrong", 0)]


def test_a_score_beside_open_answers_is_a_mark(write):
    marked = [
        {"question": item[1], "answer": "It is red.", "pred": "Red.", "score": mark}
        for item, mark in zip(ITEMS, (5, 2, 0, 4), strict=True)
    ]
    assert [row.reply.recorded.score for row in read(write, marked).answers] == [5, 2, 0, 4]


def test_named_questions_of_one_item_are_a_pair(write):
    items = [
        {
            "plain": {"question": f"Is there a {thing}?", "answer": "yes"},
            "trap": {"question": f"Is the {thing} gone?", "answer": "no"},
        }
        for thing in THINGS[:2]
    ]
    assert [question.fields[PAIR_FIELD] for question in read(write, items).questions] == ["m/1", "m/1", "m/2", "m/2"]


def test_one_prompt_for_many_videos_is_many_questions(write):
    labels = ["sad", "glad", "sad", "sad", "glad", "sad"]
    contents = read(write, [{"prompt": "How do they feel?", "predict": "sad", "label": label} for label in labels])
    assert len(contents.questions) == 6 and outcomes(contents).count("right") == 4


def test_letters_are_scored_without_their_options(write):
    contents = read(
        write, [{"question": text, "gt": gold, "response": f"It is ({said})."} for _, text, gold, said in ITEMS]
    )
    assert outcomes(contents) == ["right", "right", "right", "wrong"]


def test_rows_of_only_references_and_replies_are_scored(write):
    contents = read(write, "gt,pred\n(A) red,(A) red\n(B) blue,(A) red\n(A) red,A\n", "m.csv")
    assert len(contents.questions) == 3 and outcomes(contents) == ["right", "wrong", "right"]


def test_a_lone_answer_is_the_reply_in_a_file_named_for_results(write):
    assert [row.reply.response for row in read(write, "id,answer\n1,A\n2,C\n", "predictions.csv").answers] == ["A", "C"]
    assert not read(write, "id,answer\n1,A\n2,C\n", "key.csv").answers


def test_an_id_that_is_the_video_of_several_questions_is_no_id(write):
    contents = read(write, [row | {"id": video} for video in ("a.mp4", "b.mp4") for row in rows()])
    assert [question.videos for question in contents.questions] == [("a.mp4",)] * 4 + [("b.mp4",)] * 4


def test_letters_are_scored_against_positions(write):
    text = "question,gt,pred\nWho?,0,A\nWhy?,1,B\nHow?,2,C\nWhen?,0,B\n"
    assert outcomes(read(write, text, "m.csv")) == ["right", "right", "right", "wrong"]
    with pytest.raises(InDoubt, match="answers==from_0"):
        read(write, text.replace("0", "1"), "m.csv")


def test_named_questions_that_are_unrelated_are_tasks(write):
    questions = read(write, [{"easy": rows()[0], "hard": rows()[1]}, {"easy": rows()[2], "hard": rows()[3]}]).questions
    assert [(question.task, question.fields) for question in questions] == [("easy", {}), ("hard", {})] * 2


def test_a_column_of_ones_and_zeros_that_contradicts_the_replies_is_no_verdict(write):
    marked = [row | {"match": matched} for row, matched in zip(rows(), (0, 0, 1, 1), strict=True)]
    assert not any(row.reply.recorded for row in read(write, marked).answers)


def test_a_list_in_an_open_question_is_no_options(write):
    text = "Describe these:\nA. the cup\nB. the hat"
    (question,) = read(write, [{"question": text, "answer": "Both are red."}]).questions
    assert (question.kind, question.text) == (Kind.OPEN, text)


def test_options_go_on_past_z(write):
    row = {"question": "Which?", "options": [f"move {number}" for number in range(30)], "answer": "move 27"}
    contents = read(write, [row | {"id": 1, "response": "move 27"}, row | {"id": 2, "response": "A"}])
    assert contents.questions[0].references == ("AB",) and outcomes(contents) == ["right", "wrong"]


@pytest.mark.parametrize(
    ("extra", "flag"),
    [
        ({"alpha_pred": "A", "beta_pred": "B"}, "response=alpha_pred | beta_pred"),
        ({"gt": "something else"}, "response=answer"),
        ({"answer": ["A", "C"]}, "kind==multi_select"),
    ],
)
def test_columns_that_stay_ambiguous_are_asked_about(write, extra, flag):
    with pytest.raises(InDoubt) as doubt:
        read(write, [row | extra for row in rows(response="note")])
    assert flag in doubt.value.choices[0].flag
    assert read(write, [row | extra for row in rows(response="note")], **doubt.value.choices[0].options["mapping"])


@pytest.mark.parametrize(
    "extra", [{"score": 0}, {"match_success": True}, {"annotator": "ann"}, {"judge_response": "No"}]
)
def test_columns_that_only_sound_like_a_field_are_left_alone(write, extra):
    answers = read(write, [row | extra for row in rows(response="pred")]).answers
    assert [(row.reply.response, row.reply.recorded, row.human) for row in answers] == [(s, None, False) for s in SAID]


def test_a_batchs_output_gives_its_replies_and_reports_its_failures(write):
    def line(name, body, status=200):
        return {"id": "batch_req", "custom_id": name, "response": {"status_code": status, "body": body}, "error": None}

    message = {"type": "message", "content": [{"type": "output_text", "text": "B"}]}
    output = [
        line("q0", {"model": "m", "choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]}),
        line("q1", {"model": "m", "object": "response", "output": [{"type": "reasoning"}, message]}),
        line("q2", {"error": {"message": "too long"}}, 400),
        {"id": "batch_req", "custom_id": "q3", "response": None, "error": {"code": "batch_expired", "message": "late"}},
    ]
    contents = read(write, output, "output.jsonl")
    answers = [(row.about.id, row.run, row.reply.response) for row in contents.answers]
    assert answers == [("q0", "m", "A"), ("q1", "m", "B"), ("q2", "m", ""), ("q3", "m", "")]
    assert "2 of its 4 requests failed" in contents.notes[0]


GOOD = with_ids()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("m.json", [*GOOD, None], "item 5 was left out: this is not an object"),
        ("m.json", [GOOD[0] | {"id": "z", "start": "soon"}, *GOOD], 'item 1 was left out: start time "soon"'),
        ("q.json", [*with_ids(response="note"), {"id": "z", "count": 3}], "item 5 was left out: it has no question"),
        ("q.csv", "id,question\n1,A?\n2,B?\n3,C, or D?\n4,E?\n5,F?\n", "row 4 was left out: it has 3 cells"),
    ],
)
def test_one_odd_row_is_reported_and_left_out(write, name, value, cause):
    contents = read(write, value, name)
    assert (len(contents.questions), contents.rows, contents.left_out) == (4, 5, 1) and cause in contents.notes[-1]


def test_many_bad_rows_still_stop_the_file(write):
    with pytest.raises(FileError, match='item 5: start time "soon"'):
        read(write, [*GOOD, *(GOOD[0] | {"id": name, "start": "soon"} for name in "yz")])


def test_parquet_gives_names_for_classes_and_paths_for_videos(tmp_path):
    data = pyarrow.Table.from_pylist(
        [{"question": "Mood?", "label": 1, "video": {"bytes": b"\0", "path": "a.mp4"}, "picture": b"\1"}]
    )
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["sad", "glad"]}}}}
    path = tmp_path / "q.parquet"
    pyarrow.parquet.write_table(data.replace_schema_metadata({"huggingface": json.dumps(features)}), path)
    (contents,) = detect.read(path)
    assert (contents.questions[0].references, contents.questions[0].videos) == (("glad",), ("a.mp4",))
    assert "video, picture were not read" in contents.notes[0]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(FileError, match="cut off or damaged"):
        detect.read(path)


ASKED = [{name: cell for name, cell in row.items() if name != "response"} for row in rows()]
LISTED = [{"question": text + LISTING, "gt": gold} for _, text, gold, _ in ITEMS]


@pytest.mark.parametrize(
    ("value", "keys"),
    [
        ({f"q{n}": row for n, row in enumerate(ASKED)}, ["q0", "q1", "q2"]),
        ({"v001": {"action": LISTED[:2], "speed": LISTED[2:3]}, "v002": {"action": LISTED[3:]}}, ["v001"]),
        (
            {"size": 4, "videos_": [{"video": f"{n}.mp4", "qa": [{"item": row}]} for n, row in enumerate(ASKED)]},
            ["size", "videos_"],
        ),
    ],
)
def test_a_cleaned_copy_of_a_nested_file_keeps_its_shape(write, path, tmp_path, value, keys):
    import_files(path, [write("q.json", json.dumps(value))])
    first, second, _, last = (question.id for question in questions_of(path))
    with Study(path) as study:
        revise(study, first, text="Which colour?", options=lettered("pink", "grey", "blue"))
        revise(study, second, references=("C",))
        drop(study, last)
        assert all("other ids" in warning for warning in export(study, tmp_path / "out.json"))
        assert content_after_import(tmp_path / "out.json") == content_of(study)
    assert list(json.loads((tmp_path / "out.json").read_text())) == keys


def test_a_cleaned_copy_of_a_parquet_file_is_one(path, tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ASKED), tmp_path / "q.parquet")
    import_files(path, [tmp_path / "q.parquet"])
    with Study(path) as study:
        revise(study, questions_of(path)[0].id, references=("C",))
        assert export(study, tmp_path / "out.parquet") == []
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == [ASKED[0] | {"answer": "C"}, *ASKED[1:]]
