"""Plans the passes that hide each turn of the transcript, and each word of the question and the options."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from cuelens.core.evidence.records import Omission, PassRole, PlannedPass
from cuelens.core.inference.prompts import fill_template, stock_wording, template_for
from cuelens.core.records import Turn

from .base import PassPlanner

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"  # with accents and Indic vowel signs
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTERS}(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_LETTERS})*")
_LONGEST_QUOTE = 60

TextSpan = tuple[int, int]  # of characters in the prompt


class WordPlanner(PassPlanner):
    """Puts "…" in place of one turn or one word at a time. Its controls add "…" where it replaces nothing."""

    def omissions(self) -> list[PlannedPass]:
        passes = list(self._turns())
        if self._question_span:
            passes += self._words(self._question_span, "")
        else:
            self.notes.append("The prompt words the question differently, so each of the prompt's words was left out.")
            return passes + self._words(self._body, None)
        return passes + [planned for key, span in self._options() for planned in self._words(span, key)]

    def controls(self) -> list[PlannedPass]:
        """One is amid the question's words, since breaking a sentence moves a model whichever word is hidden."""
        start, end = self._question_span or self._body
        gaps = [word.start() for word in _WORD.finditer(self.plan.prompt, start, end)][1:] or [end]
        middle = gaps[len(gaps) // 2]
        places = {len(self.plan.prompt): "after the prompt", start: "before the question", middle: "in the question"}
        return [
            self.planned(Omission(f"a gap {place}"), PassRole.CONTROL, hidden_text=(at, at))
            for at, place in places.items()
        ]

    @cached_property
    def _template(self) -> str:
        return self.setup.prompt or template_for(self.question, self.context.benchmark)

    @cached_property
    def _body(self) -> TextSpan:
        """Where the filled template lies. The title and the transcript come before it."""
        body = fill_template(self._template, self.question, self.plan.shown.order)
        start = self.plan.prompt.rindex(body)
        return start, start + len(body)

    @cached_property
    def _question_span(self) -> TextSpan | None:
        text = fill_template("{question}", self.question)
        # Where the template has a place for the question, a mark finds that place even if the words also occur earlier.
        marked = fill_template(self._template, replace(self.question, text="\0"), self.plan.shown.order)
        start = self.plan.prompt.find(text, self._body[0] + max(marked.find("\0"), 0))
        return (start, start + len(text)) if start >= 0 else None

    def _options(self) -> Iterator[tuple[str, TextSpan]]:
        """Yields each option's key in the study, and where its words are."""
        assert self._question_span
        question, order, prompt = self.question, self.plan.shown.order, self.plan.prompt
        study_keys = order or [key for key, _ in question.options]
        if not question.has_own_options:
            return
        position, lacking = self._question_span[1], []
        for (shown_key, text), key in zip(question.shown_in(order).options, study_keys, strict=True):
            lead_in = rf"(?<!\w){re.escape(shown_key)}\W{{1,5}}" if question.is_lettered else r"(?<!\w)"
            pattern = re.compile(rf"{lead_in}({re.escape(text)})(?!\w)")
            match = pattern.search(prompt, position) or pattern.search(prompt, self._body[0], self._question_span[0])
            if match is None:
                lacking.append(key)
                continue
            position = max(position, match.end())
            yield key, match.span(1)
        if lacking:
            self.notes.append(f"These options were not found in the prompt: {', '.join(lacking)}.")

    def _words(self, span: TextSpan, word_of: str | None) -> list[PlannedPass]:
        """Returns a pass for each word of a span. `word_of` is as `Omission` has it, and None for the whole prompt."""
        if word_of:
            place = f"option {word_of}" if self.question.is_lettered else "the labels"
            text = self.question.option_text(word_of) or ""
        else:
            place, text = ("the prompt", "") if word_of is None else ("the question", self.question.text)
        passes, in_study = [], _WORD.finditer(text)  # the prompt lacks such marks as "<video>"
        for word in _WORD.finditer(self.plan.prompt, *span):
            characters = next((other.span() for other in in_study if other[0] == word[0]), None)
            omission = Omission(f'"{word[0]}" in {place}', word_of=word_of, characters=characters)
            passes.append(self.planned(omission, hidden_text=word.span()))
        return passes

    def _turns(self) -> Iterator[PlannedPass]:
        """Yields a pass for each turn that is a line of the prompt, or else for each line of an untimed transcript."""
        prompt, position = self.plan.prompt, 0
        if not (self.setup.transcript or self.setup.prompt):  # a recorded prompt may hold the subtitles
            return
        interval = self.question.interval(math.inf) if self.setup.interval_only else None
        start, end = interval or (-math.inf, math.inf)
        limit = self._body[0] if self.setup.transcript else len(prompt)
        for turn in self.tracks.turns:
            if turn.text and turn.end > start and turn.start < end:
                line = re.compile(rf"^(?:{re.escape(turn.speaker)}: )?({re.escape(turn.text)})$", re.M)
                if match := line.search(prompt, position, limit):
                    position = match.end()
                    yield self.planned(turn_omission(turn), hidden_text=match.span(1))
        if self.setup.transcript and not position:
            heading = stock_wording("transcript").partition("{text}")[0]
            first = prompt.index(heading) + len(heading)
            for match in re.compile(r".+").finditer(prompt, first, prompt.index("\n\n", first)):
                yield self.planned(Omission(f"{quoted(match[0])} in the transcript"), hidden_text=match.span())


def turn_omission(turn: Turn) -> Omission:
    name = ": ".join(filter(None, [turn.speaker, turn.text and quoted(turn.text)])) or "speech"
    return Omission(name, round(turn.start, 4), round(turn.end, 4), person=turn.speaker or None)


def quoted(text: str) -> str:
    """Returns a text on one line and in quotation marks, shortened if it is long."""
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[: _LONGEST_QUOTE - 1]}…"'
