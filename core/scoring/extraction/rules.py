"""Reads a reply by trying the extraction rules in order, until one applies. The package's docstring lists the steps.

The rules that need no file of their own are here too: a made-up next turn, a correction, and why there is no answer.
"""

import re

from .cleaning import blank, clean, ends_in_thinking
from .courtesy import without_courtesies
from .keywords import PhraseFinder
from .letters import with_plain_labels
from .lists import accepted_by_list, without_copied_options
from .option_matcher import CAPITAL, OptionMatcher, ends_clause
from .other_languages import with_latin_letters
from .prose import in_prose, in_sentence
from .reply import LONGEST_SENTENCE, CleanedReply
from .results import Reading
from .stance import REFUSAL, REFUSAL_WORDS
from .stated import STATED, AnswerCue, after_cue, at_opening, cues_in, in_statement, on_own_line
from .tables import has_table, in_table, without_table
from .whole_reply import whole_reply

_WRAPPING = " \t\n.。!?:()[]{}\"'"
_USUAL_ENDING = re.compile(
    rf"(?:(?:Therefore, the|The) final answer is:?|\A(?:The answer is:?|Answer:)) +({CAPITAL})[.\s]*+\Z"
)
# The start of another question or turn of the conversation, which the model made up itself.
_NEXT_TURN = re.compile(
    r"\n[ \t]*+(?:(?:(?:New|Next) )?(?:Question|Q|Human|User|USER|问题)(?: ?\d+)? {0,4}:|user\n)|<\|im.start\|>"
    r"|\?\s{1,4}\(?A[.:)] "
)
_SECOND_THOUGHT = PhraseFinder(
    r"(?<![a-z] )\bactually\b|\b(?:but|it's) actually\b"
    r"|\b(?:wait(?=[,.!:]| -)|on second thoughts?|on reflection|correction|I meant?|sorry|scratch that"
    r"|reconsider\w*|I was wrong|my mistake|chang\w+ my)\b|不对|等等|更正",
    re.I,
)
_RESTATES = re.compile(
    r"(?:[ ,.!:-]|no\b|actually\b)*+(?:it|s?he|they)(?:'s| is| are| was| uses) (?:actually )?(?:the |his |her )?", re.I
)
_EDGE = 10_000  # characters that are read at each end of a runaway reply
_LONG_BLANK = 3000  # spaces


def read_by_rules(reply: str, matcher: OptionMatcher) -> Reading:
    """Reads a reply that is more than a bare letter or option."""
    text = matcher.without_echo(clean(reply))
    if matcher.letters:
        text = with_latin_letters(text)
    if reading := whole_reply(text, matcher, _WRAPPING):
        return reading
    if reading := _usual_ending(text, matcher):
        return reading
    if len(text) < _LONG_BLANK:
        return _read_in_full(reply, text, matcher)
    text, cuts = _with_short_blanks(_without_middle(text))
    return _read_in_full(reply, text, matcher).before_cuts(cuts)


def _read_in_full(reply: str, text: str, matcher: OptionMatcher) -> Reading:
    """Tries the rules that search the cleaned `text` of a reply."""
    cleaned = CleanedReply(without_courtesies(with_plain_labels(text, matcher), matcher), matcher)
    if cleaned.letters.has_any and (text := without_copied_options(cleaned.letters)) != cleaned.text:
        cleaned = CleanedReply(text, matcher)
    reading = _before_next_turn(cleaned) or _read_cleaned(cleaned)
    if reading and reading.key is not None:
        return reading
    if not reading and ends_in_thinking(reply):
        return Reading(None, "the reply ends while still thinking")
    return _no_answer(cleaned, reading)


def _usual_ending(text: str, matcher: OptionMatcher) -> Reading | None:
    """Reads the commonest endings. This is only a short cut: the full rules read them in the same way.

    Example [hand]: "She pulls the handle. The final answer is B." -> right hand
    """
    match = _USUAL_ENDING.search(text, max(0, len(text) - 60))
    if match and match[1] in matcher.letters and not _NEXT_TURN.search(text):
        return Reading(match[1], STATED, match.span(1))
    return None


def _without_middle(text: str) -> str:
    """Blanks the middle of a runaway reply, to bound the work. Its answer is near its start or its end."""
    start, end = len(text) - len(text.lstrip()) + _EDGE, len(text.rstrip()) - _EDGE
    return blank(text, start, end) if start < end else text


def _with_short_blanks(text: str) -> tuple[str, list[tuple[int, int]]]:
    """Shortens long runs of spaces, over which every search would go. Returns the cuts for `Reading.before_cuts`."""
    cuts = []
    while (start := text.find(" " * _LONG_BLANK)) >= 0:
        length = len(text) - start - len(text[start:].lstrip(" "))
        # What is left is still more than any rule looks across, and sentences end where they did.
        cut = (length - _LONG_BLANK) // LONGEST_SENTENCE * LONGEST_SENTENCE + LONGEST_SENTENCE
        text = text[:start] + text[start + cut :]
        cuts.append((start + 1, cut))
    return text, cuts


