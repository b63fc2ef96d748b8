"""Finds runs that two studies know by different uids, as when their files differ only in line ends, and joins them.

Two runs are duplicates only if they have one name, and their files say the same of the same questions. Runs that merely
do not contradict each other stay apart: one of them may fit two that differ, and the order of merging would then choose
between those.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import chain, product

from cuelens.core.records import Edit, EditAction, EditTarget
from cuelens.core.review.applying import plain_name
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study import Study, edits, portable
from cuelens.core.study.edits import EditRecord
from cuelens.core.study.portable import QuestionRecord, StudyHeader

from .redaction import attempt_id
from .rerun_check import recorded_outcomes
from .run_moves import MERGE_AUTHOR

ReadChunks = Callable[[], Iterable[list[QuestionRecord]]]  # reads their questions from the start, at each call


def find_joins(
    study: Study, ours: StudyHeader, theirs: StudyHeader, read_chunks: ReadChunks, dataset_names: Mapping[str, str]
) -> list[EditRecord]:
    """Returns the edits that join duplicates. The joined run has the lower uid, whichever study takes in the other."""
    joined = {edit.run for edit in ours.edits + theirs.edits if (edit.action, edit.name) == (EditAction.RUN, "joined")}
    our_runs = _runs_by_name(ours, joined | theirs.runs.keys())
    their_runs = _runs_by_name(theirs, joined | ours.runs.keys())
    pairs = [pair for name in our_runs.keys() & their_runs.keys() for pair in product(our_runs[name], their_runs[name])]
    if not pairs:
        return []
    our_uids, their_uids = {uid for uid, _ in pairs}, {uid for _, uid in pairs}
    fingerprints = _fingerprints(portable.read_in_chunks(study, None, our_uids), our_uids, {})
    fingerprints |= _fingerprints(read_chunks(), their_uids, dataset_names)
    return [
        _join_edit(max(first, second), min(first, second))
        for first, second in sorted(pairs)
        if fingerprints[first] and fingerprints[first] == fingerprints[second]
    ]


def pass_on_edits(db: sqlite3.Connection, old: str, new: str) -> list[Edit]:
    """Gives a duplicate's name, settings, stars and reels to the run that it has become. Returns the new edits."""
    passed_on = []
    for edit in edits.naming_run(db, old):
        uid = edits.derived_uid(edit.uid, new)
        moved = edit._replace(uid=uid, run=edit.run and new, value=edit.value.replace(old, new))
        edits.add_record(db, moved)
        edits.add_links(db, [(edit.uid, uid)])
        passed_on.append(moved.parsed())
    return passed_on


def _runs_by_name(header: StudyHeader, skipped: Container[str | None]) -> dict[tuple[str, str], list[str]]:
    """Returns the uids of the imported runs, by name and kind."""
    uids = defaultdict(list)
    for uid, run in header.runs.items():
        if run.files and uid not in skipped:
            uids[plain_name(run.name, uid).casefold(), run.kind].append(uid)
    return uids


def _fingerprints(
    chunks: Iterable[list[QuestionRecord]], uids: set[str], dataset_names: Mapping[str, str]
) -> dict[str, set[str]]:
    """Returns, by run, a digest of each imported answer with its recorded verdict."""
    fingerprints: dict[str, set[str]] = {uid: set() for uid in uids}
    for question in chain.from_iterable(chunks):
        key = dataset_names.get(question.dataset, question.dataset), question.id
        for (uid, repeat), attempts in question.answers.items():
            imported = [attempt for attempt in attempts if attempt.source]
            if uid in uids and imported:
                last = imported[-1]
                wording = question.revisions[last.revision].content.wording
                fingerprints[uid].add(digest([key, repeat, wording, attempt_id(last), recorded_outcomes(last)[-1:]]))
    return fingerprints


def _join_edit(old: str, new: str) -> EditRecord:
    uid, target = edits.derived_uid(old, new), EditTarget(run=old)
    return EditRecord(uid, MERGE_AUTHOR, Study.now(), EditAction.RUN, *target, "joined", to_json(new), None, None)
