"""Short ways to review a study."""

from dataclasses import replace

from cuelens.core.query import language
from cuelens.core.review import changes, steps
from cuelens.core.review.disagreements import disagreements
from cuelens.core.study import clips, questions
from cuelens.core.study.answers import AnswerReader


def do(study, *made, author=None):
    return steps.commit(study, steps.step_of(made, author))


def stored(study, question):
    row = question if isinstance(question, int) else study.catalog.find_question(question)
    return questions.load(study.db, [row])[row]


def answer_as(study, name, question, response):
    do(study, changes.person_answer(stored(study, question), response), author=name)


def revise(study, question, author=None, **parts):
    old = stored(study, question)
    do(study, *changes.revision(study.db, old.row, replace(old.question, **parts)), author=author)


def undo(study, author="tester", redo=False):
    steps.commit(study, steps.next_inverse(study.db, author, redo=redo))


def answer_of(study, question, run):
    return next(AnswerReader(study.db, [stored(study, question).row]).answers(study.catalog.find_run(run)))


def state_of(study):
    """All that a user can see of a study, free of its row ids and paths."""
    reader, catalog = AnswerReader(study.db, language.select(study.catalog, "").tolist()), study.catalog
    answers = {
        (reader.questions[own.question].question.key, run.name, own.key): (
            own.response, own.parent, own.frames, own.source, own.assessment.verdicts, own.tags, own.note, own.fields,
        )
        for run in catalog.runs
        for own in (*reader.answers(run), *reader.tries(run))
    }  # fmt: skip
    used = [clips.load(study, own.clip) for own in reader.questions.values() if own.clip]
    return {
        "questions": {own.question.key: (own.question, own.status) for own in reader.questions.values()},
        "answers": answers,
        "runs": {run.name: run.settings for run in catalog.runs if any(key[1] == run.name for key in answers)},
        "scores": sorted((own["run"], own["dataset"], own["correct"], own["total"]) for own in study.score()),
        "edits": sorted(
            repr((own.action, own.target, own.name, own.value))
            for own in catalog.edits
            if own.action not in ("run", "track")
        ),
        "tracks": {clip.name: [(track.path.name, track.offset) for track in clip.tracks] for clip in used},
        "disagreements": sorted(repr(own.entry) for own in disagreements(study)),
    }
