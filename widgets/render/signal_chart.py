"""Draws a case's signals and its tiers of labelled spans, for figures and movies."""

from cuelens.core.export.signal_lanes import ShownTier, SignalLanes
from cuelens.viewers.common import theme

from .blocks import Block, placed, rectangle, stack
from .text import StyledText
from .time_charts import TimeChart

PLOT_ROWS = 2  # a plot is as high as this many tiers


def signal_rows(
    lanes: SignalLanes, chart: TimeChart, places: list[int], left: float, height: float, gap: float
) -> Block:
    """Returns a row of this height for each tier, and a higher one for each plot, with dots for the models at `places`.

    The titles stand before the chart, which starts at `left`.
    """
    rows, room = [], left - gap * 2
    for tier in lanes.tiers:
        title = chart.style.typeset_name(tier.title, room)
        parts = [(0, (height - title.height) / 2, title), (left, 0, _tier(tier, chart, height))]
        rows.append(placed(parts)._replace(height=height))
    for plot in lanes.plots:
        about = chart.style.sized(0.9).typeset([StyledText(plot.about, "muted")], room)
        title, plot_height = (
            stack([chart.style.typeset_name(plot.title, room), about], 0),
            PLOT_ROWS * (height + gap) - gap,
        )
        rows.append(
            placed([(0, 0, title), (left, 0, chart.plot(plot, places, plot_height))])._replace(height=plot_height)
        )
    return stack(rows, gap)


def _tier(tier: ShownTier, chart: TimeChart, height: float) -> Block:
    """A label stands on its span, and may run on up to the next one."""
    least, style = chart.style.pixels / 4, chart.style.sized(0.9)
    spans = sorted((span for span in tier.spans if span.overlaps(*chart.span)), key=lambda span: span.start)
    starts = [min(chart.x(span.start), chart.width - least) for span in spans]
    bars, labels = [(0.0, 0.0, chart._replace(interval=None).ground(height))], []
    fill = theme.colour("accent", alpha=90)
    for span, start, following in zip(spans, starts, [*starts[1:], chart.width], strict=False):
        bars.append((start, 0, rectangle(max(chart.x(span.end) - start - 1, least), height, fill)))
        bars.append((start, 0, rectangle(least / 2, height, theme.colour("accent"))))
        if span.label and (room := following - start - 2 * least) > 2 * style.pixels:
            label = style.typeset([StyledText(" ".join(span.label.split()))], room)
            labels.append((start + 1.5 * least, (height - label.height) / 2, label))
    return placed([*bars, *labels])
