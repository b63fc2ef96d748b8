"""Imports that must give the right figure, or else stop with nothing written and name the ways on."""

import itertools
import json
import random
import re
import shlex

import pytest

from cuelens.app.cli import main
from cuelens.core.errors import CueLensError, InDoubt
from cuelens.core.importing import import_files
from cuelens.core.study import Study
from tests.support.reading import listed, questions_of, scores

pytestmark = pytest.mark.slow

HEADER = "id,video,question,A,B,C,D,answer\n"


def bench(count=200, seed=1, about="person"):
    """Questions without their ids: a video, a text and a reference."""
    chance = random.Random(seed)
    return [(f"{about}{n}.mp4", f"What does {about} {n} lift?", chance.choice("ABCD")) for n in range(count)]


def table(questions, first=0):
    return HEADER + "".join(
        f"{n},{video},{text},a cup,a pen,a hat,a box,{key}\n" for n, (video, text, key) in enumerate(questions, first)
    )


def perfect(questions, first=0):
    return "id,response\n" + "".join(f"{n},{key}\n" for n, (_, _, key) in enumerate(questions, first))


def totals(path):
    return {(entry["run"], entry["dataset"]): (entry["correct"], entry["total"]) for entry in scores(path)}


@pytest.fixture
def stopped(path, capsys):
    """Runs an import that must stop, and returns the flags of each choice that it names."""

    def stopped(*arguments):
        before = path.read_bytes() if path.exists() else None
        capsys.readouterr()
        assert main(["import", str(path), *map(str, arguments)]) == 2
        assert (path.read_bytes() if path.exists() else None) == before
        (message,) = capsys.readouterr().err.splitlines()
        return [shlex.split(flag) for flag in re.findall(r"With (--.*?): [A-Za-z]+ ", message)]

    return stopped


@pytest.fixture
def imported(path):
    def imported(*arguments):
        assert main(["import", str(path), *map(str, arguments)]) == 0
        return totals(path)

    return imported


@pytest.mark.parametrize(
    "order",
    [["bench mini m"], ["bench", "mini", "m"], ["mini", "bench", "m"], ["bench", "m", "mini"], ["m", "mini bench"]],
)
def test_a_perfect_run_of_a_renumbered_subset_scores_all(write, imported, order):
    full = bench()
    mini = random.Random(2).sample(full, 50)
    files = {"bench": write("bench.csv", table(full)), "mini": write("bench_mini.csv", table(mini))}
    files["m"] = write("m.csv", perfect(mini))
    for names in order:
        figures = imported(*(files[name] for name in names.split()))
    assert figures == {("m", "bench_mini"): (50, 50)}
    assert imported(write("all.csv", perfect(full)))["all", "bench"] == (200, 200)


def test_an_unfinished_run_of_the_whole_is_not_taken_for_the_subset(write, imported, stopped):
    full = bench()
    imported(write("bench.csv", table(full)), write("bench_mini.csv", table(full[100:150])))
    unfinished = write("m.csv", perfect(full[:50]))
    assert sorted(stopped(unfinished)) == [["--dataset", "bench"], ["--dataset", "bench_mini"]]
    assert imported(unfinished, "--dataset", "bench") == {("m", "bench"): (50, 50)}


def test_a_run_of_the_whole_does_not_join_the_subset_that_happens_to_be_there(write, imported, stopped):
    full = bench()
    files = write("bench_mini.csv", table(full[100:150])), write("m.csv", perfect(full))
    join, wait = stopped(*files)
    assert join == ["--dataset", "m.csv:bench_mini"]
    assert imported(*files, *wait) == {}
    assert imported(write("bench.csv", table(full))) == {("m", "bench"): (200, 200)}


@pytest.mark.parametrize("deleted", [0, 7, 95, 99])
def test_ids_follow_a_question_file_that_lost_a_row_and_was_renumbered(write, path, imported, deleted):
    full = bench(100)
    old = write("old.csv", perfect(full))
    imported(write("q.csv", table(full)), old)
    main(["mark", str(path), "98", "--tag", "blur"])
    rest = full[:deleted] + full[deleted + 1 :]
    imported(write("q.csv", table(rest)))
    figures = {("old", "q"): (100, 100), ("new", "q"): (99, 99)}
    assert imported(write("new.csv", perfect(rest))) == figures
    assert imported(write("old.csv", perfect(full) + "\n")) == figures  # read again, by the ids that it was made with
    with Study(path) as study:
        assert {row["question"] for row in study.rows("tag:blur")} == {"98" if deleted == 99 else "97"}


