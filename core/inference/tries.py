"""Asking again with something changed, beside the answer that is being debugged."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.answer import Answer
from cuelens.core.records import Question, Reply, Run
from cuelens.core.study import Study, questions
from cuelens.core.study.answer_writing import NewAnswer
from cuelens.core.study.runs import with_implied_settings
from cuelens.core.study.tries import add_try, tries_of
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.progress import ProgressReporter

from .asking import prepare_question, store_answer
from .backends.servers.address import server_id, server_id_in
from .model import Model
from .pictures import encode_picture, picture_digest
from .prompts import fill_template, template_for, template_from_prompt
from .runner import ModelRunner
from .setup import MAX_FRAMES, Setup
from .suggestions import suggestions

_OF_THE_MODEL = ("revision", "device", "dtype", "torch", "transformers", "peft", "adapter_revision", "remote_code")
_DETAILS = (*_OF_THE_MODEL, "server", "served_as", "longest_side")
_ENDINGS = re.compile(r"(?:video|instruct|chat|hf|it)+$")


def original_model(study: Study, original: Answer) -> Model | None:
    """The model that gave an answer, if CueLens asked it or can tell which it is. A server is never assumed."""
    if kept := original.fields.get("setup") if original.source is None else None:
        model = Setup.restored(kept).model
        return None if model.server else replace(model, remote_code=False)
    name = str(with_implied_settings(study.db, original.run).settings.get("model", ""))
    known = next((model.id for model in suggestions() if is_original_model(study, original, Model(model.id))), None)
    return Model(known or name) if known or (original.source is None and name) else None


def is_original_model(study: Study, original: Answer, model: Model) -> bool:
    """Whether this is the model that gave the answer, and no stand-in."""
    settings, model = with_implied_settings(study.db, original.run).settings, model.resolved
    theirs, tuning = str(settings.get("model", "")), str(settings.get("adapter") or settings.get("tuning") or "")
    if not theirs or Path(tuning).name != Path(model.adapter).name:
        return False
    if model.server and server_id_in(settings) not in (None, server_id(model.server)):
        return False
    if theirs.startswith("/") and model.name.startswith("/") and original.source is None:
        return theirs == model.name
    one, other = (re.sub(r"[\W_]+", "", Path(name).name.casefold()) for name in (theirs, model.name))
    # People shorten a model's name when they name a file, but a hub id means just what it says.
    return one == other or ("/" not in theirs and one == _ENDINGS.sub("", other))


def setup_of(study: Study, original: Answer, question: Question, model: Model) -> Setup:
    """How the original was asked, as far as that is known."""
    if kept := original.fields.get("setup") if original.source is None else None:
        return replace(Setup.restored(kept), model=model)
    settings = with_implied_settings(study.db, original.run).settings
    ours = fill_template(template_for(question, study.catalog.benchmarks.get(question.dataset, "")), question)
    prompt = template_from_prompt(original.prompt, question) if original.prompt and original.prompt != ours else None
    setup = Setup(model, min(settings.get("frames", Setup(model).frames), MAX_FRAMES), prompt=prompt)
    if original.source is None:
        return replace(setup, interval_only=settings.get("interval_only", False), view=settings.get("view", 0))
    if settings.get("video") is False or original.frames == ():
        return replace(setup, frames=0)
    if frames := original.frames:
        count = min(len(frames), MAX_FRAMES)
        return replace(setup, frames=count, picked=tuple(frames[at * len(frames) // count] for at in range(count)))
    if sampling := original.sampling:
        count = min(sampling.frames or MAX_FRAMES, MAX_FRAMES)
        return replace(setup, sampling=sampling.rule, frames=count, interval_only=sampling.interval is not None)
    return setup


def try_again(
    study: Study,
    runner: ModelRunner,
    original: Answer,
    setup: Setup,
    reporter: ProgressReporter,
    marks: Mapping[str, Any] | None = None,
) -> Answer:
    """Keeps the try beside the original, labelled by what differs. A cancelled or failed one stores nothing."""
    study.check_writable()
    row = original.question
    question = questions.load(study.db, [row])[row].question
    before = setup_of(study, original, question, setup.model)
    if setup.interval_only and not before.interval_only and question.start is None and question.end is None:
        raise MissingInput(f"{question.key} has no interval.")
    if setup.prompt not in (None, before.prompt) and question.text not in fill_template(setup.prompt or "", question):
        reporter.warn("The prompt does not hold the question. Put {question} in it, if it should.")
    setup = runner.fit_setup(setup, reporter)
    item, _, pictures = prepare_question(study, runner, setup, row, reporter)()
    if original.frames and item.reply.frames == original.frames and not setup.picked:
        before = replace(before, picked=(), frames=setup.frames, sampling=setup.sampling)  # spread, they are the same
    about = {"changes": setup.changes_from(before), "stand_in": not is_original_model(study, original, setup.model)}
    item.reply.fields = {**(item.reply.fields or {}), **about, **(marks or {})}
    attempt = add_try(
        study, original, item, {picture_digest(picture): encode_picture(picture, "JPEG") for picture in pictures}
    )
    return next(own for own in tries_of(study, original) if own.attempt == attempt)


def promote(study: Study, attempt: Answer) -> Run:
    """Copies a try into the run of its setup, where it counts."""
    own = {name: value for name, value in attempt.fields.items() if name not in ("changes", "stand_in", "why")}
    reply = Reply(attempt.response, prompt=attempt.prompt, frames=attempt.frames, fields=own, shown=attempt.shown)
    details = {name: value for name, value in own.items() if name in _DETAILS}
    return store_answer(
        study, Setup.restored(own["setup"]), NewAnswer(attempt.question, attempt.revision, reply), details
    )
