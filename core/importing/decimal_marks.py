"""Decides for a whole file of replies whether a number such as 1.000 is one or a thousand."""

from collections.abc import Sequence

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.written_references import decimal_mark_in_doubt
from cuelens.core.records import Kind, Question, Reply
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.numerals import EITHER_WAY, decimal_marks_in, with_plain_numbers
from cuelens.core.scoring.verdicts import rule_verdict

_SAMPLE = 500
_END_OF_REPLY = 500  # characters
_CLEAR_MAJORITY = 5  # times as many replies with one mark as with the other


def with_plain_digits(
    contents: Contents, replies: list[Reply], asked: Sequence[Question | None], setting: str
) -> list[Reply]:
    """Returns the replies, with such numbers respelt where the rules would not read them as the file means them.

    `asked` has each reply's question, and `setting` is the user's `decimals`, if any. The file's
    other numbers show its decimal mark. If they do not, it is a point, or InDoubt is raised if a comma would bring a
    reply nearer to its reference.
    """
    numeric = {index: question for index, question in enumerate(asked) if question and question.kind is Kind.NUMBER}
    doubtful = {
        index: match[0] for index in numeric if (match := EITHER_WAY.search(replies[index].response[-_END_OF_REPLY:]))
    }
    if not doubtful:
        return replies

    def reading(index: int, mark: str) -> str | None:
        text = replies[index].response
        return rule_verdict(numeric[index], with_plain_numbers(text, mark) if mark else text).reading

    def error(index: int, mark: str) -> float:
        """Returns how many times too high or too low a reply is."""
        answers = reading(index, mark), next(iter(numeric[index].references), "")
        said, right = (kind_of(numeric[index]).number_of(text or "") for text in answers)
        return max(said / right, right / said) if said and right else 1

    sample = list(numeric)[:: len(numeric) // _SAMPLE + 1]
    shown = [mark for index in sample for mark in decimal_marks_in(replies[index].response[-_END_OF_REPLY:])]
    commas, points = shown.count("comma"), shown.count("point")
    mark = setting or ("comma" if commas > _CLEAR_MAJORITY * points else "point")
    if not setting and mark == "point" and points <= _CLEAR_MAJORITY * commas:
        nearer = (index for index in doubtful if error(index, "comma") < min(error(index, "point"), 10))
        if (index := next(nearer, None)) is not None:
            raise decimal_mark_in_doubt(contents.path, "replies", doubtful[index])
    respelt = list(replies)
    for index in doubtful:
        if reading(index, mark) != reading(index, ""):
            respelt[index] = replies[index].reworded(with_plain_numbers(replies[index].response, mark))
    return respelt
