"""Joins that other benchmarks' files need: bare values, positions, shuffled options, ids by video, and shards."""

import json

import pyarrow
import pyarrow.parquet
import pytest

from cuelens.core.errors import InDoubt
from cuelens.core.importing import import_files
from tests.support.reading import lines, listed, questions_of, scores

OPTIONS = ["red", "green", "blue"]
QUESTIONS = [
    {"id": f"q{number}", "question": f"What colour is the {thing}?", "options": OPTIONS, "answer": gold}
    for number, (thing, gold) in enumerate(zip(("cup", "hat", "car", "pen"), "ABCA", strict=True))
]
THREE_RIGHT = [("right",), ("right",), ("right",), ("wrong",)]


def by_id(values):
    return json.dumps({f"q{number}": value for number, value in enumerate(values)})


@pytest.mark.parametrize("values", ["ABCB", [0, 1, 2, 1], [1, 2, 3, 2]])
@pytest.mark.parametrize("order", [1, -1])
def test_bare_values_are_replies_and_positions_count_as_the_file_shows(write, path, values, order):
    for file in [write("q.jsonl", lines(QUESTIONS)), write("m.json", by_id(values))][::order]:
        import_files(path, [file])
    assert listed(path, "verdict") == THREE_RIGHT


def test_positions_that_fit_either_way_are_asked_about(write, path):
    files = [write("q.jsonl", lines(QUESTIONS)), write("m.json", by_id([1, 2, 2, 2]))]
    with pytest.raises(InDoubt, match=r"replies==from_0.*replies==from_1"):
        import_files(path, files)
    import_files(path, files, mapping={"replies": "=from_1"})
    assert listed(path, "response") == [("A",), ("B",), ("B",), ("B",)]


def test_numbers_that_are_the_options_own_texts_stay(write, path):
    rows = [row | {"options": ["2", "0", "1"], "response": said} for row, said in zip(QUESTIONS, "2010", strict=True)]
    import_files(path, [write("m.jsonl", lines(rows))])
    assert listed(path, "verdict") == THREE_RIGHT


def test_counts_that_are_sometimes_no_option_are_not_taken_for_positions(write, path):
    rows = [row | {"options": ["2", "3", "4"], "response": said} for row, said in zip(QUESTIONS, "2321", strict=True)]
    with pytest.raises(InDoubt, match="replies==text"):
        import_files(path, [write("m.jsonl", lines(rows))])


def test_other_values_by_id_in_a_folder_are_no_run(write, path, tmp_path):
    write("in/q.jsonl", lines(QUESTIONS)), write("in/topics.json", by_id(["kitchen", "street", "street", "desk"]))
    write("in/sizes.json", json.dumps({"v001": 3, "v002": 4}))
    assert len(import_files(path, [tmp_path / "in"]).unmapped) == 2 and not scores(path)


def test_bare_values_in_a_file_named_for_references_are_those(write, path):
    asked = [{name: cell for name, cell in row.items() if name != "answer"} for row in QUESTIONS]
    import_files(path, [write("q.jsonl", lines(asked)), write("subset_answers.json", by_id([0, 1, 2, 0]))])
    assert [question.references for question in questions_of(path)] == [(key,) for key in "ABCA"]


def test_results_with_their_references_score_alone_and_join_their_questions_later(write, path):
    results = by_id({"prediction": said, "answer": gold} for said, gold in ((0, 0), (1, 1), (2, 2), (1, 0)))
    import_files(path, [write("m.json", results)])
    assert listed(path, "verdict") == THREE_RIGHT
    import_files(path, [write("q.jsonl", lines(QUESTIONS))])
    assert listed(path, "verdict") == THREE_RIGHT and listed(path, "extracted") == [(key,) for key in "ABCB"]
    assert len(questions_of(path)) == 4


def test_results_that_share_only_their_ids_stay_apart(write, path):
    for name, references in (("a", "ABCDAB"), ("b", "DCBADC")):
        rows = "".join(f"{number},{gold},{gold}\n" for number, gold in enumerate(references))
        import_files(path, [write(f"{name}.csv", f"id,gt,pred\n{rows}")])
    assert len(questions_of(path)) == 12 and set(listed(path, "verdict")) == {("right",)}


