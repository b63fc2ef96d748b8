"""Short ways to review a study."""

from dataclasses import replace

from cuelens.core.review import changes, steps
from cuelens.core.study import questions


def do(study, *made, author=None):
    return steps.commit(study, steps.step_of(made, author))


def stored(study, question):
    row = question if isinstance(question, int) else study.catalog.find_question(question)
    return questions.load(study.db, [row])[row]


def answer_as(study, name, question, response):
    do(study, changes.own_answer(stored(study, question), response), author=name)


def revise(study, question, author=None, **parts):
    old = stored(study, question)
    do(study, *changes.revision(study.db, old.row, replace(old.question, **parts)), author=author)


def undo(study, author="tester", redo=False):
    steps.commit(study, steps.next_inverse(study.db, author, redo=redo))
