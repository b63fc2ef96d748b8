"""The lanes of speakers and people, which a drag slides, and of what is known only of the whole clip."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from cuelens.core.body.ground import seen_times
from cuelens.core.records import TrackFile, Turn
from cuelens.core.text import format_time
from cuelens.core.tracks.boxes import BoxTrack
from cuelens.core.tracks.pose import PoseTrack, Series
from cuelens.core.tracks.speaker_links import SpeakerLinks
from cuelens.viewers.common import theme

from .axis import TimeAxis
from .drags import Edge
from .lane import Lane, PointerTarget, draw_block, draw_words, span_box

_EDGE_PIXELS = 4
_TALLEST_CROWD = 56
_SPEAKING = {True: "Speaks at some point; the file does not say when.", False: "Does not speak.", None: ""}


def about_person(person: BoxTrack) -> str:
    expression = person.expression and f"Expression: {person.expression}"
    return "\n".join(filter(None, [person.label, person.description, expression, _SPEAKING[person.speaking]]))


def absence_of(file: TrackFile, times: Series, duration: float) -> str:
    """How far off a track is that has nothing within the clip, which may be because its offset is wrong."""
    away = np.maximum(-times, times - duration)
    if (away <= 0).any():
        return ""
    words = f"{file.path.name} has nothing in this clip"
    if not len(times):
        return words
    side = "before its start" if times[away.argmin()] < 0 else "after its end"
    return f"{words}. The nearest sample is {away.min():.2f} s {side}."


class SpeakerLane(Lane):
    has_menu = True

    def __init__(
        self, name: str, number: int, turns: list[tuple[Turn, TrackFile]], speaker_links: SpeakerLinks
    ) -> None:
        self.name, self.title, colour = name, speaker_links.title_of(name), speaker_links.colour_of(name, number)
        self.swatch, self._fill = theme.colour(*colour), theme.colour(*colour, alpha=120)
        self._turns = sorted(turns, key=lambda pair: bool(pair[0].text))  # words over bare turns
        self.files = list({file.path: file for _, file in turns}.values())
        guess = "\nWho it is is a guess." * bool((tie := speaker_links.ties.get(name)) and tie.guessed)
        self.about = f"{self.title}{guess}\nClick to rename, merge or tie to a person (Shift+W)"
        self.held: Edge | None = None

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for turn, _ in self._turns:
            start, end = (self.held and self.held.turn == turn and self.held.span) or (turn.start, turn.end)
            if end >= axis.start and start <= axis.end:
                bar = span_box(axis, start, end, box.top(), box.height() - 1)
                draw_block(painter, bar, self._fill, theme.colour("text"), turn.text)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        bars = [(span_box(axis, turn.start, turn.end, 0, 1), turn, file) for turn, file in reversed(self._turns)]
        x = point.x()
        for reach in (0, _EDGE_PIXELS):  # between two turns that touch, the one under the pointer
            for bar, turn, file in bars:
                if bar.left() - reach <= x <= bar.right() + reach:
                    words = f"{format_time(turn.start)} to {format_time(turn.end)}\n{turn.text}".strip()
                    inside, is_end = min(_EDGE_PIXELS, bar.width() / 4), x > bar.center().x()
                    if not bar.left() + inside < x < bar.right() - inside:
                        words = f"Drag to move this turn's {'end' if is_end else 'start'}\n{words}"
                        return PointerTarget(words, turn=(turn, file), is_end=is_end)
                    return PointerTarget(words, slides=file, turn=(turn, file))
        return PointerTarget("", slides=self.files[0])


class NoticeLane(Lane):
    """Says that a track is an estimate, whose, and if it is empty or unfinished."""

    height = 13

    def __init__(self, title: str, words: str) -> None:
        self.title, self.words, self.about = title, words, words

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        painter.setFont(theme.font(10))
        draw_words(painter, box, theme.colour("muted"), self.words)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget(self.about)


class EstimatedPeopleLane(Lane):
    """When each estimated person is in the picture. Those who never meet share a line."""

    title = "People, estimated"

    def __init__(self, people: dict[int, BoxTrack], file: TrackFile, speaker_links: SpeakerLinks) -> None:
        self.files, self._cast = [file], speaker_links
        self._lines: list[list[tuple[float, float, int]]] = []
        for number, person in people.items():
            bars = [(start, end, number) for start, end in person.spans]
            free = (own for own in self._lines if not any(a < d and c < b for a, b, _ in own for c, d, _ in bars))
            if (line := next(free, None)) is None:
                self._lines.append(line := [])
            line += bars
        self.height = min(14 * len(self._lines), _TALLEST_CROWD) + 1

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for bar, number in self._bars(box, axis):
            words = self._cast.name_of(number) if bar.height() > 10 else ""
            draw_block(painter, bar, theme.colour("people", number, alpha=85), theme.colour("text"), words)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        under = [number for bar, number in self._bars(box, axis) if bar.contains(point)]
        return PointerTarget(self._cast.name_of(under[0]) if under else "", slides=self.files[0])

    def _bars(self, box: QRectF, axis: TimeAxis) -> list[tuple[QRectF, int]]:
        height = (box.height() - 1) / len(self._lines)
        return [
            (span_box(axis, start, end, box.top() + at * height, height - 1), number)
            for at, line in enumerate(self._lines)
            for start, end, number in line
        ]


class NoSpeechLane(Lane):
    """A speech file with nothing in this clip, which may be because its offset is wrong."""

    title = "Speech"

    def __init__(self, file: TrackFile) -> None:
        self.files = [file]

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        draw_words(painter, box, theme.colour("muted"), f"{self.files[0].path.name} has no speech in this clip")

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget("", slides=self.files[0])


class BoxesLane(Lane):
    """When one person's boxes are on the picture."""

    def __init__(self, number: int, person: BoxTrack, file: TrackFile, duration: float) -> None:
        self.title = person.label + {True: ", speaks", False: ", silent", None: ""}[person.speaking]
        self.swatch, self._fill = theme.colour("people", number), theme.colour("people", number, alpha=85)
        self.files = [file]
        self._spans, self._absence = person.spans, absence_of(file, person.times, duration)
        self._words = " · ".join(filter(None, [person.description, person.expression]))
        self.about = about_person(person)

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        bars = [span_box(axis, start, end, box.top(), box.height() - 1) for start, end in self._spans]
        widest = max(bars, key=lambda bar: bar.intersected(box).width(), default=None)
        for bar in bars:
            draw_block(painter, bar, self._fill, theme.colour("text"), self._words if bar is widest else "")
        draw_words(painter, box, theme.colour("muted"), self._absence)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget(self.about, slides=self.files[0])


class PoseFileLane(Lane):
    """When a pose file has a body."""

    def __init__(self, file: TrackFile, people: list[PoseTrack], duration: float) -> None:
        self.title, self.files = file.path.name, [file]
        times = np.unique(np.concatenate([seen_times(person) for person in people]))
        breaks = np.flatnonzero(np.diff(times) > people[0].longest_step) + 1
        self._spans = [(some[0], some[-1] + people[0].step) for some in np.split(times, breaks) if len(some)]
        self._absence = absence_of(file, times, duration)

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for start, end in self._spans:
            bar = span_box(axis, start, end, box.top(), box.height() - 1)
            draw_block(painter, bar, theme.colour("bar"), theme.colour("text"), "3D pose")
        draw_words(painter, box, theme.colour("muted"), self._absence)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget("", slides=self.files[0])


class UntimedTextLane(Lane):
    """Words about the whole clip. A dashed outline tells it from a timed block."""

    def __init__(self, title: str, words: str) -> None:
        self.title, self.words = title, words
        self.about = f"{title}, for the whole clip:\n{words}"

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        painter.setPen(QPen(theme.colour("handle"), 1, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
        draw_words(painter, box, theme.colour("text"), self.words)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget(self.about)
