"""A rate that a reviewer gives to a folder of frames: what it changes, and which answers it makes stale."""

from dataclasses import replace

import pytest

from cuelens.core.clips.loading import open_clip
from cuelens.core.inference.asking import ask
from cuelens.core.inference.plan import MissingInput
from cuelens.core.inference.setup import Setup
from cuelens.core.media.recording import RecordingCache
from cuelens.core.study import Study, clips
from tests.core.media.test_frame_folders import frames_in
from tests.core.study.test_changed_intervals import stale_runs
from tests.support.asking import QUIET
from tests.support.reviewing import answer_as, answer_of, do, stored, undo

pytestmark = pytest.mark.slow


@pytest.fixture
def study(tmp_path, study_of):
    frames_in(tmp_path / "walk", [f"{number}.jpg" for number in range(8)])
    asked = "id,video,question,A,B,answer,start,end\ncount,walk,Who waves?,Ann,Bo,A,1,2\n"
    with Study(study_of({"q.csv": asked, "imported.csv": "id,response\ncount,A\n"})) as study:
        yield study


def clip_of(study):
    return clips.load(study, stored(study, 1).clip)


def set_rate(study, rate):
    clip = clip_of(study)
    do(study, clips.view_change(study, clip.row, replace(clip.views[0], rate=rate)))


def test_a_rate_times_the_frames_and_makes_stale_only_the_answers_that_rest_on_another(study, runner, served):
    def asked(**choices):
        return ask(study, runner, Setup(served, 2, **choices), 1, QUIET).name

    asked()  # on the whole clip, where the guess does not matter
    answer_as(study, "tester", "count", "A")
    with pytest.raises(MissingInput, match="is a guess"):
        asked(interval_only=True)

    set_rate(study, 4)
    assert open_clip(clip_of(study), RecordingCache()).duration == 2
    on_interval = asked(interval_only=True)
    assert answer_of(study, "count", on_interval).frames == (5, 7)
    assert set(stale_runs(study)) == {"tester"}

    set_rate(study, 2)
    assert set(stale_runs(study)) == {"tester", on_interval}
    undo(study)
    assert (clip_of(study).views[0].rate, set(stale_runs(study))) == (4, {"tester"})
    set_rate(study, None)
    assert set(stale_runs(study)) == {on_interval}
