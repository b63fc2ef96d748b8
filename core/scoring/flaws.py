"""Detects replies that were cut off, and replies in which the model broke down, from their text alone.

The audit reports them, and asking uses them to see that a reply is unfinished or that a judge has failed.
"""

import re

from .extraction.cleaning import ends_in_thinking

_SPECIAL_TOKEN = re.compile(r"<[|｜][^<>]{1,40}[|｜]>|</?(?:s|pad|unk|eos|bos|end_of_turn)>|\[(?:PAD|UNK|SEP|CLS)\]")
_ANNOUNCES_ANSWER = re.compile(
    r"(?:\b(?:answer|option|choice)(?: (?:is|would be|should be)[*:]*|\**:)"
    r"|答案(?:[是为][:：]?|[:：])|\\boxed\{|<answer>)[\s*$(\[]*\Z",
    re.I,
)
_OPEN_END = re.compile(r"(?:[,，、(]|[a-z,] (?:the|an|of|and|or|but|because|their|(?:appear|seem)\w* (?:to|in)))\Z")
_CLOSED_END = re.compile(r"(?:[.!?…。！？}\]>)）」】|`$*\"'”’\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]|\b[A-Z])\Z")
_SENTENCE_BREAK = re.compile(r"(?<!\b[A-Z])[.!?][\s\"')*]+|[。！？\n]")
_GIVES_ANSWER = re.compile(
    r"\b(?i:answer|option|choice|conclusion)\b[^.\n]{0,40}?(?:\bis\b|:|\*\*)[\s:*]*+[^\n]{1,80}\Z|答案.{1,30}\Z"
    r"|\n\W*[A-Z][.:)] [^\n]{1,60}\Z"
)
_REPEATED_CHARACTER = re.compile(r"(\S)\1\1\1\1\1++")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_LINE_ART = frozenset("-=_*#~.:|+ \n\t─━═·…—")

_WORDY = 30  # characters from which a reply is more than a label
_LONG = 200  # and from which it is expected to end its sentences
_BARE_ANSWER = 25  # the most characters of a last line that is only the answer
_LONG_RUN = 20  # repeats of one character that count as a breakdown
_LONG_LOOP = 60  # the fewest characters that a loop fills
_PROBE = 24  # the length of the text that is searched for to find a loop's period
_REPEATS = 5  # the fewest turns of a loop


def cut_off(reply: str) -> str | None:
    """Returns why the reply seems to have been stopped before its end, or None. An example is "The answer is"."""
    if len(reply) < 3:
        return None
    if ends_in_thinking(reply):
        return "the thinking is never closed"
    tail = reply.rstrip()[-_LONG:]
    if tail.endswith("."):
        return None
    if _ANNOUNCES_ANSWER.search(tail[-40:]):
        return "it ends just before the answer"
    if (len(tail) >= _WORDY and _OPEN_END.search(tail[-20:])) or (len(tail) >= _LONG and _stops_short(tail)):
        return "it stops in the middle of a sentence"
    return None


def degenerate(reply: str) -> str | None:
    """Returns why the reply seems not to be language at all, or None. An example is "!!!!!!!!"."""
    if len(reply) < 6 and reply[:1].isalnum():
        return None
    text = (_SPECIAL_TOKEN.sub("", reply) if "<" in reply or "[" in reply else reply).strip()
    if not text:
        return "it holds only special tokens" if reply.strip() else None
    if text.count("\ufffd") * 3 >= len(text):
        return "it is mostly unreadable characters"
    if _has_repeated_character(text):
        return "one character is repeated"
    if not _ALPHANUMERIC.search(text):
        # One or two signs, such as "?" or "<=", can be an answer.
        return "it has no letters or digits" if len(text) > 2 and text.strip("?？") else None
    places = (len(text), len(text) * 3 // 4, len(text) // 2)
    return "it repeats itself in a loop" if any(_loops_at(text, end) for end in places if end >= _LONG_LOOP) else None


def _stops_short(tail: str) -> bool:
    """Returns whether the end of a long reply is neither the end of a sentence nor an answer."""
    if _CLOSED_END.search(tail[-2:]) or _GIVES_ANSWER.search(tail):
        return False
    line = tail.rpartition("\n")[2]
    # A few words on a line of their own are an answer, unless they start an entry in a list.
    return len(line) > _BARE_ANSWER or line.endswith(":") or line.lstrip().startswith(("-", "*")) or ". " in line


def _has_repeated_character(text: str) -> bool:
    # In a longer text only a long run counts, and that shows in every third character too.
    if len(text) >= 2 * _LONG_RUN and not _REPEATED_CHARACTER.search(text[:: _LONG_RUN // 6]):
        return False
    for repeat in _REPEATED_CHARACTER.finditer(text):
        fills_reply = 2 * len(repeat[0]) > len(text) and not repeat[1].isdecimal()
        is_line_art = repeat[1] in _LINE_ART and len(repeat[0]) < _LONG
        if fills_reply or (len(repeat[0]) >= _LONG_RUN and not is_line_art):
            return True
    return False


def _loops_at(text: str, end: int) -> bool:
    """Returns whether the text before `end` is one stretch, repeated over and over."""
    probe = text[end - _PROBE : end]
    earlier = text.rfind(probe, 0, end - 1)
    if earlier < 0 or _LINE_ART.issuperset(probe):
        return False
    period = end - _PROBE - earlier
    start = end - max(_LONG_LOOP, period * _REPEATS)
    return start >= 0 and text[start : end - period] == text[start + period : end]
