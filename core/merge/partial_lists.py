"""Sets and reels of which an export holds only the members that were chosen."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from cuelens.core.records import Edit, EditAction, EditTarget
from cuelens.core.stored_json import to_json
from cuelens.core.study import edits, supersedes
from cuelens.core.study.portable import EditRecord

LISTS = (EditAction.SET, EditAction.REEL)
_PLACES = "places"  # in an excerpt's value: where in the whole list each member stands
_PER_MEMBER = ("members", "captions", "runs")


def excerpt_of(edit: Edit, chosen: Sequence[int]) -> EditRecord:
    """Returns an edit that holds only the members at these positions."""
    entries = list(_entries(edit.value).items())
    return _excerpt(edit, dict(entries[at] for at in chosen))


def is_excerpt(value: Any) -> bool:
    return bool(value) and _PLACES in value


def is_needless(db: sqlite3.Connection, edit: EditRecord) -> bool:
    """Whether it is an excerpt of a list that the study has whole, or has deleted."""
    if edit.action not in LISTS or not is_excerpt(json.loads(edit.value)):
        return False
    standing = edits.at(db, EditTarget())
    return any(
        (other.action, other.name) == (edit.action, edit.name) and not is_excerpt(other.value) for other in standing
    )


def reconcile(db: sqlite3.Connection) -> None:
    """Makes excerpts give way to the whole list, and joins those of one list, so that none is a disagreement."""
    lists = defaultdict(list)
    for edit in edits.at(db, EditTarget()):
        if edit.action in LISTS:
            lists[edit.action, edit.name].append(edit)
    for standing in lists.values():
        excerpts = [edit for edit in standing if is_excerpt(edit.value)]
        if len(standing) == 1 or not excerpts:
            continue
        if wholes := [edit for edit in standing if edit not in excerpts]:
            kept = wholes[-1].uid
        else:
            newest = [edit for edit in excerpts if edit.time == excerpts[-1].time]
            union = _excerpt(newest[0], {at: entry for edit in newest for at, entry in _entries(edit.value).items()})
            db.execute(edits.ADD, union)
            kept = union.uid
        supersedes.add(db, [(edit.uid, kept) for edit in excerpts if edit.uid != kept])


def _entries(value: Mapping[str, Any]) -> dict[int, dict[str, Any]]:
    places = value.get(_PLACES, range(len(value["members"])))
    return {place: {name: value[name][at] for name in _PER_MEMBER if name in value} for at, place in enumerate(places)}


def _excerpt(edit: Edit, entries: Mapping[int, Mapping[str, Any]]) -> EditRecord:
    places = sorted(entries)
    columns = {name: [entries[place][name] for place in places] for name in _PER_MEMBER if name in edit.value}
    value = to_json(columns | {_PLACES: places})
    uid = str(uuid5(NAMESPACE_OID, to_json([*edit[1:4], edit.name, value])))  # the same wherever it is made
    return EditRecord(uid, edit.author, edit.time, edit.action, *EditTarget(), edit.name, value, None, None)
