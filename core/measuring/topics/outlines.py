"""Reduces a question to its outline: what it asks, without whom or what it asks about.

Embeddings of whole questions group by subject, so that "How many dogs are there?" lands beside "Why does the dog bark?"
Its outline, "how many something are there", lands beside the other counting questions.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from cuelens.core.embedding.vectors import Vectors
from cuelens.core.query.words import EMPTY_WORDS, Phrase, words_of

PLACEHOLDER = "something"  # it stands where a subject was

# A word of a question counts as a subject if its embedding is nearer to these words than to the next ones.
_SUBJECTS = """man woman boy girl baby child person people lady player dog cat horse bird fish animal car bus bike boat
plane truck table chair door cup bottle knife bowl ball toy phone book box shirt hat guitar food water tree flower road
room kitchen beach building paper red blue white black yellow basketball football hair glasses jacket teacher
doctor officer singer athlete worker"""
_ASKING = """what why how where when who which many much number count times direction left right up down toward away
forward backward clockwise turn rotate move moving speed fast slow order sequence first last before after while during
start end middle change happen do doing action activity event reason purpose cause feel emotion react intention think
say tone attitude relationship color shape size type location position distance near far camera perspective true correct
describe main topic mention appear not same different more most go become make hand use"""
SUBJECT_EXAMPLES, ASKING_EXAMPLES = _SUBJECTS.split(), _ASKING.split()
_NEAREST_EXAMPLES = 3

_QUOTATION = re.compile(r'“.*”|"[^"]*"|「[^」]*」', re.DOTALL)
_SENTENCE = re.compile(r".+?(?:[?？。\n]|[.!](?=\s)|$)", re.DOTALL)
_ARTICLES = frozenset({"a", "an", "the"})
_WITHIN_SUBJECT = frozenset({"in", "'s", "with", "and"})  # as in "the man in black"
_QUESTION_WORDS = frozenset({"what", "which", "why", "how", "where", "when", "who", "whose"})
_CHINESE_QUESTION_WORD = re.compile(r"为什么|为何|什么|怎么样?|如何|多少|多久|是否|还是|[几哪].|[谁吗]")
_NEVER_IN_SUBJECT = EMPTY_WORDS | frozenset("为何怎如多少否还几哪谁")  # with the characters of question words
_NUMBER = re.compile(r"\d")  # a word that starts so is always a subject
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")  # Chinese and Japanese, which `words_of` gives by character
_MAX_WORDS = 40


def asked_words(text: str) -> Phrase:
    """Returns the words of the sentence that asks, without quotations and the sentences that only set the scene."""
    unquoted = _QUOTATION.sub(" ", text)
    sentences = _SENTENCE.findall(unquoted if words_of(unquoted) else text)
    questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
    return tuple(words_of(" ".join(questions or sentences))[-_MAX_WORDS:])


def possible_subjects(sentences: Iterable[Phrase]) -> list[str]:
    """Returns the words of which only an embedding can tell whether they name a subject."""
    words = {word for sentence in sentences for word, _ in _words_with_places(sentence)}
    return sorted(word for word in words - EMPTY_WORDS - set(ASKING_EXAMPLES) if not _NUMBER.match(word))


def _words_with_places(words: Phrase) -> Iterator[tuple[str, range]]:
    """Yields each word and its place. Most Chinese words have two characters, so each pair of those counts as one."""
    for at, word in enumerate(words):
        pair = "".join(words[at : at + 2])
        if not _UNSPACED.match(word):
            yield word, range(at, at + 1)
        elif len(pair) == 2 and _UNSPACED.fullmatch(pair) and _NEVER_IN_SUBJECT.isdisjoint(pair):
            yield pair, range(at, at + 2)


def subject_words(words: Sequence[str], vectors: Vectors, subjects: Vectors, asking: Vectors) -> set[str]:
    """Returns those of the words that name a subject. The last two arguments are the embeddings of the examples."""
    if not words:
        return set()

    def nearness(examples: Vectors) -> Vectors:
        mean: Vectors = np.sort(vectors @ examples.T, axis=1)[:, -_NEAREST_EXAMPLES:].mean(axis=1)
        return mean

    is_subject = nearness(subjects) > nearness(asking)
    return {word for word, is_one in zip(words, is_subject, strict=True) if is_one}


def outline_of(words: Phrase, subjects: Collection[str]) -> Phrase:
    """Returns the words with a placeholder for each subject, however many words that has."""
    outline: list[str] = []
    places = {at for word, place in _words_with_places(words) if word in subjects for at in place}
    for at, word in enumerate(words):
        if at in places or _NUMBER.match(word):
            word = PLACEHOLDER
            if outline and outline[-1] in _ARTICLES:
                outline.pop()
            if len(outline) > 1 and outline[-1] in _WITHIN_SUBJECT and outline[-2] == PLACEHOLDER:
                outline.pop()
            if outline and outline[-1] == PLACEHOLDER:
                continue
        outline.append(word)
    return tuple(outline)


def is_question_word(word: str) -> bool:
    return word in _QUESTION_WORDS or bool(_CHINESE_QUESTION_WORD.fullmatch(word))


def opening_of(outline: Phrase) -> str:
    """Returns the question word and the word after it, such as "how many", or else the outline's first word."""
    if chinese := _CHINESE_QUESTION_WORD.search("".join(outline)):
        return chinese[0]
    # "When" often only begins a clause, as in "When he sits down, what does she do?"
    starts = sorted((word == "when", at) for at, word in enumerate(outline) if word in _QUESTION_WORDS)
    if not starts:
        return " ".join(outline[:1])
    first, *rest = outline[starts[0][1] :][:2]
    return " ".join([first, *(word for word in rest if word not in EMPTY_WORDS and word != PLACEHOLDER)])
