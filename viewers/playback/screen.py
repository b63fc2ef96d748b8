"""One view's picture, kept at the clock's time."""

from PySide6.QtCore import QObject, Signal

from ...core.media.footage import Footage
from ..state.stock import Stock
from .feed import Frame, FrameFeed


class Screen(QObject):
    shown = Signal()  # `frame` changed

    def __init__(self, parent: QObject, stock: Stock, cache_bytes: int) -> None:
        super().__init__(parent)
        self.footage: Footage | None = None
        self.frame: Frame | None = None
        self.wanted = -1
        self.feed = FrameFeed(self, stock, cache_bytes)
        self.feed.arrived.connect(self._show)

    @property
    def settled(self) -> bool:
        """Whether the picture is the one that was last asked for."""
        if self.footage is None or self.wanted < 0:
            return True
        return self.feed.settled and self.frame is not None and self.frame.number == self.wanted

    def open(self, footage: Footage | None) -> None:
        self.feed.open(footage)
        self.footage, self.frame, self.wanted = footage, None, -1
        self.shown.emit()

    def is_behind(self, seconds: float) -> bool:
        return self.footage is not None and self.footage.frame_at(seconds) != self.wanted

    def go_to(self, seconds: float, *, jump: bool, scrubbing: bool) -> None:
        if self.footage is not None and (jump or self.is_behind(seconds)):
            self.wanted = self.footage.frame_at(seconds)
            self.feed.want(self.wanted, jump=jump, scrubbing=scrubbing)
            self._show()

    def _show(self) -> None:
        frame = self.feed.take()
        if frame is not None and frame is not self.frame:
            self.frame = frame
            self.shown.emit()
