"""Turns the marked-up text of subtitle cues into who says what.

Rolling captions, such as YouTube's automatic ones, show each line in several cues. Each line is read once, where it
first appears, and a line that is said twice stays twice.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cuelens.core.records import Turn, TurnNotes

_VOICE = re.compile(r"<v(?:\.[^\s<>]+)?\s++([^<>]*+)>")
_BREAK = re.compile(r"\\[Nn]|<br\s*+/?>", re.IGNORECASE)
_TAG = re.compile(
    r"</?(?:[cibusv]|lang|ruby|rt|font|span|em|strong)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{(?:\\[^{}]*|/?[ibu])\}",
    re.IGNORECASE,
)
# A dash or ">>" marks a new voice, and "Ana:", "[Ana]:" or "[SPEAKER_01]" names it.
_CHANGE = re.compile(r"(?P<arrows>>>+)\s*|[-–—](?![-\d])\s*")
_NAME = re.compile(
    r"[\[(](?P<bracketed>[^\[\]()]{1,40})[\])]\s*:\s*|[\[(](?P<numbered>speaker[ _]?\w{1,3})[\])]\s*"
    r"|(?P<plain>[^\W\d_][\w .'’#&-]{0,39}?)(?: ?\([^()]{1,30}\))?(?: ?:(?:\s+|$)|：\s*)",
    re.IGNORECASE,
)
_PARTICLES = frozenset({"de", "del", "der", "van", "von", "da", "di", "la", "le", "al", "bin", "and", "&"})
_NOT_NAMES = re.compile(
    r"(notes?|warning|caution|tip|hint|example|question|answer|step|chapter|part|episode|lesson|rule|number|source|title"
    r"|subtitles?|captions?|translation|translator|transcriber|reviewer|update|important|remember|reminder|attention"
    r"|summary|result|problem|solution|reason|fact|first|second|third|next|finally|also|and|but|so|now|well|okay|ok|yes"
    r"|no|look|listen|like|one|two|three|time|date|location|website|e-?mail|music|ps|注意|注|例如|比如)( [\w.]{1,5})?",
    re.IGNORECASE,
)
_WORD_TIME = re.compile(r"<\d+:[\d:.]+>")
_BRIEF = 0.1  # seconds. YouTube puts a cue of 10 ms between two lines, which holds the finished one.
_SENTENCE_ENDS = tuple(".?!…\"”')]♪-–—。？！")


class SubtitleCue(NamedTuple):
    """One subtitle, with its text as the file has it."""

    start: float
    end: float
    markup: str
    speaker: str = ""  # where the format has a place for it
    notes: TurnNotes = TurnNotes()


class _SubtitleLine(NamedTuple):
    """One line of a cue without markup, split where it may name its speaker."""

    change: str  # "-" or ">>" where a new voice is marked
    name: str  # what may be a speaker's name
    words: str  # what follows it
    whole: str


def turns_of(cues: Sequence[SubtitleCue]) -> list[Turn]:
    """Returns the turns in a file's cues.

    Speakers come from voice tags or the format's own field. Only in a file with neither are they taken from the words,
    as in "Ana: Hello".
    """
    cues = _without_rolled_lines(_without_highlight_repeats(cues))
    if any(cue.speaker or _VOICE.search(cue.markup) for cue in cues):
        return [turn for cue in cues for turn in _voices(cue)]
    return _turns_by_written_names(cues)


def _turns_by_written_names(cues: Sequence[SubtitleCue]) -> list[Turn]:
    """Returns the turns of cues that name their speakers in their words, or mark a new voice with "-" or ">>"."""
    lines = [[_split_line(text) for text in _plain_lines(cue.markup)] for cue in cues]
    names = _speaker_names([line for cue in lines for line in cue])
    turns: list[Turn] = []
    speaker = ""
    for cue, cue_lines in zip(cues, lines, strict=True):
        speeches: list[tuple[str, list[str]]] = []  # each speaker in the cue, with their lines
        dialogue = any(line.change for line in cue_lines[1:])
        for number, line in enumerate(cue_lines):
            named = line.name in names
            # A name holds until another voice is marked. A dash that opens a lone line may just carry a sentence on.
            changes = named or line.change == ">>" or (line.change == "-" and dialogue and bool(number or not speaker))
            if changes:
                speaker = line.name if named else ""
            if not speeches or (changes and (named or speeches[-1][0])):
                speeches.append((speaker, []))
            # A dash stays only where it alone shows that the voice changes, within one turn.
            marks_voice = line.change == ">>" or (line.change and speeches[0][0] and not speeches[-1][0])
            whole = line.whole.lstrip("->–— ") if marks_voice else line.whole
            speeches[-1][1].append(line.words if named else whole)
        turns += (Turn(cue.start, cue.end, name, text) for name, parts in speeches if (text := " ".join(parts).strip()))
    return turns


def _without_rolled_lines(cues: Sequence[SubtitleCue]) -> Sequence[SubtitleCue]:
    """Returns rolling captions, which show the last line again above each new one, with each line only once.

    Only a file that does so throughout is taken to roll, and even there a line that is said twice is kept twice.
    """
    marked_up = [[line for line in _BREAK.sub("\n", cue.markup).split("\n") if _plain_lines(line)] for cue in cues]
    lines = [[_plain_lines(line)[0] for line in cue_lines] for cue_lines in marked_up]
    following = []  # the positions of the cues that come straight after another
    brief = set()  # of those, the ones that only hold a finished line for a moment
    repeated = {}  # by position, how many of a cue's first lines the cue before had
    rolled = 0  # how many cues have a new line under a repeated one
    for index in range(1, len(cues)):
        cue, before, current = cues[index], lines[index - 1], lines[index]
        if not before or cue.start - cues[index - 1].end >= _BRIEF:
            continue
        following.append(index)
        if cue.end - cue.start < _BRIEF and _overlap(before, current):
            brief.add(index)
        if len(current) > 1:
            repeated[index] = _overlap(before, current[:-1])
            if repeated[index] and len(set(current)) > 1 and current != before:
                rolled += 1
    # Brief cues and word times are each a sign of rolling, and it takes two signs.
    signs = rolled + bool(brief) + any(_WORD_TIME.search(cue.markup) for cue in cues)
    if signs < 2 or (not brief and 3 * rolled < 2 * len(repeated)):
        return cues
    for index in following:
        # The last line may also linger, with nothing new under it.
        lingers = len(lines[index]) < len(lines[index - 1]) or index - 1 in brief
        is_spoken = cues[index].markup.startswith((" \n", "\n")) or _WORD_TIME.search(cues[index].markup)
        if index in brief or (lingers and not is_spoken and not repeated.get(index)):
            repeated[index] = _overlap(lines[index - 1], lines[index])
    new_lines = (cue_lines[repeated.get(index, 0) :] for index, cue_lines in enumerate(marked_up))
    return [cue._replace(markup="\n".join(new)) for cue, new in zip(cues, new_lines, strict=True) if new]


def _overlap(before: list[str], after: list[str]) -> int:
    """Returns how many lines end one cue and open the next. A screen holds no more than four."""
    counts = range(min(len(before), len(after), 4), 0, -1)
    return next((count for count in counts if before[-count:] == after[:count]), 0)


def _without_highlight_repeats(cues: Sequence[SubtitleCue]) -> list[SubtitleCue]:
    """Joins the cues in which Whisper writes one line again and again, each time with the next word underlined."""
    joined: list[SubtitleCue] = []
    underlined = -1  # where the line's last underlined word starts
    for cue in cues:
        underline = cue.markup.find("<u>")
        moves_on = underline > underlined or (underline < 0 <= underlined)
        if joined and moves_on and abs(cue.start - joined[-1].end) < _BRIEF and _is_same(cue, joined[-1]):
            joined[-1] = joined[-1]._replace(end=cue.end)
            underlined = max(underline, underlined)
        else:
            joined.append(cue)
            underlined = underline
    return joined


def _is_same(cue: SubtitleCue, other: SubtitleCue) -> bool:
    return cue.speaker == other.speaker and _plain_lines(cue.markup) == _plain_lines(other.markup)


def _voices(cue: SubtitleCue) -> Iterator[Turn]:
    """Yields a turn for each voice tag in a cue, and one for any words before the first."""
    parts = [cue.speaker, *_VOICE.split(cue.markup)]
    for speaker, markup in zip(parts[::2], parts[1::2], strict=True):
        text = " ".join(_plain_lines(markup))
        if speaker.strip() or text.strip("-– "):
            yield Turn(cue.start, cue.end, " ".join(html.unescape(speaker).split()), text, notes=cue.notes)


def _plain_lines(markup: str) -> list[str]:
    """Returns the lines of a cue's text without tags, character references or empty lines."""
    text = _TAG.sub("", _BREAK.sub("\n", markup)).replace("\\h", " ")
    # Only whole references: html.unescape alone would turn "R&regional" into "R®ional".
    text = re.sub(r"&#?\w{1,10};", lambda reference: html.unescape(reference[0]), text)
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def _split_line(text: str) -> _SubtitleLine:
    mark, rest = "", text
    if change := _CHANGE.match(text):
        mark, rest = ">>" if change["arrows"] else "-", text[change.end() :]
    match = _NAME.match(rest)
    if not match or (match["plain"] and not _is_like_a_name(match["plain"])):
        return _SubtitleLine(mark, "", rest, text)
    name = match["bracketed"] or match["numbered"] or match["plain"]
    return _SubtitleLine(mark, name.strip(), rest[match.end() :], text)


def _is_like_a_name(text: str) -> bool:
    """Returns whether the words before a colon could be a speaker's name."""
    words = text.split()
    if re.fullmatch(r"(speaker|spk)[ _-]?\w{1,3}", text, re.IGNORECASE):
        return True
    if len(words) > 4 or _NOT_NAMES.fullmatch(text) or any(len(word) > 5 and word.endswith(".") for word in words):
        return False
    if text.upper() == text.lower():  # a script without capitals
        longest = 4 if ord(text[0]) >= 0x4E00 else 14  # Chinese names are short
        return len(words) <= 2 and len(text) <= longest and text[-1] not in "说說道是"  # "says" or "is"
    return not text[0].islower() and all(not word[0].islower() or word in _PARTICLES for word in words)


def _speaker_names(lines: list[_SubtitleLine]) -> set[str]:
    """Returns the names that are speakers, and not just a word before a colon.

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
