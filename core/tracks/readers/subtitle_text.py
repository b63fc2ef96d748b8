"""From the marked-up text of subtitles to who says what."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cuelens.core.patterns import regex
from cuelens.core.records import Turn

_VOICE = regex(r"<v(?:\.[^\s<>]+)?\s++([^<>]*+)>")
_BREAK = regex(r"\\[Nn]|<br\s*+/?>", re.IGNORECASE)
_TAG = regex(
    r"</?(?:[cibusv]|lang|ruby|rt|font|span|em|strong)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{(?:\\[^{}]*|/?[ibu])\}",
    re.IGNORECASE,
)
# A dash or ">>" marks a new voice, and "Ana:", "[Ana]:" or "[SPEAKER_01]" names it.
_CHANGE = regex(r"(?P<arrows>>>+)\s*|[-–—](?![-\d])\s*")
_NAME = regex(
    r"[\[(](?P<bracketed>[^\[\]()]{1,40})[\])]\s*:\s*|[\[(](?P<numbered>speaker[ _]?\w{1,3})[\])]\s*"
    r"|(?P<plain>[^\W\d_][\w .'’#&-]{0,39}?)(?: ?\([^()]{1,30}\))?(?: ?:(?:\s+|$)|：\s*)",
    re.IGNORECASE,
)
_PARTICLES = frozenset({"de", "del", "der", "van", "von", "da", "di", "la", "le", "al", "bin", "and", "&"})
_NOT_NAMES = regex(
    r"(notes?|warning|caution|tip|hint|example|question|answer|step|chapter|part|episode|lesson|rule|number|source|title"
    r"|subtitles?|captions?|translation|translator|transcriber|reviewer|update|important|remember|reminder|attention"
    r"|summary|result|problem|solution|reason|fact|first|second|third|next|finally|also|and|but|so|now|well|okay|ok|yes"
    r"|no|look|listen|like|one|two|three|time|date|location|website|e-?mail|music|ps|注意|注|例如|比如)( [\w.]{1,5})?",
    re.IGNORECASE,
)
_WORD_TIME = regex(r"<\d+:[\d:.]+>")
_BRIEF = 0.1  # seconds. YouTube puts a cue of 10 ms between two lines, which holds the finished one.
_SENTENCE_ENDS = tuple(".?!…\"”')]♪-–—。？！")


class SubtitleCue(NamedTuple):
    start: float
    end: float
    markup: str
    speaker: str = ""  # where the format has a place for it


class _SubtitleLine(NamedTuple):
    change: str  # "-" or ">>" where a new voice is marked
    name: str  # what may be a speaker's name
    words: str  # what follows it
    whole: str


def turns_of(cues: Sequence[SubtitleCue]) -> list[Turn]:
    """Speakers come from voice tags or the format's own field. Only a file with neither has them in its words."""
    cues = _unrolled(_unhighlighted(cues))
    if any(cue.speaker or _VOICE.search(cue.markup) for cue in cues):
        return [turn for cue in cues for turn in _voices(cue)]
    lines = [[_line(text) for text in _plain_lines(cue.markup)] for cue in cues]
    names = _believable([line for cue in lines for line in cue])
    turns: list[Turn] = []
    speaker = ""
    for cue, its_lines in zip(cues, lines, strict=True):
        said: list[tuple[str, list[str]]] = []
        dialogue = any(line.change for line in its_lines[1:])
        for number, line in enumerate(its_lines):
            named = line.name in names
            # A name holds until another voice is marked. A dash that opens a lone line may just carry a sentence on.
            changes = named or line.change == ">>" or (line.change == "-" and dialogue and bool(number or not speaker))
            if changes:
                speaker = line.name if named else ""
            if not said or (changes and (named or said[-1][0])):
                said.append((speaker, []))
            # A dash stays only where it alone shows that the voice changes, within one turn.
            marks_voice = line.change == ">>" or (line.change and said[0][0] and not said[-1][0])
            said[-1][1].append(line.words if named else line.whole.lstrip("->–— ") if marks_voice else line.whole)
        turns += (Turn(cue.start, cue.end, name, text) for name, parts in said if (text := " ".join(parts).strip()))
    return turns


