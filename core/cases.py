"""The one summary of a case, which the answers pane, the presenter, pages, figures and movies all show.

It holds the tally of options, the score, the stretch of the clip and the excerpt of a reply. Those who show a case
choose how much of it fits, and count nothing themselves.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

from .answer import Answer
from .answer_words import option_words
from .records import Clip, Edit, EditAction, EditTarget, Outcome, Question, Run, Status, Turn, VerdictSource
from .review.changes import Span
from .review.notes import Note, notes_in
from .review.reels import Slide, starred
from .scoring.verdicts import right_keys
from .study import Study, clips
from .study.answers import AnswerReader
from .text import count_of

NO_OPTION, REPEATS_DIFFER = "No option read", "Repeats differ"
GAP = " […] "
PAST_THE_END = "its interval starts after the clip's end, so the clip is not played."
_CONTEXT = 1.5  # seconds on either side of the question's interval
_AROUND_NOTES = 0.5  # seconds
LEAST_GAP = 1.0  # seconds. Less than this is not left out between two stretches
_LONGEST_WORD = 14  # characters, beyond which a cut falls inside the word, as it must in Chinese

TextSpan = tuple[int, int]  # where a part of a text starts and ends
Edge = TypeVar("Edge", int, float)  # of a span: a place in a text, or a time


class CaseScore(NamedTuple):
    """As in `cuelens score`, the total includes the unscored."""

    right: int
    total: int
    unscored: int

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> Self:
        counts = Counter(outcomes)
        scored = counts[Outcome.RIGHT] + counts[Outcome.WRONG]
        return cls(counts[Outcome.RIGHT], counts.total(), counts.total() - scored)

    def words(self, noun: str = "") -> str:
        """Such as "4 of 5 repeats right". It gives no number right where nothing is scored, and is empty for none."""

        def counted(number: int) -> str:
            return count_of(number, noun) if noun else f"{number:,}"

        if self.unscored == self.total:
            return f"{counted(self.total)} unscored" if self.total else ""
        right = f"{self.right:,} of {counted(self.total)} right"
        return f"{right}, {self.unscored:,} unscored" if self.unscored else right


@dataclass(frozen=True)
class RunSummary:
    """The answers of one model or person to one question. However many repeats there are, the run counts once."""

    answers: Sequence[Answer]  # one for each repeat

    @property
    def run(self) -> Run:
        return self.answers[0].run

    @cached_property
    def outcome(self) -> Outcome:
        """Right if most of the replies are, and else their commonest other outcome. `Catalog.codes` does the same."""
        counts = Counter(answer.assessment.final.outcome for answer in self.answers)
        del counts[Outcome.MISSING]
        right = counts.pop(Outcome.RIGHT, 0)
        if right > counts.total():
            return Outcome.RIGHT
        return max(Outcome, key=counts.__getitem__) if counts else Outcome.MISSING

    @cached_property
    def answer(self) -> Answer:
        """The repeat that stands for the run: it has the run's outcome and, of those, the commonest reading."""
        typical = [answer for answer in self.answers if answer.assessment.final.outcome is self.outcome]
        readings = Counter(answer.assessment.reading for answer in typical)
        return max(typical, key=lambda answer: (readings[answer.assessment.reading], _is_reviewed(answer)))

    @property
    def other_repeats(self) -> list[Answer]:
        return [answer for answer in self.answers if answer is not self.answer]

    @property
    def has_other_reviews(self) -> bool:
        return any(map(_is_reviewed, self.other_repeats))

    @property
    def repeats_score(self) -> CaseScore:
        return CaseScore.of(answer.assessment.final.outcome for answer in self.answers)

    @property
    def repeats_words(self) -> str:
        """It is empty for a run that answered once."""
        return self.repeats_score.words("repeat") if len(self.answers) > 1 else ""

    @cached_property
    def choice(self) -> str | None:
        """Where the tally counts it: an option's key, NO_OPTION or REPEATS_DIFFER. None if it has no reply to count."""
        readings = Counter(answer.assessment.reading for answer in self.answers if _is_tallied(answer)).most_common(2)
        if not readings:
            return None
        commonest, times = readings[0]
        is_tied = len(readings) > 1 and readings[1][1] == times
        if is_tied or (self.outcome.scored and commonest != self.answer.assessment.reading):
            return REPEATS_DIFFER
        return commonest or NO_OPTION


class TallyEntry(NamedTuple):
    """One entry of a tally."""

    words: str
    is_reference: bool
    runs: Sequence[Run] = ()  # the models and people who chose it
    share: float = 0.0  # of all who are counted
    is_listed: bool = True  # whether the question itself has it, as an option or a reference

    @property
    def who(self) -> list[str]:
        people = sum(run.is_human for run in self.runs)
        parts = ["Reference"] if self.is_reference else []
        if people:
            parts.append(count_of(people, "person", "people"))
        if models := len(self.runs) - people:
            parts.append(count_of(models, "model"))
        return parts


