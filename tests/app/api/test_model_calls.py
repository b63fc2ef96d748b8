"""The Python calls for models return what the commands print, and every command has such a call."""

import inspect
import json
import shutil
import sys
from types import SimpleNamespace

import pytest

import cuelens
from cuelens.app.api import progress
from cuelens.app.api.model_use import AskOptions, ModelOptions
from cuelens.app.cli import cli, main
from tests.support.backends import CountingBackend, registered
from tests.support.estimates import TURNS, scripted_estimates
from tests.support.searching import write_pose_study

COUNTER = {"model": "counter", "backend": "counting"}
FLAGS = ("--model", "counter", "--backend", "counting")
_CALLS_BY_COMMAND = {"import": "import_files", "open": "show", "try": "try_again"}  # where the names differ
_KEYWORDS_BY_FLAG = {"for": "for_answer", "try": "of_try"}


def call_for(command):
    name = _CALLS_BY_COMMAND.get(command, command.replace("-", "_"))
    return getattr(cuelens.OpenStudy, name, None) or getattr(cuelens, name, None)


def test_every_command_has_a_documented_python_call():
    assert [command for command in cli.commands if not (call_for(command) and call_for(command).__doc__)] == []


@pytest.mark.parametrize(
    "command",
    ["ask", "try", "why", "follow-up", "tries", "frames", "judge", "evidence", "estimate", "measure", "search"],
)
def test_every_flag_of_a_command_for_models_is_a_keyword(command):
    parameters = inspect.signature(call_for(command)).parameters
    keywords = {*parameters, "json", "out"}  # --out is for one file, which cuelens.estimate takes
    if "options" in parameters:
        keywords |= (AskOptions if command in ("ask", "try") else ModelOptions).__annotations__.keys()
    flags = [each.opts[0][2:].replace("-", "_") for each in cli.commands[command].params if each.opts[0][:2] == "--"]
    assert [flag for flag in flags if _KEYWORDS_BY_FLAG.get(flag, flag) not in keywords] == []


@pytest.fixture
def printed(opened, capsys):
    """Runs a command on a copy of the study as it is now, and returns its rows."""

    def printed(*arguments):
        copy = shutil.copy(opened.path, opened.path.with_name("copy.cuelens"))
        capsys.readouterr()
        assert main([str(copy) if each == "STUDY" else each for each in (*arguments, "--json")]) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines()))

    return printed


def test_the_calls_return_what_the_commands_print(opened, printed):
    run = {"run": "counter"}
    with registered("counting", CountingBackend):
        rows = printed("ask", "STUDY", *FLAGS, "--frames", "5", "--crop", "0,0,0.5,1", "--where", "id:count")
        assert opened.ask(**COUNTER, frames=5, crop=(0, 0, 0.5, 1), where="id:count") == rows != []
        rows = printed("try", "STUDY", "count", "--run", "counter", *FLAGS, "--pick", "3,9")
        assert [opened.try_again("count", **run, **COUNTER, pick=[9, 3])] == rows
        rows = printed("why", "STUDY", "count", "--run", "counter", *FLAGS, "--by", "frames")
        assert opened.why("count", **run, **COUNTER, by="frames") == rows != []
        rows = printed("evidence", "STUDY", "count", "--run", "counter", *FLAGS, "--for", "A")
        assert opened.evidence("count", **run, **COUNTER, for_answer="A") == rows != []
        rows = printed("judge", "STUDY", "--run", "alpha", *FLAGS)
        assert opened.judge(run="alpha", **COUNTER) == rows != []
    rows = printed("measure", "STUDY", "--no-models", "--where", "id:count")
    assert opened.measure("id:count", no_models=True) == rows != []
    assert cuelens.models() == printed("models") != []


def test_estimates_are_made_for_a_study_or_a_file(opened, monkeypatch, tmp_path):
    scripted_estimates(monkeypatch, TURNS)
    (row,) = opened.estimate("speakers", "id:tone", words=False, again=True)
    assert (row["clip"], row["what"]) == ("talk", "speakers")
    scripted_estimates(monkeypatch, TURNS)
    row = cuelens.estimate("speakers", next(tmp_path.rglob("talk.mp4")), out=tmp_path / "talk.vtt")
    assert row["file"] == str(tmp_path / "talk.vtt") and (tmp_path / "talk.vtt").is_file()


def test_a_search_returns_its_moments_and_saves_a_set(tmp_path, capsys):
    with cuelens.open(write_pose_study(tmp_path / "poses")) as study:
        with pytest.warns(cuelens.CueLensWarning, match="there is no pose"):
            rows = study.search(like="first", movement=True, top=3, save_set="lifts")
        assert main(["search", str(study.path), "--like", "first", "--movement", "--top", "3", "--json"]) == 0
        assert rows == list(map(json.loads, capsys.readouterr().out.splitlines())) and len(rows) == 3
        assert study.questions("set:lifts")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda study: study.try_again("count"), "Say whose answer with run=:"),
        (lambda study: study.evidence("count", run="alpha", by="colour"), 'no evidence by "colour"'),
        (lambda study: study.evidence(), "a question's id, or where=."),
        (lambda study: study.search("a hat", with_weak=True), "with_weak= needs save_set=."),
        (lambda study: study.estimate("mood"), 'no estimator called "mood"'),
        (lambda study: study.ask("m", order="backwards"), 'no order "backwards"'),
    ],
)
def test_errors_name_keywords_and_not_flags(opened, call, cause):
    with pytest.raises(cuelens.CueLensError) as raised:
        call(opened)
    assert cause in str(raised.value)


def test_a_backend_serves_every_call_until_the_study_is_closed(opened):
    events = []

    class Loaded(CountingBackend):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            events.append("loaded")

        def close(self):
            events.append("freed")

    with registered("counting", Loaded):
        opened.ask(**COUNTER, frames=0, where="id:count")
        opened.try_again("count", run="counter", **COUNTER)
        assert events == ["loaded"]
        opened.close()
    assert events == ["loaded", "freed"]


def test_a_notebook_gets_one_line_of_progress_that_goes_away(opened, monkeypatch):
    lines = []

    def display(content, **_):
        lines.append([content["text/plain"]])
        return SimpleNamespace(update=lambda content, **_: lines[-1].append(content["text/plain"]))

    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1)))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_UPDATES", 0)
    opened.ask(lambda frames, prompt: "A", frames=0)
    (line,) = lines
    assert [words[:6] for words in line[:4]] == ["0 of 4", "1 of 4", "2 of 4", "3 of 4"] and line[-1] == ""
