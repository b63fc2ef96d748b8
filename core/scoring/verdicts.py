"""The rule verdict, and how an answer's verdicts add up to a final one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cuelens.core.patterns import regex
from cuelens.core.records import AS_IT_IS, Finish, Kind, Outcome, Question, Shown, Verdict, VerdictSource
from cuelens.core.text import fold_text

from .extraction import Reading, read_reply
from .mirrored_references import transformed_references
from .rules_version import RULES_VERSION

_AUTHOR = f"rules {RULES_VERSION}"

FINAL = "final"
# What MMLA's rule reads from a reply with no label or several. Its metrics count each as a class.
NO_LABEL = ("unknown", "multi")
VERDICT_SOURCES = (FINAL, *(source.value for source in VerdictSource))

_STALE = "it answers other wording or other options, or was given on another stretch of video"
_NO_MAPPING = "the reference does not carry over clearly to a mirrored or reversed clip"
_NEEDS_SEVERAL = "it asks for several options or for their order, and the rules read only one option"
_ASKS_FOR_SEVERAL = regex(
    r"\b(?:all that (?:apply|are)"
    r"|(?:select|choose|pick|mark|tick|check|list) (?:all|every|both|(?:the )?(?:two|three|four))"
    r"|which (?:two|three|four)|one or more|more than one|multiple (?:answers|options|choices|correct)"
    r"|(?:in|what|which) (?:\w+ ){0,2}(?:order|sequence)\b(?! to)|(?:re)?(?:arrange|order|sort|rank) (?:the|these))\b"
    r"|多选|排序",
    re.I,
)
_MOST_TELLING = (Outcome.MISSING, Outcome.REFUSED, Outcome.JUDGE_FAILED, Outcome.UNPARSED, Outcome.UNJUDGED)
# The rules do not read an unfinished reply, since the part that is missing might have said otherwise.
_UNFINISHED = {
    Finish.LENGTH: Verdict(
        VerdictSource.RULES, Outcome.UNPARSED, _AUTHOR, reason="the reply was cut off at the token limit"
    ),
    Finish.FILTER: Verdict(VerdictSource.RULES, Outcome.REFUSED, _AUTHOR, reason="the service withheld the reply"),
}


class Assessment(NamedTuple):
    """All that is known about whether one answer is right."""

    verdicts: tuple[Verdict, ...]  # every one, strongest source first
    by_source: dict[str, Verdict]  # the newest of each source that has any
    final: Verdict
    reading: str | None  # the option that the answer counts as
    finish: Finish | None = None  # why the reply ended, where that is known

    def outcome(self, source: str) -> Outcome:
        if source == FINAL:
            return self.final.outcome
        if verdict := self.by_source.get(source):
            return verdict.outcome
        return Outcome.MISSING if self.final.outcome is Outcome.MISSING else Outcome.UNJUDGED

    def said(self, source: str) -> str | None:
        """What a source read from the reply. One that gave only right or wrong borrows the rules' reading."""
        if source == FINAL:
            return self.reading
        verdict = self.by_source.get(source)
        return verdict and (verdict.reading or self.by_source[VerdictSource.RULES].reading)

    @property
    def disputed(self) -> bool:
        own = [verdict for verdict in self.verdicts if verdict.source is VerdictSource.REVIEWER and not verdict.retired]
        return len({verdict.outcome for verdict in own}) > 1 and not any(verdict.settles for verdict in own)


def right_keys(question: Question) -> set[str]:
    """The references, and any option with the same text as one of them."""
    folded = [(key, fold_text(text)) for key, text in question.options]
    texts = [text for key, text in folded if key in question.references]
    return {key for key, text in folded if text in texts}


def needs_several(question: Question) -> bool:
    """Whether its references are needed together or in order, and are not alternatives of which any one is right."""
    if question.kind is Kind.OPEN or len(question.references) < 2:
        return False
    return _ASKS_FOR_SEVERAL.search(question.text) is not None


