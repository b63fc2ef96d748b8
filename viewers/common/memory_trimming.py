"""Hands freed memory back to the system.

Decoders come and go on many threads, and glibc keeps what they free in scattered pieces: hundreds of MB.
"""

import ctypes
import sys
import threading
import time

_EVERY = 10  # seconds


class MemoryTrimmer:
    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._last = time.monotonic()

    def trim_if_due(self) -> None:
        if self._trim and time.monotonic() - self._last > _EVERY:
            self._last = time.monotonic()
            # At the window's own priority: it holds the allocator's locks while it works.
            threading.Thread(target=self._trim, args=(0,), name="cuelens-freeing", daemon=True).start()
