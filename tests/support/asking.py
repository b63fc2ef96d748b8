"""Shortcuts for the tests of asking: finding an answer, and trying it again with some changes."""

from dataclasses import replace

from cuelens.core.inference.tries import setup_of, try_again
from cuelens.core.study import questions
from cuelens.core.study.answers import AnswerReader
from cuelens.core.workers.progress import ProgressReporter

QUIET = ProgressReporter()


def answer_of(study, question, run):
    row = study.catalog.find_question(question)
    return next(AnswerReader(study.db, [row]).answers(study.catalog.find_run(run)))


def question_of(study, answer):
    return questions.load(study.db, [answer.question])[answer.question].question


def tried(study, runner, model, question, run, **changes):
    original = answer_of(study, question, run)
    setup = replace(setup_of(study, original, question_of(study, original), model), **changes)
    return try_again(study, runner, original, setup, QUIET)
