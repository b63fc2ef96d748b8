"""Rewrites the replies that can be read only in the light of their whole file, such as positions and probabilities.

The rules read one reply at a time. So what a file's replies show together is decided here, before they are stored.
"""

from collections.abc import Callable, Sequence

from cuelens.core.formats.contents import Contents
from cuelens.core.records import Question, Reply

from . import decimal_marks, lettered_texts, numbered_replies, option_scores, ranked_replies, relative_spans


def by_file_conventions(
    contents: Contents,
    replies: list[Reply],
    asked: Sequence[Question | None],
    setting: Callable[[str], str],
    notes: list[str],
) -> tuple[list[Reply], bool]:
    """Returns the replies as they are to be stored, and whether they must be read again once options are known.

    `asked` has each reply's question, if it is known, and `setting` gives the user's setting of a name. Raises InDoubt.
    """
    if contents.format:  # a harness reads its replies as the rules do, and its numbers with a decimal point
        return decimal_marks.with_plain_digits(contents, replies, asked, "point"), False
    needs_options = True
    replies = ranked_replies.as_first_choices(replies, asked, notes)
    if option_scores.are_scores(replies):
        replies = option_scores.as_options(contents, replies, asked, setting("scores"), notes)
    elif numbered_replies.are_numbers(replies):
        replies = numbered_replies.as_letters(contents, replies, asked, setting("replies"), notes)
    else:
        needs_options = False
        replies = numbered_replies.with_options_from_0_lettered(replies, asked, notes)
        replies = lettered_texts.as_keys(contents, replies, asked, setting("replies"))
    replies = relative_spans.in_seconds(contents, replies, asked, setting("spans"), notes)
    replies = decimal_marks.with_plain_digits(contents, replies, asked, setting("decimals"))
    return replies, needs_options and any(question and not question.options for question in asked)
