import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pytest

import cuelens
from cuelens.core.study import outcomes

pytestmark = pytest.mark.filterwarnings("ignore::cuelens.CueLensWarning")
MINE = [{"id": "count", "response": "B", "confidence": 0.9}, {"id": "hand", "response": "A", "confidence": 0.2}]


def answers(study, run="mine"):
    return {
        row["question"]: (row["response"], row["verdict"], row["columns"]) for row in study.rows() if row["run"] == run
    }


def numbered(count, first=0):
    return [
        {"id": number, "question": f"Is there a {number}th step?", "options": ["yes", "never"], "answer": "A"}
        for number in range(first, first + count)
    ]


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with cuelens.open("new.cuelens") as study:
        yield study


@pytest.mark.parametrize(
    "form",
    [
        list,
        pd.DataFrame,
        pyarrow.Table.from_pylist,
        lambda rows: pd.DataFrame(rows).set_index("id"),
        lambda rows: pd.DataFrame(rows).set_index("id", drop=False),
        lambda rows: pd.DataFrame(rows).set_index("id").rename_axis(None),
        lambda rows: pd.DataFrame(rows).set_index("id").to_dict("index"),
        lambda rows: pd.DataFrame(rows).astype({"id": "category", "confidence": "float32"}),
        lambda rows: pd.DataFrame(rows).astype({"response": "string", "confidence": "Float32"}),
        lambda rows: pd.DataFrame(rows).itertuples(index=False),
        lambda rows: pd.DataFrame(rows).rename(columns={"id": "question"}),
        lambda rows: pd.DataFrame(rows).rename(columns={"response": "answer"}),
        lambda rows: {"id": np.array(["count", "hand"]), "pred": ("B", "A"), "confidence": np.float32([0.9, 0.2])},
        lambda rows: [{**row, "confidence": np.float32(row["confidence"])} for row in rows],
    ],
)
def test_a_table_in_any_form_gives_what_its_file_gives(opened, form):
    Path("file.jsonl").write_text("\n".join(map(json.dumps, MINE)))
    opened.import_files("file.jsonl")
    opened.add_answers(form(MINE), run="mine")
    expected = {"count": ("B", "right", {"confidence": "0.9"}), "hand": ("A", "wrong", {"confidence": "0.2"})}
    assert answers(opened) == answers(opened, "file") == expected


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT, np.float32("nan")])
def test_a_missing_value_is_a_blank_and_not_a_word(opened, missing):
    rows = [MINE[0], {"id": "hand", "response": missing, "confidence": missing}]
    for run, table in {"dicts": rows, "frame": pd.DataFrame(rows)}.items():
        opened.add_answers(table, run=run)
        assert answers(opened, run)["hand"] == ("", "missing", {})


def test_ids_that_pandas_made_floats_join_and_array_cells_are_lists(empty):
    empty.add_questions(pd.DataFrame(numbered(3, first=7)).assign(options=[np.array(["yes", "never"])] * 3))
    table = pd.DataFrame({"id": [7.0, 9.0], "response": "yes", "frames": [np.arange(3), (4, 5)]})
    empty.add_answers(table, run="mine")
    assert [(row["question"], row["verdict"], row["frames"], row["options"]) for row in empty.rows()] == [
        ("7", "right", [0, 1, 2], ["yes", "never"]),
        ("9", "right", [4, 5], ["yes", "never"]),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([], "no rows"),
        (pd.DataFrame(columns=["id", "response"]), "no rows"),
        (None, "not a table"),
        ("answers.csv", "import_files"),
        ([1, 2], "not a dict"),
        (MINE[0], "One row goes in a list"),
        ({"id": ["count"], "response": ["A", "B"]}, "differ in length"),
        (pd.DataFrame([["count", "A", "B"]], columns=["id", "response", "response"]), 'called "response"'),
        ([{"id": "count", "response": object()}], 'Row 1 .* object under "response"'),
        ([{"id": "count", "colour": "red"}], "holds no answers"),
        ([{"colour": "red", "size": 3}], "The table"),
        ([{"id": None, "response": "A"}], "item 1: the answer has no id"),
        ([{"id": "count", "response": "A", "repeat": "x"}], "not a whole number"),
        (pd.DataFrame({"id": [2.0**60, 1], "response": "A"}), "all their digits"),
    ],
)
def test_a_bad_table_names_its_fault_and_changes_nothing(opened, table, cause):
    before = opened.path.read_bytes(), sorted(Path().iterdir())
    with pytest.raises(cuelens.CueLensError, match=cause):
        opened.add_answers(table, run="mine")
    assert (opened.path.read_bytes(), sorted(Path().iterdir())) == before


