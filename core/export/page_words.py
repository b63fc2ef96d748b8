"""A case in words, for the page's template. All of it is plain text, which the template escapes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..formats.sampling import RULES
from ..records import Clip, Kind, Outcome, Question, Source, Verdict
from ..scoring.verdicts import right_keys
from ..study.answers import Answer
from ..study.edits import Act
from ..text import count_of, fold, format_time
from .exhibits import Exhibit

_ALL_SHOWN = 8  # of more options than this, those that nobody chose share a line
_FOLDERS = re.compile(r"(?<![^\s(,])(?:~?/|[A-Za-z]:\\)(?:[^/\\,+:]+[/\\])+")


class Choice(NamedTuple):
    words: str
    is_reference: bool
    answers: list[Answer]
    share: float

    @property
    def who(self) -> list[str]:
        people = sum(answer.run.is_human for answer in self.answers)
        models = len(self.answers) - people
        counts = count_of(people, "person", "people") * bool(people), count_of(models, "model") * bool(models)
        return list(filter(None, ["Reference" * self.is_reference, *counts]))


def without_folders(text: str) -> str:
    """A local model or judge may be known by its path, and errors may name one."""
    return _FOLDERS.sub("", text)


def option(question: Question, key: str) -> str:
    text = question.option_text(key)
    return key if text is None or question.kind is not Kind.CHOICE else f"{key}. {text}"


def about(question: Question) -> str:
    group = question.group * (fold(question.group) != fold(question.task))
    interval = ""
    if question.start is not None or question.end is not None:
        end = "the end" if question.end is None else format_time(question.end, 1)
        interval = f"{format_time(question.start or 0, 1)} to {end}"
    return " · ".join(filter(None, [group, question.task, question.key, interval]))


def tally(exhibit: Exhibit) -> tuple[list[Choice], list[str]]:
    """The options with who chose each, and the rest of a long list of options."""
    question = exhibit.question
    if not question.options:
        return [Choice(reference, True, [], 0) for reference in question.references], []
    answers = [a for a in (*exhibit.people, *exhibit.models) if a.assessment.final.outcome is not Outcome.MISSING]

    def choice(words: str, is_reference: bool, key: str | None) -> Choice:
        own = [answer for answer in answers if answer.assessment.reading == key]
        return Choice(words, is_reference, own, len(own) / max(len(answers), 1))

    right, keys = right_keys(question), [key for key, _ in question.options]
    choices = [choice(option(question, key), key in right, key) for key in keys]
    choices += [Choice(f"{text} (not an option)", True, [], 0) for text in question.references if text not in keys]
    choices += [unread] if (unread := choice("No option read", False, None)).answers else []
    shown = [own for own in choices if len(keys) <= _ALL_SHOWN or own.is_reference or own.answers]
    return shown, [own.words for own in choices if own not in shown]


def score(answers: Sequence[Answer]) -> str:
    outcomes = [answer.assessment.final.outcome for answer in answers]
    unscored = sum(not outcome.scored for outcome in outcomes)
    right = f"{outcomes.count(Outcome.RIGHT)} of {len(outcomes)} right" * (unscored < len(outcomes))
    return ", ".join(filter(None, [right, f"{unscored} unscored" * bool(unscored)]))


def outcome(value: Outcome) -> str:
    return "no reply" if value is Outcome.MISSING else value.replace("_", " ")


def headline(question: Question, answer: Answer) -> str:
    found = answer.assessment
    said = f": {option(question, found.reading)}" if found.reading else ""
    return outcome(found.final.outcome).capitalize() + " (disputed)" * found.disputed + said


def reply(answer: Answer) -> tuple[str, str, str]:
    """Before, within and after the words that the rules read."""
    start, end = answer.assessment.by_source[Source.RULES].span or (0, 0)
    return answer.response[:start], answer.response[start:end], answer.response[end:]


def verdict(given: Verdict) -> tuple[str, str]:
    """Who says what, and why."""
    author = "" if given.source is Source.RULES else without_folders(given.author)
    fault = given.fault and f"not counted: {given.fault}"
    asides = ", ".join(filter(None, [author, "derived" * given.derived, fault, "retired" * given.retired]))
    points = "" if given.score is None else f" ({given.score:g})"
    reason = without_folders(given.reason) if given.outcome is Outcome.JUDGE_FAILED else given.reason
    why = ", ".join(filter(None, [given.reading and f"read {given.reading}", reason]))
    return f"{given.source.capitalize()}{asides and f' ({asides})'}: {outcome(given.outcome)}{points}", why


def frames(answer: Answer) -> str:
    if sampling := answer.sampling:
        return "Frames reconstructed: " + f"{sampling.frames}, by " * (sampling.rule in RULES) + sampling.words
    if answer.frames is None:
        return "Frames not recorded"
    return f"Saw {count_of(len(answer.frames), 'frame') if answer.frames else 'no video'}"


def own_tags(answer: Answer) -> list[str]:
    """Without those of its question."""
    return list(dict.fromkeys(edit.name for edit in answer.marks if edit.action == Act.TAG and edit.target.run))


def clip_facts(clip: Clip | None) -> list[tuple[str, str]]:
    """What is known of the clip as a whole."""
    titles = {"speaker": "Speaker", "transcript": "Transcript", "speech_emotion": "Emotion", "caption": "Description"}
    fields = clip.fields if clip else {}
    return [(title, str(fields[name])) for name, title in titles.items() if fields.get(name)]
