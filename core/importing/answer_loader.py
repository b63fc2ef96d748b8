"""Writes a file's answers into a study. Those whose question is not there wait for it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import repeat

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import AnswerRow, Contents, IdKind
from cuelens.core.records import Outcome, Question, Run
from cuelens.core.study import Study, answer_writing, questions, sources
from cuelens.core.study.answer_writing import NewAnswerTuple
from cuelens.core.study.answers import ImportedAnswers
from cuelens.core.study.intervals import STATES_INTERVALS, Interval, interval_of
from cuelens.core.study.questions import StoredQuestion, has_changed_video, on_video, reworded
from cuelens.core.study.sources import StoredReply
from cuelens.core.text import count_of, fold_text

from . import id_joins
from .dataset_matching import Datasets
from .datasets import Dataset
from .id_joins import FileRows
from .options import FileOptions, Numbering
from .question_loader import Placed
from .question_matching import NO_SUCH, Found, Matcher
from .report import FileReport
from .run_choice import run_for
from .similarity import alike, contains, same_options, same_references
from .video_identity import is_video_column

_STALE = "answer other wording or other options than the study's, and count as stale"
_OTHER_REFERENCE = "were scored against another reference than the study's, so their recorded verdicts do not count"
_OTHER_NAMES = "call their videos by other names than the questions do"
_OTHER_VIDEO = "name another video than their question has, and count as stale"
_OTHER_INTERVAL = "give another interval than their question has, and count as stale unless they saw the whole clip"
_RESPELT = "spell the question differently, and were joined by id"
_REWORDED = (
    "are taken to answer the wording before a reviewer changed it, and count as stale. If they answer the new one, "
    "import the cleaned questions, then these answers under another --run"
)
_FAULTY = "have a verdict that the file shows to be a failure or a guess, and are marked so"
_SAMPLE = 200
_SAME_TIME = 0.05  # seconds, since files round their times differently
_NOT_FOR = "not_for"  # in a source's info: the dataset that the user has said its answers are not for

Place = tuple[Dataset, int, int, str] | str  # with the question's row, its revision and a remark; or why it has none


class AnswerLoader:
    """For one part of one file."""

    def __init__(
        self,
        study: Study,
        datasets: Datasets,
        contents: Contents,
        source: int,
        options: FileOptions,
        report: FileReport,
        were_waiting: bool,
    ) -> None:
        self._options, self._were_waiting = options, were_waiting
        self._study, self._db, self._datasets = study, study.db, datasets
        self._contents, self._source, self._report = contents, source, report
        self.changed: dict[int, ImportedAnswers | None] = {}  # by run
        self.answered: set[int] = set()  # the questions, if the user has said how the ids count
        self.waiting: list[AnswerRow] = []
        self._states_intervals = False
        edited = self._db.execute("SELECT id FROM questions WHERE imported NOT NULL") if contents.answers else ()
        self._edited = questions.load(self._db, [row for (row,) in edited])

    def load(self, placed: Placed, unnamed: Dataset | None) -> None:
        rows, run_name = self._contents.answers, self._options.run
        if not rows:
            return
        places = self._places(placed, unnamed)
        joined: dict[tuple[str, bool, Dataset], list[NewAnswerTuple]] = defaultdict(list)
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
        if self.waiting and self._contents.ids is IdKind.PER_TASK:
            self.waiting = rows  # their neighbours are what will place them

        if self._options.ids:
            self.answered = {question for incoming in joined.values() for question, _, _ in incoming}
        several = len({row.run for row in rows}) > 1
        for (named, human, dataset), incoming in joined.items():
            chosen = f"{run_name} {named}".strip() if run_name and several else run_name
            run = run_for(self._study, self._contents, self._source, dataset, chosen, named, human, incoming)
            self._add(run, dataset, incoming)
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

    def _places(self, placed: Placed, unnamed: Dataset | None) -> list[Place]:
        """For each row. Rows that share an `about` are matched as one."""
        rows = self._contents.answers
        _add_video_fields(rows)
        keys = [id(row.about) for row in rows]
        if len(set(keys)) == len(keys):
            return self._own_places(rows, placed, unnamed)
        firsts = dict(zip(reversed(keys), reversed(rows), strict=True))
        distinct = dict.fromkeys(keys)
        places = self._own_places([firsts[key] for key in distinct], placed, unnamed)
        return list(map(dict(zip(distinct, places, strict=True)).__getitem__, keys))

    def _own_places(self, rows: list[AnswerRow], placed: Placed, unnamed: Dataset | None) -> list[Place]:
        """For rows that each have an `about` of their own."""
        abouts = [row.about for row in rows]
        datasets: list[Dataset | None] = [None] * len(rows)
        found: list[Found] = [NO_SUCH] * len(rows)
        groups: dict[tuple[str, int], list[int]] = defaultdict(list)
        named = self._options.dataset
        for at, row in enumerate(rows):
            if placed and (home := _home(row.about, placed)):
                datasets[at], found[at] = home
            else:
                groups[named or row.about.dataset, row.batch].append(at)
        for (name, _), places in groups.items():
            dataset, matched = self._match([abouts[at] for at in places], name, unnamed)
            if len(places) == len(rows):
                datasets, found = [dataset] * len(rows), list(matched)
                break
            for at, stored in zip(places, matched, strict=True):
                datasets[at], found[at] = dataset, stored
        step = len(rows) // _SAMPLE + 1
        elsewhere = [
            dataset.has_other_clip(about, stored)
            for about, dataset, stored in zip(abouts[::step], datasets[::step], found[::step], strict=True)
            if dataset and isinstance(stored, StoredQuestion)
        ]
        rows_places = list(map(self._place, abouts, datasets, found, repeat(2 * sum(elsewhere) > len(elsewhere))))
        return self._on_stated_intervals(abouts, found, rows_places)

    def _on_stated_intervals(self, abouts: list[Question], found: list[Found], places: list[Place]) -> list[Place]:
        """Ties each row that quotes its question with an interval to a revision that has that interval."""
        timed = [
            (at, interval_of(about.start, about.end), stored)
            for at, (about, stored) in enumerate(zip(abouts, found, strict=True))
            if (about.start is not None or about.end is not None) and isinstance(stored, StoredQuestion)
        ]
        differing = [
            (at, stated, stored)
            for at, stated, stored in timed
            if not _is_same_interval(stated, interval_of(stored.question.start, stored.question.end))
        ]
        if not timed:
            return places
        self._states_intervals = True
        sources.note_source(self._db, self._source, STATES_INTERVALS, True)
        known = questions.intervals_had(self._db, [stored.row for _, _, stored in differing])
        for at, stated, stored in differing:
            if isinstance(place := places[at], str):
                continue
            dataset, row, revision, remark = place
            current = self._edited.get(row, stored).question
            interval = next((earlier for earlier in known[row] if _is_same_interval(stated, earlier)), stated)
            if current.start is None and current.end is None:  # a question about the whole clip contradicts no row
                continue
            if interval != interval_of(current.start, current.end):
                remark = remark or _OTHER_INTERVAL
            revision = questions.revision_on_interval(self._db, row, revision, interval, self._source)
            places[at] = dataset, row, revision, remark
        return places

    def _match(
        self, mentions: Sequence[Question], name: str, unnamed: Dataset | None
    ) -> tuple[Dataset | None, Sequence[Found]]:
        contents, nothing = self._contents, (None, [NO_SUCH] * len(mentions))
        earlier = cache(partial(sources.replies_from, self._db, self._source))
        is_rest = self._were_waiting and bool(earlier())  # the other rows of the file have found their questions
        matcher = Matcher(mentions, contents.ids)
        rivals = self._rivals(earlier()) if is_rest else []
        if self._were_waiting:
            rejected = sources.source_notes(self._db, _NOT_FOR).get(self._source)
            rivals += [dataset for dataset in self._datasets.by_name.values() if dataset.name == rejected]
        if dataset := self._datasets.by_name.get(name) if name else unnamed:
            matches = matcher.match(dataset, known_to_belong=True)
        elif not name and (best := self._datasets.for_answers(contents, matcher, rivals)):
            dataset, matches = best
        else:
            return nothing
        rows, numbering = FileRows(contents, mentions), self._options.ids
        if numbering == Numbering.OTHER and not self._were_waiting:
            sources.note_source(self._db, self._source, _NOT_FOR, dataset.name)
            return nothing
        if numbering and numbering != Numbering.OTHER:
            mentions = id_joins.renumbered(rows, numbering, dataset)
        elif is_rest or contents.ids is not IdKind.BENCHMARK or not matches.by_id or rows.say_which_question:
            return dataset, matches.found
        elif by_video := _found_by_video(rows, dataset):
            return dataset, by_video
        elif dataset.former_ids:
            mentions = id_joins.under_current_ids(rows, dataset, {(old.question, old.response) for old in earlier()})
        else:
            id_joins.check_numbering(rows, dataset)
            if name or (dataset.row in self._datasets.answered_by(contents) and not contents.is_replaced):
                return dataset, matches.found
            # Rows that were waiting go on waiting, and do not stop the import of questions that are not theirs.
            with suppress(InDoubt) if self._were_waiting else nullcontext():
                id_joins.check_belonging(rows, dataset)
                return dataset, matches.found
            return nothing
        return dataset, Matcher(mentions, contents.ids).match(dataset, known_to_belong=True).found

    def _rivals(self, earlier: Sequence[StoredReply]) -> list[Dataset]:
        """Returns the datasets that have the ids under which a file's other rows joined another."""
        if any(row.about.text for row in self._contents.answers):
            return []
        homes, ids = {old.dataset for old in earlier}, {old.id for old in earlier}
        datasets = self._datasets.by_name.values()
        return [d for d in datasets if d.row not in homes and not ids.isdisjoint(d.questions)]

    def _place(self, about: Question, dataset: Dataset | None, stored: Found, has_other_names: bool) -> Place:
        """With `has_other_names`, the file as a whole calls the videos by other names than the questions do."""
        if isinstance(stored, str):
            return stored
        assert dataset
        if not about.id and about.text == stored.question.id:  # its question column holds ids, which are no wording
            about = replace(about, text="")
        if not (about.text or about.references or about.videos or about.fields or self._edited):  # nothing can disagree
            return dataset, stored.row, stored.revision, ""
        revision, remark = self._revision(about, stored)
        is_elsewhere = dataset.has_other_clip(about, stored)
        if (
            remark == _STALE
            or self._contents.is_source_table
            or not (is_elsewhere or has_changed_video(stored.wording))
        ):
            return dataset, stored.row, revision, remark
        known = replace(stored.question, videos=())
        fields = {name: about.fields.get(name, value) for name, value in known.fields.items()}
        shown = replace(known, fields=fields, videos=about.videos)
        labels = [dataset.videos.label(stored.clip, question) for question in (known, shown)]
        wording = on_video(stored.wording, *labels)
        if has_changed_video(wording):  # else the row names the video that the question had at first
            if not is_elsewhere:
                return dataset, stored.row, revision, remark
            if has_other_names:
                return dataset, stored.row, revision, remark or _OTHER_NAMES
        revision = questions.revision_for(self._db, stored.row, known, wording, self._source)
        return dataset, stored.row, revision, _OTHER_VIDEO

    def _revision(self, about: Question, stored: StoredQuestion) -> tuple[int, str]:
        """The revision of the question that a row answers, and what the report should say of it."""
        edited = self._edited.get(stored.row)
        if edited and _says_reworded(about, edited.question, stored.question):
            stored = edited
        elif edited and edited.wording != stored.wording:
            return self._own_revision(about, stored)[0], _REWORDED
        return self._own_revision(about, stored)

    def _own_revision(self, about: Question, stored: StoredQuestion) -> tuple[int, str]:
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
            wording = reworded(stored.wording, asked)
            return questions.revision_for(self._db, stored.row, asked, wording, self._source), _STALE
        if not same_references(about, known):
            return questions.revision_for(self._db, stored.row, asked, stored.wording, self._source), _OTHER_REFERENCE
        is_same = contains(fold_text(about.text), fold_text(known.text)) or "utterance" in about.fields
        return stored.revision, "" if is_same else _RESPELT

    def _add(self, run: Run, dataset: Dataset, incoming: list[NewAnswerTuple]) -> None:
        renews = self._contents.is_reread and sources.is_only_source(self._db, self._source, run.row, dataset.row)
        added = answer_writing.add_from_file(self._db, run, self._source, incoming, renews)
        self._report.new_answers += added.answers
        self._report.new_verdicts += added.verdicts
        if run.name not in self._report.runs:
            self._report.runs.append(run.name)
        if added.answers or added.verdicts:
            self.changed[run.row] = added.whole
        elif self._states_intervals or self._contents.is_reread:  # more may be known of what its answers rest on
            self.changed.setdefault(run.row, None)
        if added.reversals:
            earlier = count_of(added.reversals, "earlier verdict")
            self._report.warnings.append(f"it reverses {earlier} on {run.name}; the later verdict counts.")
        if added.reruns:
            self._report.warnings.append(
                f"{run.name} answers {count_of(added.reruns, 'question')} again; the later answer counts."
            )


