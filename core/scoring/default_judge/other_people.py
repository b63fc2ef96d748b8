"""Takes out of an open reply what it says of someone other than the person whom the question is about.

People are told apart only by the words of the question and the reply, such as "the man" and "the one on the left".
"""

import re
from typing import NamedTuple

from .context import JudgeContext, Span, clauses, without
from .word_matching import NormalisedText

_HE = "man boy guy gentleman father dad son brother husband boyfriend uncle grandfather groom king policeman"
_SHE = "woman girl lady mother mom mum daughter sister wife girlfriend aunt grandmother bride queen waitress"
_ROLES = (
    "child kid baby toddler adult teenager parent friend partner neighbor neighbour stranger waiter customer teacher "
    "student pupil doctor nurse patient driver passenger clown officer thief chef cook host guest boss employee worker "
    "player coach referee speaker listener interviewer client therapist cashier clerk owner visitor dancer singer "
    "magician assistant audience crowd dog cat horse bird monkey robot"
)
_ANYONE = ("person", "performer", "mime", "actor", "character", "figure", "individual", "artist", "one")
# The pronoun that English uses with each noun, where it has only one.
_PRONOUNS = dict.fromkeys(f"he {_HE}".split(), "he") | dict.fromkeys(f"she {_SHE}".split(), "she")
_NOUNS = "|".join([*f"{_HE} {_SHE} {_ROLES}".split(), *_ANYONE])
_SUBJECT = (
    rf"(?:(?P<pronoun>s?he)|(?:the|an?|his|her|their) (?P<before>(?:[\w-]+ ){{0,2}}?)"
    rf"(?P<noun>{_NOUNS})(?!'s (?:{_NOUNS})\b)"
    r"(?: (?:in|on|with|at|wearing) (?:the |an? )?(?P<after>\w+))?|(?P<name>(?-i:[A-Z][a-z]+))(?!'))\b"
)
_OPENS_CLAUSE = re.compile(
    rf"\W*(?:(?:and|but|although|though|while|whereas|as|then|meanwhile|however"
    rf"|(?:in|on|at) (?:\w+ ){{0,3}}\w+(?=,)),? )*{_SUBJECT}",
    re.I,
)
_ASKED_ABOUT = re.compile(rf"(?:\w+ ){{0,4}}?(?:is|was|does|did|will|has) {_SUBJECT}", re.I)
_ASKS_WHO = re.compile(r"(?:who|which (?:\w+ )?\w+) (?!(?:is|was|does|did|do) (?:the|an?|s?he|they|his|her)\b)(.+)")
# What others do may be the very answer to these.
_ASKS_OF_OTHERS = r"^why\b|\b(?:reason|because|cause|see|hear|watch|notic)|\b(?:to|at|of|about|by)\??\Z"
_CARRIES_ON = re.compile(r"(?:and then|and|then) \w+(?:s|ed)\b")
_LIKEWISE = re.compile(r"\b(?:so (?:is|does)|as (?:is|does)|too[.!]|as well|both|the same|likewise)", re.I)
_OPPOSITES = ({"left", "right"}, {"first", "second"}, {"tall", "short"}, {"older", "younger"}, {"old", "young"})


class _Subject(NamedTuple):
    """The person or animal that a clause is about."""

    noun: str  # or a pronoun, or a name
    details: frozenset[str]  # such as "tall" or "left"
    is_name: bool

    @property
    def pronoun(self) -> str | None:
        return _PRONOUNS.get(self.noun)

    @property
    def is_pronoun(self) -> bool:
        return self.noun == self.pronoun

    def cannot_be(self, other: "_Subject") -> bool:
        if self.pronoun and other.pronoun and self.pronoun != other.pronoun:
            return True
        return any(pair - self.details == pair & other.details and len(pair & self.details) == 1 for pair in _OPPOSITES)

    def is_called_like(self, other: "_Subject") -> bool:
        return self.noun == other.noun and (not (self.details and other.details) or bool(self.details & other.details))


