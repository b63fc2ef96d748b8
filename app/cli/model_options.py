"""The flags that say how a model is asked, and how such work reports in a terminal."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError

from . import options
from .printing import warn

if TYPE_CHECKING:
    from cuelens.core.inference.model import Model
    from cuelens.core.inference.setup import Setup
    from cuelens.core.workers.progress import ProgressReporter

Command = Callable[..., None]
_SWITCHES = {
    "mirrored": ("--mirror", "Flip the frames left to right."),
    "pose": ("--pose", "Draw the 3D pose as a stick figure in a corner."),
    "as_video": ("--as-video", "Pass the frames as one video, and not as separate pictures."),
    "audio": ("--audio", "Give it the sound, if it can hear."),
    "transcript": ("--transcript", "Give it what is said, as text."),
    "title": ("--title", "Give it the video's title."),
    "shuffle_options": ("--shuffle-options", "List the options in another order."),
}


def _all(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


where_it_runs = _all(
    click.option("--adapter", default="", metavar="ID", help="A PEFT adapter: its hub id or its folder."),
    click.option("--remote-code", is_flag=True, help="Run the code in the model's repository. Only if you trust it."),
    click.option("--server", default="", metavar="URL", help="An OpenAI-compatible server. Key: CUELENS_API_KEY."),
    click.option("--at-once", default=4, type=click.IntRange(1, 64), metavar="N", help="Requests to a server (4)."),
    click.option("--timeout", default=300.0, type=click.FloatRange(0.01, 86400), metavar="S", help="For each (300)."),
)
max_tokens = click.option(
    "--max-tokens", type=click.IntRange(min=1), metavar="N", help="The most that it may write (raised as needed)."
)
changes = _all(
    click.option("--frames", type=click.IntRange(min=1), metavar="N", help="How many frames it gets (8)."),
    click.option("--interval/--whole-clip", default=None, help="Take them from the question's interval, or not."),
    click.option("--no-video", is_flag=True, help="Ask without any frames."),
    click.option("--view", type=click.IntRange(min=1), metavar="N", help="Which of a clip's cameras (1)."),
    click.option("--order", type=click.Choice(["forward", "reversed", "shuffled"]), help="The frames' order."),
    click.option("--crop", metavar="WHO", help="Crop to person N, or to LEFT,TOP,RIGHT,BOTTOM from 0 to 1."),
    click.option("--box", metavar="WHO", help="Draw a red box there instead."),
    *(click.option(flag, name, is_flag=True, help=words) for name, (flag, words) in _SWITCHES.items()),
    click.option("--prompt", metavar="TEXT", help="A prompt, with {question} and {options} in it; or @FILE."),
    click.option("--thinking/--no-thinking", default=None, help="Have it reason before it answers, or not."),
    max_tokens,
)
rubric = click.option("--rubric", type=options.PATH, metavar="FILE", help="The rubric for an instruction model.")


def model_from(name: str, flags: dict[str, Any]) -> "Model":
    """With what the `where_it_runs` flags say."""
    from cuelens.core.inference.backends.servers.address import checked_url
    from cuelens.core.inference.model import Model

    return Model(name, flags["adapter"], flags["remote_code"], flags["server"] and checked_url(flags["server"]))


def changed(setup: "Setup", flags: dict[str, Any]) -> "Setup":
    """With what the `changes` flags ask for."""
    from cuelens.core.inference.setup import with_spread_frames
    from cuelens.core.text_files import read_text

    spread = {"frames": 0 if flags["no_video"] else flags["frames"], "interval_only": flags["interval"]}
    spread["view"] = flags["view"] and flags["view"] - 1
    if given := {name: value for name, value in spread.items() if value is not None}:
        setup = with_spread_frames(setup, **given)
    needing = [name for name in ("order", "mirrored", "pose", "as_video", "crop", "box") if flags[name]]
    if needing and not setup.frames and not flags.get("pick"):
        raise CueLensError("That changes the frames, and this is asked without video. Add --frames N.")
    prompt = flags["prompt"]
    values = {name: flags[name] for name in ("order", "thinking", "max_tokens")}
    values |= {name: flags[name] or None for name in _SWITCHES}
    values["prompt"] = read_text(Path(prompt[1:])).strip() if prompt and prompt.startswith("@") else prompt
    if flags["crop"] and flags["box"]:
        raise CueLensError("Give --crop or --box, not both.")
    for focus in ("crop", "box"):
        if flags[focus]:
            setup = replace(setup, focus=focus, **_target(focus, flags[focus]))
    return replace(setup, **{name: value for name, value in values.items() if value is not None})


def _target(flag: str, text: str) -> dict[str, Any]:
    if text.isdecimal() and int(text) > 0:
        return {"person": int(text) - 1, "region": None}
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise CueLensError(f'--{flag} "{text}": give a person\'s number, or a region such as 0.2,0,0.6,1.') from None
    return {"person": None, "region": (left, top, right, bottom)}


def terminal_watch(every_status: bool = False) -> "ProgressReporter":
    """Progress goes to standard error: on one line in a terminal, and otherwise now and then."""
    from cuelens.core.text import format_duration
    from cuelens.core.workers.downloads import format_size
    from cuelens.core.workers.progress import ProgressReporter

    live, started, last = sys.stderr.isatty(), time.monotonic(), time.monotonic()
    counted = ""

    def show(words: str) -> None:
        nonlocal last
        if live:
            click.echo(f"\x1b[K{words}\r", err=True, nl=False)
        elif words and time.monotonic() - last > 30:
            last = time.monotonic()
            warn(words)

    def on_event(kind: str, content: Any) -> None:
        if kind == "download":
            show(f"{format_size(content[0])} of {format_size(content[1])}")
        elif kind == "status" and content.startswith("Downloading"):
            warn(content)
        elif kind == "status" and every_status:
            show(". ".join(filter(None, [counted, content])))

    def progress(done: int, total: int) -> None:
        nonlocal started, counted
        started = started if done else time.monotonic()
        left = f", about {format_duration((time.monotonic() - started) / done * (total - done))} left" if done else ""
        counted = f"{done:,} of {total:,}{left}" * (done < total)
        show(counted)

    return ProgressReporter(on_event, warn=warn, progress=progress)
