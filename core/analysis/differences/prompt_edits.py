"""Describes how one prompt differs from another as a few short edits, which many questions have in common.

A question's own text and options are first replaced by placeholders. What remains is the run's template, with perhaps
some text that varies, such as subtitles. Edits with such text are then grouped by the words that they start with.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cuelens.core.formats.recorded_settings import without_secrets

QUESTION, OPTIONS = "{question}", "{options}"
_LETTER = r"[(\[]?(?:[A-Za-z]|\d{1,2})(?:[.):\]]{1,2}| -) *"
_MARKER = re.compile(rf"(?<!\w){_LETTER}")
_LETTERED_LINE = re.compile(rf"\n{_LETTER}(?P<text>.*)")
_SEGMENT_BREAK = re.compile(rf"\n|(?<=[.!?。！？])\s|({re.escape(QUESTION)}|{re.escape(OPTIONS)})")
_LONGEST_SEPARATOR = 12  # characters between two options of one list
_LONGEST_QUOTE = 70  # characters
_LEAST_SHARE = 0.1  # of the edits that start alike, which one must make up to be listed by itself
_LEAST_VARYING = 3  # different texts; fewer are each listed as they are


class EditKind(StrEnum):
    """What an edit does to the first run's prompt."""

    ADDS = "adds"
    REMOVES = "removes"
    REPLACES = "replaces"
    WORDING = "wording"  # one of the prompts has the question in other words
    OPTION_ORDER = "option_order"
    OPTION_STYLE = "option_style"
    SPACING = "spacing"


class PromptEdit(NamedTuple):
    """One difference between two prompts."""

    kind: EditKind
    removed: str = ""
    added: str = ""
    place: str = ""  # such as "before the question"

    @property
    def words(self) -> str:
        parts = differing_parts(self.removed, self.added)
        removed, added = (f"“{_shortened(without_secrets(text))}”" for text in parts)
        return {
            EditKind.ADDS: f"Adds {added} {self.place}".strip(),
            EditKind.REMOVES: f"Removes {removed} {self.place}".strip(),
            EditKind.REPLACES: f"{removed} becomes {added}",
            EditKind.WORDING: "Words the question differently",
            EditKind.OPTION_ORDER: "Lists the options in another order",
            EditKind.OPTION_STYLE: f"Options written as {removed} become {added}",
            EditKind.SPACING: "Only spaces or line breaks differ",
        }[self.kind]


class EditGroup(NamedTuple):
    """The questions that have one edit, or edits that are alike."""

    edit: PromptEdit  # where they are only alike, its texts end in "…"
    words: str
    questions: list[int]


class PromptTemplate(NamedTuple):
    """A prompt without its question's own words."""

    text: str
    order: tuple[int, ...] = ()  # the options' positions in the question, as the prompt lists them
    style: str = ""  # how its first two options are written, such as "(A) … ⏎ (B) …"

    @classmethod
    def of(cls, prompt: str, question: str, options: Sequence[str]) -> "PromptTemplate":
        start = prompt.rfind(question) if question else -1  # an earlier one is in a worked example or the subtitles
        if start >= 0:
            prompt = prompt[:start] + QUESTION + prompt[start + len(question) :]
        if len(options) < 2 or not all(options):
            return cls(prompt)
        found = _on_own_lines(prompt, options, start) or _lettered(prompt, options) or _unlettered(prompt, options)
        if not found:
            return cls(prompt)
        order, starts, text_starts, ends = zip(*found, strict=True)
        style = f"{prompt[starts[0] : text_starts[0]]}…{prompt[ends[0] : text_starts[1]]}…"
        return cls(prompt[: starts[0]] + OPTIONS + prompt[ends[-1] :], order, style.replace("\n", " ⏎ "))


# Where a prompt has one option: its position in the question, where its letter and its text start, and where it ends.
_ListedOption = tuple[int, int, int, int]


def _on_own_lines(prompt: str, options: Sequence[str], start: int) -> list[_ListedOption]:
    """Does what `_lettered` does, several times as fast, for the usual list with a line for each option."""
    found: list[_ListedOption] = []
    end = -1
    for line in _LETTERED_LINE.finditer(prompt, start):
        if (text := line["text"]) not in options or (found and line.start() != end):
            return []
        end = line.end()
        found.append((options.index(text), line.start() + 1, line.start("text"), end))
    return found if len(found) == len(options) == len({option[0] for option in found}) else []


