"""Checks that a file such as {id: answer}, which names no columns, holds replies and not something else by id."""

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.detect import NeedsMapping
from cuelens.core.records import Outcome
from cuelens.core.scoring.verdicts import rule_verdict

from .datasets import Datasets
from .question_matching import SAMPLE_SIZE

_ADVICE = "Say what they are with --map response=response, or with --map answer=response if they are references."


def check_bare_values(contents: Contents, datasets: Datasets, is_named: bool) -> None:
    """Raises NeedsMapping unless most of the values answer a question of the study, or may answer one still to come."""
    sample = contents.answers[:: len(contents.answers) // SAMPLE_SIZE + 1]
    pairs = [
        (row.reply.response, stored.question)
        for row in sample
        if (stored := next(filter(None, (dataset.with_id(row.about) for dataset in datasets.by_name.values())), None))
    ]
    if 2 * len(pairs) < len(sample) and not is_named:
        raise NeedsMapping(contents.path, f"it has a value for each of some ids, which are no questions'. {_ADVICE}")
    unread = sum(
        not reply.isdecimal() and rule_verdict(question, reply).outcome is Outcome.UNPARSED for reply, question in pairs
    )
    if 2 * unread > len(pairs):
        raise NeedsMapping(contents.path, f"its values do not answer the questions with its ids. {_ADVICE}")
