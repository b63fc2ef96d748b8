"""Runs that two studies know by different ids, as when their files differ only in line ends.

Two runs are twins only if their files say the same of the same questions. Runs that merely do not contradict each other
stay apart: one of them may fit two that differ, and the order of merging would then choose between those.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from uuid import NAMESPACE_OID, uuid5

from cuelens.core.records import Edit, EditAction, EditTarget, VerdictSource
from cuelens.core.review.applying import plain_name
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study import Study, edits, portable, supersedes
from cuelens.core.study.portable import EditRecord, QuestionRecord, StudyHeader

from .redaction import attempt_id
from .run_moves import MERGE_AUTHOR

Chunks = Callable[[], Iterable[list[QuestionRecord]]]


def joins(
    study: Study, ours: StudyHeader, theirs: StudyHeader, chunks: Chunks, names: Mapping[str, str]
) -> list[EditRecord]:
    """Returns the edits that make twins one run. It gets the lower uid, whichever study takes in the other."""
    joined = {
        edit.run for edit in (*ours.edits, *theirs.edits) if (edit.action, edit.name) == (EditAction.RUN, "joined")
    }
    mine, others = _namesakes(ours, joined | theirs.runs.keys()), _namesakes(theirs, joined | ours.runs.keys())
    pairs = [(one, other) for name in mine.keys() & others.keys() for one in mine[name] for other in others[name]]
    if not pairs:
        return []
    said = _fingerprints(portable.read_in_chunks(study, None, {one for one, _ in pairs}), {one for one, _ in pairs}, {})
    said |= _fingerprints(chunks(), {other for _, other in pairs}, names)
    return [_join(max(pair), min(pair)) for pair in sorted(pairs) if said[pair[0]] and said[pair[0]] == said[pair[1]]]


def pass_on(study: Study, old: str, new: str) -> list[Edit]:
    """Gives a twin's name, settings, stars and reels to the run that it has become. Returns the edits that do so."""
    made = []
    for edit in portable.edits_naming_run(study, old):
        uid = str(uuid5(NAMESPACE_OID, to_json([edit.uid, new])))  # the same in every copy of the study
        moved = edit._replace(uid=uid, run=edit.run and new, value=edit.value.replace(old, new))
        study.db.execute(edits.ADD, moved)
        supersedes.add(study.db, [(edit.uid, uid)])
        made.append(edits.edit_of(moved[:-2]))
    return made


def _namesakes(head: StudyHeader, left_out: set[str | None]) -> dict[tuple[str, str], list[str]]:
    """The uids of the imported runs, by name and kind."""
    found = defaultdict(list)
    for uid, (name, kind, *_, files) in head.runs.items():
        if files and uid not in left_out:
            found[plain_name(name, uid).casefold(), kind].append(uid)
    return found


def _fingerprints(
    chunks: Iterable[list[QuestionRecord]], uids: set[str], names: Mapping[str, str]
) -> dict[str, set[str]]:
    """By run, a digest of each imported answer with its recorded verdicts."""
    found: dict[str, set[str]] = {uid: set() for uid in uids}
    for dossier in (dossier for chunk in chunks for dossier in chunk):
        key = names.get(dossier.dataset, dossier.dataset), dossier.id
        for (uid, repeat), attempts in dossier.answers.items():
            imported = [attempt for attempt in attempts if attempt.source]
            if uid in uids and imported:
                last = imported[-1]
                recorded = [verdict[2] for verdict in last.verdicts if verdict[1] == VerdictSource.RECORDED]
                wording = dossier.revisions[last.revision].content[-1]
                found[uid].add(digest([key, repeat, wording, attempt_id(last), recorded[-1:]]))
    return found


def _join(old: str, new: str) -> EditRecord:
    uid = str(uuid5(NAMESPACE_OID, to_json([old, new])))
    return EditRecord(
        uid, MERGE_AUTHOR, Study.now(), EditAction.RUN, *EditTarget(run=old), "joined", to_json(new), None, None
    )
