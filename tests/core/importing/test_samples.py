"""Real and invented benchmark files, against the figures that are known for them."""

import json
from collections import Counter

import pytest

from cuelens.core.errors import FileError
from cuelens.core.importing import import_files
from cuelens.core.study import Study
from tests.support.reading import analysed, clips_of, listed, questions_of, runs_of, scores


@pytest.fixture
def expected(shared):
    return json.loads((shared / "invented" / "expected.json").read_text())


def by_source(entries, name):
    return [entry for entry in entries if name.rpartition("/")[2] in entry["sources"]]


def counts(entries):
    return {entry["group"]: (entry["correct"], entry["total"]) for entry in entries}


def wanted_counts(groups):
    return {name: (figures["correct"], figures["total"]) for name, figures in groups.items()}


def test_the_first_study_gives_its_known_figures(shared, path):
    assert not import_files(path, [shared / "first-study"]).warnings
    with Study(path) as study:
        scores = {entry["run"]: (entry["correct"], entry["total"], entry["unscored"]) for entry in study.score()}
        assert {row["verdict"] for row in study.rows("is:open")} == {"unjudged"}
    assert scores == {
        "smolvlm2-256m-8-frames": (0, 12, 2),
        "smolvlm2-256m-1-frame": (3, 12, 2),
        "smolvlm2-256m-no-video": (3, 12, 2),
    }


@pytest.mark.parametrize("order", ["together", "results first"])
def test_the_vlm4d_runs_give_their_known_figures(shared, path, order):
    folder = shared / "results" / "vlm4d"
    steps = (
        [folder]
        if order == "together"
        else [folder / "real_mc_cot/gpt-4o_32frame.json", folder / "real_mc.json", folder]
    )
    for step in steps:
        import_files(path, [step])
    expected = {"gpt": 822, "Int": 723, "Vid": 638, "Qwe": 593, "Phi": 510, "dee": 454}
    with Study(path) as study:
        for verdicts in ("recorded", "final"):
            scores = study.score(verdicts=verdicts)
            assert {entry["run"][:3]: entry["correct"] for entry in scores} == expected
            assert {(entry["dataset"], entry["total"], entry["unscored"]) for entry in scores} == {("real_mc", 1371, 0)}
        assert not study.rows("truning")
    findings = analysed(path, "audit", where="id:validation_179")["findings"]
    assert ("gpt-4o_32frame", "letter_words") in {(finding["run"], finding["check"]) for finding in findings}


@pytest.fixture(params=["together", "forwards", "backwards"])
def import_in_order(request, path):
    def import_folder(folder):
        files = sorted((file for file in folder.iterdir() if file.is_file()), reverse=request.param == "backwards")
        for step in [files] if request.param == "together" else [[file] for file in files]:
            import_files(path, step)

    return import_folder


def test_mimeqa(shared, expected, path, import_in_order):
    import_in_order(shared / "invented" / "mimeqa")
    assert (len(questions_of(path)), len(clips_of(path))) == (16, 3)
    for name, wanted in expected["mimeqa"]["runs"].items():
        (entry,) = by_source(scores(path), name)
        assert entry["accuracy"] == pytest.approx(wanted["accuracy_over_total"])
        assert entry["total"] - entry["unscored"] == wanted["judged"]
        assert counts(by_source(scores(path, by="task"), name)) == wanted_counts(wanted["by_type"])
        assert runs_of(path)[entry["run"]]["video"] is not wanted["text_only"]
    assert len({question.group for question in questions_of(path)} - {""}) == 3


def test_mmla(shared, expected, path, import_in_order):
    import_in_order(shared / "invented" / "mmla")
    assert len(questions_of(path)) == 40
    for name, wanted in expected["mmla"]["runs"].items():
        (entry,) = by_source(scores(path, verdicts="recorded"), name)
        figures = [round(100 * entry[figure], 2) for figure in ("accuracy", "f1", "precision", "recall", "wf1", "wp")]
        assert figures == list(wanted["metrics"].values())
        shown = next(e for e in analysed(path, "official")["labels"] if e["run"] == entry["run"])
        assert (shown["verdicts"], round(100 * shown["f1"], 2)) == ("official", wanted["metrics"]["F1"])
        read = listed(path, "run", "extracted", verdicts="recorded")
        assert [label for run, label in read if run == entry["run"]] == wanted["extracted"]


