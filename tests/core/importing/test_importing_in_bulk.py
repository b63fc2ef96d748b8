"""An import shares work between rows that are alike. None may get what belongs to another."""

import json
import random

import pytest

from cuelens.core.errors import FileError
from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from cuelens.core.query.outcomes import OUTCOMES
from cuelens.core.records import Option
from cuelens.core.scoring.checks import BIT, findings_in
from cuelens.core.scoring.extraction import read_reply
from cuelens.core.scoring.verdicts import VERDICT_SOURCES
from cuelens.core.study import Study, outcomes
from cuelens.core.study.answers import AnswerReader


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_one_reply_is_read_anew_where_the_question_makes_a_difference():
    def read(reply, *texts, question=""):
        reading = read_reply(reply, tuple(map(Option, "ABC", texts)), question)
        return reading.key, reading.rival

    for _ in range(3):
        assert read("B. left", "right", "left") == ("B", None)
        assert read("B. left", "left", "right") == ("B", "A")
        assert read("B. left", "left", "left") == ("B", None)
        assert read("The answer is C.", "up", "down", "left") == ("C", None)
        assert read("The answer is C.", "up", "down") == (None, None)
        assert read("The answer is C.", "the answer is c", "down", "left") == ("A", None)
        assert read("So the answer is (B) here", "up", "down") == ("B", None)
        assert read("So the answer is (B) here", "up", "down", question="the answer is (B)") == (None, None)


def test_packed_outcomes_are_those_of_each_answer_assessed_alone(path, write):
    chance = random.Random(0)
    texts = ["left", "right", "Left.", "up", "B"]
    asked = [
        {"id": n, "question": f"Which way in {n}?", "choices": chance.sample(texts, chance.choice([0, 2, 3]))}
        | {"answer": chance.choice("ABC")}
        for n in range(250)
    ]
    said = [*texts, "", "A", "C.", "B. left", "not left", "I cannot tell.", "The answer is", "Error: 500"]
    files = [write("questions.jsonl", lines(asked))]
    for run in range(3):
        rows = [
            {"id": n, "response": chance.choice(said), "correct": chance.choice([True, False, None])}
            | {"extracted": chance.choice(["", "", "A", "left"]), "explanation": chance.choice(["", "retries failed"])}
            for n in chance.sample(range(250), 250)
        ]
        files.append(write(f"{run}.jsonl", lines(rows + rows[:run])))  # with reruns, a run is read back to be scored
    import_files(path, files)
    with Study(path) as study:
        reader, runs = AnswerReader(study.db), study.catalog.runs
        packed = outcomes.load(study.db, runs)
        for run in runs:
            for entry, answer in zip(packed[run.row], reader.answers(run), strict=True):
                question, assessment = reader.questions[answer.question].question, answer.assessment
                places = {key: at for at, (key, _) in enumerate(question.options)}
                checks = {check for check, _ in findings_in(question, answer.response, assessment)}
                assert entry["question"] == answer.question
                assert {check for check, bit in BIT.items() if entry["flags"] & bit} == checks
                for source in VERDICT_SOURCES:
                    assert OUTCOMES[entry[source]] is assessment.outcome(source)
                    assert entry[f"{source}_said"] == places.get(assessment.said(source), -1)


def test_cells_that_python_holds_equal_stay_apart(write):
    values = [1, True, "True", 0, False, None, [1, 2], [True, 2]]
    (contents,) = detect.read(write("a.jsonl", lines({"id": value or "x", "response": value} for value in values)))
    texts = ["1", "true", "True", "0", "false", "", "[1, 2]", "[true, 2]"]
    assert [row.reply.response for row in contents.answers] == texts
    assert [row.about.id for row in contents.answers[:3]] == texts[:3]


def test_files_share_a_question_only_if_their_columns_mean_the_same(write):
    memory, table = {}, write("a.csv", "id,question,x,y,response\n1,Which?,up,down,A\n")
    for mapping, first in (({"A": "x", "B": "y"}, "up"), ({"A": "y", "B": "x"}, "down")):
        assert detect.read(table, mapping, memory=memory)[0].questions[0].option_text("A") == first


def test_the_first_bad_row_is_named_whatever_its_column(write):
    table = write("a.csv", "id,response,frames,correct\n1,A,0,true\n2,A,0,perhaps\n3,A,x,true\n,A,0,true\n")
    with pytest.raises(FileError, match="row 3: the verdict"):
        detect.read(table)


@pytest.mark.parametrize(
    "bad", ['{"id": 2}, {"id": 3}\n{"id": [{}\n{}]}', '{"id": 2}, 3\n{"id": [4\n5]}', '{"id": 2}, {"id": 3}']
)
def test_lines_that_would_be_sound_inside_one_list_are_not_json_lines(write, bad):
    with pytest.raises(FileError, match="line 2: this is not valid JSON"):
        detect.read(write("a.jsonl", f'{{"id": 1, "response": "A"}}\n{bad}\n'))
