"""Editing a study, exporting its questions, and importing them again."""

from uuid import uuid4

from cuelens.core.export.cleaned import write_questions
from cuelens.core.importing import import_files
from cuelens.core.records import Kind, Option, Question, Status
from cuelens.core.review import changes
from cuelens.core.study import Study, clips, questions

from .reviewing import do, stored


def lettered(*texts):
    return tuple(map(Option, "ABCDEFGH", texts))


def everything(study):
    return list(questions.load(study.db))


def drop(study, question):
    do(study, changes.status(stored(study, question).question, Status.DROPPED))


def add(study, beside, text="Who waves?", kind=Kind.CHOICE, **parts):
    """A question on the clip of another, with its task."""
    other = stored(study, beside)
    usual = {"options": lettered("he", "she", "both"), "references": ("B",)} if kind is Kind.CHOICE else {}
    new = Question("", text, kind, task=other.question.task, dataset=other.question.dataset, **usual | parts)
    change = changes.addition(study.db, new, other.clip)
    do(study, change)
    return change.target.question


def export(study, out):
    return write_questions(study, everything(study), out)


def said(study):
    """What each question that is kept says, with its task and its clip's name."""
    names = clips.names(study)
    kept = [(own.question, own.clip) for own in questions.load(study.db).values() if not own.status]
    return [(q.text, q.kind, q.options, q.references, q.start, q.end, q.task, names.get(clip)) for q, clip in kept]


def said_by(path, **options):
    fresh = path.parent / f"{uuid4().hex}.cuelens"
    import_files(fresh, [path], **options)
    with Study(fresh) as study:
        return said(study)
