"""Reads and changes reels, and chooses the cases that are presented or exported.

A reel is a named list of questions in the order in which they are shown, each with a caption.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cuelens.core.errors import CueLensError
from cuelens.core.query.catalog import Catalog
from cuelens.core.records import Change, EditAction, EditTarget
from cuelens.core.text import fold_text

from .changes import checked_name


class Slide(NamedTuple):
    """One case to show: an entry of a reel, a starred question or any other."""

    target: EditTarget  # a question
    caption: str = ""
    runs: tuple[str, ...] = ()  # the uids of those to show; none leaves the choice open


class SlideCollection(NamedTuple):
    """A reel or the starred questions, as a menu offers them."""

    label: str
    title: str
    slides: list[Slide]


def starred(catalog: Catalog) -> list[Slide]:
    """Returns the starred questions, in the study's order."""
    stars = [
        edit for edit in catalog.edits if edit.action == EditAction.STAR and edit.target.key in catalog.rows_by_key
    ]
    stars.sort(key=lambda edit: catalog.rows_by_key[edit.target.key])
    return [Slide(edit.target, "", tuple(edit.value["runs"])) for edit in stars]


def slides_of(catalog: Catalog, name: str) -> list[Slide]:
    """Returns a reel's slides, also those whose questions a part lacks. Raises CueLensError for an unknown name."""
    reels = catalog.named(EditAction.REEL)
    same_but_for_case = (value for other, value in reels.items() if fold_text(other) == fold_text(name))
    value = reels.get(name) or next(same_but_for_case, None)
    if value is None:
        raise CueLensError(f'There is no reel "{name}". Reels: {", ".join(reels) or "none"}.')
    entries = zip(value["members"], value["captions"], value["runs"], strict=True)
    return [Slide(EditTarget(*member), caption, tuple(runs)) for member, caption, runs in entries]


def collections(catalog: Catalog) -> list[SlideCollection]:
    """Returns each reel and then the starred questions, with the questions that the study has. None is empty."""
    candidates = [(f"The reel {name}", name, slides_of(catalog, name)) for name in catalog.named(EditAction.REEL)]
    candidates.append(("The starred questions", "Starred", starred(catalog)))
    offered = []
    for words, title, slides in candidates:
        if known := [slide for slide in slides if slide.target.key in catalog.rows_by_key]:
            offered.append(SlideCollection(f"{words} ({len(known)})", title, known))
    return offered


def reel(name: str, slides: Sequence[Slide] | None) -> Change:
    """Returns the change that gives a reel these slides, or with None deletes it."""
    value = None
    if slides is not None:
        value = {
            "members": [list(slide.target) for slide in slides],
            "captions": [slide.caption for slide in slides],
            "runs": [list(slide.runs) for slide in slides],
        }
    return Change(EditAction.REEL, EditTarget(), checked_name(name, "A reel"), value)


def check_names(reels: Sequence[tuple[str, Sequence[Slide]]]) -> None:
    """Raises CueLensError unless each reel that has slides has a name, and one that no other has in any case."""
    names = [name.strip().casefold() for name, slides in reels if slides]
    if "" in names or len(set(names)) < len(names):
        raise CueLensError("Each reel needs a name of its own.")


def changes_to(saved: Mapping[str, list[Slide]], reels: Sequence[tuple[str, list[Slide]]]) -> list[Change]:
    """Returns the changes that turn the saved reels into these. A reel without slides is deleted."""
    edited = {name.strip(): slides for name, slides in reels if slides}
    return [reel(name, edited.get(name)) for name in {**saved, **edited} if edited.get(name) != saved.get(name)]