def test_a_doubt_names_the_arguments_that_settle_it(empty):
    empty.add_questions(numbered(6, first=1))
    table = [{"id": number, "response": "A"} for number in range(6)]
    with pytest.raises(cuelens.InDoubt, match="With ids='plus-one'") as doubt:
        empty.add_answers(table, run="mine")
    assert empty.runs() == []
    (choice,) = (choice for choice in doubt.value.choices if choice.options == {"ids": "plus-one"})
    empty.add_answers(table, run="mine", **choice.options)
    assert list(answers(empty)) == list("123456")


def test_a_cell_that_is_run_again_changes_nothing_and_one_that_was_edited_counts(opened):
    opened.add_answers(MINE, run="mine")
    first, steps = answers(opened), opened.history()
    assert opened.add_answers(MINE, run="mine").changes == "nothing new"
    assert opened.history() == steps
    opened.add_answers([{**MINE[0], "response": "C"}], run="mine")
    assert answers(opened) == {**first, "count": ("C", "wrong", {"confidence": "0.9"})}
    opened.add_answers(MINE, run="mine")
    assert answers(opened) == first


def test_columns_that_are_added_later_reach_the_same_answers_and_can_be_undone(opened):
    opened.add_answers(MINE, run="mine")
    opened.mark("hand", run="mine", verdict="right")
    report = opened.add_answers([{"id": "hand", "response": "A", "seconds": 3}], run="mine")
    assert report.changes == "1 changed answer"
    assert answers(opened)["hand"] == ("A", "right", {"confidence": "0.2", "seconds": "3"})
    assert [question["id"] for question in opened.questions("seconds:3")] == ["hand"]
    opened.undo()
    assert answers(opened)["hand"] == ("A", "right", {"confidence": "0.2"})


def test_an_addition_is_one_step_and_can_be_given_again_after_its_undo(opened):
    opened.add_answers(MINE, run="mine")
    assert opened.undo()["did"] == "Undo. Imported mine.answers: 2 new answers"
    assert answers(opened) == {}
    opened.add_answers(MINE, run="mine")
    assert len(answers(opened)) == 2


def test_tables_without_a_runs_name_do_not_replace_each_other(opened):
    before = len(opened.runs())
    for response in "AAB":
        opened.add_answers([{"id": "count", "response": response}])
    opened.add_answers([{"id": "count", "response": "A", "model": name} for name in ("small", "large")])
    names = [run["run"] for run in opened.runs()[before:]]
    assert len(names) == 4 and names[2:] == ["small", "large"]


def test_batches_of_answers_all_wait_for_their_questions(empty):
    for first in (0, 3):
        empty.add_answers([{"id": number, "response": "A"} for number in range(first, first + 3)], run="mine")
    empty.add_questions(numbered(6))
    assert list(answers(empty)) == list("012345")


def test_a_further_batch_of_questions_adds_to_the_first_and_an_edited_one_corrects_it(empty):
    batches = [[{"question": "What does she feel?", "video": name, "answer": "joy"}] for name in ("a.mp4", "b.mp4")]
    for batch in batches * 2:
        empty.add_questions(batch)
    assert [(question["dataset"], question["video"]) for question in empty.questions()] == [
        ("new", "a.mp4"),
        ("new", "b.mp4"),
    ]
    empty.add_questions(numbered(2), "other")
    empty.add_questions([{**numbered(1)[0], "answer": "B"}], "other")
    assert [question["references"] for question in empty.questions("dataset:other")] == [["never"], ["yes"]]


