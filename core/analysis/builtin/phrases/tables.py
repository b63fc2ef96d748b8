"""Decides what is compared, and writes up the phrases and the themes as tables of cards."""

from collections.abc import Sequence

import numpy as np

from cuelens.core.analysis.data import MODELS, AnalysisData, Respondent, runs_of
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.table import NO_ANSWERS, ONE_CLIP, JsonEntry, ResultTable
from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import TextKind
from cuelens.core.scoring.verdicts import FINAL

from .cards import NamedContrast, habit_line, theme_line
from .contrast import ECHO, LENGTH, RunAgainstRun, WrongAgainstRight
from .corpus import Corpus, read_reasons, read_replies, sample_questions
from .search import FoundHabits, find_habits
from .themes import LEAST_TEXTS, find_themes

_MOST_PHRASES, _MOST_OF_EACH_MODEL = 12, 3
_LEAST_REPLIES, _LEAST_SHARE = 8, 0.002  # that hold a phrase, for it to be tested
_LEAST_SAMPLE, _LEAST_SAMPLE_OF_ALL = 2000, 300  # questions, however long and many the replies are
_HABIT_RATIO = 1.5  # a model's habit is at least this many times as common as with the others
_NOTABLY_LONGER = 1.2
_USUAL_SHARE = 0.05  # the example with which a table says what could have been found
_CONTROL = "These are associations, and not causes. The chance that any is false is at most 5%, clustered by clip."
_THEMES = "Themes are descriptive groupings by wording, and not tested findings. A reply can be in several, or in none."


def _tables(data: AnalysisData) -> list[ResultTable]:
    first, second = (data.find(name) if name else None for name in (*data.request.runs, "", "")[:2])
    if first is None:
        first, second = second, None
    if first and second:
        return [*_between_runs(data, first, second), *_themes(data, first)]
    if first is None or (first.name == MODELS and len(first.runs) > 1):
        if len(data.models) > 1:
            return [_of_each_model(data), *_themes(data, None)]
        if not data.everyone:
            return [ResultTable("phrases", "Phrases", note=NO_ANSWERS), *_themes(data, None)]
        first = data.everyone[-1]
    corpus = _judged_replies(data, first)
    return [*_wrong_against_right(data, first, corpus), *_themes(data, first, corpus)]


def _judged_replies(data: AnalysisData, respondent: Respondent) -> Corpus:
    questions = sample_questions(data, respondent.runs, data.answered(respondent), _LEAST_SAMPLE)
    replies = read_replies(data, respondent.runs, questions)
    replies = replies.only(replies.is_wrong | replies.is_right)
    is_sample = len(questions) < len(data.answered(respondent))
    return Corpus(data.catalog, replies, max(LEAST_TEXTS, _LEAST_SHARE * len(replies.texts) / 2), is_sample)


def _wrong_against_right(data: AnalysisData, respondent: Respondent, corpus: Corpus) -> list[ResultTable]:
    name, wrong = respondent.name, int(corpus.texts.is_wrong.sum())
    title = f"{name}: phrases that go with wrong replies"
    if not 0 < wrong < corpus.size:
        note = f"This needs both wrong and right replies, and {name} has {wrong:,} and {corpus.size - wrong:,}."
        return [ResultTable("phrases", title, note=f"{note} Unjudged, stale and empty replies are neither.")]
    if not corpus.clips.any():
        return [ResultTable("phrases", title, note=ONE_CLIP)]
    comparison = NamedContrast(data, WrongAgainstRight(corpus, _least(corpus.size)), respondent)
    basis = f"The replies compared are {wrong:,} wrong and {corpus.size - wrong:,} right."
    return _both_sides(comparison, [title, f"{name}: phrases that go with right replies"], basis)


def _between_runs(data: AnalysisData, first: Respondent, second: Respondent) -> list[ResultTable]:
    if {run.row for run in first.runs} == {run.row for run in second.runs}:
        raise CueLensError(f"Choose two different runs, or {first.name} alone for its wrong replies against its right.")
    first, second = _without(first, second), _without(second, first)
    titles = [
        f"Phrases that {one.name} uses more than {other.name}" for one, other in ((first, second), (second, first))
    ]
    runs, shared = runs_of([first, second]), data.shared([first, second])
    questions = sample_questions(data, runs, shared, _LEAST_SAMPLE if len(runs) == 2 else _LEAST_SAMPLE_OF_ALL)
    replies = read_replies(data, runs, questions)
    is_first = np.isin(replies.runs, [run.row for run in first.runs])
    both = np.intersect1d(replies.questions[is_first], replies.questions[~is_first])
    if len(np.unique(data.catalog.clips[both])) < 2:
        note = ONE_CLIP if len(both) else "The two have replied to no question in common."
        return [ResultTable("phrases", titles[0], note=note)]
    least = _least(2 * len(both))
    corpus = Corpus(data.catalog, replies, least, len(questions) < len(shared))
    comparison = NamedContrast(data, RunAgainstRun(corpus, is_first, ~is_first, least), first, second)
    return _both_sides(comparison, titles, f"It pairs their replies to the same {len(both):,} questions.")


