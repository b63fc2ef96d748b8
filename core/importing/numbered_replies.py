"""Turns replies that are positions among the options, as in NExT-QA's and EgoSchema's results, into letters.

What the numbers mean is decided for the whole file, once its questions are known: they may be the options' own texts,
or count from 0 or from 1. The number stays with the answer, as its field `position`.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.plain.numbers import FIRST_POSITION, WHOLE_NUMBER, NumericReference, positions_in
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.records import Kind, Outcome, Question, Reply
from cuelens.core.scoring.counts import count_in
from cuelens.core.scoring.kinds import kind_of

from .question_matching import SAMPLE_SIZE

NUMBERED_REPLIES = "numbered_replies"  # in a source's `info`: its replies are numbers, to questions without options
_MEANINGS = {"text": "are the options' own texts", "from_0": "count from 0", "from_1": "count from 1"}
_WRAPPED = re.compile(
    r"(?:(?:the )?(?:correct |best |final )?answer(?: is:?|:) *)?\(?([0-9]{1,2})\)?\.?"
    r"""|\{(?:.{0,2000}[ ,\n])?["'](?:final_)?answer["']: *["']?([0-9]{1,2})["']?\s*(?:,.*)?\}""",
    re.I | re.S,
)
_NUMBERED_OPTION = re.compile(r"\b(option|choice)[ _]([0-9]{1,2})\b(?![.,][0-9])", re.I)
_FIRST_OPTION_SHARE = 0.05  # of the replies that name options by number; fewer that name option 0 are slips
_NUMBERS_SHARE = 0.8  # of the replies; the rest may be failures, such as -1


def are_numbers(replies: Sequence[Reply]) -> bool:
    texts = [text for reply in replies[:: len(replies) // SAMPLE_SIZE + 1] if (text := reply.response.strip())]
    numbers = sum(bool(positions_in(text) or _WRAPPED.fullmatch(text)) or text == "-1" for text in texts)
    return numbers >= _NUMBERS_SHARE * len(texts) > 0


def as_letters(
    contents: Contents, replies: list[Reply], asked: Sequence[Question | None], setting: str, notes: list[str]
) -> list[Reply]:
    """Returns each answer's reply, with a letter in place of a position. `asked` has each one's question, if known.

    `setting` is the user's `replies`, if any. Raises InDoubt if the numbers can be read in ways that pick different
    options.
    """
    replies = list(replies)
    numbered = {
        index: NumericReference(row.number, written, question.options)
        for index, (row, question) in enumerate(zip(contents.answers, asked, strict=True))
        if question and question.is_lettered and (written := _number_in(replies[index].response.strip(), question))
    }
    meaning = setting if setting in _MEANINGS else _meaning(contents, asked, numbered)
    if meaning == "text" or not numbered:
        return replies
    notes.append(f"its replies were read as the positions of options, counted from {FIRST_POSITION[meaning]}.")
    for index, number in numbered.items():
        if key := number.option_key(meaning):
            fields = {**(replies[index].fields or {}), "position": number.answer}
            reply = replace(replies[index], fields=fields)  # an object may have reasons beside its number
            replies[index] = reply.reworded(key) if "{" in reply.response else replace(reply, response=key)
    return replies


def _number_in(reply: str, question: Question) -> str:
    """Returns the number that a reply is. "(2)" and "The answer is 2." count where no option could be that number."""
    if WHOLE_NUMBER.fullmatch(reply) or (question.kind is not Kind.CHOICE and positions_in(reply)):
        return reply
    wrapped = _WRAPPED.fullmatch(reply)
    return (
        (wrapped[1] or wrapped[2])
        if wrapped and all(math.isnan(count_in(text)) for _, text in question.options)
        else ""
    )


def with_options_from_0_lettered(
    replies: list[Reply], asked: Sequence[Question | None], notes: list[str]
) -> list[Reply]:
    """Puts "option B" for "option 1" if a file's replies show that they count from 0, since the rules count from 1.

    `asked` has each reply's question. The reply as it was written stays as the field `as_written`.
    """
    sample = replies[:: len(replies) // SAMPLE_SIZE + 1]
    named = [{number for _, number in _NUMBERED_OPTION.findall(reply.response[:2000])} for reply in sample]
    if sum("0" in numbers for numbers in named) <= _FIRST_OPTION_SHARE * sum(map(bool, named)):
        return replies

    def lettered(index: int, reply: Reply) -> Reply:
        question = asked[index]
        keys = {str(place): key for place, (key, _) in enumerate(question.options)} if question else {}
        if not (question and question.is_lettered):
            return reply
        text = _NUMBERED_OPTION.sub(lambda match: f"{match[1]} {keys.get(match[2], match[2])}", reply.response)
        return reply if text == reply.response else reply.reworded(text)

    notes.append("its replies name options by number, which were counted from 0 and given their letters.")
    return [lettered(index, reply) for index, reply in enumerate(replies)]


def _meaning(contents: Contents, asked: Sequence[Question | None], numbered: Mapping[int, NumericReference]) -> str:
    """Returns the meaning that the file's verdicts bear out, that fits its rows, and that its references have."""
    keys = {meaning: {index: row.option_key(meaning) for index, row in numbered.items()} for meaning in _MEANINGS}
    references = {index: kind_of(question).right_answers(question) for index in numbered if (question := asked[index])}

    def verdicts_against(meaning: str) -> int:
        verdicts = ((index, contents.answers[index].reply.recorded) for index in numbered)
        return sum(
            (keys[meaning][index] in references[index]) != (verdict.outcome is Outcome.RIGHT)
            for index, verdict in verdicts
            if verdict and verdict.outcome.scored and references[index]
        )

    def stated_references_against(meaning: str) -> int:
        stated = ((index, contents.stated_references.get(contents.answers[index].about.id, "")) for index in numbered)
        return sum(
            numbered[index]._replace(answer=text).option_key(meaning) not in references[index]
            for index, text in stated
            if WHOLE_NUMBER.fullmatch(text) and references[index]
        )

    def differs_from_references(meaning: str) -> bool:
        """Replies count as the references do, unless they are right far more often otherwise."""
        if meaning in ("text", contents.positions_from or meaning):
            return False
        other, usual = (
            sum(keys[name][index] in references[index] for index in numbered)
            for name in (meaning, contents.positions_from)
        )
        return other - usual <= 2 * math.sqrt(other + usual)

    misses = {meaning: list(keys[meaning].values()).count(None) for meaning in _MEANINGS}
    fits_as_text = misses["text"] <= min(misses.values())
    if 2 * misses["text"] <= len(numbered):  # a model that is asked how many may say a number that is no option
        misses["text"] = min(misses.values())

    best = list(_MEANINGS)
    tests: list[Callable[[str], int]] = [
        verdicts_against,
        stated_references_against,
        misses.__getitem__,
        differs_from_references,
    ]
    for count_against in tests:
        counts = {meaning: count_against(meaning) for meaning in best}
        best = [meaning for meaning in best if counts[meaning] == min(counts.values())]
    if (
        "text" in best and fits_as_text and not contents.positions_from
    ):  # a model that is asked how many says the number
        return "text"
    differing = next((index for index in numbered if len({keys[meaning][index] for meaning in best}) > 1), None)
    if differing is None:
        return best[0]
    example = numbered[differing]
    choices = [
        map_choice(
            "replies",
            f"={meaning}",
            f"They {_MEANINGS[meaning]}; there it is {keys[meaning][differing] or 'no option'}.",
            f"They {_MEANINGS[meaning]}",
        )
        for meaning in best
    ]
    doubt = f"Its replies are numbers, such as {example.answer} in {contents.unit} {example.row}, which are ambiguous."
    raise InDoubt(contents.path, doubt, choices)
