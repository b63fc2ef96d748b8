"""Reading answers, each with all its verdicts."""

import itertools
import json
import sqlite3
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from cuelens.core.answer import Answer, target_of
from cuelens.core.formats.sampling import sampling_of
from cuelens.core.records import (
    AS_IT_IS,
    Edit,
    EditAction,
    EditTarget,
    Finish,
    Outcome,
    Run,
    Shown,
    Verdict,
    VerdictSource,
)
from cuelens.core.scoring.verdicts import assess
from cuelens.core.stored_json import digest

from . import edit_conflicts, edits, questions
from .cuts import FrameConverter
from .intervals import STATES_INTERVALS, AnswerOrigin, Interval, interval_of, rests_on_interval
from .questions import StoredQuestion
from .sql import among

# An answer counts unless it is a try, its person has taken it back, or a later attempt has replaced it.
COUNTS = """a.parent IS NULL AND NOT a.withdrawn AND NOT EXISTS (SELECT 1 FROM answers b WHERE b.run = a.run
            AND b.question = a.question AND b.repeat = a.repeat AND b.attempt > a.attempt AND b.parent IS NULL
            AND NOT b.withdrawn)"""
# Only of answers that CueLens asked for: in an imported one, `fields` holds the file's own columns.
_FINISH = "CASE WHEN a.source IS NULL THEN json_extract(a.fields, '$.finish') END"
_FINISHES: dict[str | None, Finish] = {finish.value: finish for finish in Finish}


AnswerKey = tuple[int, int, int]  # within a run: the question, the repeat and the attempt
Evidence = tuple[int, str, tuple[Verdict, ...], bool, Shown, Finish | None]


class ImportedAnswers(NamedTuple):
    """All of a run's answers, in their stored order, as an import has just written them."""

    rows: list[int]
    revisions: list[int]
    responses: list[str]
    recorded: list[Verdict | None]
    judged: list[Verdict | None]

    def evidence(self) -> Iterator[Evidence]:
        given: Iterable[tuple[Any, ...]] = zip(self.recorded)
        if any(self.judged) or not all(self.recorded):
            pairs = zip(self.recorded, self.judged, strict=True)
            given = [(one, two) if one and two else (one or two,) if one or two else () for one, two in pairs]
        stale, shown, finish = itertools.repeat(False), itertools.repeat(AS_IT_IS), itertools.repeat(None)
        return zip(self.rows, self.responses, given, stale, shown, finish, strict=False)


def _shown(kept: str | None) -> Shown:
    if kept is None:
        return AS_IT_IS
    order, *turned = json.loads(kept)
    return Shown(tuple(order), *turned)


def basis(stored: StoredQuestion, response: str) -> str:
    """What a reviewer's verdict rests on. If any of it changes, the verdict is retired."""
    return digest([stored.wording, sorted(stored.question.references), response])


def verdict_basis(stored: StoredQuestion, answer: Answer) -> str:
    """Returns a digest of what a reviewer's verdict rests on. If any of it changes, the verdict is retired."""
    return _basis(stored, answer.response, answer.on_other_interval)


def _basis(stored: StoredQuestion, response: str, on_other_interval: bool) -> str:
    plain = basis(stored, response)
    if not on_other_interval:
        return plain
    return digest([plain, interval_of(stored.question.start, stored.question.end)])


def _reviewed(own: Sequence[Edit], basis: str) -> tuple[Verdict, ...]:
    found = [
        Verdict(
            VerdictSource.REVIEWER,
            Outcome(edit.value["outcome"]),
            edit.author,
            reason=edit.value["reason"],
            retired=edit.value["basis"] != basis,
        )
        for edit in own
        if edit.action == EditAction.VERDICT
    ]
    if len(found) > 1 and (settlement := edit_conflicts.verdict_topic(own, basis).settlement(own)):
        outcome, why = Outcome(settlement.value["chosen"]), "settles the disagreement"
        found.append(Verdict(VerdictSource.REVIEWER, outcome, settlement.author, reason=why, settles=True))
    return tuple(found)


