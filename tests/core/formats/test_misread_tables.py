"""Tables that can be read in more than one way: each is read rightly, or the import asks."""

import csv
import datetime
import io
import json

import openpyxl
import pytest

from cuelens.core.errors import CueLensError, FileError, InDoubt
from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from cuelens.core.importing.mapping_preview import preview
from cuelens.core.records import Outcome
from cuelens.core.study import Study
from cuelens.core.text_files import MAX_CELL_CHARACTERS
from tests.support.cleaning import content_after_import, content_of, export
from tests.support.clips import write_clip
from tests.support.reading import lines, questions_of
from tests.support.reviewing import revise

MARKED = "id,response,correct\n" + "".join(f"q{n},A,{int(n < 7)}\n" for n in range(10))


def read(path, **mapping):
    (contents,) = detect.read(path, mapping)
    return contents


def right_of(contents):
    return sum(row.reply.recorded.outcome is Outcome.RIGHT for row in contents.answers), len(contents.answers)


def doubt_in(path):
    with pytest.raises(InDoubt) as raised:
        read(path)
    return {choice.flag: choice.options["mapping"] for choice in raised.value.choices}


def workbook(rows, formats=()):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, shown in dict(formats).items():
        book.active[cell].number_format = shown
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "last",
    [
        *("Total,,7", "TOTAL:,10,7", "Grand total,,70", "Average,,0.7", "Accuracy (%),,70%", "overall,-,7/10"),
        *(",,7", ",,0.70", ",Total,7", "Summe,,7", "合計,,7", "Yhteensä,,7", "Model A,all of them,70", "mean,,0.7"),
        *("\nTotal,,7\nMean,,0.7\nStd,,0.48", "Accuracy: 70%", "Exported on 3 May,,", "Number correct,,7"),
    ],
)
def test_a_row_of_totals_is_left_out_and_reported(write, last):
    contents = read(write("a.csv", f"{MARKED}{last}\n"))
    assert right_of(contents) == (7, 10)
    assert len(contents.notes) == 1 and "left out" in contents.notes[0]


def test_totals_are_left_out_wherever_they_stand_and_in_every_container(write):
    header, *rows = [line.split(",") for line in MARKED.splitlines()]
    objects = [dict(zip(header, row, strict=True)) for row in rows]
    kit = [["index", "question", "prediction", "hit"], *([n, f"Q{n}", "A", int(n < 7)] for n in range(10))]
    files = {
        "top.csv": MARKED.replace("q0", "Total,,7\nq0").replace("q5", "Subtotal,,5\nq5"),
        "book.xlsx": workbook([header, *rows, ["Total", None, "=SUM(C2:C11)"]]),
        "log.jsonl": lines([*objects, {"accuracy": 0.7, "total": 10}]),
        "pandas.csv": ",id,response,correct\n"
        + "".join(f"{n},{n},A,{int(n < 7)}\n" for n in range(10))
        + "All,45,,7\n",
        "Big_MVBench_score.xlsx": workbook([*kit, ["Overall", None, None, 70]]),
    }
    assert {name: right_of(read(write(name, text))) for name, text in files.items()} == dict.fromkeys(files, (7, 10))


@pytest.mark.parametrize("last", ["total,B,1", "total,5,0", "q10,Total,1", "q10,,0", "last,,1", "q10,average,0"])
def test_an_answer_that_only_resembles_a_total_is_kept(write, last):
    contents = read(write("a.csv", f"{MARKED}{last}\n"))
    assert (len(contents.answers), contents.notes) == (11, [])


def test_questions_about_totals_are_kept(write):
    text = "id,question,answer\nhand,Which?,1\ncount,How many?,2\ntotal,Total?,3\nmean,Is he mean?,\n"
    assert [q.id for q in read(write("q.csv", text)).questions] == ["hand", "count", "total", "mean"]


@pytest.mark.parametrize(("second", "ids"), [("2.0", ["1", "2"]), ("1.1", ["1.0", "1.1"])])
def test_ids_that_pandas_wrote_as_floats_are_whole_numbers(write, second, ids):
    assert [row.about.id for row in read(write("a.csv", f"id,response\n1.0,A\n{second},B\n")).answers] == ids


