"""Importing the result files of lmms-eval, VLMEvalKit and Inspect AI."""

import json
import sys

import pytest

from cuelens.core.errors import FileError
from cuelens.core.importing import import_files
from cuelens.core.records import Option
from tests.support.reading import lines, listed, questions_of, runs_of

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

PROMPT = "Which hand waves?\nA. left\nB. right\nAnswer with the option's letter from the given choices directly."
OPTIONS = (Option("A", "left"), Option("B", "right"))
DOC = {"question": "Which hand waves?", "options": ["A. left", "B. right"], "videoID": "wave"}
SAMPLE = {"doc_id": 0, "target": "B", "videomme_perception_score": {"pred_answer": "B", "answer": "B"}}
OLD = SAMPLE | {"doc": DOC, "resps": [["B"]], "filtered_resps": ["B"]}
LOG = "org__big/20260101_120000_samples_wave.jsonl"
GENERATIONS = {
    "0.2.1": (
        "0101_big/wave.json",
        json.dumps({"args": {"model_args": "pretrained=org/big"}, "logs": [OLD | {"arguments": [[PROMPT, {}]]}]}),
    ),
    "0.3": (LOG, lines([OLD | {"input": PROMPT, "arguments": {"0": "until"}}])),
    "0.5": (LOG, lines([SAMPLE | {"input": PROMPT, "filtered_resps": ["B"]}])),
    "0.7": (LOG, lines([SAMPLE | {"input": PROMPT, "filtered_resps": "B", "token_counts": [{"input_tokens": 3}]}])),
}


@pytest.mark.parametrize("generation", GENERATIONS)
def test_every_generation_of_lmms_eval_reads_the_same(write, path, generation):
    import_files(path, [write(*GENERATIONS[generation])])
    assert [(q.dataset, q.text, q.options) for q in questions_of(path)] == [("wave", "Which hand waves?", OPTIONS)]
    assert listed(path, "run", "response", "verdict", "prompt", verdicts="recorded") == [("big", "B", "right", PROMPT)]


@pytest.mark.parametrize(
    ("task", "reply", "metric", "recorded", "final"),
    [
        ("longvideobench", "no idea", {"lvb_acc": {"parsed_pred": "B", "answer": "B"}}, "right", "judge_failed"),
        ("longvideobench", "B", {"lvb_acc": {"parsed_pred": "B", "answer": "B"}}, "right", "right"),
        ("egoschema", "hmm", {"score": {"pred": 1, "ground_truth": "1"}}, "right", "judge_failed"),
        ("tempcompass_mc", "B", {"avg_accuracy": {"rating": 0, "match_success": False}}, "judge_failed", "right"),
        ("other", "A", {"exact_match": 1.0}, "right", "right"),
    ],
)
def test_lmms_evals_verdicts_stay_as_recorded_but_its_guesses_are_not_final(
    write, path, task, reply, metric, recorded, final
):
    sample = {"doc_id": 0, "target": "B", "input": PROMPT, "filtered_resps": [reply]} | metric
    import_files(path, [write(f"1_samples_{task}.jsonl", lines([sample]))])
    assert listed(path, "verdict", verdicts="recorded") + listed(path, "verdict") == [(recorded,), (final,)]


def test_a_task_scored_by_likelihood_chooses_the_lowest_loss(write, path):
    sample = {"doc_id": 0, "target": "1", "input": PROMPT, "filtered_resps": [["3.1", "False"], ["0.4", "True"]]}
    import_files(path, [write(LOG, lines([sample]))])
    assert listed(path, "response", "verdict") == [("B", "right")]


def log_of(*texts, first=0):
    return lines(
        {"doc_id": n, "target": "A", "input": f"{text}\nA. left\nB. right", "filtered_resps": "A"}
        for n, text in enumerate(texts, first)
    )


def table_of(*texts):
    return "id,video,question,A,B,answer\n" + "".join(f"q{n},v{n}.mp4,{t},left,right,A\n" for n, t in enumerate(texts))


@pytest.mark.parametrize("step", [1, -1], ids=["log last", "log first"])
def test_like_questions_are_told_apart_by_position_when_count_and_text_agree(write, path, step):
    texts = ("Which hand?", "Which foot?", "Which hand?")
    for file in [write("q.csv", table_of(*texts)), write(LOG, log_of(*texts))][::step]:
        import_files(path, [file])
    assert listed(path, "question", "verdict") == [("q0", "right"), ("q1", "right"), ("q2", "right")]


def test_a_log_in_another_order_joins_by_text_and_leaves_like_questions_unjoined(write, path):
    questions = write("q.csv", table_of("Which hand?", "Which foot?", "Which hand?", "Which ear?"))
    log = write(LOG, log_of("Which ear?", "Which hand?", "Which foot?", "Which hand?"))
    report = import_files(path, [questions, log])
    assert listed(path, "question") == [("q1",), ("q3",)]
    assert report.files[1].why_unmatched == {"fit several questions equally well": 2}


def test_one_calls_tasks_are_one_run_and_another_call_is_another(write, path, tmp_path):
    for stamp, task, frames in (
        ("20260101_120000", "hands", 8),
        ("20260101_120000", "feet", 8),
        ("20260202_120000", "feet", 32),
    ):
        summary = {"results": {}, "configs": {}, "config": {"model_args": f"pretrained=/x/big,max_frames_num={frames}"}}
        write(f"out/{stamp}_results.json", json.dumps(summary))
        write(f"out/{stamp}_samples_{task}.jsonl", log_of(f"Which of the {task}?"))
    import_files(path, [tmp_path / "out"])
    assert [(r["frames"], r["datasets"], r["twins"][0]["differs"]) for r in runs_of(path).values()] == [
        (8, ["feet", "hands"], "frames"),
        (32, ["feet"], "frames"),
    ]


