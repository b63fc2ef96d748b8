"""Verdicts and references in the files of lmms-eval and VLMEvalKit, by each task's own metric."""

import csv
import io
import json

import pytest

from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from tests.support.reading import analysed, lines, listed, questions_of, runs_of, scores

ASKED = "What does he hold?"
PROMPT = f"{ASKED}\nA. cup\nB. pen\nC. key\nAnswer with the option's letter from the given choices directly."


def sample(reply, metrics, target="B", prompt=PROMPT):
    return {"target": target, "filtered_resps": reply, "input": prompt} | metrics


@pytest.fixture
def imported(write, path):
    def import_log(*samples, task="renamed"):
        rows = [{"doc_id": number} | row for number, row in enumerate(samples)]
        return import_files(path, [write(f"1_samples_{task}.jsonl", lines(rows))])

    return import_log


def verdicts(path, source):
    return [verdict for (verdict,) in listed(path, "verdict", verdicts=source)]


def marks(file):
    return [row.reply.recorded.score for part in detect.read(file) for row in part.answers]


def cvrr(correctness, score, reason="Close."):
    judged = {"VideoID": "v.mp4", "correctness": correctness, "score": score, "reason": reason}
    return {"gpt_eval_score": judged, "gpt_eval_accuracy": judged}


def test_a_judges_word_decides_and_not_the_mark_beside_it(imported, path):
    judged = [cvrr("correct", 5), cvrr("correct", 3), cvrr("incorrect", 4), cvrr("partly correct", 3)]
    imported(*(sample("a pen", metrics, "pen", ASKED) for metrics in judged))
    assert verdicts(path, "final") == ["right", "right", "wrong", "wrong"]
    assert scores(path)[0]["official"] == 0.5


def test_gpt_4os_real_cvrr_verdicts_give_the_authors_figure(imported, path, shared):
    pairs = json.loads((shared / "other-benchmarks/cvrr/interpretation_of_social_context.json").read_text())
    imported(*(sample(qa["pred"], cvrr(v["pred"], v["score"], v["reason"]), qa["a"], qa["q"]) for v, qa in pairs))
    assert [(entry["correct"], entry["total"]) for entry in scores(path)] == [(234, 280)]


def test_a_failed_call_to_the_judge_is_not_a_wrong_answer(imported, path):
    imported(sample("a pen", cvrr("incorrect", 0, reason=""), "pen", ASKED))
    assert verdicts(path, "recorded") + verdicts(path, "final") == ["wrong", "judge_failed"]


@pytest.mark.parametrize(("last_mark", "final"), [(0, "judge_failed"), (1, "wrong")])
def test_a_log_whose_every_mark_is_0_had_no_judge(imported, path, last_mark, final):
    judged = [{"gpt_eval_accuracy": {"Correctness": "no", "score": mark}} for mark in [0] * 24 + [last_mark]]
    imported(*(sample("a pen", metrics, "pen", ASKED) for metrics in judged))
    assert set(verdicts(path, "final")) == {final}


@pytest.mark.parametrize(
    ("given", "failed"),
    [([2.0, 0.0, 0, 1.0], 1), ([2, 0, 0, 1], 0), ([1, 2] * 15 + [0] * 25, 25), ([0, 0, 0, 1] * 15 + [0] * 25, 0)],
)
def test_a_failed_judge_shows_as_a_bare_0_among_decimals_or_as_a_long_stretch_of_zeros(imported, path, given, failed):
    judged = [{"gpt_eval_accuracy": {"Correctness": "no", "score": mark}} for mark in given]
    imported(*(sample("a pen", metrics, "pen", ASKED) for metrics in judged))
    assert verdicts(path, "final").count("judge_failed") == failed