FENCED = {
    "bare.csv": f"```\n{MARKED}```",
    "chat.csv": f'Sure, here is the "table":\n\n```csv\n{MARKED}```\n\nTell me, please, if "it" helps.\n',
    "lines.jsonl": "```json\n" + lines(csv.DictReader(io.StringIO(MARKED))) + "```\n",
    "pipes.txt": "```\n" + "".join(f"| {line.replace(',', ' | ')} |\n" for line in MARKED.splitlines()) + "```\n",
}
FENCED["pipes.txt"] = FENCED["pipes.txt"].replace("| q0", "|---|:--|--:|\n| q0")


@pytest.mark.parametrize("name", FENCED)
def test_a_markdown_fence_is_left_out_and_reported(write, name):
    contents = read(write(name, FENCED[name]))
    assert right_of(contents) == (7, 10) and {row.reply.response for row in contents.answers} == {"A"}
    assert "Markdown fence" in contents.notes[0]


def test_a_fence_inside_a_reply_is_part_of_it(write):
    contents = read(write("a.csv", 'id,response\n1,"See:\n```\nA\n```\n"\n2,B\n'))
    assert [row.reply.response for row in contents.answers] == ["See:\n```\nA\n```\n", "B"]


@pytest.mark.parametrize("after", ["", "\t1"])
@pytest.mark.parametrize(
    "strays",
    [
        {10: '"It is left', 60: 'so it is right"'},
        {n: '"Left' if n % 2 == 0 else 'right"' for n in range(100)},
        {3: '"Yes" he says', 4: '""', 5: '"Quoted"'},
        {5: '"Quoted"', 6: 'a 5" nail'},
        {99: '"The last'},
    ],
    ids=["two", "all", "inside", "bare", "last"],
)
def test_stray_quotation_marks_in_a_tsv_are_text(write, strays, after):
    replies = [strays.get(n, "A") for n in range(100)]
    header = "id\tresponse\tcorrect\n" if after else "id\tresponse\n"
    contents = read(write("a.tsv", header + "".join(f"q{n}\t{reply}{after}\n" for n, reply in enumerate(replies))))
    assert [row.reply.response for row in contents.answers] == replies


@pytest.mark.parametrize("replies", [['"Hi"', 'a 5" nail'], ["two\nlines", "x\ty"], ["list:\n1\tleft\n2\tright", "B"]])
def test_a_properly_quoted_tsv_keeps_its_cells(write, replies):
    text, replies = io.StringIO(), [*replies, "C"]
    csv.writer(text, delimiter="\t").writerows([["id", "response"], *enumerate(replies, 1)])
    assert [row.reply.response for row in read(write("a.tsv", text.getvalue())).answers] == replies


def test_a_quoted_cell_that_holds_whole_rows_is_asked_about(write):
    file = write("a.csv", 'id,response\nq1,A\nq2,"B\nq3,C\nq4,D"\nq5,E\n')
    counts = {flag: len(read(file, **mapping).answers) for flag, mapping in doubt_in(file).items()}
    assert counts == {"--map quotes==text": 5, "--map quotes==csv": 3}


@pytest.mark.parametrize("name", ["Please watch the clip, and say what happens. " * 40 + "Why?", "Two\nlines", "2024"])
@pytest.mark.parametrize("title", [[], [["Exported by Ana", " on Monday"]]])
def test_the_header_is_found_however_its_columns_are_named(write, name, title):
    rows = [*title, ["item", name, "said"], ["one", "x", "left"], ["two", "y", "right"]]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    for file in (write("a.csv", text.getvalue()), write("a.xlsx", workbook(rows))):
        table = detect.load_rows(file)
        assert (table.columns, len(table.rows)) == (["item", name, "said"], 2)


def timed(start, end):
    return f"id,video,question,start,end\n1,a.mp4,Who?,{start},{end}\n"


