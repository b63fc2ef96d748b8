"""`cuelens export` says what goes in before it writes, and no kind of export holds more."""

import pytest

from cuelens.app.cli import main
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from tests.support.clips import beeps, write_clip
from tests.support.markers import add_tags, marker, markers_in
from tests.support.reviewing import undo
from tests.support.studies import run_cli

KINDS = {
    "a.html": "The page holds 1 question",
    "a.mp4": "The movie holds 1 question",
    "a.svg": "The figure holds 1 question",
    "a.csv": "The table holds 1 question",
    "a.cuelens": "1 window cut out of longer recordings (00:02.0 in all)",
    "a.csv --as questions": "The file holds 1 question as reviewers left",
    "a.jsonl --as chat": "For 1 question, the video and sound are cut out",
}


@pytest.fixture
def private(study_of, write, tmp_path):
    home = marker("home")
    add_tags(write_clip(tmp_path / "plain.mp4", 80, rate=10, sound=beeps(8)), write(f"{home}/long.mp4", ""))
    write(
        f"{home}/long.vtt", f"WEBVTT\n\n00:00.500 --> 00:01.500\n{marker('before')}\n\n00:04.000 --> 00:05.000\nHello\n"
    )
    path = study_of(
        {
            f"{home}/clips.csv": "clip,recording,start,end,speech\nmid,long.mp4,3,5,long.vtt\n",
            f"{home}/q.csv": f"id,video,question,answer\none,mid,Why?,x\ntwo,mid,{marker('other')}?,x\n",
            f"{home}/m.csv": "id,response\none,x\n",
            f"{home}/people.csv": f"id,rater,response,email\none,Rater Nine,x,{marker('email')}\n",
        }
    )
    with Study(path) as study:
        for note in (marker("overwritten"), "In force", marker("undone")):
            mark(study, [1], note=note)
        undo(study)
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_says_what_goes_in_and_holds_no_more(private, tmp_path, capsys, kind):
    name, *flags = kind.split()
    command = ["export", str(private), "--question", "one", "--out", str(tmp_path / "out" / name), *flags]
    assert main([*command, "--dry-run"]) == 0
    said = capsys.readouterr().out
    assert KINDS[kind] in said and not (tmp_path / "out").exists()
    if name in ("a.mp4", "a.svg"):  # which start Qt
        done = run_cli(*command)
        assert (done.returncode, done.stdout) == (0, said)
    else:
        assert (main(command), capsys.readouterr().out) == (0, said)
    assert (tmp_path / "out" / name).is_file() and markers_in(tmp_path / "out") == set()


def test_a_page_has_names_only_if_asked_for(private, tmp_path, capsys):
    for flags, said in (([], "It names no reviewer or rater."), (["--names"], "It names the reviewers and raters.")):
        assert (
            main(["export", str(private), "--question", "one", "--out", str(out := tmp_path / "a.html"), *flags]) == 0
        )
        assert said in capsys.readouterr().out
        assert ["Rater Nine" in out.read_text(), "tester" in out.read_text()] == [bool(flags)] * 2


@pytest.mark.parametrize(("flag", "name"), [("--names", "a.csv"), ("--whole-clips", "a.html")])
def test_a_flag_that_would_do_nothing_is_refused(sample, tmp_path, capsys, flag, name):
    assert main(["export", str(sample), "--out", str(tmp_path / name), flag]) == 2
    assert f"{flag} is for" in capsys.readouterr().err


def test_a_merge_is_undone_and_redone(sample, tmp_path):
    sent = tmp_path / "part.cuelens"
    assert main(["export", str(sample), "--question", "why", "--out", str(sent)]) == 0
    with Study(sent) as part:
        mark(part, [1], note="Theirs", author="colleague")
    notes = []
    for command in (["merge", sample, sent], ["history", sample, "--undo-import"], ["history", sample, "--redo"]):
        assert main(list(map(str, command))) == 0
        with Study(sample) as study:
            notes.append(study.rows("id:why")[0]["note"])
    assert notes == ["Theirs", "", "Theirs"]
