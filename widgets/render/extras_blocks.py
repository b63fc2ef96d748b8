"""Lays out a case's extras for a figure or a movie: the joint plot, evidence, tries, notes and tags."""

from collections.abc import Sequence

from cuelens.core.answer_words import asked_words
from cuelens.core.cases import CaseSummary, RunSummary, notes_on
from cuelens.core.evidence.summary import EffectLabel, EvidenceSummary
from cuelens.core.export.curve_plot import CurvePlot
from cuelens.core.export.extras import try_result, try_title
from cuelens.core.locations import without_locations
from cuelens.core.review.notes import Note, notes_in
from cuelens.viewers.common import theme
from cuelens.viewers.video.evidence_overlay import effect_colour

from .blocks import Block, beside, flow, mark, picture, placed, rectangle, stack
from .case_text import quoted
from .clip_assets import ClipAssets
from .text import StyledText, TextStyle
from .time_charts import TimeChart

_MOST_LINES = 10  # of one paragraph
_STILL_LINES, _PLOT_LINES = 7.5, 3.5  # heights, in lines of text
_SHARPNESS = 2
INTERVAL_KEY = "The question's interval is shaded."


def plot_block(
    case: CaseSummary, places: Sequence[int], assets: ClipAssets, style: TextStyle, width: float
) -> Block | None:
    """Returns the joint plot with its title and its key, for the models at these places."""
    plot, stretch = assets.plot(case), case.stretch(assets.duration)
    if plot is None or stretch is None:
        return None
    chart = TimeChart(stretch, width, case.question.interval(assets.duration), style)
    parts = [style.typeset([StyledText(f"{plot.title} ", bold=True), StyledText(f"({plot.about})", "muted")], width, 2)]
    parts += dot_keys(case, [plot], places, style, width)
    curve = chart.plot(plot, places, _PLOT_LINES * style.line)
    return stack([flow(parts, width, style.pixels, 0), curve, chart.ends(INTERVAL_KEY if chart.interval else "")], 2)


def dot_keys(
    case: CaseSummary, plots: Sequence[CurvePlot], places: Sequence[int], style: TextStyle, width: float
) -> list[Block]:
    """Returns a key for each of the models at these places whose frames are dots on one of the plots."""
    keys, size = [], style.pixels / 2
    for number, place in enumerate(places):
        if any(plot.dots[place] for plot in plots):
            dot = rectangle(size, size, theme.colour("runs", number), radius=size / 2)
            name = style.typeset([StyledText(f"seen by {case.models[place].run.name}", "muted")], width - 2 * size)
            keys.append(placed([(0, (style.line - size) / 2, dot), (1.5 * size, 0, name)]))
    return keys


def extras_blocks(
    case: CaseSummary, models: Sequence[RunSummary], assets: ClipAssets, style: TextStyle, width: float
) -> list[list[Block]]:
    """Returns a section for each model's evidence, for its tries, and for the reviews. Each starts with its title."""
    sections = []
    for model in models:
        if model.evidence:
            sections.append(_evidence(case, model, model.evidence, assets, style, width))
        if model.tries:
            sections.append(_tries(case, model, style, width))
    if reviews := _reviews(case, models, style, width):
        sections.append([_title("From the reviewers", "", "muted", style, width), *reviews])
    return sections


def _title(words: str, remark: str, ink: str, style: TextStyle, width: float) -> Block:
    text = style.typeset([StyledText(f"{words} ", bold=True), StyledText(remark, ink)], width, 4)
    return stack([rectangle(width, 2, theme.colour("line")), text], style.pixels / 4)


def _evidence(
    case: CaseSummary, model: RunSummary, evidence: EvidenceSummary, assets: ClipAssets, style: TextStyle, width: float
) -> list[Block]:
    ink = "warning" if evidence.is_stand_in else "muted"
    blocks = [
        _title(f"Evidence of {model.run.name}", evidence.about, ink, style, width),
        _stills(evidence, assets, style, width),
        _lanes(case, evidence, assets, style, width),
        *(_labels(line, style, width) for line in evidence.words),
        style.sized(0.9).typeset([StyledText(evidence.key, "muted")], width, _MOST_LINES),
    ]
    for title, text in evidence.sentences:
        pieces = [StyledText(title and f"{title}: ", bold=True), StyledText(text)]
        blocks.append(style.typeset(pieces, width, 2 * _MOST_LINES))
    return [block for block in blocks if block.height]


