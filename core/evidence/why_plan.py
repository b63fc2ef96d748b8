"""Plans "Why wrong?": the standard tries, and then every kind of evidence that the answer allows."""

from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.inference.backends import resolve_model
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.standard_tries import setups_by_step
from cuelens.core.inference.tries import is_original_model, setup_of
from cuelens.core.study import Study, questions
from cuelens.core.text import count_of, format_duration
from cuelens.core.workers.errors import MissingInput

from .forecast import PassWork, expected_speed
from .records import EvidenceKind
from .series import EvidenceSeries, usual_kinds

# The quickest and most telling come first, since the user may stop at any point.
_ORDER = ("frames", "sweep", "words", "sound", "people", "parts", "regions")


class WhyPlan(NamedTuple):
    """What "Why wrong?" will do for one answer."""

    kinds: tuple[EvidenceKind, ...]  # of evidence, to measure after the tries
    words: str  # how much that is, and how long it should take


def plan_why(
    study: Study, runner: ModelRunner, original: Answer, model: Model, kinds: Sequence[EvidenceKind] | None = None
) -> WhyPlan:
    """Returns the plan for these kinds, or else for all that the original was given. It loads no model."""
    question = questions.load(study.db, [original.question])[original.question].question
    base = setup_of(study, original, question, model)
    tries = setups_by_step(base, question, model_sees=True)
    own_answer = original if is_original_model(study, original, model) else None
    speed = expected_speed(study.db, resolve_model(model), own_answer, base.frames)
    # Only a try with the repeat's own pictures finds them encoded.
    works = [PassWork(1 + each.frames, 0 if step == "options" else each.frames) for step, each in tries.items()]
    words, seconds = count_of(len(tries), "try", "tries"), sum(map(speed.seconds, works))

    usual = sorted([*usual_kinds(original), EvidenceKind.SWEEP], key=_ORDER.index)
    wanted = usual if kinds is None else kinds
    planned: tuple[EvidenceKind, ...] = ()
    remarks = ["That is a guess, as this model has not been timed."] if speed.is_guess else []
    if wanted:
        try:
            series = EvidenceSeries(study, original, model, wanted)
        except MissingInput as error:
            remarks.append(f"No evidence can be measured. {error}")
        else:
            planned, left = tuple(kind for kind in wanted if kind not in series.skipped), series.forecast(runner)
            remarks += dict.fromkeys(series.skipped.values()) if kinds else ()
            if left.most_passes:
                most = "up to " if left.passes < left.most_passes else ""
                words += f" and {most}{count_of(left.most_passes, 'pass', 'passes')}"
                seconds += left.most_seconds
    return WhyPlan(planned, " ".join([f"{words} to make, in about {format_duration(seconds)}.", *remarks]))
