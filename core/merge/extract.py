"""What a part or a table of reviews takes from a study: what is about the chosen questions, and is in force.

What has been undone or replaced stays behind. Only its uid or a digest goes, by which a copy that still has it knows
that it is out of date.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.locations import names_a_server_or_key, without_folders, without_locations
from cuelens.core.records import PERSONAL_ACTIONS, EditAction, EditTarget
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, cuts, edit_conflicts, edits, export_inventory, portable
from cuelens.core.study.intervals import STATES_INTERVALS
from cuelens.core.study.portable import AttemptRecord, EditRecord, QuestionRecord, RevisionRecord, StudyHeader
from cuelens.core.study.supersedes import Ancestry

from . import partial_lists, redaction

_CLIP_CONTEXT = ("dialogue", cuts.FIELD)  # other clips' words, and files that do not go along
_DATASET_INFO = ("benchmark", "family", "pool")


class StudyExtract:
    """Use it inside `study.reading()`. Its head names videos and tracks, and does not say where they are."""

    def __init__(self, study: Study, rows: Sequence[int]) -> None:
        self._study, self.rows = study, rows
        self.runs = export_inventory.answers_by_run(study.db, rows)
        self._ancestry = Ancestry(study.db)
        self._lapsed = _lapsed_settlements(study)
        self._raters_files = export_inventory.raters_files(study.db)
        self.run_names = redaction.public_run_names(run for run in study.catalog.runs if run.uid in self.runs)
        self._keys = {study.catalog.keys_by_row[row] for row in rows}
        whole = portable.read_header(study, rows)
        self.head = head = StudyHeader(whole.folder, False, rubrics=export_inventory.rubrics_used(study.db, rows))
        head.sources = {number: _source(*source) for number, source in whole.sources.items()}
        head.datasets = {name: [source, _dataset_info(info)] for name, (source, info) in whole.datasets.items()}
        head.runs = {uid: self._run(uid, *whole.runs[uid]) for uid in self.runs}
        self._clip_keys = {key: redaction.public_clip_key(key) for key in whole.clips}
        detached = {
            name for name, value in edit_conflicts.named(study.db, EditAction.TRACK).items() if value.get("detached")
        }
        head.clips = {self._clip_keys[key]: _clip(key, clip, detached) for key, clip in whole.clips.items()}
        self._add_loose(whole.edits, detached)

    def chunks(self) -> Iterator[dict[int, QuestionRecord]]:
        """Yields the questions by row, some hundreds at a time."""
        for start in range(0, len(self.rows), portable.CHUNK_SIZE):
            rows = self.rows[start : start + portable.CHUNK_SIZE]
            private = private_fields(self._study, rows)
            found = portable.read_questions(self._study, rows, self.runs)
            yield {row: self._dossier(dossier, private.get(row, set())) for row, dossier in found.items()}

    @property
    def authors(self) -> set[str]:
        """Of all the edits that go along."""
        standing = edits.standing(self._study.db, self.rows)
        kept = [edit for edit in standing if edit.value is not None or edit.action not in PERSONAL_ACTIONS]
        return {edit.author for edit in kept if self.is_about_chosen(edit.target)} | {
            edit.author for edit in self.head.edits
        }

    def is_about_chosen(self, target: EditTarget) -> bool:
        """Whether it is one of the questions, or the answer to one of a run that goes along."""
        return target.key in self._keys and (target.run is None or target.run in self.runs)

    def _run(self, uid: str, _name: str, kind: str, settings: str, removed: int, files: list[Any]) -> list[Any]:
        """A link is what a file calls the run. One that starts with @ has the folder that a harness wrote into."""
        used = [
            (source, dataset, "" if link.startswith("@") or link != without_locations(link) else link)
            for source, dataset, link in files
            if source in self.runs[uid].sources
        ]
        return [self.run_names[uid], kind, to_json(redaction.public_settings(json.loads(settings))), removed, used]

    def _dossier(self, dossier: QuestionRecord, private: set[str]) -> QuestionRecord:
        standing = self._standing(dossier.edits)
        answers = {key: kept for key, each in dossier.answers.items() if (kept := self._attempts(each))}
        stored = {_edit_behind(attempt) for each in answers.values() for attempt in each}
        by_answer = defaultdict(list)
        for edit in standing:
            is_earlier_answer = edit.action == EditAction.ANSWER and edit.value != "null" and edit.name not in stored
            if (edit.run is None or (edit.run, edit.repeat) in answers) and not is_earlier_answer:
                by_answer[edit.run, edit.repeat].append(edit)
        log = [edit for each in by_answer.values() for edit in each if not self._stays_behind(edit)]
        return replace(
            dossier,
            details=_details(dossier, private),
            clip=dossier.clip and self._clip_keys[dossier.clip],
            revisions=_revisions(dossier),
            answers=answers,
            edits=[_without_history(_with_public_clip(edit)) for edit in log],
            links={key: self._ancestry.links_to(edit.uid for edit in each) for key, each in by_answer.items()},
        )

    def _attempts(self, attempts: list[AttemptRecord]) -> list[AttemptRecord]:
        """The one that counts and the tries. The others only keep their places."""
        counting = [attempt for attempt in attempts if attempt.parent is None and not attempt.withdrawn][-1:]
        if not counting:
            return []
        return [
            self._attempt(attempt)
            if attempt is counting[0] or attempt.parent is not None
            else redaction.withheld_attempt(attempt)
            for attempt in attempts
        ]

    def _attempt(self, attempt: AttemptRecord) -> AttemptRecord:
        response, prompt, frames, fields, shown = attempt.content
        fields = None if attempt.source in self._raters_files else redaction.public_answer_fields(fields)
        verdicts = list(map(redaction.public_verdict, attempt.verdicts))
        return attempt._replace(content=(response, prompt, frames, fields, shown), verdicts=verdicts)

    def _stays_behind(self, edit: EditRecord) -> bool:
        """A withdrawal may have the name of a tag. One of a shared thing goes along, for later edits to replace."""
        return (edit.value == "null" and edit.action in PERSONAL_ACTIONS) or edit.uid in self._lapsed

    def _standing(self, log: Iterable[EditRecord]) -> list[EditRecord]:
        return [edit for edit in log if edit.uid not in self._ancestry.replaced]

    def _add_loose(self, log: list[EditRecord], detached: set[str]) -> None:
        """Of the edits that belong to no question."""
        standing = self._standing(log)
        lists, deleted = self._lists(standing)
        kept = [*self._regroupings(log), *lists, *filter(None, (self._loose(edit, detached) for edit in standing))]
        sides = defaultdict(list)
        for edit in standing:
            sides[edit.run, to_json([edit.action, edit.name])].append(edit)
        # A settlement holds only beside the very edits that it was made among.
        for edit in standing:
            among = sides.get((edit.run, edit.name)) if edit.action == EditAction.SETTLE else None
            if among and edit.uid not in self._lapsed and all(side in kept for side in among):
                kept.append(edit)
        self.head.edits = list(map(_without_history, kept))
        ends = [*(edit.uid for edit in self.head.edits), *deleted, *self._ancestry.unseen_ends]
        self.head.links = self._ancestry.links_to(ends)

    def _loose(self, edit: EditRecord, detached: set[str]) -> EditRecord | None:
        value = json.loads(edit.value)
        match edit.action:
            case EditAction.TYPES:
                return edit
            case EditAction.QUERY if value and self._is_everything:
                return edit
            case EditAction.RUN if edit.run in self.runs and edit.name == "settings":
                return edit._replace(value=to_json(value and redaction.public_settings(value)))
            case EditAction.RUN if edit.run in self.runs and edit.name == "name":
                return edit._replace(value=to_json(value and without_locations(value)))
            case EditAction.RUN if edit.run in self.runs and edit.name == "removed":
                return edit
            case EditAction.TRACK | EditAction.VIEW if (name := json.loads(edit.name))[0] in self._clip_keys:
                text = to_json({"detached": True}) if edit.name in detached else edit.value
                return edit._replace(name=to_json([self._clip_keys[name[0]], *name[1:]]), value=text)
        return None

    @property
    def _is_everything(self) -> bool:
        return len(self._keys) >= export_inventory.question_count(self._study.db)

    def _regroupings(self, log: list[EditRecord]) -> list[EditRecord]:
        """The joins and splits that led to the runs, which a copy from before them must follow."""
        wanted, found = set(self.runs), []
        for edit in reversed(log):
            if edit.action == EditAction.RUN and edit.name in ("joined", "split"):
                value = json.loads(edit.value)
                old, new = (edit.run, value) if edit.name == "joined" else (value[0], edit.run)
                if new in wanted and (edit.name == "joined" or value[1] in self.head.datasets):
                    wanted.add(str(old))
                    found.append(edit)
        return found[::-1]

    def _lists(self, standing: list[EditRecord]) -> tuple[list[EditRecord], list[str]]:
        """Returns the sets and reels with their chosen members, and the uids of the edits that deleted others."""
        lists = [edit for edit in standing if edit.action in partial_lists.LISTS]
        found = []
        for edit in edit_conflicts.in_force(edits.at(self._study.db, EditTarget())):
            if edit.action in partial_lists.LISTS and (chosen := self._chosen_members(edit.value)):
                sides = [side for side in lists if (side.action, side.name) == (edit.action, edit.name)]
                values = filter(None, (json.loads(side.value) for side in sides))
                is_whole = all(len(self._chosen_members(value)) == len(value["members"]) for value in values)
                found += sides if is_whole else [partial_lists.excerpt_of(edit, chosen)]
        return found, [edit.uid for edit in lists if edit.value == "null"]

    def _chosen_members(self, value: Mapping[str, Any]) -> list[int]:
        return [at for at, member in enumerate(value["members"]) if self.is_about_chosen(EditTarget(*member))]


def private_fields(study: Study, rows: Sequence[int]) -> dict[int, set[str]]:
    """By question, the names of the fields that stay behind, because they are about whoever answered it.

    A file with both questions and answers gives a row's other columns to the question too.
    """
    found = export_inventory.private_columns(study.db, rows)
    for row, name in export_inventory.columns_of_answer_rows(study.db, rows):
        if names_a_server_or_key(name):
            found[row].add(name)
    return found


def _details(dossier: QuestionRecord, private: set[str]) -> list[Any]:
    task, group, fields, quoted, position = dossier.details
    if fields != "{}":
        kept = {name: value for name, value in json.loads(fields).items() if name not in private}
        fields = to_json(redaction.public_question_fields(to_json(kept)))
    return [task, group, fields, quoted, position]


def _source(path: str, name: str, digest: str, kind: str, imported: str, info: str) -> list[str]:
    public_info = {STATES_INTERVALS: True} if json.loads(info).get(STATES_INTERVALS) else {}
    return [redaction.public_source_path(path), name, digest, kind, imported, to_json(public_info)]


def _dataset_info(info: str) -> str:
    return to_json({name: value for name, value in json.loads(info).items() if name in _DATASET_INFO})


def _clip(key: str, clip: Sequence[Any], detached: set[str]) -> list[Any]:
    name, duration, fields, source, views, tracks = clip
    fields = json.loads(fields)
    cut = cuts.Cut.of(fields)
    if "listed" in fields:
        fields["listed"][0] = without_folders(fields["listed"][0])
    views = [[view, without_folders(cut.original_named(named)), None, *timing] for view, named, _, *timing in views]
    tracks = [
        [kind, cut.original_name(path), offset, verified, estimator and without_locations(estimator), settings]
        for kind, path, offset, verified, estimator, settings in tracks
        if to_json([key, kind, cut.original_name(path)]) not in detached
    ]
    fields = {name: value for name, value in fields.items() if name not in _CLIP_CONTEXT}
    return [name, duration, to_json(fields), source, views, tracks]


def _revisions(dossier: QuestionRecord) -> list[RevisionRecord]:
    """The imported one, which reviewers' changes lie over, and the current one. The others only keep their places."""
    in_force = [dossier.imported, dossier.current]
    references = [dossier.revisions[number].content[3] for number in in_force]
    return [
        revision
        if number in in_force
        else RevisionRecord(redaction.withheld_revision(revision.content, references), None, None)
        for number, revision in enumerate(dossier.revisions)
    ]


