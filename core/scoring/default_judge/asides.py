"""Takes out of an open reply the things that it names in passing, beside the answer that it gives."""

import re

from .context import JudgeContext, clauses, without
from .word_matching import NormalisedText

_ASIDE = re.compile(
    r"\b(?:next to|beside|near|behind|past|in front of|under(?![^,]* name)|underneath"
    r"|after|before|about(?! \d)|instead of|unlike"
    r"|(?:looks?|looking|shaped|sounds?) like|resembl\w+|(?:mistaken|confused) (?:for|with)|similar to|disguised as"
    r"|(?<=picture )of|(?<=photo )of|(?<=photograph )of|(?<=drawing )of|(?<=painting )of|(?<=statue )of"
    r"|(?<=poster )of|(?<=size )of|(?<=shape )of)\b[^,;]*",
    re.I,
)
_LOOSE_END = re.compile(r"(?:[ ,]+(?:that|which|is|was|often|easily|the (?:size|shape)|in|with))*[ ,]*\Z", re.I)
_ASKS_OF_A_SETTING = r"\b(?:where|when|why|draw\w*|paint\w*|photograph\w*|depict\w*)\b|^how (?:many|much|long|old)"
_PREDICATE = re.compile(r"(?:what|which)\b.*?\b(?:is|was|does|did|are|were|do) (?:s?he|they|the \w+) (.+)")
_IDENTIFIES = re.compile(
    r"\b(?:(?:it|this|that|which|object|thing|answer)(?:'s| is| was| (?:\w+ ){1,2}be| looks)|so|therefore|thus|hence"
    r"|suggest\w*|indicat\w+|mim(?:es|ing|ick\w+)|pretend\w*|as if|imaginary|invisible|is what)\b|:",
    re.I,
)
_STATEMENT = re.compile(
    r"(?:(?:and|but|while|whereas) )?(?:the|his|her|their) (?P<subject>(?:[\w'-]+ ){1,3}?)"
    r"(?P<verb>is|was|are|were|has|looks|seems|feels|holds|wears|shows) (?P<rest>.+)",
    re.I,
)
# These are not other subjects, but sides of the one that is asked about.
_ASPECT = re.compile(
    r"\b(?:answer|object|thing|item|face|expression|emotion|mood|feeling|reaction|voice|tone|body|posture|eyes"
    r"|person|performer|mime|actor|name|result)",
    re.I,
)
_SAYS_ENOUGH = 3  # words, below which a clause is a bare answer


def without_asides(reply: str, context: JudgeContext) -> str:
    """Takes the book out of "He holds a cup next to a book", and the gun out of "a drill that looks like a gun"."""
    if context.asks(_ASKS_OF_A_SETTING):
        return reply
    dropped = []
    for start, end in clauses(reply):
        for aside in _ASIDE.finditer(reply, start, end):
            main = _LOOSE_END.sub("", reply[start : aside.start()])
            is_asked_for = aside[0].split()[0] != "of" and context.is_in_question_or_reference(aside[0].split()[0])
            is_vague = re.search(r"\b(?:it|this|something|object|thing|what|s?he|they)\Z", main, re.I)
            if (
                context.mentions_reference(aside[0])
                and not (is_asked_for or is_vague)
                and context.contradicts_references(main)
            ):
                dropped.append(aside.span())
    return without(reply, dropped)


def without_other_subjects(reply: str, context: JudgeContext) -> str:
    """Takes the scarf out of "His hat is blue and his scarf is red", if the question is about the hat."""
    statements = [match for span in clauses(reply) if (match := _STATEMENT.match(reply, *span))]
    on_topic = [match for match in statements if NormalisedText(match["subject"]).content <= context.question.content]
    others = [
        match
        for match in statements
        if context.mentions_reference(match["rest"])
        and not NormalisedText(match["subject"]).content & context.question.content
        and not _ASPECT.search(match["subject"])
        and any(match["verb"] == statement["verb"] for statement in on_topic)
    ]
    if others and not context.asks(r"^why\b") and context.contradicts_references(on_topic[-1][0]):
        return without(reply, [match.span() for match in others])
    return reply


def without_off_topic(reply: str, context: JudgeContext) -> str:
    """Takes the broom out of "She holds a bucket. A broom leans on the wall", if the question is what she holds."""
    predicate = _PREDICATE.match(context.question.folded)
    asked = NormalisedText(predicate[1]).content if predicate else frozenset()
    if not asked:
        return reply
    texts = {span: reply[slice(*span)] for span in clauses(reply)}
    on_topic = [text for text in texts.values() if asked <= NormalisedText(text).content]
    mentioning = {span: text for span, text in texts.items() if context.mentions_reference(text)}
    if not mentioning or not on_topic:
        return reply
    for text in mentioning.values():
        if asked & NormalisedText(text).content or _IDENTIFIES.search(text) or len(text.split()) <= _SAYS_ENOUGH:
            return reply
    return without(reply, mentioning) if context.contradicts_references(on_topic[-1]) else reply
