"""Decides whether an answer is right. `assess` is the one place where a reply and its verdicts become a final outcome.

It works in two steps. `ReplyReader` reads the reply. `assess_reading` then sets that reading against the answer key,
and weighs the result against the verdicts of reviewers, result files and judges. Only the first step sees the reply or
the question's words, which lets `assessment_cache` cache the second.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cuelens.core.records import AS_IT_IS, Finish, Outcome, Question, Shown, Verdict, VerdictSource

from .extraction import OptionMatcher, Reading, read_reply
from .kinds import ANSWER_KINDS, AnswerKey, kind_of
from .kinds.free_text import equals_reference
from .rules_version import RULES_VERSION

_AUTHOR = f"rules {RULES_VERSION}"

# Where a source of verdicts is asked for, this names the verdict that counts.
FINAL = "final"
# What MMLA's rule reads from a reply with no label or several. Its metrics count each as a class.
NO_LABEL = ("unknown", "multi")
VERDICT_SOURCES = (FINAL, *(source.value for source in VerdictSource))

_HAS_CHANGED = "it answers other wording or other options, or was given on another stretch of video"
_NO_MAPPING = "the reference does not carry over clearly to a mirrored or reversed clip"
# If no source says right or wrong, the final outcome is the first of these that any source gives.
_MOST_TELLING = (Outcome.MISSING, Outcome.REFUSED, Outcome.JUDGE_FAILED, Outcome.UNPARSED, Outcome.UNJUDGED)
# The rules do not read an unfinished reply, since the part that is missing might have said otherwise.
_UNFINISHED = {
    Finish.LENGTH: Verdict(
        VerdictSource.RULES, Outcome.UNPARSED, _AUTHOR, reason="the reply was cut off at the token limit"
    ),
    Finish.FILTER: Verdict(VerdictSource.RULES, Outcome.REFUSED, _AUTHOR, reason="the service withheld the reply"),
}
_STALE = Verdict(VerdictSource.RULES, Outcome.STALE, _AUTHOR, reason=_HAS_CHANGED)
_NO_REPLY = Verdict(VerdictSource.RULES, Outcome.MISSING, _AUTHOR, reason="there is no reply")
_OPEN = Verdict(VerdictSource.RULES, Outcome.UNJUDGED, _AUTHOR, reason="an open answer needs a judge or a reviewer")
_OPEN_AND_TRANSFORMED = Verdict(VerdictSource.RULES, Outcome.UNJUDGED, _AUTHOR, reason=_NO_MAPPING)
_EQUAL = Verdict(VerdictSource.RULES, Outcome.RIGHT, _AUTHOR, reason="the reply is the reference, word for word")

# A matcher takes longer to make ready than a reply takes to read, and an import tries the same questions for each file.
_matcher_for = lru_cache(maxsize=1024)(OptionMatcher)


class Assessment(NamedTuple):
    """All that is known about whether one answer is right. `assess` makes it, and nothing changes it."""

    verdicts: tuple[Verdict, ...]  # every one, strongest source first
    by_source: dict[str, Verdict]  # the newest of each source that has any
    final: Verdict
    reading: str | None  # the answer that it counts as, such as an option's key: see `scoring.kinds`
    finish: Finish | None = None  # why the reply ended, where that is known

    def outcome(self, source: str) -> Outcome:
        """Returns the outcome by one source, or by FINAL."""
        if source == FINAL:
            return self.final.outcome
        if verdict := self.by_source.get(source):
            return verdict.outcome
        return Outcome.MISSING if self.final.outcome is Outcome.MISSING else Outcome.UNJUDGED

    def said(self, source: str) -> str | None:
        """Returns the option that a source read from the reply. A source that gave none borrows the rules' reading."""
        if source == FINAL:
            return self.reading
        verdict = self.by_source.get(source)
        return verdict and (verdict.reading or self.by_source[VerdictSource.RULES].reading)

    @property
    def unsure(self) -> bool:
        """Whether the judge is unsure of this answer, and no reviewer has judged it since."""
        judged = self.by_source.get(VerdictSource.JUDGE)
        return bool(judged and judged.unsure and not judged.retired and self.final.source is not VerdictSource.REVIEWER)

    @property
    def disputed(self) -> bool:
        """Whether reviewers differ on this answer, and none of them has settled it."""
        reviews = [
            verdict for verdict in self.verdicts if verdict.source is VerdictSource.REVIEWER and not verdict.retired
        ]
        return len({verdict.outcome for verdict in reviews}) > 1 and not any(verdict.settles for verdict in reviews)


