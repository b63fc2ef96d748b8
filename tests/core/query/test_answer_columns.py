"""An answer's own columns, such as a confidence, in queries, groups, merges and parts."""

import pytest

from cuelens.core.analysis import analyse
from cuelens.core.errors import CueLensError
from cuelens.core.export.part import write_part
from cuelens.core.importing import import_files
from cuelens.core.merge.merging import merge
from cuelens.core.query.language import completions, select
from cuelens.core.study import Study

QUESTIONS = "id,question,A,B,answer,level\n" + "".join(f"q{n},Is it {n}?,up,down,A,{n % 2}\n" for n in range(1, 5))
FILES = {
    "questions.csv": QUESTIONS,
    "one.csv": "id,response,Confidence,mode,level\nq1,A,0.9,fast,5\nq2,B,0.2,slow,5\nq3,A,0.9,a=b,6\nq4,B,,fast,6\n",
    "two.csv": "id,response,confidence\nq1,B,0.1\nq2,B,0.2\nq3,A,0.8\n",
    "none.csv": "id,response\nq1,A\n",
}


@pytest.fixture
def study(study_of):
    with Study(study_of(FILES)) as study:
        yield study


def columns(study, run="one"):
    return {row["question"]: row["columns"] for row in study.rows() if row["run"] == run}


def test_a_query_takes_one_run_any_or_all(study):
    expected = {
        "confidence:<0.5": [1, 2],
        "confidence:one<0.5": [2],
        "confidence:all<0.5": [2],
        "confidence:two=0.1..0.5": [1, 2],
        "confidence:one=0.1,0.2": [2],
        "-confidence:one>=0.9": [2, 4],
        'confidence:one=""': [4],
        "mode:fa*": [1, 4],
        "mode:a=b": [3],
        "level:1": [1, 3],
        "level:one=6": [3, 4],
        "answer.level:5": [1, 2],
    }
    assert {query: select(study.catalog, query).tolist() for query in expected} == expected
    for query, cause in {
        "confidence:none<1": "These runs have it: one, two",
        "confidence:three<1": "three",
        "nerve:1": "confidence",
    }.items():
        with pytest.raises(CueLensError, match=cause):
            select(study.catalog, query)


def test_completion_offers_the_columns_and_terms_that_select_something(study):
    assert completions(study.catalog, "conf") == ["confidence:"]
    assert completions(study.catalog, "answer.") == ["answer.level:"]
    offered = completions(study.catalog, "mode:")
    assert offered[0] == "mode:one=fast" and all(len(select(study.catalog, query)) for query in offered)


def test_each_run_is_grouped_by_its_own_values(study):
    expected = [
        ("one", "0.2", 1, 0),
        ("one", "0.9", 2, 2),
        ("two", "0.1", 1, 0),
        ("two", "0.2", 1, 0),
        ("two", "0.8", 1, 1),
    ]
    scores = [
        (entry["run"], entry["group"], entry["total"], entry["correct"]) for entry in study.score(by="confidence")
    ]
    assert [score for score in scores if score[1]] == expected and ("none", "", 1, 1) in scores
    board = analyse(study, "scoreboard", by="confidence")["scoreboard"]
    cells = [
        (entry["run"], entry["group"], entry["total"], entry["correct"]) for entry in board if entry["kind"] == "model"
    ]
    assert sorted(cell for cell in cells if cell[1] not in (None, "(none)")) == expected


def test_two_runs_are_compared_by_a_column_only_if_it_is_plain_whose_it_is(study):
    groups = analyse(study, "pair", runs=["one", "two"], by="mode")["groups"]
    assert {entry["group"] for entry in groups} == {None, "fast", "slow", "a=b"}
    with pytest.raises(CueLensError, match="Each run has its own confidence"):
        analyse(study, "pair", runs=["one", "two"], by="confidence")


