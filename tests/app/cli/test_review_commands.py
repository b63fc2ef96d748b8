"""The commands `mark`, `history`, `sample` and `merge`."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from cuelens.app.cli import main
from cuelens.core.study import Study
from tests.support.folders import ROOT
from tests.support.reading import listed
from tests.support.studies import run_cli


@pytest.fixture
def cli(capsys):
    def cli(*arguments, fails_with=None):
        code = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert code == (2 if fails_with else 0), err
        assert fails_with is None or (fails_with in err and err.count("\n") == 1)
        return [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out

    return cli


def test_nothing_reported_as_done_is_lost_in_100_kills(tmp_path):
    command = [sys.executable, "-m", "tests.support.killing", tmp_path, "100"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    assert done.returncode == 0, done.stderr
    counts = json.loads(done.stdout)
    assert min(counts["edits"], counts["imports"]) >= 50 and min(counts["mid_write"].values()) > 0


def test_marks_have_a_history_and_are_undone(cli, sample):
    cli("mark", sample, "--where", "is:choice", "--run", "alpha", "--verdict", "wrong", "--tag", "dark")
    cli("mark", sample, "tone", "--note", "here", "--at", "1..0:02.5", "--star", "--status", "dropped")
    assert [(step["author"], step["did"]) for step in cli("history", sample, "--json")] == [
        ("tester", "Starred; Dropped; Note: “here” at 00:01.00 to 00:02.50"),
        ("tester", "Verdict: wrong; Tagged “dark” (2 answers)"),
    ]
    assert listed(sample, "question", where="is:starred is:dropped is:noted reviewer:me")[0] == ("tone",)
    assert "Undo" in cli("history", sample, "--undo") and listed(sample, "question", where="is:dropped") == []
    assert len(cli("history", sample, "hand", "--json")) == 1
    cli("mark", sample, "--tag", "x", fails_with="Name one question")
    cli("mark", sample, "tone", "--note", "x", "--at", "soon", fails_with="not a time")


def test_a_sample_travels_to_a_colleague_and_their_verdict_comes_back(cli, sample, tmp_path, monkeypatch):
    drawn = cli("sample", sample, "few", "-n", 2, "--of", "wrong", "--run", "blind", "--by", "task", "--json")
    assert len(drawn) == 2 and {member["run"] for member in drawn} == {"blind"}
    cli("export", sample, "--where", "set:few", "--out", part := tmp_path / "new" / "part.cuelens")
    assert listed(part, "question", where="set:few") == listed(sample, "question", where="set:few")
    cli("mark", sample, drawn[0]["question"], "--run", "blind", "--verdict", "wrong")
    monkeypatch.setenv("CUELENS_USER", "colleague")
    cli("mark", part, drawn[0]["question"], "--run", "blind", "--verdict", "right")
    assert "1 edit by colleague\n1 disagreement" in cli("merge", sample, part)
    (found,) = cli("merge", sample, "--json")
    assert found["sides"] == [{"authors": ["colleague"], "holds": "right"}, {"authors": ["tester"], "holds": "wrong"}]
    cli("sample", sample, "few", "-n", 1, fails_with="already")
    cli("sample", sample, "more", fails_with="either --size")


@pytest.mark.parametrize(
    ("name", "opening"),
    [("a.html", b"<!"), ("a.mp4", b"ftyp"), ("a.gif", b"GIF8"), ("a.png", b"PNG"), ("a.svg", b"<"), ("a.pdf", b"%PDF")],
)
def test_a_case_is_exported_without_a_display(sample, tmp_path, name, opening):
    done = run_cli("export", sample, "--question", "tone", "--run", "alpha", "--out", tmp_path / name)
    assert done.returncode == 0, done.stderr
    assert opening in (tmp_path / name).read_bytes()[:12]


def test_cleaned_questions_leave_out_the_dropped(cli, sample, tmp_path):
    cli("mark", sample, "hand", "--status", "dropped")
    for form, name in (("questions", "clean.csv"), ("chat", "chat.jsonl")):
        cli("export", sample, "--as", form, "--out", tmp_path / name)
        text = (tmp_path / name).read_text()
        assert "How many squats?" in text and "Which hand" not in text


def test_an_export_never_writes_over_what_the_study_is_made_from(cli, sample_folder, tmp_path):
    folder = shutil.copytree(sample_folder, tmp_path / "files")
    cli("import", study := tmp_path / "s.cuelens", folder)
    for out in (folder / "alpha.csv", folder / "clips" / "talk.mp4", study):
        before = out.read_bytes()
        cli("export", study, "--out", out, fails_with="never written over")
        assert out.read_bytes() == before
    cli("export", study, "--out", tmp_path / "a.docx", fails_with="Use one of")
    cli("export", study, "--where", "task:none", "--out", tmp_path / "a.csv", fails_with="nothing to export")
    cli("export", study, "--reel", "talk", "--out", tmp_path / "a.html", fails_with="no reel")
    cli("export", study, "--out", study / "a.csv", fails_with="a.csv")


@pytest.mark.parametrize("command", [("mark", "hand", "--tag", "x"), ("merge",), ("export", "--out", "a.csv")])
def test_a_newer_study_is_refused_untouched(cli, sample, command):
    with closing(sqlite3.connect(sample)) as db:
        db.execute("PRAGMA user_version = 99")
    before = sample.read_bytes()
    cli(command[0], sample, *command[1:], fails_with="a newer CueLens")
    assert sample.read_bytes() == before


def test_a_long_import_does_not_lock_readers_out(sample):
    with Study(sample) as writer, writer.transaction():
        writer.db.execute("INSERT INTO pictures VALUES ('large', zeroblob(30000000))")
        with closing(sqlite3.connect(sample, timeout=0)) as reader:
            assert reader.execute("SELECT count(*) FROM pictures").fetchone() == (0,)