def _lettered(prompt: str, options: Sequence[str]) -> list[_ListedOption]:
    """Returns the last whole list of the options in which each follows a letter or a number, or else nothing."""
    longest_first = sorted(enumerate(options), key=lambda option: -len(option[1]))
    whole: list[_ListedOption] = []
    current: dict[int, _ListedOption] = {}
    reached = 0
    for marker in _MARKER.finditer(prompt):
        if marker.start() < reached:
            continue
        if len(current) == len(options) or marker.start() - reached > _LONGEST_SEPARATOR:
            current = {}
        start = marker.end()
        for position, text in longest_first:
            if position not in current and prompt.startswith(bare := text.rstrip(".") or text, start):
                end = start + len(text if prompt.startswith(text, start) else bare)
                if not (prompt[end : end + 1].isalnum() and bare[-1].isascii()):
                    current[position], reached = (position, marker.start(), start, end), end
                    break
        if len(current) == len(options):
            whole = list(current.values())
    return whole


def _unlettered(prompt: str, options: Sequence[str]) -> list[_ListedOption]:
    """Returns the options if the prompt has them all next to each other, as in "joy, anger, fear", or else nothing."""
    remaining, spans = prompt, []
    for position, text in sorted(enumerate(options), key=lambda option: -len(option[1])):
        if (start := remaining.rfind(text)) < 0:
            return []
        end = start + len(text)
        remaining = remaining[:start] + "\0" * len(text) + remaining[end:]
        spans.append((start, end, position))
    spans.sort()
    if not all(0 < start - end <= _LONGEST_SEPARATOR for (_, end, _), (start, _, _) in pairwise(spans)):
        return []
    return [(position, start, start, end) for start, end, position in spans]


def edits_between(first: PromptTemplate, second: PromptTemplate) -> list[PromptEdit]:
    """Returns the edits that turn the first of two different prompts into the second. There is at least one."""
    old_start, old_question, old_end = first.text.partition(QUESTION)
    new_start, new_question, new_end = second.text.partition(QUESTION)
    if old_question and new_question:
        edits = [
            *_text_edits(old_start, new_start, "before the question"),
            *_text_edits(old_end, new_end, "after the question"),
        ]
    else:
        edits = list(_text_edits(first.text, second.text, ""))
    if first.order and second.order:
        if first.order != second.order:
            edits.append(PromptEdit(EditKind.OPTION_ORDER))
        if first.style != second.style:
            edits.append(PromptEdit(EditKind.OPTION_STYLE, first.style, second.style))
    if not edits and first.text == second.text:  # the options' letters or full stops differ after the first two
        return [PromptEdit(EditKind.REPLACES, OPTIONS, f"{OPTIONS}, with other letters or punctuation")]
    return edits or [PromptEdit(EditKind.SPACING)]


@lru_cache(maxsize=256)
def _text_edits(first: str, second: str, place: str) -> tuple[PromptEdit, ...]:
    """Compares the parts of two templates that are at one place, sentence by sentence."""
    _, old_lines, new_lines, _ = _split_at_change(first.split("\n"), second.split("\n"))
    old_text, new_text = "\n".join(old_lines), "\n".join(new_lines)
    if old_text.strip() and new_text.strip():
        old, new = _segments(old_text), _segments(new_text)
        changes = [
            (" ".join(old[old_start:old_end]), " ".join(new[new_start:new_end]))
            for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        ]
    else:
        changes = [(" ".join(old_text.split()), " ".join(new_text.split()))]
    edits = []
    for removed, added in changes:
        if removed == added:
            continue
        if not (removed and added):
            edits.append(PromptEdit(EditKind.ADDS if added else EditKind.REMOVES, removed, added, place))
        elif QUESTION in (removed, added):
            edits.append(PromptEdit(EditKind.WORDING))
        else:
            edits.append(PromptEdit(EditKind.REPLACES, removed, added))
    return tuple(edits)


def _segments(template: str) -> list[str]:
    """Splits a template into lines, sentences and placeholders, each with single spaces."""
    return [" ".join(words) for part in _SEGMENT_BREAK.split(template) if part and (words := part.split())]


