"""Writes a file's questions into a study: new ones, new revisions, and the originals of quoted ones."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.records import Question
from cuelens.core.study import Study, clips, questions, runs
from cuelens.core.study.answers import COUNTS, AnswerReader
from cuelens.core.study.questions import StoredQuestion, on_video, reworded, wording_of
from cuelens.core.study.sql import among
from cuelens.core.text import count_of

from .clip_linker import ClipLinker, clip_name
from .dataset_matching import Datasets, Move
from .datasets import Dataset, bare_id
from .options import FileOptions
from .question_changes import content, parts_of
from .question_matching import NO_SUCH, Found, Matcher
from .question_updates import Planner, Update
from .reference_places import with_option_keys
from .renumbering import follow_corrected_videos, follow_renumbering
from .report import FileReport
from .similarity import agree, alike, same_options
from .supplements import Joined

Placed = dict[tuple[str, str], tuple[Dataset, StoredQuestion]]  # by the dataset and id that the file gives


class QuestionLoader:
    """For one part of one file."""

    def __init__(
        self,
        study: Study,
        datasets: Datasets,
        locator: ClipLinker,
        contents: Contents,
        source: int,
        options: FileOptions,
        report: FileReport,
    ) -> None:
        self._study, self._db, self._datasets, self._locator = study, study.db, datasets, locator
        self._contents, self._source, self._report = contents, source, report
        self._options = options
        self.placed: Placed = {}
        self.unnamed: Dataset | None = None  # where the questions went that name no dataset
        self.revised = False
        self.renumbered: list[Dataset] = []
        self._new: list[StoredQuestion] = []  # not yet written
        self._reworded: list[StoredQuestion] = []
        self._other_videos: list[str] = []  # the questions that were given another video
        self._other_intervals: list[StoredQuestion] = []
        edited = "SELECT id FROM questions WHERE imported NOT NULL OR source IS NULL"
        rows = [row for (row,) in self._db.execute(edited)] if contents.questions else []
        self._edited, imported = (questions.load(self._db, rows, imported=own) for own in (False, True))
        self._originals = {
            _likeness(own.question, locator.names.get(own.clip or 0, "")): imported[row].question
            for row, own in self._edited.items()
        }

    def load(self) -> None:
        by_name: dict[str, list[Question]] = defaultdict(list)
        for question in self._contents.questions:
            by_name[self._options.dataset or question.dataset].append(question)
        for name, found in by_name.items():
            if self._contents.is_source_table and not name:
                self._load_pool(found)
            else:
                self._load(name, found)
        self._warn_of_stale()

    def supplement(self, joined: Joined) -> None:
        """Adds what a table without questions of its own holds to the questions that it was joined to."""
        for at, update in self._plan(joined.dataset, joined.rows, joined.questions).items():
            self._store(joined.dataset, joined.rows[at], joined.questions[at], update)
        self._report.unmatched += len(joined.strangers)
        for first in joined.strangers[:1]:
            self._report.why_unmatched[NO_SUCH] = len(joined.strangers)
            words = f"{len(joined.strangers):,} of its rows {NO_SUCH} of {joined.dataset.name}, and were left out"
            self._report.warnings.append(f'{words} (first: "{first.text[:40] or first.id}").')
        self._warn_of_stale()

    def _load(self, name: str, found: list[Question]) -> None:
        contents = self._contents
        matcher = Matcher(
            [*map(self._as_imported, found)] if self._originals else found, contents.ids, not contents.answers
        )
        if name:
            dataset = self._datasets.named(name, contents, self._source)
            matches = matcher.match(dataset, known_to_belong=True)
        else:
            dataset, matches = self._datasets.for_questions(contents, matcher, self._source, self._report.warnings)
            self.unnamed = dataset
        if contents.has_only_ids and dataset.source is not None:
            return
        olds = list(matches.found)
        if contents.ids is IdKind.PER_TASK:
            found, olds = self._kept_apart(dataset, found)
        elif contents.ids is IdKind.BENCHMARK and matches.size and not (contents.quoted or contents.key):
            olds = follow_renumbering(matcher.mentions, olds, dataset)
        elif contents.ids is IdKind.DERIVED and not contents.quoted:
            had = [stored for stored in dataset.questions.values() if stored.source == self._source]
            olds = follow_corrected_videos(found, olds, had)
        updates = {} if contents.quoted else self._plan(dataset, found, olds, matcher.mentions)
        self._take(dataset, found, olds, matcher, updates)
        known = len(dataset.questions)
        # In a pass of their own, which is quicker than between the questions' searches for clips.
        wordings = [wording_of(q) if isinstance(old, str) else "" for q, old in zip(found, olds, strict=True)]
        for at, (question, old, wording) in enumerate(zip(found, olds, wordings, strict=True)):
            if not isinstance(old, str) and at in updates:
                self._store(dataset, question, old, updates[at])
            elif not isinstance(old, str):
                self._update(dataset, question, old)
            elif old == NO_SUCH or not contents.answers:
                self._add(dataset, question, wording)
        self._write_new(dataset)
        if contents.quoted and dataset.source is not None and (added := len(dataset.questions) - known):
            self._report.warnings.append(
                f"it has {count_of(added, 'question')} that the question file of {dataset.name} lacks or words "
                "differently. They were added as questions of their own."
            )

    def _as_imported(self, question: Question) -> Question:
        """For finding a question that comes back as reviewers left it, as from a file of cleaned questions."""
        clip = clip_name(question.videos) if question.videos else ""
        if (original := self._originals.get(_likeness(question, clip))) is None:
            return question
        known = self._datasets.by_name[original.dataset].questions if original.dataset in self._datasets.by_name else {}
        name = question.id if question.id in known else original.id
        return replace(original, id=name, videos=question.videos, dataset=question.dataset, position=question.position)

    def _load_pool(self, found: list[Question]) -> None:
        """A source table's rows go to the benchmark's datasets that have them, and the rest to one of their own."""
        contents = self._contents
        for dataset in self._datasets.of_family(contents.family, pools=False):
            pairs = list(zip(found, Matcher(found, contents.ids).checked(dataset), strict=True))
            for question, old in pairs:
                if old:
                    self._update(dataset, question, old)
            found = [question for question, old in pairs if not old]
        if found:
            pool = self._datasets.named(contents.dataset, contents, self._source)
            for question, old in zip(found, Matcher(found, contents.ids).checked(pool), strict=True):
                self._update(pool, question, old) if old else self._add(pool, question, wording_of(question))
            self._write_new(pool)

    def _kept_apart(self, dataset: Dataset, found: list[Question]) -> tuple[list[Question], list[Found]]:
        """Once two tasks share an id, every id of the dataset has its task before it."""
        task = found[0].task
        others = [stored for stored in dataset.questions.values() if stored.question.task != task]
        taken = {bare_id(stored.question) for stored in others}
        if any(q.id in taken for q in found) or any(s.question.id != bare_id(s.question) for s in others):
            bare = [s for s in dataset.questions.values() if s.question.id == bare_id(s.question)]
            self._datasets.move([(dataset, s, f"{s.question.task}/{s.question.id}") for s in bare], dataset)
            found = [replace(question, id=f"{task}/{question.id}") for question in found]
        return found, [dataset.questions.get(question.id, NO_SUCH) for question in found]

    def _plan(
        self, dataset: Dataset, rows: Sequence[Question], olds: Sequence[Found], mentions: Sequence[Question] = ()
    ) -> dict[int, Update]:
        """Returns what the rows would do to the questions that are known, or stops the import."""
        known = {at: old for at, old in enumerate(olds) if not isinstance(old, str)}
        if not known:
            return {}
        planner = Planner(self._study, self._datasets, dataset, self._contents, self._source, self._options)
        clips_named = {at: self._clip(dataset, rows[at]) for at in known}
        for clip in set(filter(None, clips_named.values())):
            self._locator.release(clip)  # in case that the question keeps the clip it has
        has_ids = bool(mentions) and self._contents.ids is IdKind.BENCHMARK and not self._contents.key
        renamed = {at for at, old in known.items() if has_ids and dataset.with_id(mentions[at]) is not old}
        updates = planner.plan(with_option_keys(self._contents, rows, known), known, clips_named, renamed, self._edited)
        merged = [update.question for at, update in updates.items() if update.question.options and not rows[at].options]
        if stray := [question.id for question in merged if not dict(question.options).keys() >= {*question.references}]:
            self._report.warnings.append(
                f"the reference is none of the options in {count_of(len(stray), 'question')}, first in {stray[0]}."
            )
        return updates

    def _take(
        self,
        dataset: Dataset,
        found: Sequence[Question],
        olds: list[Found],
        matcher: Matcher,
        updates: Mapping[int, Update],
    ) -> None:
        """Moves in the questions that were known by other ids, or from a source table, and updates `olds`."""
        moves: dict[int, Move] = {}
        if not self._contents.quoted:
            for at, (question, old) in enumerate(zip(found, olds, strict=True)):
                takes_id = at in updates and (updates[at].takes_id or (isinstance(old, StoredQuestion) and old.quoted))
                if takes_id and isinstance(old, StoredQuestion) and old.question.id != question.id:
                    moves[at] = (dataset, old, question.id)
            # Quoted questions that this file lacks give up an id that it needs.
            kept = {old.row for old in olds if not isinstance(old, str)} | {move[1].row for move in moves.values()}
            for at, (question, old) in enumerate(zip(found, olds, strict=True)):
                holder = dataset.questions.get(question.id)
                if isinstance(old, str) and holder and holder.quoted and holder.row not in kept:
                    moves[~at] = (dataset, holder, f"{question.id}~2")
            moves |= self._quoted_elsewhere(dataset, olds, matcher)
        for pool in self._datasets.of_family(self._contents.family, pools=True):
            for at, stored in enumerate(matcher.checked(pool) if pool is not dataset else ()):
                if stored and isinstance(olds[at], str) and found[at].id not in dataset.questions:
                    moves[at] = (pool, stored, found[at].id)
        before = {stored.row: name for name, stored in dataset.questions.items() if moves and not stored.quoted}
        for at, stored in zip(moves, self._datasets.move(list(moves.values()), dataset), strict=True):
            if at >= 0:
                olds[at] = stored
        after = {stored.row: name for name, stored in dataset.questions.items() if stored.row in before}
        if changed := {name: after[row] for row, name in before.items() if after[row] != name}:
            self._datasets.remember_ids(dataset, changed)
            self.renumbered.append(dataset)
            self._report.changed_questions += len(changed)
            old_id, new_id = next(iter(changed.items()))
            self._report.warnings.append(
                f"it renumbers {count_of(len(changed), 'question')} (first: {old_id} to {new_id}). Their answers and "
                "reviews stay with them."
            )

    def _quoted_elsewhere(self, dataset: Dataset, olds: list[Found], matcher: Matcher) -> dict[int, Move]:
        """A harness's log for each task has made a dataset of each, before their one question file came."""
        moves: dict[int, Move] = {}
        for other in self._datasets.without_file(self._contents):
            if other is not dataset:
                own = {
                    at: (other, stored, about.id)
                    for at, (about, stored) in enumerate(zip(matcher.mentions, matcher.match(other).found, strict=True))
                    if isinstance(olds[at], str) and not isinstance(stored, str) and at not in moves
                    if stored.question.text
                    and agree(about, stored.question)
                    and not other.has_other_clip(about, stored)
                }
                moves |= own if 2 * len(own) > len(other.questions) else {}
        return moves

    def _clip(self, dataset: Dataset, question: Question) -> int | None:
        clip = self._locator.clip_for(question.videos, self._contents.path.parent, dataset.name)
        if clip and "utterance" in question.fields:
            clips.describe(self._study, clip, {"transcript": question.fields["utterance"]})
        return clip

    def _add(self, dataset: Dataset, question: Question, wording: str) -> None:
        clip = self._clip(dataset, question)
        own = question if question.id not in dataset.questions else replace(question, id=dataset.free_id(question.id))
        row = self._new[-1].row + 1 if self._new else questions.next_row(self._db)
        self._new.append(StoredQuestion(row, own, clip, 0, wording, self._source, self._contents.quoted))
        self._place(dataset, question, self._new[-1])

    def _write_new(self, dataset: Dataset) -> None:
        questions.add_all(self._db, dataset.row, self._new)
        self._report.new_questions += len(self._new)
        self._new = []

    def _update(self, dataset: Dataset, given: Question, old: StoredQuestion) -> None:
        """For a result file's copy of a question."""
        quoted, source = self._contents.quoted, self._source
        question = given if given.id == old.question.id else replace(given, id=old.question.id)
        filled = quoted and not (old.quoted and old.source == source)
        if filled:
            # A result file's copy never outranks the question that is known, but may say what another left out.
            if not (old.quoted and _says_more(given, old)):
                self.placed[given.dataset, given.id] = (dataset, old)
                return
            question, source = _filled(old.question, given), old.source or source
        elif quoted and old.question.text.endswith(question.text):
            question = _filled(question, old.question)  # its own file again, after another filled it in
        keeps_clip = old.clip and filled and self._contents.is_source_table
        clip = old.clip if keeps_clip else self._clip(dataset, question) or old.clip
        if filled and clip and "utterance" in question.fields:
            clips.describe(self._study, clip, {"transcript": question.fields["utterance"]})
        # Another result file only mends the spelling of the first one's copy: those answers stay good.
        mends = filled and same_options(question, old.question) and alike(question, old.question)
        is_same = mends or (self._contents.is_reread and not filled) or wording_of(question) == wording_of(old.question)
        wording = old.wording if is_same else reworded(old.wording, question)
        videos = self._datasets.videos
        is_corrected = not (filled or self._contents.is_reread) and clip != old.clip
        has_other_video = bool(is_corrected and old.clip and clip and videos.differ(old.clip, clip))
        if has_other_video:
            before = videos.label(old.clip, replace(old.question, videos=()))
            wording = on_video(wording, before, videos.label(clip, question))
        self._store(dataset, given, old, Update(question, clip, source, wording, quoted, False, has_other_video))

    def _store(self, dataset: Dataset, row: Question, old: StoredQuestion, update: Update) -> None:
        question, clip, source, wording, quoted, _, has_other_video = update
        if question.id != old.question.id:  # it has been given another since the plan was made
            question = replace(question, id=old.question.id)
        is_same = content(question) == content(old.question) and wording == old.wording
        if is_same and (clip, quoted, source) == (old.clip, old.quoted, old.source or source):
            self.placed[row.dataset, row.id] = (dataset, old)
            return
        changed = questions.update(self._db, old, question, clip, source, wording, quoted)
        self._place(dataset, row, changed)
        if old.clip and clip != old.clip:
            self._locator.release(old.clip)
        has_more = not quoted and parts_of(question) != parts_of(old.question)
        self._report.changed_questions += changed.revision != old.revision or has_more or (bool(clip) and not old.clip)
        self.revised |= changed.revision != old.revision
        is_edit = old.row in self._edited and self._edited[old.row].revision == changed.revision
        if wording != old.wording and not is_edit:
            self._reworded.append(changed)
        if has_other_video:
            self._other_videos.append(question.id)
        if wording == old.wording and (question.start, question.end) != (old.question.start, old.question.end):
            self._note_other_interval(old, changed)

    def _note_other_interval(self, old: StoredQuestion, changed: StoredQuestion) -> None:
        if self._contents.is_reread and old.source == self._source:  # the file has always given this interval
            questions.move_imported_answers(self._db, old.row, old.revision, changed.revision)
        edited = self._edited.get(old.row, old).question
        if (edited.start, edited.end) == (old.question.start, old.question.end):  # else a reviewer's stays in force
            self._other_intervals.append(changed)

    def _warn_of_other_intervals(self) -> None:
        reader = AnswerReader(self._db, [stored.row for stored in self._other_intervals])
        counts = Counter(rests for run in runs.load(self._db) for rests in reader.on_other_intervals(run).values())
        cause = f"new intervals (first in {self._other_intervals[0].question.id})"
        if stale := counts[True]:
            effect = f"make {count_of(stale, 'answer')} stale and unscored. Undoing the import brings them back."
            self._report.warnings.append(f"{cause} {effect}")
        if unknown := counts[None]:
            self._report.warnings.append(
                f"{cause} leave {count_of(unknown, 'imported answer')} scored, because their files do not say what "
                "was shown. If a run saw only the interval, set its sampling rule to mvbench."
            )

    def _place(self, dataset: Dataset, given: Question, stored: StoredQuestion) -> None:
        dataset.put(stored)
        self.placed[given.dataset, given.id] = (dataset, stored)

    def _warn_of_stale(self) -> None:
        if self._other_videos:
            changed = count_of(len(self._other_videos), "question")
            self._report.warnings.append(f"it gives {changed} another video (first: {self._other_videos[0]}).")
        if self._other_intervals:
            self._warn_of_other_intervals()
        if not self._reworded:
            return
        (stale,) = self._db.execute(
            f"""SELECT count(*) FROM answers a JOIN questions q ON q.id = a.question
                JOIN revisions asked ON asked.question = q.id AND asked.number = a.revision
                JOIN revisions now ON now.question = q.id AND now.number = q.revision
                WHERE {among("a.question", (stored.row for stored in self._reworded))}
                AND asked.wording != now.wording AND {COUNTS}"""
        ).fetchone()
        if stale:
            self._report.warnings.append(
                f"new wording, options or videos (first in {self._reworded[0].question.id}) make "
                f"{count_of(stale, 'answer')} stale and unscored. Undoing the import brings them back."
            )


def _likeness(question: Question, clip: str) -> tuple[object, ...]:
    return wording_of(question), frozenset(question.references), clip


def _says_more(given: Question, old: StoredQuestion) -> bool:
    known = old.question
    adds = (
        (given.text and not known.text)
        or (given.options and not known.options)
        or (given.references and not known.references)
        or ("utterance" in given.fields and "utterance" not in known.fields)
        or (given.videos and old.clip is None)
    )
    return bool(adds) and same_options(given, known) and alike(given, known)


def _filled(known: Question, other: Question) -> Question:
    """`known`, with whatever only the other says."""
    has_words = "utterance" in other.fields and "utterance" not in known.fields
    with_options = known if known.options or not other.options else other
    return replace(
        known,
        text=other.text if has_words or not known.text else known.text,
        kind=with_options.kind,
        options=with_options.options,
        references=with_options.references or (known.references if with_options is other else other.references),
        task=known.task or other.task,
        fields={**other.fields, **known.fields},
        videos=known.videos or other.videos,
    )