HEADER = ["id", "video", "question", "start", "end"]
TYPED = {
    "short.csv": timed("1:02:00", "1:05:00"),
    "padded.csv": timed("01:02:00", "01:05:00"),
    "american.csv": timed("1:02:00 AM", "1:05:00 AM"),
    "excel.xlsx": workbook(
        [HEADER, [1, "a.mp4", "Who?", datetime.time(1, 2), datetime.time(1, 5)]], {"D2": "h:mm", "E2": "h:mm"}
    ),
    "calc.xlsx": workbook([HEADER, [1, "a.mp4", "Who?", datetime.time(1, 2), datetime.timedelta(minutes=65)]]),
}


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    """A folder with a video of 70 s, and one with a video of 70 minutes."""
    root = tmp_path_factory.mktemp("lengths")
    for name, rate in (("short", 1), ("long", 1 / 60)):
        write_clip(root / name / "a.mp4", times=[n / rate for n in range(71)])
    return root


def intervals(path):
    return [(question.start, question.end) for question in questions_of(path)]


@pytest.mark.parametrize("name", TYPED)
def test_a_time_typed_into_a_spreadsheet_is_minutes_where_the_clip_shows_that(write, path, media, name):
    report = import_files(path, [write(name, TYPED[name])], media=media / "short")
    assert intervals(path) == [(62, 65)]
    assert "minutes and seconds" in report.warnings[0]


@pytest.mark.parametrize("folder", [None, "long"])
@pytest.mark.parametrize("name", TYPED)
def test_a_time_that_no_clip_settles_is_asked_about(write, path, tmp_path, media, name, folder):
    file = write(name, TYPED[name])
    with pytest.raises(InDoubt, match="1:02") as raised:
        import_files(path, [file], media=folder and media / folder)
    assert not path.exists()
    for choice, wanted in zip(raised.value.choices, [(62, 65), (3720, 3900)], strict=True):
        import_files(study := tmp_path / f"{wanted[0]}.cuelens", [file], **choice.options)
        assert intervals(study) == [wanted]


@pytest.mark.parametrize(
    ("start", "end", "wanted"),
    [
        ("00:01:00", "00:01:07", (60, 67)),
        ("00:01:00.000", "00:02:00.000", (60, 120)),
        ("59:30", "1:02:00", (3570, 3720)),
        ("30", "00:02:00", (30, 120)),
        ("1:02:00", "01:05.5", (62, 65.5)),
    ],
)
def test_other_times_of_the_file_can_settle_it(write, start, end, wanted):
    (question,) = read(write("q.csv", timed(start, end))).questions
    assert (question.start, question.end) == wanted


def test_the_windows_of_a_clips_table_are_settled_too(write, path, media):
    import_files(path, [write("c.csv", "clip,recording,start,end\nc,a.mp4,1:02:00,1:05:00\n")], media=media / "short")
    with Study(path) as study:
        assert study.db.execute("SELECT duration, offset FROM clips JOIN views ON clip = id").fetchall() == [(3, -62)]


def test_a_sheet_s_text_that_looks_like_a_time_is_read_as_it_is_shown(write):
    rows = [["id", "question", "answer"], [1, "When?", datetime.time(1, 2)]]
    assert read(write("q.xlsx", workbook(rows, {"C2": "h:mm"}))).questions[0].references == ("1:02",)


def numbered(*rows):
    return lines(
        {"id": n, "question": f"Q{n}", "options": texts, "answer": answer} for n, (texts, answer) in enumerate(rows)
    )


