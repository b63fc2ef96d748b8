"""Turns evidence into marks: for each thing that was left out, how far the probability of a chosen answer fell."""

from dataclasses import asdict
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.answer_words import option_words
from cuelens.core.errors import CueLensError
from cuelens.core.inference.tries import own_words
from cuelens.core.records import Option, Question, Shown
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.verdicts import answer_key_of, as_turned
from cuelens.core.text import fold_text

from .records import Evidence, EvidencePass, Omission, PassReply, PassRole

GIVEN, REFERENCE = "given", "reference"
# The floor lies this far above the largest effect of a control. Rounding in bfloat16 moves a probability by as much.
_FLOOR_MARGIN = 0.02


class ChosenAnswer(NamedTuple):
    """The answer that marks are shown for."""

    names: tuple[str, ...]  # the keys of its options, or else its texts. A reference may have several
    words: str


class EvidenceMark(NamedTuple):
    """What leaving out one thing did to the chosen answer."""

    number: int  # of its pass, in `Evidence.passes`
    omission: Omission
    response: str
    reading: str | None  # the option that the response chose
    probability: float | None  # of the chosen answer in this pass
    raw_effect: float | None  # the baseline's probability less this one. It is negative where the probability rose
    effect: float | None  # the same, but 0 where it is within the noise floor. Both are None without probabilities
    changed: bool | None  # whether the reply is another answer than the baseline's; None if it was cut off
    gives_chosen: bool | None  # whether the reply is the chosen answer; None where only a judge could tell
    matters: bool  # whether to draw it: it has an effect, or there are no probabilities and only it changed the answer


def reference_names(question: Question, shown: Shown) -> tuple[str, ...]:
    """Returns the answers that are right for the clip as it was shown, or none if that is in doubt."""
    kind, question = kind_of(question), as_turned(question, shown)
    return tuple(
        sorted(kind.right_keys(question)) if kind.picks_one else filter(str.strip, kind.right_answers(question))
    )


def single_options(question: Question) -> tuple[Option, ...]:
    """Returns the options that are each a whole answer, and so can be chosen to show evidence for."""
    return question.options if kind_of(question).picks_one else ()


def choose_answer(question: Question, original: Answer, shown: Shown, wanted: str) -> ChosenAnswer:
    """Returns the answer that `wanted` names: GIVEN, REFERENCE, or an option's key or text."""
    kind = kind_of(question)
    if wanted == GIVEN:
        names: tuple[str, ...] = (original.assessment.reading or own_words(original),)
    elif wanted == REFERENCE:
        if not (names := reference_names(question, shown)):
            clip = " that holds for the mirrored or reversed clip" if shown.is_turned else ""
            raise CueLensError(f"{question.key} has no single reference{clip}. Choose the answer given, or an option.")
    else:
        options = single_options(question)
        by_key = [key for key, _ in options if key.casefold() == wanted.casefold()]
        by_text = [key for key, text in options if fold_text(text) == fold_text(wanted)]
        if not (names := tuple(by_key or by_text)[:1]):
            choices = ", ".join([GIVEN, REFERENCE, *(key for key, _ in options)])
            raise CueLensError(f'{question.key} has no answer "{wanted}". Choose one of: {choices}.')
    return ChosenAnswer(names, kind.quoted(question, names[0]) if kind.is_answer(question, names[0]) else names[0])


def answers_on_offer(evidence: Evidence) -> dict[str, str]:
    """Returns each answer that marks can be shown for, in words, by the name that `choose_answer` takes."""
    offered = {GIVEN: f"its answer: {chosen_in(evidence, GIVEN).words}"}
    if reference_names(evidence.question, evidence.shown):
        offered[REFERENCE] = f"the reference: {chosen_in(evidence, REFERENCE).words}"
    options = {key: option_words(evidence.question, key) for key, _ in single_options(evidence.question)}
    return offered | {key: words for key, words in options.items() if key not in (GIVEN, REFERENCE)}


def chosen_in(evidence: Evidence, wanted: str) -> ChosenAnswer:
    return choose_answer(evidence.question, evidence.original, evidence.shown, wanted)


def probability_of(evidence: Evidence, reply: PassReply, chosen: ChosenAnswer) -> float | None:
    """Returns the probability of the chosen answer in one pass, or None if the model gave none."""
    values = [reply.probabilities[name] for name in chosen.names if name in reply.probabilities]
    if len(values) < len(chosen.names):
        return None
    return max(values) if chosen.names[0] in evidence.scored else sum(values)


def noise_floor(evidence: Evidence, wanted: str = GIVEN) -> float | None:
    """Returns the size up to which an effect counts as nothing, or None without probabilities."""
    chosen = chosen_in(evidence, wanted)
    if probability_of(evidence, evidence.baseline.reply, chosen) is None:
        return None
    falls = [_fall(evidence, control.reply, chosen) or 0.0 for control in evidence.with_role(PassRole.CONTROL)]
    return round(max(map(abs, falls), default=0.0) + _FLOOR_MARGIN, 4)


