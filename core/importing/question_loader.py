"""Stores a file's questions: it adds new ones, revises known ones, and takes over those that were only quoted.

A question is "quoted" while it is known only from a result file's copy. What a question file may change about the
questions that the study has is decided in `question_updates`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.records import Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.study import Study, answers, clips, questions, staleness
from cuelens.core.study.intervals import HOW_TO_SETTLE
from cuelens.core.study.questions import StoredQuestion, on_video, reworded, wording_of
from cuelens.core.text import count_of

from .clip_linker import ClipLinker
from .dataset_matching import DatasetMatcher
from .datasets import Dataset, Datasets, QuestionMove, bare_id
from .question_matching import NO_MATCH, Match, QuestionMatcher, follow_corrected_videos, follow_renumbering
from .question_updates import QuestionUpdate, UpdatePlanner, parts_of
from .similarity import agree, content_of, in_order_of, lists_all_options, same_options, similar_text
from .source_files import SourceFile
from .supplements import SupplementMatch, with_option_keys
from .video_identity import clip_name


@dataclass
class LoadedQuestions:
    """Where a file's questions went, so that its answers need not be matched again. The question loader fills it."""

    by_id: dict[tuple[str, str], tuple[Dataset, StoredQuestion]] = field(
        default_factory=dict
    )  # by the file's dataset and id
    default_dataset: Dataset | None = None  # of those that name no dataset

    def find(self, mention: Question) -> tuple[Dataset, StoredQuestion] | None:
        by_id, dataset = self.by_id, mention.dataset
        return by_id.get((dataset, mention.id)) or by_id.get((dataset, f"{mention.task}/{mention.id}"))


