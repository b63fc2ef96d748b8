"""Which edits are in force, where reviewers who worked on their own copies differ."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cuelens.core.records import PERSONAL_ACTIONS, Change, Edit, EditAction, EditTarget
from cuelens.core.stored_json import digest, to_json

from . import edits
from .edits import COLUMNS, STANDING


class Opinion(NamedTuple):
    """What one reviewer holds."""

    author: str
    value: Any
    time: str


class ReviewTopic(NamedTuple):
    """One thing on which reviewers can differ. All of an answer's tags are one matter."""

    action: str
    target: EditTarget
    name: str
    sides: list[Opinion]  # oldest first

    @property
    def is_split(self) -> bool:
        return any(side.value != self.sides[0].value for side in self.sides)

    def settled_as(self, value: Any) -> Change:
        """A settlement leaves each reviewer's own edit standing, and lapses when one of them changes."""
        return Change(EditAction.SETTLE, self.target, self._about, {"among": self._among, "chosen": value})

    def settlement(self, among: Iterable[Edit]) -> Edit | None:
        found = [e for e in among if (e.action, e.name) == (EditAction.SETTLE, self._about) and e.value]
        found = [edit for edit in found if edit.value["among"] == self._among]
        return found[-1] if found and all(edit.value == found[0].value for edit in found) else None

    @property
    def _about(self) -> str:
        return to_json([self.action, self.name])

    @property
    def _among(self) -> str:
        return digest(sorted({to_json(side[:2]) for side in self.sides}))


def by_target(standing: Iterable[Edit]) -> dict[EditTarget, list[Edit]]:
    found = defaultdict(list)
    for edit in standing:
        found[edit.target].append(edit)
    return dict(found)


def shared_topics(own: Sequence[Edit]) -> list[ReviewTopic]:
    """Here and below, `own` is the standing edits of one target."""
    matters: dict[tuple[str, str], ReviewTopic] = {}
    for edit in own:
        if edit.action not in PERSONAL_ACTIONS and edit.action != EditAction.SETTLE:
            matter = matters.setdefault((edit.action, edit.name), ReviewTopic(edit.action, edit.target, edit.name, []))
            matter.sides.append(Opinion(edit.author, edit.value, edit.time))
    return list(matters.values())


def verdict_topic(own: Sequence[Edit], basis: str) -> ReviewTopic:
    """Of the verdicts that are not retired."""
    given = [edit for edit in own if edit.action == EditAction.VERDICT and edit.value and edit.value["basis"] == basis]
    return ReviewTopic(
        EditAction.VERDICT, own[0].target, "", [Opinion(e.author, e.value["outcome"], e.time) for e in given]
    )


def tag_topic(own: Sequence[Edit]) -> ReviewTopic:
    given: dict[str, list[Edit]] = defaultdict(list)
    for edit in own:
        if edit.action == EditAction.TAG and edit.value:
            given[edit.author].append(edit)
    sides = [Opinion(author, sorted({edit.name for edit in tags}), tags[-1].time) for author, tags in given.items()]
    return ReviewTopic(EditAction.TAG, own[0].target, "", sides)


def in_force(own: Sequence[Edit]) -> list[Edit]:
    """Without withdrawals and the tags that a settlement overrules. Of a shared thing, the settled or the newest."""
    if len(own) == 1:  # as for most
        return [edit for edit in own if edit.value is not None]
    has_settlement = any(edit.action == EditAction.SETTLE for edit in own)
    chosen = {}
    for matter in shared_topics(own):
        settlement = matter.settlement(own) if has_settlement else None
        chosen[matter.action, matter.name] = settlement.value["chosen"] if settlement else matter.sides[-1].value
    tags = tag_topic(own).settlement(own) if has_settlement else None
    kept: dict[object, Edit] = {}
    for edit in own:
        thing = (edit.action, edit.name)
        overruled = tags and edit.action == EditAction.TAG and edit.name not in tags.value["chosen"]
        if edit.value is not None and not overruled and chosen.get(thing, edit.value) == edit.value:
            # One person may have made the same edit in two copies.
            kept[thing if thing in chosen else (*thing, edit.author, to_json(edit.value))] = edit
    return list(kept.values())


def named(db: sqlite3.Connection, action: str, name: str | None = None) -> dict[str, Any]:
    """The values in force of things that have only a name, such as reels: all, or the one with this name."""
    found = db.execute(
        f"""SELECT {COLUMNS} FROM edits WHERE dataset IS NULL AND question IS NULL AND run IS NULL
            AND (action = ?1 AND name = coalesce(?2, name) OR action = 'settle') AND {STANDING} ORDER BY time, uid""",
        (action, name),
    )
    return {edit.name: edit.value for edit in in_force(list(map(edits.edit_of, found))) if edit.action == action}