def rule_verdict(question: Question, response: str, shown: Shown = AS_IT_IS) -> Verdict:
    if not response.strip():
        return Verdict(VerdictSource.RULES, Outcome.MISSING, _AUTHOR, reason="there is no reply")
    if question.kind is Kind.OPEN:
        reason = _NO_MAPPING if shown.is_turned else "an open answer needs a judge or a reviewer"
        return Verdict(VerdictSource.RULES, Outcome.UNJUDGED, _AUTHOR, reason=reason)
    if needs_several(question):
        return Verdict(VerdictSource.RULES, Outcome.UNJUDGED, _AUTHOR, reason=_NEEDS_SEVERAL)
    reading = _read(question, response, shown.order)
    if shown.is_turned:
        question = replace(question, references=transformed_references(question, shown.mirrored, shown.backwards))
    key, reason = reading.key, reading.reason
    if key is None:
        outcome = Outcome.REFUSED if reading.refused else Outcome.UNPARSED
    elif key in question.references:
        outcome = Outcome.RIGHT
    elif right := right_keys(question):
        outcome = Outcome.RIGHT if key in right else Outcome.WRONG
    else:
        outcome, reason = Outcome.UNJUDGED, _NO_MAPPING if shown.is_turned else "none of the options is a reference"
    if shown.is_turned and outcome.scored:
        reason += f"; for the turned clip the reference is {' or '.join(question.references)}"
    return Verdict(
        VerdictSource.RULES,
        outcome,
        _AUTHOR,
        key,
        reason,
        span=reading.span,
        rival=reading.rival,
        denied=reading.denied,
    )


def _read(question: Question, response: str, order: tuple[str, ...]) -> Reading:
    """With the keys that the options have in the study, whatever letters they were shown under."""
    if not order:
        return read_reply(response, question.options, question.text)
    listed = question.shown_in(order).options
    reading = read_reply(response, listed, question.text)
    own = {option.key: key for option, key in zip(listed, order, strict=False)}
    key, rival = (own.get(letter or "") for letter in (reading.key, reading.rival))
    reason = reading.reason + f", shown to it as {reading.key}" * (key != reading.key)
    return reading._replace(key=key, reason=reason, rival=rival, denied=tuple(own[key] for key in reading.denied))


def assess(
    question: Question,
    response: str,
    given: Sequence[Verdict] = (),
    stale: bool = False,
    shown: Shown = AS_IT_IS,
    finish: Finish | None = None,
) -> Assessment:
    """Adds the rule verdict to those `given`, which come oldest first. `cases` must know all that it goes by."""
    if stale:
        rules = Verdict(VerdictSource.RULES, Outcome.STALE, _AUTHOR, reason=_STALE)
    elif finish in _UNFINISHED:
        rules = _UNFINISHED[finish]
    else:
        rules = rule_verdict(question, response, shown)
    if not given:
        return Assessment((rules,), {VerdictSource.RULES: rules}, rules, rules.reading, finish)

    verdicts = [with_option_key(verdict, question) for verdict in given] + [rules]
    by_source: dict[str, Verdict] = {verdict.source: verdict for verdict in verdicts}
    counted = [verdict for verdict in verdicts if not (verdict.retired or _is_luck(verdict, rules))]
    standing = {v.source: v._replace(outcome=Outcome.JUDGE_FAILED) if v.fault else v for v in counted}
    ranked = sorted((standing[source] for source in VerdictSource if source in standing), key=lambda v: v.derived)
    final = next((verdict for verdict in ranked if verdict.outcome.scored), None)
    if final is None:
        final = rules if stale else min(ranked, key=lambda verdict: _MOST_TELLING.index(verdict.outcome))
    is_read = not (final.fault or _is_unmeant(final, rules))
    names_an_option = is_read and question.option_text(final.reading or "") is not None
    ordered = tuple(verdict for source in VerdictSource for verdict in reversed(verdicts) if verdict.source is source)
    return Assessment(ordered, by_source, final, final.reading if names_an_option else rules.reading, finish)


def _is_luck(verdict: Verdict, rules: Verdict) -> bool:
    """Whether the authors' rule gives credit for an option that the reply denies, or to a refusal."""
    return verdict.outcome is Outcome.RIGHT and not verdict.fault and _is_unmeant(verdict, rules)


def _is_unmeant(verdict: Verdict, rules: Verdict) -> bool:
    return verdict.derived and (rules.outcome is Outcome.REFUSED or verdict.reading in rules.denied)


def with_option_key(verdict: Verdict, question: Question) -> Verdict:
    """Judges write what they read in their own way, such as "B: left"."""
    if not verdict.reading or not question.options or verdict.retired or verdict.reading in NO_LABEL:
        return verdict
    key = read_reply(verdict.reading, question.options).key
    return verdict._replace(reading=key) if key and key != verdict.reading else verdict
