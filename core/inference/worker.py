"""The process that runs models. It takes requests and gives events, one JSON object a line.

In: {"number": n, "task": "load", "answer" or "grade", "model": ..., and the task's values}, or {"cancel": n}.
Out: any number of {"status": text}, {"download": [done, total]} and {"text": piece}, then one of {"done": ...},
{"error": text}, {"unavailable": text}, {"exhausted": true} or {"cancelled": true}.
"""

import contextlib
import gc
import json
import os
import queue
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..errors import Cancelled, CueLensError, first_line
from ..scoring import equivalence
from ..text import count_of, storable
from . import downloads
from .message import Message, Unavailable
from .setup import Model

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "cannot allocate memory", "bad_alloc")


class _Worker:
    def __init__(self, events: TextIO) -> None:
        self._events = events
        self._requests: queue.Queue[dict[str, Any]] = queue.Queue()
        self._model: Model | None = None
        self._backend: Any = None
        self._abilities: dict[str, bool] = {}
        self._current = 0
        self._cancelled = -1
        self._reported = 0.0

    def listen(self, requests: TextIO) -> None:
        for line in requests:
            message = json.loads(line)
            if "cancel" in message:
                self._cancelled = message["cancel"]
            else:
                self._requests.put(message)
        os._exit(0)  # whoever started this is gone

    def serve(self) -> None:
        while True:
            request = self._requests.get()
            self._current, task, model = request.pop("number"), request.pop("task"), Model(**request.pop("model"))
            try:
                self._load(model)
                tasks: dict[str, Any] = {"load": lambda: self._abilities, "answer": self._answer, "grade": self._grade}
                self._send(done=tasks[task](**request))
            except Cancelled:
                self._send(cancelled=True)
            except Unavailable as error:
                self._send(unavailable=str(error))
            except (CueLensError, equivalence.CannotJudge) as error:
                self._send(error=str(error))
            except Exception as error:  # noqa: BLE001 - a model can fail in any way, and the user must hear of it
                traceback.print_exc()
                if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
                    self._send(exhausted=True)
                else:
                    self._send(error=f"{model.name} failed: {type(error).__name__}: {first_line(error)}")

    def _load(self, model: Model) -> None:
        if model == self._model:
            return
        self._model = self._backend = None
        gc.collect()  # frees the old model's memory first
        if files := downloads.missing(model):
            self._send(status=f"Downloading {model.short}, {downloads.size_words(sum(file.size for file in files))}")
            downloads.fetch(files, self._downloaded)
        self._send(status=f"Loading {model.short}")
        from . import backend, entailment, loading

        config = loading.read_config(model)
        if loading.is_classifier(config):
            try:
                self._backend = entailment.Entailment(model.name, loading.best_device())
            except (OSError, ValueError, CueLensError) as error:
                raise loading.failed(model.name, error) from error
            self._abilities = {"grades": True}
        else:
            self._backend = backend.Backend(model, config)
            self._abilities = self._backend.abilities
        loading.before_each_layer(self._backend.model, self._stop_if_cancelled)
        self._model = model

    def _answer(self, media: str, key: str, **values: Any) -> dict[str, Any]:
        with np.load(media) as arrays:
            message = Message(pictures=list(arrays.get("pictures", ())), sound=arrays.get("sound"), **values)
        count = len(message.pictures)
        self._send(status=f"Looking at {count_of(count, 'frame')}" if count else "Reading the question")
        result = self._backend.answer(message, key, lambda piece: self._send(text=piece))
        return {"response": storable(result.response), "details": result.details, "odds": result.odds}

    def _grade(self, question: str, references: list[str], reply: str) -> dict[str, Any]:
        return equivalence.grade(question, references, reply, self._backend)._asdict()

    def _downloaded(self, done: int, total: int) -> None:
        self._stop_if_cancelled()
        if done == total or time.monotonic() - self._reported > 0.2:
            self._reported = time.monotonic()
            self._send(download=[done, total])

    def _stop_if_cancelled(self, *_: object) -> None:
        if self._cancelled == self._current:
            raise Cancelled

    def _send(self, **event: object) -> None:
        print(json.dumps(event), file=self._events, flush=True)


def main() -> None:
    # Libraries print, and some ask; only requests and events may use the pipes.
    requests, events = os.fdopen(os.dup(sys.stdin.fileno())), os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if hasattr(os, "nice"):
        os.nice(10)  # playback comes first
    with contextlib.suppress(OSError):  # when memory runs out, Linux should end this and not the window
        Path("/proc/self/oom_score_adj").write_text("1000")
    worker = _Worker(events)
    threading.Thread(target=worker.listen, args=(requests,), daemon=True).start()
    worker.serve()


if __name__ == "__main__":
    main()
