"""Answer extraction: reads from a model's reply which option or label it chose.

The rules see the reply, the question and the options, but never the reference. They never guess: a reply that is in
doubt is read as giving no answer. They know English and some Chinese, and few synonyms. In other European languages
and Japanese they know how an answer is announced (`other_cues.py`). Start at `rules.py`.

They ignore thinking, markup, struck-out text, courtesies, an echo of the question or its options, and any further
questions that the model makes up. Of a very long reply they read the first and last 10,000 characters. The first of
these steps that fits decides:

1. The whole reply is a letter or an option's text (`whole_reply.py`).
2. An answer is announced (`stated.py`). A final or boxed one outranks a plain one, then a heading, then one under an
   "if", and among equals the latest wins. Failing that, an answer opens the reply. A later correction replaces either.
   "Caption B", "Option 2" and "the third choice" count, unless an option's own words could be meant.
3. A line opens with a letter.
4. A table marks one option Yes or puts it above 50% (`tables.py`). Or the reply goes through the options, and
   concludes, accepts one, or leaves one standing (`lists.py`).
5. Only one option is asserted in the conclusion, the first or last sentence, or the whole reply (`prose.py`). An answer
   in the first sentence stands against options that its explanation names, unless the reply turns ("but", "actually")
   or the last sentence is closer to the question. Words that are negated, conceded or compared do not count
   (`stance.py`), nor do words that repeat the question, nor a number that counts something else (`numbers.py`). A first
   impression is no answer, nor is an option with a half-named rival ("the other one") that fits the question as well.

Where a letter and its words name different options, the letter counts, and the audit says so.

Each rule's docstring has examples, which a test checks. They answer these questions, whose options are A, B and C:

    [hand]   Which hand opens the door?               left hand | right hand | both hands
    [mood]   How does he feel at the end?             sad | happy | angry
    [count]  How many times does she jump?            2 | 3 | 0
    [way]    Which way does the left cart move?       left | right | not moving
    [hit]    Does the ball hit the rim?               yes | no | cannot be determined

Any change to what is read needs a new `RULES_VERSION`: see `scoring/rules_version.py`.
"""

from collections.abc import Callable
from functools import cache

from cuelens.core.records import Option

from .further_letters import read_with_further_letters
from .option_matcher import OptionMatcher
from .parse_cache import read_cached
from .results import Reading
from .whole_reply import whole_reply

__all__ = ["OptionMatcher", "Reading", "read_against", "read_reply"]


def read_reply(reply: str, options: tuple[Option, ...], question: str = "") -> Reading:
    """Returns the option that a reply settles on, with the reason and the span that says so."""
    return read_against(reply, OptionMatcher(options, question))


def read_against(reply: str, matcher: OptionMatcher) -> Reading:
    """Does what `read_reply` does, for a caller that has many replies to one question and keeps its matcher."""
    if matcher.further_keys:
        return read_with_further_letters(reply, matcher, read_against)
    return read_cached(reply, matcher, _read)


def _read(reply: str, matcher: OptionMatcher) -> Reading:
    if len(reply) <= 3 and (key := reply.rstrip(".")) in matcher.keys:
        return Reading(key, "the whole reply", (0, len(key)))
    if reading := whole_reply(reply, matcher, " \t\n"):
        return reading
    return _other_rules()(reply, matcher)


@cache
def _other_rules() -> Callable[[str, OptionMatcher], Reading]:
    """Compiling the other rules' patterns would slow every start, so they load when a reply first needs them."""
    from .rules import read_by_rules

    return read_by_rules