@pytest.mark.parametrize("with_question_file", [True, False])
def test_each_run_may_have_the_options_in_another_order(write, path, with_question_file):
    turned = dict(zip("ABC", "BCA", strict=True))
    straight = [row | {"response": said} for row, said in zip(QUESTIONS, "ABCB", strict=True)]
    shuffled = [
        row
        | {"options": ["blue", "red", "green"], "answer": turned[row["answer"]], "response": turned[row["response"]]}
        for row in straight
    ]
    files = [write("a.jsonl", lines(straight)), write("b.jsonl", lines(shuffled))]
    report = import_files(path, files + [write("q.jsonl", lines(QUESTIONS))] * with_question_file)
    assert not report.warnings and len(questions_of(path)) == 4
    assert sorted(listed(path, "verdict", "extracted")) == sorted(
        [*zip(["right"] * 3 + ["wrong"], "ABCB", strict=True)] * 2
    )


def test_shuffled_runs_follow_a_question_file_that_comes_later(write, path):
    shuffled = [
        row | {"options": ["blue", "red", "green"], "answer": gold, "response": said}
        for row, gold, said in zip(QUESTIONS, "BCAB", "BCAC", strict=True)
    ]
    import_files(path, [write("b.jsonl", lines(shuffled))])
    import_files(path, [write("q.jsonl", lines(QUESTIONS))])
    assert listed(path, "verdict") == THREE_RIGHT


@pytest.mark.parametrize(
    "results",
    ["id,response\n7_0,A\n8_0,A\n", "video,qid,response\n7,0,A\n8,0,A\n", "video_id,qid,response\n7,0,A\n8,1,A\n"],
)
def test_ids_that_start_again_with_each_video_join_either_way(write, path, results):
    asked = "video,qid,question,A,B,answer\n7,0,Who?,x,y,A\n7,1,Why?,x,y,B\n8,0,How?,x,y,B\n8,1,When?,x,y,B\n"
    import_files(path, [write("q.csv", asked), write("m.csv", results)])
    assert [question.id for question in questions_of(path)] == ["7_0", "7_1", "8_0", "8_1"]
    assert [row for row in listed(path, "verdict") if row != ("missing",)] == [("right",), ("wrong",)]


def test_a_dataset_that_the_hubs_library_saved_is_read_without_its_descriptions(write, path, tmp_path):
    features = {"question": {"dtype": "string", "_type": "Value"}, "answer": {"dtype": "string", "_type": "Value"}}
    write("Colours/test/dataset_info.json", json.dumps({"citation": "", "features": features}))
    write("Colours/test/state.json", json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}))
    data = pyarrow.Table.from_pylist(QUESTIONS)
    with pyarrow.ipc.new_stream(str(tmp_path / "Colours/test/data-00000-of-00001.arrow"), data.schema) as stream:
        stream.write_table(data)
    assert not import_files(path, [tmp_path / "Colours"]).warnings
    assert [question.dataset for question in questions_of(path)] == ["Colours-test"] * 4


def test_the_shards_of_a_split_make_one_dataset_and_one_run(path, tmp_path):
    folder = tmp_path / "Colours" / "data"
    folder.mkdir(parents=True)
    rows = [row | {"pred": said} for row, said in zip(QUESTIONS, "ABCB", strict=True)]
    shards = {"test-00000-of-00002": rows[:2], "test-00001-of-00002": rows[2:]}
    for stem, part in shards.items():
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(part), folder / f"{stem}.parquet")
    import_files(path, [folder.parent])
    assert [(entry["dataset"], entry["correct"], entry["total"]) for entry in scores(path)] == [("Colours-test", 3, 4)]


def test_a_scale_for_several_files_is_asked_about_where_marks_may_be_verdicts(write, path):
    files = [write(f"{top}.csv", f"id,question,answer,response,correct\n1,Who?,Ana,Bo,{top}\n") for top in (5, 1)]
    with pytest.raises(InDoubt, match="no mark above 1") as doubt:
        import_files(path, files, mapping={"correct_out_of": "=5"})
    import_files(path, files, mapping={"correct_out_of": "=5"}, per_file={"1.csv": doubt.value.choices[0].options})
    assert listed(path, "verdict") == [("right",), ("right",)]
