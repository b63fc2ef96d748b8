"""The arguments and flags that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)
study = click.argument("study", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
where = click.option(
    "--where", default="", metavar="QUERY", help="Only these questions, such as 'task:Counting wrong:all'."
)
verdicts = click.option(
    "--verdicts", default="final", metavar="SOURCE", help="final (the default), reviewer, recorded, judge or rules."
)
