"""The Compare view's figures, on made-up answers small enough to count."""

import csv
import io

import pytest

from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.registry import ANALYSES, run_analysis
from cuelens.core.analysis.table import Cell, ResultTable, TableLine
from cuelens.core.analysis.table_text import as_csv, as_latex, as_markdown
from cuelens.core.errors import CueLensError
from cuelens.core.query.question_kinds import side_of
from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.core.scoring.counts import asks_for_a_count, count_in
from cuelens.core.study import Study, run_changes
from tests.support.reading import analysed, cells_of, ids_behind, scores

QUESTIONS = """id,video,task,question,A,B,C,answer,length
h1,a.mp4,Hands,Which hand waves?,left hand,right hand,both hands,A,1
h2,b.mp4,Hands,Which hand points?,right hand,left hand,both hands,B,2
h3,c.mp4,Hands,Which hand lifts?,left hand,right hand,both hands,B,10
n1,d.mp4,Counts,How many jumps?,2,3,5,C,2
n2,e.mp4,Counts,How many claps?,once,twice,more than 2,B,1
t1,f.mp4,Unrun,Who talks?,the first,the second,,A,
"""
IDS = ["h1", "h2", "h3", "n1", "n2"]


def said(letters, frames=None):
    """A dash is a question that was not asked, and a question mark a reply without an answer."""
    tail = "" if frames is None else "," + " ".join(map(str, range(frames)))
    rows = [
        f"{name},{letter.replace('?', 'Hmm')}{tail}\n"
        for name, letter in zip(IDS, letters, strict=True)
        if letter != "-"
    ]
    header = "id,response" if frames is None else "id,response,frames"
    return f"{header}\n" + "".join(rows)


@pytest.fixture
def two(study_of):
    return study_of({"q.csv": QUESTIONS, "full.csv": said("BABAB"), "part.csv": said("AB?--")})


def texts(line):
    return {heading: cell.text for heading, cell in line.items()}


def test_the_scoreboard_leaves_tasks_never_run_blank_and_ranks_on_shared_questions(two):
    board = cells_of(two, "scoreboard", "scoreboard")
    assert list(board) == ["Chance", "part", "full"]
    assert texts(board["part"]) == {
        "Average": "66.7%*", "Shared questions": "66.7%", "Coverage": "50%", "Unscored": "1",
        "Hands": "66.7%", "Counts": "", "Unrun": "",
    }  # fmt: skip
    assert [board["Chance"][task].text for task in ("Hands", "Unrun")] == ["33.3%", "50.0%"]
    hands = board["full"]["Hands"]
    assert (ids_behind(two, hands.questions), ids_behind(two, hands.misses)) == (["h1", "h2", "h3"], ["h1", "h2"])
    assert list(hands.interval) == scores(two, by="task")[0]["ci"]
    assert "Counts" not in cells_of(two, "scoreboard", "scoreboard", shared=True)["full"]


def test_it_splits_by_numbers_references_and_tags(two):
    def columns(by):
        return list(cells_of(two, "scoreboard", "scoreboard", by=by)["full"])[4:]

    with Study(two) as study:
        mark(study, [1], tags=["has text", "dark"])
    assert columns("length") == ["1", "2", "10", "(none)"]
    assert columns("reference") == ["left hand", "right hand", "5", "twice", "the first"]
    assert columns("tag") == ["dark", "has text", "(none)"]


def test_many_numbers_become_ranges(study_of):
    rows = "".join(f"q{n},Which {n}?,x,y,A,{n},A\n" for n in range(60))
    board = cells_of(
        study_of({"r.csv": "id,question,A,B,answer,size,response\n" + rows}), "scoreboard", "scoreboard", by="size"
    )
    assert list(board["r"])[3:] == [f"{n} to {n + 9}" for n in range(0, 60, 10)]


def test_mmlas_average_is_the_mean_of_its_datasets(study_of):
    path = study_of(
        {
            "MELD_emotion_results.csv": "Video,Pred,Label\n" + "".join(f"MELD_1_{n}.mp4,joy,joy\n" for n in range(3)),
            "MUStARD_speaking_style_results.csv": "Video,Pred,Label\nMUStARD_1_1.mp4,sincere,sarcastic\n",
        },
        run="tuned",
    )
    board = texts(cells_of(path, "scoreboard", "scoreboard")["tuned"])
    assert (board["Average"], board["MELD"], board["MUStARD"]) == ("50.0%", "100.0%", "0.0%")
    pooled, alone = (cells_of(path, "confusion", "matrix", dataset=name) for name in (None, "MELD"))
    assert (list(pooled), list(alone)) == (["joy", "sarcastic"], ["joy"])


