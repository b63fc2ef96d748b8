"""Asking a model a study's questions, and keeping its answers."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.media import audio
from cuelens.core.media.orientation import Picture
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Clip, Finish, Outcome, Question, Reply, Run, VerdictSource
from cuelens.core.scoring.checks import BIT, Check
from cuelens.core.scoring.extraction import read_reply
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, answer_writing, clips, questions, reports, runs
from cuelens.core.study.answer_writing import NewAnswer
from cuelens.core.study.answers import AnswerReader
from cuelens.core.text import count_of
from cuelens.core.workers.errors import MissingInput, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .backends.servers.address import server_id
from .backends.servers.backend import OLLAMA_FINGERPRINT
from .message import SOUND_RATE, Completion, Message
from .pictures import LONGEST_SIDE, picture_digest, render_pictures
from .plan import InputPlan, plan_inputs
from .runner import ModelRunner
from .setup import Setup

_BREAKDOWNS_IN_A_ROW, _REJECTED_CLIPS = 3, 20
_LONGEST_SOUND = 600.0  # seconds


class PendingAnswer(NamedTuple):
    item: NewAnswer
    details: dict[str, Any]  # of the model and the libraries
    pictures: Sequence[Picture]


def run_of(known: Iterable[Run], setup: Setup) -> Run | None:
    """The run that earlier questions with this setup went into."""
    return next((run for run in known if setup.made(run.settings)), None)


def prepare_question(
    study: Study, runner: ModelRunner, setup: Setup, row: int, reporter: ProgressReporter
) -> Callable[[], PendingAnswer]:
    """Reads the question now. What it returns does the asking, on any thread."""
    with study.reading():
        stored = questions.load(study.db, [row])[row]
        clip = clips.load(study, stored.clip) if stored.clip else None
        benchmark = study.catalog.benchmarks.get(stored.question.dataset, "")

    def work() -> PendingAnswer:
        started = time.monotonic()
        reply, details, pictures = _ask(runner, setup, stored.question, clip, benchmark, reporter)
        when = {"time": Study.now(), "seconds": round(time.monotonic() - started, 1)}
        reply.fields = when | details | dict(reply.fields or {})
        return PendingAnswer(NewAnswer(row, stored.revision, reply), details, pictures)

    return work


def store_answer(study: Study, setup: Setup, item: NewAnswer, details: dict[str, Any]) -> Run:
    """Stores an answer in its setup's run, which is made if need be."""
    with study.transaction(keeps_questions=True):
        run = run_of(runs.load(study.db), setup)
        settings = setup.settings | details | ({"prompt": setup.prompt} if setup.prompt else {})
        run = run or runs.add(study.db, setup.run_name, "model", to_json(setup.settings), settings)
        answer_writing.add_answer(study, run, item)
    return run


def ask(study: Study, runner: ModelRunner, setup: Setup, row: int, reporter: ProgressReporter) -> Run:
    """Stores the answer with its prompt and frames. A cancelled or failed one stores nothing."""
    study.check_writable()
    setup = runner.fit_setup(setup, reporter)
    item, details, _ = prepare_question(study, runner, setup, row, reporter)()
    return store_answer(study, setup, item, details)


