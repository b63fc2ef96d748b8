"""Tidies an open reply for the default judge, and chooses the part of a long one that the model reads."""

import re
from collections.abc import Sequence

from cuelens.core.scoring.extraction.cleaning import clean, without_echo

from .context import sentences
from .word_matching import NormalisedText, word_overlap

_LABEL = re.compile(r"\A\s*(?:(?:final )?answer *:)|<answer>", re.I)
# A model that cites its sources leaves marks such as "[1]", and a reply that has lost its markup may have "inParis2."
_FOOTNOTE = re.compile(r"\[\^?\d{1,2}\^?\]|(?:(?<=[a-z]{3})|(?<=[)\"]))[1-9⁰¹²³⁴-⁹]{1,3}(?=[.,](?!\d)|\Z)")
_YEAR_AND_FOOTNOTE = re.compile(r"(?<![\d.,])(1\d{3}|20\d\d)[1-9¹²³⁴-⁹]{1,3}(?=\.(?!\d))")
_LOST_SPACE = re.compile(r"\b([a-z]{2,})(?=[A-Z])")
_WORD = re.compile(r"\S{1,40}")  # a longer run of characters counts as several words
_WORDS_AT_EACH_END = 60
_WORDS_FOR_THE_MODEL = 50


def tidied(reply: str, question: str, references: Sequence[str]) -> str:
    """Returns a reply without its thinking, markup, footnotes and echo of the question, and without a long middle."""
    text = _without_middle(_LABEL.sub(" ", without_echo(clean(reply), question)))
    if text.strip(" .") in references:
        return text
    text = _FOOTNOTE.sub("", _LOST_SPACE.sub(r"\1 ", text)) or text
    if question.casefold().startswith("when") or "year" in question.casefold():
        text = _YEAR_AND_FOOTNOTE.sub(r"\1", text)
    return text


def passage_on(reference: NormalisedText, reply: NormalisedText, question: NormalisedText) -> NormalisedText:
    """Returns a short reply whole. Of a long one, it returns the sentence nearest to the reference and the two ends.

    The model's time grows with the length of the text, and it finds something to contradict in any long one.
    """
    if len(_WORD.findall(reply.text)) <= _WORDS_FOR_THE_MODEL:
        return reply
    parts = [reply.text[start:end] for start, end in sentences(reply.text)]
    nearest = max(range(len(parts)), key=lambda at: word_overlap(NormalisedText(parts[at]), reference, question))
    kept: dict[int, list[str]] = {}
    for at in dict.fromkeys((nearest, 0, len(parts) - 1)):
        words, room = _WORD.findall(parts[at]), _WORDS_FOR_THE_MODEL - sum(map(len, kept.values()))
        if len(words) <= room or not kept:
            kept[at] = words if len(words) <= room else words[: room // 2] + words[-room // 2 :]
    return NormalisedText(" ".join(word for at in sorted(kept) for word in kept[at]))


def _without_middle(text: str) -> str:
    """Returns only the two ends of a long reply. It gives its answer first or last, and mentions much else between."""
    words = list(_WORD.finditer(text))
    if len(words) > 2 * _WORDS_AT_EACH_END:
        text = f"{text[: words[_WORDS_AT_EACH_END - 1].end()]} ... {text[words[-_WORDS_AT_EACH_END].start() :]}"
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
