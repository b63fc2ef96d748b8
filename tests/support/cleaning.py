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
    """Adds a question on the clip of another, with its task, and returns the new id."""
    other = stored(study, beside)
    usual = {"options": lettered("he", "she", "both"), "references": ("B",)} if kind is Kind.CHOICE else {}
    new = Question("", text, kind, task=other.question.task, dataset=other.question.dataset, **usual | parts)
    change = changes.addition(study.db, new, other.clip)
    do(study, change)
    return change.target.question


def export(study, out):
    return write_questions(study, everything(study), out)


def content_of(study):
    """Returns what each question that is not dropped says, with its task and its clip's name."""
    names = clips.names(study)
    pairs = [(entry.question, entry.clip) for entry in questions.load(study.db).values() if not entry.status]
    return [(q.text, q.kind, q.options, q.references, q.start, q.end, q.task, names.get(clip)) for q, clip in pairs]


def content_after_import(path, **options):
    """Returns `content_of` a new study that has imported only this file."""
    fresh = path.parent / f"{uuid4().hex}.cuelens"
    import_files(fresh, [path], **options)
    with Study(fresh) as study:
        return content_of(study)
