"""Draws the lanes of a question that is answered by a span of time, for figures and movies."""

from collections.abc import Sequence

from cuelens.core.case_spans import SpanLane
from cuelens.core.review.changes import Span
from cuelens.viewers.common import theme

from .blocks import Block, placed, rectangle, stack
from .text import StyledText
from .time_charts import TimeChart


def spans_axis(lanes: Sequence[SpanLane], duration: float) -> Span:
    """Returns the seconds to draw: the clip's or, without a clip, as many as the spans reach."""
    return 0.0, duration or max((bar.end for lane in lanes for bar in lane.bars), default=1.0)


def span_rows(lanes: Sequence[SpanLane], chart: TimeChart, left: float, height: float, gap: float) -> Block:
    """Returns a row of this height for each lane, with its title before the chart, which starts at `left`."""
    rows = []
    for lane in lanes:
        title = chart.style.typeset_name(lane.title, left - gap * 2)
        parts = [(0, (height - title.height) / 2, title), (left, 0, _lane(lane, chart, height))]
        rows.append(placed(parts)._replace(height=height))
    return stack(rows, gap)


def _lane(lane: SpanLane, chart: TimeChart, height: float) -> Block:
    """A crowd's spans are thin lines. Of a run's repeats, only the one that stands for it is drawn."""
    bars = lane.bars if lane.is_crowd or not lane.bars or lane.bars[0].answer is None else lane.bars[:1]
    pitch = height / len(bars) if lane.is_crowd and bars else 0.0
    parts, least = [(0.0, 0.0, chart.ground(height))], chart.style.pixels / 4
    edges = [(min(chart.x(bar.start), chart.width - least), chart.x(bar.end)) for bar in bars]
    for line, (start, end) in enumerate(edges):
        bar = rectangle(max(end - start, least), pitch * 0.7 or height, theme.colour(*lane.colour))
        parts.append((start, line * pitch, bar))
    words = lane.note
    if bars and not lane.is_crowd and (bars[0].end > chart.span[1] + 0.05 or bars[0].start < chart.span[0] - 0.05):
        words = f"{words} ({bars[0].start:.1f} to {bars[0].end:.1f} s)".strip()  # the chart does not show all of it
    if words:
        note = chart.style.sized(0.9).typeset([StyledText(words, "text" if bars else "muted")], chart.width * 0.8)
        before = min((start for start, _ in edges), default=0.0) - note.width - least
        after = max((end for _, end in edges), default=0.0) + least
        x = after if after + note.width <= chart.width else before
        if x < 0:
            x = chart.width - note.width - least
            parts.append((x - least, 0, rectangle(note.width + 2 * least, height, theme.colour("raised", alpha=225))))
        parts.append((x, (height - note.height) / 2, note))
    return placed(parts)