def test_humanvbench(shared, expected, path, import_in_order):
    import_in_order(shared / "invented" / "humanvbench")
    (wanted,) = expected["humanvbench"]["runs"].values()
    assert counts(scores(path, by="task", verdicts="recorded")) == wanted_counts(wanted["per_task"])
    assert Counter(len(question.options) for question in questions_of(path)) == {4: 14, 5: 1}
    assert all(question.group for question in questions_of(path))
    board = {(e["kind"], e["group"]): e["accuracy"] for e in analysed(path, "scoreboard")["scoreboard"]}
    assert ("published", None) not in board  # these are invented questions in its layout
    tasks = wanted["per_task"]
    assert {task: round(board["chance", task], 6) for task in tasks} == {task: tasks[task]["chance"] for task in tasks}
    assert board["model", None] == pytest.approx(sum(task["accuracy"] for task in tasks.values()) / 3, abs=1e-6)


def test_soma(shared, expected, path, import_in_order):
    import_in_order(shared / "invented" / "soma")
    ((name, wanted),) = expected["soma"]["runs"].items()
    assert counts(by_source(scores(path, by="task"), name)) == wanted_counts(wanted["per_task"])
    people = {entry["run"]: round(entry["accuracy"], 6) for entry in scores(path) if entry["kind"] == "human"}
    assert people == expected["soma"]["raters"]["soma/raters.csv"]["per_rater"]
    (left,) = by_source(scores(path, where='ref:"Left hand"'), name)
    assert (left["correct"], left["total"], len(questions_of(path))) == (2, 6, 24)
    hands, counts_given = (analysed(path, view)[view][-1] for view in ("hands", "counting"))
    assert [hands[f"{side}_{n}"] for side in ("left", "right") for n in ("correct", "total")] == [2, 6, 5, 6]
    assert counts_given["mean_error"] == wanted["mean_signed_count_error"] == -0.75


def test_lmms_eval(shared, path):
    import_files(path, [shared / "results" / "lmms-eval"])
    recorded = {entry["dataset"]: entry for entry in scores(path, verdicts="recorded")}
    assert (recorded["videomme"]["correct"], recorded["videomme"]["total"]) == (1605, 2700)
    assert recorded["videomme"]["run"] == "LLaVA-NeXT-Video-7B-Qwen2"
    assert recorded["mvbench"]["correct"] == 1
    assert listed(path, "verdict", verdicts="rules", where="dataset:mvbench") == [("unparsed",)]
    assert analysed(path, "audit", where="dataset:mvbench")["findings"][0]["check"] == "misread"
    asked = [question for question in questions_of(path) if question.dataset == "videomme"]
    assert {len(question.options) for question in asked} == {4}
    assert not any("best answer" in question.text for question in asked)


def test_vlmevalkit(shared, path):
    import_files(path, [shared / "results" / "vlmevalkit"])
    assert {(e["run"], e["dataset"], e["correct"], e["total"]) for e in scores(path, verdicts="recorded")} == {
        ("vila_13b", "RealWorldQA", 409, 765),
        ("vila_13b", "HallusionBench", 552, 951),
        ("gpt-4.1-2025-04-14", "tdbench_rot0", 1346, 1800),
        ("instructblip_7b", "MMVet", 48, 218),
    }
    assert not clips_of(path)


def test_inspect(shared, path):
    report = import_files(path, [shared / "results" / "inspect"])
    assert [file.taken_for for file in report.files] == ["Inspect AI answers"] * 4
    log = json.loads((shared / "results" / "inspect" / "log_formats.json").read_text())
    replies = {sample["output"]["choices"][0]["message"]["content"] for sample in log["samples"]}
    assert replies <= {response for (response,) in listed(path, "response")}