def test_many_numbers_are_put_in_ranges_that_all_runs_share(study_of):
    files = {"questions.csv": "id,question,A,B,answer\n" + "".join(f"q{n},Is it {n}?,up,down,A\n" for n in range(30))}
    for run, first in (("low", 0), ("high", 30)):
        files[f"{run}.csv"] = "id,response,seconds\n" + "".join(f"q{n},A,{first + n}\n" for n in range(30))
    with Study(study_of(files)) as study:
        board = analyse(study, "scoreboard", by="seconds")["scoreboard"]
    totals = {(entry["run"], entry["group"]): entry["total"] for entry in board if entry["column"] == "seconds"}
    assert totals == {("low" if n < 30 else "high", f"{n} to {n + 9}"): 10 for n in range(0, 60, 10)}


def test_the_ends_of_ranges_are_not_written_with_all_their_digits(study_of):
    questions = "id,question,A,B,answer\n" + "".join(f"q{n},Is it {n}?,up,down,A\n" for n in range(18))
    replies = "id,response,confidence\n" + "".join(f"q{n},A,{(n + 1) / 19}\n" for n in range(18))
    with Study(study_of({"questions.csv": questions, "run.csv": replies})) as study:
        assert "0.053 to 0.158" in {
            entry["group"] for entry in analyse(study, "scoreboard", by="confidence")["scoreboard"]
        }


def test_repeats_count_by_their_majority_and_are_grouped_apart_if_they_differ(study_of):
    repeats = "id,repeat,response,mode\nq1,0,A,x\nq1,1,A,x\nq1,2,B,y\nq2,0,A,y\nq2,1,A,y\n"
    with Study(study_of({"questions.csv": QUESTIONS, "run.csv": repeats})) as study:
        assert select(study.catalog, "mode:y").tolist() == [2]
        assert [entry["group"] for entry in study.score(by="mode")] == ["y", "(repeats differ)"]


def test_a_column_of_result_files_that_hold_their_questions_does_not_pass_for_the_first_runs(study_of):
    rows = "id,question,A,B,answer,topic,response,confidence\n"
    rows += "q1,Is it?,up,down,A,hands,A,{}\nq2,Was it?,up,down,A,feet,B,{}\n"
    with Study(study_of({"one.csv": rows.format(0.9, 0.8), "two.csv": rows.format(0.1, 0.8)})) as study:
        assert select(study.catalog, "confidence:<0.5").tolist() == [1]
        assert [entry["group"] for entry in study.score(by="confidence")] == ["0.8", "0.9", "0.1", "0.8"]
        assert "topic" in study.catalog.field_names


def test_columns_travel_in_a_part_and_a_merge_keeps_those_of_both_copies_and_the_newer_value(study, tmp_path, write):
    write_part(study, [1, 2], part := tmp_path / "part.cuelens")
    import_files(part, [write("theirs/more.csv", "id,response,seconds\nq1,A,3\n")], run="one")
    import_files(study.path, [write("ours/more.csv", "id,response,Confidence\nq1,A,1\nq2,B,0\n")], run="one")
    study.save_as(copy := tmp_path / "copy.cuelens")
    merge(study, [part])
    with Study(part) as other:
        assert columns(other)["q2"] == {"Confidence": "0.2", "mode": "slow", "level": "5"}
        merge(other, [copy])
        assert columns(other) == columns(study)
    assert columns(study)["q1"] == {"Confidence": "1", "mode": "fast", "level": "5", "seconds": "3"}
    assert select(study.catalog, "seconds:3").tolist() == [1]


def test_times_and_a_group_beside_ids_and_replies_stay_with_the_answers(study_of):
    timed = "id,response,start,end,group\nq1,A,1.5,2,first\nq2,B,3,4,second\n"
    with Study(study_of({"questions.csv": QUESTIONS, "one.csv": timed})) as study:
        assert columns(study)["q1"] == {"start": "1.5", "end": "2", "group": "first"}
