"""Where models run: in the worker process, or on a server that the user has named."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Self, TypeVar

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.records import Finish
from cuelens.core.scoring import flaws
from cuelens.core.scoring.extraction.cleaning import ends_in_thinking
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.process import WorkerProcess
from cuelens.core.workers.progress import ProgressReporter

from .backends.local.backend import ModelProcess
from .backends.servers.address import drops_sound
from .backends.servers.backend import ServedModels
from .message import AT_ONCE, LONG_TOKENS, NEW_TOKENS, THINKING_TOKENS, TIMEOUT, Completion, Message
from .model import Model
from .setup import Setup

T = TypeVar("T")
R = TypeVar("R")


class ModelRunner:
    def __init__(self, at_once: int = AT_ONCE, timeout: float = TIMEOUT) -> None:
        self.process = ModelProcess()
        self._workers: dict[str, WorkerProcess] = {}
        self.at_once, self.timeout = at_once, timeout
        self._servers: dict[tuple[str, float], ServedModels] = {}
        self._needed_tokens: dict[tuple[Model, bool | None], int] = {}  # by model and its thinking switch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for process in (self.process, *self._workers.values()):
            process.close()

    def worker(self, module: str, use_less: str) -> WorkerProcess:
        """Another process, so that other work does not put the model that answers out of memory."""
        return self._workers.setdefault(module, WorkerProcess(module, use_less))

    def server(self, url: str) -> ServedModels:
        if (url, self.timeout) not in self._servers:
            self._servers[url, self.timeout] = ServedModels(url, self.timeout)
        return self._servers[url, self.timeout]

    def answer(self, model: Model, message: Message, reporter: ProgressReporter) -> Completion:
        if model.server:
            return self.server(model.server).answer(model.name, message, reporter)
        return self.process.answer(model, message, reporter)

    def complete_answer(
        self, model: Model, message: Message, max_tokens: int | None, reporter: ProgressReporter
    ) -> Completion:
        """Asks again with a higher limit while the reply is cut off, unless the user has set `max_tokens`.

        The result's `token_limit` is the limit that held. A model that needed a higher one starts with that next time.
        """
        key = model, message.thinking
        limit = max_tokens or self._needed_tokens.get(key, LONG_TOKENS if message.thinking else NEW_TOKENS)
        while True:
            result = self.answer(model, replace(message, new_tokens=limit), reporter)
            result = result._replace(token_limit=result.token_limit or limit)
            if max_tokens:
                return result
            if result.finish is not Finish.LENGTH:
                self._needed_tokens[key] = max(limit, self._needed_tokens.get(key, 0))
                return result
            higher = _higher_limit(result, limit)
            if higher is None:
                return result
            limit = higher
            reporter.on_event("status", f"The reply was cut off; asking again with {limit:,} tokens")

    def fit_setup(self, setup: Setup, reporter: ProgressReporter) -> Setup:
        """Loads a local model, and leaves out the frames if it cannot see."""
        if setup.model.server:
            if setup.audio and drops_sound(setup.model.server):
                raise ModelUnavailable(f"{setup.model.server} drops sound, and answers without it. Ask without sound.")
            return setup
        can, name = self.process.abilities(setup.model, reporter), setup.model.short
        if can.get("grades"):
            raise ModelUnavailable(f"{name} sorts texts into classes, and writes no answers.")
        if setup.audio and not can["hears"]:
            raise ModelUnavailable(f"{name} cannot hear. Ask without sound.")
        if setup.frames and not can["sees"]:
            reporter.warn(f"{name} takes no pictures, so it is asked without the video.")
            return replace(setup, frames=0)
        return setup

    def each(
        self,
        model: Model,
        items: Sequence[T],
        prepare: Callable[[T, ProgressReporter], Callable[[], R]],
        reporter: ProgressReporter,
    ) -> Iterator[tuple[T, R | CueLensError]]:
        """Each item's result or failure, as it arrives. A server gets several at once.

        `prepare` runs on the caller's thread, and what it returns may run on another.
        """
        at_once, ended = self.at_once if model.server else 1, threading.Event()
        own = replace(reporter, cancelled=lambda: ended.is_set() or reporter.cancelled())
        results: queue.Queue[tuple[T, R | Exception]] = queue.Queue()

        def run(item: T, work: Callable[[], R]) -> None:
            try:
                results.put((item, work()))
            except Exception as error:  # noqa: BLE001 - handed to the caller's thread
                results.put((item, error))

        started = 0
        try:
            for done in range(len(items)):
                while started < min(len(items), done + at_once):
                    if reporter.cancelled():
                        raise Cancelled
                    arguments = items[started], prepare(items[started], own)
                    started += 1
                    if at_once > 1:
                        threading.Thread(target=run, args=arguments, daemon=True).start()
                    else:
                        run(*arguments)
                item, result = results.get()
                if isinstance(result, ModelUnavailable) or (
                    isinstance(result, Exception) and not isinstance(result, CueLensError)
                ):
                    raise result
                yield item, result
        finally:
            ended.set()


def _higher_limit(cut: Completion, limit: int) -> int | None:
    """Returns the next limit to try for a reply that was cut off, or None if no higher one would help."""
    is_context_full = (cut.token_limit or limit) < limit
    answer = "" if ends_in_thinking(cut.response) else cut.response
    if is_context_full or flaws.degenerate(answer):  # greedy decoding does not leave a loop
        return None
    hides_thinking = len(answer) < limit  # it shows fewer characters than it wrote tokens
    is_thinking = cut.thinking or hides_thinking or "</think>" in answer
    limits = (LONG_TOKENS, THINKING_TOKENS) if is_thinking else (LONG_TOKENS,)
    return next((higher for higher in limits if higher > limit), None)