def test_two_runs_meet_on_their_shared_questions_only(two):
    (entry,) = analysed(two, "pair", runs=["full", "part"])["pair"]
    counts = [entry[name] for name in ("shared", "both_right", "only_run", "only_other", "both_wrong")]
    assert (counts, entry["difference"], entry["p"]) == ([3, 0, 1, 2, 0], pytest.approx(-1 / 3), 1)
    square = cells_of(two, "pair", "pair", runs=("full", "part"))
    assert ids_behind(two, square["full not right"]["part\nright"].questions) == ["h1", "h2"]
    assert analysed(two, "pair")["pair"][0]["run"] == "part"


def test_confusion_goes_by_the_options_words_whatever_their_letters(two):
    matrix = cells_of(two, "confusion", "matrix", runs=("full",), where="task:Hands")
    assert {name: texts(line) for name, line in matrix.items()} == {
        "left hand": {"left hand": "", "right hand": "2", "Total": "2"},
        "right hand": {"left hand": "", "right hand": "1", "Total": "1"},
    }
    assert analysed(two, "confusion", runs=["full"])["pairs"][0] == {
        "reference": "left hand", "said": "right hand", "count": 2, "share": 1,
    }  # fmt: skip
    difference = cells_of(two, "confusion", "matrix", runs=("full", "part"))
    assert texts(difference["right hand"]) == {"left hand": "", "right hand": "+1", "(no option)": "-1", "Total": "1"}
    assert ids_behind(two, difference["left hand"]["right hand"].questions) == ["h1", "h2"]


def test_position_bias_sets_picks_against_references(study_of):
    path = study_of({"q.csv": QUESTIONS, "first.csv": said("AAAA?")})
    picks = analysed(path, "position")["picks"]
    assert [(entry["picked"], entry["references"]) for entry in picks] == [(1, 0.25), (0, 0.5), (0, 0.25)]
    assert [entry["accuracy"] for entry in analysed(path, "position")["accuracy"]] == [1, 0, 0]


def test_left_and_right_and_the_counting_error(study_of):
    path = study_of({"q.csv": QUESTIONS, "low.csv": said("BBBAA"), "vague.csv": said("---BC")})
    (hands,) = analysed(path, "hands")["hands"]
    assert [hands[f"{side}_{n}"] for side in ("left", "right") for n in ("correct", "total")] == [1, 2, 1, 1]
    figures = [(e["mean_error"], e["under"], e["unread"]) for e in analysed(path, "counting")["counting"]]
    assert figures == [(-2, 2, 0), (-2, 1, 1)]


def test_open_counts_are_read_from_the_reply(study_of):
    rows = "a,How many hops?,4,She hops six times.\nb,How many nods?,three,3\nc,How many waves?,2,2 or 3\n"
    rows += "d,What year?,1990,1991\n"
    (entry,) = analysed(study_of({"r.csv": "id,question,answer,response\n" + rows}), "counting")["counting"]
    assert (entry["mean_error"], entry["total"], entry["unread"]) == (1, 2, 1)


@pytest.mark.parametrize(
    ("text", "number"),
    [("7", 7), ("3 times", 3), ("Twice.", 2), ("two people", 2), ("None", 0), ("三次", 3), ("十二次", 12)]
    + [("<think>1, 2</think>3", 3), ("He does 5 squats in 10 seconds.", 5)]
    + [(text, None) for text in ("I got 32 frames, so I cannot count.", "The one in red does a few.")]
    + [(text, None) for text in ("5+", "more than 4", "2-3", "2.5", "twenty-one", "many")],
)
def test_counts_in_words(text, number):
    assert count_in(text) == pytest.approx(float("nan") if number is None else number, nan_ok=True)


@pytest.mark.parametrize(
    ("question", "options", "side"),
    [
        ("Who opens it?", ["With their left hand", "Nobody"], (True, True)),
        ("Which hand opens it?", ["Right", "Left"], (True, False)),
        ("What do they do?", ["Wave the left hand", "Wave the right hand"], (True, True)),
        ("用哪只手?", ["左手", "右手"], (True, True)),
        ("Which way do they turn?", ["left", "right"], (False, True)),
        ("Where is it?", ["On the left-hand side", "On the right-hand side"], (False, True)),
        ("What do they do?", ["Wave the left hand", "Sit down"], None),
        ("What moves?", ["Left hand, then right hand", "Right hand, then left hand"], None),
    ],
)
def test_a_side_counts_where_it_is_what_is_asked(question, options, side):
    assert side_of(question, options[:1], options) == side