class AnswerReader:
    """Reads the answers to some questions, or to all. What their runs have in common is loaded once."""

    def __init__(self, db: sqlite3.Connection, rows: Sequence[int] | None = None) -> None:
        self._db = db
        self._rows = rows
        self.questions = questions.load(db, rows)
        self._earlier = questions.earlier_revisions(db, rows)
        self._other_intervals = {  # by question and revision, where it differs from the current one
            (row, number): revision.interval
            for (row, number), revision in self._earlier.items()
            if revision.interval and revision.interval != self._interval(row)
        }
        self._edits = {
            target: edit_conflicts.in_force(own)
            for target, own in edit_conflicts.by_target(edits.standing(db, rows)).items()
            if target.question is not None
        }

    @cached_property
    def _frame_numbers(self) -> FrameConverter:
        return FrameConverter(self._db, self._rows)

    def question_edits(self, row: int) -> list[Edit]:
        """The edits in force of the question itself."""
        return self._edits.get(target_of(self.questions[row].question), [])

    def answers(self, run: Run) -> Iterator[Answer]:
        """Those that count."""
        return self._read(run, COUNTS)

    def tries(self, run: Run) -> Iterator[Answer]:
        """Oldest first. Reviews belong to the answer that counts, so these have none."""
        return self._read(run, "a.parent IS NOT NULL")

    def on_other_intervals(self, run: Run) -> dict[AnswerKey, bool | None]:
        """Returns, for each answer that counts and was asked on another interval, whether it rests on that one."""
        return self._on_other_intervals(run, COUNTS)

    def _interval(self, row: int) -> Interval:
        question = self.questions[row].question
        return interval_of(question.start, question.end)

    def _on_other_intervals(self, run: Run, which: str) -> dict[AnswerKey, bool | None]:
        if not self._other_intervals:
            return {}
        rests = {}
        for row, repeat, attempt, revision, fields, *origin in self._db.execute(
            f"""SELECT question, repeat, attempt, revision, iif(a.source IS NULL, fields, NULL), prompt, frames, s.name,
                s.format, json_extract(s.info, '$.{STATES_INTERVALS}') FROM answers a
                LEFT JOIN sources s ON s.id = a.source
                WHERE run = ? AND {among("question", {row for row, _ in self._other_intervals})} AND {which}""",
            (run.row,),
        ):
            if asked_on := self._other_intervals.get((row, revision)):
                answer_origin = AnswerOrigin(json.loads(fields) if fields else {}, *origin)
                question = self.questions[row].question
                rests[row, repeat, attempt] = rests_on_interval(run, answer_origin, question, asked_on)
        return rests

    def _read(self, run: Run, which: str) -> Iterator[Answer]:
        moved = self._on_other_intervals(run, which)
        given = self._given(run, moved)
        for row, repeat, attempt, revision, response, prompt, frames, parent, shown, fields, *file in self._db.execute(
            f"""SELECT question, repeat, attempt, revision, response, prompt, frames, parent, shown, fields, s.name,
                s.format FROM answers a LEFT JOIN sources s ON s.id = a.source
                WHERE run = ? AND {among("question", self._rows)} AND {which} ORDER BY question, repeat, attempt""",
            (run.row,),
        ):
            question = self.questions[row].question
            own = self._edits.get(EditTarget(question.dataset, question.id, run.uid, repeat), ())
            verdicts = given.get((row, repeat, attempt), ())
            is_moved = bool(moved.get((row, repeat, attempt)))
            reviewed, stale = self._evidence(run, row, repeat, revision, response, verdicts, is_moved)
            as_asked = question
            if is_moved:
                start, end = self._other_intervals[row, revision]
                as_asked = replace(question, start=start, end=end)
            seen = None if frames is None else tuple(map(int, frames.split()))
            seen, values = self._frame_numbers.in_cut(row, seen, json.loads(fields or "{}"), file[0] is None)
            is_sampled = seen is None and row not in self._frame_numbers.shortened
            finish = _FINISHES.get(values.get("finish")) if file[0] is None else None
            # Release 0.1.0 also kept the probabilities of letters that the prompt had not shown.
            is_suspect = "probabilities" in values and file[0] is None and finish is None and not stale
            if is_suspect and not question.shown_in(_shown(shown).order).is_listed_in(prompt or ""):
                del values["probabilities"]
            yield Answer(
                run,
                row,
                repeat,
                attempt,
                parent,
                revision,
                response,
                prompt,
                seen,
                sampling_of(run.settings, file[1], file[0], as_asked) if is_sampled else None,
                _shown(shown),
                file[0],
                values,
                assess(question, response, reviewed if parent is None else verdicts, stale, _shown(shown), finish),
                (*self.question_edits(row), *own) if parent is None else (),
                is_moved,
            )

    def by_question(self, runs: Sequence[Run]) -> dict[int, dict[int, list[Answer]]]:
        """Each question's answers by run, with one per repeat."""
        found: dict[int, dict[int, list[Answer]]] = {row: {} for row in self.questions}
        for run in runs:
            for answer in self.answers(run):
                found[answer.question].setdefault(run.row, []).append(answer)
        return found

    def evidence(self, run: Run, written: ImportedAnswers | None = None) -> Iterator[Evidence]:
        """For each answer only what `assess` needs: its question's row, and the rest of its arguments.

        What was `written` need not be read back, unless a review or a revision could bear on it.
        """
        reviewed = {target.question for target in self._edits if target.run == run.uid}
        asked = zip(written.rows, written.revisions, strict=True) if written and self._earlier else ()
        if written and not reviewed and self._earlier.keys().isdisjoint(asked):
            return written.evidence()
        return self._stored_evidence(run, reviewed)

    def _stored_evidence(self, run: Run, reviewed: Container[str | None]) -> Iterator[Evidence]:
        moved = self.on_other_intervals(run)
        given = self._given(run, moved)
        for row, repeat, attempt, revision, response, shown, finish in self._db.execute(
            f"""SELECT question, repeat, attempt, revision, response, shown, {_FINISH} FROM answers a
                WHERE run = ? AND {among("question", self._rows)} AND {COUNTS} ORDER BY question, repeat""",
            (run.row,),
        ):
            verdicts = given.get((row, repeat, attempt), ())
            if (row, revision) in self._earlier or (reviewed and self.questions[row].question.id in reviewed):
                is_moved = bool(moved.get((row, repeat, attempt)))
                verdicts, stale = self._evidence(run, row, repeat, revision, response, verdicts, is_moved)
            else:
                stale = False
            yield row, response, verdicts, stale, _shown(shown), _FINISHES.get(finish)

    def _evidence(
        self, run: Run, row: int, repeat: int, revision: int, response: str, given: tuple[Verdict, ...], is_moved: bool
    ) -> tuple[tuple[Verdict, ...], bool]:
        stored = self.questions[row]
        own = self._edits.get(EditTarget(stored.question.dataset, stored.question.id, run.uid, repeat))
        stale = is_moved or (revision != stored.revision and self._earlier[row, revision].wording != stored.wording)
        return given + (_reviewed(own, _basis(stored, response, is_moved)) if own else ()), stale

    def _given(self, run: Run, moved: Mapping[AnswerKey, bool | None]) -> dict[AnswerKey, tuple[Verdict, ...]]:
        given: dict[tuple[int, int, int], tuple[Verdict, ...]] = {}
        made: dict[tuple[Any, ...], Verdict] = {}
        for found in self._db.execute(
            f"""SELECT question, repeat, attempt, revision, source, outcome, author, reading, reason, score, derived,
                fault FROM verdicts WHERE run = ? AND {among("question", self._rows)}
                ORDER BY question, repeat, attempt, number""",
            (run.row,),
        ):
            key, content = found[:3], found[4:]
            verdict = made.get(content)
            if verdict is None:
                verdict = made[content] = Verdict(VerdictSource(content[0]), Outcome(content[1]), *content[2:])
            if self._earlier and (then := self._earlier.get((found[0], found[3]))):
                stored = self.questions[found[0]]
                # A file that gave no reference was not judged against another one.
                has_other_reference = then.references and set(then.references) != set(stored.question.references)
                has_other_interval = moved.get(key) and then.interval != self._interval(stored.row)
                if then.wording != stored.wording or has_other_reference or has_other_interval:
                    verdict = verdict._replace(retired=True)
            given[key] = (*given.get(key, ()), verdict)
        return given