class PeopleGroup(NamedTuple):
    """People who gave the same answer, and got the same verdict."""

    key: str | None  # the option that they chose
    words: str  # that option, or else their own words, or else why they are not counted
    is_quoted: bool  # whether the words are their own
    outcome: Outcome
    runs: list[Run]


@dataclass(frozen=True)
class CaseSummary:
    row: int
    question: Question
    clip: Clip | None
    models: Sequence[RunSummary] = ()  # where there is little room, show the first few
    people: Sequence[RunSummary] = ()
    review_edits: Sequence[Edit] = ()  # the edits in force of the question itself
    caption: str = ""  # its reel's
    status: Status = Status.OPEN

    @classmethod
    def of(cls, row: int, question: Question, clip: Clip | None, answers: Iterable[Sequence[Answer]]) -> Self:
        """`answers` has each run's repeats."""
        runs = [RunSummary(repeats) for repeats in answers]
        models, people = [each for each in runs if not each.run.is_human], [each for each in runs if each.run.is_human]
        return cls(row, question, clip, models, people)

    @property
    def title(self) -> str:
        """Its task. It says if reviewers dropped the question, since the scores leave such questions out."""
        task = self.question.task
        return f"{task} (dropped question)".strip() if self.status is Status.DROPPED else task

    @property
    def tags(self) -> list[str]:
        """Those of the question itself."""
        return list(dict.fromkeys(edit.name for edit in self.review_edits if edit.action == EditAction.TAG))

    @property
    def notes(self) -> list[Note]:
        """Those on the question, and on its answers."""
        answers = [answer for each in (*self.models, *self.people) for answer in each.answers]
        return notes_in(self.review_edits) + [note for answer in answers for note in notes_on(answer)]

    def tally(self, most: int) -> tuple[list[TallyEntry], list[TallyEntry]]:
        """The options with who chose each, and those that are left over. An open question has only its references.

        With more than `most` options, those that are no reference and that nobody chose are left over.
        """
        question = self.question
        if not question.options:
            return [TallyEntry(reference, True) for reference in question.references], []
        counted = [each for each in (*self.people, *self.models) if each.choice is not None]

        def choice(key: str, words: str, is_reference: bool) -> TallyEntry:
            runs = [each.run for each in counted if each.choice == key]
            return TallyEntry(words, is_reference, runs, len(runs) / max(len(counted), 1))

        right, keys = right_keys(question), [key for key, _ in question.options]
        choices = [choice(key, option_words(question, key), key in right) for key in keys]
        choices += [TallyEntry(f"{text} (not an option)", True) for text in question.references if text not in keys]
        unlisted = (choice(words, words, False)._replace(is_listed=False) for words in (NO_OPTION, REPEATS_DIFFER))
        choices += [entry for entry in unlisted if entry.runs]
        if len(keys) <= most:
            return choices, []
        return [entry for entry in choices if entry.who], [entry for entry in choices if not entry.who]

    def people_groups(self) -> list[PeopleGroup]:
        """The commonest first. For a question with options, it agrees with the tally."""
        groups: dict[tuple[str | None, str, bool, Outcome], list[Run]] = {}
        for person in self.people:
            groups.setdefault((*self._said_by(person), person.outcome), []).append(person.run)
        return sorted((PeopleGroup(*said, runs) for said, runs in groups.items()), key=lambda said: -len(said.runs))

    def _said_by(self, person: RunSummary) -> tuple[str | None, str, bool]:
        if person.choice is None:
            return None, "no reply" if person.outcome is Outcome.MISSING else "stale", False
        if person.choice == REPEATS_DIFFER:
            return None, REPEATS_DIFFER.lower(), False
        if person.choice == NO_OPTION:
            return None, person.answer.response.strip(), True
        return person.choice, option_words(self.question, person.choice), False

    def interval(self, duration: float) -> Span | None:
        """The part of a clip of this length that the question is about. None if that lies past the clip's end."""
        start, end = self.question.start, self.question.end
        if start is None and end is None:
            return 0.0, duration
        # A clip that has been cut to the interval keeps the times of the video that it came from.
        is_cut_to_it = end is not None and duration <= end - (start or 0) + _CONTEXT
        return self.question.interval(duration) or ((0.0, duration) if is_cut_to_it else None)

    def stretches(self, duration: float) -> list[Span]:
        """The interval with some context, and the timed notes, in order. They never reach outside the clip."""
        if (interval := self.interval(duration)) is None:
            return []
        noted = [note.span for note in self.notes if note.span and note.span[0] <= duration]
        spans = [(interval[0] - _CONTEXT, interval[1] + _CONTEXT)]
        spans += [(start - _AROUND_NOTES, end + _AROUND_NOTES) for start, end in noted]
        return joined_spans(((max(start, 0.0), min(end, duration)) for start, end in spans), LEAST_GAP)

    def stretch(self, duration: float) -> Span | None:
        """From the start of its first stretch to the end of its last."""
        stretches = self.stretches(duration)
        return (stretches[0][0], stretches[-1][1]) if stretches else None

    def speech(self, turns: Iterable[Turn], duration: float) -> list[Turn]:
        """The turns of its stretches. Words that only overrun the recording itself are not cut off."""
        turns, found = list(turns), []
        for start, end in self.stretches(duration):
            heard = [turn for turn in turns if turn.start < end and turn.end > start]
            span = start, end
            if self.clip and self.clip.duration is None:
                span = start if start > 0 else -math.inf, end if end < duration else math.inf
            found += turns_within(heard, span)
        return found

    def covers_clip(self, duration: float) -> bool:
        """Whether its stretch is the whole clip, so that words without times belong to it."""
        has_interval = self.question.start is not None or self.question.end is not None
        return not has_interval or (duration > 0 and self.stretches(duration) == [(0.0, duration)])


