"""Exporting reviewed questions as cleaned files, in the format that they were imported from."""

import json
import re
from contextlib import ExitStack

import openpyxl
import pytest

from cuelens.core.errors import Cancelled, CueLensError, FileError
from cuelens.core.export.cleaned import question_file_name, write_questions
from cuelens.core.formats import detect
from cuelens.core.formats.tables.cell_styles import time_like
from cuelens.core.importing import import_files
from cuelens.core.records import Kind, Option
from cuelens.core.study import Study
from tests.support.cleaning import add, content_after_import, content_of, drop, everything, export, lettered
from tests.support.question_files import ANSWERED, CHOICES, LABELS, MIME, TABLE, human, lines, social, soma, swift
from tests.support.reading import questions_of
from tests.support.reviewing import revise, stored, undo

pytestmark = pytest.mark.slow


@pytest.fixture
def opened(path):
    with ExitStack() as stack:

        def opened(*files, **options):
            import_files(path, files, **options)
            return stack.enter_context(Study(path))

        yield opened


@pytest.fixture
def out(tmp_path):
    return lambda study: tmp_path / "out" / question_file_name(study, everything(study))


def faults(warnings):
    return [line for line in warnings if "other ids" not in line]


def edit_choices(study):
    old = stored(study, 1).question
    options = lettered("near", *(text for _, text in old.options[1:]), 'far, "away"')
    revise(study, 1, text="Which is it?", options=options, references=(options[-1].key,))
    drop(study, 2)
    add(study, 3)


def edit_labels(study):
    old = stored(study, 1).question
    other = next(key for key, _ in old.options if key not in old.references)
    revise(study, 1, text=old.text.replace("“", "“Well, "), references=(other,))
    drop(study, 2)


@pytest.mark.parametrize("name", [*CHOICES, *LABELS, "mime.csv"])
def test_an_unedited_export_is_the_original(name, write, opened, out):
    source = write(name, (CHOICES | LABELS).get(name, MIME))
    study = opened(source)
    assert export(study, out(study)) == []
    assert out(study).read_bytes() == source.read_bytes()


@pytest.mark.parametrize("name", CHOICES)
def test_edited_dropped_and_added_choices_read_back(name, write, opened, out):
    study = opened(write(name, CHOICES[name]))
    edit_choices(study)
    if name != "Human_Count.jsonl":
        revise(study, 1, start=2.125, end=61.0)
    assert faults(export(study, out(study))) == []
    assert content_after_import(out(study)) == content_of(study)


@pytest.mark.parametrize("name", LABELS)
def test_edited_utterances_and_labels_read_back(name, write, opened, out):
    study = opened(write(name, LABELS[name]))
    edit_labels(study)
    if name != "test_sent_emo.csv":
        old = stored(study, 3).question
        add(study, 3, old.text.replace("“", "“Again: "), Kind.LABEL, options=old.options, references=("fear",))
    assert faults(export(study, out(study))) == []
    assert content_after_import(out(study)) == content_of(study)


def test_only_what_changed_is_rewritten_in_the_files_own_manner(write, opened, out):
    study = opened(write("q.csv", TABLE))
    revise(study, "007", options=lettered("left", "right", "both"), references=("C",), end=65.5)
    name = add(study, "q3", start=1.0, end=2.0)
    export(study, out(study))
    assert out(study).read_text().split("\n") == [
        "id,video,task,question,option_a,option_b,answer,answer_text,start,end,note,option_c",
        '007,a.mp4,Hands,"Which hand, first?",left,right,C,both,0:01.50,1:05.50,None,both',
        'q2,b.mp4,Hands,"Which foot?",left,right,B,right,,,"two',
        'lines",',
        "q3,c.mp4,Count,How many?,1,2,B,2,,,,",
        f"{name},c.mp4,Count,Who waves?,he,she,B,she,0:01.00,0:02.00,,both",
        "",
    ]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("texts.jsonl", {"choices": ["left", "right", "3"], "answer": "3"}),
        ("both.jsonl", {"choices": ["(A) left", "(B) right", "(C) 3"], "answer": "(C) 3"}),
        ("numbers.jsonl", {"choices": {"a": "left", "b": "right", "c": 3}, "answer": 3}),
        ("qa_val.json", {"a2": "3", "answer_idx": 2, "ans_corr": "3", "idx_types": ["", "rewrite", "corr"]}),
        ("Human_Count.jsonl", {"choices": "Pick one.\n\nOption A: {left}\n\nOption B: {right}\n\nOption C: {3}"}),
    ],
)
def test_options_and_references_keep_their_conventions(name, wanted, write, opened, out):
    study = opened(write(name, CHOICES[name]))
    revise(study, 1, options=lettered("left", "right", "3"), references=("C",))
    export(study, out(study))
    assert wanted.items() <= json.loads(out(study).read_text().splitlines()[0]).items()