def test_fields_are_added_by_id_or_by_clip_and_corrected_and_never_become_a_run(opened):
    runs = opened.runs()
    opened.add_fields(pd.Series({"count": 1.5, "hand": 2.5}, name="speed").rename_axis("id"))
    opened.add_fields([{"id": "count", "speed": 4, "prediction": "B"}])
    opened.add_fields([{"video": "clips/talk.mp4", "room": "hall"}])
    fields = {question["id"]: question["fields"] for question in opened.questions()}
    assert fields["count"] == {"difficulty": "3", "speed": "4", "prediction": "B"} and fields["hand"]["speed"] == "2.5"
    assert [question["id"] for question in opened.questions("room:hall")] == ["tone", "why"]
    assert opened.runs() == runs
    with pytest.raises(cuelens.InDoubt, match="would change difficulty"):
        opened.add_fields([{"id": "count", "difficulty": 9}])


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_one_studys_questions_can_be_added_to_another(opened, tmp_path, form):
    hands = {"question": "Which move?", "options": ["head", "arm", "leg"], "answer": ["C", "A"]}
    kinds = [{**hands, "id": kind, "answer_kind": kind} for kind in ("multi_select", "ordering")]
    for name, reference in {"yes_no": "yes", "number": "12 m", "span": "[1, 2]"}.items():
        kinds.append({"id": name, "question": f"Is it {name}?", "answer": reference, "answer_kind": name})
    opened.add_questions(kinds, "kinds")
    assert len({question["answer_kind"] for question in opened.questions()}) == 8
    with cuelens.open(tmp_path / "other.cuelens") as other:
        other.add_questions(form(opened.questions()))
        assert other.questions() == opened.questions()
        other.add_answers([{**question, "response": "A"} for question in other.questions()], run="mine")
        assert other.questions() == opened.questions() and other.questions("is:stale") == []


def test_what_a_study_gave_out_can_be_changed_and_given_back(opened):
    questions = opened.questions()
    opened.add_answers([{**question, "response": question["references"][0]} for question in questions], run="mine")
    assert {answer[1:] == ("right", {}) for answer in answers(opened).values()} == {True}
    opened.add_answers(opened.to_pandas("id:count,tone").query("run == 'mine'").assign(response="one"), run="changed")
    assert [verdict for _, verdict, _ in answers(opened, "changed").values()] == ["wrong", "unparsed"]
    opened.add_answers(
        [{**row, "run": f"{row['run']} again"} for row in opened.rows() if row["run"] in ("alpha", "blind")]
    )
    assert answers(opened, "alpha again") == answers(opened, "alpha")
    assert opened.questions() == questions
    opened.add_fields(pd.DataFrame(questions).assign(letters=lambda frame: frame.text.str.len()))
    opened.add_fields(opened.to_pandas().assign(words=lambda frame: frame.text.str.count(" ") + 1))
    assert opened.questions()[0] == questions[0] | {"fields": {"difficulty": "3", "letters": "16", "words": "3"}}
    with pytest.raises(cuelens.CueLensError, match='same question as row 1, and has another "length"'):
        opened.add_fields(opened.to_pandas().assign(length=lambda frame: frame.response.str.len()))


def test_a_study_of_tables_can_move_and_go_on_and_be_exported(opened, tmp_path, monkeypatch):
    question = {
        "id": "new",
        "video": "sample/clips/talk.mp4",
        "question": "Who?",
        "options": ["Ann", "Bo"],
        "answer": "B",
    }
    opened.add_questions([question], "mine")
    opened.add_answers([{"id": "new", "response": "A"}], run="mine")
    opened.close()
    monkeypatch.chdir(tmp_path)
    moved = Path(shutil.move(tmp_path / "work", tmp_path / "moved"))
    with cuelens.open(moved / "api.cuelens") as study:
        assert study.questions("id:new")[0]["video"] == str(moved / "sample/clips/talk.mp4")
        study.import_files(moved / "sample")
        for response, verdict in (("B", "right"), ("A", "wrong")):
            study.add_answers([{"id": "new", "response": response}], run="mine")
            assert answers(study) == {"new": (response, verdict, {})}
        assert study.runs()[-1]["sources"] == ["mine.answers"]
        study.export("cleaned.csv", "dataset:mine", form="questions")
    assert "Who?" in Path("cleaned.csv").read_text()


def test_a_frame_of_nested_questions_or_of_a_benchmarks_columns_is_read_as_its_file_is(empty):
    pair = {
        side: {"video": "a.mp4", "question": f"Is the {side} door open?", "answer": "no"} for side in ("left", "right")
    }
    empty.add_questions(pd.DataFrame([pair]), "nested")
    assert [question["text"] for question in empty.questions()] == ["Is the left door open?", "Is the right door open?"]
    empty.add_questions([{"season": "S01", "episode": "E02", "clip": 3, "text": "Thank you", "label": "Thank"}])
    assert len(empty.questions()[-1]["options"]) == 20


