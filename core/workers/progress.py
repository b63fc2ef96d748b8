"""JOINED: say what this file does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cuelens.core.errors import never_cancelled


@dataclass(frozen=True)
class ProgressReporter:
    """How long work reports, and learns that it should stop."""

    on_event: Callable[[str, Any], None] = field(default=lambda *_: None)  # "status", "text", "share", "download"
    cancelled: Callable[[], bool] = field(default=never_cancelled)
    warn: Callable[[str], None] = field(default=lambda _: None)
    progress: Callable[[int, int], None] = field(default=lambda *_: None)  # done, and of how many