def test_a_long_table_of_people_and_a_wide_one_of_models(shared, path):
    folder = shared / "results" / "badidea"
    with pytest.raises(FileError, match="--map rater=participant_id"):
        import_files(path, [folder / "badidea_ground_truth.csv"])
    long = {"id": "response_video", "rater": "participant_id", "response": "class"}
    import_files(path, [folder / "badidea_ground_truth.csv"], mapping=long)
    wide = {"id": "Question Mapping", "answer": "True Outcome", "response": "*Prediction*"}
    import_files(path, [folder / "analyze_predictions.csv"], mapping=wide)
    assert Counter(entry["kind"] for entry in runs_of(path).values()) == {"human": 29, "model": 12}
    assert Counter(listed(path, "kind"))[("human",)] == 865
    assert len(questions_of(path)) == 30
    assert not any(entry["unscored"] for entry in scores(path))


def test_peoples_verdicts_and_a_judges_stand_side_by_side(shared, path):
    mapping = {"correct": "people", "judge_correct": "gpt4", "judge_explanation": "gpt4_explanation"}
    import_files(path, [shared / "judging" / "nq301_first_half.csv"], mapping=mapping)
    (entry,) = analysed(path, "sources", sources=("recorded", "judge"))["sources"]
    assert (entry["answers"], entry["judged_by_one"], round(entry["agreement_of_all"], 3)) == (724, 2, 0.855)


def test_annomis_annotators_become_people_with_their_known_agreement(shared, path):
    import_files(path, [shared / "benchmarks" / "annomi"])
    (entry,) = analysed(path, "people", where="dataset:AnnoMi-client*")["people"]
    assert (entry["questions"], entry["people"], round(entry["alpha"], 3)) == (212, 10, 0.467)
    assert [entry["kind"] for entry in runs_of(path).values()] == ["human"] * 10


@pytest.mark.parametrize("step", [1, -1], ids=["tables last", "tables first"])
def test_source_tables_give_speakers_only_where_the_words_agree(shared, path, step):
    folder = shared / "benchmarks"
    mmla = [folder / "mmla" / name for name in ("MELD", "MELD-DA", "MUStARD", "AnnoMi-client")]
    for paths in (mmla, [folder / name for name in ("meld", "mustard", "annomi")])[::step]:
        import_files(path, paths)
    clips, spoken = clips_of(path), Counter()
    for question in questions_of(path):
        clip = clips.get(question.id)
        if clip and "speaker" in clip.fields and not question.dataset.endswith("source"):
            spoken[question.dataset] += 1
            assert [line[0] for line in clip.fields["dialogue"] if line[2]] == [clip.fields["speaker"]]
    assert spoken == {"MELD": 2610, "MUStARD": 138, "AnnoMi-client": 1129}


def test_the_other_question_files(shared, path):
    folder = shared / "benchmarks"
    import_files(path, [folder / name for name in ("mmla", "mintrec", "soma", "social-iq2")])
    found = questions_of(path)
    assert Counter(question.dataset for question in found) == {
        "AnnoMi-client": 1129,
        "Ch-sims": 1031,
        "MELD": 2610,
        "MELD-DA": 1998,
        "MIntRec": 445,
        "MOSI": 686,
        "MUStARD": 138,
        "MUStARD-dev": 138,
        "SOMA": 12,
        "Social-IQ-2.0": 943,
    }
    assert all(question.option_text(question.references[0]) for question in found)


def test_data_juicers_tracks_are_found_from_another_machines_paths(shared, path):
    import_files(path, [shared / "benchmarks" / "datajuicer"])
    tracks = [track for clip in clips_of(path).values() for track in clip.tracks]
    assert len(tracks) == 8 and all(track.path.exists() and track.settings["description"] for track in tracks)


def test_a_corpus_of_turns_goes_to_the_recordings_that_it_names(shared, path):
    import_files(path, [shared / "speech"])
    found = clips_of(path)
    named = {name: [track.settings.get("recording") for track in found[name].tracks] for name in found}
    assert (named["ami_dev00"], named["ami_trn08"]) == (["dev00"], ["trn08"])


def test_body_model_parameters_are_refused_with_advice(shared, path):
    with pytest.raises(FileError, match=r"smplx_hands_front\.npz: .*rotations"):
        import_files(path, [shared / "pose" / "smplx_hands_front.npz"])
