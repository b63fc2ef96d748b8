"""Takes out of a study what a part or a table of reviews holds: what is about the chosen questions, and is in force.

What has been undone or replaced stays behind, and only its uid or a digest goes along. By that, a copy that still has
an old note or answer knows to drop it, and an old table cannot bring it back. So an edit that replaced another cannot
be undone in a part.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.locations import names_a_server_or_key, without_folders, without_locations
from cuelens.core.records import PERSONAL_ACTIONS, EditAction, EditTarget
from cuelens.core.review.changes import Span
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, clip_keys, cuts, edit_conflicts, edits, export_inventory, portable, tiers
from cuelens.core.study.answer_inputs import IMPLIED_SETTINGS
from cuelens.core.study.edits import EditRecord, LinkGraph
from cuelens.core.study.intervals import STATES_INTERVALS
from cuelens.core.study.portable import (
    AnswerContent,
    AttemptRecord,
    ClipRecord,
    DatasetRecord,
    QuestionDetails,
    QuestionRecord,
    RevisionRecord,
    RunRecord,
    SourceRecord,
    StudyHeader,
)

from . import redaction
from .partial_lists import LIST_ACTIONS, partial_list

_PRIVATE_CLIP_FIELDS = ("dialogue", cuts.FIELD)  # other clips' words, and files that do not go along
_PUBLIC_DATASET_INFO = ("benchmark", "family", "pool")


class StudyExtract:
    """The exportable records of some questions: `header`, and the questions from `chunks`.

    Use it inside `study.reading()`. Its header names videos and tracks, and does not say where they are.
    """

    def __init__(self, study: Study, rows: Sequence[int], stretches: Mapping[int, Sequence[Span]] = {}) -> None:
        """`stretches` has, by row, what goes along of the clips that are cut. Spans outside those stay behind."""
        self._study, self.rows = study, rows
        self.runs = export_inventory.answers_by_run(study.db, rows)  # those that go along, by uid
        self.run_names = redaction.public_run_names(run for run in study.catalog.runs if run.uid in self.runs)
        self._links = LinkGraph(study.db)
        self._lapsed_settlements = _lapsed_settlements(study)
        self._raters_files = export_inventory.raters_files(study.db)
        self._question_keys = {study.catalog.keys_by_row[row] for row in rows}
        private = portable.read_header(study, rows)
        self._clip_keys = {key: redaction.public_clip_key(key) for key in private.clips}
        self._clip_digests = {
            digest
            for key, clip in private.clips.items()
            for digest in (clip_keys.key_digest(key), *json.loads(clip.fields).get(clip_keys.FORMER_DIGESTS, ()))
        }
        self._spans_left_out = _spans_outside(study, stretches)
        tracks = edit_conflicts.named(study.db, EditAction.TRACK)
        self._detached_tracks = {name for name, value in tracks.items() if value.get("detached")}
        self.header = StudyHeader(
            private.folder,
            is_whole=False,
            sources={row: _public_source(source) for row, source in private.sources.items()},
            datasets={name: _public_dataset(dataset) for name, dataset in private.datasets.items()},
            runs={uid: self._public_run(uid, private.runs[uid]) for uid in self.runs},
            clips={self._clip_keys[key]: self._public_clip(key, clip) for key, clip in private.clips.items()},
            rubrics=export_inventory.rubrics_used(study.db, rows),
        )
        self._add_header_edits(private.edits)

    def chunks(self) -> Iterator[dict[int, QuestionRecord]]:
        """Yields the questions by row, some hundreds at a time."""
        for start in range(0, len(self.rows), portable.CHUNK_SIZE):
            rows = self.rows[start : start + portable.CHUNK_SIZE]
            private = private_fields(self._study, rows)
            questions = portable.read_questions(self._study, rows, self.runs)
            yield {row: self._public_question(record, private.get(row, set())) for row, record in questions.items()}

    @property
    def authors(self) -> set[str]:
        """The authors of all the edits that go along."""
        authors = {edit.author for edit in self.header.edits}
        for edit in edits.standing(self._study.db, self.rows):
            if (edit.value is not None or edit.action not in PERSONAL_ACTIONS) and self.is_about_chosen(edit.target):
                authors.add(edit.author)
        return authors

    def is_about_chosen(self, target: EditTarget) -> bool:
        """Returns whether a target is one of the questions, or the answer to one by a run that goes along."""
        return target.key in self._question_keys and (target.run is None or target.run in self.runs)

    # Runs and clips

    def _public_run(self, uid: str, run: RunRecord) -> RunRecord:
        files = []
        for file in run.files:
            if file.source in self.runs[uid].sources:
                # A name that starts with @ has the folder that a harness wrote into.
                is_private = file.named.startswith("@") or file.named != without_locations(file.named)
                files.append(file._replace(named="") if is_private else file)
        settings = to_json(redaction.public_settings(json.loads(run.settings)))
        return run._replace(name=self.run_names[uid], settings=settings, files=files)

    def _public_clip(self, key: str, clip: ClipRecord) -> ClipRecord:
        fields = json.loads(clip.fields)
        cut = cuts.Cut.of(fields)
        if "listed" in fields:
            fields["listed"][0] = without_folders(fields["listed"][0])
        views = [view._replace(named=without_folders(cut.original_named(view.named)), path=None) for view in clip.views]
        tracks = []
        for track in clip.tracks:
            name, estimator = cut.original_name(track.path), track.estimator and without_locations(track.estimator)
            if to_json([key, track.kind, name]) not in self._detached_tracks:
                tracks.append(track._replace(path=name, estimator=estimator))
        fields = {name: value for name, value in fields.items() if name not in _PRIVATE_CLIP_FIELDS}
        return clip._replace(fields=to_json(fields), views=views, tracks=tracks)

    # Questions

    def _public_question(self, question: QuestionRecord, private: set[str]) -> QuestionRecord:
        answers = {}
        for key, attempts in question.answers.items():
            if public_attempts := self._public_attempts(attempts):
                answers[key] = public_attempts
        answer_edits = {_edit_behind(attempt) for attempts in answers.values() for attempt in attempts}
        by_answer = defaultdict(list)
        for edit in self._standing(question.edits):
            is_replaced = edit.action == EditAction.ANSWER and not edit.is_withdrawal and edit.name not in answer_edits
            if (edit.run is None or (edit.run, edit.repeat) in answers) and not is_replaced:
                by_answer[edit.run, edit.repeat].append(edit)
        exported = [edit for standing in by_answer.values() for edit in standing if not self._goes_as_id_alone(edit)]
        return replace(
            question,
            details=_public_details(question.details, private),
            clip=question.clip and self._clip_keys[question.clip],
            revisions=_public_revisions(question),
            answers=answers,
            edits=[_without_history(_with_public_clip(edit)) for edit in exported],
            links={key: self._links.links_to(edit.uid for edit in standing) for key, standing in by_answer.items()},
        )

    def _public_attempts(self, attempts: list[AttemptRecord]) -> list[AttemptRecord]:
        """Returns the reply that counts and the tries, with placeholders for the rest. It is empty if none counts."""
        replies = [attempt for attempt in attempts if attempt.parent is None and not attempt.withdrawn]
        if not replies:
            return []
        return [
            self._public_attempt(attempt)
            if attempt is replies[-1] or attempt.parent is not None
            else redaction.withheld_attempt(attempt)
            for attempt in attempts
        ]

    def _public_attempt(self, attempt: AttemptRecord) -> AttemptRecord:
        number, parent, revision, source, withdrawn, content, verdicts = attempt
        fields = None if source in self._raters_files else redaction.public_answer_fields(content.fields)
        if fields != content.fields:
            content = AnswerContent(content.response, content.prompt, content.frames, fields, content.shown)
        verdicts = list(map(redaction.public_verdict, verdicts))
        return AttemptRecord(number, parent, revision, source, withdrawn, content, verdicts)

    def _goes_as_id_alone(self, edit: EditRecord) -> bool:
        """A personal withdrawal may have the name of a tag. A shared one goes whole, for later edits to replace."""
        return (edit.is_withdrawal and edit.action in PERSONAL_ACTIONS) or edit.uid in self._lapsed_settlements

    def _standing(self, log: Iterable[EditRecord]) -> list[EditRecord]:
        return [edit for edit in log if edit.uid not in self._links.replaced]

    # Edits that belong to no question

    def _add_header_edits(self, log: list[EditRecord]) -> None:
        standing = self._standing(log)
        lists, deletions = self._sets_and_reels(standing)
        exported = [*self._joins_and_splits(log), *lists, *filter(None, map(self._public_header_edit, standing))]
        by_topic = defaultdict(list)
        for edit in standing:
            by_topic[edit.run, to_json([edit.action, edit.name])].append(edit)
        for edit in standing:
            if edit.action == EditAction.SETTLE and edit.uid not in self._lapsed_settlements:
                # A settlement holds only beside the very edits that it chose among.
                sides = by_topic.get((edit.run, edit.name))
                if sides and all(side in exported for side in sides):
                    exported.append(edit)
        self.header.edits = list(map(_without_history, exported))
        newest = [*(edit.uid for edit in exported), *deletions, *self._links.absent_withdrawals]
        self.header.links = self._links.links_to(newest)

    def _public_header_edit(self, edit: EditRecord) -> EditRecord | None:
        """Returns an edit of error types, saved queries, runs, tracks or tiers as it goes along, or else None."""
        value = json.loads(edit.value)
        match edit.action:
            case EditAction.TYPES | EditAction.TIER:
                return edit
            case EditAction.SPAN if clip_keys.clip_digest_in(edit.name) in self._clip_digests:
                return None if edit.name in self._spans_left_out else edit
            case EditAction.QUERY if value and self._has_every_question:
                return edit
            case EditAction.RUN if edit.run in self.runs and edit.name == "settings":
                return edit._replace(value=to_json(value and redaction.public_settings(value)))
            case EditAction.RUN if edit.run in self.runs and edit.name == "name":
                return edit._replace(value=to_json(value and without_locations(value)))
            case EditAction.RUN if edit.run in self.runs and edit.name == "removed":
                return edit
            case EditAction.TRACK | EditAction.VIEW:
                clip, *rest = json.loads(edit.name)
                if clip in self._clip_keys:
                    text = to_json({"detached": True}) if edit.name in self._detached_tracks else edit.value
                    return edit._replace(name=to_json([self._clip_keys[clip], *rest]), value=text)
        return None

    @property
    def _has_every_question(self) -> bool:
        return len(self._question_keys) >= export_inventory.question_count(self._study.db)

    def _joins_and_splits(self, log: list[EditRecord]) -> list[EditRecord]:
        """Returns the joins and splits that led to the exported runs, which a copy from before them must follow."""
        wanted_runs, newest_first = set(self.runs), []
        for edit in reversed(log):
            if (edit.action, edit.name) == (EditAction.RUN, "joined"):
                old, is_wanted = edit.run, json.loads(edit.value) in wanted_runs
            elif (edit.action, edit.name) == (EditAction.RUN, "split"):
                old, dataset = json.loads(edit.value)
                is_wanted = edit.run in wanted_runs and dataset in self.header.datasets
            else:
                continue
            if is_wanted:
                wanted_runs.add(str(old))
                newest_first.append(edit)
        return newest_first[::-1]

    def _sets_and_reels(self, standing: list[EditRecord]) -> tuple[list[EditRecord], list[str]]:
        """Returns the sets and reels with their chosen members, and the uids of the edits that deleted others."""
        lists = [edit for edit in standing if edit.action in LIST_ACTIONS]
        exported = []
        for edit in edit_conflicts.in_force(edits.at(self._study.db, EditTarget())):
            if edit.action in LIST_ACTIONS and (chosen := self._chosen_members(edit.value)):
                sides = [side for side in lists if (side.action, side.name) == (edit.action, edit.name)]
                values = filter(None, (json.loads(side.value) for side in sides))
                is_whole = all(len(self._chosen_members(value)) == len(value["members"]) for value in values)
                exported += sides if is_whole else [partial_list(edit, chosen)]
        return exported, [edit.uid for edit in lists if edit.is_withdrawal]

    def _chosen_members(self, value: Mapping[str, Any]) -> list[int]:
        """Returns the positions, in a set or a reel, of the members that go along."""
        members = enumerate(value["members"])
        return [position for position, member in members if self.is_about_chosen(EditTarget(*member))]


def private_fields(study: Study, rows: Sequence[int]) -> dict[int, set[str]]:
    """Returns, by question, the names of the fields that stay behind because they are about whoever answered it.

    A file with both questions and answers gives a row's other columns to the question too.
    """
    private = export_inventory.private_columns(study.db, rows)
    for row, name in export_inventory.columns_of_answer_rows(study.db, rows):
        if names_a_server_or_key(name):
            private[row].add(name)
    return private


def _spans_outside(study: Study, stretches: Mapping[int, Sequence[Span]]) -> set[str]:
    """Returns the ids of the reviewers' spans that lie outside their clip, or outside its stretches."""
    return {
        span.id
        for row, spans in tiers.spans_by_clip(study.db, with_absent=True).items()
        for span in spans
        if row in stretches
        and (span.is_absent or not any(span.start <= end and start <= span.end for start, end in stretches[row]))
    }


