"""Long replies wait in a temporary file during an import, and must come back as they were."""

import io
import json
import tracemalloc

import pytest

from cuelens.core.importing import import_files, reply_spool
from cuelens.core.study import Study

QUESTIONS = [
    {"id": f"q{n}", "question": f"Which hand, {n}?", "A": "left", "B": "right", "answer": "B"} for n in range(6)
]


def reply_to(number, run, length):
    return (
        f"It’s step {number} of run {run}. " * (length // 22 * (number % 3))
        + f"The final answer is {'AB'[number % 2]}."
    )


def write_runs(folder, runs, length):
    for run in range(runs):
        rows = [row | {"response": reply_to(number, run, length)} for number, row in enumerate(QUESTIONS)]
        (folder / f"run{run}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return sorted(folder.glob("*.jsonl"))


class SmallDisk(io.BytesIO):
    """Cuts one write short, and refuses the next."""

    def write(self, data):
        if self.tell() >= 9000:
            raise OSError("No space left on device")
        return super().write(data[: 9000 - self.tell()])


@pytest.mark.parametrize("disk_fills", [False, True])
def test_long_replies_are_stored_and_scored_as_written(tmp_path, monkeypatch, disk_fills):
    monkeypatch.setattr(reply_spool, "_HELD_IN_MEMORY", 3000)
    if disk_fills:
        monkeypatch.setattr(reply_spool.tempfile, "TemporaryFile", lambda buffering: SmallDisk())
    import_files(tmp_path / "s.cuelens", write_runs(tmp_path, 3, 2000))
    with Study(tmp_path / "s.cuelens") as study:
        stored = [reply for (reply,) in study.db.execute("SELECT response FROM answers ORDER BY run, question")]
        assert stored == [reply_to(number, run, 2000) for run in range(3) for number in range(6)]
        assert [entry["accuracy"] for entry in study.score()] == [0.5] * 3


def test_an_import_does_not_hold_every_files_replies_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(reply_spool, "_HELD_IN_MEMORY", 0)
    files, held = write_runs(tmp_path, 10, 50_000), {}
    import_files(tmp_path / "first.cuelens", files[:1])  # which loads the modules

    def note_memory(step):
        held[step] = tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        import_files(tmp_path / "s.cuelens", files, progress=note_memory)
    finally:
        tracemalloc.stop()
    assert max(held["Storing run0.jsonl"], held["Scoring run0"]) < sum(file.stat().st_size for file in files) / 2