class QuestionLoader:
    """Stores the questions of one part of one file.

    Call `load` or `load_supplement`. The table loader then reads its public attributes.
    """

    def __init__(
        self, study: Study, datasets: Datasets, linker: ClipLinker, contents: Contents, source: SourceFile
    ) -> None:
        self._study, self._db, self._datasets, self._linker = study, study.db, datasets, linker
        self._contents, self._source, self._report = contents, source, source.report
        self.loaded = LoadedQuestions()
        self.renumbered: list[Dataset] = []
        self.has_revisions = False
        self.shuffled: dict[int, Dataset] = {}  # by row, the quoted questions whose options it puts in another order
        self._is_supplement = bool(contents.key)
        self._unwritten: list[StoredQuestion] = []  # new questions, which are written together
        self._reworded: list[StoredQuestion] = []
        self._with_other_video: list[StoredQuestion] = []
        self._with_other_interval: list[StoredQuestion] = []
        rows = questions.edited_rows(self._db, with_written=True) if contents.questions else []
        self._edited, imported = questions.load(self._db, rows), questions.load(self._db, rows, imported=True)
        self._before_edits = {
            _edit_key(edited.question, linker.names.get(edited.clip or 0, "")): imported[row].question
            for row, edited in self._edited.items()
        }

    def load(self) -> None:
        """Stores the questions of a question file, a result file or a source table."""
        by_dataset: dict[str, list[Question]] = defaultdict(list)
        for row in self._contents.questions:
            by_dataset[self._source.options.dataset or row.dataset].append(row)
        for name, rows in by_dataset.items():
            if self._contents.is_source_table and not name:
                self._load_source_table(rows)
            else:
                self._load_rows(name, rows)
        self._warn_of_stale_answers()

    def load_supplement(self, match: SupplementMatch) -> None:
        """Adds what a supplement holds to the questions that it was matched with."""
        for index, update in self._plan(match.dataset, match.rows, match.questions).items():
            self._apply(match.dataset, match.rows[index], match.questions[index], update)
        if unmatched := match.unmatched:
            self._report.unmatched += len(unmatched)
            self._report.why_unmatched[NO_MATCH] = len(unmatched)
            words = f"{len(unmatched):,} of its rows {NO_MATCH} of {match.dataset.name}, and were left out"
            self._report.warnings.append(f'{words} (first: "{unmatched[0].text[:40] or unmatched[0].id}").')
        self._warn_of_stale_answers()

    def _load_rows(self, dataset_name: str, rows: list[Question]) -> None:
        """Stores the rows that name one dataset, or those that name none."""
        contents = self._contents
        mentions = list(map(self._as_imported, rows)) if self._before_edits else rows
        matcher = QuestionMatcher(mentions, contents.ids, is_question_file=not contents.answers)
        if dataset_name:
            dataset = self._datasets.get_or_create(dataset_name, contents, self._source.row)
            result = matcher.match(dataset, known_to_belong=True)
        else:
            dataset_matcher = DatasetMatcher(self._datasets, contents, matcher, self._source.is_overwritten)
            dataset, result, is_supplement = dataset_matcher.for_questions(self._source.row, self._report.warnings)
            self._is_supplement |= is_supplement
            self.loaded.default_dataset = dataset
        if contents.has_only_ids and dataset.source is not None:
            return

        matches = list(result.matches)
        if contents.ids is IdKind.PER_TASK:
            rows = self._with_task_prefixes(dataset, rows)
            matches = [dataset.questions.get(row.id, NO_MATCH) for row in rows]
        elif contents.ids is IdKind.BENCHMARK and result.matched_count and not (contents.quoted or self._is_supplement):
            matches = follow_renumbering(mentions, matches, dataset)
        elif contents.ids is IdKind.DERIVED and not contents.quoted:
            earlier = [stored for stored in dataset.questions.values() if stored.source == self._source.row]
            matches = follow_corrected_videos(rows, matches, earlier)
        updates = {} if contents.quoted else self._plan(dataset, rows, matches, mentions)
        self._move_known_questions(dataset, rows, matches, matcher, updates)
        self._store_rows(dataset, rows, matches, updates)

    def _store_rows(
        self, dataset: Dataset, rows: list[Question], matches: list[Match], updates: Mapping[int, QuestionUpdate]
    ) -> None:
        size_before = len(dataset.questions)
        # The digests get a separate pass, which is quicker than making each between two searches for clips.
        wordings = [wording_of(row) if isinstance(match, str) else "" for row, match in zip(rows, matches, strict=True)]
        for index, (row, match, wording) in enumerate(zip(rows, matches, wordings, strict=True)):
            if isinstance(match, str):
                if match == NO_MATCH or not self._contents.answers:
                    self._add(dataset, row, wording)
            elif index in updates:
                self._apply(dataset, row, match, updates[index])
            else:
                self._update_unplanned(dataset, row, match)
        self._write_new(dataset)
        if self._contents.quoted and dataset.source is not None and (added := len(dataset.questions) - size_before):
            self._report.warnings.append(
                f"it has {count_of(added, 'question')} that the question file of {dataset.name} lacks or words "
                "differently. They were added as questions of their own."
            )

    def _load_source_table(self, rows: list[Question]) -> None:
        """Gives a source table's rows to the benchmark's datasets that have them, and the rest to a pool."""
        contents = self._contents
        for dataset in self._datasets.of_family(contents.family, pools=False):
            pairs = list(zip(rows, QuestionMatcher(rows, contents.ids).match_confirmed_ids(dataset), strict=True))
            for row, stored in pairs:
                if stored:
                    self._update_unplanned(dataset, row, stored)
            rows = [row for row, stored in pairs if not stored]
        if not rows:
            return
        pool = self._datasets.get_or_create(contents.dataset, contents, self._source.row)
        for row, stored in zip(rows, QuestionMatcher(rows, contents.ids).match_confirmed_ids(pool), strict=True):
            if stored:
                self._update_unplanned(pool, row, stored)
            else:
                self._add(pool, row, wording_of(row))
        self._write_new(pool)

    def _as_imported(self, row: Question) -> Question:
        """Returns a row without reviewers' edits, so that a file of cleaned questions is matched with its originals."""
        clip = clip_name(row.videos) if row.videos else ""
        if (original := self._before_edits.get(_edit_key(row, clip))) is None:
            return row
        dataset = self._datasets.by_name.get(original.dataset)
        question_id = row.id if dataset and row.id in dataset.questions else original.id
        return replace(original, id=question_id, videos=row.videos, dataset=row.dataset, position=row.position)

    def _with_task_prefixes(self, dataset: Dataset, rows: list[Question]) -> list[Question]:
        """Returns the rows of one task.

        Once two tasks share an id, all the dataset's ids get their task before them.
        """
        task = rows[0].task
        of_other_tasks = [stored.question for stored in dataset.questions.values() if stored.question.task != task]
        taken_ids = set(map(bare_id, of_other_tasks))
        has_prefixes = any(question.id != bare_id(question) for question in of_other_tasks)
        if not (has_prefixes or any(row.id in taken_ids for row in rows)):
            return rows
        moves = [
            QuestionMove(dataset, stored, f"{stored.question.task}/{stored.question.id}")
            for stored in dataset.questions.values()
            if stored.question.id == bare_id(stored.question)
        ]
        self._datasets.move_questions(moves, dataset)
        return [replace(row, id=f"{task}/{row.id}") for row in rows]

    def _plan(
        self, dataset: Dataset, rows: Sequence[Question], matches: Sequence[Match], mentions: Sequence[Question] = ()
    ) -> dict[int, QuestionUpdate]:
        """Returns, by index, what the rows would do to the questions that are known. Raises InDoubt if they may not."""
        known = {index: match for index, match in enumerate(matches) if not isinstance(match, str)}
        if not known:
            return {}
        planner = UpdatePlanner(self._study, self._datasets, dataset, self._contents, self._source, self._is_supplement)
        row_clips = {index: self._clip_for(dataset, rows[index]) for index in known}
        for clip in set(filter(None, row_clips.values())):
            self._linker.release(clip)  # in case the question keeps the clip that it has
        renamed = set()
        if mentions and self._contents.ids is IdKind.BENCHMARK and not self._is_supplement:
            renamed = {index for index, stored in known.items() if dataset.with_id(mentions[index]) is not stored}
        updates = planner.plan(with_option_keys(self._contents, rows, known), known, row_clips, renamed, self._edited)
        combined = [update.question for index, update in updates.items() if not rows[index].options]
        if wrong := [question.id for question in combined if _has_reference_outside_options(question)]:
            self._report.warnings.append(
                f"the reference is none of the options in {count_of(len(wrong), 'question')}, first in {wrong[0]}."
            )
        return updates

    # Moving known questions to the ids and the dataset that this file gives them.

    def _move_known_questions(
        self,
        dataset: Dataset,
        rows: Sequence[Question],
        matches: list[Match],
        matcher: QuestionMatcher,
        updates: Mapping[int, QuestionUpdate],
    ) -> None:
        """Moves in the questions that were known by other ids or in other datasets, and puts them in `matches`."""
        moves: dict[int, QuestionMove] = {}  # by the index of the row that the question is to be the match of
        evictions: list[QuestionMove] = []
        if not self._contents.quoted:
            moves = _id_changes(dataset, rows, matches, updates)
            evictions = _evictions(dataset, rows, matches)
            moves |= self._moves_from_result_files(dataset, matches, matcher)
        for pool in self._datasets.of_family(self._contents.family, pools=True):
            if pool is not dataset:
                for index, stored in enumerate(matcher.match_confirmed_ids(pool)):
                    if stored and isinstance(matches[index], str) and rows[index].id not in dataset.questions:
                        moves[index] = QuestionMove(pool, stored, rows[index].id)
        if not (moves or evictions):
            return
        old_ids = {stored.row: name for name, stored in dataset.questions.items() if not stored.quoted}
        moved = self._datasets.move_questions([*moves.values(), *evictions], dataset)
        for index, stored in zip(moves, moved, strict=False):
            matches[index] = stored
        new_ids = {stored.row: name for name, stored in dataset.questions.items()}
        if changed := {old_id: new_ids[row] for row, old_id in old_ids.items() if new_ids[row] != old_id}:
            self._record_renumbering(dataset, changed)

    def _moves_from_result_files(
        self, dataset: Dataset, matches: list[Match], matcher: QuestionMatcher
    ) -> dict[int, QuestionMove]:
        """Returns the moves out of the datasets that a harness's logs made, one per task, before this file came."""
        moves: dict[int, QuestionMove] = {}
        for other in self._datasets.compatible_with(self._contents):
            if other.source is not None or other is dataset:
                continue
            pairs = zip(matcher.mentions, matcher.match(other).matches, strict=True)
            from_other = {
                index: QuestionMove(other, stored, mention.id)
                for index, (mention, stored) in enumerate(pairs)
                if isinstance(matches[index], str) and not isinstance(stored, str) and index not in moves
                if stored.question.text
                and agree(mention, stored.question)
                and not other.has_other_clip(mention, stored)
            }
            if 2 * len(from_other) > len(other.questions):
                moves |= from_other
        return moves

    def _record_renumbering(self, dataset: Dataset, changed: Mapping[str, str]) -> None:
        self._datasets.remember_former_ids(dataset, changed)
        self.renumbered.append(dataset)
        self._report.changed_questions += len(changed)
        old_id, new_id = next(iter(changed.items()))
        self._report.warnings.append(
            f"it renumbers {count_of(len(changed), 'question')} (first: {old_id} to {new_id}). Their answers and "
            "reviews stay with them."
        )

    # Writing single questions.

    def _clip_for(self, dataset: Dataset, question: Question) -> int | None:
        """Returns the clip that a row names, which is made if it is new. An utterance becomes its transcript."""
        clip = self._linker.clip_for(question.videos, self._contents.path.parent, dataset.name)
        if clip and "utterance" in question.fields:
            clips.describe(self._study, clip, {"transcript": question.fields["utterance"]})
        return clip

    def _add(self, dataset: Dataset, row: Question, wording: str) -> None:
        clip = self._clip_for(dataset, row)
        question = row if row.id not in dataset.questions else replace(row, id=dataset.free_id(row.id))
        number = self._unwritten[-1].row + 1 if self._unwritten else questions.next_row(self._db)
        stored = StoredQuestion(number, question, clip, 0, wording, self._source.row, self._contents.quoted)
        self._unwritten.append(stored)
        dataset.put(stored)
        self.loaded.by_id[row.dataset, row.id] = (dataset, stored)

    def _write_new(self, dataset: Dataset) -> None:
        questions.add_all(self._db, dataset.row, self._unwritten)
        self._report.new_questions += len(self._unwritten)
        self._unwritten = []

    def _update_unplanned(self, dataset: Dataset, row: Question, old: StoredQuestion) -> None:
        """Stores a row that has no planned update: a quoted one, or one whose question has just been moved in.

        A quoted copy never outranks the question that is known. It may only correct the copy that its file gave
        before, or complete another file's copy.
        """
        if not self._contents.quoted or (old.quoted and old.source == self._source.row):
            self._apply(dataset, row, old, self._replacement(dataset, row, old))
        elif old.quoted and _adds_to(row, old):
            self._apply(dataset, row, old, self._completion(dataset, row, old))
        else:
            self.loaded.by_id[row.dataset, row.id] = (dataset, old)

    def _replacement(self, dataset: Dataset, row: Question, old: StoredQuestion) -> QuestionUpdate:
        """Returns the update that puts a row in the place of a quoted question."""
        question = row if row.id == old.question.id else replace(row, id=old.question.id)
        quoted, is_reread, videos = self._contents.quoted, self._source.is_reread, self._datasets.videos
        if quoted and old.question.text.endswith(question.text):  # another file may have completed it since
            question = _completed(question, old.question)
        clip = self._clip_for(dataset, question) or old.clip
        is_same = is_reread or wording_of(question) == wording_of(old.question)
        wording = old.wording if is_same else reworded(old.wording, question)
        is_corrected = not is_reread and clip != old.clip
        has_other_video = bool(is_corrected and old.clip and clip and videos.differ(old.clip, clip))
        if has_other_video:
            before = videos.label(old.clip, replace(old.question, videos=()))
            wording = on_video(wording, before, videos.label(clip, question))
        return QuestionUpdate(question, clip, self._source.row, wording, quoted, False, has_other_video)

    def _completion(self, dataset: Dataset, row: Question, old: StoredQuestion) -> QuestionUpdate:
        """Returns the update that gives a quoted question what only this row says."""
        question = _completed(old.question, row)
        keeps_clip = old.clip and self._contents.is_source_table
        clip = old.clip if keeps_clip else self._clip_for(dataset, question) or old.clip
        if clip and "utterance" in question.fields:
            clips.describe(self._study, clip, {"transcript": question.fields["utterance"]})
        # If it only mends the spelling of the first file's copy, the answers to that stay good.
        is_respelt = same_options(question, old.question) and similar_text(question, old.question)
        is_same = is_respelt or wording_of(question) == wording_of(old.question)
        wording = old.wording if is_same else reworded(old.wording, question)
        return QuestionUpdate(question, clip, old.source or self._source.row, wording, True, False, False)

    def _apply(self, dataset: Dataset, row: Question, old: StoredQuestion, update: QuestionUpdate) -> None:
        """Writes an update, unless it changes nothing."""
        question, clip, source, wording, quoted, _, has_other_video, has_same_video = update
        if question.id != old.question.id:  # it has been given another since the plan was made
            question = replace(question, id=old.question.id)
        is_same = content_of(question) == content_of(old.question) and wording == old.wording
        if is_same and (clip, quoted, source) == (old.clip, old.quoted, old.source or source):
            self.loaded.by_id[row.dataset, row.id] = (dataset, old)
            return
        if old.quoted and not quoted and in_order_of(question, old.question, True) is not old.question:
            self.shuffled[old.row] = dataset
        new = questions.update(self._db, old, question, clip, source, wording, quoted)
        dataset.put(new)
        self.loaded.by_id[row.dataset, row.id] = (dataset, new)
        if old.clip and clip != old.clip:
            if clip and has_same_video:
                clips.inherit_spans(self._study, old.clip, clip)
            self._linker.release(old.clip)
        is_revised = new.revision != old.revision
        self.has_revisions |= is_revised
        if is_revised or (clip and not old.clip) or (not quoted and parts_of(question) != parts_of(old.question)):
            self._report.changed_questions += 1
        repeats_edit = old.row in self._edited and self._edited[old.row].revision == new.revision
        if wording != old.wording and not repeats_edit and old.row not in self.shuffled:
            self._reworded.append(new)
        if has_other_video:
            self._with_other_video.append(new)
        if wording == old.wording and (question.start, question.end) != (old.question.start, old.question.end):
            self._note_other_interval(old, new)

    def _note_other_interval(self, old: StoredQuestion, new: StoredQuestion) -> None:
        if self._source.is_reread and old.source == self._source.row:  # the file has always given this interval
            questions.move_imported_answers(self._db, old.row, old.revision, new.revision)
        edited = self._edited.get(old.row, old).question
        if (edited.start, edited.end) == (old.question.start, old.question.end):  # else a reviewer's stays in force
            self._with_other_interval.append(new)

    # Warnings.

    def _warn_of_stale_answers(self) -> None:
        warnings = self._report.warnings
        if self._with_other_video:
            count, first = count_of(len(self._with_other_video), "question"), self._with_other_video[0].question.id
            warnings.append(f"it gives {count} another video (first: {first}).")
        if self._with_other_interval:
            self._warn_of_other_intervals()
        if self._reworded and (stale := answers.count_stale(self._db, [stored.row for stored in self._reworded])):
            warnings.append(
                f"new wording, options or videos (first in {self._reworded[0].question.id}) make "
                f"{count_of(stale, 'answer')} stale and unscored. Undoing the import brings them back."
            )

    def _warn_of_other_intervals(self) -> None:
        stale, unknown = staleness.of_questions(self._db, [stored.row for stored in self._with_other_interval])
        cause = f"new intervals (first in {self._with_other_interval[0].question.id})"
        if stale:
            effect = f"make {count_of(stale, 'answer')} stale and unscored. Undoing the import brings them back."
            self._report.warnings.append(f"{cause} {effect}")
        if unknown:
            self._report.warnings.append(
                f"{cause} leave {count_of(unknown, 'imported answer')} scored and marked “old interval”, since it is "
                f"not known what was shown. {HOW_TO_SETTLE}"
            )


