"""The `import` command, and the reading of its flags into the options of `import_files`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from cuelens.core.errors import CueLensError

from . import options
from .printing import print_json, warn


class _ImportCommand(click.Command):
    """Ends its help with the formats in the registries, which are loaded only when that help is asked for."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from cuelens.core.formats import detect
        from cuelens.core.tracks import TRACK_KINDS

        with formatter.section("Questions and answers that it reads"):
            formatter.write_text(f"{', '.join(detect.format_titles())}.")
            formatter.write_text(f"Their files end in {' '.join(sorted(detect.endings()))}.")
        with formatter.section("Kinds of track"):
            formatter.write_dl([(kind.title, " ".join(kind.endings)) for kind in TRACK_KINDS])


@click.command("import", cls=_ImportCommand)
@options.study
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@click.option("--media", type=options.PATH, metavar="DIR", help="A folder to search for the videos.")
@click.option("--run", multiple=True, metavar="NAME", help="The run that the answers belong to.")
@click.option("--dataset", multiple=True, metavar="NAME", help="The dataset that the files belong to.")
@click.option("--map", "mapping", multiple=True, metavar="FIELD=COLUMN", help="The column that holds a field.")
@click.option("--ids", multiple=True, metavar="HOW", help="as-written, plus-one, minus-one, former or other.")
@click.option("--on-conflict", multiple=True, metavar="WHAT", help="keep, replace or relink what the study holds.")
@click.option("--remember", is_flag=True, help="Save the mapping, for any later table with these columns.")
@options.as_json
def import_command(
    study: Path, paths: tuple[Path, ...], media: Path | None, remember: bool, as_json: bool, **flags: tuple[str, ...]
) -> None:
    """Create or extend a study from files and folders.

    Where a join is in doubt, it writes nothing and names the flag for each choice. A value that starts with a file's
    name and a colon is for that file alone, as in --dataset model.csv:val. `cuelens history --undo` undoes an import.
    """
    from cuelens.core.importing import import_files, saved_mappings

    per_file = _options_by_file(flags)
    for_all = per_file.pop("", {})
    if remember and "mapping" not in for_all:
        raise CueLensError("--remember saves a mapping. Give one with --map.")
    report = import_files(study, paths, media=media, per_file=per_file, **for_all)
    if remember:
        saved_mappings.save(for_all["mapping"])
    if as_json:
        print_json(asdict(file) | {"path": str(file.path)} for file in report.files)
    else:
        click.echo("\n".join(file.summary() for file in report.files))
    for warning in report.warnings:
        warn(warning)


def _options_by_file(flags: Mapping[str, Sequence[str]]) -> dict[str, dict[str, Any]]:
    """Returns the options by the file that each names, as in `model.csv:val`. Those for all files are under ""."""
    from cuelens.core.formats import detect

    endings = "|".join(map(re.escape, sorted(detect.endings())))
    for_one_file = re.compile(f"(.+?(?:{endings})):(.+)", re.IGNORECASE | re.DOTALL)
    by_file: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, texts in flags.items():
        for text in dict.fromkeys(texts):
            file, value = match.groups() if (match := for_one_file.fullmatch(text)) else ("", text)
            if name == "mapping":
                _add_column(by_file[file].setdefault(name, {}), value)
            else:
                by_file[file][name] = value
    return dict(by_file)


def _add_column(mapping: dict[str, str], pair: str) -> None:
    """Adds FIELD=COLUMN to a mapping. A field that is given twice gets both columns."""
    field, equals, column = pair.partition("=")
    if not equals:
        raise CueLensError(f"--map {pair}: write it as FIELD=COLUMN, such as response=model_output.")
    mapping[field] = f"{mapping[field]} | {column}" if field in mapping else column