def _stills(evidence: EvidenceSummary, assets: ClipAssets, style: TextStyle, width: float) -> Block:
    """Returns the painted frames side by side, each above its title and what has an effect in it."""
    if not evidence.stills:
        return Block(0, 0)
    gap, view, cells = style.pixels / 2, evidence.display.view, []
    room = (width + gap) / len(evidence.stills) - gap - 1
    bounds = room, _STILL_LINES * style.line
    for still in evidence.stills:
        if image := assets.painted(view, still, (round(bounds[0] * _SHARPNESS), round(bounds[1] * _SHARPNESS))):
            scale = min(bounds[0] / image.width(), bounds[1] / image.height())
            (time,) = assets.times_of(view, [still.frame])
            title = style.typeset([StyledText(still.title, bold=True), StyledText(f" at {time:.1f} s", "muted")], room)
            frame = picture(image, image.width() * scale, image.height() * scale)
            if (aside := room - frame.width - gap) > 9 * style.pixels:
                cells.append(beside([frame, stack([title, _labels(still.labels, style, aside)], 2)], gap))
            else:
                cells.append(stack([frame, title, _labels(still.labels, style, room)], 2))
    return beside((cell._replace(width=room) for cell in cells), gap)


def _labels(effects: Sequence[EffectLabel], style: TextStyle, width: float) -> Block:
    """Returns each name with its amount, on its colour."""
    pad, chips = style.pixels / 4, []
    for effect in effects:
        pieces = [StyledText(f"{effect.name} "), StyledText(effect.amount, bold=True)]
        text = style.typeset(pieces, width - 2 * pad, 4)
        if not effect.strength:
            chips.append(text)
            continue
        ground = rectangle(text.width + 2 * pad, text.height, effect_colour(effect.strength, 130), radius=pad)
        chips.append(placed([(0, 0, ground), (pad, 0, text)]))
    return flow(chips, width, pad, pad)


def _lanes(case: CaseSummary, evidence: EvidenceSummary, assets: ClipAssets, style: TextStyle, width: float) -> Block:
    """Returns the lanes along the whole clip, since a model may have seen frames far from the interval."""
    if not (evidence.lanes and assets.duration):
        return Block(0, 0)
    titles = [style.typeset([StyledText(lane.title, "muted")], width / 2) for lane in evidence.lanes]
    left = max(title.width for title in titles) + style.pixels / 2
    chart = TimeChart((0.0, assets.duration), width - left, case.question.interval(assets.duration), style)
    rows = [
        placed([(0, 0, title), (left, 0, chart.lane(lane, style.line))])
        for title, lane in zip(titles, evidence.lanes, strict=True)
    ]
    return stack([*rows, placed([(left, 0, chart.ends(INTERVAL_KEY if chart.interval else ""))])], style.pixels / 6)


def _tries(case: CaseSummary, model: RunSummary, style: TextStyle, width: float) -> list[Block]:
    blocks = [
        _title(f"Tries of {model.run.name}", "(asked again with a change, and not scored)", "muted", style, width)
    ]
    indent = style.pixels * 1.3
    for attempt in model.tries:
        outcome, asked = attempt.assessment.final.outcome, asked_words(case.question, attempt)
        opening = [
            StyledText(f"{without_locations(try_title(model, attempt))}. ", bold=True),
            StyledText(f"{try_result(case.question, model, attempt)} ", theme.outcome_key(outcome)),
            StyledText(asked and f"({asked}) ", "muted"),
            StyledText("“"),
        ]
        text = quoted(attempt, (), style, width - indent, 3, opening, [StyledText("”")])
        sign = mark(outcome, style.pixels * 0.88, style.line)
        blocks.append(placed([(0, 0, sign), (indent, 0, style.typeset(text, width - indent, _MOST_LINES))]))
    return blocks


def _reviews(case: CaseSummary, models: Sequence[RunSummary], style: TextStyle, width: float) -> list[Block]:
    """Returns a paragraph for each chosen note, and for the tags, of the question and of each answer that is shown."""
    subjects: list[tuple[str, Sequence[str], Sequence[Note]]] = [
        ("the question", case.tags, notes_in(case.review_edits))
    ]
    for run in (*models, *case.people):
        for answer in run.answers:
            name = f"{run.run.name}, repeat {answer.repeat}" if len(run.answers) > 1 else run.run.name
            subjects.append((name, answer.answer_tags, notes_on(answer)))
    lines = []
    for name, tags, notes in subjects:
        if tags and case.extras.tags:
            lines.append((f"Tags on {name}", ", ".join(tags)))
        for note in notes if case.extras.notes else ():
            by, when = note.author and f" by {note.author}", note.when and f" at {note.when}"
            lines.append((f"Note{by} on {name}{when}", note.text))
    return [
        style.typeset([StyledText(f"{about}: ", "muted"), StyledText(text)], width, _MOST_LINES)
        for about, text in lines
    ]