KIT = """index\tprefix\tvideo\tbound\tstart\tend\tquestion\tanswer\tcandidates\ttask_type\tprediction{}
0\tstar/\ta.mp4\tTrue\t1.5\t4\tWho sits?\tA\t['B', 'A']\tCount\t(B) A{}
1\tstar/\tb.mp4\tFalse\t\t\tWho runs?\tAna\t['Ana', "Ben's dog"]\tCount\tFailed to obtain answer via API.{}
2\tstar/\tb.mp4\tFalse\t\t\tWho hops?\tAna\t['Ana', 'Ben']\tCount\tHard to say.{}
"""


def test_vlmevalkits_video_files_with_their_scored_copy(write, path, tmp_path):
    write("out/Big_7B/Big_7B_MVBench_8frame.tsv", KIT.format(*[""] * 4))
    write("out/Big_7B/T2026_G1/Big_7B_MVBench_8frame_score.tsv", KIT.format("\tscore", "\t1", "\t0", "\t-1"))
    import_files(path, [tmp_path / "out"])
    first = questions_of(path)[0]
    assert (first.key, first.references, first.start, first.end, first.task) == ("MVBench/0", ("B",), 1.5, 4, "Count")
    assert listed(path, "verdict", verdicts="recorded") == [("right",), ("wrong",), ("judge_failed",)]
    assert listed(path, "verdict")[1] == ("missing",)
    assert [(run["model"], run["frames"]) for run in runs_of(path).values()] == [("Big_7B", 8)]


def test_vlmevalkits_random_pick_is_marked(write, path):
    log = "Failed to predict, thus randomly generate one."
    rows = f'index,question,A,B,answer,prediction,hit,log\n1,Hand?,l,r,A,Hmm,1,"{log}"\n'
    report = import_files(path, [write("m_MMStar_openai_result.csv", rows)])
    assert listed(path, "verdict", verdicts="recorded") + listed(path, "verdict") == [("right",), ("judge_failed",)]
    assert "a failure or a guess" in report.warnings[0]


def test_a_pick_that_vlmevalkit_may_have_made_at_random_gives_way_to_the_rules(write, path):
    replies = [("the right hand", 1), ("I cannot answer that.", 1), ("the left hand", 0), ("A, or rather B", 1)]
    rows = [f'{at},Hand {at}?,left hand,right hand,A,"{reply}",{score}\n' for at, (reply, score) in enumerate(replies)]
    table = "index,question,A,B,answer,prediction,score\n" + "".join(rows)
    import_files(path, [write("m_Video-MME_8frame_score.csv", table)])
    assert listed(path, "verdict") == [("wrong",), ("refused",), ("right",), ("right",)]
    assert listed(path, "verdict", verdicts="recorded") == [("right",), ("right",), ("wrong",), ("right",)]


HEADER = {"version": 2, "status": "success", "eval": {"task": "evals/waves", "model": "lab/big", "run_id": "r"}}


def inspect_sample(epoch, reply, value, explanation=""):
    content = [{"type": "video", "video": "/old/wave.mp4"}, {"type": "text", "text": "attachment://k"}]
    return {
        "id": "007",
        "epoch": epoch,
        "input": [{"role": "user", "content": content}],
        "choices": ["left", "right"],
        "target": "B",
        "output": {"choices": [{"message": {"content": [{"type": "text", "text": reply}]}}]},
        "scores": {"judge": {"value": value, "explanation": explanation}},
        "attachments": {"k": "Which hand waves?"},
    }


SAMPLES = [
    inspect_sample(1, "ANSWER: B", "C"),
    inspect_sample(2, "ANSWER: A", "P"),
    inspect_sample(3, "ANSWER: B", "I", "Grade not found in model output: hm"),
]


def write_archive(path, compression, header="header.json"):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr(header, json.dumps(HEADER))
        for sample in SAMPLES:
            archive.writestr(f"samples/007_epoch_{sample['epoch']}.json", json.dumps(sample))
    return path


@pytest.mark.parametrize("shape", ["json", "deflate", "zstandard", "unfinished"])
def test_inspects_logs_read_the_same_in_every_container(write, path, tmp_path, shape):
    if shape == "json":
        log = write("log.json", json.dumps(HEADER | {"samples": SAMPLES}))
    else:
        compression = zipfile.ZIP_DEFLATED if shape == "deflate" else zipfile.ZIP_ZSTANDARD
        log = write_archive(
            tmp_path / "a.eval", compression, "_journal/start.json" if shape == "unfinished" else "header.json"
        )
    assert import_files(path, [log]).missing == ["/old/wave.mp4"]
    assert [(q.key, q.text, q.options) for q in questions_of(path)] == [("waves/007", "Which hand waves?", OPTIONS)]
    assert listed(path, "run", "repeat", "verdict", verdicts="recorded") == [
        ("big", 0, "right"),
        ("big", 1, "wrong"),
        ("big", 2, "wrong"),
    ]
    assert listed(path, "verdict")[2] == ("right",)


def test_a_cut_off_archive_is_named(write, path, tmp_path):
    whole = write_archive(tmp_path / "whole.eval", zipfile.ZIP_ZSTANDARD).read_bytes()
    with pytest.raises(FileError, match=r"cut\.eval: .*damaged or cut off"):
        import_files(path, [write("cut.eval", whole[:-40])])