def test_answers_by_the_numbering_before_are_asked_about(write, imported, stopped):
    full = bench(100)
    imported(write("q.csv", table(full)))
    imported(write("q.csv", table(full[1:])))
    late = write("late.csv", perfect(full))
    assert stopped(late) == [["--ids", "former"], ["--ids", "as-written"]]
    assert imported(late, "--ids", "former") == {("late", "q"): (100, 100)}


@pytest.mark.parametrize("sizes", [(40, 40), (40, 60)])
def test_ids_that_fit_two_datasets_stop_the_import_and_each_flag_joins_one(write, imported, stopped, sizes):
    one, two = bench(sizes[0], 1, "cook"), bench(sizes[1], 2, "driver")
    files = write("one.csv", table(one)), write("two.csv", table(two)), write("m.csv", perfect(two[:40]))
    assert stopped(*files) == [["--dataset", "m.csv:one"], ["--dataset", "m.csv:two"]]
    assert imported(*files, "--dataset", "m.csv:two") == {("m", "two"): (40, 40)}


def test_a_later_dataset_that_fits_earlier_answers_better_stops_the_import(write, imported, stopped):
    one, two = bench(40, 1, "cook"), bench(40, 2, "driver")
    imported(write("one.csv", table(one)), write("m.csv", perfect(two)))
    _, move = stopped(write("two.csv", table(two)))
    assert imported(write("two.csv", table(two)), *move) == {("m", "two"): (40, 40)}


def test_benchmarks_in_folders_of_their_own_keep_their_own_answers(write, tmp_path, imported):
    for seed, name in enumerate(("cook", "driver")):
        write(f"{name}/questions.csv", table(bench(40, seed, name)))
        write(f"{name}/results/m-{name}.csv", perfect(bench(40, seed, name)))
        figures = imported(tmp_path / name)
    assert figures == {("m-cook", "cook"): (40, 40), ("m-driver", "driver"): (40, 40)}


@pytest.mark.parametrize(
    ("questions_from", "answers_from", "count", "way"),
    [(1, 0, 50, "plus-one"), (0, 1, 50, "minus-one"), (1, 0, 3, "plus-one"), (0, 1, 30, "minus-one")],
)
@pytest.mark.parametrize("prefix", ["", "q_00"])
def test_answers_that_count_from_another_number_stop_the_import(
    write, imported, stopped, questions_from, answers_from, count, way, prefix
):
    def named(text):
        return re.sub(r"(?m)^(\d+)", lambda number: f"{prefix}{int(number[1]):0{2 if prefix else 1}d}", text)

    imported(write("q.csv", named(table(bench(50), questions_from))))
    answers = write("m.csv", named(perfect(bench(50)[:count], answers_from)))
    assert stopped(answers) == [["--ids", way], ["--ids", "as-written"]]
    imported(answers, "--ids", "as-written")
    assert imported(answers, "--ids", way) == {("m", "q"): (count, count)}
    assert imported(write("m.csv", named(perfect(bench(50), answers_from)))) == {("m", "q"): (50, 50)}


def test_answers_that_were_waiting_are_asked_about_when_their_questions_count_otherwise(write, imported, stopped):
    imported(write("m.csv", perfect(bench(20))))
    shifted, _ = stopped(write("q.csv", table(bench(20), 1)))
    assert imported(write("q.csv", table(bench(20), 1)), *shifted) == {("m", "q"): (20, 20)}


def test_runs_at_chance_join_without_a_question(write, path):
    files = [write("q.csv", table(bench(60)))]
    files += [write(f"m{seed}.csv", perfect(bench(60, seed))) for seed in range(100, 140)]
    import_files(path, files)
    assert len(totals(path)) == 40


