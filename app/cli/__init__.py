"""The command line. Commands import what they need when they run, so that each starts quickly."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from cuelens.core.errors import CueLensError, FileError

from . import analysis_commands, model_commands, options, review_commands, try_commands
from .doctor import doctor
from .estimate_command import estimate
from .printing import print_json, print_rows, print_scores, warn
from .runs_command import runs_command


class _OpensByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Alone, a command's name that is also a folder's, such as audit, means the folder: the command needs a study.
        is_path = len(args) == 1 and args[0] not in ("demo", "doctor", "models") and Path(args[0]).exists()
        if not args or is_path or not (args[0] in self.commands or args[0].startswith("-")):
            args = ["open", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_OpensByDefault, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cuelens")
def cli() -> None:
    """Find out why video models misread people.

    `cuelens PATH...` opens a study, or files and folders as a new study, or a video with its tracks.
    With `--blind answer` or `--blind judge` it starts blind, and `--where QUERY` chooses the questions.
    """


@cli.command("open", hidden=True)
@click.argument("paths", nargs=-1, type=options.PATH)
@click.option("--blind", type=click.Choice(["answer", "judge"]), help="Start blind, before anything is shown.")
@click.option("--from-desktop", is_flag=True, hidden=True)
@options.where
def open_paths(paths: tuple[Path, ...], blind: str | None, where: str, from_desktop: bool) -> None:
    """Open a study, or files and folders as a new study, or a video with its tracks."""
    for path in paths:
        if not (from_desktop or path.exists()):
            raise FileError(path, "there is no such file, folder or command. See cuelens --help.")
    from cuelens.app.startup import show_window

    show_window(paths, blind, where, from_desktop)


@cli.command()
@click.option("--to", "target", type=options.PATH, metavar="STUDY", help="Only write the copy, here.")
def demo(target: Path | None) -> None:
    """Open your own copy of the built-in study."""
    from cuelens.core.demo import users_demo, write_demo

    if target is not None:
        write_demo(target)
        return
    from cuelens.app.startup import show_window

    show_window([users_demo()])


@cli.command("import")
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

    from .import_command import by_file

    per_file = by_file(flags)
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


cli.add_command(runs_command)
cli.add_command(estimate)
cli.add_command(doctor)
for module in (analysis_commands, model_commands, review_commands, try_commands):
    for command in module.COMMANDS:
        cli.add_command(command)


@cli.command()
@options.study
@options.where
@options.verdicts
@options.as_json
def rows(study: Path, where: str, verdicts: str, as_json: bool) -> None:
    """List every answer with what was read from it and its verdict."""
    from cuelens.core.study import Study

    with Study(study) as opened:
        (print_json if as_json else print_rows)(opened.rows(where, verdicts))


@cli.command()
@options.study
@options.where
@click.option("--by", metavar="FIELD", help="One line per value of this field, such as task.")
@options.verdicts
@options.as_json
def score(study: Path, where: str, by: str | None, verdicts: str, as_json: bool) -> None:
    """Score each run on each dataset."""
    from cuelens.core.study import Study

    with Study(study) as opened:
        (print_json if as_json else print_scores)(opened.score(where, by, verdicts))


@cli.command()
@options.study
@click.option("--question", metavar="ID", help="The question to show (the first).")
@click.option("--time", "seconds", type=float, metavar="SECONDS", help="The clip time to show (the interval's start).")
@click.option("--out", required=True, type=options.PATH, metavar="FILE.png", help="Where to write the picture.")
@click.option("--size", default="1366x768", metavar="WxH", help="The window's size (1366x768).")
@click.option("--theme", default="dark", type=click.Choice(["dark", "light"]), help="The colours (dark).")
def snapshot(study: Path, question: str | None, seconds: float | None, out: Path, size: str, theme: str) -> None:
    """Save the review window as a picture. It needs no display."""
    from cuelens.app.window.snapshot import save_snapshot

    save_snapshot(study, out, question, seconds, size, theme)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that lack a reply's letters
    try:
        cli.main(arguments, prog_name="cuelens", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        warn(error.format_message())
        return 2
    except CueLensError as error:
        warn(str(error))
        return 2
    except click.Abort:
        return 130
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        warn(str(FileError.from_os(error.filename or "standard output", error)))
        if error.filename is None:  # else Python would fail at it again on leaving
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except UnicodeEncodeError as error:
        warn(f"{error.object[:60]!a} is not valid UTF-8 text.")
        return 2
    except Exception as error:  # noqa: BLE001 - a fault of our own: the traceback belongs in the log
        from cuelens.core import faults

        log = faults.log(error)
        warn(f"Unexpected error: {faults.summary(error)}." + f" The details are in {log}." * bool(log))
        return 1
    return 0