def without_other_people(reply: str, context: JudgeContext) -> str:
    """Takes out "The woman is sad" if the question is about the man, and the bystanders if it asks who."""
    if context.asks(_ASKS_OF_OTHERS) or _LIKEWISE.search(reply):
        return reply
    if who := _ASKS_WHO.match(context.question.folded):
        return _who_does_it(reply, NormalisedText(who[1]).content, context)
    asked = _subject(_ASKED_ABOUT.match(context.question.text))
    if asked is None:
        return reply
    subjects = _subjects(reply, asked)
    is_named = any(subject.is_called_like(asked) for _, subject in subjects)

    def is_someone_else(subject: _Subject) -> bool:
        if subject.cannot_be(asked):
            return True
        # Two nouns may stand for one person, so they count as two only if the reply also uses the question's own.
        is_vague = subject.is_pronoun or (subject.noun in _ANYONE and subject.noun != asked.noun)
        return is_named and not (is_vague or asked.is_pronoun or subject.is_called_like(asked))

    def bears_on_the_answer(span: Span, subject: _Subject) -> bool:
        """Another's clause matters if it acts on the person asked about, or if a reference names that other."""
        if any(re.search(rf"\b{subject.noun}\b", reference.folded) for reference in context.references):
            return subject.noun != asked.noun
        as_object = rf"\b(?:{asked.noun}|{'her' if asked.pronoun == 'she' else 'him'} (?:an?|the|some))\b"
        return subject.noun != asked.noun and bool(re.search(as_object, reply[slice(*span)], re.I))

    return without(
        reply, [span for span, who in subjects if is_someone_else(who) and not bears_on_the_answer(span, who)]
    )


def _subject(match: re.Match[str] | None) -> _Subject | None:
    if match is None:
        return None
    details = f"{match['before'] or ''} {match['after'] or ''}".casefold().split()
    noun = match["pronoun"] or match["noun"] or match["name"]
    return _Subject(noun.casefold(), frozenset(details), bool(match["name"]))


def _subjects(reply: str, asked: _Subject) -> list[tuple[Span, _Subject]]:
    """Returns the clauses that are about a person or an animal. A pronoun stands for the last subject, if it can."""
    subjects: list[tuple[Span, _Subject]] = []
    for start, end in clauses(reply):
        match = _OPENS_CLAUSE.match(reply, start, end)
        subject, last = _subject(match), subjects[-1][1] if subjects else None
        if match and subject and subject.is_name:  # any word may open a sentence with a capital
            is_followed_by_verb = re.match(r" (?:is|was|\w+s|\w+ed)\b", reply[match.end() : end])
            is_pronoun = subject.noun in ("it", "this", "that", "there", "the", "his", "her")
            subject = subject if asked.is_name and is_followed_by_verb and not is_pronoun else None
        if subject is None and _CARRIES_ON.match(reply, start, end):
            subject = last
        elif subject and subject.is_pronoun and last and not last.cannot_be(subject) and subject.noun != asked.pronoun:
            subject = subject if subject.cannot_be(asked) else last
        if subject:
            subjects.append(((start, end), subject))
    return subjects


def _who_does_it(reply: str, deed: frozenset[str], context: JudgeContext) -> str:
    """For a question such as "Who waves?", cuts the reply down to the person who it says waves.

    The reply is left whole unless that person contradicts the references.
    """
    doers = []
    for start, end in clauses(reply):
        clause, subject = reply[start:end], _OPENS_CLAUSE.match(reply, start, end)
        if not deed or not deed <= NormalisedText(clause).content:
            continue
        if not subject or not subject["noun"] or re.search(r"\b(?:by|who|that|and|not)\b|n't", clause[4:]):
            return reply
        doers.append(subject[0])
    if doers and context.mentions_reference(reply) and all(map(context.contradicts_references, doers)):
        return doers[-1]
    return reply
