"""Starts worker processes, sends them tasks and ends them. `protocol` describes the messages."""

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
from .errors import ModelUnavailable
from .progress import ProgressReporter
from .protocol import ERROR_EVENTS, PROGRESS_EVENTS

_GRACE_SECONDS = 2.0  # for a cancelled task to stop, before the process is ended and its model lost


class WorkerProcess:
    """A process that runs a module with a `WorkerMain` in it. It starts on the first call, and again after a crash."""

    def __init__(self, module: str, memory_advice: str, needs_models: bool = True) -> None:
        """`memory_advice` ends the error message when memory runs out. `needs_models` means the models extra."""
        self._module, self._needs_models = module, needs_models
        self._memory_advice = memory_advice
        self._process: subprocess.Popen[str] | None = None
        self._request_number = 0

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def call(self, task: str, reporter: ProgressReporter, **values: object) -> Any:
        """Has the worker perform a task, and returns the result. Raises the worker's error, or Cancelled."""
        if self._process is None or self._process.poll() is not None:
            self._start()
        self._request_number += 1
        self._send({"number": self._request_number, "task": task, **values})
        try:
            return self._result(reporter)
        except (Cancelled, CueLensError):
            raise
        except BaseException:  # such as a notebook's interrupt. The next call must not be given this one's result
            self.close()
            raise

    def _result(self, reporter: ProgressReporter) -> Any:
        cancel_deadline = None
        while True:
            if cancel_deadline is None and reporter.cancelled():
                self._send({"cancel": self._request_number})
                cancel_deadline = time.monotonic() + _GRACE_SECONDS
            if cancel_deadline is not None and time.monotonic() > cancel_deadline:
                self.close()
                raise Cancelled
            try:
                event = self._events.get(timeout=0.05)
            except queue.Empty:
                continue
            if event is None:
                raise self._crash_error()
            ((kind, content),) = event.items()
            if kind in PROGRESS_EVENTS:
                reporter.on_event(kind, content)
            elif kind == "cancelled" or cancel_deadline is not None:
                raise Cancelled
            elif kind == "exhausted":
                self.close()  # the process may not give back the memory that it took
                raise CueLensError(f"The model ran out of memory. {self._memory_advice}")
            elif kind == "done":
                return content
            else:
                raise ERROR_EVENTS.get(kind, CueLensError)(content)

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
        if self._needs_models and not models_installed():
            raise ModelUnavailable(HOW_TO_INSTALL)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._events: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self._process = subprocess.Popen(
            # -P: a file in the user's folder must not be imported in place of a library.
            [sys.executable, "-P", "-m", self._module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            # Ctrl+C must reach only the parent. In a session of its own, Linux would ignore the worker's low priority.
            process_group=0 if os.name == "posix" else None,
        )
        threading.Thread(target=_read_events, args=(self._process.stdout, self._events), daemon=True).start()

    def _send(self, request: dict[str, Any]) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # if the process has died, the end of its output says so
            print(json.dumps(request), file=self._process.stdin, flush=True)

    def _crash_error(self) -> CueLensError:
        """Cleans up after a process that has died, and returns the error that explains it."""
        assert self._process
        code = self._process.wait()
        self._log.seek(0)
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        if code == -9:
            return CueLensError(f"The model's process was killed, perhaps for lack of memory. {self._memory_advice}")
        return CueLensError(f"The model's process stopped (exit code {code}). {last_line}".strip())


class WorkerPool:
    """Holds one process for each worker module, so that an estimate does not put the answering model out of memory."""

    def __init__(self) -> None:
        self._processes: dict[str, WorkerProcess] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def process(self, module: str, memory_advice: str, needs_models: bool = True) -> WorkerProcess:
        """Returns the process that runs this module."""
        return self._processes.setdefault(module, WorkerProcess(module, memory_advice, needs_models))

    def close(self) -> None:
        for process in self._processes.values():
            process.close()


def _read_events(lines: IO[str], events: "queue.Queue[dict[str, Any] | None]") -> None:
    """Puts each whole line of a worker's output on the queue, and None when the output ends."""
    with lines:
        for line in lines:
            if line.endswith("\n"):
                events.put(json.loads(line))
    events.put(None)
