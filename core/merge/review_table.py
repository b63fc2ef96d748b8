"""The table of verdicts, tags and notes: a row for each answer, whose last column has what a merge needs."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

from cuelens.core.answer import Answer
from cuelens.core.formats.contents import RECORD_COLUMN
from cuelens.core.records import Edit, EditAction, EditTarget, Status, VerdictSource
from cuelens.core.review.notes import notes_in
from cuelens.core.study import Study
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.portable import QuestionRecord, StudyHeader
from cuelens.core.study.questions import StoredQuestion

from .extract import StudyExtract
from .redaction import public_reason

RECORD_VERSION = 2
EDITABLE = ("reviewer", "verdict", "tags", "note", "status", "starred")
COLUMNS = (
    *("dataset", "id", "task", "group", "question", "options", "answer", "start", "end", "status", "starred", "sets"),
    *("run", "kind", "repeat", "response", "extracted", "verdict", *map(str, VerdictSource), "blind", "explanation"),
    *("tags", "note", "timed_notes", "reviewers", RECORD_COLUMN),
)
LIST_SEPARATOR = " | "
CONTINUATION_MARK = "~"  # around each part of a record that takes several cells


def table_rows(study: Study, rows: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Each row can be imported without the others. Only the first has what belongs to no question, such as sets."""
    extract, catalog = StudyExtract(study, rows), study.catalog
    head = extract.head
    sets: dict[EditTarget, list[str]] = {}
    for name, own in catalog.named(EditAction.SET).items():
        for member in own["members"]:
            sets.setdefault(EditTarget(*member), []).append(name)
    loose = {"edits": head.edits, "rubrics": head.rubrics, "loose_links": head.links}
    every_row = {"export": uuid4().hex[:8], "has_more": bool(head.edits)}
    for chunk in extract.chunks():
        reader = AnswerReader(study.db, list(chunk))
        answers = reader.by_question(catalog.runs)
        for row, dossier in chunk.items():
            of_question = dict.fromkeys(COLUMNS) | _of_question(reader.questions[row])
            given: list[Answer | None] = [answer for own in answers[row].values() for answer in own]
            for answer in given or [None]:
                target = EditTarget(dossier.dataset, dossier.id, *((answer.run.uid, answer.repeat) if answer else ()))
                review_edits = answer.review_edits if answer else reader.question_edits(row)
                cells = of_question | _of_marks(review_edits)
                cells |= _of_answer(answer, extract.run_names[answer.run.uid]) if answer else {}
                cells["sets"] = list(dict.fromkeys([*sets.get(EditTarget(*target.key), ()), *sets.get(target, ())]))
                record = _record(head, dossier, target) | every_row | loose
                record["basis"] = answer and verdict_basis(reader.questions[row], answer)
                shown = {name: cells[name] or "" for name in ("id", "run", *EDITABLE)}
                cells[RECORD_COLUMN] = record | {
                    "shown": shown | {"tags": cells["tags"], "starred": "yes" if cells["starred"] else ""}
                }
                loose = {}
                yield cells


def _of_question(stored: StoredQuestion) -> dict[str, Any]:
    question = stored.question
    return {
        "dataset": question.dataset,
        "id": question.id,
        "task": question.task,
        "group": question.group,
        "question": question.text,
        "options": [key if key == text else f"{key}. {text}" for key, text in question.options],
        "answer": list(question.references),
        "start": question.start,
        "end": question.end,
        "status": None if stored.status is Status.OPEN else stored.status.value,
    }


def _of_answer(answer: Answer, run: str) -> dict[str, Any]:
    assessment, final = answer.assessment, answer.assessment.final
    return {
        "run": run,
        "kind": answer.run.kind,
        "repeat": answer.repeat,
        "response": answer.response,
        "extracted": assessment.reading,
        "verdict": final.outcome.value,
        "explanation": public_reason(final.reason, final.outcome, final.fault),
    } | {str(source): verdict.outcome.value for source, verdict in assessment.by_source.items() if not verdict.retired}


def _of_marks(review_edits: Sequence[Edit]) -> dict[str, Any]:
    notes = notes_in(review_edits)
    return {
        "starred": any(edit.action == EditAction.STAR for edit in review_edits),
        "blind": [
            f"{edit.author}: {edit.value['outcome']}" for edit in review_edits if edit.action == EditAction.BLIND
        ],
        "tags": list(dict.fromkeys(edit.name for edit in review_edits if edit.action == EditAction.TAG)),
        "note": "\n".join(note.text for note in notes if not note.span),
        "timed_notes": [f"{note.when}: {note.text}" for note in notes if note.span],
        "reviewers": sorted({edit.author for edit in review_edits}),
    }


def _record(head: StudyHeader, dossier: QuestionRecord, target: EditTarget) -> dict[str, Any]:
    clip = head.clips.get(dossier.clip or "")
    attempts = dossier.answers.get((target.run or "", target.repeat or 0), [])
    run = head.runs.get(target.run or "")
    files = [file for file in run[-1] if file[1] == dossier.dataset] if run else []
    sources = {dossier.source, head.datasets[dossier.dataset][0], clip[3] if clip else None, *(own[0] for own in files)}
    sources |= {own.source for own in dossier.revisions} | {own.source for own in attempts}
    return {
        "version": RECORD_VERSION,
        "target": target,
        "question": [dossier.details, dossier.source, dossier.clip, dossier.imported, dossier.revisions],
        "dataset": head.datasets[dossier.dataset],
        "clip": clip,
        "run": run and [*run[:-1], files],
        "attempts": attempts,
        "log": [edit for edit in dossier.edits if (edit.run, edit.repeat) in (target[2:], (None, None))],
        "links": [link for key in dict.fromkeys([(None, None), target[2:]]) for link in dossier.links.get(key, ())],
        "sources": [[number, *head.sources[number]] for number in sorted(filter(None, sources))],
    }