def templated(split, seed, with_ids=True):
    chance = random.Random(seed)
    keys = [chance.choices("AB", (9, 1))[0] for _ in range(30)]
    rows = [f"{f'{n},' if with_ids else ''}{split}_{n},Which hand moves?,left,right,{k}\n" for n, k in enumerate(keys)]
    return ("id," if with_ids else "") + "video_id,question,A,B,answer\n" + "".join(rows), keys


@pytest.mark.parametrize("together", [True, False])
def test_splits_with_one_template_and_other_videos_are_two_datasets(write, path, imported, together):
    (val, val_keys), (test, test_keys) = templated("v", 1), templated("t", 2)
    files = write("b/val.csv", val), write("b/test.csv", test)
    for some in [files] if together else [[file] for file in files]:
        imported(*some)
    references = {
        name: [q.references[0] for q in questions_of(path) if q.dataset == name] for name in ("b-val", "b-test")
    }
    assert references == {"b-val": val_keys, "b-test": test_keys}
    answers = "id,video_id,response\n" + "".join(f"{n},t_{n},{key}\n" for n, key in enumerate(test_keys))
    assert imported(write("m.csv", answers)) == {("m", "b-test"): (30, 30)}


def test_results_that_quote_another_split_are_not_scored_by_this_ones_references(write, imported):
    test, keys = templated("t", 2)
    header, *rows = test.splitlines()
    results = f"{header},response\n" + "".join(f"{row},{key}\n" for row, key in zip(rows, keys, strict=True))
    figures = imported(write("val.csv", templated("v", 1)[0]), write("out/m.csv", results))
    assert figures == {("m", "out"): (30, 30)}


def test_another_file_that_changes_references_stops_and_each_choice_does_what_it_says(write, path, imported, stopped):
    full = bench(8)
    imported(write("q.csv", table(full)), write("m.csv", perfect(full)))
    fixed = write("fixed.csv", table([(*full[0][:2], "ABCD".replace(full[0][2], "")[0]), *full[1:], bench(9)[8]]))
    before, results = path.read_bytes(), {}
    for flag in stopped(fixed):
        path.write_bytes(before)
        results[" ".join(flag)] = imported(fixed, *flag)["m", "q"], len(questions_of(path))
    assert results == {
        "--dataset fixed": ((8, 8), 17),
        "--on-conflict replace": ((7, 8), 9),
        "--on-conflict keep": ((8, 8), 9),
    }


def test_a_correction_is_a_revision_but_other_questions_under_the_same_name_are_not(write, path, imported, stopped):
    full = bench(8)
    imported(write("q.csv", table(full)), write("m.csv", perfect(full)))
    corrected = [(*full[0][:2], "ABCD".replace(full[0][2], "")[0]), *full[1:]]
    assert imported(write("q.csv", table(corrected))) == {("m", "q"): (7, 8)}
    others = [(f"x{n}.mp4", f"Who leaves the room in scene {n}?", "A") for n in range(8)]
    assert ["--on-conflict", "replace"] in stopped(write("q.csv", table(others)))
    blank = write("q.csv", table([(*full[0][:2], ""), *full[1:]]))
    assert ["--on-conflict", "keep"] in stopped(blank)
    assert imported(blank, "--on-conflict", "keep") == {("m", "q"): (7, 8)}


def test_a_reworded_question_keeps_its_id_however_much_else_was_corrected(write, path, imported):
    first, second, third = bench(3)
    imported(write("q.csv", table([first, second, third])), write("m.csv", perfect([first, second, third])))
    other_key = "ABCD".replace(second[2], "")[0]
    imported(write("q.csv", table([(first[0], "Who waves?", first[2]), (*second[:2], other_key), third])))
    assert listed(path, "question", "verdict") == [("0", "stale"), ("1", "wrong"), ("2", "right")]


ADDITIONS = {
    "by id": lambda n, video, text: {"id": n},
    "with the question": lambda n, video, text: {"id": n, "question": text},
    "by the question": lambda n, video, text: {"question": text},
    "by video": lambda n, video, text: {"video": video},
}