@pytest.mark.parametrize(
    ("like", "wanted"),
    [("00:00:01,500", "00:01:02,250"), ("1:02", "1:02.25"), ("4,5 s", "62,25 s"), (3, 62.25), ("", "62.25")],
)
def test_a_time_is_written_like_its_neighbours(like, wanted):
    assert time_like(like, 62.25) == wanted


def test_a_prompt_column_follows_but_a_number_that_agrees_by_chance_does_not(write, opened, out):
    row = '{0},Who is {0}?,x,y,{1},{0},"Q: Who is {0}?\n(A) x\n(B) y\nGo."\n'
    study = opened(write("q.csv", "id,question,A,B,answer,fold,input\n" + row.format(0, "A") + row.format(1, "B")))
    revise(study, 1, text="Why?", options=lettered("x", "y", "z"), references=("C",))
    export(study, out(study))
    assert '0,Why?,x,y,C,0,"Q: Why?\n(A) x\n(B) y\n(C) z\nGo.",z\n' in out(study).read_text()


@pytest.mark.parametrize("name", ["q.csv", "texts.jsonl", "tasks.json", "qa_val.json"])
def test_a_question_may_change_its_kind(name, write, opened, out):
    study = opened(write(name, CHOICES[name]))
    revise(study, 1, kind=Kind.OPEN, options=(), references=("the left", "left hand"))
    revise(study, 2, kind=Kind.LABEL, options=(Option("joy", "joy"), Option("fear", "fear")), references=("fear",))
    assert faults(export(study, out(study))) == []
    assert content_after_import(out(study)) == content_of(study)


def test_a_gap_in_the_letters_is_closed_where_options_are_counted(write, opened, out):
    study = opened(write("qa_val.json", lines(social)))
    revise(study, 1, options=(Option("A", "left"), Option("C", "both")), references=("C",))
    assert export(study, out(study)) == ["qa_val-cleaned.json: its layout cannot hold the letters of q."]
    assert content_after_import(out(study))[0][2:4] == (lettered("left", "both"), ("B",))


def test_a_mapped_table_keeps_its_columns(write, opened, out):
    mapping = {"id": "n", "question": "ask", "choices": "pick*", "answer": "gold", "video": "file", "task": "=T"}
    table = "Title\nn,file,ask,pick1,pick2,gold\n" + "".join(f"{n},{n}.mp4,Who {n}?,x,y,y\n" for n in range(3))
    study = opened(write("question.csv", table), mapping=mapping)
    edit_choices(study)
    assert export(study, out(study)) == []
    assert out(study).read_text().startswith("Title\nn,file,ask,pick1,pick2,gold,pick3\n")
    assert content_after_import(out(study), mapping=mapping) == content_of(study)


def test_a_repeated_row_shares_its_questions_fate(write, opened, out):
    study = opened(write("q.csv", "id,question,answer,by\n1,Who?,x,p\n2,Why?,y,p\n1,Who?,x,r\n2,Why?,y,r\n"))
    revise(study, 1, references=("z",))
    drop(study, 2)
    assert export(study, out(study)) == []
    assert out(study).read_text() == "id,question,answer,by\n1,Who?,z,p\n1,Who?,z,r\n"


def test_mimeqa_takes_edits_and_says_which_it_cannot_hold(write, opened, out):
    study = opened(write("mime.csv", MIME))
    revise(study, 1, text="What is lifted?", references=("A glass",), end=12.25)
    add(study, 3, "Why bow?", Kind.OPEN, references=("Thanks", "The end"), start=3.0, end=4.5)
    assert faults(export(study, out(study))) == []
    assert '"[4.0, 12.25]",A glass,\n' in out(study).read_text()
    assert content_after_import(out(study)) == content_of(study)

    revise(study, 2, start=1.0, end=2.0)
    revise(study, 3, kind=Kind.CHOICE, options=lettered("A bow", "A jump"), references=("A",))
    assert faults(export(study, out(study))) == [
        f"mime-cleaned.csv: its layout cannot hold the {what} of {stored(study, row).question.id}."
        for what, row in (("interval", 2), ("options", 3))
    ]


