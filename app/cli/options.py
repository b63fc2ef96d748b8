"""Declares the arguments and flags that several commands share."""

import re
from pathlib import Path

import click

from cuelens.core.errors import CueLensError

# As in `EvidenceKind`, which is slow to import.
EVIDENCE_KINDS = ("frames", "sweep", "regions", "people", "parts", "words", "sound")
PATH = click.Path(path_type=Path, readable=False)
study = click.argument("study", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
where = click.option(
    "--where", default="", metavar="QUERY", help="Only these questions, such as 'task:Counting wrong:all'."
)
verdicts = click.option(
    "--verdicts", default="final", metavar="SOURCE", help="final (the default), reviewer, recorded, judge or rules."
)


def parse_times(text: str, separator: str, flag: str) -> list[float]:
    """Returns the seconds of each time in a flag's value. `separator` is a regular expression."""
    from cuelens.core.text import parse_time

    times = [parse_time(part) for part in re.split(separator, text)]
    if None in times:
        raise CueLensError(f'{flag} "{text}" has something that is not a time. Use seconds (62.5) or mm:ss (01:02.5).')
    return [seconds for seconds in times if seconds is not None]