@pytest.mark.parametrize("key", ADDITIONS)
@pytest.mark.parametrize("questions_from", ["their file", "a result file", "the same import"])
def test_a_table_of_one_more_column_adds_a_field_and_changes_nothing_else(write, path, imported, key, questions_from):
    full = bench(6)
    files = [write("q/questions.csv", table(full)), write("q/m.csv", perfect(full))]
    if questions_from == "a result file":
        header, *rows = table(full).splitlines()
        files = [write("q/m.csv", f"{header},response\n" + "".join(f"{row},{row[-1]}\n" for row in rows))]
    if questions_from != "the same import":
        imported(*files)
        files = []

    def difficulty(hard):
        rows = [ADDITIONS[key](n, *q[:2]) | {"difficulty": "hard" if n < hard else "easy"} for n, q in enumerate(full)]
        return write("q/difficulty.json", json.dumps(rows))

    for hard in (2, 3):  # the second is a correction
        assert imported(difficulty(hard), *files) == {("m", "q"): (6, 6)}
        assert len(listed(path, "question", where="difficulty:hard")) == hard
    assert [(q.text, len(q.options), q.references) for q in questions_of(path)] == [(t, 4, (k,)) for _, t, k in full]


def test_a_corrected_question_file_keeps_what_other_files_added_and_what_it_no_longer_holds(write, path, imported):
    full = bench(4)
    imported(write("q.csv", table(full)), write("d.csv", "id,difficulty\n0,hard\n"), write("m.csv", perfect(full)))
    without_references = "".join(line.rpartition(",")[0] + "\n" for line in table(full).splitlines())
    assert imported(write("q.csv", without_references)) == {("m", "q"): (4, 4)}
    assert questions_of(path)[0].fields == {"difficulty": "hard"}


@pytest.mark.parametrize("repeats", [1, 10])
@pytest.mark.parametrize("mapping", [{}, {"answer": "answer"}])
@pytest.mark.parametrize("kept", [["question_id"], ["question_id", "question"]])
@pytest.mark.parametrize("references", [("A", "B", "C"), ("left", "right", "both"), (0, 1, 2), (1, 2, 3)])
def test_references_in_a_file_of_their_own_are_joined(write, tmp_path, mapping, kept, references, repeats):
    count, references = 3 * repeats, references * repeats
    asked = [
        {"question_id": f"q{n}", "question": f"Hand {n}?", "options": ["left", "right", "both"]} for n in range(count)
    ]
    keyed = [{name: row[name] for name in kept} | {"answer": key} for row, key in zip(asked, references, strict=True)]
    files = [
        write("val_q.json", json.dumps(asked)),
        write("val_a.json", json.dumps(keyed)),
        write(
            "m.json", json.dumps([{"question_id": f"q{n}", "response": key} for n, key in enumerate("ABB" * repeats)])
        ),
    ]
    for at, batches in enumerate(([files[::-1]], [[files[0]], [files[2]], [files[1]]])):
        path = tmp_path / f"{at}.cuelens"
        for batch in batches:
            import_files(path, batch, mapping=mapping if files[1] in batch else {})
        assert totals(path) == {("m", "val_q"): (2 * repeats, count)}
        assert [(q.text, len(q.options)) for q in questions_of(path)] == [(f"Hand {n}?", 3) for n in range(count)]


def test_a_column_called_answer_that_contradicts_the_references_may_be_a_run(write, imported, stopped):
    imported(write("q.csv", table([(video, text, "A") for video, text, _ in bench(4)])))
    said = write("m.csv", "id,answer\n0,A\n1,A\n2,A\n3,B\n")
    assert stopped(said)[-1] == ["--map", "response=answer"]
    assert imported(said, "--map", "response=answer") == {("m", "q"): (3, 4)}


@pytest.mark.parametrize("column", ["guess", "gpt4"])
def test_replies_under_an_unknown_name_do_not_become_a_field(write, path, imported, column):
    imported(write("q.csv", table(bench(4))))
    with pytest.raises(CueLensError, match=f"--map '?response={column}"):
        import_files(path, [write("m.csv", perfect(bench(4)).replace("response", column))])