@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [
        ("renamed", {"vsibench_overall": {"accuracy": 1.0, "prediction": "B."}}, {"vsibench_score": {"accuracy": 0.0}}),
        ("renamed", {"lvbench_score": True}, {"lvbench_score": False}),
        ("renamed", {"obo": 1.0, "mae_norm": 0.0}, {"obo": 0.0, "mae_norm": 1.0}),
        ("renamed", {"cinepile_accuracy": {"correct": 1}}, {"cinepile_accuracy": {"correct": 0}}),
        (
            "renamed",
            {"motionbench_answered_rate": {"score": 1.0}, "motionbench_acc": {"score": 1.0}},
            {"motionbench_answered_rate": {"score": 1.0}, "motionbench_acc": {"score": 0.0}},
        ),
        (
            "renamed",
            {"gpt_eval_score": {"score": 3}, "gpt_eval_acc": {"acc": "yes"}},
            {"gpt_eval_score": {"score": 5}, "gpt_eval_acc": {"acc": "no"}},
        ),
        ("renamed", {"videott_open_ended_score": {"correctness": 3}}, {"videott_open_ended_score": {"correctness": 2}}),
        (
            "egoplan",
            {"egoplan_mcq_accuracy": {"pred_answer": "B", "answer": "pen", "golden_choice_idx": "B"}},
            {"egoplan_mcq_accuracy": {"pred_answer": "A", "answer": "pen", "golden_choice_idx": "B"}},
        ),
        (
            "ovo_backward",
            {"back_real_acc": {"response": "It is B.", "ground_truth": "B"}},
            {"back_real_acc": {"response": "C", "ground_truth": "B"}},
        ),
        ("hd_epic_gaze_gaze_estimation", {"accuracy": 1.0}, {"accuracy": 0.0}),
    ],
)
def test_each_metric_is_read_as_its_task_defines_it(imported, path, task, right, wrong):
    report = imported(sample("B", right), sample("B", wrong), task=task)
    assert verdicts(path, "recorded") == ["right", "wrong"]
    assert not any("no verdict" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    "metrics",
    [
        {"hallucinated": 1},
        {"accuracy": 1.0},
        {"distance": {"score": 0, "pred": "B", "answer": "B"}},
        {"egotempo_anls": {"score": 1.0}},
        {"cambench_ACC": {"id": 0, "score": 1}},  # its score is the reply's yes or no
        {"lvbench_score": 7},
    ],
)
def test_an_unknown_metric_gives_no_verdict_and_is_named(imported, path, metrics):
    report = imported(sample("A", metrics))
    assert verdicts(path, "recorded") + verdicts(path, "final") == ["unjudged", "wrong"]
    assert scores(path)[0]["official"] is None
    assert f"no verdict is recorded, because its metric ({next(iter(metrics))})" in report.warnings[0]


def test_marks_keep_their_tasks_scale_however_low_they_are(imported, path):
    report = imported(*(sample("x", {"gpt_eval_score_temporal": {"score": n}}, "y", ASKED) for n in (3, 3, 1, 2)))
    assert [(entry["correct"], entry["mean_mark"]) for entry in scores(path)] == [(0, 2.25)]
    assert "from 0 to 5" in report.warnings[0]


def test_a_numbers_relative_accuracy_is_partial_credit(imported, path, tmp_path):
    imported(*(sample("3", {"vsibench_overall": {"MRA:.5:.95:.05": n}}, "3", "How many?") for n in (1.0, 0.7, 0.0)))
    assert verdicts(path, "final") == ["right", "wrong", "wrong"]
    assert marks(tmp_path / "1_samples_renamed.jsonl") == [1, 0.7, 0]
    assert questions_of(path)[0].fields == {}


def test_temporalbenchs_reference_is_in_its_item_and_a_caption_has_no_verdict(imported, path):
    def bench(reply, reference, prompt=PROMPT):
        return sample(reply, {"temporalbench_score": {"item": {"GT": reference}, "pred": reply}}, "answer", prompt)

    imported(bench("B. pen", "B"), bench("B", "A"), bench("He sits.", "He sits down.", "Describe it."))
    assert [question.references for question in questions_of(path)] == [("B",), ("A",), ("He sits down.",)]
    assert verdicts(path, "recorded") == ["right", "wrong", "unjudged"]


def test_a_target_that_only_names_a_function_is_no_reference(imported, path):
    imported(sample("B", {"worldsense_score": {"score": 0.0}}, "utils.worldsense_doc_to_target"))
    assert (questions_of(path)[0].references, verdicts(path, "final")) == ((), ["wrong"])


NUMBERS = "How many claps?\nA. 2\nB. 0\nC. 1"


def test_a_position_is_not_matched_to_the_option_with_that_number(imported, path):
    scored = [{"accuracy": {"pred_id": n, "answer_id": n, "correct": 1}} for n in range(3)]
    imported(*(sample("ABC"[n], scored[n], str(n), NUMBERS) for n in range(3)))
    assert verdicts(path, "rules") == ["right"] * 3
    assert analysed(path, "audit")["findings"] == []


