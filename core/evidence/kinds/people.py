"""Plans the passes that mask one person, or one part of a person's body, wherever their track has it in each frame."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cuelens.core.evidence.body_masks import BODY_PARTS, body_masks
from cuelens.core.evidence.masking import bounds_of, rectangle
from cuelens.core.evidence.records import FrameMask, Omission, PlannedPass
from cuelens.core.media.footage import cameras_of
from cuelens.core.tracks.boxes import Box, BoxTrack, on_picture
from cuelens.core.workers.errors import MissingInput

from .base import PicturePlanner


class PersonPlanner(PicturePlanner):
    """Masks each person's box: that of their body, or of their face if the track has no other."""

    def omissions(self) -> list[PlannedPass]:
        passes = []
        for person in self._people():
            masks = [_box_mask(person.known_at(time)) for time in self._times]
            passes += self._following(person.label, masks, person.label)
        return self._checked(passes)

    @cached_property
    def _times(self) -> list[float]:
        return [self.footage.time_of(frame) + 1e-4 for frame in self.frames]

    @property
    def _aspect(self) -> float:
        width, height = self.footage.index.orientation.size
        return width / height

    def _people(self) -> list[BoxTrack]:
        """Returns the people who have a place in this view's picture. Raises MissingInput if nobody has."""
        tracks, first_view = self.tracks, next(iter(cameras_of(self.context.clip)), 0)
        placed = zip(on_picture(tracks.boxes, self.footage.index.orientation), tracks.boxes_from, strict=True)
        in_view = [(person, file) for person, file in placed if person.is_in(self.setup.view, first_view)]
        if guessed := next((file for _, file in in_view if not file.verified), None):
            raise MissingInput(
                f"{self.question.key} has the track {guessed.path.name}, but where it starts is a guess. "
                "Confirm or slide it in the window, or give its offset in the clips table."
            )
        self.notes += [f"A track could not be read. {problem}" for problem in tracks.problems.values()]
        if in_view:
            return [person for person, _ in in_view]
        if any(not person.sighting for person in tracks.people):
            cause = "has a 3D pose, but that does not say where the person is in the picture"
        else:
            cause = "has no track that says where people are in the picture"
        raise MissingInput(" ".join([f"{self.question.key} {cause}.", self._how_to_estimate, *self.notes]))

    @property
    def _how_to_estimate(self) -> str:
        view = f" in view {self.setup.view + 1}" if self.setup.view else ""
        return f"Estimate the pose{view}, in the window or with `cuelens estimate pose STUDY`, or use regions."

    def _following(
        self, name: str, masks: Sequence[FrameMask], person: str, body_part: str | None = None
    ) -> list[PlannedPass]:
        """Returns the pass with a mask for each frame, or none if the masks cover nothing that the model saw."""
        box = bounds_of((outline for mask in masks for outline in mask.covered), self._aspect, self.visible)
        if box is None:
            return []
        span = self.span_of([frame for frame, mask in zip(self.frames, masks, strict=True) if mask.covered])
        omission = Omission(name, *span, box, person=person, body_part=body_part)
        return [self.planned(omission, masks=tuple(masks), fill=self.style.fill)]

    def _checked(self, passes: list[PlannedPass]) -> list[PlannedPass]:
        if not passes:
            raise MissingInput(f"The tracks of {self.question.key} have nobody in the frames seen. Use regions.")
        if self.setup.pose:
            self.notes.append("The stick figure in the corner was not masked.")
        if any(label.done < 1 for file, label in self.tracks.estimated if file.kind == "pose"):
            self.notes.append("The estimate of the pose is unfinished, so people are not masked in the later frames.")
        return passes


class BodyPartPlanner(PersonPlanner):
    """Masks the head, the trunk and each arm, hand and leg. A track of boxes gives only the face."""

    def omissions(self) -> list[PlannedPass]:
        people = self._people()
        people = [person for person in people if person.estimated] or people
        people = [person for person in people if any(person.known_at(time) for time in self._times)]
        passes, unseen = [], []
        for person in people:
            for body_part, masks in self._masks_by_part(person).items():
                name = body_part if len(people) == 1 else f"{person.label}: {body_part}"
                planned = self._following(name, masks, person.label, body_part)
                passes += planned
                if not planned:
                    unseen.append(name)
        if people and not people[0].estimated:
            lack = f"The boxes of {self.question.key} do not say where limbs are. {self._how_to_estimate}"
            if not passes:
                raise MissingInput(lack)
            self.notes.append(lack)
        elif unseen:
            self.notes.append(f"These were not found in the frames seen, and so not masked: {', '.join(unseen)}.")
        return self._checked(passes)

    def _masks_by_part(self, person: BoxTrack) -> dict[str, list[FrameMask]]:
        samples = [person.sample_at(time) for time in self._times]
        if person.estimated is None:
            return {"face": [_box_mask([] if sample is None else [person.faces[sample]]) for sample in samples]}
        by_frame = [{} if sample is None else body_masks(person.estimated, sample, self._aspect) for sample in samples]
        return {part: [masks.get(part, FrameMask()) for masks in by_frame] for part in BODY_PARTS}


def _box_mask(boxes: Sequence[Box]) -> FrameMask:
    known = [np.clip(box, 0, 1).round(4).tolist() for box in boxes if np.isfinite(box).all()]
    return FrameMask(tuple(rectangle((left, top, right, bottom)) for left, top, right, bottom in known))
