"""What a drag on the timeline is, and the drags that any lane can offer: sliding a track and marking a span."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from cuelens.core.records import TrackFile
from cuelens.viewers.playback.player import Player
from cuelens.viewers.state.alignment import TrackAlignment
from cuelens.viewers.state.review_cursor import ReviewCursor

from .axis import TimeAxis

_SLIDE_PIXELS = 8  # a press that strays less than this is a click


class Drag:
    """One gesture, from the press of a button to its release. A lane offers it, and the timeline calls it.

    Making one changes nothing, since lanes also make them to say what a drag would do.
    """

    cursor = Qt.CursorShape.SizeHorCursor  # shown where the drag can start
    hint = ""  # added to the tooltip there
    pins_view = True  # whether the timeline stops following the playhead meanwhile
    redraws_lanes = False  # whether the lanes are drawn again after each move

    def press(self, x: float, axis: TimeAxis) -> None:
        pass

    def move(self, x: float, axis: TimeAxis) -> None:
        pass

    def release(self, axis: TimeAxis) -> None:
        pass

    def cancel(self) -> bool:
        """Undoes the drag, on Esc or when another clip comes. Returns False if it goes on until its release."""
        return False


class Scrub(Drag):
    """Moves the playhead."""

    def __init__(self, player: Player) -> None:
        self._player = player

    def press(self, x: float, axis: TimeAxis) -> None:
        self._player.set_scrubbing(True)
        self._player.seek(axis.time(x))

    def move(self, x: float, axis: TimeAxis) -> None:
        self._player.seek(min(max(axis.time(x), axis.start), axis.end))

    def release(self, axis: TimeAxis) -> None:
        self._player.set_scrubbing(False)


class Pan(Drag):
    """Moves the seconds in view."""

    def __init__(self, show_span: Callable[[float, float], None]) -> None:
        self._show_span, self._last_x = show_span, 0.0

    def press(self, x: float, axis: TimeAxis) -> None:
        self._last_x = x

    def move(self, x: float, axis: TimeAxis) -> None:
        self._show_span(axis.start - (x - self._last_x) / axis.scale, axis.end - axis.start)
        self._last_x = x


class MarkSpan(Drag):
    """Marks a span for a note or a new interval. The picture follows, so that its end can be put on a movement."""

    pins_view = False

    def __init__(self, player: Player, review_cursor: ReviewCursor, fixed_end: float = 0.0) -> None:
        self._player, self._review_cursor, self._fixed_end = player, review_cursor, fixed_end

    def press(self, x: float, axis: TimeAxis) -> None:
        self._fixed_end = axis.clip_time(x, self._player.clock.duration)
        self.move(x, axis)

    def move(self, x: float, axis: TimeAxis) -> None:
        seconds = axis.clip_time(x, self._player.clock.duration)
        self._review_cursor.mark((self._fixed_end, seconds))
        self._player.stop_at(seconds)


class SlideTrack(Drag):
    """Slides a track against the clip, and stores its offset on release. A click moves the playhead."""

    def __init__(self, player: Player, alignment: TrackAlignment, file: TrackFile) -> None:
        self._player, self._alignment, self._file = player, alignment, file
        self._start_x, self._has_moved = 0.0, False
        self.hint = f"Drag to slide {file.path.name} against the clip (Alt+Left, Alt+Right)"

    def press(self, x: float, axis: TimeAxis) -> None:
        self._start_x = x

    def move(self, x: float, axis: TimeAxis) -> None:
        if self._has_moved and not self._alignment.sliding:
            return  # something else has ended the slide, and the button is still down
        self._has_moved |= abs(x - self._start_x) >= _SLIDE_PIXELS
        if self._has_moved:
            self._alignment.slide(self._file, self._file.offset + round((x - self._start_x) / axis.scale, 2))

    def release(self, axis: TimeAxis) -> None:
        if self._has_moved:
            self._alignment.keep()
        else:
            self._player.seek(axis.time(self._start_x))
            self._player.set_scrubbing(False)

    def cancel(self) -> bool:
        if self._has_moved:
            self._alignment.cancel()
        return True
