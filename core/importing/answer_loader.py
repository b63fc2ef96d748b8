"""Stores a file's answers: finds each one's question, the revision of it that was asked, and its run.

An answer whose question is not there waits in the study for it. A result file's copy of a question never outranks the
question file: a misspelt copy joins by id, and one with other options, wording or video makes that answer stale.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import repeat

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import AnswerRow, Contents, IdKind
from cuelens.core.formats.plain.chats import REQUEST_ID
from cuelens.core.formats.tables.settings import setting_in
from cuelens.core.records import Outcome, Question, Reply, Run, Shown
from cuelens.core.scoring.verdicts import with_option_key
from cuelens.core.study import Study, answer_writing, questions, sources
from cuelens.core.study.answer_writing import NewAnswerTuple
from cuelens.core.study.answers import ImportedAnswers
from cuelens.core.study.intervals import STATES_INTERVALS, Interval, interval_of
from cuelens.core.study.questions import StoredQuestion, has_changed_video, on_video, reworded
from cuelens.core.study.sources import StoredReply
from cuelens.core.text import count_of, fold_text

from . import id_joins, request_ids
from .dataset_matching import DatasetMatcher
from .datasets import Dataset, Datasets
from .id_joins import JoinEvidence
from .numbered_replies import NUMBERED_REPLIES
from .options import Numbering
from .question_loader import LoadedQuestions
from .question_matching import NO_MATCH, SAMPLE_SIZE, Match, QuestionMatcher
from .reply_conventions import by_file_conventions
from .run_matching import AnswerGroup, run_for
from .shown_orders import take_shown_orders
from .similarity import either_contains, in_order_of, order_shown, same_options, same_references, similar_text
from .source_files import REJECTED_DATASET, SourceFile
from .video_identity import is_video_column

# Remarks on rows. Each completes a sentence of the report: "3 of 40 rows ...".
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
_SAME_TIME = 0.05  # seconds, since files round their times differently

# Where an answer goes: the dataset, the question's row, its revision, and a remark or "". A text says why it has none.
# There is one for each row of a file, so these are plain tuples, which are the quickest to make.
Destination = tuple[Dataset, int, int, str] | str


class AnswerLoader:
    """Stores the answers of one part of one file. `loaded` are the questions that the same part gave.

    After `load`, the table loader reads `changed_runs`, `answered` and `waiting`.
    """

    def __init__(
        self,
        study: Study,
        datasets: Datasets,
        contents: Contents,
        source: SourceFile,
        loaded: LoadedQuestions,
        were_waiting: bool,
    ) -> None:
        self._study, self._db, self._datasets = study, study.db, datasets
        self._contents, self._source, self._loaded, self._were_waiting = contents, source, loaded, were_waiting
        self._options, self._report = source.options, source.report
        self.changed_runs: dict[int, ImportedAnswers | None] = {}  # with their answers, if one step wrote them all
        self.answered: set[int] = set()  # the questions' rows, if the user has said how the ids count
        self.waiting: list[AnswerRow] = []
        self._states_intervals = False
        # By the id() of what a row says of its question: that question, and the order of its options if shuffled.
        self._asked: dict[int, Question] = {}
        self._orders: dict[int, tuple[str, ...]] = {}
        self._edited = questions.load(self._db, questions.edited_rows(self._db) if contents.answers else [])

    def load(self) -> None:
        rows = self._contents.answers
        if not rows:
            return
        groups: dict[tuple[str, bool, Dataset], list[NewAnswerTuple]] = defaultdict(list)
        remarks: dict[str, list[AnswerRow]] = defaultdict(list)
        judge_failed = Outcome.JUDGE_FAILED
        destinations = self._destinations()
        for row, reply, destination in zip(rows, self._replies(), destinations, strict=True):
            if isinstance(destination, str):
                self._report.unmatched += 1
                self._report.why_unmatched[destination] = self._report.why_unmatched.get(destination, 0) + 1
                effect = "wait in the study for theirs" if destination == NO_MATCH else "were not joined"
                remarks[f"{destination}, and {effect}"].append(row)
                self.waiting.append(row)
                continue
            dataset, question, revision, remark = destination
            if remark:
                remarks[remark].append(row)
            verdict = row.reply.recorded
            if verdict and (verdict.fault or verdict.outcome is judge_failed):
                remarks[_FAULTY].append(row)
            groups[row.run, row.human, dataset].append((question, revision, reply))
        if self.waiting and self._contents.ids is IdKind.PER_TASK:
            self.waiting = rows  # their neighbours are what will place them
        if self._options.ids:
            self.answered = {question for answers in groups.values() for question, _, _ in answers}

        has_several_runs = len({row.run for row in rows}) > 1
        for (name_in_rows, is_human, dataset), answers in groups.items():
            name = self._options.run
            if name and has_several_runs:
                name = f"{name} {name_in_rows}".strip()
            group = AnswerGroup(dataset.row, name, name_in_rows, is_human, answers)
            self._write(run_for(self._study, self._contents, self._source, group), group)
        for remark, remarked in remarks.items():
            row = remarked[0]
            first = f'{self._contents.unit} {row.number}, "{row.about.id or row.about.text[:40]}"'
            self._report.warnings.append(
                f"{len(remarked):,} of {count_of(len(rows), 'row')} {remark} (first: {first})."
            )
        self._warn_of_dropped_zeros()

    def _replies(self) -> list[Reply]:
        """Returns each row's reply as it is stored: with a letter for a position, and the order of its options."""
        contents, rows = self._contents, self._contents.answers
        replies = [row.reply for row in rows]
        if not contents.format:
            self._orders |= take_shown_orders(contents, self._asked, self._setting("letters"))

        asked = [row.about if row.about.options else self._asked.get(id(row.about)) for row in rows]
        replies, await_options = by_file_conventions(contents, replies, asked, self._setting, self._report.warnings)
        if await_options:
            sources.set_info_entry(self._db, self._source.row, NUMBERED_REPLIES, True)
        if not self._orders:
            return replies
        orders = [self._orders.get(id(row.about)) for row in rows]
        return [
            _shown_in(reply, row.about, order) if order else reply
            for row, reply, order in zip(rows, replies, orders, strict=True)
        ]

    def _setting(self, name: str) -> str:
        """Returns how the user said to read the file, now or when it was last imported, or an empty string."""
        return setting_in(self._contents.mapping, name) or setting_in(self._options.mapping, name)

    # Which question each row answers.

    def _destinations(self) -> list[Destination]:
        """Returns each row's destination. Rows that share one object for their question are matched only once."""
        rows = self._contents.answers
        _copy_video_fields(rows)
        keys = [id(row.about) for row in rows]
        if len(set(keys)) == len(keys):
            return self._distinct_destinations(rows)
        first_rows = dict(zip(reversed(keys), reversed(rows), strict=True))
        distinct = dict.fromkeys(keys)
        destinations = self._distinct_destinations([first_rows[key] for key in distinct])
        by_key = dict(zip(distinct, destinations, strict=True))
        return list(map(by_key.__getitem__, keys))

    def _distinct_destinations(self, rows: list[AnswerRow]) -> list[Destination]:
        mentions = [row.about for row in rows]
        datasets, matches = self._find_questions(rows, mentions)
        self._asked = {
            id(mention): match.question
            for mention, match in zip(mentions, matches, strict=True)
            if not isinstance(match, str)
        }
        step = len(rows) // SAMPLE_SIZE + 1
        on_other_clips = [
            dataset.has_other_clip(mention, match)
            for mention, dataset, match in zip(mentions[::step], datasets[::step], matches[::step], strict=True)
            if dataset and isinstance(match, StoredQuestion)
        ]
        renames_videos = 2 * sum(on_other_clips) > len(on_other_clips)
        destinations = list(map(self._destination, mentions, datasets, matches, repeat(renames_videos)))
        self._apply_stated_intervals(mentions, matches, destinations)
        return destinations

    def _find_questions(
        self, rows: list[AnswerRow], mentions: list[Question]
    ) -> tuple[list[Dataset | None], list[Match]]:
        """Returns each row's dataset and question.

        Rows are matched in groups, by their dataset and by which of the file's appended runs they are in.
        """
        datasets: list[Dataset | None] = [None] * len(rows)
        matches: list[Match] = [NO_MATCH] * len(rows)
        groups: dict[tuple[str, int], list[int]] = defaultdict(list)
        chosen_dataset, gave_questions = self._options.dataset, bool(self._loaded.by_id)
        for index, row in enumerate(rows):
            if gave_questions and (location := self._loaded.find(row.about)):
                datasets[index], matches[index] = location
            else:
                groups[chosen_dataset or row.about.dataset, row.appended_run].append(index)
        for (dataset_name, _), indices in groups.items():
            dataset, group_matches = self._match([mentions[index] for index in indices], dataset_name)
            if len(indices) == len(rows):
                return [dataset] * len(rows), group_matches
            for index, match in zip(indices, group_matches, strict=True):
                datasets[index], matches[index] = dataset, match
        return datasets, matches

    def _match(self, mentions: list[Question], dataset_name: str) -> tuple[Dataset | None, list[Match]]:
        """Returns the dataset of a group of rows, and their questions.

        Raises InDoubt if their ids cannot be trusted.
        """
        contents, no_matches = self._contents, (None, list[Match]([NO_MATCH] * len(mentions)))
        earlier_replies = cache(partial(sources.replies_from, self._db, self._source.row))
        if REQUEST_ID in (contents.answers[0].reply.fields or ()):
            mentions = request_ids.without_affixes(mentions, self._datasets.by_name.values(), self._report.warnings)
        matcher = QuestionMatcher(mentions, contents.ids)
        if dataset := self._datasets.by_name.get(dataset_name) if dataset_name else self._loaded.default_dataset:
            result = matcher.match(dataset, known_to_belong=True)
        elif dataset_name:
            return no_matches
        else:
            excluded = self._excluded_datasets(earlier_replies()) if self._were_waiting else []
            best = DatasetMatcher(self._datasets, contents, matcher, self._source.is_overwritten).for_answers(excluded)
            if best is None:
                return no_matches
            dataset, result = best.dataset, best.result

        evidence, numbering = JoinEvidence(contents, mentions), self._options.ids
        if numbering == Numbering.OTHER and not self._were_waiting:
            sources.set_info_entry(self._db, self._source.row, REJECTED_DATASET, dataset.name)
            return no_matches
        has_joined_before = self._were_waiting and bool(earlier_replies())  # the file's other rows were checked then
        if numbering and numbering != Numbering.OTHER:
            mentions = id_joins.apply_numbering(evidence, numbering, dataset)
        elif (
            has_joined_before
            or contents.ids is not IdKind.BENCHMARK
            or not result.by_id
            or evidence.has_distinctive_texts
        ):
            return dataset, result.matches
        elif by_video := _match_by_video(evidence, dataset):
            return dataset, by_video
        elif dataset.former_ids:
            replies = {(reply.question, reply.response) for reply in earlier_replies()}
            mentions = id_joins.with_current_ids(evidence, dataset, replies)
        else:
            id_joins.check_numbering(evidence, dataset)
            return (dataset, result.matches) if dataset_name or self._belongs_to(evidence, dataset) else no_matches
        return dataset, QuestionMatcher(mentions, contents.ids).match(dataset, known_to_belong=True).matches

    def _excluded_datasets(self, earlier_replies: Sequence[StoredReply]) -> list[Dataset]:
        """Returns the datasets that waiting rows may not join.

        These are the one that the user rejected, and those that have the ids by which the file's other rows joined
        another.
        """
        rejected = sources.info_entries(self._db, REJECTED_DATASET).get(self._source.row)
        has_texts = any(row.about.text for row in self._contents.answers)
        joined_datasets = {reply.dataset for reply in earlier_replies}
        joined_ids = set() if has_texts else {reply.id for reply in earlier_replies}
        return [
            dataset
            for dataset in self._datasets.by_name.values()
            if dataset.name == rejected
            or (dataset.row not in joined_datasets and not joined_ids.isdisjoint(dataset.questions))
        ]

    def _belongs_to(self, evidence: JoinEvidence, dataset: Dataset) -> bool:
        """Returns whether bare ids that fit a dataset are meant for it.

        In doubt it raises, unless they were waiting.
        """
        if dataset.row in self._datasets.answered_by(self._contents.path) and not self._source.is_overwritten:
            return True
        try:
            id_joins.check_belongs_to(evidence, dataset)
        except InDoubt:
            if self._were_waiting:  # they go on waiting, and do not stop the import of questions that are not theirs
                return False
            raise
        return True

    # Which revision of its question each row answers.

    def _destination(
        self, mention: Question, dataset: Dataset | None, stored: Match, renames_videos: bool
    ) -> Destination:
        """Returns where a row goes. `renames_videos` is set if the whole file calls the videos by other names."""
        if isinstance(stored, str):
            return stored
        assert dataset
        if not mention.id and mention.text == stored.question.id:  # its question column holds ids, which are no wording
            mention = replace(mention, text="")
        says_more = mention.text or mention.references or mention.videos or mention.fields or mention.is_lettered
        if not (says_more or self._edited):
            return dataset, stored.row, stored.revision, ""  # nothing can disagree
        in_order = in_order_of(stored.question, mention, stored.quoted)
        if in_order is not mention and not self._is_as_edited(mention, stored):
            self._orders[id(mention)], mention = order_shown(mention, stored.question, stored.quoted), in_order
        revision, remark = self._revision_among_edits(mention, stored)
        has_other_clip = dataset.has_other_clip(mention, stored)
        if (
            remark == _STALE
            or self._contents.is_source_table
            or not (has_other_clip or has_changed_video(stored.wording))
        ):
            return dataset, stored.row, revision, remark
        known = replace(stored.question, videos=())
        fields = {name: mention.fields.get(name, value) for name, value in known.fields.items()}
        asked = replace(known, fields=fields, videos=mention.videos)
        labels = [dataset.videos.label(stored.clip, question) for question in (known, asked)]
        wording = on_video(stored.wording, *labels)
        if has_changed_video(wording):  # else the row names the video that the question had at first
            if not has_other_clip:
                return dataset, stored.row, revision, remark
            if renames_videos:
                return dataset, stored.row, revision, remark or _OTHER_NAMES
        revision = questions.revision_for(self._db, stored.row, known, wording, self._source.row)
        return dataset, stored.row, revision, _OTHER_VIDEO

    def _is_as_edited(self, mention: Question, imported: StoredQuestion) -> bool:
        edited = self._edited.get(imported.row)
        return edited is not None and _quotes_edit(mention, edited.question, imported.question)

    def _revision_among_edits(self, mention: Question, imported: StoredQuestion) -> tuple[int, str]:
        """Returns the revision that a row answers and a remark, where a reviewer may have changed the question."""
        edited = self._edited.get(imported.row)
        if edited and _quotes_edit(mention, edited.question, imported.question):
            return self._revision(mention, edited)
        if edited and edited.wording != imported.wording:
            return self._revision(mention, imported)[0], _REWORDED
        return self._revision(mention, imported)

    def _revision(self, mention: Question, stored: StoredQuestion) -> tuple[int, str]:
        """Returns the revision that a row answers and a remark. One is added if the row's copy really differs."""
        known, source = stored.question, self._source.row
        if (mention.text, mention.options, mention.references) == (known.text, known.options, known.references):
            return stored.revision, ""
        if not (mention.text and known.text) and same_references(mention, known):
            return stored.revision, ""
        says_kind = mention.has_own_options or (mention.references and not known.has_own_options)
        with_options = mention if says_kind else known
        asked = replace(
            known,
            text=mention.text or known.text,
            kind=with_options.kind,
            options=with_options.options,
            references=mention.references or known.references,
        )
        if not (same_options(mention, known) and similar_text(mention, known)):
            return questions.revision_for(self._db, stored.row, asked, reworded(stored.wording, asked), source), _STALE
        if not same_references(mention, known):
            return questions.revision_for(self._db, stored.row, asked, stored.wording, source), _OTHER_REFERENCE
        is_same = either_contains(fold_text(mention.text), fold_text(known.text)) or "utterance" in mention.fields
        return stored.revision, "" if is_same else _RESPELT

    def _apply_stated_intervals(
        self, mentions: list[Question], matches: list[Match], destinations: list[Destination]
    ) -> None:
        """Changes the destination of each row that states an interval to a revision that has that interval."""
        timed = [
            (index, interval_of(mention.start, mention.end), match)
            for index, (mention, match) in enumerate(zip(mentions, matches, strict=True))
            if (mention.start is not None or mention.end is not None) and isinstance(match, StoredQuestion)
        ]
        if not timed:
            return
        self._states_intervals = True
        sources.set_info_entry(self._db, self._source.row, STATES_INTERVALS, True)
        differing = [
            (index, stated, stored)
            for index, stated, stored in timed
            if not _is_same_interval(stated, interval_of(stored.question.start, stored.question.end))
        ]
        earlier_intervals = questions.intervals_had(self._db, [stored.row for _, _, stored in differing])
        for index, stated, stored in differing:
            destination = destinations[index]
            assert not isinstance(destination, str)
            dataset, row, revision, remark = destination
            current = self._edited.get(row, stored).question
            if current.start is None and current.end is None:  # a question about the whole clip contradicts no row
                continue
            interval = next((known for known in earlier_intervals[row] if _is_same_interval(stated, known)), stated)
            if interval != interval_of(current.start, current.end):
                remark = remark or _OTHER_INTERVAL
            revision = questions.revision_on_interval(self._db, row, revision, interval, self._source.row)
            destinations[index] = dataset, row, revision, remark

    # Writing and reporting.

    def _write(self, run: Run, group: AnswerGroup) -> None:
        source, report = self._source, self._report
        renews = source.is_reread and sources.is_only_source(self._db, source.row, run.row, group.dataset)
        added = answer_writing.add_from_file(self._db, run, source.row, group.answers, renews)
        report.new_answers += added.answers
        report.changed_answers += added.changed
        report.new_verdicts += added.verdicts
        if run.name not in report.runs:
            report.runs.append(run.name)
        if added.answers or added.verdicts:
            self.changed_runs[run.row] = added.whole
        elif self._states_intervals or source.is_reread:  # more may be known of what its answers rest on
            self.changed_runs.setdefault(run.row, None)
        if added.reversals:
            earlier = count_of(added.reversals, "earlier verdict")
            report.warnings.append(f"it reverses {earlier} on {run.name}; the later verdict counts.")
        if added.reruns:
            again = count_of(added.reruns, "question")
            report.warnings.append(f"{run.name} answers {again} again; the later answer counts.")

    def _warn_of_dropped_zeros(self) -> None:
        """Warns if an unmatched id differs from a question's only by leading zeros."""
        unmatched = {row.about.id.lstrip("0"): row.about.id for row in self.waiting if row.about.id.isdecimal()}
        if not unmatched:
            return
        for dataset in self._datasets.by_name.values():
            for known_id in dataset.questions:
                if known_id.isdecimal() and (row_id := unmatched.get(known_id.lstrip("0"), known_id)) != known_id:
                    self._report.warnings.append(
                        f'it has the id "{row_id}" where {dataset.name} has "{known_id}". '
                        "A spreadsheet may have dropped the zeros: save the ids as text."
                    )
                    return