def _public_details(details: QuestionDetails, private: set[str]) -> QuestionDetails:
    if details.fields == "{}":
        return details
    fields = redaction.public_question_fields(details.fields)
    return details._replace(fields=to_json({name: value for name, value in fields.items() if name not in private}))


def _public_source(source: SourceRecord) -> SourceRecord:
    private = json.loads(source.info)
    info: dict[str, Any] = {STATES_INTERVALS: True} if private.get(STATES_INTERVALS) else {}
    if IMPLIED_SETTINGS in private:  # the run's own settings leave too. A harness's whole configuration does not
        info[IMPLIED_SETTINGS] = redaction.public_settings(private[IMPLIED_SETTINGS])
    return source._replace(path=redaction.public_source_path(source.path), info=to_json(info))


def _public_dataset(dataset: DatasetRecord) -> DatasetRecord:
    info = {name: value for name, value in json.loads(dataset.info).items() if name in _PUBLIC_DATASET_INFO}
    return dataset._replace(info=to_json(info))


def _public_revisions(question: QuestionRecord) -> list[RevisionRecord]:
    """Returns the imported revision, which reviewers' changes lie over, the current one, and placeholders."""
    in_force = [question.imported, question.current]
    references = [question.revisions[number].content.references for number in in_force]
    return [
        revision
        if number in in_force
        else RevisionRecord(redaction.withheld_revision(revision.content, references), None, None)
        for number, revision in enumerate(question.revisions)
    ]