def test_positions_are_compared_where_the_prompt_shows_no_options(imported, path):
    losses = [["2.0", "False"], ["0.1", "False"]]
    imported(*(sample(losses, {"accuracy": {"pred_id": 1, "answer_id": n}}, str(n), f"Take {n}?") for n in (1, 0)))
    assert verdicts(path, "final") == ["right", "wrong"]


@pytest.mark.parametrize(
    ("prompt", "targets", "references"),
    [
        (PROMPT, ["0", "2"], [("A",), ("C",)]),
        (PROMPT, ["1", "3"], [("A",), ("C",)]),
        ("How many?\nA. 5\nB. 1\nC. 2", ["1", "5"], [("B",), ("A",)]),
        ("How many?\nA. 5\nB. 1\nC. 2", ["2", "0"], [("C",), ("A",)]),
        (NUMBERS, ["0", "1"], [(), ()]),
    ],
    ids=["from 0", "from 1", "texts", "positions", "either"],
)
def test_an_unknown_tasks_numeric_targets_are_read_the_one_way_that_fits_all(
    imported, path, prompt, targets, references
):
    report = imported(*(sample("A", {}, target, prompt) for target in targets))
    assert [question.references for question in questions_of(path)] == references
    assert any("fit both" in warning for warning in report.warnings) == (references == [(), ()])


@pytest.mark.parametrize(
    ("target", "metrics"),
    [
        ("NA", {"motionbench_acc": {"score": 0.0}}),
        ("None", {"submission": {}, "score": {"pred": 1, "ground_truth": None}}),
        ("-1", {"lvb_acc": {"parsed_pred": "B", "answer": "@"}}),
    ],
)
def test_a_reply_to_a_question_whose_reference_is_withheld_is_not_judged(imported, path, target, metrics):
    report = imported(sample("B", metrics, target))
    assert (questions_of(path)[0].references, verdicts(path, "final")) == ((), ["unjudged"])
    assert "1 question is withheld" in report.warnings[0]


def test_none_is_a_real_reference_where_it_is_an_option(imported, path):
    imported(sample("A", {"exact_match": 0.0}, "None", "What is left?\nA. A cup\nB. None"))
    assert (questions_of(path)[0].references, verdicts(path, "recorded")) == (("B",), ["wrong"])


def test_a_failed_call_is_neither_read_nor_scored(imported, path):
    lucky = {"videomme_perception_score": {"pred_answer": "B", "answer": "B", "score": 1.0}}
    replies = ["[LMMS_EVAL_REQUEST_FAILED after 5 retries] Error code: 429", "[LMMS_EVAL_BUDGET_EXCEEDED]", "", "B"]
    imported(*(sample(reply, lucky) for reply in replies))
    assert listed(path, "extracted", "verdict") == [(None, "missing")] * 3 + [("B", "right")]
    assert [(entry["correct"], entry["unscored"], entry["official"]) for entry in scores(path)] == [(1, 3, 1.0)]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("[SAFETY_BLOCKED:finish_reason=SAFETY]", "missing"),
        ("Video /data/take B.mp4 can not load, check the source", "missing"),
        ("Video /data/b.mp4 generate failed, check the source", "missing"),
        ("Batch failed", "missing"),
        ("Can not infer the answer.", "missing"),
        ("[ERROR] Unknown", "missing"),
        ("Fail to obtain answer via API.", "missing"),
        ("Error: Connection timed out", "missing"),
        ("RuntimeError: CUDA out of memory", "missing"),
        ("ERROR", "missing"),
        ("Errors aside, the answer is B.", "right"),
        ("Batch failed to rise, so B.", "right"),
    ],
)
def test_each_adapters_marker_of_a_failed_call_is_known(imported, path, reply, verdict):
    imported(sample(reply, {"videomme_perception_score": {"pred_answer": "B", "answer": "B", "score": 1.0}}))
    assert listed(path, "verdict", "response") == [(verdict, reply if verdict == "right" else "")]