def _shown_in(reply: Reply, mention: Question, order: tuple[str, ...]) -> Reply:
    """Returns a reply to shuffled options, with their order. The option that a verdict read gets its own key."""
    keys = {key: known for (key, _), known in zip(mention.options, order, strict=True)}
    recorded = reply.recorded and with_option_key(reply.recorded, mention)
    if recorded and recorded.reading:
        recorded = recorded._replace(reading=keys.get(recorded.reading, recorded.reading))
    return replace(reply, shown=Shown(order), recorded=recorded)


def _is_same_interval(first: Interval, second: Interval) -> bool:
    if first[1] is None or second[1] is None:
        return first[1] == second[1] and abs(first[0] - second[0]) <= _SAME_TIME
    return abs(first[0] - second[0]) <= _SAME_TIME and abs(first[1] - second[1]) <= _SAME_TIME


def _match_by_video(evidence: JoinEvidence, dataset: Dataset) -> list[Match]:
    """Returns each row's question where the ids give other clips and the videos leave no doubt, and else nothing."""
    if not (evidence.mentions[0].videos and evidence.other_clip_share(dataset, dataset.with_id) > 0.5):
        return []
    result = QuestionMatcher([replace(mention, id="") for mention in evidence.mentions], IdKind.DERIVED).match(dataset)
    return result.matches if result.is_complete else []


