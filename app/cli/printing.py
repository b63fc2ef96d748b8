"""Everything that commands print: messages, JSON lines, tables and a line of progress.

On a terminal, rich draws the tables and the progress. Into a pipe or a file they go as plain lines of any length. Text
from a study is never taken as markup, and loses its control characters, with which a reply could drive the terminal.
"""

import json
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.live import Live

    from cuelens.core.analysis.table import ResultTable

OutputRow = Mapping[str, Any]  # what --json prints as one line

_MOST_RICH_ROWS = 500  # rich lays out about a thousand rows a second, so longer tables are printed plain
_GAP = "  "  # between columns
_LOGGED_PROGRESS_SECONDS = 15
_progress_displays: list["Live"] = []


def say(message: str) -> None:
    """Prints one line on standard output."""
    _erase_progress()
    click.echo(_one_line(message))


def warn(message: str) -> None:
    """Prints one line on standard error."""
    _erase_progress()
    click.echo(f"cuelens: {_one_line(message)}", err=True)


def print_json(rows: Iterable[OutputRow]) -> None:
    _erase_progress()
    for row in rows:
        print(json.dumps(row))


def print_answer(row: OutputRow) -> None:
    say(f"{row['question']}: {row['verdict']}: {row['response']}")


def print_each(rows: Iterable[OutputRow], as_json: bool, show: Callable[[OutputRow], None]) -> None:
    """Prints each result of long work as soon as it is stored, as JSON or with `show`."""
    try:
        for row in rows:
            if as_json:
                print_json([row])
            else:
                show(row)
            sys.stdout.flush()
    except KeyboardInterrupt:
        warn("Stopped. What is printed is stored; the same command goes on from there.")
        raise


def print_lines(header: list[str], lines: Sequence[Sequence[object]]) -> None:
    """Prints a table of any values, as text. Long ones are shortened."""
    print_columns(header, [[shorten("" if value is None else str(value), 70) for value in line] for line in lines])


def print_table(table: "ResultTable", brief: bool) -> None:
    """Prints a table of an analysis, with its title and its note."""
    from cuelens.core.analysis.table_text import as_text_rows

    header, *lines = as_text_rows(table, brief)
    say(table.title)
    print_columns(header, lines, numbers_from=None if table.is_prose else 1)
    if table.note:
        click.echo(textwrap.fill(_one_line(table.note), 120))


def print_columns(header: Sequence[str], lines: Sequence[Sequence[str]], numbers_from: int | None = None) -> None:
    """Prints a table. Its columns from `numbers_from` on are aligned to the right."""
    if not lines:
        warn("no answers match.")
        return
    _erase_progress()
    cells = [[_one_line(cell) for cell in line] for line in (header, *lines)]
    to_right = [numbers_from is not None and index >= numbers_from for index in range(len(header))]
    if sys.stdout.isatty() and len(lines) <= _MOST_RICH_ROWS and _fits_terminal(cells):
        _print_rich_table(cells, to_right)
    else:
        _print_plain_table(cells, to_right)


def _fits_terminal(cells: list[list[str]]) -> bool:
    """Returns whether wrapping its cells between words can make a table narrow enough for the terminal."""
    least_widths = [_longest_word(column) for column in zip(*cells, strict=True)]
    return sum(least_widths) + len(_GAP) * (len(least_widths) - 1) <= shutil.get_terminal_size().columns


def _longest_word(column: Iterable[str]) -> int:
    from rich.cells import cell_len

    return max((cell_len(word) for cell in column for word in cell.split()), default=0)


def _print_rich_table(cells: list[list[str]], to_right: list[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, is_right in zip(zip(*cells, strict=True), to_right, strict=True):
        # Without a least width, rich would cut figures and names short.
        table.add_column(Text(column[0]), justify="right" if is_right else "left", min_width=_longest_word(column))
    for line in cells[1:]:
        table.add_row(*map(Text, line))
    Console().print(table, crop=False)


def _print_plain_table(cells: list[list[str]], to_right: list[bool]) -> None:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        padded = []
        for cell, width, is_right in zip(line, widths, to_right, strict=True):
            padding = " " * (width - cell_len(cell))
            padded.append(padding + cell if is_right else cell + padding)
        click.echo(_GAP.join(padded).rstrip())


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows progress on standard error.

    On a terminal that is one line, which is written over and makes way for whatever else is printed. In a log it is a
    line now and then.
    """
    if not sys.stderr.isatty():
        yield _logged_progress()
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # Standard output is not redirected through the display, because it may be a pipe.
    display = Live(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    )

    def show(message: str) -> None:
        display.start()
        display.update(Text(_one_line(message), no_wrap=True, overflow="ellipsis"), refresh=True)

    _progress_displays.append(display)
    try:
        yield show
    finally:
        display.stop()
        _progress_displays.remove(display)


def _logged_progress() -> Callable[[str], None]:
    last_logged = time.monotonic()

    def log(message: str) -> None:
        nonlocal last_logged
        if message and time.monotonic() > last_logged + _LOGGED_PROGRESS_SECONDS:
            last_logged = time.monotonic()
            warn(message)

    return log


def _erase_progress() -> None:
    for display in _progress_displays:
        display.stop()


def shorten(text: str, length: int) -> str:
    """Returns the text on one line, ending in … if it had more than `length` characters."""
    text = _one_line(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text))