def _id_changes(
    dataset: Dataset, rows: Sequence[Question], matches: Sequence[Match], updates: Mapping[int, QuestionUpdate]
) -> dict[int, QuestionMove]:
    """Returns, by index, the moves of the questions that take their row's id: renumbered ones, and quoted ones."""
    moves = {}
    for index, update in updates.items():
        stored, new_id = matches[index], rows[index].id
        if isinstance(stored, StoredQuestion) and (update.takes_id or stored.quoted) and stored.question.id != new_id:
            moves[index] = QuestionMove(dataset, stored, new_id)
    return moves


def _evictions(dataset: Dataset, rows: Sequence[Question], matches: Sequence[Match]) -> list[QuestionMove]:
    """Returns the moves of the quoted questions that a question file lacks, and whose ids it needs for new ones."""
    matched = {match.row for match in matches if not isinstance(match, str)}
    evictions = []
    for row, match in zip(rows, matches, strict=True):
        holder = dataset.questions.get(row.id)
        if isinstance(match, str) and holder and holder.quoted and holder.row not in matched:
            evictions.append(QuestionMove(dataset, holder, f"{row.id}~2"))
    return evictions


def _edit_key(question: Question, clip: str) -> tuple[object, ...]:
    """Returns what a row must share with an edited question to be that question."""
    return wording_of(question), frozenset(question.references), clip