def test_what_mmla_cannot_hold_is_named(write, opened, out):
    study = opened(write("test.jsonl", lines(swift)))
    revise(study, 1, text="Is he glad?")
    name = add(study, 2)
    assert export(study, out(study)) == [
        f"MELD_test-cleaned.jsonl: its layout has no place for {name}, which it lacks.",
        "MELD_test-cleaned.jsonl: its layout cannot hold the text of MELD_a.",
    ]


def test_two_questions_edited_into_one_are_named(write, opened, out):
    study = opened(write("q.csv", "video,question,answer\na.mp4,Who?,x\na.mp4,Why?,x\n"))
    revise(study, 2, text="Who?")
    (warning,) = export(study, out(study))
    assert "1 question, not 2" in warning and stored(study, 2).question.id in warning


def test_mustard_stays_one_object(write, opened, out):
    entry = {"utterance": "Great.", "speaker": "A", "context": [], "sarcasm": True}
    study = opened(write("sarcasm_data.json", json.dumps({"1_1": entry, "1_2": entry, "1_3": entry})))
    edit_labels(study)
    assert export(study, out(study)) == []
    edited = entry | {"utterance": "Well, Great.", "sarcasm": False}
    assert json.loads(out(study).read_text()) == {"1_1": edited, "1_3": entry}


def test_a_workbook_keeps_its_sheets_and_types_and_holds_no_formula(tmp_path, opened, out):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Rows")
    for row in (["Title"], ["id", "question", "A", "B", "answer"], *([n, f"Who {n}?", 1, 2.5, "A"] for n in range(3))):
        sheet.append(row)
    book.save(tmp_path / "q.xlsx")
    study = opened(tmp_path / "q.xlsx")
    edit_choices(study)
    revise(study, 1, text="=1+1")
    assert export(study, out(study)) == []
    assert content_after_import(out(study)) == content_of(study)
    book = openpyxl.load_workbook(out(study))
    assert (book["Sheet"]["A1"].value, book["Rows"]["A1"].value, book["Rows"]["B3"].data_type) == (
        "Read me",
        "Title",
        "s",
    )
    assert [cell.value for cell in book["Rows"][4]] == [2, "Who 2?", 1, 2.5, "A", None]


@pytest.mark.parametrize(("source", "ending"), [("q.csv", ".csv"), ("q.csv", ".tsv"), ("q.jsonl", ".csv")])
def test_a_formula_in_csv_is_written_as_text_and_imports_back_exactly(write, opened, tmp_path, source, ending):
    rows = [["id", "question", "answer", "@note"], ["1", "=1+1", "-5", "+x"], ["2", "@home?", "- a", "-2.5"]]
    as_lines = "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])
    study = opened(write(source, as_lines if source == "q.jsonl" else "=TITLE()\n" + "\n".join(map(",".join, rows))))
    target = tmp_path / f"o{ending}"
    assert not [note for note in export(study, target) if "another kind of file" not in note]
    lines = target.read_text().replace("\t", ",").splitlines()
    assert lines[-3:] == ["id,question,answer,'@note", "1,'=1+1,-5,'+x", "2,'@home?,'- a,-2.5"]
    assert lines[:-3] in ([], ["'=TITLE()"])
    (back,) = detect.read(target)
    assert [[q.id, q.text, *q.references, q.fields["@note"]] for q in back.questions] == rows[1:]


@pytest.mark.parametrize("answers", [["'-ing", "-ed"], ["'-ing' or '-ed'", "'+'"]])
def test_an_apostrophe_that_guards_no_formula_is_kept_on_import_and_export(write, opened, tmp_path, answers):
    source = write("q.csv", "id,question,answer\n" + "".join(f"{n},Q{n}?,{text}\n" for n, text in enumerate(answers)))
    export(opened(source), tmp_path / "o.csv")
    for file in (source, tmp_path / "o.csv"):
        assert [question.references[0] for question in detect.read(file)[0].questions] == answers


