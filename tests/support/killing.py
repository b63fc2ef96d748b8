"""Kills a process at a random moment of its writing, again and again, and checks the study after each.

Run as a program, since it forks: `python -m tests.support.killing FOLDER KILLS`. It prints its counts as JSON.
"""

import itertools
import json
import os
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from cuelens.core.importing import import_files
from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, outcomes

SIZE = 40


def review(path, name):
    with Study(path) as study:
        outcome = random.choice([Outcome.RIGHT, Outcome.WRONG])
        mark(study, range(1, 6), study.catalog.find_run("base"), verdict=outcome, tags=[name])


def add_run(path, name):
    file = path.with_name(f"{name}.csv")
    file.write_text("id,response\n" + "".join(f"{n},{random.choice('AB')}\n" for n in range(SIZE)))
    import_files(path, [file])


def killed(path, work, number):
    """Returns the names of what the process had reported as done."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            for name in (f"k{number}-{count}" for count in itertools.count()):
                work(path, name)
                os.write(writing, f"{name}\n".encode())
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as reports:
        done = [reports.readline().strip()]
        if number % 4 < 2:  # half of the kills wait for a write to be under way
            journal, deadline = Path(f"{path}-journal"), time.monotonic() + 60
            while not journal.exists() and time.monotonic() < deadline:
                pass
        time.sleep(random.random() * (0.004 if number % 4 < 2 else 0.04))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "it ended by itself"
        return done + reports.read().split()


def check(path, tags, runs):
    with Study(path) as study:
        assert study.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        given = Counter(edit.name for edit in study.catalog.edits if edit.action == "tag")
        totals = {run.name: len(study.catalog.outcomes[run.row]) for run in study.catalog.runs}
        assert tags <= given.keys() and runs <= totals.keys(), "something that was reported as done is lost"
        assert set(given.values()) <= {5} and set(totals.values()) == {SIZE}, "a step is there in part"
        kept = study.db.execute("SELECT * FROM outcomes").fetchall()
        study.db.execute("BEGIN")
        outcomes.update(study.db, [study.catalog.runs[0], study.catalog.runs[-1]])
        assert study.db.execute("SELECT * FROM outcomes").fetchall() == kept, "the scores lag behind"
        study.db.execute("ROLLBACK")


def main(folder, kills):
    path, questions = folder / "s.cuelens", folder / "questions.csv"
    questions.write_text("id,question,A,B,answer\n" + "".join(f"{n},Which {n}?,x,y,A\n" for n in range(SIZE)))
    import_files(path, [questions])
    add_run(path, "base")
    done, mid_write = {review: set(), add_run: set()}, Counter()
    for number in range(kills):
        work = (review, add_run)[number % 2]
        done[work] |= set(killed(path, work, number))
        mid_write[work.__name__] += Path(f"{path}-journal").exists()
        check(path, done[review], done[add_run])
    print(json.dumps({"edits": len(done[review]), "imports": len(done[add_run]), "mid_write": mid_write}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