def _has_reference_outside_options(question: Question) -> bool:
    return kind_of(question).picks_one and not dict(question.options).keys() >= set(question.references)


def _adds_to(row: Question, stored: StoredQuestion) -> bool:
    """Returns whether a row agrees with a question, and has something that the question lacks."""
    known = stored.question
    has_more = (
        (row.text and not known.text)
        or (row.has_own_options and not known.has_own_options)
        or (row.has_own_options and lists_all_options(row) and not lists_all_options(known))
        or (row.references and not known.references)
        or ("utterance" in row.fields and "utterance" not in known.fields)
        or (row.videos and stored.clip is None)
    )
    return bool(has_more) and same_options(row, known) and similar_text(row, known)


def _completed(known: Question, other: Question) -> Question:
    """Returns `known`, with whatever only `other` says."""
    gains_utterance = "utterance" in other.fields and "utterance" not in known.fields
    has_options = known.has_own_options and (lists_all_options(known) or not lists_all_options(other))
    tells_kind = other.has_own_options or (other.references and not (known.references or known.has_own_options))
    with_options = other if tells_kind and not has_options else known
    return replace(
        known,
        text=other.text if gains_utterance or not known.text else known.text,
        kind=with_options.kind,
        options=with_options.options,
        references=with_options.references or (known.references if with_options is other else other.references),
        task=known.task or other.task,
        fields={**other.fields, **known.fields},
        videos=known.videos or other.videos,
    )
