"""Debugging one answer on the command line: `try`, `why`, `tries` and `frames`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError, FileError

from . import model_options, options
from .printing import print_json, print_lines, say, warn

if TYPE_CHECKING:
    from cuelens.core.answer import Answer
    from cuelens.core.inference.model import Model
    from cuelens.core.records import Question
    from cuelens.core.study import Study

_question = click.argument("question")
_run = click.option("--run", metavar="RUN", help="Whose answer; needed if several models answered.")
_model = click.option("--model", default="", metavar="ID", help="The model to ask (the run's own, if it is known).")


@click.command("try")
@options.study
@_question
@_run
@_model
@model_options.changes
@click.option("--pick", metavar="N,N", help="Exactly these frames, by their numbers from 0.")
@model_options.where_it_runs
@options.as_json
def try_command(study: Path, question: str, run: str | None, pick: str | None, as_json: bool, **flags: Any) -> None:
    """Ask one question again with something changed. The try counts in no score."""
    from cuelens.core.inference.runner import ModelRunner
    from cuelens.core.inference.tries import setup_of, try_again
    from cuelens.core.study import Study

    with Study(study) as opened, ModelRunner(flags["at_once"], flags["timeout"]) as runner:
        asked, original = _original(opened, question, run)
        setup = model_options.changed(
            setup_of(opened, original, asked, _chosen(opened, original, flags)), flags | {"pick": pick}
        )
        if pick is not None:
            if not all(number.strip().isdecimal() for number in pick.split(",")):
                raise CueLensError(f'--pick "{pick}": give frame numbers, such as 10,45,80.')
            setup = replace(setup, frames=1, picked=tuple(sorted({int(number) for number in pick.split(",")})))
        _print_tries(
            [_entry(original, try_again(opened, runner, original, setup, model_options.terminal_watch()))], as_json
        )


@click.command()
@options.study
@_question
@_run
@_model
@model_options.where_it_runs
@options.as_json
def why(study: Path, question: str, run: str | None, as_json: bool, **flags: Any) -> None:
    """Repeat an answer, run a standard set of tries, and say what was observed."""
    from cuelens.core.inference.runner import ModelRunner
    from cuelens.core.inference.standard_tries import observations, why_wrong
    from cuelens.core.study import Study

    with Study(study) as opened, ModelRunner(flags["at_once"], flags["timeout"]) as runner:
        asked, original = _original(opened, question, run)
        made = list(
            why_wrong(opened, runner, original, _chosen(opened, original, flags), model_options.terminal_watch())
        )
    for step, words, attempt, same in observations(asked, original, made):
        entry = {"step": step, "observed": words} | (_entry(original, attempt) if attempt else {}) | {"same": same}
        print_json([entry]) if as_json else say(words)


@click.command()
@options.study
@_question
@_run
@click.option("--promote", type=int, metavar="N", help="Copy try N into a run of its own setup, where it counts.")
@click.option("--pictures", type=options.PATH, metavar="DIR", help="Save the pictures that each try was given.")
@options.as_json
def tries(
    study: Path, question: str, run: str | None, promote: int | None, pictures: Path | None, as_json: bool
) -> None:
    """List the tries of one answer."""
    from cuelens.core.inference import tries as trying
    from cuelens.core.study import Study
    from cuelens.core.study.tries import tries_of

    with Study(study) as opened:
        _, original = _original(opened, question, run)
        own = tries_of(opened, original)
        if promote is not None:
            chosen = next((found for found in own if found.attempt == promote), None)
            if chosen is None:
                raise CueLensError(
                    f"There is no try {promote}. Tries: {', '.join(str(t.attempt) for t in own) or 'none'}."
                )
            warn(f"Try {promote} now counts in {trying.promote(opened, chosen).name}.")
        for found in own if pictures else ():
            _save_pictures(opened, found, pictures or Path())
    _print_tries([_entry(original, found) for found in own], as_json)


@click.command()
@options.study
@options.where
@click.option("--run", "names", multiple=True, metavar="RUN", help="Only this run.")
@options.as_json
def frames(study: Path, where: str, names: tuple[str, ...], as_json: bool) -> None:
    """List the frames that runs saw: recorded, or reconstructed from their sampling rule."""
    from cuelens.core.inference.given_pictures import reconstructed_frames
    from cuelens.core.query.language import select
    from cuelens.core.study import Study, clips
    from cuelens.core.study.answers import AnswerReader

    entries = []
    with Study(study) as opened, opened.reading():
        runs = [opened.catalog.find_run(name) for name in names] or [r for r in opened.catalog.runs if not r.is_human]
        reader = AnswerReader(opened.db, select(opened.catalog, where).tolist())
        for row, by_run in reader.by_question(runs).items():
            stored = reader.questions[row]
            clip = clips.load(opened, stored.clip) if stored.clip else None
            for answer in (answer for own in by_run.values() for answer in own):
                try:
                    found = reconstructed_frames(answer, clip) if answer.frames is None else answer.frames
                except FileError as error:
                    found = None
                    warn(str(error))
                origin = "unknown" if found is None else "reconstructed" if answer.frames is None else "recorded"
                entry = {"dataset": stored.question.dataset, "question": stored.question.id, "run": answer.run.name}
                entries.append(
                    entry | {"origin": origin, "rule": answer.sampling and answer.sampling.rule, "frames": found}
                )
    lines = [[e["question"], e["run"], e["origin"], e["rule"], " ".join(map(str, e["frames"] or ()))] for e in entries]
    print_json(entries) if as_json else print_lines(["question", "run", "origin", "rule", "frames"], lines)


def _original(study: "Study", question: str, run: str | None) -> tuple["Question", "Answer"]:
    from cuelens.core.study.answers import AnswerReader

    with study.reading():
        row = study.catalog.find_question(question)
        reader = AnswerReader(study.db, [row])
        runs = [study.catalog.find_run(run)] if run else study.catalog.runs
        found = [own[0] for own in reader.by_question(runs)[row].values() if not own[0].run.is_human]
    if not found:
        raise CueLensError(
            f"{run or 'No model'} has{' not' * bool(run)} answered {question} as a model. Use `cuelens ask`."
        )
    if len(found) > 1:
        raise CueLensError(f"Say whose answer with --run: {', '.join(answer.run.name for answer in found[:8])}.")
    return reader.questions[row].question, found[0]


def _chosen(study: "Study", original: "Answer", flags: dict[str, Any]) -> "Model":
    from cuelens.core.inference.model import Model
    from cuelens.core.inference.tries import original_model

    own = None if flags["model"] or flags["server"] else original_model(study, original)
    if flags["server"] and not flags["model"] and (name := original.run.settings.get("model")):
        own = Model(name)
    if not flags["model"] and own is None:
        raise CueLensError(f"Name the model to ask with --model. Any but that of {original.run.name} is a stand-in.")
    name, adapter = (own.name, flags["adapter"] or own.adapter) if own else (flags["model"], flags["adapter"])
    return model_options.model_from(name, flags | {"adapter": adapter})


def _entry(original: "Answer", attempt: "Answer") -> dict[str, Any]:
    return {
        "try": attempt.attempt,
        "run": attempt.run.name,
        "label": attempt.label,
        "model": attempt.fields["setup"]["model"]["name"],
        "stand_in": attempt.fields["stand_in"],
        "response": attempt.response,
        "extracted": attempt.assessment.reading,
        "verdict": attempt.assessment.final.outcome.value,
        "finish": attempt.finish and attempt.finish.value,
        "same": attempt.is_same_as(original),
        "probabilities": attempt.probabilities,
        "frames": attempt.frames,
        "prompt": attempt.prompt,
    }


def _print_tries(entries: list[dict[str, Any]], as_json: bool) -> None:
    def line(entry: dict[str, Any]) -> list[object]:
        chances = " ".join(f"{key} {chance:.0%}" for key, chance in (entry["probabilities"] or {}).items())
        label = entry["label"] + " (stand-in)" * entry["stand_in"]
        answer = {True: "unchanged", False: "changed", None: "not comparable"}[entry["same"]]
        return [entry["try"], label, answer, entry["verdict"], entry["extracted"], chances, entry["response"]]

    header = ["try", "what differs", "answer", "verdict", "in the study's letters", "probabilities", "response"]
    print_json(entries) if as_json else print_lines(header, list(map(line, entries)))


def _save_pictures(study: "Study", attempt: "Answer", folder: Path) -> None:
    from cuelens.core.inference.given_pictures import pictures_given_for
    from cuelens.core.inference.pictures import encode_picture
    from cuelens.core.study import clips, questions

    clip = questions.load(study.db, [attempt.question])[attempt.question].clip
    pictures, numbers, note = pictures_given_for(study, attempt, clips.load(study, clip) if clip else None)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for at, (picture, number) in enumerate(zip(pictures, numbers, strict=False), 1):
            (folder / f"try-{attempt.attempt}-{at:02}-frame-{number}.png").write_bytes(encode_picture(picture, "PNG"))
    except OSError as error:
        raise FileError.from_os(folder, error) from error
    if note:
        warn(f"Try {attempt.attempt}: {note}")


COMMANDS = (try_command, why, tries, frames)