COUNTS, HANDS = ["2", "0", "1"], ["left", "right", "both"]


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ([(COUNTS, 0), (COUNTS, 1), (COUNTS, 2), (HANDS, 1)], "ABCB"),
        ([(HANDS, "0"), (HANDS, "2.0"), (HANDS, -1)], "AC"),
        ([(HANDS, 1), (HANDS, 3), (COUNTS, 2)], "ACB"),
        ([(COUNTS, 0), (["3", "7", "5"], 7)], "BB"),
        ([(COUNTS, "0"), (HANDS, "both")], "BC"),
        ([(["0", "1", "2"], 0), (["0", "1", "2"], 2)], "AC"),
    ],
    ids=["from 0", "hidden", "from 1", "text", "text elsewhere", "either"],
)
def test_numbers_are_positions_or_texts_by_what_fits_the_whole_file(write, rows, keys):
    contents = read(write("q.jsonl", numbered(*rows)))
    assert "".join(key for question in contents.questions for key in question.references) == keys


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ([(COUNTS, 0), (COUNTS, 1)], {"--map answers==text": "BC", "--map answer_index=answer": "AB"}),
        ([(HANDS, 1), (HANDS, 2)], {"--map answer_index=answer": "BC", "--map answers==from_1": "AB"}),
    ],
)
def test_numbers_that_fit_several_readings_are_asked_about(write, rows, keys):
    file = write("q.jsonl", numbered(*rows))
    by_flag = {flag: read(file, **mapping).questions for flag, mapping in doubt_in(file).items()}
    assert {flag: "".join(q.references[0] for q in questions) for flag, questions in by_flag.items()} == keys
    assert "The import will ask" in preview(detect.load_rows(file), {}).notes[-1]


def test_counts_that_are_options_and_never_zero_are_their_texts(write):
    file = write("q.csv", "id,question,A,B,C,D,answer\n1,How many men?,1,2,3,4,2\n2,How many cups?,1,2,3,4,3\n")
    assert [question.references for question in read(file).questions] == [("B",), ("C",)]


@pytest.mark.parametrize(("last", "count"), [("10,,7", 10), (",,=SUM(C2:C11)", 10), ("10,,0", 11)])
def test_totals_with_a_count_for_an_id_or_with_a_formula_are_left_out(write, last, count):
    assert len(detect.load_rows(write("m.csv", f"{MARKED.replace('q', '')}{last}\n")).rows) == count


def asked(*ids, **more):
    return [{"id": name, "question": f"Q{name}", "answer": "yes", **more} for name in ids]


def test_several_lists_of_rows_are_one_table(write):
    whole = {"past": asked(1, 2), "tasks": [{"id": "x"}], "present": asked(3, task="x"), "future": []}
    whole["streamed"] = [{"id": 4, "task": "y", "steps": []}]
    contents = read(write("q.json", json.dumps(whole)))
    assert [(q.id, q.fields["list"]) for q in contents.questions] == [("1", "past"), ("2", "past"), ("3", "present")]
    assert contents.notes == ['its rows are those under "past", "present". Left out: "streamed".']


def test_lists_that_repeat_ids_are_asked_about(write):
    file = write("a.json", json.dumps({"big": asked(1, 2, response="yes"), "small": asked(1, 2, response="no")}))
    choices = doubt_in(file)
    assert [row.run for row in read(file, **choices["--map model=list"]).answers] == ["big", "big", "small", "small"]
    assert [row.reply.response for row in read(file, **choices["--map lists==small"]).answers] == ["no", "no"]


@pytest.mark.parametrize(("name", "correct"), [("several-lists-a.json", 3), ("index-or-number-a.jsonl", 4)])
def test_the_shared_cases_score_as_expected(shared, path, name, correct):
    import_files(path, [shared / "cases" / name])
    with Study(path) as study:
        assert [(score["correct"], score["total"]) for score in study.score()] == [(correct, 4)]


def marks(*values):
    return "id,response,correct\n" + "".join(f"q{n},A,{value}\n" for n, value in enumerate(values))


def test_a_scale_that_the_highest_mark_leaves_open_is_asked_about(write):
    file = write("a.csv", marks(3, 2, 3, 1))
    right_by_flag = {flag: right_of(read(file, **mapping))[0] for flag, mapping in doubt_in(file).items()}
    assert (right_by_flag["--map correct_out_of==3"], right_by_flag["--map correct_out_of==5"]) == (2, 0)
    assert [row.reply.recorded.score for row in read(file, correct_out_of="=5").answers] == [3, 2, 3, 1]
    assert right_of(read(write("b.csv", marks(5, 0, 3)))) == (1, 3)
    assert right_of(read(write("c.csv", marks(1, 0, 1)), correct_out_of="=5")) == (0, 3)
    assert right_of(read(write("d.csv", marks("true", "false", "true")), correct_out_of="=5")) == (2, 3)


