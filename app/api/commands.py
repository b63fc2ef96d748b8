"""Runs, in a process of their own, the commands that try out Qt or build a whole window. A crash costs only that."""

import json
import subprocess
import sys
from typing import Any

from cuelens.core.errors import CueLensError

from .warning import warn


def doctor() -> list[dict[str, Any]]:
    """Says what works on this machine and how to mend the rest, as `cuelens doctor --json` does."""
    return [json.loads(line) for line in run_command("doctor", "--json").splitlines()]


def run_command(*arguments: str) -> str:
    """Returns what a command prints, and passes on its warnings. Raises CueLensError with its cause if it fails."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", "cuelens.app", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
    lines = done.stderr.splitlines()
    if done.returncode:
        cause = lines[-1].removeprefix("cuelens: ") if lines else f"`cuelens {arguments[0]}` ended unexpectedly."
        raise CueLensError(cause)
    for line in lines:
        if line.startswith("cuelens: "):
            warn(line.removeprefix("cuelens: "))
    return done.stdout
