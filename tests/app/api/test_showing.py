"""What `show` and `selection` say when no window can be had. tests/system has the real window."""

import os

import pytest

import cuelens
from cuelens.app.mailbox import OWNER, Mailbox, MailboxOwner


@pytest.fixture
def study(sample):
    with cuelens.open(sample) as study:
        yield study


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "wrong:nobody"}, 'no run "nobody"'),
        ({"where": 'task:"Tone'}, "never closed"),
        ({"where": ["count"]}, "is a query"),
        ({"question": "q99"}, 'no question "q99"'),
        ({"run": "nobody"}, 'no run "nobody"'),
        ({"time": 1}, "Say which with `question`"),
        ({"question": "count", "time": float("nan")}, "not a time"),
        ({"question": "count", "time": 9}, "past the end"),
    ],
)
def test_a_bad_argument_is_an_error_in_python_and_starts_nothing(study, arguments, message):
    with pytest.raises(cuelens.CueLensError, match=message):
        study.show(**arguments)
    assert Mailbox(study).names() == []


@pytest.mark.parametrize("platform", ["", "xcb"])
def test_without_a_display_show_says_so(study, monkeypatch, platform):
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    with pytest.raises(cuelens.CueLensError, match="no display"):
        study.show()


def test_a_window_that_cannot_start_is_explained(study, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-platform")
    study.show()
    with pytest.raises(cuelens.CueLensError, match=r"(?s)did not open.*no-such-platform"):
        study.selection()


def test_a_process_that_has_got_a_dead_windows_pid_is_no_window(study):
    Mailbox(study).write(OWNER, MailboxOwner(os.getpid(), 0.0, "", "killed long ago")._asdict())
    with pytest.raises(cuelens.CueLensError, match="no open window"):
        study.selection()
    study.close_window()


def test_a_renamed_study_keeps_its_mailbox_and_a_copy_has_another(study, tmp_path):
    folder = Mailbox(study).folder
    study.save_as(tmp_path / "copy.cuelens")
    with (
        cuelens.open(study.path.rename(tmp_path / "new.cuelens")) as new,
        cuelens.open(tmp_path / "copy.cuelens") as copy,
    ):
        assert Mailbox(new).folder == folder != Mailbox(copy).folder
