"""A question and its answers in plain words, the same in the window and in exports."""

from collections.abc import Sequence

from ..formats.benchmarks import spelling
from ..formats.sampling import RULES
from ..records import Kind, Outcome, Question, Source, Verdict
from ..text import count_of, format_time
from .answers import Answer


def option_words(question: Question, key: str) -> str:
    text = question.option_text(key)
    return f"{key}. {text}" if question.kind is Kind.CHOICE and text is not None else key


def reference_words(question: Question) -> str:
    each = [option_words(question, key) for key in question.references]
    return " or ".join([*(words.removesuffix(".") for words in each[:-1]), *each[-1:]]) or "none"


def interval_words(start: float | None, end: float | None, decimals: int = 1) -> str:
    if start is None and end is None:
        return ""
    return f"{format_time(start or 0, decimals)} to {'the end' if end is None else format_time(end, decimals)}"


def about_words(question: Question) -> str:
    group = question.group if spelling(question.group) != spelling(question.task) else ""
    return " · ".join(filter(None, [group, question.task, question.key, interval_words(question.start, question.end)]))


def outcome_words(outcome: Outcome | None) -> str:
    return "not asked" if outcome is None else "no reply" if outcome is Outcome.MISSING else outcome.replace("_", " ")


def score_words(outcomes: Sequence[Outcome]) -> str:
    unscored = sum(not outcome.scored for outcome in outcomes)
    right = f"{outcomes.count(Outcome.RIGHT)} of {len(outcomes)} right" * (unscored < len(outcomes))
    return ", ".join(filter(None, [right, f"{unscored} unscored" * bool(unscored)]))


def headline(question: Question, answer: Answer) -> str:
    assessment = answer.assessment
    words = outcome_words(assessment.final.outcome).capitalize() + " (disputed)" * assessment.disputed
    return f"{words}: {option_words(question, assessment.reading)}" if assessment.reading else words


def verdict_words(verdict: Verdict) -> tuple[str, str]:
    """Who says what, and why."""
    notes = [
        verdict.author if verdict.source is not Source.RULES else "",
        "derived" * verdict.derived,
        f"not counted: {verdict.fault}" * bool(verdict.fault),
        "retired: the question has changed" * verdict.retired,
    ]
    who = verdict.source.capitalize() + f" ({', '.join(filter(None, notes))})" * any(notes)
    outcome = outcome_words(verdict.outcome) + ("" if verdict.score is None else f" ({verdict.score:g})")
    return f"{who}: {outcome}", ", ".join(filter(None, [verdict.reading and f"read {verdict.reading}", verdict.reason]))


def frames_words(answer: Answer) -> str:
    if sampling := answer.sampling:
        return f"Frames reconstructed: {f'{sampling.frames}, by ' * (sampling.rule in RULES)}{sampling.words}"
    if answer.frames is None:
        return "Frames not recorded"
    return f"Saw {count_of(len(answer.frames), 'frame')}" if answer.frames else "Saw no video"