class EditGrouper:
    """Joins the edits whose texts vary from clip to clip, so that a few groups describe all the questions."""

    def __init__(self, questions_by_edit: Mapping[PromptEdit, list[int]], clips: Sequence[int]) -> None:
        """`clips` has a number for the clip of each question."""
        self._questions, self._clips = questions_by_edit, clips
        self._groups: list[EditGroup] = []

    def groups(self) -> list[EditGroup]:
        """Returns all the groups, the commonest first. Each step passes on the edits that it did not group."""
        self._join_the_rest(self._join_by_opening(self._join_by_changed_words(self._questions)))
        return sorted(self._groups, key=lambda group: (-len(group.questions), group.words))

    def _join_by_changed_words(self, edits: Iterable[PromptEdit]) -> Iterator[PromptEdit]:
        """Joins edits that change the same words, although the sentences around those words vary."""
        for changed, alike in _by_key(edits, _changed_words).items():
            if len(alike) > 1:
                self._add(changed, alike)
            else:
                yield from alike

    def _join_by_opening(self, edits: Iterable[PromptEdit]) -> Iterator[PromptEdit]:
        """Lists an edit by itself if many clips have it, and joins the others that start with the same words."""
        for alike in _by_key(edits, _first_words).values():
            least, rare = max(2, _LEAST_SHARE * self._count_clips(alike)), []
            for edit in alike:
                if self._count_clips([edit]) >= least:
                    self._add(edit, [edit])
                else:
                    rare.append(edit)
            removed, added = _opening([edit.removed for edit in rare]), _opening([edit.added for edit in rare])
            if len(rare) > 1 and (_is_telling(removed) or _is_telling(added)):
                self._add(rare[0]._replace(removed=removed, added=added), rare)
            else:
                yield from rare

    def _join_the_rest(self, edits: Iterable[PromptEdit]) -> None:
        def without_texts(edit: PromptEdit) -> PromptEdit:
            return edit._replace(removed=edit.removed and "…", added=edit.added and "…")

        for common, unlike in _by_key(edits, without_texts).items():
            if len(unlike) >= _LEAST_VARYING:
                self._add(common, unlike, f"Text that varies. For example: {unlike[0].words}")
            else:
                for edit in unlike:
                    self._add(edit, [edit])

    def _add(self, edit: PromptEdit, members: Iterable[PromptEdit], words: str = "") -> None:
        questions = sorted({index for member in members for index in self._questions[member]})
        self._groups.append(EditGroup(edit, words or edit.words, questions))

    def _count_clips(self, edits: Iterable[PromptEdit]) -> int:
        return len({self._clips[index] for edit in edits for index in self._questions[edit]})


def _by_key(edits: Iterable[PromptEdit], key: Callable[[PromptEdit], PromptEdit]) -> dict[PromptEdit, list[PromptEdit]]:
    groups = defaultdict(list)
    for edit in edits:
        groups[key(edit)].append(edit)
    return groups


def _first_words(edit: PromptEdit) -> PromptEdit:
    return PromptEdit(edit.kind, edit.removed.partition(" ")[0], edit.added.partition(" ")[0], edit.place)


def _changed_words(edit: PromptEdit) -> PromptEdit:
    if edit.kind is not EditKind.REPLACES:
        return edit
    removed, added = map(" ".join, _split_at_change(edit.removed.split(), edit.added.split())[1:3])
    if removed and added:
        return PromptEdit(EditKind.REPLACES, removed, added)
    return PromptEdit(EditKind.ADDS if added else EditKind.REMOVES, removed, added, "within a sentence")


def _split_at_change(old: list[str], new: list[str]) -> tuple[list[str], list[str], list[str], list[str]]:
    """Returns the items that both lists start with, each list's own items, and the items that both end with."""
    start = end = 0
    most = min(len(old), len(new))
    while start < most and old[start] == new[start]:
        start += 1
    while start + end < most and old[-1 - end] == new[-1 - end]:
        end += 1
    return old[:start], old[start : len(old) - end], new[start : len(new) - end], old[len(old) - end :]


def _opening(texts: Sequence[str]) -> str:
    """Returns the text if all are equal, and else the words that they start with and "…"."""
    first, last = min(texts, default=""), max(texts, default="")  # in sorted order, these two have the least in common
    return first if first == last else " ".join([*_split_at_change(first.split(), last.split())[0], "…"])


def _is_telling(opening: str) -> bool:
    """Returns whether texts that start with these words do so by design, and not by chance."""
    return bool(opening) and (not opening.endswith("…") or opening.endswith(": …") or opening.count(" ") >= 3)


def differing_parts(first: str, second: str) -> tuple[str, str]:
    """Returns two texts as they are if they are short, and else with only a few words around where they differ."""
    before, old, new, after = _split_at_change(first.split(), second.split())
    if max(len(first), len(second)) <= _LONGEST_QUOTE or not (old or new):
        return first, second
    before = ["…", *before[-3:]] if len(before) > 3 else before
    after = [*after[:3], "…"] if len(after) > 3 else after
    return " ".join([*before, *old, *after]), " ".join([*before, *new, *after])


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1].rstrip()}…"