def ask_all(
    study: Study, runner: ModelRunner, setup: Setup, rows: Sequence[int], reporter: ProgressReporter
) -> Iterator[dict[str, Any]]:
    """Asks those of the questions that this setup has not answered, clip by clip, and gives each once it is stored.

    A question that lacks what the setup needs is left out with a warning. So is one on which the model fails,
    but then the batch ends in an error. `_Failures` says when it ends early.
    """
    study.check_writable()
    if not rows:
        raise CueLensError("No question matches, so there is nothing to ask.")
    if len(rows) > 1 and setup.prompt is not None and "{question}" not in setup.prompt:
        raise CueLensError("A prompt for several questions needs {question} in it, and {options} if they have any.")
    if waiting := _waiting(study, setup, rows):
        setup = runner.fit_setup(setup, reporter)
        waiting = _waiting(study, setup, rows)
    run = run_of(runs.load(study.db), setup)
    if run and len(waiting) < len(rows):
        answered = f"{len(rows) - len(waiting)} of these {count_of(len(rows), 'question')}"
        reporter.warn(f"{run.name} has answered {answered} already.")
    if setup.normalised.mirrored or setup.normalised.order == "reversed":
        reporter.warn("Questions whose reference does not carry over stay unscored. Compare on -is:unjudged.")
    lacking, cut, failures = 0, 0, _Failures(has_worked=run is not None)
    reporter.progress(0, len(waiting))
    results = runner.each(
        setup.model, waiting, lambda row, own: prepare_question(study, runner, setup, row, own), reporter
    )
    for done, (row, result) in enumerate(results, 1):
        if isinstance(result, MissingInput):
            lacking += 1
            if lacking == len(waiting):
                raise result
            reporter.warn(f"skipped: {result}")
        elif isinstance(result, CueLensError):
            stored = questions.load(study.db, [row])[row]
            failures.add(result, stored.clip or stored.question.key)
            words = f"{stored.question.key} failed: {result}"
            if failures.count == len(waiting):
                raise CueLensError(words)
            if failures.are_lasting and done < len(waiting):
                raise CueLensError(f"{words} That is {failures.in_a_row} in a row, so the batch ends.")
            reporter.warn(words)
        else:
            failures.note_success()
            run = store_answer(study, setup, result.item, result.details)
            if (result.item.reply.fields or {})["finish"] == Finish.LENGTH:
                cut += 1
        reporter.progress(done, len(waiting))
        if run and not isinstance(result, CueLensError):
            yield from list(reports.answer_rows(AnswerReader(study.db, [row]), [run], FINAL))
    if cut:
        reporter.warn(f"Cut off, and so unscored: {count_of(cut, 'answer')}. Ask again with a higher token limit.")
    if failures.count:
        raise CueLensError(
            f"The model failed on {count_of(failures.count, 'question')}. The rest are stored; ask again for those."
        )


class _Failures:
    """Counts a batch's failures, and tells when they show that the questions still to come would fail too.

    A few breakdowns in a row do. Rejections do only if they concern many clips and the setup has never worked:
    otherwise the same few questions would end the batch each time that it is resumed.
    """

    def __init__(self, has_worked: bool) -> None:
        self.count = self.in_a_row = self._breakdowns = 0
        self._has_worked = has_worked
        self._rejected_clips: set[Hashable] = set()

    @property
    def are_lasting(self) -> bool:
        never_works = not self._has_worked and len(self._rejected_clips) >= _REJECTED_CLIPS
        return never_works or self._breakdowns >= _BREAKDOWNS_IN_A_ROW

    def add(self, error: CueLensError, clip: Hashable) -> None:
        self.count += 1
        self.in_a_row += 1
        if isinstance(error, QuestionRejected):
            self._rejected_clips.add(clip)
        else:
            self._breakdowns += 1

    def note_success(self) -> None:
        self.in_a_row = self._breakdowns = 0
        self._has_worked = True


def _waiting(study: Study, setup: Setup, rows: Sequence[int]) -> list[int]:
    """In order of clip, so that what the model has seen of one serves all its questions."""
    with study.reading():
        catalog = study.catalog
        run = run_of(catalog.runs, setup)
        done = _answered(study, run, setup) if run else set()
        first: dict[int, int] = {}
        places = {row: first.setdefault(int(catalog.clips[row - 1]), row) for row in rows}
    return sorted((row for row in rows if row not in done), key=places.__getitem__)


def _answered(study: Study, run: Run, setup: Setup) -> set[int]:
    """Returns the questions whose answer is neither stale, nor empty, nor cut off by a limit below this setup's."""
    packed = study.catalog.outcomes[run.row]
    holds = (packed[FINAL] != OUTCOME_CODES[Outcome.STALE]) & (
        packed[VerdictSource.RULES] != OUTCOME_CODES[Outcome.MISSING]
    )
    answered = set(packed["question"][holds].tolist())
    if cut := packed["question"][packed["flags"] & BIT[Check.CUT_OFF] > 0].tolist():
        answers = AnswerReader(study.db, cut).answers(run)
        answered -= {answer.question for answer in answers if _had_lower_limit(answer, setup)}
    if "server" in run.settings and "server_id" not in run.settings:
        answers = AnswerReader(study.db).answers(run)
        answered -= {answer.question for answer in answers if _was_served_wrongly(answer, setup.model.server)}
    return answered


