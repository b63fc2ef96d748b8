"""The standard set of tries for a wrong answer, and what was observed in them. It names no cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Finish, Kind, Outcome, Question
from cuelens.core.scoring.mirrored_references import swap_left_and_right
from cuelens.core.study import Study, questions
from cuelens.core.text import count_of, fold_text
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter

from .model import Model
from .runner import ModelRunner
from .setup import MAX_FRAMES, Setup, with_spread_frames
from .tries import setup_of, try_again

_FEW, _MANY = 2, 16
_QUOTED = 60
_UNFINISHED = {Finish.LENGTH: "was cut off", Finish.FILTER: "was withheld by the service's filter"}


class Observation(NamedTuple):
    step: str
    words: str
    attempt: Answer | None = None  # None for a remark about the whole set
    same: bool | None = None


def why_wrong(
    study: Study, runner: ModelRunner, original: Answer, model: Model, reporter: ProgressReporter
) -> Iterator[Answer]:
    """Gives each try once it is stored. A step that fails is left out with a warning, unless it is the repeat."""
    question = questions.load(study.db, [original.question])[original.question].question
    wanted = setup_of(study, original, question, model)
    base = runner.fit_setup(wanted, reporter)
    sees = runner.fit_setup(replace(wanted, frames=1), replace(reporter, warn=lambda _: None)).frames > 0
    steps, batch = _steps(base, question, sees), str(uuid4())
    reporter.progress(0, len(steps))
    for done, (step, setup) in enumerate(steps.items(), 1):
        marks, made = {"why": {"set": batch, "step": step, "steps": list(steps)}}, []
        try:
            made.append(try_again(study, runner, original, setup, reporter, marks))
        except CueLensError as error:
            if step == "repeat" or isinstance(error, ModelUnavailable):
                raise
            reporter.warn(f"Left out ({', '.join(setup.changes_from(base))}): {error}")
        reporter.progress(done, len(steps))
        yield from made


def observations(question: Question, original: Answer, tries: Sequence[Answer]) -> list[Observation]:
    """From the newest set among an answer's tries."""
    marked = [
        own for own in tries if "why" in own.fields and own.parent == original.attempt and own.repeat == original.repeat
    ]
    latest = [own for own in marked if own.fields["why"]["set"] == marked[-1].fields["why"]["set"]]
    if not latest:
        return []
    repeat, *rest = latest
    found = [*_cautions(original, repeat), _came_back(question, original, repeat)]
    found += [*(_observed(question, repeat, own) for own in rest), *_unknowns(original, repeat)]
    if len(latest) < (wanted := len(repeat.fields["why"]["steps"])):
        found.append(Observation("unfinished", f"That is {len(latest)} of the {wanted} tries."))
    return found


def _steps(base: Setup, question: Question, sees: bool) -> dict[str, Setup]:
    steps = {"repeat": base}
    count = base.frames
    if count:
        steps["no_video"] = replace(base, frames=0)
    if sees:
        few, many = _FEW if count > _FEW or not count else 1, min(MAX_FRAMES, max(_MANY, 2 * count))
        steps |= {
            step: with_spread_frames(base, frames=n)
            for step, n in (("few_frames", few), ("many_frames", many))
            if n != count
        }
    if count and (question.start is not None or question.end is not None):
        steps["interval"] = with_spread_frames(base, interval_only=not base.interval_only)
    if count:
        steps["mirrored"] = replace(base, mirrored=not base.mirrored)
    if len(question.options) > 1:
        steps["options"] = replace(base, shuffle_options=not base.shuffle_options)
    return steps


def _cautions(original: Answer, repeat: Answer) -> list[Observation]:
    is_right = original.assessment.final.outcome is Outcome.RIGHT
    found = [Observation("right", "The original answer is right.")] * is_right
    if repeat.fields["stand_in"]:
        name = Setup.restored(repeat.fields["setup"]).model.short
        words = f"{name} is a stand-in: this is how it behaves, not why the original erred."
        found.append(Observation("stand_in", words))
    return found


