"""Asks a model a further question about one of its replies, with the same pictures and the earlier turns.

A follow-up is stored under that reply. It is no answer, so it has no verdict and counts in no score.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Finish, Outcome, Question, VerdictSource
from cuelens.core.study import Study, clips, follow_up_rows, questions
from cuelens.core.text import replace_surrogates
from cuelens.core.workers.errors import MissingInput, ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter

from .asking import message_for
from .backends import describe_model, resolve_model
from .model import Model
from .pictures import picture_digest
from .plan import plan_inputs
from .runner import ModelRunner
from .tries import is_original_model, own_words, setup_of, unknown_inputs

_ENDINGS = {Finish.LENGTH: "The reply was cut off.", Finish.FILTER: "The service withheld the reply."}


@dataclass(frozen=True)
class FollowUp:
    """One further question and its reply. It is stored, so its fields must keep their names."""

    asked: str
    response: str  # without its thinking
    finish: Finish
    model: Model
    stand_in: bool  # whether another model gave the reply that it follows. It is worked out when it is read
    anew: bool  # whether the model was given none of its earlier follow-ups
    frames: tuple[int, ...]
    notes: tuple[str, ...]  # sentences on how the first turn may differ from the original's
    time: str

    @property
    def author(self) -> str:
        name = describe_model(self.model).short_name
        return f"Stand-in {name}" if self.stand_in else name

    @property
    def cautions(self) -> list[str]:
        """The sentences to show with the reply."""
        return [*filter(None, [_ENDINGS.get(self.finish)]), *self.notes]

    def as_row(self, answer: Answer) -> dict[str, Any]:
        """Returns it as the command prints it, given the answer or the try that it follows."""
        number = None if answer.parent is None else answer.attempt
        return {"run": answer.run.name, "try": number, **asdict(self), "model": self.model.name}


def follow_ups_of(study: Study, question: Question, answer: Answer) -> list[FollowUp]:
    """Returns the follow-ups of an answer or a try, oldest first."""
    found = []
    for record in follow_up_rows.of_answer(study.db, question, answer):
        model = Model.from_dict(record["model"])
        restored: dict[str, Any] = {name: tuple(record[name]) for name in ("frames", "notes")}
        restored |= {"finish": Finish(record["finish"]), "model": model}
        found.append(FollowUp(**record | restored, stand_in=is_stand_in(study, answer, model)))
    return found


def ask_follow_up(
    study: Study,
    runner: ModelRunner,
    answer: Answer,
    model: Model,
    asked: str,
    reporter: ProgressReporter,
    *,
    anew: bool = False,
) -> FollowUp:
    """Asks, stores and returns a follow-up. A cancelled or failed one stores nothing.

    The model is given the reply as its own turn, and then its own earlier follow-ups unless `anew` is set. Raises
    MissingInput if it cannot be given what the reply was given.
    """
    study.check_writable()
    with study.reading():
        stored = questions.load(study.db, [answer.question])[answer.question]
        question, clip = stored.question, clips.load(study, stored.clip) if stored.clip else None
        benchmark = study.catalog.benchmarks.get(question.dataset, "")
    if not (asked := replace_surrogates(asked).strip()):
        raise CueLensError("The follow-up question is empty.")
    subject = f"{answer.run.name}'s answer to {question.key}"
    if answer.assessment.outcome(VerdictSource.RULES) is Outcome.STALE:
        raise MissingInput(f"{subject} is stale: the question or its clip has changed since. Ask it again first.")
    if not own_words(answer):
        raise MissingInput(f"{subject} is empty, so there is nothing to follow up. Choose another answer.")
    setup = runner.fit_setup(setup_of(study, answer, question, model), reporter)
    if not (abilities := runner.abilities(setup.model, reporter)).converses:
        name = describe_model(model).short_name
        raise ModelUnavailable(abilities.turns_refusal or f"{name} takes only one turn. Choose a chat model.")
    plan = plan_inputs(setup, question, clip, benchmark)
    message = message_for(setup, question, plan, reporter)
    recorded = answer.fields.get("pictures") if answer.source is None else None
    if recorded and message.pictures and recorded != list(map(picture_digest, message.pictures)):
        raise MissingInput(f"The video no longer gives the pictures behind {subject}. Ask it again first.")

    model = resolve_model(model)
    earlier = [] if anew else _conversation(follow_ups_of(study, question, answer), model)
    replies = [own_words(answer), *(turn.response for turn in earlier)]
    turns = list(zip(replies, [*(turn.asked for turn in earlier), asked], strict=True))
    message = replace(message, letters=(), later_turns=turns)
    # The reply's own limit may have been set for a single letter.
    completion = runner.complete_answer(setup.model, message, None, reporter)

    notes = unknown_inputs(answer, plan.recipe.frames)
    if answer.run.settings.get("audio") and answer.parent is None and not setup.audio:
        notes.append("The original heard the sound, and this did not.")
    stand_in, frames = is_stand_in(study, answer, model), plan.recipe.frames
    follow_up = FollowUp(
        asked, completion.response, completion.finish, model, stand_in, anew, frames, tuple(notes), Study.now()
    )
    record = {name: value for name, value in asdict(follow_up).items() if name != "stand_in"}
    follow_up_rows.add(study, question, answer, record | {"model": model.as_dict()})
    return follow_up


def resting_on(follow_ups: Sequence[FollowUp], position: int) -> list[int]:
    """Returns a follow-up's position, and those of the later ones whose model was given it."""
    chosen = follow_ups[position]
    return [
        later
        for later, each in enumerate(follow_ups)
        if any(turn is chosen for turn in _conversation(follow_ups[: later + 1], each.model))
    ]


def delete_follow_up(study: Study, question: Question, answer: Answer, position: int) -> list[FollowUp]:
    """Deletes a follow-up for good, with those that rest on it, and returns them."""
    with study.transaction(keeps_questions=True):
        follow_ups = follow_ups_of(study, question, answer)
        if not 0 <= position < len(follow_ups):
            raise CueLensError(f"This reply has no follow-up {position + 1}: it has {len(follow_ups)}.")
        positions = resting_on(follow_ups, position)
        follow_up_rows.delete(study, question, answer, positions)
    return [follow_ups[each] for each in positions]


def _conversation(follow_ups: Sequence[FollowUp], model: Model) -> list[FollowUp]:
    """Returns the turns that a model goes on from: its own, since it was last asked anew."""
    turns: list[FollowUp] = []
    for follow_up in follow_ups:
        if replace(follow_up.model, remote_code=model.remote_code) == model:
            turns = [follow_up] if follow_up.anew else [*turns, follow_up]
    return [turn for turn in turns if turn.response]


def is_stand_in(study: Study, answer: Answer, model: Model) -> bool:
    """Returns whether the model, or that of the try which it follows up, is not the run's own."""
    is_try_of_stand_in = answer.parent is not None and bool(answer.fields["stand_in"])
    return is_try_of_stand_in or not is_original_model(study, answer, model)
