"""Joins that could go wrong without anyone noticing."""

import pytest

from cuelens.core.errors import InDoubt
from cuelens.core.importing import import_files
from tests.support.reading import lines, listed, questions_of, runs_of, scores


def table(clip, text, answers):
    rows = (f"{n},{clip and f'{clip}_{n}.mp4'},{text},left,right,{answer}\n" for n, answer in enumerate(answers, 1))
    return "id,video,question,A,B,answer\n" + "".join(rows)


def said(letters):
    return "id,response\n" + "".join(f"{n},{letter}\n" for n, letter in enumerate(letters, 1))


def totals(path):
    return {(entry["run"], entry["dataset"]): (entry["correct"], entry["total"]) for entry in scores(path)}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("kitchen", "Which hand?", "ABAB"), ("garage", "Which hand?", "ABAB")),
        (("", "Which hand?", "ABAB"), ("", "Which hand?", "BBAA")),
        (("", "Which way does the left hand move?", "ABAB"), ("", "Which way does the left foot move?", "ABAB")),
    ],
    ids=["other clips", "other references", "other words"],
)
def test_a_like_question_file_with_the_same_ids_is_another_dataset(write, path, first, second):
    import_files(path, [write("one.csv", table(*first)), write("m.csv", said("ABAB"))])
    report = import_files(path, [write("two.csv", table(*second))])
    assert (len(questions_of(path)), totals(path)) == (8, {("m", "one"): (4, 4)})
    assert "such as m.csv, joined one and fit two too" in report.notes[0]


def test_answers_that_name_their_videos_go_to_the_dataset_with_those_clips(write, path):
    answers = write("m.csv", "id,video,response\n1,garage_1.mp4,A\n")
    kitchen = write("kitchen.csv", table("kitchen", "Which hand?", "AB"))
    import_files(path, [kitchen, write("garage.csv", table("garage", "Which hand?", "BA")), answers])
    assert totals(path) == {("m", "garage"): (0, 1)}
    with pytest.raises(InDoubt, match="its videos are other ones"):
        import_files(path.with_stem("alone"), [kitchen, answers])


def test_naming_the_dataset_moves_answers_that_joined_the_wrong_one(write, path):
    for file in (write("m.csv", said("BB")), write("one.csv", table("x", "Hand?", "AA"))):
        import_files(path, [file])
    import_files(path, [write("two.csv", table("y", "Is it raining?", "BB"))], per_file={"m.csv": {"dataset": "one"}})
    assert totals(path) == {("m", "one"): (0, 2)}
    import_files(path, [path.with_name("m.csv")], dataset="two")
    assert totals(path) == {("m", "two"): (2, 2)}
    import_files(path, [write("m.csv", said("BA"))])
    assert totals(path) == {("m", "two"): (1, 2)}


TASKS = {"hands": ("Which hand?", "ABBAB"), "feet": ("Which foot?", "BBABA"), "knees": ("Which foot?", "AABAB")}


def log(text, answers):
    return lines(
        {"doc_id": n, "target": answer, "input": f"{text}\nA. left\nB. right", "filtered_resps": f"{answer}. Row {n}"}
        for n, answer in enumerate(answers)
    )


@pytest.mark.parametrize("step", [1, -1], ids=["logs last", "logs first"])
@pytest.mark.parametrize("group", ["body", "mvbench"])
def test_a_log_for_each_task_counts_through_its_own_part_of_the_question_file(write, path, group, step):
    rows = [
        f"{task}{n},{task},{task}{n}.mp4,{text},left,right,{answer}\n"
        for task, (text, answers) in TASKS.items()
        for n, answer in enumerate(answers)
    ]
    questions = write("body.csv", "id,task,video,question,A,B,answer\n" + "".join(rows))
    logs = [write(f"big/20260101_120000_samples_{group}_{task}.jsonl", log(*TASKS[task])) for task in TASKS]
    for files in ([questions], logs)[::step]:
        import_files(path, files)
    assert totals(path) == {("big 20260101_120000", "body"): (15, 15)}
    assert all(question[-1] == response[-1] for question, response in listed(path, "question", "response"))
    assert len(questions_of(path)) == 15


def test_two_tasks_of_a_group_stay_apart_though_their_rows_are_the_same(write, path):
    names = [f"{run}_samples_mvbench_{task}.jsonl" for run in "12" for task in "xy"]
    import_files(path, [write(name, log("Which hand?", "AA")) for name in names])
    assert listed(path, "question") == [("x/0",), ("x/1",), ("y/0",), ("y/1",)] * 2


def test_a_log_of_like_questions_in_another_order_is_kept_apart_with_a_word(write, path):
    files = [
        write("q.csv", table("k", "Which hand?", "AABBAB")),
        write("1_samples_t.jsonl", log("Which hand?", "BBAABA")),
    ]
    assert "look like those of q" in import_files(path, files).warnings[0]
    assert totals(path) == {("1", "t"): (6, 6)}


def test_a_file_that_has_moved_and_grown_is_the_same_run(write, path):
    old = write("old/m.csv", said("AB"))
    import_files(path, [write("q.csv", table("", "Which hand?", "ABA")), old])
    old.unlink()
    import_files(path, [write("new/m.csv", said("ABA")), write("other/m.csv", said("BBA"))])
    assert totals(path) == {("m", "q"): (3, 3), ("other/m", "q"): (2, 3)}


def test_a_wide_table_may_gain_a_column_and_a_mended_mapping_names_what_it_leaves(write, path):
    import_files(path, [write("q.csv", table("", "Which hand?", "A"))])
    import_files(path, [write("w.csv", "id,pred_a\n1,A\n")], mapping={"response": "pred_*"})
    import_files(path, [write("w.csv", "id,pred_a,pred_b\n1,A,B\n")])
    assert list(runs_of(path)) == ["w", "pred_b"]
    people = write("p.csv", "id,who,said\n1,Ana,B\n")
    import_files(path, [people], mapping={"response": "said"})
    (warning,) = import_files(path, [people], mapping={"response": "said", "rater": "who"}).warnings
    assert "imported before as p" in warning


@pytest.mark.parametrize("header", ["rater,question,answer", "model,question,response"])
def test_ids_in_the_question_column_are_not_taken_for_another_wording(write, path, header):
    import_files(path, [write("q.csv", table("", "Which hand?", "AB"))])
    assert import_files(path, [write("p.csv", f"{header}\nAna,1,A\nAna,2,A\n")]).warnings == []
    assert totals(path) == {("Ana", "q"): (1, 2)}


def test_a_second_judges_file_says_how_many_verdicts_it_reverses(write, path):
    judged = "id,model,response,correct\n1,m,A,1\n2,m,A,{}\n"
    import_files(path, [write("q.csv", table("", "Which hand?", "AA")), write("a.csv", judged.format(1))])
    assert "reverses 1 earlier verdict on m" in import_files(path, [write("b.csv", judged.format(0))]).warnings[0]


def test_ids_that_lost_their_zeros_are_not_joined_and_the_cause_is_named(write, path):
    report = import_files(path, [write("q.csv", "id,question\n007,Who?\n"), write("m.csv", "id,response\n7,Ana\n")])
    assert not listed(path, "run")
    assert 'the id "7" where q has "007"' in report.warnings[1]