def test_a_question_file_whose_text_is_not_recognised_is_refused_with_its_columns(write, path):
    with pytest.raises(CueLensError, match=r"its columns are id, stem, A, B, answer\. .*--map"):
        import_files(path, [write("q.csv", "id,stem,A,B,answer\n1,Which hand?,l,r,A\n")])
    assert not path.exists()


def test_a_table_of_other_things_in_a_folder_is_not_joined_by_its_row_numbers(write, path, tmp_path):
    write("in/q.csv", table(bench(9))), write("in/raters.csv", "id,country\n1,Peru\n2,Fiji\n")
    assert "raters.csv: skipped" in import_files(path, [tmp_path / "in"]).warnings[0]
    assert not any(question.fields for question in questions_of(path))


@pytest.mark.parametrize(
    ("before", "after", "are_there"),
    [
        *itertools.product(["a.mp4"], ["b.mp4"], [True, False]),
        ("day1/cam.mp4", "day2/cam.mp4", False),
        ("x/c.mp4", "y/c.mp4", True),
    ],
)
def test_a_corrected_video_is_reported_and_makes_the_answers_on_the_old_one_stale(
    write, path, before, after, are_there
):
    if are_there:
        write(before, "one"), write(after, "two")
    _, *rest = full = bench(4)
    first, corrected = ([(video, *full[0][1:]), *rest] for video in (before, after))
    import_files(path, [write("q.csv", table(first)), write("m.csv", perfect(full))])
    report = import_files(path, [write("q.csv", table(corrected))])
    assert report.files[0].changed_questions == 1 and "gives 1 question another video" in report.warnings[0]
    late = "id,video,response\n" + "".join(f"{n},{video},A\n" for n, (video, *_) in enumerate(first))
    import_files(path, [write("new.csv", perfect(full)), write("late.csv", late)])
    assert listed(path, "run", "verdict", where="id:0") == [("m", "stale"), ("new", "right"), ("late", "stale")]
    import_files(path, [write("q.csv", table(first))])
    assert listed(path, "verdict", where="id:0")[:2] == [("right",), ("stale",)]


def test_a_video_is_corrected_in_a_file_without_ids_too(write, path, imported):
    rows = "video,question,A,B,answer\na.mp4,Which hand?,l,r,A\nb.mp4,Which foot?,l,r,A\n"
    imported(write("q.csv", rows), write("m.csv", "question,response\nWhich hand?,A\nWhich foot?,A\n"))
    imported(write("q.csv", rows.replace("a.mp4", "c.mp4")))
    assert (len(questions_of(path)), listed(path, "verdict")) == (2, [("stale",), ("right",)])


def test_videos_that_have_only_moved_or_been_renamed_leave_answers_good(write, imported, stopped):
    full = bench(6)
    imported(write("q.csv", table([(f"/data/videos/{v}", *rest) for v, *rest in full])), write("m.csv", perfect(full)))
    assert imported(write("q.csv", table([(f"clips/{v}", *rest) for v, *rest in full]))) == {("m", "q"): (6, 6)}
    renamed = write("q.csv", table([(f"new-{v}", *rest) for v, *rest in full]))
    assert ["--on-conflict", "relink"] in stopped(renamed)
    assert imported(renamed, "--on-conflict", "relink") == {("m", "q"): (6, 6)}


def test_one_choice_serves_all_the_files_that_share_a_doubt(write, path, tmp_path, imported):
    write("in/q.csv", table(bench(9), 1))
    files = [write(f"in/out/m{n}.csv", perfect(bench(9))) for n in range(3)]
    with pytest.raises(InDoubt) as stop:
        import_files(path, [tmp_path / "in"])
    assert (stop.value.path, *stop.value.alike) == tuple(files)
    assert set(imported(tmp_path / "in", "--ids", "out/*.csv:plus-one").values()) == {(9, 9)}


def test_a_field_may_be_left_without_its_column_by_the_only_mapping(write, path, imported):
    rows = "id,task,question,A,B,answer,response\n1,x,Hand?,l,r,A,A\n"
    assert imported(write("d/m.csv", rows), "--map", "task=") == {("m", "d"): (1, 1)}
    assert listed(path, "task") == [("",)]
