"""Writes a result table as text: as rows of words for the terminal, and as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Callable

from cuelens.core.text import escape_formula

from .table import Cell, ResultTable

_MARKDOWN_SIGNS = re.compile(r"([\\|*_`$\[\]]|<(?! ))")
_LATEX = {char: rf"\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": "$<$",
    ">": "$>$",
    "→": r"$\rightarrow$",
    "·": r"$\cdot$",
}


def as_text_rows(table: ResultTable, brief: bool = False) -> list[list[str]]:
    """Returns the headings and each line as they read on screen. `brief` leaves out the cells' second lines."""

    def text_of(cell: Cell) -> str:
        return cell.text if brief or not cell.detail else f"{cell.text} ({cell.detail})"

    lines = [[line.name, *map(text_of, line.cells)] for line in table.lines]
    headings = [re.sub(r"\nn = (.*)", "" if brief else r" (n = \1)", heading) for heading in table.headings]
    return [[" ".join(text.split()) for text in line] for line in ([table.corner, *headings], *lines)]


def as_csv(table: ResultTable, brief: bool = False) -> str:
    """Returns CSV with plain numbers: rates are fractions, and an interval's ends have columns of their own."""
    corner, *headings = as_text_rows(table, brief=True)[0]
    with_intervals = {column for line in table.lines for column, cell in enumerate(line.cells) if cell.interval}
    if brief:
        with_intervals.clear()
    header = [corner]
    for column, heading in enumerate(headings):
        header += [heading, f"{heading} low", f"{heading} high"] if column in with_intervals else [heading]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(escape_formula, header))
    for line in table.lines:
        fields = [escape_formula(line.name)]
        for column, cell in enumerate(line.cells):
            fields.append(escape_formula(cell.text) if cell.value is None else f"{cell.value:.10g}")
            if column in with_intervals:
                fields += [f"{end:.10g}" for end in cell.interval] if cell.interval else ["", ""]
        writer.writerow(fields)
    return out.getvalue()


def as_markdown(table: ResultTable, brief: bool = False) -> str:
    """Returns a Markdown table, followed by its note unless `brief` is set."""
    head, *lines = ([_MARKDOWN_SIGNS.sub(r"\\\1", text) for text in line] for line in as_text_rows(table, brief))
    alignment = "---" if table.is_prose else "---:"
    rule = ["---", *(alignment for _ in table.headings)]
    text = "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *lines))
    if table.note and not brief:
        text += re.sub(r"([*_])", r"\\\1", f"\n{table.note}\n")
    return text


def as_latex(table: ResultTable, brief: bool = False) -> str:
    """Returns a tabular environment with booktabs' rules."""

    def row(line: list[str]) -> str:
        text = " & ".join("".join(_LATEX.get(char, char) for char in cell) for cell in line)
        if text.startswith(("[", "*")):  # else the line break before it would take this for its argument
            text = "{}" + text
        return text + r" \\"

    head, *lines = map(row, as_text_rows(table, brief))
    columns = "l" + ("l" if table.is_prose else "r") * len(table.headings)
    caption = " ".join(f"% {table.title}. {table.note}".split())
    top = [r"% \usepackage{booktabs}", caption, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*top, *lines, r"\bottomrule", r"\end{tabular}", ""])


FORMATS: dict[str, Callable[[ResultTable, bool], str]] = {"CSV": as_csv, "Markdown": as_markdown, "LaTeX": as_latex}
