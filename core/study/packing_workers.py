"""Shares the reading of many distinct replies among the processor's cores.

Answers are packed in rounds. Each worker process is sent a part of the round, and this process packs its own part
meanwhile. Workers only save time: whatever one fails to pack is packed here, with the same result.

They are not `multiprocessing`'s, whose workers would run the user's script again on macOS and Windows.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice

from cuelens.core.scoring.rules_version import RULES_DIGEST

from .packing import AnswerToPack, EntryMaker, in_order_of_question
from .unread_runs import WORK_PER_REPLY

_MOST_WORKERS = 3
_ANSWERS_PER_LOOK = 100  # so many show whether replies recur, and a round grows by as many at a time
_RECURRING_AT_ONCE = 4000  # answers
_WORK_PER_ROUND = 500_000  # characters, which take a quarter of a second
_WORK_BEFORE_STARTING = 500_000
_GREETING = f"{RULES_DIGEST} {__file__!a}\n".encode()  # a worker that has found another CueLens is not used


class PackingWorkers:
    """Packs answers, and starts workers once there have been many distinct replies. Close it to end them."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._to_start = _spare_cores()
        self._work_so_far = 0

    def entries(self, maker: EntryMaker, answers: Iterable[AnswerToPack]) -> bytes:
        """Returns what `maker.entries` would for answers in order of question. Give the same `maker` every time."""
        remaining, entries = iter(answers), []
        while look := list(islice(remaining, _ANSWERS_PER_LOOK)):
            # A reply that recurs is read only once, which takes less time than sending it.
            if 2 * len({evidence[1] for evidence, _ in look}) > len(look):
                entries.append(self._share(maker, self._round(look, remaining)))
            else:
                entries += [maker.entries(look), maker.entries(islice(remaining, _RECURRING_AT_ONCE))]
        return b"".join(entries)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _round(self, look: list[AnswerToPack], remaining: Iterator[AnswerToPack]) -> list[AnswerToPack]:
        """Returns the answers of the round that opens with `look`, and starts the workers if it is time."""
        answers, work = [], 0
        while look:
            answers += look
            work += sum([WORK_PER_REPLY + len(evidence[1]) for evidence, _ in look])
            look = list(islice(remaining, _ANSWERS_PER_LOOK)) if work < _WORK_PER_ROUND else []
        self._work_so_far += work
        while self._to_start and self._work_so_far >= _WORK_BEFORE_STARTING:
            self._to_start -= 1
            with suppress(OSError):
                self._workers.append(_Worker())
        return answers

    def _share(self, maker: EntryMaker, answers: list[AnswerToPack]) -> bytes:
        """Packs a round. Each process keeps to its own questions, which it then has to prepare only once."""
        ready = [worker for worker in self._workers if worker.is_ready]
        parts: list[list[AnswerToPack]] = [[] for _ in range(len(ready) + 1)]
        for answer in answers:
            parts[answer[0][0] % len(parts)].append(answer)
        own, sent = parts[0], list(zip(ready, parts[1:], strict=True))
        for worker, part in sent:
            worker.send(maker, part)
        entries = [maker.entries(own), *(worker.receive() or maker.entries(part) for worker, part in sent)]
        return in_order_of_question(b"".join(entries))


class _Worker:
    """A process that runs `serve`. It is ready once it has started, and until it fails."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # -P: a file in the user's folder must not be imported in place of a library.
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._known_rows: set[int] = set()
        self.is_ready = False
        self._starting = threading.Thread(target=self._await_greeting, daemon=True)
        self._starting.start()

    def send(self, maker: EntryMaker, answers: list[AnswerToPack]) -> None:
        """Sends answers, with those of their questions that the worker has yet to see."""
        new_rows = {evidence[0] for evidence, _ in answers} - self._known_rows
        self._known_rows |= new_rows
        with suppress(OSError):  # if the process has died, `receive` finds that out
            self._input.write(pickle.dumps(({row: maker.questions[row] for row in new_rows}, answers)))
            self._input.flush()

    def receive(self) -> bytes | None:
        """Returns the entries of the answers that were sent last, or None if the worker has failed."""
        try:
            return bytes(pickle.load(self._output))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.is_ready = False
            return None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._input.close()
        self._starting.join()
        self._output.close()

    def _await_greeting(self) -> None:
        self.is_ready = self._output.readline() == _GREETING


def _spare_cores() -> int:
    if getattr(sys, "frozen", False) or not sys.executable:  # there is no interpreter to start
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MOST_WORKERS)


def serve() -> None:
    """Packs what comes on the standard input, until that is closed. This is a worker's whole life."""
    import_module("cuelens.core.scoring.extraction.rules")  # or the first round would wait for its patterns
    maker, reply = EntryMaker({}), _GREETING
    with suppress(EOFError):
        while True:
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()
            questions, answers = pickle.load(sys.stdin.buffer)
            maker.questions.update(questions)
            reply = pickle.dumps(maker.entries(answers))