def score_of(runs: Iterable[RunSummary]) -> CaseScore:
    return CaseScore.of(each.outcome for each in runs)


def notes_on(answer: Answer) -> list[Note]:
    """Without those of its question."""
    return notes_in(edit for edit in answer.review_edits if edit.target.run)


def slides_for(study: Study, rows: Sequence[int]) -> list[Slide]:
    """A starred question keeps the runs that it was starred with."""
    catalog = study.catalog
    stars = {slide.target.key: slide for slide in starred(catalog)}
    keys = catalog.keys_by_row
    return [stars.get(keys[row]) or Slide(EditTarget(*keys[row])) for row in rows]


def summarise(study: Study, slides: Sequence[Slide], runs: Sequence[Run] = ()) -> list[CaseSummary]:
    """With `runs`, those models in that order. Else a slide's own, or else all, with reviewed and wrong ones first."""
    with study.reading():
        catalog = study.catalog
        placed = [(row, slide) for slide in slides if (row := catalog.rows_by_key.get(slide.target.key))]
        reader = AnswerReader(study.db, [row for row, _ in placed])
        answers = reader.by_question(catalog.runs)
        found = []
        for row, slide in placed:
            stored = reader.questions[row]
            clip = clips.load(study, stored.clip) if stored.clip else None
            case = CaseSummary.of(row, stored.question, clip, answers[row].values())
            by_uid = {model.run.uid: model for model in case.models}
            chosen = [by_uid[uid] for uid in dict.fromkeys([run.uid for run in runs] or slide.runs) if uid in by_uid]
            models = chosen if chosen or runs else sorted(case.models, key=_most_telling)
            review_edits = reader.question_edits(row)
            found.append(
                replace(case, models=models, review_edits=review_edits, caption=slide.caption, status=stored.status)
            )
        return found


def _most_telling(model: RunSummary) -> tuple[bool, bool, bool]:
    is_silent = model.outcome in (Outcome.STALE, Outcome.MISSING)
    return not any(map(_is_reviewed, model.answers)), is_silent, model.outcome is Outcome.RIGHT


def _is_reviewed(answer: Answer) -> bool:
    return any(edit.target.run for edit in answer.review_edits)


def _is_tallied(answer: Answer) -> bool:
    """Whether it is a reply to the options as they stand. One that names none of them, or refuses, still is."""
    assessment = answer.assessment
    if assessment.final.outcome in (Outcome.MISSING, Outcome.STALE):
        return False
    return assessment.reading is not None or assessment.outcome(VerdictSource.RULES) is not Outcome.STALE


def joined_spans(spans: Iterable[tuple[Edge, Edge]], slack: float = 0.0) -> list[tuple[Edge, Edge]]:
    """In order. Those that overlap, or are no more than `slack` apart, become one."""
    found: list[tuple[Edge, Edge]] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1] + slack:
            found[-1] = found[-1][0], max(found[-1][1], end)
        else:
            found.append((start, end))
    return found


def turns_within(turns: Iterable[Turn], span: Span) -> list[Turn]:
    """The turns of speech in a stretch. One that crosses its edge is cut there, with its words."""
    return [_cut_turn(turn, span) for turn in turns if turn.start < span[1] and turn.end > span[0]]


