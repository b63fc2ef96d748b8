"""Handles sets and reels of which an export holds only the chosen members.

Such a partial list says where each member stands in the whole list. A merge joins the partial lists of one list, and
drops them for the whole one, so that they never count as a disagreement.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from cuelens.core.records import Edit, EditAction, EditTarget
from cuelens.core.stored_json import to_json
from cuelens.core.study import edits
from cuelens.core.study.edits import EditRecord

LIST_ACTIONS = (EditAction.SET, EditAction.REEL)
_PLACES = "places"  # in a partial list's value: where in the whole list each member stands
_PER_MEMBER = ("members", "captions", "runs")  # the keys of a list's value that have an entry for each member

_ListEntries = Mapping[int, Mapping[str, Any]]  # by a member's place in the whole list, its entry under each key


def partial_list(edit: Edit, chosen: Sequence[int]) -> EditRecord:
    """Returns an edit that holds only those members of a set or a reel that are at these positions."""
    entries = list(_entries(edit.value).items())
    return _with_entries(edit, dict(entries[position] for position in chosen))


def is_needless(db: sqlite3.Connection, edit: EditRecord) -> bool:
    """Returns whether an edit is a partial list of one that the study has whole, or has deleted."""
    if edit.action not in LIST_ACTIONS or not _is_partial(json.loads(edit.value)):
        return False
    return any(
        (ours.action, ours.name) == (edit.action, edit.name) and not _is_partial(ours.value)
        for ours in edits.at(db, EditTarget())
    )


def reconcile(db: sqlite3.Connection) -> None:
    """Supersedes each partial list by the whole list, or else by the union of the newest partial ones."""
    by_list = defaultdict(list)
    for edit in edits.at(db, EditTarget()):
        if edit.action in LIST_ACTIONS:
            by_list[edit.action, edit.name].append(edit)
    for standing in by_list.values():
        partials = [edit for edit in standing if _is_partial(edit.value)]
        if len(standing) == 1 or not partials:
            continue
        if wholes := [edit for edit in standing if edit not in partials]:
            successor = wholes[-1].uid
        else:
            newest = [edit for edit in partials if edit.time == partials[-1].time]
            entries = {place: entry for edit in newest for place, entry in _entries(edit.value).items()}
            union = _with_entries(newest[0], entries)
            edits.add_record(db, union)
            successor = union.uid
        edits.add_links(db, [(edit.uid, successor) for edit in partials if edit.uid != successor])


def _is_partial(value: Any) -> bool:
    return bool(value) and _PLACES in value


def _entries(value: Mapping[str, Any]) -> _ListEntries:
    places = value.get(_PLACES, range(len(value["members"])))
    keys = [key for key in _PER_MEMBER if key in value]
    return {place: {key: value[key][position] for key in keys} for position, place in enumerate(places)}


def _with_entries(edit: Edit, entries: _ListEntries) -> EditRecord:
    places = sorted(entries)
    columns = {key: [entries[place][key] for place in places] for key in _PER_MEMBER if key in edit.value}
    value = to_json(columns | {_PLACES: places})
    uid = edits.derived_uid(edit.author, edit.time, edit.action, edit.name, value)
    return EditRecord(uid, edit.author, edit.time, edit.action, *EditTarget(), edit.name, value, None, None)
