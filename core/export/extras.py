"""Gives cases the extras that were chosen, and takes out the notes and tags that were not.

Figures, movies, pages and the presenter all get their cases from here, so they agree.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cuelens.core.answer import Answer
from cuelens.core.answer_words import headline
from cuelens.core.cases import CaseSummary, Extras, RunSummary
from cuelens.core.errors import CueLensError
from cuelens.core.evidence.conclusions import conclusions_of
from cuelens.core.evidence.display import EvidenceDisplay
from cuelens.core.evidence.marks import GIVEN, REFERENCE
from cuelens.core.evidence.stored import current_evidence
from cuelens.core.evidence.summary import EvidenceSummary
from cuelens.core.records import Edit, EditAction, Outcome, Question, VerdictSource
from cuelens.core.study import Study, evidence_rows, tiers
from cuelens.core.study.tries import tries_of

from .output import Progress


def with_extras(
    study: Study, cases: Sequence[CaseSummary], extras: Extras, progress: Progress = lambda _: None
) -> list[CaseSummary]:
    """Returns the cases with these extras and no others. For evidence it reads from the clips' files."""
    left_out = {action for action, kept in ((EditAction.NOTE, extras.notes), (EditAction.TAG, extras.tags)) if not kept}

    def chosen(review_edits: Sequence[Edit]) -> tuple[Edit, ...]:
        return tuple(edit for edit in review_edits if edit.action not in left_out)

    def with_chosen_edits(run: RunSummary) -> RunSummary:
        answers = [replace(answer, review_edits=chosen(answer.review_edits)) for answer in run.answers]
        return replace(run, answers=answers, tries=(), evidence=None)

    shown = []
    with study.reading():
        for number, case in enumerate(cases, 1):
            if extras.evidence or extras.tries:
                progress(f"Reading case {number:,} of {len(cases):,}")
            has_evidence = extras.evidence and bool(evidence_rows.of_question(study.db, case.question))
            models = [
                replace(
                    model,
                    tries=_tries_in_force(study, model) if extras.tries else (),
                    evidence=_evidence_of(study, model, extras) if has_evidence else None,
                )
                for model in map(with_chosen_edits, case.models)
            ]
            people = list(map(with_chosen_edits, case.people))
            edits = chosen(case.review_edits)
            drawn = tiers.spans_of(study.db, case.clip.row) if case.clip and extras.signals else []
            case = replace(case, models=models, people=people, review_edits=edits)
            shown.append(replace(case, extras=extras, reviewer_spans=drawn))
    return shown


def try_title(model: RunSummary, attempt: Answer) -> str:
    """Says what a try changed, and labels a stand-in."""
    notes = [f"of repeat {attempt.repeat}"] if attempt.repeat != model.answer.repeat else []
    if attempt.fields["stand_in"]:
        notes.append(f"by the stand-in {Path(attempt.fields['setup']['model']['name']).name}")
    return ", ".join([attempt.label, *notes])


def try_result(question: Question, model: RunSummary, attempt: Answer) -> str:
    """Returns a try's verdict and option or, where nothing has judged it, whether its words changed."""
    words = headline(question, attempt)
    if attempt.assessment.final.outcome is not Outcome.UNJUDGED:
        return words
    original = next(answer for answer in model.answers if answer.repeat == attempt.repeat)
    change = {True: "Unchanged", False: "Changed", None: "Unjudged"}[attempt.is_same_as(original)]
    return change + words.removeprefix("Unjudged")


def _tries_in_force(study: Study, model: RunSummary) -> list[Answer]:
    """Returns the tries of the answers that count, without those that were asked before the question changed."""
    return [
        attempt
        for answer in model.answers
        for attempt in tries_of(study, answer)
        if attempt.parent == answer.attempt and attempt.assessment.outcome(VerdictSource.RULES) is not Outcome.STALE
    ]


def _evidence_of(study: Study, model: RunSummary, extras: Extras) -> EvidenceSummary | None:
    """Returns the evidence of the repeat that stands for a run, or else of the first other repeat that has any."""
    for answer in (model.answer, *model.other_repeats):
        found = [each for each in current_evidence(study, answer) if not extras.kinds or each.kind in extras.kinds]
        if found:
            try:
                display = EvidenceDisplay(found, extras.wanted)
            except CueLensError:
                if extras.wanted != REFERENCE:
                    raise
                display = EvidenceDisplay(found, GIVEN)  # the question has no single reference
            # The closing sentences of "Why wrong?" speak of the tries and of every kind, so they need all of those.
            conclusions = conclusions_of(study, answer) if extras.tries and not extras.kinds else []
            return EvidenceSummary.of(display, conclusions, names_repeat=answer is not model.answer)
    return None
