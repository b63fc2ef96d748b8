"""Turns replies that give each option a probability or a logit, in a list or an object, into the best option."""

from collections.abc import Sequence
from math import isclose, isnan, sqrt

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.records import Kind, Question, Reply
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.text import parse_number

_SAMPLE = 50
_NEARLY_ALL = 0.8  # of the replies; the rest may be failures
_Scores = dict[str, float]  # by each option's key


def are_scores(replies: Sequence[Reply]) -> bool:
    """Returns whether a file's replies are lists or objects of scores, or single probabilities."""
    texts = [text for reply in replies[:: len(replies) // _SAMPLE + 1] if (text := reply.response.strip())]
    listed = [numbers for text in texts if (numbers := _numbers_in(text))]
    if not listed or len(listed) < _NEARLY_ALL * len(texts):
        return False
    marks_each_option = all(len(numbers) > 2 and set(numbers.values()) <= {0, 1} for numbers in listed)
    return marks_each_option or any(value % 1 for numbers in listed for value in numbers.values())


def as_options(
    contents: Contents, replies: list[Reply], asked: Sequence[Question | None], setting: str, notes: list[str]
) -> list[Reply]:
    """Returns the replies with the chosen options in place of their scores, which stay as the field `as_written`.

    `asked` has each reply's question, and `setting` is the user's `scores`, if any. Raises InDoubt if
    the scores may be losses, or if nothing says which of two is that of yes.
    """
    scored = {
        index: (question, scores)
        for index, reply in enumerate(replies)
        if (question := asked[index]) and (scores := _scores_of(contents, reply.response, question, setting))
    }
    if not scored:
        return replies
    are_probabilities = all(0 <= value <= 1 for _, scores in scored.values() for value in scores.values())
    if not setting and _may_be_losses(list(scored.values())):
        choices = [
            map_choice("scores", "=highest", "The option with the highest is chosen.", "Logits"),
            map_choice("scores", "=lowest", "The option with the lowest is chosen.", "Losses"),
        ]
        raise InDoubt(contents.path, "Its replies score each option, and the scores may be losses.", choices)
    sign = -1 if setting == "lowest" else 1
    notes.append(f"its replies score each option, and were read as choosing the {'highest' if sign > 0 else 'lowest'}.")
    chosen = list(replies)
    for index, (question, scores) in scored.items():
        signed = {key: sign * value for key, value in scores.items()}
        chosen[index] = replies[index].reworded(_choice(question, signed, sign * 0.5 if are_probabilities else 0))
    return chosen


def _numbers_in(reply: str) -> dict[str | int, float]:
    """Returns a reply's numbers by their names or places, or none if it has anything else."""
    if len(reply) < 30 and (single := parse_number(reply)) is not None:
        return {0: single} if 0 <= single <= 1 else {}
    text = reply.strip().removeprefix("tensor(").removeprefix("array(").removesuffix(")")
    nested = cells.parse_nested(text)
    if isinstance(nested, str) and text.startswith("[") and len(text) < 20_000:  # as NumPy prints them
        nested = list(map(parse_number, text.strip("[]").split()))
    if isinstance(nested, list) and len(nested) == 1 and isinstance(nested[0], list):
        nested = nested[0]
    numbers = nested if isinstance(nested, dict) else dict(enumerate(nested)) if isinstance(nested, list) else {}
    are_numbers = all(type(value) is float or (type(value) is int and abs(value) < 1e15) for value in numbers.values())
    return numbers if len(numbers) > 1 and are_numbers and not any(map(isnan, numbers.values())) else {}


def _scores_of(contents: Contents, reply: str, question: Question, setting: str) -> _Scores:
    """Returns a reply's score for each option, or none if they do not fit the question's options."""
    numbers, keys = _numbers_in(reply), [key for key, _ in question.options]
    values = list(numbers.values())
    if question.kind is Kind.NUMBER and len(values) > 1 and 0 in numbers:  # its references number the classes
        is_class = all(text.isdecimal() and int(text) < len(values) for text in question.references)
        return {str(place): value for place, value in numbers.items()} if is_class else {}
    if not (numbers and kind_of(question).has_options):
        return {}
    if 0 not in numbers:
        named = {cells.parse_references(name, question.options)[:1]: value for name, value in numbers.items()}
        return {key: named[key,] for key in keys if (key,) in named}
    if question.kind is Kind.YES_NO and len(values) <= 2:
        if len(values) == 2 and setting not in ("yes_first", "no_first"):
            choices = [
                map_choice("scores", f"={word}_first", f"The first is that of {word}.", f"{word.title()} comes first")
                for word in ("no", "yes")
            ]
            raise InDoubt(contents.path, f"Its replies, such as {reply[:40]}, score yes and no in some order.", choices)
        values = [values[0], 1 - values[0]] if len(values) == 1 else values[:: 1 if setting == "yes_first" else -1]
    elif len(values) > 1 and question.is_lettered and not all(text for _, text in question.options):
        keys = cells.option_keys(len(values))  # the file does not list them
    return dict(zip(keys, values, strict=True)) if len(keys) == len(values) else {}


def _may_be_losses(scored: Sequence[tuple[Question, _Scores]]) -> bool:
    """Returns whether the scores are no probabilities, and the lowest is more often right than the highest."""
    if all(isclose(sum(scores.values()), 1, abs_tol=0.03) for _, scores in scored):
        return False
    single = [(question.references, scores) for question, scores in scored if kind_of(question).picks_one]
    lowest, highest = (
        sum(pick(scores, key=scores.__getitem__) in references for references, scores in single) for pick in (min, max)
    )
    are_positive = all(value > 0 for _, scores in single for value in scores.values())
    return lowest - highest > (0 if are_positive else 2 * sqrt(lowest + highest))


def _choice(question: Question, scores: _Scores, threshold: float) -> str:
    """Returns the reply that the scores amount to. A tie is a hedge."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if question.kind is Kind.ORDERING:
        return ", ".join(ranked)
    if question.kind is Kind.MULTI_SELECT:
        return ", ".join(key for key in scores if scores[key] > threshold) or "None of them"
    return " or ".join(key for key in scores if scores[key] == scores[ranked[0]])
