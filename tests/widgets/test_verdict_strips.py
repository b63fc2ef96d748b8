"""The strips of verdicts in the question list."""

from itertools import count

from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.widgets.verdict_strips import VerdictStrips


def test_the_old_strip_stays_until_a_verdict_has_been_read(qapp, study, monkeypatch):
    strips = VerdictStrips(study)
    while not strips.catch_up():
        pass
    before = strips.of(1, 200, 1.0)
    mark(study, [1], study.catalog.find_run("alpha"), verdict=Outcome.WRONG)
    with monkeypatch.context() as slow:
        slow.setattr("time.monotonic", count().__next__)
        assert not strips.catch_up() and strips.of(1, 200, 1.0) == before
    while not strips.catch_up():
        pass
    assert strips.of(1, 200, 1.0) != before