def _without(group: Respondent, other: Respondent) -> Respondent:
    """Returns a group, such as all models, without the run that it is set against."""
    rest = tuple(run for run in group.runs if run.row not in {other_run.row for other_run in other.runs})
    if len(rest) in (0, len(group.runs)):
        return group
    return Respondent.of(rest[0]) if len(rest) == 1 else Respondent(f"the other {_kinds(group)}", rest)


def _kinds(group: Respondent) -> str:
    return "people" if group.kind == "human" else "models"


def _both_sides(comparison: NamedContrast, titles: Sequence[str], basis: str) -> list[ResultTable]:
    """Returns a table for each side. Scripts get one list of both sides' phrases, strongest first.

    Whoever asks for only this table, as CSV does, gets both sides under one set of headings.
    """
    tables, contrast = [], comparison.contrast
    is_one_table = comparison.data.request.only_table == "phrases"
    for sign, title in zip((1, -1), titles, strict=True):
        result = find_habits(contrast, sign, _MOST_PHRASES, comparison.data.check_cancelled)
        table = _phrase_table(title, comparison.headings(sign))
        for habit in result.habits:
            line, entry = habit_line(comparison, habit, 1 if is_one_table else sign)
            table.lines.append(line)
            table.entries.append(entry)
        opening = [_CONTROL] if result.habits else ["No phrase stands out.", _detectable(comparison, sign)]
        if result.has_more:
            opening.append(f"Only {_MOST_PHRASES} of them are listed.")
        notes = [*opening, basis if sign > 0 else "", _sampled(contrast.corpus), *_left_out(comparison, sign, result)]
        table.note = " ".join(filter(None, notes))
        if table.lines or sign > 0 or LENGTH in result.left_out:
            tables.append(table)
    entries = sorted((entry for table in tables for entry in table.entries), key=_weakness)
    if is_one_table:
        both = _phrase_table(f"Phrases: {' against '.join(comparison.headings(1))}", comparison.headings(1))
        rows = sorted(
            (row for table in tables for row in zip(table.lines, table.entries, strict=True)),
            key=lambda row: _weakness(row[1]),
        )
        both.lines, both.entries = [line for line, _ in rows], entries
        both.note = next((table for table in tables if table.lines), tables[0]).note
        return [both]
    for table in tables:
        table.entries, entries = (entries, []) if table.lines else ([], entries)
    return tables


def _of_each_model(data: AnalysisData) -> ResultTable:
    """Returns each model's strongest habits against the other models."""
    everyone = Respondent.together(MODELS, data.models)
    answered = data.answered(everyone)
    questions = sample_questions(data, everyone.runs, answered, _LEAST_SAMPLE_OF_ALL)
    replies, least = read_replies(data, everyone.runs, questions), _least(2 * len(questions))
    corpus = Corpus(data.catalog, replies, least, len(questions) < len(answered))
    table = _phrase_table("Each model's habits, against the other models", ["Its replies", "The others'"])
    found, widest, without = [], None, []
    for model in data.models:
        data.check_cancelled()
        is_mine = replies.runs == model.runs[0].row
        shared = np.intersect1d(replies.questions[is_mine], replies.questions[~is_mine])
        habits = []
        if len(np.unique(data.catalog.clips[shared])) > 1:
            contrast = RunAgainstRun(corpus, is_mine, ~is_mine, least, searches=len(data.models))
            comparison = NamedContrast(data, contrast, model, _without(everyone, model), names_run=True)
            if widest is None or contrast.totals[1] > widest.contrast.totals[1]:
                widest = comparison
            habits = find_habits(contrast, 1, _MOST_OF_EACH_MODEL, data.check_cancelled, _HABIT_RATIO).habits
            found += [habit_line(comparison, habit) for habit in habits]
        if not habits:
            without.append(model.name)
    table.lines = [line for line, _ in sorted(found, key=lambda item: -item[1]["difference"])]
    table.entries = sorted((entry for _, entry in found), key=_weakness)
    if widest is None:
        notes = ["The models have too few questions in common to be compared."]
    elif found:
        notes = [_CONTROL, f"Each model has up to {_MOST_OF_EACH_MODEL}."]
        notes += [f"None stands out for {_listed(without)}."] if without else []
    else:
        notes = ["No phrase stands out.", _detectable(widest, 1)]
    hint = "Choose a run to set its wrong replies against its right ones."
    table.note = " ".join(filter(None, [*notes, _sampled(corpus), hint]))
    return table


