"""The reviewers' edits that are in force, held in memory by question, for filters and for the question list."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Edit, EditTarget


class LogSize(NamedTuple):
    """How long the log of edits was. Since the log only grows, this tells a loader which edits are new."""

    authors: Mapping[str, tuple[int, str]]  # by author, the number of their edits and the time of the last
    links: int  # how many links there are between an edit and one that it supersedes


class EditIndex:
    """The edits in force at one state of a study. `study.catalog_loader` makes a new one after each write."""

    def __init__(
        self,
        size: int,
        log_size: LogSize,
        by_question: Mapping[EditTarget, list[Edit]],
        rows: Mapping[tuple[str, str], int],
        earlier: "EditIndex | None" = None,
    ) -> None:
        """With an `earlier` index, `by_question` need only hold the questions whose edits have changed since.

        Edits that belong to no question are under an empty target. `rows` has each question's row by its key.
        """
        self.log_size = log_size
        self._size = size
        by_row = {row: edits for target, edits in by_question.items() if 0 < (row := rows.get(target.key, 0)) <= size}
        self._by_question: dict[EditTarget, list[Edit]] = {**(earlier._by_question if earlier else {}), **by_question}
        self._by_row: dict[int, list[Edit]] = earlier._by_row | by_row if earlier else by_row
        self._reviewed: dict[str | None, NDArray[np.bool_]] = {}  # by author
        for author, before in earlier._reviewed.items() if earlier else ():
            mask = self._reviewed[author] = before.copy()
            for row, edits in by_row.items():
                mask[row - 1] = any(is_review(edit, author) for edit in edits)

    @cached_property
    def edits(self) -> list[Edit]:
        """All of them, oldest first."""
        return sorted(chain(*self._by_question.values()), key=lambda edit: (edit.time, edit.uid))

    def on(self, row: int) -> list[Edit]:
        """Returns the edits of a question and of its answers."""
        return self._by_row.get(row, [])

    def having(self, is_wanted: Callable[[Edit], bool]) -> NDArray[np.bool_]:
        """Returns a mask of the questions that have a wanted edit, themselves or on an answer."""
        mask = np.zeros(self._size, bool)
        mask[[row - 1 for row, edits in self._by_row.items() if any(map(is_wanted, edits))]] = True
        return mask

    def reviewed(self, author: str | None = None) -> NDArray[np.bool_]:
        """Returns a mask of the questions that the author, or with None anyone, has reviewed."""
        if author not in self._reviewed:
            self._reviewed[author] = self.having(lambda edit: is_review(edit, author))
        return self._reviewed[author].copy()


def is_review(edit: Edit, author: str | None = None) -> bool:
    """Returns whether the edit makes its question count as reviewed by this author, or with None by anyone."""
    return edit.is_review and author in (None, edit.author)
