"""What Phrases reports, what it leaves out, and how it groups wrong replies and reasons into themes."""

import csv
import io
import random
import shutil

import pytest

from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.registry import analyse, run_analysis
from cuelens.core.analysis.table_text import as_csv
from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from cuelens.core.query.language import select
from cuelens.core.records import Status
from cuelens.core.review.marking import mark
from cuelens.core.study import Study

WORDS = [f"{a}{b}{c}o" for a in "bdgkmpt" for b in "aiu" for c in "lnrvz"]
SIZE = 400


@pytest.fixture
def made(study_of):
    """Makes a study of 400 questions, two to a clip. `answer` gives a run's columns for a question's number."""
    opened = []

    def made(answer, runs=("one",), question=lambda number: "What happens?", clip_size=2):
        text, generator = io.StringIO(), random.Random(0)
        rows = [
            {"id": number, "video": f"{number // clip_size}.mp4", "question": question(number), "answer": "a fall"}
            | {"model": run}
            | answer(run, number, generator)
            for run in runs
            for number in range(SIZE)
        ]
        writer = csv.DictWriter(text, rows[0])
        writer.writeheader()
        writer.writerows(rows)
        opened.append(Study(study_of({"answers.csv": text.getvalue()})))
        return opened[-1]

    yield made
    for study in opened:
        study.close()


def filler(generator, count=8):
    return " ".join(generator.choices(WORDS, k=count)) + "."


def still_when_wrong(run, number, generator):
    """Every third answer is wrong, and half of those speak of a still image. Every tenth is unjudged, and does too."""
    is_wrong = number % 3 == 0
    says = number % 10 == 9 or (is_wrong and number % 2 == 0)
    correct = "" if number % 10 == 9 else not is_wrong
    return {"response": filler(generator) + " It is a still image." * says, "correct": correct}


def tables(study, *runs, **request):
    return run_analysis(study, "phrases", AnalysisRequest(runs=runs, **request))


def phrases(study, *runs):
    return analyse(study, "phrases", runs=runs)["phrases"]


def assert_queries_are_exact(study, results):
    cards = [line.card for table in results for line in table.lines]
    assert cards
    for card in cards:
        assert (select(study.catalog, card.query) - 1).tolist() == card.questions.tolist(), card.query
        assert card.examples and {question for question, _ in card.examples} <= set(card.questions.tolist())


def test_a_phrase_of_wrong_replies_is_listed_once_in_its_natural_wording(made):
    study = made(still_when_wrong)
    (entry,) = phrases(study, "one")
    wrong = [number for number in range(SIZE) if number % 3 == 0 and number % 10 != 9]
    saying = [number for number in wrong if number % 2 == 0]
    assert (entry["phrase"], entry["more_in"], entry["other_share"]) == ("still image", "wrong", 0)
    assert entry["share"] == pytest.approx(len(saying) / len(wrong)) and entry["p"] < 1e-6
    assert entry["ci"][0] < entry["difference"] < entry["ci"][1]
    assert (select(study.catalog, entry["query"]) - 1).tolist() == saying
    assert tables(study)[0].lines[0].card.examples[0][1] == "It is a «still image»."


def test_csv_has_both_sides_under_one_set_of_headings(made):
    def answer(run, number, generator):
        is_wrong = number % 3 == 0
        ending = (" Pure guesswork." if is_wrong else " Plain sight.") * (number % 2)
        return {"response": filler(generator) + ending, "correct": not is_wrong}

    study = made(answer)
    (table,) = (table for table in tables(study, "one", only_table="phrases") if table.name == "phrases")
    rows, entries = list(csv.DictReader(io.StringIO(as_csv(table)))), phrases(study, "one")
    assert {entry["more_in"] for entry in entries} == {"wrong", "right"} and table.entries == entries
    for row, entry in zip(rows, entries, strict=True):
        figures = [float(row[name]) for name in ("Wrong replies", "Right replies", "Difference", "Difference low")]
        assert figures == pytest.approx([entry["share"], entry["other_share"], entry["difference"], entry["ci"][0]])


def test_queries_keep_the_filter_and_leave_out_dropped_questions(made):
    study = made(still_when_wrong)
    mark(study, [1], None, status=Status.DROPPED)
    results = tables(study, "one", where="id:<200")
    assert_queries_are_exact(study, results)
    assert results[0].lines[0].card.questions.tolist() == list(range(6, 200, 6))


def test_with_nothing_found_it_says_what_could_have_been(made):
    study = made(lambda run, number, generator: {"response": filler(generator), "correct": generator.random() < 0.7})
    table = tables(study, "one")[0]
    assert not table.lines and "of wrong replies and 5% of right replies would usually have been found" in table.note