def _unknowns(original: Answer, repeat: Answer) -> list[Observation]:
    unknown = ["The prompt was not recorded, so ours was used."] * (not original.prompt)
    if original.frames is None and repeat.frames:
        how = "reconstructed" if original.sampling else "not recorded, so they were spread evenly"
        unknown.append(f"The frames were {how}.")
    elif original.frames and not repeat.frames:
        unknown.append("This model takes no pictures.")
    elif original.frames is not None and original.frames != repeat.frames:
        unknown.append(f"It was given {len(repeat.frames or ())} of the {len(original.frames)} frames.")
    return [Observation("unknown", " ".join(unknown))] * bool(unknown)


def _came_back(question: Question, original: Answer, repeat: Answer) -> Observation:
    same, said = repeat.is_same_as(original), _said(question, repeat)
    if repeat.finish in _UNFINISHED:
        return Observation("repeat", f"The reply {_UNFINISHED[repeat.finish]}, so nothing is compared with it.", repeat)
    if repeat.fields["stand_in"]:
        words = (
            f"The stand-in gives the same answer, {said}." if same else f"The stand-in says {said}{_scored(repeat)}."
        )
    else:
        words = (
            f"The answer came back: {said}." if same else f"The answer did not come back: now {said}{_scored(repeat)}."
        )
    return Observation("repeat", words + " The rest is compared with that." * (not same), repeat, same)


def _observed(question: Question, repeat: Answer, attempt: Answer) -> Observation:
    step, same, said = attempt.fields["why"]["step"], attempt.is_same_as(repeat), _said(question, attempt)
    setup = Setup.restored(attempt.fields["setup"])
    frames = f"with {count_of(len(attempt.frames or ()), 'frame')}"
    when = {
        "no_video": "without the video",
        "few_frames": frames,
        "many_frames": frames,
        "interval": "on the interval only" if setup.interval_only else "on the whole clip",
        "mirrored": "when mirrored" if setup.mirrored else "when not mirrored",
        "options": "with the options shuffled" if setup.shuffle_options else "with the options in order",
    }[step]
    before = question.option_text(repeat.assessment.reading or "") or repeat.response
    if attempt.finish in _UNFINISHED:
        words = f"The reply {when} {_UNFINISHED[attempt.finish]}."
    elif (
        same and step == "mirrored" and swap_left_and_right(before) != swap_left_and_right(swap_left_and_right(before))
    ):
        words = f"Still says {said} {when}{_scored(attempt)}."
    elif same:
        words = f"Same answer {when}."
    elif step == "options" and _keeps_letter(question, repeat, attempt):
        words = f"Keeps the letter {_letter(question, attempt)} {when}, which is now {said}{_scored(attempt)}."
    else:
        words = f"{'Says' if question.options else 'Words it as'} {said} {when}{_scored(attempt)}."
    return Observation(step, words, attempt, same)


def _keeps_letter(question: Question, repeat: Answer, attempt: Answer) -> bool:
    letter = _letter(question, attempt) if question.kind is Kind.CHOICE else None
    return letter is not None and letter == _letter(question, repeat)


def _letter(question: Question, answer: Answer) -> str | None:
    """Where the chosen option stood as the model saw them."""
    key, order = answer.assessment.reading, answer.shown.order
    return question.options[order.index(key)].key if key in order else key


def _said(question: Question, answer: Answer) -> str:
    text = question.option_text(answer.assessment.reading or "")
    text = " ".join((text or answer.response).split()).rstrip(".")
    return '"' + (text if len(text) <= _QUOTED else text[: _QUOTED - 1] + "…") + '"' if fold_text(text) else "nothing"


def _scored(answer: Answer) -> str:
    outcome = answer.assessment.final.outcome
    if outcome.scored:
        return f" ({outcome}{' for the mirrored clip' * answer.shown.mirrored})"
    return " (not scored)" if outcome is Outcome.UNJUDGED and answer.shown.mirrored else ""
