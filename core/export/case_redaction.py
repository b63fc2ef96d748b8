"""Takes folders, servers' addresses and people's names out of cases before a page, a movie or a figure shows them.

Replies, notes and tags stay as they are written. `core.merge.redaction` does the like for parts and tables.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from cuelens.core.answer import Answer
from cuelens.core.cases import CaseSummary, RunSummary
from cuelens.core.locations import SERVER, without_locations
from cuelens.core.records import Edit, Outcome, Run, Verdict, VerdictSource


def redact_cases(cases: Sequence[CaseSummary], names: bool) -> list[CaseSummary]:
    """Returns the cases without locations and, unless `names` is set, without the names of reviewers and raters."""
    redactor = _CaseRedactor(cases, names)
    return [redactor.case(case) for case in cases]


class _CaseRedactor:
    """Redacts the cases of one export, in which a run has one name throughout and no two runs share one."""

    def __init__(self, cases: Sequence[CaseSummary], names: bool) -> None:
        self._names = names
        summaries = [run_summary for case in cases for run_summary in (*case.models, *case.people)]
        runs = sorted(
            {run_summary.run.uid: run_summary.run for run_summary in summaries}.values(), key=lambda run: run.row
        )
        answers = [answer for run_summary in summaries for answer in run_summary.answers]
        self._people = {run.name for run in runs if run.is_human}
        self._people |= {edit.author for case in cases for edit in case.review_edits}
        self._people |= {edit.author for answer in answers for edit in answer.review_edits}
        servers = [run.settings.get("server") for run in runs]
        servers += [run_summary.evidence.display.model.server for run_summary in summaries if run_summary.evidence]
        self._hosts = _hosts_pattern(servers)
        self._run_names: dict[str, str] = {}
        people = [run.uid for run in runs if run.is_human]
        for run in runs:
            is_hidden = run.is_human and not names
            name = free = f"Person {people.index(run.uid) + 1}" if is_hidden else self._text(run.name)
            number = 1
            while free in self._run_names.values():
                number += 1
                free = f"{name} ({number})"
            self._run_names[run.uid] = free

    def case(self, case: CaseSummary) -> CaseSummary:
        question = replace(case.question, id=self._text(case.question.id), dataset=self._text(case.question.dataset))
        models, people = (list(map(self._run_summary, runs)) for runs in (case.models, case.people))
        return replace(
            case, question=question, models=models, people=people, review_edits=self._review_edits(case.review_edits)
        )

    def _run_summary(self, private: RunSummary) -> RunSummary:
        answers, tries = (list(map(self._answer, each)) for each in (private.answers, private.tries))
        evidence = private.evidence and private.evidence.reworded(self._text)
        return replace(private, answers=answers, tries=tries, evidence=evidence)

    def _answer(self, answer: Answer) -> Answer:
        private = answer.assessment
        assessment = private._replace(
            verdicts=tuple(map(self._verdict, private.verdicts)),
            by_source={source: self._verdict(verdict) for source, verdict in private.by_source.items()},
            final=self._verdict(private.final),
        )
        return replace(
            answer,
            run=self._run(answer.run),
            assessment=assessment,
            review_edits=self._review_edits(answer.review_edits),
        )

    def _run(self, run: Run) -> Run:
        return replace(run, name=self._run_names[run.uid])

    def _verdict(self, verdict: Verdict) -> Verdict:
        is_person = verdict.source is VerdictSource.REVIEWER or verdict.author in self._people
        author = "" if is_person and not self._names else self._text(verdict.author)
        is_error = bool(verdict.fault) or verdict.outcome in (Outcome.JUDGE_FAILED, Outcome.MISSING)
        return verdict._replace(author=author, reason=self._text(verdict.reason) if is_error else verdict.reason)

    def _review_edits(self, review_edits: Sequence[Edit]) -> tuple[Edit, ...]:
        return tuple(edit if self._names else edit._replace(author="") for edit in review_edits)

    def _text(self, text: str) -> str:
        text = without_locations(text)
        return self._hosts.sub(SERVER, text) if self._hosts else text


def _hosts_pattern(servers: Iterable[object]) -> re.Pattern[str] | None:
    """Returns a pattern for the hosts that runs were asked on, since a name like "gpu7" looks like any word."""
    hosts = {urlsplit(server).hostname for server in servers if isinstance(server, str)}
    known = sorted(filter(None, hosts), key=len, reverse=True)
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, known))})(?::\d+)?(?![\w-])") if known else None
