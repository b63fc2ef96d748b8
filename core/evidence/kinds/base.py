"""`PassPlanner`, which lists the passes of one kind of evidence, and what the kinds that mask pictures share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from cuelens.core.evidence.masking import WHOLE_PICTURE, MaskStyle, rectangle
from cuelens.core.evidence.records import Evidence, FrameMask, Omission, PassInputs, PassRole, PlannedPass
from cuelens.core.evidence.stored import AnswerContext
from cuelens.core.inference.message import Region
from cuelens.core.inference.pictures import PictureRecipe
from cuelens.core.inference.plan import plan_inputs, tracks_to_give
from cuelens.core.inference.setup import Setup
from cuelens.core.media.footage import Footage
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.workers.errors import MissingInput

_EDGE = 0.03  # the share of a picture's side that a control masks


class PassPlanner(ABC):
    """Lists passes, and makes none. It raises MissingInput if the answer has nothing of its kind to leave out."""

    finest_level: ClassVar[int] = 0

    def __init__(self, context: AnswerContext, setup: Setup, style: MaskStyle) -> None:
        self.context, self.question, self.setup, self.style = context, context.question, setup, style
        self.plan = plan_inputs(setup, context.question, context.clip, context.benchmark)
        self.baseline = PassInputs(self.plan.recipe, self.plan.timing)
        self.notes: list[str] = []  # `omissions` adds a sentence for whatever it cannot leave out

    @abstractmethod
    def omissions(self) -> list[PlannedPass]:
        """Returns the passes of the coarsest level."""

    @abstractmethod
    def controls(self) -> list[PlannedPass]:
        """Returns passes that put the same kind of mask where it hides nothing that could matter."""

    def spare_controls(self) -> list[PlannedPass]:
        """Returns the controls to use if the model rejects all the usual ones."""
        return []

    def blind(self) -> list[PlannedPass]:
        """Returns the pass that leaves out the whole video or sound, if this kind has one."""
        return []

    def refinements(self, evidence: Evidence, level: int) -> list[PlannedPass]:
        """Returns the passes of a finer level, once those of the level before it have been made."""
        return []

    @property
    def most_refinements(self) -> int:
        """The most passes that all the finer levels can have."""
        return 0

    def planned(self, omission: Omission, role: PassRole = PassRole.OMISSION, **changes: Any) -> PlannedPass:
        """Returns a pass whose inputs are the baseline's with these changes."""
        return PlannedPass(role, omission, replace(self.baseline, **changes))

    @cached_property
    def tracks(self) -> ClipTracks:
        return tracks_to_give(self.context.clip, with_frames=self.setup.frames > 0)


class PicturePlanner(PassPlanner):
    """A planner that leaves something out of the pictures. Its controls mask thin strips along their edges."""

    def __init__(self, context: AnswerContext, setup: Setup, style: MaskStyle) -> None:
        if not setup.frames:
            run = context.original.run.name
            raise MissingInput(f"{run} answered without the video. Choose another run, or evidence by words.")
        super().__init__(context, setup, style)
        assert self.plan.footage
        self.footage: Footage = self.plan.footage
        self.frames = self.plan.recipe.frames
        self.visible = self.plan.recipe.crop or WHOLE_PICTURE  # what the model saw of each frame

    def blind(self) -> list[PlannedPass]:
        return [PlannedPass(PassRole.BLIND, Omission("the video"), PassInputs(PictureRecipe()))]

    def controls(self) -> list[PlannedPass]:
        strips: dict[str, list[Region]] = {
            "the top edge": [(0, 0, 1, _EDGE)],
            "the bottom edge": [(0, 1 - _EDGE, 1, 1)],
            "the side edges": [(0, 0, _EDGE, 1), (1 - _EDGE, 0, 1, 1)],
        }
        return [
            self.masked_throughout(Omission(name), [inside(self.visible, box) for box in boxes], PassRole.CONTROL)
            for name, boxes in strips.items()
        ]

    def masked_throughout(
        self, omission: Omission, boxes: Sequence[Region], role: PassRole = PassRole.OMISSION
    ) -> PlannedPass:
        """Returns a pass that masks the same boxes in every frame."""
        masks = (FrameMask(tuple(map(rectangle, boxes))),) * len(self.frames)
        return self.planned(omission, role, masks=masks, fill=self.style.fill)

    def span_of(self, frames: Sequence[int]) -> tuple[float, float]:
        """Returns the time from the start of the earliest of these frames to the end of the latest."""
        after = max(frames) + 1
        end = self.footage.time_of(after) if after < len(self.footage.index.times) else self.footage.end
        return round(max(self.footage.time_of(min(frames)), 0.0), 4), round(end, 4)


def inside(outer: Region, inner: Region) -> Region:
    """Returns where on the whole picture a box lies that is given from 0 to 1 of another."""
    left, top, right, bottom = (
        round(outer[side % 2] + share * (outer[side % 2 + 2] - outer[side % 2]), 4) for side, share in enumerate(inner)
    )
    return left, top, right, bottom
