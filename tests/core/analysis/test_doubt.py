"""No figure is made from answers that nobody has judged, from a single clip, or from another benchmark's questions."""

import pytest

from cuelens.app.cli.study_commands import print_scores
from cuelens.core.analysis.table import format_points_range, p_cell
from cuelens.core.records import Outcome, Status
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, run_changes
from tests.support.reading import analysed, cells_of, ids_behind, scores

OPEN = "id,video,question,answer\n" + "".join(f"q{n},c{n}.mp4,What is in box {n}?,A ball\n" for n in range(8))


def open_run(right=None, total=8):
    """With `right`, the file records that the first so many are right."""
    if right is None:
        return "id,response\n" + "".join(f"q{n},Some toy\n" for n in range(total))
    return "id,response,correct\n" + "".join(f"q{n},Toy {n < right},{n < right}\n" for n in range(total))


@pytest.fixture
def waiting(study_of):
    """Two judged runs, and one that is not, which was imported first and answered fewer questions."""
    runs = {"m-no-video.csv": open_run(total=5), "m-8-frames.csv": open_run(6), "zero.csv": open_run(0)}
    return study_of({"q.csv": OPEN} | runs)


def test_a_run_with_nothing_judged_has_no_accuracy(waiting, capsys):
    entries = {entry["run"]: entry for entry in scores(waiting)}
    assert [entries["m-no-video"][name] for name in ("accuracy", "ci", "total", "unscored")] == [None, None, 5, 5]
    assert entries["zero"]["accuracy"] == 0 and entries["zero"]["ci"][1] > 0
    print_scores(list(entries.values()))
    line = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("m-no-video"))
    assert "Not judged" in line and "0.0%" not in line


def test_repeats_and_labels_with_nothing_judged_have_no_figures(study_of):
    questions = "id,question,labels,answer\na,Tone of a?,joy | anger,joy\nb,Tone of b?,joy | anger,anger\n"
    path = study_of({"q.csv": questions, "run.csv": "id,repeat,response\na,1,joy\na,2,anger\nb,1,anger\n"})
    assert [scores(path, verdicts="judge")[0][name] for name in ("accuracy", "ci", "f1")] == [None] * 3
    assert analysed(path, "confusion", verdicts="judge") == {"matrix": []}
    assert scores(path)[0]["accuracy"] == 0.75


def test_it_is_listed_last_and_does_not_narrow_the_ranking(waiting):
    board = cells_of(waiting, "scoreboard", "scoreboard")
    assert {run: line["Average"].text for run, line in board.items()} == {
        "m-8-frames": "75.0%", "zero": "0.0%", "m-no-video": "Not judged",
    }  # fmt: skip
    assert list(board) == ["m-8-frames", "zero", "m-no-video"] and "Shared questions" not in board["zero"]


def test_no_analysis_makes_a_figure_from_it(waiting):
    def about(view, table):
        return next(entry for entry in analysed(waiting, view)[table] if entry["run"] == "m-no-video")

    assert about("scoreboard", "scoreboard")["accuracy"] is about("frames", "frames")["accuracy"] is None
    assert [about("audit", "runs")[name] for name in ("accuracy", "range", "range_with_references")] == [None] * 3
    assert [about("official", "official")[name] for name in ("official", "reviewed", "change")] == [None] * 3
    assert [analysed(waiting, "inputs")["inputs"][0][name] for name in ("difference", "ci", "p")] == [None] * 3
    assert analysed(waiting, "blind")["blind"] == []
    assert analysed(waiting, "pair", runs=["zero", "m-no-video"])["pair"] == []
    assert [analysed(waiting, "pair")["pair"][0][name] for name in ("run", "other")] == ["m-8-frames", "zero"]


def test_it_does_not_pull_down_the_mean_of_all_models(waiting, study_of):
    study_of({"people.csv": "id,rater,response,correct\n" + "".join(f"q{n},p,A ball,true\n" for n in range(8))})
    assert analysed(waiting, "pair", runs=["all", "people"])["pair"][0]["accuracy"] == 0.375
    assert cells_of(waiting, "gap", "gap")["All"]["Mean of all models"].value == 0.375
    assert analysed(waiting, "gap", runs=["m-no-video"])["gap"] == []


