"""The time that is stated beforehand follows the work of each kind, on a clock that only the model's work moves."""

from types import SimpleNamespace

import numpy as np
import pytest

from cuelens.core.evidence import job as job_module
from cuelens.core.evidence.forecast import PassForecast
from cuelens.core.evidence.job import EvidenceJob
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.inference.model import Model
from cuelens.core.study import Study
from tests.support.asking import QUIET, answer_of
from tests.support.cues import QUESTIONS, LookingBackend
from tests.support.footage import write_frames


@pytest.mark.parametrize("for_new_picture", [0, 1], ids=["no cache", "cache"])
def test_one_kinds_passes_forecast_the_time_of_the_others(planted, write, path, runner, monkeypatch, for_new_picture):
    cli = planted(QUESTIONS)
    write_frames(path.with_name("clip.mp4"), np.random.default_rng(0).integers(0, 99, (4, 48, 64, 3), np.uint8), 2)
    cli("import", write("theirs.csv", "id,response,frames\nq,B,0 1 2 3\n"))
    clock, encoded, answer = [0.0], set(), LookingBackend.answer

    def answer_in_time(backend, model, message, reporter):
        pictures = {picture.tobytes() for picture in message.pictures}
        clock[0] += 0.1 * (1 + len(message.pictures)) + for_new_picture * len(pictures - encoded)
        encoded.update(pictures)
        return answer(backend, model, message, reporter)

    monkeypatch.setattr(LookingBackend, "answer", answer_in_time)
    monkeypatch.setattr(job_module, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    with Study(path) as study:
        for kind in (EvidenceKind.FRAMES, EvidenceKind.REGIONS, EvidenceKind.WORDS):
            job = EvidenceJob(study, answer_of(study, "q", "theirs"), Model("looker", backend="looking"), kind)
            forecast, started = job.forecast(runner), clock[0]
            list(job.run(runner, QUIET))
            assert forecast.is_guess == (kind is EvidenceKind.FRAMES)
            if not forecast.is_guess:
                assert forecast.seconds_each == pytest.approx((clock[0] - started) / job.made, rel=0.25), kind


def test_the_words_give_a_range_where_closer_looks_may_follow():
    assert PassForecast(12, 24, 10, False).words == "12 to 24 passes to make, in about 2 min to 4 min."
    assert PassForecast(3, 3, 2, False).words == "3 passes to make, in about 6 s."