def test_tables_of_one_name_in_two_copies_merge_and_can_go_on(opened):
    opened.save_as("copy.cuelens")
    opened.add_answers(MINE, run="mine")
    opened.add_fields([{"id": "count", "ours": 1}])
    with cuelens.open("copy.cuelens") as copy:
        copy.add_answers([{"id": "count", "response": "C"}], run="mine")
        copy.add_questions(numbered(2), "theirs")
    opened.merge("copy.cuelens")
    theirs = opened.runs()[-1]["run"]
    opened.add_answers([{**MINE[1], "response": "C"}], run="mine")
    assert [response for response, _, _ in answers(opened).values()] == ["B", "C"]
    assert answers(opened, theirs) == {"count": ("C", "wrong", {})}
    assert (len(opened.questions("dataset:theirs")), len(opened.questions("ours:1"))) == (2, 1)


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_replies_may_be_given_by_their_questions_ids(opened, form):
    opened.add_answers(form({"hand": "C", "count": "A"}), run="mine")
    assert answers(opened) == {"count": ("A", "wrong", {}), "hand": ("C", "right", {})}


@pytest.mark.parametrize("is_in_rows", [False, True])
def test_the_name_that_a_run_has_given_up_makes_a_new_run(opened, is_in_rows):
    def add(reply):
        row = {"id": "count", "response": reply}
        opened.add_answers([row | {"model": "mine"}]) if is_in_rows else opened.add_answers([row], run="mine")

    add("B")
    opened.change_run("mine", name="mine (old)")
    add("A")
    add("C")
    assert (answers(opened, "mine (old)")["count"][0], answers(opened)["count"][0]) == ("B", "C")
    assert sum(run["run"].startswith("mine") for run in opened.runs()) == 2


def test_columns_with_the_names_of_a_questions_parts_are_kept(opened):
    own = {"task": "zero-shot", "group": "b", "start": 1, "end": 2, "model": "big", "frames": 8}
    opened.add_answers([{"id": name, "response": "B", **own} for name in ("count", "hand")], run="mine")
    assert answers(opened)["count"] == ("B", "right", {name: str(value) for name, value in own.items()})
    assert [row["frames"] for row in opened.rows() if row["run"] == "mine"] == [None, None]
    opened.add_fields({"id": ["count", "hand"], "score": [0.5, 1], "label": ["u", "v"], "correct": [True, False]})
    first = opened.questions()[0]
    assert first["fields"] == {"difficulty": "3", "score": "0.5", "label": "u", "correct": "true"}
    assert first["references"] == ["two"]


def test_only_a_table_that_names_a_missing_video_is_told_of_it(empty):
    report = empty.add_questions([{**question, "video": "gone.mp4"} for question in numbered(2)])
    assert "1 video not found" in report.warnings[0]
    assert not empty.add_fields({"id": [0], "hard": [1]}).warnings
    assert not empty.add_answers({"id": [0], "response": ["A"]}, run="mine").warnings


def test_an_undo_scores_again_only_the_runs_that_it_can_change(opened, monkeypatch):
    def undo_rescoring():
        scored = []
        with monkeypatch.context() as patch:
            store = outcomes._store
            patch.setattr(outcomes, "_store", lambda db, run, data: (scored.append(run.name), store(db, run, data)))
            opened.undo()
        return scored

    before = opened.score()
    opened.add_fields({"id": ["count"], "hard": [1]})
    opened.add_track("squat", np.arange(120), name="ramp")
    opened.add_answers([{"id": "count", "response": "A"}], run="alpha")
    opened.add_answers(MINE, run="mine")
    opened.add_fields({"id": ["count"], "answer": ["A"]}, on_conflict="replace")
    assert {"alpha", "blind", "mine"} <= set(undo_rescoring())
    assert [undo_rescoring() for _ in range(4)] == [[], ["alpha"], [], []]
    assert opened.score() == before
    for _ in range(4):
        opened.redo()
    assert (answers(opened)["count"][1], answers(opened, "alpha")["count"][1]) == ("right", "wrong")


def test_a_model_that_is_worse_than_chance_is_not_taken_for_one_with_shifted_ids(empty):
    random = np.random.default_rng(0)
    right = random.integers(4, size=400)
    rows = [
        {"id": at, "question": f"Step {at}?", "options": list("wxyz"), "answer": "ABCD"[right[at]]} for at in range(400)
    ]
    empty.add_questions(rows)

    def replies(share_right):
        picks = np.where(random.random(400) < share_right, right, (right + random.integers(1, 4, 400)) % 4)
        return ["ABCD"[pick] for pick in picks]

    for number in range(4):
        empty.add_answers({"id": range(400), "response": replies(0.04)}, run=f"misled {number}")
    with pytest.raises(cuelens.InDoubt, match="far more often"):
        empty.add_answers({"id": range(400), "response": np.roll(replies(0.55), 1)}, run="late")