def right_keys(question: Question) -> set[str]:
    """Returns the keys of the options that a right answer has."""
    return kind_of(question).right_keys(question)


def as_turned(question: Question, shown: Shown) -> Question:
    """Returns the question with the references for its clip as it was shown. There are none if they are in doubt."""
    if not shown.is_turned:
        return question
    return replace(question, references=kind_of(question).turned_references(question, shown))


def answer_key_of(question: Question, shown: Shown = AS_IT_IS) -> AnswerKey:
    kind, option_keys = kind_of(question), tuple([key for key, _ in question.options])
    if kind.needs_judge:  # its references are free text, and would only defeat the cache
        return AnswerKey(question.kind, option_keys, (), frozenset(), False)
    question = as_turned(question, shown)
    right = frozenset(kind.right_keys(question))
    return AnswerKey(question.kind, option_keys, question.references, right, shown.is_turned)


class ReplyReader:
    """Reads the replies to one question."""

    __slots__ = ("_kind", "_matcher", "_question")

    def __init__(self, question: Question) -> None:
        self._question, self._kind = question, kind_of(question)
        self._matcher = _matcher_for(question.options, question.text)

    def read(self, response: str, stale: bool, shown: Shown, finish: Finish | None) -> Reading | Verdict:
        """Returns the reply's reading. If the rules must not read it, returns their verdict, which says why."""
        if stale:
            return _STALE
        if finish in _UNFINISHED:
            return _UNFINISHED[finish]
        if not response.strip():
            return _NO_REPLY
        if self._kind.needs_judge:
            if shown.is_turned:
                return _OPEN_AND_TRANSFORMED
            return _EQUAL if equals_reference(self._question, response) else _OPEN
        if shown.order:
            return self._read_shuffled(response, shown.order)
        return self._kind.read(response, self._matcher)

    def _read_shuffled(self, response: str, order: tuple[str, ...]) -> Reading:
        """Reads a reply to shuffled options, and returns it with the keys that those options have in the study."""
        listed = self._question.shown_in(order).options
        reading = self._kind.read(response, OptionMatcher(listed, self._question.text))
        stored_keys = {option.key: key for option, key in zip(listed, order, strict=False)}
        key = reading.key and self._kind.with_keys(reading.key, stored_keys)
        reason = reading.reason if key == reading.key else f"{reading.reason}, shown to it as {reading.key}"
        denied = tuple(stored_keys[letter] for letter in reading.denied)
        return reading._replace(key=key, reason=reason, rival=stored_keys.get(reading.rival or ""), denied=denied)


def assess(
    question: Question,
    response: str,
    given: Sequence[Verdict] = (),
    stale: bool = False,
    shown: Shown = AS_IT_IS,
    finish: Finish | None = None,
) -> Assessment:
    """Returns an answer's assessment: the verdicts that are `given`, oldest first, with the rules' and the final one.

    `stale` says that the question's words, options or stretch of video have changed since it was answered.
    """
    reading = ReplyReader(question).read(response, stale, shown, finish)
    given = [with_option_key(verdict, question) for verdict in given]
    return assess_reading(reading, answer_key_of(question, shown), given, finish)


def rule_verdict(question: Question, response: str, shown: Shown = AS_IT_IS) -> Verdict:
    """Returns the rules' verdict alone, on a reply that is finished and not stale."""
    return assess(question, response, shown=shown).final