def test_one_large_mark_among_verdicts_is_no_scale(write):
    with pytest.raises(FileError, match=r"row 7: correct is 10 here, and at most 1 in every other row"):
        read(write("a.csv", marks(1, 0, 1, 1, 0, 10)))


def test_a_setting_is_checked_and_is_remembered_for_its_file(write, path):
    with pytest.raises(CueLensError, match="--map times==m:s or"):
        import_files(path, [write("q.csv", TYPED["short.csv"])], mapping={"times": "=minutes"})
    import_files(path, [write("q.csv", TYPED["short.csv"])], mapping={"times": "=m:s"})
    import_files(path, [write("q.csv", TYPED["short.csv"] + "2,a.mp4,Why?,0:03:00,0:04:00\n")])
    assert intervals(path) == [(62, 65), (3, 4)]


def test_rows_that_differ_only_in_another_column_are_different_questions(write):
    text = "video_id,question,answer\nv1,Who?,Ana\nv2,Who?,Ana\nv3,Why?,So\n"
    first, second, third = read(write("q.csv", text)).questions
    assert first.id != second.id and third.id == read(write("r.csv", "question,answer\nWhy?,So\n")).questions[0].id
    with pytest.raises(FileError, match=r'row 3: id "1" has another scene in row 2'):
        read(write("s.csv", "id,scene,question\n1,v1,Who?\n1,v2,Who?\n"))


CLEANED = {
    "lists.json": (json.dumps({"past": asked(1, 2), "present": asked(3)}), {}),
    "positions.jsonl": (numbered((HANDS, 3), (HANDS, 1), (HANDS, 2)), {}),
    "times.csv": (TYPED["short.csv"] + "2,a.mp4,Why?,0:03:00,0:04:00\n", {"times": "=m:s"}),
    "times.xlsx": (TYPED["excel.xlsx"], {"times": "=m:s"}),
    "fenced.csv": ("```csv\nid,question,answer\n1,Who?,a\n2,Why?,b\nTotal,2,\n```\n", {}),
    "stray.tsv": ('id\tquestion\tanswer\n1\tWho?\ta\n2\t"Why?\tb\n3\tSo"\tc\n', {}),
}


@pytest.mark.parametrize("name", CLEANED)
def test_a_cleaned_copy_of_such_a_file_reads_back_as_the_study_has_it(write, path, tmp_path, name):
    text, mapping = CLEANED[name]
    import_files(path, [write(name, text)], mapping=mapping)
    first = questions_of(path)[0]
    with Study(path) as study:
        revise(study, first.id, **({"references": ("B",)} if first.is_lettered else {"text": "Mended?"}))
        if first.is_lettered:
            revise(study, "2", references=("C",))
        assert export(study, tmp_path / f"out-{name}") == []
        assert content_after_import(tmp_path / f"out-{name}") == content_of(study)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json"])
def test_a_cell_past_the_limit_is_refused(write, path, name):
    reply = "x" * (MAX_CELL_CHARACTERS + 1)
    row = json.dumps({"id": 1, "response": reply})
    text = {"a.csv": f'id,response\n1,"{reply}"\n', "a.tsv": f"id\tresponse\n1\t{reply}\n", "a.json": f"[{row}]"}
    with pytest.raises(FileError, match=r"(row 2|line 1): a cell holds more than 10,000,000 characters"):
        import_files(path, [write(name, text.get(name, row))])


@pytest.mark.parametrize("text", ['{"a":' * 5000 + "1" + "}" * 5000, '[{"id": 1, "response": ' + "[" * 5000])
def test_deeply_nested_json_is_refused_with_its_limit(write, path, text):
    with pytest.raises(FileError, match="the limit is 100 levels"):
        import_files(path, [write("a.json", text)])