@pytest.mark.parametrize(
    ("task", "reply", "metrics", "is_guess"),
    [
        ("tomato", "no idea", {"tomato_score": {"score": 1.0}}, True),
        ("worldsense", "no idea", {"worldsense_score": {"score": 1.0}}, True),
        ("worldsense", "**B**", {"worldsense_score": {"score": 1.0}}, False),
        ("nextqa_mc_test", "pen", {"exact_match": False}, True),
        ("nextqa_mc_test", "**B**", {"exact_match": False}, True),
        ("nextqa_mc_test", "i think that he holds the pen", {"exact_match": True}, False),
        ("egoschema", "i think that he holds the pen", {"score": {"pred": 0, "ground_truth": "1"}}, True),
        ("minerva", "Answer: unclear", {"minerva_acc": {"pred_answer": "B", "answer": "B", "score": 1.0}}, True),
        ("video_holmes", "unclear", {"video_holmes_accuracy": {"score": 1}}, True),
        ("video_mmmu", "unclear", {"mmmu_acc": {"parsed_pred": "No Answer Found.", "answer": "B"}}, False),
    ],
)
def test_a_pick_is_a_guess_where_the_tasks_parser_finds_no_option(write, task, reply, metrics, is_guess):
    (contents,) = detect.read(write(f"1_samples_{task}.jsonl", lines([{"doc_id": 0} | sample(reply, metrics)])))
    assert bool(contents.answers[0].reply.recorded.fault) == is_guess


def test_our_rules_decide_in_place_of_a_guess(imported, path):
    imported(sample("pen", {"exact_match": False}), sample("Hmm.", {"exact_match": True}), task="nextqa_mc_test")
    assert verdicts(path, "recorded") + verdicts(path, "final") == ["wrong", "right", "right", "judge_failed"]


@pytest.mark.parametrize(
    "prompt",
    [
        f"Look.\n<question> \n{ASKED} \n</question>\n\n<options> \n{{'A': 'cup', 'B': 'pen'}} \n</options>\nGuess.",
        f"{ASKED}\nCaption A: cup\nCaption B: pen\nPlease directly give the best option:",
        f"{ASKED}\nOption 1: cup\nOption 2: pen",
        f"{ASKED}\n- A) cup\n- B) pen",
        f"{ASKED}\n{{'a': 'cup', 'b': 'pen'}}",
        f"Question: {ASKED} Answers: (A) cup (B) pen Correct: ",
    ],
)
def test_options_are_recovered_from_each_tasks_prompt(imported, path, prompt):
    imported(sample("B", {}, prompt=prompt))
    assert [(q.text, dict(q.options)) for q in questions_of(path)] == [(ASKED, {"A": "cup", "B": "pen"})]


def tsv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for row in rows for name in row), delimiter="\t")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def numbered(rows):
    return [{"index": number} | row for number, row in enumerate(rows)]


def test_longvideobenchs_reference_is_a_position_or_is_withheld(write, path):
    row = {"question": ASKED, "candidates": "['1', '0']", "prediction": "A"}
    rows = numbered([row | {"correct_choice": n, "score": int(n == 0)} for n in (0, 1, -1)])
    import_files(path, [write("M/M_LongVideoBench_8frame_score.tsv", tsv(rows))])
    assert verdicts(path, "rules") == verdicts(path, "final") == ["right", "wrong", "unjudged"]


@pytest.mark.parametrize(("first", "second"), [("Caption A", "Caption B"), ("Option 1", "Option 2")])
def test_tempcompasss_labels_are_taken_off_its_options(write, path, first, second):
    row = {"question": ASKED, "candidates": [f"{first}: A cup.", f"{second}: A pen."], "answer": f"{second}: A pen."}
    rows = numbered([row | {"prefix": "./videos", "prediction": reply} for reply in (second, first)])
    import_files(path, [write("M/M_TempCompass_MCQ_8frame.tsv", tsv(rows))])
    assert dict(questions_of(path)[0].options) == {"A": "A cup.", "B": "A pen."}
    assert verdicts(path, "final") == ["right", "wrong"]


