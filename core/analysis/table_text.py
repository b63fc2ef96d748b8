"""Tables as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Callable

from cuelens.core.text import escape_formula

from .table import Cell, ResultTable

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
    """The headings and each line, as they read on screen. `brief` leaves out the cells' second lines."""

    def both(cell: Cell) -> str:
        return cell.text if brief or not cell.detail else f"{cell.text} ({cell.detail})"

    lines = [[line.name, *map(both, line.cells)] for line in table.lines]
    headings = [re.sub(r"\nn = (.*)", "" if brief else r" (n = \1)", heading) for heading in table.headings]
    return [[" ".join(text.split()) for text in line] for line in ([table.corner, *headings], *lines)]


def as_csv(table: ResultTable, brief: bool = False) -> str:
    """With plain numbers: rates are fractions, and an interval's ends have columns of their own."""
    corner, *headings = as_text_rows(table, brief=True)[0]
    ranged = [not brief and any(line.cells[at].interval for line in table.lines) for at in range(len(headings))]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    ends = [[name, *[f"{name} low", f"{name} high"] * wide] for name, wide in zip(headings, ranged, strict=True)]
    writer.writerow(map(escape_formula, [corner, *(name for own in ends for name in own)]))
    for line in table.lines:
        fields = [escape_formula(line.name)]
        for cell, wide in zip(line.cells, ranged, strict=True):
            fields.append(escape_formula(cell.text) if cell.value is None else f"{cell.value:.10g}")
            fields += ([f"{end:.10g}" for end in cell.interval or ()] or ["", ""]) * wide
        writer.writerow(fields)
    return out.getvalue()


def as_markdown(table: ResultTable, brief: bool = False) -> str:
    head, *lines = (
        [re.sub(r"([\\|*_`$\[\]]|<(?! ))", r"\\\1", text) for text in line] for line in as_text_rows(table, brief)
    )
    rule = ["---", *["---" if table.is_prose else "---:"] * len(table.headings)]
    note = re.sub(r"([*_])", r"\\\1", f"\n{table.note}\n") * (bool(table.note) and not brief)
    return "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *lines)) + note


def as_latex(table: ResultTable, brief: bool = False) -> str:
    """A tabular with booktabs' rules."""

    def row(line: list[str]) -> str:
        text = " & ".join("".join(_LATEX.get(char, char) for char in cell) for cell in line)
        return "{}" * text.startswith(("[", "*")) + text + r" \\"  # else the line before would take it as its own

    head, *lines = map(row, as_text_rows(table, brief))
    columns = "l" + ("l" if table.is_prose else "r") * len(table.headings)
    caption = " ".join(f"% {table.title}. {table.note}".split())
    top = [r"% \usepackage{booktabs}", caption, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*top, *lines, r"\bottomrule", r"\end{tabular}", ""])


FORMATS: dict[str, Callable[[ResultTable, bool], str]] = {"CSV": as_csv, "Markdown": as_markdown, "LaTeX": as_latex}
