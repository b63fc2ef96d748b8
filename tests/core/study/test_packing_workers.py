"""Worker processes must pack exactly what one process does, whatever becomes of them."""

import sys
from contextlib import closing

import pytest

from cuelens.core.records import AS_IT_IS, Finish, Kind, Option, Outcome, Question, Shown, Verdict, VerdictSource
from cuelens.core.study import packing_workers
from cuelens.core.study.packing import EntryMaker
from cuelens.core.study.packing_workers import PackingWorkers

HANDS = (Option("A", "left hand"), Option("B", "right hand"))
QUESTIONS = {row: Question(f"q{row}", "Which hand?", Kind.CHOICE, HANDS, ("AB"[row % 2],)) for row in range(1, 101)}
ENDINGS = ["she uses her left hand.", "the answer is B.", "I cannot tell.", "it isn’t the left hand, and"]
GIVEN = [(), (Verdict(VerdictSource.RECORDED, Outcome.RIGHT, reading="B"),)]
SHOWN = [AS_IT_IS, Shown(order=("B", "A")), Shown(mirrored=True)]
ANSWERS = [
    (
        (
            1 + n // 3,
            f"At {n} s {ENDINGS[n % 4]}",
            GIVEN[n % 2],
            n % 11 == 0,
            SHOWN[n % 3],
            Finish.LENGTH if n % 13 == 0 else None,
        ),
        n % 7 == 0,
    )
    for n in range(300)
]
EXPECTED = EntryMaker(QUESTIONS).entries(ANSWERS)


class CountingMaker(EntryMaker):
    count = 0

    def entries(self, answers):
        answers = list(answers)
        self.count += len(answers)
        return super().entries(answers)


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(packing_workers, "_spare_cores", lambda: 2)
    monkeypatch.setattr(packing_workers, "_WORK_BEFORE_STARTING", 1000)
    with closing(PackingWorkers()) as workers:
        yield workers
    assert all(worker._process.returncode is not None for worker in workers._workers)


def start(workers):
    assert workers.entries(EntryMaker(QUESTIONS), ANSWERS) == EXPECTED
    for worker in workers._workers:
        worker._starting.join()


def packed_here(workers):
    maker = CountingMaker(QUESTIONS)
    assert workers.entries(maker, ANSWERS) == EXPECTED
    return maker.count


def test_workers_take_their_share_and_one_that_dies_loses_nothing(workers):
    start(workers)
    assert packed_here(workers) == 99
    workers._workers[0]._process.kill()
    assert packed_here(workers) == 201
    assert packed_here(workers) == 150


def test_a_worker_of_another_version_is_not_used(workers, monkeypatch):
    monkeypatch.setattr(packing_workers, "_GREETING", b"another\n")
    start(workers)
    assert packed_here(workers) == 300


def test_workers_that_cannot_start_are_done_without(workers, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    assert packed_here(workers) == 300


def test_recurring_replies_start_no_worker(workers):
    letters = [((row, "A", (), False, AS_IT_IS, None), False) for row in QUESTIONS for _ in range(50)]
    assert workers.entries(EntryMaker(QUESTIONS), letters) == EntryMaker(QUESTIONS).entries(letters)
    assert not workers._workers