def is_unsteady(evidence: Evidence) -> bool:
    """Returns whether masking something irrelevant was enough to change the answer."""
    controls = evidence.with_role(PassRole.CONTROL)
    return any(control.reply.is_same_as(evidence.baseline.reply) is False for control in controls)


def marks_of(evidence: Evidence, wanted: str = GIVEN, role: PassRole = PassRole.OMISSION) -> list[EvidenceMark]:
    """Returns a mark for each thing that was left out, coarse first. `wanted` is as `choose_answer` takes it."""
    chosen, floor, unsteady = chosen_in(evidence, wanted), noise_floor(evidence, wanted), is_unsteady(evidence)
    baseline = evidence.baseline.reply

    def mark(number: int, made: EvidencePass) -> EvidenceMark:
        reply = made.reply
        fall, is_same = _fall(evidence, reply, chosen), reply.is_same_as(baseline)
        effect = fall if fall is None or abs(fall) > (floor or 0) else 0.0
        gives_chosen = _gives(evidence, reply, chosen)
        concerns_chosen = wanted == GIVEN or gives_chosen != _gives(evidence, baseline, chosen)
        return EvidenceMark(
            number,
            made.omission,
            reply.response,
            reply.reading,
            probability_of(evidence, reply, chosen),
            fall,
            effect,
            None if is_same is None else not is_same,
            gives_chosen,
            is_same is False and concerns_chosen and not unsteady if effect is None else effect != 0,
        )

    return [mark(number, made) for number, made in enumerate(evidence.passes) if made.role is role]


def strongest_first(marks: list[EvidenceMark]) -> list[EvidenceMark]:
    """Returns the marks that matter, by falling effect. Of two that are equal, the finer one is first."""
    return sorted((mark for mark in marks if mark.matters), key=lambda m: (-(m.effect or 0), -m.omission.level))


def places_to_refine(evidence: Evidence, level: int) -> list[Omission]:
    """Returns what mattered at one level, strongest first. It looks at every answer, so the passes serve all."""
    strengths: dict[Omission, float] = {}
    has_reference = bool(reference_names(evidence.question, evidence.shown))
    for wanted in (GIVEN, *([REFERENCE] if has_reference else []), *dict(single_options(evidence.question))):
        for mark in marks_of(evidence, wanted):
            if mark.matters and mark.omission.level == level:
                strengths[mark.omission] = max(strengths.get(mark.omission, 0.0), abs(mark.effect or 1.0))
    return sorted(strengths, key=lambda omission: (-strengths[omission], omission.part))


def ignores_video(evidence: Evidence) -> bool | None:
    """Returns whether neither the whole video nor anything in it made a difference to the answer given.

    It is None while the evidence is unfinished, and for a kind that does not tell.
    """
    blind = marks_of(evidence, role=PassRole.BLIND)
    if not (evidence.is_complete and evidence.kind.is_visual and blind) or blind[0].changed is None:
        return None
    marks = (*blind, *marks_of(evidence, role=PassRole.INTERVAL), *marks_of(evidence))
    return not any(mark.matters or mark.changed for mark in marks)


def mark_row(evidence: Evidence, mark: EvidenceMark, wanted: str = GIVEN) -> dict[str, Any]:
    """Returns a mark as the command prints it."""
    return {
        **asdict(mark.omission),
        "response": mark.response,
        "effect": mark.effect,
        "raw_effect": mark.raw_effect,
        "noise_floor": noise_floor(evidence, wanted),
        "probability": mark.probability,
        "extracted": mark.reading,
        "changed": mark.changed,
        "gives_chosen": mark.gives_chosen,
        "matters": mark.matters,
        "for": chosen_in(evidence, wanted).words,
        "by": evidence.kind.value,
        "pass": mark.number,
        "run": evidence.original.run.name,
        "model": evidence.setup.model.name,
        "stand_in": evidence.stand_in,
    }


def _fall(evidence: Evidence, reply: PassReply, chosen: ChosenAnswer) -> float | None:
    before, after = (probability_of(evidence, each, chosen) for each in (evidence.baseline.reply, reply))
    return None if before is None or after is None else round(before - after, 4)


def _gives(evidence: Evidence, reply: PassReply, chosen: ChosenAnswer) -> bool | None:
    if not reply.is_finished:
        return None
    question, kind = evidence.question, kind_of(evidence.question)
    if reply.reading and chosen.names == reference_names(question, evidence.shown):  # it may be right by a tolerance
        check = kind.compare(reply.reading, answer_key_of(question, evidence.shown))
        return check is not None and check.is_right
    if kind.is_answer(question, chosen.names[0]):
        return reply.reading in chosen.names
    return True if fold_text(reply.response) in map(fold_text, chosen.names) else None
