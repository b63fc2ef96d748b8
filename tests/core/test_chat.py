import json

import pytest

from cuelens.core.errors import Cancelled, CueLensError, FileError
from cuelens.core.export.chat import write_chat
from cuelens.core.importing import import_files
from cuelens.core.inference.plan import plan_for
from cuelens.core.inference.setup import Model, Setup
from cuelens.core.study import Study

from ..support.cleaning import add, drop, everything
from ..support.reviewing import revise, stored, undo


def chat(study, out):
    warnings = write_chat(study, everything(study), out)
    return {line["id"]: line for line in map(json.loads, out.read_text().splitlines())}, warnings


def test_a_line_has_the_video_the_prompt_and_the_reference(study, tmp_path, sample_folder):
    lines, warnings = chat(study, tmp_path / "out" / "chat.jsonl")
    video = lines["count"]["messages"][0]["content"][0]["video"]
    assert video.startswith("..") and (tmp_path / "out" / video).samefile(sample_folder / "clips" / "squat.mp4")
    prompt = "How many squats?\nA. one\nB. two\nC. three\nAnswer with the letter of the best option."
    assert lines["count"] == {
        "id": "count",
        "dataset": "sample",
        "task": "Counting",
        "interval": [0.5, 3.5],
        "window": None,
        "messages": [
            {"role": "user", "content": [{"type": "video", "video": video}, {"type": "text", "text": prompt}]},
            {"role": "assistant", "content": [{"type": "text", "text": "B"}]},
        ],
    }
    assert [lines[name]["messages"][1]["content"][0]["text"] for name in ("tone", "why")] == ["joy", "They are tired"]
    assert warnings == []


def test_reviews_apply_and_questions_without_a_reference_are_counted(study, tmp_path):
    revise(study, "count", references=("C",))
    revise(study, "why", references=())
    revise(study, "tone", references=("no label",))
    drop(study, "hand")
    name = add(study, "hand")
    add(study, "hand")
    undo(study)
    lines, warnings = chat(study, tmp_path / "chat.jsonl")
    assert {name: line["messages"][1]["content"][0]["text"] for name, line in lines.items()} == {
        "count": "C",
        name: "B",
    }
    assert warnings == ["Left out, for want of a usable reference: 2 questions, such as sample/tone."]


def test_the_prompt_is_the_one_that_a_model_is_asked(study_of, tmp_path):
    table = 'file,question,question type,timestamp,answer_1\n1.mp4,What is held?,Temporal Reasoning,"(4, 11.5)",A cup\n'
    with Study(study_of({"mime.csv": table})) as study:
        lines, (warning,) = chat(study, tmp_path / "chat.jsonl")
        asked = plan_for(Setup(Model("any"), frames=0), stored(study, 1).question, None, "MimeQA").prompt
    (line,) = lines.values()
    assert line["messages"][0]["content"] == [{"type": "video", "video": "1.mp4"}, {"type": "text", "text": asked}]
    assert "mime" in asked and "not found" in warning


def test_a_window_and_its_interval_are_on_the_recordings_clock(path, write, tmp_path, sample_folder):
    listed = write("clips.csv", "clip,recording,start,end\ndip,squat.mp4,1,3\n")
    asked = write("q.csv", "id,video,question,answer,start,end\nq1,dip,Why?,Sport,0.5,1\nq2,,Who?,Me,,\n")
    import_files(path, [listed, asked], media=sample_folder)
    with Study(path) as study:
        lines, (no_clip, window) = chat(study, tmp_path / "chat.jsonl")
    assert (lines["q1"]["window"], lines["q1"]["interval"]) == ([1, 3], [1.5, 2])
    assert [part["type"] for part in lines["q2"]["messages"][0]["content"]] == ["text"]
    assert "q2" in no_clip and "q1" in window


def test_nothing_is_written_on_a_refusal_or_a_cancel(study, tmp_path, sample_folder):
    def cancel(_):
        raise Cancelled

    with pytest.raises(FileError, match="imported"):
        write_chat(study, [1], sample_folder / "questions.csv")
    with pytest.raises(FileError):
        write_chat(study, [1], study.path / "chat.jsonl")
    with pytest.raises(CueLensError, match="no questions"):
        write_chat(study, [], tmp_path / "chat.jsonl")
    with pytest.raises(Cancelled):
        write_chat(study, [1], tmp_path / "chat.jsonl", cancel)
    assert not list(tmp_path.glob("*chat*"))