@pytest.mark.parametrize("step", [1, -1], ids=["whole first", "whole last"])
def test_a_file_of_several_datasets_and_its_parts_hold_the_same_questions(write, path, step):
    choice = {"prefix": "v", "candidates": "['cup', 'pen']", "answer": "pen", "prediction": "B"}
    parts = {
        "MLVU_MCQ": numbered([choice | {"question": f"What is held at {n} s?"} for n in range(3)]),
        "MLVU_OpenEnded": numbered([{"question": f"Sum up part {n}.", "answer": "x", "prediction": "y"} for n in "12"]),
    }
    whole = [row | {"original_index": row["index"], "SUB_DATASET": name} for name in parts for row in parts[name]]
    scored = [row | {"score": mark} for row, mark in zip(parts["MLVU_OpenEnded"], (5, 4), strict=True)]
    files = [
        write("M/M_MLVU_8frame.tsv", tsv([row | {"index": number} for number, row in enumerate(whole)])),
        *(write(f"M/M_{name}_8frame.tsv", tsv(rows)) for name, rows in parts.items()),
        write("M/M_MLVU_OpenEnded_8frame_gpt-4-0125_score.tsv", tsv(scored)),
    ]
    for file in files[::step]:
        import_files(path, [file])
    assert len(questions_of(path)) == 5
    assert sorted((e["run"], e["dataset"], e["correct"], e["total"], e.get("mean_mark")) for e in scores(path)) == [
        ("M 8frame", "MLVU_MCQ", 3, 3, None),
        ("M 8frame", "MLVU_OpenEnded", 0, 2, 4.5),
    ]


def test_lettered_lines_are_options_and_a_prompt_variant_is_another_run(write, path, tmp_path):
    row = {"index": 0, "question": ASKED, "options": "A. cup\nB. pen", "answer": "B"}
    write("out/M/M_Video-MME-v2_64frame.tsv", tsv([row | {"prediction": "B"}]))
    write("out/M/M_Video-MME-v2_64frame_reasoning.tsv", tsv([row | {"prediction": "A"}]))
    import_files(path, [tmp_path / "out"])
    assert [(q.dataset, dict(q.options)) for q in questions_of(path)] == [("Video-MME-v2", {"A": "cup", "B": "pen"})]
    assert listed(path, "run", "verdict") == [("M 64frame", "right"), ("M 64frame reasoning", "wrong")]
    assert runs_of(path)["M 64frame"]["twins"] == [{"run": "M 64frame reasoning", "differs": "variant"}]


@pytest.mark.parametrize(
    ("dataset", "given", "expected", "expected_marks"),
    [
        ("MMBench_Video", [1, 0], ["wrong", "wrong"], [1, 0]),
        ("QBench_Video_VQA", [2, 1], ["right", "wrong"], [2, 1]),
        ("TempCompass_Captioning", [1, 0], ["right", "wrong"], [None, None]),
        (
            "moviechat1k_global",
            ["{'pred': 'yes', 'score': 4}", "{'pred': 'no', 'score': 1}", "Failed to obtain answer via API."],
            ["right", "wrong", "judge_failed"],
            [4, 1, None],
        ),
    ],
)
def test_an_open_answers_score_has_its_datasets_scale(write, path, dataset, given, expected, expected_marks):
    rows = numbered([{"question": ASKED, "answer": "A pen.", "prediction": "A cup.", "score": n} for n in given])
    file = write(f"M/M_{dataset}_8frame_gpt-4-turbo_score.tsv", tsv(rows))
    import_files(path, [file])
    assert (verdicts(path, "recorded"), marks(file)) == (expected, expected_marks)


def test_an_unknown_datasets_score_of_an_open_answer_is_no_verdict(write, path):
    rows = numbered([{"question": ASKED, "answer": "A pen.", "prediction": "A cup.", "score": 1}])
    report = import_files(path, [write("M/M_NewBench_8frame_score.tsv", tsv(rows))])
    assert verdicts(path, "final") == ["unjudged"]
    assert "no verdict is recorded" in report.warnings[0]


def test_whole_numbers_may_be_written_with_a_point(write, path):
    row = {"index": 7.0, "question": ASKED, "candidates": ["a", "b"], "correct_choice": 1.0, "prediction": "B"}
    import_files(path, [write("M/M_LongVideoBench_8frame_score.tsv", tsv([row | {"score": -1.0}]))])
    assert listed(path, "question", "verdict") == [("7", "right")]
    assert verdicts(path, "recorded") == ["judge_failed"]


def test_a_circular_question_is_right_only_in_every_rotation(write, path):
    rows = [
        {"index": number + shift, "question": f"Hand {number}?", "A": a, "B": b, "answer": answer, "prediction": reply}
        for number, replies in enumerate(["AB", "AA"])
        for shift, a, b, answer, reply in zip((0, 10**6), "lr", "rl", "AB", replies, strict=True)
    ]
    import_files(path, [write("M/M_MMBench_DEV_EN.tsv", tsv(rows))])
    assert listed(path, "question", "verdict") == [("0", "right"), ("1", "wrong")]
