"""Makes again the exact pictures and sound that a pass gave the model, to show what is behind a mark."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError, FileError, never_cancelled
from cuelens.core.inference.message import SOUND_RATE
from cuelens.core.inference.pictures import encode_picture, picture_digest
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.media import audio
from cuelens.core.media.orientation import Picture
from cuelens.core.study import Study

from .masking import pass_pictures, pass_prompt, pass_sound
from .records import Evidence, PassInputs
from .stored import AnswerContext, current_evidence


def pictures_of_pass(
    study: Study,
    evidence: Evidence,
    number: int,
    cancelled: Callable[[], bool] = never_cancelled,
    warn: Callable[[str], None] | None = None,
) -> list[Picture]:
    """Returns the pictures of the pass that a mark's number names. Raises CueLensError unless they are exact.

    Computers round colours differently when they decode. If only that can be the cause, it calls `warn`, if given.
    """
    made, clip, view = evidence.passes[number], AnswerContext.read(study, evidence.original).clip, evidence.setup.view
    video = clip.views[view].path if clip and view < len(clip.views) else None
    pictures = pass_pictures(video, made.inputs, cancelled)
    if tuple(map(picture_digest, pictures)) == made.reply.pictures:
        return pictures
    if not (warn and any(made in current.passes for current in current_evidence(study, evidence.original))):
        raise CueLensError("The video no longer gives the pixels that the model received. Measure the evidence again.")
    warn("The video file is the same, but this computer decodes it to other pixels than the one that made this pass.")
    return pictures


def frames_of_pass(inputs: PassInputs) -> list[int | None]:
    """Returns the number of the frame in each of a pass's pictures, or None for a blank one that was added."""
    frames: list[int | None] = [frame for place, frame in enumerate(inputs.recipe.frames) if place != inputs.dropped]
    if inputs.blank_before is not None:
        frames.insert(inputs.blank_before, None)
    return frames


def sound_of_pass(study: Study, evidence: Evidence, number: int) -> NDArray[np.int16] | None:
    """Returns the samples that a pass gave the model, at `SOUND_RATE`, or None if it gave no sound."""
    if not evidence.setup.audio:
        return None
    context = AnswerContext.read(study, evidence.original)
    span = plan_inputs(evidence.setup, evidence.question, context.clip, context.benchmark).sound
    return pass_sound(audio.mono(*span, SOUND_RATE), evidence.passes[number].inputs) if span else None


def save_passes(study: Study, evidence: Evidence, folder: Path) -> None:
    """Writes each pass's pictures into a folder as PNG files, and its prompt as a text file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number, made in enumerate(evidence.passes):
            stem = f"{evidence.kind}-{number:02}-{made.role}"
            (folder / f"{stem}.txt").write_text(pass_prompt(evidence.prompt, made.inputs), "utf-8", "replace")
            for position, picture in enumerate(pictures_of_pass(study, evidence, number), 1):
                (folder / f"{stem}-{position:02}.png").write_bytes(encode_picture(picture, "PNG"))
    except OSError as error:
        raise FileError.from_os(folder, error) from error
