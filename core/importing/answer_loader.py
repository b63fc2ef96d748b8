"""Writes a file's answers into a study. Those whose question is not there wait for it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat, zip_longest

from ..formats.contents import AnswerRow, Contents, Ids
from ..records import Outcome, Question, Run
from ..study import Study, questions, writing
from ..study.answers import Written
from ..study.questions import Stored, wording_of
from ..study.writing import Item
from ..text import count_of, fold
from .dataset import Dataset
from .joining import Datasets
from .likeness import alike, contains, same_options, same_references
from .matching import NO_SUCH, Found, Matcher
from .question_loader import Placed
from .report import FileReport
from .run_choice import run_for

_STALE = "answer other wording or other options than the study's, and count as stale"
_OTHER_REFERENCE = "were scored against another reference than the study's, so their recorded verdicts do not count"
_OTHER_CLIP = "name another video than their question does, and were joined by id"
_RESPELT = "spell the question differently, and were joined by id"
_REWORDED = (
    "are taken to answer the wording before a reviewer changed it, and count as stale. If they answer the new one, "
    "import the cleaned questions, then these answers under another --run"
)
_FAULTY = "have a verdict that the file shows to be a failure or a guess, and are marked so"

Place = tuple[Dataset, int, int, str] | str  # with the question's row, its revision and a remark; or why it has none


class AnswerLoader:
    """For one part of one file."""

    def __init__(self, study: Study, datasets: Datasets, contents: Contents, source: int, report: FileReport) -> None:
        self._study, self._db, self._datasets = study, study.db, datasets
        self._contents, self._source, self._report = contents, source, report
        self.changed: dict[int, Written | None] = {}  # by run
        self.waiting: list[AnswerRow] = []
        edited = self._db.execute("SELECT id FROM questions WHERE imported NOT NULL") if contents.answers else ()
        self._edited = questions.load(self._db, [row for (row,) in edited])

    def load(self, placed: Placed, unnamed: Dataset | None, dataset_name: str | None, run_name: str | None) -> None:
        rows = self._contents.answers
        if not rows:
            return
        places = self._places(placed, unnamed, dataset_name)
        joined: dict[tuple[str, bool, Dataset], list[Item]] = defaultdict(list)
        remarks: dict[str, list[AnswerRow]] = defaultdict(list)
        failed = Outcome.JUDGE_FAILED
        for row, place in zip(rows, places, strict=True):
            if isinstance(place, str):
                self._report.unmatched += 1
                self._report.why_unmatched[place] = self._report.why_unmatched.get(place, 0) + 1
                sequel = "wait in the study for theirs" if place == NO_SUCH else "were not joined"
                remarks[f"{place}, and {sequel}"].append(row)
                self.waiting.append(row)
                continue
            dataset, question, revision, remark = place
            if remark:
                remarks[remark].append(row)
            verdict = row.reply.recorded
            if verdict and (verdict.fault or verdict.outcome is failed):
                remarks[_FAULTY].append(row)
            joined[row.run, row.human, dataset].append((question, revision, row.reply))
        if self.waiting and self._contents.ids is Ids.PER_TASK:
            self.waiting = rows  # their neighbours are what will place them

        several = len({row.run for row in rows}) > 1
        for (named, human, dataset), incoming in joined.items():
            chosen = f"{run_name} {named}".strip() if run_name and several else run_name
            self._add(
                run_for(self._study, self._contents, self._source, dataset, chosen, named, human, incoming), incoming
            )
        for remark, found in remarks.items():
            first = f'{self._contents.unit} {found[0].number}, "{found[0].about.id or found[0].about.text[:40]}"'
            self._report.warnings.append(f"{len(found):,} of {count_of(len(rows), 'row')} {remark} (first: {first}).")
        self._report.warnings += self._lost_zeros()

    def _lost_zeros(self) -> list[str]:
        numbers = {row.about.id.lstrip("0"): row.about.id for row in self.waiting if row.about.id.isdecimal()}
        for dataset in self._datasets.by_name.values() if numbers else ():
            for name in dataset.questions:
                if name.isdecimal() and (mine := numbers.get(name.lstrip("0"), name)) != name:
                    cause = "A spreadsheet may have dropped the zeros: save the ids as text"
                    return [f'it has the id "{mine}" where {dataset.name} has "{name}". {cause}.']
        return []

    def _places(self, placed: Placed, unnamed: Dataset | None, dataset_name: str | None) -> list[Place]:
        """For each row. Rows that share an `about` are matched as one."""
        rows = self._contents.answers
        keys = [id(row.about) for row in rows]
        if len(set(keys)) == len(keys):
            return self._own_places(rows, placed, unnamed, dataset_name)
        firsts = dict(zip(reversed(keys), reversed(rows), strict=True))
        distinct = dict.fromkeys(keys)
        places = self._own_places([firsts[key] for key in distinct], placed, unnamed, dataset_name)
        return list(map(dict(zip(distinct, places, strict=True)).__getitem__, keys))

    def _own_places(
        self, rows: list[AnswerRow], placed: Placed, unnamed: Dataset | None, dataset_name: str | None
    ) -> list[Place]:
        """For rows that each have an `about` of their own."""
        homes = [_home(row.about, placed) for row in rows] if placed else []
        loose = [row for row, home in zip(rows, homes, strict=True) if not home] if placed else rows
        groups: dict[tuple[str, int], list[Question]] = defaultdict(list)
        for row in loose:
            groups[dataset_name or row.about.dataset, row.batch].append(row.about)
        matched = {key: self._match(mentions, key[0], unnamed) for key, mentions in groups.items()}
        places = {key: map(self._place, groups[key], repeat(home), found) for key, (home, found) in matched.items()}
        if len(places) == 1 and len(loose) == len(rows):
            return list(*places.values())
        return [
            self._place(row.about, *home) if home else next(places[dataset_name or row.about.dataset, row.batch])
            for row, home in zip_longest(rows, homes)
        ]

    def _match(
        self, mentions: Sequence[Question], name: str, unnamed: Dataset | None
    ) -> tuple[Dataset | None, Sequence[Found]]:
        matcher = Matcher(mentions, self._contents.ids)
        if dataset := self._datasets.by_name.get(name) if name else unnamed:
            return dataset, matcher.match(dataset, known_to_belong=True).found
        if not name and (best := self._datasets.for_answers(self._contents, matcher)):
            return best[0], best[1].found
        return None, [NO_SUCH] * len(mentions)

    def _place(self, about: Question, dataset: Dataset | None, stored: Found) -> Place:
        if isinstance(stored, str):
            return stored
        assert dataset
        if not about.id and about.text == stored.question.id:  # its question column holds ids, which are no wording
            about = replace(about, text="")
        if not (about.text or about.references or about.videos or self._edited):  # nothing could disagree
            return dataset, stored.row, stored.revision, ""
        revision, remark = self._revision(about, stored)
        elsewhere = not self._contents.is_pool and dataset.has_other_clip(about, stored)
        return dataset, stored.row, revision, remark or _OTHER_CLIP * elsewhere

    def _revision(self, about: Question, stored: Stored) -> tuple[int, str]:
        """The revision of the question that a row answers, and what the report should say of it."""
        edited = self._edited.get(stored.row)
        if edited and _says_reworded(about, edited.question, stored.question):
            stored = edited
        elif edited and edited.wording != stored.wording:
            return self._own_revision(about, stored)[0], _REWORDED
        return self._own_revision(about, stored)

    def _own_revision(self, about: Question, stored: Stored) -> tuple[int, str]:
        known = stored.question
        if (about.text, about.options, about.references) == (known.text, known.options, known.references):
            return stored.revision, ""
        if not (about.text and known.text) and same_references(about, known):
            return stored.revision, ""
        own = about if about.options or not known.options else known
        asked = replace(
            known,
            text=about.text or known.text,
            kind=own.kind,
            options=own.options,
            references=about.references or known.references,
        )
        if not (same_options(about, known) and alike(about, known)):
            return questions.revision_for(self._db, stored.row, asked, wording_of(asked), self._source), _STALE
        if not same_references(about, known):
            return questions.revision_for(self._db, stored.row, asked, stored.wording, self._source), _OTHER_REFERENCE
        is_same = contains(fold(about.text), fold(known.text)) or "utterance" in about.fields
        return stored.revision, "" if is_same else _RESPELT

    def _add(self, run: Run, incoming: list[Item]) -> None:
        added = writing.add_from_file(self._db, run, self._source, incoming)
        self._report.new_answers += added.answers
        self._report.new_verdicts += added.verdicts
        if run.name not in self._report.runs:
            self._report.runs.append(run.name)
        if added.answers or added.verdicts:
            self.changed[run.row] = added.whole
        if added.reversals:
            earlier = count_of(added.reversals, "earlier verdict")
            self._report.warnings.append(f"it reverses {earlier} on {run.name}; the later verdict counts.")
        if added.reruns:
            self._report.warnings.append(
                f"{run.name} answers {count_of(added.reruns, 'question')} again; the later answer counts."
            )


def _home(about: Question, placed: Placed) -> tuple[Dataset, Stored] | None:
    return placed.get((about.dataset, about.id)) or placed.get((about.dataset, f"{about.task}/{about.id}"))


def _says_reworded(about: Question, edited: Question, imported: Question) -> bool:
    """Whether a row quotes a question as a reviewer left it, and not as it was imported."""

    def likeness(known: Question) -> tuple[bool, ...]:
        text, own = fold(about.text), fold(known.text)
        options = [fold(text) for _, text in about.options] == [fold(text) for _, text in known.options]
        return text == own, contains(text, own), options, about.references == known.references

    return likeness(edited) > likeness(imported)