def _unrolled(cues: Sequence[SubtitleCue]) -> Sequence[SubtitleCue]:
    """Rolling captions show the last line again above each new one. Each line is kept once, where it first appears.

    Only a file that does so throughout is taken to roll, and even there a line that is said twice is kept twice.
    """
    marked = [[line for line in _BREAK.sub("\n", cue.markup).split("\n") if _plain_lines(line)] for cue in cues]
    lines = [[_plain_lines(line)[0] for line in its_lines] for its_lines in marked]
    follows = [at for at in range(1, len(cues)) if lines[at - 1] and cues[at].start - cues[at - 1].end < _BRIEF]
    carried = {at: _overlap(lines[at - 1], lines[at][:-1]) for at in follows if len(lines[at]) > 1}
    rolls = sum(count > 0 and len(set(lines[at])) > 1 and lines[at] != lines[at - 1] for at, count in carried.items())
    holds = {at for at in follows if cues[at].end - cues[at].start < _BRIEF and _overlap(lines[at - 1], lines[at])}
    has_word_times = any(_WORD_TIME.search(cue.markup) for cue in cues)
    needed = 0 if holds and has_word_times else 1 if holds or has_word_times else 2
    if rolls < needed or (not holds and 3 * rolls < 2 * len(carried)):
        return cues
    for at in follows:
        # The last line may also linger, with nothing new under it.
        lingers = len(lines[at]) < len(lines[at - 1]) or at - 1 in holds
        is_spoken = cues[at].markup.startswith((" \n", "\n")) or _WORD_TIME.search(cues[at].markup)
        if at in holds or (lingers and not is_spoken and not carried.get(at)):
            carried[at] = _overlap(lines[at - 1], lines[at])
    kept = ((cue, marked[at][carried.get(at, 0) :]) for at, cue in enumerate(cues))
    return [cue._replace(markup="\n".join(new)) for cue, new in kept if new]


def _overlap(before: list[str], after: list[str]) -> int:
    """Returns how many lines end one cue and open the next. A screen holds no more than four."""
    counts = range(min(len(before), len(after), 4), 0, -1)
    return next((count for count in counts if before[-count:] == after[:count]), 0)


def _unhighlighted(cues: Sequence[SubtitleCue]) -> list[SubtitleCue]:
    """Whisper can write a line once for each of its words, with that word underlined."""
    kept: list[SubtitleCue] = []
    underlined = -1  # where the line's last underlined word starts
    for cue in cues:
        at = cue.markup.find("<u>")
        moves_on = at > underlined or (at < 0 <= underlined)
        if kept and moves_on and abs(cue.start - kept[-1].end) < _BRIEF and _is_same(cue, kept[-1]):
            kept[-1] = kept[-1]._replace(end=cue.end)
            underlined = max(at, underlined)
        else:
            kept.append(cue)
            underlined = at
    return kept


def _is_same(cue: SubtitleCue, other: SubtitleCue) -> bool:
    return cue.speaker == other.speaker and _plain_lines(cue.markup) == _plain_lines(other.markup)


def _voices(cue: SubtitleCue) -> Iterator[Turn]:
    parts = [cue.speaker, *_VOICE.split(cue.markup)]
    for speaker, markup in zip(parts[::2], parts[1::2], strict=True):
        text = " ".join(_plain_lines(markup))
        if speaker.strip() or text.strip("-– "):
            yield Turn(cue.start, cue.end, " ".join(html.unescape(speaker).split()), text)


def _plain_lines(markup: str) -> list[str]:
    text = _TAG.sub("", _BREAK.sub("\n", markup)).replace("\\h", " ")
    # Only whole references: html.unescape alone would turn "R&regional" into "R®ional".
    text = re.sub(r"&#?\w{1,10};", lambda reference: html.unescape(reference[0]), text)
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def _line(text: str) -> _SubtitleLine:
    change = _CHANGE.match(text)
    rest = text[change.end() :] if change else text
    mark = "" if not change else ">>" if change["arrows"] else "-"
    if (found := _NAME.match(rest)) and (not found["plain"] or _is_like_a_name(found["plain"])):
        return _SubtitleLine(
            mark, (found["bracketed"] or found["numbered"] or found["plain"]).strip(), rest[found.end() :], text
        )
    return _SubtitleLine(mark, "", rest, text)


def _is_like_a_name(text: str) -> bool:
    words = text.split()
    if re.fullmatch(r"(speaker|spk)[ _-]?\w{1,3}", text, re.IGNORECASE):
        return True
    if len(words) > 4 or _NOT_NAMES.fullmatch(text) or any(len(word) > 5 and word.endswith(".") for word in words):
        return False
    if text.upper() == text.lower():  # a script without capitals
        return len(words) <= 2 and len(text) <= (4 if ord(text[0]) >= 0x4E00 else 14) and text[-1] not in "说說道是"
    return not text[0].islower() and all(not word[0].islower() or word in _PARTICLES for word in words)


def _believable(lines: list[_SubtitleLine]) -> set[str]:
    """The names that are speakers, and not just a word before a colon.

    That is so if it comes back, is in capitals or brackets, follows a mark for a new voice or opens the file; and once
    a file is known to name its speakers, if it opens a sentence.
    """
    counts = Counter(line.name for line in lines if line.name)
    punctuated = any(line.whole.endswith(_SENTENCE_ENDS) for line in lines)
    sure, likely = set(), set()
    for before, line in zip([None, *lines], lines, strict=False):
        if line.name:
            opens_sentence = before is None or before.whole.endswith(_SENTENCE_ENDS) or not line.words[:1].islower()
            marked = line.change or line.whole[0] in "[(" or line.name.isupper() or line.name[-1].isdigit()
            if marked or before is None or (counts[line.name] > 1 and opens_sentence):
                sure.add(line.name)
            elif opens_sentence or not punctuated:
                likely.add(line.name)
    return sure | likely if sure or 3 * len(likely) >= len(lines) else set()
