"""Starting, asking and stopping a worker process."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from typing import IO, Any, Self

from cuelens.core.errors import Cancelled, CueLensError

from .downloads import HOW_TO_INSTALL, models_installed
from .errors import MissingInput, ModelUnavailable, QuestionRejected
from .progress import ProgressReporter

_GRACE = 2.0  # seconds for a cancelled answer to stop, before the process is ended and its model lost
_ERRORS = {"unavailable": ModelUnavailable, "rejected": QuestionRejected, "lacking": MissingInput}


class WorkerProcess:
    """Runs a module with a `WorkerMain` in it. After a crash the next call gets a fresh process."""

    def __init__(self, module: str, use_less: str) -> None:
        """`use_less` is the advice for when memory runs out."""
        self._module, self._use_less = module, use_less
        self._process: subprocess.Popen[str] | None = None
        self._number = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def call(self, task: str, reporter: ProgressReporter, **values: object) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._start()
        self._number += 1
        self._send({"number": self._number, "task": task, **values})
        deadline = None
        while True:
            if deadline is None and reporter.cancelled():
                self._send({"cancel": self._number})
                deadline = time.monotonic() + _GRACE
            if deadline is not None and time.monotonic() > deadline:
                self.close()
                raise Cancelled
            try:
                event = self._events.get(timeout=0.05)
            except queue.Empty:
                continue
            if event is None:
                raise self._death()
            ((kind, content),) = event.items()
            if kind in ("status", "text", "download"):
                reporter.on_event(kind, content)
            elif kind == "cancelled" or deadline is not None:
                raise Cancelled
            elif kind == "exhausted":
                self.close()  # it may not give back what it took
                raise CueLensError(f"The model ran out of memory. {self._use_less}")
            elif kind == "done":
                return content
            else:
                raise _ERRORS.get(kind, CueLensError)(content)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            self._log.close()
            with contextlib.suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def _start(self) -> None:
        self.close()
        if not models_installed():
            raise ModelUnavailable(HOW_TO_INSTALL)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._events: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self._process = subprocess.Popen(
            # -P: a file in the user's folder must not stand in for a library.
            [sys.executable, "-P", "-m", self._module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            # Ctrl+C is for whoever started it. In a session of its own, Linux would ignore its low priority.
            process_group=0 if os.name == "posix" else None,
        )
        threading.Thread(target=_forward, args=(self._process.stdout, self._events), daemon=True).start()

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # if it has died, the end of its output says so
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def _death(self) -> CueLensError:
        assert self._process
        code = self._process.wait()
        self._log.seek(0)
        last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        if code == -9:
            return CueLensError(f"The model's process was killed, perhaps for lack of memory. {self._use_less}")
        return CueLensError(f"The model's process stopped (exit code {code}). {last}".strip())


def _forward(lines: IO[str], events: "queue.Queue[dict[str, Any] | None]") -> None:
    with lines:
        for line in lines:
            if line.endswith("\n"):
                events.put(json.loads(line))
    events.put(None)