def _cut_turn(turn: Turn, span: Span) -> Turn:
    start, end = max(turn.start, span[0]), min(turn.end, span[1])
    if (start, end) == (turn.start, turn.end):
        return turn
    text = turn.text
    # A word that the edge runs through is partly heard, so it stays.
    if places := _places_of_words(turn):
        heard = [at for word, at in zip(turn.words, places, strict=True) if word.start < span[1] and word.end > span[0]]
        first, last = (heard[0][0], heard[-1][1]) if heard else (0, 0)
    else:
        first, last = (round(len(text) * (time - turn.start) / (turn.end - turn.start)) for time in (start, end))
        first, last = _word_edge(text, first, -1), _word_edge(text, last, 1)
    words = ("…" if text[:first].strip() else "", text[first:last].strip(), "…" if text[last:].strip() else "")
    return Turn(start, end, turn.speaker, " ".join(filter(None, words)))


def _places_of_words(turn: Turn) -> list[TextSpan]:
    """Where each timed word stands in the turn's text. There are none if the text has other words than those."""
    places, end = [], 0
    for word in turn.words:
        if (start := turn.text.find(word.text, end)) < 0:
            return []
        places.append((start, end := start + len(word.text)))
    return places


class ExcerptPart(NamedTuple):
    """A piece of an excerpt."""

    text: str
    is_marked: bool = False
    is_gap: bool = False  # it stands for words that are left out


class ReplyExcerpt(NamedTuple):
    """A reply, with the places that matter in it."""

    text: str
    marked: Sequence[TextSpan]
    kept: Sequence[TextSpan]  # those that no cut takes away

    @classmethod
    def of(cls, answer: Answer, phrases: Sequence[str] = ()) -> Self:
        """Marks the phrases or, with none, the words that the rules read."""
        text, read = answer.response, answer.assessment.by_source[VerdictSource.RULES].span
        found = [places for phrase in phrases if (places := places_of(phrase, text))]
        by_default = [read] if read and not phrases else []
        marked = [place for places in found for place in places] or by_default
        # Where nothing was read, the answer is likeliest to be at the very start or the very end.
        ends = [(0, 0), (len(text.rstrip()),) * 2]
        return cls(text, marked, [places[0] for places in found] or ([read] if read else ends))

    def parts(self, context: int | None = None) -> list[ExcerptPart]:
        """The whole reply, or else the kept places with up to `context` characters on either side."""
        text = self.text
        reach = len(text) if context is None else context
        windows = joined_spans(
            [(_cut_at(text, start, -reach), _cut_at(text, end, reach)) for start, end in self.kept], 6
        )
        parts, reached, review_edits = [], 0, joined_spans(self.marked)
        for start, end in windows:
            if text[reached:start].strip():
                parts.append(ExcerptPart(GAP, is_gap=True))
            reached = start
            for first, last in ((max(first, start), min(last, end)) for first, last in review_edits):
                if first < last:
                    parts += [ExcerptPart(text[reached:first]), ExcerptPart(text[first:last], is_marked=True)]
                    reached = last
            parts.append(ExcerptPart(text[reached:end]))
            reached = end
        if text[reached:].strip():
            parts.append(ExcerptPart(GAP, is_gap=True))
        return [part for part in parts if part.text]

    def shortened(self, length: int) -> list[ExcerptPart]:
        """Cut to about this many characters."""
        return self.parts(None if len(self.text) <= length else length // 2)


def places_of(phrase: str, text: str) -> list[TextSpan]:
    """Whatever its case and spacing. Whole words, if it occurs as such, so that "B" does not light up "because"."""
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    if not pattern:
        return []
    whole = re.finditer(rf"(?<![^\W_]){pattern}(?![^\W_])", text, re.IGNORECASE | re.ASCII)
    inside = re.finditer(pattern, text, re.IGNORECASE) if len(phrase) > 2 or not phrase.isascii() else ()
    return [found.span() for found in list(whole) or inside]


def _cut_at(text: str, origin: int, reach: int) -> int:
    """So far from `origin`, drawn back to a space if one is near."""
    far = origin + reach
    if not 0 < far < len(text):
        return min(max(far, 0), len(text))
    back = range(far, origin, -1 if reach > 0 else 1)
    nearest = origin if len(back) < _LONGEST_WORD else far
    return next((at for at in back[:_LONGEST_WORD] if text[at].isspace()), nearest)


def _word_edge(text: str, place: int, direction: int) -> int:
    """The nearest space or end of the text in this direction, or else the place itself."""
    onward = range(place, place + direction * _LONGEST_WORD, direction)
    return next((at for at in onward if at in (0, len(text)) or text[at].isspace()), place)