def _is_same_interval(first: Interval, second: Interval) -> bool:
    if first[1] is None or second[1] is None:
        return first[1] == second[1] and abs(first[0] - second[0]) <= _SAME_TIME
    return abs(first[0] - second[0]) <= _SAME_TIME and abs(first[1] - second[1]) <= _SAME_TIME


def _found_by_video(rows: FileRows, dataset: Dataset) -> list[Found]:
    """Returns each row's question where the ids give other clips and the videos leave no doubt, and else nothing."""
    if not (rows.mentions[0].videos and rows.other_clips(dataset, dataset.with_id) > 0.5):
        return []
    matches = Matcher([replace(about, id="") for about in rows.mentions], IdKind.DERIVED).match(dataset)
    return matches.found if matches.size == len(rows.mentions) else []


def _add_video_fields(rows: Sequence[AnswerRow]) -> None:
    """A column of the answers such as `video_id` says which clip was shown, as a video column would."""
    names = [name for name in rows[0].reply.fields or () if is_video_column(name) and name not in rows[0].about.fields]
    abouts: dict[tuple[object, ...], tuple[Question, Question]] = {}  # each with its original, whose id() it keeps
    for row in rows if names else ():
        fields = {name: str(row.reply.fields[name]) for name in names if row.reply.fields and name in row.reply.fields}
        key = (id(row.about), *fields.items())
        if key not in abouts:
            abouts[key] = (row.about, replace(row.about, fields={**row.about.fields, **fields}))
        row.about = abouts[key][1]


def _home(about: Question, placed: Placed) -> tuple[Dataset, StoredQuestion] | None:
    return placed.get((about.dataset, about.id)) or placed.get((about.dataset, f"{about.task}/{about.id}"))


def _says_reworded(about: Question, edited: Question, imported: Question) -> bool:
    """Whether a row quotes a question as a reviewer left it, and not as it was imported."""

    def likeness(known: Question) -> tuple[bool, ...]:
        text, own = fold_text(about.text), fold_text(known.text)
        options = [fold_text(text) for _, text in about.options] == [fold_text(text) for _, text in known.options]
        return text == own, contains(text, own), options, about.references == known.references

    return likeness(edited) > likeness(imported)
