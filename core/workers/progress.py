"""The callbacks through which long work with models reports its progress and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cuelens.core.errors import never_cancelled


@dataclass(frozen=True)
class ProgressReporter:
    """Holds the callbacks of whoever started the work: a command or the window. By default they do nothing.

    `on_event` is called with a kind and its content:

    - "status": a few words on what is being done.
    - "text": the next piece of a reply that is being written.
    - "share": how much of the current item is done, from 0 to 1.
    - "download": the bytes so far, and in all.
    """

    on_event: Callable[[str, Any], None] = field(default=lambda *_: None)
    cancelled: Callable[[], bool] = field(default=never_cancelled)
    warn: Callable[[str], None] = field(default=lambda _: None)
    progress: Callable[[int, int], None] = field(default=lambda *_: None)  # the items done, and their total

    def status(self, words: str) -> None:
        self.on_event("status", words)
