"""Ends "Why wrong?" in a few plain sentences, from the newest standard tries and their model's evidence.

The sentences say what changed the answer and what did not. They never name a cause.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from cuelens.core.answer import Answer
from cuelens.core.clips.interval_frames import interval_notice
from cuelens.core.errors import FileError
from cuelens.core.inference.pictures import frame_index_of
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.standard_tries import (
    condition_of,
    keeps_letter,
    newest_set,
    quoted_answer,
    stand_in_caution,
)
from cuelens.core.inference.tries import unknown_inputs
from cuelens.core.media.footage import Footage
from cuelens.core.records import Finish, Outcome, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.study import Study
from cuelens.core.study.tries import tries_of

from .marks import GIVEN, chosen_in, is_unsteady, marks_of, noise_floor, strongest_first
from .records import Evidence, EvidenceKind, PassRole, newest_by_kind
from .reliance import lowers, repeats_original
from .sentences import all_ignore_video, listed, omission_name, sweep_sentences
from .stored import AnswerContext, current_evidence


def conclusions_of(study: Study, original: Answer) -> list[str]:
    """Returns the closing sentences. There are none before "Why wrong?" has been run, or for a stale answer.

    It loads no model and decodes nothing, but it reads from the clip's files.
    """
    context = AnswerContext.read(study, original)
    original, question = context.original, context.question
    tries = [] if context.is_stale else newest_set(original, tries_of(study, original))
    if not tries or any(attempt.assessment.final.outcome is Outcome.STALE for attempt in tries):
        return []
    repeat, *variations = tries
    model = Setup.from_dict(repeat.fields["setup"]).model
    found = newest_by_kind(current_evidence(study, original), model)
    finished = {kind: evidence for kind, evidence in found.items() if evidence.is_complete}

    sentences = []
    if repeat.fields["stand_in"]:
        sentences.append(stand_in_caution(model))
    sentences.append(_opening(question, original, repeat))
    sentences += _from_tries(question, repeat, variations)
    sentences += _from_omissions(question, original, finished)
    if sweep := finished.get(EvidenceKind.SWEEP):
        sentences += sweep_sentences(sweep, GIVEN)
    if notice := _interval_notice(context):
        sentences.append(notice)
    if unknowns := unknown_inputs(original, repeat.frames or ()):
        sentences.append(" ".join(unknowns))
    if len(tries) < len(repeat.fields["why"]["steps"]):
        sentences.append("Some of the tries have not been made.")
    if unfinished := [kind.value for kind in found if kind not in finished]:
        sentences.append(f"The evidence by {listed(unfinished)} is unfinished, and is left out.")
    return sentences


def _opening(question: Question, original: Answer, repeat: Answer) -> str:
    outcome = original.assessment.final.outcome
    said = f"The original said {quoted_answer(question, original)}" + (f", which is {outcome}" * outcome.scored)
    subject = "the stand-in" if repeat.fields["stand_in"] else "asked again, it"
    if repeat.finish is not Finish.STOP:
        return f"{said}; {subject} gave no finished reply."
    if repeat.is_same_as(original):
        return f"{said}; {subject} says the same."
    now = repeat.assessment.final.outcome
    return f"{said}; {subject} says {quoted_answer(question, repeat)}" + (f", which is {now}." if now.scored else ".")


def _from_tries(question: Question, repeat: Answer, variations: Sequence[Answer]) -> list[str]:
    """Says which variations changed the repeat's answer. A mirror has another reference, so it puts nothing right."""
    compared = [attempt for attempt in variations if attempt.is_same_as(repeat) is not None]
    if not compared:
        return []
    changed = [attempt for attempt in compared if not attempt.is_same_as(repeat)]
    if not changed:
        return [f"Its answer stays the same {' and '.join(_all_conditions(compared))}."]
    was_right = repeat.assessment.final.outcome is Outcome.RIGHT
    righted = [
        attempt
        for attempt in changed
        if attempt.assessment.final.outcome is Outcome.RIGHT and not (was_right or attempt.shown.is_turned)
    ]
    sentences = [f"It is right {' and '.join(_all_conditions(righted))}."] if righted else []
    if others := [attempt for attempt in changed if attempt not in righted]:
        changes = "Its words change" if kind_of(question).needs_judge else "Its answer changes"
        sentences.append(f"{changes} {' and '.join(_all_conditions(others))}.")
    if any(each.fields["why"]["step"] == "options" and keeps_letter(question, repeat, each) for each in changed):
        letters = "letter" if kind_of(question).picks_one else "letters"
        sentences.append(f"With the options shuffled it keeps the same {letters}.")
    if any(attempt.frames == () and attempt not in changed for attempt in compared):
        sentences.append("It says the same without the video.")
    return sentences


def _all_conditions(attempts: Sequence[Answer]) -> list[str]:
    *most, last = map(condition_of, attempts)
    return [", ".join(most), last] if most else [last]


def _from_omissions(question: Question, original: Answer, finished: Mapping[EvidenceKind, Evidence]) -> list[str]:
    """Names the thing of each kind whose absence lowers the original's answer most."""
    measured = [evidence for kind, evidence in finished.items() if kind is not EvidenceKind.SWEEP]
    if not measured:
        return []
    sentences, said = [], quoted_answer(question, original)
    if all_ignore_video(list(finished.values())):
        sentences.append("Its answer ignores the video: nothing that is left out of it has an effect beyond noise.")
        measured = [evidence for evidence in measured if not evidence.kind.is_visual]
    falls = []
    for evidence in measured:
        together = [mark for mark in marks_of(evidence, role=PassRole.INTERVAL) if len(mark.omission.frames) > 1]
        if lowering := [mark for mark in strongest_first(marks_of(evidence)) if lowers(mark)]:
            falls.append((lowering[0].effect, omission_name(evidence, lowering[0].omission)))
        elif together and lowers(together[0]):
            falls.append((together[0].effect, together[0].omission.part))
    falls.sort(key=lambda fall: -(fall[0] or 0))
    if falls and falls[0][0] is None:
        whose = "Its answer" if repeats_original(measured[0]) else "The answer that it gives now"
        sentences.append(f"{whose} changes without {listed([name for _, name in falls])}.")
    elif falls:
        names = [f"{name}, by {100 * effect:.0f} in 100" for effect, name in falls[:3] if effect]
        measure = "likelihood" if chosen_in(measured[0], GIVEN).names[0] in measured[0].scored else "probability"
        sentences.append(f"Its {measure} of {said} falls most without {'; without '.join(names)}.")
    elif any(map(is_unsteady, measured)):
        sentences.append("Masking something irrelevant also changes its answer, and nothing stands out from that.")
    elif measured:
        kinds = listed([evidence.kind.value for evidence in measured])
        outcome = "changes its answer" if noise_floor(measured[0]) is None else f"lowers {said} beyond noise"
        sentences.append(f"Nothing that was left out alone {outcome}, among {kinds}.")
    return sentences


def _interval_notice(context: AnswerContext) -> str:
    clip, original = context.clip, context.original
    views = clip.views[original.view_in(clip) :] if clip else ()
    if clip and views and views[0].path:
        with suppress(FileError):
            footage = Footage(views[0].path, frame_index_of(views[0].path, views[0].rate), views[0].offset)
            return interval_notice(context.question, clip, original, footage, "the original's")
    return ""
