"""Reels: cases in the order in which they are shown, each with a caption."""

from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import Catalog
from cuelens.core.records import Change, EditAction, EditTarget
from cuelens.core.text import fold_text

from .changes import checked_name


class Slide(NamedTuple):
    target: EditTarget  # a question
    caption: str = ""
    runs: tuple[str, ...] = ()  # the uids of those to show; none leaves the choice open


def starred(catalog: Catalog) -> list[Slide]:
    """In the study's order."""
    stars = [
        edit for edit in catalog.edits if edit.action == EditAction.STAR and edit.target.key in catalog.rows_by_key
    ]
    stars.sort(key=lambda edit: catalog.rows_by_key[edit.target.key])
    return [Slide(edit.target, "", tuple(edit.value["runs"])) for edit in stars]


def slides_of(catalog: Catalog, name: str) -> list[Slide]:
    """All of them, also those whose questions a part of a study lacks."""
    reels = catalog.named(EditAction.REEL)
    found = reels.get(name) or next((own for other, own in reels.items() if fold_text(other) == fold_text(name)), None)
    if found is None:
        raise CueLensError(f'There is no reel "{name}". Reels: {", ".join(reels) or "none"}.')
    each = zip(found["members"], found["captions"], found["runs"], strict=True)
    return [Slide(EditTarget(*member), caption, tuple(runs)) for member, caption, runs in each]


def reel(name: str, slides: Sequence[Slide] | None) -> Change:
    """None deletes it."""
    value = None
    if slides is not None:
        value = {
            "members": [list(slide.target) for slide in slides],
            "captions": [slide.caption for slide in slides],
            "runs": [list(slide.runs) for slide in slides],
        }
    return Change(EditAction.REEL, EditTarget(), checked_name(name, "A reel"), value)
