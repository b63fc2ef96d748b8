"""Other benchmarks' real files, and a small case of each shape and kind, against the figures that are known."""

import json
from collections import Counter
from pathlib import Path

import pytest

from cuelens.core.importing import import_files
from cuelens.core.media import VideoReader
from cuelens.core.records import PAIR_FIELD
from cuelens.core.tracks.readers.by_ending import read_speech
from tests.support.reading import analysed, clips_of, listed, questions_of, runs_of, scores

_EXPECTED = Path(__file__).parents[4] / "shared" / "data" / "cases" / "expected.json"
CASES = json.loads(_EXPECTED.read_text()) if _EXPECTED.is_file() else {}


def total(path, figure, **options):
    return sum(entry[figure] for entry in scores(path, **options))


def only_score(path):
    (entry,) = scores(path)
    return entry


def only_video(path):
    (clip,) = clips_of(path).values()
    return clip.views[0].path


def frame_count(path):
    with VideoReader(only_video(path)) as video:
        return len(video)


FIGURES = {
    "correct": lambda path, _: total(path, "correct"),
    "total": lambda path, _: total(path, "total"),
    "rules_correct": lambda path, _: total(path, "correct", verdicts="rules"),
    "official": lambda path, _: only_score(path)["official"],
    "mean_mark": lambda path, _: only_score(path)["mean_mark"],
    "verdicts": lambda path, _: [verdict for (verdict,) in listed(path, "verdict")],
    "extracted": lambda path, _: [option for (option,) in listed(path, "extracted")],
    "audit_findings": lambda path, _: len(analysed(path, "audit")["findings"]),
    "questions": lambda path, _: len(questions_of(path)),
    "left_out": lambda path, report: sum(file.rows for file in report.files) - len(questions_of(path)),
    "clip_found": lambda path, _: only_video(path) is not None,
    "frames": lambda path, _: frame_count(path),
}


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case["import"]])
def test_each_case_gives_its_figures(shared, path, name):
    arguments, right = CASES[name]["import"], CASES[name]["right"]
    files = [shared / "cases" / word for word in arguments if word != "--map" and "=" not in word]
    report = import_files(path, files, mapping=dict(word.split("=", 1) for word in arguments if "=" in word))
    wanted = {figure: value for figure, value in right.items() if figure != "note"}
    assert {figure: FIGURES[figure](path, report) for figure in wanted} == wanted


def test_rolling_captions_give_each_word_once(shared):
    turns = read_speech(shared / "cases" / "rolling-captions-a.vtt")
    assert " ".join(turn.text for turn in turns) == CASES["rolling-captions-a.vtt"]["right"]["text"]


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("tempcompass", [(1010, 1580), (1164, 1503), (1725, 2453)]),
        ("cvrr", [(234, 280)]),
        ("nextqa", [(2485, 4996)]),
        ("qvhighlights", [(836, 1550)]),
        ("vript", [(79, 152)]),
        ("ovo", [(70, 109)]),
    ],
)
def test_a_benchmarks_folder_gives_its_figures_without_flags(shared, path, name, figures):
    import_files(path, [shared / "other-benchmarks" / name])
    assert sorted((entry["correct"], entry["total"]) for entry in scores(path)) == figures


def test_tomatos_references_are_positions_and_videohallucers_questions_are_pairs(shared, path):
    folder = shared / "other-benchmarks"
    import_files(path, [folder / "tomato", folder / "videohallucer"])
    counting, paired = questions_of(path)[:292], questions_of(path)[292:]
    rows = json.loads((folder / "tomato" / "count.json").read_text()).values()
    assert [question.references for question in counting] == [("ABCDEF"[row["answer"]],) for row in rows]
    assert Counter(Counter(question.fields[PAIR_FIELD] for question in paired).values()) == {2: 200}


def test_mimes_people_stand_beside_its_models(shared, path):
    folder = shared / "other-benchmarks" / "mime"
    import_files(path, [folder])
    kinds = {name: entry["kind"] for name, entry in runs_of(path).items()}
    entries = {(entry["dataset"], entry["run"]): entry for entry in scores(path)}
    for file in folder.glob("raw_mcq_*.json"):
        assert entries["mime", file.stem]["accuracy"] == pytest.approx(json.loads(file.read_text())["accuracy"])
    answerers = Counter((dataset, kinds[run], entry["total"]) for (dataset, run), entry in entries.items())
    assert answerers == {
        (name, kind, 46): 3 + (kind == "human") for name in ("mime", "mime-open") for kind in ("human", "model")
    }
    assert all(entries["mime", run]["correct"] == 46 for run, kind in kinds.items() if kind == "human")