@pytest.mark.parametrize("ending", [".tsv", ".xlsx", ".json", ".jsonl"])
def test_another_ending_keeps_the_columns(ending, write, opened, tmp_path):
    study = opened(write("q.csv", TABLE))
    edit_choices(study)
    assert export(study, tmp_path / f"o{ending}") == [
        f"o{ending}: it has the columns of q.csv, but is another kind of file."
    ]
    assert content_after_import(tmp_path / f"o{ending}") == content_of(study)


@pytest.mark.parametrize("why", ["has changed", "no such file", "does not fit", "no question file"])
def test_the_plain_table_stands_in(why, write, opened, tmp_path):
    source = write("r.csv", ANSWERED + "q3,How?,x,y,A,A,5\n") if "question" in why else write("t.jsonl", lines(soma))
    study = opened(source)
    edit_choices(study)
    if why == "has changed":
        source.write_text(lines(soma) + "\n")
    elif why == "no such file":
        source.unlink()
    (warning,) = export(study, tmp_path / "o.csv")
    assert "plain table" in warning and why in warning
    assert content_after_import(tmp_path / "o.csv") == content_of(study)


def test_each_file_and_dataset_gets_its_own(write, opened, tmp_path):
    files = [write(f"{task}.jsonl", lines(human)) for task in ("Human_Count", "Text2Human")]
    mixed = write("test.jsonl", lines(swift).replace("MELD_b", "IEMOCAP_b").replace("anger", "joy"))
    study = opened(*files, mixed, write("q.csv", TABLE))
    name = add(study, "HumanVBench/Text2Human/a")
    folder = tmp_path / "all"
    assert str(folder) in export(study, tmp_path / "all.jsonl")[0]
    written = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.*")}
    assert written.pop("q/q.csv") == TABLE and name in written["HumanVBench/Text2Human.jsonl"]
    assert {path: text.count("\n") for path, text in written.items()} == {
        "HumanVBench/Human_Count.jsonl": 3,
        "HumanVBench/Text2Human.jsonl": 4,
        "MELD/test.jsonl": 2,
        "IEMOCAP/test.jsonl": 1,
    }


def test_humanvbench_under_another_name_is_warned_of(write, opened, tmp_path):
    (warning,) = export(opened(write("Human_Count.jsonl", lines(human))), tmp_path / "o.jsonl")
    assert warning.endswith("Call it Human_Count.jsonl.")


def test_only_the_given_rows_are_written_and_no_withdrawn_one(write, opened, out):
    study = opened(write("q.csv", TABLE))
    add(study, 1)
    undo(study)
    assert write_questions(study, [4, 3, 1], out(study)) == []
    assert [text for text, *_ in content_after_import(out(study))] == ["Which hand, first?", "How many?"]


def test_bad_targets_are_refused_and_cancelling_leaves_nothing(write, opened, tmp_path):
    source = write("q.csv", TABLE)
    study = opened(source)
    (tmp_path / "link.csv").symlink_to(source)
    for name, cause in [("q.csv", "imported"), ("link.csv", "imported"), ("o.pdf", "xlsx"), ("q.csv/o.csv", "exists")]:
        with pytest.raises(FileError, match=cause):
            export(study, tmp_path / name)
    with pytest.raises(CueLensError, match="no questions"):
        write_questions(study, [], tmp_path / "o.csv")

    def cancel(step):
        if step == "Checking":
            raise Cancelled

    with pytest.raises(Cancelled):
        write_questions(study, [1], tmp_path / "o.csv", cancel)
    assert source.read_text() == TABLE and not list(tmp_path.glob("*o.csv"))


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("benchmarks/soma/tasks.json", edit_choices),
        ("benchmarks/social-iq2/qa_val.json", edit_choices),
        ("results/vlm4d/real_mc.json", edit_choices),
        ("first-study/questions.csv", edit_choices),
        ("invented/humanvbench/Emotion_Recognition.jsonl", edit_choices),
        ("invented/mmla/test.tsv", edit_labels),
        ("benchmarks/mmla/MUStARD/test.jsonl", edit_labels),
        ("benchmarks/mmla/MUStARD_dev_speaking_style_llamafactory.json", edit_labels),
        ("benchmarks/mmla/MUStARD_dev_speaking_style_llava-next.json", edit_labels),
        ("benchmarks/meld/test_sent_emo.csv", edit_labels),
        ("benchmarks/mintrec/test.tsv", edit_labels),
        ("benchmarks/mustard/sarcasm_data.json", edit_labels),
    ],
)
def test_real_files(name, edit, shared, opened, out):
    study = opened(shared / name)
    assert export(study, out(study)) == []
    written = re.sub(rb"""(?<=[,"])'(?=[-+=@])""", b"", out(study).read_bytes())  # MELD has lines that open with a dash
    assert written.rstrip() == (shared / name).read_bytes().rstrip()
    edit(study)
    assert faults(export(study, out(study))) == []
    assert content_after_import(out(study)) == content_of(study)


