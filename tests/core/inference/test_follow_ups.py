"""A follow-up gives the model the same pictures and the earlier turns, and stays out of scores and exports."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from cuelens.app.cli import main
from cuelens.core.errors import CueLensError
from cuelens.core.inference.follow_ups import ask_follow_up, follow_ups_of
from cuelens.core.inference.model import Model
from cuelens.core.study import run_changes
from tests.support.asking import QUIET, answer_of, question_of, tried
from tests.support.backends import CountingBackend, registered
from tests.support.cues import Commands
from tests.support.servers import ended, error


@pytest.fixture
def cli(sample, capsys, server):
    server.reply = lambda request: f"Reply {len(request.body['messages'])}"
    return Commands(sample, capsys)


def later_turns(request):
    return [(turn["role"], turn["content"]) for turn in request.body["messages"][1:]]


def test_the_conversation_goes_on_from_the_reply_with_its_own_pictures(cli, server):
    flags = "--server", server.url, "--model", "scripted"
    run = cli("ask", "--where", "id:hand", "--frames", 3, "--mirror", *flags)[0]["run"]
    scores = cli("score")
    for words in ("Why?", "Sure?"):
        (row,) = cli("follow-up", "hand", words, "--run", run, *flags)
    first, _, last = server.requests
    assert last.prompt == first.prompt and np.array_equal(last.pictures, first.pictures) and len(last.pictures) == 3
    assert later_turns(last) == [
        ("assistant", "Reply 1"),
        ("user", "Why?"),
        ("assistant", "Reply 3"),
        ("user", "Sure?"),
    ]
    assert (row["response"], row["stand_in"], row["notes"]) == ("Reply 5", False, [])
    cli("follow-up", "hand", "Which?", "--run", run, "--anew", *flags)
    cli("follow-up", "hand", "And?", "--run", run, *flags)
    assert [words for role, words in later_turns(server.requests[-1]) if role == "user"] == ["Which?", "And?"]
    (row,) = cli("follow-up", "hand", "You?", "--run", run, "--server", server.url, "--model", "other")
    assert row["stand_in"] and later_turns(server.requests[-1]) == [("assistant", "Reply 1"), ("user", "You?")]
    assert [row["asked"] for row in cli("follow-up", "hand", "--run", run)] == [
        "Why?",
        "Sure?",
        "Which?",
        "And?",
        "You?",
    ]
    assert cli("follow-up", "hand", "--run", "alpha") == [] and cli("score") == scores


def test_a_merge_brings_them_along_once_and_not_those_that_were_deleted(cli, server, sample, capsys):
    def ask(commands, *words):
        commands("follow-up", "hand", *words, "--run", "alpha", "--server", server.url, "--model", "scripted")

    def asked(*flags):
        return [row["asked"] for row in cli("follow-up", "hand", "--run", "alpha", *flags)]

    def merge():
        assert main(["merge", str(sample), str(copy.path)]) == 0
        return "".join(capsys.readouterr())

    ask(cli, "One?")
    copy = Commands(shutil.copy(sample, sample.with_name("copy.cuelens")), capsys)
    for words in (["Two?"], ["Three?"], ["Four?", "--anew"]):
        ask(copy, *words)
    assert "3 follow-ups" in merge() and asked("--delete", 4) == ["Four?"]
    assert main(["history", str(sample), "--undo-import"]) == 0 and capsys.readouterr() and asked() == ["One?"]
    assert "3 follow-ups" in merge() and asked() == ["One?", "Two?", "Three?", "Four?"]
    assert asked("--delete", 2) == ["Two?", "Three?"], "the third was given the second"
    assert "nothing new" in merge() and asked() == ["One?", "Four?"]
    cli("follow-up", "hand", "--run", "alpha", "--delete", 0, code=2)


def test_it_is_in_no_export(cli, server, sample, tmp_path):
    server.reply = lambda _: "Zebracorn"
    cli("follow-up", "hand", "Zebracorn?", "--run", "alpha", "--server", server.url, "--model", "scripted")
    assert b"Zebracorn" in sample.read_bytes()
    for name in ("part.cuelens", "table.csv", "page.html"):
        assert main(["export", str(sample), "--where", "id:hand", "--out", str(tmp_path / name)]) == 0
        assert b"Zebracorn" not in (tmp_path / name).read_bytes()


def test_it_stays_with_its_own_reply_when_runs_are_joined(study, runner, server, served):
    attempt = tried(study, runner, served, "hand", "alpha", frames=0)
    original = answer_of(study, "hand", "alpha")
    question = question_of(study, original)
    server.reply = lambda _: ended("Because", "length")
    ask_follow_up(study, runner, attempt, served, "Why?", QUIET)
    assert not server.requests[-1].pictures and follow_ups_of(study, question, original) == []
    other = study.catalog.find_run("blind")
    with study.transaction():
        run_changes.hand_over(study, original.run, other)
    (found,) = follow_ups_of(study, question, replace(attempt, run=other))
    assert found.stand_in and found.cautions == ["The reply was cut off."]


def test_what_cannot_be_followed_up_stores_nothing(study, runner, server, served):
    answer = answer_of(study, "hand", "alpha")
    attempt = tried(study, runner, served, "hand", "alpha")
    on_other_pixels = replace(attempt, fields={**attempt.fields, "pictures": ["0", "1"]})
    server.reply = lambda _: error(400, "too long")
    with registered("counting", CountingBackend):
        for reply, model, asked, cause in (
            (answer, served, " ", "question is empty"),
            (replace(answer, response="<think>So</think>"), served, "Why?", "nothing to follow up"),
            (answer, Model("counter", backend="counting"), "Why?", "only one turn"),
            (on_other_pixels, served, "Why?", "no longer gives the pictures"),
            (answer, served, "Why?", "too long"),
        ):
            with pytest.raises(CueLensError, match=cause):
                ask_follow_up(study, runner, reply, model, asked, QUIET)
            assert follow_ups_of(study, question_of(study, answer), reply) == []
