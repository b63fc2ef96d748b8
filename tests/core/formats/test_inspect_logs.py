"""Videos and scorers in the logs of Inspect AI. The samples have the shapes that its version 0.3 writes."""

import base64
import json

import pytest

from cuelens.core.importing import import_files
from tests.support.clips import decode_all, write_clip
from tests.support.reading import clips_of, listed

REMOVED = "<base64-data-removed>"


def sample(number=1, video=None, stop_reason="stop", **rest):
    content = [{"type": "text", "text": f"Which hand waves in take {number}?"}]
    if video:
        content.append({"type": "video", "video": video, "format": "mp4"})
    return {
        "id": number,
        "epoch": 1,
        "input": [{"role": "user", "content": content}],
        "target": "left",
        "output": {"choices": [{"message": {"content": "The left."}, "stop_reason": stop_reason}]},
    } | rest


def log(write, *samples, metrics=None):
    scorers = [{"name": name, "metrics": [{"name": metric}]} for name, metric in (metrics or {}).items()]
    header = {"status": "success", "eval": {"task": "waves", "model": "lab/big", "scorers": scorers}}
    return write("logs/log.json", json.dumps(header | {"samples": samples}))


def embedded(tmp_path, frames):
    data = write_clip(tmp_path / "made.mp4", frames).read_bytes()
    (tmp_path / "made.mp4").unlink()
    return "data:video/mp4;base64," + base64.b64encode(data).decode()


def video_files(path):
    return [clip.views[0].path for clip in clips_of(path).values()]


def test_embedded_videos_become_clips_that_play(write, path, tmp_path):
    short, long = embedded(tmp_path, 3), embedded(tmp_path, 5)
    samples = sample(1, short), sample(2, "attachment://k", attachments={"k": long}), sample(3, short)
    assert import_files(path, [log(write, *samples)]).missing == []
    assert [len(decode_all(file)) for file in video_files(path)] == [3, 5]


def test_the_metadatas_video_comes_before_the_embedded_one_where_it_is_found(write, path, tmp_path):
    video = embedded(tmp_path, 3)
    samples = sample(1, video, metadata={"video": "here.mp4"}), sample(2, video, metadata={"source": "gone.mp4"})
    file = log(write, *samples)
    here = write_clip(file.with_name("here.mp4"), 4)
    import_files(path, [file])
    assert [video_files(path)[0], len(decode_all(video_files(path)[1]))] == [here, 3]


def test_a_removed_video_is_not_taken_for_a_file(write, path):
    report = import_files(path, [log(write, sample(1, REMOVED, metadata={"video_path": "a.mp4"}), sample(2, REMOVED))])
    assert (report.missing, list(clips_of(path))) == (["a.mp4"], ["a"])
    assert "the videos of 1 sample were left out of the log" in report.warnings[0]


def scored(number, **values):
    return sample(number, scores={name: {"value": value} for name, value in values.items()})


def test_the_scorer_that_says_right_or_wrong_decides(write, path):
    samples = scored(1, f1=1.0, judge="I"), scored(2, f1=0.0, judge="C")
    import_files(path, [log(write, *samples, metrics={"f1": "mean", "judge": "accuracy"})])
    assert listed(path, "verdict") == [("wrong",), ("right",)]


@pytest.mark.parametrize(
    ("values", "metric", "verdicts"),
    [
        ((1, 0), "inspect_ai/accuracy", ["right", "wrong"]),
        ((True, False), "accuracy", ["right", "wrong"]),
        ((1, 0), "mean", ["unjudged", "unjudged"]),
        ((1, 5), "accuracy", ["unjudged", "unjudged"]),
    ],
)
def test_a_number_is_a_verdict_only_where_it_adds_up_to_an_accuracy(write, path, values, metric, verdicts):
    samples = [scored(number, mine=value) for number, value in enumerate(values)]
    report = import_files(path, [log(write, *samples, metrics={"mine": metric})])
    assert [verdict for (verdict,) in listed(path, "verdict")] == verdicts
    assert any("no verdict is recorded" in warning for warning in report.warnings) == ("unjudged" in verdicts)


def test_a_reply_that_was_cut_off_is_not_counted_as_wrong(write, path):
    import_files(path, [log(write, sample(stop_reason="max_tokens", scores={"match": {"value": "I"}}))])
    assert listed(path, "verdict", verdicts="recorded") + listed(path, "verdict") == [("wrong",), ("judge_failed",)]


def test_choices_after_z_are_numbered(write, path):
    moves = [f"move {number}" for number in range(30)]
    output = {"choices": [{"message": {"content": "ANSWER: 2"}}]}
    scores = {"choice": {"value": "C", "answer": "2"}}
    import_files(path, [log(write, sample(choices=moves, target="2", output=output, scores=scores))])
    assert listed(path, "verdict") == [("right",)]