def _edit_behind(attempt: AttemptRecord) -> str | None:
    """Returns the name of the edit by which a person gave this answer in CueLens."""
    return json.loads(attempt.content.fields or "{}").get("edit") if attempt.source is None else None


def _lapsed_settlements(study: Study) -> set[str]:
    """Returns the uids of the settlements whose sides have changed since. They hold a value that was replaced."""
    lapsed = set()
    for edit in edits.standing(study.db, None, [EditAction.SETTLE]):
        standing = edits.at(study.db, edit.target)
        topics = [*edit_conflicts.shared_topics(standing), edit_conflicts.tag_topic(standing)]
        if json.loads(edit.name)[0] != EditAction.VERDICT and not any(topic.settlement([edit]) for topic in topics):
            lapsed.add(edit.uid)
    return lapsed


def _with_public_clip(edit: EditRecord) -> EditRecord:
    """Returns the edit that adds a question with its clip's public key, and any other edit as it is."""
    if (edit.action, edit.name) != (EditAction.QUESTION, "added") or not (value := json.loads(edit.value)):
        return edit
    return edit._replace(value=to_json(value | {"clip": value["clip"] and redaction.public_clip_key(value["clip"])}))


def _without_history(edit: EditRecord) -> EditRecord:
    """Returns an edit without the value that it replaced. Only one that replaced nothing can then be undone."""
    return edit._replace(prior=edit.prior if edit.prior == "null" and not edit.undoes else None, undoes=None)
