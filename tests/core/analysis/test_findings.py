"""Findings recover what is planted, invent nothing, and are each a query that selects exactly their questions."""

import csv
import io
import shutil

import numpy as np
import pytest

from cuelens.core.analysis import analyse
from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.gap_test import GapTest, groupings
from cuelens.core.analysis.registry import run_analysis
from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from cuelens.core.measuring import job
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.query.language import completions, select
from cuelens.core.records import Status
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter
from tests.support.clips import write_clip
from tests.support.reading import analysed, scores

SIZE = 900
NUMBERS = np.arange(SIZE)
CLIPS = NUMBERS // 3
_random = np.random.default_rng(0)
REFERENCES = _random.integers(4, size=SIZE)
SCENES = _random.choice(["kitchen", "street", 'the "Red" room', "park", "stage", "office"], SIZE // 3)[CLIPS]
LEVELS, TASKS = _random.integers(3, size=(2, SIZE))
LENGTHS = _random.uniform(2, 60, SIZE // 3).round(2)[CLIPS]
VERBS = _random.choice(["jump", "wave", "nod", "clap", "kneel", "point", "lean", "sing"], SIZE)


def table(**columns):
    out = io.StringIO()
    cells = [np.broadcast_to(np.array(values, object), SIZE) for values in columns.values()]
    csv.writer(out).writerows([columns, *zip(*cells, strict=True)])
    return out.getvalue()


def letters(positions):
    return np.array(list("ABCD"))[positions]


def questions(**more):
    columns = {
        "id": [f"q{number}" for number in NUMBERS],
        "video": [f"v{clip}.mp4" for clip in CLIPS],
        "question": [f"What does the person {verb} for?" for verb in VERBS],
        "answer": letters(REFERENCES),
        **{letter: f"thing {letter.lower()}x" for letter in "ABCD"},
        "task": [f"task {task}" for task in TASKS],
        "scene": SCENES,
        "level": LEVELS,
        "length": LENGTHS,
    }
    return table(**columns | more)


def choices(accuracy, seed=1):
    random = np.random.default_rng(seed)
    return (REFERENCES + np.where(random.random(SIZE) < accuracy, 0, random.integers(1, 4, SIZE))) % 4


def run(accuracy, seed=1, only=None, chosen=None, **more):
    responses = letters(choices(accuracy, seed) if chosen is None else chosen)
    header, *lines = table(id=[f"q{number}" for number in NUMBERS], response=responses, **more).splitlines(True)
    return header + "".join(lines if only is None else np.array(lines)[only])


def findings(path, **options):
    """Checks what holds for every list of findings, and adds to each the questions that its query selects."""
    with Study(path) as study:
        entries = analyse(study, "findings", **options)["findings"]
        for entry in entries:
            entry["selected"] = select(study.catalog, entry["query"], options.get("verdicts", "final")) - 1
            assert len(entry["selected"]) == entry["total"] and entry["p"] <= 0.05
    assert [entry["p"] for entry in entries] == sorted(entry["p"] for entry in entries)
    return entries


def note_of(path, **options):
    with Study(path) as study:
        return run_analysis(study, "findings", AnalysisRequest(**options))[0].note


@pytest.mark.parametrize(
    ("weak", "query"),
    [
        (SCENES == 'the "Red" room', 'scene:"the ""Red"" room"'),
        (VERBS == "kneel", "asks:kneel"),
        ((LEVELS == 1) & (TASKS == 2), 'task:"task 2" level:1'),
        (REFERENCES == 3, "ref:D"),
    ],
)
def test_a_planted_weakness_is_one_finding_with_the_figures_of_its_query(study_of, weak, query):
    path = study_of({"q.csv": questions(), "m.csv": run(0.75 - 0.45 * weak)})
    (found,) = (entry for entry in findings(path) if entry["kind"] == "slice")
    assert found["query"] == query and found["selected"].tolist() == np.flatnonzero(weak).tolist()
    (score,), is_right = scores(path, where=query), choices(0.75 - 0.45 * weak) == REFERENCES
    assert [found["accuracy"], *found["ci"]] == pytest.approx([score["accuracy"], *score["ci"]])
    assert found["rest"] == pytest.approx(is_right[~weak].mean())
    assert found["effect_ci"][0] < -0.45 < found["effect_ci"][1] < 0
    assert f"m gets {score['accuracy']:.0%} right" in found["finding"] and not found["restates_task"]


def test_a_range_of_numbers_and_a_second_weakness_are_both_found(study_of):
    path = study_of({"q.csv": questions(), "m.csv": run(0.9 - 0.4 * (LENGTHS > 46) - 0.4 * (VERBS == "nod"))})
    by_length, by_word = sorted(findings(path), key=lambda entry: entry["query"], reverse=True)
    assert by_word["query"] == "asks:nod" and by_length["query"].startswith("length:>")
    assert 42 < LENGTHS[by_length["selected"]].min() < 50


@pytest.mark.slow
def test_noise_that_goes_by_clip_gives_a_finding_in_at_most_one_study_in_twenty(study_of):
    by_clip = np.random.default_rng(5).beta(1.2, 0.8, (200, SIZE // 3))
    runs = [run(chances[CLIPS], seed, model=f"m{seed:03}") for seed, chances in enumerate(by_clip)]
    path = study_of({"q.csv": questions(), "runs.csv": runs[0] + "".join(text.partition("\n")[2] for text in runs[1:])})
    with Study(path) as study:
        assert sum(bool(analyse(study, "findings", runs=[f"m{seed:03}"])["findings"]) for seed in range(200)) <= 10


def test_questions_of_one_kind_about_one_clip_count_as_fewer():
    clips, kinds = np.repeat(np.arange(30), 40), np.tile(np.repeat(np.arange(4), 10), 30)
    values = (np.random.default_rng(0).random(120) < 0.6).repeat(10).astype(float)
    inside = np.flatnonzero((kinds == 0) & (clips < 5))
    values[inside] = 0
    assert GapTest(values, clips).gap(inside).z < -4
    assert GapTest(values, clips, within_clips=groupings(clips, [kinds])).gap(inside).z > -3


def test_with_nothing_found_the_note_names_an_effect_that_would_have_been_seen(study_of):
    path = study_of({"q.csv": questions(), "m.csv": run(0.6)})
    assert findings(path) == []
    points = int(note_of(path).split("A gap of ")[1].split()[0])
    assert 20 < points < 30 and "on 90 questions" in note_of(path)
    assert "no effect of any size" in note_of(path, where="id:q1,q2,q3,q4,q5,q6,q7,q8,q9")


def test_one_bad_clip_is_no_finding(study_of):
    is_first = NUMBERS < 60
    videos = np.where(is_first, "long.mp4", [f"v{number}.mp4" for number in NUMBERS])
    path = study_of({"q.csv": questions(video=videos, odd=is_first), "m.csv": run(0.8 * ~is_first)})
    assert findings(path) == []


@pytest.mark.parametrize(("clips", "said"), [(1, "no effect of any size"), (5, "With only 5 clips")])
def test_with_few_clips_the_note_promises_no_effect_that_would_be_missed(study_of, clips, said):
    videos = NUMBERS * clips // SIZE
    asked = questions(video=[f"v{clip}.mp4" for clip in videos])
    path = study_of({"q.csv": asked, "m.csv": run(0.6)})
    assert findings(path) == [] and said in note_of(path)


@pytest.mark.parametrize(("value", "query"), [("", 'rating:""'), ("5*", "rating:5*")])
def test_a_blank_and_a_value_with_a_star_are_searched(study_of, value, query):
    weak = NUMBERS % 5 == 0
    ratings = np.where(weak, value, np.where(NUMBERS % 2, "3*", "4*"))
    path = study_of({"q.csv": questions(rating=ratings), "m.csv": run(0.8 - 0.5 * weak)})
    assert [(entry["query"], entry["total"]) for entry in findings(path)] == [(query, weak.sum())]


@pytest.mark.parametrize("long_is_hard", [False, True])
def test_a_measure_of_only_some_clips_is_a_finding_only_if_it_holds_among_those(study_of, tmp_path, long_is_hard):
    """The clips that can be measured are the harder half, as when someone measures a list of failures."""
    clips = NUMBERS // 15
    is_long, is_measured = clips % 2 == 1, clips < 30
    for clip in range(2):
        write_clip(tmp_path / f"v{clip}.mp4", 6 + 6 * clip)
    for clip in range(2, 30):
        shutil.copy(tmp_path / f"v{clip % 2}.mp4", tmp_path / f"v{clip}.mp4")
    asked = questions(video=[f"v{clip}.mp4" for clip in clips])
    accuracy = np.where(is_measured, np.where(is_long, 0.1, 0.7) if long_is_hard else 0.2, 0.9)
    path = study_of({"q.csv": asked, "m.csv": run(accuracy)})
    with Study(path) as study, WorkerPool() as workers:
        list(job.measure(study, job.unmeasured(study)[0].measures, None, MeasureTools(workers, ProgressReporter())))
    found = findings(path)
    assert [entry["selected"].tolist() for entry in found] == [NUMBERS[is_long & is_measured].tolist()] * long_is_hard
    if long_is_hard:
        rest = (choices(accuracy) == REFERENCES)[is_measured & ~is_long].mean()
        assert found[0]["notes"][-1].startswith("Only 450 of the 900") and f"{rest:.0%}" in found[0]["notes"][-1]


def test_conditions_on_the_same_questions_are_merged_and_a_task_in_disguise_is_named(study_of):
    nearly = np.where(NUMBERS % 40, TASKS, 0)
    weak = nearly == 2
    path = study_of({"q.csv": questions(source=[f"s{code}" for code in nearly]), "m.csv": run(0.95 - 0.9 * weak)})
    (found,) = findings(path)
    assert found["query"] == "source:s2" and found["restates_task"]
    assert found["finding"].endswith("This only restates the task “task 2”.")


def test_empty_words_are_not_searched(study_of):
    weak = NUMBERS % 7 == 0
    texts = np.where(weak, "What does it do?", "What did it do?")
    assert findings(study_of({"q.csv": questions(question=texts), "m.csv": run(0.8 - 0.6 * weak)})) == []


def test_unjudged_answers_are_no_failures_even_where_some_are_refusals(study_of):
    is_open = NUMBERS % 4 == 0
    options = {letter: np.where(is_open, "", f"thing {letter.lower()}x") for letter in "ABCD"}
    references = np.where(is_open, "A red ball", letters(REFERENCES))
    open_replies = np.where(NUMBERS % 20, "Some toy", "I'm sorry, I cannot answer that.")
    responses = np.where(is_open, open_replies, letters(choices(0.8 - 0.5 * (SCENES == "park"))))
    answers = table(id=[f"q{number}" for number in NUMBERS], response=responses)
    path = study_of({"q.csv": questions(answer=references, **options), "m.csv": answers})
    (found,) = findings(path)
    assert found["query"] == "scene:park judged:m" and not is_open[found["selected"]].any()
    assert "Left out: 225 questions" in note_of(path)


def test_the_query_keeps_the_users_own_and_leaves_out_dropped_questions(study_of):
    path = study_of({"q.csv": questions(), "m.csv": run(0.8 - 0.6 * (SCENES == "park"))})
    with Study(path) as study:
        mark(study, select(study.catalog, "scene:park level:1")[:1].tolist(), status=Status.DROPPED)
    assert [entry["query"] for entry in findings(path, where="level:>0")] == ["level:>0 scene:park -is:dropped"]


@pytest.mark.parametrize(("name", "query"), [("set", "field.set:b"), ("3d view", '"3d_view":b'), ("about", "about:b")])
def test_a_field_is_searched_whatever_it_is_called(study_of, name, query):
    weak = NUMBERS % 5 == 0
    path = study_of({"q.csv": questions(**{name: np.where(weak, "b", "a")}), "m.csv": run(0.8 - 0.5 * weak)})
    assert [entry["query"] for entry in findings(path)] == [query]


def test_questions_that_only_a_weak_model_was_asked_do_not_look_hard(study_of):
    path = study_of({"q.csv": questions(), "weak.csv": run(0.3), "strong.csv": run(0.95, 2, only=SCENES != "park")})
    assert findings(path) == []


def test_all_models_come_with_each_ones_strongest_finding(study_of):
    shared = 0.3 * (SCENES == "park")
    runs = {"a.csv": run(0.9 - shared - 0.55 * (VERBS == "nod")), "b.csv": run(0.9 - shared, 2)}
    path = study_of({"q.csv": questions()} | runs)
    assert {entry["query"] for entry in findings(path)} == {"scene:park", "asks:nod"}
    each = analysed(path, "findings")["models"]
    assert [(entry["run"], entry["query"]) for entry in each] == [("a", "asks:nod"), ("b", "scene:park")]


@pytest.mark.parametrize("order", [1, -1])
def test_two_runs_differ_where_one_alone_is_weak_and_not_where_both_are(study_of, order):
    both, one = 0.4 * (SCENES == "park"), 0.5 * (VERBS == "nod")
    path = study_of({"q.csv": questions(), "a.csv": run(0.9 - both), "b.csv": run(0.9 - both - one, 2)})
    (found,) = findings(path, runs=["a", "b"][::order])
    (pair,) = analysed(path, "pair", runs=["a", "b"][::order], where="asks:nod")["pair"]
    assert found["query"] == "asks:nod" and ("ahead of" if order > 0 else "behind") in found["finding"]
    assert [found[name] for name in ("difference", "ci")] == [pair[name] for name in ("difference", "ci")]
    assert 0.35 < order * found["difference"] < 0.65 and abs(found["rest_difference"]) < 0.06
    with pytest.raises(CueLensError, match="Both are a"):
        findings(path, runs=["a", "a"])


def test_models_are_set_against_people(study_of):
    weak = 0.5 * (LEVELS == 2)
    people = run(0.9, 3, rater="p1") + run(0.9, 4, rater="p2").partition("\n")[2]
    path = study_of({"q.csv": questions(), "a.csv": run(0.8 - weak), "b.csv": run(0.8 - weak, 2), "people.csv": people})
    (found,) = findings(path, runs=["all", "people"])
    assert found["query"] == "level:2" and found["finding"].startswith("The models are ")
    assert "points behind People" in found["finding"] and found["other_accuracy"] > 0.85


def kinds_found(path, **options):
    return {entry["kind"]: entry for entry in findings(path, **options)}


def test_a_liking_for_a_position_is_diagnosed_but_uneven_references_are_not(study_of):
    biased = np.where(NUMBERS % 4 == 0, 2, choices(0.6))
    path = study_of({"q.csv": questions(), "biased.csv": run(0, chosen=biased)})
    found = kinds_found(path)["position bias"]
    assert found["query"] == "said:biased=C" and f"option C in {(biased == 2).mean():.0%}" in found["finding"]


def test_errors_spread_evenly_are_no_bias_however_the_references_lie(study_of):
    references = np.where(NUMBERS % 3, 0, REFERENCES)
    chosen = (choices(0.5) - REFERENCES + references) % 4
    counting = questions(question="How many?", answer=letters(references), A=1, B=2, C=3, D=4)
    assert findings(study_of({"q.csv": counting, "m.csv": run(0, chosen=chosen)})) == []


def test_counting_too_few_is_diagnosed(study_of):
    counts = np.array([(np.arange(4) - reference + 1) % 4 + 2 for reference in REFERENCES])  # the reference is 3
    counting = questions(question="How many jumps?", **dict(zip("ABCD", counts.T, strict=True)))
    path = study_of({"q.csv": counting, "m.csv": run(0, chosen=(REFERENCES - NUMBERS % 2) % 4)})
    found = kinds_found(path)["count bias"]
    assert found["query"] == "about:counting" and "counts too few, by 0.50" in found["finding"]
    assert found["rest"] is None


def test_a_weak_side_is_diagnosed_in_the_finding_that_has_its_questions(study_of):
    hands = questions(question="Which hand waves?", A="Left hand", B="Right hand", C="Both", D="Neither")
    path = study_of({"q.csv": hands, "m.csv": run(0.8 - 0.4 * (REFERENCES == 0))})
    (found,) = (entry for entry in findings(path) if "hand”" in entry["finding"])
    assert found["selected"].tolist() == np.flatnonzero(REFERENCES == 0).tolist()
    assert "is “right hand”" in found["finding"]


@pytest.mark.parametrize(("accuracy", "holds"), [(0.45, True), (0.25, False)])
def test_solving_blind_is_diagnosed_only_beyond_guessing(study_of, accuracy, holds):
    path = study_of({"q.csv": questions(), "m.csv": run(0.7), "m-no-video.csv": run(accuracy, 2)})
    found = [(entry["kind"], entry["query"]) for entry in findings(path, runs=["m"])]
    assert found == ([("solved blind", "right:m-no-video")] if holds else [])


def test_kinds_sides_and_whole_words_are_query_terms(study_of):
    text = """id,question,A,B,answer,side
a,How many people are left?,1,2,A,x
b,Is the car coming closer or moving away?,Closer,Away,A,y
c,Which hand holds the leftovers?,Left hand,Right hand,A,x
d,他为什么挥手？,问好,再见,B,y
"""
    with Study(study_of({"q.csv": text, "m.csv": "id,response\na,A\nb,\nc,B\n"})) as study:
        for query, ids in {
            "about:counting": "a",
            "about:depth,causes": "bd",
            "asks:left": "a",
            "asks:挥手": "d",
            "side:x": "ac",
            'term.side:"left hand"': "c",
            "judged:m": "ac",
            "-judged:any": "bd",
        }.items():
            assert "".join("abcd"[row - 1] for row in select(study.catalog, query)) == ids, query
        assert completions(study.catalog, "about:dep") == ["about:depth"]
        with pytest.raises(CueLensError, match="Use one of: counting, direction"):
            select(study.catalog, "about:weather")


def test_counting_is_gpt_4os_weakness_on_vlm4d(shared, path):
    import_files(path, [shared / "results" / "vlm4d"])
    first = findings(path, runs=["gpt-4o"])[0]
    assert first["query"] == "about:counting" and round(100 * first["accuracy"]) == 41
    assert first["finding"].startswith("gpt-4o_32frame gets 41% right on questions about counting")


def test_frames_that_missed_the_interval_are_a_finding_once_the_clips_are_measured(study_of, tmp_path):
    for clip in range(12):
        write_clip(tmp_path / f"v{clip}.mp4", 30, size=(160, 96))
    missed = NUMBERS % 7 == 0
    asked = questions(video=[f"v{number % 12}.mp4" for number in NUMBERS], start=0.5, end=0.8)
    path = study_of({"q.csv": asked, "m.csv": run(0.8 - 0.5 * missed, frames=np.where(missed, "0 5", "0 20"))})
    assert findings(path) == []
    with Study(path) as study, WorkerPool() as workers:
        list(job.measure(study, job.unmeasured(study)[0].measures, None, MeasureTools(workers, ProgressReporter())))
    (found,) = findings(path)
    assert found["query"] == "frames_in_interval:m=0" and found["total"] == missed.sum()
    assert "where m saw no frame of the interval" in found["finding"]


def test_a_run_that_is_called_all_is_not_taken_for_all_runs(study_of):
    answers = run(0.8 - 0.6 * (SCENES == "park"), only=NUMBERS % 4 > 0)
    path = study_of({"q.csv": questions(), "all.csv": answers, "b.csv": run(0.8, 2)})
    assert [entry["query"] for entry in findings(path, runs=["all"])] == ["scene:park judged:run.all"]
