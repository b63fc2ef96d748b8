"""Gathers the requests that several threads make at about the same time, so that they are served as one batch."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cuelens.core.errors import Cancelled
from cuelens.core.workers.progress import ProgressReporter

_QUIET_SECONDS = 0.03  # a batch that is not full starts once no request has come for this long


@dataclass(eq=False)
class Request:
    """One thread's request. Whoever serves it sets `outcome` to its result or its error."""

    group: tuple[Any, ...]  # only requests of one group share a batch
    values: dict[str, Any]
    reporter: ProgressReporter
    outcome: Any = None


class Batcher:
    """Serves one batch at a time, on the thread of its oldest request. Meanwhile the next batch gathers."""

    def __init__(self, serve: Callable[[Sequence[Request]], None]) -> None:
        self.size = 1  # the most requests in a batch
        self._serve = serve
        self._changed = threading.Condition()
        self._waiting: list[Request] = []
        self._serving: list[Request] = []
        self._last_arrival = 0.0

    def submit(self, request: Request) -> Any:
        """Returns the request's result once it has been served. Raises its error, or Cancelled."""
        if batch := self._wait_for_turn(request):
            try:
                self._serve(batch)
            except BaseException as error:  # noqa: BLE001 - it is raised on each request's own thread
                for member in batch:
                    member.outcome = error if member.outcome is None else member.outcome
            with self._changed:
                self._serving = []
                self._changed.notify_all()
        if isinstance(request.outcome, BaseException):
            raise request.outcome
        return request.outcome

    def _wait_for_turn(self, request: Request) -> list[Request]:
        """Returns the batch that this thread is to serve, or nothing once another thread has served the request."""
        with self._changed:
            self._waiting.append(request)
            self._last_arrival = time.monotonic()
            self._changed.notify_all()
            try:
                while request in self._waiting:
                    if request.reporter.cancelled():
                        raise Cancelled
                    if not self._serving and request is self._waiting[0]:
                        batch = [other for other in self._waiting if other.group == request.group][: self.size]
                        if len(batch) == self.size or time.monotonic() - self._last_arrival >= _QUIET_SECONDS:
                            self._waiting = [other for other in self._waiting if other not in batch]
                            self._serving = batch
                            return batch
                    self._changed.wait(_QUIET_SECONDS)
            finally:
                if request in self._waiting:
                    self._waiting.remove(request)
            self._changed.wait_for(lambda: request not in self._serving)
            return []
