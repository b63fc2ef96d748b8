"""What sets a track that a model made apart from one that was recorded."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cuelens.core.patterns import regex
from cuelens.core.records import CameraView, Clip, TrackFile
from cuelens.core.text import parse_path

from .pose import PoseTrack

BYSTANDERS = "Bystanders, not the camera's wearer. "
_FIRST_PERSON = regex(
    r"(?<![a-z])(ego(?![\W_]?exo)[a-z]*|(first|1st)[\W_]?person|fpv|pov|aria\d*|preview_rgb|recording_head"
    r"|head[\W_]?cam(era)?|epic[\W_]?kitchens?)(?![a-z])|第一人[称稱]|第一[视視]角",
    re.IGNORECASE,
)
_THIRD_PERSON = regex(r"(?<![a-z])(?<!ego[\W_])(exo(centric)?|(third|3rd)[\W_]?person|observer)(?![a-z])", re.I)


class EstimateLabel(NamedTuple):
    models: str
    done: float = 1.0  # under 1 while it is being made, or if that was stopped

    @property
    def words(self) -> str:
        return f"Estimated by {self.models}" + f", {int(100 * self.done)}% done" * (self.done < 1)


def seems_first_person(view: CameraView) -> bool | None:
    """By the view's name, else its file's, else its folder's. None if they do not tell."""
    path = view.path or parse_path(view.named)
    told = map(names_first_person, (view.name, path.stem, path.parent.name))
    return next((is_so for is_so in told if is_so is not None), None)


def names_first_person(name: str) -> bool | None:
    return False if _THIRD_PERSON.search(name) else True if _FIRST_PERSON.search(name) else None


def as_bystander(label: str) -> str:
    return label.replace("Person", "Bystander")


def view_of(clip: Clip, file: TrackFile) -> int | None:
    """The position of the view that an estimate was made from: as stored, or the one that it lies beside."""
    stored = file.settings.get("view")
    if isinstance(stored, int) and 0 <= stored < len(clip.views):
        return stored
    stems = [(at, view.path.with_suffix("")) for at, view in enumerate(clip.views) if view.path]
    own = Path(file.path.parent, file.path.stem)
    return next((at for at, stem in stems if stem in (own, own.with_suffix(""))), None)


def shows_bystanders(clip: Clip, file: TrackFile) -> bool:
    """Whether its people were seen by a camera that someone wears, and so are not that someone."""
    if (stated := file.settings.get("first_person")) is not None:
        return bool(stated)
    return bool(clip.views and seems_first_person(clip.views[view_of(clip, file) or 0]))


def estimate_notice(people: Sequence[PoseTrack]) -> str:
    """What must be said wherever these bodies are shown."""
    models = ", ".join(dict.fromkeys(person.estimator for person in people if person.estimator))
    warning = BYSTANDERS * any(person.is_bystander for person in people)
    return models and warning + EstimateLabel(models).words


def without_older_estimates(files: Iterable[TrackFile]) -> list[TrackFile]:
    """Those that were recorded, and then the study's newest estimate of each kind."""
    files = list(files)
    estimated = sorted((file for file in files if file.estimator), key=lambda file: str(file.settings.get("made")))
    return [*(file for file in files if not file.estimator), *{file.kind: file for file in estimated}.values()]