@pytest.mark.parametrize("question", ["What is the jersey number of the scorer?", "他多少岁？", "How many seconds?"])
def test_other_numbers_are_no_counts(question):
    assert not asks_for_a_count(question)


def test_a_run_of_a_few_answers_neither_leads_nor_narrows_the_ranking(study_of):
    path = study_of(
        {"q.csv": QUESTIONS, "smoke.csv": said("A----"), "weak.csv": said("AAAAA"), "good.csv": said("BBBCB")}
    )
    assert list(cells_of(path, "scoreboard", "scoreboard")) == ["Chance", "good", "weak", "smoke"]
    assert analysed(path, "pair")["pair"][0]["shared"] == 5


def test_answers_that_a_source_never_scored_give_no_difference(study_of):
    files = {
        "model.csv": "id,response,correct\nh1,A,true\nh2,A,false\n",
        "people.csv": "id,rater,response\nh1,p,A\nh2,p,B\n",
    }
    path = study_of({"q.csv": QUESTIONS} | files)
    assert analysed(path, "gap")["gap"][0]["gap"] == -0.5
    assert (
        analysed(path, "gap", verdicts="recorded")["gap"] == analysed(path, "pair", verdicts="recorded")["pair"] == []
    )


def test_repeats_that_differ_are_shared_out(study_of):
    folds = "id,repeat,response\nh1,1,A\nh1,2,B\nh2,1,B\nh2,2,A\n"
    path = study_of({"q.csv": QUESTIONS, "folds.csv": folds, "once.csv": said("AA---")})
    (entry,) = analysed(path, "pair", runs=["folds", "once"])["pair"]
    assert [entry[name] for name in ("both_right", "only_run", "only_other", "difference", "mcnemar_p")] == [
        0.5,
        0.5,
        0.5,
        0,
        None,
    ]


def test_a_plain_name_beside_one_without_audio_had_it(study_of):
    path = study_of({"q.csv": QUESTIONS} | {f"{name}.csv": said("AAAAA") for name in ("omni", "omni-no-audio")})
    assert [(entry["run"], entry["input"]) for entry in analysed(path, "inputs")["inputs"]] == [("omni", "audio")]


def test_the_gap_to_people_is_on_the_questions_that_both_answered(study_of):
    people = "id,rater,response\nh1,p1,A\nh1,p2,B\nh3,p1,B\nn1,p2,C\n"
    path = study_of({"q.csv": QUESTIONS, "model.csv": said("BABAB"), "people.csv": people})
    gaps = {entry["group"]: (entry["people"], entry["accuracy"]) for entry in analysed(path, "gap")["gap"]}
    assert gaps == {None: pytest.approx((2.5 / 3, 1 / 3)), "Hands": (0.75, 0.5), "Counts": (1, 0)}


def test_inputs_are_told_from_the_frames_and_names_of_runs(study_of):
    runs = {
        "m-8-frames": ("ABBCB", 8),
        "m-2-frames": ("ABAAA", 2),
        "m-no-video": ("AAAC-", 0),
        "other-blind": ("ABAAA", None),
    }
    path = study_of({"q.csv": QUESTIONS} | {f"{name}.csv": said(*run) for name, run in runs.items()})
    curve = [(entry["frames"], entry["correct"], entry["total"]) for entry in analysed(path, "frames")["frames"]]
    assert curve == [(0, 2, 4), (2, 2, 4), (8, 4, 4)]
    gains = {entry["run"]: entry["difference"] for entry in analysed(path, "inputs")["inputs"]}
    assert gains == {"m-8-frames": 0.5, "m-2-frames": 0}
    one, both = analysed(path, "blind")["blind"]
    assert (one["questions"], both["questions"]) == (["q/h1", "q/h2", "q/n1"], ["q/h1"])
    assert both["chance"] == pytest.approx(4 / 9 / 5)


