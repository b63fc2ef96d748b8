"""Short ways to review a study."""

from dataclasses import replace

from cuelens.core.query import language
from cuelens.core.records import Outcome, Verdict, VerdictSource
from cuelens.core.review import changes, steps
from cuelens.core.review.disagreements import disagreements
from cuelens.core.study import answer_writing, clips, questions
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


def judge_unsurely(study, question, run):
    verdict = Verdict(VerdictSource.JUDGE, Outcome.RIGHT, "a judge", unsure=True)
    answer_writing.add_verdict(study, answer_of(study, question, run), stored(study, question).revision, verdict)


def state_of(study):
    """All that a user can see of a study, free of its row ids and paths."""
    reader, catalog = AnswerReader(study.db, language.select(study.catalog, "").tolist()), study.catalog
    answers = {
        (reader.questions[answer.question].question.key, run.name, answer.key): (
            answer.response, answer.parent, answer.frames, answer.source, answer.assessment.verdicts,
            answer.tags, answer.note, answer.fields,
        )
        for run in catalog.runs
        for answer in (*reader.answers(run), *reader.tries(run))
    }  # fmt: skip
    used = [clips.load(study, stored.clip) for stored in reader.questions.values() if stored.clip]
    return {
        "questions": {stored.question.key: (stored.question, stored.status) for stored in reader.questions.values()},
        "answers": answers,
        "runs": {run.name: run.settings for run in catalog.runs if any(key[1] == run.name for key in answers)},
        "scores": sorted((score["run"], score["dataset"], score["correct"], score["total"]) for score in study.score()),
        "edits": sorted(
            repr((edit.action, edit.target, edit.name, edit.value))
            for edit in catalog.edits
            if edit.action not in ("run", "track")
        ),
        "tracks": {clip.name: [(track.path.name, track.offset) for track in clip.tracks] for clip in used},
        "disagreements": sorted(repr(dispute.entry) for dispute in disagreements(study)),
    }