def assess_reading(
    reading: Reading | Verdict, answer_key: AnswerKey, given: Sequence[Verdict], finish: Finish | None
) -> Assessment:
    """Does the part of `assess` that follows reading. `reading` is what `ReplyReader.read` returned."""
    rules = reading if isinstance(reading, Verdict) else _score_reading(reading, answer_key)
    if not given:
        return Assessment((rules,), {VerdictSource.RULES: rules}, rules, rules.reading, finish)

    verdicts = [*given, rules]
    by_source: dict[str, Verdict] = {verdict.source: verdict for verdict in verdicts}
    final = _final_verdict(verdicts, rules)
    is_read = ANSWER_KINDS[answer_key.kind].picks_one and not (final.fault or _is_unmeant(final, rules))
    chosen = final.reading if is_read and (final.reading or "") in answer_key.option_keys else rules.reading
    ordered = tuple(verdict for source in VerdictSource for verdict in reversed(verdicts) if verdict.source is source)
    return Assessment(ordered, by_source, final, chosen, finish)


def _score_reading(reading: Reading, answer_key: AnswerKey) -> Verdict:
    """Returns the rules' verdict on a reading."""
    kind, key, reason = ANSWER_KINDS[answer_key.kind], reading.key, reading.reason
    check = None if key is None else kind.compare(key, answer_key)
    if key is None:
        outcome = Outcome.REFUSED if reading.refused else Outcome.UNPARSED
    elif check is None:
        outcome = Outcome.UNJUDGED
        reason = _NO_MAPPING if answer_key.is_transformed else kind.no_reference
    else:
        outcome = Outcome.RIGHT if check.is_right else Outcome.WRONG
        if check.note:
            reason += f"; {check.note}"
    if answer_key.is_transformed and outcome.scored:
        references = (" or " if kind.picks_one else ", ").join(answer_key.references)
        reason += f"; for the turned clip the reference is {references}"
    return Verdict(
        VerdictSource.RULES,
        outcome,
        _AUTHOR,
        key,
        reason,
        span=reading.span,
        rival=reading.rival,
        denied=reading.denied,
        closeness=check.closeness if check else None,
    )


def _final_verdict(verdicts: Sequence[Verdict], rules: Verdict) -> Verdict:
    """Returns the newest verdict of the strongest source that says right or wrong.

    A verdict that an importer derived from the benchmark authors' rule ranks below all others.
    """
    counted = [verdict for verdict in verdicts if not (verdict.retired or _is_luck(verdict, rules))]
    newest = {v.source: v._replace(outcome=Outcome.JUDGE_FAILED) if v.fault else v for v in counted}
    ranked = sorted(
        (newest[source] for source in VerdictSource if source in newest), key=lambda verdict: verdict.derived
    )
    for verdict in ranked:
        if verdict.outcome.scored:
            return verdict
    if rules.outcome is Outcome.STALE:
        return rules
    return min(ranked, key=lambda verdict: _MOST_TELLING.index(verdict.outcome))


def _is_luck(verdict: Verdict, rules: Verdict) -> bool:
    """Returns whether the benchmark authors' rule gives credit for an option that the reply denies, or to a refusal."""
    return verdict.outcome is Outcome.RIGHT and not verdict.fault and _is_unmeant(verdict, rules)


def _is_unmeant(verdict: Verdict, rules: Verdict) -> bool:
    """Returns whether the benchmark authors' rule read an option that the reply plainly did not choose."""
    return verdict.derived and (rules.outcome is Outcome.REFUSED or verdict.reading in rules.denied)


def with_option_key(verdict: Verdict, question: Question) -> Verdict:
    """Returns the verdict with its reading as an option's key. Judges write it in their own way, such as "B: left"."""
    if not verdict.reading or not kind_of(question).picks_one or verdict.retired or verdict.reading in NO_LABEL:
        return verdict
    key = read_reply(verdict.reading, question.options).key
    return verdict._replace(reading=key) if key and key != verdict.reading else verdict
