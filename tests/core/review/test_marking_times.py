"""A timed note must lie within its clip."""

import pytest

from cuelens.app.cli import main
from cuelens.core.importing import import_files
from cuelens.core.review.history import history
from cuelens.core.study import Study
from tests.support.clips import write_clip


@pytest.fixture
def mark(path, write, tmp_path, capsys):
    """Gives the exit code, the messages, and the questions that have a note."""
    write_clip(tmp_path / "take.mp4")  # 4 s
    clips = write("clips.csv", "clip,recording,start,end\nshort,take.mp4,1,2\nlate,take.mp4,3,9\n")
    rows = "id,video,question\nwhole,take.mp4,Who?\nshort,short,What?\nlate,late,Why?\nlost,lost.mp4,How?\n"
    import_files(path, [clips, write("questions.csv", rows)])

    def mark(*arguments):
        code = main(["mark", str(path), "--note", "here", *arguments])
        with Study(path) as study:
            noted = [name for row, name in enumerate(("whole", "short", "late", "lost"), 1) if history(study, [row])]
        return code, capsys.readouterr().err, noted

    return mark


@pytest.mark.parametrize(("question", "at"), [("whole", "1:00"), ("whole", "3..5"), ("short", "1.5"), ("late", "2")])
def test_a_note_past_the_clips_end_is_refused(mark, question, at):
    code, message, noted = mark(question, "--at", at)
    assert (code, noted) == (2, []) and f"/{question}'s clip, at 00:0" in message


def test_among_several_questions_only_those_that_are_too_short_are_skipped(mark):
    code, message, noted = mark("--where", "", "--at", "2..4")
    assert (code, noted, message.count("skipped: 00:04.00 is past the end")) == (0, ["whole", "lost"], 2)