def test_one_clip_gives_a_difference_but_no_interval_or_p(study_of):
    questions = "id,video,question,answer\n" + "".join(f"q{n},c.mp4,What is in box {n}?,A ball\n" for n in range(100))
    path = study_of({"q.csv": questions, "one.csv": open_run(90, 100), "other.csv": open_run(20, 100)})
    (entry,) = analysed(path, "pair")["pair"]
    assert [entry[name] for name in ("difference", "ci", "p", "mcnemar_p")] == [0.7, None, None, None]
    assert [(entry["accuracy"], entry["ci"]) for entry in scores(path)] == [(0.9, None), (0.2, None)]


def test_rounding_keeps_p_and_the_interval_on_the_same_side():
    assert (p_cell(0.04996, []).text, format_points_range((0.0001, 0.2))) == ("0.049", "+0.0 to +20.0")
    assert (p_cell(0.05004, []).text, format_points_range((-0.0001, 0.2))) == ("0.050", "-0.0 to +20.0")


def test_official_and_reviewed_scores_add_up_after_drops(study_of):
    path = study_of({"q.csv": OPEN, "run.csv": open_run(4)})
    with Study(path) as study:
        mark(study, [1, 6, 7], None, status=Status.DROPPED)
        mark(study, [8], study.catalog.runs[0], verdict=Outcome.RIGHT)
    (entry,) = analysed(path, "official")["official"]
    names = ("official", "reviewed", "change", "change_from_drops", "change_from_verdicts", "dropped", "gained", "lost")
    assert [entry[name] for name in names] == pytest.approx([0.5, 0.8, 0.3, 0.1, 0.2, 3, 1, 0])
    change = cells_of(path, "official", "official")["run"]["Change"]
    assert (change.text, ids_behind(path, change.questions)) == ("+30.0", ["q0", "q5", "q6", "q7"])


def mimeqa_file(size):
    rows = (f"v{n % 101}.mp4,What is in box {n}?,Grounding,,A ball,Toy,{n % 2 == 0}\n" for n in range(size))
    return "file,question,question_type,timestamp,answer,generated_response,auto_eval\n" + "".join(rows)


@pytest.mark.parametrize(("size", "published"), [(8, []), (806, [0.86]), (900, [])])
def test_peoples_published_score_stands_only_beside_the_benchmark_itself(study_of, size, published):
    path = study_of({"model.csv": mimeqa_file(size)})
    board = analysed(path, "scoreboard")["scoreboard"]
    assert [entry["accuracy"] for entry in board if entry["kind"] == "published"] == published
    assert [entry["people"] for entry in analysed(path, "gap")["gap"]] == published


def test_a_run_on_a_few_of_the_benchmarks_questions_has_no_gap_to_the_paper(study_of):
    path = study_of({"whole.csv": mimeqa_file(806), "few.csv": mimeqa_file(8)})
    assert analysed(path, "gap", runs=["few"])["gap"] == []
    assert analysed(path, "gap", runs=["whole"])["gap"][0]["gap"] == pytest.approx(0.5 - 0.86)


def test_a_judges_marks_are_averaged_on_their_own_scale(study_of):
    marked = "id,response,correct\n" + "".join(f"q{n},Toy,{mark}\n" for n, mark in enumerate([5, 3, 0, 1, ""]))
    path = study_of({"q.csv": OPEN, "marked.csv": marked, "plain.csv": open_run(4)})
    assert [entry.get("mean_mark") for entry in scores(path)] == [2.25, None]
    assert scores(path, where="id:q1")[0]["mean_mark"] == 3


def test_a_number_of_frames_that_is_only_a_limit_is_headed_so(waiting):
    with Study(waiting) as study, study.transaction():
        run_changes.describe(study, study.catalog.find_run("m-8-frames"), {"fps": 1, "frames": 8})
    assert list(cells_of(waiting, "frames", "frames")["m"]) == ["No video", "Up to 8 frames", "Shared"]


def test_the_best_run_against_another_keeps_that_order(waiting):
    (entry,) = analysed(waiting, "pair", runs=["", "zero"])["pair"]
    assert (entry["run"], entry["other"], entry["difference"]) == ("m-8-frames", "zero", 0.75)
    assert analysed(waiting, "pair", runs=["", "all"])["pair"][0]["difference"] == 0.375
