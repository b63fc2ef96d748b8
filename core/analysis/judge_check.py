"""Draws the sample that a person judges blind to check a judge, or goes on with one that was drawn before."""

import random
from collections import Counter
from itertools import count
from typing import NamedTuple

from cuelens.core.query.catalog import Catalog
from cuelens.core.records import Change, EditAction, EditTarget
from cuelens.core.study import Study
from cuelens.core.text import fold_text

from .data import AnalysisData, AnalysisRequest
from .sampling import SampleRequest, draw_sample, freeze_as_set

_USUAL_SIZE = 100


class JudgeCheck(NamedTuple):
    """A sample of answers to judge blind."""

    answers: list[EditTarget]  # in the order to judge them in, so that what has been judged is always a random sample
    change: Change | None  # it freezes them as a set, unless they are one already


def last_size_and_seed(catalog: Catalog) -> tuple[int, int]:
    """Returns the answers for each run, and the seed, with which to go on from the newest sample of answers."""
    for frozen in reversed(catalog.named(EditAction.SET).values()):
        if frozen["members"] and frozen["drawn"] and frozen["drawn"]["of"] == "answers":
            by_run = Counter(EditTarget(*member).run for member in frozen["members"])
            return max(by_run.values()), frozen["drawn"]["seed"]
    return _USUAL_SIZE, 0


def plan_check(study: Study, where: str, size: int, run: str | None = None) -> JudgeCheck:
    """Draws `size` answers of one run, or of each model. A larger sample holds a smaller one, whose verdicts count."""
    with study.reading():
        catalog = study.catalog
        runs = (run,) if run else tuple(model.name for model in AnalysisData(study, AnalysisRequest(where)).models)
        _, seed = last_size_and_seed(catalog)
        request = SampleRequest(size * max(len(runs), 1), where, "answers", runs, "run", equal=True, seed=seed)
        drawn = draw_sample(study, request)
    # The runs take turns in a new order each round, so that an answer's place does not tell whose it is.
    placed = [(place, random.random(), member) for place, member in zip(drawn.places, drawn.members, strict=True)]
    answers = [member for place, _, member in sorted(placed) if place < size]
    sets, members = catalog.named(EditAction.SET), set(answers)
    if any(frozen["drawn"] and {EditTarget(*one) for one in frozen["members"]} == members for frozen in sets.values()):
        return JudgeCheck(answers, None)
    name = next(name for number in count(1) if (name := f"check{number}") not in map(fold_text, sets))
    return JudgeCheck(answers, freeze_as_set(catalog, name, [one for one in drawn.members if one in members], request))