def test_words_of_a_few_hard_clips_are_no_habit(made):
    def answer(run, number, generator):
        is_hard = number // 20 in (1, 5, 7, 12, 16, 18)
        return {"response": filler(generator) + " A kite." * (number // 20 in (1, 5)), "correct": not is_hard}

    assert not phrases(made(answer, clip_size=20), "one")


def test_longer_wrong_replies_are_called_longer_and_hide_no_real_phrase(made):
    def answer(run, number, generator):
        is_wrong = number % 2 == 0
        guess = " Pure guesswork." * (is_wrong and number % 3 > 0)
        return {"response": f"As I see it, {filler(generator, 40 if is_wrong else 8)}{guess}", "correct": not is_wrong}

    table = tables(made(answer), "one")[0]
    assert [entry["phrase"] for entry in table.entries] == ["pure guesswork"]
    assert "wrong replies are longer: 45 words against 12" in table.note


def test_echoes_of_hard_questions_are_left_out(made):
    def answer(run, number, generator):
        counts = number % 4 == 0
        opening = "The jumps add up to a total." if counts else "Nothing special shows up."
        return {"response": f"{opening} {filler(generator)}", "correct": generator.random() < (0.1 if counts else 0.8)}

    study = made(answer, question=lambda number: "What happens?" if number % 4 else "How often does he jump?")
    table = tables(study, "one")[0]
    assert not table.lines
    assert "echoes the question" in table.note and "only goes with questions that say" in table.note


def habits(run, number, generator):
    habit = {"a=b, c": " See the image." * (number % 5 > 0), "two": " Across frames." * (number % 2), "three": ""}[run]
    return {"response": filler(generator) + habit, "correct": generator.random() < 0.5}


def test_two_runs_are_compared_both_ways_and_each_model_against_the_rest(made):
    study = made(habits, runs=("a=b, c", "two", "three"))
    found = [(e["phrase"], e["more_in"], e["share"], e["other_share"]) for e in phrases(study, "two", "a=b, c")]
    assert set(found) == {("see the image", "a=b, c", 0, 0.8), ("across frames", "two", 0.5, 0)}
    results = tables(study, "two", "a=b, c")
    assert [[line.name for line in table.lines] for table in results[:2]] == [["“across frames”"], ["“see the image”"]]
    assert_queries_are_exact(study, results)
    assert {(e["run"], e["phrase"]) for e in phrases(study)} == {("a=b, c", "see the image"), ("two", "across frames")}
    assert phrases(study, "two", "all")[0]["other"] == "the other models"
    with pytest.raises(CueLensError, match="two different runs"):
        phrases(study, "two", "two")


def test_two_runs_are_compared_only_where_both_replied(made):
    def answer(run, number, generator):
        is_late = number >= SIZE / 2
        habit = " Late stage." * is_late + " Perhaps." * (run == "one" and number % 2)
        return {"response": "" if is_late and run == "two" else filler(generator) + habit}

    table = tables(made(answer, runs=("one", "two")), "one", "two")[0]
    assert [(entry["phrase"], entry["count"]) for entry in table.entries] == [("perhaps", 100)]
    assert "the same 200 questions" in table.note and "also opens 100 questions" in table.lines[0].card.notes[0]


def test_wrong_replies_and_reasons_fall_into_themes_that_open_their_questions(made):
    replies = ["It is hard to tell.", "I cannot determine that.", "Surely a juggling trick.", "", ""]
    reasons = ["The answer omits the fall.", "It lacks the fall.", "Wrong tempo.", "The answer is incorrect.", "Fine."]

    def answer(run, number, generator):
        kind = min(number % 8, 4)
        return {"response": f"{filler(generator)} {replies[kind]}", "correct": kind == 4, "explanation": reasons[kind]}

    study = made(answer)
    found = analyse(study, "phrases", runs=["one"])
    assert [(entry["theme"], entry["total"]) for entry in found["themes"]] == [
        ("Says that it cannot tell: “cannot determine”, “hard to tell”", 100),
        ("Says “surely a juggling trick”", 50),
    ]
    assert [(entry["phrases"], entry["total"]) for entry in found["reasons"]] == [
        (["lacks", "omits"], 100),
        (["tempo"], 50),
    ]
    results = tables(study, "one")
    assert_queries_are_exact(study, results)
    assert "not tested findings" in results[-1].note


def test_a_large_study_is_sampled_but_its_queries_open_everything(made, monkeypatch):
    monkeypatch.setattr("cuelens.core.analysis.builtin.phrases.tables._LEAST_SAMPLE", 100)
    monkeypatch.setattr("cuelens.core.analysis.builtin.phrases.corpus._MOST_REPLIES", 200)
    table = tables(made(still_when_wrong), "one")[0]
    assert "drawn at random" in table.note and table.entries[0]["count"] < table.entries[0]["total"] == 67


def test_qwen_writes_of_the_image_in_the_real_vlm4d_results(shared, tmp_path, path):
    folder = shared / "results/vlm4d"
    files = [folder / "real_mc.json", *folder.glob("*/Qwen*.json"), *folder.glob("*/gpt-4o*.json")]
    import_files(path, [shutil.copy(file, tmp_path) for file in files])
    with Study(path) as study:
        first = phrases(study, "qwen", "gpt-4o")[0]
        assert (first["phrase"], first["count"], first["other_count"]) == ("the image", 1197, 134)
        assert len(select(study.catalog, first["query"])) == 1197
