"""Tables and progress, on a terminal and in a pipe."""

import io
import re
import sys

import pytest

from cuelens.app.cli.printing import print_columns, print_json, progress_line, warn

MARKUP = "[bold]x[/bold] [/oops] :smile:"


class Terminal(io.StringIO):
    def isatty(self):
        return True

    @property
    def text(self):
        """What was written, without colours and cursor movements."""
        return re.sub(r"\x1b\[[?0-9;]*[A-Za-z]", "", self.getvalue())


@pytest.fixture
def terminal(monkeypatch):
    """Returns a function that puts a terminal of 50 columns in place of a standard stream."""
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setenv("TERM", "xterm")

    def replace(stream):
        monkeypatch.setattr(sys, stream, screen := Terminal())
        return screen

    return replace


def test_a_piped_table_is_plain_aligned_and_wider_than_any_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    print_columns(["run", "total"], [["他举起左手", "7"], [MARKUP, "1234"]], numbers_from=1)
    assert capsys.readouterr().out.splitlines() == [
        "run                             total",
        "他举起左手                          7",
        f"{MARKUP}   1234",
    ]


def test_on_a_terminal_a_reply_is_neither_markup_nor_a_control_sequence(terminal):
    screen = terminal("stdout")
    print_columns(["[red]reply"], [[MARKUP], ["\x1b]0;title\x07rest"]])
    assert "[red]reply" in screen.text and MARKUP in screen.text and "─" in screen.text
    assert "\x1b]" not in screen.getvalue() and "\x07" not in screen.getvalue()


@pytest.mark.parametrize("columns", [4, 5, 12])
def test_a_table_that_is_too_wide_for_the_terminal_loses_no_word(terminal, columns):
    screen = terminal("stdout")
    header = [f"column-{number}" for number in range(columns)]
    line = [f"{number}.25% to {number}.75%" for number in range(columns)]
    print_columns(header, [line], numbers_from=1)
    assert set(" ".join(header + line).split()) <= set(screen.text.split())


def test_progress_makes_way_for_warnings_and_stays_out_of_piped_output(capsys, terminal):
    screen = terminal("stderr")
    with progress_line() as show:
        show(MARKUP)
        print_json([{"done": 1}])
        show("2 of 3")
        warn("skipped one.")
    assert capsys.readouterr().out == '{"done": 1}\n'
    assert MARKUP in screen.text and screen.text.splitlines()[-1] == "cuelens: skipped one."
