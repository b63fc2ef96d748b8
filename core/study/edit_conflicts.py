"""Decides which edits are in force where reviewers, who worked on their own copies of a study, differ.

An edit is *standing* if no other supersedes it. After a merge, several can stand for one thing. Of those, the one *in
force* is the one that a settlement chose, or else the newest. Here `standing` is always the edits of one target.
"""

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
    """One thing on which reviewers can differ, such as an answer's verdict. All of an answer's tags are one topic."""

    action: str
    target: EditTarget
    name: str
    sides: list[Opinion]  # oldest first

    @property
    def is_split(self) -> bool:
        """Whether the reviewers disagree."""
        return any(side.value != self.sides[0].value for side in self.sides)

    def settled_as(self, value: Any) -> Change:
        """Returns the change that settles it. That leaves each reviewer's edit standing, and lapses if one changes."""
        return Change(EditAction.SETTLE, self.target, self._settlement_name, {"among": self._digest, "chosen": value})

    def settlement(self, candidates: Iterable[Edit]) -> Edit | None:
        """Returns the edit that settles the topic as it stands. None if there is none, or if settlements disagree."""
        settlements = [
            edit
            for edit in candidates
            if (edit.action, edit.name) == (EditAction.SETTLE, self._settlement_name)
            and edit.value
            and edit.value["among"] == self._digest
        ]
        if settlements and all(edit.value == settlements[0].value for edit in settlements):
            return settlements[-1]
        return None

    @property
    def _settlement_name(self) -> str:
        return to_json([self.action, self.name])

    @property
    def _digest(self) -> str:
        """A digest of who holds what."""
        return digest(sorted({to_json((side.author, side.value)) for side in self.sides}))


def by_target(all_edits: Iterable[Edit]) -> dict[EditTarget, list[Edit]]:
    groups = defaultdict(list)
    for edit in all_edits:
        groups[edit.target].append(edit)
    return dict(groups)


def shared_topics(standing: Sequence[Edit]) -> list[ReviewTopic]:
    """Returns a topic for each thing of which the study has only one, such as a question's wording or its star."""
    topics: dict[tuple[str, str], ReviewTopic] = {}
    for edit in standing:
        if edit.action not in PERSONAL_ACTIONS and edit.action != EditAction.SETTLE:
            topic = topics.setdefault((edit.action, edit.name), ReviewTopic(edit.action, edit.target, edit.name, []))
            topic.sides.append(Opinion(edit.author, edit.value, edit.time))
    return list(topics.values())


def verdict_topic(standing: Sequence[Edit], basis: str) -> ReviewTopic:
    """Returns the reviewers' verdicts on one answer, without those that are retired since their basis is another."""
    verdicts = [edit for edit in standing if edit.action == EditAction.VERDICT and edit.value]
    sides = [
        Opinion(edit.author, edit.value["outcome"], edit.time) for edit in verdicts if edit.value["basis"] == basis
    ]
    return ReviewTopic(EditAction.VERDICT, standing[0].target, "", sides)


def tag_topic(standing: Sequence[Edit]) -> ReviewTopic:
    """Returns each reviewer's tags on one question or answer. A bulk tag is nobody's opinion of it."""
    by_author: dict[str, list[Edit]] = defaultdict(list)
    for edit in standing:
        if edit.action == EditAction.TAG and edit.value and not edit.is_bulk_tag:
            by_author[edit.author].append(edit)
    sides = [Opinion(author, sorted({edit.name for edit in tags}), tags[-1].time) for author, tags in by_author.items()]
    return ReviewTopic(EditAction.TAG, standing[0].target, "", sides)


def in_force(standing: Sequence[Edit]) -> list[Edit]:
    """Returns the edits in force: one for each shared thing, and no withdrawals or tags that a settlement overrules."""
    if len(standing) == 1:  # as for most targets
        return [edit for edit in standing if edit.value is not None]
    has_settlement = any(edit.action == EditAction.SETTLE for edit in standing)
    shared_values = {}
    for topic in shared_topics(standing):
        settlement = topic.settlement(standing) if has_settlement else None
        shared_values[topic.action, topic.name] = settlement.value["chosen"] if settlement else topic.sides[-1].value
    settled_tags = tag_topic(standing).settlement(standing) if has_settlement else None
    distinct: dict[object, Edit] = {}
    for edit in standing:
        thing = (edit.action, edit.name)
        is_overruled = settled_tags and edit.action == EditAction.TAG and edit.name not in settled_tags.value["chosen"]
        if edit.value is None or (is_overruled and not edit.is_bulk_tag):
            continue
        if thing not in shared_values:  # one person may have made the same edit in two copies
            distinct[*thing, edit.author, to_json(edit.value)] = edit
        elif shared_values[thing] == edit.value:
            distinct[thing] = edit
    return list(distinct.values())


def named(db: sqlite3.Connection, action: str, name: str | None = None) -> dict[str, Any]:
    """Returns, by name, the values in force of things that have only a name, such as reels. `name` keeps to one."""
    found = named_edits(db, action, name or "")
    return {edit.name: edit.value for edit in found if name in (None, edit.name)}


def named_edits(db: sqlite3.Connection, action: str, prefix: str = "") -> list[Edit]:
    """Returns the edits in force of the things that have only a name, and whose name starts with `prefix`."""
    standing = f"SELECT {COLUMNS} FROM edits WHERE dataset IS NULL AND question IS NULL AND run IS NULL AND {STANDING}"
    rows = db.execute(
        f"""{standing} AND action = ?1 AND name BETWEEN ?2 AND ?2 || char(0x10FFFF)
            UNION ALL {standing} AND action = 'settle' ORDER BY time, uid""",
        (action, prefix),
    )
    return [edit for edit in in_force(list(map(edits.edit_of, rows))) if edit.action == action]
