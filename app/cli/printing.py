"""Tables and messages for the terminal."""

import json
import shutil
import sys
import textwrap
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from cuelens.core.analysis.table import ResultTable


OutputRow = Mapping[str, Any]


def warn(message: str) -> None:
    click.echo(f"cuelens: {_one_line(message)}", err=True)


def print_json(entries: Iterable[OutputRow]) -> None:
    for entry in entries:
        print(json.dumps(entry))


def print_answer(entry: OutputRow) -> None:
    say(f"{entry['question']}: {entry['verdict']}: {entry['response']}")


def print_lines(header: list[str], lines: Sequence[Sequence[object]]) -> None:
    _print_columns(
        header, [[_cut("" if cell is None else str(cell), 70) for cell in line] for line in lines], len(header)
    )


def say(words: str) -> None:
    click.echo(_one_line(words))


def print_rows(entries: Sequence[OutputRow]) -> None:
    header = ["dataset", "question", "run", "verdict", "extracted", "response"]
    _print_columns(header, [[_cut(entry[name] or "", 60) for name in header] for entry in entries], len(header))


def print_scores(entries: Sequence[OutputRow]) -> None:
    names = ["run", "dataset", *(["group"] if entries and "group" in entries[0] else [])]
    figures = ["f1", "precision", "recall", "wf1", "wp"] if any("f1" in entry for entry in entries) else []
    differs = any(entry["official"] not in (None, entry["accuracy"]) for entry in entries)
    figures = ["official"] * differs + figures
    marks = ["mean_mark"] if any("mean_mark" in entry for entry in entries) else []
    lines = [
        [
            *(_one_line(entry[name]) for name in names),
            *(f"{entry[name]:g}" for name in ("correct", "total", "unscored")),
            "Not judged" if entry["accuracy"] is None else f"{entry['accuracy']:.1%}",
            "{:.1%} to {:.1%}".format(*entry["ci"]) if entry["ci"] else "",
            f"{entry['coverage']:.0%}",
            *(f"{entry[name]:.1%}" if entry.get(name) is not None else "" for name in figures),
            *(f"{entry[name]:.2f}" if name in entry else "" for name in marks),
        ]
        for entry in entries
    ]
    header = [*names, "correct", "total", "unscored", "accuracy", "95% interval", "coverage", *figures, *marks]
    _print_columns(header, lines, len(names))


def print_runs(entries: Sequence[OutputRow]) -> None:
    """A question mark follows what only a file's name claims."""

    def setting(entry: OutputRow, name: str) -> str:
        value = entry[name]
        text = "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else _cut(str(value), 40)
        if name == "frames" and text and entry["fps"]:
            text = f"≤{text}"
        return text + "?" * (name in entry["claimed"])

    names = ["model", "frames", "video", "audio", "tuning", "sampling"]
    lines = [
        [
            _one_line(entry["run"]) + " (removed)" * entry["removed"],
            entry["kind"],
            *(setting(entry, name) for name in names),
            _cut(", ".join(entry["datasets"]), 40),
            _one_line(", ".join(f"{twin['differs']}: {twin['run']}" for twin in entry["twins"])),
            str(entry["questions"]),
        ]
        for entry in entries
    ]
    _print_columns(["run", "kind", *names, "datasets", "twins", "questions"], lines, 10)


def print_table(table: "ResultTable", brief: bool) -> None:
    from cuelens.core.analysis.table_text import as_text_rows

    header, *lines = ([_one_line(text) for text in line] for line in as_text_rows(table, brief))
    click.echo(_one_line(table.title))
    _print_columns(header, lines, len(header) if table.is_prose else 1)
    if table.note:
        click.echo(textwrap.fill(_one_line(table.note), 120))


def _print_columns(header: list[str], lines: list[list[str]], text_columns: int) -> None:
    if not lines:
        warn("no answers match.")
        return
    widths = [max(map(_width, column)) for column in zip(header, *lines, strict=True)]
    for line in (header, *lines):
        gaps = [" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [cell + gaps[at] if at < text_columns else gaps[at] + cell for at, cell in enumerate(line)]
        click.echo("  ".join(cells).rstrip())


def _one_line(text: str) -> str:
    """Also drops control characters, with which a reply could drive the terminal."""
    text = " ".join(text.split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


def _cut(text: str, length: int) -> str:
    text = _one_line(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def print_each(entries: Iterable[OutputRow], as_json: bool, show: Callable[[OutputRow], None]) -> None:
    try:
        for entry in entries:
            if sys.stderr.isatty():
                click.echo("\x1b[K", err=True, nl=False)  # the line of progress
            print_json([entry]) if as_json else show(entry)
            sys.stdout.flush()
    except KeyboardInterrupt:
        warn("Stopped. What is printed is stored; the same command goes on from there.")
        raise


# JOINED: Showing a command's progress on standard error.

_SECONDS_APART = 15
_CLEAR = "\x1b[K"


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """On a terminal, one line that is written over. In a log, a line now and then."""
    is_live, last = sys.stderr.isatty(), time.monotonic()

    def progress(words: str) -> None:
        nonlocal last
        if is_live:
            line = "".join(filter(str.isprintable, words))[: shutil.get_terminal_size().columns - 1]
            click.echo(f"{_CLEAR}{line}\r", err=True, nl=False)
        elif time.monotonic() > last + _SECONDS_APART:
            last = time.monotonic()
            warn(words)

    try:
        yield progress
    finally:
        if is_live:
            click.echo(_CLEAR, err=True, nl=False)