def _was_served_wrongly(answer: Answer, address: str) -> bool:
    """Release 0.1.0 put other servers' answers into a server's run, and let Ollama drop frames."""
    lost_frames = answer.fields.get("revision") == OLLAMA_FINGERPRINT and len(answer.frames or ()) > 1
    return lost_frames or server_id(answer.fields.get("server", address)) != server_id(address)


def _had_lower_limit(answer: Answer, setup: Setup) -> bool:
    """For an answer that the audit finds cut off. Release 0.1.0 kept no `finish`, and its limits were low."""
    if answer.source is not None or answer.finish not in (Finish.LENGTH, None):
        return False
    if setup.max_tokens:
        return bool(setup.max_tokens > answer.fields.get("new_tokens", 0))
    return answer.finish is None or "max_tokens" in answer.fields["setup"]


def _ask(
    runner: ModelRunner, setup: Setup, question: Question, clip: Clip | None, benchmark: str, reporter: ProgressReporter
) -> tuple[Reply, dict[str, Any], Sequence[Picture]]:
    plan = plan_inputs(setup, question, clip, benchmark)
    message = _message(setup, question, plan, reporter)
    try:
        result = runner.complete_answer(setup.model, message, setup.max_tokens, reporter)
    except MissingInput as error:
        raise MissingInput(f"{question.key}: {error}") from error
    recipe = {name: value for name, value in asdict(plan.recipe).items() if value and name != "frames"}
    fields = {"view": setup.settings["view"], "setup": setup.kept, "recipe": recipe}
    fields |= {"pictures": [picture_digest(picture) for picture in message.pictures]} | _probabilities(
        question, plan, result
    )
    fields["finish"] = result.finish.value
    fields["new_tokens"] = result.token_limit
    received: dict[str, Any] = {"prompt_tokens": result.prompt_tokens, "sound_seconds": result.sound_seconds}
    details = result.details | {"longest_side": LONGEST_SIDE}
    received["request"] = details.pop("request", None)  # it differs between answers, so the run does not keep it
    fields |= {name: value for name, value in received.items() if value is not None}
    reply = Reply(result.text, prompt=plan.prompt, frames=plan.recipe.frames, fields=fields, shown=plan.shown)
    return reply, details, message.pictures


def _message(setup: Setup, question: Question, plan: InputPlan, reporter: ProgressReporter) -> Message:
    sound = None
    try:
        pictures = render_pictures(plan.video, plan.recipe, reporter.cancelled) if plan.video else []
        if plan.sound:
            if plan.sound.seconds > _LONGEST_SOUND:
                raise MissingInput(
                    f"{question.key} has over {_LONGEST_SOUND / 60:g} minutes of sound. Ask on its interval."
                )
            sound = audio.mono(*plan.sound, SOUND_RATE)
    except FileError as error:
        raise MissingInput(str(error)) from error
    return Message(
        plan.prompt,
        pictures,
        sound,
        [key for key, _ in question.options] if question.shown_in(plan.shown.order).is_listed_in(plan.prompt) else [],
        setup.thinking,
        video=plan.timing,
    )


def _probabilities(question: Question, plan: InputPlan, result: Completion) -> dict[str, Any]:
    """Of each option among the options, where the reply wrote the letter that counts."""
    if result.finish is not Finish.STOP:
        return {}
    shown = question.shown_in(plan.shown.order)
    span = read_reply(result.response, shown.options, question.text).span if result.odds else None
    for end, letters in result.odds:
        if (end is None or (span and span[0] < end <= span[1] + 2)) and (total := sum(letters.values())) > 0:
            keys = dict(zip((key for key, _ in shown.options), plan.shown.order, strict=False))
            shares = {keys.get(letter, letter): round(chance / total, 4) for letter, chance in letters.items()}
            return {"probabilities": dict(sorted(shares.items())), "probabilities_forced": end is None}
    return {}