def _copy_video_fields(rows: Sequence[AnswerRow]) -> None:
    """Copies a column of the answers such as `video_id` into the rows' mentions, since it says which clip was shown."""
    names = [name for name in rows[0].reply.fields or () if is_video_column(name) and name not in rows[0].about.fields]
    if not names:
        return
    # Each copy is stored with its original, which keeps that one's id() from being used again.
    copies: dict[tuple[object, ...], tuple[Question, Question]] = {}
    for row in rows:
        fields = {name: str(row.reply.fields[name]) for name in names if row.reply.fields and name in row.reply.fields}
        key = (id(row.about), *fields.items())
        if key not in copies:
            copies[key] = (row.about, replace(row.about, fields={**row.about.fields, **fields}))
        row.about = copies[key][1]


def _quotes_edit(mention: Question, edited: Question, imported: Question) -> bool:
    """Returns whether a row quotes a question as a reviewer left it, and not as it was imported."""

    def closeness(known: Question) -> tuple[bool, ...]:
        text, known_text = fold_text(mention.text), fold_text(known.text)
        options, known_options = (
            [fold_text(option.text) for option in question.options] for question in (mention, known)
        )
        has_same_references = mention.references == known.references
        return text == known_text, either_contains(text, known_text), options == known_options, has_same_references

    return closeness(edited) > closeness(imported)