def test_annomi_keeps_what_its_annotators_said(write, opened, tmp_path):
    head = "transcript_id,utterance_id,interlocutor,utterance_text,annotator_id,client_talk_type\n"
    study = opened(
        write("AnnoMI.csv", head + "0,1,client,Yes.,1,change\n0,2,client,No.,1,sustain\n0,1,client,Yes.,2,change\n")
    )
    edit_labels(study)
    assert export(study, tmp_path / "o.csv") == ["o.csv: its layout cannot hold the references of AnnoMi-client_0_1."]
    assert (tmp_path / "o.csv").read_text() == head + "".join(f'0,1,client,"Well, Yes.",{n},change\n' for n in (1, 2))


def test_a_file_that_was_imported_again_with_fewer_rows_regains_them(write, opened, out, path):
    study = opened(write("q.csv", TABLE))
    import_files(path, [write("q.csv", TABLE.replace(TABLE.split("\n")[1] + "\n", ""))])
    assert export(study, out(study)) == []
    assert sorted(content_after_import(out(study))) == sorted(content_of(study))


def test_datasets_that_share_a_file_and_ids_are_kept_apart(write, opened, tmp_path):
    study = opened(write("q.csv", "dataset,id,question,answer\n../x,1,Who?,p\ny,1,Why?,r\n"))
    revise(study, "y/1", references=("s",))
    export(study, tmp_path / "o.csv")
    written = {path.parent.name: path.read_text().split("\n")[1:] for path in (tmp_path / "o").rglob("q.csv")}
    assert written == {"_x": ["../x,1,Who?,p", ""], "y": ["y,1,Why?,s", ""]}


@pytest.mark.parametrize("name", sorted(CHOICES.keys() - {"qa_val.json"}))
def test_the_cleaned_file_joins_the_study_that_it_came_from(name, write, opened, out, path):
    """Social-IQ reuses ids, which a dropped row shifts, so its file starts a dataset of its question."""
    study = opened(write(name, CHOICES[name]))
    edit_choices(study)
    before = [(question.id, question.text, question.options, question.references) for question in questions_of(path)]
    export(study, written := out(study))
    assert not any("another file" in warning for warning in import_files(path, [written]).warnings)
    assert [
        (question.id, question.text, question.options, question.references) for question in questions_of(path)
    ] == before


def test_other_sheets_and_lists_go_with_all_the_questions_and_not_with_a_selection(tmp_path, write, opened):
    rows = [{"id": name, "question": f"{name}?", "answer": "x"} for name in ("one", "two", "three")]
    book = openpyxl.Workbook()
    for cells in (rows[0].keys(), *(row.values() for row in rows)):
        book.active.append(list(cells))
    book.create_sheet("Raters").append(["Ann", "ann@example.org"])
    book.save(tmp_path / "book.xlsx")
    data = [{"id": name, "question": f"{name}?", "answer": "y"} for name in ("four", "five")]
    listed = write("listed.json", json.dumps({"version": 2, "raters": [{"name": "Ann"}], "data": data}))
    study = opened(tmp_path / "book.xlsx", listed)
    first = [stored(study, f"book/{name}").row for name in ("one", "two")]
    second = [stored(study, f"listed/{name}").row for name in ("four", "five")]
    drop(study, "book/three")

    def written(name, rows):
        write_questions(study, rows, out := tmp_path / "out" / name)
        return openpyxl.load_workbook(out).sheetnames if out.suffix == ".xlsx" else list(json.loads(out.read_text()))

    assert (written("all.xlsx", first), written("some.xlsx", first[:1])) == (["Sheet", "Raters"], ["Sheet"])
    assert written("all.json", second) == ["version", "raters", "data"]
    assert written("some.json", second[:1]) == ["version", "data"]
