"""The inside of a worker process. It takes requests and gives events, one JSON object a line.

In: {"number": n, "task": name, and the task's values}, or {"cancel": n}.
Out: any number of {"status": text}, {"download": [done, total]} and {"text": piece}, then one of {"done": ...},
{"lacking": text}, {"rejected": text}, {"error": text}, {"unavailable": text}, {"exhausted": true} or
{"cancelled": true}.
"""

import contextlib
import json
import os
import queue
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from cuelens.core.errors import Cancelled, CueLensError, first_line
from cuelens.core.inference.model import Model

from . import downloads
from .errors import MissingInput, ModelUnavailable

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "cannot allocate memory", "bad_alloc")


class WorkerMain:
    subject = "The model"  # what is said to have failed

    def __init__(self, events: TextIO) -> None:
        self._events = events
        self._requests: queue.Queue[dict[str, Any]] = queue.Queue()
        self._current = 0
        self._cancelled = -1
        self._reported = 0.0

    def perform(self, task: str, request: dict[str, Any]) -> object:
        raise NotImplementedError

    @classmethod
    def main(cls) -> None:
        # Libraries print, and some ask; only requests and events may use the pipes.
        requests, events = os.fdopen(os.dup(sys.stdin.fileno())), os.fdopen(os.dup(sys.stdout.fileno()), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        if hasattr(os, "nice"):
            os.nice(10)  # playback comes first
        with contextlib.suppress(OSError):  # when memory runs out, Linux should end this and not the window
            Path("/proc/self/oom_score_adj").write_text("1000")
        servant = cls(events)
        threading.Thread(target=servant._listen, args=(requests,), daemon=True).start()
        servant._serve()

    def fetch(self, model: Model) -> None:
        if files := downloads.missing(model):
            self.send(status=f"Downloading {model.short}, {downloads.format_size(sum(file.size for file in files))}")
            downloads.fetch(files, self.downloaded)

    def downloaded(self, done: int, total: int) -> None:
        self.stop_if_cancelled()
        if done == total or time.monotonic() - self._reported > 0.2:
            self._reported = time.monotonic()
            self.send(download=[done, total])

    def stop_if_cancelled(self, *_: object) -> None:
        if self._cancelled == self._current:
            raise Cancelled

    def send(self, **event: object) -> None:
        print(json.dumps(event), file=self._events, flush=True)

    def _listen(self, requests: TextIO) -> None:
        for line in requests:
            message = json.loads(line)
            if "cancel" in message:
                self._cancelled = message["cancel"]
            else:
                self._requests.put(message)
        os._exit(0)  # whoever started this is gone

    def _serve(self) -> None:
        while True:
            request = self._requests.get()
            self._current = request.pop("number")
            try:
                self.send(done=self.perform(request.pop("task"), request))
            except Cancelled:
                self.send(cancelled=True)
            except ModelUnavailable as error:
                self.send(unavailable=str(error))
            except MissingInput as error:
                self.send(lacking=str(error))
            except CueLensError as error:
                self.send(rejected=str(error))
            except Exception as error:  # noqa: BLE001 - a model can fail in any way, and the user must hear of it
                traceback.print_exc()
                if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
                    self.send(exhausted=True)
                else:
                    self.send(error=f"{self.subject} failed: {type(error).__name__}: {first_line(error)}")
