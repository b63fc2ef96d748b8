"""Hands freed memory back to the system while the user steps through clips.

Decoders come and go on many threads, and glibc keeps what they free in scattered pieces, hundreds of MB in all.
"""

import ctypes
import sys
import threading
import time

_SECONDS_APART = 10


class MemoryTrimmer:
    """Calls glibc's `malloc_trim` now and then. On other systems it does nothing."""

    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._last = time.monotonic()

    def trim_if_due(self) -> None:
        if self._trim and time.monotonic() - self._last > _SECONDS_APART:
            self._last = time.monotonic()
            # It runs at the window's own priority, because it holds the allocator's locks while it works.
            threading.Thread(target=self._trim, args=(0,), name="cuelens-trimming", daemon=True).start()