def _edit_behind(attempt: AttemptRecord) -> str | None:
    """Returns the name of the edit by which a person gave this answer in CueLens."""
    return json.loads(attempt.content[3] or "{}").get("edit") if attempt.source is None else None


def _lapsed_settlements(study: Study) -> set[str]:
    """Returns the uids of those whose sides have changed since. They hold a value that has been replaced."""
    lapsed = set()
    for edit in edits.standing(study.db, None, [EditAction.SETTLE]):
        standing = edits.at(study.db, edit.target)
        matters = [*edit_conflicts.shared_topics(standing), edit_conflicts.tag_topic(standing)]
        if json.loads(edit.name)[0] != EditAction.VERDICT and not any(matter.settlement([edit]) for matter in matters):
            lapsed.add(edit.uid)
    return lapsed


def _with_public_clip(edit: EditRecord) -> EditRecord:
    if (edit.action, edit.name) != (EditAction.QUESTION, "added") or not (value := json.loads(edit.value)):
        return edit
    return edit._replace(value=to_json(value | {"clip": value["clip"] and redaction.public_clip_key(value["clip"])}))


def _without_history(edit: EditRecord) -> EditRecord:
    """An edit that replaced a value cannot be undone where that value is not known."""
    return edit._replace(prior=edit.prior if edit.prior == "null" and not edit.undoes else None, undoes=None)
