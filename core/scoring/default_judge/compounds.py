"""Takes out of an open reply the names that hold the reference's word but mean another thing.

If the reference is "a dog", then "a hot dog", "a toy dog" and "a dog leash" are not right.
"""

import re

from .context import JudgeContext
from .word_matching import NormalisedText

# Entailment models take a compound to be a kind of its last word, so those that are not must be listed.
_BY_LAST_WORD = {
    "apple": "pine, adam's", "ball": "meat, eye, moth, disco", "band": "rubber",
    "bar": "crow, handle", "bear": "teddy, gummy, koala", "bed": "flower, river, sea",
    "beer": "root, ginger", "bell": "dumb, bar, kettle", "belt": "conveyor", "bird": "lady, jail",
    "board": "key, cup, card, dash", "boat": "gravy", "book": "face, match", "bow": "rain", "bowl": "toilet, super",
    "boy": "cow", "bread": "ginger", "butter": "peanut, almond, cocoa, shea", "cake": "pan, fish",
    "candy": "eye", "cap": "knee, hub, ice", "cat": "copy, scaredy",
    "chip": "computer, poker", "cone": "pine", "corn": "pop, candy, pepper", "cow": "sea, cash",
    "cream": "ice, shaving, sun, hand, face", "cucumber": "sea", "cup": "butter, world, suction",
    "dog": "hot, corn, chili, prairie, under", "dragon": "komodo, snap", "drum": "ear, oil",
    "duck": "rubber", "egg": "nest, chocolate", "fan": "sports, football", "finger": "fish, lady",
    "fish": "jelly, star, cray, cuttle", "flower": "wall", "fly": "butter, dragon, fire", "fork": "tuning, pitch",
    "fox": "flying", "fruit": "grape", "glass": "magnifying, looking, hour",
    "gun": "glue, nail, staple, heat, massage", "hand": "farm",
    "horse": "sea, rocking, hobby, saw, clothes, pommel, trojan", "house": "light, doll, bird, dog",
    "iron": "waffle, soldering, curling, tire", "jacket": "book", "jam": "traffic, paper",
    "lion": "sea, ant, mountain", "man": "snow, gingerbread",
    "monkey": "sea, grease", "mouse": "computer, mickey",
    "nut": "dough, wing", "paper": "sand, wall", "pen": "play, pig", "phone": "micro, mega, head, ear",
    "pie": "mud", "pig": "guinea", "pin": "rolling, bowling", "pipe": "bag, wind", "plant": "egg, power",
    "plate": "license, number", "pool": "car", "pot": "jack", "potato": "couch", "ring": "key, onion, ear",
    "room": "mush", "shark": "loan, card", "shoe": "horse", "snake": "plumbing", "star": "movie, rock, sea",
    "stick": "lip, drum, joy", "table": "time, periodic", "tie": "zip, cable, hair",
    "tiger": "paper", "tree": "family, shoe", "wave": "micro, heat", "wheel": "ferris, cart", "worm": "book, gummy",
}  # fmt: skip
_COMPOUND = re.compile(
    "|".join(rf"\b(?:{firsts.replace(', ', '|')})[ -]?{last}(?:e?s)?\b" for last, firsts in _BY_LAST_WORD.items()), re.I
)
_IMITATION = re.compile(
    r"\b(?:(?:toy|stuffed|plush|fake|inflatable|origami) \w+|\w+-shaped (?!object|thing|item)(?=\w))", re.I
)
_NOUN_PAIR = re.compile(
    r"(?:\A\W*|\b(?:an?|the|his|her|some) )(?:[\w-]+ ){0,2}?(?=(?P<pair>(?P<first>[a-z]+)(?:'s)?[ -](?P<last>[a-z]+))"
    r"(?:\s*(?:[.,;!?]|\Z)| (?:in|on|at|with|to|from|and|for|that|which)\b))",
    re.I,
)
_NO_NOUN = re.compile(
    r"\w+(?:ly|ing|ed)|up|down|off|out|away|back|again|here|there|now|too|high|tight|aloft|over", re.I
)
_COUNTABLE = re.compile(r"an? ")
_VAGUE_OR_VERB = re.compile(r"\w+[^s]s|object|thing|item|shape|motion|gesture|probably|maybe|perhaps", re.I)
_ANOTHER_THING = "something else"


def without_compounds(reply: str, context: JudgeContext) -> str:
    """Puts "something else" in place of each compound that holds the reference's word and is not what it names."""

    def listed(match: re.Match[str]) -> str:
        is_in_question_or_reference = any(
            _joined(match[0]) in _joined(text.folded) for text in (context.question, *context.references)
        )
        last = max((word for word in _BY_LAST_WORD if word in match[0].casefold()[2:]), key=len)
        parts = [NormalisedText(part).content for part in (last, match[0].casefold().rpartition(last)[0])]
        is_the_word = any(reference.content in parts for reference in context.references)
        return (
            _ANOTHER_THING
            if not is_in_question_or_reference and (is_the_word or context.mentions_reference(match[0]))
            else match[0]
        )

    def imitation(match: re.Match[str]) -> str:
        is_in_question_or_reference = context.is_in_question_or_reference(match[0].split()[0]) or context.asks(
            r"\b(?:toy|play)"
        )
        return (
            f"{_ANOTHER_THING} "
            if context.mentions_reference(match[0]) and not is_in_question_or_reference
            else match[0]
        )

    reply = _IMITATION.sub(imitation, _COMPOUND.sub(listed, reply))
    for pair in dict.fromkeys(match["pair"] for match in _NOUN_PAIR.finditer(reply) if _only_modifies(match, context)):
        reply = reply.replace(pair, _ANOTHER_THING)
    return _without_parts(reply, context)


def _only_modifies(match: re.Match[str], context: JudgeContext) -> bool:
    """Returns whether the reference is only the first word of a pair, like the dog of "dog leash"."""
    first, last = NormalisedText(match["first"]).content, NormalisedText(match["last"]).content
    if (
        not last
        or _NO_NOUN.fullmatch(match["last"])
        or not match["last"].islower()
        or context.is_in_question_or_reference(match["last"])
    ):
        return False
    reference = next((reference for reference in context.references if reference.content == first), None)
    if reference is None or not first or reference.numbers:
        return False
    is_whole_reply = NormalisedText(match.string).content == first | last
    if _COUNTABLE.match(reference.folded) and ("'s " in match["pair"] or is_whole_reply):
        return not _VAGUE_OR_VERB.fullmatch(match["last"]) or _model_doubts(match, reference, context)
    return _model_doubts(match, reference, context)


def _model_doubts(match: re.Match[str], reference: NormalisedText, context: JudgeContext) -> bool:
    """Returns whether the entailment model doubts that the pair of words names the reference."""
    article = "an" if match["first"][0].lower() in "aeiou" else "a"
    pair = (f"It is {article} {match['pair'].lower()}.", f"It is {reference.folded}.")
    return context.entail([pair])[0][0] < 0.5


def _without_parts(reply: str, context: JudgeContext) -> str:
    """Handles the other way round: "a dog" is no answer where the reference is "a hot dog"."""
    for reference in context.references:
        compound = _COMPOUND.search(reference.folded)
        if compound and " " in compound[0] and _joined(compound[0]) not in _joined(reply):
            last = compound[0].split()[-1]
            if not any(other.content == NormalisedText(last).content for other in context.references):
                reply = re.sub(rf"\b{last}s?\b", _ANOTHER_THING, reply, flags=re.I)
    return reply


def _joined(text: str) -> str:
    return re.sub(r"[ -]|s\b", "", text.casefold())
