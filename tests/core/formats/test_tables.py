"""Reading plain tables, however they were saved, and the errors for bad ones."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

from cuelens.core.errors import FileError
from cuelens.core.formats import detect
from cuelens.core.records import Kind, Option, Question

HEADER = ["id", "video", "question", "A", "B", "answer", "start", "end"]
ROWS = [
    ["007", "a.mp4", 'Café, or "tea"?', "None", "n/a", "B", "62.5", "70"],
    ["1_162", "b.mp4", "Two\nlines", "1", "2", "A", "", ""],
]
EXPECTED = [
    Question(
        "007",
        'Café, or "tea"?',
        Kind.CHOICE,
        (Option("A", "None"), Option("B", "n/a")),
        ("B",),
        62.5,
        70,
        videos=("a.mp4",),
        position=0,
    ),
    Question(
        "1_162", "Two\nlines", Kind.CHOICE, (Option("A", "1"), Option("B", "2")), ("A",), videos=("b.mp4",), position=1
    ),
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(path):
    (contents,) = detect.read(path)
    return contents


def delimited(rows=(HEADER, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in (["A title"], [], HEADER, [*ROWS[0][:6], 62.5, 70], [*ROWS[1][:3], 1, 2.0, "A"]):
        book.active.append(row)
    book.save(data)
    return data.getvalue()


SAVED = {
    "plain.csv": delimited(),
    "tabs.tsv": delimited(delimiter="\t"),
    "semicolons.csv": "sep=;\n" + delimited(delimiter=";").replace("62.5", "62,5"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "windows.csv": delimited().encode("cp1252"),
    "titled.csv": delimited(
        [
            ["My study"],
            [],
            [" ID", "Video ", "Question", "a", "b", "ANSWER", "Start (s)", "End"],
            ROWS[0],
            [""] * 8,
            ROWS[1],
        ]
    ),
    "full-width.csv": delimited().replace("62.5", "６２．５"),
    "minutes.csv": delimited().replace("62.5", "1:02.5"),
    "subtitle-times.csv": delimited().replace("62.5", '"00:01:02,500"'),
    "array.json": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "appended.json": json.dumps(OBJECTS[:1]) + json.dumps(OBJECTS[1:]),
    "book.xlsx": workbook(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, name):
    assert read(write(name, SAVED[name])).questions == EXPECTED


@pytest.mark.parametrize(
    ("choices", "answer", "references"),
    [
        ({"A": "left", "B": "right"}, "right", ("B",)),
        ({"A": 3, "B": 0, "C": 1}, 0, ("B",)),
        ({"A": "B", "B": "A"}, "A", ("B",)),
        ({"A": "left", "B": "right"}, "B", ("B",)),
        (["A. left", "B. right"], "B. right", ("B",)),
        ("['left', 'right']", "Left | right", ("A", "B")),
        (["left", "right"], "up", ("up",)),
    ],
)
def test_a_reference_may_be_an_options_text_or_its_letter(write, choices, answer, references):
    contents = read(write("q.json", json.dumps([{"id": 1, "question": "?", "choices": choices, "answer": answer}])))
    assert contents.questions[0].references == references
    assert bool(contents.notes) == (answer == "up")


@pytest.mark.parametrize(
    ("cell", "outcome", "score"),
    [
        *((cell, "right", None) for cell in ("True", "1", "1.0", "yes", "C")),
        *((cell, "wrong", None) for cell in ("FALSE", "0", "no", "I")),
        *((cell, None, None) for cell in ("", "-1")),
        ("0.5", "wrong", 0.5),
    ],
)
def test_spellings_of_a_verdict(write, cell, outcome, score):
    recorded = read(write("a.csv", f"id,response,correct\n1,A,{cell}\n")).answers[0].reply.recorded
    assert (recorded and recorded.outcome, recorded and recorded.score) == (outcome, score)


def test_a_blank_frames_cell_means_none_and_no_column_means_unknown(write):
    listed = read(write("a.csv", 'id,response,frames\n1,A,\n2,A,0 15\n3,A,"[3, 4]"\n'))
    assert [row.reply.frames for row in listed.answers] == [(), (0, 15), (3, 4)]
    assert read(write("b.csv", "id,response\n1,A\n")).answers[0].reply.frames is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,question,start\n1,Q,1\n2,Q,1:2x\n", 'row 3: start time "1:2x" is not a time'),
        ("a.csv", "id,question,start,end\n1,Q,5,2\n", "row 2: the interval ends"),
        ("a.csv", "id,question\n1,Q\n1,Other\n", 'row 3: id "1" already names another question, in row 2'),
        ("a.csv", "id,question,answer,response\n1,Q,a,a\n1,Other,b,b\n", 'row 3: id "1" already names'),
        ("a.csv", "id,question,A,B,C,correct,response\n1,Q,x,y,z,C,A\n", "row 2: .*--map answer=correct"),
        ("a.csv", "id,question\n1,\n", "row 2: the question has no text"),
        ("a.csv", "id,response\n1,Yes, surely\n", "row 2: it has 3 cells"),
        ("a.csv", 'id,response\n1,A\n2,"The ans\n3,B\n', "row 3: a quotation mark is never closed"),
        ("a.csv", "id,response,correct\n1,A,maybe\n", 'row 2: the verdict is "maybe"'),
        ("a.csv", "id,response,frames\n1,A,1.5 3\n", "row 2: frames"),
        ("a.csv", "id,response,response\n1,A,B\n", "two columns"),
        ("a.csv", "name,age\nx,1\n", "--map"),
        ("a.csv", "", "empty"),
        ("a.json", '[{"id": 1, "response": "A"},\n{"id": 2, "resp', "line 2: the file is cut off"),
        ("a.json", '[{"id": 1, "response": ' + "[" * 101 + "]" * 101 + "}]", "the limit is 100 levels"),
        ("a.csv", "id,response" + ",x" * 5000, "the limit is 5,000"),
        ("a.json", '[{"id": 1, "response": "A"}, 3]', "item 2"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.xlsx", "words", "not a readable xlsx"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_table_is_named_with_the_place_and_the_cause(write, name, text, message):
    with pytest.raises(FileError, match=f"{name}.*{message}"):
        read(write(name, text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,response\n1,A\n2,B\n3,"The ans'),
        ("a.csv", 'id,response\n1,A\n2,B\n3,"Let me see.\nThe ans'),
        ("a.csv", "id,response,correct\n1,A,1\n2,B,0\n3,Th"),
        ("a.jsonl", '{"id": 1, "response": "A"}\n{"id": 2, "response": "B"}\n{"id": 3, "resp'),
    ],
)
def test_a_last_row_cut_off_by_a_crash_is_left_out_with_a_word(write, name, text):
    contents = read(write(name, text))
    assert [row.reply.response for row in contents.answers] == ["A", "B"]
    assert "cut off" in contents.notes[0]


def test_a_file_over_the_size_limit_is_refused_unread(write):
    with write("a.csv", "id,response\n").open("r+b") as file:
        file.truncate(3 * 1024**3)  # sparse
        with pytest.raises(FileError, match=r"a\.csv: it holds 3\.0 GB, and the limit is 2 GB"):
            read(Path(file.name))