def test_a_runs_own_settings_pair_it_with_its_silent_twin(two):
    with Study(two) as study, study.transaction():
        for run, audio in zip(study.catalog.runs, (True, False), strict=True):
            run_changes.describe(study, run, {"model": "m", "audio": audio})
    (entry,) = analysed(two, "inputs")["inputs"]
    assert (entry["run"], entry["other"], entry["input"], entry["shared"]) == ("full", "part", "audio", 3)


def test_people_agree_on_options_however_they_write_them(study_of):
    people = "id,rater,response\nh1,p1,A\nh1,p2,left hand\nh2,p1,B\nh2,p2,B\nh3,p1,A\nh3,p2,B\nn1,p1,C\nn1,p2,\n"
    path = study_of({"q.csv": QUESTIONS, "people.csv": people})
    report = analysed(path, "people")
    assert (report["people"][0]["questions"], report["people"][0]["alpha"]) == (3, pytest.approx(4 / 9))
    assert report["pairs"][0]["kappa"] == pytest.approx(0.4)
    assert ids_behind(path, cells_of(path, "people", "people")["q"]["Split"].questions) == ["h3"]


def test_any_two_sources_or_reviewers_can_be_set_against_each_other(study_of):
    judged = "id,response,correct\nh1,A,true\nh2,A,true\nh3,Hmm,false\nn1,C,false\nn2,B,\n"
    path = study_of({"q.csv": QUESTIONS, "run.csv": judged})
    (entry,) = analysed(path, "sources")["sources"]
    assert (entry["table"], entry["judged_by_one"], entry["agreement"]) == ([[1, 1], [1, 1]], 1, 0.5)
    assert ids_behind(path, cells_of(path, "sources", "table")["recorded: right"]["rules: not right"].questions) == [
        "h2"
    ]
    with Study(path) as study:
        for author, outcomes in {"one": "right wrong wrong", "two": "right right"}.items():
            for row, outcome in enumerate(outcomes.split(), 1):
                mark(study, [row], study.catalog.runs[0], verdict=Outcome(outcome), author=author)
    (entry,) = analysed(path, "sources", sources=["reviewer:one", "reviewer:two"])["sources"]
    assert entry["table"] == [[1, 0], [1, 0]]
    assert [analysed(path, "official")["official"][0][name] for name in ("official", "reviewed")] == [0.4, 0.6]


@pytest.mark.parametrize("view", ANALYSES.names())
@pytest.mark.parametrize("where", ["", "id:why", "id:count", "nothing-matches"])
def test_every_analysis_gives_whole_tables_or_says_what_it_needs(sample, view, where):
    with Study(sample) as study:
        for table in run_analysis(study, view, AnalysisRequest(where)):
            assert table.lines or table.note
            for line in table.lines:
                assert len(line.cells) == len(table.headings)
                for cell in line.cells:
                    assert cell.questions is not None or not cell.text or cell.text == "0"
                    assert cell.questions is None or list(cell.questions) == sorted(set(cell.questions))


@pytest.mark.parametrize(
    ("view", "options", "cause"),
    [
        ("nothing", {}, "no analysis"),
        ("pair", {"runs": ["alpha", "nobody"]}, 'no run "nobody"'),
        ("hands", {"runs": ["alpha"]}, "takes no run"),
        ("audit", {"by": "task"}, 'takes no "by"'),
        ("scoreboard", {"by": "colour"}, 'no field "colour"'),
        ("sources", {"sources": ["recorded", "oracle"]}, 'no "oracle" verdicts'),
    ],
)
def test_a_choice_that_makes_no_sense_is_refused(sample, view, options, cause):
    with pytest.raises(CueLensError, match=cause):
        analysed(sample, view, **options)


def test_tables_as_text_escape_what_each_format_would_misread():
    line = TableLine("=a_b|c & d", [Cell("50.0%", 0.5, detail="10 to 90", interval=(0.1, 0.9)), Cell()])
    table = ResultTable("t", "Title", "Run", ["Hands\nn = 2", "Unrun"], [line])
    assert list(csv.reader(io.StringIO(as_csv(table)))) == [
        ["Run", "Hands", "Hands low", "Hands high", "Unrun"],
        ["'=a_b|c & d", "0.5", "0.1", "0.9", ""],
    ]
    assert as_markdown(table).splitlines()[2] == r"| =a\_b\|c & d | 50.0% (10 to 90) |  |"
    assert r"=a\_b\textbar{}c \& d & 50.0\% &  \\" in as_latex(table, brief=True).splitlines()
