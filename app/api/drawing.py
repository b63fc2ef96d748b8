"""Has charts, figures and movies drawn by a process of their own, so that a script or a kernel never loads Qt."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar, cast

from cuelens.app import offscreen
from cuelens.core.errors import CueLensError

from .window_process import qt_environment

if TYPE_CHECKING:
    from cuelens.core.analysis.table import ResultTable
    from cuelens.core.cases import CaseSummary
    from cuelens.core.export.exporting import ExportRequest
    from cuelens.core.export.output import Progress

T = TypeVar("T")


def in_other_process(function: Callable[..., T], *arguments: Any) -> T:
    """Returns what a function of `offscreen` returns there. Raises CueLensError if it does, or if Qt fails."""
    with TemporaryDirectory() as folder:
        result = Path(folder, "result")  # Qt and codecs may write to standard output
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((function, arguments, result)),
            capture_output=True,
            env=qt_environment(),
            check=False,
        )
        if not result.exists():
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CueLensError(f"It could not be drawn. {cause}")
        value, refusal = pickle.loads(result.read_bytes())
    if refusal:
        raise CueLensError(refusal)
    return cast("T", value)


def draw(request: "ExportRequest", cases: Sequence["CaseSummary"], _: "Progress") -> list[str]:
    """Writes a figure or a movie, and returns warnings."""
    return in_other_process(offscreen.draw, request, cases)


def figures_only(table: "ResultTable") -> "ResultTable":
    """Returns the table without the questions behind its cells, which are large and cannot all be pickled."""
    lines = [
        line._replace(cells=[replace(cell, questions=None, missed=None) for cell in line.cells]) for line in table.lines
    ]
    return replace(table, lines=lines, entries=[])


def _serve() -> None:
    function, arguments, result = pickle.load(sys.stdin.buffer)  # from the process that started this one
    try:
        outcome = function(*arguments), ""
    except CueLensError as error:
        outcome = None, str(error)
    except OSError as error:
        outcome = None, f"{error.filename or 'It could not be drawn'}: {(error.strerror or str(error)).lower()}."
    result.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _serve()