def _phrase_table(title: str, headings: Sequence[str]) -> ResultTable:
    headings = [*headings, "Difference", "p", "Query"]
    return ResultTable("phrases", title, "Phrase", headings, opens_as="Replies with {line}", misses_are="wrong")


def _least(replies: int) -> float:
    return max(_LEAST_REPLIES, _LEAST_SHARE * replies)


def _weakness(entry: JsonEntry) -> tuple[float, float]:
    return entry["p"], -abs(entry["difference"])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _sampled(corpus: Corpus) -> str:
    if not corpus.is_sample:
        return ""
    return f"The study is large, so the shares are those of {corpus.size:,} replies, on clips drawn at random."


def _detectable(comparison: NamedContrast, sign: int) -> str:
    if sign < 0:
        return ""
    if (share := comparison.contrast.detectable_share(_USUAL_SHARE)) is None:
        return "There are too few replies, or too few clips, for even a large difference to show."
    one, other = comparison.side_words(1), comparison.side_words(-1)
    return f"A phrase in {share:.0%} of {one} and {_USUAL_SHARE:.0%} of {other} would usually have been found."


def _left_out(comparison: NamedContrast, sign: int, result: FoundHabits) -> list[str]:
    """Returns sentences on this side's length, and on the phrases that have a plainer cause."""
    contrast, sentences = comparison.contrast, []

    def such_as(cause: str) -> str:
        phrases = [phrase for phrase in result.left_out[cause][:6] if not contrast.corpus.spans_sentences(phrase)]
        return " and ".join(f"“{contrast.corpus.as_written(phrase)}”" for phrase in phrases[:2])

    longer, shorter = contrast.mean_length(sign), contrast.mean_length(-sign)
    if longer > _NOTABLY_LONGER * shorter or (LENGTH in result.left_out and round(longer) > round(shorter)):
        one, digits = comparison.side_words(sign), 0 if longer > 20 else 1
        sentences.append(f"On average, {one} are longer: {longer:,.{digits}f} words against {shorter:,.{digits}f}.")
    for cause in list(result.left_out)[:3]:
        why = {LENGTH: "length could account for", ECHO: "echoes the question or its options"}.get(cause)
        if examples := such_as(cause):
            sentences.append(f"Wording that {why or f'only goes with {cause}'} is left out, such as {examples}.")
    return sentences


def _themes(data: AnalysisData, respondent: Respondent | None, replies: Corpus | None = None) -> list[ResultTable]:
    if respondent is None or len(respondent.runs) > 1:
        note = "Choose one run to group its wrong replies, and the judges' reasons for them, into themes."
        return [ResultTable("themes", "Themes", note=note)]
    replies = replies or _judged_replies(data, respondent)
    reasons = Corpus(
        data.catalog, read_reasons(data, respondent.runs[0], replies.texts), LEAST_TEXTS, replies.is_sample
    )
    return [_theme_table(data, respondent, "reply", replies), _theme_table(data, respondent, "reason", reasons)]


def _theme_table(data: AnalysisData, respondent: Respondent, kind: TextKind, corpus: Corpus) -> ResultTable:
    name, texts = ("themes", "wrong replies") if kind == "reply" else ("reasons", "judges' reasons for wrong replies")
    headings = ["Questions", "Of wrong", "Of right", "Query"]
    table = ResultTable(name, f"{respondent.name}: themes of {texts}", "Theme", headings, opens_as="{line}")
    wrong = corpus.texts.is_wrong
    if not wrong.any():
        table.note = "It has no wrong reply." if kind == "reply" else "No judge gave a reason for a wrong reply."
        return table
    covered = np.zeros(corpus.size, bool)
    for theme in find_themes(corpus, kind, data.check_cancelled):
        if written := theme_line(data, respondent, kind, corpus, theme):
            table.lines.append(written[0])
            table.entries.append(written[1])
            covered |= theme.holds & wrong
    if not table.lines:
        table.note = (
            f"The {int(wrong.sum()):,} {texts} share no wording that sets them apart, beyond the questions' own."
        )
        return table
    notes = [_THEMES, f"They cover {int(covered.sum()):,} of {int(wrong.sum()):,} {texts}.", _sampled(corpus)]
    if data.request.verdicts != FINAL:
        notes.append(f"In their queries, wrong: goes by the {data.request.verdicts} verdicts.")
    table.note = " ".join(filter(None, notes))
    return table


ANALYSIS = Analysis(
    name="phrases",
    title="Phrases",
    section="Patterns",
    summary="wording that goes with wrong replies or with one run, and themes of wrong replies",
    table_names=("phrases", "themes", "reasons"),
    tables=_tables,
    needs=Needs(runs=(RunChoice("Run", "Each model"), RunChoice("against", "None")), verdicts=True),
    pools_datasets=True,
)