def _before_next_turn(reply: CleanedReply) -> Reading | None:
    r"""Reads only the first answer of a model that does not stop, and goes on to ask itself new questions.

    Example [hand]: "B\nQuestion: Which foot moves?\nAnswer: A" -> right hand
    """
    turn = _NEXT_TURN.search(reply.text)
    if not turn:
        return None
    first = CleanedReply(reply.text[: turn.start()], reply.matcher)
    return _announced(first, cues_in(first))


def _read_cleaned(reply: CleanedReply) -> Reading | None:
    from_table = None
    if has_table(reply) and not (from_table := in_table(reply)):
        reply = without_table(reply)
    cues = cues_in(reply)
    stated = _announced(reply, cues) or _closing_statement(reply, cues)
    return stated or on_own_line(reply) or from_table or _after_argument(reply, cues)


def _closing_statement(reply: CleanedReply, cues: list[AnswerCue]) -> Reading | None:
    """Reads a last sentence such as "The answer is that ...". A final answer that names no option is no answer.

    Example [mood]: "I think the answer is that the man is rather sad." -> sad
    Example [mood]: "He looks sad. Final answer: bored" -> no answer
    """
    for cue in cues:
        start, end = reply.sentence_from(cue.position)
        if cue.firm and start < end and not reply.text[end:].strip(_WRAPPING):
            stray = Reading(None, "the stated answer is not an option", (start, end)) if cue.final else None
            return in_sentence(reply, (start, end), "the stated answer") or stray
    return None


def _after_argument(reply: CleanedReply, cues: list[AnswerCue]) -> Reading | None:
    r"""Reads what a reply concludes after going through the options; failing that, its list; then its other sentences.

    Example [hand]: "A. Possible.\nB. Possible.\n\nOverall she uses the right hand." -> right hand
    """
    lists = [lines for lines in reply.lettered_lists if len(lines) > 1]
    if lists:
        after = in_prose(CleanedReply(blank(reply.text, 0, lists[-1][-1].end), reply.matcher))
        if reading := after if after and after.key else accepted_by_list(reply.letters, lists[-1]):
            return reading
        text = reply.text
        for lines in lists:
            text = blank(text, lines[0].start, lines[-1].end)
        reply = CleanedReply(text, reply.matcher)
    return next(filter(None, (in_statement(reply, cue) for cue in cues)), None) or in_prose(reply)


def _announced(reply: CleanedReply, cues: list[AnswerCue]) -> Reading | None:
    """Reads an answer after a cue or at the opening, or else the correction that follows it."""
    reading = after_cue(reply, cues) or at_opening(reply)
    return reading and (_corrected(reply, reading) or reading)


def _corrected(reply: CleanedReply, reading: Reading) -> Reading | None:
    """Reads what a reply says instead, if it thinks again after answering.

    Example [hand]: "A. Wait, I meant B." -> right hand
    Example [hand]: "A. Actually, option A is wrong." -> no answer
    """
    thoughts = list(_SECOND_THOUGHT.finditer(reply.text, reading.span[1])) if reading.span else []
    for thought in reversed(thoughts[-3:]):
        rest = CleanedReply(blank(reply.text, 0, thought.end()), reply.matcher)
        span = (thought.end(), len(rest.text))
        if correction := after_cue(rest, cues_in(rest)) or at_opening(rest):
            return correction
        correction = rest.read_only_letter(span, "the reply corrects itself")
        if correction and correction.span and ends_clause(rest.text, correction.span[1]):
            return correction
        if correction := _restated(rest, thought.end()):
            return correction
        if any(mention.key == reading.key and rest.denies(mention) for mention in rest.letters.named(*span)):
            return Reading(None, "the reply takes its answer back", thought.span())
    return None


def _restated(reply: CleanedReply, position: int) -> Reading | None:
    """Reads a correction that is given in an option's words.

    Example [mood]: "Sad. Wait, no, he is angry." -> angry
    """
    lead = _RESTATES.match(reply.text, position)
    words = lead and reply.matcher.written_at(reply.text, lead.end())
    return (
        reply.read_only_option([words], "the reply corrects itself")
        if words and ends_clause(reply.text, words.end)
        else None
    )


def _no_answer(reply: CleanedReply, reading: Reading | None) -> Reading:
    """Returns a reading without a key, which says why there is no answer and which options the reply denies.

    Example [mood]: "He is not sad." -> no answer
    Example [mood]: "He is sad and angry." -> no answer
    """
    whole = (0, len(reply.text))
    mentions = sorted(
        [*reply.matcher.mentions(reply.text, *whole), *reply.letters.named(*whole)], key=lambda m: m.start
    )
    asserted = {mention.key for mention in reply.asserted(mentions)}
    if reading and reading.refused:
        return reading
    denied = [mention for mention in mentions if mention.key not in asserted and reply.denies(mention)]
    keys = tuple(dict.fromkeys(mention.key for mention in denied))
    if reading:
        return reading._replace(denied=keys)
    if not asserted and reply.keywords & REFUSAL_WORDS and (refusal := REFUSAL.search(reply.text)):
        return Reading(None, "the reply declines to answer", refusal.span(), refused=True)
    if denied and not asserted:
        return Reading(None, "the reply only says what it is not", (denied[-1].start, denied[-1].end), denied=keys)
    several = len(asserted) > 1
    return Reading(None, "the reply names several options" if several else "the reply chooses no option", denied=keys)
