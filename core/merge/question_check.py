"""Whether one id means one question in two studies. If in doubt, a merge refuses."""

import sqlite3
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.study import export_inventory
from cuelens.core.study.portable import QuestionRecord, StudyHeader

_WAY_OUT = "Import the same question file into both studies first, or one of them under another --dataset."

_Asked = tuple[str, str, str | None]  # a dataset, the digest of a question's words, and its clip's name


class QuestionCheck:
    """Is told of each of the other study's questions before that is stored, and then checks them together."""

    def __init__(self, db: sqlite3.Connection, head: StudyHeader, origin: Path) -> None:
        self._db, self._head, self._origin = db, head, origin
        self._alike: dict[str, list[bool]] = defaultdict(list)  # by dataset, for each id that both studies have
        self._unlike: set[tuple[str, str]] = set()  # the datasets and ids that have other words in each study
        self._arriving: dict[_Asked, str] = {}  # the ids of the other's questions that are not here under those ids

    @cached_property
    def _ids_here(self) -> dict[_Asked, str]:
        return {(name, _words(wording), clip): key for name, key, wording, clip in export_inventory.wordings(self._db)}

    def note(self, dataset: str, ours: QuestionRecord | None, theirs: QuestionRecord) -> None:
        asked = dataset, _words(_wording(theirs)), theirs.clip and self._head.clips[theirs.clip][0]
        if ours:
            wordings = [{_words(revision.content[-1]) for revision in each.revisions} for each in (ours, theirs)]
            is_alike = not wordings[0].isdisjoint(wordings[1])
            self._alike[dataset].append(is_alike)
            if is_alike:
                return
            self._unlike.add((dataset, ours.id))
            self._ids_here  # noqa: B018 - read before the question is changed
        self._arriving[asked] = theirs.id

    def check_videos(self, ours: QuestionRecord, theirs: QuestionRecord) -> None:
        """For a question that is on another video in each study, and has answers on the video that gives way."""
        if _wording(ours) == _wording(theirs):  # else those answers become stale
            cause = f"its question {ours.dataset}/{ours.id} is on another video than this study's, and has answers."
            raise FileError(self._origin, f"{cause} {_WAY_OUT}")

    def check(self) -> None:
        for dataset, alike in self._alike.items():
            if 2 * sum(alike) < len(alike):
                cause = f"its dataset {dataset} has this study's ids but other questions, so they cannot be joined."
                raise FileError(self._origin, f"{cause} {_WAY_OUT}")
        for asked, there in self._arriving.items() if self._unlike else ():
            here = self._ids_here.get(asked, there)
            if here != there and self._unlike & {(asked[0], here), (asked[0], there)}:
                cause = f'its dataset {asked[0]} is numbered differently: its question "{there}" is "{here}" here.'
                raise FileError(self._origin, f"{cause} {_WAY_OUT}")


def _wording(dossier: QuestionRecord) -> str:
    return str(dossier.revisions[dossier.imported].content[-1])


def _words(wording: str) -> str:
    """Without the part that says which video it is about."""
    return wording.partition("/")[0]
